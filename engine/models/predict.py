"""What any form of model says of a set of patients."""

from dataclasses import dataclass
from functools import reduce

import numpy as np

from ..core.arrays import Bools, Floats, Variables, is_missing
from ..core.duration import Duration
from ..core.findings import InputError, refusal
from ..core.splines import rcs_basis
from ..formula.language import parse
from .bands import band_conditions
from .baseline import cumulative_incidence, horizon_refusal, is_whole_curve, log_hazard_curve, same_time, served_days
from .index import Scorer, Stratum, strata
from .links import link_for, relinked, risk_from, score_from
from .model import HAZARD_FORMS, INDEX_NAMES, RISK_NAME, Model
from .parts import BaselineTable, Equation, Link, Recalibration, Term
from .prediction import Design, Prediction


@dataclass(frozen=True, eq=False)
class FixedBaseline:
    """Each patient's cumulative hazard is exp(log_hazard + index)."""

    log_hazard: Floats
    index: Floats


def predict(model: Model, variables: Variables, horizon: Duration | None, time_to_event: bool) -> Prediction:
    """No horizon means the model's own. Raises `InputError` for one that the model cannot serve."""
    check_horizon(model, horizon)
    scorer = Scorer(model, variables)
    link = link_for(time_to_event)
    first_link = model.recalibrations[0].link if model.recalibrations else link
    horizon = model.horizon if model.recalibrations else horizon or model.horizon
    score = np.full(scorer.size, np.nan)
    members = scorer.stratum_of_each()
    for place, stratum in enumerate(strata(model)):
        among = members == place
        score = np.where(among, _stratum_score(model, stratum, scorer, among, horizon, first_link), score)
    for step in model.recalibrations:
        score = relinked(score, first_link, step.link)
        score = _recalibrated(score, step)
        first_link = step.link
    score = relinked(score, first_link, link)

    failures = _reasons(scorer, score)
    if model.gives_risk:
        return Prediction(score, "risk", failures, _points(model, scorer, score))
    return Prediction(score, "relative" if time_to_event and model.form in ("cox", "fine_gray") else "rank", failures)


def _recalibrated(score: Floats, step: Recalibration) -> Floats:
    if step.knots:
        finite = np.isfinite(score)
        curve = rcs_basis(np.where(finite, score, 0), step.knots) @ np.array([step.slope, *step.spline_coefficients])
        return np.where(finite, step.intercept + curve, score)
    return step.intercept + (step.slope * score if step.slope else np.where(np.isnan(score), np.nan, 0))


def _points(model: Model, scorer: Scorer, score: Floats) -> Floats | None:
    if model.form != "score" or not model.risks:
        return None
    points, members = np.full(scorer.size, np.nan), scorer.stratum_of_each()
    for place, stratum in enumerate(strata(model)):
        points = np.where(members == place, scorer.index(stratum.equations[0], members == place), points)
    points, known = points.clip(-1e200, 1e200).round(10), ~np.isnan(score)
    # In some scores more points mean a lower risk.
    falls = known.any() and score[known][points[known].argmax()] < score[known][points[known].argmin()]
    return -points if falls else points


def check_horizon(model: Model, horizon: Duration | None) -> None:
    """Raises `InputError` unless the model can be used at this horizon."""
    horizon = horizon or model.horizon
    baselines = [equation.baseline for equation in model.equations if equation.baseline]
    if baselines and horizon is None:
        raise horizon_refusal(f"{model.name} gives risks at several times, and names none as its own.", model.name)
    if horizon is None or not model.gives_risk:
        return
    tied_to_own = not baselines or model.recalibrations or any(equation.final_risk for equation in model.equations)
    if tied_to_own and model.horizon and not same_time(horizon.days, model.horizon.days):
        raise horizon_refusal(f"{model.name} gives the risk at {model.horizon}, and not at {horizon}.", model.name)
    for baseline in baselines:
        served_days(baseline, horizon, model.horizon, model.name)


def serves(model: Model, horizon: Duration) -> bool:
    try:
        check_horizon(model, horizon)
    except InputError:
        return False
    return True


def baseline_log_hazard(model: Model, equation: Equation, horizon: Duration) -> float:
    assert equation.baseline
    days = served_days(equation.baseline, horizon, model.horizon, model.name)
    return float(log_hazard_curve(equation.baseline, np.array([days]))[0])


def _stratum_score(
    model: Model, stratum: Stratum, scorer: Scorer, among: Bools, horizon: Duration | None, link: Link
) -> Floats:
    """On the link's scale, or the bare index where the model gives no risk."""
    equation = stratum.equations[0]
    index = scorer.index(equation, among)
    score = _form_score(model, stratum, scorer, among, index, horizon, link)
    if not equation.final_risk:
        return index if score is None else score
    so_far = dict.fromkeys(INDEX_NAMES, index) | ({} if score is None else {RISK_NAME: risk_from(score, link)})
    return score_from(_within_0_and_1(scorer.numbers(equation.final_risk, among, so_far), scorer, among), link)


