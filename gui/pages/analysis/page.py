"""The Analysis page. Its defaults give a sound analysis, so most users only press Run."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

from PySide6.QtWidgets import QApplication, QLineEdit

from engine.analysis.plan import MOST_IMPUTATIONS, MOST_RESAMPLES, Options, Plan
from engine.analysis.review.preset import UPSHAW_CHOICES, follow_upshaw
from engine.matching.normal import normal_value_problem
from gui.pages.analysis.answers import AnswersPanel
from gui.pages.analysis.blanks import BlanksPanel
from gui.pages.analysis.measures import MeasuresEdit
from gui.pages.analysis.subgroups import SubgroupsPanel
from gui.pages.develop.strategies import StrategyPanel
from gui.pages.page import Page
from gui.pages.pool.options import PoolingOptionsPanel
from gui.state import Session
from gui.tasks import Tasks
from gui.theme.spacing import GAP, TIGHT
from gui.widgets.buttons import Button
from gui.widgets.editors import CheckBox, ChoiceBox, DurationEdit, IntegerEdit, NumberListEdit, ParsedEdit
from gui.widgets.layout import STRETCH, Card, Disclosure, Form, column, holding, row, scrolling

_Editor: TypeAlias = CheckBox | ChoiceBox[Any] | DurationEdit | IntegerEdit | MeasuresEdit | NumberListEdit

_LEVELS = (0.8, 0.9, 0.95, 0.99)
# Restoring the defaults leaves these alone.
_OF_THE_STUDY = ("horizon", "thresholds", "subgroups", "auxiliary", "normal_values")
_LARGEST_SEED = 2**31 - 1


def _has_patients(plan: Plan) -> bool:
    return plan.job != "pool"


def _validates(plan: Plan) -> bool:
    return plan.job == "validate"


def _updates(plan: Plan) -> bool:
    return _validates(plan) and plan.options.update


def _imputes(plan: Plan) -> bool:
    return _has_patients(plan) and plan.options.missing == "impute"


def _has_studies(plan: Plan) -> bool:
    datasets = [source.dataset for source in plan.sources]
    return len(set(datasets)) < len(datasets) or any(source.study_column for source in plan.sources)


class AnalysisPage(Page):
    title = "Analysis"
    intro = "These choices already give a sound analysis. Change what you need, then press Run."
    help_page = "methods"

    def __init__(self, session: Session, tasks: Tasks) -> None:
        super().__init__(session, tasks)
        self._fields: dict[str, tuple[_Editor, Form, Callable[[Plan], bool]]] = {}
        self._level = ChoiceBox[float]()
        self._level.setFixedWidth(130)
        self._basics = Card("What to estimate", self._basic_form())
        self._answers = AnswersPanel(session, tasks)
        self._subgroups = SubgroupsPanel(session, tasks)
        self._strategies = StrategyPanel(session, tasks)
        self._pooling = PoolingOptionsPanel(session, tasks)
        self._wrappers = [holding(column(panel)) for panel in (self._strategies, self._pooling)]
        self._preset = Button("Follow Upshaw et al. (2021)", self._follow_upshaw, tip=UPSHAW_CHOICES)
        presets = row(self._preset, Button("Restore the defaults", self._restore), STRETCH)
        self._blanks = BlanksPanel(session, tasks)
        self.more = Disclosure(Card("", self._further_form(), presets), self._blanks)
        cards = column(
            self._basics, self._answers, self._subgroups, *self._wrappers, self.more, STRETCH, gap=GAP + TIGHT
        )
        self.body.addWidget(scrolling(cards))
        self._subgroups.blocker_changed.connect(self.blocker_changed)
        app = QApplication.instance()
        assert isinstance(app, QApplication)
        # The other panels' fields come and go, and each is read when it loses the focus.
        app.focusChanged.connect(self._focus_moved)

    def refresh(self) -> None:
        plan = self.session.plan
        self._level.set_choices((level, f"{level * 100:g}%") for level in sorted({*_LEVELS, plan.options.level}))
        for name, (editor, form, applies) in self._fields.items():
            editor.set_value(getattr(plan.options, name))
            form.show_row(editor, applies(plan))
        self._basics.setVisible(_has_patients(plan))
        self._answers.setVisible(bool(self._answers.answers()))
        self._subgroups.setVisible(_has_patients(plan))
        self._blanks.setVisible(_has_patients(plan))
        self._preset.setVisible(_validates(plan))
        studies = plan.job == "develop" or (_validates(plan) and _has_studies(plan))
        several = len({source.dataset for source in plan.sources}) > 2
        self._wrappers[0].setVisible(studies)
        self._wrappers[1].setVisible(studies or several or plan.job == "pool")

    def blocker(self) -> str:
        plan = self.session.plan
        if plan.job == "pool" and not plan.summaries:
            return "Open a summary sheet first, under Summaries."
        if _has_patients(plan) and not plan.sources:
            return "Open your patients’ data first, under Data."
        if _validates(plan) and not plan.models:
            return "Add a model first, under Models."
        if _validates(plan) and (problem := normal_value_problem(plan.models, plan.options.normal_values)):
            return f"{problem} It is under More options."
        typed = (field for field in self.findChildren(QLineEdit) if isinstance(field, ParsedEdit))
        return next((field.problem for field in typed if field.problem), "")

    def _focus_moved(self) -> None:
        if self.isVisible():
            self.blocker_changed.emit()

    def _basic_form(self) -> Form:
        form = Form()
        field = partial(self._field, form)
        field(
            "horizon",
            "Time hori&zon",
            DurationEdit("The model’s own"),
            "The time by which risk is predicted. Leave it blank for a model that states its own.",
            _validates,
        )
        field(
            "thresholds",
            "Risk &thresholds",
            NumberListEdit("For example 10%, 20%", percent=True),
            "Risks at which you would act. Half, once and twice the observed risk are always included.",
        )
        missing = ChoiceBox[str](
            (("impute", "Impute them (recommended)"), ("complete", "Leave those patients out, and count them"))
        )
        field("missing", "&Missing predictors", missing)
        update = CheckBox("Also recalibrate and refit each model, and advise how far to &update it")
        field("update", "Updating", update, applies=_validates)
        return form

    def _further_form(self) -> Form:
        form = Form()
        field = partial(self._field, form)
        field("level", "Confidence level", self._level, applies=lambda _: True)
        resamples = IntegerEdit(0, MOST_RESAMPLES, 100)
        field("resamples", "Bootstrap resamples", resamples, "With 0, only intervals that have a formula are given.")
        field("imputations", "Imputations", IntegerEdit(2, MOST_IMPUTATIONS), applies=_imputes)
        optimism = IntegerEdit(0, MOST_RESAMPLES, 50)
        hint = "With 0, updated models are judged on the patients that they were fitted to, which flatters them."
        field("optimism_resamples", "Resamples for optimism", optimism, hint, _updates)
        intercepts = (("fitted", "Fit it to these patients"), ("rate_shift", "Shift it by the change in event rate"))
        field("intercept_update", "Updated intercept", ChoiceBox[str](intercepts), applies=_updates)
        flexible = CheckBox("Also try a curve, for risks that are right on average but wrong at one end")
        field("flexible", "Flexible recalibration", flexible, applies=_updates)
        lost = ChoiceBox[str]((("weight", "Weight the others to stand for them"), ("exclude", "Leave them out")))
        hint = "For a yes-or-no model on data with follow-up times."
        field("lost_to_follow_up", "Patients lost before the horizon", lost, hint, _validates)
        bands = NumberListEdit("For example 5%, 20%", percent=True)
        field("risk_bands", "Subgroups by predicted risk", bands, "Each risk starts a new subgroup.", _validates)
        hint = "The same seed always gives the same results."
        field("seed", "Random seed", IntegerEdit(0, _LARGEST_SEED), hint, lambda _: True)
        field("measures", "Measures", MeasuresEdit())
        return form

    def _field(
        self,
        form: Form,
        name: str,
        words: str,
        editor: _Editor,
        hint: str = "",
        applies: Callable[[Plan], bool] = _has_patients,
    ) -> None:
        form.add(words, editor, hint)
        self._fields[name] = (editor, form, applies)
        editor.edited.connect(lambda *_: self.session.edit_options(**{name: editor.value()}))
        if isinstance(editor, ChoiceBox | NumberListEdit) and editor is not self._level:
            editor.setMaximumWidth(380)
        if isinstance(typed := editor.number if isinstance(editor, DurationEdit) else editor, ParsedEdit):
            typed.problem_changed.connect(self.blocker_changed)

    def _follow_upshaw(self) -> None:
        self.session.set_plan(follow_upshaw(self.session.plan))

    def _restore(self) -> None:
        kept = {name: getattr(self.session.plan.options, name) for name in _OF_THE_STUDY}
        self.session.edit(options=Options(**kept))
