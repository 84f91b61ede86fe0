"""From a hospital's export to one row for each patient: first rows, joins, and the rows left out."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from engine.core.words import counted
from engine.data.spec import Join, TableSpec
from engine.data.table import Table
from gui.pages.data.file_panel import HeaderBox
from gui.pages.data.patient_fields import PatientFields
from gui.widgets.buttons import Button
from gui.widgets.editors import ChoiceBox
from gui.widgets.layout import STRETCH, add, column, row
from gui.widgets.text import ElidedLabel, label


class _JoinEditor(QWidget):
    edited = Signal(object)
    """The changed `Join`, or None to remove it."""

    def __init__(self) -> None:
        super().__init__()
        self._join: Join | None = None
        self._name, self._key, self._header = ElidedLabel(look="strong"), ChoiceBox[str](), HeaderBox()
        self._fields = PatientFields("Its identifier", "Its repeats")
        self._fields.add("Its header row", self._header)
        self._fields.add("Matched to", self._key, tip="The patients' own column that holds the same identifiers.")
        heading = row()
        heading.addWidget(self._name, 1)
        heading.addWidget(Button("", partial(self.edited.emit, None), "quiet", icon="remove", tip="Remove this join"))
        self.setLayout(column(heading, self._fields))
        self._fields.edited.connect(lambda spec: self._change(table=spec))
        self._key.edited.connect(lambda key: self._change(key=key))
        self._header.edited.connect(
            lambda header: self._join and self._change(table=self._join.table.replace(header_row=header))
        )

    def show_join(self, join: Join, table: Table | None, other: Table | None) -> None:
        self._join = join
        self._name.setText(join.table.name)
        if table is not None and other is not None:
            self._key.set_choices((each.name, each.name) for each in table.columns)
            self._key.set_value(join.key)
            self._fields.show_table(join.table, other, [name for name, kind in table.layout.columns if kind == "date"])
            self._header.show_rows(join.table, other.layout)

    def _change(self, **changes: object) -> None:
        if self._join:
            self.edited.emit(self._join.replace(**changes))


class RowsPanel(QWidget):
    edited = Signal(object)
    """The changed `TableSpec`."""
    join_requested = Signal(str)
    """With a sheet of the same workbook, or "" for a file to be chosen."""
    left_out_requested = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._spec: TableSpec | None = None
        self._fields = PatientFields("Identifier", "Repeats")
        self._left_out = Button("", self.left_out_requested.emit, "quiet")
        self._editors: list[_JoinEditor] = []
        self._joins = column()
        self._sheets = ChoiceBox[str]()
        self._sheets.setAccessibleName("Join a sheet")
        self.setLayout(
            column(
                label("One row for each patient", "strong"),
                self._fields,
                self._left_out,
                label("Columns from other tables", "strong"),
                label("Add laboratory values or follow-up by patient identifier.", "muted"),
                self._joins,
                row(Button("Join a file…", partial(self.join_requested.emit, ""), icon="add"), self._sheets, STRETCH),
                STRETCH,
            )
        )
        self._fields.edited.connect(self.edited)
        self._sheets.activated.connect(self._sheet_chosen)

    def show_rows(self, spec: TableSpec, table: Table | None, sheets: tuple[str, ...]) -> None:
        self._spec = spec
        joined = table.joined if table is not None and len(table.joined) == len(spec.joins) else ()
        left_out = 0
        if table is not None:
            self._fields.show_table(spec, table)
            left_out = sum(len(rows.row_numbers) for each in (table, *table.joined) for rows in each.left_out)
        self._left_out.setText(f"List the {counted(left_out, 'row')} left out…")
        self._left_out.setVisible(bool(left_out))
        used = {
            table.layout.sheet if table is not None else "",
            *(join.table.sheet for join in spec.joins if join.table.path == spec.path),
        }
        free = [sheet for sheet in sheets if sheet and sheet not in used]
        self._sheets.set_choices([("", "Join a sheet…"), *((sheet, sheet) for sheet in free)])
        self._sheets.setVisible(bool(free))
        while len(self._editors) < len(spec.joins):
            editor = _JoinEditor()
            editor.edited.connect(partial(self._change_join, len(self._editors)))
            self._editors.append(editor)
            add(self._joins, editor)
        for position, editor in enumerate(self._editors):
            editor.setVisible(position < len(spec.joins))
            if position < len(spec.joins):
                editor.show_join(spec.joins[position], table, joined[position] if joined else None)

    def _sheet_chosen(self) -> None:
        sheet = self._sheets.value()
        self._sheets.set_value("")
        if sheet:
            self.join_requested.emit(sheet)

    def _change_join(self, position: int, join: Join | None) -> None:
        if self._spec:
            joins = self._spec.joins
            self.edited.emit(
                self._spec.replace(joins=(*joins[:position], *([join] if join else []), *joins[position + 1 :]))
            )
