"""A report's figure with its title and caption, to copy or save."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QGuiApplication, QImage
from PySide6.QtWidgets import QWidget

from engine.core.progress import Progress
from engine.report.figure import Boxes, Figure
from gui.plots.files import raster
from gui.plots.renderer import window_renderer
from gui.tasks import Tasks
from gui.widgets.buttons import Button
from gui.widgets.figure_dialog import SaveFigureDialog
from gui.widgets.layout import add, column, row
from gui.widgets.plot_area import PlotArea
from gui.widgets.text import label

_CLIPBOARD_DPI = 300


class FigureView(QWidget):
    """A `bare` one is the plot alone, filling the room that it is given. Its ground is that of a Card."""

    link_clicked = Signal(str)

    def __init__(self, figure: Figure | None, tasks: Tasks, *, bare: bool = False) -> None:
        super().__init__()
        self._tasks = tasks
        self.plot = PlotArea(figure, tasks, fill=bare)
        self.plot.link_clicked.connect(self.link_clicked)
        self._title, self._caption = label(look="strong"), label(look="small", selectable=True)
        body = column(self.plot)
        if not bare:
            self._copy = Button(
                "Copy", self.copy, "quiet", icon="copy", tip="Copy the figure, to paste into a document"
            )
            heading = row(gap=0)
            heading.addWidget(self._title, 1)
            add(heading, self._copy, Button("Save…", self.save, "quiet", icon="save", tip="Edit and save the figure"))
            body.insertLayout(0, heading)
            add(body, self._caption)
            body.addStretch()
        self.setLayout(body)
        self.set_figure(figure)

    def set_figure(self, figure: Figure | None) -> None:
        self.plot.set_figure(figure)
        self._title.setText(figure.title if figure else "")
        layers = (layer for panel in (figure.panels if figure else ()) for layer in panel.layers)
        linked = any(isinstance(layer, Boxes) and any(layer.links) for layer in layers)
        self._caption.setText(figure.caption + " Click a tile for its results." * linked if figure else "")

    def copy(self) -> None:
        figure, tasks = self.plot.figure, self._tasks
        if figure is None:
            return

        def picture(progress: Progress) -> QImage:
            return raster(window_renderer(tasks, progress).drawing(figure, False, True), figure, _CLIPBOARD_DPI)

        tasks.start("copy figure", picture, QGuiApplication.clipboard().setImage)
        self._copy.confirm()

    def save(self) -> None:
        if self.plot.figure:
            SaveFigureDialog(self, self.plot.figure, self._tasks).open()
