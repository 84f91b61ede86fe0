"""Patients sorted by score, with those who are alike merged. All that does not depend on weights is built once here."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
from scipy import sparse

from ..core.arrays import Floats, Ints
from ..core.lazy import lazy
from .censoring import WeightedFollowUp, cox_model, observe
from .cox import Cox
from .follow_up import FollowUp, Observed
from .outcome import COMPETING, Outcome
from .pairs import Pairs
from .projection import Projection
from .stratified_logistic import StratifiedLogistic
from .sums import dense_rank, merge_alike, summing

# Scores this close are ties: otherwise the order of summation would move c.
TIE_DECIMALS = 10


@dataclass(frozen=True, eq=False)
class Line:
    """Turns a score into a linear predictor. It holds one line, or one for each column of weights. Factors are > 0."""

    shift: Floats
    factor: Floats

    @classmethod
    def of(cls, shift: float = 0.0, factor: float = 1.0) -> "Line":
        return cls(np.array([shift], float), np.array([factor], float))

    def __call__(self, score: Floats) -> Floats:
        return self.shift + self.factor * score[:, None]


AS_IT_IS = Line.of()


class Risks:
    """The cells' risks under one line."""

    def __init__(self, risk: Floats, event: Floats) -> None:
        self.risk, self._event = risk, event

    @lazy
    def spared(self) -> Floats:
        return 1 - self.risk

    @lazy
    def squared_errors(self) -> Floats:
        return (self._event[:, None] - self.risk) ** 2


@dataclass(frozen=True, eq=False)
class HeldBaseline:
    """log H(t) = `log_hazard` + `index`, at each patient's own time."""

    log_hazard: Floats
    index: Floats

    def __getitem__(self, rows: Ints) -> "HeldBaseline":
        return HeldBaseline(self.log_hazard[rows], self.index[rows])


