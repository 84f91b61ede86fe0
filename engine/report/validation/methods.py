"""The methods of a validation, written from what was really computed."""

from collections.abc import Iterator

from ...analysis.performance import COMPLETE_CASES
from ...analysis.results import Results, Validation
from ...core.estimate import Estimate
from ...core.words import counted, listed
from ...matching.rounding import REACHED
from ...stats.censoring import DEPENDENCE_SIGNIFICANCE, FEWEST_FOR_OWN_CENSORING
from ...stats.follow_up import FEWEST_FOLLOWED, LEAST_FOLLOWED
from ..document import Paragraph, led_paragraphs
from ..text import interval_label, number_text, pair_title

_COMPLETE = "Only patients with every predictor that their score needed were analysed."


def data_methods(results: Results) -> list[Paragraph]:
    return (
        led_paragraphs({"Data and outcome.": [*_data(results), *_follow_up(results), *_censoring(results)]})
        if results.validations
        else []
    )


def performance_methods(results: Results) -> list[Paragraph]:
    if not results.validations:
        return []
    measures = (measured for performance in results.performances() for measured in performance.measures)
    computed = {measured.measure for measured in measures if isinstance(measured.result, Estimate)}
    parts = {
        "Discrimination.": _discrimination(results, computed),
        "Calibration.": _calibration(results, computed),
        "Clinical usefulness.": _usefulness(results, computed),
        "Uncertainty.": _uncertainty(results),
        "Subgroups.": _subgroups(results),
        "Updating.": _updating(results),
        "Sample size.": _sample_size(results),
    }
    return led_paragraphs(parts)


def _data(results: Results) -> list[str]:
    validations, sentences = results.validations, []
    if results.plan.job == "validate":
        models, datasets = (
            list(dict.fromkeys(getattr(one.key, field) for one in validations)) for field in ("model", "dataset")
        )
        which = listed(models) if len(models) <= 3 else counted(len(models), "model")
        where = listed(datasets) if len(datasets) <= 3 else counted(len(datasets), "data set")
        sentences.append(f"We validated {which} in {where}, computing each patient's prediction without refitting.")
    outcomes = dict.fromkeys(f"“{one.key.outcome}”{f' by {one.horizon}' if one.horizon else ''}" for one in validations)
    sentences.append(f"The {'outcome was' if len(outcomes) == 1 else 'outcomes were'} {listed(outcomes)}.")
    sentences += dict.fromkeys(
        f"{one.key.model} predicts the risk by {one.model_horizon}, so only its ranking of patients was judged."
        for one in validations
        if one.model_horizon
    )
    sentences += _eligibility(results)
    if any(each.unknown_outcome for one in validations for each in one.flow.exclusions):
        sentences.append("Patients whose outcome was not known were left out and counted.")
    sentences += dict.fromkeys(note for one in validations for note in one.footnotes)
    used = {one.key.model for one in validations}
    for model in (model for model in results.plan.models if model.name in used):
        if own := [each.title for each in model.variables if each.name.casefold() in model.tested_for_blanks]:
            sentences.append(f"{model.name} has its own rule for a blank {listed(own, 'or')}, which was not imputed.")
    if not any(one.imputations for one in validations):
        incomplete = results.plan.options.missing == "complete"
        sentences.append(_COMPLETE if incomplete else "No value was imputed.")
    return sentences


def _eligibility(results: Results) -> list[str]:
    datasets = {one.key.dataset for one in results.validations}
    sources = [source for source in results.plan.sources if source.dataset in datasets]
    by_rules: dict[str, list[str]] = {}
    for source in (source for source in sources if source.matching.filters):
        rules = (
            f"“{rule.label}” ({rule.formula})" if rule.label else f"“{rule.formula}”"
            for rule in source.matching.filters
        )
        by_rules.setdefault(listed(rules), []).append(source.name)
    return [
        f"To be eligible, patients{'' if len(names) == len(sources) else f' of {listed(names)}'} had to meet {rules}."
        for rules, names in by_rules.items()
    ]


