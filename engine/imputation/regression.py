"""Drawing the regressions that predictive mean matching matches on. The first axis of every array is the chain."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from ..core.arrays import Floats, Ints
from ..core.progress import Progress

# A weak prior on standardised terms. It keeps collinear, constant, empty and separating ones harmless.
_RIDGE = 1.0
# The variance between studies over that within them, and its counterpart on the scale of log odds.
_LARGEST_RATIO, _LARGEST_LOGIT_VARIANCE = 1e3, 4.0
_PRIOR_PATIENTS = 15
_MOST_NEWTON_STEPS = 12
# The mean change in log odds after which one more step would not change who is matched to whom.
_SETTLED = 0.1


@dataclass(frozen=True, eq=False)
class Equation:
    """One term regressed on others, with a random intercept where there are several studies."""

    response: int
    predictors: Ints
    """The constant comes first."""
    patients: Ints
    """Ascending."""
    study: Ints
    """Of every patient in the design."""

    @property
    def has_studies(self) -> bool:
        return bool(self.study[-1])


@dataclass(frozen=True, eq=False)
class Fit:
    coefficients: Floats
    """0 for each term that is not a predictor."""
    intercepts: Floats | None

    def predict(self, terms: Floats, study: Ints) -> Floats:
        means = (self.coefficients[:, None, :] @ terms)[:, 0]
        return means if self.intercepts is None else means + self.intercepts.take(study, axis=1)


@dataclass(frozen=True, eq=False)
class LogisticFit:
    mode: Fit
    drawn: Fit


def draw_linear(equation: Equation, terms: Floats, gram: Floats, rng: np.random.Generator) -> Fit:
    """A draw from the posterior. `gram` holds the terms' cross-products in the equation's patients."""
    sums = _study_sums(equation, terms.take(equation.patients, axis=2)) if equation.has_studies else None
    posterior = _Posterior(equation, gram, sums, rng, logistic=False)
    variance = posterior.residual_squares() / rng.chisquare(max(equation.patients.size - 1, 1), len(gram))
    return posterior.draw(np.sqrt(variance))


def draw_departures(
    equation: Equation, terms: Floats, grams: Floats, joint: Floats, classes: Ints, rng: np.random.Generator
) -> Floats:
    """For each patient, how far the regression within their outcome class departs from the `joint` one's means.

    `grams` has the cross-products of each class along its second axis. The departure is a regression of the joint
    residuals, with a prior at 0 that is worth `_PRIOR_PATIENTS`: a class of few patients stays near the joint one.
    """
    used, patients = equation.predictors, equation.patients
    residuals = np.zeros((len(terms), grams.shape[1], terms.shape[2]))
    residuals[:, classes[patients], patients] = (terms[:, equation.response] - joint)[:, patients]
    moments, squares = (residuals @ terms.mT)[:, :, used, None], np.vecdot(residuals, residuals)
    own, prior = grams[:, :, used[:, None], used], _PRIOR_PATIENTS / patients.size
    root = np.linalg.cholesky(own + prior * own.sum(axis=1, keepdims=True) + _RIDGE * np.eye(used.size))
    projected = np.linalg.solve(root, moments)
    left = np.maximum(squares - (projected**2).sum(axis=(2, 3)), 0) + prior * squares.sum(axis=1, keepdims=True)
    noise = np.sqrt(left / (own[:, :, 0, 0] + _PRIOR_PATIENTS))[..., None, None] * rng.standard_normal(projected.shape)
    coefficients = np.zeros(grams.shape[:3])
    coefficients[:, :, used] = np.linalg.solve(root.mT, projected + noise)[..., 0]
    return np.asarray((coefficients @ terms)[:, classes, np.arange(len(classes))])


def draw_logistic(
    equation: Equation, terms: Floats, last: LogisticFit | None, rng: np.random.Generator, progress: Progress
) -> LogisticFit:
    """By reweighted least squares. From the chain's `last` fit of this equation, one step is usually enough."""
    working, study = terms.take(equation.patients, axis=2), equation.study[equation.patients]
    present = working[:, equation.response].copy()
    log_odds = last.mode.predict(working, study) if last else 2 * present - 1
    for _ in range(_MOST_NEWTON_STEPS):
        progress.check()
        chance = expit(log_odds)
        weights = np.maximum(chance * (1 - chance), 1e-6)
        working[:, equation.response] = log_odds + (present - chance) / weights
        weighted = working * weights[:, None]
        sums = _study_sums(equation, weighted) if equation.has_studies else None
        posterior = _Posterior(equation, weighted @ working.mT, sums, rng, logistic=True)
        mode = posterior.draw(np.zeros(len(terms)))
        before, log_odds = log_odds, mode.predict(working, study)
        if np.abs(log_odds - before).mean() < _SETTLED:
            break
    return LogisticFit(mode, posterior.draw(np.ones(len(terms))))


