"""What each cycle learned: its predictors, its coefficients and each strategy's intercept."""

import math

from ...analysis.develop.options import STRATEGY_LABELS
from ...analysis.develop.results import CrossValidation, Cycle
from ...analysis.results import Results, Validation
from ...core.estimate import Estimate, Result
from ..document import Absent, Block, Cell, Number, Paragraph, Table
from ..text import decimals_for, interval_label, number_cell, value_cell
from .final_model import intercept_table

_TERMS_ACROSS = 6


def cycle_blocks(results: Results, validation: Validation, crossed: CrossValidation) -> list[Block]:
    interval = interval_label(results.plan.options.level)
    blocks: list[Block] = [
        Paragraph(each.note, f"{name}.", caution=True) for name, each in crossed.by_cycle().items() if each.note
    ]
    if crossed.model:
        blocks += [_developments(crossed), *_coefficient_tables(crossed)]
    elif crossed.final:
        blocks.append(intercept_table(crossed.final, validation, interval, published=True))
    blocks.append(_strategy_intercepts(crossed, results.plan.strategies.chosen, interval))
    if any(cycle.neighbour for cycle in crossed.cycles):
        blocks.append(_neighbours(crossed))
    return blocks


def _developments(crossed: CrossValidation) -> Table:
    rows: list[tuple[Cell, ...]] = []
    for name, cycle in crossed.by_cycle().items():
        if made := cycle.development:
            kept = ", ".join(dict.fromkeys(each.predictor for each in made.coefficients))
            dropped = ", ".join(each.predictor for each in made.dropped)
            rows.append((name, made.n, made.events, kept, dropped or "None"))
        else:
            rows.append((name, Absent(cycle.note), Absent(cycle.note), "", ""))
    header = ("Left out", "Patients in development", "Events", "Predictors kept", "Dropped")
    return Table("develop-cycles", "The development in each cycle", header, tuple(rows))


def _coefficient_tables(crossed: CrossValidation) -> list[Table]:
    developments = [(name, cycle.development) for name, cycle in crossed.by_cycle().items()] + [
        ("None (final)", crossed.final)
    ]
    found = [(study, {each.term: each.result for each in made.coefficients}) for study, made in developments if made]
    terms = list(dict.fromkeys(term for _, results in reversed(found) for term in results))
    decimals = {term: decimals_for([own[term] for _, own in found if term in own]) for term in terms}
    count = math.ceil(len(terms) / _TERMS_ACROSS)
    width = math.ceil(len(terms) / count)
    tables = []
    for number, start in enumerate(range(0, len(terms), width), start=1):
        shown = terms[start : start + width]
        rows = tuple((study, *(_value(own.get(term), decimals[term]) for term in shown)) for study, own in found)
        title = "Coefficients in each cycle" + f" ({number} of {count})" * (count > 1)
        tables.append(Table(f"develop-cycle-coefficients-{number}", title, ("Left out", *shown), rows))
    return tables


def _value(result: Result | None, decimals: int) -> Cell:
    return Number(result.value, decimals) if isinstance(result, Estimate) else Absent("Not in this cycle's model.")


def _strategy_intercepts(crossed: CrossValidation, strategies: tuple[str, ...], interval: str) -> Table:
    rows = []
    for cycle in crossed.cycles:
        given = {each.strategy: number_cell(each.result) for each in cycle.intercepts}
        name = f"{cycle.study} ({cycle.group.lower()})" if cycle.group else cycle.study
        rows.append((name, *(given.get(strategy, Absent(cycle.note)) for strategy in strategies)))
    return Table(
        "develop-strategy-intercepts",
        f"The {'intercept' if crossed.model else 'shift of the intercept'} that each strategy gave ({interval})",
        ("Study left out", *(STRATEGY_LABELS[strategy] for strategy in strategies)),
        tuple(rows),
    )


def _neighbours(crossed: CrossValidation) -> Table:
    rates = {each.study: each.rate for each in crossed.final.intercepts} if crossed.final else {}

    def row(cycle: Cycle) -> tuple[Cell, ...]:
        own, other = (value_cell(rates.get(study), "observed") for study in (cycle.study, cycle.neighbour))
        return cycle.study, own, cycle.neighbour, other, "Name" if cycle.neighbour_named else "Closest event rate"

    by_rate = any(cycle.neighbour and not cycle.neighbour_named for cycle in crossed.cycles)
    return Table(
        "develop-neighbours",
        "Each study's nearest study",
        ("Study left out", "Observed risk", "Neighbour", "Neighbour's observed risk", "Chosen by"),
        tuple(row(cycle) for cycle in crossed.cycles if cycle.neighbour),
        ("Choosing by the closest event rate uses the outcomes of the study left out.",) if by_rate else (),
    )
