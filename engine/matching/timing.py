"""Whether an outcome covers the span of time that a model predicts."""

import re

from ..core.duration import Duration, time_unit
from ..core.findings import Answers
from ..core.words import listed, quoted
from ..data.table import Table
from ..models.model import Model
from ..models.predict import serves
from .notes import Notes
from .outcome import Outcome
from .spec import OutcomeMatch
from .vocabulary import words

_TIME_WORDS = frozenset({"time", "days", "months", "years", "fu", "futime", "followup", "follow", "survival", "surv"})
_END_WORDS = frozenset({"death", "died", "dod", "event", "last", "contact", "censor", "fu", "followup", "follow"})
_NOT_FOLLOW_UP = frozenset({"age", "pack", "duration", "onset", "education", "stay", "prothrombin"})


def check_timing(model: Model, match: OutcomeMatch, outcome: Outcome, table: Table, notes: Notes) -> None:
    within, horizon = match.within, model.horizon
    if within:
        if horizon and not within.is_about(horizon) and not serves(model, within):
            about = f"{match.name}/{within}/{horizon}"
            notes.ask("other-horizon", about, other_horizon_problem(model, within), other_horizon_choices(within))
    elif outcome.days is None and model.outcome_kind == "time_to_event":
        span = f"within {horizon}" if horizon else "over time"
        message = f"a model predicts events {span}, but this outcome has no follow-up time. Choose its column."
        _ask_for_follow_up(match, horizon, message, notes)
    elif outcome.days is None and horizon:
        _check_bare_status(match, horizon, table, notes)


def other_horizon_problem(model: Model, window: Duration) -> str:
    return f"{model.name} gives the risk at {model.horizon}, and not at {window}, by which the outcome is counted."


def other_horizon_choices(window: Duration) -> dict[str, str]:
    return {"keep": "Judge only how it ranks patients", "baseline": f"Also estimate a baseline for {window}"}


def other_horizon_answer(answers: Answers, window: Duration, horizon: Duration) -> str | None:
    """Wherever it was asked: in the matching of an outcome, or of the analysis's horizon."""
    asked = (key for key in answers if key.startswith("other-horizon:") and key.endswith(f"/{window}/{horizon}"))
    return min((answers[key] for key in asked if answers[key] in other_horizon_choices(window)), default=None)


def _check_bare_status(match: OutcomeMatch, horizon: Duration, table: Table, notes: Notes) -> None:
    """A column called "Died" may well count deaths at any time. One called "day30" says what it counts."""
    columns = [column for event in match.events if (column := table.find(event.column))]
    stated = [_states(f"{column.name} {column.label}", horizon) for column in columns]
    if all(stated):
        return
    lead = f"a model predicts events within {horizon}, and every event in {listed(quoted(c.name) for c in columns)}"
    times = [name for name in _follow_up_columns(table) if name not in (column.name for column in columns)]
    if times or False in stated:
        hint = f", such as {quoted(times[0])}" if times else ""
        message = f"{lead} would count, however late it came. Choose the follow-up time{hint}."
        _ask_for_follow_up(match, horizon, message, notes)
    else:
        message = f"{lead} is taken to have come in that time. If some came later, the model will seem too low."
        notes.add("warning", "no-follow-up", f"{match.name}/{horizon}", message)


def _ask_for_follow_up(match: OutcomeMatch, horizon: Duration | None, message: str, notes: Notes) -> None:
    choices = {"complete": "Nobody was lost, and it holds only events in that time"}
    notes.ask("no-follow-up", f"{match.name}/{horizon or ''}", message, choices, option="--time")


def _states(heading: str, horizon: Duration) -> bool | None:
    """Whether a heading such as `day30` or `death_1y` gives this horizon. None if it gives no time."""
    parts = re.findall(r"\d+|[^\W\d_]+", heading.casefold())
    found = None
    for at, part in enumerate(parts):
        if part.isdecimal() and 0 < float(part) < 1e6:
            beside = (*parts[at + 1 : at + 2], *parts[at - 1 : at])
            unit = next(filter(None, ("months" if word == "m" else time_unit(word) for word in beside)), None)
            if Duration(value=float(part), unit=unit or horizon.unit).is_about(horizon):
                return True
            found = False if unit else found
    return found


def _follow_up_columns(table: Table) -> list[str]:
    signs = {"date": _END_WORDS, "number": _TIME_WORDS}
    named = ((column, {*words(column.name), *words(column.label)}) for column in table.columns)
    return [column.name for column, own in named if own & signs.get(column.kind, set()) and not own & _NOT_FOLLOW_UP]
