"""How imputed values compare with the observed ones. Aggregates only."""

from collections.abc import Mapping, Sequence

import numpy as np

from ..core.arrays import Bools, Categories, Floats, Ints, Values, Variables, is_missing
from ..core.frozen import Frozen

# A number with no more distinct values than this is shown value by value, like a category.
_MOST_LEVELS = 8
_BANDS = 20


class ImputedVariable(Frozen):
    name: str
    observed: int
    imputed: int
    """Patients whose value was filled in."""
    levels: tuple[str, ...] = ()
    edges: tuple[float, ...] = ()
    """Of the bands of a continuous variable, which has no `levels`. The outer bands also hold what lies beyond."""
    observed_shares: tuple[float, ...]
    imputed_shares: tuple[float, ...]
    """In each level or band, over all the imputations."""
    observed_mean: float | None = None
    imputed_mean: float | None = None


def describe_imputed(
    before: Variables, completed: Sequence[Variables], gaps: Mapping[str, Bools]
) -> tuple[ImputedVariable, ...]:
    """One record for each variable in which something was filled in. `gaps` marks the values that were needed."""
    described = []
    for name in gaps if completed else ():
        missing = is_missing(before[name])
        filled = np.flatnonzero(gaps[name] & ~is_missing(completed[0][name]))
        if filled.size:
            described.append(_describe(name, before[name][~missing], [each[name][filled] for each in completed]))
    return tuple(described)


def _describe(name: str, observed: Values, draws: list[Values]) -> ImputedVariable:
    imputed = np.concatenate([draw.codes if isinstance(draw, Categories) else draw for draw in draws])
    record = ImputedVariable(
        name=name, observed=len(observed), imputed=len(draws[0]), observed_shares=(), imputed_shares=()
    )
    if isinstance(observed, Categories):
        return _counted(
            record.replace(levels=observed.levels), observed.codes, imputed.astype(int), len(observed.levels)
        )

    record = record.replace(observed_mean=float(observed.mean()), imputed_mean=float(imputed.mean()))
    distinct = np.unique(observed)
    if distinct.size <= _MOST_LEVELS:
        starts, record = distinct, record.replace(levels=tuple(f"{value:g}" for value in distinct))
    else:
        edges = _round_edges(observed)
        starts, record = edges[:-1], record.replace(edges=tuple(edges.tolist()))
    bands = (np.searchsorted(starts[1:], values, side="right") for values in (observed, imputed))
    return _counted(record, next(bands), next(bands), len(starts))


def _counted(record: ImputedVariable, observed: Ints, imputed: Ints, bands: int) -> ImputedVariable:
    def shares(codes: Ints) -> tuple[float, ...]:
        return tuple((np.bincount(codes, minlength=bands) / len(codes)).tolist())

    return record.replace(observed_shares=shares(observed), imputed_shares=shares(imputed))


def _round_edges(values: Floats) -> Floats:
    """Round numbers that span the middle 99%, so that no edge gives away an extreme patient's value."""
    low, high = np.quantile(values, (0.005, 0.995))
    rough = (high - low or values.std()) / _BANDS
    power = 10 ** np.floor(np.log10(rough))
    width = next(power * multiple for multiple in (1, 2, 5, 10) if power * multiple >= rough)
    edges = width * np.arange(np.floor(low / width), np.floor(high / width) + 2)
    # 12 × 0.1 is a little over 1.2, which would put every 1.2 in the band below.
    return np.array([float(f"{edge:.15g}") for edge in edges])
