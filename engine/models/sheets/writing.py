"""From a model to the rows of its sheet, which read back as the same model."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from itertools import groupby, pairwise
from typing import TypeAlias

from ...core.duration import Duration
from ...formula.language import number_text
from ..model import FORM_LABELS, HAZARD_FORMS, Model
from ..parts import Baseline, BaselineSpline, BaselineTable, Equation, PointsTable, Recalibration
from .cells import percent_text
from .layout import needs_brackets, table_headed_by
from .lookups import LINK_LABELS, SPLINE_HEADINGS
from .reading import DERIVATION_FIELDS, MODEL_FIELDS, OUTCOME_LABELS
from .terms import look_like_ratios
from .variables import EXAMPLE_RESULTS, KIND_LABELS, VARIABLE_HEADINGS, levels_text

Row: TypeAlias = Sequence[str | float]

LOG_COEFFICIENT = "Coefficient (log scale)"
LOG_INTERCEPT = "Intercept (log scale)"


@dataclass(frozen=True)
class Section:
    rows: list[Row]
    headed: bool = True


def model_sections(model: Model) -> list[Section]:
    sections = [Section(list(_labelled(model)), headed=False)]
    if model.form not in ("tree", "risk"):
        sections.append(Section(list(_terms(model))))
    sections += [Section(rows) for rows in _baseline_tables(model)]
    sections += [Section(list(_points(table))) for table in model.tables]
    bent = any(step.knots for step in model.recalibrations)
    lists: list[tuple[Row, list[Row]]] = [
        (("Leaf" if model.form == "tree" else "Points", "Risk"), [(r.when, percent_text(r.risk)) for r in model.risks]),
        (
            ("Recalibration", "Intercept", "Slope", *(SPLINE_HEADINGS if bent else ())),
            [
                (LINK_LABELS[step.link], step.intercept, step.slope, *(_spline_cells(step) if bent else ()))
                for step in model.recalibrations
            ],
        ),
        (VARIABLE_HEADINGS, list(_variables(model))),
        (("Risk group", "From risk"), [(group.name, percent_text(group.lowest)) for group in model.risk_groups]),
        (("Example", *(_safe(v.name) for v in model.variables), *EXAMPLE_RESULTS), list(_examples(model))),
    ]
    return [*(s for s in sections if len(s.rows) > 1), *(Section([header, *rows]) for header, rows in lists if rows)]


def model_rows(model: Model) -> list[Row]:
    """The sections, with an empty row after each."""
    return [row for section in model_sections(model) for row in (*section.rows, ())]


def _blank(value: float | str | None) -> float | str:
    return "" if value is None else value


def _bracketed(name: str) -> str:
    return f"[{name.replace(']', ']]')}]"


def _safe(name: str) -> str:
    return _bracketed(name) if name.startswith(("[", "#")) else name


def _labelled(model: Model) -> Iterator[Row]:
    horizon = model.horizon
    values = {label: getattr(model, name) for label, (name, _) in MODEL_FIELDS.items()}
    values |= {label: getattr(model.derivation, name) for label, (name, _) in DERIVATION_FIELDS.items()}
    values |= {
        "Horizon": horizon and _duration_text(horizon),
        "Outcome type": model.stated_outcome_kind != "either" and OUTCOME_LABELS[model.stated_outcome_kind],
        "Competing events": model.stated_incidence and "yes",
        "Cut-offs": "; ".join(map(percent_text, model.cutoffs)),
        "Derivation rate": model.derivation.rate and percent_text(model.derivation.rate),
        "Risk formula": model.form == "risk" and model.equations[0].terms[0].expression,
        "Final risk": model.form in ("risk", "tree") and model.equations[0].final_risk,
    }
    baseline = model.equations[0].baseline
    if isinstance(baseline, BaselineTable) and baseline.between != "unknown":
        values["Between times"] = baseline.between
    yield "Name", model.name
    yield "Type", FORM_LABELS[model.form]
    yield from ((label, value) for label, value in values.items() if value)


def _duration_text(duration: Duration) -> str:
    exact = Duration.parse(str(duration)) == duration
    return str(duration) if exact else f"{number_text(duration.value)} {duration.unit}"


def _ratio(coefficient: float) -> float | None:
    """The ratio as it was typed."""
    ratio = math.exp(min(max(coefficient, -745), 709.7))
    rounded = (float(f"{ratio:.{digits}g}") for digits in range(1, 18))
    nearby = (*rounded, math.nextafter(ratio, 0), math.nextafter(ratio, math.inf))
    return next((each for each in nearby if math.log(each) == coefficient), None)


def _heading(model: Model, as_ratios: bool) -> str:
    if as_ratios:
        return "Hazard ratio" if model.form in HAZARD_FORMS else "Odds ratio"
    if model.form == "score":
        return "Points"
    doubtful = any(look_like_ratios([t.coefficient for t in e.terms], e.intercept) for e in model.equations)
    return LOG_COEFFICIENT if doubtful else "Coefficient"


def _term_order(equations: Sequence[Equation]) -> list[str]:
    """One order that keeps each equation's own, where there is one."""
    expressions = list(dict.fromkeys(term.expression for equation in equations for term in equation.terms))
    order = TopologicalSorter[str](dict.fromkeys(expressions, ()))
    for equation in equations:
        for before, after in pairwise(equation.terms):
            order.add(after.expression, before.expression)
    try:
        return list(order.static_order())
    except CycleError:
        return expressions


