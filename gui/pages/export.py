"""The Export page: the report in one click, or any choice of files."""

from functools import partial
from itertools import count
from pathlib import Path

from engine.analysis.results import Results
from engine.core.progress import Progress
from engine.core.words import counted
from engine.models.model import Model
from engine.report.export import SITE_SUMMARY, ExportOptions, export
from engine.report.pooling.site import disclosure_warning
from engine.report.rendering import ImageFormat
from engine.report.text import VARIANT_NAMES, pair_title
from gui.pages.models.saving import SaveModelButton
from gui.pages.page import EXPORT_TASK, Page
from gui.pages.pool.site import SiteExport
from gui.pages.staleness import StalenessBanner
from gui.plots.renderer import window_renderer
from gui.state import Session
from gui.tasks import Tasks
from gui.theme.spacing import GAP, TIGHT
from gui.widgets import dialogs
from gui.widgets.badges import Banner
from gui.widgets.buttons import Button
from gui.widgets.editors import CheckBox, ChoiceBox, TextEdit
from gui.widgets.figure_dialog import FORMATS
from gui.widgets.layout import STRETCH, Card, EmptyState, Form, add, column, holding, row, scrolling
from gui.widgets.text import set_tip

_PARTS = {
    "word": "Report, for Word",
    "pdf": "Report, as PDF",
    "workbook": "Excel workbook of every table",
    "figures": "Every figure",
    "models": "Updated or developed models, as sheets and calculators",
    "tidy": "Estimates at full precision, as CSV",
    "site_summary": "Summary sheet, for pooling with other sites",
}
_REPORT_ALONE = {part: part in ("word", "pdf") for part in _PARTS}
_LONGEST_TITLE = 20


def fresh_folder(chosen: Path, title: str) -> Path:
    """The chosen folder if it is empty, or else a new one inside it, so that no earlier or edited file is replaced."""
    if not next(chosen.glob("*"), None):
        return chosen
    name = f"{dialogs.file_name(title, _LONGEST_TITLE) or 'CPM Validator'} results"
    candidates = (chosen / (name if copy == 1 else f"{name} {copy}") for copy in count(1))
    return next(folder for folder in candidates if not folder.exists())


def _new_models(results: Results) -> list[tuple[str, Model]]:
    updated = [
        (f"{pair_title(validation.key)}: {VARIANT_NAMES[update.variant].lower()}", update.model)
        for validation in results.validations
        for update in validation.updates
        if update.model
    ]
    return updated + [(each.model.name, each.model) for each in results.cross_validations if each.model]


