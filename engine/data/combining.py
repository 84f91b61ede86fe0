"""One row from a patient's several, as REDCap's events and a laboratory's list of results need."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..core.arrays import Bools, Categories, Floats, Ints
from ..core.progress import checkpoint
from ..core.words import counted, quoted, unused_name
from .identifiers import RowGroups, as_numbers, names_visit
from .joins import needed_column, partner_rows
from .meanings import is_headed
from .remarks import Remarks
from .spec import Combination, Period, TableSpec
from .table import Column, RowsLeftOut, Table

MOST_TESTS = 500
_MOST_LEVELS_OFFERED = 4
_TEST = re.compile(r".*(test|param|analyte|assay|component|item|variable|measure|observation).*|lab( name)?|label")
_RESULT = re.compile(r".*\b(value|valuenum|result|wert|waarde|valeur|valor)\b.*|val|aval|.*stresn|.*orres")
_UNIT = re.compile(r".*(units?|uom|einheit|stresu|orresu)")


@dataclass(frozen=True, eq=False)
class Main:
    """The table of patients to which another is joined."""

    table: Table
    key: str


def long_form(table: Table, groups: RowGroups, combination: Combination) -> tuple[Column, Column] | None:
    """The columns of the test and of its result, where the table has a row for each result."""
    if combination.test_column is not None:
        test, result = table.find(combination.test_column), table.find(combination.result_column)
        return (test, result) if test and result and test is not result else None
    before, after = groups.ranked[groups.follows - 1], groups.ranked[groups.follows]
    results = [each for each in table.columns if is_headed(_RESULT, each.name) and not is_headed(_UNIT, each.name)]
    result = min(results, key=lambda each: each.kind != "number", default=None)
    tests = [
        column
        for column in table.columns[: table.columns.index(result) if result else None]
        if isinstance(column.values, Categories) and column not in results
        if not names_visit(column) and not is_headed(_UNIT, column.name)
        if (column.values.codes[before] != column.values.codes[after]).any()
        or (result and is_headed(_TEST, column.name))
    ]
    test = next((each for each in tests if is_headed(_TEST, each.name)), tests[-1] if tests and result else None)
    if test and not result:
        result = next((each for each in table.columns[table.columns.index(test) :][:2] if each.kind == "number"), None)
    return (test, result) if test and result else None


def combined(table: Table, groups: RowGroups, spec: TableSpec, remarks: Remarks, main: Main | None) -> Table:
    combination = spec.combination or Combination()
    combiner = _Combiner(table, groups, spec.order_by, combination.take, remarks)
    if combination.period:
        combiner.limit_to(combination.period, main)
    purposes = {combination.test_column or "": "names the tests", combination.result_column: "holds the results"}
    for name in (name for name in purposes if combination.test_column and not table.find(name)):
        needed_column(table, name, purposes[name], remarks, "--long-form")
    pair = long_form(table, groups, combination)
    everyone = np.arange(len(table))
    columns = [combiner.one_each(column, everyone) for column in table.columns if column not in (pair or ())]
    for column, rows in _tests(table, *pair, remarks) if pair else ():
        columns.append(combiner.one_each(column, rows))
    later = RowsLeftOut("Combined with another row of the same patient", table.row_numbers[groups.later])
    return replace(
        table,
        columns=tuple(columns),
        row_numbers=table.row_numbers[combiner.firsts],
        left_out=(*table.left_out, later) if len(groups.follows) else table.left_out,
    )


def _tests(table: Table, test: Column, result: Column, remarks: Remarks) -> Iterator[tuple[Column, Ints]]:
    """Each test's results, read as a column of their own, with their rows."""
    numbers = as_numbers(test)
    distinct, firsts = np.unique(numbers[~np.isnan(numbers)], return_index=True)
    if len(distinct) > MOST_TESTS or result.reread is None:
        message = f"{quoted(test.name)} in {table.name} names over {MOST_TESTS} tests. Keep only those that you need."
        remarks.tell("too-many-tests", "error", message)
        return
    units = next((each for each in table.columns if is_headed(_UNIT, each.name) and each.kind == "text"), None)
    names = [column.name for column in table.columns if column not in (test, result)]
    for number in distinct[np.argsort(firsts)]:
        rows = np.flatnonzero(numbers == number)
        names.append(unused_name(test.text(rows[0]), names))
        column = result.reread(names[-1], rows)
        yield _with_unit(column, units.take(rows), remarks) if units else column, rows
    message = (
        f"{table.name} has a row for each result. Each {quoted(test.name)} became a column, with its values from "
        f"{quoted(result.name)}."
    )
    remarks.tell("long-form", "note", message)


def _with_unit(column: Column, units: Column, remarks: Remarks) -> Column:
    spelt = units.values.levels if isinstance(units.values, Categories) else ()
    if len(spelt) < 2:
        return replace(column, label=f"{column.name} ({spelt[0]})") if spelt else column
    own = Remarks(f"{remarks.subject}/{column.name}", remarks.answers)
    message = f"{quoted(column.name)} in {remarks.subject} is given in {len(spelt)} units."
    choices = {"same": "They are spellings of one unit"}
    own.ask("several-units", message, "If they differ, make them alike in the file.", choices, examples=spelt)
    return replace(column, findings=(*column.findings, *own.findings))


