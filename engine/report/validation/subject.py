"""One validation with what its sections need from around it."""

from dataclasses import dataclass

from ...analysis.performance import VARIANTS, Performance, Variant
from ...analysis.results import Results, Validation
from ...core.estimate import Estimate, NotEstimable
from ...core.lazy import lazy
from ...models.model import Model
from ..document import Cell, Label, Paragraph, Table
from ..text import interval_label


def estimate_of(performance: Performance | None, measure: str, threshold: float | None = None) -> Estimate | None:
    result = performance.result(measure, threshold) if performance else None
    return result if isinstance(result, Estimate) else None


@dataclass(frozen=True)
class Subject:
    results: Results
    validation: Validation

    @lazy
    def whole(self) -> Performance | None:
        """The model as published, in all the patients."""
        return self.validation.headline()

    @lazy
    def studies(self) -> tuple[Performance, ...]:
        found = self.validation.select(study=None, variant="original", strategy="")
        return tuple(performance for performance in found if performance.study and performance.measures)

    @lazy
    def updated(self) -> dict[Variant, Performance]:
        """Each updated model's headline."""
        return {variant: found for variant in VARIANTS[1:] if (found := self.validation.headline(variant))}

    @lazy
    def model(self) -> Model | None:
        return next((model for model in self.results.plan.models if model.name == self.validation.key.model), None)

    @property
    def level(self) -> float:
        return self.results.plan.options.level

    @property
    def ci(self) -> str:
        return interval_label(self.level)

    @property
    def by_horizon(self) -> str:
        """` by 5 years`, or nothing where the outcome has no time."""
        return f" by {self.validation.horizon}" if self.validation.horizon else ""

    def apparent(self, variant: Variant) -> Performance | None:
        return next(iter(self.validation.select(variant=variant, strategy="", evaluation="apparent")), None)

    def table(
        self, id: str, title: str, header: list[str | Label], rows: list[tuple[Cell, ...]], *footnotes: str
    ) -> Table:
        """A table of results, with the footnotes on proxies and fixed values that every one must carry."""
        notes = (*filter(None, footnotes), *self.validation.footnotes)
        return Table(id, title, tuple(header), tuple(rows), notes)

    def caption(self, text: str) -> str:
        return " ".join((text, *self.validation.footnotes))

    def why_absent(self, what: str, measure: str) -> Paragraph:
        found = self.whole.find(measure) if self.whole else None
        reason = found.result.reason if found and isinstance(found.result, NotEstimable) else "It was not computed."
        return Paragraph(reason, lead=f"There is no {what}.")
