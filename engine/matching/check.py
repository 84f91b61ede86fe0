"""The state of the whole matching: every outcome and variable in every source, and every model in every data set."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

import numpy as np

from ..core.arrays import Bools, is_missing
from ..core.findings import Answers, Choice, Finding
from ..core.lazy import lazy
from ..core.progress import Progress
from ..core.words import counted, folded
from ..data.table import Table
from ..models.model import Model
from . import describe
from .dataset import DataSet, MatchedOutcome, needs_of
from .levels import level_counts
from .needs import Need
from .notes import Notes, distinct
from .outcome import UNKNOWN
from .outcome_choice import outcome_called, outcomes_for
from .patients import Patients
from .record import MatchRecord
from .spec import Source, by_dataset
from .variable import Matched

CellState: TypeAlias = Literal["ok", "warning", "question", "error", "skipped"]

# The name under which bare predictors stand, in place of a model's.
NO_MODEL = ""


@dataclass(eq=False)
class Row:
    key: str
    kind: Literal["outcome", "variable", "eligibility"]
    heading: str
    models: list[str] = field(default_factory=list)
    needs: list[Need] = field(default_factory=list)
    """They differ only in what does not change the match, such as the plausible range."""
    wanted: str = ""
    """The models' name for the outcome."""
    about_blanks: str = ""
    """For a variable whose blanks are not all missing values."""


@dataclass(eq=False)
class Cell:
    row: Row
    patients: Patients
    notes: Sequence[Notes]
    variable: Matched | None = None
    outcome: MatchedOutcome | None = None
    outcome_name: str | None = None
    moot: bool = False
    """Every model that needs it has fallen out of this data set for another reason."""

    @property
    def source(self) -> Source:
        return self.patients.source

    @lazy
    def findings(self) -> tuple[Finding, ...]:
        return tuple(distinct(finding for notes in self.notes for finding in notes.findings))

    @property
    def answered(self) -> dict[Finding, Choice]:
        return {question: choice for notes in self.notes for question, choice in notes.answered.items()}

    @lazy
    def problem(self) -> Finding | None:
        return next((finding for finding in self.findings if finding.blocks), None)

    @property
    def absent(self) -> bool:
        if self.outcome and self.outcome.match:
            return not self.outcome.match.collected
        return bool(self.variable and self.variable.absent)

    @property
    def state(self) -> CellState:
        if self.absent or (self.problem and self.moot):
            return "skipped"
        if self.problem:
            return "error" if self.problem.severity == "error" else "question"
        return "warning" if any(finding.severity == "warning" for finding in self.findings) else "ok"

    @lazy
    def text(self) -> str:
        if self.absent:
            return describe.NOT_COLLECTED
        if self.problem:
            return "Not needed" if self.moot else describe.problem_in_brief(self.problem)
        if self.variable:
            return describe.variable_in_brief(self.variable)
        if self.outcome and self.outcome.match:
            return describe.outcome_in_brief(self.outcome.match, self.patients)
        rules = self.source.matching.filters
        return f"{counted(len(rules), 'rule')}: {len(self.patients):,} eligible" if rules else "Everyone"


@dataclass(frozen=True)
class PairCheck:
    """One model in one data set."""

    outcome: str | None
    outcome_collected: bool
    not_collected: tuple[str, ...]
    """The variables that no source has."""
    findings: tuple[Finding, ...]
    """Open questions and errors."""
    longest_follow_up_days: float | None
    """Infinite where nobody is event-free at the end, and None for a yes-or-no outcome."""
    missing: Mapping[str, Mapping[str, float]]
    """For each variable, the share missing in each study, among patients whose outcome is known."""


