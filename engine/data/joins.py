"""Adding the columns of another table, by patient identifier."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..core.arrays import Categories, Floats, Ints, is_missing
from ..core.words import counted, rows_listed
from .cells import cell_text
from .remarks import Remarks
from .spec import Join, TableSpec
from .table import Column, RowsLeftOut, Table


def needed_column(table: Table, name: str, purpose: str, remarks: Remarks, option: str = "") -> Column | None:
    """A column on which the choice of rows rests, so that its open questions are the whole table's."""
    column = table.find(name) if name else None
    if column is None:
        lack = f'has no column "{name}"' if name else "needs a column"
        remarks.tell(
            "no-such-column", "error", f"{table.name} {lack} that {purpose}. Choose one on the Data page.", option
        )
    else:
        remarks.findings += [finding for finding in column.findings if finding.blocks]
    return column


def suggested_join(table: Table, other: Table, spec: TableSpec) -> Join:
    """By the identifiers, or failing those by the first column that the two share. The user sees it, and the counts."""
    shared = next((column.name for column in table.columns if other.find(column.name)), "")
    key = table.layout.identifier or shared
    namesake = other.find(key)
    return Join(table=spec.replace(identifier=namesake.name if namesake else other.layout.identifier), key=key)


def joined_name(table: Table, join: Join, name: str) -> str:
    """A joined column whose name is taken gains that of its sheet or file."""
    while table.find(name):
        name += joined_suffix(join)
    return name


def joined_suffix(join: Join) -> str:
    return f" ({join.table.sheet or join.table.file_name})"


def with_joined(table: Table, other: Table, join: Join) -> Table:
    """Every patient stays, with missing values where the other table has no row."""
    remarks = Remarks(f"{table.name}+{other.name}", {})
    key = needed_column(table, join.key, f"links it to {other.name}", remarks)
    other_key = other.find(other.layout.identifier) if other.layout.identifier else None
    added: list[Column] = []
    centres = _centres(table, other, remarks)
    if key is not None and other_key is not None and centres is not None:
        partners = partner_rows([key, *centres[:1]], [other_key, *centres[1:]])
        unused = np.ones(len(other), bool)
        unused[partners[partners >= 0]] = False
        _count_unmatched(table, other, partners, int(unused.sum()), remarks)
        added = [
            replace(column.take(partners), name=joined_name(table, join, column.name))
            for column in other.columns
            if column not in (other_key, *centres)
        ]
        if unused.any():
            strays = RowsLeftOut(f"No such patient in {table.name}", other.row_numbers[unused])
            other = replace(other, left_out=(*other.left_out, strays))
    return replace(
        table,
        columns=(*table.columns, *added),
        fingerprints=tuple(dict.fromkeys((*table.fingerprints, *other.fingerprints))),
        findings=(*table.findings, *other.findings, *remarks.findings),
        footnotes=(*table.footnotes, *other.footnotes),
        joined=(*table.joined, other),
    )


def _centres(table: Table, other: Table, remarks: Remarks) -> list[Column] | None:
    """Each table's column of centres, where they number their own patients. None if only one table has it."""
    name = table.layout.centre or other.layout.centre
    found = [column for each in (table, other) if name and (column := each.find(name))]
    if len(found) != 1:
        return found
    message = (
        f'Identifiers tell patients apart only within each "{name}", so both {table.name} and {other.name} need a '
        "column of that name to be joined."
    )
    remarks.tell("join-needs-centre", "error", message)
    return None


def _comparable(key: Column, other_key: Column) -> tuple[Floats, Floats]:
    if isinstance(key.values, Categories) or isinstance(other_key.values, Categories):
        numbering: dict[str, float] = {}
        return _numbered(key, numbering), _numbered(other_key, numbering)
    return key.values, other_key.values


def partner_rows(keys: Sequence[Column], other_keys: Sequence[Column]) -> Ints:
    """For each row, the other table's row with the same values in all these columns, or -1."""
    mine, theirs = _comparable(keys[0], other_keys[0])
    for pair in zip(keys[1:], other_keys[1:], strict=True):
        both, further = np.concatenate((mine, theirs)), np.concatenate(_comparable(*pair))
        ranks = [np.unique(values, return_inverse=True)[1] for values in (both, further)]
        both = np.where(np.isnan(both + further), np.nan, ranks[0] * float(len(both)) + ranks[1])
        mine, theirs = both[: len(mine)], both[len(mine) :]
    if not len(theirs):
        return np.full(len(mine), -1)
    ranked = np.argsort(theirs, kind="stable")
    nearest = ranked[np.searchsorted(theirs[ranked], mine).clip(max=len(theirs) - 1)]
    return np.where(theirs[nearest] == mine, nearest, -1)


def _numbered(column: Column, numbering: dict[str, float]) -> Floats:
    """Letter case and the leading zeros that a spreadsheet drops make no difference."""
    if isinstance(column.values, Categories):
        texts, codes = list(column.values.levels), column.values.codes
    else:
        numbers, codes = np.unique(column.values, return_inverse=True)
        texts = [cell_text(number) for number in numbers.tolist()]
    keys = (text.lstrip("0") if text.isdecimal() else text.casefold() for text in texts)
    lookup = np.array([*(numbering.setdefault(key, len(numbering)) for key in keys), np.nan])
    return np.where(is_missing(column.values), np.nan, lookup[codes])


def _count_unmatched(table: Table, other: Table, partners: Ints, unused: int, remarks: Remarks) -> None:
    alone = np.flatnonzero(partners < 0)
    if len(alone) == len(table):
        message = (
            f"No identifier in {table.name} occurs in {other.name}. Check the two columns by which they are joined."
        )
        remarks.tell("nothing-joined", "error", message)
        return
    matched = f"{len(table) - len(alone):,} of {counted(len(table), 'patient')}"
    message = f"{matched} in {table.name} matched a row of {other.name}."
    if len(alone):
        message += f" Its columns are missing for the other {len(alone):,} ({rows_listed(table.row_numbers[alone])})."
    if unused:
        message += f" {counted(unused, 'row')} of {other.name} matched no patient."
    remarks.tell("joined", "warning" if len(alone) else "note", message)
