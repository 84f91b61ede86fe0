"""The cross-validation in plain words. The pooled summary goes on to rank the strategies."""

from collections import Counter

from ...analysis.develop.results import CrossValidation
from ...analysis.results import Results, Validation
from ...core.words import counted, listed
from ..document import Paragraph
from .sections import cross_validation_of


def develop_summary(results: Results, validation: Validation) -> list[Paragraph]:
    crossed = cross_validation_of(results, validation)
    if crossed is None or crossed.final is None or crossed.model is None:
        return _nearest_caution(crossed) if crossed else []
    final = crossed.final
    kept = listed(dict.fromkeys(each.predictor for each in final.coefficients), most=12)
    kind = f"a survival model for the risk by {validation.horizon}" if validation.time_to_event else "a logistic model"
    paragraphs = [
        Paragraph(
            f"{crossed.model.name} is {kind}, fitted to {counted(final.n, 'patient')} with "
            f"{counted(final.events, 'event')} in {counted(len(validation.studies), 'study', 'studies')}. "
            f"It uses {kept}.{_selection(crossed) if results.plan.develop.backward else ''}",
            "The model.",
        ),
        Paragraph(
            f"{_left_out(crossed)} predicted by a model developed on the others, so the results show how the model can "
            "be expected to do somewhere new.",
            "The test.",
        ),
    ]
    if "average" not in results.plan.strategies.chosen:
        text = "The saved model carries the average intercept, which is not among the strategies that were tested."
        paragraphs.append(Paragraph(text, caution=True))
    if failed := [cycle.study for cycle in crossed.cycles if cycle.development is None]:
        text = f"The model was not tested in: {listed(failed, most=6)}. The section on cycles says why."
        paragraphs.append(Paragraph(text, caution=True))
    return paragraphs + _nearest_caution(crossed)


def _left_out(crossed: CrossValidation) -> str:
    if crossed.cycles[0].group:
        return f"The studies were left out in {len(crossed.by_cycle())} groups in turn, and each study was"
    return "Each study was left out in turn and"


def _nearest_caution(crossed: CrossValidation) -> list[Paragraph]:
    if not any(cycle.neighbour and not cycle.neighbour_named for cycle in crossed.cycles):
        return []
    text = (
        "A new site must set the model's baseline risk (its intercept), and each strategy is a way to do so. The "
        "nearest study was chosen by the closest event rate, so that strategy needs the site's own outcomes."
    )
    return [Paragraph(text, "Strategies.")]


def _selection(crossed: CrossValidation) -> str:
    assert crossed.final
    developments = [cycle.development for cycle in crossed.by_cycle().values() if cycle.development]
    counts = Counter(name for made in developments for name in {each.predictor for each in made.coefficients})
    unsteady = [
        f"{name} ({count} of {len(developments)})"
        for name, count in sorted(counts.items())
        if count < len(developments)
    ]
    dropped = listed((each.predictor for each in crossed.final.dropped), most=12)
    text = f" Selection dropped {dropped or 'nothing'}."
    if unsteady:
        return f"{text} It kept {listed(unsteady, most=8)} in only some cycles."
    return f"{text} Every cycle kept the same predictors."
