"""One model on one cohort, from scores to every result."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..core.progress import Progress
from ..imputation.diagnostics import describe_imputed
from ..matching.cohort import Cohort
from ..models.predict import fixed_baseline
from ..stats.cells import HeldBaseline
from ..stats.disclosure import FEWEST_REPORTED
from .assessment import assess
from .cautions import cautions, censoring_of
from .characteristics import characteristics, follow_up_length
from .curve_check import check_curve
from .develop.published import compare_strategies
from .develop.results import CrossValidation
from .optimism import corrected
from .patients import Unit, rows_by_study
from .performance import COMPLETE_CASES, VARIANTS, Key, Performance
from .plan import Plan
from .results import Validation
from .scoring import Reading, Request, Scoring
from .selection import Scored
from .updating import Updated, update


@dataclass(frozen=True)
class Validated:
    validation: Validation
    cross_validation: CrossValidation | None


def validate(scored: Scored, cohort: Cohort, plan: Plan, progress: Progress) -> Validated:
    model, patients, options = scored.model, scored.patients, plan.options
    key = Key(model=model.name, dataset=cohort.dataset, outcome=cohort.outcome)
    thresholds = tuple(sorted({*options.thresholds, *model.cutoffs}))
    request = Request(options.replace(thresholds=thresholds), {g.name: g.lowest for g in model.risk_groups})
    reading = Reading(key.replace(variant="original", evaluation="external"))
    original = Scoring(scored.scores, (reading,), scored.meaning, _held_baselines(scored), scored.points)
    imputed = len(scored.scores) > 1

    updates = options.update or scored.times.new_baseline
    stages = progress.stages(update=2 * updates, assess=2, complete=imputed, strategies=2 * plan.strategies.compare)
    updated = update(scored, key, request, stages("update", "Updating the model")) if updates else Updated()
    scorings = [replace(original, readings=(reading, *updated.readings)), *updated.scorings]
    performances = list(assess(patients, scorings, request, stages("assess", "Measuring performance")))
    if scored.meaning == "risk" and request.wants("eavg"):
        performances[0] = performances[0].replace(curve_check=check_curve(patients, original, options.seed))
    performances += _corrected(performances, updated, options.optimism_resamples)
    performances.sort(key=lambda performance: VARIANTS.index(performance.key.variant or "original"))
    if imputed and min(scored.complete.sum(), (~scored.complete).sum()) >= FEWEST_REPORTED:
        performances += _complete_cases(scored, original, request, stages("complete", "Repeating on complete cases"))
    compared = None
    if plan.strategies.compare:
        stage = stages("strategies", "Comparing intercept strategies")
        compared = compare_strategies(patients, original, request, plan.strategies, stage)

    studies, outcome = tuple(rows_by_study(patients.study)), patients.outcome
    follow_up = None
    if cohort.days is not None:
        follow_up = follow_up_length(cohort.days[scored.rows], cohort.status[scored.rows], options.level)
    units = {variable.name: variable.unit for variable in model.variables}
    validation = Validation(
        key=key,
        time_to_event=outcome.time_to_event,
        competing=outcome.time_to_event and outcome.has_competing,
        censoring_weighted=not outcome.time_to_event and bool(outcome.lost.any()),
        censoring=censoring_of(outcome),
        horizon=scored.horizon,
        model_horizon=model.horizon if scored.times.differ else None,
        median_follow_up_days=follow_up,
        flow=scored.flow,
        studies=studies if patients.studies else (),
        characteristics=characteristics(scored.needs.derive(cohort.variables), cohort.study, units),
        imputations=len(scored.scores) * imputed,
        imputed_in_file=bool(cohort.stacked),
        imputed_by_outcome=imputed and not cohort.stacked,
        imputed=describe_imputed(cohort.variables, scored.completed, scored.gaps) if imputed else (),
        performances=(*performances, *(compared.performances if compared else ())),
        updates=updated.updates,
        advice=updated.advice,
        footnotes=scored.needs.footnotes,
        findings=(*cohort.findings, *scored.needs.findings, *cautions(scored, cohort.dataset)),
    )
    return Validated(validation, compared.cross_validation if compared else None)


def _held_baselines(scored: Scored) -> list[HeldBaseline]:
    """Only a model with a whole baseline curve has them."""
    outcome, baselines = scored.patients.outcome, []
    if not outcome.time_to_event or outcome.has_competing or scored.times.differ:
        return []
    for imputation in range(len(scored.scores)):
        baseline = fixed_baseline(scored.model, scored.variables(imputation), outcome.positive_days)
        if baseline is None:
            return []
        baselines.append(HeldBaseline(baseline.log_hazard, baseline.index))
    return baselines


def _corrected(performances: Sequence[Performance], updated: Updated, resamples: int) -> list[Performance]:
    return [
        corrected(performance, optimism, resamples)
        for variant, optimism in updated.optimism.items()
        for performance in performances
        if resamples and performance.key.variant == variant and not performance.study
    ]


def _complete_cases(scored: Scored, original: Scoring, request: Request, progress: Progress) -> tuple[Performance, ...]:
    rows = np.flatnonzero(scored.complete)
    scoring = original.of_patients(rows, imputations=1)
    units = [Unit(np.arange(len(rows)), subgroup=COMPLETE_CASES)]
    return assess(scored.patients[rows], [scoring], request, progress, units)
