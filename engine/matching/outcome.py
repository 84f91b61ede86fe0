"""From status, time and date columns to each patient's outcome."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from ..core.arrays import Bools, Categories, Floats, Ints, is_missing
from ..core.duration import DAYS_IN, Duration, time_unit
from ..core.lazy import lazy
from ..core.words import counted, listed, quoted
from ..data.table import Column
from ..data.value_labels import means_not_known
from ..formula.evaluation import level_key
from .entry import refuse_negative, since_start
from .levels import BLANK, by_level
from .missing_codes import insist_on_codes
from .notes import Notes, digest
from .patients import Patients
from .polarity import doubt_about_event
from .rounding import REACHED, rounded_up
from .spec import EventMatch, Meaning, OutcomeMatch
from .steps import numbers
from .vocabulary import words

UNKNOWN = -1
MEANING_CODES: dict[Meaning, int] = {"none": 0, "event": 1, "competing": 2, "unknown": UNKNOWN}
MOST_STATUSES = 20
_LONGEST_LIFE = 120 * DAYS_IN["years"]
# Missing times are asked about from this many, where their shares with and without the event differ by so much.
_MANY_UNTIMED, _LOPSIDED = 5, 0.1


@dataclass(frozen=True, eq=False)
class Outcome:
    status: Ints
    """As in a cohort, or `UNKNOWN`."""
    days: Floats | None = None
    unknown: dict[str, Bools] = field(default_factory=dict)
    """Those whose status is unknown, each under one reason."""
    within: Duration | None = None
    """Only events this soon count. While there are `days`, `status` is not yet cut there."""

    @property
    def events(self) -> int:
        return int(np.count_nonzero(self._in_time & (self.status == 1)))

    @property
    def competing(self) -> int:
        return int(np.count_nonzero(self._in_time & (self.status == 2)))

    @property
    def lost(self) -> Bools:
        """Event-free when last seen, before the end of `within`."""
        if self.within is None or self.days is None:
            return np.zeros(len(self.status), dtype=bool)
        return np.asarray((self.status == 0) & (self.days < round(self.within.days, 9)))

    @property
    def _in_time(self) -> Bools | bool:
        return True if self.within is None or self.days is None else self.days <= round(self.within.days, 9)

    def yes_or_no(self) -> "Outcome":
        """Without times, and so without anyone who was lost."""
        lost = {f"Lost to follow-up before {self.within}": self.lost} if self.within else {}
        cut = _leaving_out(np.where(self._in_time & (self.status == 1), 1, 0), None, self.unknown | lost)
        return replace(cut, within=self.within)

    def count(self, status: int) -> int:
        return int(np.count_nonzero(self.status == status))

    @property
    def usable(self) -> int:
        return len(self.status) - self.count(UNKNOWN)

    @lazy
    def known_until(self) -> float:
        """The latest horizon, in days, with an observed risk. Once everyone has had an event there is no limit."""
        known = self.status != UNKNOWN
        if self.days is None or not known.any():
            return 0.0
        last = self.days[known].max()
        return float(last) if (self.status[self.days == last] == 0).any() else np.inf


def read_outcome(patients: Patients, match: OutcomeMatch, notes: Notes) -> Outcome | None:
    """None while a question is open."""
    if not match.collected:
        everyone = np.ones(len(patients), dtype=bool)
        return _leaving_out(np.zeros(len(patients), dtype=np.int8), None, {"Outcome not collected": everyone})
    columns = [patients.column(event.column, "the outcome", notes, option="--outcome") for event in match.events]
    events = [(event, column) for event, column in zip(match.events, columns, strict=True) if column]
    if not match.events:
        notes.add("question", "no-outcome", match.name, "choose the column that holds the outcome.", option="--outcome")
    ends = (patients.table.find(event.time_column) for event in match.events if event.time_column)
    notes.extend(column.doubt for column in (*columns, *ends) if column and column.doubt)
    if notes.blocked:
        return None
    dated = [(event, column) for event, column in events if holds_dates(column, event, match)]
    found = [_by_status(patients, match, *pair, notes) for pair in events if pair not in dated]
    if dated:
        found.append(_by_dates(patients, match, dated, notes))
    parts = [part for part in found if part]
    first = None if notes.blocked else _first_of(parts, match, notes)
    outcome = _limited(first, match, patients.study, notes) if first else None
    if outcome and outcome.events in (0, outcome.usable):
        who = "every" if outcome.events else "no"
        notes.add(
            "warning", "one-outcome", match.name, f"{who} patient has the outcome. Check which value is the event."
        )
    return outcome


def holds_dates(column: Column, event: EventMatch, match: OutcomeMatch) -> bool:
    """Where nobody had the event, its column of dates is blank and so of no particular kind."""
    blank = bool(match.start_column) and not event.time_column and bool(is_missing(column.values).all())
    return column.kind == "date" or blank


def _meanings_of(levels: Sequence[str], event: EventMatch) -> list[Meaning | None]:
    """What each value means, where the user has said so or nothing else is possible."""
    keys = [level_key(level) for level in levels]
    given = by_level(event.meanings)
    given.pop(BLANK, None)
    if not given and set(keys) <= {level_key("0"), level_key("1")}:
        given = by_level({"0": "none", "1": "event"})
    meanings = [given.get(key) for key in keys]
    # An event value that never occurs may be misspelt, and then the one value left may be the event itself.
    safe = "event" in meanings or ("event" in given.values() and set(keys) - set(given) == {level_key("0")})
    left = [level for level, meaning in zip(levels, meanings, strict=True) if not meaning]
    if len(left) == 1 and "none" not in given.values() and safe and not means_not_known(left[0]):
        return [meaning or "none" for meaning in meanings]
    return meanings


def settled_meanings(column: Column, levels: Sequence[str], event: EventMatch, notes: Notes) -> list[Meaning | None]:
    meanings = _meanings_of(levels, event)
    if all(meanings) and not event.meanings.keys() - {BLANK} and (doubt := doubt_about_event(column)):
        choices = {"0": "0 is the event", "1": "1 is the event"}
        value = notes.ask("event-code", column.name, f"{doubt}. Which value is the event?", choices, option="--event")
        return [None if value is None else "event" if level == value else "none" for level in levels]
    unnamed = [level for level, meaning in zip(levels, meanings, strict=True) if not meaning]
    name = quoted(event.column)
    if not unnamed:
        return meanings
    if "event" not in meanings:
        named = [quoted(value) for value, meaning in event.meanings.items() if meaning == "event"]
        lead = f"{listed(named, 'or')} never occurs in {name}. " if named else ""
        message = (
            f"{lead}{'Which' if named else 'which'} value of {name} is the event? Name it, and what the rest mean."
        )
        notes.add("question", "event-value", event.column, message, option="--event", examples=unnamed)
        return meanings
    choices = {"none": "No event, for all of these"}
    if unknown := list(filter(means_not_known, unnamed)):
        choices["unknown"] = f"{listed(map(quoted, unknown))}: not known. Any other: no event"
    answer = notes.ask(
        "other-statuses",
        f"{event.column}/{digest(unnamed)}",
        f"{name} has {counted(len(unnamed), 'value')} with no meaning yet. Say of each whether it is the event, no "
        "event, a competing event or not known.",
        choices,
        option="--event, --no-event or --competing",
        examples=unnamed,
    )
    if answer is None:
        return meanings
    return [
        meaning or ("unknown" if answer == "unknown" and level in unknown else "none")
        for level, meaning in zip(levels, meanings, strict=True)
    ]


def _by_status(
    patients: Patients, match: OutcomeMatch, event: EventMatch, column: Column, notes: Notes
) -> Outcome | None:
    levels = patients.levels(column)
    if levels is None or len(levels.levels) > MOST_STATUSES:
        message = (
            f"{quoted(column.name)} has too many different values to be an outcome. Choose the column that says "
            "whether the event happened, or its date."
        )
        notes.add("error", "not-a-status", column.name, message, option="--outcome")
        return None
    codes = [MEANING_CODES[meaning or "unknown"] for meaning in settled_meanings(column, levels.levels, event, notes)]
    blank = event.meanings.get(BLANK)
    if blank is None and codes and 0 not in codes and not notes.blocked and is_missing(levels).any():
        message = f"every value in {quoted(column.name)} is an event, and the rest are blank. What does a blank mean?"
        answer = notes.ask("blank-status", column.name, message, {"none": "No event", "unknown": "Not known"})
        blank = "none" if answer == "none" else None
    status = np.array([*codes, MEANING_CODES[blank or "unknown"]], dtype=np.int8)[levels.codes]
    days = _follow_up(patients, match, event, notes) if event.time_column else None
    if days is not None:
        if (end := patients.table.find(event.time_column)) and end.kind == "date":
            _ask_about_own_dates(patients, status == 1, end, notes)
            last = _last_contact(patients, match, notes) if match.last_contact_column else None
            days = days if last is None else np.where(np.isnan(days) & (status == 0), last, days)
        _ask_about_untimed(status, days, event.time_column, notes)
    reasons = {"Outcome missing": status == UNKNOWN}
    return _leaving_out(status, days, reasons if days is None else reasons | {"Follow-up time missing": np.isnan(days)})


def _ask_about_own_dates(patients: Patients, had: Bools, end: Column, notes: Notes) -> None:
    """A last visit comes before a death. A column that is filled only for those with the event may be its date."""
    for column in (each for each in patients.table.columns if each.kind == "date" and each is not end):
        dates, chosen = numbers(patients.values(column)), numbers(patients.values(end))
        filled = ~np.isnan(dates)
        is_own = not filled[~had].any() and filled.sum() >= max(_MANY_UNTIMED, had.sum() / 2) and not had.all()
        if is_own and np.isfinite(chosen[~had]).any() and (differ := np.abs(dates - chosen) >= 1).any():
            message = (
                f"{quoted(column.name)} looks like the date of the event, and differs from {quoted(end.name)} for "
                f"{counted(int(differ.sum()), 'patient')}. If it is, choose it as the follow-up, with "
                f"{quoted(end.name)} as the last contact."
            )
            notes.ask("event-date", f"{end.name}/{column.name}", message, {"keep": "It is the date of something else"})


def _ask_about_untimed(status: Ints, days: Floats, column: str, notes: Notes) -> None:
    """A date of death is blank for all who lived. Leaving them out would change the event rate."""
    had, free = np.isnan(days[status > 0]), np.isnan(days[status == 0])
    if len(had) and len(free) and had.sum() + free.sum() >= _MANY_UNTIMED and abs(had.mean() - free.mean()) > _LOPSIDED:
        message = (
            f"{quoted(column)} is missing for {had.sum():,} of {len(had):,} patients with an event and "
            f"{free.sum():,} of {len(free):,} without, so leaving them out would distort the event rate. With dates, "
            "take the date of the event for those who had it, and the last contact for the rest."
        )
        notes.ask("untimed", column, message, {"leave-out": "Leave them out all the same"})


def _follow_up(patients: Patients, match: OutcomeMatch, event: EventMatch, notes: Notes) -> Floats | None:
    column = patients.column(event.time_column, "the follow-up time", notes, option="--time")
    if column is None:
        return None
    if column.kind == "date":
        return _days_until(patients, match, column, notes)
    values, name = patients.values(column), quoted(column.name)
    if isinstance(values, Categories):
        message = f"{name} holds text. Follow-up must be a number or a date."
        notes.add("error", "time-not-a-number", column.name, message, option="--time")
        return None
    insist_on_codes(column, notes)
    if (values < 0).any():
        message = f"{name} holds negative times, in {patients.rows_in_words(values < 0)}. Correct them in the file."
        notes.add("error", "negative-time", column.name, message)
    values = values if notes.blocked else since_start(patients, match, column, notes)
    if column.time_unit:
        return np.round(values * DAYS_IN[column.time_unit], 9)
    if event.time_unit is None:
        message = f"is {name} in hours, days, weeks, months or years?"
        notes.add("question", "time-unit", column.name, message, option="--time-unit")
        return None
    named = {unit for word in words(f"{column.name} {column.label}") if word[1:] and (unit := time_unit(word))}
    if len(named) == 1 and event.time_unit not in named:
        message = f"{name} is taken to be in {event.time_unit}, but its heading says {named.pop()}."
        keep = {"keep": f"It is in {event.time_unit}"}
        notes.ask("other-time-unit", f"{column.name}/{event.time_unit}", message, keep, option="--time-unit")
    # Rounding keeps 60 months on a horizon of 5 years.
    days = np.round(values * DAYS_IN[event.time_unit], 9)
    if (days > _LONGEST_LIFE).any():
        message = (
            f"in {event.time_unit}, {name} gives over 120 years of follow-up in "
            f"{patients.rows_in_words(days > _LONGEST_LIFE)}. Check its unit, and any code for a missing time."
        )
        notes.add("question", "impossible-time", column.name, message, option="--time-unit")
    return days


def _days_until(patients: Patients, match: OutcomeMatch, end: Column, notes: Notes) -> Floats | None:
    if not match.start_column:
        message = f"{quoted(end.name)} holds dates. Choose the date on which follow-up starts."
        notes.add("question", "no-start-date", match.name, message, option="--start")
        return None
    start = patients.dates(match.start_column, "the start of follow-up", notes)
    finish = patients.dates(end.name, "the end of follow-up", notes)
    if start is None or finish is None:
        return None
    days = days_between(start, finish)
    refuse_negative(days, match.start_column, end.name, "dates", patients, notes)
    return days


def days_between(start: Floats, end: Floats) -> Floats:
    """In whole days unless both have times: a death dated the day of a 14:00 admission did not come before it."""
    timed = (start % 1 > 0).any() and (end % 1 > 0).any()
    return np.round(end - start, 9) if timed else np.floor(end) - np.floor(start)


def _by_dates(
    patients: Patients, match: OutcomeMatch, events: Sequence[tuple[EventMatch, Column]], notes: Notes
) -> Outcome | None:
    blanks = [column.name for _, column in events if is_missing(patients.values(column)).any()]
    if blanks:
        until = "by the last contact" if match.last_contact_column else "at all"
        notes.ask(
            "blank-date",
            "+".join(blanks),
            f"does a blank in {listed(map(quoted, blanks))} mean that the event had not happened {until}? If it may "
            "mean that the date is not known, take the outcome from a status column.",
            {"no-event": "Yes, a blank means no event"},
        )
    if all(event.competes for event, _ in events) and len(events) == len(match.events):
        notes.add("question", "only-competing", match.name, "every event is marked as competing. Which is the outcome?")
    status = np.zeros(len(patients), dtype=np.int8)
    first = np.full(len(patients), np.inf)
    for event, column in sorted(events, key=lambda pair: pair[0].competes):
        days = _days_until(patients, match, column, notes)
        if days is not None:
            status[days < first] = 2 if event.competes else 1
            first = np.fmin(first, days)
    last = _last_contact(patients, match, notes)
    start = None if notes.blocked else patients.dates(match.start_column, "the start of follow-up", notes)
    if last is None or start is None:
        return None
    days, started = np.where(status > 0, first, last), ~np.isnan(start)
    _ask_about_untimed(status[started], days[started], match.last_contact_column, notes)
    return _leaving_out(status, days, {"Start date missing": np.isnan(start), "Last contact missing": np.isnan(days)})


def _last_contact(patients: Patients, match: OutcomeMatch, notes: Notes) -> Floats | None:
    if match.last_contact_column:
        column = patients.column(match.last_contact_column, "the last contact", notes)
        return _days_until(patients, match, column, notes) if column else None
    if match.within is None:
        message = "choose the date of last contact, or say within what time the event counts."
        notes.add("question", "no-last-contact", match.name, message)
        return None
    message = f"with no date of last contact, is every patient's outcome known for the whole {match.within}?"
    notes.ask("all-followed", f"{match.name}/{match.within}", message, {"yes": "Yes, nobody was lost"})
    return np.full(len(patients), match.within.days)


def _first_of(parts: Sequence[Outcome], match: OutcomeMatch, notes: Notes) -> Outcome | None:
    if len(parts) == 1:
        return parts[0]
    statuses = np.array([part.status for part in parts])
    times = [part.days for part in parts if part.days is not None]
    unknown = (statuses == UNKNOWN).any(axis=0)
    if not times:
        event = (statuses == 1).any(axis=0)
        return _leaving_out(np.where(event, 1, statuses.max(axis=0)), None, {"Outcome missing": unknown & ~event})
    if len(times) < len(parts):
        notes.add("question", "some-times", match.name, "give a follow-up time for every event, or for none.")
        return None
    earliest = partial(np.min, np.array(times), axis=0, initial=np.inf)
    ended, event_at, competing_at = (earliest(where=statuses == code) for code in (0, 1, 2))
    first = np.minimum(event_at, competing_at)
    happened = np.isfinite(first) & ~unknown
    if (late := happened & (first > ended)).any():
        answer = notes.ask(
            "late-event",
            "+".join(event.column for event in match.events),
            f"{counted(int(late.sum()), 'patient')} had one event after follow-up for another had ended, so the other "
            "may have come first, unseen.",
            {"count": "Count the later event", "censor": "Stop at the earlier end of follow-up"},
        )
        if answer is None:
            return None
        happened &= ~late | (answer == "count")
    status = np.where(happened, np.where(event_at <= competing_at, 1, 2), 0)
    return _leaving_out(status, np.where(happened, first, ended), {"Outcome missing": unknown})


def _limited(outcome: Outcome, match: OutcomeMatch, study: Categories, notes: Notes) -> Outcome | None:
    if outcome.days is not None:
        if match.within is None:
            return outcome
        days, note = rounded_up(outcome.days, outcome.status == 0, study, match.within)
        if note:
            notes.add("note", REACHED, match.name, note[0].lower() + note[1:])
        return replace(outcome, days=days, within=match.within)
    if match.within:
        message = f"to count events within {match.within}, choose the follow-up time."
        notes.add("question", "within-needs-time", match.name, message, option="--time")
        return None
    return outcome.yes_or_no()


def _leaving_out(status: Ints, days: Floats | None, reasons: dict[str, Bools]) -> Outcome:
    gone = np.zeros(len(status), dtype=bool)
    unknown = {}
    for reason, rows in reasons.items():
        unknown[reason] = rows & ~gone
        gone |= rows
    return Outcome(np.where(gone, UNKNOWN, status).astype(np.int8), days, unknown)
