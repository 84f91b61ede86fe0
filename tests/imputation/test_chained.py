import os
from threading import Event

import numpy as np
import pytest
from scipy.special import expit

from engine.core.arrays import Categories, is_missing
from engine.core.progress import Cancelled, Progress
from engine.imputation.chained import impute
from engine.imputation.diagnostics import describe_imputed
from tests.support.cohorts import categories, cohort_of


def imputed(cohort, count=10, seed=1, horizon=None):
    return impute(cohort, list(cohort.variables), horizon, count, seed, Progress())


def without(values, missing):
    return np.where(missing, "" if values.dtype.kind == "U" else np.nan, values)


def plain(values):
    return np.array([*values.levels, ""])[values.codes] if isinstance(values, Categories) else values


def hospital_columns(n, seed=0):
    rng = np.random.default_rng(seed)
    age = rng.normal(70, 10, n).round()
    return {
        "status": rng.random(n) < expit((age - 75) / 10),
        "study": rng.choice(["large", "larger", "a", "b", "c"], n, p=[0.4, 0.45, 0.05, 0.05, 0.05]),
        "age": age,
        "pulse": without((age + rng.normal(0, 9, n)).round(-1), rng.random(n) < 0.3),
        "rhythm": without(rng.choice(["sinus", "paced", "fibrillation"], n), rng.random(n) < 0.2),
    }


def hospital(columns, rows=slice(None)):
    part = {name: values[rows] for name, values in columns.items()}
    variables = {"age": part["age"], "pulse": part["pulse"], "rhythm": categories(part["rhythm"])}
    return cohort_of(part["status"], variables, part["study"])


def patients(cohort, completed, study=None):
    """Each patient with all their imputations, in an order that owes nothing to the rows'."""
    columns = [plain(cohort.study), cohort.status, *(plain(each[name]) for each in completed for name in sorted(each))]
    return sorted(row for row in zip(*(column.tolist() for column in columns), strict=True) if study in (None, row[0]))


def test_gaps_take_observed_values_and_nothing_else_changes():
    cohort = hospital(hospital_columns(900))
    completed = imputed(cohort)
    for each in completed:
        for name, before in cohort.variables.items():
            known = ~is_missing(before)
            assert (plain(each[name])[known] == plain(before)[known]).all()
            assert np.isin(plain(each[name]), plain(before)[known]).all()
    assert len({each["pulse"].tobytes() for each in completed}) == len(completed)


def test_only_the_named_variables_are_filled():
    cohort = hospital(hospital_columns(400))
    first, _ = impute(cohort, ["age", "pulse"], None, 2, 1, Progress())
    assert not is_missing(first["pulse"]).any()
    assert first["rhythm"] is cohort.variables["rhythm"]


def test_the_seed_alone_decides(monkeypatch):
    columns = hospital_columns(900)
    cohort = hospital(columns)
    expected = patients(cohort, imputed(cohort))
    shuffled = hospital(columns, np.random.default_rng(5).permutation(900))
    assert patients(shuffled, imputed(shuffled)) == expected
    assert patients(cohort, impute(cohort, ["rhythm", "pulse", "age"], None, 10, 1, Progress())) == expected
    monkeypatch.setattr(os, "cpu_count", lambda: 1)
    assert patients(cohort, imputed(cohort)) == expected
    assert patients(cohort, imputed(cohort, seed=2)) != expected


@pytest.mark.parametrize("study", ["large", "a"])
def test_another_large_study_changes_nothing(study):
    columns = hospital_columns(900)
    columns["rhythm"][columns["study"] == "larger"] = "block"
    both, one = hospital(columns), hospital(columns, columns["study"] != "larger")
    assert patients(both, imputed(both), study) == patients(one, imputed(one), study)


@pytest.mark.parametrize("study", ["large", "a"])
def test_a_variable_that_a_study_lacks_stays_missing_there(study):
    columns = hospital_columns(900)
    lacking = columns["study"] == study
    columns["pulse"][lacking] = np.nan
    for each in imputed(hospital(columns), count=2):
        assert (is_missing(each["pulse"]) == lacking).all()
        assert not is_missing(each["rhythm"]).any()


def test_unordered_categories_keep_their_own_predictors():
    rng = np.random.default_rng(1)
    kind = rng.choice(["a", "b", "c", "d"], 6000, p=[0.4, 0.3, 0.2, 0.1])
    x, z = (rng.normal(size=6000) + 1.5 * np.isin(kind, levels) for levels in (["a", "d"], ["c", "d"]))
    missing = rng.random(6000) < expit(x - 1.5)
    cohort = cohort_of(rng.random(6000) < 0.2, {"x": x, "z": z, "kind": categories(without(kind, missing))})
    draws = np.array([plain(each["kind"]) for each in imputed(cohort)])
    for level in "abcd":
        assert (draws == level).mean() == pytest.approx((kind == level).mean(), abs=0.012)
        for other in (x, z):
            assert np.mean([other[draw == level].mean() for draw in draws]) == pytest.approx(
                other[kind == level].mean(), abs=0.07
            )


def test_tied_donors_are_drawn_fairly_and_with_their_sampling_error():
    rng = np.random.default_rng(2)
    smoker = without((rng.random(1000) < 0.3).astype(float), np.arange(1000) < 500)
    means = [each["smoker"][:500].mean() for each in imputed(cohort_of(np.zeros(1000), {"smoker": smoker}), 400)]
    rate = np.nanmean(smoker)
    assert np.mean(means) == pytest.approx(rate, abs=0.005)
    # The predictive variance: the donors' sampling error and the recipients' own.
    assert 0.9 < np.var(means) / (2 * rate * (1 - rate) / 500) < 1.4