class MatchCheck:
    """It never raises: whatever is wrong is a finding in its cell."""

    def __init__(
        self,
        datasets: Sequence[DataSet],
        models: Sequence[Model],
        predictors: Sequence[str],
        ruled_out: Collection[tuple[str, str]],
    ) -> None:
        self._ruled_out = ruled_out
        self.datasets = {data.name: data for data in datasets}
        self.models = {model.name: model for model in models}
        self.sources = [source for data in datasets for source in data.sources]
        self.needs = {model.name: needs_of(model, self.sources) for model in models}
        if predictors or not models:
            self.needs[NO_MODEL] = tuple(Need(name) for name in predictors)
        self.outcomes = {
            data.name: {NO_MODEL: outcome_called(data.sources, "")} | outcomes_for(data.sources, models)
            for data in datasets
        }
        self.rows: list[Row] = []
        self.cells: dict[tuple[str, str], Cell] = {}
        """By the row's key and the source's name."""
        self._missing: dict[tuple[str, str, str | None], dict[str, float]] = {}

    @property
    def problems(self) -> list[Cell]:
        """Source by source, from the top."""
        cells = (self.cells[row.key, source.name] for source in self.sources for row in self.rows)
        return [cell for cell in cells if cell.state in ("question", "error")]

    def is_ready(self, model: str, dataset: str, normal: Collection[str] = ()) -> bool:
        """`normal` names the variables whose blanks have a value."""
        data = self.datasets[dataset]
        if self._falls_out(model, data) or self._blocking(model, data):
            return False
        optional = [each.name for each in self.models[model].optional_variables] if model in self.models else []
        excused = set(map(folded, (*optional, *normal)))
        needed = (need for need in self.needs[model] if folded(need.name) not in excused)
        variables = (zip(data.variable(need), data.patients, strict=True) for need in needed)
        return not any(all(_gaps(*each).all() for each in sources) for sources in variables)

    def pair(self, model: str, dataset: str) -> PairCheck:
        data, name = self.datasets[dataset], self.outcomes[dataset][model]
        found, blocking = data.outcome(name), self._blocking(model, data)
        times = [
            each.outcome.known_until
            for each in found
            if each.outcome and each.outcome.days is not None and not each.outcome.within
        ]
        return PairCheck(
            outcome=name,
            outcome_collected=any(not each.match or each.match.collected for each in found),
            not_collected=self._not_collected(model, data),
            findings=blocking,
            longest_follow_up_days=max(times) if times and all(each.outcome for each in found) else None,
            missing={} if blocking else {need.title: self._shares(need, data, name) for need in self.needs[model]},
        )

    def records(self) -> tuple[MatchRecord, ...]:
        cells = (self.cells[row.key, source.name] for source in self.sources for row in self.rows)
        return tuple(record for cell in cells for record in _records(cell))

    def fill(self, progress: Progress) -> None:
        rows: dict[str, Row] = {}
        for model in self.needs:
            wanted = self.models[model].outcome.strip() if model in self.models else ""
            key, heading = f"outcome\n{folded(wanted)}", f"Outcome: {wanted}" if wanted else "Outcome"
            rows.setdefault(key, Row(key, "outcome", heading, wanted=wanted)).models.append(model)
        for (model, needs), _ in progress.part(0, 0.9).each(list(self.needs.items())):
            for need in self._with_ingredients(model, needs):
                row = rows.setdefault(need.key, Row(need.key, "variable", need.heading))
                if model not in row.models:
                    row.models.append(model)
                if need not in row.needs:
                    row.needs.append(need)
        for row in (row for row in rows.values() if row.needs):
            users = [self.models[model] for model in row.models if model in self.models]
            row.about_blanks = describe.blanks_in_words(row.needs[0].name, users)
        self.rows = [*rows.values(), Row("eligibility", "eligibility", "Eligibility", list(self.needs))]
        for data, _ in progress.part(0.9, 1).each(list(self.datasets.values())):
            out = {model for model in self.needs if self._falls_out(model, data)}
            for cell in (cell for row in self.rows for cell in self._cells(row, data)):
                cell.moot = out.issuperset(cell.row.models) or self._is_idle_ingredient(cell, data)
                self.cells[cell.row.key, cell.source.name] = cell

    def _with_ingredients(self, model: str, needs: Sequence[Need]) -> Iterator[Need]:
        for need in needs:
            yield need
            for data in self.datasets.values():
                for matched in data.variable(need, self.outcomes[data.name][model]):
                    yield from (each.need for each in matched.ingredients)

    def _is_idle_ingredient(self, cell: Cell, data: DataSet) -> bool:
        """One source may work out BMI from weight while another has it in a column."""
        if cell.row.kind != "variable" or not cell.problem:
            return False
        at = data.patients.index(cell.patients)
        own = (data.variable(need)[at] for model in cell.row.models for need in self.needs[model])
        return not any(each.need.key == cell.row.key for matched in own for each in (matched, *matched.ingredients))

    def _cells(self, row: Row, data: DataSet) -> Iterator[Cell]:
        name = self.outcomes[data.name][row.models[0]]
        models = [self.models[model] for model in row.models if model in self.models and row.kind == "outcome"]
        follow_up = [data.follow_up_notes(model, name) for model in models]
        for at, patients in enumerate(data.patients):
            if row.kind == "outcome":
                found = data.outcome(name)[at]
                notes = [found.notes, *(each[at] for each in follow_up)]
                yield Cell(row, patients, notes, outcome=found, outcome_name=name)
            elif row.kind == "variable":
                matched = [data.variable(need, name)[at] for need in row.needs]
                yield Cell(row, patients, [each.notes for each in matched], variable=matched[0])
            else:
                yield Cell(row, patients, [patients.table_notes, patients.filter_notes])

    def _blocking(self, model: str, data: DataSet) -> tuple[Finding, ...]:
        name = self.outcomes[data.name][model]
        notes = [notes for patients in data.patients for notes in (patients.table_notes, patients.filter_notes)]
        notes += [each.notes for each in data.outcome(name)]
        notes += data.follow_up_notes(self.models[model], name) if model in self.models else []
        matched = [each for need in self.needs[model] for each in data.variable(need, name)]
        groups = (*(each.findings for each in notes), *(each.findings for each in matched))
        return tuple(finding for findings in groups for finding in findings if finding.blocks)

    def _not_collected(self, model: str, data: DataSet) -> tuple[str, ...]:
        return tuple(need.title for need in self.needs[model] if all(each.absent for each in data.variable(need)))

    def _falls_out(self, model: str, data: DataSet) -> bool:
        if (model, data.name) in self._ruled_out:
            return True
        found = data.outcome(self.outcomes[data.name][model])
        return all(each.match and not each.match.collected for each in found) or bool(self._not_collected(model, data))

    def _shares(self, need: Need, data: DataSet, outcome: str | None) -> dict[str, float]:
        if (key := (need.key, data.name, outcome)) not in self._missing:
            shares = self._missing[key] = dict[str, float]()
            for patients, matched, found in zip(data.patients, data.variable(need), data.outcome(outcome), strict=True):
                known = found.outcome.status != UNKNOWN if found.outcome else np.ones(len(patients), dtype=bool)
                sizes, gaps = (level_counts(patients.study[rows]) for rows in (known, known & _gaps(matched, patients)))
                shares |= {
                    study: gap / size
                    for study, gap, size in zip(patients.study.levels, gaps, sizes, strict=True)
                    if size
                }
        return self._missing[key]


