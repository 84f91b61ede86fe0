"""Fitting a figure to a journal's demands, and saving it."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QWidget

from engine.core.files import replacing
from engine.core.findings import Finding
from engine.core.progress import Progress
from engine.report.figure import Axis, Figure
from engine.report.rendering import ImageFormat
from gui.plots.renderer import window_renderer
from gui.tasks import Tasks
from gui.theme.spacing import WIDE
from gui.widgets import dialogs
from gui.widgets.badges import Banner
from gui.widgets.editors import CheckBox, ChoiceBox, IntegerEdit, NumberEdit, TextEdit
from gui.widgets.layout import STRETCH, Form, column, holding, row
from gui.widgets.plot_area import PlotArea
from gui.widgets.text import label

FORMATS: dict[ImageFormat, str] = {
    "png": "PNG, 300 dpi",
    "tiff": "TIFF, 600 dpi",
    "svg": "SVG (vector)",
    "pdf": "PDF (vector)",
}


class _AxisFields:
    """Edits one axis of the first panel that titles it, and every axis of the figure that is like that one."""

    def __init__(self, figure: Figure, side: Literal["x", "y"], name: str, form: Form) -> None:
        axes: list[Axis] = [getattr(panel, side) for panel in figure.panels]
        self._model = next((axis for axis in axes if axis.title and not axis.hidden), axes[0] if axes else Axis())
        self._side = side
        self.title = TextEdit()
        self.title.set_value(self._model.title)
        self.ends = [NumberEdit("automatic", percent=self._model.percent) for _ in range(2)]
        for field, end, words in zip(self.ends, self._model.limits or (None, None), ("from", "to"), strict=True):
            field.set_value(None if end is None else float(f"{end:.3g}"))
            field.setAccessibleName(f"{name} {words}")
        self._first_ends = self._limits()
        if not self._model.hidden:
            form.add(name, self.title)
            if self._model.ticks is None:
                form.addRow("", row(self.ends[0], label("to", wrap=False), self.ends[1]))

    @property
    def problem(self) -> str:
        low, high = self._limits()
        if (low, high) == self._first_ends or low is high is None:
            return next((field.problem for field in self.ends if field.problem), "")
        if low is None or high is None:
            return "Give both ends of the axis, or neither."
        if self._model.log and low <= 0:
            return "This axis is logarithmic, so it must start above 0."
        return "" if low < high else "The axis must end above where it starts."

    def apply(self, axis: Axis) -> Axis:
        model, (low, high) = self._model, self._limits()
        titled_alike = axis.title == model.title
        # An untitled x axis with the same range stands above the titled one, and must stay in line with it.
        in_line = self._side == "x" and not axis.title and axis.limits == model.limits
        if (titled_alike or in_line) and (low, high) != self._first_ends and not self.problem:
            axis = replace(axis, limits=None if low is None or high is None else (low, high))
        return replace(axis, title=self.title.value()) if titled_alike else axis

    def _limits(self) -> tuple[float | None, float | None]:
        return self.ends[0].value(), self.ends[1].value()


class SaveFigureDialog(dialogs.Dialog):
    def __init__(self, parent: QWidget, figure: Figure, tasks: Tasks) -> None:
        super().__init__(parent.window(), "Save figure", accept="&Save…", on_accept=self._save)
        self._figure, self._tasks = figure, tasks
        form = Form()
        self._title = TextEdit("None")
        self._title.set_value(figure.title)
        form.add("&Title", self._title)
        self._x, self._y = (
            _AxisFields(figure, "x", "Horizontal axis", form),
            _AxisFields(figure, "y", "Vertical axis", form),
        )
        self._width, self._height = IntegerEdit(40, 600, 5), IntegerEdit(30, 5000, 5)
        for name, field, mm in zip(("&Width", "&Height"), (self._width, self._height), figure.size_mm, strict=True):
            field.set_value(round(mm))
            field.setSuffix(" mm")
            form.add(name, field, tip="A journal's column is about 85 mm wide, and its page about 170 mm.")
        self._format = ChoiceBox[ImageFormat](FORMATS.items())
        form.add("&Format", self._format)
        self._greyscale = CheckBox("&Greyscale")
        form.addRow("", self._greyscale)
        self._problem = Banner("error")
        self.preview = PlotArea(figure, tasks, fill=True)
        self.resize(QSize(980, 540).boundedTo(parent.window().size()))
        fields = holding(column(form, self._problem, STRETCH))
        fields.setFixedWidth(380)
        self.body.addLayout(row(fields, self.preview, gap=WIDE))
        for end in (*self._x.ends, *self._y.ends):
            end.edited.connect(self._update)
            end.problem_changed.connect(self._update)
        for editor in (self._title, self._width, self._height, self._greyscale, self._x.title, self._y.title):
            editor.edited.connect(self._update)
        self._title.setFocus()
        self._update()

    def _edited(self) -> Figure:
        panels = tuple(replace(each, x=self._x.apply(each.x), y=self._y.apply(each.y)) for each in self._figure.panels)
        size = (self._width.value(), self._height.value())
        return replace(self._figure, title=self._title.value(), panels=panels, size_mm=size)

    def _update(self) -> None:
        problem = self._x.problem or self._y.problem
        self._problem.set("error", problem)
        self.accept_button.setEnabled(not problem)
        self.preview.set_figure(self._edited())
        self.preview.show_as_printed(greyscale=self._greyscale.value(), titled=True)

    def _save(self) -> None:
        self.accept_button.setFocus()  # So that text still being typed is taken.
        kind = self._format.value() or "png"
        path = dialogs.save_file(self, "Save figure", f"{self._figure.id}.{kind}", f"{FORMATS[kind]} (*.{kind})")
        if path:
            work = partial(_write, self._edited(), kind, self._greyscale.value(), path, self._tasks)
            self._tasks.start("save figure", work, lambda _: self.accept(), self._refused, label="Saving the figure")

    def _refused(self, finding: Finding) -> None:
        self._problem.set("error", finding.message)

    def reject(self) -> None:
        self._tasks.cancel("save figure")
        super().reject()


def _write(figure: Figure, kind: ImageFormat, greyscale: bool, path: Path, tasks: Tasks, progress: Progress) -> None:
    content = window_renderer(tasks, progress).image(figure, kind, 600 if kind == "tiff" else 300, greyscale, True)
    progress.check()
    with replacing(path) as temporary:
        temporary.write_bytes(content)