class Cells:
    def __init__(
        self,
        score: Floats,
        outcome: Outcome,
        strata: Ints | None = None,
        baseline: HeldBaseline | None = None,
        *,
        points: Floats | None = None,
        counts: Floats | None = None,
    ) -> None:
        """With `strata`, c statistics and slopes compare patients only within a stratum.

        `points` order the patients whom a risk table gives one risk. `counts` are the patients in each row.
        """
        score = np.round(score, TIE_DECIMALS)
        traits = [trait for trait in (score, points, *outcome.traits(), strata) if trait is not None]
        self.cell_of, members = merge_alike(traits + ([baseline.log_hazard] if baseline else []))
        self.score, self.outcome = score[members], outcome[members]
        self.strata = None if strata is None else strata[members]
        self.baseline = baseline[members] if baseline else None
        self.counts = np.bincount(self.cell_of, counts).astype(float)[:, None]
        rises = self.score[1:] != self.score[:-1]
        self.rank = np.cumsum(np.append(0, rises))
        # The order that the measures of ranking use.
        self.place = self.rank if points is None else np.cumsum(np.append(0, rises | (np.diff(points[members]) != 0)))
        self.distinct = int(self.rank[-1]) + 1
        # Risks of exactly 0 or 1 have no linear predictor. Sorting has put them at the two ends.
        self.finite = slice(int(self.score.searchsorted(-np.inf, "right")), int(self.score.searchsorted(np.inf)))
        self.observed: Observed = observe(self.outcome, self.counts[:, 0])
        self._projections: dict[float, Projection] = {}
        self._risks: WeakKeyDictionary[Line, Risks] = WeakKeyDictionary()

    def __len__(self) -> int:
        return len(self.score)

    @property
    def follow_up(self) -> FollowUp:
        assert isinstance(self.observed, FollowUp)
        return self.observed

    @property
    def is_weighted(self) -> bool:
        """Whether G differs between the patients, so that censoring weights take the place of life tables."""
        return isinstance(self.observed, WeightedFollowUp)

    @property
    def extreme_patients(self) -> int:
        """How many have a risk of exactly 0 or 1."""
        return int(self.counts.sum() - self.counts[self.finite].sum())

    def under(self, line: Line) -> Risks:
        """Kept for as long as the line is, since every batch of resamples asks."""
        if line not in self._risks:
            self._risks[line] = Risks(self.outcome.link.risk(line(self.score)), self.observed.event)
        return self._risks[line]

    def only_finite(self, weights: Floats) -> Floats:
        if self.finite == slice(0, len(self)):
            return weights
        kept = np.zeros_like(weights)
        kept[self.finite] = weights[self.finite]
        return kept

    @lazy
    def first_of_each_rank(self) -> Ints | slice:
        return slice(None) if self.distinct == len(self) else np.flatnonzero(np.diff(self.rank, prepend=-1))

    @lazy
    def bounded_score(self) -> Floats:
        """Infinite scores become the nearest finite one, for use with `only_finite` weights."""
        inside = self.score[self.finite]
        return np.clip(self.score, inside[0], inside[-1]) if len(inside) else np.zeros(len(self))

    @lazy
    def centred_score(self) -> Floats:
        return self.bounded_score - self.mean_score

    @lazy
    def mean_score(self) -> float:
        return float(self.bounded_score.mean())

    @lazy
    def likely_slope(self) -> float:
        """Where a fit starts: at 1 unless the score is too spread out to be a linear predictor."""
        return float(self.bounded_score.std() < 2)

    @lazy
    def score_steps(self) -> Floats:
        return np.diff(self.bounded_score)

    @lazy
    def event_moments(self) -> Floats:
        """The event, and the event times the centred score: all that a calibration line needs of the outcome."""
        return np.stack([self.observed.event, self.observed.event * self.centred_score])

    @lazy
    def panel_width(self) -> float:
        """Risk is smooth enough across it for sums over the nodes to be right to about 1e-9."""
        return min(1.0 if self.outcome.time_to_event else 2.0, 2 * float(self.bounded_score.std())) or 1.0

    def projection(self, steepness: float = 1.0) -> Projection:
        """For functions of the score times at most `steepness`."""
        # Under a very shallow line, as from a score in the thousands, panels widen: there would be too many.
        needed = max(min(steepness, 1), steepness * self.panel_width / 2.5)
        width = self.panel_width / 2.0 ** int(np.ceil(np.log2(needed)))
        if width not in self._projections:
            self._projections[width] = Projection.of_width(self.bounded_score, width)
        return self._projections[width]

    def sum_by_rank(self, weights: Floats) -> Floats:
        """One row for each distinct score."""
        return weights if self.distinct == len(self) else self._by_rank @ weights

    @lazy
    def _by_rank(self) -> sparse.csc_array:
        return summing(self.rank, self.distinct)

    def sum_by_place(self, weights: Floats) -> Floats:
        return (
            self.sum_by_rank(weights) if self.place is self.rank else summing(self.place, self.place[-1] + 1) @ weights
        )

    @lazy
    def pairs_at_horizon(self) -> Pairs:
        """Those with the event against all the rest."""
        return Pairs(self.place, self.outcome.event, (~self.outcome.event).astype(int), self.strata)

    @lazy
    def pairs_over_time(self) -> Pairs:
        """Each event against those still at risk after it."""
        return Pairs(self.place, self.outcome.event, 2 * self._time_rank + ~self.outcome.event, self.strata)

    @lazy
    def pairs_with_competing(self) -> Pairs:
        """Each event against earlier competing events, which rule the event out for good."""
        return Pairs(self.place, self.outcome.event, -self._time_rank, self.strata, self.outcome.status == COMPETING)

    @lazy
    def _time_rank(self) -> Ints:
        return dense_rank(self.outcome.days)

    @lazy
    def cox(self) -> Cox:
        return cox_model(self.outcome, self.counts[:, 0], self.strata)

    @lazy
    def stratified_logistic(self) -> StratifiedLogistic:
        assert self.strata is not None
        return StratifiedLogistic(self.bounded_score[:, None], self.observed.event, self.strata, self.counts[:, 0])

    @lazy
    def whole_cox(self) -> Cox:
        """With one baseline for all strata."""
        return self.cox if self.strata is None else cox_model(self.outcome, self.counts[:, 0])
