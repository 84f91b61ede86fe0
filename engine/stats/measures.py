"""The measures that both kinds of outcome share. Each gives one value for each column of weights."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field

import numpy as np

from ..core.arrays import Floats, Ints
from ..core.lazy import lazy
from ..core.measures import THRESHOLD_MEASURES
from ..core.progress import checkpoint
from .cells import TIE_DECIMALS, Cells, Line
from .censoring import kish_size
from .links import shift_to_risk
from .sums import dot, tail_sums, total, weighted_sum

Formula = Callable[[Line], Floats]

# Net benefits this close are equal.
NEUTRAL = 1e-12


@dataclass
class Precision:
    """What is known of an estimate's precision without resampling, by measure."""

    variances: dict[str, float] = field(default_factory=dict)
    denominators: dict[str, float] = field(default_factory=dict)
    """For proportions: the patients that each is a share of."""


@dataclass(frozen=True)
class Treated:
    """As shares of all patients."""

    everyone: Floats
    with_event: Floats


class Measures(ABC):
    def __init__(self, cells: Cells, weights: Floats, estimate: "Measures | None" = None) -> None:
        """Resamples pass the `estimate` that they vary about: their fits start from it, and run on the nodes."""
        self.cells, self.weights, self.estimate = cells, weights, estimate
        self.link = cells.outcome.link
        # It picks the default strategy. Picking anew in each resample would bias the difference from it.
        self.real_risk: Floats | None = estimate.observed if estimate else None

    def compute(self, names: Collection[str], line: Line, thresholds: Mapping[str, float]) -> dict[str, Floats]:
        """NaN where a measure is undefined. `thresholds` are keyed by the ending that their measures' names take."""
        values = {}
        with np.errstate(all="ignore"):
            for name, formula in self._formulas().items():
                if name in names:
                    checkpoint()
                    values[name] = formula(line)
            for ending, threshold in thresholds.items():
                if wanted := [name for name in THRESHOLD_MEASURES if name + ending in names]:
                    decisions = self.decisions(line, np.array([threshold]))
                    values |= {name + ending: decisions[name] for name in wanted}
        return values

    def precision(self, values: Mapping[str, Floats], line: Line, thresholds: Mapping[str, float]) -> Precision:
        """For one column of counts, and the `values` computed from it."""
        size, observed = float(self.size[0]), float(self.observed[0])
        precision = Precision(denominators={"observed": kish_size(self.known, self.weights)})
        with np.errstate(all="ignore"):
            for name, formula in self._variances().items():
                if name in values and np.isfinite(values[name][0]):
                    precision.variances[name] = formula(line).item()
        for ending, threshold in thresholds.items():
            treated = float(self.with_a_risk[self._first_treated(line, np.array([threshold]))[0] :].sum()) / size
            shares = {
                "treated": 1,
                "sensitivity": observed,
                "specificity": 1 - observed,
                "ppv": treated,
                "npv": 1 - treated,
            }
            precision.denominators |= {name + ending: size * share for name, share in shares.items()}
        return precision

    def _formulas(self) -> dict[str, Formula]:
        return {
            "observed": lambda _: self.observed,
            "expected": self.expected,
            "oe": lambda line: self.observed / self.expected(line),
            "citl": self.citl,
            "slope": lambda line: self.slope / line.factor,
            "brier": self.brier,
            "brier_scaled": lambda line: 1 - self.brier(line) / (self.observed * (1 - self.observed)),
        }

    def _variances(self) -> dict[str, Formula]:
        """Those with a standard formula, on the natural scale."""
        return {
            "observed": lambda _: self.observed_variance,
            "oe": lambda line: self.observed_variance / self.expected(line) ** 2,
        }

    @property
    @abstractmethod
    def slope(self) -> Floats:
        """The coefficient of the score itself."""

    @property
    @abstractmethod
    def scored(self) -> Floats:
        """The weights over which predictions are averaged."""

    def treated(self, first: Ints) -> Treated:
        """Where the cells from `first` on are treated."""
        event, size = self.cells.observed.event, self.size * self._if_followed_to_horizon
        # Under one G the censoring weights add up to the patients, and so serve for both shares.
        everyone = self.with_a_risk if self.cells.is_weighted else self.known
        if len(first) > 1:
            return Treated(*(tail_sums(each, first) / size for each in (everyone, self.known * event[:, None])))
        return Treated(total(everyone[first[0] :]) / size, dot(event[first[0] :], self.known[first[0] :]) / size)

    @lazy
    def with_a_risk(self) -> Floats:
        """The weights, without the studies in which too few were followed to the horizon."""
        return self.cells.observed.with_a_risk(self.weights)

    @lazy
    def size(self) -> Floats:
        return total(self.with_a_risk)

    @lazy
    def known(self) -> Floats:
        return self.cells.observed.known(self.weights)

    @lazy
    def observed(self) -> Floats:
        if self.cells.is_weighted:
            return np.minimum(dot(self.cells.observed.event, self.known) / self.size, 1)
        return self.cells.observed.risk(self.weights)

    @lazy
    def observed_variance(self) -> Floats:
        return self.cells.observed.risk_variance(self.weights)

    @lazy
    def _if_followed_to_horizon(self) -> Floats:
        """1, or NaN where censoring weights cannot make up for those lost."""
        return np.where(np.isnan(self.observed), np.nan, 1.0)

    @lazy
    def auc(self) -> Floats:
        return self.cells.pairs_at_horizon.count(self.known).c * self._if_followed_to_horizon

    def expected(self, line: Line) -> Floats:
        return weighted_sum(self.cells.under(line).risk, self.scored) / self.size

    def brier(self, line: Line) -> Floats:
        errors = self.cells.under(line).squared_errors
        return weighted_sum(errors, self.known) / self.size * self._if_followed_to_horizon

    @lazy
    def finite(self) -> Floats:
        """`scored`, without the risks of exactly 0 or 1."""
        return self.cells.only_finite(self.scored)

    @lazy
    def finite_observed(self) -> Floats:
        if self.finite is self.scored:
            return self.observed
        return self.cells.observed.risk(self.cells.only_finite(self.weights))

    @lazy
    def on_nodes(self) -> Floats:
        return self.cells.projection()(self.finite)

    def citl(self, line: Line) -> Floats:
        if self.estimate is None:
            return shift_to_risk(self.link, line(self.cells.bounded_score), self.finite, self.finite_observed)
        projection = self.cells.projection(max(float(line.factor.max()), 1))
        weights = self.on_nodes if projection is self.cells.projection() else projection(self.finite)
        return shift_to_risk(self.link, line(projection.nodes), weights, self.finite_observed)

    def _first_treated(self, line: Line, thresholds: Floats) -> Ints:
        # A risk on the threshold is treated, although its score was rounded.
        cuts = (self.link.predictor(thresholds) - line.shift) / line.factor - 10.0**-TIE_DECIMALS
        return np.asarray(self.cells.score.searchsorted(cuts))

    def decisions(self, line: Line, thresholds: Floats) -> dict[str, Floats]:
        """At one threshold for every column, or at many for one column."""
        first = self._first_treated(line, thresholds)
        treated, risk, odds = self.treated(first), self.observed, thresholds / (1 - thresholds)
        true_positive = np.where(first == len(self.cells), 0, treated.with_event) * self._if_followed_to_horizon
        false_positive = treated.everyone - true_positive
        benefit, treat_all = true_positive - false_positive * odds, risk - (1 - risk) * odds
        all_is_better = (risk if self.real_risk is None else self.real_risk) > thresholds
        excess = benefit - np.where(all_is_better, treat_all, 0)
        spared = np.where(first == 0, np.nan, 1 - treated.everyone)
        return {
            "nb": benefit,
            "nb_all": treat_all,
            "nb_std": benefit / risk,
            "nb_excess": np.where(np.abs(excess) <= NEUTRAL, 0, excess),
            "treated": treated.everyone,
            "sensitivity": np.clip(true_positive / risk, 0, 1),
            "specificity": np.clip(1 - false_positive / (1 - risk), 0, 1),
            "ppv": np.clip(true_positive / treated.everyone, 0, 1),
            "npv": np.clip(1 - (risk - true_positive) / spared, 0, 1),
        }
