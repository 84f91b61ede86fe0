"""The methods of the meta-analysis, written from what was really done."""

from collections.abc import Iterator, Sequence

from ...analysis.pooling.analysis import FEWEST_FOR_A_JOINT_FIT
from ...analysis.pooling.criteria import criteria_text
from ...analysis.pooling.fits import prior_scale
from ...analysis.pooling.options import PoolingOptions
from ...analysis.pooling.quantities import in_text
from ...analysis.pooling.results import Pooled
from ...analysis.results import Results
from ...core.estimate import Estimate
from ...core.words import listed
from ...stats.meta.bayes import LKJ_SHAPE, PRIOR_DF
from ..document import Paragraph, led_paragraphs
from ..text import interval_label


def pooling_methods(results: Results) -> list[Paragraph]:
    analyses = [pooled for pooled in (results.pooling.analyses if results.pooling else ()) if pooled.measures]
    if not analyses:
        return []
    options, level = results.plan.pooling, results.plan.options.level
    return led_paragraphs(
        {
            "Meta-analysis.": [*_inputs(results, analyses), *_model(analyses, options)],
            "Performance in a new population.": _forecast(analyses, options, level),
            "Further meta-analyses.": _further(analyses, options),
        }
    )


def _inputs(results: Results, analyses: Sequence[Pooled]) -> Iterator[str]:
    units = listed(dict.fromkeys(pooled.source.unit for pooled in analyses), "and over")
    yield f"Performance was pooled over {units} with random effects (Snell 2015)."
    quantities = dict.fromkeys(
        m.quantity for pooled in analyses if not pooled.source.difference for m in pooled.measures
    )
    scales = [f"the {in_text(of.name)} on the {of.scale} scale" for of in quantities if of.scale != "identity"]
    yield (
        f"We pooled {listed(scales)} (Snell 2018), and any other measure untransformed."
        if scales
        else "No measure was transformed."
    )
    if results.pooling and any(finding.code == "summary-assumed" for finding in results.pooling.findings):
        yield "Standard errors and O/E ratios that were not given were derived from intervals or counts (Debray 2019)."
    if results.validations and any(pooled.pairs and not pooled.correlation_unknown for pooled in analyses):
        small = any(study.small for pooled in analyses for study in pooled.source.studies)
        formula = ", or for small studies from a formula" if small else ""
        yield f"Within-study correlations came from the bootstrap{formula}."
    if any(pooled.source.unit == "data sets" for pooled in analyses) and any(v.studies for v in results.validations):
        yield "A data set with several studies entered the pooling over data sets with their pooled means."
    if any(pooled.assumed_correlation is not None for pooled in analyses):
        assumed = results.plan.pooling.within_correlation
        yield f"Unknown within-study correlations were taken as {assumed:g}, and varied in a sensitivity analysis."
    if any(pooled.few_events for pooled in analyses):
        yield (
            "Where the studies had few events each, log O/E was linearised about each "
            "study's shrunken estimate (penalised quasi-likelihood), since the usual weights would bias it upwards."
        )
    if one_stage := [pooled for pooled in analyses if pooled.source.is_one_stage]:
        where = "In subgroups where" if all(pooled.key.subgroup for pooled in one_stage) else "As"
        yield (
            f"{where} some studies had few events, c, the slope and the level of risk each came from a one-stage "
            "random-effects model of every study's patients, with each study's intercept or baseline conditioned out "
            "of the slope. Each study's likelihood entered the pooling as the normal one with the same posterior mean "
            "and variance (Minka 2001). A joint fit of these gave only the correlations between the measures."
        )
    if any(study.small for pooled in one_stage for study in pooled.source.studies):
        yield "With small studies, forecasts used the posterior median of τ where it was above the estimate."
    judged = (pooled.find(name) for pooled in analyses if not pooled.key.subgroup for name in ("c", "slope", "oe"))
    if results.validations and any(found and found.common for found in judged):
        yield f"With under {FEWEST_FOR_A_JOINT_FIT} studies, verdicts rest on the common-effect mean of the studies."


