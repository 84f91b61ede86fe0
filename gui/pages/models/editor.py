"""Entering or changing a model, with its mistakes, its equation and a calculator always in view."""

from collections.abc import Callable, Collection
from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from engine.core.findings import Finding
from engine.models.model import Model
from engine.models.sheet import grid_of
from engine.models.sheets.cells import Cell
from engine.models.sheets.layout import Draft, drafts_in
from engine.models.sheets.reading import Reading, read_draft
from engine.models.sheets.writing import model_rows
from gui.pages.models.calculator import Calculator
from gui.pages.models.detail import equation_text
from gui.pages.models.sheet_form import SheetForm
from gui.tasks import Tasks
from gui.theme.spacing import GAP, TIGHT, WIDE
from gui.widgets import dialogs
from gui.widgets.badges import Banner
from gui.widgets.buttons import Button
from gui.widgets.findings import FindingsList
from gui.widgets.layout import STRETCH, Card, column, row, scrolling
from gui.widgets.text import label

_CHECK = "check the model"
_PAUSE_MS = 150
_SIZE = (1200, 660)
_SIDE_WIDTH = 380
_MOST_FINDINGS = 4


def draft_of(model: Model) -> Draft:
    return drafts_in(grid_of(model_rows(model)))[0]


class ModelEditor(dialogs.Dialog):
    def __init__(
        self,
        parent: QWidget,
        tasks: Tasks,
        draft: Draft,
        name: str,
        taken_names: Collection[str],
        done: Callable[[Model], object],
    ) -> None:
        super().__init__(parent, "Model editor", accept="&Use this model", on_accept=self._finish)
        self._tasks, self._done = tasks, done
        self._taken = {each.casefold() for each in taken_names}
        self._answers: dict[str, str] = {}
        self._problems: list[Finding] = []
        self._shown_problem = -1
        self._changed = False
        named = draft.labelled | {"Name": [Cell((0, 0), "Name"), Cell((0, 1), name)]}
        self.sheet = SheetForm(Draft(named, draft.blocks, draft.strays), self)
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(self._check)
        self.sheet.edited.connect(self._edited)
        self.body.addLayout(row(self.sheet, self._build_side(), gap=WIDE), 1)
        room = self.screen().availableSize()
        self.resize(min(_SIZE[0], room.width() - 2 * WIDE), min(_SIZE[1], room.height() - 3 * WIDE))
        self._check()
        self.sheet.show_cell((0, 1))

    def reject(self) -> None:
        self.sheet.finish_typing()
        if not self._changed or dialogs.ask(self, "Discard your changes to this model?", "", ["Discard"]):
            super().reject()

    def done(self, result: int) -> None:
        self._pause.stop()
        self._tasks.cancel(_CHECK)
        super().done(result)

    def _build_side(self) -> QWidget:
        self._verdict = Banner()
        self._next = Button("Go to the next &problem", self._show_next_problem, "quiet", icon="search")
        self.findings = FindingsList()
        self.findings.answered.connect(self._answer)
        self.equation = label(selectable=True)
        self.calculator = Calculator()
        self._cards = Card("Try a patient", self.calculator), Card("Equation", self.equation)
        inside = column(self._verdict, self.findings, self._next, *self._cards, STRETCH, gap=GAP)
        inside.setContentsMargins(0, 0, TIGHT, 0)
        side = scrolling(inside)
        side.setFixedWidth(_SIDE_WIDTH)
        return side

    def _edited(self) -> None:
        self._changed = True
        self._pause.start()

    def _answer(self, finding: Finding, value: str) -> None:
        if value == "ratios":
            self.sheet.terms.use_ratios()
        else:
            self._answers[finding.key] = value
        self._check()

    def _check(self, *, finishing: bool = False) -> None:
        self._pause.stop()
        draft, answers = self.sheet.draft(), dict(self._answers)
        show = partial(self._show, draft, finishing)
        self._tasks.start(_CHECK, lambda _: read_draft(draft, "", answers, "editor"), show)

    def _finish(self) -> None:
        self.sheet.finish_typing()
        self._check(finishing=True)

    def _name_problems(self, draft: Draft, finishing: bool) -> list[Finding]:
        name = draft.labelled["Name"][1]
        if name.text.casefold() in self._taken:
            return [name.remark("Another model in this project has this name. Give this one its own.")]
        return [name.remark("Give the model a name.")] if finishing and not name else []

    def _show(self, draft: Draft, finishing: bool, reading: Reading) -> None:
        findings = [*self._name_problems(draft, finishing), *reading.findings]
        if finishing and reading.model and not any(finding.blocks for finding in findings):
            self.accept()
            self._done(reading.model)
            return
        untouched = not reading.names and not finishing
        findings = [finding for finding in findings if not untouched or finding.code == "bad-formula"]
        self._problems = [finding for finding in findings if finding.cell and finding.severity != "note"]
        self.sheet.mark(findings)
        self.sheet.names = reading.names
        self.sheet.follow_names()
        self.findings.set_findings(sorted(findings, key=lambda finding: not finding.blocks)[:_MOST_FINDINGS])
        self._next.setVisible(bool(self._problems))
        self._show_verdict(reading, findings)
        for card in self._cards:
            card.setVisible(reading.preview is not None)
        if reading.preview:
            self.equation.setText(equation_text(reading.preview))
            self.calculator.set_model(reading.preview)
        if finishing and self._problems:
            self._shown_problem = -1
            self._show_next_problem()

    def _show_verdict(self, reading: Reading, findings: list[Finding]) -> None:
        if any(finding.blocks for finding in findings):
            self._verdict.set("error", f"{len(findings)} things to settle." * (len(findings) > _MOST_FINDINGS))
        elif reading.model is None:
            self._verdict.set("note", "Type or paste the paper's table. Its equation and a calculator will show here.")
        elif reading.model.examples:
            self._verdict.set("ok", "The model gives the paper's answer for every worked example.")
        else:
            self._verdict.set("ok", "The model is complete. Add a worked example if the paper gives one.")

    def _show_next_problem(self) -> None:
        if not self._problems:  # A click may arrive just after the last was mended.
            return
        self._shown_problem = (self._shown_problem + 1) % len(self._problems)
        if cell := self._problems[self._shown_problem].cell:
            self.sheet.show_cell(cell)
