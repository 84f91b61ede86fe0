"""Likely matches, each with its reason. A unit, an event value or a numeric code is never among them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache
from math import isinf

from ..core.arrays import Categories
from ..core.findings import InputError
from ..core.progress import Progress
from ..core.words import listed
from ..data.table import Column
from ..formula.evaluation import level_key
from ..models.bands import band_interval
from .abbreviations import name_fit
from .check import Cell, MatchCheck
from .edits import new_outcome
from .level_suggestions import by_likeness, by_synonyms
from .needs import Need
from .patients import Patients
from .recipes import RECIPES
from .spec import EventMatch, OutcomeMatch, Recoding, Source, VariableMatch
from .spread import Spread, fits, likely_units, overall
from .variable import Matched, is_ingredient, level_words
from .vocabulary import Concept, concept_of, essence, words

_MOST = 3
_OUTCOME_WORDS = frozenset({"outcome", "status", "event", "endpoint", "died", "dead", "death"})
_INDEX_DATE_WORDS = frozenset({"admission", "admitted", "baseline", "index", "enrolment", "randomisation", "visit"})


@dataclass(frozen=True)
class Suggestion:
    match: VariableMatch | OutcomeMatch
    words: str
    reason: str
    sure: bool
    """Sound enough to be accepted along with others, in one click."""


class _Columns:
    """One source's columns, by what their names mean."""

    def __init__(self, patients: Patients) -> None:
        self.patients = patients
        self.by_essence: dict[str, list[Column]] = {}
        self.by_concept: dict[Concept | None, list[Column]] = {}
        for column in patients.table.columns:
            for name in {essence(column.name), essence(column.label)} - {""}:
                self.by_essence.setdefault(name, []).append(column)
            self.by_concept.setdefault(concept_of(column.name, column.label), []).append(column)
        self.spread = cache(self._spread)

    def named_for(self, need: Need) -> list[tuple[Column, str]]:
        names = {essence(need.name), essence(need.label)} - {""}
        alike = [(each, "it has the same name") for name in sorted(names) for each in self.by_essence.get(name, ())]
        if need.concept and not alike:
            reason = f"it is a usual name for {need.concept.name}"
            alike = [(each, reason) for each in self.by_concept.get(need.concept, ())]
        return [(column, reason) for column, reason in dict(alike).items() if self.could_be_a_variable(column)]

    def could_be_a_variable(self, column: Column) -> bool:
        return column.kind != "date" and (column.kind == "number" or self.patients.levels(column) is not None)

    def _spread(self, column: Column) -> Spread | None:
        values = self.patients.values(column)
        if isinstance(values, Categories) or column.kind == "date":
            return None
        return overall(values[self.patients.sample])


def suggest(check: MatchCheck, progress: Progress) -> dict[Cell, list[Suggestion]]:
    """For each cell with a problem, the best first."""
    columns_of = cache(_Columns)
    found = {}
    for cell, _ in progress.each(check.problems):
        columns, code = columns_of(cell.patients), cell.problem.code if cell.problem else ""
        if cell.row.kind == "outcome" and code == "no-outcome":
            suggestions = list(_outcomes(cell, columns, check.sources))
        elif cell.variable and code in ("unmatched-variable", "no-column") and cell.variable.match.how == "column":
            suggestions = _variables(cell.variable.need, columns, check.sources)
        elif cell.variable and code in ("unmatched-level", "absent-level"):
            suggestions = list(_recodings(cell.variable))
        else:
            suggestions = []
        if suggestions:
            found[cell] = suggestions[:_MOST]
    return found


def _variables(need: Need, columns: _Columns, sources: Sequence[Source]) -> list[Suggestion]:
    def offer(column: Column, reason: str, *, sure: bool) -> Suggestion:
        match = VariableMatch(name=need.name, model=need.model, column=column.name)
        levels = columns.patients.levels(column) if need.targets or need.inferred else None
        recoding = by_synonyms(need, levels.levels) if levels else None
        spread = columns.spread(column) if need.own_unit and need.typical(need.own_unit) else None
        if spread and not likely_units(need, spread):
            reason, sure = f"{reason}, though its values are not those expected", False
        elif spread:
            reason += ", and its values fit"
        return Suggestion(match.with_recoding(recoding) if recoding else match, column.name, reason, sure)

    named = columns.named_for(need)
    suggestions = [offer(column, reason, sure=len(named) == 1) for column, reason in named]
    for source in sources:
        match = source.matching.variable(need.name, need.model)
        sibling = source.dataset == columns.patients.source.dataset
        plain = match and match.how == "column" and not match.proxy
        if match and plain and (column := columns.patients.table.find(match.column)):
            suggestions.append(offer(column, f"it was chosen in {source.name}", sure=sibling and not named))
    suggestions += _derived(need, columns)
    if not suggestions:
        suggestions = [offer(column, reason, sure=False) for column, reason in _faint_likenesses(need, columns)]
    distinct: dict[str, Suggestion] = {}
    for suggestion in suggestions:
        distinct.setdefault(suggestion.words, suggestion)
    return sorted(distinct.values(), key=lambda suggestion: not suggestion.sure)


