"""Summary sheets, from a review or from sites that keep their patients, as sets of studies to pool."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ...core.duration import Duration
from ...core.findings import Answers, Finding, InputError, raise_if_blocked, refusal
from ...core.progress import Progress
from ...core.words import counted, listed
from ...data.cells import cell_text
from ...data.formats import fingerprint
from ...data.numbers import parse_number
from ...data.remarks import Remarks
from ...data.table import Fingerprint
from ...matching.levels import natural_order
from ..develop.options import LOCAL_STRATEGIES
from ..performance import Key
from .headings import COUNT_ROLES, COVARIATE, GROUPING_ROLES
from .layout import Layout, read_layout
from .options import PoolingOptions, SummarySource
from .quantities import RATIO_FORMS, available, canonical
from .results import RatioForm, Study, StudySet
from .sample import sample_of
from .sheet_row import NOT_REPORTED
from .sheet_studies import SheetStudy, study_entries, warning, without_twins

_MOST_LEVELS = 8


@dataclass(frozen=True)
class Summaries:
    sets: tuple[StudySet, ...]
    findings: tuple[Finding, ...]
    fingerprints: tuple[Fingerprint, ...]

    def _known(self, options: PoolingOptions) -> dict[str, list[str]]:
        studies = [study for found in self.sets for study in found.studies]
        return {
            "measure": [name for found in self.sets for name in available(found)],
            "study": [study.name for study in studies],
            "covariate": [*options.typed_covariates, *(name for study in studies for name in study.covariates)],
        }

    def check(self, options: PoolingOptions) -> None:
        """Refuses a choice that names something which the sheets lack."""
        wanted = ([*options.measures, *(rule.measure for rule in options.good)], options.left_out, options.covariates)
        for (kind, known), names in zip(self._known(options).items(), wanted, strict=True):
            for name in names:
                if (canonical(name) if kind == "measure" else name) not in known:
                    have = f"They have {listed(dict.fromkeys(known), most=12)}." if known else ""
                    raise refusal(f"unknown-{kind}", f'The summaries have no {kind} "{name}". {have}'.strip())

    def usable(self, options: PoolingOptions) -> PoolingOptions:
        """Without the choices that were made for other sheets."""
        known = self._known(options)
        return options.replace(
            measures=tuple(name for name in options.measures if canonical(name) in known["measure"]),
            good=tuple(rule for rule in options.good if rule.measure in known["measure"]),
            left_out=tuple(name for name in options.left_out if name in known["study"]),
            covariates=tuple(name for name in options.covariates if name in known["covariate"]),
        )


def read_summaries(sources: Sequence[SummarySource], by: str, answers: Answers, progress: Progress) -> Summaries:
    if not sources:
        raise refusal("no-summaries", "Open a summary sheet, with one row for each study.")
    entries: list[SheetStudy] = []
    findings: list[Finding] = []
    for source, part in progress.each(sources):
        layout = read_layout(source, answers, part)
        layout.check()
        findings += layout.grid.findings
        entries += study_entries(layout, answers, findings, part)
    apart = _roles_apart(entries, by, answers, findings)
    raise_if_blocked(findings)
    covariates = _covariates(entries, by, apart, findings)
    sets = []
    for key, rows in _groups(entries, by, apart).items():
        group = _at_one_horizon(without_twins(rows, answers, findings), answers, findings)
        studies = tuple(
            Study(
                name=name, n=_whole(e.row.n), events=_whole(e.row.events), summary=e.summary, covariates=covariates[e]
            )
            for e, name in zip(group, _distinct_names(group, answers, findings), strict=True)
        )
        local = key.strategy in LOCAL_STRATEGIES
        sets.append(StudySet(key=key, studies=studies, ratio_form=_ratio_form(entries), local_intercept=local))
    raise_if_blocked(findings)
    if not any(sample_of(found, available(found), "default").seen.any() for found in sets):
        raise refusal(
            "no-standard-errors",
            "No study has an estimate with its uncertainty. Beside each measure give se_NAME, or lower_NAME and "
            "upper_NAME, or for c and O/E the columns n and events.",
        )
    prints = tuple(fingerprint(Path(source.path), progress.silent()) for source in sources)
    return Summaries(tuple(sets), (*dict.fromkeys(findings), *_remarks(entries)), prints)


def _whole(count: float | None) -> int | None:
    return None if count is None else round(count)


def _ratio_form(entries: Sequence[SheetStudy]) -> RatioForm:
    forms = [form for form in RATIO_FORMS if any(entry.row.text(form) for entry in entries)]
    return forms[0] if len(forms) == 1 else "oe"


def _remarks(entries: Sequence[SheetStudy]) -> Iterator[Finding]:
    names = defaultdict(list)
    for entry in entries:
        for remark in (*entry.row.cautions, *entry.row.remarks):
            caution = remark in entry.row.cautions
            names[remark, caution].append(f"{entry.name} (row {entry.row.row + 1})" if caution else entry.name)
    for (remark, caution), studies in names.items():
        who = "every study" if len(studies) == len(entries) > 1 else listed(list(dict.fromkeys(studies)), most=12)
        severity = "warning" if caution else "note"
        yield Finding(code="summary-assumed", severity=severity, message=f"{remark}: {who}.", subject=remark)


def _by_column(layout: Layout, by: str) -> int:
    folded = [heading.casefold() for heading in layout.headings]
    if by.strip().casefold() not in folded:
        columns = listed([heading for heading in layout.headings if heading], most=12)
        raise refusal("unknown-column", f'{layout.grid.file} has no column "{by}". It has: {columns}.', option="--by")
    return folded.index(by.strip().casefold())


def _roles_apart(entries: Sequence[SheetStudy], by: str, answers: Answers, findings: list[Finding]) -> list[str]:
    """Models are pooled apart, and so are the outcomes, subgroups or strategies of which a study has several."""
    apart = []
    for role in (role for role in GROUPING_ROLES if role != by.strip().casefold()):
        values = {entry.row.text(role).casefold(): entry.row.text(role) or "(blank)" for entry in entries}
        results = {(entry.file, entry.name, entry.row.text(role).casefold()) for entry in entries}
        of_a_study = Counter((file, name) for file, name, _ in results)
        with_several = sum(count > 1 for count in of_a_study.values())
        names = listed(values.values(), most=12)
        if len(values) == 1:
            apart += [role] if role == "model" else []
        elif role == "model" or with_several:
            # Where the studies each word it in their own way, a split would leave pools of one.
            sizes = Counter(value for *_, value in results if value)
            is_doubtful = len(sizes) > 1 and 1 in sizes.values() and 2 * with_several <= len(of_a_study)
            answer = Remarks(role, answers, findings).ask(
                "pool-apart",
                f"The sheet has more than one {role}: {names}.",
                "Pooled apart, some would have a single study." if is_doubtful else "Each is pooled apart.",
                {"together": "Pool all the rows together", "apart": f"Pool each {role} apart"},
                assumed="" if is_doubtful else "apart",
                option="--together",
            )
            apart += [role] if answer == "apart" else []
        elif role == "outcome":
            findings.append(
                warning("outcomes-differ", f"The studies are pooled though their outcomes differ: {names}.")
            )
    return apart


def _groups(entries: Sequence[SheetStudy], by: str, apart: Sequence[str]) -> dict[Key, list[SheetStudy]]:
    needed = {"by", *(role for role in apart if role != "subgroup" and any(e.row.text(role) for e in entries))}
    spellings: dict[str, str] = {}
    groups = defaultdict(list)
    for entry in entries:
        layout, row = entry.row.layout, entry.row.row
        columns = {role: layout.roles.index(role) for role in apart if role in layout.roles}
        columns |= {"by": _by_column(layout, by)} if by else {}
        texts = {}
        for role, column in columns.items():
            text = layout.grid.text(row, column)
            if not text and role in needed:
                raise layout.fault(row, column, "is empty, so it is not known which rows this one is pooled with.")
            texts[role] = spellings.setdefault(text.casefold(), text)
        texts["strategy"] = ", ".join(filter(None, (texts.pop("by", ""), texts.get("strategy"))))
        groups[Key.model_validate(texts)].append(entry)
    return groups


def _horizon(entry: SheetStudy) -> str:
    """One spelling for "5 years", "5y" and "60 months"."""
    text = entry.row.text("horizon").casefold()
    if text in NOT_REPORTED:
        return ""
    try:
        return str(Duration.parse(text))
    except InputError:
        number = parse_number(text)
        return text if number is None else cell_text(number)


def _are_alike(one: str, other: str) -> bool:
    try:
        return Duration.parse(one).is_about(Duration.parse(other))
    except InputError:
        return one == other


def _at_one_horizon(group: Sequence[SheetStudy], answers: Answers, findings: list[Finding]) -> list[SheetStudy]:
    """A study that states no horizon stays, unless the user chooses one."""
    at: dict[str, list[SheetStudy]] = defaultdict(list)
    for entry in group:
        if own := _horizon(entry):
            at[next((other for other in list(at)[:_MOST_LEVELS] if _are_alike(own, other)), own)].append(entry)
    if len(at) < 2:
        return list(group)
    horizons = sorted(at, key=natural_order)
    message = (
        f"The studies have different horizons ({listed(horizons, most=5)}), so their results may not be comparable."
    )
    choices = {"pool": "Pool them all the same"} | {
        horizon: f"Keep to a horizon of {horizon}: {counted(len(at[horizon]), 'study', 'studies')}"
        for horizon in horizons[:_MOST_LEVELS]
    }
    answer = Remarks("", answers, findings).ask("horizons-differ", message, "Which should be pooled?", choices)
    if answer not in at:
        findings += [warning("horizons-pooled", message)] if answer else []
        return list(group)
    others = listed((entry.name for entry in group if entry not in at[answer]), most=12)
    findings.append(warning("other-horizon", f"Left out, because the horizon is not given as {answer}: {others}."))
    return at[answer]


def _distinct_names(group: Sequence[SheetStudy], answers: Answers, findings: list[Finding]) -> list[str]:
    in_a_file = Counter((id(entry.row.layout), entry.name.casefold()) for entry in group)
    if sum(count > 1 for count in in_a_file.values()) > len(in_a_file) / 2:
        Remarks("", answers, findings).ask(
            "studies-repeat",
            "Most studies have several rows.",
            "If those are results from the same patients, pool apart by the column that tells them apart (--by), so "
            "that they are not counted twice.",
            {"pool": "Each row has different patients: pool them all"},
        )
    counts = Counter(entry.name for entry in group)
    free = {name: _numbered(name, counts) for name, rows in counts.items() if rows > 1}
    if free:
        message = f"Rows that share a name are numbered, and pooled as different patients: {listed(free, most=12)}."
        findings.append(warning("same-study-name", message))
    return [next(free[entry.name]) if entry.name in free else entry.name for entry in group]


def _numbered(name: str, taken: Container[str]) -> Iterator[str]:
    return (numbered for copy in itertools.count(1) if (numbered := f"{name} ({copy})") not in taken)


def _covariates(
    entries: Sequence[SheetStudy], by: str, apart: Sequence[str], findings: list[Finding]
) -> dict[SheetStudy, dict[str, float]]:
    """Numbers stay as they are. A column with a few different words gives a 0/1 covariate for each."""
    columns: dict[str, dict[SheetStudy, float | str]] = defaultdict(dict)
    headings: dict[str, str] = {}
    usable = {COVARIATE, *COUNT_ROLES, *GROUPING_ROLES}.difference(apart)
    for entry in entries:
        layout, row = entry.row.layout, entry.row.row
        for column, (heading, role) in enumerate(zip(layout.headings, layout.roles, strict=True)):
            if role not in usable or heading.casefold() == by.casefold():
                continue
            if (text := layout.grid.text(row, column)).casefold() not in NOT_REPORTED:
                number = entry.row.number(role) if role in COUNT_ROLES else layout.grid.number(row, column)
                columns[headings.setdefault(heading.casefold(), heading)][entry] = text if number is None else number
    covariates: dict[SheetStudy, dict[str, float]] = {entry: {} for entry in entries}
    for heading, cells in columns.items():
        for name, values in _coded(heading, cells, findings).items():
            for entry, value in values.items():
                covariates[entry][name] = value
    return covariates


def _coded(
    heading: str, cells: dict[SheetStudy, float | str], findings: list[Finding]
) -> dict[str, dict[SheetStudy, float]]:
    numbers = {entry: cell for entry, cell in cells.items() if not isinstance(cell, str)}
    if len(numbers) == len(cells):
        return {heading: numbers}
    if numbers:
        worded = listed([entry.name for entry in cells if entry not in numbers], most=5)
        message = f"{heading} mixes numbers with other text ({worded}), so it is not offered as a covariate."
        findings.append(Finding(code="mixed-covariate", severity="note", message=message, subject=heading))
        return {}
    levels = dict(sorted({str(cell).casefold(): str(cell) for cell in cells.values()}.items()))
    shown = list(levels)[len(levels) <= 2 :] if len(levels) <= _MOST_LEVELS else []
    return {
        f"{heading} = {levels[level]}": {entry: float(str(cell).casefold() == level) for entry, cell in cells.items()}
        for level in shown
    }
