"""Choosing the columns that help to impute, and the variables whose blanks are not imputed but taken as normal."""

from functools import partial

from PySide6.QtWidgets import QWidget

from engine.analysis.develop.sample import reserved_columns
from engine.analysis.plan import Plan
from engine.core.progress import Progress
from engine.core.words import folded
from engine.data.store import TableStore
from engine.matching.spec import by_dataset
from gui.pages.analysis.chosen import ChosenVariables
from gui.pages.page import SessionPanel
from gui.state import Session
from gui.tasks import Tasks
from gui.widgets.editors import ChoiceBox, TextEdit
from gui.widgets.layout import Card

_AUXILIARY_HINT = (
    "The predictors, the outcome and the study are always used. Add any other column that says something about a "
    "missing value, such as weight where BMI is missing. It enters no model."
)
_NORMAL_HINT = (
    "If a test is done only when something seems wrong, a blank can count as normal, as it does when a score is used "
    "at the bedside. Give that value in the model’s unit. Such blanks are not imputed."
)


def _auxiliary_candidates(plan: Plan, tables: TableStore, progress: Progress) -> dict[str, str]:
    """The columns that every data set has, and that the analysis does not use already."""
    used = reserved_columns(plan.sources)
    if plan.job == "develop":
        used |= {folded(predictor.name) for predictor in plan.develop.predictors}
    else:
        used |= {folded(variable.name) for model in plan.models for variable in model.variables}
    found = [
        {
            folded(each.name): each.name
            for source in sources
            for each in tables.load(source.table, plan.answers, progress).columns
            if each.kind != "date"
        }
        for sources in by_dataset(plan.sources).values()
    ]
    shared = (name for own in found[:1] for key, name in own.items() if all(key in other for other in found))
    return {name: name for name in shared if folded(name) not in used}


class BlanksPanel(SessionPanel):
    def __init__(self, session: Session, tasks: Tasks) -> None:
        super().__init__(session, tasks)
        self._columns: dict[str, str] = {}
        self._auxiliary = ChosenVariables("Column that helps to impute", "Add column", lambda _: QWidget())
        self._auxiliary.added.connect(self._add_column)
        self._auxiliary.removed.connect(self._remove_column)
        self._normal = ChosenVariables("Variable whose blanks are normal", "Add normal value", self._value_edit)
        self._normal.added.connect(partial(self._set_normal, value=""))
        self._normal.removed.connect(self._remove_normal)
        self._auxiliary_card = Card("Columns that help to impute", self._auxiliary, hint=_AUXILIARY_HINT)
        self._normal_card = Card("Blanks that mean normal", self._normal, hint=_NORMAL_HINT)
        self.body.addWidget(self._auxiliary_card)
        self.body.addWidget(self._normal_card)

    def refresh(self) -> None:
        plan = self.session.plan
        self._auxiliary_card.setVisible(plan.options.missing == "impute")
        self._normal_card.setVisible(plan.job == "validate")
        work = partial(_auxiliary_candidates, plan, self.session.tables)
        # A file that cannot be read is explained on the Data page.
        self.tasks.start("auxiliary candidates", work, self._offer_columns, lambda _: self._offer_columns({}))
        self._offer_columns(self._columns)
        variables = {folded(each.name): each for model in plan.models for each in model.variables}.values()
        words = {each.name: f"{each.title} ({each.unit})" if each.unit else each.title for each in variables}
        self._normal.show_chosen(plan.options.normal_values, words)
        for name, value in plan.options.normal_values.items():
            self._normal.editors[name].set_value(value)

    def _offer_columns(self, columns: dict[str, str]) -> None:
        self._columns = columns
        self._auxiliary.show_chosen(self.session.plan.options.auxiliary, columns)

    def _add_column(self, name: str) -> None:
        self.session.edit_options(auxiliary=tuple(dict.fromkeys((*self.session.plan.options.auxiliary, name))))

    def _remove_column(self, name: str) -> None:
        self.session.edit_options(auxiliary=tuple(each for each in self.session.plan.options.auxiliary if each != name))

    def _value_edit(self, name: str) -> ChoiceBox[str] | TextEdit:
        variable = next(filter(None, (model.variable(name) for model in self.session.plan.models)), None)
        levels = () if variable is None else ("no", "yes") if variable.kind == "binary" else variable.levels
        editor = ChoiceBox[str]((level, level) for level in levels) if levels else TextEdit("Its normal value")
        editor.setAccessibleName(f"Normal value of {name}")
        editor.setFixedWidth(220)
        editor.edited.connect(partial(self._set_normal, name))
        return editor

    def _set_normal(self, name: str, value: str) -> None:
        self.session.edit_options(normal_values=self.session.plan.options.normal_values | {name: value})

    def _remove_normal(self, name: str) -> None:
        values = self.session.plan.options.normal_values
        self.session.edit_options(normal_values={each: value for each, value in values.items() if each != name})
