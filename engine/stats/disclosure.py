"""No figure describes fewer than five patients, and none that is left over when others are subtracted from a total."""

import numpy as np

from ..core.arrays import Floats, Ints

FEWEST_REPORTED = 5
# A dozen statistics of fewer patients than this could be solved for their values.
FEWEST_DESCRIBED_IN_FULL = 20


def joined_runs(counts: Floats | Ints) -> Ints:
    """Numbers neighbouring groups alike, from 0, until each run has enough patients. An empty group needs none."""
    runs, run, waiting = np.zeros(len(counts), np.intp), 0, 0.0
    for place, count in enumerate(counts.tolist()):
        runs[place], waiting = run, waiting + count
        if waiting >= FEWEST_REPORTED:
            run, waiting = run + 1, 0.0
    return np.minimum(runs, max(run - 1, 0))


def levelled(bars: Floats) -> Floats:
    """A histogram in which each run of short bars shares its patients evenly."""
    occupied = np.flatnonzero(bars)
    span = slice(occupied[0], occupied[-1] + 1) if bars.sum() >= FEWEST_REPORTED else slice(None)
    inside, level = bars[span], np.zeros(len(bars))
    # Empty bars before one that is tall enough stay empty.
    used = np.minimum.accumulate(np.where(inside > 0, np.arange(len(inside)), len(inside) - 1)[::-1])[::-1]
    runs = joined_runs(inside)
    shared = (inside > 0) | (inside[used] < np.bincount(runs, inside)[runs]) | (bars.sum() < FEWEST_REPORTED)
    level[span] = shared * (np.bincount(runs, inside) / np.bincount(runs, shared))[runs]
    return level


def blurred_extremes(values: Floats) -> tuple[float, float]:
    """The means of the five lowest and of the five highest."""
    ordered = np.sort(values)
    return float(ordered[:FEWEST_REPORTED].mean()), float(ordered[-FEWEST_REPORTED:].mean())
