"""Regression with one intercept for each study, without a column for each."""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Floats, Ints
from .newton import Fit
from .stratified_logistic import StratifiedLogistic
from .sums import ratio, summing


@dataclass(frozen=True, eq=False)
class StudyFit:
    terms: Fit
    """Estimated within centres. A study is one centre, or several tiny ones."""
    intercepts: Floats
    """Of each study, by maximum likelihood. NaN where it has none."""
    variances: Floats
    """Of the intercepts, with what the terms' own uncertainty adds."""

    @classmethod
    def of(cls, terms: Fit, design: Floats, study: Ints, intercepts: Floats, weights: Floats) -> "StudyFit":
        """`weights` are each patient's share of the information on their study's intercept."""
        add = summing(study, len(intercepts))
        information = add @ weights
        means = ratio(add @ (design * weights[:, None]), information[:, None])
        variances = 1 / np.where(information > 0, information, np.nan) + np.vecdot(means @ terms.covariance(), means)
        return cls(terms, intercepts + 0 * variances, variances)


def fit_logistic_by_study(
    terms: Floats, event: Floats, study: Ints, centre: Ints, start: Floats | None = None
) -> StudyFit:
    """`terms` has patients down. Studies are numbered from 0."""
    ones = np.ones((len(event), 1))
    fit = StratifiedLogistic(terms, event, centre, ones[:, 0]).fit(ones, start)
    index = terms @ np.nan_to_num(fit.estimates).T
    at = StratifiedLogistic(index, event, study, ones[:, 0]).profile(ones[:1], ones)
    intercepts = at.intercepts[:, 0] - np.bincount(study, index[:, 0]) / np.bincount(study)
    return StudyFit.of(fit, terms, study, intercepts, at.variances[:, 0])
