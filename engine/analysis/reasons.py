"""Why a measure is absent, or what to keep in mind when reading it."""

from ..core.measures import RATE_THRESHOLDS
from ..core.words import counted
from ..models.prediction import Meaning
from ..stats.cells import Cells
from ..stats.smoothing import is_smoothed
from .scoring import E_MEASURES

HALF_AN_EVENT = "No events: half an event is assumed."
RANKED_BY_POINTS = "Patients are ranked by their points, which the risk table groups."
TOO_FEW_FOLLOWED = "Too few patients were followed to the horizon, so there is no observed risk."

UNSUPPORTED: dict[Meaning, str] = {
    "rank": "The model gives a score but no risk, so only the order of patients can be judged.",
    "other_time": "The model predicts the risk by another time, so only the order of patients can be judged.",
    "relative": "The model has hazard ratios but no baseline, so it gives no risk.",
}

_NEED_NO_OBSERVED_RISK = ("uno_c", "d", "mbc", "mbc_t", "slope_fixed")
_FITTED = ("slope", "d", "slope_fixed", *E_MEASURES)


def _needs_observed_risk(name: str, cells: Cells) -> bool:
    return name not in _NEED_NO_OBSERVED_RISK and not (cells.outcome.time_to_event and name in ("c", "slope"))


def why_absent(name: str, cells: Cells, observed: float, threshold: float | None) -> str:
    """The first cause that explains an undefined value."""
    needs_observed = _needs_observed_risk(name, cells)
    causes = (
        (needs_observed and observed != observed, TOO_FEW_FOLLOWED),
        (cells.counts.sum() == 1, "There is only one patient."),
        (not cells.outcome.event.any(), "Nobody had the event."),
        (threshold is not None and threshold >= 1, _too_high(name)),
        (name.startswith("ppv"), "Nobody is treated at this threshold."),
        (name.startswith("npv") and observed < 1, "Everyone is treated at this threshold."),
        (needs_observed and observed == 1, "Everyone had the event."),
        (name in _FITTED and cells.distinct == 1, "Every patient has the same prediction."),
        (cells.extreme_patients >= cells.counts.sum() - 1, "The risks are exactly 0 or 1."),
        (threshold is not None, "Follow-up of the patients above this threshold ends before the horizon."),
        (name in E_MEASURES and not is_smoothed(cells), "Follow-up ends before the horizon at one level of risk."),
        (name in _FITTED, "The predictions separate the outcomes perfectly, so the fit has no finite answer."),
    )
    return next((reason for holds, reason in causes if holds), "There are too few patients to compare.")


def _too_high(name: str) -> str:
    multiple = RATE_THRESHOLDS.get("_" + name.rpartition("_")[2], 1)
    return f"{'Twice the' if multiple == 2 else 'The'} observed risk is 100% or more, which is no threshold."


def caveat(name: str, cells: Cells) -> str:
    if name in E_MEASURES and not is_smoothed(cells):
        return "Too few distinct risks to smooth: the observed rate at each one is used."
    needs_predictor = ("citl", "slope", *(("mbc", "mbc_t", *E_MEASURES) if cells.outcome.time_to_event else ()))
    if name in needs_predictor and (count := cells.extreme_patients):
        return f"Leaves out {counted(count, 'patient')} with a risk of exactly 0 or 1."
    unfollowed = int(cells.counts.sum() - cells.observed.with_a_risk(cells.counts).sum())
    if unfollowed and (_needs_observed_risk(name, cells) or name == "uno_c"):
        return f"Leaves out {counted(unfollowed, 'patient')} of studies in which too few were followed to the horizon."
    if name == "c" and cells.place[-1] > cells.rank[-1]:
        return RANKED_BY_POINTS
    return ""
