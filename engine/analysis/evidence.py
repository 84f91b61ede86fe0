"""Working out every measure on every imputation and resample. `intervals` turns that into results."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from ..core.arrays import Categories, Floats
from ..core.measures import POOLED_MEASURES
from ..core.parallel import generator, parallel_map
from ..core.progress import Progress
from ..stats.cells import TIE_DECIMALS, Cells
from ..stats.follow_up import Band
from ..stats.measures import Measures, Precision
from ..stats.resampling import Gatherer, Resampler, share_of
from ..stats.rubin import average
from ..stats.smoothing import GAP_MEASURES, Smoother, smooth
from ..stats.tracing import Grid, Trace, trace
from .patients import Patients, Unit, event_rate
from .performance import SMALL_STUDIES
from .reasons import UNSUPPORTED, caveat, why_absent
from .scoring import Reading, Request, Scoring, measures_on, usable

# Past this size, one study's pairwise measures keep their analytic intervals and get no bootstrap covariance.
_MOST_TO_RESAMPLE_PAIRS = 100_000


@dataclass
class Point:
    """One imputation's estimates."""

    values: dict[str, float]
    precision: Precision
    remarks: dict[str, str]
    """Why a value is NaN, or its caveat."""
    thresholds: dict[str, float]
    resampled: list[str]
    mean_risk: float
    smooth: Band | None = None
    trace: Trace | None = None


@dataclass(eq=False)
class Evidence:
    """On one reading in one unit."""

    unit: Unit
    scoring: Scoring
    reading: Reading
    names: list[str]
    grid: Grid | None
    points: dict[int, Point] = field(default_factory=dict)
    """By imputation."""
    draws: Floats = field(default_factory=lambda: np.empty((0, 0)))
    """Resamples down, `names` across. NaN where a measure is undefined or was not resampled."""

    def values(self) -> Floats:
        """Imputations down, `names` across."""
        return np.array([[self.points[k].values[name] for name in self.names] for k in range(len(self.points))])

    def threshold(self, name: str) -> float | None:
        """A band of imputed risk has another observed risk in each imputation, and so other thresholds."""
        if self.unit.members is None:
            return threshold_of(name, self.points[0].thresholds)
        each = [threshold_of(name, self.points[k].thresholds) for k in range(len(self.points))]
        return None if None in each else average(np.array(each)).item()

    def imputation_of_draws(self) -> list[int]:
        count = len(self.points)
        return [k for k in range(count) for _ in share_of(k, count, len(self.draws))]


@dataclass(frozen=True)
class _Bench:
    """One scoring of one unit in one imputation, set up for resampling."""

    estimate: Measures
    gather: Gatherer
    evidence: list[Evidence]


def resampler_for(patients: Patients, score: Floats, seed: int, purpose: str) -> Resampler:
    named = {**patients.subgroups, **patients.variables}
    traits = [*(named[name] for name in sorted(named, key=str.casefold)), patients.outcome.days]
    # Drawing within a stratum of n patients loses 1/n of the variance, so the small studies share one.
    codes = patients.study.codes.astype(np.intp)
    for unit in patients.studies:
        if unit.small or unit.strata is not None:
            codes[unit.rows] = len(patients.study.levels) if unit.small else codes[unit.rows[0]]
    strata = Categories(
        codes if patients.studies else np.full_like(codes, codes[0]), (*patients.study.levels, SMALL_STUDIES)
    )
    return Resampler(strata, [patients.study, *traits, patients.outcome.status.astype(float), score], seed, purpose)


def gather_evidence(
    patients: Patients,
    units: Sequence[Unit],
    scorings: Sequence[Scoring],
    request: Request,
    progress: Progress,
    *,
    resample_all: bool = False,
) -> list[Evidence]:
    """Every unit and scoring shares the resamples. Only measures that need them are resampled, unless all are to be."""
    options, imputations = request.options, len(scorings[0].scores)
    groups = list(_plan_evidence(patients, units, scorings, request))
    resampler = resampler_for(patients, scorings[0].scores[0], options.seed, "bootstrap") if options.resamples else None

    typical_rows = float(np.mean([len(unit.rows) for unit in units]))

    def study_imputation(imputation: int) -> None:
        stretch = progress if imputations == 1 else progress.silent()

        def set_up(group: list[Evidence]) -> _Bench | None:
            estimate = _estimate(patients, group, imputation, request, resample_all)
            if resampler is None or group[0].unit.small:
                return None
            return _Bench(
                estimate, resampler.gatherer(group[0].unit.under(imputation).rows, estimate.cells.cell_of), group
            )

        benches = [bench for bench in parallel_map(set_up, groups, stretch.part(0, 0.2), typical_rows) if bench]
        if resampler:
            shares = resampler.shares(share_of(imputation, imputations, options.resamples))
            parallel_map(lambda share: _resample(benches, resampler, share, imputation), shares, stretch.part(0.2, 1))

    # Setting up takes about as long as a few resamples.
    parallel_map(study_imputation, range(imputations), progress, typical_rows * (5 if resampler else 1))
    return [evidence for group in groups for evidence in group]


