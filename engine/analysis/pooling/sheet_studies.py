"""Which rows of a summary sheet are studies."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from ...core.findings import Answers, Finding
from ...core.progress import Progress
from ...core.words import listed
from ...data.remarks import Remarks
from ..performance import Summary
from .layout import Layout
from .sheet_row import SheetRow

# As RevMan, Stata, metafor, meta and MedCalc print them, once any brackets are taken off.
_TOTAL = (
    r"(?:sub|grand )?totals?|overall|pooled|summary|combined|mean|average|meta analysis|gesamt|totaal"
    r"|(?:random|fixed|common|equal|mixed) effects?|(?:re|fe|ee|ce) model|predicti(?:on|ve) interval"
)
_QUALIFIER = (
    r"all|studies|cohorts|estimates?|effects?|size|results?|model|weighted|random|fixed|common|for|of|the|sub ?group"
    r"|dl|d l|iv|i v|m h|mh|reml|ml|hksj|theta|auc|auroc|c|statistic|index|o e|ratio|slope|95|ci"
)
_NAMES_A_TOTAL = re.compile(rf"(?:(?:{_QUALIFIER}) )*(?:{_TOTAL}|all)(?: (?:{_TOTAL}|{_QUALIFIER}))*")
_MENTIONS_A_TOTAL = re.compile(rf"\b(?:{_TOTAL})\b")
_YEAR = re.compile(r"\b(?:19|20)\d\d\b")


@dataclass(frozen=True, eq=False)
class SheetStudy:
    row: SheetRow
    name: str
    summary: Summary

    @property
    def file(self) -> str:
        return self.row.layout.grid.file

    @property
    def place(self) -> str:
        return f"row {self.row.row + 1} of {self.file}"


def warning(code: str, message: str, subject: str = "") -> Finding:
    return Finding(code=code, severity="warning", message=message, subject=subject)


def study_entries(layout: Layout, answers: Answers, findings: list[Finding], progress: Progress) -> list[SheetStudy]:
    """Every other row is named in a finding."""
    entries: list[SheetStudy] = []
    skipped = defaultdict(list)
    section = 0
    for number in layout.rows:
        progress.check()
        row = SheetRow(layout, number)
        name = row.text("study") or f"Row {number + 1}"
        is_total = bool(_NAMES_A_TOTAL.fullmatch(_plain(name)))
        if not is_total:
            entry = SheetStudy(row, name, row.summary())
            if not entry.summary.measures:
                skipped["it has no measure that can be pooled"].append(name[:40])
                continue
            is_total = _is_said_to_be_a_total(entry, entries, section, Remarks(entry.file, answers, findings))
        if is_total:
            skipped["it sums up the other studies"].append(name[:40])
            section = len(entries)
        else:
            entries.append(entry)
    for reason, names in skipped.items():
        message = f"Left out of {layout.grid.file}, because {reason}: {listed(names, most=12)}."
        findings.append(warning("summary-row-left-out", message, f"{layout.grid.file}/{reason}"))
    return entries


def _plain(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"[(\[].*", "", name.casefold())))


def _is_said_to_be_a_total(entry: SheetStudy, above: Sequence[SheetStudy], section: int, remarks: Remarks) -> bool:
    """Asks about a row that may be one. `section` is the first of the studies above that no subtotal covers."""
    if len(above) < 2:
        return False
    if _adds_up(entry, above) or _adds_up(entry, above[section:]):
        sign = "its patients are the sum of those above it"
    elif _MENTIONS_A_TOTAL.search(_plain(entry.name)) and not _YEAR.search(entry.name):
        sign = "its name suggests so"
    elif not entry.row.text("study") and entry.row.row == entry.row.layout.rows[-1] and _are_named(above):
        sign = "it comes last and has no name"
    else:
        return False
    remarks.subject += f"/{entry.name}"
    subject = f'"{entry.name}" in {entry.place}' if entry.row.text("study") else f"{entry.name} of {entry.file}"
    message = f"{subject} may sum up other studies, since {sign}."
    choices = {"total": "A total: leave it out", "study": "A study of its own"}
    return remarks.ask("total-row", message, "What is it?", choices) == "total"


def _are_named(entries: Sequence[SheetStudy]) -> bool:
    return all(entry.row.text("study") for entry in entries)


def _adds_up(entry: SheetStudy, parts: Sequence[SheetStudy]) -> bool:
    """Two round numbers may add up to a third by chance, but then their events seldom do."""
    n, events = entry.row.n, entry.row.events if entry.row.text("events") else None
    if len(parts) < (2 if events else 3) or not n or n <= (parts[-1].row.n or n):
        return False
    if n != sum(part.row.n or 0 for part in parts):
        return False
    return events is None or events == sum(part.row.events or 0 for part in parts)


def without_twins(group: Sequence[SheetStudy], answers: Answers, findings: list[Finding]) -> list[SheetStudy]:
    """Two cohorts of one paper may share a rounded estimate, but not their size and standard error as well."""
    seen: dict[tuple[object, ...], SheetStudy] = {}
    kept = []
    for entry in group:
        figures = (entry.row.n, entry.row.events, entry.summary.values, str(entry.summary.covariance))
        twin = seen.setdefault((entry.name.casefold(), *figures), entry)
        if twin is not entry:
            message = f'"{entry.name}" has the same results in {twin.place} and in {entry.place}, and may count twice.'
            choices = {"once": "The same patients: count them once", "both": "Different patients: keep both"}
            remarks = Remarks(f"{entry.file}/{entry.name}/{entry.row.row + 1}", answers, findings)
            if remarks.ask("study-twice", message, "Whom do the rows describe?", choices) != "both":
                continue
        kept.append(entry)
    return kept
