"""Tracing the curves of each imputation on one grid, and merging them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import compress, pairwise

import numpy as np

from ..core.arrays import Floats
from ..core.estimate import Estimate, NotEstimable, Result
from ..core.words import listed
from .cells import Cells, Line
from .curves import Curves, DecisionCurve, Histogram, IncidenceCurve, RiskGroup, RocCurve, Series, SmoothCurve
from .disclosure import FEWEST_REPORTED, joined_runs, levelled
from .follow_up import Band
from .links import LOGIT, Link
from .measures import Measures
from .rubin import average, combine, wilson
from .smoothing import Smoother
from .sums import quantiles, sum_from_bottom

_FALSE_POSITIVE_RATES = np.linspace(0, 1, 401)
_TIME_POINTS = 121
_BINS = 50


@dataclass(frozen=True)
class Grouping:
    labels: tuple[str, ...]
    starts: Floats
    """The linear predictor at which each group after the first begins."""

    @classmethod
    def of_equal_size(cls, ordered: Floats, count: int, link: Link | None) -> "Grouping":
        """From the sorted linear predictors, or scores where there is no `link` to a risk."""

        def shown(value: float) -> str:
            return f"{100 * link.risk(value):.3g}%" if link else f"{value:.4g}"

        noun = "Risk" if link else "Score"
        changes = np.flatnonzero(ordered[1:] != ordered[:-1]) + 1
        sizes = np.diff([0, *changes[:count], len(ordered)])
        if len(changes) < count and (sizes.min() >= FEWEST_REPORTED or not len(changes)):
            return cls(tuple(f"{noun} {shown(value)}" for value in ordered[np.append(0, changes)]), ordered[changes])
        if len(changes) >= count:
            count = min(count, len(ordered) // FEWEST_REPORTED)
            cuts = np.minimum(changes.searchsorted(np.arange(1, count) * len(ordered) / count), len(changes) - 1)
            changes = changes[np.unique(cuts)]
        starts = ordered[changes[np.diff(joined_runs(np.diff([0, *changes, len(ordered)]))) > 0]]
        return cls(band_labels(noun, [shown(start) for start in starts]) if len(starts) else ("All",), starts)

    def reported(self, ordered: Floats) -> "Grouping":
        """With each tiny group joined to its neighbour."""
        counts = np.diff([0, *ordered.searchsorted(self.starts - 1e-9), len(ordered)])
        if not ((counts > 0) & (counts < FEWEST_REPORTED)).any():
            return self
        runs = joined_runs(counts)
        labels = tuple(listed(compress(self.labels, runs == run), "or") for run in range(runs[-1] + 1))
        return Grouping(labels, self.starts[np.diff(runs) > 0])


def band_labels(noun: str, starts: Sequence[str]) -> tuple[str, ...]:
    middle = (f"{noun} {low} to under {high}" for low, high in pairwise(starts))
    return f"{noun} under {starts[0]}", *middle, f"{noun} {starts[-1]} or more"


@dataclass(frozen=True)
class Grid:
    """Where the curves are evaluated. Its ends are rounded or trimmed, so that none is one patient's value."""

    link: Link | None
    risks: Floats
    bins: Floats
    thresholds: Floats
    groupings: Mapping[str, Grouping]

    @classmethod
    def around(cls, predictor: Floats, link: Link | None, named: Mapping[str, float], rate: float) -> "Grid":
        """`named` gives the risk at which each of the model's own groups starts."""
        ordered = np.sort(predictor)
        values = link.risk(ordered) if link else ordered[np.isfinite(ordered)]
        low, high, top = quantiles(values, [0.005, 0.995, 0.999]) if len(values) else (0, 1, 1)
        groupings = {"tenths": Grouping.of_equal_size(ordered, 10, link)}
        groupings |= {"quarters": Grouping.of_equal_size(ordered, 4, link)} if link is not LOGIT else {}
        if link is None:
            return cls(
                link, np.empty(0), np.linspace(low, high if high > low else low + 1, _BINS + 1), np.empty(0), groupings
            )
        if named:
            labels = tuple(sorted(named, key=named.__getitem__))
            starts = link.predictor(np.array([named[label] for label in labels[1:]]))
            groupings["named"] = Grouping(labels, starts).reported(ordered)
        reach = _round_up(max(high, 2.5 * np.nan_to_num(rate)))
        risks = np.linspace(max(low, 1e-9), min(high, 1 - 1e-9), 100)
        return cls(link, risks, np.linspace(0, _round_up(top), _BINS + 1), np.arange(1, 100) * reach / 100, groupings)


