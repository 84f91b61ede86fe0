"""Smoothed observed risk against prediction, and the gaps between the two: Eavg, E50 and E90."""

from abc import ABC, abstractmethod
from weakref import WeakKeyDictionary

import numpy as np

from ..core.arrays import Floats, Ints
from ..core.lazy import lazy
from ..core.splines import rcs_basis
from .cells import Cells, Line
from .censoring import WeightedFollowUp
from .follow_up import Band
from .links import CLOGLOG, LOGIT
from .lowess import Lowess
from .sums import quantiles, ratio, sum_by_group

FEWEST_TO_SMOOTH = 10
GAP_MEASURES = ("eavg", "e50", "e90")
# A perfect model's curve is drawn this many times, at this many evenly spaced centiles of risk.
_RUNS, _CENTILES = 1000, 150


class Smoother(ABC):
    def __init__(self, cells: Cells, line: Line) -> None:
        self.cells, self.predictor = cells, line(cells.score)[:, 0]
        self.risk = cells.under(line).risk[:, 0]
        self.counts = cells.observed.with_a_risk(cells.counts)[:, 0]

    @abstractmethod
    def fitted(self) -> Floats:
        """The smoothed risk of each cell."""

    @abstractmethod
    def band(self, risks: Floats) -> Band | None:
        """The curve at these predicted risks, if there is a curve."""

    @abstractmethod
    def errors_if_perfect(self, random: np.random.Generator) -> Floats:
        """Curve less predicted risk at `centiles`, were the risks right: draws across, from a normal approximation."""

    @lazy
    def centiles(self) -> Ints:
        """Cells that stand for equal shares of the patients, from the lowest risk."""
        shares = (np.arange(_CENTILES) + 0.5) / _CENTILES
        return np.asarray(np.cumsum(self.counts).searchsorted(shares * self.counts.sum()))

    def gaps(self) -> Floats:
        """In the order of `GAP_MEASURES`."""
        gaps = np.repeat(np.abs(self.risk - self.fitted()), self.counts.astype(np.intp))
        gaps.sort()
        return np.array([gaps.mean(), *quantiles(gaps, [0.5, 0.9])]) if len(gaps) else np.full(3, np.nan)

    def gaps_if_perfect(self, random: np.random.Generator) -> Floats:
        """Their mean by chance alone."""
        gaps = np.abs(self.errors_if_perfect(random))
        return np.array([gaps.mean(), *quantiles(np.sort(gaps, axis=0).mean(axis=1), [0.5, 0.9])])

    @lazy
    def _known(self) -> Floats:
        return self.cells.observed.known(self.cells.counts)[:, 0]

    def _event_variance(self, risk: Floats) -> Floats:
        """Of each cell's weighted events. Censoring weights depend on the outcome, so they need its own residual."""
        event = self.cells.observed.event
        squares = (event - risk) ** 2 if self.cells.outcome.lost.any() else risk * (1 - risk)
        return ratio(squares * self._known**2, self.counts)


def _normal_draws(covariance: Floats, random: np.random.Generator) -> Floats:
    if not np.isfinite(covariance).all():
        return np.full((len(covariance), _RUNS), np.nan)
    variances, axes = np.linalg.eigh(covariance)
    kept = variances > 1e-6 * variances[-1]
    return np.asarray(axes[:, kept] * np.sqrt(variances[kept]) @ random.standard_normal((kept.sum(), _RUNS)))


class _EachDistinctRisk(Smoother):
    def fitted(self) -> Floats:
        rank = self.cells.rank
        return self.cells.observed.risk_by_group(self.counts, rank, self.cells.distinct).values.take(rank)

    def band(self, risks: Floats) -> None:
        return None

    def errors_if_perfect(self, random: np.random.Generator) -> Floats:
        rank = self.cells.rank
        variances = ratio(sum_by_group(rank, self._event_variance(self.risk)), sum_by_group(rank, self._known) ** 2)
        return np.asarray(_normal_draws(np.diag(variances), random)[rank[self.centiles]])


