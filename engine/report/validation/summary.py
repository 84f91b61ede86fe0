"""The answer in plain words, with the key plots."""

from ...analysis.reasons import RANKED_BY_POINTS
from ...core.words import counted, listed
from ..develop.summary import develop_summary
from ..document import Block, Paragraph
from ..figure import Figure
from ..pooling.labels import leading, range_text, strategy_name
from ..pooling.plots import region_figure
from ..pooling.summary import analyses_of, pooling_summary
from ..text import cell_text, number_text, value_cell
from .calibration_plots import calibration_panel, risk_limit
from .decisions import decision_panel
from .discrimination import roc_panel
from .precision import shortfall
from .subject import Subject, estimate_of
from .thresholds import Judgement, judge, thresholds_of
from .verdicts import BEYOND_RECALIBRATION, WORDS, Judged, is_beyond_recalibration, judged
from .wording import curve_words, discrimination_words, is_right, quoted


def summary_blocks(subject: Subject) -> list[Block]:
    verdicts = judged(subject.results, subject.validation)
    sentences = [
        _patients(subject),
        *develop_summary(subject.results, subject.validation),
        _discrimination(subject, verdicts),
        _calibration(subject, verdicts),
        _decisions(subject, verdicts),
        *pooling_summary(subject.results, subject.validation),
        _updating(subject, verdicts),
        shortfall(subject),
        *_cautions(subject),
    ]
    return [*filter(None, sentences), *_key_plots(subject)]


def _patients(subject: Subject) -> Paragraph:
    validation, flow = subject.validation, subject.validation.flow
    studies = f" from {counted(len(validation.studies), 'study', 'studies')}" if validation.studies else ""
    use = f"{validation.key.model} was tested in" if subject.model else "The analysis used"
    text = f"{use} {counted(flow.analysed, 'patient')}{studies}"
    if subject.whole:
        text += f", of whom {subject.whole.events:,} had the outcome{subject.by_horizon}"
    text += "."
    if subject.whole and validation.censoring and subject.whole.followed is not None:
        text += f" {subject.whole.followed:,} {'was' if subject.whole.followed == 1 else 'were'} still followed then."
    if left_out := flow.rows_read - flow.analysed:
        text += f" {left_out:,} of the {flow.rows_read:,} rows {'was' if left_out == 1 else 'were'} left out."
    if validation.imputations:
        text += " Missing values were filled in by multiple imputation."
    return Paragraph(text, lead="Patients.")


def _cautions(subject: Subject) -> list[Paragraph]:
    warnings = [finding.message for finding in subject.validation.findings if finding.severity != "note"]
    return [Paragraph(text, caution=True) for text in (*subject.validation.footnotes, *warnings)]


def _scope(subject: Subject, verdicts: Judged) -> str:
    """What a lead says of where its figures come from."""
    if verdicts.pooled is None:
        return ", all studies together." if subject.studies else "."
    if subject.whole is None:
        return f", in the studies left out ({strategy_name(verdicts.pooled.key.strategy).lower()})."
    return ", within these studies." if verdicts.is_common_effect else ", within the average study."


def _discrimination(subject: Subject, verdicts: Judged) -> Paragraph | None:
    c, whole = verdicts.estimates.get("c"), estimate_of(subject.whole, "c")
    if c is None:
        return (
            subject.why_absent("c statistic", "c") if subject.whole and not whole and subject.whole.find("c") else None
        )
    sentences = [discrimination_words(c, subject.ci)]
    if verdicts.pooled and whole and abs(whole.value - c.value) >= 0.01:
        sentences.append(
            f"In all the studies together it is {number_text(whole.value, 3)}, which also compares patients of "
            "different studies."
        )
    if whole and whole.note == RANKED_BY_POINTS:
        sentences.append(whole.note)
    return Paragraph(" ".join(sentences), lead=f"Discrimination{_scope(subject, verdicts)}")


def _calibration(subject: Subject, verdicts: Judged) -> Paragraph | None:
    whole, found = subject.whole, verdicts.estimates
    sentences = [WORDS[name](found[name], subject.ci) for name in ("oe", "slope") if name in found]
    if whole and whole.find("oe") and not estimate_of(whole, "oe") and "oe" not in found:
        sentences.insert(0, f"The level of its risks cannot be judged. {subject.why_absent('', 'oe').text}")
    if verdicts.level_varies:
        sentences.append("The level of risk differs greatly between the studies, so each would need its own intercept.")
    if whole and whole.curve_check:
        sentences.append(curve_words(whole.curve_check, by_study=bool(subject.studies)))
    observed, expected = (estimate_of(whole, name) for name in ("observed", "expected"))
    if observed and expected:
        predicted, seen = (cell_text(value_cell(risk.value, "observed")) for risk in (expected, observed))
        followed = subject.validation.censoring or subject.validation.censoring_weighted
        allowing = ", allowing for incomplete follow-up" if followed else ""
        risks = f"predicted a risk of {predicted} on average, and {seen} was observed{allowing}."
        if verdicts.pooled:
            sentences.append(
                f"In all the studies {'with an observed risk' if expected.note else 'together'} it {risks}"
            )
        else:
            sentences.insert(0, f"It {risks}")
    text = " ".join(filter(None, sentences))
    return Paragraph(text, lead=f"Calibration{_scope(subject, verdicts)}") if text else None


