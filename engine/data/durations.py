"""Lengths of time that a file holds as a clock shows them."""

import re
from datetime import datetime, time, timedelta

from .cells import Cell

_WRITTEN = re.compile(r"(?:(\d{1,5}) (?:days?,? )?)?(\d{1,6}):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?")
# A spreadsheet cell that is formatted as a time of day, and holds more than a day, is a date just after this one.
_DAY_ZERO, _LAST_DAY = datetime(1899, 12, 31), datetime(1900, 3, 1)


def hours_in(cell: Cell) -> float | None:
    """Of a duration, of a time of day, or of text such as `36:15` or `1 day, 12:15:00`."""
    if isinstance(cell, str) and (found := _WRITTEN.fullmatch(cell.strip())):
        days, hours, minutes, seconds = (float(part or 0) for part in found.groups())
        cell = timedelta(days=days, hours=hours, minutes=minutes, seconds=seconds)
    elif isinstance(cell, time):
        cell = datetime.combine(_DAY_ZERO, cell.replace(tzinfo=None)) - _DAY_ZERO
    elif isinstance(cell, datetime) and _DAY_ZERO <= cell < _LAST_DAY:
        cell -= _DAY_ZERO
    return round(cell.total_seconds(), 3) / 3600 if isinstance(cell, timedelta) else None
