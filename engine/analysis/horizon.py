"""The time by which the outcome is counted, and how follow-up and the model meet it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..core.arrays import Floats
from ..core.duration import Duration
from ..core.findings import Answers, Choice, Finding, InputError, refusal
from ..core.words import counted
from ..matching.cohort import Cohort
from ..matching.rounding import REACHED, event_free_days, rounded_up
from ..matching.timing import other_horizon_answer, other_horizon_choices, other_horizon_problem
from ..models.model import Model
from ..models.predict import serves
from ..stats.outcome import Outcome
from .plan import Options

# A visit window reaches back at most this share of the horizon, and this many days.
_WINDOWS, _LONGEST_WINDOW = (0.05, 0.1, 0.15, 0.25), 92


@dataclass(frozen=True)
class Times:
    window: Duration | None
    """The outcome is counted by this time, and every label gives it."""
    predicted_by: Duration | None
    """The time at which the model's risk is read."""
    differ: bool = False
    new_baseline: bool = False
    """They differ, and the user asked for a baseline at the window."""


def times_of(model: Model, cohort: Cohort, options: Options, answers: Answers) -> Times:
    if options.horizon and cohort.within and not options.horizon.is_about(cohort.within):
        message = (
            f"The horizon is {options.horizon}, but the outcome of {cohort.dataset} counts events within "
            f"{cohort.within}. Clear one of the two."
        )
        raise refusal("two-horizons", message, subject=cohort.dataset, option="--horizon")
    window = cohort.within or options.horizon or model.horizon
    if window is None or model.horizon is None or serves(model, window):
        return Times(window, window)
    if window.is_about(model.horizon):
        return Times(window, model.horizon)
    if (answer := other_horizon_answer(answers, window, model.horizon)) is None:
        choices = other_horizon_choices(window).items()
        raise InputError(
            Finding(
                code="other-horizon",
                severity="question",
                message=f"{other_horizon_problem(model, window)} Choose a horizon that the model gives, or go on.",
                subject=f"{cohort.dataset}/{window}/{model.horizon}",
                choices=tuple(Choice(value=value, label=label) for value, label in choices),
            )
        )
    return Times(window, model.horizon, differ=True, new_baseline=answer == "baseline")


def outcome_of(cohort: Cohort, horizon: Duration | None, *, time_to_event: bool, subject: str) -> Outcome:
    if cohort.days is None:
        return Outcome.yes_or_no(cohort.status)
    if horizon is None:
        message = f'{subject} needs a horizon: the time by which it predicts the outcome, such as "5 years".'
        raise refusal("no-horizon", message, subject=subject, option="--horizon")
    return Outcome.followed(cohort.status, cohort.days, horizon.days, time_to_event=time_to_event and not cohort.within)


def followed_to(cohort: Cohort, horizon: Duration | None, answers: Answers) -> Cohort:
    """With follow-up that stands for the horizon set to it, and a note of that. Asks about a visit window."""
    if cohort.days is None or horizon is None:
        return cohort
    end, free = horizon.days, cohort.status == 0
    days, rounded = rounded_up(cohort.days, free, cohort.study, horizon)
    notes = [rounded] if rounded else []
    if (visit := min(_visit_windows(cohort, days, end), default=None)) is not None:
        short = free & (days >= visit) & (days < end)
        span = f"up to {end - visit:,.0f} days before {horizon}" if end - visit >= 2 else f"just before {horizon}"
        question = Finding(
            code="visit-window",
            severity="question",
            message=f"In {cohort.dataset}, {counted(int(short.sum()), 'patient')} without the event had their last "
            f"contact {span}, as with a visit that may come early. Were they free of it at {horizon}?",
            subject=f"{cohort.dataset}/{horizon}",
            choices=(
                Choice(value="event-free", label="Yes, count them as event-free"),
                Choice(value="censored", label="Not known: their follow-up ended then"),
            ),
        )
        if answers.get(question.key) not in ("event-free", "censored"):
            raise InputError(question)
        if answers[question.key] == "event-free":
            days = np.where(short, end, days)
            notes.append(
                f"{counted(int(short.sum()), 'patient')} last seen without the event {span} counted as event-free."
            )
    told = (
        Finding(code=REACHED, severity="note", message=note, subject=str(place)) for place, note in enumerate(notes)
    )
    return replace(cohort, days=days, findings=(*cohort.findings, *told)) if notes else cohort


def _visit_windows(cohort: Cohort, days: Floats, end: float) -> Iterator[float]:
    """Where last contacts crowd just before the horizon, at ten times the usual rate.

    They must be a quarter of all who were followed so long, or three quarters of one study's. Fewer are censored, and
    the rest stand for them well.
    """
    widths = np.minimum(np.array(_WINDOWS) * end, _LONGEST_WINDOW)
    for place, own in enumerate(event_free_days(days, cohort.status == 0, cohort.study)):
        for width in widths.tolist():
            inside = own[(own >= end - width) & (own < end)]
            before = len(own[(own >= end - 2 * width) & (own < end - width)])
            if len(inside) >= max(20, len(own[own >= end - width]) * (0.75 if place else 0.25), 10 * before):
                yield float(inside.min())
                break
