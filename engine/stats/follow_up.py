"""Observed risk and censoring weights, for a matrix of weights. A censoring tied with an event comes after it."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ..core.arrays import Bools, Floats, Ints
from ..core.lazy import lazy
from ..core.progress import checkpoint
from .outcome import Outcome
from .sums import column_blocks, dot, ratio, sum_from_bottom, sum_from_top, summing, total

# There is no observed risk where G at the horizon is under the first and fewer patients than the second remain.
LEAST_FOLLOWED, FEWEST_FOLLOWED = 0.05, 50
# Under this G the observed risk rests on few patients.
SPARSELY_FOLLOWED = 0.2


def enough_followed(share: Floats, remaining: Floats) -> Bools:
    """From G at the horizon, and the patients still followed there."""
    # With nobody left, Kaplan-Meier is 100% whenever the last patient happens to have had the event.
    return (share >= np.where(remaining > 0, LEAST_FOLLOWED, SPARSELY_FOLLOWED)) | (remaining >= FEWEST_FOLLOWED)


class RiskSets:
    """Who is at risk, and who fails, at each distinct time of failure."""

    def __init__(self, days: Floats, failing: Bools, gone_first: Bools | None = None) -> None:
        """Patients who are `gone_first` are not at risk at their own time."""
        self.times = np.unique(days[failing])
        self.faced = np.searchsorted(self.times, days, side="right")
        if gone_first is not None:
            self.faced[gone_first] = np.searchsorted(self.times, days[gone_first], side="left")
        self._leaving = summing(self.faced - 1, len(self.times))
        self.failures = summing(np.where(failing, self.faced - 1, -1), len(self.times))

    def at_risk(self, weights: Floats) -> Floats:
        return sum_from_bottom(self._leaving @ weights)

    def survival(self, weights: Floats) -> Floats:
        """Kaplan-Meier. Row k is the survival after k of the times."""
        survival = np.ones((len(self.times) + 1, weights.shape[1]))
        survival[1:] -= ratio(self.failures @ weights, self.at_risk(weights))
        return np.cumprod(survival, axis=0, dtype=np.float64)


def nelson_aalen(days: Floats, event: Bools, offset: Floats | None = None) -> Floats:
    """The cumulative hazard at each patient's own time. With log relative hazards as offset, Breslow's baseline."""
    sets, ones = RiskSets(days, event), np.ones((len(days), 1))
    at_risk = sets.at_risk(ones if offset is None else np.exp(offset)[:, None])
    return np.append(0.0, np.cumsum(ratio(sets.failures @ ones, at_risk)))[sets.faced]


@dataclass(frozen=True)
class MedianTime:
    """NaN where the curve, or its limit, never falls to a half."""

    days: float
    lower: float
    upper: float


def median_follow_up(days: Floats, status: Ints, critical: float) -> MedianTime:
    """By reverse Kaplan-Meier, with limits from Greenwood's variance of its logarithm."""
    sets, ones = RiskSets(days, status == 0, gone_first=status != 0), np.ones((len(days), 1))
    survival, at_risk, leaving = sets.survival(ones)[1:, 0], sets.at_risk(ones)[:, 0], sets.failures @ ones[:, 0]
    margin = np.exp(critical * np.sqrt(np.cumsum(ratio(leaving, at_risk * (at_risk - leaving)))))

    def halfway(curve: Floats) -> float:
        reached, passed = sets.times[curve <= 0.5 + 1e-9], sets.times[curve < 0.5 - 1e-9]
        # A curve that rests on a half has its median in the middle of that stretch.
        return float(np.mean([*reached[:1], *passed[:1]])) if len(reached) else np.nan

    return MedianTime(halfway(survival), halfway(survival / margin), halfway(survival * margin))


@dataclass(frozen=True)
class Band:
    values: Floats
    variances: Floats