def test_a_copy_in_other_units_does_not_freeze_the_chain():
    rng = np.random.default_rng(3)
    height = rng.normal(size=4000)
    weight = height + rng.normal(size=4000)
    kilograms = without(weight, rng.random(4000) < 0.4)
    variables = {"height": height, "kg": kilograms, "lb": kilograms * 2.2046, "constant": np.ones(4000)}
    for name in ("kg", "lb"):
        found = [np.corrcoef(height, each[name])[0, 1] for each in imputed(cohort_of(np.zeros(4000), variables))]
        assert np.mean(found) == pytest.approx(np.corrcoef(height, weight)[0, 1], abs=0.015)


def test_subgroups_cut_from_the_missing_variable_do_not_narrow_it():
    rng = np.random.default_rng(4)
    age = without(rng.normal(size=2000), np.arange(2000) < 800)
    bands = categories(without(np.where(age > 0, "old", "young"), np.isnan(age)))
    cohort = cohort_of(np.zeros(2000), {"age": age}, subgroups={"Age": bands})
    assert np.std([each["age"][:800] for each in imputed(cohort)]) == pytest.approx(1, abs=0.07)


def test_small_studies_keep_their_differences_and_the_outcome_keeps_its_link():
    rng = np.random.default_rng(5)
    study = np.repeat(np.arange(300), 20)
    effect = rng.normal(size=300)[study]
    status = rng.random(6000) < 0.3
    marker = effect + status + rng.normal(size=6000)
    missing = rng.random(6000) < 0.4
    completed = imputed(cohort_of(status, {"marker": without(marker, missing)}, study))
    draws = np.array([each["marker"] for each in completed])

    def variance_within(values):
        return values.reshape(-1, 20).var(axis=1, ddof=1).mean()

    assert variance_within(draws) == pytest.approx(variance_within(marker), rel=0.05)
    assert draws.var() == pytest.approx(marker.var(), rel=0.04)
    gap = marker[status].mean() - marker[~status].mean()
    assert draws[:, status].mean() - draws[:, ~status].mean() == pytest.approx(gap, abs=0.06)


def test_follow_up_informs_the_imputation_up_to_the_horizon_alone():
    rng = np.random.default_rng(6)
    marker = rng.normal(size=5000)
    days = rng.exponential(100 * np.exp(-0.7 * marker))
    missing = rng.random(5000) < 0.4

    def draws(days):
        cohort = cohort_of(np.ones(5000), {"marker": without(marker, missing)}, days=days)
        return np.array([each["marker"] for each in imputed(cohort, horizon=200)])

    found = draws(days)
    for early, late in ((0, 30), (100, 200), (200, np.inf)):
        rows = missing & (days > early) & (days <= late)
        assert found[:, rows].mean() == pytest.approx(marker[rows].mean(), abs=0.13)
    assert (draws(np.where(days > 200, 2 * days, days)) == found).all()


@pytest.mark.parametrize("seed", range(40))
def test_awkward_little_cohorts_are_completed(seed):
    rng = np.random.default_rng(seed)
    n = int(rng.choice([2, 3, 7, 40, 250]))
    makers = [
        lambda: np.ones(n),
        lambda: rng.integers(2, size=n).astype(float),
        lambda: rng.lognormal(0, 30, n) * 1e200,
        lambda: np.arange(n, dtype=float),
        lambda: rng.choice(["only"], n),
        lambda: rng.integers(40, size=n).astype(str),
    ]
    columns = [without(makers[kind](), rng.random(n) < rng.choice([0, 0.3, 0.95])) for kind in rng.integers(6, size=4)]
    variables = {f"v{place}": categories(v) if v.dtype.kind == "U" else v for place, v in enumerate(columns)}
    study = rng.integers(rng.choice([1, 3, n]), size=n)
    days = rng.integers(3, size=n).astype(float) if seed % 2 else None
    cohort = cohort_of(rng.integers(2 + seed % 2, size=n), variables, study, days)
    completed = imputed(cohort, count=2, horizon=1)
    for name, before in variables.items():
        collected = np.isin(study, study[~is_missing(before)])
        assert (is_missing(completed[1][name]) == ~collected).all()
    for record in describe_imputed(
        variables, completed, {name: is_missing(values) for name, values in variables.items()}
    ):
        assert sum(record.imputed_shares) == pytest.approx(1)


def test_cancel_stops_it():
    cancel = Event()
    cancel.set()
    with pytest.raises(Cancelled):
        impute(hospital(hospital_columns(400)), ["pulse"], None, 2, 1, Progress(cancel=cancel))


def test_diagnostics_count_what_was_filled_and_hold_no_extreme_value():
    before = {
        "urea": np.array([*np.linspace(3, 12, 400), 987.654, np.nan, np.nan]),
        "sex": categories(["f"] * 100 + ["m"] * 300 + ["", "", ""]),
        "age": np.ones(403),
    }
    completed = [
        {**before, "urea": np.nan_to_num(before["urea"], nan=value), "sex": categories(["f"] * 100 + ["m"] * 303)}
        for value in (3, 5)
    ]
    urea, sex = describe_imputed(before, completed, {name: is_missing(values) for name, values in before.items()})
    assert (urea.observed, urea.imputed, urea.imputed_mean) == (401, 2, 4)
    assert max(urea.edges) < 13
    assert sum(urea.observed_shares) == pytest.approx(1)
    assert (sex.levels, sex.observed_shares, sex.imputed_shares) == (("f", "m"), (0.25, 0.75), (0, 1))