def _censoring(results: Results) -> list[str]:
    sentences = [each.message for one in results.validations for each in one.findings if each.code == REACHED]
    for found in dict.fromkeys(one.censoring for one in results.validations if one.censoring):
        among = [one for one in results.validations if one.censoring == found]
        several = len({one.censoring for one in results.validations if one.censoring}) > 1
        text = f"For {listed((pair_title(one.key) for one in among), most=4)}, censoring" if several else "Censoring"
        text += " was estimated within each study, and" if found.by_study else ""
        if found.by_risk:
            text += (
                f" depended on the predicted risk (P < {DEPENDENCE_SIGNIFICANCE:g}), so the weights for it came from a "
                "Cox model of censoring on the linear predictor. Given that, it"
            )
        text += " was assumed to be independent of the outcome."
        if found.by_study:
            text += (
                f" Any studies under {FEWEST_FOR_OWN_CENSORING} patients shared one estimate. The overall observed "
                "risk was the mean of the studies' risks, weighted by their patients."
            )
        sentences.append(text)
    if any(one.censoring for one in results.validations):
        sentences.append(
            f"No observed risk was given where the probability of being followed to the horizon was under "
            f"{LEAST_FOLLOWED:.0%} and fewer than {FEWEST_FOLLOWED} patients remained."
        )
    return list(dict.fromkeys(sentences))


def _follow_up(results: Results) -> list[str]:
    validations, sentences = results.validations, []
    if timed := [one for one in validations if one.time_to_event and not one.competing]:
        weighted = ", weighted for censoring" if any(one.censoring and one.censoring.by_risk for one in timed) else ""
        sentences.append(
            "Follow-up was cut at the horizon, and observed risk was one minus the Kaplan-Meier estimate there"
            f"{weighted} (McLernon 2023)."
        )
    if any(one.time_to_event and one.competing for one in validations):
        sentences.append(
            "With competing events, observed risk was the Aalen-Johansen estimate at the horizon (van Geloven 2022). "
            "Patients with a competing event stayed comparable in the c statistics, and Fine-Gray regression took the "
            "place of Cox's."
        )
    if any(one.censoring_weighted and not one.time_to_event for one in validations):
        sentences.append(
            "To judge a yes-or-no outcome on follow-up data, patients of known outcome at the horizon were weighted "
            "by the inverse probability of not being censored."
        )
    elif results.plan.options.lost_to_follow_up == "exclude" and any(
        one.median_follow_up_days and not one.time_to_event for one in validations
    ):
        sentences.append("For a binary model, patients lost to follow-up before the horizon were left out.")
    if any(one.median_follow_up_days for one in validations):
        sentences.append("Median follow-up was found by reverse Kaplan-Meier.")
    return sentences


def _kinds(results: Results) -> tuple[bool, bool]:
    """Whether the binary measures were used, and whether the time-to-event ones were."""
    kinds = {validation.time_to_event for validation in results.validations}
    return False in kinds, True in kinds


def _discrimination(results: Results, computed: set[str]) -> list[str]:
    binary, timed = _kinds(results)
    measures = {
        "the c statistic (the area under the ROC curve)": "c" in computed and binary,
        "Harrell's c statistic (Harrell 1996)": "c" in computed and timed,
        "Uno's c (Uno 2011)": "uno_c" in computed,
        "the cumulative/dynamic AUC at the horizon": "auc_t" in computed,
        "the D statistic (Royston and Sauerbrei 2004)": "d" in computed,
    }
    used = [name for name, was_used in measures.items() if was_used]
    sentences = [f"We measured {listed(used)}."] if used else []
    if computed & {"mbc", "mbc_t"}:
        sentences.append(
            "The model-based c shows what a correct model would reach in this case mix (van Klaveren 2016)."
        )
    return sentences


def _calibration(results: Results, computed: set[str]) -> list[str]:
    names = {
        "oe": "the ratio of observed to mean predicted risk (O/E)",
        "citl": "calibration-in-the-large",
        "slope": "the calibration slope",
        "slope_fixed": "the slope with the baseline hazard held fixed",
        "brier": "the Brier score",
    }
    used = [name for measure, name in names.items() if measure in computed]
    sentences = [f"We estimated {listed(used)}."] if used else []
    if computed & {"eavg", "e50", "e90"}:
        smoothers = dict.fromkeys(smoother for one in results.validations for smoother in _smoothers(one))
        sentences.append(
            f"Observed risk was smoothed by {listed(smoothers, joint='and by')}. Eavg, E50 and E90 are the mean, "
            "median and 90th centile of its absolute difference from predicted risk."
        )
    if any(each.curve_check for each in results.performances()):
        sentences.append(
            "The curve was called wrong where Eavg passed both a tenth of the observed risk and its 95th centile for "
            "a perfect model."
        )
    if computed & {"oe", "slope"}:
        sentences.append(
            "O/E and the slope were called about right at 0.9 to 1.1 with an interval within 0.8 to 1.25, and wrong "
            "outside 0.9 to 1.1 with an interval that excluded 1."
        )
    return sentences


