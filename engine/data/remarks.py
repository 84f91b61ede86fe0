"""Collects what there is to say and ask about a table or a column."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from ..core.findings import Answers, Choice, Finding, Severity


@dataclass
class Remarks:
    subject: str
    answers: Answers
    findings: list[Finding] = field(default_factory=list)

    def tell(self, code: str, severity: Severity, message: str, option: str = "") -> None:
        finding = Finding(code=code, severity=severity, message=message, subject=self.subject, option=option)
        self.findings.append(finding)

    def answer(self, code: str) -> str:
        """What the user has said, whether or not it is asked."""
        return self.answers.get(f"{code}:{self.subject}", "")

    def blocked_by(self, code: str) -> bool:
        return any(finding.code == code and finding.blocks for finding in self.findings)

    def ask(
        self,
        code: str,
        message: str,
        question: str,
        choices: Mapping[str, str],
        *,
        examples: Iterable[str] = (),
        severity: Severity = "question",
        assumed: str = "",
        option: str = "",
    ) -> str:
        """The answer, or "" while there is none. A settled question stays as a note that offers the other choices.

        An `assumed` answer holds until the user gives another, and `question` then says what was assumed.
        """
        severity = "note" if assumed and severity == "question" else severity
        finding = Finding(
            code=code, severity=severity, message=f"{message} {question}", subject=self.subject, option=option
        )
        answer = self.answers.get(finding.key, "")
        if answer in choices:
            finding = finding.replace(severity="note", message=f"{message} Your choice: {choices[answer]}.")
        else:
            answer = assumed
        offered = tuple(Choice(value=value, label=label) for value, label in choices.items() if value != answer)
        self.findings.append(finding.replace(choices=offered, examples=tuple(examples)))
        return answer
