"""The estimates that verdicts rest on. With several studies they are those within studies."""

from dataclasses import dataclass

from ...analysis.performance import Variant
from ...analysis.pooling.results import Pooled
from ...analysis.results import Results, Validation
from ...core.estimate import Estimate
from ..pooling.summary import analyses_of
from .subject import estimate_of
from .wording import discrimination_words, level_words, slope_words

WORDS = {"c": discrimination_words, "oe": level_words, "slope": slope_words}


@dataclass(frozen=True)
class Judged:
    estimates: dict[str, Estimate]
    """By measure, for those in `WORDS` that could be estimated."""
    pooled: Pooled | None
    """Where they come from, unless that is the whole data set."""

    @property
    def is_common_effect(self) -> bool:
        return self.pooled is not None and any(each.common in self.estimates.values() for each in self.pooled.measures)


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
