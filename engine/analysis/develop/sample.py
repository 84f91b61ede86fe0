"""The patients that a model is developed in, and whether they are enough."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...core.arrays import Variables, is_missing
from ...core.findings import Finding, refusal
from ...core.progress import Progress
from ...core.words import counted, folded, listed
from ...data.table import Table
from ...matching.build import AUXILIARY, build_cohort
from ...matching.check import NO_MODEL
from ...matching.cohort import Cohort
from ...matching.spec import Source, by_dataset
from ..horizon import followed_to, outcome_of
from ..patients import FEWEST_EVENTS_PER_PARAMETER, Patients, observed_risk
from ..plan import Plan
from ..results import Flow
from ..selection import Sieve, with_scores
from .completion import cohort_rows
from .options import DevelopOptions
from .terms import as_entered, candidates


@dataclass(frozen=True, eq=False)
class Sample:
    cohort: Cohort
    """Those who are analysed, with the predictors and any auxiliary columns as its variables."""
    patients: Patients
    flow: Flow
    parameters: int

    @property
    def studies(self) -> int:
        return len(np.unique(self.patients.study.codes))

    @property
    def limiting_events(self) -> int:
        return self.patients.outcome.limiting_events

    def warnings(self) -> tuple[Finding, ...]:
        if self.limiting_events >= FEWEST_EVENTS_PER_PARAMETER * self.parameters:
            return ()
        message = (
            f"There are too few events for these predictors: {self.limiting_events:,} for "
            f"{counted(self.parameters, 'parameter')}, where at least {FEWEST_EVENTS_PER_PARAMETER} for each are "
            "advised. The model is likely to be overfitted. Choose fewer predictors, or simpler forms."
        )
        return (Finding(code="few-events-per-parameter", severity="warning", message=message),)


def reserved_columns(sources: Sequence[Source]) -> set[str]:
    """Those that give the outcome or the study, folded. None of them can be a predictor."""
    names = [source.study_column for source in sources]
    for outcome in (outcome for source in sources for outcome in source.matching.outcomes[:1]):
        names += [outcome.last_contact_column]
        names += [name for event in outcome.events for name in (event.column, event.time_column)]
    return {folded(name) for name in names if name}


def draw_sample(plan: Plan, tables: Sequence[Table], progress: Progress) -> Sample:
    """`tables` are those of the plan's sources. Raises `InputError` where no model can be cross-validated."""
    options = plan.develop
    _check_choices(options, plan.sources)
    names = [predictor.name for predictor in options.predictors]
    auxiliary = plan.options.auxiliary if plan.options.missing == "impute" else ()
    cohort = build_cohort(
        plan.sources,
        tables,
        (),
        "",
        plan.options.subgroups,
        plan.answers,
        progress,
        predictors=names,
        auxiliary=auxiliary,
    )
    predictors, further = cohort.needs[NO_MODEL].derive, cohort.needs[AUXILIARY].derive
    cohort = _with_variables(cohort, lambda old: {**further(old), **predictors(old)})
    cohort = followed_to(cohort, cohort.within or plan.options.horizon, plan.answers)
    gaps = {name: is_missing(cohort.variables[name]) for name in names}

    with_neighbours = plan.strategies.neighbours if "nearest" in plan.strategies.chosen else {}
    _check_named_studies(cohort, [*options.excluded_studies, *with_neighbours])
    sieve = Sieve(cohort)
    excluded = [cohort.study.levels.index(study) for study in options.excluded_studies]
    sieve.leave_out(np.isin(cohort.study.codes, excluded), "The study was left out by choice")
    sieve.leave_out_sparse_studies(gaps)
    if plan.options.missing == "complete":
        sieve.leave_out_incomplete(gaps)
    if not sieve.kept.any():
        raise sieve.nobody_left(options.name)
    cohort = cohort_rows(cohort, sieve.kept)
    cohort = _with_variables(
        cohort, lambda old: {**old} | {one.name: as_entered(one, old[one.name]) for one in options.predictors}
    )

    outcome = outcome_of(
        cohort, cohort.within or plan.options.horizon, time_to_event=True, subject="A time-to-event model"
    )
    patients = Patients(outcome, cohort.study, {name: cohort.variables[name] for name in names}, cohort.subgroups)
    patients = with_scores(patients, [np.zeros(len(patients))], "rank")
    sample = Sample(cohort, patients, sieve.flow(), len(candidates(options, cohort.variables)))
    _check_patients(sample, plan)
    return sample


def _with_variables(cohort: Cohort, change: Callable[[Variables], Variables]) -> Cohort:
    return replace(cohort, variables=change(cohort.variables), stacked=tuple(map(change, cohort.stacked)))


def _check_named_studies(cohort: Cohort, studies: Sequence[str]) -> None:
    levels = cohort.study.levels
    if unknown := [study for study in studies if study not in levels]:
        message = f"There is no study called {listed(unknown, 'or')}. There are {listed(levels, most=12)}."
        raise refusal("unknown-study", message)


def _check_choices(options: DevelopOptions, sources: Sequence[Source]) -> None:
    names = [predictor.name for predictor in options.predictors]
    if len(by_dataset(sources)) != 1:
        raise refusal("one-data-set", "A model is developed on one data set. Make the files its studies, under Data.")
    if not names:
        raise refusal("no-predictors", "Choose at least one predictor.", option="--predictors")
    if len(set(map(folded, names))) < len(names):
        raise refusal("repeated-predictor", "A predictor is chosen twice. Choose each once, with one form.")
    if reserved := [name for name in names if folded(name) in reserved_columns(sources)]:
        message = f"{reserved[0]} gives the outcome, its time or the study, so it cannot be a predictor as well."
        raise refusal("reserved-predictor", message, subject=reserved[0])
    for first, second in options.interactions:
        if first == second or not {first, second} <= set(names):
            message = f"The interaction of {first} with {second} needs two different predictors from those chosen."
            raise refusal("bad-interaction", message)


def _check_patients(sample: Sample, plan: Plan) -> None:
    outcome = sample.patients.outcome
    if outcome.has_competing:
        raise refusal(
            "competing-development",
            "A model cannot be developed with a competing event. Count that event as part of the outcome, or as "
            "censoring if the risk in its absence is what you want.",
        )
    if observed_risk(outcome) is None:
        message = f"Too few patients were followed for as long as {plan.options.horizon}. Choose an earlier horizon."
        raise refusal("horizon-past-follow-up", message, option="--horizon")
    if not sample.patients.studies:
        raise refusal(
            "one-study",
            "Cross-validation leaves out one study at a time, so it needs at least two, and these patients are from "
            "one. Choose the column that names the studies, or open a file for each.",
            option="--study",
        )
