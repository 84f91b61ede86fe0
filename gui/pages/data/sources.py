"""Edits to the plan's list of sources. There is no Qt here."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from engine.core.findings import Answers, Finding, InputError
from engine.core.progress import Progress
from engine.core.words import unused_name
from engine.data.spec import TableSpec
from engine.data.store import TableStore
from engine.data.table import Table
from engine.matching.spec import Source

TOGETHER = "All studies"


@dataclass(frozen=True)
class Reading:
    """What came of reading one source."""

    table: Table | None = None
    sheets: tuple[str, ...] = ()
    """Of its file."""
    failure: Finding | None = None

    @property
    def findings(self) -> list[Finding]:
        if self.table is None:
            return [self.failure] if self.failure else []
        return [*self.table.findings, *(finding for column in self.table.columns for finding in column.findings)]

    @property
    def blocks(self) -> bool:
        """A question on one column does not: the analysis may never use it."""
        return self.table is None or any(finding.blocks for finding in self.table.findings)


def read_all(
    store: TableStore, specs: Sequence[TableSpec], answers: Answers, progress: Progress
) -> dict[TableSpec, Reading]:
    readings = {}
    for spec, share in progress.each(specs):
        sheets: tuple[str, ...] = ()
        try:
            sheets = store.sheet_names(spec, answers, share.part(0, 0.85))
            readings[spec] = Reading(store.load(spec, answers, share.part(0.85, 1)), sheets)
        except InputError as error:
            readings[spec] = Reading(sheets=sheets, failure=error.finding)
    return readings


def tables_in(store: TableStore, paths: Sequence[Path], progress: Progress) -> list[TableSpec | Finding]:
    """A spec for each table in the files, and the reason for each file that no answer can make readable."""
    found: list[TableSpec | Finding] = []
    for path, share in progress.each(list(dict.fromkeys(path.resolve() for path in paths))):
        spec = TableSpec(path=str(path))
        try:
            sheets = store.sheet_names(spec, {}, share)
        except InputError as error:
            found.append(spec if error.finding.choices else error.finding)
        else:
            found += [spec.replace(sheet=sheet) for sheet in sheets] if len(sheets) > 1 else [spec]
    return found


def all_specs(sources: Sequence[Source]) -> list[TableSpec]:
    return [spec for source in sources for spec in (source.table, *(join.table for join in source.table.joins))]


def are_separate(sources: Sequence[Source]) -> bool:
    return len({source.dataset for source in sources}) == len(sources) > 1


def with_added(sources: Sequence[Source], specs: Sequence[TableSpec]) -> tuple[Source, ...]:
    """New tables are further studies of the last data set, unless each table so far is a data set of its own."""
    result = list(sources)
    for spec in specs:
        spec = spec.apart_from(all_specs(result))
        name = unused_name(_study_name(spec), [source.name for source in result])
        if len(result) == 1 and result[0].dataset == result[0].name:
            result[0] = result[0].replace(dataset=TOGETHER)
        dataset = unused_name(name, [source.dataset for source in result])
        result.append(
            Source(name=name, dataset=dataset if are_separate(result) or not result else result[-1].dataset, table=spec)
        )
    return tuple(result)


def without(sources: Sequence[Source], position: int) -> tuple[Source, ...]:
    rest = (*sources[:position], *sources[position + 1 :])
    return regrouped(rest, separate=True) if len(rest) == 1 and rest[0].dataset == TOGETHER else rest


def regrouped(sources: Sequence[Source], *, separate: bool) -> tuple[Source, ...]:
    return tuple(source.replace(dataset=source.name if separate else TOGETHER) for source in sources)


def renamed(sources: Sequence[Source], position: int, name: str) -> Source:
    """A data set that was named after its only table follows it."""
    source = sources[position]
    others = (*sources[:position], *sources[position + 1 :])
    name = unused_name(name or source.name, [other.name for other in others])
    follows = source.dataset == source.name and not {source.name, name} & {other.dataset for other in others}
    return source.replace(name=name, dataset=name if follows else source.dataset)


def _study_name(spec: TableSpec) -> str:
    return spec.sheet or (str(Path(spec.alias).with_suffix("").as_posix()) if spec.alias else Path(spec.path).stem)