def _decisions(subject: Subject, verdicts: Judged) -> Paragraph | None:
    effects: dict[Judgement, str] = {
        "beneficial": "helps",
        "neutral": "makes little difference",
        "harmful": "does harm",
    }
    found = {threshold: one for threshold in thresholds_of(subject.whole) if (one := judge(subject.whole, threshold))}
    if not found:
        return None

    def at(judgement: Judgement) -> str:
        risks = [threshold.percent for threshold in found if found[threshold] == judgement]
        return f"{'thresholds' if risks[1:] else 'a threshold'} of {listed(risks)}" if risks else ""

    default = "the better of treating everyone and no one"
    clauses = [f"{effect} at {at(one)}" for one, effect in effects.items() if at(one)]
    sentences = [f"Compared with {default}, using the model {listed(clauses)}."] if clauses else []
    if unsure := at("uncertain"):
        rival = "" if clauses else f", compared with {default}"
        sentences.append(f"At {unsure}, the data cannot tell whether using the model helps{rival}.")
    if at("beneficial") and verdicts.pooled and verdicts.ranks_nobody:
        sentences.append("That benefit may come wholly from differences between studies, and be nil within any one.")
    if all(threshold.ending for threshold in found):
        sentences.append("These thresholds were set from the observed risk, and may not be where clinicians would act.")
    lead = "Decisions, all studies together." if subject.studies else "Decisions."
    return Paragraph(" ".join(sentences), lead=lead, caution=bool(at("harmful")))


def _updating(subject: Subject, verdicts: Judged) -> Paragraph | None:
    advice = subject.validation.advice
    if advice is None:
        failed = subject.validation.updates and not subject.updated
        return Paragraph("No update could be fitted to these patients.", lead="Updating.") if failed else None
    if is_beyond_recalibration(subject.results, subject.validation):
        return Paragraph(BEYOND_RECALIBRATION, lead="Updating.")
    if advice.variant == "original":
        return Paragraph("No update fits these patients clearly better than the published model.", lead="Updating.")
    updates = {
        "intercept": "a new intercept, which moves all risks up or down",
        "intercept_slope": "a new intercept and slope, which correct the level and spread of the risks",
        "flexible": "a flexible recalibration, which straightens the calibration curve and may reorder patients",
        "refit": "a refit of every coefficient",
    }
    rejected = any(test.against == advice.variant and test.p_value < 0.05 for test in advice.tests)
    which = "No update fits these patients fully. The best" if rejected else "The simplest update that fits"
    text = f"{which} is {updates[advice.variant]}."
    check, ratios = subject.whole and subject.whole.curve_check, map(verdicts.estimates.get, ("oe", "slope"))
    if check and not any(part.wrong for part in check.parts) and all(each and is_right(each) for each in ratios):
        text = f"Its risks are about right as published, but a formal test finds room to improve the model. {text}"
    after, whole = judged(subject.results, subject.validation, advice.variant), subject.updated.get(advice.variant)
    if after.pooled:
        # The mean O/E and slope were fitted. What is left to tell is how far the studies still differ.
        ratio, c = after.pooled.find("oe"), after.estimates.get("c")
        if c and advice.variant in ("flexible", "refit"):
            text += f" Within these studies it gives {quoted('a c statistic of', c, 'c', subject.ci)}."
        if ratio and ratio.prediction and not ratio.common:
            text += f" In a new population, expect its O/E ratio from {range_text(ratio.prediction, 2)}."
    elif whole and whole.key.evaluation == "corrected" and after.estimates:
        names = {"c": "c statistic", "oe": "O/E ratio", "slope": "slope"}
        figures = "; ".join(quoted(names[name], found, name, subject.ci) for name, found in after.estimates.items())
        text += f" Corrected for optimism, it gives {figures}."
    return Paragraph(f"{text} An updated model needs its own validation in new patients.", lead="Updating.")


def _strategies_plot(subject: Subject) -> list[Figure]:
    pooled = leading(analyses_of(subject.results, subject.validation))
    figure = region_figure(pooled, subject.results.plan, [rule.measure for one in pooled for rule in one.criteria])
    return [figure] if figure else []


def _key_plots(subject: Subject) -> list[Figure]:
    if subject.whole is None:
        return _strategies_plot(subject)
    curves = subject.whole.curves
    if curves is None:
        return []
    panels, captions = [], []
    if limit := risk_limit([curves]):
        panels.append(calibration_panel(curves, "Calibration", limit, subject.level))
        captions.append("Calibration: a model whose risks are right follows the diagonal.")
    if curves.decision:
        panels.append(decision_panel({"Model": curves.decision}, "Net benefit"))
        captions.append("Net benefit: the model helps where its curve is above both other lines.")
    if len(panels) < 2 and curves.roc:
        panels.append(roc_panel(subject, curves.roc, "ROC curve"))
        captions.append("ROC curve: the further above the diagonal, the better the ranking.")
    if not panels:
        return []
    caption = subject.caption(" ".join(captions))
    return [Figure("key-plots", "Key plots", caption, tuple(panels), len(panels), (170 if panels[1:] else 110, 92))]
