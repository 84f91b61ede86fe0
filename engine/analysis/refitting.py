"""The updates of a model, fitted to one imputation's patients or to resamples of them.

Where the outcome names each patient's study, coefficients are estimated within studies.
"""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Bools, Floats, Ints
from ..core.splines import rcs_basis
from ..stats.cells import TIE_DECIMALS, Cells
from ..stats.censoring import observe
from ..stats.newton import independent_columns
from ..stats.outcome import Outcome
from ..stats.regression import Equations, regression
from ..stats.sums import merge_alike
from .performance import Variant


class Terms:
    """A regression on several terms, with patients who are alike merged."""

    def __init__(self, design: Floats, outcome: Outcome, score: Floats | None = None) -> None:
        """Patients whose `score` is infinite, for a risk of exactly 0 or 1, have no say and keep it."""
        certain = np.zeros(len(outcome)) if score is None else np.where(np.isinf(score), score, 0)
        self.row_of, members = merge_alike([*design.T.round(TIE_DECIMALS), certain, *outcome.traits()])
        self.design, self.outcome, self._certain = design[members], outcome[members], certain[members]
        self.counts = np.bincount(self.row_of).astype(float)[:, None]
        counts = self.counts[:, 0]
        self._regression = regression(self.design, observe(self.outcome, counts), counts, self.outcome.study)

    def fit(self, counts: Floats, start: Equations | None = None) -> Equations:
        return self._regression.fit(counts * (self._certain == 0)[:, None] if self._certain.any() else counts, start)

    def predictor(self, equations: Equations, column: int = 0) -> Floats:
        return np.asarray(equations.intercepts[column] + self.design @ equations.coefficients[column] + self._certain)


def estimable_terms(design: Floats, study: Ints | None) -> Bools:
    """Those that vary within a study, and do not follow from the ones before."""
    if study is None:
        return independent_columns(design)
    first = np.empty(study.max() + 1, np.intp)
    first[study] = np.arange(len(study))
    return independent_columns(design - design[first[study]])


def spline_of(score: Floats, knots: Floats) -> Floats:
    """The score and its non-linear terms, or the score alone where there are no knots."""
    finite = np.where(np.isfinite(score), score, 0)
    return rcs_basis(finite, knots) if len(knots) else finite[:, None]


class Recalibrator:
    """Fits to the score itself. Risks of exactly 0 or 1 have no say, and stay as they are."""

    def __init__(self, cells: Cells, derivation_rate: float | None) -> None:
        """With a `derivation_rate`, the intercept moves by the difference in event rates, and is not fitted."""
        self.cells, self._derivation_rate = cells, derivation_rate
        design, counts = cells.bounded_score[:, None], cells.counts[:, 0]
        self.regression = regression(design, cells.observed, counts, cells.outcome.study)

    def intercept(self, counts: Floats) -> Equations:
        if self._derivation_rate is None:
            return self.regression.fit_intercept(self.cells.only_finite(counts))
        link = self.cells.outcome.link
        shift = link.predictor(self.cells.observed.risk(counts)) - link.predictor(self._derivation_rate)
        return Equations(
            np.where(np.isfinite(shift), shift, np.nan), np.ones((len(shift), 1)), shift * np.nan, np.zeros(1)
        )

    def intercept_and_slope(self, counts: Floats, start: Equations | None = None) -> Equations:
        return self.regression.fit(self.cells.only_finite(counts), start)


@dataclass(frozen=True)
class Fitted:
    """One imputation's updates."""

    recalibrator: Recalibrator
    terms: dict[Variant, Terms]
    """Of the updates that are more than a line through the score."""
    equations: dict[Variant, Equations]
    """Of those that apply and could be fitted."""


def fit_updates(cells: Cells, terms: dict[Variant, Terms], *, shiftable: bool, derivation_rate: float | None) -> Fitted:
    recalibrator = Recalibrator(cells, derivation_rate)
    tried: dict[Variant, Equations] = {"intercept": recalibrator.intercept(cells.counts)} if shiftable else {}
    tried["intercept_slope"] = recalibrator.intercept_and_slope(cells.counts)
    tried |= {variant: each.fit(each.counts) for variant, each in terms.items()}
    return Fitted(recalibrator, terms, {variant: each for variant, each in tried.items() if succeeded(each)})


def succeeded(equations: Equations) -> bool:
    return bool(np.isfinite(equations.intercepts).all())
