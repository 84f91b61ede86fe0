"""Upshaw's summaries of groups of pairs. They describe: pairs that share patients are never pooled."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, TypeAlias, get_args

import numpy as np

from ...core.estimate import value_of
from ...core.measures import RATE_THRESHOLDS
from ...core.words import folded
from ...models.model import Model
from ..performance import VARIANTS, Performance, Variant
from ..plan import Plan
from ..results import Failure, Validation
from .changes import (
    SplitOfC,
    change_in_c,
    excess_benefit,
    judged,
    model_based_measure,
    percent_change,
    split_of_c,
    thresholds,
    verdict,
)
from .options import Grouping
from .results import Figures, Group, Pair, Relatedness, Review, Spread, UpdateEffect, Verdict, VerdictCount

ALL_PAIRS = "All pairs"

_Evaluation: TypeAlias = Literal["corrected", "apparent"]
_MEASURES = ("slope", "oe", "eavg", "e90", "eavg_std", "e90_std")


@dataclass(frozen=True, eq=False)
class ValidatedPair:
    pair: Pair
    model: Model
    validation: Validation
    original: Performance

    @property
    def split(self) -> SplitOfC:
        return split_of_c(self.original, self.model.derivation.c)


def summarise(
    plan: Plan, pairs: Sequence[Pair], validations: Sequence[Validation], failures: Sequence[Failure]
) -> Review | None:
    """None where there was only one pair to consider."""
    if len(pairs) < 2:
        return None
    failed = {(failure.key.model, failure.key.dataset): failure.finding for failure in failures}
    ended = tuple(
        pair.replace(state="failed", step="analysis", reason=finding.message, finding=finding)
        if (finding := failed.get((pair.model, pair.dataset)))
        else pair
        for pair in pairs
    )
    groups = _grouped(plan, validated_pairs(plan, ended, validations))
    return Review(pairs=ended, groups=tuple(_summarise(plan, name, members) for name, members in groups if members))


def validated_pairs(plan: Plan, pairs: Sequence[Pair], validations: Sequence[Validation]) -> list[ValidatedPair]:
    models = {model.name: model for model in plan.models}
    by_pair = {(validation.key.model, validation.key.dataset): validation for validation in validations}
    return [
        ValidatedPair(pair, models[pair.model], validation, original)
        for pair in pairs
        if (validation := by_pair.get((pair.model, pair.dataset))) and (original := validation.headline())
    ]


def spread(values: Iterable[float | None]) -> Spread:
    given = np.array(list(values), dtype=float)
    known = given[np.isfinite(given)]
    if not known.size:
        return Spread(pairs=0, undefined=given.size)
    lower, median, upper = np.quantile(known, (0.25, 0.5, 0.75)).tolist()
    return Spread(
        pairs=known.size,
        undefined=given.size - known.size,
        mean=float(known.mean()),
        sd=float(known.std(ddof=1)) if known.size > 1 else None,
        quartiles=(lower, median, upper),
        range=(float(known.min()), float(known.max())),
    )


def _grouped(plan: Plan, pairs: list[ValidatedPair]) -> list[tuple[str, list[ValidatedPair]]]:
    """A grouping that would not divide the pairs is passed over."""
    labels: dict[Grouping, Callable[[ValidatedPair], str]] = {
        "condition": lambda each: (
            plan.review.conditions.get(each.pair.dataset) or each.model.condition or "Condition not stated"
        ),
        "relatedness": lambda each: each.pair.relatedness.capitalize() or "Relatedness not rated",
        "model": lambda each: each.pair.model,
        "dataset": lambda each: each.pair.dataset,
    }
    closest_first = {name: place for place, name in enumerate(get_args(Relatedness)) if name}
    groups = [(ALL_PAIRS, pairs)]
    for grouping in plan.review.group_by:
        found: dict[str, tuple[str, list[ValidatedPair]]] = {}
        for each in pairs:
            label = labels[grouping](each)
            found.setdefault(folded(label), (label, []))[1].append(each)
        if len(found) > 1:
            groups += [
                found[key] for key in sorted(found, key=lambda key: closest_first.get(key, len(closest_first) + 1))
            ]
    return groups


def _summarise(plan: Plan, name: str, pairs: list[ValidatedPair]) -> Group:
    corrected = any(judged(each.validation, "intercept", "corrected") for each in pairs)
    evaluations: tuple[_Evaluation, ...] = ("corrected", "apparent") if corrected else ("apparent",)
    return Group(
        name=name,
        pairs=len(pairs),
        models=len({each.pair.model for each in pairs}),
        datasets=len({each.pair.dataset for each in pairs}),
        cohorts=_spreads([_cohorts(each) for each in pairs]),
        performance=_spreads([_performance(each) for each in pairs]),
        figures=tuple(_figures(plan, pairs, evaluation) for evaluation in evaluations),
    )


def _spreads(records: list[dict[str, float | None]]) -> dict[str, Spread]:
    return {name: spread(record[name] for record in records) for name in records[0]}


def _cohorts(each: ValidatedPair) -> dict[str, float | None]:
    derivation = each.model.derivation
    return {
        "derivation_n": derivation.size,
        "derivation_events": derivation.events,
        "derivation_rate": derivation.event_rate,
        "events_per_variable": derivation.events_per_variable,
        "variables": len(each.model.variables),
        "n": each.original.n,
        "events": each.original.events,
        "observed": value_of(each.original.result("observed")),
    }


def _performance(each: ValidatedPair) -> dict[str, float | None]:
    split = each.split
    return {
        "derivation_c": split.derivation,
        "mbc": split.model_based,
        "c": value_of(each.original.result("c")),
        "total": split.total,
        "case_mix": split.case_mix,
        "validity": split.validity,
        **{measure: value_of(each.original.result(measure)) for measure in _MEASURES},
    }


def _figures(plan: Plan, pairs: list[ValidatedPair], evaluation: _Evaluation) -> Figures:
    variants = plan.options.variants if plan.options.update else VARIANTS[:1]
    results = {variant: [judged(each.validation, variant, evaluation) for each in pairs] for variant in variants}
    verdicts = []
    for variant in variants:
        for threshold in thresholds(plan.options.thresholds):
            found = Counter(verdict(excess_benefit(result, threshold)) for result in results[variant])
            counts = {kind: found[kind] for kind in get_args(Verdict)}
            verdicts.append(VerdictCount(variant=variant, threshold=threshold, counts=counts))
    effects = []
    # Upshaw's steps are nested, and the flexible update is no step on the way to a refit.
    for previous, variant in pairwise(each for each in variants if each != "flexible"):
        for against in dict.fromkeys((VARIANTS[0], previous)):
            changes = [_changes(old, new, variant) for old, new in zip(results[against], results[variant], strict=True)]
            effects += [
                UpdateEffect(variant=variant, against=against, quantity=quantity, change=change)
                for quantity, change in _spreads(changes).items()
            ]
    return Figures(evaluation=evaluation, verdicts=tuple(verdicts), effects=tuple(effects))


def _changes(old: Performance | None, new: Performance | None, variant: Variant) -> dict[str, float | None]:
    """Both share one observed risk, so standardising by it leaves a percent change as it is."""

    def both(measure: str) -> tuple[float | None, float | None]:
        return (value_of(old.result(measure)), value_of(new.result(measure))) if old and new else (None, None)

    measures = ("eavg", "e90", *(f"nb_excess{ending}" for ending in RATE_THRESHOLDS))
    changes = {measure: percent_change(*both(measure)) for measure in measures}
    if variant == "refit":
        changes["c"] = change_in_c(*both("c"))
        changes["mbc"] = change_in_c(*both(model_based_measure(old) if old else "mbc"))
    return changes
