"""Each fast algorithm beside its definition, on small cases full of ties."""

import numpy as np
import pytest
from scipy.special import expit

from engine.analysis.plan import Options
from engine.analysis.scoring import Request, measures_on, usable
from engine.stats.cells import Cells, HeldBaseline, Line
from engine.stats.outcome import Outcome
from engine.stats.sums import sum_from_bottom, sum_from_top
from tests.support.patients import binary_patients, followed_patients, measured

SEEDS = range(6)


def concordance(score, pair_weights):
    higher = np.sign(score[:, None] - score) / 2 + 0.5
    return (pair_weights * higher).sum() / pair_weights.sum()


def not_censored_before(outcome):
    """G(T-) for each patient."""
    days, lost = outcome.days, outcome.lost
    g = np.ones(len(days))
    for time in np.unique(days[lost]):
        leaving = (lost & (days == time)).sum()
        g[days > time] *= 1 - leaving / ((days > time) | ((days == time) & (outcome.status == 0))).sum()
    return g


def incidence(outcome):
    survival, risk = 1.0, 0.0
    for time in np.unique(outcome.days):
        at_risk, now = (outcome.days >= time).sum(), outcome.days == time
        risk += survival * (now & outcome.event).sum() / at_risk
        survival *= 1 - (now & (outcome.status > 0)).sum() / at_risk
    return risk


@pytest.mark.parametrize("seed", SEEDS)
def test_binary_pairs(seed):
    score, outcome = binary_patients(60, seed, decimals=0)
    y, p, strata = outcome.event, expit(score), np.arange(60) % 3
    found = measured(score, outcome, ["c", "mbc"])
    assert found["c"] == pytest.approx(concordance(score, np.outer(y, ~y)), abs=1e-12)
    assert found["mbc"] == pytest.approx(concordance(score, np.outer(p, 1 - p) * (1 - np.eye(60))), abs=1e-12)
    within = np.outer(y, ~y) * (strata[:, None] == strata)
    assert measured(score, outcome, ["c"], strata)["c"] == pytest.approx(concordance(score, within), abs=1e-12)


@pytest.mark.parametrize("competing", [False, True])
@pytest.mark.parametrize("seed", SEEDS)
def test_pairs_over_time(seed, competing):
    score, outcome = followed_patients(80, seed, tied=True, competing=competing)
    days, event, g, strata = outcome.days, outcome.event, not_censored_before(outcome), np.arange(80) % 3
    later = event[:, None] & ((days > days[:, None]) | ((days == days[:, None]) & ~event))
    ruled_out = event[:, None] & (outcome.status == 2) & (days < days[:, None])
    known, risk = ~outcome.lost / g, 1 - np.exp(-np.exp(score))
    expected = {
        "c": concordance(score, later | ruled_out),
        "uno_c": concordance(score, later / g[:, None] ** 2 + ruled_out / np.outer(g, g)),
        "auc_t": concordance(score, np.outer(known * event, known * ~event)),
        "brier": np.mean(known * (event - risk) ** 2),
        "observed": incidence(outcome),
    }
    assert measured(score, outcome, expected) == pytest.approx(expected, abs=1e-10)
    within = (later | ruled_out) * (strata[:, None] == strata)
    assert measured(score, outcome, ["c"], strata)["c"] == pytest.approx(concordance(score, within), abs=1e-12)


@pytest.mark.parametrize(
    ("n", "spread", "decimals"), [(40, 1, 1), (1500, 1, 9), (1500, 4, 9), (1500, 0.05, 9), (1500, 2, 1)]
)
def test_gonen_heller(n, spread, decimals):
    score, outcome = followed_patients(n, 1)
    score = (score * spread).round(decimals)
    chance, others, spared = expit(np.abs(score[:, None] - score)), 1 - np.eye(n), np.exp(-np.exp(score))
    expected = {
        "mbc": np.average(chance, weights=others),
        "mbc_t": np.average(chance, weights=others * (1 - np.outer(spared, spared))),
    }
    assert measured(score, outcome, expected) == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("seed", SEEDS)
