"""A model's arithmetic in print."""

import math
from collections.abc import Iterator

from ..core.duration import Duration
from ..formula.language import parse
from ..formula.tree import Arithmetic, Call, Comparison
from .model import Model
from .parts import BaselineSpline, Equation, PointsTable, Recalibration, Term
from .predict import baseline_log_hazard

_MOST_TIMES_LISTED = 8


def _number(value: float) -> str:
    return f"{value + 0.0:.6g}".replace("-", "−")


def _band(text: str) -> str:
    return text.replace(">=", "≥").replace("<=", "≤")


def _sum(parts: list[tuple[float, str]], joint: str = " ") -> str:
    """Each part is a multiplier and what it multiplies, which is empty for a constant."""
    text = ""
    for factor, name in (part for part in parts if part[0]):
        size = _number(abs(factor))
        product = size if not name else name if abs(factor) == 1 else f"{size} × {name}"
        text += f"{joint}{'−' if factor < 0 else '+'} {product}" if text else "−" * (factor < 0) + product
    return text or "0"


def _factor(term: Term) -> str:
    text = term.expression.strip().removeprefix("=")
    tree = parse(text).tree
    # A range, or conditions joined by a word, is a call that was not written as one.
    bare_call = isinstance(tree, Call) and not text.upper().replace(" ", "").startswith(f"{tree.function}(")
    text = f"({text})" if bare_call or isinstance(tree, Comparison | Arithmetic) else text
    return f"({_sum([(1, text), (-term.centre, '')])})" if term.centre else text


def index_name(model: Model) -> str:
    return "Score" if model.form == "score" else "LP"


def _index_line(model: Model, equation: Equation, joint: str) -> str:
    parts = [(equation.intercept, ""), *((term.coefficient, _factor(term)) for term in equation.terms)]
    parts += [*((1.0, f"points for {table.name}") for table in model.tables), (-equation.mean, "")]
    name = "Risk" if model.form == "risk" else index_name(model)
    return f"{name}{f' for {equation.cause}' if equation.cause else ''} = {_sum(parts, joint)}"


def _table_lines(table: PointsTable) -> Iterator[str]:
    def listing(bands: tuple[str, ...], points: tuple[float, ...]) -> str:
        return "; ".join(f"{_band(band)} → {_number(value)}" for band, value in zip(bands, points, strict=True))

    if not table.columns:
        yield f"Points for {table.rows}: {listing(table.row_bands, tuple(row[0] for row in table.points))}"
        return
    for band, row in zip(table.row_bands, table.points, strict=True):
        yield f"Points for {table.columns}, where {table.rows} is {_band(band)}: {listing(table.column_bands, row)}"


def _risk_at(model: Model, equation: Equation, horizon: Duration) -> str:
    hazard = math.exp(min(baseline_log_hazard(model, equation, horizon), 700))
    return f"1 − exp(−{_number(hazard)} × exp(LP))"


def _baseline_lines(model: Model, equation: Equation) -> Iterator[str]:
    baseline = equation.baseline
    if baseline is None:
        return
    if model.recalibrations and model.horizon:
        # An update may be for another time than the risk that it starts from, so this one has none.
        yield f"Risk before updating = {_risk_at(model, equation, model.horizon)}"
        return
    if isinstance(baseline, BaselineSpline):
        terms = ["", "ln t", *(f"v{j}(ln t)" for j in range(1, len(baseline.knots) - 1))]
        yield (
            f"ln H0(t) = {_sum(list(zip(baseline.coefficients, terms, strict=True)))}, with t in {baseline.unit} and "
            f"Royston-Parmar knots at ln t = {', '.join(map(_number, baseline.knots))}"
        )
    elif len(baseline.times) <= _MOST_TIMES_LISTED:
        for time, value in zip(baseline.times, baseline.values, strict=True):
            when = f"{time:.6g} {baseline.unit.removesuffix('s') if time == 1 else baseline.unit}"
            survival = baseline.scale == "survival"
            risk = f"{_number(value)} ^ exp(LP)" if survival else f"exp(−{_number(value)} × exp(LP))"
            yield f"Risk by {when} = 1 − {risk}"
        return
    if model.horizon:
        yield f"Risk by {model.horizon} = {_risk_at(model, equation, model.horizon)}"
    else:
        yield "Risk by time t = 1 − exp(−H0(t) × exp(LP))"


def _recalibration_lines(step: Recalibration, old: str, name: str) -> Iterator[str]:
    if step.knots:
        yield f"x = {old}"
    bends = [(term.coefficient, term.expression) for term in step.spline_terms("x")]
    inner = _sum([(step.intercept, ""), (step.slope, "x" if step.knots else old), *bends])
    yield f"{name} = 1 / (1 + exp(−({inner})))" if step.link == "logit" else f"{name} = 1 − exp(−exp({inner}))"


def _risk_lines(model: Model, equation: Equation) -> Iterator[str]:
    if model.form == "logistic":
        yield "Risk = 1 / (1 + exp(−LP))"
    elif model.form == "tree":
        yield from (f"Risk = {_number(leaf.risk * 100)}% where {leaf.when}" for leaf in model.risks)
    elif model.risks:
        yield "Risk by score: " + "; ".join(f"{_band(row.when)} → {_number(row.risk * 100)}%" for row in model.risks)
    elif model.form != "cause_specific":
        yield from _baseline_lines(model, equation)
    if equation.final_risk:
        yield f"Final risk = {equation.final_risk}"


def equation_lines(model: Model, term_joint: str = " ") -> list[str]:
    """Plain text, one step a line. A condition counts as 1 when it holds and 0 when it does not."""
    lines = []
    for equation in model.equations:
        lines += [f"Where {equation.applies_to}:"] if equation.applies_to else []
        lines += [_index_line(model, equation, term_joint)] if model.form != "tree" else []
        if equation is model.equations[0]:
            lines += [line for table in model.tables for line in _table_lines(table)]
        lines += _risk_lines(model, equation)
    had_risk = model.replace(recalibrations=()).gives_risk if model.recalibrations else model.gives_risk
    if model.form == "cause_specific" and had_risk:
        lines.append(
            f"Risk = the cumulative incidence of {model.equations[0].cause or 'the first cause'}, from each cause's "
            "baseline cumulative hazard × exp(LP)"
        )
    by = f" by {model.horizon}" if model.horizon else ""
    for place, step in enumerate(model.recalibrations):
        old = "ln(risk / (1 − risk))" if step.link == "logit" else "ln(−ln(1 − risk))"
        lines += _recalibration_lines(step, old if had_risk or place else index_name(model), f"Updated risk{by}")
    return lines
