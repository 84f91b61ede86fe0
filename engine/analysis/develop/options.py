"""What to develop, and which ways of setting the intercept in a new study to compare."""

from typing import Literal, TypeAlias

from pydantic import Field

from ...core.frozen import Frozen

Strategy: TypeAlias = Literal["local", "local_rate", "average", "nearest"]
Form: TypeAlias = Literal["linear", "categorical", "log", "sqrt", "inverse", "quadratic", "spline"]

STRATEGY_LABELS: dict[str, str] = {
    "local": "Local intercept",
    "local_rate": "Local event rate",
    "average": "Average intercept",
    "nearest": "Nearest study",
}
STRATEGIES: tuple[Strategy, ...] = ("local", "local_rate", "average", "nearest")
# These estimate the intercept from the new study's own outcomes, so it carries their sampling variance.
LOCAL_STRATEGIES: tuple[Strategy, ...] = ("local", "local_rate")

FORM_LABELS: dict[Form, str] = {
    "linear": "Linear",
    "categorical": "Categorical",
    "log": "Logarithm",
    "sqrt": "Square root",
    "inverse": "Inverse",
    "quadratic": "Quadratic",
    "spline": "Spline",
}

MOST_LEVELS = 50
MOST_PARAMETERS = 300


class Predictor(Frozen):
    name: str
    """The column that holds it."""
    form: Form = "linear"
    """A column of text is categorical whatever this says."""
    knots: int = Field(default=4, ge=3, le=7)
    """For a spline."""
    forced: bool = False
    """Backward selection never drops it."""


class DevelopOptions(Frozen):
    name: str = "New model"
    predictors: tuple[Predictor, ...] = ()
    interactions: tuple[tuple[str, str], ...] = ()
    backward: bool = False
    removal_p: float = Field(default=0.05, gt=0, lt=1)
    baseline_knots: int = Field(default=4, ge=2, le=7)
    """Of the Royston-Parmar baseline. Two give a Weibull model."""
    excluded_studies: tuple[str, ...] = ()
    """They take no part in any cycle, nor in the final model."""


class StrategyOptions(Frozen):
    compare: bool = False
    """For a published model validated on several studies. Developing a model always compares."""
    chosen: tuple[Strategy, ...] = Field(default=STRATEGIES, min_length=1)
    neighbours: dict[str, str] = Field(default_factory=dict)
    """The study whose intercept `nearest` gives each study. One not listed gets that with the closest event rate."""

    @property
    def main(self) -> Strategy:
        """For results that are given under one strategy alone: that of the final model, if it was chosen."""
        return "average" if "average" in self.chosen else self.chosen[0]
