import numpy as np
import pytest
from hypothesis import given as for_any
from hypothesis import settings
from hypothesis import strategies as st

from engine.analysis.plan import Options, Plan
from engine.analysis.run import run
from engine.core.arrays import Categories
from engine.core.progress import Progress
from engine.data.spec import TableSpec
from engine.matching.from_options import sources_from_options
from engine.matching.spec import Filter, Flag, Recoding, Subgrouping, VariableMatch
from engine.models.model import Variable, risk_column_model
from engine.models.predict import predict
from engine.models.sheet import read_models
from tests.support.matching import (
    all_findings,
    answering,
    check,
    cohort,
    given,
    left_out,
    model,
    plain,
    published,
    source,
    stopped_by,
)

BMI = model("bmi", variables=[Variable(name="bmi", unit="kg/m2")])
BY_RECIPE = VariableMatch(name="bmi", how="recipe", recipe="bmi")


def column(name, unit="", heading=""):
    return VariableMatch(name=name, column=heading or name, unit=unit)


@pytest.mark.parametrize(
    ("file", "sheet", "options", "patients"),
    [
        ("gusto1", "timi2", {"outcome": "day30", "study": "regl"}, 40830),
        ("gusto1", "timi2", {"outcome": "day30", "study": "grps"}, 40830),
        ("gbsg", "mclernon2023", {"outcome": "status", "time": "rfstime", "time_unit": "days"}, 686),
        ("ist", "", {"outcome": "ID14", "study": "COUNTRY"}, 19435),
        ("ist", "", {"outcome": "ID14", "study": "HOSPNUM"}, 19435),
    ],
)
def test_the_plain_cases_raise_no_question(shared_data, file, sheet, options, patients):
    models = read_models(shared_data.parent / "models" / f"{sheet}.csv") if sheet else [risk_column_model("EXPD14")]
    built = cohort(sources_from_options([TableSpec(path=str(shared_data / f"{file}.csv"))], **options), *models)
    assert (len(built), all_findings(built)) == (patients, [])


def test_maggic_matched_to_the_digitalis_trial_gives_the_answers_from_r(shared_data):
    def coded(name, heading, values):
        recoding = Recoding(levels=tuple(values.values()), values=values)
        return VariableMatch(name=name, column=heading, recodings=(recoding,))

    variables = (
        coded("sex", "SEX", {"1": "male", "2": "female"}),
        column("ef", "%", "EJFPER"),
        column("creatinine", "mg/dL", "CREAT"),
        column("nyha", heading="FUNCTCLS"),
        column("ace_or_arb", heading="ACEINHIB"),
        VariableMatch(name="long_standing", how="formula", formula="CHFDUR >= 18"),
        *(VariableMatch(name=name, how="fixed", value="0") for name in ("smoker", "copd", "beta_blocker")),
    )
    spec = TableSpec(path=str(shared_data / "dig_permuted.csv"))
    (trial,) = sources_from_options([spec], outcome="DEATH", time="DEATHDAY", time_unit="days")
    trial = trial.replace(matching=trial.matching.replace(variables=variables))
    plan = Plan(sources=(trial,), models=(published("maggic"),), options=Options(resamples=0, missing="complete"))
    (validation,) = run(plan, Progress()).validations
    found = validation.headline()
    assert (found.n, len(validation.footnotes)) == (6776, 3)
    assert [found.find(name).result.value for name in ("c", "oe")] == pytest.approx([0.583, 0.781], abs=0.0005)


def test_every_row_is_in_the_cohort_or_counted_under_its_study(tmp_path):
    columns = {"site": [10, 2, 2, "", 10, 10, 3], "age": [17, 40, "", 50, 60, 70, 16], "died": [0, 1, 0, 1, "", 0, 1]}
    built = cohort(source(tmp_path, columns, filters=(Filter(formula="age >= 18", label="adults"),), study="site"))
    assert (built.study.levels, plain(built.study)) == (("2", "10"), ["2", "10"])
    assert left_out(built) == [
        ("3", "Did not meet the rule “adults”", 1),
        ("10", "Did not meet the rule “adults”", 1),
        ("2", "Not known to meet the rule “adults”", 1),
        ("", "Study missing", 1),
        ("10", "Outcome missing", 1),
    ]


def test_centres_of_two_files_are_never_merged_by_their_numbers(tmp_path):
    sources = [source(tmp_path, {"site": [1, 2]}, name=name, dataset="UK", study="site") for name in "ab"]
    assert cohort(sources).study.levels == ("a: 1", "a: 2", "b: 1", "b: 2")


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ("seen >= 2020-06-01", "compares a date with a number"),
        ("age", "must be true or false"),
        ("agee > 18", 'needs a column called "agee"'),
        ("age >", "cannot be used"),
        ("sex > 1", "holds categories"),
        ('sex <> "female"', "never occurs"),
        ("age > 200", "no patient is left"),
    ],
)
def test_a_rule_that_would_mislead_is_stopped(tmp_path, rule, words):
    columns = {"age": [30, 40], "sex": ["F", "M"], "seen": ["2020-01-15", "2021-01-15"]}
    assert words in stopped_by(source(tmp_path, columns, filters=(Filter(formula=rule),))).message