class _Lowess(Smoother):
    def __init__(self, cells: Cells, line: Line) -> None:
        super().__init__(cells, line)
        self._lowess = Lowess(self.risk, self.counts * (self._known > 0), self._known)
        self._curve = self._lowess.fit((self._known * cells.observed.event)[:, None])[:, 0]

    def fitted(self) -> Floats:
        return np.interp(self.risk, self._lowess.anchors, self._curve)

    def band(self, risks: Floats) -> Band:
        rate = np.clip(self.fitted(), 0.5 / self.counts.sum(), 1 - 0.5 / self.counts.sum())
        variance = self._lowess.variance(self._event_variance(rate))
        return Band(*(np.interp(risks, self._lowess.anchors, values) for values in (self._curve, variance)))

    def errors_if_perfect(self, random: np.random.Generator) -> Floats:
        anchors = self._lowess.anchors
        draws = _normal_draws(self._lowess.covariance(self._event_variance(self.risk)), random)
        place = np.interp(self.risk[self.centiles], anchors, np.arange(len(anchors)))
        below = place.astype(np.intp)
        above = np.minimum(below + 1, len(anchors) - 1)
        return np.asarray(draws[below] + (place - below)[:, None] * (draws[above] - draws[below]))


class _SplineFit:
    """It is fitted to the score, so that it serves every line through the score."""

    def __init__(self, cells: Cells) -> None:
        weights, score = cells.only_finite(cells.counts), cells.bounded_score
        self._knots = quantiles(np.repeat(score, weights[:, 0].astype(np.intp)), [0.1, 0.5, 0.9])
        if not (np.diff(self._knots) > 0).all():
            self._knots = quantiles(np.unique(score), [0.1, 0.5, 0.9])
        design = rcs_basis(score, self._knots)
        self._centre = design.mean(axis=0)
        design -= self._centre
        self._fit = cells.whole_cox.fit(design, weights, np.array([cells.likely_slope, 0]))
        self._baseline = cells.whole_cox.baseline(design, self._fit.coefficients, weights)
        self.fitted = self._risk(design)

    def _risk(self, design: Floats) -> Floats:
        return np.asarray(CLOGLOG.risk(design @ self._fit.estimates[0] + np.log(self._baseline.hazard)))

    def log_hazard_errors(self, scores: Floats) -> tuple[Floats, Floats]:
        """The gradient of the curve at these scores against the baseline and coefficients, and their covariance."""
        gradient = rcs_basis(scores, self._knots) - self._centre + ratio(self._baseline.gradient, self._baseline.hazard)
        covariance = np.pad(self._fit.covariance(), (1, 0))
        covariance[0, 0] = (self._baseline.variance / self._baseline.hazard**2).item()
        return np.column_stack([np.ones(len(scores)), gradient]), covariance

    def band(self, scores: Floats) -> Band:
        gradient, covariance = self.log_hazard_errors(scores)
        risk = self._risk(rcs_basis(scores, self._knots) - self._centre)
        return Band(risk, np.einsum("ij,jk,ik->i", gradient, covariance, gradient) * CLOGLOG.gradient(risk) ** 2)


_spline_fits: WeakKeyDictionary[Cells, _SplineFit] = WeakKeyDictionary()


class _CoxSpline(Smoother):
    def __init__(self, cells: Cells, line: Line) -> None:
        super().__init__(cells, line)
        self.counts, self.predictor = cells.only_finite(cells.counts)[:, 0], line(cells.bounded_score)[:, 0]
        self._line, self._spline = line, _spline_fits.get(cells) or _spline_fits.setdefault(cells, _SplineFit(cells))

    def fitted(self) -> Floats:
        return self._spline.fitted

    def band(self, risks: Floats) -> Band:
        return self._spline.band((CLOGLOG.predictor(risks) - self._line.shift) / self._line.factor)

    def errors_if_perfect(self, random: np.random.Generator) -> Floats:
        gradient, covariance = self._spline.log_hazard_errors(self.cells.bounded_score[self.centiles])
        predictor = self.predictor[self.centiles, None]
        return np.asarray(
            CLOGLOG.risk(predictor + gradient @ _normal_draws(covariance, random)) - CLOGLOG.risk(predictor)
        )


def is_smoothed(cells: Cells) -> bool:
    return cells.distinct >= FEWEST_TO_SMOOTH


def smooth(cells: Cells, line: Line) -> Smoother:
    if not is_smoothed(cells):
        return _EachDistinctRisk(cells, line)
    # One Cox model of studies with different censoring would lean towards those followed longest.
    by_study = isinstance(cells.observed, WeightedFollowUp) and cells.observed.strata.any()
    return _Lowess(cells, line) if cells.outcome.link is LOGIT or by_study else _CoxSpline(cells, line)
