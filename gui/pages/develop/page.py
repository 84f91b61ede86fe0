"""The Predictors page: the outcome, the studies and the candidates for a new model."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from engine.analysis.develop.options import DevelopOptions, Predictor
from engine.analysis.develop.sample import draw_sample, reserved_columns
from engine.analysis.patients import FEWEST_EVENTS_PER_PARAMETER
from engine.analysis.plan import Plan
from engine.core.findings import Finding, InputError
from engine.core.progress import Progress
from engine.core.words import counted, folded, listed
from engine.data.store import TableStore
from engine.matching.edits import with_outcome
from engine.matching.patients import Patients
from engine.matching.spec import OutcomeMatch
from gui.pages.develop.candidates import CandidatesEdit, Offer
from gui.pages.develop.pairs import PairsEdit
from gui.pages.match.outcome_editor import OutcomeEditor
from gui.pages.page import Page
from gui.state import Session
from gui.tasks import Tasks
from gui.theme.spacing import GAP, TIGHT
from gui.widgets.badges import Badge
from gui.widgets.buttons import Button
from gui.widgets.editors import CheckBox, ChoiceBox, DurationEdit, IntegerEdit, NumberEdit, TextEdit
from gui.widgets.findings import FindingsList
from gui.widgets.layout import STRETCH, Card, Disclosure, EmptyState, Form, add, column, holding, row, scrolling
from gui.widgets.text import literal


@dataclass(frozen=True)
class _Columns:
    patients: Patients
    """Of the first file."""
    offers: tuple[Offer, ...]


@dataclass(frozen=True)
class _Outlook:
    words: str = ""
    findings: tuple[Finding, ...] = ()


def _read_columns(plan: Plan, store: TableStore, progress: Progress) -> _Columns:
    tables = [store.load(source.table, plan.answers, progress) for source in plan.sources]
    offers: dict[str, Offer] = {}
    for each in (each for table in tables for each in table.columns if each.kind != "date"):
        offers.setdefault(folded(each.name), Offer(each.name, each.label, each.kind == "text"))
    patients = Patients(plan.sources[0], tables[0], plan.answers, sole=len(tables) == 1)
    return _Columns(patients, tuple(offers.values()))


def _look_ahead(plan: Plan, store: TableStore, progress: Progress) -> _Outlook:
    try:
        sample = draw_sample(
            plan, [store.load(source.table, plan.answers, progress) for source in plan.sources], progress
        )
    except InputError as error:
        return _Outlook(findings=(error.finding,))
    words = (
        f"{counted(len(sample.patients), 'patient')} in {counted(sample.studies, 'study', 'studies')}. "
        f"{counted(sample.limiting_events, 'event')} for {counted(sample.parameters, 'parameter')}: "
        f"{sample.limiting_events / max(sample.parameters, 1):,.1f} each, "
        f"where {FEWEST_EVENTS_PER_PARAMETER} or more are advised."
    )
    return _Outlook(words, sample.warnings())


class PredictorsPage(Page):
    title = "Predictors"
    intro = "Say what the new model is to predict, and from what. Each study will be left out in turn to test it."
    help_page = "developing"

    def __init__(self, session: Session, tasks: Tasks) -> None:
        super().__init__(session, tasks)
        self._offers: tuple[Offer, ...] = ()
        self.outcome = OutcomeEditor()
        self.outcome.edited.connect(self._set_outcome)
        self.candidates = CandidatesEdit()
        self.candidates.edited.connect(self._set_predictors)
        self.findings, self._outlook = FindingsList(), Badge()
        self.findings.answered.connect(session.answer)
        self._design = self._design_form()
        top = row(gap=GAP + TIGHT)
        top.addWidget(Card("Outcome", self.outcome, STRETCH), 3)
        top.addWidget(Card("Studies", self._design, STRETCH), 2)
        cards = column(
            top,
            Card("Candidate predictors", self.candidates),
            Card("Interactions and selection", self._selection_form()),
            Disclosure(Card("", self._further_form())),
            STRETCH,
            gap=GAP + TIGHT,
        )
        self._content = holding(column(scrolling(cards), self.findings, row(self._outlook, STRETCH)))
        to_data = Button("Go to Data", partial(self.step_requested.emit, "data"), "primary")
        self._empty = EmptyState("data", "No patients yet", "Open the patients of two or more studies first.", to_data)
        add(self.body, self._empty, self._content)

    def _design_form(self) -> Form:
        self._study, self._horizon, form = ChoiceBox[str](), DurationEdit(), Form()
        self._study.edited.connect(self._set_study)
        self._horizon.edited.connect(lambda horizon: self.session.edit_options(horizon=horizon))
        form.add("&Study column", self._study, "It names each patient’s centre, trial or region.")
        form.add("Time hori&zon", self._horizon, "The time by which risk is predicted.")
        return form

    def _selection_form(self) -> Form:
        self.interactions, form = PairsEdit("First predictor", "×", "Second predictor", "Add interaction"), Form()
        self.interactions.added.connect(lambda *pair: self._interact(pair, wanted=True))
        self.interactions.removed.connect(lambda *pair: self._interact(pair, wanted=False))
        self._backward = CheckBox("Drop predictors that add little, by backward se&lection")
        self._backward.edited.connect(lambda backward: self._edit(backward=backward))
        form.add("&Interactions", self.interactions)
        form.add("Selection", self._backward)
        return form

    def _further_form(self) -> Form:
        self._name, self._removal, self._knots = TextEdit(), NumberEdit(between=(0, 1)), IntegerEdit(2, 7)
        self._name.setMaximumWidth(380)
        self._name.edited.connect(lambda name: self._edit(name=name or DevelopOptions().name))
        self._removal.edited.connect(lambda p: self._edit(removal_p=p or DevelopOptions().removal_p))
        self._removal.problem_changed.connect(self.blocker_changed)
        self._knots.edited.connect(lambda knots: self._edit(baseline_knots=knots))
        self._restore = Button("", lambda: self._edit(excluded_studies=()))
        self._further = Form()
        self._further.add("Model’s name", self._name)
        self._further.add("Drop at p above", self._removal)
        self._further.add("Baseline knots", self._knots, "More knots let the hazard change more freely over time.")
        self._further.add("Studies left out", self._restore)
        return self._further

    def refresh(self) -> None:
        plan = self.session.plan
        self._empty.setVisible(not plan.sources)
        self._content.setVisible(bool(plan.sources))
        if not plan.sources:
            return
        self._show_options()
        self.tasks.start(
            "develop columns", partial(_read_columns, plan, self.session.tables), self._show_columns, self._refuse
        )
        if self._unfinished():
            self.tasks.cancel("develop outlook")
            self._show_outlook(_Outlook())
        else:
            self.tasks.start("develop outlook", partial(_look_ahead, plan, self.session.tables), self._show_outlook)

    def blocker(self) -> str:
        return self._unfinished() or self._removal.problem

    def _unfinished(self) -> str:
        plan = self.session.plan
        if not plan.sources:
            return "Open your patients’ data first, under Data."
        if len(plan.sources) == 1 and not plan.sources[0].study_column:
            return "Choose the column that names the studies."
        if self._outcome is None:
            return "Choose the outcome."
        if self._over_time and plan.options.horizon is None:
            return "Give the time horizon."
        return "" if plan.develop.predictors else "Tick at least one predictor."

    @property
    def _outcome(self) -> OutcomeMatch | None:
        return next(iter(self.session.plan.sources[0].matching.outcomes), None)

    @property
    def _over_time(self) -> bool:
        outcome = self._outcome
        return bool(
            outcome and not outcome.within and (outcome.start_column or any(e.time_column for e in outcome.events))
        )

    def _show_options(self) -> None:
        plan = self.session.plan
        options, reserved = plan.develop, reserved_columns(plan.sources)
        offers = [offer for offer in self._offers if folded(offer.name) not in reserved]
        self.candidates.show_candidates(offers, options.predictors, selecting=options.backward)
        self.interactions.show_pairs([each.name for each in options.predictors], options.interactions)
        self._horizon.set_value(plan.options.horizon)
        self._design.show_row(self._horizon, self._over_time)
        self._backward.set_value(options.backward)
        self._name.set_value(options.name)
        self._removal.set_value(options.removal_p)
        self._knots.set_value(options.baseline_knots)
        self._restore.setText(literal(f"Put back {listed(options.excluded_studies, most=3)}"))
        self._further.show_row(self._removal, options.backward)
        self._further.show_row(self._knots, self._over_time)
        self._further.show_row(self._restore, bool(options.excluded_studies))

    def _show_columns(self, columns: _Columns) -> None:
        sources, self._offers = self.session.plan.sources, columns.offers
        if not sources:  # The last file was removed while it was being read.
            return
        none = "Each file is a study" if len(sources) > 1 else "Choose a column"
        self._study.set_choices([("", none), *((each.name, each.name) for each in columns.patients.table.columns)])
        self._study.set_value(sources[0].study_column)
        self.outcome.show_outcome(self._outcome, columns.patients)
        self._show_options()

    def _refuse(self, finding: Finding) -> None:
        self._show_outlook(_Outlook(findings=(finding,)))

    def _show_outlook(self, outlook: _Outlook) -> None:
        self.findings.set_findings(outlook.findings)
        self._outlook.set("ok", outlook.words)
        self._outlook.setVisible(bool(outlook.words) and not outlook.findings)

    def _edit(self, **changes: Any) -> None:
        self.session.edit(develop=self.session.plan.develop.replace(**changes))

    def _set_outcome(self, outcome: OutcomeMatch) -> None:
        """Files that were given an outcome of their own, under Match, keep it."""
        old, sources = self._outcome, self.session.plan.sources
        for source in self.session.plan.sources:
            if source.matching.outcomes[:1] in ((), (old,)):
                sources = with_outcome(sources, source.name, outcome, replacing=old.name if old else "")
        self.session.edit(sources=sources)

    def _set_study(self, name: str) -> None:
        """The studies that were named belong to the old column."""
        plan = self.session.plan
        self.session.edit(
            sources=tuple(source.replace(study_column=name) for source in plan.sources),
            develop=plan.develop.replace(excluded_studies=()),
            strategies=plan.strategies.replace(neighbours={}),
        )

    def _set_predictors(self, predictors: tuple[Predictor, ...]) -> None:
        names = {each.name for each in predictors}
        pairs = tuple(pair for pair in self.session.plan.develop.interactions if names.issuperset(pair))
        self._edit(predictors=predictors, interactions=pairs)

    def _interact(self, pair: tuple[str, ...], *, wanted: bool) -> None:
        others = tuple(each for each in self.session.plan.develop.interactions if set(each) != set(pair))
        self._edit(interactions=(*others, pair) if wanted else others)
