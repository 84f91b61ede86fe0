"""Tables of pooled results."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from ...analysis.plan import Plan
from ...analysis.pooling.criteria import criteria_text
from ...analysis.pooling.quantities import entry
from ...analysis.pooling.results import Pooled, PooledMeasure, Ranking, Scenario
from ...analysis.pooling.study_estimates import study_estimates
from ...core.estimate import Estimate
from ..document import Absent, Cell, Label, Number, Table
from ..text import decimals_for, interval_label, number_cell, p_value_cell
from .labels import (
    I_SQUARED,
    P_GOOD,
    PREDICTION_HELP,
    TAU,
    chance_cell,
    decimals,
    estimate_cell,
    mean_interval_label,
    named,
    names_among,
    quantity_label,
    scale_name,
)

Row = tuple[Cell, ...]

_APPROACHES = {
    "multivariate": "Joint",
    "univariate": "Alone",
    "bayesian": "Bayesian",
    "random intercept": "Random intercept",
    "single study": "Not pooled",
}
_MOST_MEASURES = 4


def _grouped(analyses: Sequence[Pooled], rows_of: Callable[[Pooled], Iterable[Row]]) -> tuple[Row, ...]:
    """Each analysis's rows under its name."""
    rows: list[Row] = []
    for name, pooled in named(analyses):
        if own := list(rows_of(pooled)):
            rows += [(name,), *own] if name else own
    return tuple(rows)


def _mean_label(analyses: Sequence[Pooled], level: float) -> str:
    return mean_interval_label(level, (found for pooled in analyses for found in pooled.measures))


def _pooled_rows(pooled: Pooled) -> Iterator[Row]:
    yield from (_measure_row(found, pooled.source.difference) for found in pooled.measures)
    if isinstance(chance := pooled.p_good, Estimate):
        yield P_GOOD, "", "", Number(chance.value, 3, percent=True, note=chance.note), "", ""


def _prediction_label(level: float) -> Label:
    return Label(f"New population ({interval_label(level, 'PI')})", PREDICTION_HELP)


def _measure_row(found: PooledMeasure, difference: bool = False) -> Row:
    of = found.quantity
    return (
        quantity_label(of, difference),
        found.k,
        estimate_cell(found.mean.replace(note=found.note), of),
        Number(found.mean.value, decimals(of), found.prediction) if found.prediction else Absent(found.note),
        Absent(found.note) if found.tau is None else Number(found.tau, 3),
        Absent(found.note) if found.i2 is None else Number(found.i2 / 100, 2, percent=True),
    )


def pooled_table(table_id: str, title: str, analyses: Sequence[Pooled], level: float) -> Table:
    unit = analyses[0].source.unit.capitalize()
    header = ("Measure", unit, f"Pooled ({_mean_label(analyses, level)})", _prediction_label(level), TAU, I_SQUARED)
    rows = _grouped(analyses, _pooled_rows)
    scales = {
        f"{m.quantity.scale} scale for the {entry(m.quantity.name).label}": None
        for pooled in analyses
        for m in pooled.measures
        if m.quantity.scale != "identity"
    }
    notes = ["PI: prediction interval." + (f" τ is on the {', and the '.join(scales)}." if scales else "")]
    if any(pooled.convergence for pooled in analyses):
        notes.append("Posterior medians. CrI: credible interval.")
    if any(pooled.source.is_one_stage for pooled in analyses):
        notes.append(
            "As some studies have few events, c, the slope and the level come from one-stage models of them all."
        )
    if any(pooled.source.difference for pooled in analyses):
        notes.append("Differences are taken within each study that has both subgroups.")
    return Table(table_id, title, header, rows, tuple(notes))


def heterogeneity_table(analyses: Sequence[Pooled], level: float) -> Table:
    def rows(pooled: Pooled) -> Iterator[Row]:
        for found in pooled.measures:
            label, k, _, _, tau, i2 = _measure_row(found)
            if found.tau is not None:
                tau = Number(found.tau, 3, found.tau_interval)
            yield label, _APPROACHES[found.approach], scale_name(found.quantity), k, tau, i2

    how = Label("Pooled", "Joint: in one fit with other measures, borrowing strength from them.")
    tau = Label(f"τ ({_mean_label(analyses, level)})", TAU.help)
    header = ("Measure", how, "Scale", analyses[0].source.unit.capitalize(), tau, I_SQUARED)
    return Table("pool-heterogeneity", "Variation between studies", header, _grouped(analyses, rows))


def correlation_table(analyses: Sequence[Pooled]) -> Table:
    def rows(pooled: Pooled) -> Iterator[Row]:
        for pair in pooled.pairs:
            yield quantity_label(pair.first), quantity_label(pair.second), number_cell(pair.correlation)

    correlation = Label("Correlation", "Near 1, the studies where one measure is truly high have the other high too.")
    header = ("Measure", "With", correlation)
    return Table("pool-correlations", "Correlations between studies", header, _grouped(analyses, rows))


