"""Forest plots: each study, the pooled diamond and the prediction interval."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ...analysis.plan import Plan
from ...analysis.pooling.quantities import entry, in_text
from ...analysis.pooling.results import Pooled, PooledMeasure, Quantity
from ...analysis.pooling.study_estimates import StudyEstimate, study_estimates
from ...core.words import counted
from ..figure import Area, Axis, Boxes, Figure, Ink, Layer, Panel, Points, Rule
from ..text import cell_text, interval_label
from ..validation.calibration_plots import error_bar
from .axes import measure_axis
from .labels import decimals, estimate_cell, named, range_text

# Past this the names no longer fit on a page, and the studies are drawn in order of their estimates.
MOST_NAMED = 42
_ROW_MM = 4.2
_FRAME_MM = 34
_TALLEST_MM = 220
_LONGEST_NAME = 32
_ARROW_SHARE = 0.04


@dataclass(frozen=True)
class _Series:
    name: str
    pooled: PooledMeasure
    studies: list[StudyEstimate]


def forests(analyses: Sequence[Pooled], plan: Plan) -> Iterator[Figure]:
    """One for each measure. Rival strategies share it."""
    for of in dict.fromkeys(found.quantity for pooled in analyses for found in pooled.measures):
        series = [
            _Series(name, found, study_estimates(pooled, of, plan))
            for name, pooled in named(analyses)
            if (found := pooled.find(of.measure))
        ]
        if series := [each for each in series if each.studies]:
            yield _forest(of, series, plan.options.level)


def _forest(of: Quantity, series: Sequence[_Series], level: float) -> Figure:
    # A measure that no strategy changes needs its studies drawn only once.
    alike = len({tuple(round(one.estimate.value, 8) for one in each.studies) for each in series}) == 1
    drawn = series[:1] if alike else series
    firsts = {one.study.name: one for each in reversed(drawn) for one in each.studies}
    names = list(dict.fromkeys(one.study.name for each in drawn for one in each.studies))
    crowded = len(names) > MOST_NAMED
    if crowded:
        names.sort(key=lambda name: firsts[name].estimate.value)
    pitch = 30 / len(names) if crowded else max(1, min(0.45 * len(drawn), (46 - 2 * len(series)) / len(names)))
    rows = {name: (at + 0.5) * pitch for at, name in enumerate(names)}
    ticks = [] if crowded else [(rows[name], _short(name)) for name in names]
    figures = [(rows[name], cell_text(estimate_cell(firsts[name].estimate, of))) for name in names if alike and ticks]
    layers: list[Layer] = [] if (ideal := entry(of.name).ideal) is None else [Rule("x", ideal, "Ideal")]
    for at, each in enumerate(drawn):
        shift = pitch * 0.75 * ((at + 0.5) / len(drawn) - 0.5)
        places = {name: row + shift for name, row in rows.items()}
        if crowded:
            layers.append(_faint_intervals(each, places, pitch / len(drawn), "muted" if alike else at))
        layers += _studies(each, places, "text" if alike else at, "" if alike else each.name, crowded or not alike)
    axis, bottom = _axis(of, series), len(names) * pitch + 1
    for at, each in enumerate(series):
        layers += _summary(
            each.pooled, axis, bottom, at, interval_label(level, "prediction interval"), len(series) == 1
        )
        layers += _overflow(each.pooled, axis, bottom + 1, at)
        ticks.append((bottom, _short(each.name or "Pooled") if each.pooled.k > 1 else "Not pooled"))
        figures.append((bottom, cell_text(estimate_cell(each.pooled.mean, of))))
        if each.pooled.prediction:
            bottom += 1
            ticks.append((bottom, "in a new population"))
            figures.append((bottom, range_text(each.pooled.prediction, decimals(of))))
        bottom += 1.2
    panel = Panel(axis, Axis(limits=(bottom - 0.4, -0.3), ticks=ticks), tuple(layers), right_ticks=figures)
    figure_id = f"pool-forest-{of.name}".replace("@", "-").replace(".", "-")
    size = (160, min(_FRAME_MM + _ROW_MM * bottom, _TALLEST_MM))
    return Figure(
        figure_id, f"Forest plot of the {in_text(of.name)}", _caption(series, len(names), level), (panel,), size_mm=size
    )


def _caption(series: Sequence[_Series], studies: int, level: float) -> str:
    caption = (
        f"Each study's estimate and {interval_label(level)}; larger marks weigh more. The diamond is the pooled mean "
        f"with its interval, and the bar under it the {interval_label(level, 'prediction interval')} for a new "
        "population. An interval that runs off the axis ends in an arrow."
    )
    if (modelled := max(each.pooled.k - len(each.studies) for each in series)) > 0:
        unseen = counted(modelled, "small study has", "small studies have")
        caption += f" {unseen} no estimate to draw, but a say in the pooled result."
    order = f"The {studies:,} studies are in order of their estimates." if studies > MOST_NAMED else ""
    return " ".join(filter(None, (caption, order, *dict.fromkeys(each.pooled.note for each in series))))


def _short(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 9]}…{name[-8:]}"


def _axis(of: Quantity, series: Sequence[_Series]) -> Axis:
    """One imprecise study's interval, or a prediction from three studies, may run off the side."""
    estimates = [one.estimate for each in series for one in each.studies]
    means = [each.pooled.mean for each in series]
    ideal = entry(of.name).ideal
    needed = [*(estimate.value for estimate in (*estimates, *means)), *([] if ideal is None else [ideal])]
    wanted = [end for estimate in (*estimates, *means) for end in error_bar(estimate)]
    return measure_axis(of, needed, [*wanted, *(end for each in series for end in each.pooled.prediction or ())])


