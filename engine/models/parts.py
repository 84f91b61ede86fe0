"""The pieces of a model's arithmetic: terms, baselines and look-up tables."""

from typing import Literal, TypeAlias

from ..core.duration import TimeUnit
from ..core.frozen import Frozen

Link: TypeAlias = Literal["logit", "cloglog"]


class Term(Frozen):
    """Adds coefficient × (expression − centre). A coefficient of 0 marks a reference level."""

    expression: str
    coefficient: float
    centre: float = 0.0


class BaselineTable(Frozen):
    """The baseline at one time or at several, for a linear predictor of 0."""

    unit: TimeUnit
    times: tuple[float, ...]
    values: tuple[float, ...]
    scale: Literal["survival", "hazard"] = "survival"
    """The hazard is cumulative."""
    between: Literal["unknown", "steps", "lines"] = "unknown"
    """What the cumulative hazard does between the times. Only steps and lines make a whole curve."""


class BaselineSpline(Frozen):
    """log H0(t) = coefficients[0] + royston_parmar_basis(ln t, knots) @ coefficients[1:], with t in `unit`."""

    unit: TimeUnit = "days"
    knots: tuple[float, ...]
    """On the scale of ln t, the two outer ones included."""
    coefficients: tuple[float, ...]
    """As many as the knots."""


Baseline: TypeAlias = BaselineTable | BaselineSpline


class Equation(Frozen):
    """Linear predictor = intercept + terms + the model's points tables − mean."""

    terms: tuple[Term, ...] = ()
    intercept: float = 0.0
    mean: float = 0.0
    baseline: Baseline | None = None
    applies_to: str = ""
    """A condition, as in `sex = "female"`. Empty for everyone."""
    cause: str = ""
    """In a cause-specific model. Of the equations for the same patients, the first is the outcome's."""
    final_risk: str = ""
    """A formula of `risk`, `LP` (also called `score` or `points`) and variables, which replaces the risk."""
    as_ratios: bool = False
    """The paper printed odds or hazard ratios, so the sheet shows those."""


class PointsTable(Frozen):
    """Points by bands of one expression, or of two. A band is text: `<20`, `20-24`, `≥40`, `3` or a level."""

    rows: str
    row_bands: tuple[str, ...]
    columns: str = ""
    column_bands: tuple[str, ...] = ()
    points: tuple[tuple[float, ...], ...]

    @property
    def name(self) -> str:
        return f"{self.rows} by {self.columns}" if self.columns else self.rows


class RiskRow(Frozen):
    when: str
    """A band of points in a risk table; a condition in a tree."""
    risk: float


class Recalibration(Frozen):
    """New score = intercept + slope × old score, on the link's scale, plus any spline terms of the old score."""

    link: Link
    intercept: float
    slope: float
    knots: tuple[float, ...] = ()
    spline_coefficients: tuple[float, ...] = ()
    """Of the non-linear terms of a restricted cubic spline, which are two fewer than the knots."""

    def spline_terms(self, name: str) -> tuple[Term, ...]:
        """As formulas of the old score, which goes by this name."""
        knots = ", ".join(f"{knot:.10g}" for knot in self.knots)
        coefficients = enumerate(self.spline_coefficients, start=1)
        return tuple(Term(expression=f"RCS({name}, {j}, {knots})", coefficient=value) for j, value in coefficients)