def _smoothers(validation: Validation) -> Iterator[str]:
    by_study = bool(validation.censoring and validation.censoring.by_study)
    if validation.time_to_event:
        spline = (
            "a proportional hazards model on a 3-knot restricted cubic spline of the linear predictor (Austin 2020)"
        )
        yield f"{spline} in each study" if by_study else spline
    if by_study and validation.time_to_event and validation.headline():
        yield "lowess with censoring weights in all the studies together"
    elif not validation.time_to_event:
        yield "lowess with a span of 2/3 (Austin 2019)"


def _usefulness(results: Results, computed: set[str]) -> list[str]:
    if not any(measure.startswith("nb") for measure in computed):
        return []
    chosen = {
        measured.threshold
        for validation in results.validations
        for performance in validation.select()
        for measured in performance.measures
        if measured.measure == "nb" and measured.threshold
    }
    thresholds = ["at half, once and twice the observed risk"] if any("_prev" in name for name in computed) else []
    thresholds += [f"at {listed(number_text(risk, 3, percent=True) for risk in sorted(chosen))}"] if chosen else []
    return [
        f"Net benefit (Vickers 2006) was computed {', and '.join(thresholds)}, treating patients whose risk was at or "
        "above the threshold. A model was called beneficial or harmful where its net benefit differed from that of the "
        "better of treating everyone and no one by over 1% of the observed risk, with an interval that excluded 0."
    ]


def _uncertainty(results: Results) -> list[str]:
    options = results.plan.options
    formula = "from standard formulas where they exist"
    if any(not (one.time_to_event or one.censoring_weighted or one.imputations) for one in results.validations):
        formula += ", with DeLong's variance for a binary c statistic (DeLong 1988)"
    intervals = f"Intervals are {interval_label(options.level, 'confidence intervals')}, {formula}"
    if not options.resamples:
        return [f"{intervals}. No bootstrap was run, so other measures have none."]
    within = " within each study" if any(one.studies for one in results.validations) else ""
    if any(each.small and each.one_stage for each in results.performances()):
        within += ", the small studies being resampled together"
    return [f"{intervals}, and otherwise from {options.resamples:,} bootstrap resamples of patients{within}."]


def _subgroups(results: Results) -> list[str]:
    subgroups = (performance.key.subgroup for performance in results.performances())
    names = dict.fromkeys(name.partition(": ")[0] for name in subgroups if name not in ("", COMPLETE_CASES))
    return [f"Performance was also estimated in subgroups of {listed(names)}."] if names else []


def _updating(results: Results) -> list[str]:
    options = results.plan.options
    updates = [update for one in results.validations for update in one.updates if update.model]
    ways = {
        ("intercept", False): "re-estimating the intercept or baseline with the linear predictor as an offset",
        ("intercept", True): "shifting the intercept or baseline by the difference between the derivation and "
        "validation event rates",
        ("intercept_slope", False): "re-estimating the intercept or baseline together with one factor on the linear "
        "predictor",
        ("flexible", False): "fitting a restricted cubic spline of the linear predictor",
        ("refit", False): "re-estimating every coefficient",
    }
    if not updates:
        return []
    done = {(update.variant, update.by_rates) for update in updates}
    sentences = [f"Models were updated by {listed((ways[way] for way in ways if way in done), joint='and')}."]
    if {("intercept", False), ("intercept", True)} <= done:
        sentences.append("The intercept was fitted only where the derivation event rate was not known.")
    if any(update.within_studies for update in updates):
        sentences.append(
            "Each study had its own intercept or baseline, so coefficients were estimated within studies. The updated "
            "model carries their random-effects mean."
        )
    if any(performance.key.evaluation == "corrected" for performance in results.performances()):
        sentences.append(
            f"Their performance was corrected for optimism with {options.optimism_resamples:,} bootstrap resamples "
            "(Harrell 1996), and each apparent interval was shifted by the same amount."
        )
    else:
        sentences.append("Their performance is apparent: it was not corrected for optimism.")
    if any(one.advice for one in results.validations):
        sentences.append("A closed test chose the least update that the data supported (Vergouwe 2017).")
        if any(update.within_studies for update in updates):
            sentences.append("It judged the level of risk against the variation between studies.")
    return sentences


def _sample_size(results: Results) -> list[str]:
    if results.plan.job != "validate":
        return []
    return ["The precision reached was compared with target widths for the confidence intervals (Riley 2021)."]
