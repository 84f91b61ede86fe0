"""A figure on the screen. It is drawn in the background when first seen, so scrolling only moves a picture."""

from dataclasses import dataclass

from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, QSizeF, Qt, QTimer, Signal
from PySide6.QtGui import QImage, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QSizePolicy, QToolTip, QWidget

from engine.core.progress import Progress
from engine.report.figure import Boxes, Figure
from gui.plots.compose import compose
from gui.plots.drawing import PIXELS_PER_MM, Drawing, Spot
from gui.plots.inks import Inks
from gui.tasks import Tasks
from gui.theme.colours import DARK, colour, current
from gui.widgets.text import tooltip

# Type that suits print is a little small for a screen.
_ZOOM = 1.1
_MOST_STRETCH = 1.4
_TALLEST, _TALLEST_SHRUNK = 480, 620


@dataclass(frozen=True, eq=False)
class _Request:
    figure: Figure
    size: QSizeF
    pixel_ratio: float
    inks: Inks
    print_titled: bool | None
    """None unless it previews a file."""

    def __eq__(self, other: object) -> bool:
        # Figures may hold arrays, so they are compared by identity.
        return isinstance(other, _Request) and other.figure is self.figure and other._settings == self._settings

    @property
    def _settings(self) -> tuple[object, ...]:
        return self.size, self.pixel_ratio, self.inks, self.print_titled


@dataclass(frozen=True)
class _Picture:
    drawing: Drawing
    image: QImage


class PlotArea(QWidget):
    """With `fill` it takes whatever room it is given. Otherwise it keeps close to the figure's own size."""

    link_clicked = Signal(str)

    def __init__(self, figure: Figure | None, tasks: Tasks, *, fill: bool = False) -> None:
        super().__init__()
        self._tasks, self._fill = tasks, fill
        self._print: tuple[Inks, bool] | None = None
        self._asked: _Request | None = None
        self._picture: _Picture | None = None
        self._spot: Spot | None = None
        self._due = QTimer(self, singleShot=True, interval=0)
        self._due.timeout.connect(self._draw)
        policy = QSizePolicy.Policy
        self.setSizePolicy(policy.Expanding, policy.Expanding if fill else policy.Preferred)
        self.setMouseTracking(True)
        self.set_figure(figure)
        name = self._task_name = f"figure {id(self)}"
        self.destroyed.connect(lambda: tasks.cancel(name))

    def set_figure(self, figure: Figure | None) -> None:
        self.figure = figure
        self.setAccessibleName(figure.title if figure else "")
        self.setAccessibleDescription(figure.caption if figure else "")
        if figure is None:
            self._asked = self._picture = None
        self.updateGeometry()
        self.update()

    def show_as_printed(self, *, greyscale: bool, titled: bool) -> None:
        """Preview a file: on white, at the figure's own size, scaled to fit."""
        self._print = (Inks(greyscale=greyscale), titled)
        self.update()

    def hasHeightForWidth(self) -> bool:
        return not self._fill

    def heightForWidth(self, width: int) -> int:
        return round(self._natural_size(width).height())

    def sizeHint(self) -> QSize:
        return QSize(320, 200)

    def minimumSizeHint(self) -> QSize:
        return QSize(160, 90)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._request() != self._asked:
            self._due.start()
        if not self._picture:
            return
        with QPainter(self) as painter:
            painter.setRenderHints(QPainter.RenderHint.SmoothPixmapTransform | QPainter.RenderHint.Antialiasing)
            box = self._box()
            painter.drawImage(box, self._picture.image)
            if self._spot and self._spot.at:
                painter.setPen(QPen(colour("accent"), 2))
                painter.drawEllipse(
                    box.topLeft() + self._spot.at * (box.width() / self._picture.drawing.size.width()), 6, 6
                )

    def spot_at(self, position: QPointF) -> Spot | None:
        if not self._picture:
            return None
        drawing, box = self._picture.drawing, self._box()
        inside = (position - box.topLeft()) * (drawing.size.width() / box.width())
        return drawing.spot_at(inside.x(), inside.y())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        spot = self.spot_at(event.position())
        if spot != self._spot:
            self._spot = spot
            QToolTip.showText(event.globalPosition().toPoint(), tooltip(spot.text if spot else ""), self)
            self.setCursor(Qt.CursorShape.PointingHandCursor if spot and spot.link else Qt.CursorShape.ArrowCursor)
            self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        spot = self.spot_at(event.position())
        if spot and spot.link and event.button() == Qt.MouseButton.LeftButton:
            self.link_clicked.emit(spot.link)

    def leaveEvent(self, event: QEvent) -> None:
        self._spot = None
        self.update()

    def _natural_size(self, room: float) -> QSizeF:
        if self.figure is None:
            return QSizeF()
        width, height = (mm * PIXELS_PER_MM * _ZOOM for mm in self.figure.size_mm)
        # Rows of text need their height however narrow the figure gets, and gain nothing from more.
        has_rows = any(
            len(panel.y.ticks or ()) > 3 or any(isinstance(n, Boxes) and len(n.texts) for n in panel.layers)
            for panel in self.figure.panels
        )
        if has_rows:
            return QSizeF(min(room, _MOST_STRETCH * width), height)
        # Up to a screenful it grows or shrinks to be seen whole. A taller one keeps its size.
        tallest = _TALLEST if height <= _TALLEST_SHRUNK else height
        shown = min(room, _MOST_STRETCH * width)
        return QSizeF(shown, min(height * shown / width, tallest))

    def _request(self) -> _Request | None:
        if self.figure is None:
            return None
        if self._print:
            size = QSizeF(*self.figure.size_mm).scaled(QSizeF(self.size()), Qt.AspectRatioMode.KeepAspectRatio)
            return _Request(self.figure, size, self.devicePixelRatioF(), *self._print)
        size = QSizeF(self.size() if self._fill else self._natural_size(self.width()).toSize())
        return _Request(self.figure, size, self.devicePixelRatioF(), Inks(dark=current() is DARK), None)

    def _box(self) -> QRectF:
        assert self._picture
        size = self._picture.image.deviceIndependentSize()
        if size.width() > self.width() + 1 or size.height() > self.height() + 1:
            size = size.scaled(QSizeF(self.size()), Qt.AspectRatioMode.KeepAspectRatio)
        return QRectF(QPointF((self.width() - size.width()) // 2, (self.height() - size.height()) // 2), size)

    def _draw(self) -> None:
        request = self._asked = self._request()
        tasks = self._tasks
        if request and not request.size.isEmpty():
            tasks.start(self._task_name, lambda progress: _paint(request, tasks, progress), self._show)

    def _show(self, picture: _Picture) -> None:
        self._picture, self._spot = picture if self.figure else None, None
        self.update()


def _paint(request: _Request, tasks: Tasks, progress: Progress) -> _Picture:
    size = request.size / _ZOOM if request.print_titled is None else QSizeF(*request.figure.size_mm) * PIXELS_PER_MM
    drawing = tasks.wait_for(compose(request.figure, size, request.inks, titled=bool(request.print_titled)), progress)
    image = drawing.image(round(request.size.width() * request.pixel_ratio))
    image.setDevicePixelRatio(request.pixel_ratio)
    return _Picture(drawing, image)