class Observed:
    """A yes-or-no outcome that is known for everyone."""

    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome
        self.event = outcome.event.astype(float)

    def risk(self, weights: Floats) -> Floats:
        return dot(self.event, weights) / total(weights)

    def risk_variance(self, weights: Floats) -> Floats:
        risk = self.risk(weights)
        return risk * (1 - risk) / total(weights)

    def risk_by_group(self, counts: Floats, group: Ints, groups: int) -> Band:
        size = np.bincount(group, counts, groups)
        risk = np.bincount(group, counts * self.event, groups) / size
        return Band(risk, risk * (1 - risk) / size)

    def known(self, weights: Floats) -> Floats:
        """Weights under which the patients of known outcome stand for all."""
        return weights

    def with_a_risk(self, weights: Floats) -> Floats:
        """Without the patients of studies that have no observed risk."""
        return weights


class LifeTable:
    """Kaplan-Meier, or Aalen-Johansen where there is a competing event. Times run down, and sets of patients across."""

    def __init__(self, leaving: Floats, at_horizon: Floats) -> None:
        """`leaving` holds, by time, those censored, those with the event, and any with a competing one."""
        self._events, self._competing, self._at_horizon = leaving[1], len(leaving) > 2, at_horizon
        self._endings = leaving[1] + leaving[2] if self._competing else leaving[1]
        self._at_risk = sum_from_bottom(leaving[0] + self._endings)
        self._surviving = 1 - ratio(self._endings, self._at_risk)

    @lazy
    def _survival(self) -> Floats:
        return np.cumprod(np.vstack([np.ones_like(self._at_horizon), self._surviving]), axis=0, dtype=np.float64)

    @lazy
    def incidence(self) -> Floats:
        """Row k is the risk after k of the times."""
        if not self._competing:
            return 1 - self._survival
        steps = self._survival[:-1] * ratio(self._events, self._at_risk)
        return sum_from_top(np.vstack([np.zeros_like(self._at_horizon), steps]))

    @property
    def risk(self) -> Floats:
        """NaN where follow-up ends before the horizon with patients still free of events."""
        survival = np.prod(self._surviving, axis=0)
        risk = self.incidence[-1] if self._competing else 1 - survival
        return np.where((self._at_horizon > 0) | (survival < 1e-12), risk, np.nan)

    @property
    def variance(self) -> Floats:
        """Aalen's, by the delta method. It is Greenwood's where nothing competes."""
        at_risk, events, endings, before = self._at_risk, self._events, self._endings, self._survival[:-1]
        to_come = self.incidence[-1] - self.incidence[1:]
        terms = to_come**2 * ratio(endings, at_risk * (at_risk - endings))
        hazard_share = before * ratio(events, at_risk**2)
        terms += hazard_share * (before * ratio(at_risk - events, at_risk) - 2 * to_come)
        return np.maximum(total(terms), 0)


