"""Estimates in plain words. No sentence claims more than its interval allows."""

from ...analysis.performance import CurveCheck
from ...core.estimate import Estimate
from ...core.words import listed
from ..document import Number
from ..text import cell_text, interval_text, number_text, result_cell
from .thresholds import covers

_FRACTIONS = {
    1 / 10: "a tenth",
    1 / 5: "a fifth",
    1 / 4: "a quarter",
    1 / 3: "a third",
    1 / 2: "a half",
    2 / 3: "two thirds",
    3 / 4: "three quarters",
}
_C_WORDS = ((0.6, "poorly"), (0.7, "moderately well"), (0.8, "well"), (float("inf"), "very well"))
# An O/E or slope in the first range is no error that would matter, and an interval in the second rules out a large one.
_RIGHT, _CLOSE = (0.9, 1.1), (0.8, 1.25)


def quoted(name: str, estimate: Estimate, measure: str, ci: str) -> str:
    """`c statistic 0.652, 95% CI 0.619 to 0.685`."""
    cell = result_cell(estimate, measure)
    assert isinstance(cell, Number)
    value = cell_text(Number(cell.value, cell.decimals, percent=cell.percent))
    return f"{name} {value}, {ci} {interval_text(cell)}" if cell.interval else f"{name} {value}"


def discrimination_words(c: Estimate, ci: str) -> str:
    figures = quoted("c statistic", c, "c", ci)
    if covers(c, 0.5) and (c.upper or 1) < _C_WORDS[0][0]:
        return f"It does not separate higher-risk from lower-risk patients ({figures})."
    if covers(c, 0.5) or c.value == 0.5:
        return f"These data do not show that it ranks patients better than chance ({figures})."
    if c.value < 0.5:
        return (
            f"It ranks patients the wrong way round: those who fared worse tended to score lower ({figures}). "
            "Check the event value, the coding of the variables and the signs of the coefficients."
        )
    sentence = f"It separates higher-risk from lower-risk patients {_c_word(c.value)} ({figures})."
    if c.lower is not None and c.upper is not None and _c_word(c.lower) != _c_word(c.upper):
        sentence += f" The interval runs from “{_c_word(c.lower)}” to “{_c_word(c.upper)}”."
    return sentence


def level_words(oe: Estimate, ci: str) -> str:
    figures = quoted("O/E ratio", oe, "oe", ci)
    if oe.value <= 0:
        return f"No patient had the outcome, so the level of its risks cannot be judged ({figures})."
    if is_right(oe):
        return f"Its risks are about right on average ({figures})."
    if _is_wrong(oe):
        return f"On average it {_error_words(oe.value)} ({figures})."
    sentence = f"Whether its risks are right on average is uncertain ({figures})"
    if oe.lower is None or oe.upper is None:
        return f"{sentence}, as there is no interval."
    return (
        f"{sentence}: the data fit a model that {_error_words(oe.lower)} as well as one that {_error_words(oe.upper)}."
    )


def slope_words(slope: Estimate, ci: str) -> str:
    figures = quoted("calibration slope", slope, "slope", ci)
    if is_right(slope):
        return f"The spread of its risks is about right ({figures})."
    if _is_wrong(slope):
        if covers(slope, 0):
            return f"Higher predicted risks did not clearly go with higher observed risks ({figures})."
        if slope.value < 0:
            return f"Higher predicted risks went with lower observed risks ({figures})."
        fault, how = ("too extreme", "exaggerates") if slope.value < 1 else ("too alike", "understates")
        return f"Its risks are {fault}: it {how} the gap between low-risk and high-risk patients ({figures})."
    sentence = f"Whether the spread of its risks is right is uncertain ({figures})"
    if slope.lower is None or slope.upper is None:
        return f"{sentence}, as there is no interval."
    allowed = {"too extreme": slope.lower < _RIGHT[0], "about right": True, "too alike": slope.upper > _RIGHT[1]}
    return f"{sentence}: the interval allows risks that are {listed(filter(allowed.get, allowed), 'or')}."


def curve_words(check: CurveCheck, *, by_study: bool) -> str:
    curve = "Setting aside how the studies differ in level, the curve" if by_study else "The calibration curve"
    faults = [
        f"at {where} risks ({number_text(part.predicted, 3, percent=True)} predicted, "
        f"{number_text(part.observed, 3, percent=True)} observed)"
        for where, part in zip(("low", "middle", "high"), check.parts, strict=True)
        if part.wrong
    ]
    return f"{curve} is wrong {listed(faults)}." if faults else ""


def is_right(ratio: Estimate) -> bool:
    close = ratio.lower is not None and ratio.upper is not None and _CLOSE[0] <= ratio.lower <= ratio.upper <= _CLOSE[1]
    return close and _RIGHT[0] <= ratio.value <= _RIGHT[1]


def _is_wrong(ratio: Estimate) -> bool:
    return ratio.lower is not None and not covers(ratio, 1) and not _RIGHT[0] <= ratio.value <= _RIGHT[1]


def _c_word(c: float) -> str:
    return next(word for limit, word in _C_WORDS if c < limit)


def _error_words(oe: float) -> str:
    """The error is a share of the observed risk: at O/E 0.8 the predictions are a quarter too high."""
    if oe <= 0:
        return "overestimates risk many times over"
    error = 1 / oe - 1
    if abs(error) < 0.02:
        return "is right"
    if error >= 0.95:
        return f"overestimates risk about {number_text(1 / oe, 1).removesuffix('.0')}-fold"
    nearest = min(_FRACTIONS, key=lambda fraction: abs(fraction - abs(error)))
    amount = _FRACTIONS[nearest] if abs(nearest - abs(error)) <= 0.02 else number_text(abs(error), 2, percent=True)
    return f"{'overestimates' if error > 0 else 'underestimates'} risk by about {amount}"
