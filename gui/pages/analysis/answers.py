"""What the user answered when a run asked, so that an answer can be seen and taken back."""

from functools import partial

from gui.pages.page import SessionPanel
from gui.state import Session
from gui.tasks import Tasks
from gui.widgets.buttons import Button
from gui.widgets.layout import Card, add, clear, column, row
from gui.widgets.text import label

# By the question's code and the answer. The last parts of the question's subject fill the gaps.
_WORDS = {
    ("visit-window", "event-free"): "In {0}, patients last seen just before {1} count as free of the event.",
    ("visit-window", "censored"): "In {0}, the follow-up of patients last seen just before {1} ended then.",
    ("other-horizon", "keep"): "At {1}, a model for {2} is judged only on how it ranks patients.",
    ("other-horizon", "baseline"): "At {1}, a model for {2} is given a new baseline.",
}


def _in_words(key: str, answer: str) -> str:
    """Empty for the answers that other pages show."""
    code, _, subject = key.partition(":")
    words = _WORDS.get((code, answer), "")
    return words.format(*subject.rsplit("/", 1 if code == "visit-window" else 2))


class AnswersPanel(SessionPanel):
    def __init__(self, session: Session, tasks: Tasks) -> None:
        super().__init__(session, tasks)
        self._shown: dict[str, str] = {}
        self._lines = column()
        self.body.addWidget(Card("Your answers", self._lines))

    def answers(self) -> dict[str, str]:
        """The words for each, by its key."""
        return {key: words for key, answer in self.session.plan.answers.items() if (words := _in_words(key, answer))}

    def refresh(self) -> None:
        if (answers := self.answers()) != self._shown:
            self._shown = answers
            clear(self._lines)
            for key, words in answers.items():
                line = row()
                line.addWidget(label(words), 1)
                add(line, Button("Ask again", partial(self._forget, key), "quiet", tip="When you next press Run"))
                add(self._lines, line)

    def _forget(self, key: str) -> None:
        self.session.edit(answers={each: value for each, value in self.session.plan.answers.items() if each != key})
