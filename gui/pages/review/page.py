"""The Screening page."""

from collections import Counter
from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLineEdit, QTabWidget, QWidget

from engine.analysis.review.results import Pair
from engine.analysis.review.screening import apply_review, check_data
from engine.core.findings import Finding
from engine.core.words import counted, folded
from engine.report.review.flow import flow_figure, stages
from gui.pages.page import Page
from gui.pages.review.editor import PairEditor
from gui.pages.review.grid import PairGrid, Place, place
from gui.pages.review.rules import RulesPanel
from gui.state import Session
from gui.tasks import Tasks
from gui.theme.spacing import GAP, WIDE
from gui.widgets.buttons import Button
from gui.widgets.editors import ChoiceBox
from gui.widgets.figure_view import FigureView
from gui.widgets.layout import Card, column, holding, row, scrolling
from gui.widgets.text import label

_TASK = "screening"
_EDITOR_WIDTH = 350
_FILTERS: dict[str, Callable[[Pair], bool]] = {
    "All models": lambda pair: True,
    "Models that go on": lambda pair: pair.state == "included",
    "Models with a question": lambda pair: pair.state == "unsettled",
    "Models left out somewhere": lambda pair: pair.state == "excluded",
}


class ScreeningPage(Page):
    title = "Screening"
    intro = "Each model is validated in every data set that it fits. Reject any pair that makes no clinical sense."
    help_page = "many-models"

    def __init__(self, session: Session, tasks: Tasks) -> None:
        super().__init__(session, tasks)
        self._inputs: object = None
        self._checked: tuple[Pair, ...] | None = None
        self._pairs: tuple[Pair, ...] = ()
        self._flow = FigureView(None, tasks)
        self._flow_tab = scrolling(column(Card("", self._flow)))
        self._tabs = QTabWidget(documentMode=True)
        for title, tab in (
            ("Pairs", self._pairs_tab()),
            ("Conditions and rubric", RulesPanel(session, tasks)),
            ("Flow diagram", self._flow_tab),
        ):
            inset = column(tab)
            inset.setContentsMargins(0, GAP, 0, 0)
            self._tabs.addTab(holding(inset), title)
        self._tabs.currentChanged.connect(self._show_flow)
        self.body.addWidget(self._tabs)

    def _pairs_tab(self) -> QWidget:
        self._search = QLineEdit(placeholderText="Find a model", clearButtonEnabled=True)
        self._search.setAccessibleName("Find a model")
        self._search.textChanged.connect(self._show_grid)
        self._filter = ChoiceBox[str]((name, name) for name in _FILTERS)
        self._filter.setAccessibleName("Models to show")
        self._filter.setMinimumWidth(220)
        self._filter.edited.connect(self._show_grid)
        self._next = Button("Next to &review", self._choose_next, icon="next")
        self._grid, self._counts, self._editor = PairGrid(), label(look="muted"), PairEditor(self.session)
        self._grid.chosen.connect(lambda: self._editor.show_pairs(self._grid.selected()))
        self._editor.match_requested.connect(partial(self.step_requested.emit, "match"))
        card = Card("", scrolling(column(self._editor)))
        card.setFixedWidth(_EDITOR_WIDTH)
        return holding(
            row(column(row(self._search, self._filter, self._next), self._grid, self._counts), card, gap=WIDE)
        )

    def showEvent(self, event: QShowEvent) -> None:
        if not event.spontaneous():
            self._inputs = None  # A file may have changed meanwhile.
        super().showEvent(event)

    def refresh(self) -> None:
        plan, tables = self.session.plan, self.session.tables
        inputs = (plan.sources, plan.models, plan.answers, plan.options.horizon, tables)
        if inputs != self._inputs:
            self._inputs, self._checked = inputs, None
            self._counts.setText("Checking each model against each data set…")
            check = partial(check_data, plan, tables)
            self.tasks.start(_TASK, check, partial(self._accept, inputs), self._show_refusal)
        elif self._checked is not None:
            self._pairs = apply_review(plan, self._checked)
            self._show_grid()
            self._show_flow()
        self._editor.setEnabled(self._checked is not None)
        self.blocker_changed.emit()

    def blocker(self) -> str:
        stuck = self._checked and not any(pair.state == "included" for pair in self._pairs)
        return "No pair goes on. Choose one to see why." if stuck else ""

    def _accept(self, inputs: object, checked: tuple[Pair, ...]) -> None:
        if inputs is self._inputs:
            self._checked = checked
            if self.isVisible():
                self.refresh()

    def _show_refusal(self, finding: Finding) -> None:
        self._pairs = ()
        self._show_grid()
        self._counts.setText(finding.message)

    def _shown(self) -> list[Pair]:
        words, wanted = folded(self._search.text()).split(), _FILTERS[self._filter.value() or "All models"]
        found = {
            model.name
            for model in self.session.plan.models
            if all(word in folded(f"{model.name} {model.condition} {model.outcome}") for word in words)
        }
        found &= {pair.model for pair in self._pairs if wanted(pair)}
        return [pair for pair in self._pairs if pair.model in found]

    def _decided(self, *decisions: str) -> set[Place]:
        return {
            (each.model, each.dataset) for each in self.session.plan.review.judgements if each.decision in decisions
        }

    def _to_review(self) -> list[Pair]:
        """Those that nothing but a decision stands between and being validated."""
        decided = self._decided("accept", "reject")
        return [
            pair
            for pair in self._shown()
            if pair.step in (None, "review") and pair.relatedness != "unrelated" and place(pair) not in decided
        ]

    def _show_grid(self) -> None:
        self._grid.show_pairs(self._shown(), self._decided("accept"))
        self._editor.show_pairs(self._grid.selected())
        self._next.setEnabled(bool(self._to_review()))
        states = Counter(pair.state for pair in self._pairs)
        counts = [f"{states['included']:,} going on", f"{states['excluded']:,} left out at the step shown"]
        counts += [f"{states['unsettled']:,} left out until a question is answered"] * bool(states["unsettled"])
        self._counts.setText(f"{counted(len(self._pairs), 'pair')}: {', '.join(counts)}.")

    def _show_flow(self) -> None:
        if self._flow_tab.isVisible() and self._pairs:
            self._flow.set_figure(flow_figure(self._pairs, stages(self._pairs, self.session.plan.review)[:-1]))

    def _choose_next(self) -> None:
        order = {place(pair): at for at, pair in enumerate(self._pairs)}
        current = self._grid.current()
        start = order[place(current)] if current else -1
        # The button is still live while the pairs are first checked, and just after the last decision.
        if waiting := [pair for pair in self._to_review() if self._grid.shows(pair)]:
            self._grid.choose(min(waiting, key=lambda pair: (order[place(pair)] - start - 1) % len(order)))
