"""Inverse probability of censoring weights, where G differs between studies or with the predicted risk.

G is the probability of still being followed. With one G for everyone these weights give exactly Kaplan-Meier, and the
life tables of `FollowUp` serve.
"""

from dataclasses import replace

import numpy as np
from scipy import special

from ..core.arrays import Bools, Floats, Ints
from .cox import Cox
from .follow_up import Band, FollowUp, Observed, enough_followed
from .meta.univariate import random_effects_mean
from .outcome import Outcome
from .sums import dense_rank, dot, ratio, rows_by_group, sum_by_group, sum_from_bottom, sum_from_top, summing, total

# A study with fewer patients cannot estimate a G of its own, and shares one with the others like it.
FEWEST_FOR_OWN_CENSORING = 30
# The P value under which censoring is taken to depend on the predicted risk.
DEPENDENCE_SIGNIFICANCE = 0.01
_FEWEST_LOSSES_TO_TEST = 10


def censoring_strata(outcome: Outcome, counts: Floats | None = None) -> Ints:
    """Patients who share a G have the same number, from 0."""
    if outcome.study is None:
        return np.zeros(len(outcome), np.intp)
    alone = np.bincount(outcome.study, counts)[outcome.study] >= FEWEST_FOR_OWN_CENSORING
    return dense_rank(np.where(alone, outcome.study.astype(np.intp) + 1, 0))


