"""The methods text for developing a model and for comparing intercept strategies."""

from ...analysis.develop.options import STRATEGY_LABELS, DevelopOptions, Predictor, StrategyOptions
from ...analysis.develop.results import CrossValidation
from ...analysis.results import Results, Validation
from ...core.words import listed
from ..document import Paragraph

_FORM_WORDS = {"log": "logarithm", "sqrt": "square root", "inverse": "inverse", "quadratic": "quadratic"}


def develop_methods(results: Results) -> list[Paragraph]:
    if not results.cross_validations:
        return []
    crossed = results.cross_validations[0]
    validation = next(each for each in results.validations if each.key == crossed.key)
    strategies = Paragraph(_strategies(results.plan.strategies, crossed), "Intercept strategies.")
    if crossed.model is None:
        return [strategies]
    options = results.plan.develop
    return [
        Paragraph(f"{_regression(options, validation)} {_predictors(options)}", "Model development."),
        Paragraph(_cycles(options, validation, crossed), "Cross-validation."),
        strategies,
    ]


def _regression(options: DevelopOptions, validation: Validation) -> str:
    if not validation.time_to_event:
        return "The model was a logistic regression with one intercept for each study."
    return (
        "The model was a flexible parametric survival model (Royston and Parmar 2002) with proportional study "
        f"baselines. The log cumulative hazard was a restricted cubic spline of log time, with "
        f"{options.baseline_knots} knots at the extremes and evenly spaced centiles of the log event times. Follow-up "
        f"was cut at {validation.horizon}, and a study's intercept was its log cumulative hazard there."
    )


def _named(predictor: Predictor) -> str:
    if predictor.form == "spline":
        return f"{predictor.name} (restricted cubic spline, {predictor.knots} knots)"
    return predictor.name + (f" ({_FORM_WORDS[predictor.form]})" if predictor.form in _FORM_WORDS else "")


def _predictors(options: DevelopOptions) -> str:
    text = f"The candidate predictors were {listed(map(_named, options.predictors))}"
    if options.interactions:
        text += (
            f", with the interaction of {listed(f'{first} with {second}' for first, second in options.interactions)}"
        )
    text += ". Terms were centred at their development means. "
    if not options.backward:
        return text + "There was no selection."
    forced = listed(each.name for each in options.predictors if each.forced)
    return (
        text
        + f"Backward selection dropped whole predictors while a Wald test gave p > {options.removal_p:g}"
        + ", keeping each while it was in an interaction" * bool(options.interactions)
        + (f"; {forced} could not be dropped." if forced else ".")
    )


def _cycles(options: DevelopOptions, validation: Validation, crossed: CrossValidation) -> str:
    sentences = [
        "In internal-external cross-validation (Royston, Parmar and Sylvester 2004), each study was left out in turn, "
        "and the model was developed on the rest and validated in it. Centring, knots and any selection were "
        "repeated in each cycle."
    ]
    if crossed.cycles[0].group:
        groups = len(crossed.by_cycle())
        sentences.append(f"As the studies were many, they were left out in {groups} groups, and each was judged alone.")
    if crossed.final and any(each.shrunken for each in crossed.final.intercepts):
        sentences.append(
            "Coefficients were estimated within studies, however small. A small study's intercept was then shrunk "
            "towards the mean by a random-intercept model."
        )
    if validation.imputations:
        sentences.append(
            "The development studies were imputed without the study left out, which was imputed separately. "
            "Coefficients and tests were combined over imputations by Rubin's rules."
        )
    if options.excluded_studies:
        sentences.append(f"The whole analysis was run without {listed(options.excluded_studies)}.")
    return " ".join([*sentences, "The final model was fitted to all studies, and given the average intercept."])


def _strategies(options: StrategyOptions, crossed: CrossValidation) -> str:
    ways = {cycle.neighbour_named for cycle in crossed.cycles if cycle.neighbour}
    by_rate = "the study with the closest event rate, which uses local outcomes"
    nearest = " or else of ".join(
        ["a neighbour that the authors named"] * (True in ways) + [by_rate] * (ways != {True})
    )
    words = {
        "local": "one fitted in that study, and then held fixed in the bootstrap",
        "local_rate": "its observed risk, on the scale of the linear predictor, less its mean prognostic index",
        "average": "the random-effects mean, by REML, of the other studies' intercepts",
        "nearest": f"that of {nearest}",
    }
    choices = " ".join(f"{STRATEGY_LABELS[strategy]}: {words[strategy]}." for strategy in options.chosen)
    return f"Each study in turn stood for a new one, and was given an intercept (Debray 2013). {choices}"
