"""Trying each strategy's intercept in the studies that were left out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ...core.arrays import Ints
from ...core.estimate import Estimate, NotEstimable
from ...core.measures import MEASURES
from ...core.progress import Progress
from ...stats.cells import HeldBaseline, Line
from ..assessment import assess, counted, measure
from ..intervals import as_fitted
from ..one_stage import OneStageModels, has_few_events
from ..patients import Patients, Unit, units_of
from ..performance import Key, Measured, Performance
from ..scoring import Reading, Request, Scoring
from .groups import StudyGroup, within
from .intercepts import Choices, Scored, choose_intercepts
from .options import LOCAL_STRATEGIES, STRATEGIES, StrategyOptions
from .results import Cycle, Development, StrategyIntercept


@dataclass(frozen=True, eq=False)
class Trial:
    """One study, with the scores of a model that has never seen it."""

    cycle: Cycle
    performances: Mapping[str, Performance]
    """By strategy. A small study has them only for a strategy that gives it no intercept."""
    rows: Ints | None = None
    """Those that could be scored, ascending."""
    scoring: Scoring | None = None
    shifts: Mapping[str, float] = field(default_factory=dict)
    """What each strategy adds to the scores."""


def try_studies(
    group: StudyGroup,
    rows: Ints,
    scoring: Scoring,
    base: float,
    everyone: Patients,
    learned: Development,
    options: StrategyOptions,
    request: Request,
    progress: Progress,
    note: str = "",
) -> list[Trial]:
    """`scoring` is of the group's `rows`, and already holds the intercept `base`. Each study is judged alone."""
    trials, key = [], scoring.readings[0].key
    # Each study of a group would otherwise repeat the intercepts of all the rest.
    stored = learned.replace(intercepts=()) if group.name else learned
    scorable = {study.study: study for study in within(group.studies, rows)}
    for whole in group.studies:
        if (study := scorable.get(whole.study)) is None:
            trials.append(failed(whole, group, key, everyone, options, request, note))
            continue
        patients, own = everyone[rows[study.rows]], scoring.of_patients(study.rows)
        choices = choose_intercepts(
            study, Scored.of(patients.outcome, own), base, learned, options, request.options.level
        )
        shifts: dict[str, float] = {
            way: each.value - base for way, each in choices.intercepts.items() if isinstance(each, Estimate)
        }
        performances: dict[str, Performance] = {
            way: absent(key.replace(strategy=way), study, patients, request, each)
            for way, each in choices.intercepts.items()
            if isinstance(each, NotEstimable)
        }
        if shifts and not study.small:
            # The strategies share the resamples.
            readings = tuple(Reading(key.replace(strategy=way), [Line.of(shift)]) for way, shift in shifts.items())
            unit = replace(study, rows=np.arange(len(patients)))
            measured = measure(patients, [replace(own, readings=readings)], request, progress, [unit])
            performances |= {each.key.strategy: each for each in measured.values()}
        cycle = _cycle(study, group, stored, choices, note)
        trials.append(Trial(cycle, performances, rows[study.rows], own, shifts))
    return trials


def _cycle(study: Unit, group: StudyGroup, learned: Development, choices: Choices, note: str) -> Cycle:
    return Cycle(
        study=study.study,
        group=group.name,
        development=learned,
        intercepts=tuple(StrategyIntercept(strategy=way, result=each) for way, each in choices.intercepts.items()),
        neighbour=choices.neighbour,
        neighbour_named=choices.neighbour_named,
        note=note,
    )


def failed(
    study: Unit, group: StudyGroup, key: Key, everyone: Patients, options: StrategyOptions, request: Request, note: str
) -> Trial:
    patients, why = everyone[study.rows], NotEstimable(reason=note)
    performances: dict[str, Performance] = {
        way: absent(key.replace(strategy=way), study, patients, request, why) for way in options.chosen
    }
    return Trial(Cycle(study=study.study, group=group.name, note=note), performances)