def _faint_likenesses(need: Need, columns: _Columns) -> Iterator[tuple[Column, str]]:
    name = essence(need.name)
    close = get_close_matches(name, columns.by_essence, _MOST, 0.75)
    close += [
        other for other in columns.by_essence if min(len(name), len(other)) > 3 and (name in other or other in name)
    ]
    close += [other for other in columns.by_essence if name_fit(other, need.title) == 1]
    for column in (column for other in close for column in columns.by_essence[other]):
        if columns.could_be_a_variable(column):
            yield column, "its name is alike"
    unnamed = columns.by_concept.get(None, [])
    if need.kind == "category":
        wanted = set(map(level_key, need.levels or need.tested))
        for column in unnamed:
            if isinstance(column.values, Categories) and wanted <= set(map(level_key, column.values.levels[:50])):
                yield column, "it holds the model's levels"
    elif need.concept and need.own_unit and need.concept.typical:
        fitting = [each for each in unnamed if (spread := columns.spread(each)) and fits(need, need.own_unit, spread)]
        if len(fitting) == 1:
            yield fitting[0], "no other unnamed column is in the expected range"


def _derived(need: Need, columns: _Columns) -> Iterator[Suggestion]:
    concept, blank = need.concept.name if need.concept else "", VariableMatch(name=need.name, model=need.model)
    recipes = {key: recipe for key, recipe in RECIPES.items() if recipe.gives == concept and not is_ingredient(need)}
    for key, recipe in recipes.items():
        matching = columns.patients.source.matching
        if all(matching.variable(each.name) or columns.named_for(each) for each in recipe.ingredients):
            reason = f"it can be worked out from {listed(each.name for each in recipe.ingredients)}"
            yield Suggestion(blank.replace(how="recipe", recipe=key), recipe.label, reason, sure=len(recipes) == 1)
    births = [each for each in columns.by_concept.get(concept_of("date of birth"), ()) if each.kind == "date"]
    if concept == "age" and len(births) == 1:
        starts = {outcome.start_column for outcome in columns.patients.source.matching.outcomes}
        for column in columns.patients.table.columns:
            if column.kind == "date" and (column.name in starts or _INDEX_DATE_WORDS & {*words(column.name)}):
                match = blank.replace(how="age", column=births[0].name, on_date=column.name)
                reason = "it can be worked out from the date of birth"
                yield Suggestion(match, f"{births[0].name} to {column.name}", reason, sure=column.name in starts)


def _recodings(matched: Matched) -> Iterator[Suggestion]:
    need, match = matched.need, matched.match
    if matched.levels is None or (matched.recoding and matched.recoding.cuts):
        return
    values = matched.levels.levels
    recoding, reason = by_synonyms(need, values), "the words mean the same"
    sure = recoding is not None
    if alike := by_likeness(need, values):
        recoding, reason, sure = alike, "the words are alike", False
    if recoding is None and not need.targets:
        recoding, reason = _band_middles(values), "each band takes a value inside it, which is footnoted"
    if recoding and matched.recoding:
        is_new = recoding.values.keys() - matched.recoding.values.keys()
        recoding = recoding.replace(values=recoding.values | matched.recoding.values) if is_new else None
    if recoding:
        pairs = (f"{value} → {level_words(need, target)}" for value, target in recoding.values.items())
        yield Suggestion(match.with_recoding(recoding), listed(pairs, most=6), reason, sure=sure)


def _band_middles(bands: Sequence[str]) -> Recoding | None:
    try:
        intervals = [band_interval(band) for band in bands]
    except InputError:
        return None
    values: dict[str, str | None] = {}
    for band, interval in zip(bands, intervals, strict=True):
        if interval is None:
            return None
        low, high = interval.low, interval.high
        inside = high - abs(high) / 4 if isinf(low) else low + abs(low) / 4 if isinf(high) else (low + high) / 2
        if inside == 0 and low != high:
            return None
        values[band] = f"{inside:.6g}"
    return Recoding(values=values)


def _outcomes(cell: Cell, columns: _Columns, sources: Sequence[Source]) -> Iterator[Suggestion]:
    wanted, patients = cell.row.wanted, cell.patients

    def offer(column: Column, reason: str, *, sure: bool) -> Suggestion:
        return Suggestion(new_outcome(cell, EventMatch(column=column.name)), column.name, reason, sure)

    def is_status(column: Column) -> bool:
        levels = patients.levels(column) if column.kind != "date" else None
        return levels is not None and 0 < len(levels.levels) <= 5

    concept = concept_of(wanted) if wanted else None
    named = columns.by_essence.get(essence(wanted), []) or (columns.by_concept.get(concept, []) if concept else [])
    fit_of = {
        column: max(name_fit(column.name, wanted), name_fit(column.label, wanted)) for column in patients.table.columns
    }
    fitting = sorted(
        (column for column in fit_of if fit_of[column] and is_status(column)), key=lambda each: -fit_of[each]
    )
    # "Death (in hospital)" is named like `death`, but `hospdead` says more of it.
    named = [column for column in named if not fitting or not 0 < fit_of[column] < fit_of[fitting[0]]]
    reasons = dict.fromkeys(named, "it is named like the model's outcome")
    for source in sources:
        match = source.matching.outcome(cell.outcome_name or wanted)
        if match and match.events and (column := patients.table.find(match.events[0].column)):
            reasons.setdefault(column, f"it was chosen in {source.name}")
    likely = [column for column in reasons if is_status(column)]
    yield from (offer(column, reasons[column], sure=len(likely) == 1) for column in likely)
    for column in () if likely else fitting:
        is_sure = [each for each in fitting if fit_of[each] == 1] == [column]
        yield offer(column, "its name fits the model's outcome", sure=is_sure)
    is_found = likely or any(fit_of[column] == 1 for column in fitting)
    for column in () if is_found else (column for column in patients.table.columns if column not in fitting):
        if _OUTCOME_WORDS & {*words(column.name), *words(column.label)} and is_status(column):
            yield offer(column, "it is a usual name for an outcome", sure=False)
