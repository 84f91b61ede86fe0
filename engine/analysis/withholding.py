"""Results hold no patient's values. Tiny sets were joined before they were measured, and small ones say less here."""

from ..core.estimate import NotEstimable
from ..stats.disclosure import FEWEST_DESCRIBED_IN_FULL
from .performance import Measured, Performance
from .results import Results

WITHHELD = NotEstimable(
    reason=f"Withheld: more figures of under {FEWEST_DESCRIBED_IN_FULL} patients would give away their own values."
)
# They rest on the patients' count of events, their total risk and their order, and on nothing more.
_ALWAYS_SHOWN = ("observed", "expected", "oe", "c")


def withheld(results: Results) -> Results:
    validations = tuple(
        each.replace(performances=tuple(map(_performance, each.performances))) for each in results.validations
    )
    return results.replace(validations=validations)


def _performance(performance: Performance) -> Performance:
    if performance.n >= FEWEST_DESCRIBED_IN_FULL or not (performance.study or performance.key.subgroup):
        return performance
    measures = tuple(
        one if one.measure in _ALWAYS_SHOWN else Measured(measure=one.measure, result=WITHHELD, threshold=one.threshold)
        for one in performance.measures
    )
    own = performance.summary
    return performance.replace(
        measures=measures,
        summary=own and own.of([name for name in own.measures if name in _ALWAYS_SHOWN]),
        covariates={name: value for name, value in performance.covariates.items() if "linear predictor" not in name},
        curves=None,
    )
