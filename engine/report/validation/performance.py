"""Tables of the measures: in all patients, in each study and in subgroups."""

from collections.abc import Sequence

from ...analysis.performance import COMPLETE_CASES, Performance
from ...core.measures import describe
from ..document import Block, Cell, Label, Table
from ..figure import Axis, Figure, Panel, Points, Rule
from ..text import events_cell, measure_label, measures_present, performance_cell
from .calibration_plots import error_bar
from .subject import Subject, estimate_of

_MEASURE_GROUPS = {
    "Risk": ("observed", "expected"),
    "Discrimination": ("c", "uno_c", "auc_t", "d", "mbc", "mbc_t"),
    "Calibration": (
        *("oe", "citl", "slope", "slope_fixed", "eavg", "eavg_perfect", "e50", "e50_perfect", "e90", "e90_perfect"),
        *("eavg_std", "e90_std"),
    ),
    "Overall accuracy": ("brier", "brier_scaled"),
}
_MAIN_MEASURES = ("c", "oe", "slope")
_MOST_PLOTTED_SUBGROUPS = 30


def performance_blocks(subject: Subject) -> list[Block]:
    blocks: list[Block] = [_overall(subject, subject.whole)] if subject.whole else []
    if subject.studies:
        blocks += _by_study(subject)
    return blocks


def subgroup_blocks(subject: Subject) -> list[Block]:
    found = subgroups_of(subject)
    names = [performance.key.subgroup for performance in found]
    note = f"Brackets hold the {subject.ci}. Among many subgroups, some will differ by chance."
    table = _by_row(subject, "subgroups", "Performance in subgroups", "Subgroup", names, found, _MAIN_MEASURES, note)
    return [table, *_subgroup_figure(subject, found)]


def subgroups_of(subject: Subject) -> list[Performance]:
    return [
        performance
        for performance in subject.validation.performances
        if performance.key.subgroup not in ("", COMPLETE_CASES)
        and (performance.study, performance.key.variant, performance.key.strategy) == ("", "original", "")
    ]


def _overall(subject: Subject, whole: Performance) -> Table:
    rows: list[tuple[Cell, ...]] = [("Patients", whole.n), ("Events", events_cell(whole.events))]
    if whole.followed is not None:
        rows.append(("Still followed at the horizon", whole.followed))
    for heading, measures in _MEASURE_GROUPS.items():
        if present := measures_present(measures, [whole]):
            rows += [(heading,), *((measure_label(name), performance_cell(whole, name)) for name in present)]
    header: list[str | Label] = ["Measure", f"Estimate ({subject.ci})"]
    together = "These figures also compare patients of different studies: see each study and the pooled result."
    title = f"Performance{subject.by_horizon} in all patients"
    return subject.table("performance", title, header, rows, together if subject.studies else "")


def _by_study(subject: Subject) -> list[Table]:
    names = [f"{study.study} (small)" if study.small else study.study for study in subject.studies]
    note = f"Brackets hold the {subject.ci}."
    if any(study.small for study in subject.studies):
        note += " A small study is expected to have under 10 events or non-events. Its own estimates are rough."
    parts = {
        "by-study": ("Performance in each study", _MAIN_MEASURES),
        "by-study-risk": ("Observed and predicted risk in each study", ("observed", "expected", "citl", "eavg")),
    }
    return [
        _by_row(subject, id, title, "Study", names, subject.studies, measures, note)
        for id, (title, measures) in parts.items()
        if measures_present(measures, subject.studies)
    ]


def _by_row(
    subject: Subject,
    id: str,
    title: str,
    heading: str,
    names: Sequence[str],
    performances: Sequence[Performance],
    measures: Sequence[str],
    note: str,
) -> Table:
    present = measures_present(measures, performances)
    header: list[str | Label] = [heading, "Patients", "Events"]
    # It stands beside the observed risk, or beside O/E where that has no table of its own.
    timed = id != "by-study" and any(one.followed is not None for one in performances)
    if timed:
        header.append(Label("Followed", "The patients still followed at the horizon."))
    rows: list[tuple[Cell, ...]] = [
        (
            name,
            one.n,
            *map(events_cell, (one.events, one.followed) if timed else (one.events,)),
            *(performance_cell(one, measure) for measure in present),
        )
        for name, one in zip(names, performances, strict=True)
    ]
    return subject.table(id, title, [*header, *map(measure_label, present)], rows, note)


def _subgroup_figure(subject: Subject, subgroups: list[Performance]) -> list[Figure]:
    measures = [name for name in _MAIN_MEASURES if any(estimate_of(one, name) for one in subgroups)]
    if not measures or len(subgroups) > _MOST_PLOTTED_SUBGROUPS:
        return []
    panels = tuple(_subgroup_panel(subject, subgroups, measure) for measure in measures)
    caption = f"Each subgroup's estimate and {subject.ci}. The reference line is the value in all patients."
    size = (150, min(len(panels) * (20 + 5 * len(subgroups)), 215))
    return [Figure("subgroups", "Performance in subgroups", subject.caption(caption), panels, size_mm=size)]


def _subgroup_panel(subject: Subject, subgroups: list[Performance], measure: str) -> Panel:
    found = {-row: estimate for row, one in enumerate(subgroups) if (estimate := estimate_of(one, measure))}
    points = Points(
        [estimate.value for estimate in found.values()],
        list(found),
        x_intervals=[error_bar(estimate) for estimate in found.values()],
        names=[subgroups[-row].key.subgroup for row in found],
    )
    overall = estimate_of(subject.whole, measure)
    ticks = [(-row, one.key.subgroup) for row, one in enumerate(subgroups)]
    y = Axis(limits=(0.4 - len(subgroups), 0.6), ticks=ticks)
    return Panel(Axis(describe(measure).label), y, (*([Rule("x", overall.value)] if overall else []), points))
