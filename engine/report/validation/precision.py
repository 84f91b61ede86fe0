"""Whether the sample was large enough."""

import math
from dataclasses import dataclass

from ...analysis.performance import Performance
from ...core.estimate import Estimate
from ...core.measures import describe
from ...core.words import listed
from ...stats import sample_size
from ..document import Absent, Block, Cell, Label, Number, Paragraph
from ..text import measure_label
from .subject import Subject, estimate_of
from .thresholds import Threshold, thresholds_of

# The widths of interval that Riley et al. aim for in their examples.
TARGET_WIDTHS = {"oe": 0.2, "slope": 0.2, "c": 0.1, "nb_std": 0.2}


@dataclass(frozen=True)
class Precision:
    measure: str
    threshold: Threshold | None
    width: float | None
    needed: int | None

    @property
    def label(self) -> Label:
        return measure_label(self.measure, f"at {self.threshold.percent}" if self.threshold else "")

    @property
    def reached(self) -> bool | None:
        return None if self.width is None else self.width <= TARGET_WIDTHS[self.measure]


def precision_blocks(subject: Subject) -> list[Block]:
    found = precisions(subject)
    if not found or subject.whole is None:
        return [Paragraph("None of the measures whose precision is judged could be estimated.")]
    events_each = (subject.whole.events or 0) / subject.whole.n
    rows: list[tuple[Cell, ...]] = [
        (
            precision.label,
            Absent("It has no interval.") if precision.width is None else Number(precision.width, 3),
            Number(TARGET_WIDTHS[precision.measure], 1),
            precision.needed or Absent("It cannot be worked out from these results."),
            math.ceil(precision.needed * events_each) if precision.needed else Absent(),
            {True: "Yes", False: "No", None: "Not known"}[precision.reached],
        )
        for precision in found
    ]
    header: list[str | Label] = [
        "Measure",
        f"Width of the {subject.ci}",
        "Target width",
        "Patients needed",
        "Events needed",
        "Target met",
    ]
    method = (
        "The sizes follow Riley et al. (2021), taking this study's results as those to expect."
        if _has_formulas(subject)
        else "With censoring or imputation, each size is scaled from the standard error found here."
    )
    note = f"This study had {subject.whole.n:,} patients and {subject.whole.events:,} events. {method} O/E is judged "
    note += "on the log scale: its width is that which its interval would have about a ratio of 1."
    if subject.studies:
        note += " They apply to all studies together: any one study, and the pooled result, is less precise."
    table = subject.table("sample-size", "Precision reached, and the sample size needed", header, rows, note)
    enough = all(precision.reached for precision in found)
    verdict = Paragraph("The sample was large enough for every measure below.") if enough else shortfall(subject)
    return [verdict, table] if verdict else [table]


def shortfall(subject: Subject) -> Paragraph | None:
    short = [precision for precision in precisions(subject) if precision.reached is False]
    if not short:
        return None
    names = {"oe": "the O/E ratio", "slope": "the calibration slope", "c": "the c statistic", "nb_std": "net benefit"}
    text = (
        f"The sample is too small to estimate {listed(dict.fromkeys(names[one.measure] for one in short))} precisely."
    )
    most = max(precision.needed or 0 for precision in short)
    if most > subject.validation.flow.analysed:
        text += f" About {int(float(f'{most:.2g}')):,} patients would be needed."
    return Paragraph(text, lead="Precision.")


def precisions(subject: Subject) -> list[Precision]:
    whole = subject.whole
    if whole is None:
        return []
    thresholds = thresholds_of(whole)
    chosen = [one for one in thresholds if not one.ending] or [one for one in thresholds if one.ending == "_prev"]
    wanted = [(measure, None, estimate_of(whole, measure)) for measure in ("oe", "slope", "c")]
    return [
        Precision(measure, threshold, _width(estimate, measure), _needed(subject, whole, measure, threshold, estimate))
        for measure, threshold, estimate in (
            *wanted,
            *(("nb_std", one, one.estimate(whole, "nb_std")) for one in chosen),
        )
        if estimate
    ]


def _has_formulas(subject: Subject) -> bool:
    validation = subject.validation
    return not (validation.time_to_event or validation.censoring_weighted or validation.imputations)


def _width(estimate: Estimate, measure: str) -> float | None:
    """An interval of no width comes from a degenerate sample, not from a precise one."""
    if estimate.lower is None or estimate.upper is None or not 0 < estimate.upper - estimate.lower < math.inf:
        return None
    if describe(measure).scale == "log":
        # A model that doubles every risk halves O/E and its interval, and is known no more precisely for that.
        return 2 * math.sinh(math.log(estimate.upper / estimate.lower) / 2) if estimate.lower > 0 else None
    return estimate.upper - estimate.lower


def _needed(
    subject: Subject, whole: Performance, measure: str, threshold: Threshold | None, estimate: Estimate
) -> int | None:
    width, level, rate = TARGET_WIDTHS[measure], subject.level, (whole.events or 0) / whole.n
    if not 0 < rate < 1:
        return None
    if _has_formulas(subject):
        if measure == "oe" and estimate.value > 0:
            return sample_size.size_for_oe(rate, 1, width, level)
        if measure == "c" and 0 < estimate.value < 1:
            return sample_size.size_for_c(rate, estimate.value, width, level)
        if threshold and threshold.risk is not None:
            found, spared = (threshold.estimate(whole, name) for name in ("sensitivity", "specificity"))
            if found and spared:
                return sample_size.size_for_net_benefit(rate, found.value, spared.value, threshold.risk, width, level)
    if not estimate.se or not math.isfinite(estimate.se):
        return None
    if describe(measure).scale == "log" and estimate.value > 0:
        wanted = sample_size.se_of_log_ratio(1, width, level)
        return sample_size.size_by_scaling(whole.n, estimate.se / estimate.value, wanted)
    return sample_size.size_by_scaling(whole.n, estimate.se, sample_size.se_for_width(width, level))
