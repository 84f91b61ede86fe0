"""Studies' results in, pooled results out."""

from collections.abc import Iterator, Sequence

import numpy as np

from ...core.estimate import value_of
from ...core.findings import Answers, Finding
from ...core.parallel import prepare_process
from ...core.progress import Progress
from ...core.words import listed
from ..one_stage import ONE_STAGE_MEASURES
from ..results import Results, Validation
from .analysis import Analysis
from .fits import BayesianFit, Settings
from .gather import differences, gather
from .options import PoolingOptions, SummarySource
from .quantities import in_text
from .ranking import rankings
from .regression import regress
from .results import Pooled, Pooling, Scenario, StudySet

_CORRELATIONS_TRIED = (-0.5, 0.0, 0.5, 0.9)


def pool_validations(
    validations: Sequence[Validation], options: PoolingOptions, level: float, seed: int, progress: Progress
) -> Pooling | None:
    """None where no data set has studies and no model has three data sets."""
    if not (sets := gather(validations, options.left_out, progress)):
        return None
    pooling = pool_sets(sets, options, level, seed, progress)
    names = {study.name for found in sets for study in found.studies}
    if unknown := [name for name in options.left_out if name not in names]:
        message = f"No pooled study is named {listed(unknown, 'or', most=8)}, so it was not left out."
        return pooling.replace(findings=(Finding(code="unknown-study", severity="warning", message=message),))
    return pooling


def pool_sheets(
    sources: Sequence[SummarySource],
    answers: Answers,
    options: PoolingOptions,
    level: float,
    seed: int,
    progress: Progress,
) -> Pooling:
    from .sheets import read_summaries

    read = read_summaries(sources, options.by, answers, progress.part(0, 0.2, "Reading the summaries"))
    read.check(options)
    pooling = pool_sets([*read.sets, *differences(read.sets)], options, level, seed, progress.part(0.2, 1, "Pooling"))
    return pooling.replace(findings=read.findings, fingerprints=read.fingerprints)


def repool(results: Results, options: PoolingOptions, progress: Progress) -> Results:
    """The same results under other choices of pooling. It needs neither the patients nor the sheets."""
    pooling, common = results.pooling, results.plan.options
    if results.validations:
        pooling = pool_validations(results.validations, options, common.level, common.seed, progress)
    elif pooling:
        fresh = pool_sets([pooled.source for pooled in pooling.analyses], options, common.level, common.seed, progress)
        pooling = pooling.replace(analyses=fresh.analyses, rankings=fresh.rankings)
    return results.replace(plan=results.plan.replace(pooling=options), pooling=pooling)


def pool_sets(
    sets: Sequence[StudySet], options: PoolingOptions, level: float, seed: int, progress: Progress
) -> Pooling:
    prepare_process()
    analyses, pooled = [], []
    for source, part in progress.each(sets):
        analyses.append(Analysis.of(source, Settings(options, level, seed, part)))
        pooled.append(_pooled(analyses[-1]))
    return Pooling(analyses=tuple(pooled), rankings=tuple(rankings(analyses)))


def _pooled(analysis: Analysis) -> Pooled:
    options, source, joint = analysis.settings.options, analysis.source, analysis.joint
    headline = analysis.scenario("", list(analysis.counts), analysis.criteria)
    chance = value_of(headline.p_good)
    unknown = len(analysis.main) > 1 and bool(analysis.given.only(analysis.main).unknown_correlation().any())
    assumed = options.within_correlation if unknown else None
    checks = [fit.posterior.convergence for fit in analysis.fits if isinstance(fit, BayesianFit)]
    return Pooled(
        source=source,
        measures=headline.measures,
        unpooled=tuple(of for of in analysis.sample.quantities if of.measure not in analysis.counts),
        criteria=analysis.criteria,
        p_good=headline.p_good,
        imprecise=chance is not None and chance < 0.5 and analysis.could_be_good(headline.measures),
        pairs=tuple(joint.pairs()) if joint else (),
        left_out=tuple(study.name for study in source.studies if study.name in options.left_out),
        assumed_correlation=assumed,
        correlation_unknown=unknown,
        by_correlation=tuple(_by_correlation(analysis, assumed)) if assumed is not None else (),
        without_each=tuple(_without_each(analysis)) if options.leave_one_out else (),
        regression=regress(analysis) if options.covariates and not source.difference else None,
        convergence=min(checks, key=lambda check: (check.passed, check.effective_draws), default=None),
        few_events=analysis.few_events,
        notes=tuple(_notes(analysis)),
    )


def _compared(analysis: Analysis) -> Sequence[str]:
    """The measures that a table of scenarios has room for."""
    return analysis.main or list(analysis.counts)[:4]


def _by_correlation(analysis: Analysis, assumed: float) -> Iterator[Scenario]:
    for correlation in sorted({*_CORRELATIONS_TRIED, assumed}):
        other = analysis.changed(within_correlation=correlation, bayesian=False)
        if other.joint:
            yield other.scenario(f"{correlation:g}", _compared(analysis), analysis.criteria)


def _without_each(analysis: Analysis) -> Iterator[Scenario]:
    sample = analysis.given
    for row, study in enumerate(sample.studies if len(sample.studies) > 2 else ()):
        analysis.settings.progress.report(row / len(sample.studies))
        rest = analysis.changed(sample.rows(np.arange(len(sample.studies)) != row), bayesian=False)
        yield rest.scenario(study.name, _compared(analysis), analysis.criteria)


def _notes(analysis: Analysis) -> Iterator[str]:
    sample, options = analysis.sample, analysis.settings.options
    if not sample.studies:
        yield "Every study is left out."
        return
    together = analysis.main if len(analysis.main) > 1 else list(analysis.counts)
    if not analysis.joint and options.multivariate and len(together) > 1 and max(analysis.counts.values()) > 1:
        yield f"Each measure was pooled alone. {analysis.obstacle(together)}".strip()
    for name, seen in zip(sample.measures, sample.seen.T, strict=True):
        if seen.all():
            continue
        if analysis.source.is_one_stage and name in ONE_STAGE_MEASURES:
            yield f"Too few events or too little follow-up to inform the {in_text(name)}: {sample.names(~seen)}."
        else:
            yield f"No {in_text(name)} with a standard error, so not in its pooling: {sample.names(~seen)}."
