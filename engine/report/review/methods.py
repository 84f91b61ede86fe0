"""The methods text for imputation and for a review of many models."""

from collections.abc import Iterator, Sequence

from ...analysis.performance import COMPLETE_CASES
from ...analysis.results import Results, Validation
from ...analysis.review.options import ReviewOptions
from ...analysis.review.results import STEPS
from ...core.words import listed
from ...imputation.chained import ITERATIONS
from ...imputation.design import FEWEST_EVENTS_ALONE, SMALLEST_ALONE
from ...imputation.donors import NEAREST
from ..document import Paragraph


def imputation_methods(results: Results) -> list[Paragraph]:
    imputed = [validation for validation in results.validations if validation.imputed]
    if not imputed:
        return []
    combined = "Estimates were combined by Rubin's rules (Rubin 1987)."
    if any(each.key.subgroup == COMPLETE_CASES for each in results.performances()):
        combined += " Complete cases were analysed as a sensitivity analysis."
    supplied = [each for each in imputed if each.imputed_in_file]
    sentences = (
        [f"The data came with {supplied[0].imputations} imputations, which were used as they were."] if supplied else []
    )
    if own := [each for each in imputed if not each.imputed_in_file]:
        sentences += _own_imputation(own, results.plan.options.auxiliary)
    return [Paragraph(" ".join([*sentences, combined]), "Missing data.")]


def _own_imputation(imputed: Sequence[Validation], auxiliary: Sequence[str]) -> Iterator[str]:
    follow_up = any(each.time_to_event or each.median_follow_up_days for each in imputed)
    yield (
        f"Missing predictors were imputed {imputed[0].imputations} times by chained equations ({ITERATIONS} "
        f"iterations), with predictive mean matching among the {NEAREST} nearest donors of a bootstrap sample."
    )
    outcome = ", as the event indicator and the Nelson-Aalen hazard (White and Royston 2009)" if follow_up else ""
    yield f"The imputation model held {listed(['the predictors', *auxiliary, 'the outcome'])}{outcome}."
    if by_outcome := imputed[0].imputed_by_outcome:
        classes = "classes of the outcome and its time" if follow_up else "patients with the event and without it"
        yield (
            f"To keep non-linear effects and interactions, regressions and donors were separate for {classes}, and "
            "each regression was shrunk towards the joint one."
        )
    yield "Measured variables were imputed, and derived variables and model terms were then computed from them."
    if any(each.studies for each in imputed):
        few = f" or {FEWEST_EVENTS_ALONE} events" if by_outcome else ""
        yield (
            f"Each study was imputed alone, except that those under {SMALLEST_ALONE} patients{few} were imputed "
            "together with a random intercept for study."
        )


def review_methods(results: Results) -> list[Paragraph]:
    if results.review is None:
        return []
    options = results.plan.review
    steps = [STEPS[step].lower() for step in options.steps]
    screening = f"Each pair of a model and a data set had to pass these steps: {listed(steps)} (Upshaw 2021)."
    if any(pair.relatedness for pair in results.review.pairs):
        screening += f" {_rubric(options)}"
    summaries = (
        "The change in the c statistic from derivation, as a percentage of its excess over 0.5, was split at the "
        "model-based c into parts due to case mix and to model validity. "
        "Pairs that share patients are not independent, so groups of pairs were described by mean, median and range, "
        "and not pooled."
    )
    if results.comparisons:
        summaries += " Models of one outcome were compared on the patients that both could score, in shared resamples."
    return [Paragraph(screening, "Screening."), Paragraph(summaries, "Summaries of the pairs.")]


def _rubric(options: ReviewOptions) -> str:
    rubric = options.rubric
    core = listed(each.name.lower() for each in rubric.criteria if each.core)
    rated = {name for judgement in options.judgements for name in judgement.matches}
    criteria = listed(each.name.lower() for each in rubric.criteria if each.name in rated)
    return (
        f"The match of each data set to the derivation cohort was rated on {criteria}"
        + (f", with {core} as the core. " if core else ". ")
        + f"A pair was closely related with over {rubric.close:g}% on all, related with over {rubric.close:g}% on the "
        f"core and at least {rubric.partial:g}% on the rest, and otherwise distantly related. It was excluded if a "
        "core criterion had no match."
    )
