"""Fields that the editors share."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QGridLayout, QWidget

from engine.core.arrays import Categories, is_missing
from engine.core.findings import refusal
from engine.data.cells import cell_text
from engine.data.numbers import parse_number
from engine.data.table import ColumnKind, Table
from engine.matching.levels import BLANK, level_counts
from gui.theme.spacing import GAP, TIGHT, WIDE
from gui.widgets.editors import ChoiceBox, ParsedEdit
from gui.widgets.layout import Form, clear
from gui.widgets.text import ElidedLabel, label

CHOOSE = "Choose…"
DATES: tuple[ColumnKind, ...] = ("date",)
NUMBERS: tuple[ColumnKind, ...] = ("number",)
_UNSET, _MISSING, _LEFT_OUT = "\x00unset", "\x00missing", "\x00left out"


class Fields(Form):
    """Forms that stand one under another, with their fields in line."""

    def show_row(self, field: QWidget, visible: bool) -> None:
        self.setRowVisible(field, visible)

    def add(self, name: str, field: QWidget, hint: str = "", *, tip: str = "") -> None:
        super().add(name, field, hint, tip=tip)
        caption = self.labelForField(field)
        caption.setMinimumWidth(caption.fontMetrics().horizontalAdvance("Keep those whose"))


class ColumnBox(ChoiceBox[str]):
    """A table's columns. `nothing` are the words for choosing none."""

    def __init__(self, kinds: Collection[ColumnKind] = ("number", "text", "date"), nothing: str = CHOOSE) -> None:
        super().__init__()
        self._kinds, self._nothing = kinds, nothing

    def show_column(self, table: Table, name: str) -> None:
        chosen = table.find(name) if name else None
        choices = {"": self._nothing} | {
            each.name: f"{each.name} ({each.label})" if each.label else each.name
            for each in table.columns
            if each.kind in self._kinds or each is chosen
        }
        if name and not chosen:
            choices[name] = f"{name} (not in the file)"
        self.set_choices(choices.items())
        self.set_value(chosen.name if chosen else name)


class _NumberText(ParsedEdit[str]):
    def __init__(self) -> None:
        super().__init__("", "Number")

    def parse(self, text: str) -> str:
        number = parse_number(text)
        if text and number is None:
            raise refusal("not-a-number", f'"{text}" is not a number.')
        return "" if number is None else cell_text(number)

    def format(self, value: str) -> str:
        return value


def tallied(levels: Categories) -> dict[str, int | None]:
    """Each value with its patients, and last the blanks if there are any."""
    blanks = int(np.count_nonzero(is_missing(levels)))
    return dict[str, int | None](zip(levels.levels, level_counts(levels), strict=True)) | (
        {BLANK: blanks} if blanks else {}
    )


class ValueMap(QWidget):
    """What each of a column's values stands for. `edited` gives every value that is placed; None is missing."""

    edited = Signal(object)
    left_out = Signal(str)
    """The patients with this value are not to be analysed."""

    def __init__(self) -> None:
        super().__init__()
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(WIDE, 0, 0, 0)
        self._grid.setHorizontalSpacing(GAP)
        self._grid.setVerticalSpacing(TIGHT)
        self._grid.setColumnStretch(0, 1)
        self._grid.setColumnStretch(3, 1)
        self._shape: object = None
        self._fields: dict[str, ChoiceBox[str] | _NumberText] = {}
        self._placed: dict[str, str | None] = {}

    def show_values(
        self,
        values: Mapping[str, int | None],
        targets: Sequence[tuple[str, str]],
        placed: Mapping[str, str | None],
        missing: str = "Missing",
        *,
        can_leave_out: bool = False,
    ) -> None:
        """With no `targets` each value is given a number. `missing` are the words for None, if it may be chosen."""
        if (shape := (dict(values), tuple(targets), missing, can_leave_out)) != self._shape:
            self._shape = shape
            last = {_MISSING: missing, _LEFT_OUT: "Leave these patients out" if can_leave_out else ""}
            self._build(values, targets, {key: words for key, words in last.items() if words})
        self._placed = dict(placed)
        for value, field in self._fields.items():
            if isinstance(field, ChoiceBox):
                field.set_value(placed.get(value, _MISSING if value == BLANK else _UNSET) or _MISSING)
            else:
                field.set_value(placed.get(value) or "")

    def _build(
        self, values: Mapping[str, int | None], targets: Sequence[tuple[str, str]], last: Mapping[str, str]
    ) -> None:
        clear(self._grid)
        self._fields = {}
        for at, (value, count) in enumerate(values.items()):
            offered = {_UNSET: CHOOSE, **dict(targets), **last}.items()
            choices = [each for each in offered if value != BLANK or each[0] not in (_UNSET, _LEFT_OUT)]
            field = self._fields[value] = ChoiceBox[str](choices) if targets else _NumberText()
            field.setAccessibleName(f"{value or 'Blank'} stands for")
            field.edited.connect(partial(self._place, value))
            self._grid.addWidget(ElidedLabel(value or "Blank", "body" if value else "muted"), at, 0)
            self._grid.addWidget(label("" if count is None else f"n = {count:,}", "small", wrap=False), at, 1)
            self._grid.addWidget(label("→", "muted", wrap=False), at, 2)
            self._grid.addWidget(field, at, 3)

    def _place(self, value: str, target: str) -> None:
        if target == _LEFT_OUT:
            self.left_out.emit(value)
            return
        if target in (_UNSET, "") or (target == _MISSING and value == BLANK):
            self._placed.pop(value, None)
        else:
            self._placed[value] = None if target == _MISSING else target
        self.edited.emit(dict(self._placed))