def test_net_benefit_and_accuracy(seed):
    score, outcome = binary_patients(80, seed, decimals=1)
    y, treated = outcome.event, expit(score) >= 0.3
    benefit = np.mean(treated & y) - np.mean(treated & ~y) * 0.3 / 0.7
    expected = {
        "nb@": benefit,
        "nb_std@": benefit / y.mean(),
        "nb_excess@": benefit - max(0, y.mean() - (1 - y.mean()) * 0.3 / 0.7),
        "sensitivity@": treated[y].mean(),
        "specificity@": (~treated)[~y].mean(),
        "ppv@": y[treated].mean(),
        "npv@": (~y)[~treated].mean(),
    }
    assert measured(score, outcome, expected, thresholds={"@": 0.3}) == pytest.approx(expected, abs=1e-12)


CASES = {
    "binary": lambda: binary_patients(500, 1),
    "binary, tied": lambda: binary_patients(200, 2, decimals=0),
    "binary, steep": lambda: binary_patients(500, 3, slope=5, shift=4),
    "binary, with losses": lambda: followed_patients(400, 4, tied=True, time_to_event=False),
    "time to event": lambda: followed_patients(400, 5),
    "time to event, tied": lambda: followed_patients(300, 6, tied=True),
    "competing": lambda: followed_patients(300, 7, tied=True, competing=True),
}


@pytest.mark.parametrize("stratified", [False, True])
@pytest.mark.parametrize("case", CASES)
def test_a_column_of_counts_equals_the_resampled_rows(case, stratified):
    score, outcome = CASES[case]()
    n, line, request = len(score), Line.of(0.3, 0.8), Request(Options(thresholds=(0.25,)))
    # No stratum's size is so near a change of method that a resample would cross it.
    strata = np.arange(n) % 3 if stratified else None
    baseline = HeldBaseline(np.log(outcome.days / 10), score) if outcome.time_to_event else None
    names, thresholds = (
        request.names(outcome.time_to_event, held_baseline=bool(baseline)),
        usable(request.thresholds(0.3)),
    )
    cells, random = Cells(score, outcome, strata, baseline), np.random.default_rng(0)
    # Their sizes differ, as a subgroup's do.
    resamples = [random.integers(n, size=n - number % 3) for number in range(18)]
    counts = np.column_stack([np.bincount(cells.cell_of[rows], minlength=len(cells)) for rows in resamples]).astype(
        float
    )
    estimate = measures_on(cells, cells.counts)
    together = measures_on(cells, counts, estimate).compute(names, line, thresholds)
    for column, rows in enumerate(resamples[:4]):
        plain = Cells(score[rows], outcome[rows], None if strata is None else strata[rows], baseline and baseline[rows])
        alone = measures_on(plain, plain.counts)
        alone.real_risk = estimate.observed
        expected = {name: value.item() for name, value in alone.compute(names, line, thresholds).items()}
        assert {name: value[column] for name, value in together.items()} == pytest.approx(
            expected, abs=1e-6, nan_ok=True
        )


@pytest.mark.parametrize("rows", [0, 1, 31, 32, 263, 5000])
def test_running_sums(rows):
    matrix = np.random.default_rng(rows).integers(9, size=(rows, 20)).astype(float)
    np.testing.assert_array_equal(sum_from_top(matrix), matrix.cumsum(axis=0))
    np.testing.assert_array_equal(sum_from_bottom(matrix), matrix[::-1].cumsum(axis=0)[::-1])


def test_seven_awkward_rows_worked_by_hand():
    # An event and a censoring share day 2, one event is on the horizon, and one is past it.
    outcome = Outcome.followed(np.array([1, 1, 0, 0, 1, 1, 0]), np.array([0.0, 2, 2, 3, 5, 6, 9]), 5)
    found = measured([3, 1, 1, 2, 0, 0.5, -1], outcome, ["observed", "c"])
    assert found["observed"] == pytest.approx(1 - 6 / 7 * 5 / 6 * 2 / 3)
    assert found["c"] == pytest.approx((6 + 3.5 + 1) / (6 + 5 + 2))
