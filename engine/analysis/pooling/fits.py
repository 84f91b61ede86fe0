"""One fit of one or several measures, and the figures read from it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...core.arrays import Floats
from ...core.estimate import Estimate, NotEstimable, Result
from ...core.lazy import lazy
from ...core.parallel import generator
from ...core.progress import Progress
from ...stats.meta.bayes import Posterior, sample_posterior
from ...stats.meta.forecast import DrawnForecast, Forecast, StudentForecast, central_interval
from ...stats.meta.reml import RemlFit, fit_reml
from ...stats.meta.univariate import hartung_knapp_factor, median_tau_squared, tau_interval, typical_variance
from ...stats.scales import critical_value
from ...stats.sums import ratio
from .criteria import pooling_limits
from .options import Criterion, PoolingOptions
from .quantities import entry
from .results import Pair, PooledMeasure, Quantity
from .sample import Sample, natural, natural_estimate, natural_interval

_MOST_POSTERIORS = 16
# Sampling takes seconds, and a change of criteria must not wait for it again.
_posteriors: dict[tuple[bytes, bytes, bytes, int], Posterior] = {}


@dataclass(frozen=True)
class Settings:
    options: PoolingOptions
    level: float
    seed: int
    progress: Progress


def prior_scale(of: Quantity) -> float:
    """Of the half-t prior on τ. Untransformed proportions vary far less than logs, logits and slopes."""
    narrow = entry(of.measure).scale == "logit" or of.measure.startswith(("nb", "brier"))
    return 0.1 if narrow and of.scale == "identity" else 0.5


def i_squared(tau: float, typical: float) -> float:
    return 100 * tau**2 / (tau**2 + typical)


@dataclass(frozen=True, eq=False)
class Fit(ABC):
    sample: Sample
    settings: Settings
    extra_variance: Floats
    """Added to each measure's predictive variance, for an intercept that a new site must itself estimate."""

    @lazy
    def counts(self) -> Floats:
        counts: Floats = self.sample.seen.sum(axis=0).astype(float)
        return counts

    @property
    @abstractmethod
    def forecast(self) -> Forecast: ...

    @abstractmethod
    def pooled(self, measure: str) -> PooledMeasure: ...

    @abstractmethod
    def correlation(self, pair: list[int]) -> Result: ...

    def pairs(self) -> list[Pair]:
        quantities = self.sample.quantities
        return [
            Pair(
                first=quantities[first],
                second=quantities[second],
                correlation=self.correlation([first, second]),
                region=self.forecast.region([first, second], self.settings.level),
            )
            for second in range(len(quantities))
            for first in range(second)
        ]

    def probability(self, criteria: Sequence[Criterion]) -> float:
        at = [self.sample.measures.index(rule.measure) for rule in criteria]
        limits = [pooling_limits(rule, self.sample.quantities[j]) for rule, j in zip(criteria, at, strict=True)]
        return self.forecast.probability(at, *np.array(limits).T)

    def _column(self, j: int) -> tuple[Floats, Floats, Floats]:
        """The values, variances and design of the studies that have one measure."""
        seen = self.sample.seen[:, j]
        return self.sample.values[seen, j], self.sample.within[seen, j, j], self.sample.design[seen]


class LikelihoodFit(Fit):
    @lazy
    def reml(self) -> RemlFit:
        return fit_reml(self.sample.problem)

    @lazy
    def covariance(self) -> Floats:
        """Of the coefficients: White's, or Hartung and Knapp's for one measure alone."""
        if len(self.counts) > 1 or self.settings.options.method == "snell2015":
            return self.reml.covariance
        return self.reml.plain_covariance * hartung_knapp_factor(*self._column(0), self.reml.between[0, 0])

    @property
    def between_to_expect(self) -> Floats:
        return self.reml.between

    @lazy
    def forecast(self) -> Forecast:
        q = self.sample.design.shape[1]
        shape = self.between_to_expect + self.covariance[::q, ::q] + np.diag(self.extra_variance)
        return StudentForecast(self.reml.coefficients[:, 0], shape, self.counts - q - 1)

    def df(self, j: int) -> float:
        """Of the intervals for one measure's coefficients."""
        return np.inf if self.settings.options.method == "snell2015" else self.counts[j] - self.sample.design.shape[1]

    def combination(self, j: int, weights: Floats) -> tuple[float, float]:
        """A weighted sum of one measure's coefficients, and its standard error."""
        block = slice(j * len(weights), (j + 1) * len(weights))
        return self.reml.coefficients[j] @ weights, float(weights @ self.covariance[block, block] @ weights) ** 0.5

    def pooled(self, measure: str) -> PooledMeasure:
        j, level = self.sample.measures.index(measure), self.settings.level
        of, (values, variances, design) = self.sample.quantities[j], self._column(j)
        mean, se = self.combination(j, np.eye(design.shape[1])[0])
        tau = float(np.sqrt(self.reml.between[j, j]))
        lower, upper = tau_interval(values, variances, design, level)
        predicts = len(values) >= design.shape[1] + 2
        return PooledMeasure(
            quantity=of,
            approach="multivariate" if len(self.counts) > 1 else "univariate",
            k=len(values),
            mean=natural_estimate(of, mean, se, critical_value(level, self.df(j))),
            prediction=natural_interval(of, self.forecast.interval(j, level)) if predicts else None,
            tau=tau,
            tau_interval=(min(lower, tau), max(upper, tau)),
            i2=i_squared(tau, typical_variance(variances)),
            note=("" if predicts else "A prediction interval needs three studies.")
            if self.reml.converged
            else "The fit stopped short of the likelihood's peak: treat these figures as approximate.",
        )

    def correlation(self, pair: list[int]) -> Result:
        between = self.reml.between[pair][:, pair]
        typical = [typical_variance(self._column(j)[1]) for j in pair]
        if (np.diag(between) < 1e-6 * np.array(typical)).any():
            return NotEstimable(reason="One of the two does not vary between studies beyond chance.")
        value = float(np.clip(between[0, 1] / np.sqrt(between[0, 0] * between[1, 1]), -1, 1))
        at_edge = "At its limit, as is usual when the studies say little about it."
        return Estimate(value=value, note=at_edge if abs(value) > 0.9995 else "")


