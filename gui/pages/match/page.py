"""The grid, the editor of its chosen cell, and the way from one problem to the next."""

from dataclasses import dataclass
from functools import partial
from itertools import product

from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QMenu, QSplitter

from engine.analysis.plan import Plan
from engine.analysis.review.relatedness import same_condition
from engine.core.findings import Finding
from engine.core.progress import Progress
from engine.core.words import counted, listed
from engine.data.store import TableStore
from engine.matching import edits
from engine.matching.check import Cell, MatchCheck, check_matching
from engine.matching.spec import by_dataset
from engine.matching.suggest import Suggestion, suggest
from gui.pages.match.bulk import ReuseDialog, export_matching
from gui.pages.match.cell_editor import CellEditor
from gui.pages.match.grid import MatchGrid
from gui.pages.page import Page
from gui.state import Session
from gui.tasks import Tasks
from gui.widgets import dialogs
from gui.widgets.badges import Badge
from gui.widgets.buttons import Button
from gui.widgets.editors import ChoiceBox
from gui.widgets.layout import STRETCH, EmptyState, add, column, holding, row

_TASK = "check matching"
_EDITOR_WIDTH = 440
_UNMATCHED = ("unmatched-variable", "no-outcome")
_MOST_LISTED = 12


@dataclass(frozen=True)
class _Checked:
    check: MatchCheck
    problems: list[Cell]
    suggestions: dict[Cell, list[Suggestion]]
    pairs: int
    ready: int

    @property
    def sure(self) -> list[tuple[Cell, Suggestion]]:
        return [(cell, offered[0]) for cell, offered in self.suggestions.items() if offered[0].sure]


def _checked(plan: Plan, store: TableStore, progress: Progress) -> _Checked:
    tables = [store.load(each.table, plan.answers, part) for each, part in progress.part(0, 0.3).each(plan.sources)]
    developing = plan.job == "develop"
    predictors = [predictor.name for predictor in plan.develop.predictors] if developing else []
    models = () if developing else plan.models
    conditions = product(models, plan.review.conditions.items())
    ruled_out = {(model.name, data) for model, (data, own) in conditions if not same_condition(model.condition, own)}
    # With one pair there is no screening.
    ruled_out = ruled_out if len(models) * len(by_dataset(plan.sources)) > 1 else set()
    check = check_matching(
        plan.sources, tables, models, plan.answers, progress.part(0.3, 0.8), predictors=predictors, ruled_out=ruled_out
    )
    pairs = [(model, dataset) for model in check.needs for dataset in check.datasets]
    ready = sum(check.is_ready(*pair, plan.options.normal_values) for pair, _ in progress.part(0.8, 0.9).each(pairs))
    return _Checked(check, check.problems, suggest(check, progress.part(0.9, 1)), len(pairs), ready)


