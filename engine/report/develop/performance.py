"""How each study did when it was left out, under each strategy."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations

from ...analysis.develop.options import STRATEGY_LABELS, Strategy
from ...analysis.performance import COMPLETE_CASES, Performance, Summary
from ...analysis.results import Results, Validation
from ...core.estimate import Estimate
from ...core.measures import POOLED_MEASURES, describe
from ...core.words import listed
from ..document import Absent, Block, Cell, Label, Number, Paragraph, Table
from ..text import events_cell, measure_label, measured_cell, measures_present, percent_text, performance_cell

_SHORT_NAMES = {"c": "c", "slope": "Slope", "oe": "O/E", "citl": "CITL", "d": "D", "slope_fixed": "Fixed slope"}
# Within a study these two say the same thing, so they are never pooled together.
_NEVER_TOGETHER = {"oe", "citl"}
_FURTHER = ("uno_c", "auc_t", "mbc", "eavg", "e90", "brier")


def performance_blocks(results: Results, validation: Validation) -> list[Block]:
    blocks: list[Block] = [
        Paragraph(
            "Within a study, the c statistic and the calibration slope do not depend on the intercept, so they are "
            "the same under every strategy."
        )
    ]
    by_strategy = {name: _measured(validation, name) for name in results.plan.strategies.chosen}
    for strategy, studies in by_strategy.items():
        if measures := measures_present(POOLED_MEASURES, studies):
            blocks.append(_performance(strategy, "performance in each study left out", studies, measures))
            blocks += _correlations(strategy, studies, measures)
    blocks += _net_benefit(by_strategy, results.plan.options.thresholds)
    carried = results.plan.strategies.main
    if measures := measures_present(_FURTHER, by_strategy[carried]):
        blocks.append(_further(carried, by_strategy[carried], measures))
    complete = _measured(validation, "average", COMPLETE_CASES)
    if measures := measures_present(POOLED_MEASURES, complete):
        table = _performance("average", "the whole cross-validation on complete cases", complete, measures)
        blocks.append(replace(table, id="develop-complete-cases"))
    return blocks


def _measured(validation: Validation, strategy: str, subgroup: str = "") -> list[Performance]:
    return [each for each in validation.select(study=None, strategy=strategy, subgroup=subgroup) if each.measures]


def _net_benefit(by_strategy: Mapping[Strategy, list[Performance]], thresholds: Sequence[float]) -> list[Table]:
    places: list[tuple[str, str, float | None]] = [("At each study's observed risk", "nb_excess_prev", None)]
    places += [(f"At a risk of {percent_text(threshold)}", "nb_excess", threshold) for threshold in thresholds]
    found = [{each.study: each for each in studies if not each.small} for studies in by_strategy.values()]
    rows: list[tuple[Cell, ...]] = []
    for heading, measure, threshold in places:
        if any(each.find(measure, threshold) for studies in found for each in studies.values()):
            rows.append((heading,))
            rows += [
                (name, *(performance_cell(own.get(name), measure, threshold) for own in found)) for name in found[0]
            ]
    header = ("Study", *(STRATEGY_LABELS[strategy] for strategy in by_strategy))
    described = describe("nb_excess")
    return [Table("develop-net-benefit", described.label, header, tuple(rows), (described.help,))] if rows else []


def _further(strategy: str, studies: list[Performance], measures: list[str]) -> Table:
    return Table(
        "develop-further-measures",
        f"{STRATEGY_LABELS[strategy]}: further measures in each study left out",
        ("Study", *map(measure_label, measures)),
        tuple((each.study, *(performance_cell(each, name) for name in measures)) for each in studies),
    )


def _performance(strategy: str, subject: str, studies: list[Performance], measures: list[str]) -> Table:
    def cells(study: Performance, name: str) -> tuple[Cell, Cell]:
        measured = study.find(name)
        cell = measured_cell(measured)
        if not isinstance(cell, Number):
            return cell, Absent()
        se = measured.result.se if measured and isinstance(measured.result, Estimate) else None
        return Number(cell.value, cell.decimals, note=cell.note), Absent() if se is None else Number(se, 3)

    return Table(
        f"develop-performance-{strategy}",
        f"{STRATEGY_LABELS[strategy]}: {subject}",
        ("Study", "Patients", "Events", *(head for name in measures for head in (_heading(name), "SE"))),
        tuple(
            (each.study, each.n, events_cell(each.events), *(cell for name in measures for cell in cells(each, name)))
            for each in studies
        ),
        _abbreviations(measures),
    )


def _heading(measure: str) -> Label:
    return Label(_SHORT_NAMES[measure], describe(measure).help)


def _abbreviations(measures: list[str]) -> tuple[str, ...]:
    meanings = {"oe": "observed over mean predicted risk", "citl": "calibration-in-the-large"}
    words = listed(f"{_SHORT_NAMES[name]} is {meaning}" for name, meaning in meanings.items() if name in measures)
    return (f"{words}.",) if words else ()


def _correlations(strategy: str, studies: list[Performance], measures: list[str]) -> list[Table]:
    # Calibration-in-the-large repeats O/E, and with six measures there is no room for both.
    names = [name for name in measures if name != "citl" or "oe" not in measures or len(measures) < 5]
    pairs = [pair for pair in combinations(names, 2) if set(pair) != _NEVER_TOGETHER]
    rows = [
        (each.study, *(_correlation(each.summary, *pair) for pair in pairs))
        for each in studies
        if each.summary and not each.small
    ]
    if not any(isinstance(cell, Number) for row in rows for cell in row):
        return []
    return [
        Table(
            f"develop-correlations-{strategy}",
            f"{STRATEGY_LABELS[strategy]}: correlations within each study",
            ("Study", *(f"{_SHORT_NAMES[first]}, {_SHORT_NAMES[second]}" for first, second in pairs)),
            tuple(rows),
            ("From the bootstrap, with c on the logit scale and O/E on the log scale.",),
        )
    ]


def _correlation(summary: Summary, first: str, second: str) -> Cell:
    if first not in summary.measures or second not in summary.measures:
        return Absent()
    i, j, covariance = summary.measures.index(first), summary.measures.index(second), summary.covariance
    product = covariance[i][i] * covariance[j][j]
    return (
        Number(covariance[i][j] / math.sqrt(product)) if product > 0 and math.isfinite(covariance[i][j]) else Absent()
    )
