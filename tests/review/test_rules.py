import pytest

from engine.analysis.performance import Measured
from engine.analysis.plan import Plan
from engine.analysis.review.changes import SplitOfC, change_in_c, percent_change, verdict
from engine.analysis.review.options import Criterion, Judgement, ReviewOptions, Rubric
from engine.analysis.review.preset import follow_upshaw
from engine.analysis.review.relatedness import relatedness, same_condition
from engine.analysis.review.summary import spread
from engine.core.estimate import Estimate, NotEstimable
from engine.data.spec import TableSpec
from engine.matching.spec import Source


@pytest.mark.parametrize(
    ("shares", "expected"),
    [
        ((91, 91, 91, 91, 91), "closely related"),
        ((100, 100, 100, 100), "closely related"),
        ((100, 100, 90, 100), "related"),
        ((91, 91, 50, 50), "related"),
        ((100, 100, 49, 100), "distantly related"),
        ((100, 100, 0, 0), "distantly related"),
        ((90, 100, 100, 100), "distantly related"),
        ((100, 0, 100, 100), "unrelated"),
        ((0,), "unrelated"),
        ((100,), ""),
        ((), ""),
    ],
)
def test_upshaws_rubric(shares, expected):
    names = [criterion.name for criterion in Rubric().criteria]
    assert relatedness(Rubric(), dict(zip(names, shares, strict=False))) == expected


def test_an_edited_rubric_has_its_own_criteria_and_limits():
    rubric = Rubric(criteria=(Criterion(name="Stage", core=True), Criterion(name="Era")), close=70, partial=20)
    assert relatedness(rubric, {"Stage": 75, "Era": 25, "Population": 0}) == "related"


def test_the_review_follows_a_renamed_data_set_and_goes_with_a_removed_one():
    a, b, c = (Source(name=name, dataset=name, table=TableSpec(path=f"{name}.csv")) for name in "abc")
    rejected = tuple(Judgement(model="m", dataset=name, decision="reject") for name in "abc")
    options = ReviewOptions(conditions={"a": "Stroke", "c": "Sepsis"}, judgements=rejected)
    followed = options.following((a, b, c), (a.replace(name="Leeds", dataset="Leeds"), b))
    assert followed.conditions == {"Leeds": "Stroke"}
    assert [each.dataset for each in followed.judgements] == ["Leeds", "b"]


def test_ratings_follow_a_renamed_criterion_and_go_with_a_removed_one():
    options = ReviewOptions(judgements=(Judgement(model="m", dataset="d", matches={"Place": 40}),))
    renamed = options.with_criterion(2, Criterion(name="Country"))
    assert renamed.judgements[0].matches == {"Country": 40}
    assert renamed.with_criterion(2, None).judgements == ()


@pytest.mark.parametrize(
    ("model", "dataset", "same"),
    [
        ("", "Stroke", True),
        ("Heart failure", "Acute heart failure", True),
        ("heart failure, ACUTE", "Acute heart failure", True),
        ("Chronic heart failure", "Acute heart failure", False),
        ("Ischaemic stroke", "Non-ischaemic stroke", False),
    ],
)
def test_index_conditions(model, dataset, same):
    assert same_condition(model, dataset) == same


def test_changes_in_c_are_of_its_excess_over_a_half():
    split = SplitOfC(derivation=0.8, model_based=0.7, validation=0.65)
    assert (split.total, split.case_mix, split.validity) == pytest.approx((-50, -100 / 3, -25))
    assert change_in_c(0.5, 0.6) is None
    assert change_in_c(0.4, 0.6) is None


@pytest.mark.parametrize(("old", "new", "change"), [(-0.02, 0, 100), (0.04, 0.01, -75), (0, 1e-17, 0), (0, 0.1, None)])
def test_effects_of_updating(old, new, change):
    assert percent_change(old, new) == pytest.approx(change)


@pytest.mark.parametrize(("excess", "expected"), [(1e-11, "beneficial"), (-1e-13, "neutral"), (-1e-11, "harmful")])
def test_verdicts(excess, expected):
    assert verdict(Measured(measure="nb_excess", result=Estimate(value=excess))) == expected
    assert verdict(Measured(measure="nb_excess", result=NotEstimable(reason="Twice the risk is over 1."))) is None


def test_a_spread_counts_what_is_undefined():
    found = spread([1, 2, None, 3, 10])
    assert (found.pairs, found.undefined, found.mean, found.quartiles, found.range) == (
        4,
        1,
        4,
        (1.75, 2.5, 4.75),
        (1, 10),
    )
    assert found.sd == pytest.approx((50 / 3) ** 0.5)
    assert spread([None]).quartiles is None


def test_the_preset_changes_only_the_papers_choices():
    plan = Plan(title="Mine")
    plan = plan.replace(options=plan.options.replace(seed=7))
    followed = follow_upshaw(plan)
    changed = {name for name, value in followed.options if value != getattr(plan.options, name)}
    assert changed == {"update", "flexible", "optimism_resamples", "intercept_update", "lost_to_follow_up"}
    assert followed.replace(options=plan.options) == plan
