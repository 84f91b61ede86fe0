"""What the window shows of the summary sheets before they are pooled."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...core.findings import Answers, Finding, InputError
from ...core.progress import Progress
from ...core.words import counted, listed
from .layout import Layout, read_layout
from .options import PoolingOptions, SummarySource
from .quantities import available, in_text
from .sample import sample_of
from .sheets import Summaries, read_summaries


@dataclass(frozen=True)
class Preview:
    layouts: tuple[Layout | None, ...]
    """None for a file that could not be read."""
    findings: tuple[Finding, ...]
    found: str = ""
    """What there is to pool, in a sentence. Empty while a finding blocks."""
    measures: tuple[str, ...] = ()
    usable: PoolingOptions | None = None
    """The options, less whatever they name that the sheets lack."""


def preview(sources: Sequence[SummarySource], options: PoolingOptions, answers: Answers, progress: Progress) -> Preview:
    layouts: list[Layout | None] = []
    findings = []
    for source in sources:
        try:
            layouts.append(read_layout(source, answers, progress))
        except InputError as error:
            layouts.append(None)
            findings.append(error.finding)
    try:
        read = read_summaries(sources, options.by, answers, progress)
    except InputError as error:
        encodings = (finding for layout in filter(None, layouts) for finding in layout.grid.findings)
        return Preview(tuple(layouts), (*findings, error.finding, *encodings))
    measures = dict.fromkeys(name for found in read.sets for name in available(found))
    return Preview(tuple(layouts), read.findings, _found(read), tuple(measures), read.usable(options))


def _found(read: Summaries) -> str:
    first = max(read.sets, key=lambda found: len(found.studies))
    sample = sample_of(first, available(first), "default")
    counts = zip(sample.measures, sample.seen.sum(axis=0), strict=True)
    measures = listed(
        f"{in_text(name)} in {count or 'none (it needs a standard error, an interval or the events)'}"
        for name, count in counts
    )
    groups = f" The rows fall into {len(read.sets)} groups, pooled apart." if len(read.sets) > 1 else ""
    return f"{counted(len(first.studies), 'study', 'studies')}: {measures}.{groups}"
