"""A prediction model: published, updated or newly developed."""

from collections.abc import Iterator
from typing import Literal, Self, TypeAlias

from pydantic import Field, model_validator

from ..core.duration import Duration
from ..core.frozen import Frozen
from ..core.words import range_in_words
from ..formula.language import Formula, number_text, parse, quote_name
from .bands import band_conditions
from .parts import Equation, PointsTable, Recalibration, RiskRow, Term

Form: TypeAlias = Literal["logistic", "cox", "fine_gray", "cause_specific", "score", "tree", "risk"]
OutcomeKind: TypeAlias = Literal["binary", "time_to_event", "either"]
VariableKind: TypeAlias = Literal["number", "binary", "category", "risk"]

FORM_LABELS: dict[Form, str] = {
    "logistic": "Logistic",
    "cox": "Cox",
    "score": "Points score",
    "tree": "Tree",
    "fine_gray": "Fine-Gray",
    "cause_specific": "Cause-specific",
    "risk": "Ready-made risk",
}
HAZARD_FORMS: tuple[Form, ...] = ("cox", "fine_gray", "cause_specific")

# In a final risk formula, these stand for what has been computed so far.
RISK_NAME = "risk"
INDEX_NAMES = ("lp", "score", "points")


class Variable(Frozen):
    """A category's values are `Categories`. The others' are numbers: 1 or 0 if binary, from 0 to 1 if a risk."""

    name: str
    label: str = ""
    kind: VariableKind = "number"
    unit: str = ""
    levels: tuple[str, ...] = ()
    """Every level, the reference included. Empty where the sheet does not list them: see `Model.tested_levels`."""
    lowest: float | None = None
    highest: float | None = None
    """The plausible range."""
    derivation_mean: float | None = None
    inferred: bool = False
    """The sheet did not describe it, so its kind comes from the terms: a "number" may well be a yes or no."""

    @property
    def title(self) -> str:
        return self.label or self.name

    def is_plausible(self, value: float) -> bool:
        return (self.lowest is None or value >= self.lowest) and (self.highest is None or value <= self.highest)

    @property
    def range_text(self) -> str:
        return range_in_words(self.lowest, self.highest)


class Derivation(Frozen):
    cohort_type: str = ""
    size: int | None = None
    events: int | None = None
    rate: float | None = None
    events_per_variable: float | None = None
    selection: str = ""
    c: float | None = None
    earlier_validations: str = ""

    @property
    def event_rate(self) -> float | None:
        """As stated, or else from the counts."""
        if self.rate is None and self.size and self.events:
            return self.events / self.size
        return self.rate


class RiskGroup(Frozen):
    name: str
    lowest: float
    """The risk at which it starts. It ends where the next starts."""


class WorkedExample(Frozen):
    """A patient from the paper, with the risk or the score (points, or linear predictor) that the paper gives."""

    name: str = ""
    values: tuple[tuple[str, float | str], ...]
    risk: float | None = None
    score: float | None = None


