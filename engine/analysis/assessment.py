"""Every measure of some scores, with intervals: for the whole data set, each study and each subgroup."""

from collections.abc import Sequence

import numpy as np

from ..core.arrays import Categories, Floats
from ..core.progress import Progress
from ..stats.curves import Curves
from ..stats.disclosure import FEWEST_REPORTED
from ..stats.tracing import merge, merge_smooth
from .evidence import Evidence, gather_evidence
from .intervals import infer
from .one_stage import OneStageModels, has_few_events
from .patients import Patients, Unit, observed_risk, units_of
from .performance import Key, Performance
from .scoring import Reading, Request, Scoring


def assess(
    patients: Patients,
    scorings: Sequence[Scoring],
    request: Request,
    progress: Progress,
    units: Sequence[Unit] | None = None,
) -> tuple[Performance, ...]:
    """One performance for each unit and reading, ready to be pooled. The units default to `units_of(patients)`.

    Subgroups are for the first reading alone.
    """
    units, first = units or units_of(patients), scorings[0].readings[0]
    measured = measure(patients, scorings, request, progress.part(0, 0.9), units)
    performances: list[Performance] = []
    for subgroup, _ in progress.part(0.9, 1).each(list(dict.fromkeys(unit.subgroup for unit in units))):
        own = [unit for unit in units if unit.subgroup == subgroup]
        studies, few = [unit for unit in own if unit.study], None
        for scoring in scorings[:1] if subgroup else scorings:
            models = OneStageModels(patients, studies, scoring, request)
            for reading in [first] if subgroup else scoring.readings:
                performances += [measured[unit, reading] for unit in own if not unit.study]
                each = [measured.get((unit, reading)) or counted(patients, unit, scoring, reading) for unit in studies]
                # Every variant is pooled the same way as the first.
                few = len(studies) > 1 and has_few_events(studies, each) if few is None else few
                performances += models.attach(reading, each) if few else each
    return tuple(performances)


def measure(
    patients: Patients, scorings: Sequence[Scoring], request: Request, progress: Progress, units: Sequence[Unit]
) -> dict[tuple[Unit, Reading], Performance]:
    """Each unit's own estimates. A small study has them only for the first reading, and not in its subgroups."""
    units = [unit for unit in units if not (unit.small and unit.subgroup)]
    evidence = gather_evidence(patients, units, scorings, request, progress.part(0, 0.95)) if units else []
    return {
        (each.unit, each.reading): _performance(patients, each, request.options.level)
        for each, _ in progress.part(0.95, 1).each(evidence)
    }


def counted(patients: Patients, unit: Unit, scoring: Scoring, reading: Reading) -> Performance:
    """With no measures: what a meta-analysis needs to know of the unit besides."""
    outcome, key = patients.outcome[unit.rows], reading.key
    return Performance(
        key=_key(key, unit),
        study=unit.study,
        n=unit.count(),
        events=unit.count(outcome.event),
        followed=unit.count(outcome.reached) if outcome.horizon else None,
        measures=(),
        small=unit.small,
        covariates=_covariates(patients, unit, scoring.scores, reading) if unit.pooled else {},
    )


def _key(key: Key, unit: Unit) -> Key:
    return key.replace(subgroup=unit.subgroup) if unit.subgroup else key


def _performance(patients: Patients, evidence: Evidence, level: float) -> Performance:
    inference = infer(evidence, level)
    return counted(patients, evidence.unit, evidence.scoring, evidence.reading).replace(
        measures=inference.measures, summary=inference.summary, curves=_curves(evidence, level)
    )


def _curves(evidence: Evidence, level: float) -> Curves | None:
    if evidence.grid is None:
        return None
    points = [evidence.points[imputation] for imputation in range(len(evidence.points))]
    with np.errstate(all="ignore"):
        if traces := [point.trace for point in points if point.trace]:
            return merge(traces, evidence.grid, level)
        return Curves(smooth=merge_smooth([point.smooth for point in points], evidence.grid.risks, level))


def _covariates(patients: Patients, unit: Unit, scores: Sequence[Floats], reading: Reading) -> dict[str, float]:
    rows = unit.under(0).rows
    predictors = [reading.line(k)(each[unit.under(k).rows]) for k, each in enumerate(scores)]
    predictors = [finite for values in predictors if len(finite := values[np.isfinite(values)]) > 1]
    covariates = {"Event rate": observed_risk(patients.outcome[rows])}
    if predictors:
        covariates["Mean linear predictor"] = float(np.mean([values.mean() for values in predictors]))
        covariates["SD of linear predictor"] = float(np.mean([values.std(ddof=1) for values in predictors]))
    for name, values in patients.variables.items():
        if (
            not isinstance(values, Categories)
            and len(known := values[rows][np.isfinite(values[rows])]) >= FEWEST_REPORTED
        ):
            covariates[f"Mean {name}"] = float(known.mean())
    return {name: value for name, value in covariates.items() if value is not None and np.isfinite(value)}
