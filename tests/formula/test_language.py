import ast
import math
import operator
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.core.splines import rcs_basis, royston_parmar_basis
from engine.formula.language import number_text, parse, quote_name, quote_text
from engine.formula.parser import MOST_CHARACTERS, MOST_DEPTH
from engine.formula.tree import FormulaError
from tests.support.fuzzing import try_formula
from tests.support.model_sheets import patients

ONE = patients(x=[3], zero=[0], sex=["Female"], grade=["3"], gone=[None]) | patients(
    **{"heart rate": [80], "bp.sys": [9]}
)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1 + 2 * x^2 - 8 / 4 / 2", 18),
        ("=X² − 0·5 × x", 7.5),
        ("-(x^2) + (-x)^2 + x^-1", 1 / 3),
        ("10 - x^2", 1),
        ("20 < x <= 50", 0),
        ("1 < x ≤ 3", 1),
        ('x > 2 and sex = "female "', 1),
        ("sex ≠ “male”", 1),
        ("grade = 3", 1),
        ('x = "3.0"', 1),
        ("grade * 2", 6),
        ("[Heart rate] + bp.sys", 89),
        ("MIN(x; 2,5)", 2.5),
        ("max(x,1)*LOG(8, 2) + LOG10(100) + LN(EXP(1))", 12),
        ("ROUND(2.5, 0) + ROUND(-0.125, 2) + ROUND(1.005, 2) + INT(-x / 2)", 3 - 0.13 + 1.01 - 2),
        ("SUM(x, NOT(zero), OR(zero, x), AND(zero, x))", 5),
        ("IF(zero > 0, LN(zero), 7)", 7),
        ("IF(ISBLANK(gone), x, gone)", 3),
        ("0.1 + 0.2 + zero = 0.3", 1),
        ("x * 0.1 > 0.3", 0),
    ],
)
def test_values(text, expected):
    outcome = parse(text).outcome(ONE)
    assert outcome.values[0] == pytest.approx(expected, abs=1e-12)
    assert not outcome.failures


@pytest.mark.parametrize(
    "text",
    ["gone > 1", "gone * 2", "gone^0", "1^gone", "MAX(gone, x)", "OR(zero, gone)", "NOT(gone)", "IF(gone, 1, 2)"],
)
def test_missing_in_gives_missing_out(text):
    outcome = parse(text).outcome(ONE)
    assert np.isnan(outcome.values[0]) and not outcome.failures


def test_a_missing_level_is_neither_equal_nor_unequal():
    for text in ('sex = "f"', 'sex <> "f"'):
        assert np.isnan(parse(text).numbers(patients(sex=["f", None]))[1])


@pytest.mark.parametrize(
    ("text", "cause"),
    [("LN(v)", "logarithm"), ("1 / v", "division by zero"), ("MIN(1 / v, 5) > 1", "division"), ("SQRT(v - 1)", "root")],
)
def test_what_cannot_be_computed_is_missing_with_its_cause(text, cause):
    outcome = parse(text).outcome(patients(v=[0, 2, None]))
    ((found, who),) = outcome.failures.items()
    assert cause in found and who.tolist() == [True, False, False]
    assert np.isnan(outcome.values).tolist() == [True, False, True]


def test_a_number_picks_out_its_level_among_others_that_are_text():
    assert parse("nodes = 1").numbers(patients(nodes=["1.0", "2", "3+"])).tolist() == [1, 0, 0]
    with pytest.raises(FormulaError, match="categories"):
        parse("sex = 1").numbers(patients(sex=["F", "M"]))


def test_a_formula_can_give_categories():
    bands = parse('IF(age < 65, "young", IF(age < 80, "old", "older"))').evaluate(patients(age=[90, 50, None, 70]))
    assert [bands.levels[code] if code >= 0 else None for code in bands.codes] == ["older", "young", None, "old"]


