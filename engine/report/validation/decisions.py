"""Whether acting on the model helps or harms."""

from collections.abc import Mapping

from ...stats.curves import DecisionCurve
from ..document import Absent, Block, Cell, Label, Table
from ..figure import Axis, Figure, Line, Panel
from ..text import VARIANT_NAMES, measure_label, measured_cell
from .calibration_plots import round_limit
from .subject import Subject
from .thresholds import VERDICT_MEANING, judge, thresholds_of

_THRESHOLDS_ACROSS = 4

VERDICT = Label("Verdict", VERDICT_MEANING)


def decision_blocks(subject: Subject) -> list[Block]:
    blocks: list[Block] = [*_decision_figure(subject)]
    if thresholds_of(subject.whole):
        blocks += [_net_benefit(subject), *_accuracy(subject)]
    return blocks or [subject.why_absent("net benefit", "nb_prev")]


def decision_panel(curves: Mapping[str, DecisionCurve], title: str) -> Panel:
    first = next(iter(curves.values()))
    # Treating everyone at a threshold near 0 has the most net benefit that there is.
    top = max((value for value in (*first.treat_all, *first.net_benefit) if value > 0), default=0.01)
    useful = [
        threshold
        for curve in curves.values()
        for threshold, benefit in zip(curve.thresholds, curve.net_benefit, strict=True)
        if abs(benefit) > 0.05 * top
    ]
    end = min(round_limit(max([*useful, 2.5 * top])), round_limit(max(first.thresholds, default=1)))
    layers = (
        Line(first.thresholds, first.treat_all, "Treat everyone", "text", dashed=True),
        Line((0, end), (0, 0), "Treat no one", "muted"),
        *(Line(curve.thresholds, curve.net_benefit, name, ink) for ink, (name, curve) in enumerate(curves.items())),
    )
    x = Axis("Threshold for treatment", (0, end), percent=True)
    return Panel(x, Axis("Net benefit", (-0.25 * top, 1.08 * top)), layers, title)


def _decision_figure(subject: Subject) -> list[Figure]:
    performances = {"original": subject.whole, **{variant: subject.apparent(variant) for variant in subject.updated}}
    curves = {
        VARIANT_NAMES[variant] if subject.updated else "Model": found.curves.decision
        for variant, found in performances.items()
        if found and found.curves and found.curves.decision
    }
    if not curves:
        return []
    caption = (
        f"Net benefit{subject.by_horizon} of treating patients whose predicted risk reaches the threshold. A model "
        "helps where its curve is above both treating everyone and treating no one, and harms where it is below either."
    )
    if subject.updated:
        caption += " The curves of updated models are not corrected for optimism."
    panels = (decision_panel(curves, ""),)
    return [Figure("decision-curve", "Decision curve", subject.caption(caption), panels, size_mm=(150, 110))]


def _net_benefit(subject: Subject) -> Table:
    measures = ("nb", "nb_std", "nb_excess")
    header: list[str | Label] = ["Threshold", *(measure_label(name, f"({subject.ci})") for name in measures), VERDICT]
    rows: list[tuple[Cell, ...]] = [
        (
            threshold.label,
            *(measured_cell(threshold.find(subject.whole, name)) for name in measures),
            found.capitalize() if (found := judge(subject.whole, threshold)) else Absent(),
        )
        for threshold in thresholds_of(subject.whole)
    ]
    return subject.table("net-benefit", "Net benefit at each threshold", header, rows, VERDICT_MEANING)


def _accuracy(subject: Subject) -> list[Table]:
    thresholds = [threshold for threshold in thresholds_of(subject.whole) if threshold.exists]
    note = f"Patients are treated when their risk is at or above the threshold. Brackets hold the {subject.ci}."
    tables = []
    for start in range(0, len(thresholds), _THRESHOLDS_ACROSS):
        shown = thresholds[start : start + _THRESHOLDS_ACROSS]
        rows: list[tuple[Cell, ...]] = [
            (measure_label(name), *(measured_cell(threshold.find(subject.whole, name)) for threshold in shown))
            for name in ("treated", "sensitivity", "specificity", "ppv", "npv")
            if any(threshold.find(subject.whole, name) for threshold in shown)
        ]
        header: list[str | Label] = ["Measure", *(f"Threshold {threshold.percent}" for threshold in shown)]
        title = f"Accuracy at each threshold{', continued' if start else ''}"
        tables += [subject.table(f"accuracy-{start + 1}", title, header, rows, note)] if rows else []
    return tables
