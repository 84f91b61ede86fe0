"""Choosing the studies to leave out, and the covariates of a meta-regression."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QHeaderView, QListWidget, QListWidgetItem, QTableWidget, QTableWidgetItem, QWidget

from engine.analysis.pooling.options import PoolingOptions
from engine.analysis.pooling.results import Study
from engine.data.numbers import parse_number
from gui.widgets.buttons import Button
from gui.widgets.dialogs import Dialog
from gui.widgets.editors import ChoiceBox, TextEdit
from gui.widgets.layout import STRETCH, add, column, row
from gui.widgets.text import label

Apply = Callable[[dict[str, Any]], None]

_TICKED, _UNTICKED = Qt.CheckState.Checked, Qt.CheckState.Unchecked


def _tickable(text: str, ticked: bool) -> QListWidgetItem:
    item = QListWidgetItem(text)
    item.setCheckState(_TICKED if ticked else _UNTICKED)
    return item


class LeaveOutDialog(Dialog):
    def __init__(self, parent: QWidget, studies: Iterable[str], left_out: Collection[str], apply: Apply) -> None:
        super().__init__(parent, "Studies to pool", accept="Pool these", on_accept=self._done)
        self._apply, self.studies = apply, QListWidget()
        self.studies.setAccessibleName("Studies to pool")
        for name in dict.fromkeys((*studies, *left_out)):
            self.studies.addItem(_tickable(name, name not in left_out))
        hint = "Untick a study to leave it out. The results and the methods will name it. Its own results stay."
        add(self.body, label(hint, "muted"), self.studies, row(Button("Tick all", self._tick_all, "quiet"), STRETCH))
        self.resize(440, 480)

    def _items(self) -> list[QListWidgetItem]:
        return [self.studies.item(at) for at in range(self.studies.count())]

    def _tick_all(self) -> None:
        for item in self._items():
            item.setCheckState(_TICKED)

    def _done(self) -> None:
        self._apply({"left_out": tuple(item.text() for item in self._items() if item.checkState() != _TICKED)})
        self.accept()


class RegressionDialog(Dialog):
    """Tick covariates on the left; the values of the current one, which can be typed over, are on the right."""

    def __init__(self, parent: QWidget, studies: Sequence[Study], options: PoolingOptions, apply: Apply) -> None:
        super().__init__(parent, "Meta-regression", accept="Apply", on_accept=self._done)
        self._apply, self._studies = apply, studies
        self._typed = {name: dict(values) for name, values in options.typed_covariates.items()}
        self.covariates, self.values = QTableWidget(0, 2), QTableWidget(len(studies), 2)
        for table, name in ((self.covariates, "Covariates"), (self.values, "Each study's value")):
            table.setAccessibleName(name)
            table.setTabKeyNavigation(False)
            table.verticalHeader().hide()
            table.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
            table.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.covariates.setHorizontalHeaderLabels(["Covariate", "Predict at"])
        self.values.setHorizontalHeaderLabels(["Study", "Value"])
        self._name, self._tested = TextEdit("Name of a new covariate"), ChoiceBox((s.name, s.name) for s in studies)
        self._name.setAccessibleName("Name of a new covariate")
        self._tested.setAccessibleName("Study to test")
        self._problem = label(look="bad")
        for name in dict.fromkeys((*(name for study in studies for name in study.covariates), *self._typed)):
            self._list(name, name in options.covariates, options.predict_at.get(name))
        self.covariates.currentCellChanged.connect(self._show_values)
        self.values.itemChanged.connect(self._value_typed)
        self.covariates.setCurrentCell(0, 0)
        self._show_values()
        left = column(self.covariates, row(self._name, Button("Add", self._add_typed, icon="add")))
        right = column(self.values, row(self._tested, Button("Test against the rest", self._add_indicator)))
        hint = (
            "Tick what might explain why performance varies; about ten studies are needed for each. An empty "
            "“Predict at” stands for the studies' mean. The results appear on the Variation tab."
        )
        add(self.body, label(hint, "muted"), row(left, right), self._problem)
        self.resize(820, 520)

    def _list(self, name: str, ticked: bool, at: float | None = None) -> None:
        line = self.covariates.rowCount()
        self.covariates.insertRow(line)
        self.covariates.setItem(line, 0, _fixed(name))
        self._cell(line, 0).setCheckState(_TICKED if ticked else _UNTICKED)
        self.covariates.setItem(line, 1, QTableWidgetItem("" if at is None else f"{at:.12g}"))

    def _cell(self, line: int, place: int) -> QTableWidgetItem:
        item = self.covariates.item(line, place)
        assert item is not None
        return item

    def _names(self) -> list[str]:
        return [self._cell(line, 0).text() for line in range(self.covariates.rowCount())]

    def _choose(self, name: str) -> None:
        if name not in self._names():
            self._list(name, True)
        line = self._names().index(name)
        self._cell(line, 0).setCheckState(_TICKED)
        self.covariates.setCurrentCell(line, 0)
        self._show_values()

    def _add_typed(self) -> None:
        name = self._name.text().strip()
        self._problem.setText("" if name else "Name the covariate first, then type each study's value on the right.")
        if name:
            self._typed.setdefault(name, {})
            self._name.clear()
            self._choose(name)
            self.values.setCurrentCell(0, 1)
            self.values.setFocus()

    def _add_indicator(self) -> None:
        name = f"Study is {self._tested.value()}"
        self._typed[name] = {study.name: float(study.name == self._tested.value()) for study in self._studies}
        self._choose(name)

    def _current(self) -> str:
        return self._cell(self.covariates.currentRow(), 0).text()

    def _value_text(self, study: Study) -> str:
        value = self._typed.get(self._current(), {}).get(study.name, study.covariates.get(self._current()))
        return "" if value is None else f"{value:.6g}"

    def _show_values(self) -> None:
        self.values.setEnabled(self.covariates.currentRow() >= 0)
        if not self.values.isEnabled():
            return
        with QSignalBlocker(self.values):
            for line, study in enumerate(self._studies):
                self.values.setItem(line, 0, _fixed(study.name))
                self.values.setItem(line, 1, QTableWidgetItem(self._value_text(study)))

    def _value_typed(self, item: QTableWidgetItem) -> None:
        typed, study, text = self._typed.setdefault(self._current(), {}), self._studies[item.row()], item.text().strip()
        if (value := parse_number(text)) is not None:
            typed[study.name] = value
        elif not text:
            typed.pop(study.name, None)
        self._problem.setText(f"“{text}” is not a number, so the value is unchanged." if text and value is None else "")
        with QSignalBlocker(self.values):
            item.setText(self._value_text(study))

    def _done(self) -> None:
        self.accept_button.setFocus()  # Ends any editing of a cell.
        chosen, at = [], {}
        for line, name in enumerate(self._names()):
            if self._cell(line, 0).checkState() != _TICKED:
                continue
            chosen.append(name)
            if (value := parse_number(text := self._cell(line, 1).text())) is not None:
                at[name] = value
            elif text.strip():
                self._problem.setText(f"“{text}” is not a number at which to predict for {name}.")
                return
        self._apply({"covariates": tuple(chosen), "typed_covariates": self._typed, "predict_at": at})
        self.accept()


def _fixed(text: str) -> QTableWidgetItem:
    item = QTableWidgetItem(text)
    item.setFlags(item.flags() & ~Qt.ItemFlag.ItemIsEditable)
    return item