class OneStageFit(LikelihoodFit):
    """Several measures' working values. Each has its own mean and τ, and the joint fit gives only their correlations.

    A working value holds for its own one-stage model. Its variance follows the study's outcomes, so a mean that
    borrowed from another measure would be biased: by 0.07 in the slope, in studies of 20 patients.
    """

    @lazy
    def _alone(self) -> list[LikelihoodFit]:
        return [LikelihoodFit(self.sample.only([name]), self.settings, np.zeros(1)) for name in self.sample.measures]

    @lazy
    def reml(self) -> RemlFit:
        joint, alone = fit_reml(self.sample.problem), [fit.reml for fit in self._alone]
        return RemlFit(
            np.vstack([each.coefficients for each in alone]),
            _with_blocks(joint.covariance, [fit.covariance for fit in self._alone]),
            _with_blocks(joint.plain_covariance, [each.plain_covariance for each in alone]),
            _with_blocks(joint.between, [each.between for each in alone]),
            all(each.converged for each in alone),
        )

    @property
    def between_to_expect(self) -> Floats:
        """Many small studies give t many degrees of freedom, yet say little of τ: its peak would be taken as known."""
        if not any(study.small for study in self.sample.studies):
            return self.reml.between
        medians = [median_tau_squared(*self._column(j)) for j in range(len(self.counts))]
        return _with_blocks(self.reml.between, list(np.maximum(medians, np.diag(self.reml.between))[:, None, None]))

    def pooled(self, measure: str) -> PooledMeasure:
        return super().pooled(measure).replace(approach="univariate")


def _with_blocks(covariance: Floats, blocks: Sequence[Floats]) -> Floats:
    """The same correlations, with the variances that the blocks have."""
    variances = np.concatenate([np.diag(block) for block in blocks])
    factors = np.sqrt(ratio(variances, np.diag(covariance)))
    scaled: Floats = covariance * np.outer(factors, factors)
    np.fill_diagonal(scaled, variances)
    return scaled


class BayesianFit(Fit):
    @lazy
    def posterior(self) -> Posterior:
        problem, seed = self.sample.problem, self.settings.seed
        scales = np.array([prior_scale(of) for of in self.sample.quantities])
        key = (problem.values.tobytes(), problem.padded_within.tobytes(), scales.tobytes(), seed)
        found = _posteriors.pop(key, None) or sample_posterior(problem, scales, seed, self.settings.progress)
        _posteriors[key] = found
        for oldest in list(_posteriors)[:-_MOST_POSTERIORS]:
            _posteriors.pop(oldest, None)
        return found

    @lazy
    def forecast(self) -> Forecast:
        draws = self.posterior.new_populations
        noise = generator(self.settings.seed, "local intercept").normal(size=draws.shape)
        return DrawnForecast(draws + noise * np.sqrt(self.extra_variance))

    def pooled(self, measure: str) -> PooledMeasure:
        j, level = self.sample.measures.index(measure), self.settings.level
        of, means = self.sample.quantities[j], self.posterior.means[:, j]
        taus = np.sqrt(self.posterior.between[:, j, j])
        lower, upper = natural_interval(of, central_interval(means, level))
        tau = float(np.median(taus))
        return PooledMeasure(
            quantity=of,
            approach="bayesian",
            k=int(self.counts[j]),
            mean=Estimate(value=natural(of, float(np.median(means))), lower=lower, upper=upper),
            prediction=natural_interval(of, self.forecast.interval(j, level)),
            tau=tau,
            tau_interval=central_interval(taus, level),
            i2=i_squared(tau, typical_variance(self._column(j)[1])),
            note="" if self.posterior.convergence.passed else "The sampler failed its convergence checks.",
        )

    def correlation(self, pair: list[int]) -> Result:
        between, (i, j) = self.posterior.between, pair
        draws = between[:, i, j] / np.sqrt(between[:, i, i] * between[:, j, j])
        lower, upper = central_interval(draws, self.settings.level)
        return Estimate(value=np.median(draws), lower=lower, upper=upper)
