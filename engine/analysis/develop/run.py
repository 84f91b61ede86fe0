"""The job of developing a model: cross-validate it across the studies, and fit it to them all."""

from dataclasses import dataclass, replace

import numpy as np

from ...core.arrays import is_missing
from ...core.findings import Finding
from ...core.progress import Progress
from ...data.store import TableStore
from ...imputation.diagnostics import describe_imputed
from ...matching.check import NO_MODEL, check_matching
from ...matching.record import MatchRecord
from ...stats.disclosure import FEWEST_REPORTED
from ..cautions import censoring_of, study_cautions
from ..characteristics import characteristics, follow_up_length
from ..patients import rows_by_study
from ..performance import COMPLETE_CASES, Key, Performance
from ..plan import Plan
from ..results import Validation
from ..scoring import Request
from ..selection import with_scores
from .baselines import baseline_curves
from .completion import Completion, cohort_rows
from .cycles import Cycles
from .equation import as_model
from .fitting import fit_model
from .options import StrategyOptions
from .results import CrossValidation
from .sample import Sample, draw_sample
from .trial import assess_trials


@dataclass(frozen=True)
class Developed:
    validation: Validation
    """Each study's performance when it was left out, under each strategy."""
    cross_validation: CrossValidation
    matching: tuple[MatchRecord, ...]


def develop(plan: Plan, tables: TableStore, progress: Progress) -> Developed:
    stage = progress.stages(match=1, impute=2, final=1, cycles=14, parts=1, complete=2)
    reading = stage("match", "Matching the data")
    loaded = [tables.load(source.table, plan.answers, reading.silent()) for source in plan.sources]
    sample, options = draw_sample(plan, loaded, reading), plan.options
    cohort, patients = sample.cohort, sample.patients
    horizon, names = options.horizon if patients.outcome.time_to_event else cohort.within, list(patients.variables)
    completion = Completion(cohort, names, options, stage("impute", "Imputing missing values"))

    # The final model comes first, so that predictors which cannot be fitted are refused at once.
    fitting = stage("final", "Fitting the model to all studies")
    final = fit_model(patients, patients.studies, completion.whole, plan.develop, options.level, fitting)
    patients = with_scores(patients, [final.index], "rank")
    key = Key(model=plan.develop.name, dataset=cohort.dataset, outcome=cohort.outcome)
    external = key.replace(evaluation="external")
    cycles = Cycles(patients, completion, external, horizon, plan.develop, plan.strategies, Request(options))
    trials = cycles.run(stage("cycles", "Leaving out each study in turn"))
    parts = stage("parts", "Measuring small studies and subgroups")
    performances = assess_trials(trials, patients, plan.strategies, cycles.request, parts, listed=True)
    if completion.imputed:
        performances += _complete_cases(cycles, sample, stage("complete", "Repeating it on complete cases"))

    crossed = CrossValidation(
        key=key,
        cycles=tuple(trial.cycle for trial in trials),
        final=final.development,
        model=as_model(final, patients, plan.develop, cohort.outcome, horizon),
        baselines=tuple(baseline_curves(final, patients, completion.whole)),
    )
    gaps = {name: is_missing(cohort.variables[name]) for name in names}
    validation = Validation(
        key=key,
        time_to_event=patients.outcome.time_to_event,
        censoring=censoring_of(patients.outcome),
        horizon=horizon,
        median_follow_up_days=None
        if cohort.days is None
        else follow_up_length(cohort.days, cohort.status, options.level),
        flow=sample.flow,
        studies=tuple(rows_by_study(cohort.study)),
        characteristics=characteristics(patients.variables, cohort.study, {}),
        imputations=len(completion.whole) if completion.imputed else 0,
        imputed_in_file=bool(cohort.stacked),
        imputed_by_outcome=completion.imputed and not cohort.stacked,
        imputed=describe_imputed(cohort.variables, completion.whole, gaps) if completion.imputed else (),
        performances=performances,
        footnotes=cohort.needs[NO_MODEL].footnotes,
        findings=(
            *cohort.findings,
            *cohort.needs[""].findings,
            *sample.warnings(),
            *study_cautions(patients, sample.flow, horizon, cohort.dataset),
            *_remarks(crossed),
        ),
    )
    check = check_matching(plan.sources, loaded, (), plan.answers, progress.silent(), predictors=names)
    return Developed(validation, crossed, check.records())


def _complete_cases(cycles: Cycles, sample: Sample, progress: Progress) -> tuple[Performance, ...]:
    """The whole cross-validation again as a sensitivity analysis, with the intercept that the final model carries."""
    variables = sample.patients.variables
    rows = np.flatnonzero(~np.any([is_missing(values) for values in variables.values()], axis=0))
    patients = replace(cycles.patients, subgroups={})[rows]
    if min(len(rows), len(cycles.patients) - len(rows)) < FEWEST_REPORTED or not patients.studies:
        return ()
    again = replace(
        cycles,
        patients=patients,
        completion=Completion(cohort_rows(sample.cohort, rows), list(variables), cycles.request.options, progress),
        key=cycles.key.replace(subgroup=COMPLETE_CASES),
        strategies=StrategyOptions(chosen=("average",)),
        request=replace(cycles.request, curves=False),
    )
    return assess_trials(
        again.run(progress), patients, again.strategies, again.request, progress.silent(), listed=False
    )


def _remarks(crossed: CrossValidation) -> list[Finding]:
    """A note that the final model shares is given once, and not for each cycle."""
    shared = crossed.final.notes if crossed.final else ()
    remarks = [Finding(code="final-model", severity="warning", message=note) for note in shared]
    for name, cycle in crossed.by_cycle().items():
        notes = (cycle.note, *(cycle.development.notes if cycle.development else ()))
        if own := " ".join(note for note in notes if note and note not in shared):
            message = f"With {cycle.group or f'study {name}'} left out: {own}"
            remarks.append(Finding(code="cycle", severity="warning", message=message, subject=name))
    return remarks
