"""What an analysis returns. It holds aggregates only, so it is safe to save and to share."""

from collections.abc import Iterator

from ..core.duration import Duration
from ..core.estimate import Result
from ..core.findings import Finding
from ..core.frozen import Frozen
from ..data.table import Fingerprint
from ..imputation.diagnostics import ImputedVariable
from ..matching.cohort import Exclusion
from ..matching.record import MatchRecord
from ..models.model import Model
from .develop.results import CrossValidation
from .performance import Key, Measured, Performance, Variant
from .plan import Plan
from .pooling.results import Pooling
from .review.results import Review

# The edition of the methods. When a release changes results, raise it and say how in `report/earlier.py`.
METHODS = 2


class Flow(Frozen):
    """Rows read, less the exclusions, are the patients analysed."""

    rows_read: int
    exclusions: tuple[Exclusion, ...]
    analysed: int

    def by_reason(self) -> dict[str, int]:
        """The patients left out of all studies together."""
        reasons: dict[str, int] = {}
        for exclusion in self.exclusions:
            reasons[exclusion.reason] = reasons.get(exclusion.reason, 0) + exclusion.patients
        return reasons


class Characteristic(Frozen):
    """One variable in one study, before imputation."""

    study: str
    variable: str
    unit: str = ""
    n: int
    missing: int
    mean: float | None = None
    sd: float | None = None
    quartiles: tuple[float, float, float] | None = None
    counts: tuple[tuple[str, int], ...] = ()


class Update(Frozen):
    variant: Variant
    model: Model | None
    """None where it could not be fitted; `note` then says why."""
    coefficients: tuple[tuple[str, Result], ...] = ()
    note: str = ""
    by_rates: bool = False
    """The intercept was shifted by the difference in event rates, and not fitted."""
    within_studies: bool = False
    """Each study had its own intercept or baseline, and the model has their random-effects mean."""


class UpdateTest(Frozen):
    """One step of the closed test: the greatest update that could be fitted, against a lesser variant."""

    update: Variant = "refit"
    combined: bool = False
    """In its place stood the refit and the flexible update in one model."""
    against: Variant
    chi_squared: float
    df: int
    p_value: float


class UpdateAdvice(Frozen):
    variant: Variant
    tests: tuple[UpdateTest, ...]


class Censoring(Frozen):
    """What G, the probability of still being followed, was taken to depend on."""

    by_study: bool
    by_risk: bool


class Validation(Frozen):
    """One model on one data set."""

    key: Key
    """Its model, data set and outcome."""
    time_to_event: bool
    """Whether the time-to-event measures were used. A binary model on follow-up data has the binary ones."""
    competing: bool = False
    censoring_weighted: bool = False
    censoring: Censoring | None = None
    """None where nobody was lost before the horizon."""
    horizon: Duration | None = None
    """By which the outcome is counted."""
    model_horizon: Duration | None = None
    """Where the model's risk is for another time."""
    median_follow_up_days: Result | None = None
    flow: Flow
    studies: tuple[str, ...] = ()
    """Empty where the data set has none."""
    characteristics: tuple[Characteristic, ...] = ()
    imputations: int = 0
    imputed_in_file: bool = False
    imputed_by_outcome: bool = False
    imputed: tuple[ImputedVariable, ...] = ()
    performances: tuple[Performance, ...]
    updates: tuple[Update, ...] = ()
    advice: UpdateAdvice | None = None
    footnotes: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()

    def select(self, *, study: str | None = "", subgroup: str = "", **key: str) -> tuple[Performance, ...]:
        """The performances with these fields of the key. `study=None` gives every study and the whole."""
        return tuple(
            performance
            for performance in self.performances
            if study in (None, performance.study)
            and performance.key.subgroup == subgroup
            and all(getattr(performance.key, name) == value for name, value in key.items())
        )

    def headline(self, variant: Variant = "original") -> Performance | None:
        """The whole data set's result: corrected for optimism where there is such a figure."""
        found = self.select(variant=variant, strategy="")
        return max(found, key=lambda performance: performance.key.evaluation == "corrected", default=None)


class Comparison(Frozen):
    """`key.model` less `other`, on the patients that both could score."""

    key: Key
    other: str
    n: int
    events: int
    differences: tuple[Measured, ...]


class Failure(Frozen):
    """A model and data set that passed screening, but could not be analysed."""

    key: Key
    finding: Finding


class Results(Frozen):
    plan: Plan
    """The plan that these results answer."""
    version: str
    methods: int = METHODS
    fingerprints: tuple[Fingerprint, ...] = ()
    matching: tuple[MatchRecord, ...] = ()
    validations: tuple[Validation, ...] = ()
    failures: tuple[Failure, ...] = ()
    comparisons: tuple[Comparison, ...] = ()
    cross_validations: tuple[CrossValidation, ...] = ()
    pooling: Pooling | None = None
    review: Review | None = None
    findings: tuple[Finding, ...] = ()

    def performances(self) -> Iterator[Performance]:
        for validation in self.validations:
            yield from validation.performances