def _form_score(
    model: Model, stratum: Stratum, scorer: Scorer, among: Bools, index: Floats, horizon: Duration | None, link: Link
) -> Floats | None:
    equation = stratum.equations[0]
    if model.form == "logistic":
        return relinked(index, "logit", link)
    if model.form not in HAZARD_FORMS:
        risk = _listed_risk(model, scorer, index)
        return None if risk is None else score_from(risk, link)
    if equation.baseline is None:
        return None
    assert horizon
    if model.form != "cause_specific":
        return relinked(index + baseline_log_hazard(model, equation, horizon), "cloglog", link)
    tables = [e.baseline for e in stratum.equations if isinstance(e.baseline, BaselineTable)]
    indices = [index[among], *(scorer.index(other, among)[among] for other in stratum.equations[1:])]
    risk = np.full(scorer.size, np.nan)
    risk[among] = cumulative_incidence(tables, indices, served_days(tables[0], horizon, model.horizon, model.name))
    return score_from(risk, link)


def _listed_risk(model: Model, scorer: Scorer, index: Floats) -> Floats | None:
    if model.form == "risk":
        if any(variable.kind == "risk" for variable in model.variables) and ((index < 0) | (index > 1)).any():
            raise refusal(
                "risk-out-of-range",
                f"The risks of {model.name} do not all lie between 0 and 1. If they are percentages, say so when "
                "matching the column; if some values are codes for missing, declare them.",
                subject=model.name,
            )
        return _within_0_and_1(index, scorer, True)
    if not model.risks:
        return None
    risks = np.array([*(row.risk for row in model.risks), np.nan])
    if model.form == "tree":
        return np.take(risks, scorer.leaf_of_each())
    # Rounding removes what adding tenths of a point leaves behind.
    totals, places = np.unique(index.clip(-1e200, 1e200).round(10), return_inverse=True)
    rows = np.full(len(totals), -1)
    for row, condition in enumerate(band_conditions("points", tuple(row.when for row in model.risks))):
        rows[parse(condition).numbers({"points": totals}) == 1] = row
    scorer.fail("the points are not in the risk table", (rows[places] < 0) & ~np.isnan(index))
    return np.take(risks, rows[places])


def _within_0_and_1(risk: Floats, scorer: Scorer, among: Bools | bool) -> Floats:
    outside = (risk < 0) | (risk > 1)
    scorer.fail("the formula gives a risk outside 0 to 1", outside & among)
    return np.where(outside, np.nan, risk)


def _reasons(scorer: Scorer, score: Floats) -> dict[str, Bools]:
    """One cause, the first met, for each complete patient who has no score."""
    if not scorer.failures:
        return {}
    unexplained = reduce(np.logical_and, (~is_missing(v) for v in scorer.variables.values()), np.isnan(score))
    reasons = {}
    for cause, patients in scorer.failures.items():
        if (patients := patients & unexplained).any():
            reasons[cause] = patients
            unexplained = unexplained & ~patients
    return reasons


def refit_terms(stratum: Stratum) -> tuple[Term, ...]:
    return tuple(term for term in stratum.equations[0].terms if term.coefficient)


def design(model: Model, variables: Variables) -> Design:
    """Terms, then strata but the first, then points tables; for a tree, its leaves but the first.

    A ready-made risk has no columns.
    """
    scorer = Scorer(model, variables)
    columns: list[tuple[str, Floats]] = []
    if model.form == "tree":
        leaves = scorer.leaf_of_each()
        columns = [(row.when, np.where(leaves < 0, np.nan, leaves == k)) for k, row in enumerate(model.risks)][1:]
    elif model.form != "risk":
        members, groups = scorer.stratum_of_each(), strata(model)
        outside = np.where(members < 0, np.nan, 0)
        for place, stratum in enumerate(groups):
            suffix = f", where {stratum.applies_to}" if len(groups) > 1 else ""
            for term in refit_terms(stratum):
                values = np.where(members == place, scorer.numbers(term.expression) - term.centre, outside)
                columns.append((term.expression + suffix, values))
        columns += [(group.applies_to, outside + (members == k)) for k, group in enumerate(groups)][1:]
        columns += [(f"Points for {table.name}", scorer.table_points(table)) for table in model.tables]
    matrix = np.column_stack([values for _, values in columns]) if columns else np.empty((scorer.size, 0))
    return Design(tuple(name for name, _ in columns), matrix)


def fixed_baseline(model: Model, variables: Variables, days: Floats) -> FixedBaseline | None:
    """At each patient's own time, which must not be past the horizon. None unless the model has the whole curve."""
    whole = all(e.baseline and is_whole_curve(e.baseline) and not e.final_risk for e in model.equations)
    if model.form != "cox" or model.recalibrations or not whole:
        return None
    scorer = Scorer(model, variables)
    members = scorer.stratum_of_each()
    log_hazard, index = np.full(scorer.size, np.nan), np.full(scorer.size, np.nan)
    for place, (equation, *_) in enumerate(stratum.equations for stratum in strata(model)):
        assert equation.baseline
        among = members == place
        log_hazard[among] = log_hazard_curve(equation.baseline, days[among])
        index[among] = scorer.index(equation)[among]
    return FixedBaseline(log_hazard, index)
