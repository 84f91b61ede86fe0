"""Which column identifies a patient, and what becomes of a patient's several rows."""

from collections.abc import Sequence
from typing import Literal

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from engine.core.duration import Duration
from engine.data.spec import Combination, Period, TableSpec, Visit
from engine.data.table import Table
from gui.widgets.editors import ChoiceBox, DurationEdit
from gui.widgets.layout import Form

_COMBINE = "\x00combine"
_DAY = Duration(value=24, unit="hours")


class PatientFields(Form):
    edited = Signal(object)
    """The changed `TableSpec`."""

    def __init__(self, identifier: str, repeats: str) -> None:
        super().__init__()
        self._spec: TableSpec | None = None
        self._identifier, self._rows = ChoiceBox[str](), ChoiceBox[str | Visit | None]()
        self._order, self._result = ChoiceBox[str](), ChoiceBox[str]()
        self._take = ChoiceBox[Literal["first", "last"]]([("first", "First recorded"), ("last", "Last recorded")])
        self._test, self._start = ChoiceBox[str | None](), ChoiceBox[str | None]()
        self._before, self._after = DurationEdit("0", "hours"), DurationEdit("0", "hours")
        self.add(identifier, self._identifier)
        self.add(repeats, self._rows, tip="Which row is used where a patient has several.")
        self.add("In order of", self._order)
        self.add("Values", self._take, tip="For the highest or lowest value of one column, click that column.")
        self.add("Test names", self._test, tip="Where each result has a row, each test becomes a column.")
        self.add("Results", self._result)
        self.add("Period around", self._start, tip="Use only the values from a period, such as the first 24 hours.")
        self.add("Before it", self._before)
        self.add("After it", self._after)
        self._identifier.edited.connect(lambda name: self._change(identifier=name))
        self._rows.edited.connect(self._set_rows)
        self._order.edited.connect(lambda name: self._change(order_by=name))
        self._take.edited.connect(lambda take: self._combine(take=take))
        self._test.edited.connect(lambda name: self._combine(test_column=name))
        self._result.edited.connect(lambda name: self._combine(result_column=name))
        for field in (self._start, self._before, self._after):
            field.edited.connect(self._set_period)
        self._show_combination(None, dated=False)

    def show_table(self, spec: TableSpec, table: Table, main_dates: Sequence[str] = ()) -> None:
        """`main_dates` are the date columns of the table to which this one is joined."""
        self._spec, layout = spec, table.layout
        found, names = layout.identifier, [(name, name) for name, _ in layout.columns]
        automatic = f"Automatic ({found})" if found and not spec.identifier else "Automatic" if found else "None chosen"
        self._identifier.set_choices([("", automatic), *names])
        self._identifier.set_value(spec.identifier)
        dates = [name for name, kind in layout.columns if kind == "date"]
        numbers = [name for name, kind in layout.columns if kind == "number" and name != found]
        visits = [Visit(column=column, value=value) for column, value in layout.visits]
        self._rows.set_choices(
            [
                (None, "Ask me"),
                ("", "First in the file"),
                (_COMBINE, "Combine them into one"),
                *(
                    (each, f"Where {each.column} is {each.value}")
                    for each in dict.fromkeys(filter(None, (*visits, spec.visit)))
                ),
                *((name, f"Earliest {name}") for name in dates),
                *((name, f"Lowest {name}") for name in numbers),
            ]
        )
        first = spec.order_by if spec.first_row_only else None
        self._rows.set_value(spec.visit or (_COMBINE if spec.combination else first))
        self._order.set_choices([("", "The file"), *((name, name) for name in (*dates, *numbers))])
        self._order.set_value(spec.order_by)
        self._test.set_choices([(None, "Automatic"), ("", "None: each has its column"), *names])
        self._result.set_choices([("", "Choose…"), *names])
        starts = ((name, name) for name in dict.fromkeys((*main_dates, *dates)) if name != spec.order_by)
        self._start.set_choices([(None, "None: any time"), ("", "The patient's first row"), *starts])
        self._show_combination(spec.combination, dated=spec.order_by in dates)

    def _show_combination(self, combination: Combination | None, *, dated: bool) -> None:
        shown = combination or Combination()
        period = shown.period or Period(after=_DAY)
        self._take.set_value(shown.take)
        self._test.set_value(shown.test_column)
        self._result.set_value(shown.result_column)
        self._start.set_value(period.start_column if shown.period else None)
        self._before.set_value(period.before)
        self._after.set_value(period.after)
        visible: dict[QWidget, object] = {
            **dict.fromkeys((self._order, self._take, self._test), combination),
            self._result: shown.test_column,
            self._start: combination and (dated or shown.period),
            **dict.fromkeys((self._before, self._after), shown.period),
        }
        for field, is_visible in visible.items():
            self.show_row(field, bool(is_visible))

    def _set_rows(self, way: str | Visit | None) -> None:
        order = way if isinstance(way, str) and way != _COMBINE else None
        self._change(
            first_row_only=order is not None,
            order_by=order or "",
            visit=way if isinstance(way, Visit) else None,
            combination=Combination() if way == _COMBINE else None,
        )

    def _set_period(self) -> None:
        start, before, after = self._start.value(), self._before.value(), self._after.value()
        self._combine(period=None if start is None else Period(start_column=start, before=before, after=after))

    def _combine(self, **changes: object) -> None:
        if self._spec and self._spec.combination:
            self._change(combination=self._spec.combination.replace(**changes))

    def _change(self, **changes: object) -> None:
        if self._spec:
            self._spec = self._spec.replace(**changes)
            self.edited.emit(self._spec)
