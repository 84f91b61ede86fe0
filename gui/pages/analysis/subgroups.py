"""Choosing the subgroups in which to repeat the analysis."""

from functools import partial

from PySide6.QtCore import Signal

from engine.analysis.plan import Plan
from engine.core.progress import Progress
from engine.core.words import folded
from engine.data.store import TableStore
from engine.matching.spec import Subgrouping
from gui.pages.analysis.chosen import ChosenVariables
from gui.pages.page import SessionPanel
from gui.state import Session
from gui.tasks import Tasks
from gui.widgets.editors import NumberListEdit
from gui.widgets.layout import Card


def _candidates(plan: Plan, tables: TableStore, progress: Progress) -> dict[str, str]:
    """Each name with its words. A model's variable comes first, with the unit that its cut points are in."""
    found: dict[str, tuple[str, str]] = {}
    for variable in (variable for model in plan.models for variable in model.variables):
        words = f"{variable.name} ({variable.unit})" if variable.unit else variable.name
        found.setdefault(folded(variable.name), (variable.name, words))
    for source in plan.sources:
        for each in tables.load(source.table, plan.answers, progress).columns:
            if each.kind != "date":
                found.setdefault(folded(each.name), (each.name, each.name))
    return dict(found.values())


class SubgroupsPanel(SessionPanel):
    blocker_changed = Signal()

    def __init__(self, session: Session, tasks: Tasks) -> None:
        super().__init__(session, tasks)
        self._offered: dict[str, str] = {}
        self._list = ChosenVariables("Variable for subgroups", "&Add subgroups", self._cuts_edit)
        self._list.added.connect(self._add)
        self._list.removed.connect(self._remove)
        hint = "Repeat the analysis within groups of patients, such as by sex or age."
        self.body.addWidget(Card("Subgroups", self._list, hint=hint))

    def refresh(self) -> None:
        work = partial(_candidates, self.session.plan, self.session.tables)
        # A file that cannot be read is explained on the Data page.
        self.tasks.start("subgroup candidates", work, self._offer, lambda _: self._offer({}))
        self._offer(self._offered)

    def _offer(self, candidates: dict[str, str]) -> None:
        self._offered = candidates
        self._list.show_chosen([each.variable for each in self._chosen], candidates)
        for each in self._chosen:
            self._list.editors[each.variable].set_value(each.cuts)

    def _cuts_edit(self, variable: str) -> NumberListEdit:
        cuts = NumberListEdit("Cut points, such as 50, 70. Blank: one group for each value")
        cuts.setAccessibleName(f"Cut points for {variable}")
        cuts.setFixedWidth(400)
        cuts.edited.connect(lambda _: self._set(Subgrouping(variable=variable, cuts=cuts.value())))
        cuts.problem_changed.connect(self.blocker_changed)
        return cuts

    @property
    def _chosen(self) -> tuple[Subgrouping, ...]:
        return self.session.plan.options.subgroups

    def _add(self, variable: str) -> None:
        if variable not in (each.variable for each in self._chosen):
            self.session.edit_options(subgroups=(*self._chosen, Subgrouping(variable=variable)))

    def _set(self, changed: Subgrouping) -> None:
        subgroups = tuple(changed if each.variable == changed.variable else each for each in self._chosen)
        self.session.edit_options(subgroups=subgroups)

    def _remove(self, variable: str) -> None:
        self.session.edit_options(subgroups=tuple(each for each in self._chosen if each.variable != variable))
