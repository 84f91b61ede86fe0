"""Describing the patients, in aggregates that give no one patient away."""

from collections.abc import Iterator, Mapping

import numpy as np

from ..core.arrays import Categories, Floats, Ints, Values, Variables, is_missing
from ..core.estimate import Estimate, NotEstimable, Result
from ..stats.disclosure import FEWEST_DESCRIBED_IN_FULL, FEWEST_REPORTED
from ..stats.follow_up import median_follow_up
from ..stats.scales import critical_value
from ..stats.sums import quantiles
from .patients import reported_studies
from .results import Characteristic


def characteristics(variables: Variables, study: Categories, units: Mapping[str, str]) -> tuple[Characteristic, ...]:
    """For the whole data set, and for each study where there are several."""
    studies = reported_studies(study)
    sets = {"": np.arange(len(study)), **(studies if len(studies) > 1 else {})}
    return tuple(row for name in variables for row in _described(name, units.get(name, ""), variables[name], sets))


def _described(name: str, unit: str, values: Values, sets: Mapping[str, Ints]) -> Iterator[Characteristic]:
    missing = is_missing(values)
    if not isinstance(values, Categories) and ((values == 0) | (values == 1) | missing).all():
        values = Categories(np.where(missing, -1, values).astype(int), ("No", "Yes"))
    sizes = {study: np.count_nonzero(~missing[rows]) for study, rows in sets.items()}
    hidden = {study for study, size in sizes.items() if size < FEWEST_REPORTED}
    # The whole, less the studies that are described, must leave none or enough.
    if 0 < sum(sizes[study] for study in hidden) < FEWEST_REPORTED:
        hidden.add(min((study for study in sizes if study and study not in hidden), key=sizes.__getitem__, default=""))
    for study, rows in sets.items():
        known = values[rows[~missing[rows]]]
        row = Characteristic(study=study, variable=name, unit=unit, n=len(rows), missing=len(rows) - len(known))
        if study in hidden:
            yield row
        elif isinstance(known, Categories):
            counts = np.bincount(known.codes, minlength=len(known.levels)).tolist()
            yield row.replace(counts=tuple(zip(known.levels, counts, strict=True)))
        else:
            known, in_full = np.sort(known), len(known) >= FEWEST_DESCRIBED_IN_FULL
            quartiles = tuple(quantiles(known, [0.25, 0.5, 0.75]).tolist()) if in_full else None
            yield row.replace(mean=known.mean(), sd=known.std(ddof=1), quartiles=quartiles)


def follow_up_length(days: Floats, status: Ints, level: float) -> Result:
    median = median_follow_up(days, status, critical_value(level))
    if np.isnan(median.days):
        return NotEstimable(reason="Too many patients had the event for a median of follow-up.")
    if np.isnan(median.upper):
        return Estimate(value=median.days)
    return Estimate(value=median.days, lower=median.lower, upper=median.upper)
