"""Arranging widgets with the theme's spacing."""

from typing import Literal, TypeAlias, TypeVar

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QBoxLayout,
    QCheckBox,
    QFormLayout,
    QFrame,
    QHBoxLayout,
    QLayout,
    QScrollArea,
    QVBoxLayout,
    QWidget,
)

from gui.theme.spacing import FIELD_HEIGHT, GAP, TIGHT, WIDE
from gui.theme.style import set_look
from gui.widgets.buttons import Button, Icon
from gui.widgets.text import label, set_tip

STRETCH: Literal["stretch"] = "stretch"
Item: TypeAlias = QWidget | QLayout | Literal["stretch"]
Box = TypeVar("Box", bound=QBoxLayout)


def row(*items: Item, gap: int = GAP) -> QHBoxLayout:
    return _fill(QHBoxLayout(), items, gap)


def column(*items: Item, gap: int = GAP) -> QVBoxLayout:
    return _fill(QVBoxLayout(), items, gap)


def _fill(box: Box, items: tuple[Item, ...], gap: int) -> Box:
    box.setContentsMargins(0, 0, 0, 0)
    box.setSpacing(gap)
    add(box, *items)
    return box


def add(box: QBoxLayout, *items: Item) -> None:
    for item in items:
        if isinstance(item, QWidget):
            box.addWidget(item)
        elif isinstance(item, QLayout):
            box.addLayout(item)
        else:
            box.addStretch(1)


def holding(layout: QLayout) -> QWidget:
    """A plain widget around a layout, so that it can be hidden, scrolled or put in a tab."""
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def contents(layout: QLayout) -> list[QWidget | QLayout]:
    """The widgets and layouts directly inside one that is on a widget, in order.

    Never use `itemAt`: PySide keeps a wrapper for the item after Qt has freed it, and hands that out for whatever is
    next put at the same address.
    """
    owner = layout.parentWidget()
    parts = (*(owner.children() if owner else ()), *layout.children())
    places = {layout.indexOf(part): part for part in parts if isinstance(part, QWidget | QLayout)}
    return [places[at] for at in sorted(places) if at >= 0]


def clear(layout: QLayout) -> None:
    """Remove and delete everything in a layout."""
    while layout.count() and (item := layout.takeAt(0)):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()
        elif inner := item.layout():
            clear(inner)
            inner.deleteLater()


def scrolling(layout: QLayout) -> QScrollArea:
    area = QScrollArea(widgetResizable=True)
    content = holding(layout)
    set_look(content, "clear")
    area.setWidget(content)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    return area


class Card(QFrame):
    """A titled box. Put its content in `body`, and buttons for its top right corner in `header`."""

    def __init__(self, title: str = "", *items: Item, hint: str = "") -> None:
        super().__init__()
        set_look(self, "card")
        self.title = label(title, "heading")
        self.header = row()
        self.header.addWidget(self.title, 1)
        self.body = column(self.header) if title else column()
        self.body.setContentsMargins(WIDE, WIDE - TIGHT, WIDE, WIDE - TIGHT)
        add(self.body, *([label(hint, "muted")] if hint else []), *items)
        self.setLayout(self.body)


class Form(QFormLayout):
    """Labelled fields, each named for screen readers."""

    def __init__(self) -> None:
        super().__init__()
        self.setContentsMargins(0, 0, 0, 0)
        self.setHorizontalSpacing(WIDE)
        self.setVerticalSpacing(GAP)
        self.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self.setLabelAlignment(Qt.AlignmentFlag.AlignLeft)

    def add(self, name: str, field: QWidget, hint: str = "", *, tip: str = "") -> None:
        """`hint` stands under the field; `tip` shows on hovering. `&` in the name marks its Alt key."""
        caption = label(name, wrap=False)
        caption.setBuddy(field)
        caption.setFixedHeight(FIELD_HEIGHT)
        if isinstance(field, QCheckBox):
            field.setMinimumHeight(FIELD_HEIGHT)
        field.setAccessibleName(name.replace("&", ""))
        set_tip(field, tip or hint)
        set_tip(caption, tip)
        self.addRow(caption, holding(column(field, label(hint, "small"), gap=TIGHT)) if hint else field)

    def show_row(self, field: QWidget, visible: bool) -> None:
        for widget in (field, field.parentWidget()):  # A field with a hint is inside a holder.
            if widget and self.indexOf(widget) >= 0:
                self.setRowVisible(widget, visible)


class Disclosure(QWidget):
    """What most users never need, behind one click. Put its content in `body`."""

    def __init__(self, *items: Item, title: str = "More options") -> None:
        super().__init__()
        self.body = column(*items)
        self.toggle = Button(title, kind="quiet", icon="next")
        self.toggle.setCheckable(True)
        self.toggle.toggled.connect(self._show)
        self._content = holding(self.body)
        self.setLayout(column(self.toggle, self._content))
        self._content.hide()

    def _show(self, opened: bool) -> None:
        self._content.setVisible(opened)
        self.toggle.show_icon("down" if opened else "next")


class EmptyState(QFrame):
    """What a page shows before it has anything: what to do first, and the buttons that do it."""

    def __init__(self, icon: str, title: str, text: str, *buttons: QWidget) -> None:
        super().__init__()
        set_look(self, "card")
        self.title, self.text = label(title, "heading"), label(text, "muted")
        for words in (self.title, self.text):
            words.setAlignment(Qt.AlignmentFlag.AlignCenter)
        picture = row(STRETCH, Icon(icon, "accent", 44), STRETCH)
        body = column(
            STRETCH, picture, self.title, self.text, row(STRETCH, *buttons, STRETCH), STRETCH, gap=WIDE - TIGHT
        )
        body.setContentsMargins(4 * WIDE, WIDE, 4 * WIDE, WIDE)
        self.setLayout(body)
