"""Pooled results. They keep the studies' summaries, so they can be pooled again with no patient data."""

from typing import Literal, TypeAlias

from pydantic import Field

from ...core.estimate import Estimate, Result
from ...core.findings import Finding
from ...core.frozen import Frozen
from ...core.measures import Scale
from ...data.table import Fingerprint
from ...stats.meta.records import Convergence, Region
from ..performance import Key, Summary
from .options import Criterion

Interval: TypeAlias = tuple[float, float]
RatioForm: TypeAlias = Literal["oe", "eo", "log_oe", "log_eo"]
Approach: TypeAlias = Literal["multivariate", "univariate", "bayesian", "random intercept", "single study"]


class Study(Frozen):
    name: str
    n: int | None = None
    events: int | None = None
    summary: Summary
    """Its own estimates."""
    one_stage: Summary | None = None
    """What is pooled in their place, where the studies have few events."""
    small: bool = False
    covariates: dict[str, float] = Field(default_factory=dict)


class StudySet(Frozen):
    """The independent results that one meta-analysis joins."""

    key: Key
    """Its `dataset` is empty for summary sheets, and where one model is pooled over data sets."""
    unit: Literal["studies", "data sets"] = "studies"
    studies: tuple[Study, ...]
    ratio_form: RatioForm = "oe"
    """How the sheet gave O/E. The summaries always hold log O/E."""
    difference: bool = False
    """Each summary is one subgroup's less another's, with c untransformed."""
    local_intercept: bool = False
    """The intercept or update came from each study's own outcomes, so a forecast adds its sampling variance."""

    @property
    def is_one_stage(self) -> bool:
        return any(study.one_stage for study in self.studies)


class Quantity(Frozen):
    """A measure in the form in which it is pooled and shown."""

    measure: str
    """As in a `Summary`."""
    name: str
    """As in the results: `log_eo` where `measure` is `oe` and the sheet's form is kept."""
    scale: Scale
    """Takes the value shown to the value pooled."""


class PooledMeasure(Frozen):
    quantity: Quantity
    approach: Approach
    k: int
    mean: Estimate
    common: Estimate | None = None
    """With too few studies to know τ: the common-effect mean, which describes just these studies."""
    prediction: Interval | None = None
    """For a new population, on the natural scale."""
    tau: float | None = None
    """On the pooling scale."""
    tau_interval: Interval | None = None
    i2: float | None = None
    """A percentage."""
    note: str = ""


class Pair(Frozen):
    """Two measures of one fit."""

    first: Quantity
    second: Quantity
    correlation: Result
    """Between studies."""
    region: Region
    """Holds a new population's two values, on the pooling scales."""


class Scenario(Frozen):
    """The same meta-analysis with one thing changed: a study left out, or another within-study correlation."""

    label: str
    measures: tuple[PooledMeasure, ...]
    p_good: Result


class Effect(Frozen):
    """The change in a measure, on its pooling scale, for one unit of a covariate."""

    quantity: Quantity
    covariate: str
    estimate: Estimate
    p_value: float
    x: tuple[float, ...]
    fitted: tuple[Estimate, ...]
    """At each `x`, with the other covariates at their means."""


class WaldTest(Frozen):
    """That a covariate changes none of the measures of the joint fit."""

    covariate: str
    chi_squared: float
    df: int
    p_value: float


class Regression(Frozen):
    effects: tuple[Effect, ...] = ()
    tests: tuple[WaldTest, ...] = ()
    at: dict[str, float] = Field(default_factory=dict)
    predicted: Scenario | None = None
    """At the values in `at`. Its τ is what the covariates leave unexplained."""
    few_events: bool = False
    """O/E and `citl` were pooled by penalised quasi-likelihood."""
    notes: tuple[str, ...] = ()


class Pooled(Frozen):
    """One meta-analysis."""

    source: StudySet
    measures: tuple[PooledMeasure, ...]
    unpooled: tuple[Quantity, ...] = ()
    """Those that no study gave with a standard error."""
    criteria: tuple[Criterion, ...] = ()
    p_good: Result
    imprecise: bool = False
    """`p_good` is under a half, yet the studies fit a model that would nearly always perform well."""
    pairs: tuple[Pair, ...] = ()
    left_out: tuple[str, ...] = ()
    assumed_correlation: float | None = None
    correlation_unknown: bool = False
    by_correlation: tuple[Scenario, ...] = ()
    without_each: tuple[Scenario, ...] = ()
    regression: Regression | None = None
    convergence: Convergence | None = None
    few_events: bool = False
    """O/E and `citl` that came from a sheet's counts were pooled by penalised quasi-likelihood."""
    notes: tuple[str, ...] = ()
    cautions: tuple[str, ...] = ()

    @property
    def key(self) -> Key:
        return self.source.key

    def find(self, measure: str) -> PooledMeasure | None:
        return next((m for m in self.measures if measure in (m.quantity.measure, m.quantity.name)), None)


class Ranked(Frozen):
    key: Key
    p_good: Result
    rank: int | None = None
    """Tied entries share one. None where there is no probability."""
    tied: bool = False


class Ranking(Frozen):
    of: Literal["strategy", "variant", "model"]
    criteria: tuple[Criterion, ...]
    entries: tuple[Ranked, ...]
    """Best first."""


class Pooling(Frozen):
    analyses: tuple[Pooled, ...] = ()
    rankings: tuple[Ranking, ...] = ()
    findings: tuple[Finding, ...] = ()
    fingerprints: tuple[Fingerprint, ...] = ()
    """Of the summary sheets."""

    def find(self, key: Key) -> Pooled | None:
        return next((pooled for pooled in self.analyses if pooled.key == key), None)