def _faint_intervals(series: _Series, rows: dict[str, float], pitch: float, ink: Ink) -> Boxes:
    """Hundreds of lines would run together and hide the estimates."""
    left, right = zip(*(error_bar(one.estimate) for one in series.studies), strict=True)
    sides = [[rows[one.study.name] + side * pitch for one in series.studies] for side in (-0.4, 0.4)]
    return Boxes(left, right, sides[0], sides[1], ink=ink, opacity=0.3)


def _studies(series: _Series, rows: dict[str, float], ink: Ink, label: str, small: bool) -> Iterator[Points]:
    heaviest = max(one.precision for one in series.studies)
    for left_out in (False, True):
        if studies := [one for one in series.studies if one.left_out == left_out]:
            yield Points(
                [one.estimate.value for one in studies],
                [rows[one.study.name] for one in studies],
                "Left out" if left_out else label,
                "bad" if left_out and ink == "text" else "muted" if left_out else ink,
                x_intervals=[error_bar(one.estimate) for one in studies] if len(rows) <= MOST_NAMED else (),
                sizes=[(0.5 + 0.8 * (one.precision / heaviest) ** 0.5) * (0.72 if small else 1) for one in studies],
                names=[one.study.name for one in studies],
                symbol="circle" if left_out else "square",
            )


def _summary(
    pooled: PooledMeasure, axis: Axis, row: float, ink: Ink, prediction: str, labelled: bool
) -> Iterator[Layer]:
    (lower, upper), middle = error_bar(pooled.mean), pooled.mean.value
    yield Area((lower, middle, upper, middle), (row, row - 0.4, row, row + 0.4), "Pooled" if labelled else "", ink, 0.9)
    if pooled.prediction:
        left, right = _short_of_the_sides(pooled.prediction, axis)
        yield Boxes([left], [right], [row + 0.82], [row + 1.18], prediction if labelled else "", ink, 0.45)


def _short_of_the_sides(interval: tuple[float, float], axis: Axis) -> tuple[float, float]:
    """A bar that would run off a side stops early, so that its arrow stands clear."""
    first, last = axis.limits or interval

    def along(share: float) -> float:
        return float(first * (last / first) ** share) if axis.log else first + share * (last - first)

    lower, upper = interval
    return along(_ARROW_SHARE) if lower < first else lower, along(1 - _ARROW_SHARE) if upper > last else upper


def _overflow(pooled: PooledMeasure, axis: Axis, row: float, ink: Ink) -> Iterator[Points]:
    """An interval that runs off the side is also drawn as a line, which gets an arrowhead there."""
    first, last = axis.limits or (0, 1)
    for at, (lower, upper) in ((row - 1, error_bar(pooled.mean)), (row, pooled.prediction or (first, last))):
        if lower < first or upper > last:
            yield Points([pooled.mean.value], [at], ink=ink, x_intervals=[(lower, upper)], sizes=[0])