def _round_up(risk: float) -> float:
    return next((step for step in (0.01, 0.02, 0.05, 0.1, 0.2, 0.25, 0.5) if step >= risk), 1.0)


@dataclass(frozen=True)
class _GroupTrace:
    n: Floats
    events: Floats
    predicted: Floats
    observed: Band
    incidence: Floats
    at_risk: Floats
    """The last two have a row for each time, and no rows unless the groups are to be followed over time."""


@dataclass(frozen=True)
class Trace:
    smooth: Band | None
    groups: Mapping[str, _GroupTrace]
    histogram: Floats
    sensitivity: Floats
    decisions: Floats
    horizon: float


def trace(measures: Measures, line: Line, smoother: Smoother | None, grid: Grid) -> Trace:
    cells = measures.cells
    predictor, counts = line(cells.score)[:, 0], cells.counts[:, 0]
    values = cells.under(line).risk[:, 0] if grid.link else predictor
    event, lost = cells.outcome.event, cells.outcome.lost
    binned = np.clip(grid.bins.searchsorted(values + 1e-9) - 1, 0, _BINS - 1)
    followed = ("named" if "named" in grid.groupings else "quarters") if cells.outcome.time_to_event else ""
    decisions = measures.decisions(line, grid.thresholds) if grid.link else dict.fromkeys(("nb", "nb_all"), np.empty(0))
    return Trace(
        smoother.band(grid.risks) if smoother else None,
        {
            name: _trace_groups(cells, predictor, values, each, name == followed)
            for name, each in grid.groupings.items()
        },
        np.array([np.bincount(binned, counts * state, _BINS) for state in (event, ~event & ~lost, lost)]),
        _roc(measures),
        np.array([decisions["nb"], decisions["nb_all"]]),
        cells.outcome.horizon,
    )


def _trace_groups(cells: Cells, predictor: Floats, risk: Floats, grouping: Grouping, over_time: bool) -> _GroupTrace:
    groups, counts = len(grouping.labels), cells.observed.with_a_risk(cells.counts)[:, 0]
    group = np.repeat(np.arange(groups), np.diff([0, *predictor.searchsorted(grouping.starts - 1e-9), len(counts)]))
    n, events, expected = (
        np.asarray(np.bincount(group, values, groups), float)
        for values in (counts, counts * cells.observed.event, counts * risk)
    )
    incidence = at_risk = np.empty((0, groups))
    if over_time:
        follow_up, days = cells.follow_up, np.linspace(0, cells.outcome.horizon, _TIME_POINTS)
        incidence = follow_up.incidence_by_group(counts, group, groups)[follow_up.times.searchsorted(days, "right")]
        last = days.searchsorted(cells.outcome.days, "right") - 1
        leaving = np.bincount(last * groups + group, counts, len(days) * groups).reshape(-1, groups)
        at_risk = sum_from_bottom(leaving.astype(float))
    return _GroupTrace(n, events, expected / n, cells.observed.risk_by_group(counts, group, groups), incidence, at_risk)


def _roc(measures: Measures) -> Floats:
    cells, known = measures.cells, measures.known[:, 0]
    events = known * cells.observed.event
    positives = (np.append(0, np.bincount(cells.place, side)[::-1].cumsum()) for side in (known - events, events))
    false_rate, true_rate = (each / each[-1] for each in positives)
    return np.asarray(np.interp(_FALSE_POSITIVE_RATES, false_rate, true_rate) + 0 * measures.auc)


def _series(values: Floats) -> Series:
    return tuple(values.tolist())


