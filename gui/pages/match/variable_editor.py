"""Saying where one variable comes from in one source."""

import re
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from engine.core.arrays import Categories
from engine.matching.coding import known_targets
from engine.matching.needs import Need
from engine.matching.patients import Patients
from engine.matching.recipes import RECIPES
from engine.matching.spec import Recoding, VariableMatch
from engine.matching.steps import band_names
from engine.matching.variable import Matched, is_ingredient, level_words
from gui.pages.match.fields import CHOOSE, DATES, ColumnBox, Fields, ValueMap, tallied
from gui.pages.match.flags_editor import FlagsEditor
from gui.widgets.editors import CheckBox, ChoiceBox, NumberEdit, NumberListEdit, TextEdit
from gui.widgets.text import label

_WAYS = {
    "column": "A column",
    "recipe": "A recipe (BMI, eGFR)",
    "age": "Two dates (an age)",
    "any": "Any one of several columns",
    "formula": "A formula",
    "absent": "Not collected",
    "proxy": "Not collected: use a proxy",
    "fixed": "Not collected: use one value",
}
_CONSEQUENCES = {
    "absent": "Models that need it are not validated here.",
    "proxy": "Every result that it touches is footnoted.",
    "fixed": "Every result that it touches is footnoted.",
    "formula": 'As in Excel, with column names: weight / height^2, or IF([lab value] > 2, "high", "low").',
}
_CUSTOM = "\x00custom"
# A number with no more different values than this may be a code.
_FEW = 8


