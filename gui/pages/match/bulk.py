"""Dialogs that change or save many cells at once."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from engine.core.progress import Progress
from engine.matching import edits
from engine.matching.check import MatchCheck
from engine.matching.export import write_records
from engine.matching.spec import Source
from gui.state import Session
from gui.tasks import Tasks
from gui.widgets import dialogs
from gui.widgets.editors import CheckBox, ChoiceBox
from gui.widgets.layout import STRETCH, Form, add, column, scrolling
from gui.widgets.text import label, literal


class ReuseDialog(dialogs.Dialog):
    def __init__(self, parent: QWidget, session: Session, check: MatchCheck, origin: str) -> None:
        super().__init__(parent, "Reuse a matching", accept="Copy the matching", on_accept=self._copy)
        self._session = session
        self._tables = {each.source.name: each.table for data in check.datasets.values() for each in data.patients}
        self._origin = ChoiceBox[str]((name, name) for name in self._tables)
        self._origin.set_value(origin)
        self._targets = {name: CheckBox(literal(name), checked=True) for name in self._tables}
        self._overwrite = CheckBox("Replace what is already matched there")
        form = Form()
        form.add("Copy from", self._origin)
        hint = (
            "Outcomes, units, codes and recipes are copied wherever a file has the same columns, and so are the "
            "eligibility rules and what was not collected. Choose only files that were coded in the same way."
        )
        add(self.body, form, label("To", "strong"), scrolling(column(*self._targets.values(), STRETCH)))
        add(self.body, self._overwrite, label(hint, "small"))
        self._origin.edited.connect(self._show_targets)
        self._show_targets()
        self.resize(440, 380)

    def _show_targets(self) -> None:
        for name, box in self._targets.items():
            box.setVisible(name != self._origin.value())

    def _copy(self) -> None:
        sources: Sequence[Source] = self._session.plan.sources
        origin = next(each for each in sources if each.name == self._origin.value())
        chosen = {name for name, box in self._targets.items() if box.value()} - {origin.name}
        copied = (
            edits.reused(origin, each, self._tables[each.name], overwrite=self._overwrite.value())
            if each.name in chosen
            else each
            for each in sources
        )
        own = self._session.plan.answers
        answers = {key: value for name in chosen for key, value in edits.reused_answers(own, origin.name, name).items()}
        self._session.edit(sources=tuple(copied), answers=own | answers if self._overwrite.value() else answers | own)
        self.accept()


def export_matching(parent: QWidget, tasks: Tasks, check: MatchCheck) -> None:
    if path := dialogs.save_file(parent, "Save the matching", "Matching.xlsx", "Excel workbook (*.xlsx);;CSV (*.csv)"):
        tasks.start("save matching", partial(_write, check, path), lambda _: None, label="Saving the matching")


def _write(check: MatchCheck, path: Path, progress: Progress) -> None:
    write_records(check.records(), path)
