"""Patients who have several rows: finding them, choosing a row, and combining rows."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.core.duration import Duration
from engine.data.spec import Combination, Join, Period, TableSpec, Visit
from tests.support.tables import blocking, contents, findings, load

COMBINED = {"combination": Combination()}
RESULTS = """mrn,taken,analyte,result,units
1,2021-03-01 07:00,Creatinine,150,umol/L
1,2021-03-01 15:00,Creatinine,90,umol/L
1,2021-03-02 09:00,Creatinine,120,umol/L
1,2021-03-04 09:00,Creatinine,400,umol/L
1,2021-03-01 15:00,Culture,negative,
2,2021-05-09 10:00,Creatinine,70,umol/L
2,2021-05-01 12:00,Culture,positive,
"""


@pytest.fixture
def saved(tmp_path):
    def save(frame, name="patients.csv"):
        pd.DataFrame(frame).to_csv(tmp_path / name, index=False)
        return tmp_path / name

    return save


def people(size, seed=1):
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "sex": random.choice(["f", "m"], size),
            "born": random.integers(1930, 1990, size),
            "platelets": random.normal(250, 60, size).round().clip(5),
            "ferritin": random.lognormal(5, 1, size).round(),
            "died": random.integers(2, size=size),
        }
    )


def codes(table):
    return [finding.code for finding in blocking(table)]


@pytest.mark.parametrize("shuffled", [False, True])
@pytest.mark.parametrize(
    ("name", "numbering"),
    [
        ("RANDID", lambda n, random: np.sort(random.choice(10**7, n, replace=False))),
        ("Fall", lambda n, random: np.arange(n) + 1001),
        ("zz", lambda n, random: [f"{number:012x}" for number in random.integers(2**44, 2**48, n)]),
        ("Chiffre", lambda n, random: [f"AB-{number:04}" for number in range(n)]),
    ],
)
def test_an_identifier_is_found_whatever_its_name(saved, name, numbering, shuffled):
    random, frame = np.random.default_rng(2), people(150)
    frame.insert(2, name, numbering(150, random))
    visits = frame.loc[frame.index.repeat(random.integers(1, 4, 150))]
    visits = visits.assign(
        platelets=random.integers(90, 400, len(visits)), ferritin=random.integers(9, 900, len(visits))
    )
    table = load(saved(visits.sample(frac=1, random_state=1) if shuffled else visits))
    assert (codes(table), table.layout.identifier) == (["repeated-identifier"], name)
    assert "150 patients" in table.findings[0].message


def test_a_unique_admission_number_does_not_hide_patients_who_return(saved):
    frame = people(200).assign(x=np.arange(200) * 7919 + 4 * 10**6)
    frame = pd.concat([frame, frame[:25].assign(platelets=100, ferritin=7)]).assign(id=range(225))
    assert len(load(saved(frame), first_row_only=True)) == 200


@pytest.mark.parametrize("size", [25, 60, 400, 3000])
@pytest.mark.parametrize("order", ["platelets", "ferritin", "born", "died"])
def test_measurements_and_what_follows_from_them_identify_nobody(saved, size, order):
    frame = people(size, seed=size).sort_values(order)
    frame = frame.assign(band=frame.platelets // 50, risk=1 / frame.platelets, low=frame.ferritin < 100)
    assert not blocking(load(saved(frame[[order, *frame.columns.drop(order)]])))


@pytest.mark.parametrize("name", ["study", "gp", "Haus"])
def test_centres_of_two_patients_are_no_patients(saved, name):
    frame = people(1200).assign(**{name: [f"GP{row // 2}" for row in range(1200)]})
    assert not blocking(load(saved(frame[frame.columns[::-1]])))


def test_a_visit_is_chosen_and_those_who_missed_it_are_counted(read):
    text = "id,visit,sbp\n1,base,120\n1,year 1,130\n2,base,140\n3,year 1,150\n"
    for table in (read(text, "visit:year 1"), read(text, visit=Visit(column="Visit", value="Year 1"))):
        assert contents(table)["sbp"] == ["130", "150"]
        assert table.left_out[0].row_numbers.tolist() == [2, 4]
        assert "1 patient of 3" in table.findings[-1].message
    assert codes(read(text, visit=Visit(column="visit", value="end"))) == ["visit-not-one-row"]
    assert codes(read(text + "2,base,9\n", visit=Visit(column="visit", value="base"))) == ["visit-not-one-row"]


def test_centres_that_number_their_own_patients(saved):
    frame = people(90).assign(id=[*range(50), *range(40)], Haus=["A"] * 50 + ["B"] * 40)
    path = saved(pd.concat([frame, frame[:3]]))
    assert len(load(path, study_column="Haus", first_row_only=True)) == 90
    assert "90 patients" in blocking(load(path, study_column="Haus"))[0].message


def test_a_few_identifiers_in_two_centres_are_asked_about_and_a_transfer_is_not(saved):
    frame = people(90).assign(id=[*range(50), *range(47, 87)], hospital=["A"] * 50 + ["B"] * 40)
    assert codes(load(saved(frame), first_row_only=True)) == ["centre-numbering"]
    first = people(50).assign(id=range(50), hospital="A")
    table = load(saved(pd.concat([first, first[:40].assign(hospital="B")])), first_row_only=True)
    assert (len(table), codes(table)) == (50, [])


def test_a_join_keeps_to_each_centre(saved):
    patients = saved({"id": [1, 2, 3, 4] * 2, "site": ["A"] * 4 + ["B"] * 4, "age": range(61, 69)})
    results = {"id": [1, 1, 2], "site": ["B", "A", "B"], "urea": [5, 6, 7]}
    joins = (Join(table=TableSpec(path=str(saved(results, "lab.csv"))), key="id"),)
    assert contents(load(patients, joins=joins))["urea"] == ["6", "", "", "", "5", "7", "", ""]
    saved({"id": [1, 2], "urea": [5, 6]}, "lab.csv")
    assert codes(load(patients, joins=joins)) == ["join-needs-centre"]


ROWS = st.lists(st.tuples(st.integers(1, 4), st.integers(1, 5), st.integers(1, 4) | st.none()), min_size=2, max_size=12)


@given(ROWS, st.sampled_from(["first", "last", "highest", "lowest"]))
def test_combining_agrees_with_pandas(tmp_path_factory, rows, take):
    frame, path = pd.DataFrame(rows, columns=["id", "day", "x"], dtype=float), tmp_path_factory.getbasetemp() / "a.csv"
    frame.to_csv(path, index=False)
    table = load(path, {"rows-differ:a.csv/x": take}, order_by="day", header_row=1, **COMBINED)
    by_patient = frame.sort_values("day", kind="stable").groupby("id").x
    right = by_patient.agg({"highest": "max", "lowest": "min"}.get(take, take))
    np.testing.assert_array_equal(table.find("x").values, right[table.find("id").values])
    assert len(table) + sum(len(each.row_numbers) for each in table.left_out) == len(rows)


def test_a_list_of_results_gives_a_column_for_each_test(read):
    assert "combine" in [choice.value for choice in read(RESULTS).findings[0].choices]
    table = read(RESULTS, **COMBINED)
    assert (contents(table)["Creatinine"], contents(table)["Culture"]) == (["150", "70"], ["negative", "positive"])
    assert (table.find("Creatinine").kind, table.find("Creatinine").label) == ("number", "Creatinine (umol/L)")
    assert codes(read(RESULTS.replace("70,umol/L", "0.8,mg/dL"), **COMBINED)) == ["several-units"]
    assert codes(read(RESULTS.replace("400", "<20"), **COMBINED)) == ["text-in-numbers"]


def test_the_worst_result_of_the_day_after_admission(read, tmp_path):
    (tmp_path / "lab.csv").write_text(RESULTS)
    period = Period(start_column="admitted", after=Duration(value=24, unit="hours"))
    laboratory = TableSpec(path=str(tmp_path / "lab.csv"), order_by="taken", combination=Combination(period=period))
    read("mrn,admitted\n1,2021-03-01 14:00\n2,2021-05-01 11:00\n")
    joins = (Join(table=laboratory, key="mrn"),)
    table = load(tmp_path / "patients.csv", {"rows-differ:lab.csv/Creatinine": "highest"}, joins=joins)
    assert (contents(table)["Creatinine"], contents(table)["Culture"]) == (["120", ""], ["negative", "positive"])
    assert "leaves 1 patient with none" in " ".join(finding.message for finding in findings(table))
    later = load(tmp_path / "patients.csv", {"outside-period:lab.csv/Creatinine": "any"}, joins=joins)
    assert contents(later)["Creatinine"] == ["150", "70"]


def test_counts_and_weights_are_asked_about_and_body_weight_is_not(saved):
    frame, random = people(200), np.random.default_rng(1)
    suspects = {
        "IPTW": random.uniform(0.5, 9, 200),
        "WTMEC2YR": random.uniform(4e3, 9e4, 200),
        "SampleWeight": random.uniform(20, 90, 200),
        "wt": np.where(frame.died, 1, 6.5),
        "n_patients": random.integers(1, 50, 200),
    }
    innocents = {
        "weight": random.normal(78, 12, 200).round(),
        "Weight": random.normal(3.3, 0.5, 200).round(1),
        "birth_weight": random.normal(1, 0.2, 200).round(2),
        "wt": random.choice([50, 60, 70, 80], 200),
        "count": random.integers(1, 50, 200),
        "N": random.integers(0, 4, 200),
    }
    for columns, asked in ((suspects, ["weights"]), (innocents, [])):
        for name, values in columns.items():
            assert codes(load(saved(frame.assign(**{name: values})))) == asked, name


def test_a_tally_is_met_by_repeating_its_rows(read):
    table = read("score,died,n\n0,0,3\n0,1,0\n1,0,1\n1,1,2\n", "repeat")
    assert (contents(table)["died"], table.left_out[0].row_numbers.tolist()) == (list("000011"), [3])