class VariableEditor(QWidget):
    edited = Signal(object)
    """The whole `VariableMatch`."""
    codes_edited = Signal(str, object)
    """A column's name, and the codes that mean "not known" in it."""
    left_out = Signal(str)
    """A value of the column, whose patients are not to be analysed."""

    def __init__(self) -> None:
        super().__init__()
        self._need, self._match = Need(""), VariableMatch(name="")
        self._identity: dict[str, str] = {}
        self._way, self._recipe, self._unit, self._level = (ChoiceBox[str]() for _ in range(4))
        self._column = ColumnBox(("number", "text"))
        self._born, self._on = ColumnBox(DATES), ColumnBox(DATES)
        self._formula, self._value, self._codes = TextEdit(), TextEdit(), TextEdit("Such as 999; -99")
        self._factor, self._cuts = NumberEdit(between=(0, 1e12)), NumberListEdit("Such as 20, 50")
        self._flags, self._values = FlagsEditor(), ValueMap()
        self._recode = CheckBox("Recode the values")
        self._consequence = label(look="small")
        self._form = form = Fields()
        form.add("Comes from", self._way)
        form.addRow("", self._consequence)
        form.add("Column", self._column)
        form.add("Recipe", self._recipe, tip="What it is worked out from gets rows of its own in the grid")
        form.add("Date of birth", self._born)
        form.add("Age on", self._on)
        form.addRow(self._flags)
        form.add("Formula", self._formula)
        form.add("Value", self._value)
        form.add("Level", self._level)
        form.add("Unit", self._unit, tip="The unit in your file. It is converted to the model's.")
        form.add("Multiply by", self._factor)
        form.add("Bands start at", self._cuts, tip="Splits a measurement into the model's levels")
        form.addRow("", self._recode)
        form.addRow(self._values)
        form.add("Missing codes", self._codes, tip='Values that mean "not known", separated by semicolons')
        self.setLayout(form)
        self._connect()

    def _connect(self) -> None:
        self._way.edited.connect(self._set_way)
        self._column.edited.connect(lambda name: self._change(column=name, unit="", factor=None, recodings=()))
        self._born.edited.connect(lambda name: self._change(column=name))
        self._on.edited.connect(lambda name: self._change(on_date=name))
        self._recipe.edited.connect(lambda key: self._change(recipe=key))
        self._flags.edited.connect(lambda flags: self._change(flags=flags))
        self._formula.edited.connect(lambda text: self._change(formula=text))
        self._value.edited.connect(lambda text: self._change(value=text, unit=self._need.unit))
        self._level.edited.connect(lambda level: self._change(value=level))
        self._unit.edited.connect(self._set_unit)
        self._factor.edited.connect(lambda factor: self._change(factor=factor))
        self._cuts.edited.connect(self._set_cuts)
        self._recode.edited.connect(self._set_recoding)
        self._values.edited.connect(self._set_values)
        self._values.left_out.connect(self.left_out)
        self._codes.edited.connect(self._set_codes)

    def show_variable(self, matched: Matched, patients: Patients) -> None:
        self._need = need = matched.need
        self._match = match = matched.match
        self._identity = {level: level for level in matched.levels.levels} if matched.levels else {}
        way, table = "proxy" if match.proxy else match.how, patients.table
        self._way.set_choices((key, words) for key, words in _WAYS.items() if key == way or _suits(key, need))
        self._way.set_value(way)
        self._consequence.setText(_CONSEQUENCES.get(way, ""))
        self._column.show_column(table, match.column if match.how == "column" else "")
        self._born.show_column(table, match.column if way == "age" else "")
        self._on.show_column(table, match.on_date)
        self._recipe.set_choices([("", CHOOSE), *((key, recipe.label) for key, recipe in RECIPES.items())])
        self._recipe.set_value(match.recipe)
        self._flags.show_flags(match.flags, patients)
        self._formula.set_value(match.formula)
        self._value.set_value(match.value)
        self._value.setPlaceholderText(f"In {need.unit}" if need.unit else "")
        self._level.set_choices([("", CHOOSE), *_targets(need)])
        self._level.set_value(match.value if match.value in need.targets else "")
        self._codes.set_value("; ".join(patients.source.table.column(match.column).missing))
        shown = {
            self._consequence: way in _CONSEQUENCES,
            self._column: match.how == "column",
            self._recipe: way == "recipe",
            self._born: way == "age",
            self._on: way == "age",
            self._flags: way == "any",
            self._formula: way == "formula",
            self._value: way == "fixed" and not need.targets,
            self._level: way == "fixed" and bool(need.targets),
            self._codes: matched.column is not None,
        }
        for field, visible in (shown | self._show_unit(matched) | self._show_coding(matched)).items():
            self._form.show_row(field, visible)

    def _show_unit(self, matched: Matched) -> dict[QWidget, bool]:
        need, match = matched.need, matched.match
        unit = matched.measured.unit if matched.measured else ""
        units = [each.name for each in need.units if each.usual or each.name == unit] if need.own_unit else []
        first = CHOOSE if units else "As it is"
        self._unit.set_choices([("", first), *((name, name) for name in units), (_CUSTOM, "Another, by a factor")])
        self._unit.set_value(_CUSTOM if match.factor else unit)
        self._factor.set_value(match.factor)
        measured = matched.measured is not None and match.how in ("column", "formula")
        return {self._unit: measured, self._factor: measured and match.factor is not None}

    def _show_coding(self, matched: Matched) -> dict[QWidget, bool]:
        need, recoding, levels = matched.need, matched.recoding, matched.levels
        text = isinstance(matched.before, Categories)
        how = matched.match.how
        already_yes_or_no = how == "any" and need.kind != "category"
        open_to_it = matched.before is not None and how != "fixed" and need.kind != "risk" and not already_yes_or_no
        cuts = recoding.cuts if recoding else ()
        needed = bool(need.targets) or (text and need.kind != "any")
        self._cuts.set_value(cuts)
        self._recode.set_value(recoding is not None)
        if recoding and cuts:
            names = band_names(cuts)
            placed = {name: band for name, band in zip(names, recoding.bands, strict=False) if band}
            self._values.show_values(dict.fromkeys(names), _targets(need), placed, missing="")
        elif levels is not None and (needed or recoding):
            known = known_targets(need, levels.levels, recoding)
            self._values.show_values(tallied(levels), _targets(need), known, can_leave_out=matched.column is not None)
        few = levels is not None and len(levels.levels) <= _FEW
        return {
            self._cuts: open_to_it and bool(need.targets) and not text and (bool(cuts) or not few),
            self._recode: open_to_it and not needed and ((few and how == "column") or recoding is not None),
            self._values: (open_to_it or _fixed_elsewhere(matched))
            and (bool(cuts) or (levels is not None and (needed or recoding is not None))),
        }

    def _set_way(self, way: str) -> None:
        need, how = self._need, "column" if way == "proxy" else way
        if how == self._match.how:
            self._change(proxy=way == "proxy")
            return
        fitting = [key for key, recipe in RECIPES.items() if need.concept and recipe.gives == need.concept.name]
        self._match = VariableMatch(name=need.name, model=need.model)
        self._change(how=how, proxy=way == "proxy", recipe=fitting[0] if how == "recipe" and len(fitting) == 1 else "")

    def _set_unit(self, unit: str) -> None:
        if unit == _CUSTOM:
            self._change(unit=self._need.unit, factor=1.0)
        else:
            self._change(unit=unit, factor=None)

    def _set_cuts(self, cuts: tuple[float, ...]) -> None:
        self._recode_to(Recoding(levels=self._need.targets, cuts=cuts, bands=("",) * (len(cuts) + 1)) if cuts else None)

    def _set_recoding(self, wanted: bool) -> None:
        self._recode_to(Recoding(values={**self._identity}) if wanted else None)

    def _set_values(self, placed: dict[str, str | None]) -> None:
        old = self._match.recoding_for(self._need.targets)
        if old and old.cuts:
            self._recode_to(old.replace(bands=tuple(placed.get(name) or "" for name in band_names(old.cuts))))
        else:
            self._recode_to(Recoding(levels=self._need.targets, values=placed))

    def _recode_to(self, recoding: Recoding | None) -> None:
        others = (each for each in self._match.recodings if not each.is_for(self._need.targets))
        self._change(recodings=(*others, recoding) if recoding else tuple(others))

    def _set_codes(self, text: str) -> None:
        codes = (code.strip() for code in re.split(r";|,\s", text))
        self.codes_edited.emit(self._match.column, tuple(dict.fromkeys(filter(None, codes))))

    def _change(self, **changes: Any) -> None:
        self._match = self._match.replace(model=self._need.model, **changes)
        self.edited.emit(self._match)


def _targets(need: Need) -> list[tuple[str, str]]:
    return [(target, level_words(need, target)) for target in need.targets]


def _fixed_elsewhere(matched: Matched) -> bool:
    """The value was given in the levels of another model, which shares the variable."""
    need, match = matched.need, matched.match
    return match.how == "fixed" and bool(match.value and need.targets) and match.value not in need.targets


def _suits(way: str, need: Need) -> bool:
    if way == "recipe":
        return need.kind != "risk" and not is_ingredient(need)
    if way == "any":
        return need.kind != "risk" and not need.unit
    return need.kind != "risk" or way in ("column", "formula", "absent")
