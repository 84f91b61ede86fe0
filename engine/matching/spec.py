"""What the user has said about each table: its study, its outcomes, its variables and who is eligible."""

from collections.abc import Iterable
from typing import Literal, Self, TypeAlias

from pydantic import Field, model_validator

from ..core.duration import Duration, TimeUnit
from ..core.frozen import Frozen
from ..core.words import folded
from ..data.spec import TableSpec

How: TypeAlias = Literal["column", "recipe", "age", "any", "formula", "fixed", "absent"]
Meaning: TypeAlias = Literal["event", "none", "competing", "unknown"]


class Recoding(Frozen):
    """From a column's values to one set of levels. Models that share a variable may differ in its levels."""

    levels: tuple[str, ...] = ()
    """The model's levels. Empty where it needs a number."""
    values: dict[str, str | None] = Field(default_factory=dict)
    """The level or number that each value stands for. None makes it missing."""
    cuts: tuple[float, ...] = ()
    """In place of `values`: each band but the first starts at one of these, in the column's own unit."""
    bands: tuple[str, ...] = ()
    """The level or number for each band, from the lowest."""

    def is_for(self, levels: Iterable[str]) -> bool:
        return set(map(folded, self.levels)) == set(map(folded, levels))


class Flag(Frozen):
    """One of the conditions of an "any of" variable."""

    column: str
    values: dict[str, str | None] = Field(default_factory=dict)
    """ "1" for present, "0" for absent and None for missing. Empty will do for 0/1 and yes/no columns."""


class VariableMatch(Frozen):
    """Where one variable comes from. A variable with no match takes the column of its own name."""

    name: str
    model: str = ""
    """The one model that this is for. Empty serves every model that needs the variable."""
    how: How = "column"
    """`absent` is "not collected", and `fixed` is "not collected" with one value for everyone."""
    column: str = ""
    """For `age`, the date of birth."""
    unit: str = ""
    """The confirmed unit of the column, the formula's result or the fixed value."""
    factor: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    """A custom factor, which turns the values into `unit`."""
    recodings: tuple[Recoding, ...] = ()
    proxy: bool = False
    """The variable was not collected, and this stands in for it."""
    recipe: str = ""
    on_date: str = ""
    """For `age`, the column of the date on which it is taken."""
    flags: tuple[Flag, ...] = ()
    formula: str = ""
    value: str = ""
    """For `fixed`."""

    def recoding_for(self, levels: Iterable[str]) -> Recoding | None:
        return next((recoding for recoding in self.recodings if recoding.is_for(levels)), None)

    def with_recoding(self, recoding: Recoding) -> "VariableMatch":
        others = (other for other in self.recodings if not other.is_for(recoding.levels))
        return self.replace(recodings=(*others, recoding))


class EventMatch(Frozen):
    """One kind of event: a column that says whether it happened, or a column of the dates on which it did."""

    column: str
    meanings: dict[str, Meaning] = Field(default_factory=dict)
    """What each value of a status column means. Empty will do for a 0/1 column."""
    time_column: str = ""
    """Beside a status column: the length of follow-up, or the date on which it ended."""
    time_unit: TimeUnit | None = None
    competes: bool = False
    """For a column of dates: this event prevents the outcome, and is not part of it."""


class OutcomeMatch(Frozen):
    """The first of one or more events. The sources of a data set give one outcome the same name."""

    name: str
    events: tuple[EventMatch, ...] = ()
    serves: tuple[str, ...] = ()
    """The models' own names for this outcome, where they differ from `name`."""
    collected: bool = True
    start_column: str = ""
    """The date from which follow-up runs."""
    last_contact_column: str = ""
    within: Duration | None = None
    """Makes it a yes-or-no outcome: whether the event came this soon."""


class Filter(Frozen):
    """Patients are eligible where the formula, written with the table's column names, is true."""

    formula: str
    label: str = ""


class Matching(Frozen):
    outcomes: tuple[OutcomeMatch, ...] = ()
    variables: tuple[VariableMatch, ...] = ()
    filters: tuple[Filter, ...] = ()

    def outcome(self, name: str) -> OutcomeMatch | None:
        return next((outcome for outcome in self.outcomes if folded(outcome.name) == folded(name)), None)

    def variable(self, name: str, model: str = "") -> VariableMatch | None:
        """The match made for this model alone, or else the one that all models share."""
        named = {match.model: match for match in self.variables if folded(match.name) == folded(name)}
        return named.get(model) or named.get("")

    def with_outcome(self, outcome: OutcomeMatch, replacing: str = "") -> "Matching":
        """The outcome takes the place of the one named `replacing`, or of its namesake. A new one goes last."""
        old = self.outcome(replacing or outcome.name)
        if old is None:
            return self.replace(outcomes=(*self.outcomes, outcome))
        return self.replace(outcomes=tuple(outcome if other is old else other for other in self.outcomes))

    def without_variable(self, name: str, model: str = "") -> "Matching":
        kept = (match for match in self.variables if (folded(match.name), match.model) != (folded(name), model))
        return self.replace(variables=tuple(kept))

    def with_variable(self, match: VariableMatch) -> "Matching":
        return self.replace(variables=(*self.without_variable(match.name, match.model).variables, match))


class Source(Frozen):
    """One file or sheet of patients. It is a study, or holds a column that names the studies."""

    name: str
    """Unique in a plan."""
    dataset: str
    """Sources that share this name form one data set."""
    table: TableSpec
    study_column: str = ""
    matching: Matching = Field(default_factory=Matching)

    @model_validator(mode="after")
    def _share_study_column(self) -> Self:
        if self.table.study_column != self.study_column:
            self.__dict__["table"] = self.table.replace(study_column=self.study_column)
        return self


class Subgrouping(Frozen):
    """Splits the patients by a model's variable or, where no model has that name, by a column."""

    variable: str
    cuts: tuple[float, ...] = ()
    """For a number: each subgroup but the first starts at one of these. Empty gives one for each value."""


def by_dataset(sources: Iterable[Source]) -> dict[str, tuple[Source, ...]]:
    datasets: dict[str, tuple[Source, ...]] = {}
    for source in sources:
        datasets[source.dataset] = (*datasets.get(source.dataset, ()), source)
    return datasets
