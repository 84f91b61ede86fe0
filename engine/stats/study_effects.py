"""The level, slope and c statistic of a score in each of several studies, by one-stage random-effects models."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ..core.arrays import Bools, Floats, Ints
from ..core.lazy import lazy
from .cells import Cells
from .censoring import kish_size, observe
from .follow_up import FollowUp
from .links import LOGIT
from .meta.one_stage import OneStage, Tabulated, Working, fit_one_stage
from .outcome import Outcome
from .rubin import average
from .sums import column_blocks, ratio, rows_by_group, sum_by_group, summing

# Where each likelihood is tabulated: shifts of the linear predictor, effects of one SD of the score, and logits of c.
_SHIFTS, _EFFECTS, _LOGITS = np.linspace(-8, 8, 65), np.linspace(-2.5, 2.5, 17), np.linspace(-5, 6, 45)
_BIN = 0.02
# The events that the whole data's design effect is worth beside a study's own.
_EVENTS_BEHIND_DESIGN_EFFECT = 30
# Papers find c and the slope to correlate at 0.85 to 0.98 within a study. A joint fit is unstable near 1.
_MOST_CORRELATION = 0.9


@dataclass(frozen=True, eq=False)
class StudyScores:
    """One imputation's patients."""

    outcome: Outcome
    score: Floats
    study: Ints
    """From 0."""
    centre: Ints
    """Patients are compared only within one. A study is one centre, or several tiny ones."""
    studies: int
    points: Floats | None = None
    imputed_together: Bools | bool = False
    """For each study."""

    @lazy
    def cells(self) -> Cells:
        return Cells(self.score, self.outcome, self.centre, points=self.points)

    @lazy
    def by_study(self) -> sparse.csc_array:
        """Adds the cells up."""
        study = np.empty(len(self.cells), np.intp)
        study[self.cells.cell_of] = self.study
        return summing(study, self.studies)


@dataclass(frozen=True, eq=False)
class Level:
    citl: OneStage
    log_oe: Working


def level_gradients(part: StudyScores, shifts: Floats) -> tuple[Floats, Floats]:
    """For each study and shift of the score: the derivative of the log-likelihood, and the events expected.

    With O events and E(a) = Σp at shift a, it is (O - E)·E'/V, where V = Σp(1 - p). That is the logistic likelihood's
    own. Under censoring it is a quasi-likelihood: O is n times the observed risk, and V gains what censoring costs.
    """
    outcome, ones = part.outcome, np.ones((len(part.study), 1))
    observed, link = observe(outcome), outcome.link
    known = observed.known(ones)[:, 0] * (not isinstance(observed, FollowUp) or observed.has_risk)
    counted = observed.with_a_risk(ones)[:, 0] * known.any()
    weights = counted if outcome.time_to_event else known
    position = np.clip(part.score, -30, 30) / _BIN
    below = np.floor(position)
    first, above = int(below.min()), position - below
    places = (np.tile(part.study, 2), np.concatenate([below, below + 1]).astype(np.intp) - first)
    # Each patient is shared between the two nearest points of a fine grid of scores.
    binned = sparse.csr_array(
        (np.concatenate([weights * (1 - above), weights * above]), places), (part.studies, places[1].max() + 1)
    )
    risk = link.risk((first + np.arange(binned.shape[1]))[:, None] * _BIN + shifts)
    expected, variance = binned @ risk, binned @ (risk * (1 - risk))
    if outcome.lost.any():
        size = sum_by_group(part.study, counted, part.studies)[:, None]
        variance += (_design_effects(part)[:, None] - 1) * np.maximum(expected * (1 - ratio(expected, size)), 0)
    events = sum_by_group(part.study, known * observed.event, part.studies)[:, None]
    return (events - expected) * ratio(binned @ link.gradient(risk), variance), expected


def _design_effects(part: StudyScores) -> Floats:
    """Greenwood's variance of each study's risk over the binomial one, shrunk towards that of them all."""

    def effect(outcome: Outcome) -> float:
        observed, ones = observe(outcome), np.ones((len(outcome), 1))
        risk, size = observed.risk(ones), observed.with_a_risk(ones).sum()
        return float(np.fmax(ratio(observed.risk_variance(ones) * size, risk * (1 - risk)), 1).item())

    effects = np.full(part.studies, effect(part.outcome))
    for study, rows in enumerate(rows_by_group(part.study, part.studies)):
        if (events := part.outcome.event[rows].sum()) >= 10:
            effects[study] += (
                (effect(part.outcome[rows]) - effects[study]) * events / (events + _EVENTS_BEHIND_DESIGN_EFFECT)
            )
    return effects


def shifts_around(part: StudyScores) -> Floats:
    """A grid about the shift that the patients need together."""
    link, rate = part.outcome.link, np.clip(part.outcome.event.mean(), 1e-6, 1 - 1e-6)
    centre = link.predictor(rate) - link.predictor(np.clip(link.risk(part.score).mean(), 1e-9, 1 - 1e-9))
    return np.asarray(centre + _SHIFTS)