class FollowUp(Observed):
    """An outcome over time, with one G for all the patients."""

    def __init__(self, outcome: Outcome, counts: Floats | None = None, *, has_risk: bool = True) -> None:
        """`counts` are the real patients that each row stands for. Without `has_risk` there is known to be none."""
        super().__init__(outcome)
        self._counts = np.ones(len(outcome)) if counts is None else counts
        self._may_have_risk = has_risk
        self.times = np.unique(outcome.days[outcome.status > 0])
        self._shape = (2 + outcome.has_competing, len(self.times) + 1)
        # Each patient's line in a life table. The first line of each state is for leaving before any event.
        self._line = outcome.status.astype(np.intp) * self._shape[1] + self.times.searchsorted(outcome.days, "right")
        self._at_horizon = outcome.reached.astype(float)
        self._adders: dict[int, sparse.csc_array] = {}

    @lazy
    def losses(self) -> RiskSets:
        return RiskSets(self.outcome.days, self.outcome.lost, gone_first=self.outcome.status > 0)

    @lazy
    def still_followed(self) -> Floats:
        """G at the horizon, for each row."""
        return np.full(len(self.outcome), self.losses.survival(self._counts[:, None])[-1, 0])

    @lazy
    def counted(self) -> Bools:
        """The rows whose study has an observed risk."""
        return enough_followed(self.still_followed, self._counts @ self._at_horizon) & self._may_have_risk

    @lazy
    def has_risk(self) -> bool:
        return bool(self.counted.any())

    def table(self, weights: Floats, first: int = 0) -> LifeTable:
        """Of the patients from row `first` on."""
        if first not in self._adders:
            self._adders[first] = summing(self._line[first:], self._shape[0] * self._shape[1])
        leaving = (self._adders[first] @ weights[first:]).reshape(*self._shape, -1)
        return LifeTable(leaving[:, 1:], dot(self._at_horizon[first:], weights[first:]))

    def table_by_group(self, counts: Floats, group: Ints, groups: int, *, and_above: bool = False) -> LifeTable:
        """With `and_above`, each group takes in all the later ones."""
        size = self._shape[0] * self._shape[1] * groups
        leaving = np.bincount(self._line * groups + group, counts, size).reshape(*self._shape, groups)[:, 1:]
        sums = [np.asarray(each, float) for each in (leaving, np.bincount(group, counts * self._at_horizon, groups))]
        for each in sums if and_above else ():
            for lower in reversed(range(groups - 1)):
                each[..., lower] += each[..., lower + 1]
        return LifeTable(*sums)

    def risk(self, weights: Floats) -> Floats:
        return self.table(weights).risk if self.has_risk else np.full(weights.shape[1], np.nan)

    def risk_variance(self, weights: Floats) -> Floats:
        return self.table(weights).variance

    def risk_by_group(self, counts: Floats, group: Ints, groups: int) -> Band:
        table = self.table_by_group(counts, group, groups)
        size, known = (np.bincount(group, counts * each, groups) for each in (1, ~self.outcome.lost))
        # As in `enough_followed`, one last event does not make a group's risk 100%.
        guessed = (np.bincount(group, counts * self._at_horizon, groups) == 0) & (known < size / 2)
        return Band(np.where(guessed | (not self.has_risk), np.nan, table.risk), table.variance)

    def incidence_by_group(self, counts: Floats, group: Ints, groups: int) -> Floats:
        """Row k is each group's risk after k of the times."""
        return self.table_by_group(counts, group, groups).incidence

    def risk_from(self, counts: Floats, firsts: Ints) -> Floats:
        """Among the patients from each of these rows on."""
        distinct, which = np.unique(firsts, return_inverse=True)
        risks = []
        for block in column_blocks(2 * len(self.times), len(distinct), narrowest=1):
            checkpoint()
            # Group 0 is for the patients before the first of the rows.
            group = np.repeat(np.arange(len(distinct[block]) + 1), np.diff([0, *distinct[block], len(counts)]))
            risks.append(self.table_by_group(counts, group, len(distinct[block]) + 1, and_above=True).risk[1:])
        return np.concatenate(risks)[which]

    def inverse_censoring(self, weights: Floats) -> Floats:
        """1/G, where G is the Kaplan-Meier of censoring. Row k holds after k of `losses.times`."""
        return ratio(np.ones((1, 1)), self.losses.survival(weights))

    @lazy
    def _weight_row(self) -> Ints:
        return np.where(self.outcome.lost, len(self.losses.times) + 1, self.losses.faced)

    def inverse_at_own_time(self, weights: Floats) -> Floats:
        """1/G just before each patient's event, or at the end of their follow-up."""
        return self.inverse_censoring(weights)[self.losses.faced]

    def known(self, weights: Floats) -> Floats:
        known = np.vstack([self.inverse_censoring(weights), np.zeros(weights.shape[1])]).take(self._weight_row, axis=0)
        known *= weights
        return known
