"""Models head to head: differences taken on the same patients and the same resamples."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from ..core.arrays import Ints
from ..core.estimate import Estimate, NotEstimable, Result
from ..core.progress import Progress
from ..models.links import link_for, relinked
from ..stats.rubin import combine
from .evidence import Evidence, gather_evidence, threshold_of
from .intervals import catalogue_name, resampled_variance
from .patients import Unit
from .performance import Key, Measured
from .plan import Options
from .results import Comparison
from .scoring import Reading, Request, Scoring
from .selection import Scored

_COMPARED = ("c", "auc_t", "brier", "nb")
# With more models than this, each is compared with the first alone.
_MOST_FOR_ALL_PAIRS = 12


def compare(models: Sequence[Scored], key: Key, options: Options, progress: Progress) -> tuple[Comparison, ...]:
    """For the models of one cohort. Only those that predict the same thing, by the same time, are compared."""
    alike: dict[float, list[Scored]] = {}
    for scored in models:
        days = scored.horizon.days if scored.horizon else 0
        # 365 days is a year, but 36 hours is not 48.
        alike.setdefault(round(days) if days > 10 else days, []).append(scored)
    # Pairs that have the same patients in common are resampled together.
    batches: dict[tuple[float, bool, bytes], list[tuple[Scored, Scored]]] = {}
    for days, group in alike.items():
        pairs = combinations(group, 2) if len(group) <= _MOST_FOR_ALL_PAIRS else ((group[0], b) for b in group[1:])
        for first, second in pairs:
            if len(common := _common(first, second)):
                over_time = _over_time(first) or _over_time(second)
                batches.setdefault((days, over_time, common.tobytes()), []).append((first, second))
    request = Request(options.replace(measures=_COMPARED), curves=False)
    return tuple(
        each for pairs, part in progress.each(list(batches.values())) for each in _batch(pairs, key, request, part)
    )


def _over_time(scored: Scored) -> bool:
    return scored.patients.outcome.time_to_event


def _common(first: Scored, second: Scored) -> Ints:
    return first.rows[np.isin(first.rows, second.rows, kind="table")]


def _batch(pairs: list[tuple[Scored, Scored]], key: Key, request: Request, progress: Progress) -> Iterator[Comparison]:
    rows, models = _common(*pairs[0]), list(dict.fromkeys(scored for pair in pairs for scored in pair))
    # Beside a time-to-event model, a yes-or-no model's risk is judged by the time-to-event measures too.
    leader = max(models, key=_over_time)
    patients = leader.patients[leader.rows.searchsorted(rows)]
    imputations = max(len(scored.scores) for scored in models)
    scorings = []
    for scored in models:
        positions = scored.rows.searchsorted(rows)
        scores = [values[positions] for values in scored.scores]
        if scored.meaning == "risk":
            scores = [relinked(values, link_for(_over_time(scored)), link_for(_over_time(leader))) for values in scores]
        copies, points = imputations // len(scores), [values[positions] for values in scored.points]
        scorings.append(Scoring(scores * copies, (Reading(key),), scored.meaning, points=points * copies))
    gathered = gather_evidence(patients, [Unit(np.arange(len(rows)))], scorings, request, progress, resample_all=True)
    evidence = dict(zip(models, gathered, strict=True))
    for first, second in pairs:
        yield Comparison(
            key=key.replace(model=first.model.name),
            other=second.model.name,
            n=len(rows),
            events=int(patients.outcome.event.sum()),
            differences=tuple(_differences(evidence[first], evidence[second], request.options.level)),
        )


def _differences(first: Evidence, second: Evidence, level: float) -> Iterator[Measured]:
    with np.errstate(all="ignore"):
        values = first.values() - second.values()
        pooled = combine(values, resampled_variance(first.draws - second.draws - values[first.imputation_of_draws()]))
    columns = zip(first.names, pooled.mean, np.sqrt(pooled.variance), pooled.margin(level), strict=True)
    for name, value, se, margin in columns:
        result: Result
        if name == "observed":
            continue
        if np.isnan(value):
            points = (*first.points.values(), *second.points.values())
            result = NotEstimable(reason=next(p.remarks[name] for p in points if not np.isfinite(p.values[name])))
        elif np.isnan(se):
            result = Estimate(value=value)
        else:
            result = Estimate(value=value, se=se, lower=value - margin, upper=value + margin)
        yield Measured(
            measure=catalogue_name(name), result=result, threshold=threshold_of(name, first.points[0].thresholds)
        )
