import threading

import numpy as np
import pytest
from scipy import special

from engine.analysis.develop.options import Predictor, StrategyOptions
from engine.analysis.develop.run import develop
from engine.analysis.performance import COMPLETE_CASES
from engine.core.duration import Duration
from engine.core.estimate import Estimate, NotEstimable
from engine.core.findings import InputError
from engine.core.progress import Cancelled, Progress
from engine.data.store import TableStore
from tests.support.simulated_studies import TRUTH, plan_for, simulate

INTERCEPTS = [-1.5, -1.0, -0.5, -1.2]
both_outcomes = pytest.mark.parametrize("over_time", [False, True], ids=["binary", "time to event"])


def developed(patients, folder, *arguments, **choices):
    return develop(plan_for(patients, folder, *arguments, **choices), TableStore(), Progress())


def cycle_of(result, study):
    return next(cycle for cycle in result.cross_validation.cycles if cycle.study == study)


def intercepts_of(result, study):
    return {each.strategy: each.result for each in cycle_of(result, study).intercepts}


def with_gaps(patients):
    rng = np.random.default_rng(5)
    return patients.assign(**{name: patients[name].mask(rng.random(len(patients)) < 0.15) for name in ("x", "group")})


@both_outcomes
def test_the_final_model_recovers_the_truth(over_time, tmp_path):
    final = developed(simulate(INTERCEPTS, 1500), tmp_path, over_time=over_time).cross_validation.final
    found = [each.result for each in (*final.coefficients, *final.intercepts)]
    assert [each.term for each in final.coefficients] == list(TRUTH)
    for result, truth in zip(found, [*TRUTH.values(), *INTERCEPTS], strict=True):
        assert abs(result.value - truth) < 3 * result.se < 0.3


@both_outcomes
@pytest.mark.parametrize("left_out", ["S1", "S4"], ids=["imputed alone", "imputed with others"])
def test_the_study_left_out_changes_nothing_in_its_cycle(over_time, left_out, tmp_path):
    patients = with_gaps(simulate([*INTERCEPTS, -1.0], [400, 300, 150, 160, 170]))
    changed, own = patients.copy(), patients.study == left_out
    changed.loc[own, ["event", "dead"]] = 1 - patients.loc[own, ["event", "dead"]]
    changed.loc[own, "days"] = patients.days[own].to_numpy()[::-1] / 2 + 0.25
    changed.loc[own, "x"] *= 1.5
    predictors = (Predictor(name="x", form="spline"), "z", "noise", "group")
    before, after = (developed(each, tmp_path, predictors, over_time, backward=True) for each in (patients, changed))
    assert before.validation.imputations == 3
    assert cycle_of(before, left_out).development.coefficients
    assert cycle_of(before, left_out).development == cycle_of(after, left_out).development
    assert cycle_of(before, "S2").development != cycle_of(after, "S2").development


def test_each_strategy_gives_the_intercept_that_it_names(tmp_path):
    patients = simulate(INTERCEPTS)
    result = developed(patients, tmp_path, ("x", "z"))
    cycle, given = cycle_of(result, "S1"), intercepts_of(result, "S1")
    own, others = patients[patients.study == "S1"], patients[patients.study != "S1"]
    index = (own[["x", "z"]] - others[["x", "z"]].mean()) @ [
        each.result.value for each in cycle.development.coefficients
    ]
    assert special.expit(given["local"].value + index).mean() == pytest.approx(own.event.mean())
    assert given["local_rate"].value == pytest.approx(special.logit(own.event.mean()) - index.mean())
    assert given["average"] == cycle.development.average
    closest = (others.groupby("study").event.mean() - own.event.mean()).abs().idxmin()
    assert (cycle.neighbour, cycle.neighbour_named) == (closest, False)
    assert given["nearest"] == next(each.result for each in cycle.development.intercepts if each.study == closest)
    for strategy, intercept in given.items():
        (performance,) = result.validation.select(study="S1", strategy=strategy)
        assert performance.result("oe").value == pytest.approx(
            own.event.mean() / special.expit(intercept.value + index).mean()
        )
        assert performance.find("citl").by_construction == (strategy == "local")


