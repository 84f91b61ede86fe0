"""The names, words and scales of what is pooled."""

from dataclasses import replace

from ...core.measures import MEASURES, Measure, Scale
from .options import Method
from .results import Quantity, RatioForm, StudySet

RATIO_FORMS: dict[RatioForm, str] = {"oe": "O/E ratio", "eo": "E/O ratio", "log_oe": "log O/E", "log_eo": "log E/O"}

# In the order in which they are shown.
POOLABLE = ("c", "slope", "oe", "citl", "d", "slope_fixed", "uno_c", "auc_t", "brier")


def canonical(name: str) -> str:
    return "oe" if name in RATIO_FORMS else name


def is_poolable(name: str) -> bool:
    base, _, threshold = name.partition("@")
    if base == "nb":
        return threshold.replace(".", "", 1).isdecimal() and 0 < float(threshold) < 1
    return canonical(name) in POOLABLE


def threshold_of(name: str) -> float | None:
    """The risk in a name such as `nb@0.2`."""
    return float(name.partition("@")[2]) if "@" in name else None


def sign_of(name: str) -> int:
    """-1 for the forms that turn O/E over."""
    return -1 if name in ("eo", "log_eo") else 1


def entry(name: str) -> Measure:
    """The catalogue's entry, extended to the other forms of O/E and to net benefit at a threshold."""
    if (threshold := threshold_of(name)) is not None:
        return replace(MEASURES["nb"], name=name, label=f"Net benefit at {100 * threshold:.4g}%")
    for form, label in RATIO_FORMS.items():
        if name == form != "oe":
            logged = form.startswith("log")
            help_text = f"{label}, of observed (O) and mean predicted (E) risk. {0 if logged else 1} is ideal."
            return Measure(name, label, help_text, "identity" if logged else "log", 0 if logged else 1, 3)
    return MEASURES[name]


def in_text(name: str) -> str:
    """The label as it reads inside a sentence."""
    label = entry(name).label.replace("Royston's D", "D statistic")
    return label[0].lower() + label[1:] if label.startswith(("Calibration", "Slope", "Net")) else label


def stored_scale(measure: str, difference: bool) -> Scale:
    scale = entry(measure).scale
    return "identity" if difference and scale == "logit" else scale


def quantity(measure: str, source: StudySet, method: Method) -> Quantity:
    name = source.ratio_form if measure == "oe" and method == "snell2015" else measure
    return Quantity(measure=measure, name=name, scale=stored_scale(name, source.difference or method == "snell2015"))


def available(source: StudySet) -> tuple[str, ...]:
    names = dict.fromkeys(
        name
        for study in source.studies
        for summary in (study.summary, study.one_stage)
        if summary
        for name in summary.measures
    )
    return (*(name for name in POOLABLE if name in names), *(name for name in names if name not in POOLABLE))
