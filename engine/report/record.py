"""What someone needs to repeat the analysis, and every remark that it gave rise to."""

from collections.abc import Iterable, Iterator
from pathlib import PureWindowsPath

from ..analysis.results import Results
from ..core.findings import Finding
from ..matching.notes import across_sources
from .document import Block, Cell, Paragraph, Table
from .earlier import earlier_methods_note
from .text import number_text, pair_title, percent_text

_JOB_TITLES = {
    "validate": "External validation",
    "develop": "Development and internal-external cross-validation",
    "pool": "Meta-analysis of a prediction model's performance",
}


def report_title(results: Results) -> str:
    if results.plan.title:
        return results.plan.title
    title = _JOB_TITLES[results.plan.job]
    if results.plan.job != "validate":
        return title
    models = results.plan.models
    return f"{title} of {models[0].name if len(models) == 1 else f'{len(models)} prediction models'}"


def remarks(results: Results) -> list[str]:
    """The warnings and failures that nobody should miss."""
    findings = (*results.findings, *(results.pooling.findings if results.pooling else ()))
    several = len(results.validations) > 1
    found = [
        *filter(None, [earlier_methods_note(results)]),
        *(f"{pair_title(one.key)} could not be analysed. {one.finding.message}" for one in results.failures),
        *_warnings(findings),
        *(
            f"{pair_title(validation.key)}: {message}" if several else message
            for validation in results.validations
            for message in _warnings(validation.findings)
        ),
    ]
    return list(dict.fromkeys(found))


def _warnings(findings: Iterable[Finding]) -> list[str]:
    return across_sources(finding for finding in findings if finding.severity != "note")


def patients_left_out(results: Results) -> Iterator[str]:
    """The patient flow, in a sentence for each validation that lost anyone."""
    for validation in results.validations:
        flow = validation.flow
        if reasons := [f"{reason} ({patients:,})" for reason, patients in flow.by_reason().items()]:
            pair = f"{pair_title(validation.key)}: " * (len(results.validations) > 1)
            yield f"{pair}{flow.analysed:,} of {flow.rows_read:,} rows were analysed. Left out: {'; '.join(reasons)}."


def record_blocks(results: Results) -> list[Block]:
    plan, options = results.plan, results.plan.options
    rows: list[tuple[Cell, ...]] = [
        ("Software", f"CPM Validator {results.version}"),
        ("Seed", str(options.seed)),
        ("Confidence level", percent_text(options.level)),
    ]
    if plan.job != "pool":
        rows.append(("Bootstrap resamples", number_text(options.resamples, 0)))
    blocks: list[Block] = [Table("settings", "Software and settings", ("Item", "Value"), tuple(rows))]
    if results.fingerprints:
        files = tuple((PureWindowsPath(file.path).name, file.sha256) for file in results.fingerprints)
        note = "A file with the same fingerprint holds exactly the same data."
        blocks.append(Table("fingerprints", "Data files", ("File", "SHA-256 fingerprint"), files, (note,)))
    findings = (*results.findings, *(finding for one in results.validations for finding in one.findings))
    notes = dict.fromkeys(finding.message for finding in findings if finding.severity == "note")
    return [*blocks, *(Paragraph(text, caution=True) for text in remarks(results)), *map(Paragraph, notes)]