class Model(Frozen):
    """Risk comes in steps: the equation's linear predictor, the form's risk, any final risk, any recalibrations."""

    name: str
    form: Form
    equations: tuple[Equation, ...] = Field(default=(Equation(),), min_length=1)
    """One for each stratum and cause. A ready-made risk is its equation's one term."""
    tables: tuple[PointsTable, ...] = ()
    risks: tuple[RiskRow, ...] = ()
    """A score's risk table, or a tree's leaves."""
    recalibrations: tuple[Recalibration, ...] = ()
    horizon: Duration | None = None
    stated_outcome_kind: OutcomeKind = "either"
    """For a score, tree or ready-made risk. Read `outcome_kind`."""
    stated_incidence: bool = False
    """For the same forms. Read `predicts_incidence`."""
    variables: tuple[Variable, ...] = ()
    """Exactly those that the formulas use: any left out are inferred, and any unused are dropped."""
    citation: str = ""
    condition: str = ""
    population: str = ""
    outcome: str = ""
    notes: str = ""
    cutoffs: tuple[float, ...] = ()
    """Risks at which the paper would act."""
    risk_groups: tuple[RiskGroup, ...] = ()
    derivation: Derivation = Field(default_factory=Derivation)
    examples: tuple[WorkedExample, ...] = ()

    @model_validator(mode="after")
    def _complete_variables(self) -> Self:
        used: dict[str, str] = {}
        for formula, reserved in self._formulas():
            for name in formula.variables:
                if name.casefold() not in reserved:
                    used.setdefault(name.casefold(), name)
        described = [v for v in self.variables if not v.inferred and used.pop(v.name.casefold(), "")]
        self.__dict__["variables"] = (*described, *self._inferred(used))
        return self

    def _formulas(self) -> Iterator[tuple[Formula, tuple[str, ...]]]:
        """Each formula, with the names in it that are not variables."""
        texts = [equation.applies_to for equation in self.equations if equation.applies_to]
        texts += [term.expression for equation in self.equations for term in equation.terms]
        for table in self.tables:
            texts += band_conditions(table.rows, table.row_bands)
            texts += band_conditions(table.columns, table.column_bands) if table.columns else ()
        texts += [leaf.when for leaf in self.risks if self.form == "tree"]
        yield from ((parse(text), ()) for text in texts)
        yield from ((parse(e.final_risk), (RISK_NAME, *INDEX_NAMES)) for e in self.equations if e.final_risk)

    def _inferred(self, names: dict[str, str]) -> Iterator[Variable]:
        kinds: dict[str, VariableKind] = {}
        for formula, _ in self._formulas() if names else ():
            kinds |= {name.casefold(): "binary" for name in formula.flags if name.casefold() not in kinds}
            kinds |= {name.casefold(): "category" for name, level in formula.level_tests if isinstance(level, str)}
            if self.form == "risk" and [formula.text] == [quote_name(name) for name in formula.variables]:
                kinds[formula.variables[0].casefold()] = "risk"
        return (Variable(name=name, kind=kinds.get(key, "number"), inferred=True) for key, name in names.items())

    def variable(self, name: str) -> Variable | None:
        return next((v for v in self.variables if v.name.casefold() == name.casefold()), None)

    def tested_levels(self, name: str) -> tuple[str | float, ...]:
        """The values that the formulas test this variable for: "female" in `sex = "female"`, 3.0 in `grade = 3`."""
        tests = (test for formula, _ in self._formulas() for test in formula.level_tests)
        return tuple(dict.fromkeys(level for variable, level in tests if variable.casefold() == name.casefold()))

    @property
    def tested_for_blanks(self) -> frozenset[str]:
        """The casefolded variables that it has its own rule for, through ISBLANK."""
        return frozenset().union(*(formula.tested_for_blanks for formula, _ in self._formulas()))

    @property
    def optional_variables(self) -> tuple[Variable, ...]:
        """Those that some patients may not need, such as the pack-years of non-smokers."""
        own = [{term.expression for term in equation.terms} for equation in self.equations]
        formulas = [formula for formula, _ in self._formulas()]
        needed = frozenset.intersection(
            *(
                frozenset().union(
                    *(f.always_needed for f in formulas if f.text in terms or not any(f.text in each for each in own))
                )
                for terms in own
            )
        )
        return tuple(variable for variable in self.variables if variable.name.casefold() not in needed)

    def tested_level_names(self, name: str) -> tuple[str, ...]:
        return tuple(level if isinstance(level, str) else number_text(level) for level in self.tested_levels(name))

    def choices(self, variable: Variable) -> tuple[str, ...]:
        """What a calculator offers for it. Empty for a number."""
        if variable.kind == "category":
            return variable.levels or (*self.tested_level_names(variable.name), "(any other)")
        return ("yes", "no") if variable.kind == "binary" else ()

    @property
    def outcome_kind(self) -> OutcomeKind:
        if self.recalibrations:
            return "binary" if self.recalibrations[-1].link == "logit" else "time_to_event"
        if self.form in HAZARD_FORMS:
            return "time_to_event"
        return "binary" if self.form == "logistic" else self.stated_outcome_kind

    @property
    def predicts_incidence(self) -> bool:
        """Whether its risk is a cumulative incidence that allows for competing events."""
        return self.form in ("fine_gray", "cause_specific") or self.stated_incidence

    @property
    def gives_risk(self) -> bool:
        """False for a score with no risk table, and for hazard ratios with no baseline."""
        if self.recalibrations or all(equation.final_risk for equation in self.equations):
            return True
        if self.form in HAZARD_FORMS:
            return all(equation.baseline for equation in self.equations)
        return self.form != "score" or bool(self.risks)


def risk_column_model(name: str) -> Model:
    """Risks that are already in the column of this name."""
    term = Term(expression=quote_name(name), coefficient=1)
    return Model(name=name, form="risk", equations=(Equation(terms=(term,)),))
