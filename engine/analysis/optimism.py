"""Harrell's bootstrap: how much better an update looks in the patients that it was fitted to than in others."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..core.arrays import Floats, Ints
from ..core.estimate import Estimate, NotEstimable, value_of
from ..core.measures import describe
from ..core.parallel import parallel_map
from ..core.progress import Progress
from ..stats.cells import AS_IT_IS, Cells, Line
from ..stats.measures import NEUTRAL
from ..stats.outcome import Outcome
from ..stats.regression import Equations
from ..stats.resampling import Resampler
from ..stats.scales import SCALES
from ..stats.smoothing import GAP_MEASURES
from ..stats.sums import column_blocks, summing
from .intervals import catalogue_name
from .performance import BY_CONSTRUCTION, Measured, Performance, Summary, Variant
from .refitting import Fitted
from .scoring import RANK_MEASURES, Request, chosen_ending, measures_on, usable

# These use no outcome, or no model, so fitting cannot flatter them.
_NO_OPTIMISM = ("observed", "expected", "treated", "mbc")
_BETWEEN_0_AND_1 = ("c", "uno_c", "auc_t", "brier", "sensitivity", "specificity", "ppv", "npv")
_NOT_CORRECTED = "Not corrected: resampling adds noise to the smoothed curve, which would hide the optimism."

Differences = dict[str, Floats]


@dataclass(frozen=True)
class _Comparer:
    """Each measure in the resample that an equation was fitted to, less that in the real patients."""

    names: list[str]
    thresholds: dict[str, float]
    real_risk: Floats

    def of_lines(self, cells: Cells, counts: Floats, equations: Equations) -> Iterator[Differences]:
        rising = equations.coefficients[:, 0] > 0
        fitted = np.isfinite(equations.intercepts)
        if (together := fitted & rising).any():
            # A rising line keeps the order of the patients, so these share one sorting and their rank measures.
            line = Line(equations.intercepts[together], equations.coefficients[together, 0])
            names, estimate = [n for n in self.names if n not in RANK_MEASURES], measures_on(cells, cells.counts)
            own = measures_on(cells, counts[:, together], estimate).compute(names, line, self.thresholds)
            real = measures_on(cells, cells.counts, estimate).compute(names, line, self.thresholds)
            yield {name: _difference(name, own[name], real[name]) for name in own}
        for column in np.flatnonzero(fitted & ~rising):
            predictor = equations.intercepts[column] + equations.coefficients[column, 0] * cells.bounded_score
            yield self.of_one(predictor, cells.outcome, counts[:, column], cells.counts)

    def of_one(self, predictor: Floats, outcome: Outcome, own: Floats, real: Floats) -> Differences:
        cells = Cells(predictor, outcome, counts=real[:, 0])
        measures = measures_on(cells, summing(cells.cell_of, len(cells)) @ np.column_stack([own, real]))
        measures.real_risk = self.real_risk
        values = measures.compute(self.names, AS_IT_IS, self.thresholds)
        return {name: _difference(name, pair[:1], pair[1:]) for name, pair in values.items()}


def _is_ratio(name: str) -> bool:
    return describe(catalogue_name(name)).scale == "log"


def _difference(name: str, own: Floats, real: Floats) -> Floats:
    return np.log(own / real) if _is_ratio(name) else own - real


def resample_updates(
    fitted: Fitted, resampler: Resampler, resamples: range, request: Request, progress: Progress
) -> list[tuple[Variant, Differences]]:
    """Fits each update again in each resample."""
    cells = fitted.recalibrator.cells
    real_risk = cells.observed.risk(cells.counts)
    thresholds = request.thresholds(real_risk.item())
    unusable = tuple(thresholds.keys() - usable(thresholds).keys())
    names = request.names(cells.outcome.time_to_event)
    names = [name for name in names if not name.startswith(_NO_OPTIMISM + GAP_MEASURES) and not name.endswith(unusable)]
    compare = _Comparer(names, usable(thresholds), real_risk)
    terms = {variant: each for variant, each in fitted.terms.items() if variant in fitted.equations}
    rows = max([len(cells), *(each.design.size for each in terms.values())])
    everyone = np.arange(len(cells.cell_of))
    to_cells = resampler.gatherer(everyone, cells.cell_of)
    to_terms = {variant: resampler.gatherer(everyone, each.row_of) for variant, each in terms.items()}

    def differences(counts: Ints) -> Iterator[tuple[Variant, Differences]]:
        weights = to_cells(counts)
        if "intercept" in fitted.equations:
            lines = fitted.recalibrator.intercept(weights)
            yield from (("intercept", each) for each in compare.of_lines(cells, weights, lines))
        if "intercept_slope" in fitted.equations:
            lines = fitted.recalibrator.intercept_and_slope(weights, fitted.equations["intercept_slope"])
            yield from (("intercept_slope", each) for each in compare.of_lines(cells, weights, lines))
        for variant, own in terms.items():
            weights = to_terms[variant](counts)
            refits = own.fit(weights, fitted.equations[variant])
            for column in np.flatnonzero(np.isfinite(refits.intercepts)).tolist():
                yield (
                    variant,
                    compare.of_one(own.predictor(refits, column), own.outcome, weights[:, column], own.counts),
                )

    def run(share: range) -> list[tuple[Variant, Differences]]:
        with np.errstate(all="ignore"):
            return [
                each
                for counts in resampler.batches(share)
                for columns in column_blocks(rows, counts.shape[1])
                for each in differences(counts[:, columns])
            ]

    shares = resampler.shares(resamples, widest=2)
    return [each for done in parallel_map(run, shares, progress, len(cells)) for each in done]


@dataclass(frozen=True)
class Optimism:
    mean: float
    resamples: int
    """Those in which the update and the measure could both be had."""


def mean_optimism(differences: Sequence[Differences]) -> dict[str, Optimism]:
    by_name = defaultdict(list)
    for each in differences:
        for name, values in each.items():
            by_name[name].append(values)
    joined = {name: np.concatenate(parts) for name, parts in by_name.items()}
    defined = {name: values[np.isfinite(values)] for name, values in joined.items()}
    return {name: Optimism(float(values.mean()), len(values)) for name, values in defined.items() if len(values)}


def keeping_ranks(optimism: Mapping[str, Optimism], resamples: int) -> dict[str, Optimism]:
    """For an update that keeps the patients' order: its rank measures are the original's."""
    return {**optimism, **dict.fromkeys(RANK_MEASURES, Optimism(0.0, resamples))}


def corrected(apparent: Performance, optimism: Mapping[str, Optimism], resamples: int) -> Performance:
    """The apparent estimates and their intervals, shifted."""
    measures = tuple(_corrected(measured, apparent, optimism, resamples) for measured in apparent.measures)
    result = apparent.replace(key=apparent.key.replace(evaluation="corrected"), measures=measures, curves=None)
    return result.replace(summary=apparent.summary and _corrected_summary(apparent.summary, result))


def _full_name(measured: Measured) -> str:
    if measured.threshold is None or describe(measured.measure).name != measured.measure:
        return measured.measure
    return measured.measure + chosen_ending(measured.threshold)


def _corrected(measured: Measured, apparent: Performance, optimism: Mapping[str, Optimism], resamples: int) -> Measured:
    name, result = _full_name(measured), measured.result
    if not isinstance(result, Estimate) or name.startswith(_NO_OPTIMISM):
        return measured
    if name.startswith(GAP_MEASURES):
        return measured.replace(result=result.replace(note=f"{result.note} {_NOT_CORRECTED}".strip()))
    if _treats_all_alike(apparent, measured):
        return measured
    # The default strategy is not fitted, so net benefit is flattered by as much as its excess, which has less noise.
    stem = describe(measured.measure).name
    found = optimism.get(name.replace(stem, "nb_excess", 1) if stem in ("nb", "nb_std") else name) or optimism.get(name)
    if found is None or found.resamples < resamples / 2:
        reason = "It could not be corrected for optimism: most resamples did not give it."
        return measured.replace(result=NotEstimable(reason=reason), fitted=False, by_construction=False)
    shift = found.mean
    if stem == "nb_std" and found is not optimism.get(name):
        shift /= value_of(apparent.result("observed")) or 1
    lowest, highest = (0, 1) if stem in _BETWEEN_0_AND_1 else (-np.inf, np.inf)
    numbers = {
        field: float(np.clip(number / np.exp(shift) if _is_ratio(name) else number - shift, lowest, highest))
        for field in ("value", "lower", "upper")
        if (number := getattr(result, field)) is not None
    }
    note = result.note.removeprefix(BY_CONSTRUCTION).strip()
    if found.resamples < resamples:
        note = f"{note} Optimism from {found.resamples:,} of {resamples:,} resamples.".strip()
    return measured.replace(result=result.replace(note=note, **numbers), fitted=False, by_construction=False)


def _treats_all_alike(apparent: Performance, measured: Measured) -> bool:
    """Treating everyone, or no one, does the same in any patients, whatever the updates in the resamples do."""
    if measured.threshold is None:
        return False
    ending = measured.measure.removeprefix(describe(measured.measure).name)
    treated = value_of(apparent.result(f"treated{ending}", measured.threshold))
    if treated is None:
        return value_of(apparent.result(f"nb_excess{ending}", measured.threshold)) == 0
    return min(treated, 1 - treated) < NEUTRAL


def _corrected_summary(summary: Summary, performance: Performance) -> Summary:
    natural = {_full_name(measured): value_of(measured.result) for measured in performance.measures}
    values = np.array([natural[name] for name in summary.measures], float)
    scales = [SCALES[describe(catalogue_name(name)).scale] for name in summary.measures]
    return summary.replace(
        values=tuple(float(scale.forward(value)) for scale, value in zip(scales, values, strict=True))
    )
