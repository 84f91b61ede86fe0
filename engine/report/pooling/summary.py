"""Pooled results in plain words."""

from collections.abc import Iterator, Sequence

from ...analysis.pooling.analysis import FEWEST_FOR_A_JOINT_FIT
from ...analysis.pooling.criteria import DEFAULTS, criteria_text, pooling_limits
from ...analysis.pooling.quantities import in_text
from ...analysis.pooling.results import Pooled, PooledMeasure, Pooling, Ranking
from ...analysis.pooling.sample import natural_interval
from ...analysis.results import Results, Validation
from ...core.estimate import Estimate, value_of
from ...core.words import counted, listed
from ..document import Paragraph
from ..text import interval_label, number_text
from .labels import chance_text, leading, mean_interval_label, named, names_among, range_text

_TOLD = ("c", "slope", "oe", "citl")


def analyses_of(results: Results, validation: Validation) -> list[Pooled]:
    pair = validation.key
    return [
        pooled
        for pooled in (results.pooling.analyses if results.pooling else ())
        if (pooled.key.model, pooled.key.dataset, pooled.key.outcome) == (pair.model, pair.dataset, pair.outcome)
    ]


def rankings_among(pooling: Pooling | None, analyses: Sequence[Pooled]) -> list[Ranking]:
    keys = {pooled.key for pooled in analyses}
    return [one for one in (pooling.rankings if pooling else ()) if all(entry.key in keys for entry in one.entries)]


def pooling_summary(results: Results, validation: Validation) -> list[Paragraph]:
    """To follow the verdicts, which give the averages."""
    return summary_of(analyses_of(results, validation), results, averages=False)


def summary_of(analyses: Sequence[Pooled], results: Results, *, averages: bool = True) -> list[Paragraph]:
    chosen, level = named(leading(analyses)), results.plan.options.level
    rankings = [one for one in rankings_among(results.pooling, analyses) if one.of == "strategy"]
    if results.cross_validations:
        # The model as it is exported is put into words, and the tables give the other strategies.
        published = [(name, pooled) for name, pooled in chosen if not pooled.key.strategy]
        main = [(name, pooled) for name, pooled in chosen if pooled.key.strategy == results.plan.strategies.main]
        chosen = published or main or chosen
    elif rankings:
        # The ranking speaks for the rest.
        chosen = [(name, pooled) for name, pooled in chosen if pooled.key == rankings[0].entries[0].key] or chosen
    paragraphs = []
    for name, pooled in chosen:
        where = f" ({name})" if name else ""
        if averages:
            paragraphs.append(Paragraph(_average_words(pooled, level), f"Across {pooled.source.unit}{where}."))
        if words := " ".join(_forecast_words(pooled, level)):
            paragraphs.append(Paragraph(words, f"In a new population{where}."))
    ranked = [Paragraph(_ranking_words(ranking), "Which strategy.") for ranking in rankings]
    paragraphs = [*paragraphs, *ranked] if results.validations else [*ranked, *paragraphs]
    return paragraphs + [Paragraph(text, caution=True) for text in dict.fromkeys(_cautions(leading(analyses)))]


def _told(pooled: Pooled) -> list[PooledMeasure]:
    told = [found for name in _TOLD if (found := pooled.find(name))] or list(pooled.measures)
    return told[:3]


def _average_words(pooled: Pooled, level: float) -> str:
    source = pooled.source
    k = len(source.studies) - len(pooled.left_out)
    count = counted(k, source.unit.replace("ies", "y").removesuffix("s"), source.unit)
    parts = [
        f"the {in_text(found.quantity.name)} {'averages' if found.k > 1 else 'is'} {number_text(found.mean.value)} "
        f"({mean_interval_label(level, [found])} {range_text((found.mean.lower or 0, found.mean.upper or 0), 2)})"
        for found in _told(pooled)
    ]
    return f"Over {count}, {listed(parts)}."


def _forecast_words(pooled: Pooled, level: float) -> Iterator[str]:
    told = _told(pooled)
    ranges = [f"the {in_text(m.quantity.name)} from {range_text(m.prediction, 2)}" for m in told if m.prediction]
    if ranges and not pooled.convergence and all(found.k < FEWEST_FOR_A_JOINT_FIT for found in told):
        yield "The prediction intervals, in the table of pooled performance, rest on too few studies to be a guide."
    elif ranges:
        yield f"Expect {listed(ranges)} ({interval_label(level, 'prediction interval')}{'s' * (len(ranges) > 1)})."
    if isinstance(pooled.p_good, Estimate):
        chance = pooled.p_good.value
        yield f"The chance of good performance there ({criteria_text(pooled.criteria)}) is {chance_text(chance)}."
        if chance < 0.5 and (missed := _missed_on_average(pooled)):
            doubt = ", though these data leave room for good performance" if pooled.imprecise else ""
            yield f"The average misses the limit for {listed(missed)}{doubt}."
        elif pooled.imprecise:
            yield (
                "It is low because these data leave much uncertain, and not because the model was seen to do badly. "
                "Check it in local patients before relying on it."
            )
        elif chance < 0.5:
            yield "Check the model in local patients before relying on it."
        elif _level_may_be_off(pooled):
            yield "These criteria ignore the overall level of risk, which may be well off there: add limits for O/E."
    elif pooled.criteria:
        yield f"No probability of good performance is given. {pooled.p_good.reason}"


def _missed_on_average(pooled: Pooled) -> list[str]:
    missed = []
    for rule in pooled.criteria:
        found = next(each for each in pooled.measures if each.quantity.measure == rule.measure)
        lower, upper = natural_interval(found.quantity, pooling_limits(rule, found.quantity))
        missed += [] if lower <= found.mean.value <= upper else [f"the {in_text(found.quantity.name)}"]
    return missed


def _level_may_be_off(pooled: Pooled) -> bool:
    ratio = pooled.find("oe")
    if not (ratio and ratio.prediction) or any(rule.measure in ("oe", "citl") for rule in pooled.criteria):
        return False
    lower, upper = natural_interval(ratio.quantity, pooling_limits(DEFAULTS["oe"], ratio.quantity))
    return ratio.prediction[0] < lower or ratio.prediction[1] > upper


def _ranking_words(ranking: Ranking) -> str:
    names = names_among([one.key for one in ranking.entries])
    told = {
        one: f"{names[one.key]} ({chance_text(value)})"
        for one in sorted(ranking.entries, key=lambda one: -(value_of(one.p_good) or 0))
        if (value := value_of(one.p_good)) is not None
    }
    best, rest = ([words for one, words in told.items() if (one.rank == 1) == first] for first in (True, False))
    verdict = f"{listed(best)} {'tie for' if len(best) > 1 else 'has'} the best chance of good performance"
    ahead = f", ahead of {listed(rest, most=6)}" if rest else ""
    chances = [value_of(one.p_good) or 0 for one in told]
    poor = " None is more likely than not to perform well." if max(chances, default=1) < 0.5 else ""
    return f"{verdict} in a new population{ahead}.{poor}"


def _cautions(analyses: Sequence[Pooled]) -> Iterator[str]:
    for pooled in analyses:
        if pooled.left_out:
            yield f"Left out of the pooling by choice: {listed(pooled.left_out, most=12)}."
        if pooled.assumed_correlation is not None:
            yield f"The joint results assume {pooled.assumed_correlation:g} for each unknown within-study correlation."
        if pooled.convergence and not pooled.convergence.passed:
            yield "The Bayesian sampler failed its convergence checks, so its figures are rough. Pool fewer measures."
        yield from pooled.cautions