def test_a_named_neighbour_is_used_and_one_with_no_intercept_says_so(tmp_path):
    strategies = StrategyOptions(neighbours={"S1": "S3", "S2": "S4"})
    result = developed(simulate(INTERCEPTS), tmp_path, strategies=strategies, excluded_studies=("S4",))
    cycle = cycle_of(result, "S1")
    assert (cycle.neighbour, cycle.neighbour_named) == ("S3", True)
    assert intercepts_of(result, "S1")["nearest"] == cycle.development.intercepts[1].result
    assert "S4" in result.validation.select(study="S2", strategy="nearest")[0].result("c").reason


def test_leaving_out_a_study_equals_not_having_it(tmp_path):
    patients = simulate(INTERCEPTS)
    chosen = developed(patients, tmp_path, excluded_studies=("S2",))
    absent = developed(patients[patients.study != "S2"], tmp_path)
    assert chosen.cross_validation.cycles == absent.cross_validation.cycles
    assert [(each.study, each.patients) for each in chosen.validation.flow.exclusions] == [("S2", 400)]


@both_outcomes
def test_a_level_present_only_in_the_study_left_out(over_time, tmp_path):
    patients = simulate(INTERCEPTS)
    patients.loc[patients.index[patients.study == "S3"][:60], "group"] = "d"
    result = developed(patients, tmp_path, over_time=over_time)
    assert "group “d”" in cycle_of(result, "S3").note
    assert "60 patients" in cycle_of(result, "S3").note
    assert [cycle.study for cycle in result.cross_validation.cycles if cycle.note] == ["S3"]
    performances = result.validation.select(study=None, strategy="average")
    assert [each.n for each in performances] == [400, 400, 340, 400]
    assert "group “d”" in performances[2].result("c").note
    assert any("S3" in finding.message for finding in result.validation.findings)
    assert result.cross_validation.model.variable("group").levels == ("a", "b", "c", "d")


def test_a_cycle_that_cannot_be_fitted_says_why_and_the_others_run(tmp_path):
    patients = simulate(INTERCEPTS)
    rare = [*patients.query("study == 'S1' and event == 1").index[:5], *patients.query("event == 0").index[::100]]
    patients.loc[rare, "group"] = "d"
    result = developed(patients, tmp_path)
    results = [each.result("c") for each in result.validation.select(study=None, strategy="local")]
    assert "group: d against a" in results[0].reason
    assert all(isinstance(each, Estimate) for each in results[1:])


def test_backward_selection_drops_whole_predictors_but_not_those_kept(tmp_path):
    patients = simulate(INTERCEPTS, 800).assign(colour=np.resize(["red", "green", "blue", "grey", "pink"], 3200))

    def kept(*predictors, **choices):
        final = developed(patients, tmp_path, ("x", "z", "group", *predictors), backward=True, **choices)
        return list(dict.fromkeys(each.predictor for each in final.cross_validation.final.coefficients))

    assert kept("noise", "colour", interactions=(("x", "colour"),)) == ["x", "z", "group"]
    assert kept(Predictor(name="noise", forced=True), "colour") == ["x", "z", "group", "noise"]
    risk = special.expit(-1 + patients.x + patients.z + patients.x * patients.noise + (patients.group == "a"))
    patients["event"] = np.random.default_rng(1).binomial(1, risk)
    assert kept("noise", interactions=(("x", "noise"),)) == ["x", "z", "group", "noise", "x × noise"]


