"""The chapters that the Results page shows and that every export is made from."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from ..analysis.performance import Key
from ..analysis.results import Results, Validation
from .develop.methods import develop_methods
from .develop.sections import develop_sections
from .document import Block, Chapter, Paragraph, Section
from .earlier import earlier_methods_note
from .pooling.methods import pooling_methods
from .pooling.sections import pooling_chapters, pooling_sections
from .record import record_blocks
from .references import references_in
from .review.methods import imputation_methods, review_methods
from .review.missing import missing_section
from .review.pairs import split_blocks
from .review.sections import review_chapter
from .text import pair_title
from .tripod import tripod_blocks
from .validation.calibration import calibration_blocks
from .validation.decisions import decision_blocks
from .validation.discrimination import discrimination_blocks
from .validation.methods import data_methods, performance_methods
from .validation.model import model_blocks
from .validation.patients import patient_blocks
from .validation.performance import performance_blocks, subgroup_blocks, subgroups_of
from .validation.precision import precision_blocks
from .validation.subject import Subject
from .validation.summary import summary_blocks
from .validation.updating import updating_blocks


@dataclass(frozen=True)
class Contents:
    results: tuple[Chapter, ...]
    """The first section of the first is the summary of the whole analysis."""
    methods: Section
    appendix: tuple[Section, ...]

    @property
    def chapters(self) -> list[Chapter]:
        closing = (self.methods, *self.appendix)
        if len(self.results) == 1:
            return [replace(self.results[0], sections=(*self.results[0].sections, *closing))]
        return [*self.results, Chapter("methods", "Methods and record", closing)]


def chapters(results: Results) -> list[Chapter]:
    return contents(results).chapters


def contents(results: Results) -> Contents:
    found = (
        review_chapter(results, partial(chapter_id, results)),
        *(_pair_chapter(results, validation) for validation in results.validations),
        *pooling_chapters(results),
    )
    appendix = (
        Section("record", "Record", partial(record_blocks, results), "projects-and-reports"),
        Section("tripod", "TRIPOD+AI", partial(tripod_blocks, results), "projects-and-reports"),
    )
    methods = Section("methods", "Methods", partial(_methods_blocks, results), "methods")
    shown = list(filter(None, found))
    if shown and (note := earlier_methods_note(results)):
        shown[0] = _opening_with(Paragraph(note, caution=True), shown[0])
    return Contents(tuple(shown), methods, appendix)


def _opening_with(paragraph: Paragraph, chapter: Chapter) -> Chapter:
    summary, *rest = chapter.sections
    return replace(chapter, sections=(replace(summary, build=lambda: [paragraph, *summary.blocks]), *rest))


def chapter_id(results: Results, key: Key) -> str:
    pairs = [(validation.key.model, validation.key.dataset) for validation in results.validations]
    return f"pair-{pairs.index((key.model, key.dataset)) + 1}"


def is_pair(chapter: Chapter) -> bool:
    return chapter.id.startswith("pair-")


def _pair_chapter(results: Results, validation: Validation) -> Chapter:
    subject = Subject(results, validation)
    published = results.plan.job == "validate"

    def section(id: str, title: str, build: Callable[[Subject], list[Block]], wanted: object = True) -> Section | None:
        return Section(id, title, partial(build, subject)) if wanted else None

    sections = (
        section("summary", "Summary", summary_blocks),
        section("patients", "Patients", patient_blocks),
        section("model", "Model" if published else "Matching", model_blocks),
        missing_section(results, validation),
        section("performance", "Performance", performance_blocks, published),
        section("calibration", "Calibration", calibration_blocks, published),
        section("discrimination", "Discrimination", _discrimination_blocks, published),
        section("decisions", "Net benefit", decision_blocks, published),
        section("subgroups", "Subgroups", subgroup_blocks, subgroups_of(subject)),
        section("updating", "Updating", updating_blocks, validation.updates),
        *develop_sections(results, validation),
        *pooling_sections(results, validation),
        section("sample-size", "Sample size", precision_blocks, published),
    )
    return Chapter(chapter_id(results, validation.key), pair_title(validation.key), tuple(filter(None, sections)))


def _discrimination_blocks(subject: Subject) -> list[Block]:
    return [*discrimination_blocks(subject), *split_blocks(subject.results, subject.validation)]


def _methods_blocks(results: Results) -> list[Block]:
    writers = (data_methods, imputation_methods, develop_methods, performance_methods, pooling_methods, review_methods)
    paragraphs = [paragraph for write in writers for paragraph in write(results)]
    software = f"Analyses were run in CPM Validator {results.version}, with random seed {results.plan.options.seed}."
    references = references_in(paragraphs)
    cited = [Paragraph("", "References"), *map(Paragraph, references)] if references else []
    return [*paragraphs, Paragraph(software, "Software."), *cited]
