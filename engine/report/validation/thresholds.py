"""The risks at which a model's decisions were judged."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from ...analysis.performance import Measured, Performance
from ...core.estimate import Estimate, value_of
from ...core.measures import RATE_THRESHOLDS, THRESHOLD_MEASURES
from ..text import number_text

Judgement: TypeAlias = Literal["beneficial", "neutral", "uncertain", "harmful"]

# A gain or loss under this share of the observed risk is too small to matter.
_NEGLIGIBLE = 0.01
VERDICT_MEANING = (
    "The default is the better of treating everyone and treating no one. A model is beneficial or harmful where the "
    "interval for its gain over that excludes 0, and the gain or loss is over 1% of the observed risk. It is neutral "
    "where any difference is smaller, and otherwise uncertain."
)
_MULTIPLES = {"_half": "half the observed risk", "_prev": "the observed risk", "_double": "twice the observed risk"}


@dataclass(frozen=True)
class Threshold:
    ending: str
    """Empty for one that the user or the paper chose."""
    risk: float | None

    @property
    def exists(self) -> bool:
        """Twice an observed risk of over a half is no threshold."""
        return self.risk is not None and 0 < self.risk < 1

    @property
    def percent(self) -> str:
        return number_text(self.risk, 3, percent=True) if self.risk is not None else ""

    @property
    def label(self) -> str:
        if not self.ending:
            return self.percent
        multiple = _MULTIPLES[self.ending]
        return f"{self.percent} ({multiple})" if self.exists else multiple.capitalize()

    def find(self, performance: Performance | None, measure: str) -> Measured | None:
        return performance.find(measure + self.ending, None if self.ending else self.risk) if performance else None

    def estimate(self, performance: Performance | None, measure: str) -> Estimate | None:
        found = self.find(performance, measure)
        return found.result if found and isinstance(found.result, Estimate) else None


def thresholds_of(performance: Performance | None) -> list[Threshold]:
    """From the lowest. One at which nothing could be estimated is among them, unless that is true of all."""
    endings = {name + ending: ending for name in THRESHOLD_MEASURES for ending in ("", *RATE_THRESHOLDS)}
    measured = [m for m in performance.measures if m.measure in endings] if performance else []
    if not any(isinstance(m.result, Estimate) for m in measured):
        return []
    found = dict.fromkeys(Threshold(endings[m.measure], m.threshold) for m in measured)
    return sorted(found, key=lambda threshold: 1 if threshold.risk is None else threshold.risk)


def judge(performance: Performance | None, threshold: Threshold) -> Judgement | None:
    excess = threshold.estimate(performance, "nb_excess")
    if performance is None or excess is None:
        return None
    small = _NEGLIGIBLE * (value_of(performance.result("observed")) or 0)
    if excess.lower is None or excess.upper is None:
        return "neutral" if excess.value == 0 else "uncertain"
    if covers(excess, 0):
        return "neutral" if max(-excess.lower, excess.upper) <= small else "uncertain"
    return "neutral" if abs(excess.value) <= small else "beneficial" if excess.value > 0 else "harmful"


def covers(estimate: Estimate, value: float) -> bool:
    return estimate.lower is not None and estimate.upper is not None and estimate.lower <= value <= estimate.upper
