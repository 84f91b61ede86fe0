"""Tables and figures with a row for each validated pair."""

from collections.abc import Sequence
from dataclasses import replace

from ...analysis.performance import VARIANTS, Performance
from ...analysis.results import Results, Validation
from ...analysis.review.changes import SplitOfC, excess_benefit, model_based_measure, split_of_c, thresholds
from ...analysis.review.summary import ValidatedPair
from ...core.estimate import NotEstimable
from ..document import Absent, Block, Cell, Label, Table
from ..figure import Axis, Figure, Layer, Line, Panel, Points, continued
from ..text import VARIANT_NAMES, events_cell, interval_label, measure_label, pair_title, performance_cell
from ..validation.thresholds import VERDICT_MEANING, Threshold, judge
from .labels import (
    CHANGE_IN_C_NOTE,
    ROWS_IN_A_FIGURE,
    pair_footnotes,
    quantity,
    threshold_name,
)

_NO_DERIVATION_C = "The model's sheet gives no derivation c."
_WHOLE_DATA_NOTE = (
    "Where a data set has several studies, these figures take all its patients together. The pair's own results give "
    "each study's, and their pooled one."
)
_SPLIT_COLUMNS = ("derivation_c", "mbc", "c", "total", "case_mix", "validity")
_SPLIT_CAPTION = (
    "The step from the derivation c to the model-based c is due to case mix. The step from there to the c statistic "
    "is due to the validity of the coefficients."
)
_SPLIT_MARKERS = (
    Points((), (), "Derivation c", "muted", symbol="square"),
    Points((), (), "Model-based c", 1, symbol="diamond"),
    Points((), (), "c statistic", 0),
)


def split_blocks(results: Results, validation: Validation) -> list[Block]:
    """The split of the change in c, for one pair's own chapter."""
    original = validation.headline()
    derivation_c = next((m.derivation.c for m in results.plan.models if m.name == validation.key.model), None)
    if original is None or split_of_c(original, derivation_c).validity is None:
        return []
    split = split_of_c(original, derivation_c)
    cells = zip(_SPLIT_COLUMNS, _split_cells(split, original), strict=True)
    rows = tuple((quantity(name).label, cell) for name, cell in cells)
    notes = (CHANGE_IN_C_NOTE, *_model_based_notes([original]), *validation.footnotes)
    table = Table("change-in-c", "Case mix and model validity", ("Quantity", "Value"), rows, notes)
    return [table, *_split_figures({validation.key.dataset: split}, validation.footnotes)]


def performance_table(pairs: Sequence[ValidatedPair], level: float) -> Table:
    measures = ("c", "slope", "oe")
    cells = [
        (
            each.original.n,
            events_cell(each.original.events),
            *(performance_cell(each.original, name) for name in (*measures, "eavg_std", "e90_std")),
        )
        for each in pairs
    ]
    header: tuple[str | Label, ...] = (
        "Data set",
        "Patients",
        "Events",
        *(measure_label(name, f"({interval_label(level)})") for name in measures),
        *map(measure_label, ("eavg_std", "e90_std")),
    )
    notes = pair_footnotes(each.validation for each in pairs)
    if any(each.validation.studies for each in pairs):
        notes = (_WHOLE_DATA_NOTE, *notes)
    return Table("pairs-performance", "Performance of each pair", header, _under_models(pairs, cells), notes)


def split_of_pairs(pairs: Sequence[ValidatedPair]) -> list[Block]:
    notes = pair_footnotes(each.validation for each in pairs)
    table = Table(
        "pairs-change-in-c",
        "Case mix and model validity in each pair",
        ("Data set", *(quantity(name).label for name in _SPLIT_COLUMNS)),
        _under_models(pairs, [_split_cells(each.split, each.original) for each in pairs]),
        (CHANGE_IN_C_NOTE, *_model_based_notes([each.original for each in pairs]), *notes),
    )
    return [*_split_figures({pair_title(each.validation.key): each.split for each in pairs}, notes), table]


