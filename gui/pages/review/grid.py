"""Models down, data sets across, and each pair's state in its cell."""

from collections.abc import Sequence
from typing import Any, TypeAlias

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal

from engine.analysis.review.results import Pair, Step
from gui.theme.colours import colour
from gui.widgets.badges import State, state_icon
from gui.widgets.cross_grid import CrossGrid
from gui.widgets.text import tooltip

Place: TypeAlias = tuple[str, str]
_Index: TypeAlias = QModelIndex | QPersistentModelIndex

_NO_PARENT = QModelIndex()
_Role = Qt.ItemDataRole
_NARROWEST_COLUMN = 108
_WIDEST_NAME = 200
_FELL_OUT: dict[Step | None, str] = {
    "condition": "Condition",
    "outcome": "Outcome",
    "variables": "Variables",
    "missing": "Missing",
    "review": "Review",
}


def place(pair: Pair) -> Place:
    return pair.model, pair.dataset


def appearance(pair: Pair, accepted: bool) -> tuple[State, str]:
    if pair.state == "included":
        return "ok", "Accepted" if accepted else "Goes on"
    return ("question", "Question") if pair.state == "unsettled" else ("skipped", _FELL_OUT[pair.step])


class _Pairs(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.models: list[str] = []
        self.datasets: list[str] = []
        self.pairs: dict[Place, Pair] = {}
        self.accepted: set[Place] = set()

    def pair(self, index: _Index) -> Pair:
        return self.pairs[self.models[index.row()], self.datasets[index.column()]]

    def rowCount(self, parent: _Index = _NO_PARENT) -> int:
        return len(self.models)

    def columnCount(self, parent: _Index = _NO_PARENT) -> int:
        return len(self.datasets)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> Any:
        if role not in (_Role.DisplayRole, _Role.ToolTipRole):
            return None
        name = (self.datasets if orientation == Qt.Orientation.Horizontal else self.models)[section]
        return name if role == _Role.DisplayRole else tooltip(name)

    def data(self, index: _Index, role: int = _Role.DisplayRole) -> Any:
        pair = self.pair(index)
        state, word = appearance(pair, place(pair) in self.accepted)
        match role:
            case _Role.DisplayRole:
                return word
            case _Role.DecorationRole:
                return state_icon(state)
            case _Role.ForegroundRole:
                return colour("muted" if pair.state == "excluded" else "text")
            case _Role.ToolTipRole:
                return tooltip(pair.reason or pair.relatedness.capitalize())
            case _Role.AccessibleTextRole:
                return f"{pair.model} in {pair.dataset}: {pair.reason or word}"
        return None


class PairGrid(CrossGrid):
    chosen = Signal()

    def __init__(self) -> None:
        self._pairs = _Pairs()
        super().__init__(self._pairs, "Models against data sets", _NARROWEST_COLUMN, Qt.TextElideMode.ElideMiddle)
        self.verticalHeader().setMaximumWidth(_WIDEST_NAME)
        self.selectionModel().selectionChanged.connect(self.chosen)

    def show_pairs(self, pairs: Sequence[Pair], accepted: set[Place]) -> None:
        """The chosen pair stays chosen if it is still there."""
        table, before = self._pairs, self.current()
        models = list(dict.fromkeys(pair.model for pair in pairs))
        datasets = list(dict.fromkeys(pair.dataset for pair in pairs))
        reshaped = (models, datasets) != (table.models, table.datasets)
        if reshaped:
            table.beginResetModel()
        table.models, table.datasets, table.accepted = models, datasets, accepted
        table.pairs = {place(pair): pair for pair in pairs}
        if not reshaped:
            table.dataChanged.emit(table.index(0, 0), table.index(len(models) - 1, len(datasets) - 1))
            return
        table.endResetModel()
        if pairs:
            first = next((pair for pair in pairs if pair.state != "excluded"), pairs[0])
            self.choose(before if before and place(before) in table.pairs else first)

    def current(self) -> Pair | None:
        return self._pairs.pair(self.currentIndex()) if self.currentIndex().isValid() else None

    def selected(self) -> list[Pair]:
        return [self._pairs.pair(index) for index in self.selectionModel().selectedIndexes()]

    def shows(self, pair: Pair) -> bool:
        return place(pair) in self._pairs.pairs

    def choose(self, pair: Pair) -> None:
        index = self._pairs.index(self._pairs.models.index(pair.model), self._pairs.datasets.index(pair.dataset))
        self.selectionModel().setCurrentIndex(index, self.selectionModel().SelectionFlag.ClearAndSelect)
        self.scrollTo(index)