def fit_level(parts: Sequence[StudyScores]) -> Level | None:
    """A random intercept, with the score as an offset."""
    shifts = shifts_around(parts[0])
    with np.errstate(all="ignore"):
        gradients, expected = np.array([level_gradients(part, np.append(shifts, 0)) for part in parts]).swapaxes(0, 1)
        fit = fit_one_stage(shifts, gradients[..., :-1], parts[0].imputed_together)
        log_expected = np.log(np.maximum(average(expected), 1e-300))
        return Level(fit, fit.of(Tabulated(shifts, log_expected[:, :-1] - log_expected[:, -1:]))) if fit else None


def fit_slope(parts: Sequence[StudyScores]) -> Working | None:
    """A random slope, with each centre's intercept or baseline conditioned out.

    A random intercept in its place would let a study's mean score explain its level, and so bias the slope.
    """
    first = parts[0].cells
    with np.errstate(all="ignore"):
        spread, weights = float(np.sqrt(np.average(_centred(first) ** 2, weights=first.counts[:, 0]))), _weights(first)
        if not spread > 1e-9:
            return None
        model = first.cox.fit(_centred(first)[:, None], weights) if first.outcome.time_to_event else None
        together = (model or first.stratified_logistic.fit(weights)).estimates.item()
        if np.isnan(together):
            return None
        grid = together * spread + _EFFECTS
        gradients = np.array([_slope_gradients(part, grid / spread) / spread for part in parts])
        fit = fit_one_stage(grid, gradients, parts[0].imputed_together)
    return fit.working.scaled(1 / spread) if fit else None


def _centred(cells: Cells) -> Floats:
    """The score less its centre's mean."""
    return np.ravel(cells.stratified_logistic.design)


def _weights(cells: Cells) -> Floats:
    """Censoring weights are scaled to the patients that they are worth."""
    if cells.outcome.time_to_event:
        return cells.only_finite(cells.counts)
    known = cells.observed.known(cells.counts) * np.isfinite(cells.observed.risk(cells.counts))
    return cells.only_finite(ratio(known * kish_size(known, cells.counts), known.sum()))


def _slope_gradients(part: StudyScores, slopes: Floats) -> Floats:
    cells, blocks = part.cells, []
    score, weights = _centred(cells), _weights(cells)
    for block in column_blocks(len(cells), len(slopes), narrowest=1):
        if cells.outcome.time_to_event:
            residuals = cells.cox.residuals(score, slopes[block], weights)
        else:
            residuals = cells.stratified_logistic.profile(slopes[block, None], weights).residuals
        blocks.append(part.by_study @ (residuals * score[:, None]))
    # A score far out can overflow at the grid's ends, where the derivative has long been flat.
    return np.asarray(np.nan_to_num(np.hstack(blocks), posinf=0, neginf=0))


@dataclass(frozen=True, eq=False)
class Concordance:
    logit_c: Working
    correlation: float
    """With the slope, within a study."""


def fit_concordance(parts: Sequence[StudyScores]) -> Concordance | None:
    """A random logit of c. A study's c counts as a proportion of the trials that give it Newcombe's variance."""
    with np.errstate(all="ignore"):
        counted = [_concordance(part) for part in parts]
        gradients = [trials[:, None] * (c[:, None] - LOGIT.risk(_LOGITS)) for c, trials, _ in counted]
        fit = fit_one_stage(_LOGITS, np.array(gradients), parts[0].imputed_together)
    return Concordance(fit.working, counted[0][2]) if fit else None


def _concordance(part: StudyScores) -> tuple[Floats, Floats, float]:
    """Each study's c and its trials, and the correlation over the events of what they add to c and to the slope."""
    cells, over_time = part.cells, part.cells.outcome.time_to_event
    event = cells.outcome.event
    weights = cells.counts if over_time else cells.observed.known(cells.counts)
    weights = weights * (over_time or np.isfinite(cells.observed.risk(cells.counts)))
    pairs = (cells.pairs_over_time if over_time else cells.pairs_at_horizon).for_each_case(weights)
    if over_time and cells.outcome.has_competing:
        pairs += cells.pairs_with_competing.for_each_case(weights)
    add, cases, counts = part.by_study[:, np.flatnonzero(event)], weights[event], cells.counts[event]
    concordant, comparable = (add @ (cases * each)[:, 0] for each in (pairs.concordant, pairs.comparable))
    per_event = ratio(add @ ((cases * pairs.comparable) ** 2 / counts)[:, 0], comparable**2)
    # Over time, patients are compared again and again, and only the events' own sampling matters.
    per_other = 0 * per_event if over_time else ratio(add @ cases[:, 0], comparable)
    c, compared = ratio(concordant, comparable), comparable > 0
    mean = ratio(ratio(c, per_event + per_other).sum(), ratio(compared, per_event + per_other).sum())
    spread = (1 - mean) / (2 - mean) + mean / (1 + mean)
    trials = ratio(compared, spread / 2 * (per_event + per_other) + (1 - spread) * per_event * per_other)
    both = (
        np.cov(
            ratio(pairs.concordant, pairs.comparable)[:, 0],
            _centred(cells)[event],
            aweights=(cases * (pairs.comparable > 0))[:, 0] + 1e-12,
            ddof=0,
        )
        if event.any()
        else np.zeros((2, 2))
    )
    return c, trials, float(np.clip(ratio(both[0, 1], np.sqrt(both[0, 0] * both[1, 1])), 0, _MOST_CORRELATION))