def check_matching(
    sources: Sequence[Source],
    tables: Sequence[Table],
    models: Sequence[Model],
    answers: Answers,
    progress: Progress,
    *,
    predictors: Sequence[str] = (),
    ruled_out: Collection[tuple[str, str]] = (),
) -> MatchCheck:
    """For any number of data sets. Each table is that of the source in its place.

    Nothing that only a model and data set in `ruled_out` need is a problem.
    """
    table_of = {source.name: table for source, table in zip(sources, tables, strict=True)}
    datasets = [
        DataSet(own, [table_of[each.name] for each in own], answers, developing=not models)
        for own in by_dataset(sources).values()
    ]
    check = MatchCheck(datasets, models, predictors, ruled_out)
    check.fill(progress)
    return check


def _gaps(matched: Matched, patients: Patients) -> Bools:
    return is_missing(matched.reading.values) if matched.reading else np.ones(len(patients), dtype=bool)


def _records(cell: Cell) -> Iterator[MatchRecord]:
    patients = cell.patients

    def record(taken_from: str, treatment: str = "", missing: int | None = None) -> MatchRecord:
        return MatchRecord(
            dataset=cell.source.dataset,
            source=cell.source.name,
            needed=cell.row.heading,
            models=() if cell.row.kind == "eligibility" else tuple(filter(None, cell.row.models)),
            taken_from=taken_from,
            treatment=treatment,
            patients=len(patients),
            missing=missing,
        )

    if cell.problem:
        yield from () if cell.moot else [record("Not settled", cell.problem.message)]
    elif matched := cell.variable:
        blanks = int(_gaps(matched, patients).sum())
        treatment = describe.variable_treatment(matched, patients, cell.row.about_blanks if blanks else "")
        yield record(describe.variable_columns(matched), treatment, blanks)
    elif (found := cell.outcome) and found.match and found.outcome:
        treatment = describe.outcome_treatment(found.match, patients, found.notes)
        yield record(describe.outcome_columns(found.match), treatment, found.outcome.count(UNKNOWN))
    elif cell.row.kind == "eligibility":
        for each in patients.screened:
            treatment = (
                f"{counted(each.failed, 'patient')} did not meet the rule “{each.rule.label or each.rule.formula}”"
            )
            yield record(each.rule.formula, treatment, each.unknown)
