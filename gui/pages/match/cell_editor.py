"""Everything about the chosen cell: its questions, suggestions, fields and values."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QFrame, QScrollArea

from engine.core.findings import Finding
from engine.core.words import listed
from engine.matching import edits
from engine.matching.check import Cell, MatchCheck
from engine.matching.spec import Filter, OutcomeMatch, VariableMatch
from engine.matching.suggest import Suggestion
from gui.pages.match.eligibility_editor import EligibilityEditor
from gui.pages.match.evidence import PatientView, ValuesView
from gui.pages.match.fields import Fields
from gui.pages.match.outcome_editor import OutcomeEditor
from gui.pages.match.variable_editor import VariableEditor
from gui.state import Session
from gui.tasks import Tasks
from gui.theme.spacing import GAP, TIGHT, WIDE
from gui.theme.style import set_look
from gui.widgets.badges import Banner
from gui.widgets.buttons import Button
from gui.widgets.editors import ChoiceBox
from gui.widgets.findings import FindingsList
from gui.widgets.layout import STRETCH, Item, add, clear, column, holding, row, scrolling
from gui.widgets.text import ElidedLabel, label

# The fields under them say as much, and settle them.
_SAID_BY_THE_FIELDS = ("unmatched-variable", "no-outcome", "no-formula", "no-flags", "no-value", "no-recipe")


class _Messages(QScrollArea):
    """As tall as its content, up to half of the editor."""

    def __init__(self, *items: Item) -> None:
        super().__init__(widgetResizable=True)
        content = column(*items, gap=TIGHT + 2)
        content.setContentsMargins(0, 0, WIDE - TIGHT, GAP)
        self._content = holding(content)
        set_look(self._content, "clear")
        self.setWidget(self._content)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.LayoutRequest, QEvent.Type.Resize) and (editor := self.parentWidget()):
            self.setFixedHeight(min(max(self._content.heightForWidth(self.width()), 0), editor.height() // 2))
        return super().event(event)


class CellEditor(QFrame):
    def __init__(self, session: Session, tasks: Tasks) -> None:
        super().__init__()
        set_look(self, "card")
        self._session = session
        self._cell: Cell | None = None
        self._replacing = ""
        self._title, self._about = ElidedLabel(look="heading"), ElidedLabel(look="small")
        self._findings, self._offers, self._decisions = FindingsList(), column(gap=TIGHT), column(gap=TIGHT)
        self._variable, self._outcome, self._eligibility = VariableEditor(), OutcomeEditor(), EligibilityEditor()
        self._values, self._patient = ValuesView(tasks), PatientView()
        self._same, self._scope = ChoiceBox[str](), ChoiceBox[str]()
        self._sharing = Fields()
        self._sharing.add("Same as", self._same, tip="Use an outcome that is already defined for this file")
        self._sharing.add("Serves", self._scope, tip="One model may mean something else by the same name")
        content = column(self._variable, self._outcome, self._eligibility, gap=GAP + TIGHT)
        add(content, self._sharing, self._decisions, self._values, self._patient, STRETCH)
        content.setContentsMargins(0, 0, WIDE - TIGHT, GAP)
        self._area = scrolling(content)
        self._area.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        # Under the fields and apart from them, so that no field moves when a message comes or goes.
        self._messages = _Messages(self._findings, self._offers)
        whole = column(column(self._title, self._about, gap=0), self._area, self._messages)
        whole.setContentsMargins(WIDE, WIDE - TIGHT, TIGHT, TIGHT)
        self.setLayout(whole)
        self._findings.answered.connect(self._answer)
        self._variable.edited.connect(self._set_variable)
        self._variable.codes_edited.connect(self._set_codes)
        self._variable.left_out.connect(self._leave_out)
        self._outcome.edited.connect(self._set_outcome)
        self._eligibility.edited.connect(self._set_rules)
        self._same.edited.connect(self._set_same)
        self._scope.edited.connect(self._set_scope)

    def show_cell(self, check: MatchCheck, cell: Cell, suggestions: Sequence[Suggestion]) -> None:
        before, self._cell = self._cell, cell
        if before is None or (before.row.key, before.source.name) != (cell.row.key, cell.source.name):
            self._area.verticalScrollBar().setValue(0)
        models = list(filter(None, cell.row.models)) if cell.row.kind != "eligibility" else []
        self._title.setText(cell.row.heading)
        self._about.setText(f"In {cell.source.name}" + (f", for {listed(models, most=3)}" if models else ""))
        self._findings.set_findings(
            _on_screen(each, cell) for each in cell.findings if each.code not in _SAID_BY_THE_FIELDS
        )
        self._show_offers(suggestions)
        self._show_decisions(cell)
        self._variable.setVisible(cell.row.kind == "variable")
        self._outcome.setVisible(cell.row.kind == "outcome")
        self._eligibility.setVisible(cell.row.kind == "eligibility")
        if cell.variable:
            self._variable.show_variable(cell.variable, cell.patients)
        elif cell.outcome:
            named = cell.outcome_name or cell.row.wanted
            self._replacing = cell.outcome_name or ""
            self._outcome.show_outcome(
                cell.outcome.match or (edits.new_outcome(cell) if named else None), cell.patients
            )
        else:
            self._eligibility.show_rules(cell.patients)
        self._show_sharing(cell)
        self._values.show_cell(cell, self._session.plan.options.normal_values)
        self._patient.show_cell(check, cell, self._session.plan.options.horizon)

    def _show_offers(self, suggestions: Sequence[Suggestion]) -> None:
        clear(self._offers)
        for suggestion in suggestions:
            accept = Button("Use it", partial(self._accept, suggestion), tip=f"Use {suggestion.words}")
            add(self._offers, Banner("note", f"Suggested: {suggestion.words}, since {suggestion.reason}.", accept))

    def _show_decisions(self, cell: Cell) -> None:
        clear(self._decisions)
        for question, choice in cell.answered.items():
            if question.code != "unit":
                line = row()
                line.addWidget(label(f"{_on_screen(question, cell).message} Your answer: {choice.label}.", "small"), 1)
                add(line, Button("Change", partial(self._ask_again, question), "quiet"))
                add(self._decisions, line)

    def _show_sharing(self, cell: Cell) -> None:
        own = cell.outcome.match if cell.outcome else None
        others = [each.name for each in cell.source.matching.outcomes if each is not own and each.collected]
        self._same.set_choices([("", "No other outcome"), *((name, name) for name in others)])
        self._same.set_value("")
        self._sharing.show_row(self._same, cell.outcome is not None and bool(others))
        alone = cell.variable.need.model if cell.variable else ""
        choices = ((name, f"{name} alone") for name in cell.row.models)
        self._scope.set_choices([("", "Every model that needs it"), *choices])
        self._scope.set_value(alone)
        shared = cell.variable is not None and len(cell.row.models) > 1
        self._sharing.show_row(self._scope, shared or bool(alone))

    def _answer(self, finding: Finding, value: str) -> None:
        if finding.code == "unit" and self._cell and self._cell.variable:
            # Held in the match, a unit goes with it when it is reused.
            self._set_variable(self._cell.variable.match.replace(unit=value))
        else:
            self._session.answer(finding, value)

    def _ask_again(self, question: Finding) -> None:
        answers = self._session.plan.answers
        self._session.edit(answers={key: value for key, value in answers.items() if key != question.key})

    def _accept(self, suggestion: Suggestion) -> None:
        if self._cell:
            matches = [(self._cell.source.name, suggestion.match)]
            self._session.edit(sources=edits.with_matches(self._session.plan.sources, matches))

    def _set_variable(self, match: VariableMatch) -> None:
        if self._cell:
            self._session.edit(sources=edits.with_variable(self._session.plan.sources, self._cell.source.name, match))

    def _leave_out(self, value: str) -> None:
        if self._cell and self._cell.variable and (chosen := self._cell.variable.column):
            sources = edits.leaving_out(self._session.plan.sources, self._cell.source.name, chosen, value)
            self._session.edit(sources=sources)

    def _set_codes(self, name: str, codes: tuple[str, ...]) -> None:
        own = self._cell.source.name if self._cell else ""
        sources = tuple(
            each.replace(table=each.table.with_column(name, missing=codes)) if each.name == own else each
            for each in self._session.plan.sources
        )
        self._session.edit(sources=sources)

    def _set_outcome(self, outcome: OutcomeMatch) -> None:
        if not self._cell:
            return
        sources, source = self._session.plan.sources, self._cell.source
        taken = source.matching.outcome(outcome.name)
        if taken and self._replacing and taken is not source.matching.outcome(self._replacing):
            outcome = outcome.replace(name=self._replacing)
        replacing, self._replacing = self._replacing, outcome.name
        self._session.edit(sources=edits.with_outcome(sources, source.name, outcome, replacing))

    def _set_rules(self, rules: tuple[Filter, ...]) -> None:
        if self._cell:
            sources, name = self._session.plan.sources, self._cell.source.name
            self._session.edit(sources=edits.with_matching(sources, name, lambda old: old.replace(filters=rules)))

    def _set_same(self, name: str) -> None:
        if self._cell and name and (other := self._cell.source.matching.outcome(name)):
            self._session.edit(sources=edits.with_same_outcome(self._session.plan.sources, self._cell, other))

    def _set_scope(self, model: str) -> None:
        if matched := self._cell.variable if self._cell else None:
            if model:
                self._set_variable(matched.match.replace(model=model))
            else:
                need = matched.need
                self._session.edit(sources=edits.without_own_match(self._session.plan.sources, need.name, need.model))


def _on_screen(finding: Finding, cell: Cell) -> Finding:
    """Without the source's name, which stands above it."""
    words = finding.message.removeprefix(f"{cell.source.name}: ")
    return finding if words == finding.message else finding.replace(message=words[:1].upper() + words[1:])
