"""What any form of model gives for a set of patients."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from ..core.arrays import Bools, Floats

Meaning: TypeAlias = Literal["risk", "relative", "other_time", "rank"]


@dataclass(frozen=True, eq=False)
class Prediction:
    score: Floats
    """Higher is worse. NaN where there is none; infinite for a risk of exactly 0 or 1."""
    meaning: Meaning
    """
    risk: the score is logit(risk), or log(-log(1 - risk)) for a time-to-event outcome.
    relative: the same but for an unknown constant, as from hazard ratios with no baseline.
    other_time: the same for a risk by another time than the outcome's, so only its order counts.
    rank: only its order counts.
    """
    failures: Mapping[str, Bools] = field(default_factory=dict)
    """Why patients with every variable present have no score, such as a logarithm of 0."""
    points: Floats | None = None
    """Where a risk table groups a score's points: they order the patients of one risk, higher being worse."""


@dataclass(frozen=True, eq=False)
class Design:
    """The terms that a refit gives new coefficients to: patients down, terms across, with no constant."""

    names: tuple[str, ...]
    matrix: Floats