def _study_sums(equation: Equation, terms: Floats) -> Floats:
    """Each term's total in each study. The constant's is the study's size, or its weight."""
    sizes = np.bincount(equation.study[equation.patients], minlength=equation.study[-1] + 1)
    sums = np.zeros((*terms.shape[:2], sizes.size))
    sums[:, :, sizes > 0] = np.add.reduceat(terms, (np.cumsum(sizes) - sizes)[sizes > 0], axis=2)
    return sums


class _Posterior:
    """Of the coefficients by generalised least squares, and of the studies' intercepts given them."""

    def __init__(
        self, equation: Equation, gram: Floats, sums: Floats | None, rng: np.random.Generator, *, logistic: bool
    ) -> None:
        self._equation, self._sums, self._rng = equation, sums, rng
        if sums is not None:
            ratio = _draw_variance_ratio(equation, gram, sums, rng, logistic=logistic)[:, None]
            self._shrinkage = ratio / (1 + sums[:, 0] * ratio)
            gram = gram - (sums * self._shrinkage[:, None, :]) @ sums.mT
        precision, moments = _normal_equations(equation, gram)
        self._gram, self._root = gram, np.linalg.cholesky(precision)
        self._projected = np.linalg.solve(self._root, moments)

    def residual_squares(self) -> Floats:
        total = self._gram[:, self._equation.response, self._equation.response]
        squares: Floats = np.maximum(total - (self._projected**2).sum(axis=(1, 2)), 0)
        return squares

    def draw(self, sigma: Floats) -> Fit:
        """`sigma` is the residual standard deviation. With 0 the draw is the mode."""
        noise = sigma[:, None, None] * self._rng.standard_normal(self._projected.shape)
        coefficients = np.zeros(self._gram.shape[:2])
        coefficients[:, self._equation.predictors] = np.linalg.solve(self._root.mT, self._projected + noise)[..., 0]
        if self._sums is None:
            return Fit(coefficients, None)
        residuals = self._sums[:, self._equation.response] - np.vecmat(coefficients, self._sums)
        noise = sigma[:, None] * np.sqrt(self._shrinkage) * self._rng.standard_normal(residuals.shape)
        return Fit(coefficients, self._shrinkage * residuals + noise)


def _normal_equations(equation: Equation, gram: Floats) -> tuple[Floats, Floats]:
    rows = gram[:, equation.predictors]
    penalty = np.full(equation.predictors.size, _RIDGE)
    penalty[0] *= 1e-6
    return rows[:, :, equation.predictors] + np.diag(penalty), rows[:, :, equation.response, None]


def _draw_variance_ratio(
    equation: Equation, gram: Floats, sums: Floats, rng: np.random.Generator, *, logistic: bool
) -> Floats:
    """The variance between studies over that within them, from an analysis of variance of the residuals."""
    sizes, patients = sums[:, 0], equation.patients.size
    studies = np.count_nonzero(sizes[0])
    if studies < 2 or patients == studies:
        return np.zeros(len(sums))
    contrast = np.zeros(sums.shape[:2])
    contrast[:, equation.response] = 1
    contrast[:, equation.predictors] = -np.linalg.solve(*_normal_equations(equation, gram))[..., 0]
    between = (np.vecmat(contrast, sums) ** 2 / np.maximum(sizes, 1e-9)).sum(axis=1)
    total = np.vecdot(contrast, np.matvec(gram, contrast))
    within = 1 if logistic else np.maximum((total - between) / (patients - studies), 1e-9)
    typical_size = (sizes.sum(axis=1) - np.vecdot(sizes, sizes) / sizes.sum(axis=1)) / (studies - 1)
    ratio: Floats = (between / rng.chisquare(studies - 1, len(sums)) / within - 1) / typical_size
    return np.clip(ratio, 0, _LARGEST_LOGIT_VARIANCE if logistic else _LARGEST_RATIO)
