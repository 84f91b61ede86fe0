from pathlib import Path

import pandas as pd
import pytest

from engine.analysis.run import run
from engine.core.progress import Progress
from engine.project.examples import list_examples
from engine.project.file import open_project
from engine.report.tidy import write_tidy
from tests.support.reports import all_blocks, words_of

FORMAT_1 = Path(__file__).with_name("format-1")


@pytest.mark.parametrize("sample", sorted(FORMAT_1.glob("*.cpmval")), ids=lambda sample: sample.stem)
def test_format_1_opens_whole_and_gives_back_its_numbers(sample, tmp_path):
    opened = open_project(sample, Progress())
    assert (opened.missing, opened.changed) == ((), ())
    assert words_of(all_blocks(opened.project.results))
    for file in write_tidy(opened.project.results, tmp_path):
        stored = pd.read_csv(FORMAT_1 / f"{sample.stem}.{file.name}.gz", dtype=str).drop(columns="note")
        pd.testing.assert_frame_equal(pd.read_csv(file, dtype=str)[stored.columns], stored)


def test_a_plan_of_format_1_runs_again():
    opened = open_project(FORMAT_1 / "gbsg.cpmval", Progress())
    assert (opened.missing, opened.changed) == ((), ())
    plan, results = opened.project.plan, opened.project.results
    assert "0.652" in words_of(all_blocks(results))
    again = run(plan.replace(options=plan.options.replace(resamples=0, update=False)), Progress())
    for one in (results, again):
        # R's survival::concordance.
        assert one.validations[0].headline().result("c").value == pytest.approx(0.65237051, abs=1e-6)


@pytest.mark.parametrize("example", list_examples(), ids=lambda example: example.name)
def test_each_example_opens_with_its_data_and_its_credit(example):
    opened = open_project(example.path, Progress())
    assert opened.missing == ()
    assert example.title and example.description and opened.project.plan.credit


def test_the_first_example_is_a_plain_validation():
    assert list_examples()[0].name == "gbsg"
