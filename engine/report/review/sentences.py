"""A review's findings in plain words."""

from collections import Counter

from ...analysis.performance import Variant
from ...analysis.results import Results
from ...analysis.review.changes import excess_benefit, verdict
from ...analysis.review.results import Group, Review, Spread
from ...analysis.review.summary import ValidatedPair, validated_pairs
from ...core.measures import RATE_THRESHOLDS
from ...core.words import counted, listed
from ..document import Paragraph, led_paragraphs
from ..text import cell_text, interval_label, pair_title
from ..validation.thresholds import Threshold, judge
from ..validation.verdicts import WORDS, judged
from ..validation.wording import curve_words
from .flow import pairs_text
from .labels import EVALUATION_NOTES, FEWEST_SUMMARISED, pair_footnotes, quantity

_CALIBRATION = {"oe": "O/E ratio", "slope": "calibration slope", "eavg_std": "standardised Eavg"}
_UPDATES: dict[Variant, str] = {
    "intercept": "with the intercept updated",
    "intercept_slope": "with the intercept and slope updated",
    "flexible": "after flexible recalibration",
    "refit": "after refitting",
}


def review_summary(results: Results) -> list[Paragraph]:
    review = results.review
    if review is None:
        return []
    paragraphs = _screening(review)
    pairs = validated_pairs(results.plan, review.pairs, results.validations)
    if len(pairs) >= FEWEST_SUMMARISED:
        paragraphs += [*_discrimination(review.groups[0]), *_calibration(review.groups[0])]
    else:
        paragraphs += [paragraph for each in pairs for paragraph in _one_pair(results, each)]
    paragraphs += _harm(pairs, review.groups[0]) if pairs else []
    return paragraphs + [Paragraph(note, caution=True) for note in pair_footnotes(results.validations)]


def _screening(review: Review) -> list[Paragraph]:
    validated = [pair for pair in review.pairs if pair.state == "included"]
    if len(validated) == len(review.pairs):
        return [Paragraph(f"{pairs_text(validated)} were validated, and none was left out.", "Screening.")]
    paragraphs = [Paragraph(f"Of {pairs_text(review.pairs)}, {len(validated):,} could be validated.", "Screening.")]
    states = Counter(pair.state for pair in review.pairs)
    problems = [f"{counted(states['unsettled'], 'pair')} left out for want of an answer"] * bool(states["unsettled"])
    problems += [f"{counted(states['failed'], 'pair')} that could not be analysed"] * bool(states["failed"])
    if problems:
        first = next(pair for pair in review.pairs if pair.state in ("unsettled", "failed"))
        example = f"{first.model} in {first.dataset}: {first.reason}"
        paragraphs.append(Paragraph(f"Screening lists {listed(problems)}. {example}", caution=True))
    return paragraphs


def _median(spreads: dict[str, Spread], name: str) -> str:
    """Empty where no pair has it. Quartiles of under four pairs would say nothing."""
    spread = spreads[name]
    if spread.quartiles is None:
        return ""
    signed = name in ("case_mix", "validity")
    lower, median, upper = ("+" * (signed and v >= 0.5) + cell_text(quantity(name).cell(v)) for v in spread.quartiles)
    return f"{median} (IQR {lower} to {upper})" if spread.pairs > 3 else median


def _discrimination(group: Group) -> list[Paragraph]:
    c, derivation, case_mix, validity = (
        _median(group.performance, name) for name in ("c", "derivation_c", "case_mix", "validity")
    )
    if not c:
        return []
    known = " where that is known" * bool(group.performance["derivation_c"].undefined)
    text = f"The median c statistic was {c}" + (f", against {derivation} at derivation{known}." if derivation else ".")
    if case_mix and validity:
        text += (
            f" As a share of c's lead over chance (0.5), the median change was {case_mix} because these patients are "
            f"a different mix, and {validity} because of how well the coefficients hold in them."
        )
    return [Paragraph(text, "Discrimination.")]


def _calibration(group: Group) -> list[Paragraph]:
    medians = {words: _median(group.performance, name) for name, words in _CALIBRATION.items()}
    parts = [f"{median} for the {words}" for words, median in medians.items() if median]
    text = f"The median was {listed(parts)}. An O/E ratio below 1 means that a model overestimates risk."
    return [Paragraph(text, "Calibration.")] if parts else []


def _one_pair(results: Results, pair: ValidatedPair) -> list[Paragraph]:
    ci, verdicts = interval_label(results.plan.options.level), judged(results, pair.validation)
    sentences = [WORDS[name](found, ci) for name, found in verdicts.estimates.items()]
    if check := pair.original.curve_check:
        sentences.append(curve_words(check, by_study=bool(pair.validation.studies)))
    lead = f"{pair_title(pair.validation.key)}{', within studies' if verdicts.pooled else ''}."
    return led_paragraphs({lead: filter(None, sentences)})


def _harm(pairs: list[ValidatedPair], group: Group) -> list[Paragraph]:
    def harmful(variant: Variant) -> tuple[int, int]:
        """The pairs with clear harm, and those that could be judged."""
        found = [
            {judge(each.validation.headline(variant), Threshold(ending, None)) for ending in RATE_THRESHOLDS}
            for each in pairs
        ]
        return sum("harmful" in verdicts for verdicts in found), sum(verdicts != {None} for verdicts in found)

    harms, total = harmful("original")
    if not total:
        return []
    where = "at a threshold of half, once or twice the observed risk"
    if harms:
        text = f"In {harms:,} of {counted(total, 'pair')}, using the published model did clear harm: it was worse than "
        text += f"treating everyone or no one {where}."
    else:
        which = {1: "the one pair that could be judged", 2: "either pair"}.get(total, f"any of the {total:,} pairs")
        text = f"Using the published model did no clear harm in {which}, {where}."
    signs = [{verdict(excess_benefit(each.original, ending)) for ending in RATE_THRESHOLDS} for each in pairs]
    if (by_sign := sum("harmful" in each for each in signs)) > harms:
        text += f" By the sign of the estimate alone, as Upshaw et al. count, there was harm in {by_sign:,}."
    counts = {words: harmful(variant) for variant, words in _UPDATES.items()}
    if updated := [f"{count:,} of {of:,} {words}" for words, (count, of) in counts.items() if of]:
        nowhere = not any(count for count, _ in counts.values())
        text += " No update did clear harm." if nowhere else f" The pairs with clear harm were {listed(updated)}."
        text += f" {EVALUATION_NOTES[group.figures[0].evaluation]}"
    return [Paragraph(text, "Net benefit.")]
