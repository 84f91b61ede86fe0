"""Follow-up that is the horizon as people round it: 365 days for a year, 180 for six months."""

from collections.abc import Iterator

import numpy as np

from ..core.arrays import Bools, Categories, Floats
from ..core.duration import ROUNDING, Duration
from ..core.words import counted
from ..stats.sums import rows_by_group

# The code of the notes on follow-up that was taken to have reached the horizon.
REACHED = "reached-horizon"


def event_free_days(days: Floats, free: Bools, study: Categories) -> Iterator[Floats]:
    """Of all the patients, and of each study's: one study alone may record its follow-up so."""
    yield days[free]
    if len(study.levels) > 1:
        yield from (days[free][rows] for rows in rows_by_group(study.codes[free]) if len(rows) > 2)


def rounded_up(days: Floats, free: Bools, study: Categories, horizon: Duration) -> tuple[Floats, str]:
    """With such follow-up set to the horizon for those `free` of any event, and a sentence on it if there was some."""
    end = horizon.days
    rounded = min((time for own in event_free_days(days, free, study) for time in _piles(own, end)), default=end)
    if not (short := free & (days >= rounded) & (days < end)).any():
        return days, ""
    return np.where(short, end, days), (
        f"Follow-up of {rounded:,.5g} days was taken to have reached the horizon of {horizon}, for "
        f"{counted(int(short.sum()), 'patient')} without the event."
    )


def _piles(days: Floats, end: float) -> Floats:
    """Times just short of the horizon at which follow-up piles up."""
    near = days[days >= (1 - ROUNDING) * end]
    times, counts = np.unique(near[near < end], return_counts=True)
    return np.asarray(times[(counts >= max(3, len(near) / 10)) | (counts == len(near))])