class _Combiner:
    def __init__(self, table: Table, groups: RowGroups, order_by: str, take: str, remarks: Remarks) -> None:
        self._table, self._order, self._take, self._remarks = table, table.find(order_by), take, remarks
        starts = np.ones(len(table), bool)
        starts[groups.follows] = False
        self.firsts = np.sort(groups.ranked[starts])
        self._patient, self._rank = np.empty(len(table), np.intp), np.empty(len(table), np.intp)
        self._patient[groups.ranked] = np.searchsorted(self.firsts, groups.ranked[starts])[np.cumsum(starts) - 1]
        self._rank[groups.ranked] = np.arange(len(table))
        self._in_period: Bools | None = None

    def limit_to(self, period: Period, main: Main | None) -> None:
        table, dates = self._table, self._order
        start = self._start(period.start_column or dates.name, main) if dates else None
        if dates is None or dates.kind != "date" or start is None:
            message = (
                f"To use only the values of a period, {table.name} needs dates to order its rows and to start from."
            )
            self._remarks.tell("period-needs-dates", "error", message)
            return
        taken = as_numbers(dates)
        # A result that has only its day may be from any hour of it.
        are_timed = (taken % 1 > 0).any() and (start % 1 > 0).any()
        days = np.round(taken - start, 9) if are_timed else np.floor(taken) - np.floor(start)
        earliest = -period.before.days if period.before else 0
        self._in_period = (days >= round(earliest, 9)) & (days <= round(period.after.days if period.after else 0, 9))

    def _start(self, name: str, main: Main | None) -> Floats | None:
        """For each row, that of its patient."""
        table = self._table
        own = table.find(name)
        column = own or needed_column(main.table if main else table, name, "starts the period", self._remarks)
        if column is None or column.kind != "date":
            return None
        if own or main is None:
            known = self._in_order(np.flatnonzero(~np.isnan(as_numbers(column))), np.arange(len(table)))
            return as_numbers(column.take(self._first_of(known, self._patient)[self._patient]))
        centre = [main.table.layout.centre] if main.table.layout.centre else []
        mine = [each for name in (table.layout.identifier, *centre) if (each := table.find(name))]
        theirs = [each for name in (main.key, *centre) if (each := main.table.find(name))]
        return as_numbers(column.take(partner_rows(mine, theirs))) if len(mine) == len(theirs) else None

    def _in_order(self, places: Ints, rows: Ints) -> Ints:
        return places[np.argsort(self._rank[rows[places]], kind="stable")]

    def _first_of(self, places: Ints, patient: Ints) -> Ints:
        """For each patient the first of these places that is theirs, or -1."""
        chosen = np.full(len(self.firsts), -1)
        owners, firsts = np.unique(patient[places], return_index=True)
        chosen[owners] = places[firsts]
        return chosen

    def one_each(self, column: Column, rows: Ints) -> Column:
        """`rows` are those of the table that the column's values come from."""
        checkpoint()
        values, patient = as_numbers(column), self._patient[rows]
        remarks = Remarks(f"{self._remarks.subject}/{column.name}", self._remarks.answers)
        known = self._in_order(np.flatnonzero(~np.isnan(values)), rows)
        # What every row of a patient repeats, such as sex, belongs to no time.
        if self._in_period is not None and (len(known) < len(self._table) or _differing(values, patient, known)):
            known = self._timely(column, known, self._in_period[rows[known]], patient, remarks)
        take, doubt = self._take, None
        if differing := _differing(values, patient, known):
            message = (
                f"{quoted(column.name)} in {self._table.name} differs between the rows of "
                f"{counted(differing, 'patient')}."
            )
            choices, unsettled = _ways(column), Remarks(remarks.subject, remarks.answers)
            take = remarks.ask("rows-differ", message, f"The {take} recorded value is used.", choices, assumed=take)
            if not unsettled.ask("rows-differ", message, "Which value counts?", choices):
                (doubt,) = unsettled.findings
        taken = column.take(self._first_of(known[_preference(take, column, values[known])], patient))
        # That the dates of the rows differ goes without saying, unless they are to be the follow-up.
        said = [] if column is self._order and doubt else remarks.findings
        return replace(taken, findings=(*column.findings, *said), doubt=doubt, reread=None)

    def _timely(self, column: Column, known: Ints, in_period: Bools, patient: Ints, remarks: Remarks) -> Ints:
        if in_period.all():
            return known
        lost = len(np.unique(patient[known])) - len(np.unique(patient[known[in_period]]))
        answer = remarks.ask(
            "outside-period",
            f"{quoted(column.name)} in {self._table.name} has {counted(int((~in_period).sum()), 'value')} from "
            "outside the period.",
            "They are not used" + (f", which leaves {counted(lost, 'patient')} with none." if lost else "."),
            {"period": "Use only those in the period", "any": "Use values from any time, as for an outcome"},
            severity="warning" if lost else "note",
            assumed="period",
        )
        return known if answer == "any" else known[in_period]


def _differing(values: Floats, patient: Ints, known: Ints) -> int:
    """How many patients have two values. `known` goes patient by patient."""
    owners = patient[known]
    return len(np.unique(owners[1:][(np.diff(owners) == 0) & (np.diff(values[known]) != 0)]))


def _ways(column: Column) -> dict[str, str]:
    ways = {"first": "The first recorded", "last": "The last recorded"}
    if not isinstance(column.values, Categories):
        high, low = ("latest", "earliest") if column.kind == "date" else ("highest", "lowest")
        return ways | {"highest": f"The {high}", "lowest": f"The {low}"}
    levels = column.values.levels if len(column.values.levels) <= _MOST_LEVELS_OFFERED else ()
    return ways | {f"any:{level}": f"{quoted(level)} if any row has it" for level in levels}


def _preference(take: str, column: Column, values: Floats) -> Ints:
    """The order in which to prefer values that stand in order of time."""
    if isinstance(column.values, Categories) and take.startswith("any:"):
        return np.argsort(values != column.values.levels.index(take.removeprefix("any:")), kind="stable")
    if take in ("highest", "lowest"):
        return np.argsort(values if take == "lowest" else -values, kind="stable")
    return np.arange(len(values))[:: -1 if take == "last" else 1]
