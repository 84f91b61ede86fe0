"""Gathering the remarks and questions that arise while one thing is matched."""

import zlib
from collections.abc import Iterable, Mapping

from ..core.findings import Answers, Choice, Finding, Severity
from ..core.words import listed

# These count no patients, so the same words hold for several sources together.
_ABOUT_THE_MODEL = ("no-model-unit", "which-sex")


class Notes:
    """A finding's subject names the source and the details of the case, so an answer lapses when they change."""

    def __init__(self, source: str, answers: Answers) -> None:
        self.findings: list[Finding] = []
        self.answered: dict[Finding, Choice] = {}
        self._source, self._answers = source, answers

    @property
    def blocked(self) -> bool:
        return any(finding.blocks for finding in self.findings)

    def add(
        self, severity: Severity, code: str, about: str, message: str, *, option: str = "", examples: Iterable[str] = ()
    ) -> None:
        self.extend([self._finding(severity, code, about, message, {}, option, examples)])

    def extend(self, findings: Iterable[Finding]) -> None:
        self.findings = distinct([*self.findings, *findings])

    def ask(
        self,
        code: str,
        about: str,
        message: str,
        choices: Mapping[str, str],
        *,
        option: str = "",
        examples: Iterable[str] = (),
    ) -> str | None:
        """The user's answer. Without one, the question stands among the findings."""
        question = self._finding("question", code, about, message, choices, option, examples)
        answer = self._answers.get(question.key)
        if answer is not None and answer in choices:
            self.answered[question] = Choice(value=answer, label=choices[answer])
            return answer
        self.extend([question])
        return None

    def _finding(
        self,
        severity: Severity,
        code: str,
        about: str,
        message: str,
        choices: Mapping[str, str],
        option: str,
        examples: Iterable[str],
    ) -> Finding:
        return Finding(
            code=code,
            severity=severity,
            message=f"{self._source}: {message}",
            subject=f"{self._source}/{about}",
            choices=tuple(Choice(value=value, label=label) for value, label in choices.items()),
            option=option,
            examples=tuple(examples),
        )


def distinct(findings: Iterable[Finding]) -> list[Finding]:
    """Each once, in its most pressing form."""
    kept: dict[str, Finding] = {}
    for finding in findings:
        if finding.key not in kept or finding.blocks > kept[finding.key].blocks:
            kept[finding.key] = finding
    return list(kept.values())


def across_sources(findings: Iterable[Finding]) -> list[str]:
    """The messages. One about the model that several sources share is given once, under all their names."""
    sources: dict[str, list[str]] = {}
    for finding in findings:
        source = finding.subject.partition("/")[0]
        words = finding.message.removeprefix(f"{source}: ") if finding.code in _ABOUT_THE_MODEL else finding.message
        sources.setdefault(words, []).extend([source] if words != finding.message else [])
    return [f"{listed(dict.fromkeys(names))}: {words}" if names else words for words, names in sources.items()]


def digest(values: Iterable[str]) -> str:
    """Ties an answer to the values that it was given for, without storing them."""
    return f"{zlib.crc32(repr(sorted(values)).encode()) % 10000:04}"
