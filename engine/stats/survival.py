"""The measures of a time-to-event outcome, with or without a competing event."""

from functools import lru_cache

import numpy as np
from scipy import special

from ..core.arrays import Floats, Ints
from ..core.lazy import lazy
from .cells import Line
from .cox import fit_fixed_baseline
from .links import expit
from .measures import Formula, Measures, Treated
from .newton import Fit
from .pairs import PairCounts
from .sums import dot, ratio, sum_from_top, tail_sums, total, weighted_sum

_KAPPA = np.sqrt(8 / np.pi)


@lru_cache(maxsize=4)
def _rankit_sums(size: int) -> Floats:
    return np.append(0, np.cumsum(special.ndtri((np.arange(1, size + 1) - 3 / 8) / (size + 1 / 4))))


def mean_rankits(counts: Floats) -> Floats:
    """Blom's normal scores, averaged over ties. `counts` holds the patients at each distinct score, in order."""
    ends = sum_from_top(counts).astype(np.intp)
    rankits = np.empty_like(counts)
    for size in np.unique(ends[-1]):
        columns = ends[-1] == size
        rankits[:, columns] = np.diff(_rankit_sums(size)[ends[:, columns]], axis=0, prepend=0)
    return ratio(rankits, counts)


class SurvivalMeasures(Measures):
    def _formulas(self) -> dict[str, Formula]:
        return {
            **super()._formulas(),
            "c": lambda _: self.harrell_c,
            "uno_c": lambda _: self.uno_c,
            "auc_t": lambda _: self.auc,
            "d": lambda _: self.separation.estimates[:, 0],
            "mbc": lambda line: self.model_based_c(line, at_horizon=False),
            "mbc_t": lambda line: self.model_based_c(line, at_horizon=True),
            "slope_fixed": lambda line: self.fixed_baseline(line).estimates[:, 0],
        }

    def _variances(self) -> dict[str, Formula]:
        variances = {**super()._variances(), "citl": self.citl_variance}
        if self.cells.outcome.has_competing:
            return variances
        if not self.cells.is_weighted:
            variances["uno_c"] = lambda _: self._uno_variance
        return variances | {
            "c": lambda _: self._harrell_variance,
            "d": lambda _: self.separation.covariance()[0],
            "slope": lambda line: self.calibration.covariance()[0] / line.factor**2,
            "slope_fixed": lambda line: self.fixed_baseline(line).covariance()[0],
        }

    @property
    def scored(self) -> Floats:
        return self.with_a_risk

    @lazy
    def _all_finite(self) -> Floats:
        """A study with no observed risk keeps its say in the slope and the model-based c."""
        return self.finite if self.scored is self.weights else self.cells.only_finite(self.weights)

    def treated(self, first: Ints) -> Treated:
        if self.cells.is_weighted:
            return super().treated(first)
        follow_up, share = self.cells.follow_up, tail_sums(self.weights, first) / self.size
        if len(first) == 1:
            risk = follow_up.table(self.weights, first.item()).risk
        elif self.weights.shape[1] == 1:
            risk = follow_up.risk_from(self.weights[:, 0], first)
        else:
            risk = follow_up.risk(self.weights * (np.arange(len(self.cells))[:, None] >= first))
        return Treated(share, share * risk)

    @lazy
    def _against_later(self) -> PairCounts:
        return self.cells.pairs_over_time.for_each_case(self.weights)

    @lazy
    def _events(self) -> Floats:
        return self.weights[self.cells.outcome.event]

    @lazy
    def harrell_c(self) -> Floats:
        counts = self._against_later.summed(self._events)
        if self.cells.outcome.has_competing:
            counts += self.cells.pairs_with_competing.count(self.weights)
        return counts.c

    @lazy
    def _inverse_censoring(self) -> Floats:
        """1/G just before each event."""
        follow_up = self.cells.follow_up
        return follow_up.inverse_censoring(self.weights)[follow_up.losses.faced[self.cells.outcome.event]]

    @lazy
    def uno_c(self) -> Floats:
        """Each pair weighs 1/G² at its event. Where G differs between patients, each brings their own weight."""
        if self.cells.is_weighted:
            events, counts = self.known[self.cells.outcome.event], self.cells.pairs_over_time.count(self.known)
        else:
            events = self._events * self._inverse_censoring
            counts = self._against_later.summed(events * self._inverse_censoring)
        if self.cells.outcome.has_competing:
            counts += self.cells.pairs_with_competing.for_each_case(self.known).summed(events)
        return counts.c

    @lazy
    def _harrell_variance(self) -> Floats:
        return self._jackknife_variance(1.0)

    @lazy
    def _uno_variance(self) -> Floats:
        return self._jackknife_variance(self._inverse_censoring**2)

    def _jackknife_variance(self, case_factor: Floats | float) -> Floats:
        return weighted_sum(self.cells.pairs_over_time.influence(self.weights, case_factor) ** 2, self.weights)

    @property
    def slope(self) -> Floats:
        return self.calibration.estimates[:, 0]

    @lazy
    def calibration(self) -> Fit:
        start = self.estimate.slope if self.estimate else np.array([self.cells.likely_slope])
        return self.cells.cox.fit(self.cells.centred_score[:, None], self._all_finite, np.nan_to_num(start))

    @lazy
    def separation(self) -> Fit:
        """Its coefficient is Royston and Sauerbrei's D."""
        rankits = mean_rankits(self.cells.sum_by_place(self.weights))[self.cells.place] / _KAPPA
        if isinstance(self.estimate, SurvivalMeasures):
            start = self.estimate.separation.estimates
        else:
            start = np.clip(self.slope * self.cells.centred_score.std() * _KAPPA, -3, 3)[:, None]
        return self.cells.cox.fit(rankits[:, None, :], self.weights, np.nan_to_num(start))

    def fixed_baseline(self, line: Line) -> Fit:
        baseline = self.cells.baseline
        assert baseline is not None
        return fit_fixed_baseline(
            baseline.index, baseline.log_hazard + line.shift, self.cells.observed.event, self.weights
        )

    def citl_variance(self, line: Line) -> Floats:
        """By the delta method, from the variance of the observed risk."""
        risk = self.link.risk(line(self.cells.bounded_score) + self.citl(line))
        gradient = weighted_sum(self.link.gradient(risk), self.finite) / total(self.finite)
        return self.cells.observed.risk_variance(self.finite) / gradient**2

    def model_based_c(self, line: Line, *, at_horizon: bool) -> Floats:
        """Gönen and Heller's. At the horizon, a pair counts by the chance that either patient has an event."""
        factor, size = line.factor.item(), total(self._all_finite)
        if factor not in self._concordance_by_factor:
            self._concordance_by_factor[factor] = self._expected_concordance(self._all_finite, factor) - size / 2
        concordant, pairs = self._concordance_by_factor[factor], size * (size - 1)
        if not at_horizon:
            return concordant / pairs
        spared = self.cells.under(line).spared
        weights = self._all_finite * spared
        with_self = weighted_sum(spared, weights)
        both_spared = self._expected_concordance(weights, factor) - with_self / 2
        return (concordant - both_spared) / (pairs - total(weights) ** 2 + with_self)

    @lazy
    def _concordance_by_factor(self) -> dict[float, Floats]:
        return {}

    def _expected_concordance(self, weights: Floats, factor: float) -> Floats:
        """The sum of expit(|difference|) over ordered pairs, each patient with itself included."""
        # Less |difference|/4, whose sum one pass gives exactly, the function has no kink and the nodes can take it.
        projection, steps = self.cells.projection(2.5 * factor), self.cells.score_steps
        gaps = factor * np.abs(projection.nodes[:, None] - projection.nodes)
        on_nodes = projection(weights)
        smooth = weighted_sum((expit(gaps) - gaps / 4) @ on_nodes, on_nodes)
        below = sum_from_top(weights)[:-1]
        distance = 2 * dot(steps, below * (total(weights) - below))
        return np.asarray(smooth + factor * distance / 4)
