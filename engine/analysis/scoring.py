"""What is to be assessed, and which measures that allows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from ..core.arrays import Floats, Ints
from ..core.measures import RATE_THRESHOLDS, THRESHOLD_MEASURES
from ..models.prediction import Meaning
from ..stats.binary import BinaryMeasures
from ..stats.cells import AS_IT_IS, Cells, HeldBaseline, Line
from ..stats.measures import Measures
from ..stats.survival import SurvivalMeasures
from .performance import Key
from .plan import Options

_CALIBRATION = ("oe", "citl", "slope")
E_MEASURES = ("eavg", "e50", "e90", "eavg_std", "e90_std")
_OVERALL = ("brier", "brier_scaled")
_BINARY = ("observed", "expected", "c", "mbc", *_CALIBRATION, *E_MEASURES, *_OVERALL)
_SURVIVAL = ("observed", "expected", "c", "uno_c", "auc_t", "d", "mbc", "mbc_t", *_CALIBRATION, *E_MEASURES, *_OVERALL)

RANK_MEASURES = ("observed", "c", "uno_c", "auc_t", "d")
_SUPPORTED: dict[Meaning, tuple[str, ...]] = {
    "rank": RANK_MEASURES,
    "other_time": RANK_MEASURES,
    "relative": (*RANK_MEASURES, "slope", "mbc"),
}


@dataclass(frozen=True, eq=False)
class Reading:
    """One way to turn a scoring into risks: as it is, updated, or with another intercept."""

    key: Key
    lines: Sequence[Line] = ()
    """One for each imputation, or one for all. With none, the scores are taken as they are."""
    fitted: tuple[str, ...] = ()
    """The measures that the lines were fitted to make right in the whole data set."""

    def line(self, imputation: int) -> Line:
        return self.lines[imputation % len(self.lines)] if self.lines else AS_IT_IS


@dataclass(frozen=True, eq=False)
class Scoring:
    """Scores that share one order of the patients. Their readings share all the work that depends on order."""

    scores: Sequence[Floats]
    """One array for each imputation, with no NaN."""
    readings: tuple[Reading, ...]
    meaning: Meaning = "risk"
    baselines: Sequence[HeldBaseline] = ()
    """One for each imputation. They give `slope_fixed`, with a reading's shift added to the baseline."""
    points: Sequence[Floats] = ()
    """One for each imputation, where a risk table groups a score's points. They rank the patients."""

    def of_patients(self, rows: Ints, imputations: int | None = None) -> "Scoring":
        """In these rows, and in the first so many imputations."""
        kept = slice(imputations)
        scores, points = ([each[rows] for each in values[kept]] for values in (self.scores, self.points))
        return replace(self, scores=scores, points=points, baselines=[each[rows] for each in self.baselines[kept]])

    def supports(self, reading: Reading, measure: str) -> bool:
        return self.meaning == "risk" or bool(reading.lines) or measure in _SUPPORTED[self.meaning]


@dataclass(frozen=True)
class Request:
    options: Options
    """Of these, the resamples, seed, level, measures and thresholds count."""
    risk_groups: Mapping[str, float] = field(default_factory=dict)
    """The model's own groups, by the risk at which each starts."""
    curves: bool = True

    def thresholds(self, observed: float) -> dict[str, float]:
        """By the ending of their measures' names. Those that cannot be used are NaN, or not between 0 and 1."""
        by_rate = {ending: multiple * observed for ending, multiple in RATE_THRESHOLDS.items()}
        return by_rate | {chosen_ending(threshold): threshold for threshold in sorted(self.options.thresholds)}

    def names(self, time_to_event: bool, *, held_baseline: bool = False) -> list[str]:
        """The measures wanted, in the order of the tables."""
        plain = [*(_SURVIVAL if time_to_event else _BINARY), *(["slope_fixed"] if held_baseline else [])]
        pairs = [(name, name) for name in plain]
        pairs += [(name + ending, name) for ending in self.thresholds(0) for name in THRESHOLD_MEASURES]
        return [name for name, stem in pairs if name == "observed" or self.wants(name) or self.wants(stem)]

    def wants(self, measure: str) -> bool:
        return not self.options.measures or measure in self.options.measures


def chosen_ending(threshold: float) -> str:
    """Of a measure's name at a threshold that the user or the paper chose, as in `nb@0.2`."""
    return f"@{threshold:.10g}"


def usable(thresholds: Mapping[str, float]) -> dict[str, float]:
    return {ending: threshold for ending, threshold in thresholds.items() if 0 < threshold < 1}


def measures_on(cells: Cells, weights: Floats, estimate: Measures | None = None) -> Measures:
    return (SurvivalMeasures if cells.outcome.time_to_event else BinaryMeasures)(cells, weights, estimate)
