"""The eligible patients of one source, with their studies."""

from copy import copy
from dataclasses import dataclass

import numpy as np

from ..core.arrays import Bools, Categories, Floats, Ints, Values, is_missing
from ..core.findings import Answers
from ..core.lazy import lazy
from ..core.words import listed, quoted, rows_listed
from ..data.encodings import is_unconfirmed
from ..data.table import Column, Table
from .cohort import Exclusion
from .formulas import read_formula
from .levels import few_levels, level_counts
from .needs import Need
from .notes import Notes
from .spec import Filter, Source
from .spread import commonest_unit, odd_ones, spreads

MOST_STUDIES = 5000
# With more studies than this for each patient, they are patients and not studies.
_MOST_ALONE, _FEW_STUDIES = 0.75, 10
_SAMPLED_FROM_EACH = 300
_SAMPLED_IN_ALL = 50_000


@dataclass(frozen=True)
class Screened:
    """What one eligibility rule did."""

    rule: Filter
    failed: int
    unknown: int


class Patients:
    """`sole` is whether the source is the whole of its data set."""

    def __init__(self, source: Source, table: Table, answers: Answers, *, sole: bool) -> None:
        self.source, self.table, self._answers = source, table, answers
        self.table_notes, self.filter_notes = self.notes(), self.notes()
        self.table_notes.extend(table.findings)
        self.screened: list[Screened] = []
        self._values: dict[Column, Values] = {}
        self._levels: dict[Column, Categories | None] = {}
        self._own_label = source.dataset if sole else source.name
        self._no_study = "" if sole and source.study_column else self._own_label
        self.exclusions = [
            Exclusion(study=self._no_study, reason=rows.reason, patients=len(rows.row_numbers))
            for rows in table.left_out
            if len(rows.row_numbers)
        ]
        studies = self._studies(sole)
        kept = np.ones(len(table), dtype=bool)
        for rule in source.matching.filters:
            self._apply(rule, studies, kept)
        self._leave_out(kept & is_missing(studies), "Study missing", studies, kept)
        self._rows = slice(None) if kept.all() else np.flatnonzero(kept)
        self.study = studies[self._rows]
        if not len(self):
            self.filter_notes.add("error", "nobody-eligible", "eligibility", "no patient is left to analyse.")

    def __len__(self) -> int:
        return len(self.study)

    @property
    def rows_read(self) -> int:
        return len(self) + sum(exclusion.patients for exclusion in self.exclusions)

    def imputation(self, number: int) -> "Patients":
        """The same patients, as one of the file's imputations completed them."""
        completed = copy(self)
        completed.table, completed._values, completed._levels = self.table.imputation(number), {}, {}
        return completed

    def notes(self) -> Notes:
        return Notes(self.source.name, self._answers)

    def column(self, name: str, purpose: str, notes: Notes, *, option: str = "") -> Column | None:
        """Taking a column brings along whatever was asked about reading it."""
        column = self.table.find(name) if name else None
        if column is None:
            cause = f"there is no column called {quoted(name)} for" if name else "no column has been chosen for"
            self.ask_for_column("no-column", name or purpose, f"{cause} {purpose}. Choose one.", notes, option)
        else:
            notes.extend(column.findings)
        return column

    def ask_for_column(self, code: str, about: str, message: str, notes: Notes, option: str) -> None:
        """A heading that was read in the wrong encoding matches no name."""
        doubt = next(filter(is_unconfirmed, self.table.findings), None)
        if doubt and not all(column.name.isascii() for column in self.table.columns):
            message, option = f"{message} {doubt.message}", " or ".join(filter(None, (doubt.option, option)))
        notes.add("question", code, about, message, option=option)

    def values(self, column: Column) -> Values:
        if column not in self._values:
            self._values[column] = column.values[self._rows]
        return self._values[column]

    def levels(self, column: Column) -> Categories | None:
        """None where the column has too many different values."""
        if column not in self._levels:
            self._levels[column] = few_levels(self.values(column))
        return self._levels[column]

    def dates(self, name: str, purpose: str, notes: Notes) -> Floats | None:
        column = self.column(name, purpose, notes)
        if column is None:
            return None
        values = self.values(column)
        if column.kind == "date" and not isinstance(values, Categories):
            return values
        if is_missing(values).all():
            return np.full(len(self), np.nan)
        message = f"{quoted(column.name)} was not read as dates. Choose another column for {purpose}, or set its type."
        notes.add("error", "not-dates", column.name, message)
        return None

    @lazy
    def row_numbers(self) -> Ints:
        return self.table.row_numbers[self._rows]

    def rows_in_words(self, chosen: Bools) -> str:
        return rows_listed(self.row_numbers[chosen])

    @lazy
    def sample(self) -> Ints:
        """Rows spread evenly through every study, enough to judge each study's values by."""
        order = np.argsort(self.study.codes.astype(np.int16), kind="stable")
        studies = np.split(order, np.cumsum(level_counts(self.study))[:-1])
        return np.concatenate([rows[:: len(rows) // _SAMPLED_FROM_EACH + 1] for rows in studies])

    def count_by_study(self, chosen: Bools, reason: str, studies: Categories | None = None) -> list[Exclusion]:
        among = (self.study if studies is None else studies)[chosen]
        counts = [*zip(among.levels, level_counts(among), strict=True), (self._no_study, int(is_missing(among).sum()))]
        return [Exclusion(study=study, reason=reason, patients=count) for study, count in counts if count]

    def _studies(self, sole: bool) -> Categories:
        name = self.source.study_column
        column = self.column(name, "the study", self.table_notes, option="--study") if name else None
        if column:
            studies = few_levels(column.values, MOST_STUDIES)
            known = np.count_nonzero(~is_missing(column.values))
            if studies is not None and len(studies.levels) <= max(_MOST_ALONE * known, _FEW_STUDIES):
                # Centre 1 of one file is seldom centre 1 of another.
                prefix = "" if sole else f"{self.source.name}: "
                return Categories(studies.codes, tuple(prefix + level for level in studies.levels))
            cause = f"over {MOST_STUDIES:,} different values"
            if studies is not None:
                cause = "another value in nearly every row, so it may identify patients, and results would print it"
            message = f"{quoted(name)} has {cause}. As the study column, choose that of the centre, or none."
            self.table_notes.add("error", "too-many-studies", name, message, option="--study")
        return Categories(np.zeros(len(self.table), dtype=np.int32), (self._own_label,))

    def _apply(self, rule: Filter, studies: Categories, kept: Bools) -> None:
        read = read_formula(rule.formula, self.table, self.filter_notes)
        if read is None:
            return
        formula, columns = read
        for column in columns.values():
            self._ask_about_centres(column, studies, rule)
        holds = formula.evaluate({name: column.values for name, column in columns.items()})
        if isinstance(holds, Categories) or ((holds != 0) & (holds != 1) & ~np.isnan(holds)).any():
            message = f"the rule {quoted(rule.formula)} must be true or false for each patient, as in age >= 18."
            self.filter_notes.add("error", "bad-formula", rule.formula, message)
            return
        words = f"the rule “{rule.label or rule.formula}”"
        failed = self._leave_out(kept & (holds == 0), f"Did not meet {words}", studies, kept)
        unknown = self._leave_out(kept & np.isnan(holds), f"Not known to meet {words}", studies, kept)
        self.screened.append(Screened(rule, failed, unknown))

    def _ask_about_centres(self, column: Column, studies: Categories, rule: Filter) -> None:
        """A rule sees the file's own numbers, so one cut-off cannot serve centres in two units."""
        if column.kind != "number" or isinstance(column.values, Categories) or len(studies.levels) < 2:
            return
        rows = np.flatnonzero(~is_missing(studies))[:: len(studies) // _SAMPLED_IN_ALL + 1]
        need, by_study = Need(column.name, label=column.label), spreads(column.values[rows], studies[rows])
        if odd := [quoted(each.study) for each in odd_ones(need, commonest_unit(need, by_study), by_study)]:
            message = (
                f"{quoted(column.name)} seems to be in another unit in {listed(odd, most=3)}, and the rule "
                f"{quoted(rule.formula)} takes it as the file has it. Give each centre its own cut-off with IF."
            )
            self.filter_notes.ask("centre-unit", f"{column.name}/rule", message, {"keep": "The rule is right as it is"})

    def _leave_out(self, chosen: Bools, reason: str, studies: Categories, kept: Bools) -> int:
        self.exclusions += self.count_by_study(chosen, reason, studies)
        kept &= ~chosen
        return int(chosen.sum())
