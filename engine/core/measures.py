"""The catalogue of measures: the name in result files, the words on screen and the scale for intervals."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

Scale: TypeAlias = Literal["identity", "log", "logit"]


@dataclass(frozen=True)
class Measure:
    name: str
    label: str
    help: str
    scale: Scale = "identity"
    ideal: float | None = None
    decimals: int = 3
    percent: bool = False
    """A proportion that reads best as a percentage. The stored value stays between 0 and 1."""


_C_GUIDE = "0.5 is a coin toss and 1 is perfect; 0.7 or more is often called good."
_E_GUIDE = "0 is ideal, but chance alone keeps it above 0: compare it with the value for a perfect model."

_OVERALL = (
    Measure(
        "observed", "Observed risk", "The share of patients with the outcome by the horizon.", "logit", percent=True
    ),
    Measure("expected", "Mean predicted risk", "It should be close to the observed risk.", "logit", percent=True),
    Measure(
        "c",
        "c statistic",
        f"The chance that, of two patients, the one who fares worse was given the higher risk. {_C_GUIDE}",
        "logit",
    ),
    Measure("uno_c", "Uno's c", f"The c statistic, freed from the pattern of censoring. {_C_GUIDE}", "logit"),
    Measure(
        "auc_t",
        "AUC at the horizon",
        f"The chance that a patient with the event by the horizon had a higher risk than one without. {_C_GUIDE}",
        "logit",
    ),
    Measure(
        "d",
        "Royston's D",
        "The log hazard ratio between the higher-risk and lower-risk halves. 0 is no separation; 1 or more is useful.",
        decimals=2,
    ),
    Measure(
        "mbc",
        "Model-based c",
        "The c statistic that a correct model would reach in this case mix. A c well below it points to wrong "
        "coefficients.",
        "logit",
    ),
    Measure(
        "mbc_t",
        "Model-based c at the horizon",
        "The c statistic that a correct model would reach by the horizon in this case mix. Compare Uno's c with it.",
        "logit",
    ),
    Measure(
        "oe",
        "O/E ratio",
        "Observed over mean predicted risk. 1 is ideal, and 0.8 to 1.2 is often accepted. Below 1 the model "
        "overestimates risk.",
        "log",
        ideal=1,
        decimals=2,
    ),
    Measure(
        "citl",
        "Calibration-in-the-large",
        "The shift that the model's intercept needs. 0 is ideal; below 0 the model overestimates risk.",
        ideal=0,
        decimals=2,
    ),
    Measure(
        "slope",
        "Calibration slope",
        "1 is ideal, and 0.9 to 1.1 is good. Below 1 the risks are too extreme; above 1 they are too alike.",
        ideal=1,
        decimals=2,
    ),
    Measure(
        "slope_fixed",
        "Slope with the baseline fixed",
        "The slope when the whole baseline hazard is held as it is. 1 is ideal. It mixes level with spread.",
        ideal=1,
        decimals=2,
    ),
    Measure("eavg", "Eavg", f"The mean gap between predicted and smoothed observed risk. {_E_GUIDE}", ideal=0),
    Measure("e50", "E50", f"The median gap between predicted and smoothed observed risk. {_E_GUIDE}", ideal=0),
    Measure("e90", "E90", f"The gap in risk that 90% of patients stay within. {_E_GUIDE}", ideal=0),
    Measure("eavg_std", "Standardised Eavg", "Eavg over the observed risk. Smaller is better.", ideal=0, decimals=2),
    Measure("e90_std", "Standardised E90", "E90 over the observed risk. Smaller is better.", ideal=0, decimals=2),
    *(
        Measure(
            f"{name}_perfect",
            f"{label} of a perfect model",
            f"The mean {label} with outcomes simulated from the risks.",
        )
        for name, label in (("eavg", "Eavg"), ("e50", "E50"), ("e90", "E90"))
    ),
    Measure("brier", "Brier score", "The mean squared gap between risk and outcome. Smaller is better.", ideal=0),
    Measure(
        "brier_scaled",
        "Scaled Brier score",
        "The gain over giving everyone the observed risk. Above 0 the model adds something; 100% is perfect.",
        percent=True,
    ),
)

_AT_A_THRESHOLD = (
    Measure(
        "nb",
        "Net benefit",
        "True positives for each patient, less false positives weighted by the threshold's odds. It should beat "
        "treating everyone and treating no one.",
        decimals=4,
    ),
    Measure("nb_std", "Standardised net benefit", "Net benefit over the observed risk. 1 is the most possible."),
    Measure(
        "nb_excess",
        "Net benefit over the default",
        "Net benefit less that of the better of treating everyone and no one. Below 0, using the model does harm.",
        decimals=4,
    ),
    Measure("treated", "Treated", "The share of patients whose risk is at or above the threshold.", percent=True),
    Measure("sensitivity", "Sensitivity", "The share of patients with the outcome who are treated.", percent=True),
    Measure("specificity", "Specificity", "The share of patients without the outcome who are spared.", percent=True),
    Measure("ppv", "Positive predictive value", "The share of treated patients who have the outcome.", percent=True),
    Measure("npv", "Negative predictive value", "The share of spared patients who stay free of it.", percent=True),
)

MEASURES = {measure.name: measure for measure in _OVERALL + _AT_A_THRESHOLD}
THRESHOLD_MEASURES = tuple(measure.name for measure in _AT_A_THRESHOLD)

# A threshold measure takes one of these endings, as in `nb_half`, at that multiple of the observed risk.
RATE_THRESHOLDS = {"_half": 0.5, "_prev": 1.0, "_double": 2.0}

# Measures whose covariance within each study is kept for meta-analysis.
POOLED_MEASURES = ("c", "slope", "oe", "citl", "d", "slope_fixed")


def describe(name: str) -> Measure:
    """The catalogue's entry for a name in the results, with or without a threshold's ending."""
    return MEASURES.get(name) or MEASURES[name.rpartition("_")[0]]