def _single_baselines(model: Model) -> list[BaselineTable]:
    """The baselines, if each is just one value at the model's horizon."""
    horizon = model.horizon
    own = (horizon.unit, (horizon.value,), "unknown") if horizon else None
    tables = [e.baseline for e in model.equations if isinstance(e.baseline, BaselineTable)]
    return tables if all((table.unit, table.times, table.between) == own for table in tables) else []


def _terms(model: Model) -> Iterator[Row]:
    equations = model.equations
    as_ratios = all(e.as_ratios and all(_ratio(term.coefficient) for term in e.terms) for e in equations)
    centres = len(equations) * any(term.centre for equation in equations for term in equation.terms)
    yield ("Term", *[_heading(model, as_ratios)] * len(equations), *["Centre"] * centres)
    if any(equation.applies_to for equation in equations):
        yield ("Applies to", *(equation.applies_to for equation in equations))
    if any(equation.cause for equation in equations):
        yield ("Cause", *(equation.cause for equation in equations))
    if model.form == "logistic" or any(equation.intercept for equation in equations):
        yield (LOG_INTERCEPT if as_ratios else "Intercept", *(equation.intercept for equation in equations))
    by_expression = [{term.expression: term for term in equation.terms} for equation in equations]
    for expression in _term_order(equations):
        terms = [own.get(expression) for own in by_expression]
        values = ["" if t is None else _blank(_ratio(t.coefficient)) if as_ratios else t.coefficient for t in terms]
        written = _bracketed(expression) if needs_brackets(expression) else expression
        yield (written, *values, *(term.centre if term and term.centre else "" for term in terms[:centres]))
    if any(equation.mean for equation in equations):
        yield ("Mean linear predictor", *(equation.mean for equation in equations))
    singles = _single_baselines(model)
    for scale in dict.fromkeys(table.scale for table in singles):
        yield (f"Baseline {scale}", *(table.values[0] if table.scale == scale else "" for table in singles))
    if any(equation.final_risk for equation in equations):
        yield ("Final risk", *(equation.final_risk for equation in equations))


def _first_column(baseline: Baseline) -> Row:
    if isinstance(baseline, BaselineSpline):
        return (f"Knot (ln {baseline.unit})", *baseline.knots)
    return (f"Time ({baseline.unit})", *baseline.times)


def _baseline_tables(model: Model) -> Iterator[list[Row]]:
    baselines = [] if _single_baselines(model) else [e.baseline for e in model.equations if e.baseline]
    for first, group in groupby(baselines, _first_column):
        columns: list[Row] = [
            ("Spline coefficient", *b.coefficients)
            if isinstance(b, BaselineSpline)
            else (f"Baseline {b.scale}", *b.values)
            for b in group
        ]
        yield list(zip(first, *columns, strict=True))


def _points(table: PointsTable) -> Iterator[Row]:
    if table.columns:
        yield "Points for", table.rows, "by", table.columns
        yield ("", *table.column_bands)
    else:
        yield "Points for", table.rows
    for band, points in zip(table.row_bands, table.points, strict=True):
        yield [band, *points]


def _variables(model: Model) -> Iterator[Row]:
    for v in (variable for variable in model.variables if not variable.inferred):
        numbers = map(_blank, (v.lowest, v.highest, v.derivation_mean))
        words = (v.label, KIND_LABELS[v.kind], v.unit, levels_text(v.levels))
        yield (_bracketed(v.name) if table_headed_by(v.name, words) else _safe(v.name), *words, *numbers)


def _examples(model: Model) -> Iterator[Row]:
    for example in model.examples:
        given = dict(example.values)
        values = [given.get(variable.name, "") for variable in model.variables]
        yield (example.name, *values, "" if example.risk is None else percent_text(example.risk), _blank(example.score))


def _spline_cells(step: Recalibration) -> list[str]:
    return ["; ".join(map(number_text, numbers)) for numbers in (step.knots, step.spline_coefficients)]