def ranking_table(ranking: Ranking, table_id: str, scope: str = "") -> Table:
    names = names_among([one.key for one in ranking.entries])
    rows = tuple(
        (
            f"{one.rank}{' (tied)' if one.tied else ''}" if one.rank else "Not ranked",
            names[one.key],
            chance_cell(one.p_good),
        )
        for one in ranking.entries
    )
    plural = {"strategy": "Strategies", "variant": "Updates", "model": "Models"}[ranking.of]
    notes = [f"Good is {criteria_text(ranking.criteria)}, in a new population."]
    if any(one.key.evaluation == "apparent" and not one.key.strategy for one in ranking.entries):
        notes.append("Each update was fitted to these same studies, which flatters it, and a refit the most.")
    if any(one.tied for one in ranking.entries):
        notes.append("Tied: within half a percentage point, or the same in every study on every criterion.")
    header = ("Rank", ranking.of.capitalize(), P_GOOD)
    return Table(table_id, f"{plural} ranked{scope}", header, rows, tuple(notes))


def _scenario_table(
    table_id: str,
    title: str,
    changed: str,
    analyses: Sequence[Pooled],
    scenarios: Callable[[Pooled], Sequence[Scenario]],
) -> Table:
    shown = [m.quantity for pooled in analyses for scenario in scenarios(pooled) for m in scenario.measures]
    quantities = list(dict.fromkeys(shown))[:_MOST_MEASURES]

    def rows(pooled: Pooled) -> Iterator[Row]:
        for scenario in scenarios(pooled):
            means = {found.quantity: found.mean for found in scenario.measures}
            yield scenario.label, *(estimate_cell(means.get(of), of) for of in quantities), chance_cell(scenario.p_good)

    header: tuple[str | Label, ...] = (
        changed,
        *map(quantity_label, quantities),
        Label("Probability good", P_GOOD.help),
    )
    bayesian = any(pooled.convergence for pooled in analyses)
    notes = ("These fits are by REML, not by the Bayesian model.",) if bayesian else ()
    return Table(table_id, title, header, _grouped(analyses, rows), notes)


def by_correlation_table(analyses: Sequence[Pooled]) -> Table:
    title = "How much the assumed within-study correlation matters"
    return _scenario_table("pool-by-correlation", title, "Correlation", analyses, lambda pooled: pooled.by_correlation)


def without_each_table(analyses: Sequence[Pooled]) -> Table:
    title = "Leaving out each study in turn"
    return _scenario_table("pool-without-each", title, "Without", analyses, lambda pooled: pooled.without_each)


def effects_table(analyses: Sequence[Pooled], level: float) -> Table:
    def rows(pooled: Pooled) -> Iterator[Row]:
        for effect in pooled.regression.effects if pooled.regression else ():
            change = number_cell(effect.estimate, decimals_for([effect.estimate]))
            yield (
                effect.covariate,
                quantity_label(effect.quantity),
                scale_name(effect.quantity),
                change,
                p_value_cell(effect.p_value),
            )
        for test in pooled.regression.tests if pooled.regression else ():
            statistic = f"Wald statistic {test.chi_squared:.2f} on {test.df} df"
            yield test.covariate, "The joint fit's measures together", "", statistic, p_value_cell(test.p_value)

    header = ("Covariate", "Measure", "Scale", f"Change for one unit ({interval_label(level)})", "p")
    note = "A pattern across studies need not hold for the patients within one."
    return Table("pool-regression", "Meta-regression", header, _grouped(analyses, rows), (note,))


def predictions_table(analyses: Sequence[Pooled], level: float) -> Table:
    def rows(pooled: Pooled) -> Iterator[Row]:
        if pooled.regression and (predicted := pooled.regression.predicted):
            values = ", ".join(f"{name} is {value:.4g}" for name, value in pooled.regression.at.items())
            yield (f"Where {values}",)
            yield from (_measure_row(found)[:-1] for found in predicted.measures)
            yield P_GOOD, "", "", chance_cell(predicted.p_good), ""

    tau = Label("τ left", "The variation between studies that the covariates do not explain, on the pooling scale.")
    header = ("Measure", "Studies", f"Predicted ({interval_label(level)})", _prediction_label(level), tau)
    return Table("pool-predictions", "Performance at chosen values", header, _grouped(analyses, rows))


def studies_table(analyses: Sequence[Pooled], plan: Plan) -> Table:
    quantities = list(dict.fromkeys(found.quantity for pooled in analyses for found in pooled.measures))

    def rows(pooled: Pooled) -> Iterator[Row]:
        own = {found.quantity for found in pooled.measures}
        columns = [
            {one.study.name: one.estimate for one in (study_estimates(pooled, of, plan) if of in own else ())}
            for of in quantities
        ]
        for study in pooled.source.studies:
            counts = [Absent() if count is None else count for count in (study.n, study.events)] if sized else []
            cells = (estimate_cell(column.get(study.name), of) for column, of in zip(columns, quantities, strict=True))
            yield study.name + (" (left out)" if study.name in pooled.left_out else ""), *counts, *cells

    sized = any(study.n is not None or study.events is not None for one in analyses for study in one.source.studies)
    header = ("Study", *(("Patients", "Events") if sized else ()), *map(quantity_label, quantities))
    note = f"Each {interval_label(plan.options.level)} is symmetric on the pooling scale, so may differ from a paper's."
    return Table("pool-studies", "What each study contributes", header, _grouped(analyses, rows), (note,))
