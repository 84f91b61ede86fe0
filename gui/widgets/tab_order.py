"""Making Tab follow the layout. Qt's own order is that of creation, which rebuilding a list scrambles."""

from collections.abc import Iterator

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QLayout, QScrollArea, QSplitter, QTabWidget, QWidget

from gui.widgets.layout import contents


def move_focus(root: QWidget | None, forward: bool) -> bool:
    """Whether there was anywhere to go."""
    stops = list(_stops(root))
    if not stops:
        return False
    here = QApplication.focusWidget()
    while here is not None and here not in stops:
        here = here.parentWidget()
    target = stops[(stops.index(here) + (1 if forward else -1)) % len(stops) if here else 0]
    target.setFocus(Qt.FocusReason.TabFocusReason if forward else Qt.FocusReason.BacktabFocusReason)
    outer = target.parentWidget()
    while outer is not None:
        if isinstance(outer, QScrollArea):
            outer.ensureWidgetVisible(target)
        outer = outer.parentWidget()
    return True


def _stops(widget: QWidget | None) -> Iterator[QWidget]:
    if widget is None or not (widget.isVisible() and widget.isEnabled()):
        return
    if isinstance(widget, QTabWidget):
        yield widget.tabBar()
        yield from _stops(widget.currentWidget())
        return
    layout = QWidget.layout(widget)
    if widget.focusPolicy() & Qt.FocusPolicy.TabFocus and not (layout and widget.focusProxy()):
        yield widget
    if isinstance(widget, QScrollArea):
        yield from _stops(widget.widget())
    elif isinstance(widget, QSplitter):
        for at in range(widget.count()):
            yield from _stops(widget.widget(at))
    elif layout:
        yield from _stops_in(layout)


def _stops_in(layout: QLayout) -> Iterator[QWidget]:
    for part in contents(layout):
        yield from _stops_in(part) if isinstance(part, QLayout) else _stops(part)
