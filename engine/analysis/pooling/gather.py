"""From validations to the sets of independent results that may be pooled."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

import numpy as np

from ...core.duration import Duration
from ...core.progress import Progress
from ...stats.meta.univariate import random_effects_mean
from ..develop.options import LOCAL_STRATEGIES
from ..one_stage import ONE_STAGE_MEASURES
from ..performance import COMPLETE_CASES, VARIANTS, Key, Performance, Summary
from ..results import Validation
from .quantities import available, threshold_of
from .results import Study, StudySet
from .sample import sample_of

FEWEST_DATA_SETS = 3


def gather(validations: Sequence[Validation], left_out: Collection[str], progress: Progress) -> list[StudySet]:
    within = [sets_by_key(validation) for validation in validations]
    sets = []
    for validation, by_key in zip(validations, within, strict=True):
        if validation.studies:
            sets += [*by_key, *differences(by_key)]
    kept = [
        [_without(found, left_out) if validation.studies else found for found in by_key]
        for validation, by_key in zip(validations, within, strict=True)
    ]
    return [*sets, *_over_data_sets(validations, kept, progress)]


def _without(found: StudySet, left_out: Collection[str]) -> StudySet:
    return found.replace(studies=tuple(study for study in found.studies if study.name not in left_out))


def sets_by_key(validation: Validation) -> list[StudySet]:
    """A data set with no studies gives sets of one, named after it."""
    by_key = defaultdict(list)
    for performance in validation.performances:
        if performance.study or not validation.studies:
            by_key[performance.key].append(performance)
    sets = (
        StudySet(
            key=key,
            studies=tuple(study for each in performances if (study := _study(each))),
            local_intercept=key.strategy in LOCAL_STRATEGIES or any(each.local_intercept for each in performances),
        )
        for key, performances in by_key.items()
    )
    return [found for found in sets if found.studies]


def _study(performance: Performance) -> Study | None:
    key, working = performance.key, performance.one_stage
    fitted = {measured.measure for measured in performance.measures if measured.fitted or measured.by_construction}
    if key.strategy in LOCAL_STRATEGIES:
        fitted -= {"oe", "citl"}
    own = performance.summary or Summary(measures=(), values=(), covariance=())
    summary = own.of([name for name in own.measures if name not in fitted])
    if working and performance.small:
        # Its own estimates of the other measures would only bias them.
        working = working.of([name for name in working.measures if name in ONE_STAGE_MEASURES])
    if not (summary.measures or (working and working.measures)):
        return None
    return Study(
        name=performance.study or key.dataset,
        n=performance.n,
        events=performance.events,
        summary=summary,
        one_stage=working,
        small=performance.small,
        covariates=performance.covariates,
    )


def differences(sets: Sequence[StudySet]) -> Iterator[StudySet]:
    """Each subgroup less the first of its kind, within each study. Their patients differ, so the variances add."""
    first: dict[Key, StudySet] = {}
    for found in sets:
        name, colon, _ = found.key.subgroup.partition(": ")
        if not colon:
            continue
        reference = first.setdefault(found.key.replace(subgroup=name), found)
        if reference is not found and (studies := tuple(_differences(found, reference))):
            subgroup = f"{found.key.subgroup} against {reference.key.subgroup.partition(': ')[2]}"
            yield StudySet(key=found.key.replace(subgroup=subgroup), studies=studies, difference=True)


def _differences(one: StudySet, reference: StudySet) -> Iterator[Study]:
    measures = [name for name in available(one) if name in available(reference) and threshold_of(name) is None]
    # That method's scales leave c untransformed, so that a difference in c reads as one.
    first, second = (sample_of(_as_pooled(found), measures, "snell2015") for found in (one, reference))
    rows = {study.name: row for row, study in enumerate(second.studies)}
    for row, study in enumerate(first.studies):
        if measures and study.name in rows:
            other = rows[study.name]
            summary = Summary(
                measures=tuple(measures),
                values=(first.values[row] - second.values[other]).tolist(),
                covariance=(first.within[row] + second.within[other]).tolist(),
            )
            yield Study(name=study.name, summary=summary)


def _as_pooled(found: StudySet) -> StudySet:
    """With O/E the right way up, and every study's working values in use."""
    studies = tuple(study.replace(small=True) if study.one_stage else study for study in found.studies)
    return found.replace(ratio_form="oe", studies=studies)


def _over_data_sets(
    validations: Sequence[Validation], within: Sequence[Sequence[StudySet]], progress: Progress
) -> Iterator[StudySet]:
    """One model, on one outcome at one horizon. Data sets may each have their own name for that outcome."""
    groups: dict[tuple[Key, Duration | None], dict[str, StudySet]] = defaultdict(dict)
    for validation, sets in zip(validations, within, strict=True):
        for found in sets:
            if found.studies and found.key.subgroup != COMPLETE_CASES and not found.key.strategy:
                shared = found.key.replace(dataset="", outcome="")
                groups[shared, validation.horizon].setdefault(found.key.dataset, found)
    for (key, horizon), by_dataset in groups.items():
        # A data set with studies has no corrected results, and must not drop out unseen.
        everywhere = groups.get((key.replace(evaluation="apparent"), horizon), by_dataset)
        if len(by_dataset) >= max(FEWEST_DATA_SETS, len(everywhere)):
            outcomes = {found.key.outcome for found in by_dataset.values()}
            studies = tuple(as_one_study(found, progress) for found in by_dataset.values())
            named = key.replace(outcome=outcomes.pop() if len(outcomes) == 1 else "")
            yield StudySet(key=named, unit="data sets", studies=studies, local_intercept=key.variant in VARIANTS[1:])


def as_one_study(found: StudySet, progress: Progress) -> Study:
    """A data set with studies enters with their pooled means, which covary as the studies' own errors do."""
    if len(found.studies) == 1:
        return found.studies[0].replace(name=found.key.dataset, one_stage=None, small=False)
    sample = sample_of(found, available(found), "default")
    sample = sample.only([name for name, seen in zip(sample.measures, sample.seen.T, strict=True) if seen.any()])
    means, weights = [], np.zeros(sample.values.shape)
    for j, seen in enumerate(sample.seen.T):
        progress.check()
        variances = sample.within[seen, j, j]
        means.append(random_effects_mean(sample.values[seen, j], variances))
        weights[seen, j] = means[j].variance / (variances + means[j].tau_squared)
    covariance = np.einsum("ij,ijk,ik->jk", weights, sample.problem.padded_within, weights)
    np.fill_diagonal(covariance, [mean.variance for mean in means])
    sizes = [study.n or 0 for study in found.studies]
    shared = set.intersection(*(set(study.covariates) for study in found.studies))
    return Study(
        name=found.key.dataset,
        n=sum(sizes),
        events=sum(study.events or 0 for study in found.studies),
        summary=Summary(
            measures=sample.measures, values=tuple(mean.mean for mean in means), covariance=covariance.tolist()
        ),
        covariates={
            name: float(np.average([study.covariates[name] for study in found.studies], weights=sizes))
            for name in found.studies[0].covariates
            if name in shared
        },
    )
