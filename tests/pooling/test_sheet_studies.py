"""Which rows of a review's sheet are pooled, and with which others. The sheets in `cases` are invented."""

import math
from pathlib import Path

import pytest

from engine.analysis.pooling.headings import TOGETHER
from engine.commands.cli import main
from engine.core.findings import InputError
from tests.support.pooling import pool_file

CASES = Path(__file__).parent / "cases"
THREE = "study,n,events,c\nAlder,800,90,0.71\nBirch,610,70,0.66\nCedar,1500,210,0.75\n"


@pytest.fixture
def sheet(tmp_path):
    def write(text):
        (tmp_path / "sheet.csv").write_text(text, encoding="utf-8")
        return tmp_path / "sheet.csv"

    return write


def question(path, **options):
    with pytest.raises(InputError) as raised:
        pool_file(path, **options)
    assert raised.value.finding.severity == "question"
    return raised.value.finding


def answered(path, code, value):
    asked = question(path)
    assert asked.code == code and value in [choice.value for choice in asked.choices]
    return pool_file(path, answers={asked.key: value})


def only(pooling, measure="c"):
    (pooled,) = pooling.analyses
    return round(pooled.find(measure).mean.value, 4), pooled.find(measure).k


def said(pooling):
    return " ".join(finding.message for finding in pooling.findings if finding.severity == "warning")


def test_a_stated_observed_risk_wins_over_the_counts():
    assert only(pool_file(CASES / "counts-override-observed-risk.csv"), "oe") == (0.9954, 4)


@pytest.mark.parametrize(
    ("row", "ratio"),
    [
        ("1000,60,,12%,10%", 1.2),
        ("1000,60,100,0.12,", 1.2),
        ("1000,60,50,0.12,0.1", 1.2),
        ("1000,64,50,0.06,0.05", 1.28),
        (",60,,0.12,0.1", 1.2),
        ("1000,60,,,0.1", 0.6),
    ],
)
def test_counts_serve_only_where_the_risk_is_absent_or_merely_their_rounding(sheet, row, ratio):
    (pooled,) = pool_file(sheet(f"study,n,events,expected_events,observed_risk,expected_risk\nA,{row}")).analyses
    assert math.exp(*pooled.source.studies[0].summary.values) == pytest.approx(ratio)


def test_two_cohorts_of_one_paper_are_two():
    assert only(pool_file(CASES / "same-estimate-called-duplicate.csv")) == (0.7099, 5)


def test_a_row_given_twice_is_a_question(sheet):
    path = sheet(THREE + "Birch,610,70,0.66\n")
    assert [only(answered(path, "study-twice", value))[1] for value in ("once", "both")] == [3, 4]


def test_a_split_into_pools_of_one_is_a_question(sheet, tmp_path, capsys):
    path = CASES / "pool-split-unasked.csv"
    assert only(answered(path, "pool-apart", "together")) == (0.7090, 6)
    assert len(answered(path, "pool-apart", "apart").analyses) == 6
    command = ["pool", str(path), "--tables-only", "--out", str(tmp_path)]
    assert main(command, None) == 2 and "--together" in capsys.readouterr().err
    assert main([*command, "--together"], None) == 0
    spelt = sheet("study,model,c,se_c\nA,GRACE,0.7,0.02\nB,GRACE 2.0,0.75,0.02\nC,GRACE,0.72,0.03")
    assert only(answered(spelt, "pool-apart", "together"))[1] == 3


def test_models_with_several_studies_each_are_pooled_apart_unless_told_otherwise(sheet):
    path = sheet("study,model,c,se_c\nA,x,0.7,0.02\nB,x,0.75,0.02\nC,y,0.72,0.03\nD,y,0.8,0.03")
    assert len(pool_file(path).analyses) == 2
    assert only(pool_file(path, answers=TOGETHER))[1] == 4


def test_the_totals_of_revman_are_not_studies():
    pooling = pool_file(CASES / "pooled-rows.csv")
    assert only(pooling)[1] == 3 and "Subtotal (95% CI) and Total (95% CI)" in said(pooling)


@pytest.mark.parametrize(
    "name",
    [
        "Overall (I-squared = 71.2%; p = 0.031)",
        '"Overall, DL (I² = 71%)"',
        "D+L Overall",
        "RE Model",
        "RE Model for All Studies (Q = 7.1)",
        "Random effects model",
        "Common effect model",
        "Total (fixed effects)",
        "Prediction interval",
        "Summary estimate:",
        "All studies",
    ],
)
def test_nor_are_those_of_other_programs(sheet, name):
    assert only(pool_file(sheet(f"{THREE}{name},,,0.71\n"))) == only(pool_file(sheet(THREE)))


@pytest.mark.parametrize("row", ["Ensemble,2910,370,0.71", "Overall in men,900,80,0.7", ",900,80,0.7"])
def test_a_row_that_may_be_a_total_is_a_question(sheet, row):
    assert [only(answered(sheet(THREE + row), "total-row", value))[1] for value in ("total", "study")] == [3, 4]


@pytest.mark.parametrize("name", ["Allen", "TOTAL 2015", "All Wales", "Meaney", "Pooled Cohorts 2014"])
def test_a_study_with_such_a_name_stays(sheet, name):
    assert only(pool_file(sheet(f"{THREE}{name},900,80,0.7\n")))[1] == 4


def test_horizons_differ_only_if_their_lengths_do(sheet):
    alike = "study,c,se_c,Time horizon\nA,0.7,0.02,5 years\nB,0.75,0.02,60 months\nC,0.72,0.02,5y\nD,0.7,0.03,NR\n"
    assert only(pool_file(sheet(alike)))[1] == 4
    chosen = answered(sheet(alike + "E,0.6,0.02,10 years"), "horizons-differ", "5 years")
    assert only(chosen)[1] == 3 and "D and E" in said(chosen)


def test_the_framingham_review_gives_what_metafor_does_and_accounts_for_every_row(shared_data):
    pooling = answered(shared_data / "aggregate_framingham.csv", "horizons-differ", "pool")
    assert only(pooling) == (0.6868, 21)
    assert "Jee2014, Lloyd-Jones2004 and Ryckman2015" in said(pooling)
    assert len(pooling.analyses[0].source.studies) == 21
