"""Summary sheets to fill in, or for a site to send in place of its patients."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from math import isfinite
from pathlib import Path

from ...analysis.performance import SMALL_STUDIES, Key
from ...analysis.pooling.gather import as_one_study, sets_by_key
from ...analysis.pooling.quantities import entry
from ...analysis.pooling.results import Study, StudySet
from ...analysis.results import Results
from ...core.findings import Finding
from ...core.progress import Progress
from ...core.words import listed
from ...data.workbook import Writable, add_sheet, font, new_workbook, write_csv, write_rows
from ...stats.scales import SCALES

SMALLEST_SAFE_COUNT = 10

_TEMPLATE = (
    ("study", "Its name. One row for each study.", "Leeds 2019"),
    ("n", "Patients.", 1204),
    ("events", "Patients with the outcome. With n, it stands in for a missing standard error of c or O/E.", 96),
    ("expected_events", "Events that the model predicted. With events, it stands in for O/E.", 110.5),
    ("c", "The c statistic (AUC), between 0 and 1.", 0.78),
    ("se_c", "Its standard error. For any measure, give se_NAME, or else lower_NAME and upper_NAME.", 0.024),
    ("lower_c", "The lower limit of its 95% interval.", 0.73),
    ("upper_c", "The upper limit.", 0.82),
    ("slope", "The calibration slope.", 0.91),
    ("se_slope", "Its standard error.", 0.1),
    ("oe", "Observed over expected. Head it eo, log_oe or log_eo if that is what you have.", 0.87),
    ("se_oe", "Its standard error, on the same scale as the estimate.", 0.085),
    ("r_c_slope", "The within-study correlation of two measures, if known.", 0.9),
    ("r_c_oe", "The same.", 0.02),
    ("r_slope_oe", "The same.", -0.03),
)
_ADVICE = (
    "Leave empty whatever a study does not report.",
    "Add citl, d or slope_fixed in the same way. Any other column, such as the mean age, can serve in meta-regression.",
    "Add a column headed model or strategy to pool each apart and rank them.",
)


def _write_workbook(path: Path, sheets: dict[str, Sequence[Sequence[Writable]]]) -> None:
    with new_workbook(path) as workbook:
        for title, rows in sheets.items():
            sheet = add_sheet(workbook, title)
            sheet.freeze_panes = "A2"
            for at, cell in enumerate(write_rows(sheet, rows)[0]):
                cell.font = font(bold=True)
                words = [row[at] for row in rows if len(row) > 1]
                longest = max(len(word) for word in words if isinstance(word, str))
                sheet.column_dimensions[cell.column_letter].width = min(max(longest + 3, 10), 100)


def write_template(path: Path) -> None:
    help_rows: list[Sequence[Writable]] = [
        ("Heading", "What it holds", "Example"),
        *_TEMPLATE,
        (),
        *((line,) for line in _ADVICE),
    ]
    _write_workbook(path, {"Summaries": [[heading for heading, _, _ in _TEMPLATE]], "Instructions": help_rows})


def _sent(results: Results) -> Iterator[tuple[dict[str, Writable], Study]]:
    """The published models only: one that was updated here is not the model that other sites updated."""
    for validation in results.validations if results.plan.job == "validate" else ():
        for found in sets_by_key(validation):
            key = found.key
            for study in _rows_of(found) if key.variant == "original" and not key.strategy else ():
                shared = study.name == SMALL_STUDIES or (validation.studies and len(_data_sets(results)) > 1)
                name = f"{key.dataset}: {study.name}" if shared else study.name
                horizon = str(validation.horizon or "")
                yield {"study": name, "model": key.model, "subgroup": key.subgroup, "horizon": horizon}, study


def _rows_of(found: StudySet) -> list[Study]:
    """A small study has no estimates of its own worth pooling, so the small ones send their one-stage mean."""
    small = found.replace(key=Key(dataset=SMALL_STUDIES), studies=tuple(each for each in found.studies if each.small))
    return [
        *(each for each in found.studies if not each.small),
        *([as_one_study(small, Progress())] if small.studies else []),
    ]


def _data_sets(results: Results) -> set[str]:
    return {validation.key.dataset for validation in results.validations}


def _figures(study: Study) -> Iterator[tuple[str, Writable]]:
    yield from (("n", study.n), ("events", study.events))
    names, values, covariance = study.summary.measures, study.summary.values, study.summary.covariance
    known = [at for at, value in enumerate(values) if isfinite(value) and 0 < covariance[at][at] < float("inf")]
    for at in known:
        transform = SCALES[entry(names[at]).scale]
        value = float(transform.back(values[at]))
        yield names[at], value
        yield f"se_{names[at]}", covariance[at][at] ** 0.5 / float(transform.derivative(value))
    for i, j in combinations(known, 2):
        if isfinite(r := covariance[i][j] / (covariance[i][i] * covariance[j][j]) ** 0.5):
            yield f"r_{names[i]}_{names[j]}", max(-1.0, min(r, 1.0))
    # The mean of a handful of patients is too near to their own values.
    if (study.n or 0) >= SMALLEST_SAFE_COUNT:
        yield from study.covariates.items()


def _table(records: Iterable[dict[str, Writable]]) -> list[Sequence[Writable]]:
    rows = list(records)
    headings = list(dict.fromkeys(heading for row in rows for heading, value in row.items() if value != ""))
    return [headings, *([row.get(heading) for heading in headings] for row in rows)]


def write_site_summary(results: Results, path: Path) -> list[Path]:
    """A workbook, or CSV if the path ends so. Nothing is written where there is nothing to send."""
    table = _table(names | dict(_figures(study)) for names, study in _sent(results))
    if len(table) == 1:
        return []
    if path.suffix.lower() == ".csv":
        write_csv(path, table, for_excel=True)
    else:
        _write_workbook(path, {"Summaries": table})
    return [path]


def has_site_summary(results: Results) -> bool:
    return next(_sent(results), None) is not None


def disclosure_warning(results: Results) -> Finding | None:
    """For a sheet in which the events, or the patients without one, number under 10."""
    few = dict.fromkeys(
        ", ".join(str(names[part]) for part in ("study", "subgroup") if names[part])
        for names, study in _sent(results)
        if min(study.events or 0, (study.n or 0) - (study.events or 0)) < SMALLEST_SAFE_COUNT
    )
    message = (
        f"The summary sheet has counts under {SMALLEST_SAFE_COUNT} for {listed(few, most=8)}. Small counts can "
        "identify patients: check your site's rules before sending it."
    )
    return Finding(code="small-counts", severity="warning", message=message) if few else None