def verdicts_table(pairs: Sequence[ValidatedPair], results: Results) -> Table:
    wanted = thresholds(results.plan.options.thresholds)
    variants = results.plan.options.variants if results.plan.options.update else VARIANTS[:1]
    rows: list[tuple[Cell, ...]] = []
    for each in pairs:
        rows.append((pair_title(each.validation.key),))
        for variant in variants:
            performance = each.validation.headline(variant)
            rows.append((VARIANT_NAMES[variant], *(_verdict_cell(performance, at) for at in wanted)))
    notes = (VERDICT_MEANING, *pair_footnotes(each.validation for each in pairs))
    return Table(
        "pairs-verdicts", "Benefit or harm in each pair", ("Model", *map(threshold_name, wanted)), tuple(rows), notes
    )


def _verdict_cell(performance: Performance | None, at: str | float) -> Cell:
    if found := judge(performance, Threshold(at, None) if isinstance(at, str) else Threshold("", at)):
        return found.capitalize()
    excess = excess_benefit(performance, at)
    return Absent(excess.result.reason if excess and isinstance(excess.result, NotEstimable) else "")


def _under_models(pairs: Sequence[ValidatedPair], cells: Sequence[tuple[Cell, ...]]) -> tuple[tuple[Cell, ...], ...]:
    by_model: dict[str, list[tuple[Cell, ...]]] = {}
    for each, row in zip(pairs, cells, strict=True):
        by_model.setdefault(each.model.name, [(each.model.name,)]).append((each.pair.dataset, *row))
    return tuple(row for rows in by_model.values() for row in rows)


def _split_cells(split: SplitOfC, original: Performance) -> tuple[Cell, ...]:
    unknown = _NO_DERIVATION_C if split.derivation is None else ""
    model_based = original.result(model_based_measure(original))
    lacking = model_based.reason if isinstance(model_based, NotEstimable) else ""
    values = (split.derivation, split.model_based, split.validation, split.total, split.case_mix, split.validity)
    reasons = (unknown, lacking, "", unknown, unknown or lacking, lacking)
    return tuple(
        quantity(name).cell(value, why) for name, value, why in zip(_SPLIT_COLUMNS, values, reasons, strict=True)
    )


def _model_based_notes(performances: Sequence[Performance]) -> tuple[str, ...]:
    if any(model_based_measure(each) == "mbc_t" for each in performances):
        return ("Where the model-based c is the one at the horizon, the c statistic set against it is Uno's.",)
    return ()


def _split_figures(splits: dict[str, SplitOfC], notes: Sequence[str]) -> list[Figure]:
    named = [(name, split) for name, split in splits.items() if split.validation is not None]

    def draw(rows: Sequence[tuple[str, SplitOfC]]) -> Figure:
        title, caption = "From the derivation c to the c statistic", " ".join((_SPLIT_CAPTION, *notes))
        return Figure("change-in-c", title, caption, (_split_panel(rows),), size_mm=(160, 32 + 5.5 * len(rows)))

    return continued(named, ROWS_IN_A_FIGURE, draw)


def _split_panel(rows: Sequence[tuple[str, SplitOfC]]) -> Panel:
    roads = [(split.derivation, split.model_based, split.validation) for _, split in rows]
    layers: list[Layer] = []
    for row, road in enumerate(roads):
        stops = [value for value in road if value is not None]
        layers.append(Line(stops, [-row] * len(stops), ink="muted", thin=True))
    for place, marker in enumerate(_SPLIT_MARKERS):
        known = {row: value for row, road in enumerate(roads) if (value := road[place]) is not None}
        if known:
            names = [rows[row][0] for row in known]
            layers.append(replace(marker, x=list(known.values()), y=[-row for row in known], names=names))
    ticks = [(-row, name) for row, (name, _) in enumerate(rows)]
    values = [value for road in roads for value in road if value is not None]
    return Panel(
        Axis("c statistic", (min(0.5, min(values) - 0.02), min(max(values) + 0.03, 1))),
        Axis(limits=(0.3 - len(rows), 0.7), ticks=ticks),
        tuple(layers),
    )
