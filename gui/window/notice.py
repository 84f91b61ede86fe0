"""Messages above the page, one at a time on each topic. They never stop the user from working."""

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtWidgets import QWidget

from gui.widgets.badges import Banner, State
from gui.widgets.buttons import Button
from gui.widgets.layout import STRETCH, add, column, row
from gui.widgets.text import label, literal

_MOST_BUTTONS_BESIDE = 2
_MOST_BUTTONS_IN_A_ROW = 4


class Notice(QWidget):
    """A message with no topic goes when the page is turned. The others stay until they are dismissed."""

    def __init__(self) -> None:
        super().__init__()
        self._banners: dict[str, Banner] = {}
        self._body = column()
        self.setLayout(self._body)
        self.hide()

    def tell(
        self,
        state: State,
        text: str,
        actions: Mapping[str, Callable[[], object]] | None = None,
        detail: str = "",
        topic: str = "",
    ) -> None:
        """Taking one of the `actions` also dismisses a message that has no topic."""
        self.dismiss(topic)
        buttons = [Button(literal(words), partial(self._take, action)) for words, action in (actions or {}).items()]
        beside = buttons if len(buttons) <= _MOST_BUTTONS_BESIDE else []
        close = Button("", partial(self.dismiss, topic), "quiet", icon="close", tip="Dismiss")
        banner = self._banners[topic] = Banner(state, text, *beside, close)
        if detail:
            add(banner.body, label(detail, "muted", selectable=True))
        for first in range(len(beside), len(buttons), _MOST_BUTTONS_IN_A_ROW):
            add(banner.body, row(*buttons[first : first + _MOST_BUTTONS_IN_A_ROW], STRETCH))
        add(self._body, banner)
        self.show()

    def dismiss(self, topic: str = "") -> None:
        if banner := self._banners.pop(topic, None):
            banner.hide()
            banner.deleteLater()
        self.setVisible(bool(self._banners))

    def _take(self, action: Callable[[], object]) -> None:
        self.dismiss()
        action()
