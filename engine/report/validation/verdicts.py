"""The estimates that verdicts rest on. With several studies they are those within studies."""

import math
from dataclasses import dataclass

from ...analysis.performance import Variant
from ...analysis.pooling.results import Pooled
from ...analysis.results import Results, Validation
from ...core.estimate import Estimate
from ..pooling.summary import analyses_of
from .subject import estimate_of
from .thresholds import covers
from .wording import discrimination_words, level_words, slope_words

WORDS = {"c": discrimination_words, "oe": level_words, "slope": slope_words}
BEYOND_RECALIBRATION = (
    "Recalibration is not advised. The model was not shown to rank patients, so it would only give them all much the "
    "same risk."
)


@dataclass(frozen=True)
class Judged:
    estimates: dict[str, Estimate]
    """By measure, for those in `WORDS` that could be estimated."""
    pooled: Pooled | None
    """Where they come from, unless that is the whole data set."""

    @property
    def is_common_effect(self) -> bool:
        return self.pooled is not None and any(each.common in self.estimates.values() for each in self.pooled.measures)

    @property
    def ranks_nobody(self) -> bool:
        return "c" in self.estimates and covers(self.estimates["c"], 0.5)

    @property
    def level_varies(self) -> bool:
        """Even at the lower limit of τ, 1 study in 20 would be a quarter off the average O/E."""
        ratio = self.pooled.find("oe") if self.pooled else None
        return bool(ratio and ratio.tau_interval and 1.96 * ratio.tau_interval[0] > math.log(1.25))


def is_beyond_recalibration(results: Results, validation: Validation) -> bool:
    """The closed test would flatten a score that says nothing."""
    advice = validation.advice
    return bool(advice and advice.variant == "intercept_slope" and judged(results, validation).ranks_nobody)


def judged(results: Results, validation: Validation, variant: Variant = "original") -> Judged:
    """A developed model is judged with the intercept that it carries."""
    wanted = ("", results.plan.strategies.main) if results.plan.job == "develop" else (variant, "")
    for pooled in analyses_of(results, validation):
        if (pooled.key.variant, pooled.key.strategy) == wanted and not pooled.key.subgroup:
            found = {name: each.common or each.mean for name in WORDS if (each := pooled.find(name))}
            if found:
                return Judged(found, pooled)
    whole = validation.headline(variant)
    return Judged({name: own for name in WORDS if (own := estimate_of(whole, name))}, None)