@pytest.mark.parametrize(
    ("text", "position", "words"),
    [
        ("1 + log(x)", 4, "natural logarithm"),
        ("EXP(-x^2)", 4, "Write -(x^2)"),
        ("x^2^3", 0, "which power"),
        ("x < 40%", 6, "% sign"),
        ("x > 1,5", 5, "point for decimals"),
        ("MIN(x, 1,5)", 8, "point for decimals"),
        ("MIN(x,1,5)", 0, "stray number"),
        ("AND(x>1,5,x<9)", 0, "stray number"),
        ("x and zero or x", 0, "brackets"),
        ("heart rate", 6, "square brackets"),
        ("(x + 1", 6, "closing bracket"),
        ("SQR(x)", 0, "Did you mean SQRT"),
        ("RCS(x, 2, 1, 5, 9)", 0, "from 1 to 1"),
        ("RCS(x, 1, 5, 1, 9)", 0, "rising"),
        ("2 * sex", 4, "categories"),
        ("sex = female", 6, "double quotes"),
        ('sex > "a"', 0, "categories"),
        ("__import__('os')", 11, "quotation"),
        ("x.__class__()", 12, "should stand before"),
        ("", 0, "stops"),
    ],
)
def test_mistakes_are_located(text, position, words):
    with pytest.raises(FormulaError) as caught:
        parse(text).numbers(ONE)
    assert words in caught.value.finding.message
    assert caught.value.position == position


def test_length_and_depth_are_bounded():
    assert parse("+".join(["x"] * (MOST_CHARACTERS // 2))).numbers(ONE)[0] == 3 * MOST_CHARACTERS // 2
    assert parse("ABS(1+2*-" * (MOST_DEPTH - 1) + "x" + ")" * (MOST_DEPTH - 1)).numbers(ONE)[0] > 0
    for text, words in (("x+" * 10**6 + "x", "characters"), ("(" * 1500 + "x" + ")" * 1500, "nested")):
        with pytest.raises(FormulaError, match=words):
            parse(text)


def test_a_formula_tells_what_it_uses():
    formula = parse('IF(smoker, Age, age) + (sex = "f") + (3 <> grade)')
    assert formula.variables == ("smoker", "Age", "sex", "grade")
    assert formula.level_tests == (("sex", "f"), ("grade", 3))
    assert formula.flags == ("smoker",)


@given(st.text(min_size=1).map(str.strip).filter(bool), st.floats(allow_nan=False, allow_infinity=False))
def test_any_name_text_and_number_can_be_written(text, number):
    assert parse(quote_name(text)).variables == (text,)
    assert parse(f"v = {quote_text(text)}").level_tests == (("v", text),)
    assert parse(number_text(number)).numbers({})[0] == number


_SUMS = st.recursive(
    st.sampled_from(["x", "2", "0.5", "7"]),
    lambda inner: st.builds("{} {} {}".format, inner, st.sampled_from("+-*/"), inner) | inner.map("({})".format),
)


@given(_SUMS)
def test_arithmetic_agrees_with_pythons(text):

    def value(node):
        if not isinstance(node, ast.BinOp):
            return getattr(node, "value", 3)
        signs = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv}
        return signs[type(node.op)](value(node.left), value(node.right))

    try:
        expected = value(ast.parse(text, mode="eval").body)
    except ZeroDivisionError:
        expected = math.nan
    assert parse(text).numbers(ONE)[0] == pytest.approx(expected, nan_ok=True)


def test_fuzzed_formulas_give_a_value_or_a_located_message():
    rng = random.Random(1)
    assert sum(try_formula(rng) for _ in range(10_000)) > 100


def test_the_spline_is_harrells():
    # From Hmisc::rcspline.eval(c(35, 55, 72, 95), knots = c(40, 55, 65, 80)) in R.
    expected = [[0, 0], [2.109375, 0], [19.90833333333333, 2.71333333333333], [62.5, 13.28125]]
    x = np.array([35.0, 55, 72, 95])
    assert rcs_basis(x, [40, 55, 65, 80])[:, 1:] == pytest.approx(np.array(expected))
    assert parse("RCS(x, 2, 40, 55, 65, 80)").numbers({"x": x}) == pytest.approx([row[1] for row in expected])


def test_the_royston_parmar_basis_is_linear_outside_its_knots_and_has_its_derivative():
    x, knots = np.linspace(-3, 9, 25), [0, 1.5, 3, 5]
    slopes = royston_parmar_basis(x, knots, derivative=True)
    steps = (royston_parmar_basis(x + 1e-6, knots) - royston_parmar_basis(x - 1e-6, knots)) / 2e-6
    assert slopes == pytest.approx(steps, abs=1e-5)
    assert np.ptp(slopes[x >= 5], axis=0) == pytest.approx(0, abs=1e-10)
    assert not slopes[x <= 0, 1:].any()


@pytest.mark.parametrize(("text", "value"), [("gone * zero", 0), ("AND(zero, gone)", 0), ("OR(gone, zero = 0)", 1)])
def test_a_missing_value_that_cannot_change_the_answer_is_not_needed(text, value):
    assert parse(text).outcome(ONE).values[0] == value