def _model(analyses: Sequence[Pooled], options: PoolingOptions) -> Iterator[str]:
    approaches = {found.approach for pooled in analyses for found in pooled.measures}
    normal = options.method == "snell2015"
    if "multivariate" in approaches:
        joint = next(each for each in analyses if any(found.approach == "multivariate" for found in each.measures))
        names = listed(dict.fromkeys(f"the {in_text(of.name)}" for p in joint.pairs for of in (p.first, p.second)))
        yield (
            f"We fitted {names} jointly by restricted maximum likelihood (REML), with an unstructured between-study "
            "covariance and standard errors that allow for its uncertainty (White 2009)."
        )
        if all(joint.find(name) for name in ("oe", "citl")):
            yield "O/E and calibration-in-the-large never shared a fit: a second fit exchanged one for the other."
    if "univariate" in approaches:
        which = (
            f"Other measures, and any in fewer than {FEWEST_FOR_A_JOINT_FIT} studies, were"
            if "multivariate" in approaches
            else "Measures were"
        )
        adjusted = "" if normal else ", with the Hartung-Knapp adjustment where it widens the interval (Knapp 2003)"
        yield f"{which} pooled one at a time by REML{adjusted}."
    if approaches & {"multivariate", "univariate"}:
        yield (
            f"Intervals for the means used the {'normal distribution' if normal else 't distribution on k − 1 df'}, "
            "and those for τ each measure's Q-profile (Viechtbauer 2007), extended where needed to hold the estimate."
        )
    if "bayesian" in approaches:
        measures = (m for pooled in analyses for m in pooled.measures if m.approach == "bayesian")
        scales = dict.fromkeys(f"{prior_scale(m.quantity)} for the {in_text(m.quantity.name)}" for m in measures)
        yield (
            f"The model was Bayesian, with flat priors on the means, half-t priors on τ ({PRIOR_DF} df; scale "
            f"{listed(scales)}) and an LKJ({LKJ_SHAPE}) prior on the correlations. It was sampled with emcee "
            "(Foreman-Mackey 2013), and checked by split R-hat and effective sample size. We report posterior medians "
            "with central credible intervals."
        )
    if "random intercept" in approaches:
        yield (
            "Where small studies held over 20% of the patients, calibration-in-the-large came from a random-intercept "
            "model of all studies (logistic, or Poisson for time-to-event outcomes), by adaptive quadrature, with a "
            "profile-likelihood interval for τ."
        )


def _forecast(analyses: Sequence[Pooled], options: PoolingOptions, level: float) -> Iterator[str]:
    if any(found.prediction for pooled in analyses for found in pooled.measures):
        student = "a t distribution on k − 2 df, whose scale adds the between-study variance to that of the mean"
        source = "the posterior predictive distribution" if options.bayesian else student
        yield f"{interval_label(level, 'prediction')} intervals and regions came from {source}."
    if criteria := dict.fromkeys(criteria_text(p.criteria) for p in analyses if isinstance(p.p_good, Estimate)):
        yield f"The same distribution gave the probability of good performance: {'; or '.join(criteria)}."
    if any(pooled.source.local_intercept for pooled in analyses):
        site = f"a site with {options.new_site_events:,} events" if options.new_site_events else "a typical study"
        yield (
            f"Where the intercept is set from local outcomes, its sampling variance in {site} was added to the "
            "predictive variance of log O/E and of calibration-in-the-large, and likewise for a slope fitted locally."
        )


def _further(analyses: Sequence[Pooled], options: PoolingOptions) -> Iterator[str]:
    if any(pooled.regression and pooled.regression.effects for pooled in analyses):
        yield f"We used meta-regression on {listed(options.covariates)}, with Wald tests; each covariate cost one df."
    if any(pooled.source.difference for pooled in analyses):
        yield "Subgroups were pooled apart, and as their difference within each study."
    if left_out := dict.fromkeys(name for pooled in analyses for name in pooled.left_out):
        yield f"Left out of the pooling by choice: {listed(left_out)}."
    if any(pooled.without_each for pooled in analyses):
        yield "The pooling was repeated without each study in turn."
