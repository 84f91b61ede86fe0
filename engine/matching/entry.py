"""Follow-up that does not start at 0."""

import re

import numpy as np

from ..core.arrays import Floats
from ..core.words import quoted
from ..data.meanings import is_headed
from ..data.table import Column
from .missing_codes import insist_on_codes
from .notes import Notes
from .patients import Patients
from .spec import OutcomeMatch
from .steps import numbers

_ENTRY = re.compile(r".*(entry|\benter\b|start|\bbegin|trunc|landmark).*|(t|time) (0|in)|age in")
_TIME_OF_VISIT = re.compile(r"(visit |exam |study )?(time|days?|months?|years?)|(days?|time) (of|to|at) visit")
_AGE = re.compile(r".*\bage.*")


def since_start(patients: Patients, match: OutcomeMatch, end: Column, notes: Notes) -> Floats:
    """The times in `end`, less those at which each patient's follow-up starts, in the one unit of both."""
    times, start = numbers(patients.values(end)), patients.table.find(match.start_column)
    if match.start_column and (start is None or start.kind != "date" or len(match.events) == 1):
        start = patients.column(match.start_column, "the start of follow-up", notes, option="--start")
        if start and start.kind == "text":
            message = f"{quoted(start.name)} holds text. The start of follow-up must be a number, as its end is."
            notes.add("error", "time-not-a-number", start.name, message, option="--start")
    if start is None or start.kind != "number":
        start = _confirmed_entry(patients, end, times, notes)
    if start is None:
        return times
    insist_on_codes(start, notes)
    times = times - numbers(patients.values(start))
    refuse_negative(times, start.name, end.name, "times", patients, notes)
    return times


def refuse_negative(spans: Floats, start: str, end: str, kind: str, patients: Patients, notes: Notes) -> None:
    """`kind` is what the two columns hold: times or dates."""
    if (spans < 0).any():
        message = (
            f"{quoted(end)} is earlier than {quoted(start)} in {patients.rows_in_words(spans < 0)}. Correct the "
            f"{kind}, or leave those patients out with an eligibility rule."
        )
        notes.add("error", "negative-time", end, message)


def _confirmed_entry(patients: Patients, end: Column, times: Floats, notes: Notes) -> Column | None:
    entry = next((each for each in patients.table.columns if _may_be_entry(patients, each, end, times)), None)
    if entry is None:
        return None
    since, until = quoted(entry.name), quoted(end.name)
    answer = notes.ask(
        "entry-time",
        f"{end.name}/{entry.name}",
        f"{since} looks like the time at which each patient's follow-up starts. From when does the prediction run?",
        {
            "entry": f"From {since}: subtract it from {until}",
            "zero": "From 0, and everyone was followed from 0",
            "delayed": "From 0, but patients joined later",
        },
    )
    if answer == "delayed":
        message = (
            f"delayed entry cannot be analysed: patients who joined at {since} had to survive until then, so the "
            "observed risk would be too low. Keep only those followed from 0, with an eligibility rule, or predict "
            "from the time of entry."
        )
        notes.add("error", "delayed-entry", entry.name, message)
    return entry if answer == "entry" else None


def _may_be_entry(patients: Patients, column: Column, end: Column, times: Floats) -> bool:
    has_visits = bool(patients.table.layout.visits or patients.source.table.visit)
    is_named = is_headed(_ENTRY, column.name) or (has_visits and is_headed(_TIME_OF_VISIT, column.name))
    if column is end or column.kind != "number" or not is_named:
        return False
    starts = numbers(patients.values(column))
    known = ~np.isnan(starts + times)
    is_a_time = is_headed(_AGE, column.name) == is_headed(_AGE, end.name) and not np.isin(starts[known], (0, 1)).all()
    return is_a_time and bool(np.mean(starts[known] <= times[known]) > 0.8)
