"""The job of developing a model: cross-validate it across the studies, and fit it to them all."""

from dataclasses import dataclass, replace

import numpy as np

from ...core.findings import Finding
from ...core.progress import Progress
from ...data.store import TableStore
from ...imputation.diagnostics import describe_imputed
from ...matching.check import NO_MODEL, check_matching
from ...matching.record import MatchRecord
from ..characteristics import characteristics, follow_up_length
from ..patients import rows_by_study
from ..performance import COMPLETE_CASES, Key, Performance
from ..plan import Plan
from ..results import Validation
from ..scoring import Request
from ..selection import incomplete
from .baselines import baseline_curves
from .completion import Completion, cohort_rows
from .cycles import Cycles
from .equation import as_model
from .fitting import fit_model
from .groups import study_groups
from .options import FEWEST_STUDIES, StrategyOptions
from .results import CrossValidation
from .sample import Sample, draw_sample
from .trial import assess_parts, gathered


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
    counted_within = plan.sources[0].matching.outcomes[0].within
    horizon = options.horizon if patients.outcome.time_to_event else counted_within
    completion = Completion(cohort, options, stage("impute", "Imputing missing values"))

    # The final model comes first, so that predictors which cannot be fitted are refused at once.
    fitting = stage("final", "Fitting the model to all studies")
    final = fit_model(patients, completion.whole, plan.develop, options.level, fitting)
    key = Key(model=plan.develop.name, dataset=cohort.dataset, outcome=cohort.outcome)
    external = key.replace(evaluation="external")
    cycles = Cycles(patients, completion, external, horizon, plan.develop, plan.strategies, Request(options))
    trials = cycles.run(stage("cycles", "Leaving out each study in turn"))
    performances = gathered(trials, patients, options.level)
    parts = stage("parts", "Measuring small studies and subgroups")
    performances += assess_parts(trials, patients, plan.strategies.main, cycles.request, parts)
    if completion.imputed:
        performances += _complete_cases(cycles, sample, stage("complete", "Repeating it on complete cases"))

    crossed = CrossValidation(
        key=key,
        cycles=tuple(trial.cycle for trial in trials),
        final=final.development,
        model=as_model(final, patients, plan.develop, cohort.outcome, horizon),
        baselines=tuple(baseline_curves(final, patients, completion.whole)),
    )
    names = list(cohort.variables)
    validation = Validation(
        key=key,
        time_to_event=patients.outcome.time_to_event,
        horizon=horizon,
        median_follow_up_days=None
        if cohort.days is None
        else follow_up_length(cohort.days, cohort.status, options.level),
        flow=sample.flow,
        studies=tuple(rows_by_study(cohort.study)),
        characteristics=characteristics(cohort.variables, cohort.study, {}),
        imputations=len(completion.whole) if completion.imputed else 0,
        imputed_in_file=bool(cohort.stacked),
        imputed=describe_imputed(cohort.variables, completion.whole, names) if completion.imputed else (),
        performances=performances,
        footnotes=cohort.needs[NO_MODEL].footnotes,
        findings=(*cohort.findings, *cohort.needs[""].findings, *sample.warnings(), *_remarks(crossed)),
    )
    check = check_matching(plan.sources, loaded, (), plan.answers, progress.silent(), predictors=names)
    return Developed(validation, crossed, check.records())


def _complete_cases(cycles: Cycles, sample: Sample, progress: Progress) -> tuple[Performance, ...]:
    """The whole cross-validation again as a sensitivity analysis, with the intercept that the final model carries."""
    rows = np.flatnonzero(~incomplete(sample.cohort, list(sample.cohort.variables)))
    patients = replace(sample.patients, subgroups={})[rows]
    if not len(rows) or len(study_groups(patients)) < FEWEST_STUDIES:
        return ()
    again = replace(
        cycles,
        patients=patients,
        completion=Completion(cohort_rows(sample.cohort, rows), cycles.request.options, progress),
        key=cycles.key.replace(subgroup=COMPLETE_CASES),
        strategies=StrategyOptions(chosen=("average",)),
        request=replace(cycles.request, curves=False),
    )
    return gathered(again.run(progress), patients, cycles.request.options.level)


def _remarks(crossed: CrossValidation) -> list[Finding]:
    """A note that the final model shares is given once, and not for each cycle."""
    shared = crossed.final.notes if crossed.final else ()
    remarks = [Finding(code="final-model", severity="warning", message=note) for note in shared]
    for cycle in crossed.cycles:
        notes = (cycle.note, *(cycle.development.notes if cycle.development else ()))
        if own := " ".join(note for note in notes if note and note not in shared):
            message = f"With study {cycle.study} left out: {own}"
            remarks.append(Finding(code="cycle", severity="warning", message=message, subject=cycle.study))
    return remarks