def test_a_rule_takes_dates_in_quotes(tmp_path):
    columns = {"seen": ["2020-05-31", "2020-06-01", "2021-01-15"]}
    assert len(cohort(source(tmp_path, columns, filters=(Filter(formula='seen >= "2020-06-01"'),)))) == 2


def test_a_recipe_follows_its_imputed_ingredients_across_units(tmp_path):
    metric = (BY_RECIPE, column("weight", "kg"), column("height", "m"))
    imperial = (BY_RECIPE, column("weight", "lb"), column("height", "inches"))
    sources = [
        source(tmp_path, {"weight": [81, ""], "height": [1.8, 2]}, *metric, dataset="All"),
        source(tmp_path, {"weight": [200], "height": [70]}, *imperial, name="boston", dataset="All"),
    ]
    built = cohort(sources, BMI)
    assert built.needs["Model"].sources == ("weight", "height (m)")
    assert given(built, "bmi") == pytest.approx([25, None, 703.0696 * 200 / 70**2])
    filled = {**built.variables, "weight": np.nan_to_num(built.variables["weight"], nan=100)}
    assert built.needs["Model"].derive(filled)["bmi"][1] == pytest.approx(25)


def test_a_variable_made_in_different_ways_is_one_measurement(tmp_path):
    parts = (BY_RECIPE, column("weight", "kg"), column("height", "cm"))
    sources = [
        source(tmp_path, {"weight": [81], "height": [180]}, *parts, dataset="All"),
        source(tmp_path, {"bmi": [30, 22]}, name="york", dataset="All"),
    ]
    built = cohort(sources, BMI)
    assert {name: plain(values) for name, values in built.variables.items()} == {"bmi": [25, 30, 22]}
    assert check(sources, BMI).problems == []


# Worked by hand from the published equations, for creatinine 1.2 mg/dL, age 60 and 72 kg: a man, then a woman.
@pytest.mark.parametrize(
    ("recipe", "expected"),
    [
        ("ckd_epi_2021", (69.2, 51.8)),
        ("ckd_epi_2009", (65.3, 49.1)),
        ("mdrd", (61.8, 45.8)),
        ("cockcroft_gault", (66.7, 56.7)),
    ],
)
def test_renal_recipes(tmp_path, recipe, expected):
    columns = {"creatinine": [106.08] * 2, "age": [60] * 2, "sex": ["male", "female"], "weight": [72] * 2}
    matches = VariableMatch(name="renal", how="recipe", recipe=recipe), column("creatinine", "µmol/L")
    built = cohort(source(tmp_path, columns, *matches, column("weight", "kg")), model("renal"))
    assert given(built, "renal") == pytest.approx(expected, abs=0.05)


def test_age_from_dates_is_in_completed_years(tmp_path):
    columns = {"born": ["1955-03-01", "1955-03-02", "1956-02-29", ""], "seen": ["2020-03-01"] * 4}
    match = VariableMatch(name="age", how="age", column="born", on_date="seen")
    assert given(cohort(source(tmp_path, columns, match), model("age")), "age") == [65, 64, 64, None]
    swapped = match.replace(column="seen", on_date="born")
    assert stopped_by(source(tmp_path, columns, swapped), model("age")).code == "negative-age"


def test_any_of_is_settled_by_one_condition_present(tmp_path):
    columns = {"mi": [1, 0, 0, ""], "cva": ["", "no", "", "yes"]}
    match = VariableMatch(name="vascular", how="any", flags=(Flag(column="mi"), Flag(column="cva")))
    assert given(cohort(source(tmp_path, columns, match), model("vascular")), "vascular") == [1, 0, None, 1]


def test_a_formula_keeps_its_inputs_for_imputation_and_counts_its_failures(tmp_path):
    match = VariableMatch(name="shock", how="formula", formula="pulse / [top pressure]")
    built = cohort(source(tmp_path, {"pulse": [60, 80, ""], "top pressure": [120, 0, 100]}, match), model("shock"))
    assert (built.needs["Model"].sources, given(built, "shock")) == (("pulse", "top pressure"), [0.5, None, None])
    assert "cannot be worked out for 1 patient" in all_findings(built)[0].message


def test_one_column_serves_models_in_two_units_and_a_cut_off_holds(tmp_path):
    def needing(unit, term):
        return model(term, variables=[Variable(name="creatinine", unit=unit)], name=unit)

    models = needing("mg/dL", "creatinine"), needing("µmol/L", "creatinine >= 110")
    sources = [
        source(tmp_path, {"creatinine": [1.0]}, column("creatinine", "mg/dL"), dataset="All"),
        source(tmp_path, {"creatinine": [110, 109.99]}, column("creatinine", "µmol/L"), name="b", dataset="All"),
    ]
    built = cohort(sources, *models)
    assert list(built.variables) == ["creatinine"]
    scores = predict(models[1], built.needs["µmol/L"].derive(built.variables), None, False).score
    assert scores.tolist() == [0, 0.1, 0]


