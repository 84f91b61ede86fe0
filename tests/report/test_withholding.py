"""Tries to get one patient back from what the app writes, directly and by subtraction."""

from collections import defaultdict
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.analysis.characteristics import characteristics
from engine.analysis.performance import COMPLETE_CASES
from engine.analysis.pooling.run import repool
from engine.analysis.run import run
from engine.core.arrays import Categories
from engine.core.progress import Progress
from engine.matching.spec import Subgrouping
from engine.project.file import Project, save_project
from engine.report.export import ExportOptions, export
from engine.stats.disclosure import joined_runs, levelled
from tests.support import simulated_studies, trials
from tests.support.reports import MARKED_AGE, PlainRenderer, read_rows, results_for, unpacked, write_patients

# The marked patient's risk, to the digits that any full-precision copy would hold.
RISKS = [f"{1 / (1 + np.exp(4.2 - 0.05 * float(MARKED_AGE) - 0.7 * smokes)):.12f}"[:10] for smokes in (0, 1)]


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """The marked patient is a study alone, and also the only one of their age band."""
    studies = ("Alone", *["Seven"] * 7, *["North", "South", "East"] * 130, "East", "East")
    path = write_patients(tmp_path_factory.mktemp("data") / "patients.csv", studies=studies)
    return results_for(path, study="centre", subgroups=(Subgrouping(variable="age", cuts=(71.98, 71.99)),))


def test_a_lone_patients_values_are_in_no_project_or_export(results, tmp_path):
    files = export(results, tmp_path, ExportOptions(), PlainRenderer(), Progress())
    save_project(Project(results.plan, results), tmp_path / "p.cpmval", Progress())
    for path in (*files, tmp_path / "p.cpmval"):
        content = unpacked(path.read_bytes())
        assert not any(value.encode() in content for value in (*RISKS, MARKED_AGE)), path.name
    assert repr(repool(results, results.plan.pooling, Progress()).pooling) == repr(results.pooling)


def test_no_sum_or_difference_of_the_exported_sets_leaves_under_five_patients(results, tmp_path):
    export(results, tmp_path, ExportOptions(), PlainRenderer(), Progress())
    rows = [row for row in read_rows(tmp_path / "estimates.csv") if row["measure"] == "expected" and row["estimate"]]
    sets = {(row["study"], row["subgroup"]): (int(row["n"]), int(row["n"]) * float(row["estimate"])) for row in rows}
    assert sum(n for (study, subgroup), (n, _) in sets.items() if study and not subgroup) == sets["", ""][0] == 400
    assert min(n for n, _ in sets.values()) >= 5
    for size in range(1, 5):
        for parts in combinations(sets.values(), size):
            left = [total - sum(risk for _, risk in parts) for _, total in sets.values()]
            assert not any(abs(rest - float(risk)) < 1e-7 for rest in left for risk in RISKS)


def test_a_set_of_eight_has_too_few_figures_to_solve_for_its_patients(results):
    (validation,) = results.validations
    (eight,) = validation.select(study="Alone + Seven")
    assert {one.measure for one in eight.measures if hasattr(one.result, "value")} <= {
        "observed",
        "expected",
        "oe",
        "c",
    }
    assert eight.n == 8 and eight.curves is None
    assert not any(one.quartiles for one in validation.characteristics if one.study == eight.study)
    assert not any("Alone" in each.message.replace(eight.study, "") for each in validation.findings)


def test_patients_with_no_subgroup_or_a_gap_are_not_left_over_alone(tmp_path):
    columns = trials.patients(300, 1, a=1.0, b=0.5) | {"ward": np.array(["", *"AB" * 149, "A"])}
    columns["a"][7] = np.nan
    models, ward = [trials.logistic("Model", -1.5, {"a": 1.0, "b": 0.5})], (Subgrouping(variable="ward"),)
    found = run(trials.plan_of([trials.trial(tmp_path, "T", columns)], models, resamples=0, subgroups=ward), Progress())
    sizes = {each.key.subgroup: each.n for each in found.performances()}
    assert sizes == {"": 300, "ward: A": 150, "ward: B or not known": 150} and COMPLETE_CASES not in sizes


def test_a_value_measured_once_in_a_study_is_not_left_over_from_the_means():
    values = np.random.default_rng(0).normal(size=90)
    values[1:30] = np.nan
    rows = characteristics({"urea": values}, Categories(np.repeat([0, 1, 2], 30), ("A", "B", "C")), {})
    known = defaultdict(int, {row.study: row.n - row.missing for row in rows if row.mean is not None})
    assert known[""] - known["A"] - known["B"] - known["C"] == 31


@pytest.mark.parametrize("n", [12, 25, 60])
def test_no_risk_group_or_bar_counts_a_single_patient(tmp_path, n):
    curves = results_for(write_patients(tmp_path / "few.csv", n=n)).validations[0].headline().curves
    assert sum(group.n for group in curves.groups) == n and min(group.n for group in curves.groups) >= 5
    bars = np.array([curves.histogram.with_event, curves.histogram.without_event])
    assert bars.sum() == pytest.approx(n)
    for own in bars[bars.sum(axis=1) >= 5]:
        assert min(own[own == height].sum() for height in own[own > 0]) > 5 - 1e-9


@given(st.lists(st.integers(0, 8), min_size=1, max_size=30))
def test_joining_keeps_every_patient_and_leaves_tall_bars_alone(counts):
    bars = np.array(counts, float)
    assert levelled(bars).sum() == pytest.approx(bars.sum())
    assert np.bincount(joined_runs(bars), bars).min() >= min(5, bars.sum())
    assert levelled(5 * bars).tolist() == (5 * bars).tolist()


def test_a_developed_model_holds_no_lone_study_and_no_patients_event_time(tmp_path):
    patients = simulated_studies.simulate([-1.0] * 3, 200)
    patients.loc[0, "study"] = "Alone"
    (crossed,) = run(simulated_studies.plan_for(patients, tmp_path, over_time=True), Progress()).cross_validations
    assert [each.n for each in crossed.final.intercepts] == [200] * 3
    knots = np.array(crossed.model.equations[0].baseline.knots)[[0, -1]]
    times = np.log(patients.days.to_numpy()[:, None] / [1, 365.25])
    assert np.abs(times[..., None] - knots).min() > 1e-7
