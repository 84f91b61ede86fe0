"""The names and cells that the review's tables and figures share."""

from collections.abc import Iterable
from dataclasses import dataclass

from ...analysis.results import Validation
from ...analysis.review.results import State, Threshold, Verdict
from ...core.measures import describe
from ..document import Absent, Label, Number
from ..figure import Ink
from ..text import pair_title, percent_text
from ..validation import thresholds

HELP_PAGE = "many-models"
# A longer figure would not fit a page, so it is continued in another.
ROWS_IN_A_FIGURE = 28
# Means and quartiles of fewer pairs would only repeat the pairs' own rows.
FEWEST_SUMMARISED = 3

STATE_NAMES: dict[State, str] = {
    "included": "Included",
    "excluded": "Excluded",
    "unsettled": "Needs an answer",
    "failed": "Could not be analysed",
}
VERDICT_INKS: dict[Verdict, Ink] = {"beneficial": "good", "neutral": "neutral", "harmful": "bad"}
EVALUATION_NOTES = {
    "corrected": "Updated models are corrected for optimism.",
    "apparent": "Updated models are judged on the patients that they were fitted to, which flatters them.",
}
VERDICT_NOTE = (
    "As in Upshaw et al., a model counts here as beneficial, neutral or harmful by the sign alone of its net benefit "
    "over the better of treating everyone and no one, however wide the interval."
)
CHANGE_IN_C_NOTE = (
    "Changes in c are percentages of its excess over 0.5, so the two parts multiply rather than add. They have no "
    "interval, and in a small sample may be chance."
)


@dataclass(frozen=True)
class Quantity:
    label: Label
    decimals: int
    percent: bool = False
    factor: float = 1
    """From the stored value to the cell's."""

    def cell(
        self, value: float | None, reason: str = "", interval: tuple[float, float] | None = None
    ) -> Number | Absent:
        if value is None:
            return Absent(reason)
        limits = (self.factor * interval[0], self.factor * interval[1]) if interval else None
        return Number(self.factor * value, self.decimals, limits, self.percent)


def _percent_change(text: str, help_text: str) -> Quantity:
    return Quantity(Label(text, help_text), 2, percent=True, factor=0.01)


_OWN_QUANTITIES = {
    "derivation_n": Quantity(Label("Derivation: patients", "The size of the cohort that the model came from."), 0),
    "derivation_events": Quantity(Label("Derivation: events", "The events in that cohort."), 0),
    "derivation_rate": Quantity(Label("Derivation: event rate", "As the model's paper gives it."), 3, percent=True),
    "events_per_variable": Quantity(Label("Derivation: events per variable", "Under 10 suggests overfitting."), 1),
    "variables": Quantity(Label("Variables in the model", "Counted before any transformation."), 1),
    "n": Quantity(Label("Validation: patients", "The patients analysed."), 0),
    "events": Quantity(Label("Validation: events", "The events by the horizon."), 0),
    "derivation_c": Quantity(Label("Derivation c", "The c statistic that the model's paper reports."), 3),
    "total": _percent_change("Total change in c", "From the derivation c to the c statistic in these patients."),
    "case_mix": _percent_change(
        "Change from case mix",
        "From the derivation c to the model-based c. Below 0, these patients are more alike than the model's own.",
    ),
    "validity": _percent_change(
        "Change from model validity",
        "From the model-based c to the c statistic. Below 0, the coefficients do not hold in these patients.",
    ),
}


def quantity(name: str) -> Quantity:
    if name in _OWN_QUANTITIES:
        return _OWN_QUANTITIES[name]
    measure = describe(name)
    return Quantity(Label(measure.label, measure.help), measure.decimals, measure.percent)


def threshold_name(threshold: Threshold) -> str:
    return (
        thresholds.Threshold(threshold, None).label
        if isinstance(threshold, str)
        else f"A risk of {percent_text(threshold)}"
    )


def pair_footnotes(validations: Iterable[Validation]) -> tuple[str, ...]:
    """Proxies and fixed values, which stand under every result that they touch."""
    return tuple(f"{pair_title(each.key)}: {note}" for each in validations for note in each.footnotes)
