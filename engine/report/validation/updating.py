"""The updated models: how they do, what they are, and how far to go."""

from ...analysis.performance import VARIANTS
from ...analysis.results import Update, UpdateAdvice
from ...core.estimate import Result
from ..document import Absent, Block, Cell, Label, Number, Paragraph, Table
from ..text import VARIANT_NAMES, cell_text, measure_label, measured_cell, number_cell, p_value_cell, performance_cell
from .calibration import before_and_after
from .decisions import VERDICT
from .model import equation_blocks
from .subject import Subject
from .thresholds import VERDICT_MEANING, judge, thresholds_of
from .verdicts import BEYOND_RECALIBRATION, is_beyond_recalibration

_MEASURES = ("c", "oe", "citl", "slope", "eavg", "e90", "brier")


def updating_blocks(subject: Subject) -> list[Block]:
    blocks: list[Block] = []
    if advice := subject.validation.advice:
        blocks += [_advice(subject, advice), _closed_test(subject, advice)]
    if subject.updated:
        blocks += [_performance(subject), *before_and_after(subject), *_net_benefit(subject)]
    for update in subject.validation.updates:
        blocks += _equation(subject, update)
    return blocks


def _advice(subject: Subject, advice: UpdateAdvice) -> Paragraph:
    if is_beyond_recalibration(subject.results, subject.validation):
        return Paragraph(BEYOND_RECALIBRATION, lead="Advice.")
    words = {
        "original": "Keep the model as published: no update fits these patients clearly better.",
        "intercept": "Update the intercept or baseline alone: going further does not fit clearly better.",
        "intercept_slope": "Update the intercept or baseline and the slope: going further does not fit clearly better.",
        "flexible": "Recalibrate it with a curve: a new intercept and slope cannot straighten its calibration.",
        "refit": "Refit the coefficients: no lesser update fits these patients as well.",
    }
    caveat = "The test finds trivial faults in a very large sample, and misses real ones in a small sample."
    return Paragraph(f"{words[advice.variant]} {caveat}", lead="Advice.")


def _closed_test(subject: Subject, advice: UpdateAdvice) -> Table:
    rows: list[tuple[Cell, ...]] = [
        (
            "Refitted and flexible together" if test.combined else VARIANT_NAMES[test.update],
            VARIANT_NAMES[test.against],
            Number(test.chi_squared, 1),
            test.df,
            p_value_cell(test.p_value),
        )
        for test in advice.tests
    ]
    header: list[str | Label] = ["Model", "Against", "χ²", "Degrees of freedom", "P value"]
    note = "Likelihood ratio tests, taken in order. The first model that is not rejected at the 5% level is advised."
    if all(test.p_value < 0.05 for test in advice.tests) and advice.tests[0].combined:
        note += " All were rejected, so the one with the best Akaike criterion is advised."
    if any(update.within_studies for update in subject.validation.updates):
        note += " Each study has its own intercept or baseline, and their mean is tested against their variation."
    return subject.table("closed-test", "Closed test of how far to update", header, rows, note)


def _performance(subject: Subject) -> Table:
    corrected = any(found.key.evaluation == "corrected" for found in subject.updated.values())
    rows: list[tuple[Cell, ...]] = []
    for measure in _MEASURES:
        if not any(found and found.find(measure) for found in (subject.whole, *subject.updated.values())):
            continue
        rows.append((measure_label(measure),))
        rows.append((VARIANT_NAMES["original"], performance_cell(subject.whole, measure), *[""] * corrected))
        rows += [
            (
                VARIANT_NAMES[variant],
                performance_cell(found, measure),
                *[performance_cell(subject.apparent(variant), measure)] * corrected,
            )
            for variant, found in subject.updated.items()
        ]
    kinds = ("Corrected for optimism", "Apparent") if corrected else ("Apparent",)
    note = "Apparent figures come from the patients that the update was fitted to, and flatter it. The original model "
    note += "was not fitted to them, and needs no correction."
    if subject.studies:
        note += " These figures are for all the studies together, so they need not be ideal after an update that was "
        note += "fitted within them: see the pooled performance after updating."
    header: list[str | Label] = ["Model", *(f"{kind} ({subject.ci})" for kind in kinds)]
    return subject.table("updating", "Performance before and after updating", header, rows, note)


def _net_benefit(subject: Subject) -> list[Table]:
    performances = {VARIANTS[0]: subject.whole, **subject.updated}
    rows: list[tuple[Cell, ...]] = []
    thresholds = thresholds_of(subject.whole) or thresholds_of(next(iter(subject.updated.values())))
    for threshold in (one for one in thresholds if one.exists):
        rows.append((f"Threshold: {threshold.label}",))
        rows += [
            (
                VARIANT_NAMES[variant],
                measured_cell(threshold.find(found, "nb_excess")),
                judged.capitalize() if (judged := judge(found, threshold)) else Absent(),
                measured_cell(threshold.find(subject.apparent(variant), "nb_excess")) if variant != "original" else "",
            )
            for variant, found in performances.items()
        ]
    header: list[str | Label] = ["Model", measure_label("nb_excess", f"({subject.ci})"), VERDICT, "Apparent"]
    corrected = all(found.key.evaluation == "corrected" for found in subject.updated.values())
    note = f"The gains of updated models are {'' if corrected else 'not '}corrected for optimism. {VERDICT_MEANING}"
    return [subject.table("updating-net-benefit", "Net benefit after updating", header, rows, note)] if rows else []


def _with_interval(result: Result, ci: str) -> str:
    return cell_text(number_cell(result, 3)).replace("(", f"({ci} ")


def _equation(subject: Subject, update: Update) -> list[Block]:
    name = VARIANT_NAMES[update.variant]
    if update.model is None:
        return [Paragraph(update.note, lead=f"{name}: not fitted.", caution=True)]
    blocks = equation_blocks(update.model, f"{name}.")
    if update.note:
        blocks.append(Paragraph(update.note, caution=True))
    if update.within_studies:
        blocks.append(Paragraph("It was fitted within studies, and carries the random-effects mean of their levels."))
    if update.variant == "refit" and update.coefficients:
        rows: list[tuple[Cell, ...]] = [(term, number_cell(result, 3)) for term, result in update.coefficients]
        header: list[str | Label] = ["Term", f"Coefficient ({subject.ci})"]
        blocks.append(subject.table("refitted", "Coefficients of the refitted model", header, rows))
    elif update.coefficients and update.variant != "flexible":
        fitted = ". ".join(f"{term}: {_with_interval(result, subject.ci)}" for term, result in update.coefficients)
        blocks.append(Paragraph(f"{fitted}."))
    return blocks
