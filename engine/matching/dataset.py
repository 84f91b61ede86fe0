"""The sources of one data set, read together."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace
from itertools import combinations

from ..core.arrays import Categories
from ..core.findings import Answers
from ..core.words import counted, quoted
from ..data.table import Table
from ..formula.evaluation import level_key
from ..models.model import Model
from .levels import BLANK
from .measuring import KEEP
from .needs import OTHER, Need, need_of
from .notes import Notes
from .outcome import Outcome, read_outcome
from .patients import Patients
from .spec import OutcomeMatch, Source
from .spread import commonest_unit, odd_ones, overall
from .steps import Recode, made
from .timing import check_timing
from .variable import Matched, read_variable


@dataclass(frozen=True, eq=False)
class MatchedOutcome:
    match: OutcomeMatch | None
    notes: Notes
    outcome: Outcome | None = None


def needs_of(model: Model, sources: Sequence[Source]) -> tuple[Need, ...]:
    alone = {
        match.name.casefold() for source in sources for match in source.matching.variables if match.model == model.name
    }
    return tuple(need_of(model, variable, alone=variable.name.casefold() in alone) for variable in model.variables)


class DataSet:
    """Reads each outcome and variable once, however many models need it. Every list has one item for each source."""

    def __init__(
        self, sources: Sequence[Source], tables: Sequence[Table], answers: Answers, *, developing: bool
    ) -> None:
        self._developing = developing
        self.sources = tuple(sources)
        self.name = sources[0].dataset
        self.patients = [
            Patients(source, table, answers, sole=len(sources) == 1)
            for source, table in zip(sources, tables, strict=True)
        ]
        self._outcomes: dict[str | None, list[MatchedOutcome]] = {}
        self._variables: dict[Need, list[Matched]] = {}
        self._in_one: dict[tuple[Need, Patients], Matched] = {}

    def imputation(self, number: int) -> "DataSet":
        """The same patients and outcomes, as one of the files' imputations completed their variables."""
        completed = copy(self)
        completed.patients = [patients.imputation(number) for patients in self.patients]
        completed._variables, completed._in_one = {}, {}
        return completed

    def outcome(self, name: str | None) -> list[MatchedOutcome]:
        if name not in self._outcomes:
            read = [_outcome(patients, name) for patients in self.patients]
            found = self._outcomes[name] = _cut_where_needed(read, can_weigh=not self._developing)
            known = [each for each in found if each.outcome and each.match and each.match.collected]
            timed = any(each.outcome and each.outcome.days is not None for each in known)
            for each in (each for each in known if timed and each.outcome and each.outcome.days is None):
                message = "the data set's other files have follow-up times. Give this one its own, or remove theirs."
                each.notes.add("question", "some-times", name or "", message, option="--time")
        return self._outcomes[name]

    def variable(self, need: Need, outcome: str | None = None) -> list[Matched]:
        if need not in self._variables:
            outcomes = self.outcome(outcome) if need.kind == "risk" else None
            self._variables[need] = found = [
                self._read(need, patients, outcomes[at].outcome if outcomes else None)
                for at, patients in enumerate(self.patients)
            ]
            if len(found) > 1 and need.kind in ("number", "any"):
                self._compare_numbers(need, found)
                _compare_levels(need, found)
            if OTHER in need.targets:
                _name_the_reference(need, found)
        return self._variables[need]

    def follow_up_notes(self, model: Model, name: str | None) -> list[Notes]:
        """Whether the outcome is of the kind that the model predicts."""
        all_notes = [patients.notes() for patients in self.patients]
        for notes, found, patients in zip(all_notes, self.outcome(name), self.patients, strict=True):
            if found.match and found.match.collected and found.outcome:
                check_timing(model, found.match, found.outcome, patients.table, notes)
        return all_notes

    def _read(self, need: Need, patients: Patients, outcome: Outcome | None = None) -> Matched:
        if (need, patients) not in self._in_one:
            self._in_one[need, patients] = read_variable(
                need, patients, lambda part: self._read(part, patients), outcome
            )
        return self._in_one[need, patients]

    def _compare_numbers(self, need: Need, found: Sequence[Matched]) -> None:
        """Where no expected range has vouched for each file, the files are held against one another."""
        if need.own_unit and need.typical(need.own_unit):
            return
        by_spread = {
            spread: matched
            for matched, patients in zip(found, self.patients, strict=True)
            if matched.reading and matched.match.how != "fixed"
            if not isinstance(values := matched.reading.values, Categories)
            if (spread := overall(values[patients.sample], patients.source.name))
        }
        for spread in odd_ones(need, commonest_unit(need, list(by_spread)), list(by_spread)):
            matched = by_spread[spread]
            message = f"the values of {need.title} are unlike those in the data set's other files. Check their unit."
            matched.notes.ask("file-unit", f"{matched.match.column}/{need.name}", message, KEEP)