class MatchPage(Page):
    title = "Match"
    intro = "Say which column holds each thing that is needed. Units and codes are confirmed, never guessed."
    help_page = "matching"

    def __init__(self, session: Session, tasks: Tasks) -> None:
        super().__init__(session, tasks)
        self._checked: _Checked | None = None
        self._asked: object = None
        self._failure = ""
        self.grid, self.editor = MatchGrid(), CellEditor(session, tasks)
        self._state, self._model = Badge(), ChoiceBox[str]()
        self._model.setAccessibleName("Show the rows of")
        self._model.setMinimumWidth(170)
        self._next = Button("Next &problem", self.next_problem, "primary", icon="next")
        self._accept = Button("", self._accept_suggestions, tip="Lists them first, each with its reason")
        self._undo = Button("Undo", session.undo, "quiet", icon="undo")
        self._more = Button("&More")
        self._more.setMenu(menu := QMenu(self._more))
        self._reuse = menu.addAction("Reuse a matching for other files…", self._open_reuse)
        self._rest = menu.addAction("Mark this file's unmatched rows as not collected…", self._mark_rest)
        menu.addAction("Save the matching as a table…", self._export)
        halves = QSplitter(childrenCollapsible=False)
        halves.addWidget(self.grid)
        halves.addWidget(self.editor)
        halves.setStretchFactor(0, 1)
        self.editor.setMinimumWidth(_EDITOR_WIDTH)
        tools = row(self._next, self._accept, self._state, STRETCH, self._model, self._undo, self._more)
        work = column(tools)
        work.addWidget(halves, 1)
        self._work = holding(work)
        self._back = Button("", lambda: self.step_requested.emit(self._back.text().split()[-1].lower()), "primary")
        self._empty = EmptyState("match", "", "", self._back)
        add(self.body, self._work, self._empty)
        self._work.hide()
        self.grid.chosen.connect(self._show_cell)
        self._model.edited.connect(self._show_rows)

    def refresh(self) -> None:
        plan = self.session.plan
        self._undo.setEnabled(self.session.can_undo)
        if not plan.sources:
            self._stand_by("Nothing to match yet", "Open a file of patients first.", "Data")
        elif plan.job == "validate" and not plan.models:
            self._stand_by("Nothing to match yet", "Add a model first.", "Models")
        elif (
            asked := (plan.job, plan.sources, plan.models, plan.answers, plan.develop.predictors, plan.review)
        ) != self._asked:
            if self._checked is None:
                self._stand_by("Checking the columns…", "", "")
            self._asked = asked
            self.tasks.start(_TASK, partial(_checked, plan, self.session.tables), self._show, self._failed)

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        if not event.spontaneous():
            self._asked = None  # The files may change while another step is shown.

    def blocker(self) -> str:
        """With several pairs of a model and a data set, one that is ready is enough to go on."""
        if self._checked is None:
            return self._failure
        if self._checked.ready:
            return ""
        if problems := self._checked.problems:
            return f"Settle {counted(len(problems), 'problem')} in the matching."
        if self.session.plan.review.conditions:
            return ""  # The way to the Screening page, where a condition is changed, must stay open.
        return "Every model lacks something that was not collected."

    def next_problem(self) -> None:
        """The first after the chosen cell, and from the last back to the first."""
        if not self._checked:
            return
        check, current = self._checked.check, self.grid.current()
        order = {
            check.cells[row.key, source.name]: at for at, (source, row) in enumerate(product(check.sources, check.rows))
        }
        here = order.get(current, -1) if current else -1
        problems = sorted(self._checked.problems, key=lambda cell: order[cell] <= here)
        if problems and not any(self.grid.choose(cell) for cell in problems):
            self._model.set_value("")
            self._show_rows()
            self.grid.choose(problems[0])
        self.grid.setFocus()

    def _stand_by(self, title: str, text: str, step: str) -> None:
        self.tasks.cancel(_TASK)
        self._checked, self._asked, self._failure = None, None, text
        self._empty.title.setText(title)
        self._empty.text.setText(text)
        self._back.setText(f"Go to {step}")
        self._back.setVisible(bool(step))
        self._work.hide()
        self._empty.show()
        self.blocker_changed.emit()

    def _failed(self, finding: Finding) -> None:
        self._stand_by("A file cannot be read", finding.message, "Data")

    def _show(self, checked: _Checked) -> None:
        self._checked, problems, sure = checked, len(checked.problems), len(checked.sure)
        pairs = f", {checked.ready:,} of {checked.pairs:,} pairs ready" if checked.pairs > 1 else ""
        if problems:
            self._state.set("question", counted(problems, "problem") + pairs)
        elif checked.ready:
            self._state.set("ok", "All matched" + pairs)
        else:
            self._state.set("skipped", "Something was not collected" + pairs)
        self._next.setEnabled(problems > 0)
        self._accept.setText(f"&Accept {counted(sure, 'suggestion') if sure else 'suggestions'}…")
        self._accept.setEnabled(sure > 0)
        self._reuse.setEnabled(len(checked.check.sources) > 1)
        self._model.set_choices([("", "All models"), *((name, name) for name in checked.check.models)])
        self._model.setVisible(len(checked.check.models) > 1)
        self._empty.hide()
        self._work.show()
        self._show_rows()
        self.blocker_changed.emit()

    def _show_rows(self) -> None:
        if checked := self._checked:
            model = self._model.value()
            rows = [row for row in checked.check.rows if not model or model in row.models]
            self.grid.show_check(checked.check, rows, checked.suggestions)

    def _show_cell(self) -> None:
        if self._checked and (cell := self.grid.current()):
            self.editor.show_cell(self._checked.check, cell, self._checked.suggestions.get(cell, ()))
            self._rest.setEnabled(bool(self._unmatched()))

    def _accept_suggestions(self) -> None:
        sure = self._checked.sure if self._checked else []
        lines = dict.fromkeys(f"{cell.row.heading}: {each.words}, since {each.reason}." for cell, each in sure)
        more = [f"And {len(lines) - _MOST_LISTED:,} more."] if len(lines) > _MOST_LISTED else []
        detail = "\n".join(
            [*list(lines)[:_MOST_LISTED], *more, "", "Units and numeric codes are still yours to confirm."]
        )
        if dialogs.ask(self, f"Accept {counted(len(sure), 'suggestion')}?", detail, ["Accept"]):
            matches = [(cell.source.name, each.match) for cell, each in sure]
            self.session.edit(sources=edits.with_matches(self.session.plan.sources, matches))

    def _unmatched(self) -> list[Cell]:
        """In the chosen file, with no column and no likely one."""
        checked, current = self._checked, self.grid.current()
        if not (checked and current):
            return []
        likely = {cell for cell, _ in checked.sure}
        own = (cell for cell in checked.problems if cell.source is current.source and cell not in likely)
        return [cell for cell in own if cell.problem and cell.problem.code in _UNMATCHED]

    def _mark_rest(self) -> None:
        if cells := self._unmatched():
            question = f"Were none of these collected in {cells[0].source.name}?"
            rows = listed((f"“{cell.row.heading}”" for cell in cells), most=_MOST_LISTED)
            if dialogs.ask(
                self, question, f"{rows}. Models that need them are not validated there.", ["Not collected"]
            ):
                matches = [(cell.source.name, edits.not_collected(cell)) for cell in cells]
                self.session.edit(sources=edits.with_matches(self.session.plan.sources, matches))

    def _open_reuse(self) -> None:
        if self._checked and (cell := self.grid.current()):
            ReuseDialog(self, self.session, self._checked.check, cell.source.name).open()

    def _export(self) -> None:
        if self._checked:
            export_matching(self, self.tasks, self._checked.check)
