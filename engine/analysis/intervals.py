"""From the evidence on a reading to its estimates with intervals, and its input to meta-analysis."""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Floats
from ..core.estimate import Estimate, NotEstimable, Result
from ..core.measures import POOLED_MEASURES, describe
from ..stats.rubin import Combined, average, between_covariance, combine, wilson
from ..stats.scales import SCALES, critical_value
from .evidence import Evidence
from .performance import BY_CONSTRUCTION, Measured, Summary
from .reasons import HALF_AN_EVENT

# A variance from fewer resamples than this, or from under half of them, is not to be trusted.
_FEWEST_RESAMPLES = 10
_NO_EVENT_LOG_VARIANCE = 2.0
# With few events, a symmetric interval would pass the values that these can take.
_RANGES = {"brier": (0.0, 1.0), "brier_scaled": (-np.inf, 1.0), "nb_std": (-np.inf, 1.0)}


def catalogue_name(name: str) -> str:
    """Without the threshold, for one that the user chose."""
    return name.partition("@")[0]


def resampled_variance(deviations: Floats) -> Floats:
    """Of each column about 0, from the resamples in which it is defined."""
    defined = np.isfinite(deviations)
    count = defined.sum(axis=0)
    enough = count >= max(_FEWEST_RESAMPLES, len(deviations) / 2)
    return np.asarray((np.where(defined, deviations, 0) ** 2).sum(axis=0) / np.where(enough, count, np.nan))


@dataclass(frozen=True)
class _OnScale:
    """One column for each measure, on the scale of its interval."""

    values: Floats
    deviations: Floats
    """Of each resample from its own imputation's estimate."""
    analytic: Floats
    scales: list[str]


def _on_scale(evidence: Evidence) -> _OnScale:
    points, names = evidence.points.values(), evidence.names
    proportions = evidence.points[0].precision.denominators
    scales = ["identity" if name in proportions else describe(catalogue_name(name)).scale for name in names]
    values, draws = evidence.values(), evidence.draws.copy()
    analytic = np.array(
        [[evidence.points[k].precision.variances.get(n, np.nan) for n in names] for k in range(len(points))]
    )
    simulated_once = [name.endswith("_perfect") for name in names]
    values[:, simulated_once] = values[0, simulated_once]
    for scale, transform in SCALES.items():
        columns = [own == scale for own in scales]
        analytic[:, columns] *= transform.derivative(values[:, columns]) ** 2
        values[:, columns], draws[:, columns] = (
            transform.forward(values[:, columns]),
            transform.forward(draws[:, columns]),
        )
    return _OnScale(values, draws - values[evidence.imputation_of_draws()], average(analytic), list(scales))


@dataclass(frozen=True)
class Inference:
    measures: tuple[Measured, ...]
    summary: Summary | None


def infer(evidence: Evidence, level: float) -> Inference:
    with np.errstate(all="ignore"):
        scaled = _on_scale(evidence)
        resampled = resampled_variance(scaled.deviations)
        combined = combine(scaled.values, np.where(np.isfinite(scaled.analytic), scaled.analytic, resampled))
        results = _results(evidence, scaled, combined, level)
        half_event = _half_an_event(evidence)
        summary = _summary(evidence, scaled, resampled, half_event) if evidence.unit.pooled else None
    if full := _at_full_risk(results.get("oe"), results["observed"]):
        results["oe"] = full
    if half_event and evidence.unit.study and not evidence.unit.small:
        margin = np.exp(critical_value(level) * _NO_EVENT_LOG_VARIANCE**0.5)
        limits = {"lower": half_event / margin, "upper": half_event * margin}
        results["oe"] = Estimate(
            value=half_event, se=half_event * _NO_EVENT_LOG_VARIANCE**0.5, note=HALF_AN_EVENT, **limits
        )
    measures = []
    for name, result in results.items():
        threshold = evidence.threshold(name)
        measured = Measured(measure=catalogue_name(name), result=result, threshold=threshold)
        measures.append(as_fitted(measured) if evidence.unit.is_whole and name in evidence.reading.fitted else measured)
    return Inference(tuple(measures), summary)


def as_fitted(measured: Measured) -> Measured:
    """A Cox baseline, for one, is fitted to the patients without giving them an O/E of exactly 1."""
    result = measured.result
    if not isinstance(result, Estimate) or abs(result.value - (describe(measured.measure).ideal or 0)) > 1e-5:
        return measured.replace(fitted=True)
    noted = result.replace(note=f"{BY_CONSTRUCTION} {result.note}".strip())
    return measured.replace(result=noted, fitted=True, by_construction=True)


