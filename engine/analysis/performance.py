"""How one model did in one set of patients. Aggregates only."""

from collections.abc import Sequence
from typing import Literal, TypeAlias

from pydantic import Field

from ..core.estimate import NotEstimable, Result
from ..core.frozen import Frozen
from ..stats.curves import Curves

Variant: TypeAlias = Literal["original", "intercept", "intercept_slope", "flexible", "refit"]
Evaluation: TypeAlias = Literal["external", "apparent", "corrected"]

VARIANTS: tuple[Variant, ...] = ("original", "intercept", "intercept_slope", "flexible", "refit")

# The `subgroup` of the sensitivity analysis that stands beside imputed results.
COMPLETE_CASES = "complete cases"
# The `study` that stands for all the small ones in a site's summary sheet.
SMALL_STUDIES = "Small studies together"
BY_CONSTRUCTION = "By construction: it was fitted to these patients."


class Key(Frozen):
    """The columns that identify a row of the result files. Those that do not apply are empty."""

    model: str = ""
    dataset: str = ""
    outcome: str = ""
    subgroup: str = ""
    """`NAME: level`, or `COMPLETE_CASES`."""
    variant: Variant | Literal[""] = ""
    strategy: str = ""
    evaluation: Evaluation | Literal[""] = ""


class Measured(Frozen):
    measure: str
    result: Result
    threshold: float | None = None
    fitted: bool = False
    """It was fitted to these very patients, so it is never pooled or ranked."""
    by_construction: bool = False
    """The fitting gives it exactly its ideal value."""


class Summary(Frozen):
    """A study's input to meta-analysis, on each measure's scale in the catalogue."""

    measures: tuple[str, ...]
    """Net benefit at a threshold common to the studies is named as in `nb@0.2`."""
    values: tuple[float, ...]
    covariance: tuple[tuple[float, ...], ...]
    """NaN off the diagonal where there was no bootstrap."""

    def of(self, measures: Sequence[str]) -> "Summary":
        if tuple(measures) == self.measures:
            return self
        kept = [self.measures.index(name) for name in measures]
        covariance = tuple(tuple(self.covariance[row][column] for column in kept) for row in kept)
        return Summary(measures=tuple(measures), values=tuple(self.values[at] for at in kept), covariance=covariance)


class CurvePart(Frozen):
    """A third of the patients, by predicted risk."""

    predicted: float
    observed: float
    """Their mean on the smoothed curve."""
    wrong: bool


class CurveCheck(Frozen):
    """Whether the calibration curve leaves the diagonal. With several studies, each keeps its own level of risk."""

    eavg: float
    by_chance: float
    """The Eavg that a perfect model stays under 19 times in 20."""
    parts: tuple[CurvePart, CurvePart, CurvePart]
    """From the lowest risks. None is wrong unless the curve is."""


class Performance(Frozen):
    key: Key
    study: str = ""
    """Empty for the whole data set."""
    n: int
    events: int | None
    """None where it is withheld."""
    followed: int | None = None
    """The patients still followed at the horizon. None where the outcome has no time."""
    measures: tuple[Measured, ...]
    """Empty for a small study that is here only to be pooled."""
    summary: Summary | None = None
    """Its own estimates. None for a whole data set that has studies."""
    one_stage: Summary | None = None
    """What is pooled in their place where events are few: its working values from one-stage models of all studies."""
    small: bool = False
    local_intercept: bool = False
    """Its intercept was set from these patients' outcomes, so a forecast for a new study adds that variance."""
    covariates: dict[str, float] = Field(default_factory=dict)
    """For meta-regression: the event rate, the mean and SD of the linear predictor, and each variable's mean."""
    curves: Curves | None = None
    curve_check: CurveCheck | None = None

    def find(self, measure: str, threshold: float | None = None) -> Measured | None:
        return next((m for m in self.measures if m.measure == measure and threshold in (None, m.threshold)), None)

    def result(self, measure: str, threshold: float | None = None) -> Result:
        found = self.find(measure, threshold)
        return found.result if found else NotEstimable(reason="Not computed.")
