"""Whether the predicted risks are right."""

from collections.abc import Sequence
from dataclasses import replace

from ...stats.curves import Curves, RiskGroup
from ..document import Block, Cell, Label, Table
from ..figure import Figure, Note, Panel
from ..text import VARIANT_NAMES, cell_text, events_cell, measure_label, result_cell, value_cell
from .calibration_plots import SHOWN_SHARE, calibration_panel, histogram_panel, risk_limit
from .subject import Subject, estimate_of


def calibration_blocks(subject: Subject) -> list[Block]:
    curves = subject.whole.curves if subject.whole else None
    limit = risk_limit([curves]) if curves else None
    blocks: list[Block] = [
        _figure(subject, curves, limit) if curves and limit else subject.why_absent("calibration plot", "oe")
    ]
    if curves and curves.model_groups:
        blocks.append(_groups_table(subject, "model-groups", "in the model's own groups", curves.model_groups))
    if curves and curves.groups:
        blocks.append(_groups_table(subject, "risk-groups", "in groups of rising prediction", curves.groups))
    return blocks


def before_and_after(subject: Subject) -> list[Figure]:
    performances = {"original": subject.whole, **{variant: subject.apparent(variant) for variant in subject.updated}}
    drawn = {
        variant: found.curves
        for variant, found in performances.items()
        if found and found.curves and risk_limit([found.curves])
    }
    limit = risk_limit(drawn.values())
    if limit is None or set(drawn) == {"original"}:
        return []
    panels = tuple(
        calibration_panel(curves, VARIANT_NAMES[variant], limit, subject.level) for variant, curves in drawn.items()
    )
    caption = subject.caption(
        "The updated models are shown in the patients that they were fitted to, so these curves flatter them."
    )
    columns, size = (3, (175, 140)) if len(panels) > 4 else (2, (170, 175 if len(panels) > 2 else 95))
    return [Figure("calibration-updated", "Calibration before and after updating", caption, panels, columns, size)]


def _figure(subject: Subject, curves: Curves, limit: float) -> Figure:
    panel = calibration_panel(curves, "", limit, subject.level)
    figures = [
        f"{measure_label(name).text} {cell_text(result_cell(found, name))}"
        for name in ("oe", "slope", "c")
        if (found := estimate_of(subject.whole, name))
    ]
    # It goes in the corner that the curve leaves free.
    underestimates = (ratio := estimate_of(subject.whole, "oe")) is None or ratio.value > 0.9
    note = Note("\n".join(figures), "bottom right" if underestimates else "top left")
    panel = replace(panel, layers=(*panel.layers, note))
    caption = f"Observed against predicted risk{subject.by_horizon}. Below the diagonal the model overestimates risk."
    if curves.smooth:
        caption += " The curve is the smoothed observed risk, with its pointwise band."
    caption += f" Points are groups of patients, each with its {subject.ci}."
    panels: tuple[Panel, ...] = (panel,)
    if curves.histogram:
        panels = (replace(panel, x=replace(panel.x, title="")), histogram_panel(curves.histogram, limit))
        caption += " Bars count the patients at each risk."
        if curves.histogram.edges[-1] > limit:
            caption += f" The axes cover at least {SHOWN_SHARE:.0%} of patients."
    return Figure("calibration", "Calibration", subject.caption(caption), panels, size_mm=(125, 155))


def _groups_table(subject: Subject, id: str, where: str, groups: Sequence[RiskGroup]) -> Table:
    has_risk = any(group.predicted is not None for group in groups)
    predicted = [measure_label("expected")] if has_risk else []
    header: list[str | Label] = [
        "Group",
        "Patients",
        "Events",
        *predicted,
        measure_label("observed", f"({subject.ci})"),
    ]
    rows: list[tuple[Cell, ...]] = [
        (
            group.label,
            group.n,
            events_cell(group.events),
            *([value_cell(group.predicted, "expected")] if has_risk else []),
            result_cell(group.observed, "observed"),
        )
        for group in groups
    ]
    return subject.table(id, f"Risk{subject.by_horizon} {where}", header, rows)