def _at_full_risk(ratio: Result | None, observed: Result) -> Result | None:
    """An observed risk of 100% has no variance, so O/E takes its limits from the risk's own."""
    if isinstance(ratio, Estimate) and isinstance(observed, Estimate) and observed.value > 1 - 1e-9 and observed.lower:
        return ratio.replace(se=None, lower=ratio.value * observed.lower, upper=ratio.value)
    return None


def _results(evidence: Evidence, scaled: _OnScale, combined: Combined, level: float) -> dict[str, Result]:
    first, natural = evidence.points[0], evidence.values()
    patients = np.array([first.precision.denominators.get(name, np.nan) for name in evidence.names])
    margin = combined.margin(level)
    table = np.array([combined.mean, np.sqrt(combined.variance), combined.mean - margin, combined.mean + margin])
    for scale, transform in SCALES.items():
        columns = [own == scale for own in scaled.scales]
        table[np.ix_([0, 2, 3], columns)] = transform.back(table[np.ix_([0, 2, 3], columns)])
        table[1, columns] /= transform.derivative(table[0, columns])
    table[2:] = np.where(np.isnan(patients), table[2:], wilson(combined, patients, level))
    # The trip to the scale and back would disturb the last digit, and cannot be made from its edge.
    table[0] = np.where(np.isfinite(combined.mean) & (np.ptp(natural, axis=0) > 0), table[0], average(natural))
    undefined = (~np.isfinite(scaled.deviations)).sum(axis=0).tolist()

    results: dict[str, Result] = {}
    for column, (name, (value, se, lower, upper)) in enumerate(zip(evidence.names, table.T.tolist(), strict=True)):
        if name.endswith("_perfect"):
            value = first.values[name]
        if not np.isfinite(value):
            absent = [point.remarks[name] for point in evidence.points.values() if not np.isfinite(point.values[name])]
            results[name] = NotEstimable(reason=absent[0])
            continue
        notes = [first.remarks[name]]
        if name in first.resampled and undefined[column]:
            notes.append(f"Undefined in {undefined[column]:,} of {len(scaled.deviations):,} resamples.")
        note = " ".join(filter(None, notes))
        # An interval of no width only shows that the data are too few to vary.
        if np.isfinite(se + lower + upper) and upper - lower > 1e-12 * (1 + abs(value)):
            least, most = _RANGES.get(describe(catalogue_name(name)).name, (lower, upper))
            # Kaplan-Meier among a few treated patients can itself pass the limit.
            lower, upper = max(lower, least), min(upper, max(most, value))
            results[name] = Estimate(value=value, se=se, lower=lower, upper=upper, note=note)
        else:
            results[name] = Estimate(value=value, note=note)
    return results


def _half_an_event(evidence: Evidence) -> float | None:
    """The O/E that is pooled for a study with no event."""
    first = evidence.points[0]
    if not (evidence.unit.pooled and first.values.get("oe") == 0):
        return None
    expected = average(np.array([point.mean_risk for point in evidence.points.values()]))
    return float(0.5 / max(evidence.unit.count(), 1) / expected)


def _summary(evidence: Evidence, scaled: _OnScale, resampled: Floats, half_event: float | None) -> Summary:
    variances = np.where(np.isfinite(resampled), resampled, scaled.analytic)
    informative = np.isfinite(scaled.values).all(axis=0) & (variances > 1e-24)
    poolable = [name in POOLED_MEASURES or name.startswith("nb@") for name in evidence.names]
    columns = np.flatnonzero(informative & poolable)
    covariance = np.full((len(columns), len(columns)), np.nan)
    np.fill_diagonal(covariance, variances[columns])
    joint = np.isfinite(resampled[columns])
    deviations = scaled.deviations[:, columns[joint]]
    # Resamples that give every measure: pair by pair, the matrix might not be positive definite.
    deviations = deviations[np.isfinite(deviations).all(axis=1)]
    if len(deviations) >= _FEWEST_RESAMPLES:
        covariance[np.ix_(joint, joint)] = deviations.T @ deviations / len(deviations)
    covariance += between_covariance(scaled.values[:, columns])
    names, values = [evidence.names[column] for column in columns], average(scaled.values[:, columns]).tolist()
    if half_event:
        covariance = np.pad(covariance, (0, 1))
        covariance[-1, -1] = _NO_EVENT_LOG_VARIANCE
        names, values = [*names, "oe"], [*values, np.log(half_event)]
    return Summary(measures=tuple(names), values=tuple(values), covariance=tuple(map(tuple, covariance.tolist())))
