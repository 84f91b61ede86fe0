"""Which column tells patients apart, which their visits and which their centres, by name and by the data."""

import re
from dataclasses import dataclass
from itertools import chain

import numpy as np

from ..core.arrays import Categories, Floats, Ints, is_missing
from ..core.progress import checkpoint
from .meanings import is_headed, may_name_identifier, names_identifier
from .table import Column, Table

_ALL, _GLANCE = slice(None), slice(20_000)
# An identifier, and what is constant for a patient, stand among the first columns of even a very wide table.
_COLUMNS_SEARCHED = 100
_MOST_CENTRES = 30
_FEWEST_PATIENTS = 12
_SHORTEST_SERIES = 20
_MOST_ROWS_EACH = 60
_MOST_VISITS = 12
_MOST_PAIRS = 2_000
# Fewer patients with several rows may all differ in some column by chance.
_ENOUGH_PAIRS = 12

_CENTRE = re.compile(
    r".*\b(hosp[a-z]*|cent(re|er|ro)s?|sites?|clinic|klinik|zentrum|stud(y|ie)|trial|cohort|country|region|practice"
    r"|institution|facility|cluster|unit|ward|icu|dag|data access group)(id|no|nr|num|name|code)?\b.*"
)
_GROUP = re.compile(
    r".*(\b(gp|pair|set|team|bed|room|zip|drg|icd\d*|dx)\b|doctor|surgeon|physician|provider|match|strat|household"
    r"|family|postcode|diagnos|procedure|group|batch).*"
)
_MEASURE = re.compile(r".*(time|days?\b|\bday|month|year|hour|date|score|\bage\b|\blos\b|duration|follow|cost|dose).*")
_NUMBERING = re.compile(r".*\b(no|nr|num|number|key|name)|code|.*nummer|.*(?<!ac)(?<!lip)(?<!flu)(?<![or])id")
_VISIT = re.compile(r".*(visit|period|event name|wave|time ?point|\bexam|round|occasion|cycle|week|month|\bday).*")
_LETTERS_AND_NUMBER = re.compile(r"[^\W\d]{0,8}[-_ ]?(?:\d+[-_])*(\d{1,15})[^\W\d]?")
_HASH = re.compile(r"(?=.*\d)[0-9a-f-]{8,}", re.IGNORECASE)


def names_visit(column: Column) -> bool:
    return is_headed(_VISIT, column.name)


def as_numbers(column: Column, rows: Ints | slice = _ALL) -> Floats:
    """Equal where the values are, and NaN where they are missing."""
    values = column.values[rows]
    return np.where(values.codes < 0, np.nan, values.codes) if isinstance(values, Categories) else values


def few_values(column: Column, most: int) -> Floats | None:
    """Its distinct `as_numbers`, if it is never missing and has from two to `most`."""
    if len(np.unique(as_numbers(column, _GLANCE))) > most:
        return None
    distinct = np.unique(as_numbers(column))
    return distinct if 2 <= len(distinct) <= most and not np.isnan(distinct[-1]) else None