def test_forms_and_interactions_agree_with_statsmodels(tmp_path):
    import statsmodels.formula.api as smf

    patients = simulate(INTERCEPTS).assign(w=lambda p: np.exp(p.noise).round(3), grade=np.resize([1, 2, 10], 1600))
    forms = {"x": "quadratic", "w": "log", "z": "linear", "group": "categorical", "grade": "categorical"}
    predictors = [Predictor(name=name, form=form) for name, form in forms.items()]
    final = developed(patients, tmp_path, predictors, interactions=(("z", "group"),)).cross_validation.final
    theirs = smf.logit("event ~ study + x + I(x**2) + np.log(w) + z * group + C(grade)", patients).fit(disp=0)
    names = ["x", "I(x ** 2)", "np.log(w)", "z", "group[T.b]", "group[T.c]", "C(grade)[T.2]", "C(grade)[T.10]"]
    names += ["z:group[T.b]", "z:group[T.c]"]
    assert [each.result.value for each in final.coefficients] == pytest.approx(theirs.params[names].tolist(), abs=1e-7)
    assert [each.result.se for each in final.coefficients] == pytest.approx(theirs.bse[names].tolist(), abs=1e-7)


def test_a_predictor_that_only_differs_between_studies_is_left_out_with_a_warning(tmp_path):
    patients = simulate(INTERCEPTS).assign(beds=lambda p: p.study.str[1].astype(int) * 110.1)
    result = developed(patients, tmp_path, ("x", "beds"))
    assert [each.term for each in result.cross_validation.final.coefficients] == ["x"]
    assert [finding.code for finding in result.validation.findings if "beds" in finding.message] == ["final-model"]


@both_outcomes
def test_a_study_with_no_events_gets_a_shrunken_intercept_and_the_rest_stands(over_time, tmp_path):
    patients = simulate(INTERCEPTS)
    patients.loc[patients.study == "S1", ["event", "dead"]] = 0
    result = developed(patients, tmp_path, over_time=over_time)
    without = developed(patients[patients.study != "S1"], tmp_path, over_time=over_time)
    finals = [each.cross_validation.final for each in (result, without)]
    assert [c.result.value for c in finals[0].coefficients] == pytest.approx(
        [c.result.value for c in finals[1].coefficients]
    )
    own, *others = (each.result for each in finals[0].intercepts)
    assert "Shrunken" in own.note and -10 < own.value < min(each.value for each in others)
    assert isinstance(result.validation.select(study="S1", strategy="average")[0].result("c"), NotEstimable)


def test_many_studies_are_left_out_in_groups_and_judged_alone(tmp_path):
    patients = simulate([-1.0] * 3 + [-1.5, -0.5] * 10, [300] * 3 + [20] * 20)
    result = developed(patients, tmp_path)
    cycles = {cycle.group: cycle for cycle in result.cross_validation.cycles}.values()
    assert len(cycles) == 10 and sum(1300 - cycle.development.n for cycle in cycles) == 1300
    performances = [each for each in result.validation.select(study=None, strategy="average") if each.study]
    assert len(performances) == 23 and sum(each.n for each in performances if each.small) == 400


def test_missing_values_are_imputed_or_counted(tmp_path):
    patients = with_gaps(simulate(INTERCEPTS))
    patients.loc[patients.study == "S4", "z"] = np.nan
    imputed, complete = (developed(patients, tmp_path, options={"missing": way}) for way in ("impute", "complete"))
    assert imputed.validation.studies == ("S1", "S2", "S3")
    assert imputed.validation.flow.analysed == 1200
    flow = complete.validation.flow
    assert flow.analysed == len(patients.dropna()) == flow.rows_read - sum(each.patients for each in flow.exclusions)
    beside = imputed.validation.select(study=None, subgroup=COMPLETE_CASES)
    alone = complete.validation.select(study=None, strategy="average")
    assert [each.measures for each in beside] == [each.measures for each in alone]