def _outcome(patients: Patients, name: str | None) -> MatchedOutcome:
    notes = patients.notes()
    match = patients.source.matching.outcome(name) if name is not None else None
    if match is None:
        which = f"the outcome {quoted(name)}" if name else "the outcome"
        notes.add("question", "no-outcome", name or "outcome", f"choose the column of {which}.", option="--outcome")
        return MatchedOutcome(None, notes)
    return MatchedOutcome(match, notes, read_outcome(patients, match, notes))


def _cut_where_needed(found: list[MatchedOutcome], *, can_weigh: bool) -> list[MatchedOutcome]:
    """An outcome within some time keeps its follow-up while anyone was lost, for the analysis to allow for them."""
    spans = {each.match.within for each in found if each.match and each.match.collected}
    if can_weigh and len(spans) == 1 and any(each.outcome and each.outcome.lost.any() for each in found):
        return found
    for each in found:
        if each.match and each.outcome and (lost := int(each.outcome.lost.sum())):
            remedy = 'give every file the same "Within"' if can_weigh else 'clear "Within", for a model over time'
            message = (
                f"leaving out the {counted(lost, 'patient')} lost before {each.match.within} would overstate the event "
                f"rate. To allow for them, {remedy}."
            )
            about = f"{each.match.name}/{each.match.within}"
            each.notes.ask("lost-early", about, message, {"leave-out": "Leave them out all the same"})
    return [
        replace(each, outcome=each.outcome.yes_or_no()) if each.outcome and each.outcome.within else each
        for each in found
    ]


def _name_the_reference(need: Need, found: Sequence[Matched]) -> None:
    """Where a model tests only for "female" and the one other value is "male", results should say so."""
    readings = [each.reading for each in found if each.reading]
    steps = [reading.step for reading in readings if isinstance(reading.step, Recode)]
    others = {level_key(value): value for step in steps for value, target in step.pairs if target == OTHER}
    if len(steps) < len(readings) or len(others) != 1 or others.keys() & map(level_key, (BLANK, *need.tested)):
        return
    (name,) = others.values()
    for each in found:
        if each.reading and isinstance(step := each.reading.step, Recode):
            pairs = tuple((value, name if target == OTHER else target) for value, target in step.pairs)
            each.reading = made(need.name, Recode(pairs, (*need.tested, name)), *each.reading.inputs)


def _compare_levels(need: Need, found: Sequence[Matched]) -> None:
    """With no model to set the levels, the files must agree among themselves."""
    read = [each for each in found if each.reading and (each.levels is None or each.levels.levels)]
    for one, other in combinations(read if need.kind == "any" else (), 2):
        values = [each.reading.values for each in (one, other) if each.reading]
        levels = [set(map(level_key, each.levels)) for each in values if isinstance(each, Categories)]
        message = f"{need.title} is coded differently in the data set's other files. Recode it by a formula."
        if len(levels) == 1:
            other.notes.add("question", "file-coding", need.name, message)
        elif levels and not levels[0] & levels[1]:
            other.notes.ask("file-coding", need.name, message, {"keep": "They are different categories"})
