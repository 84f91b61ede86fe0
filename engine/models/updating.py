"""An update's fitted numbers, written back as a model like any other."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ..core.arrays import Floats
from ..core.duration import Duration
from ..core.findings import refusal
from .index import strata
from .links import link_for, risk_from
from .model import Derivation, Model
from .parts import Baseline, BaselineTable, Equation, PointsTable, Recalibration
from .predict import baseline_log_hazard, refit_terms

# exp() of anything smaller in size is an ordinary number.
_LARGEST_LOG = 500


def recalibrated(
    model: Model,
    intercept: float,
    coefficients: Sequence[float] | Floats,
    horizon: Duration | None,
    time_to_event: bool,
    knots: Sequence[float] = (),
) -> Model:
    """A model whose score is intercept + a line, or with `knots` a spline, of the old score.

    Where it can, it keeps the old one's form.
    """
    (slope, *bends), intercept, horizon = map(float, coefficients), float(intercept), horizon or model.horizon
    change = "flexibly recalibrated" if knots else "intercept updated" if slope == 1 else "recalibrated"
    plain = not (knots or model.recalibrations) and not any(equation.final_risk for equation in model.equations)
    tables = tuple(_scaled_table(table, slope) for table in model.tables)
    if plain and model.form == "logistic" and not time_to_event:
        equations = [_scaled(e, slope).replace(intercept=intercept + slope * e.intercept) for e in model.equations]
        return _updated(model, change, horizon, equations=equations, tables=tables)
    if plain and model.form in ("cox", "fine_gray") and time_to_event and horizon:
        logs = [baseline_log_hazard(model, e, horizon) if e.baseline else 0 for e in model.equations]
        if all(math.isfinite(log) for log in logs):
            equations = [
                _with_baseline(_scaled(equation, slope), intercept + slope * log, horizon)
                for equation, log in zip(model.equations, logs, strict=True)
            ]
            return _updated(model, change, horizon, equations=equations, tables=tables)
    link = link_for(time_to_event)
    step = Recalibration(link=link, intercept=intercept, slope=slope, knots=knots, spline_coefficients=bends)
    return _updated(model, change, horizon, recalibrations=(*model.recalibrations, step))


def retimed(model: Model, horizon: Duration) -> Model:
    """The same scores under another horizon. They are no risks by that time until the model is recalibrated to it."""
    assert model.horizon
    stretch = horizon.days / model.horizon.days

    def stretched(baseline: Baseline) -> Baseline:
        if isinstance(baseline, BaselineTable):
            return baseline.replace(times=tuple(time * stretch for time in baseline.times))
        constant, slope, *others = baseline.coefficients
        knots = tuple(knot + math.log(stretch) for knot in baseline.knots)
        return baseline.replace(knots=knots, coefficients=(constant - slope * math.log(stretch), slope, *others))

    equations = [each.replace(baseline=each.baseline and stretched(each.baseline)) for each in model.equations]
    # The paper's cut-offs and groups are risks by its own horizon.
    return model.replace(horizon=horizon, equations=equations, cutoffs=(), risk_groups=())


def refitted(
    model: Model,
    intercept: float,
    coefficients: Sequence[float] | Floats,
    horizon: Duration | None,
    time_to_event: bool,
) -> Model:
    """A model whose score is intercept + design @ coefficients. A NaN coefficient drops its term."""
    intercept, horizon = float(intercept), horizon or model.horizon
    fitted = [0.0 if math.isnan(coefficient) else float(coefficient) for coefficient in coefficients]
    if model.form == "risk":
        raise refusal("no-terms", f"{model.name} is a ready-made risk, so it has no terms to refit.")
    if model.form == "tree":
        risks = risk_from(intercept + np.array([0.0, *fitted]), link_for(time_to_event))
        leaves = [leaf.replace(risk=float(risk)) for leaf, risk in zip(model.risks, risks, strict=True)]
        kind = "time_to_event" if time_to_event else "binary"
        plain = {"equations": (Equation(),), "recalibrations": (), "stated_outcome_kind": kind}
        return _updated(model, "refitted", horizon, risks=leaves, **plain)

    remaining = iter(fitted)
    equations = list(_refitted_equations(model, intercept, remaining))
    tables = tuple(_scaled_table(t, factor) for t, factor in zip(model.tables, remaining, strict=True) if factor)
    steps: tuple[Recalibration, ...] = ()
    if time_to_event and horizon:
        equations = [_with_baseline(e.replace(intercept=0), e.intercept, horizon) for e in equations]
    elif time_to_event:
        # A baseline needs a time. Without one, this step reads the linear predictor as log(-log(1 - risk)).
        steps = (Recalibration(link="cloglog", intercept=0, slope=1),)
    form = "logistic" if not time_to_event else "fine_gray" if model.predicts_incidence else "cox"
    changes = {"form": form, "equations": equations, "tables": tables, "risks": (), "recalibrations": steps}
    return _updated(model, "refitted", horizon, stated_outcome_kind="either", stated_incidence=False, **changes)


def _refitted_equations(model: Model, intercept: float, fitted: Iterator[float]) -> Iterator[Equation]:
    groups = strata(model)
    terms = [[term.replace(coefficient=next(fitted)) for term in refit_terms(group)] for group in groups]
    shifts = [0.0, *(next(fitted) for _ in groups[1:])]
    for group, own, shift in zip(groups, terms, shifts, strict=True):
        kept = tuple(term for term in own if term.coefficient)
        yield Equation(terms=kept, intercept=intercept + shift, applies_to=group.applies_to)


def _scaled(equation: Equation, factor: float) -> Equation:
    return equation.replace(
        terms=tuple(term.replace(coefficient=term.coefficient * factor) for term in equation.terms),
        intercept=equation.intercept * factor,
        mean=equation.mean * factor,
        as_ratios=equation.as_ratios and factor == 1,
    )


def _scaled_table(table: PointsTable, factor: float) -> PointsTable:
    return table.replace(points=tuple(tuple(points * factor for points in row) for row in table.points))


def _with_baseline(equation: Equation, log_hazard: float, horizon: Duration) -> Equation:
    held = log_hazard if abs(log_hazard) < _LARGEST_LOG else 0.0
    baseline = BaselineTable(unit=horizon.unit, times=(horizon.value,), values=(math.exp(held),), scale="hazard")
    return equation.replace(baseline=baseline, intercept=equation.intercept + (log_hazard - held))


def _updated(model: Model, change: str, horizon: Duration | None, **changes: Any) -> Model:
    """The paper's worked examples and derivation figures describe the old model, so they are left behind."""
    return model.replace(
        name=f"{model.name} ({change})",
        horizon=horizon,
        notes=f"Updated from {model.name}. {model.notes}".strip(),
        examples=(),
        derivation=Derivation(),
        **changes,
    )
