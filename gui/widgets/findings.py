"""The engine's remarks and questions, with a button for each answer."""

import textwrap
from collections.abc import Iterable
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from engine.core.findings import Finding
from gui.theme.spacing import TIGHT
from gui.widgets.badges import Banner
from gui.widgets.buttons import Button
from gui.widgets.editors import ChoiceBox
from gui.widgets.layout import STRETCH, add, clear, column, row
from gui.widgets.text import label, literal

_URGENCY = ("error", "question", "warning", "note")
_MOST_SHOWN = 20
_MOST_EXAMPLES = 8
_MOST_BUTTONS = 8
_LETTERS_IN_A_ROW = 44


def examples_text(finding: Finding) -> str:
    values = ",  ".join(f"“{value[:60]}”" for value in finding.examples[:_MOST_EXAMPLES])
    return f"For example: {values}" if values else ""


class FindingsList(QWidget):
    """The most urgent first. It hides while it is empty. Connect `answered` to `Session.answer`."""

    answered = Signal(object, str)

    def __init__(self) -> None:
        super().__init__()
        self.findings: tuple[Finding, ...] = ()
        self._list = column(gap=TIGHT + 2)
        self.setLayout(self._list)
        self.hide()

    def set_findings(self, findings: Iterable[Finding]) -> None:
        ordered = tuple(sorted(dict.fromkeys(findings), key=lambda finding: _URGENCY.index(finding.severity)))
        if ordered != self.findings:
            self.findings = ordered
            clear(self._list)
            self._show_from(0)
            self.setVisible(bool(ordered))

    def _show_from(self, first: int) -> None:
        end = first + _MOST_SHOWN
        add(self._list, *map(self._banner, self.findings[first:end]))
        if end < len(self.findings):
            more = Button(f"Show more ({len(self.findings) - end} left)", partial(self._show_from, end), "quiet")
            more.clicked.connect(more.hide)
            add(self._list, more)

    def _banner(self, finding: Finding) -> Banner:
        banner = Banner(finding.severity, finding.message)
        if finding.examples:
            add(banner.body, label(examples_text(finding), "muted", selectable=True))
        if len(finding.choices) > _MOST_BUTTONS:
            box = ChoiceBox[str]((choice.value, choice.label) for choice in finding.choices)
            box.setPlaceholderText("Choose…")
            box.set_value(None)
            box.setAccessibleName("Answer")
            box.edited.connect(partial(self.answered.emit, finding))
            add(banner.body, box)
            return banner
        buttons = [
            Button(
                literal(textwrap.fill(choice.label, _LETTERS_IN_A_ROW)),
                partial(self.answered.emit, finding, choice.value),
            )
            for choice in finding.choices
        ]
        if sum(len(choice.label) + 5 for choice in finding.choices) > _LETTERS_IN_A_ROW:
            add(banner.body, column(*(row(button, STRETCH) for button in buttons), gap=TIGHT))
        elif buttons:
            add(banner.body, row(*buttons, STRETCH))
        return banner
