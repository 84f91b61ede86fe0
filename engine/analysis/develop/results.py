"""What cross-validation learned in each cycle. How each cycle performed is in the `Validation` of the same key."""

from ...core.estimate import Result
from ...core.frozen import Frozen
from ...models.model import Model
from ...stats.curves import Series
from ..performance import Key


class Coefficient(Frozen):
    term: str
    """In words, as in `sex: male`."""
    predictor: str
    """The variable or interaction that selection keeps or drops as a whole."""
    variables: tuple[str, ...]
    result: Result


class StudyIntercept(Frozen):
    """The log odds, or the log cumulative hazard at the horizon, of a patient whose prognostic index is 0."""

    study: str
    n: int
    events: int
    rate: float | None
    result: Result
    shrunken: bool = False
    """Towards the mean of them all, as the study has too few events for its own."""


class Dropped(Frozen):
    predictor: str
    p_value: float


class Development(Frozen):
    """A model fitted to some studies."""

    n: int
    events: int
    coefficients: tuple[Coefficient, ...] = ()
    intercepts: tuple[StudyIntercept, ...]
    average: Result
    """The random-effects mean of the intercepts."""
    tau: float | None = None
    dropped: tuple[Dropped, ...] = ()
    """By backward selection, in order."""
    notes: tuple[str, ...] = ()


class StrategyIntercept(Frozen):
    strategy: str
    result: Result


class Cycle(Frozen):
    study: str
    """The one left out."""
    group: str = ""
    """Where studies were left out in groups, its own. The development's intercepts are then not kept."""
    development: Development | None = None
    """None where no model could be fitted; `note` then says why."""
    intercepts: tuple[StrategyIntercept, ...] = ()
    neighbour: str = ""
    neighbour_named: bool = False
    """The user chose it. Otherwise it has the closest event rate, which uses the outcomes of the study left out."""
    note: str = ""


class BaselineCurve(Frozen):
    """A study's cumulative hazard for a patient at the predictors' means: free in shape, and as the model has it."""

    study: str
    days: Series
    observed: Series
    modelled: Series


class CrossValidation(Frozen):
    key: Key
    """That of its `Validation`."""
    cycles: tuple[Cycle, ...]
    final: Development | None = None
    """Fitted to all studies. For a published model, only its intercepts are."""
    model: Model | None = None
    """The final model with the average intercept. None for a published model."""
    baselines: tuple[BaselineCurve, ...] = ()

    def by_cycle(self) -> dict[str, Cycle]:
        """One study of each cycle, by the name of what was left out."""
        cycles = {cycle.group or cycle.study: cycle for cycle in self.cycles}
        return dict(sorted(cycles.items(), key=lambda named: (len(named[1].group), named[1].group)))
