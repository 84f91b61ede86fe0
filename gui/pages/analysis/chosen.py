"""A list of variables that the user adds one at a time."""

from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import Generic, TypeVar

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from gui.widgets.buttons import Button
from gui.widgets.editors import ChoiceBox, ParsedEdit
from gui.widgets.layout import STRETCH, add, clear, column, row
from gui.widgets.text import ElidedLabel

E = TypeVar("E", bound=QWidget)

_NAME_WIDTH = 220


class ChosenVariables(QWidget, Generic[E]):
    """A row for each, with the field that `editor_for` makes for it, and under them a choice of the others."""

    added = Signal(str)
    removed = Signal(str)

    def __init__(self, name: str, action: str, editor_for: Callable[[str], E]) -> None:
        super().__init__()
        self.editors: dict[str, E] = {}
        self._editor_for = editor_for
        self._words: Mapping[str, str] = {}
        self._rows = column()
        self._choice = ChoiceBox[str]()
        self._choice.setAccessibleName(name)
        self._choice.setMinimumWidth(_NAME_WIDTH)
        self._add = Button(action, lambda: self.added.emit(self._choice.value()), icon="add")
        self._choice.edited.connect(lambda name: self._add.setEnabled(bool(name)))
        self.setLayout(column(self._rows, row(self._choice, self._add, STRETCH)))
        self.setFocusProxy(self._choice)

    def show_chosen(self, chosen: Collection[str], offered: Mapping[str, str]) -> None:
        """`offered` gives the words for each name."""
        others = ((name, words) for name, words in offered.items() if name not in chosen)
        self._choice.set_choices([("", "Choose a variable…"), *others])
        self._add.setEnabled(bool(self._choice.value()))
        if offered != self._words or list(self.editors) != list(chosen):
            for old in self.editors.values():
                if isinstance(old, ParsedEdit):
                    old.discard_problem()
            clear(self._rows)
            self._words = offered
            self.editors = {name: self._add_row(name) for name in chosen}

    def _add_row(self, name: str) -> E:
        words, editor = ElidedLabel(self._words.get(name, name), "strong"), self._editor_for(name)
        words.setFixedWidth(_NAME_WIDTH)
        remove = Button("", partial(self.removed.emit, name), "quiet", icon="remove", tip=f"Remove {name}")
        add(self._rows, row(words, editor, remove, STRETCH))
        return editor