def _plan_evidence(
    patients: Patients, units: Sequence[Unit], scorings: Sequence[Scoring], request: Request
) -> Iterator[list[Evidence]]:
    """In groups that share their cells. Subgroups and small studies are for the first reading alone."""
    rate = event_rate(patients.outcome)
    for unit in units:
        minor = unit.small or bool(unit.subgroup)
        for scoring in scorings[: 1 if minor else None]:
            group = []
            for reading in scoring.readings[: 1 if minor else None]:
                held = bool(scoring.baselines) and reading.key.evaluation != "apparent"
                names = request.names(patients.outcome.time_to_event, held_baseline=held)
                gives_risk, grid = scoring.supports(reading, "oe"), None
                if request.curves and not minor:
                    predictor = reading.line(0)(scoring.scores[0][unit.rows])[:, 0].round(TIE_DECIMALS)
                    grid = Grid.around(
                        predictor, patients.outcome.link if gives_risk else None, request.risk_groups, rate
                    )
                if unit.is_whole and request.options.resamples and gives_risk and reading is scorings[0].readings[0]:
                    names += [name for gap in GAP_MEASURES if request.wants(name := f"{gap}_perfect")]
                draws = np.full((0 if unit.small else request.options.resamples, len(names)), np.nan)
                group.append(Evidence(unit, scoring, reading, names, grid, draws=draws))
            yield group


def _estimate(
    patients: Patients, group: list[Evidence], imputation: int, request: Request, resample_all: bool
) -> Measures:
    unit, scoring = group[0].unit.under(imputation), group[0].scoring
    baseline = scoring.baselines[imputation][unit.rows] if scoring.baselines else None
    points = scoring.points[imputation][unit.rows] if scoring.points else None
    cells = Cells(
        scoring.scores[imputation][unit.rows], patients.outcome[unit.rows], unit.strata, baseline, points=points
    )
    estimate = measures_on(cells, cells.counts)
    too_large = unit.is_whole and patients.outcome.time_to_event and len(unit.rows) > _MOST_TO_RESAMPLE_PAIRS
    for evidence in group:
        with np.errstate(all="ignore"):
            point = _point(estimate, evidence, imputation, request)
        if not resample_all:
            pooled = POOLED_MEASURES if unit.pooled and not too_large else ()
            point.resampled = [n for n in point.resampled if n in pooled or n not in point.precision.variances]
        evidence.points[imputation] = point
    return estimate


def _point(estimate: Measures, evidence: Evidence, imputation: int, request: Request) -> Point:
    scoring, reading, cells = evidence.scoring, evidence.reading, estimate.cells
    line, observed, gives_risk = reading.line(imputation), estimate.observed.item(), scoring.supports(reading, "oe")
    thresholds = request.thresholds(observed)
    supported = [name for name in evidence.names if scoring.supports(reading, name)]
    computed = estimate.compute(supported, line, usable(thresholds))
    values = dict.fromkeys(evidence.names, np.nan) | {name: value.item() for name, value in computed.items()}
    resampled = [name for name in computed if np.isfinite(values[name]) and name != "expected"]
    precision = estimate.precision(computed, line, usable(thresholds))
    point = Point(values, precision, {}, thresholds, resampled, estimate.expected(line).item())

    smoothed = evidence.grid or any(name.startswith(GAP_MEASURES) for name in supported)
    smoother = smooth(cells, line) if smoothed and gives_risk and np.isfinite(observed) else None
    if smoother:
        _add_gaps(values, smoother, observed, request.options.seed, simulate=imputation == 0)
    if evidence.grid and evidence.unit.is_whole:
        point.trace = trace(estimate, line, smoother, evidence.grid)
    elif evidence.grid and smoother:
        point.smooth = smoother.band(evidence.grid.risks)

    for name in evidence.names:
        if np.isfinite(values[name]):
            point.remarks[name] = caveat(name, cells)
        elif name in supported:
            point.remarks[name] = why_absent(name, cells, observed, threshold_of(name, thresholds))
        else:
            point.remarks[name] = UNSUPPORTED[scoring.meaning]
    return point


def threshold_of(name: str, thresholds: dict[str, float]) -> float | None:
    """None for a measure that has none, and where there is no observed risk to base it on."""
    return next((value for ending, value in thresholds.items() if name.endswith(ending) and value == value), None)


def _add_gaps(values: dict[str, float], smoother: Smoother, observed: float, seed: int, *, simulate: bool) -> None:
    gaps = dict(zip(GAP_MEASURES, smoother.gaps().tolist(), strict=True))
    values |= gaps | {f"{name}_std": gap / observed if observed else np.nan for name, gap in gaps.items()}
    if simulate and any(name.endswith("_perfect") for name in values):
        perfect = smoother.gaps_if_perfect(generator(seed, "perfect model")).tolist()
        values |= {f"{name}_perfect": gap for name, gap in zip(GAP_MEASURES, perfect, strict=True)}


def _resample(benches: Sequence[_Bench], resampler: Resampler, share: range, imputation: int) -> None:
    done = share.start
    for counts in resampler.batches(share):
        for bench in benches:
            first = done
            for weights in bench.gather.in_blocks(counts):
                _measure(bench, weights, slice(first, first + weights.shape[1]), imputation)
                first += weights.shape[1]
        done += counts.shape[1]


def _measure(bench: _Bench, weights: Floats, rows: slice, imputation: int) -> None:
    measures = measures_on(bench.estimate.cells, weights, bench.estimate)
    for evidence in bench.evidence:
        point, line = evidence.points[imputation], evidence.reading.line(imputation)
        for name, values in measures.compute(point.resampled, line, usable(point.thresholds)).items():
            evidence.draws[rows, evidence.names.index(name)] = values