def test_one_model_can_be_matched_apart_from_the_rest(tmp_path):
    apart = VariableMatch(name="grade", model="B", column="nyha")
    built = cohort(source(tmp_path, {"grade": [5, 6], "nyha": [3, 4]}, apart), model("grade"), model("grade", name="B"))
    assert (given(built, "grade"), given(built, "grade", "B")) == ([5, 6], [3, 4])


def test_not_collected_is_missing_and_a_fixed_value_is_footnoted(tmp_path):
    def sources(**how):
        lacking = source(tmp_path, {"x": [1]}, VariableMatch(name="copd", **how), name="york", dataset="UK")
        return [source(tmp_path, {"copd": [1, 0]}, dataset="UK"), lacking]

    assert given(cohort(sources(how="absent"), model("copd")), "copd") == [1, 0, None]
    assert check(sources(how="absent"), model("copd")).pair("Model", "UK").missing == {"copd": {"leeds": 0, "york": 1}}
    fixed = cohort(sources(how="fixed", value="0"), model("copd"))
    assert given(fixed, "copd") == [1, 0, 0]
    assert fixed.needs["Model"].footnotes == ("copd was not collected in york: every patient was given the value 0.",)


def test_one_unsettled_pair_leaves_the_others_ready(tmp_path):
    patients = source(tmp_path, {"x": [1, 3]}, VariableMatch(name="z", how="absent"))
    checked = check(patients, model("x", name="A"), model("x", "y", name="B"), model("z", "w", name="C"))
    assert [checked.is_ready(name, "leeds") for name in "ABC"] == [True, False, False]
    assert checked.pair("C", "leeds").not_collected == ("z",)
    assert [cell.row.heading for cell in checked.problems] == ["y"]


def test_subgroups_come_from_variables_or_columns(tmp_path):
    patients = source(tmp_path, {"age": [64, 65, "", *range(30, 60)], "ward": ["b", "a", "b"] + [""] * 30})
    rules = [Subgrouping(variable="age", cuts=(65,)), Subgrouping(variable="ward"), Subgrouping(variable="nothing")]
    built = cohort(patients, model("age"), subgroups=rules)
    assert {name: plain(groups)[:3] for name, groups in built.subgroups.items()} == {
        "age": ["Under 65", "65 or more", None],
        "ward": ["b", "a", "b"],
    }
    assert [finding.code for finding in built.findings] == ["no-subgroup"]
    assert stopped_by(patients, subgroups=[Subgrouping(variable="age")]).code == "too-many-subgroups"


def test_an_answer_lapses_when_the_column_changes(tmp_path):
    columns = {"a": [1, 2], "b": [2, 1]}
    answers = {stopped_by(source(tmp_path, columns, column("htn", heading="a")), model("htn")).key: "1-is-yes"}
    moved = source(tmp_path, columns, column("htn", heading="b"))
    assert given(answering("one-or-two", "numbers", moved, model("htn"), answers=answers), "htn") == [2, 1]


LEVELS = {"Three": ("never", "former", "current"), "Two": ("no", "yes"), "Flag": ("1", "0")}
CODES = ["c1", "c2", "c3", "c4"]
recodings = st.fixed_dictionaries(
    {
        name: st.fixed_dictionaries(dict.fromkeys(CODES, st.sampled_from([*levels, None])))
        for name, levels in LEVELS.items()
    }
)


@settings(max_examples=40)
@for_any(
    files=st.lists(st.tuples(st.lists(st.sampled_from([*CODES, ""]), max_size=6), recodings), min_size=1, max_size=3)
)
def test_each_model_gets_exactly_its_own_recoding_from_the_shared_variables(tmp_path_factory, files):
    folder, files = tmp_path_factory.mktemp("files"), [(["c1", "c2", *values], maps) for values, maps in files]
    sources = [
        source(
            folder,
            {"smk": values},
            VariableMatch(
                name="smoking",
                column="smk",
                recodings=tuple(Recoding(levels=LEVELS[name], values=maps[name]) for name in LEVELS),
            ),
            name=f"file{at}",
            dataset="All",
        )
        for at, (values, maps) in enumerate(files)
    ]
    models = [
        model(
            'smoking = "current"',
            variables=[Variable(name="smoking", kind="category", levels=LEVELS["Three"])],
            name="Three",
        ),
        model(
            'smoking = "yes"', variables=[Variable(name="smoking", kind="category", levels=LEVELS["Two"])], name="Two"
        ),
        model("smoking", variables=[Variable(name="smoking", kind="binary")], name="Flag"),
    ]
    built = cohort(sources, *models)
    for name in LEVELS:
        expected = [maps[name].get(value) for values, maps in files for value in values]
        got = [f"{value:g}" if isinstance(value, float) else value for value in given(built, "smoking", name)]
        assert got == expected
    if all(None not in mapping.values() for _, maps in files for mapping in maps.values()):
        (shared,) = built.variables.values()
        assert isinstance(shared, Categories)