class ExportPage(Page):
    title = "Export"
    intro = "Nothing that is exported holds a patient’s row, and no earlier file is replaced."
    help_page = "projects-and-reports"

    def __init__(self, session: Session, tasks: Tasks) -> None:
        super().__init__(session, tasks)
        self._folder = Path()
        go_back = Button("Go to Analysis", partial(self.step_requested.emit, "analysis"), "primary")
        self._empty = EmptyState("export", "Nothing to export yet", "Run the analysis first.", go_back)
        staleness = StalenessBanner(session, tasks)
        staleness.run_requested.connect(self.run_requested)
        self._done = Banner("ok", "", Button("&Open the folder", lambda: dialogs.reveal(self._folder), icon="open"))
        self._site = holding(column(SiteExport(session, tasks)))
        self._models: list[tuple[str, Model]] = []
        self._model = ChoiceBox[int]()
        self._model.setAccessibleName("Model to save")
        saving = SaveModelButton(tasks, lambda: self._models[self._model.currentIndex()][1])
        self._keeping = Card("One updated or developed model", row(self._model, saving))
        cards = row(gap=GAP + TIGHT)
        cards.addLayout(column(self._report_card(), self._keeping, self._site, STRETCH, gap=GAP + TIGHT), 1)
        cards.addLayout(column(self._files_card(), STRETCH), 1)
        self._content = holding(column(staleness, self._done, scrolling(column(cards, STRETCH))))
        add(self.body, self._empty, self._content)
        tasks.changed.connect(self._enable_buttons)

    def refresh(self) -> None:
        results = self.session.results
        self._empty.setVisible(results is None)
        self._content.setVisible(results is not None)
        if results is None:
            return
        self._title.set_value(results.plan.title)
        self._credit.set_value(results.plan.credit)
        validates = results.plan.job == "validate"
        self._models = _new_models(results)
        self._model.set_choices(enumerate(words for words, _ in self._models))
        self._keeping.setVisible(bool(self._models))
        self._parts["models"].setVisible(bool(self._models))
        self._parts["site_summary"].setVisible(validates)
        self._site.setVisible(validates)
        self._in_full.setVisible(len(results.validations) > 1)

    def _report_card(self) -> Card:
        self._title, self._credit = TextEdit("Optional"), TextEdit("Where the data came from")
        form = Form()
        form.add("&Title", self._title)
        form.add("&Data source", self._credit)
        self._in_full = CheckBox("&Include every table and figure of every pair")
        set_tip(self._in_full, "The report of a large review otherwise gives each pair in brief.")
        form.addRow(self._in_full)
        for field in (self._title, self._credit):
            field.edited.connect(self._retitle)
        self._report = Button("&Write the report…", partial(self._export, _REPORT_ALONE), "primary", icon="file")
        hint = "The summary, methods, results, tables and figures, with a TRIPOD+AI checklist, for Word and as PDF."
        return Card("Report", form, self._report, hint=hint)

    def _files_card(self) -> Card:
        self._parts = {part: CheckBox(words, getattr(ExportOptions(), part)) for part, words in _PARTS.items()}
        for box in self._parts.values():
            box.edited.connect(self._enable_buttons)
        parts = column(*self._parts.values(), gap=TIGHT)
        self._format = ChoiceBox[ImageFormat](FORMATS.items())
        self._greyscale = CheckBox("&Greyscale figures")
        form = Form()
        form.add("Figure for&mat", self._format)
        form.addRow("", self._greyscale)
        self._all = Button("E&xport these files…", self._export_chosen, "primary", icon="export")
        return Card("All files", parts, form, self._all)

    def _enable_buttons(self) -> None:
        free = not self.tasks.running(EXPORT_TASK)
        self._report.setEnabled(free)
        self._all.setEnabled(free and any(box.value() and not box.isHidden() for box in self._parts.values()))

    def _retitle(self) -> None:
        if results := self.session.results:
            plan = results.plan.replace(title=self._title.value(), credit=self._credit.value())
            self.session.revise(results.model_copy(update={"plan": plan}))

    def _export_chosen(self) -> None:
        self._export({part: box.value() for part, box in self._parts.items()})

    def _export(self, parts: dict[str, bool]) -> None:
        self._title.commit()
        self._credit.commit()
        results = self.session.results
        if results is None or not self._wanted_as_they_are():
            return
        if chosen := dialogs.choose_folder(self, "Choose where to put the files"):
            options = ExportOptions(image_format=self._format.value() or "png", greyscale=self._greyscale.value())
            self._done.set("ok", "")
            work = partial(self._write, results, chosen, options.replace(in_full=self._in_full.value(), **parts))
            self.tasks.start(EXPORT_TASK, work, partial(self._written, results), label="Exporting")

    def _wanted_as_they_are(self) -> bool:
        if not self.session.out_of_date:
            return True
        detail = "They describe the data and choices as they were at the last run."
        answer = dialogs.ask(self, "These results are out of date.", detail, ("Run again", "Export them as they are"))
        if answer == "Run again":
            self.run_requested.emit()
        return answer == "Export them as they are"

    def _write(self, results: Results, chosen: Path, options: ExportOptions, progress: Progress) -> list[Path]:
        folder = self._folder = fresh_folder(chosen, results.plan.title)
        return export(results, folder, options, window_renderer(self.tasks, progress), progress)

    def _written(self, results: Results, files: list[Path]) -> None:
        wrote = f"Wrote {counted(len(files), 'file')} to {self._folder}"
        warning = disclosure_warning(results) if any(file.name == SITE_SUMMARY for file in files) else None
        self._done.set("warning" if warning else "ok", f"{wrote}\n{warning.message}" if warning else wrote)