def absent(key: Key, study: Unit, patients: Patients, request: Request, why: NotEstimable) -> Performance:
    names = [name for name in request.names(patients.outcome.time_to_event) if name in MEASURES]
    measures, events = tuple(Measured(measure=name, result=why) for name in names), int(patients.outcome.event.sum())
    return Performance(key=key, study=study.study, n=len(patients), events=events, measures=measures, small=study.small)


def assess_trials(
    trials: Sequence[Trial],
    everyone: Patients,
    options: StrategyOptions,
    request: Request,
    progress: Progress,
    *,
    listed: bool,
) -> tuple[Performance, ...]:
    """Strategy by strategy, ready to be pooled. `listed` also measures small studies and subgroups, under one."""
    by_study, performances = {trial.cycle.study: trial for trial in trials}, list[Performance]()
    for strategy, part in progress.each(sorted(options.chosen, key=STRATEGIES.index)):
        found = {
            name: trial.performances[strategy] for name, trial in by_study.items() if strategy in trial.performances
        }
        subgroups: Sequence[Performance] = ()
        if joined := _joined(trials, strategy):
            rows, scoring = joined
            patients, studies, reading = everyone[rows], list(within(everyone.studies, rows)), scoring.readings[0]
            if listed and strategy == options.main:
                small = measure(
                    patients, [scoring], request, part.silent(), [study for study in studies if study.small]
                )
                found |= {each.study: each for each in small.values()}
                units = list(within((unit for unit in units_of(everyone) if unit.study and unit.subgroup), rows))
                subgroups = assess(patients, [scoring], request, part, units) if units else ()
            each = [found.get(study.study) or counted(patients, study, scoring, reading) for study in studies]
            if len(studies) > 1 and has_few_events(studies, each):
                each = OneStageModels(patients, studies, scoring, request).attach(reading, each)
            found |= {one.study: _annotated(one, by_study[one.study].cycle) for one in each}
        performances += [*(found[study.study] for study in everyone.studies), *subgroups]
    return tuple(performances)


def _annotated(performance: Performance, cycle: Cycle) -> Performance:
    strategy = performance.key.strategy

    def annotate(measured: Measured) -> Measured:
        if cycle.note and isinstance(result := measured.result, Estimate):
            measured = measured.replace(result=result.replace(note=f"{cycle.note} {result.note}".strip()))
        return as_fitted(measured) if strategy == "local" and measured.measure in ("oe", "citl") else measured

    # The closest event rate is found from local outcomes too: were its variance ignored, it would win unfairly.
    local = strategy in LOCAL_STRATEGIES or (strategy == "nearest" and not cycle.neighbour_named)
    return performance.replace(measures=tuple(map(annotate, performance.measures)), local_intercept=local)


def _joined(trials: Sequence[Trial], strategy: str) -> tuple[Ints, Scoring] | None:
    """The rows of all who were scored, ascending, each with the score from their own cycle."""
    parts = [
        (trial.rows, trial.scoring, trial.shifts[strategy])
        for trial in trials
        if trial.rows is not None and trial.scoring and strategy in trial.shifts
    ]
    if not parts:
        return None
    rows, first = np.concatenate([own for own, _, _ in parts]), parts[0][1]
    order = np.argsort(rows)
    scores = [
        np.concatenate([own.scores[k] + shift for _, own, shift in parts])[order] for k in range(len(first.scores))
    ]
    points = [np.concatenate([own.points[k] for _, own, _ in parts])[order] for k in range(len(first.points))]
    baselines = [
        HeldBaseline(
            np.concatenate([own.baselines[k].log_hazard + shift for _, own, shift in parts])[order],
            np.concatenate([own.baselines[k].index for _, own, _ in parts])[order],
        )
        for k in range(len(first.baselines))
    ]
    reading = Reading(first.readings[0].key.replace(strategy=strategy))
    return rows[order], Scoring(scores, (reading,), "risk", baselines, points)
