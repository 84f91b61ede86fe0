"""What one pair's estimates say: why c changed, whether the model does harm, and what an update gained."""

from dataclasses import dataclass
from typing import Literal

from ...core.estimate import value_of
from ...core.measures import RATE_THRESHOLDS
from ..performance import Measured, Performance, Variant
from ..results import Validation
from .results import Threshold, Verdict

# Net benefits that differ by no more than this are equal.
_EQUAL = 1e-12


@dataclass(frozen=True)
class SplitOfC:
    """The c statistic's road from the derivation cohort to these patients. The changes are percentages."""

    derivation: float | None
    model_based: float | None
    validation: float | None

    @property
    def total(self) -> float | None:
        return change_in_c(self.derivation, self.validation)

    @property
    def case_mix(self) -> float | None:
        return change_in_c(self.derivation, self.model_based)

    @property
    def validity(self) -> float | None:
        return change_in_c(self.model_based, self.validation)


def split_of_c(performance: Performance, derivation_c: float | None) -> SplitOfC:
    model_based = model_based_measure(performance)
    # Neither Uno's c nor the model-based one at the horizon depends on the censoring, and Harrell's does.
    actual = value_of(performance.result("uno_c")) if model_based == "mbc_t" else None
    return SplitOfC(
        derivation_c, value_of(performance.result(model_based)), actual or value_of(performance.result("c"))
    )


def model_based_measure(performance: Performance) -> str:
    """The model-based c at the horizon, where there is one."""
    return "mbc" if value_of(performance.result("mbc_t")) is None else "mbc_t"


def change_in_c(old: float | None, new: float | None) -> float | None:
    """The percent change in what c has over a coin toss. Undefined if it had nothing."""
    if old is None or new is None or old <= 0.5 + _EQUAL:
        return None
    return 100 * (new - old) / (old - 0.5)


def percent_change(old: float | None, new: float | None) -> float | None:
    """From 0 to 0 is no change. Any other change from 0 is undefined."""
    if old is None or new is None:
        return None
    if abs(old) <= _EQUAL:
        return 0.0 if abs(new) <= _EQUAL else None
    return 100 * (new - old) / abs(old)


def thresholds(own: tuple[float, ...]) -> tuple[Threshold, ...]:
    return (*RATE_THRESHOLDS, *own)


def excess_benefit(performance: Performance | None, threshold: Threshold) -> Measured | None:
    """Net benefit less the default strategy's."""
    if performance is None:
        return None
    if isinstance(threshold, str):
        return performance.find(f"nb_excess{threshold}")
    return performance.find("nb_excess", threshold)


def verdict(excess: Measured | None) -> Verdict | None:
    value = value_of(excess.result) if excess else None
    if value is None:
        return None
    return "neutral" if abs(value) <= _EQUAL else "beneficial" if value > 0 else "harmful"


def judged(
    validation: Validation, variant: Variant, evaluation: Literal["corrected", "apparent"]
) -> Performance | None:
    """A variant's result in the whole data set. The original has only its external one."""
    found = validation.select(variant=variant, strategy="")
    return next((each for each in found if variant == "original" or each.key.evaluation == evaluation), None)