@dataclass(frozen=True, eq=False)
class RowGroups:
    """Rows that belong together, as a patient's do. A row with no identifier is a group of its own."""

    keys: Floats
    ranked: Ints
    """The rows, group by group."""
    follows: Ints
    """The places in `ranked` of the rows that are not the first of their group."""

    @classmethod
    def of(cls, keys: Floats, order: Floats | None = None) -> "RowGroups":
        ranked = np.argsort(keys, kind="stable") if order is None else np.lexsort((order, keys))
        return cls(keys, ranked, np.flatnonzero(keys[ranked[1:]] == keys[ranked[:-1]]) + 1)

    def __len__(self) -> int:
        return len(self.ranked) - len(self.follows)

    @property
    def later(self) -> Ints:
        """In the file's order."""
        return np.sort(self.ranked[self.follows])

    @property
    def pairs(self) -> tuple[Ints, Ints]:
        """The first two rows of groups that have several."""
        seconds = self.follows[np.diff(self.follows, prepend=-1) > 1]
        seconds = seconds[:: len(seconds) // _MOST_PAIRS + 1]
        return self.ranked[seconds - 1], self.ranked[seconds]

    def within(self, column: Column) -> "RowGroups":
        """Split further by a column's values."""
        _, mine = np.unique(self.keys, return_inverse=True)
        distinct, theirs = np.unique(as_numbers(column), return_inverse=True)
        return RowGroups.of(np.where(np.isnan(self.keys), np.nan, mine * float(len(distinct)) + theirs))


def named_identifier(table: Table) -> Column | None:
    named = (column for column in table.columns if names_identifier(column.name))
    numbered = (column for column in table.columns if may_name_identifier(column.name) and _is_mostly_distinct(column))
    return next(chain(named, numbered), None)


def _is_mostly_distinct(column: Column) -> bool:
    """ "Hospital No" may number the patients or the hospitals."""
    first = as_numbers(column, _GLANCE)
    return len(np.unique(first[~np.isnan(first)])) > max(len(first) / 2, _MOST_CENTRES)


def repeating_identifier(table: Table, study_column: str) -> Column | None:
    """A column, whatever its name, whose equal values seem to mark the rows of one patient."""
    for position, column in enumerate(table.columns):
        checkpoint()
        is_named = names_identifier(column.name)
        if not (is_named or (position < _COLUMNS_SEARCHED and _could_identify(column))):
            continue
        groups = RowGroups.of(as_numbers(column))
        if len(groups.follows) and (is_named or _identifies(table, column, groups, study_column)):
            return column
    return None


def _could_identify(column: Column) -> bool:
    if column.kind == "date" or column.time_unit or is_headed(_MEASURE, column.name) or is_headed(_GROUP, column.name):
        return False
    first = as_numbers(column, _GLANCE)
    known = first[~np.isnan(first)]
    if len(known) <= 0.9 * len(first) or (known % 1).any() or known.min() < 0:
        return False
    counts = np.unique(as_numbers(column), return_counts=True, equal_nan=False)[1]
    return len(counts) >= _FEWEST_PATIENTS and 1 < int(counts.max()) <= _MOST_ROWS_EACH


def _identifies(table: Table, column: Column, groups: RowGroups, study_column: str) -> bool:
    """No one sign will do: small centres are numbered too, and a measurement has ties."""
    constant = constant_columns(table, groups, column)
    of_the_rows = min(constant, 2) + (visit_column(table, groups, column) is not None)
    if column is table.find(study_column):
        return constant > 2
    if is_headed(_CENTRE, column.name):
        return of_the_rows >= (1 if may_name_identifier(column.name) else 3)
    of_the_column = is_headed(_NUMBERING, column.name) + _looks_like_numbering(column, groups)
    leads = bool(of_the_rows) and column is table.columns[0]
    is_mostly_distinct = len(groups) > 0.6 * len(table)
    return of_the_rows + of_the_column + (leads or is_mostly_distinct) >= 2


def _looks_like_numbering(column: Column, groups: RowGroups) -> bool:
    """Serial numbers in their order, or long ones that are too far apart to meet by chance."""
    if isinstance(column.values, Categories):
        levels = column.values.levels[_GLANCE]
        found = [_LETTERS_AND_NUMBER.fullmatch(level) for level in levels]
        if not all(found):
            return all(map(_HASH.fullmatch, levels))
        numbers = np.unique([float(each[1]) for each in found if each])
        return bool(len(numbers) > np.ptp(numbers) / 2 or np.median(numbers) >= 1e4)
    distinct, firsts = np.unique(column.values[~is_missing(column.values)], return_index=True)
    if len(distinct) > max(np.ptp(distinct) / 2, _SHORTEST_SERIES) and np.mean(np.diff(firsts) > 0) > 0.95:
        return bool(len(distinct) > 0.85 * np.ptp(distinct) or distinct[0] >= 1e4)
    quartiles = np.quantile(distinct, (0.25, 0.75))
    room = 2 * np.ptp(quartiles) / np.gcd.reduce(np.diff(distinct).astype(np.int64))
    return bool(quartiles[0] >= 1e5 and len(groups.pairs[0]) > 10 * min(len(distinct) ** 2 / room, _MOST_PAIRS / 20))


def constant_columns(table: Table, groups: RowGroups, *apart_from: Column) -> int:
    """How many columns agree within the groups far beyond chance, as sex and date of birth do within a patient.

    Chance is the agreement of neighbouring groups, and a number that rises with the groups does not count. So what
    is worked out from a measurement, such as its band or a risk, does not make it look like an identifier.
    """
    first, second = groups.pairs
    count = 0
    for column in (column for column in table.columns[:_COLUMNS_SEARCHED] if column not in apart_from):
        one, other = as_numbers(column, first), as_numbers(column, second)
        known = ~np.isnan(one + other)
        one, other = one[known], other[known]
        if len(one) < 3 or np.mean(one == other) < 0.95:
            continue
        steps = np.sign(np.diff(one))
        chance = max(float(np.mean(steps == 0)), 1 / len(one))
        is_monotonic = column.kind != "text" and abs(steps.sum()) > max(0.9 * np.abs(steps).sum(), 3)
        count += chance < 0.9 and chance ** len(one) < 1e-3 / len(table.columns) and not is_monotonic
    return count


def visit_column(table: Table, groups: RowGroups, *apart_from: Column) -> Column | None:
    """One with a few values, none of which a patient has twice."""
    first, second = groups.pairs
    for column in sorted(table.columns[:_COLUMNS_SEARCHED], key=lambda column: not names_visit(column)):
        if column in apart_from or not (names_visit(column) or len(first) >= _ENOUGH_PAIRS):
            continue
        is_repeated = (as_numbers(column, first) == as_numbers(column, second)).any()
        visits = None if is_repeated else few_values(column, _MOST_VISITS)
        is_likely = visits is not None and (names_visit(column) or len(visits) <= len(table) / len(groups) + 2)
        if is_likely and not len(groups.within(column).follows):
            return column
    return None


def centre_column(table: Table, study_column: str, identifier: Column) -> Column | None:
    named = (
        column
        for column in table.columns
        if is_headed(_CENTRE, column.name) and few_values(column, len(table) // 4) is not None
    )
    return next(
        (column for column in chain(filter(None, [table.find(study_column)]), named) if column is not identifier), None
    )