class WeightedFollowUp(FollowUp):
    """A patient of known outcome weighs 1/G just before their event or the horizon.

    In stratum s, G(t) = exp(-r·Λs(t)), where r is the patient's `loss_ratio`. At a time with d losses among Y at risk,
    Λs rises by -log(1 - d/Y) over the mean r of those Y: Breslow's estimate, in the form that is Kaplan-Meier's when
    every r is 1. The risk is then the mean of the strata's Kaplan-Meier risks, weighted by their patients.
    """

    def __init__(self, outcome: Outcome, counts: Floats, strata: Ints) -> None:
        super().__init__(outcome, counts)
        self.strata = strata
        # A censoring tied with an event comes after it.
        span = 2 * len(outcome) + 2
        moment = strata * span + 2 * dense_rank(outcome.days) + (outcome.status == 0)
        times = np.unique(moment[outcome.lost])
        self._first, self._end = (np.searchsorted(times // span, times // span, side) for side in ("left", "right"))
        last = np.searchsorted(times, moment, side="right") - 1
        # Each patient's last time of loss in their own stratum, or -1.
        self._last = np.where(np.append(times // span, -1)[last] == strata, last, -1)
        self._leaving = summing(self._last, len(times))
        self._lost = summing(np.where(outcome.lost, self._last, -1), len(times))

        at_risk, lost = self._at_risk(counts[:, None])[:, 0], self._lost @ counts
        staying = np.ones(strata.max() + 1)
        np.multiply.at(staying, times // span, 1 - lost / at_risk)
        self.still_followed = staying[strata]
        self.counted = enough_followed(staying, sum_by_group(strata, counts * outcome.reached))[strata]

    def _at_risk(self, weights: Floats) -> Floats:
        sums = sum_from_bottom(self._leaving @ weights)
        return np.asarray(sums - np.vstack([sums, np.zeros(sums.shape[1])])[self._end])

    def _at_own_time(self, steps: Floats) -> Floats:
        """For each patient, the sum of the steps at the times of loss that they faced."""
        sums = sum_from_top(steps)
        zeros = np.zeros(sums.shape[1])
        return np.vstack([sums - np.vstack([zeros, sums])[self._first], zeros]).take(self._last, axis=0)

    def inverse_at_own_time(self, weights: Floats) -> Floats:
        at_risk, relative = self._at_risk(weights), self.outcome.loss_ratio
        steps = -np.log1p(-np.minimum(ratio(self._lost @ weights, at_risk), 1 - 1e-12))
        if relative is None:
            return np.exp(self._at_own_time(steps))
        hazard = self._at_own_time(steps * ratio(at_risk, self._at_risk(weights * relative[:, None])))
        return np.asarray(np.exp(np.minimum(hazard * relative[:, None], 30)))

    def with_a_risk(self, weights: Floats) -> Floats:
        return weights if self.counted.all() else weights * self.counted[:, None]

    def known(self, weights: Floats) -> Floats:
        known = self.inverse_at_own_time(weights)
        known *= weights
        known *= (self.counted & ~self.outcome.lost)[:, None]
        return known

    def risk(self, weights: Floats) -> Floats:
        return np.minimum(dot(self.event, self.known(weights)) / dot(self.counted.astype(float), weights), 1)

    def risk_variance(self, weights: Floats) -> Floats:
        """By the infinitesimal jackknife within strata, which is Greenwood's when every r is 1. Takes one column."""
        relative = 1.0 if self.outcome.loss_ratio is None else self.outcome.loss_ratio[:, None]
        events = self.known(weights) * self.event[:, None]
        lost, exposed = self._lost @ weights, self._at_risk(weights * relative)
        # What one more loss at each time would add to the weight of the events after it.
        passed_on = ratio(self._at_risk(events * relative), exposed * (1 - ratio(lost, self._at_risk(weights))))
        influence = ratio(events, weights) - relative * self._at_own_time(passed_on * ratio(lost, exposed))
        influence = (influence + self._lost.T @ passed_on)[:, 0]
        counts = self.with_a_risk(weights)[:, 0]
        influence -= ratio(sum_by_group(self.strata, counts * influence), sum_by_group(self.strata, counts))[
            self.strata
        ]
        return np.array([counts @ influence**2 / counts.sum() ** 2])

    def risk_by_group(self, counts: Floats, group: Ints, groups: int) -> Band:
        known = self.known(counts[:, None])[:, 0]
        size = sum_by_group(group, known, groups)
        risk = sum_by_group(group, known * self.event, groups) / size
        squares = sum_by_group(group, ratio((known * (self.event - risk[group])) ** 2, counts), groups)
        # Only the events of a group in which nobody reached the horizon have a known outcome.
        survivors = sum_by_group(group, known * (self.outcome.status == 0), groups)
        unknown = (survivors == 0) & (sum_by_group(group, counts * np.where(self.outcome.lost, 1, -1), groups) > 0)
        return Band(np.where(unknown, np.nan, risk), squares / size**2)

    def incidence_by_group(self, counts: Floats, group: Ints, groups: int) -> Floats:
        known, lines = self.known(counts[:, None])[:, 0], len(self.times) + 1
        place = self.times.searchsorted(self.outcome.days, "right") * groups + group
        events = sum_by_group(place, known * self.event, lines * groups).reshape(lines, groups)
        return ratio(sum_from_top(events), sum_by_group(group, known, groups))


def observe(outcome: Outcome, counts: Floats | None = None) -> Observed:
    """`counts` are the patients that each row stands for."""
    counts = np.ones(len(outcome)) if counts is None else counts
    if not outcome.lost.any():
        return FollowUp(outcome, counts) if outcome.time_to_event else Observed(outcome)
    strata = censoring_strata(outcome, counts)
    if not strata.any() and (outcome.loss_ratio is None or np.ptp(outcome.loss_ratio) == 0):
        return FollowUp(outcome, counts)
    weighted = WeightedFollowUp(outcome, counts, strata)
    return weighted if weighted.has_risk else FollowUp(outcome, counts, has_risk=False)


def cox_model(outcome: Outcome, counts: Floats, strata: Ints | None = None) -> Cox:
    """Fine and Gray's weights take each study's own G where the baseline is each study's own too."""
    if strata is None or not (outcome.has_competing and outcome.lost.any()):
        return Cox(FollowUp(outcome, counts), strata)
    return Cox(WeightedFollowUp(replace(outcome, loss_ratio=None), counts, censoring_strata(outcome, counts)), strata)


def with_censoring(outcome: Outcome, study: Ints | None, score: Floats) -> Outcome:
    """The outcome with what its censoring depends on: the study and, where that is clear, the model's score.

    Each stratum has a Cox model of loss on the score. If their coefficients differ from 0, on average or jointly, each
    is shrunk towards their random-effects mean. They are then held fixed in resamples, which is slightly conservative.
    """
    if not outcome.lost.any():
        return outcome
    outcome, finite = replace(outcome, study=study, loss_ratio=None), score[np.isfinite(score)]
    if not (len(finite) and np.ptp(finite)):
        return outcome
    strata, score = censoring_strata(outcome), np.clip(score, finite.min(), finite.max())
    score = (score - (sum_by_group(strata, score) / np.bincount(strata))[strata]) / finite.std()
    values, variances = np.array([_loss_on_score(outcome[rows], score[rows]) for rows in rows_by_group(strata)]).T
    fitted: Bools = np.isfinite(values)
    if not (fitted.any() and _differ_from_zero(values[fitted], variances[fitted])):
        return outcome
    pooled = random_effects_mean(values[fitted], variances[fitted])
    own = pooled.tau_squared / (pooled.tau_squared + variances) * (values - pooled.mean)
    return replace(outcome, loss_ratio=np.exp((pooled.mean + np.nan_to_num(own))[strata] * score))


def _loss_on_score(outcome: Outcome, score: Floats) -> tuple[float, float]:
    """The coefficient and its variance, or NaN."""
    if outcome.lost.sum() < _FEWEST_LOSSES_TO_TEST:
        return np.nan, np.nan
    order = 2.0 * dense_rank(outcome.days) + (outcome.status == 0)
    ones = np.ones((len(outcome), 1))
    fit = Cox(FollowUp(Outcome.followed(outcome.lost.astype(np.int8), order, order.max()))).fit(score[:, None], ones)
    return fit.estimates.item(), fit.covariance().item()


def _differ_from_zero(values: Floats, variances: Floats) -> bool:
    on_average = special.chdtrc(1, (values / variances).sum() ** 2 / (1 / variances).sum())
    jointly = special.chdtrc(len(values), (values**2 / variances).sum())
    return bool(min(on_average, jointly) < DEPENDENCE_SIGNIFICANCE)


def kish_size(known: Floats, counts: Floats) -> float:
    """The unweighted patients that these weights are worth: (Σw)² / Σw². Takes one column."""
    return ratio(total(known) ** 2, total(ratio(known**2, counts))).item()
