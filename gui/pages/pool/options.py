"""The Analysis page's card for pooling."""

from typing import Any

from PySide6.QtGui import QShowEvent

from engine.analysis.pooling.criteria import DEFAULTS, default_criteria
from engine.analysis.pooling.quantities import canonical
from engine.core.progress import Progress
from gui.pages.page import SessionPanel
from gui.pages.pool.criteria import CriteriaEditor
from gui.pages.pool.fields import MethodFields, correlation_edit
from gui.state import Session
from gui.tasks import Tasks
from gui.widgets.layout import Card, Disclosure, Form, add


class PoolingOptionsPanel(SessionPanel):
    def __init__(self, session: Session, tasks: Tasks) -> None:
        super().__init__(session, tasks)
        self._in_sheets: tuple[str, ...] = ()
        self._criteria, self._fields, self._correlation = CriteriaEditor(), MethodFields(), correlation_edit()
        self._criteria.edited.connect(lambda good: self._edit({"good": good}))
        self._fields.edited.connect(self._edit)
        self._correlation.edited.connect(lambda value: self._edit({"within_correlation": value}))
        self._form = Form()
        hint = "Used only where a study gives none. Without one, such measures are pooled one at a time."
        self._form.add("Within-study correlation", self._correlation, hint)
        card = Card(
            "Pooling across studies",
            self._criteria,
            self._form,
            Disclosure(self._fields, title="More pooling options"),
            hint="The results give the chance that a new population meets all these limits. You can change them there.",
        )
        add(card.header, self._criteria.reset)
        add(self.body, card)

    def showEvent(self, event: QShowEvent) -> None:
        plan = self.session.plan

        def read(progress: Progress) -> tuple[str, ...]:
            from engine.analysis.pooling.preview import preview

            return preview(plan.summaries, plan.pooling, plan.answers, progress).measures

        if plan.job == "pool":
            self.tasks.start("measures of the summaries", read, self._offer)
        super().showEvent(event)

    def refresh(self) -> None:
        plan = self.session.plan
        options, strategies = plan.pooling, plan.job == "develop" or plan.strategies.compare
        in_sheets = self._in_sheets if plan.job == "pool" else ()
        estimated = () if plan.job == "pool" else plan.options.measures
        judged = in_sheets or tuple(name for name in DEFAULTS if not estimated or name in estimated)
        judged = tuple(name for name in judged if not options.measures or name in map(canonical, options.measures))
        criteria = options.good or default_criteria(judged, options.method)
        self._criteria.set_criteria(judged, criteria, chosen=bool(options.good))
        self._correlation.set_value(options.within_correlation)
        self._form.show_row(self._correlation, plan.job == "pool" or not plan.options.resamples)
        self._fields.set_options(options, in_sheets, local=bool(strategies))

    def _offer(self, measures: tuple[str, ...]) -> None:
        self._in_sheets = measures
        self.refresh()

    def _edit(self, changes: dict[str, Any]) -> None:
        self.session.edit(pooling=self.session.plan.pooling.replace(**changes))
