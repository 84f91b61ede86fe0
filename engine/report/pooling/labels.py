"""How pooled measures and the analyses that they come from are named."""

from collections.abc import Iterable, Sequence

from ...analysis.develop.options import STRATEGY_LABELS
from ...analysis.performance import Key
from ...analysis.pooling.quantities import entry
from ...analysis.pooling.results import Interval, Pooled, PooledMeasure, Quantity
from ...core.estimate import Result, value_of
from ..document import Absent, Label, Number
from ..text import VARIANT_NAMES, interval_label, number_cell, number_text

PREDICTION_HELP = "The range in which the true value is expected to lie in a new population like those studied."
P_GOOD = Label("Probability of good performance", "The chance that a new population meets all the criteria at once.")
TAU = Label("τ", "The standard deviation of the true values between studies, on the pooling scale. 0 is none.")
I_SQUARED = Label(
    "I²", "The share of the studies' scatter that is beyond chance. It grows with their size: read τ too."
)


def quantity_label(of: Quantity, difference: bool = False) -> Label:
    measure = entry(of.name)
    contrast = (", ratio" if of.scale == "log" else ", difference") if difference else ""
    return Label(measure.label + contrast, measure.help)


def scale_name(of: Quantity) -> str:
    return "untransformed" if of.scale == "identity" else of.scale


def decimals(of: Quantity) -> int:
    """Three at least: pooled estimates are more precise than any one study's."""
    return max(entry(of.name).decimals, 3)


def estimate_cell(result: Result | None, of: Quantity) -> Number | Absent:
    return number_cell(result, decimals(of))


def mean_interval_label(level: float, measures: Iterable[PooledMeasure]) -> str:
    return interval_label(level, "CrI" if any(found.approach == "bayesian" for found in measures) else "CI")


def range_text(interval: Interval, places: int) -> str:
    return " to ".join(number_text(limit, places) for limit in interval)


def chance_cell(result: Result) -> Number | Absent:
    value = value_of(result)
    return number_cell(result) if value is None else Number(value, 3, percent=True)


def chance_text(value: float) -> str:
    return "under 1%" if value < 0.005 else "over 99%" if value > 0.995 else f"{value:.0%}"


def strategy_name(strategy: str) -> str:
    return STRATEGY_LABELS.get(strategy) or (f"Strategy {strategy}" if strategy.isdecimal() else strategy)


def names_among(keys: Sequence[Key]) -> dict[Key, str]:
    """What tells each of these analyses from the others. Empty for one alone."""

    def varies(field: str) -> bool:
        return len({getattr(key, field) for key in keys}) > 1

    def name(key: Key) -> str:
        parts = [
            key.model if varies("model") else "",
            VARIANT_NAMES.get(key.variant, "") if varies("variant") else "",
            key.evaluation if key.evaluation in ("apparent", "corrected") and not key.strategy else "",
            strategy_name(key.strategy) if varies("strategy") else "",
            key.subgroup,
        ]
        text = ", ".join(filter(None, parts))
        return text or ("" if len(keys) == 1 else "As published" if varies("strategy") else "All patients")

    return {key: name(key) for key in keys}


def named(analyses: Sequence[Pooled]) -> list[tuple[str, Pooled]]:
    names = names_among([pooled.key for pooled in analyses])
    return [(names[pooled.key], pooled) for pooled in analyses]


def leading(analyses: Sequence[Pooled]) -> list[Pooled]:
    """Those that are drawn and put into words: the model itself in all patients, under each strategy."""
    whole = [pooled for pooled in analyses if not pooled.source.difference and pooled.measures]
    return [pooled for pooled in whole if not pooled.key.subgroup and pooled.key.variant in ("", "original")] or whole[
        :7
    ]