def merge_smooth(bands: Sequence[Band | None], risks: Floats, level: float) -> SmoothCurve | None:
    present = [band for band in bands if band is not None]
    if len(present) < len(bands) or not all(np.isfinite([band.values, band.variances]).all() for band in present):
        return None
    curve = combine(np.array([b.values for b in present]), average(np.array([b.variances for b in present])))
    observed, lower, upper = np.clip(
        [curve.mean, curve.mean - curve.margin(level), curve.mean + curve.margin(level)], 0, 1
    )
    return SmoothCurve(predicted=_series(risks), observed=_series(observed), lower=_series(lower), upper=_series(upper))


def _merge_groups(
    traces: Sequence[_GroupTrace], grouping: Grouping, has_risk: bool, level: float
) -> dict[int, RiskGroup]:
    """By position in the grouping. Empty groups are left out."""
    groups = {}
    for number, label in enumerate(grouping.labels):
        rows = [[t.n, t.events, t.predicted, t.observed.values, t.observed.variances] for t in traces]
        table = np.array([[column[number] for column in row] for row in rows])
        n, events = np.round(average(table[:, :2]))
        table = table[table[:, 0] > 0]
        if not n:
            continue
        risk = combine(table[:, 3:4], average(table[:, 4:]))
        observed: Result = NotEstimable(reason="Too few in this group were followed to the horizon.")
        if np.isfinite(risk.mean[0]):
            lower, upper = wilson(risk, np.array([n]), level)[:, 0]
            observed = Estimate(value=risk.mean[0], se=np.sqrt(risk.variance[0]), lower=lower, upper=upper)
        predicted = average(table[:, 2]).item() if has_risk else None
        groups[number] = RiskGroup(label=label, n=int(n), events=int(events), predicted=predicted, observed=observed)
    return groups


def _merge_incidence(
    traces: Sequence[_GroupTrace], groups: Mapping[int, RiskGroup], horizon: float
) -> list[IncidenceCurve]:
    risks, at_risk = average(np.array([t.incidence for t in traces])), average(np.array([t.at_risk for t in traces]))
    days, curves = np.linspace(0, horizon, len(risks)), []
    for number, group in groups.items() if len(days) else ():
        shown = (at_risk[:, number] > 0) | isinstance(group.observed, Estimate)
        counts = tuple(np.round(at_risk[shown, number]).astype(int).tolist())
        curves.append(
            IncidenceCurve(group=group, days=_series(days[shown]), risk=_series(risks[shown, number]), at_risk=counts)
        )
    return curves


def merge(traces: Sequence[Trace], grid: Grid, level: float) -> Curves:
    groups, incidence = {}, []
    for name, grouping in grid.groupings.items():
        by_imputation = [t.groups[name] for t in traces]
        groups[name] = _merge_groups(by_imputation, grouping, grid.link is not None, level)
        incidence += _merge_incidence(by_imputation, groups[name], traces[0].horizon)
    with_event, without_event, censored = (
        _series(levelled(bars)) for bars in average(np.array([t.histogram for t in traces]))
    )
    sensitivity = average(np.array([t.sensitivity for t in traces]))
    roc = RocCurve(false_positive_rate=(0, *_series(_FALSE_POSITIVE_RATES)), sensitivity=(0, *_series(sensitivity)))
    benefit, treat_all = average(np.array([t.decisions for t in traces]))
    known = np.isfinite(benefit)
    thresholds, benefit, treat_all = (_series(values[known]) for values in (grid.thresholds, benefit, treat_all))
    return Curves(
        smooth=merge_smooth([t.smooth for t in traces], grid.risks, level),
        groups=tuple(groups["tenths"].values()),
        model_groups=tuple(groups.get("named", {}).values()),
        histogram=Histogram(
            edges=_series(grid.bins), with_event=with_event, without_event=without_event, censored=censored
        ),
        roc=roc if np.isfinite(sensitivity).all() else None,
        decision=DecisionCurve(thresholds=thresholds, net_benefit=benefit, treat_all=treat_all) if thresholds else None,
        incidence=tuple(incidence),
    )