@both_outcomes
def test_results_do_not_depend_on_the_order_of_the_rows(over_time, tmp_path):
    patients = with_gaps(simulate(INTERCEPTS, 250))
    first, second = (
        developed(each, tmp_path, over_time=over_time, options={"resamples": 60}).validation.performances
        for each in (patients, patients.sample(frac=1, random_state=1))
    )
    for one, other in zip(first, second, strict=True):
        assert np.array(one.summary.covariance) == pytest.approx(np.array(other.summary.covariance), abs=1e-9)
        assert one.summary.values == pytest.approx(other.summary.values, abs=1e-8)


def test_a_baseline_of_another_shape_stands_out(tmp_path):
    patients = simulate([-1.0] * 5, 800)
    early = (patients.study == "S2") & (patients.dead == 1) & (patients.days <= 365)
    patients.loc[early, "days"] = np.ceil(365 * (patients.days[early] / 365) ** 3)
    curves = developed(patients, tmp_path, over_time=True).cross_validation.baselines
    gaps = {each.study: np.abs(np.subtract(each.observed, each.modelled)).max() for each in curves}
    assert gaps.pop("S2") > 2 * max(gaps.values())


def test_too_few_events_for_the_parameters_is_a_warning(tmp_path):
    splines = [Predictor(name=name, form="spline", knots=5) for name in ("x", "z", "noise")]
    findings = developed(simulate([-1.5, -1.5, -1.5], 130), tmp_path, splines).validation.findings
    assert "12 parameters" in next(each.message for each in findings if each.code == "few-events-per-parameter")
    assert not developed(simulate(INTERCEPTS), tmp_path).validation.findings


@pytest.mark.parametrize(
    ("code", "change", "choices"),
    [
        ("one-study", lambda p: p.assign(study="A"), {}),
        ("unsuitable-form", None, {"predictors": [Predictor(name="x", form="log")]}),
        ("unsuitable-form", None, {"predictors": [Predictor(name="x", form="categorical")]}),
        ("reserved-predictor", None, {"predictors": ["x", "DAYS"], "over_time": True}),
        ("repeated-predictor", None, {"predictors": ["x", "X"]}),
        ("bad-interaction", None, {"interactions": (("x", "noise"),)}),
        ("unknown-study", None, {"excluded_studies": ("S9",)}),
        ("no-predictor-left", None, {"predictors": ["noise"], "backward": True}),
        ("separation", lambda p: p.assign(z=p.event + p.noise / 100), {}),
        ("no-horizon", None, {"over_time": True, "options": {"horizon": None}}),
        ("horizon-past-follow-up", None, {"over_time": True, "options": {"horizon": Duration(value=9, unit="years")}}),
        ("one-event-time", lambda p: p.assign(days=np.where(p.dead, 30, 400)), {"over_time": True}),
    ],
)
def test_what_cannot_be_developed_is_refused_with_its_cause(code, change, choices, tmp_path):
    patients = simulate(INTERCEPTS, 200)
    with pytest.raises(InputError) as refused:
        developed(change(patients) if change else patients, tmp_path, **choices)
    assert refused.value.finding.code == code


def test_cancel_stops_the_cycles(tmp_path):
    cancel = threading.Event()
    progress = Progress(lambda _, message: message.startswith("Leaving out") and cancel.set(), cancel)
    with pytest.raises(Cancelled):
        develop(plan_for(simulate(INTERCEPTS), tmp_path), TableStore(), progress)


def test_a_yes_or_no_model_of_events_within_some_time_has_that_horizon(tmp_path):
    plan, within = plan_for(simulate(INTERCEPTS), tmp_path, over_time=True), Duration(value=180, unit="days")
    (source,) = plan.sources
    matching = source.matching.with_outcome(source.matching.outcomes[0].replace(within=within))
    plan = plan.replace(sources=(source.replace(matching=matching),))
    model = develop(plan, TableStore(), Progress()).cross_validation.model
    assert (model.form, model.horizon) == ("logistic", within)
