"""Everything about an analysis, in one immutable value."""

from typing import Literal, TypeAlias

from pydantic import Field

from ..core.duration import Duration
from ..core.frozen import Frozen
from ..matching.spec import Source, Subgrouping
from ..models.model import Model
from .develop.options import DevelopOptions, StrategyOptions
from .performance import VARIANTS, Variant
from .pooling.options import PoolingOptions, SummarySource
from .review.options import ReviewOptions

Job: TypeAlias = Literal["validate", "develop", "pool"]

MOST_RESAMPLES = 20_000
MOST_IMPUTATIONS = 200


class Options(Frozen):
    horizon: Duration | None = None
    """None gives each model its own."""
    resamples: int = Field(default=1000, ge=0, le=MOST_RESAMPLES)
    seed: int = Field(default=1, ge=0)
    level: float = Field(default=0.95, ge=0.5, lt=1)
    measures: tuple[str, ...] = ()
    """Empty for all."""
    thresholds: tuple[float, ...] = ()
    """Risks at which to act, beside half, once and twice the observed risk and the model's own cut-offs."""
    subgroups: tuple[Subgrouping, ...] = ()
    risk_bands: tuple[float, ...] = ()
    """Predicted risks that split the patients into further subgroups."""
    update: bool = False
    optimism_resamples: int = Field(default=200, ge=0, le=MOST_RESAMPLES)
    intercept_update: Literal["fitted", "rate_shift"] = "fitted"
    flexible: bool = True
    """Whether the updates include a spline of the linear predictor."""
    missing: Literal["impute", "complete"] = "impute"
    imputations: int = Field(default=20, ge=2, le=MOST_IMPUTATIONS)
    auxiliary: tuple[str, ...] = ()
    """Further columns that inform the imputation."""
    normal_values: dict[str, str] = Field(default_factory=dict)
    """By the name of a model's variable: what a blank counts as, in the model's own unit."""
    lost_to_follow_up: Literal["weight", "exclude"] = "weight"
    """For a binary model on follow-up data: what becomes of patients lost before the horizon."""

    @property
    def variants(self) -> tuple[Variant, ...]:
        """Those that updating gives, after the original."""
        return tuple(variant for variant in VARIANTS if self.flexible or variant != "flexible")


class Plan(Frozen):
    job: Job = "validate"
    title: str = ""
    credit: str = ""
    """Where the data came from, or that they are simulated. It is printed with the results."""
    sources: tuple[Source, ...] = ()
    models: tuple[Model, ...] = ()
    summaries: tuple[SummarySource, ...] = ()
    answers: dict[str, str] = Field(default_factory=dict)
    options: Options = Field(default_factory=Options)
    pooling: PoolingOptions = Field(default_factory=PoolingOptions)
    review: ReviewOptions = Field(default_factory=ReviewOptions)
    develop: DevelopOptions = Field(default_factory=DevelopOptions)
    strategies: StrategyOptions = Field(default_factory=StrategyOptions)
