"""Each study's own estimate, as it entered a meta-analysis."""

from dataclasses import dataclass

from ...core.estimate import Estimate
from ...stats.scales import critical_value
from ..plan import Plan
from .results import Pooled, Quantity, Study
from .sample import natural_estimate, sample_of


@dataclass(frozen=True)
class StudyEstimate:
    study: Study
    estimate: Estimate
    precision: float
    """On the pooling scale, allowing for the variation between studies."""
    left_out: bool


def study_estimates(pooled: Pooled, of: Quantity, plan: Plan) -> list[StudyEstimate]:
    """Of the studies that have the measure, those left out by choice included."""
    sample = sample_of(pooled.source, [of.measure], plan.pooling.method, own=True).only([of.measure])
    found, multiple = pooled.find(of.measure), critical_value(plan.options.level)
    between = (found.tau or 0) ** 2 if found else 0
    rows = zip(sample.studies, sample.values[:, 0].tolist(), sample.within[:, 0, 0].tolist(), strict=True)
    return [
        StudyEstimate(
            study,
            natural_estimate(of, value, variance**0.5, multiple),
            1 / (variance + between),
            study.name in pooled.left_out,
        )
        for study, value, variance in rows
    ]
