"""The closed test of Vergouwe et al. (2017): the least update that the data support."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..stats.cells import AS_IT_IS
from ..stats.regression import Equations, bernoulli_log_likelihood
from ..stats.rubin import combine_chi_squared
from .performance import Variant
from .refitting import Fitted, succeeded
from .results import UpdateAdvice, UpdateTest
from .scoring import measures_on

_SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class Rung:
    """A model's log-likelihood, and how many parameters it fits."""

    log_likelihood: float
    parameters: int


@dataclass(frozen=True)
class Ladder:
    """One imputation's updates, on the same patients."""

    rungs: Mapping[Variant, Rung]
    combined: Rung | None
    """The terms of the refit and of the flexible update, neither of which holds the other."""


def ladder(fitted: Fitted, combined: Equations | None, level_chi_squared: float | None, *, gives_risk: bool) -> Ladder:
    """`level_chi_squared` tests the published level of risk against the variation between studies, if there are any."""
    cells, regression = fitted.recalibrator.cells, fitted.recalibrator.regression
    counts = cells.only_finite(cells.counts)
    effect = regression.design_effect(counts)

    def rung(equations: Equations) -> Rung:
        return Rung(equations.log_likelihood.item() / effect, 1 + equations.coefficients.size)

    rungs: dict[Variant, Rung] = {}
    if "intercept" in fitted.equations and succeeded(shifted := regression.fit_intercept(counts)):
        height = rung(shifted).log_likelihood
        if gives_risk:
            level = _level_chi_squared(fitted, shifted, effect) if level_chi_squared is None else level_chi_squared
            rungs["original"] = Rung(height - level / 2, 0)
        rungs["intercept"] = Rung(height, 1)
    rungs |= {variant: rung(each) for variant, each in fitted.equations.items() if variant != "intercept"}
    # A refit of one term is the update of the slope again. With risks of 0 or 1 it is fitted to other patients.
    if "refit" in rungs and (rungs["refit"].parameters < 3 or cells.extreme_patients):
        del rungs["refit"]
    return Ladder(rungs, rung(combined) if "refit" in rungs and combined and succeeded(combined) else None)


def _level_chi_squared(fitted: Fitted, shifted: Equations, design_effect: float) -> float:
    cells = fitted.recalibrator.cells
    measures = measures_on(cells, cells.counts)
    if not cells.outcome.time_to_event:
        original = bernoulli_log_likelihood(cells.bounded_score[:, None], cells.observed.event, measures.finite)
        return float(2 * (shifted.log_likelihood - original).item() / design_effect)
    # The partial likelihood cannot see the baseline, so a Wald test of its level stands in for that step.
    values = measures.compute(["citl"], AS_IT_IS, {})
    return values["citl"].item() ** 2 / (measures.precision(values, AS_IT_IS, {}).variances.get("citl") or np.nan)


def closed_test(ladders: Sequence[Ladder]) -> UpdateAdvice | None:
    """The greatest model is tested against each update in turn, from the least, until one holds."""
    rungs = {
        variant: [each.rungs[variant] for each in ladders]
        for variant in ladders[0].rungs
        if all(variant in each.rungs and np.isfinite(each.rungs[variant].log_likelihood) for each in ladders)
    }
    variants = sorted(rungs, key=lambda variant: rungs[variant][0].parameters)
    if len(variants) < 2:
        return None
    greatest, both = rungs[variants[-1]], [each.combined for each in ladders if each.combined]
    combined = len(both) == len(ladders) and both[0].parameters > greatest[0].parameters
    greatest, tests = both if combined else greatest, []
    for variant in (each for each in variants if rungs[each][0].parameters < greatest[0].parameters):
        pairs = zip(greatest, rungs[variant], strict=True)
        gains = np.array([2 * max(high.log_likelihood - low.log_likelihood, 0) for high, low in pairs])
        df = greatest[0].parameters - rungs[variant][0].parameters
        p_value = combine_chi_squared(gains, df)
        test = UpdateTest(update=variants[-1], against=variant, chi_squared=gains.mean(), df=df, p_value=p_value)
        tests.append(test.replace(combined=combined))
        if p_value >= _SIGNIFICANCE:
            return UpdateAdvice(variant=variant, tests=tuple(tests))
    # Akaike's criterion chooses between those that the test cannot order.
    best = max(variants, key=lambda variant: sum(each.log_likelihood - each.parameters for each in rungs[variant]))
    return UpdateAdvice(variant=best if combined or "flexible" in rungs else variants[-1], tests=tuple(tests))
