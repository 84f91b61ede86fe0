"""Writing results to a folder."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from ..analysis.results import Results
from ..core.files import replacing, replacing_together, same_file
from ..core.findings import refusal
from ..core.frozen import Frozen
from ..core.progress import Progress
from ..models.calculator import write_calculator
from ..models.model import Model
from ..models.sheet import write_models
from .chapters import chapter_id, contents
from .document import Chapter
from .layout import size_on_page
from .outline import NumberedFigure, outline
from .pdf import printout
from .pooling.site import write_site_summary
from .rendering import ImageFormat, Picture, Renderer
from .tidy import write_tidy

WORKBOOK, WORD, PDF, SITE_SUMMARY = "results.xlsx", "report.docx", "report.pdf", "site-summary.xlsx"
FIGURES, MODELS = "figures", "models"

_DPI: dict[ImageFormat, int] = {"png": 300, "tiff": 600, "svg": 300, "pdf": 300}
_REPORT_DPI = 300
# Windows allows a whole path 259 characters.
_LONGEST_NAME = 24


class ExportOptions(Frozen):
    """Which files to write. None of them holds a patient's row."""

    tidy: bool = True
    """estimates.csv and pooled.csv."""
    workbook: bool = True
    word: bool = True
    pdf: bool = True
    figures: bool = True
    models: bool = True
    """Updated and developed models, as model sheets and calculators."""
    site_summary: bool = True
    """The sheet that a site sends to be pooled with others."""
    image_format: ImageFormat = "png"
    greyscale: bool = False
    in_full: bool = False
    """Every table and figure of every pair, even in a review so large that the report would give them in brief."""


def export(
    results: Results, folder: Path, options: ExportOptions, renderer: Renderer, progress: Progress
) -> list[Path]:
    """Write the chosen files, all or none, and list them."""
    with replacing_together(folder) as staging:
        staged = write_files(results, staging, options, renderer, progress)
        written = [folder / path.relative_to(staging) for path in staged]
        spare_inputs([Path(file.path) for file in results.fingerprints], written)
        progress.check()
    return written


def write_files(
    results: Results, folder: Path, options: ExportOptions, renderer: Renderer, progress: Progress
) -> list[Path]:
    described = contents(results)
    report = outline(results, described, options.in_full)
    written = write_tidy(results, folder) if options.tidy else []
    if options.workbook:
        from .workbook import write_workbook

        part = progress.part(0.02, 0.15, "Writing the workbook")
        write_workbook(report.title, results.plan.credit, described.chapters, folder / WORKBOOK, part)
        written.append(folder / WORKBOOK)
    if options.models:
        models = list(_fitted_models(results, described.results))
        written += _write_models(models, folder / MODELS, progress.part(0.15, 0.2, "Writing the models"))
    if options.site_summary:
        written += write_site_summary(results, folder / SITE_SUMMARY)
    pictures = {}
    for entry, _ in progress.part(0.2, 0.75, "Drawing the figures").each(report.figures):
        if options.word or options.pdf:
            pictures[entry.number] = _picture(entry, options, renderer)
        if options.figures:
            subfolder = _folder_name(described.results, entry.chapter)
            written.append(
                _write_figure(entry, pictures.get(entry.number), folder / FIGURES / subfolder, options, renderer)
            )
    if options.word:
        from .word import write_word

        write_word(report, pictures, folder / WORD, progress.part(0.75, 0.82, "Writing the Word report"))
        written.append(folder / WORD)
    if options.pdf:
        part = progress.part(0.82, 1, "Writing the PDF report")
        written.append(_write_bytes(folder / PDF, renderer.pdf(printout(report, pictures, part))))
    return written


def spare_inputs(inputs: Sequence[Path], destinations: Iterable[Path]) -> None:
    """A file of patients may well be called results.xlsx, and a model may come from an earlier export."""
    for destination in destinations:
        if any(same_file(destination, path) for path in inputs):
            message = f"Exporting here would replace {destination.name}, which this analysis reads."
            raise refusal("overwrites-data", f"{message} Choose another folder.")


def _picture(entry: NumberedFigure, options: ExportOptions, renderer: Renderer) -> Picture:
    png = renderer.image(entry.figure, "png", _REPORT_DPI, options.greyscale, False)
    return Picture(png, size_on_page(entry.figure))


def _write_figure(
    entry: NumberedFigure, picture: Picture | None, folder: Path, options: ExportOptions, renderer: Renderer
) -> Path:
    """With no title in the image, as journals ask."""
    kind = options.image_format
    drawn = picture.png if picture and kind == "png" else None
    image = drawn or renderer.image(entry.figure, kind, _DPI[kind], options.greyscale, False)
    return _write_bytes(folder / f"{entry.figure.id}.{kind}", image)


def _write_bytes(path: Path, content: bytes) -> Path:
    with replacing(path) as temporary:
        temporary.write_bytes(content)
    return path


def _write_models(models: Sequence[tuple[Path, Model]], folder: Path, progress: Progress) -> list[Path]:
    written = []
    for (name, model), _ in progress.each(models):
        sheet, calculator = folder / f"{name}.xlsx", folder / f"{name}-calculator.xlsx"
        write_models([model], sheet)
        write_calculator(model, calculator)
        written += [sheet, calculator]
    return written


def _fitted_models(results: Results, chapters: Sequence[Chapter]) -> Iterator[tuple[Path, Model]]:
    for validation in results.validations:
        pair = _folder_name(chapters, chapter_id(results, validation.key)) if len(results.validations) > 1 else ""
        for update in validation.updates:
            if update.model:
                yield Path(pair, update.variant.replace("_", "-")), update.model
    yield from ((Path("final-model"), developed.model) for developed in results.cross_validations if developed.model)


def _folder_name(chapters: Sequence[Chapter], id: str) -> str:
    """Numbered, since two titles may differ only in what a file's name cannot hold. One chapter needs no folder."""
    number, title = next((number, one.title) for number, one in enumerate(chapters, 1) if one.id == id)
    words, half = re.sub(r"\W+", "-", title.casefold()).strip("-"), _LONGEST_NAME // 2
    if len(words) > _LONGEST_NAME:  # A title starts with its model and ends with its data set.
        words = f"{words[:half].rstrip('-')}-{words[1 - half :].lstrip('-')}"
    return f"{number:02}-{words}" if len(chapters) > 1 else ""
