"""A seeded slice of `benchmarks/known_truth.py`. So few runs catch a gross fault, and the benchmark a slight one."""

import pytest

from tests.support.known_designs import Design
from tests.support.known_truth import figures_of, run_once

SLICE = (
    Design("binary", "300 patients", terms="weak"),
    Design("followed", censoring="by risk"),
    Design("cause_specific", "8 studies", "by study"),
    Design("binary", terms="squared", missing=True),
    Design("binary", "150 of 20"),
    Design("binary", "8 studies", fault="doubled"),
    Design("cox", fault="slope 0.6"),
    Design("binary", fault="bent"),
    Design("binary", task="eligibility"),
    Design("cox", "8 studies", fault="follows case mix", task="develop"),
)


@pytest.mark.parametrize("design", SLICE, ids=lambda design: design.name)
def test_the_numbers_and_the_words_are_right_where_the_truth_is_known(design, tmp_path):
    figures = figures_of(design, [run_once(design, seed, tmp_path) for seed in range(12)])
    assert figures and [each for each in figures if each.misses(3)] == []
