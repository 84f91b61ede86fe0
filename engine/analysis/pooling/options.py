"""The user's choices for meta-analysis."""

from typing import Literal, Self, TypeAlias

from pydantic import Field, model_validator

from ...core.frozen import Frozen

Method: TypeAlias = Literal["default", "snell2015"]


class SummarySource(Frozen):
    """A sheet with one row for each study."""

    path: str
    sheet: str = ""
    columns: dict[str, str] = Field(default_factory=dict)
    """What the user said each heading holds, as in `se_c`. Headings that are not here are recognised by name."""


class Criterion(Frozen):
    """The range of one measure that counts as good, on its natural scale."""

    measure: str
    lower: float | None = Field(default=None, allow_inf_nan=False)
    upper: float | None = Field(default=None, allow_inf_nan=False)

    @model_validator(mode="after")
    def _is_a_range(self) -> Self:
        if self.lower is None and self.upper is None:
            raise ValueError("a criterion needs a limit")
        if self.lower is not None and self.upper is not None and self.lower >= self.upper:
            raise ValueError("the lower limit must be below the upper")
        return self


class PoolingOptions(Frozen):
    method: Method = "default"
    measures: tuple[str, ...] = ()
    """Empty for all that the studies have."""
    multivariate: bool = True
    by: str = ""
    """The summary sheets' column whose values are pooled apart and ranked."""
    good: tuple[Criterion, ...] = ()
    """Empty for the defaults."""
    within_correlation: float | None = Field(default=None, gt=-1, lt=1)
    """Stands in for each within-study correlation that is unknown."""
    left_out: tuple[str, ...] = ()
    leave_one_out: bool = False
    covariates: tuple[str, ...] = ()
    """Of the meta-regression."""
    typed_covariates: dict[str, dict[str, float]] = Field(default_factory=dict)
    """By covariate, then by study."""
    predict_at: dict[str, float] = Field(default_factory=dict)
    """A covariate that is not here is held at its mean over the studies."""
    bayesian: bool = False
    new_site_events: int | None = Field(default=None, gt=0)
    """The events from which a new site would estimate a local intercept. None stands for a typical study."""
