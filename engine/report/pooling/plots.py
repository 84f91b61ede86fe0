"""Joint prediction regions, meta-regression and calibration by study."""

from collections.abc import Iterator, Sequence

import numpy as np

from ...analysis.plan import Plan
from ...analysis.pooling.criteria import pooling_limits
from ...analysis.pooling.quantities import entry
from ...analysis.pooling.regression import covariate_value
from ...analysis.pooling.results import Effect, Pair, Pooled, Quantity
from ...analysis.pooling.sample import natural, natural_interval
from ...analysis.pooling.study_estimates import study_estimates
from ...analysis.results import Validation
from ...stats.meta.forecast import outline
from ..figure import Area, Axis, Figure, Layer, Line, Panel, Points, Rule
from ..text import interval_label
from ..validation.calibration_plots import against_the_diagonal, error_bar, risk_limit
from .axes import measure_axis
from .labels import named

_MOST_REGIONS = 4
_MOST_PANELS = 6
_MOST_COLOURS = 7
_MOST_CURVES = 20


def _size(panels: int) -> tuple[float, float]:
    return (140, 115) if panels == 1 else (170, min(20 + 74 * ((panels + 1) // 2), 220))


def region_figure(analyses: Sequence[Pooled], plan: Plan, judged: Sequence[str]) -> Figure | None:
    """A panel for each pair of the measures on which performance is judged, and in it a region for each analysis."""
    pairs = list(dict.fromkeys((pair.first, pair.second) for pooled in analyses for pair in pooled.pairs))
    both = [pair for pair in pairs if all(of.measure in judged for of in pair)]
    if not (chosen := (both or pairs[:1])[:_MOST_REGIONS]):
        return None
    panels = tuple(_region_panel(analyses, first, second, plan) for first, second in chosen)
    caption = (
        f"A new population's true performance is expected inside the {interval_label(plan.options.level, 'region')}. "
        "The more of it that lies in the box of good performance, the better. Points are the studies' own estimates, "
        "which chance scatters more widely."
    )
    return Figure("pool-regions", "Joint prediction regions", caption, panels, min(len(panels), 2), _size(len(panels)))


def _region_panel(analyses: Sequence[Pooled], first: Quantity, second: Quantity, plan: Plan) -> Panel:
    across, up = (second, first) if first.measure == "c" else (first, second)
    layers: list[Layer] = []
    points, edges = [], []
    for ink, (name, pooled) in enumerate(named(analyses)):
        pair = next((pair for pair in pooled.pairs if {pair.first, pair.second} == {across, up}), None)
        if pair is None:
            continue
        x, y = _edge(pair, across)
        label = name or interval_label(plan.options.level, "prediction region")
        heights = {one.study.name: one.estimate.value for one in study_estimates(pooled, up, plan)}
        studies = [
            one for one in study_estimates(pooled, across, plan) if one.study.name in heights and not one.left_out
        ]
        names = [one.study.name for one in studies]
        points.append(([one.estimate.value for one in studies], [heights[each] for each in names]))
        edges.append((x, y))
        layers += [Area(x, y, label, ink, 0.08), Line(x, y, label, ink)]
        layers.append(Points(*points[-1], name or "Studies", ink, names=names))
    boxes = [_good_range(analyses, of) for of in (across, up)]
    x_axis, y_axis = (
        measure_axis(
            of,
            [*(value for each in points for value in each[side]), *(end for end in box or () if end is not None)],
            [value for each in edges for value in each[side]],
        )
        for side, (of, box) in enumerate(zip((across, up), boxes, strict=True))
    )
    if any(boxes):
        (left, right), (low, high) = (_closed(box, axis) for box, axis in zip(boxes, (x_axis, y_axis), strict=True))
        x, y = [left, right, right, left, left], [low, low, high, high, low]
        layers[:0] = [Area(x, y, "Good", "muted", 0.2), Line(x, y, "Good", "text", dashed=True, thin=True)]
    return Panel(x_axis, y_axis, tuple(layers))


def _edge(pair: Pair, across: Quantity) -> tuple[list[float], list[float]]:
    columns = zip((pair.first, pair.second), outline(pair.region).T, strict=True)
    first, second = ([natural(of, value) for value in values] for of, values in columns)
    return (first, second) if across == pair.first else (second, first)


def _good_range(analyses: Sequence[Pooled], of: Quantity) -> tuple[float | None, float | None] | None:
    rule = next((rule for pooled in analyses for rule in pooled.criteria if rule.measure == of.measure), None)
    if rule is None:
        return None
    limits = pooling_limits(rule, of)
    lower, upper = natural_interval(of, limits)
    return lower if np.isfinite(limits[0]) else None, upper if np.isfinite(limits[1]) else None


def _closed(box: tuple[float | None, float | None] | None, axis: Axis) -> tuple[float, float]:
    """An open side reaches the edge of the plot."""
    (lower, upper), (first, last) = box or (None, None), axis.limits or (0, 1)
    return first if lower is None else lower, last if upper is None else upper


def bubble_figures(analyses: Sequence[Pooled], plan: Plan) -> Iterator[Figure]:
    for number, covariate in enumerate(plan.pooling.covariates, start=1):
        effects: dict[Quantity, list[tuple[int, str, Pooled, Effect]]] = {}
        for ink, (name, pooled) in enumerate(named(analyses)):
            for effect in pooled.regression.effects if pooled.regression else ():
                if effect.covariate == covariate:
                    effects.setdefault(effect.quantity, []).append((ink, name, pooled, effect))
        if panels := tuple(_bubble_panel(of, found, plan) for of, found in list(effects.items())[:_MOST_PANELS]):
            caption = (
                "Larger bubbles weigh more. The line is the meta-regression, with any other covariate at its mean."
            )
            title = f"Performance against {covariate}"
            yield Figure(f"pool-bubbles-{number}", title, caption, panels, min(len(panels), 2), _size(len(panels)))


def _bubble_panel(of: Quantity, effects: Sequence[tuple[int, str, Pooled, Effect]], plan: Plan) -> Panel:
    layers: list[Layer] = [] if (ideal := entry(of.name).ideal) is None else [Rule("y", ideal)]
    needed, wanted = list[float](), list[float]()
    for ink, name, pooled, effect in effects:
        studies = [
            one
            for one in study_estimates(pooled, of, plan)
            if not one.left_out
            and np.isfinite([covariate_value(one.study, each, plan.pooling) for each in plan.pooling.covariates]).all()
        ]
        lower, upper = zip(*map(error_bar, effect.fitted), strict=True)
        heaviest, values = max(one.precision for one in studies), [one.estimate.value for one in studies]
        band = name or interval_label(plan.options.level, "band")
        layers += [
            Area((*effect.x, *effect.x[::-1]), (*lower, *upper[::-1]), band, ink, 0.15),
            Line(effect.x, [fitted.value for fitted in effect.fitted], name or "Meta-regression", ink),
            Points(
                [covariate_value(one.study, effect.covariate, plan.pooling) for one in studies],
                values,
                name or "Studies",
                ink,
                sizes=[0.4 + 1.3 * (one.precision / heaviest) ** 0.5 for one in studies],
                names=[one.study.name for one in studies],
            ),
        ]
        needed += values
        wanted += [*lower, *upper]
    return Panel(Axis(effects[0][3].covariate), measure_axis(of, needed, wanted), tuple(layers))


def calibration_by_study(analyses: Sequence[Pooled], validation: Validation) -> Figure | None:
    drawn = {
        name: studies
        for name, pooled in named(analyses)
        if (studies := [p for p in validation.performances if p.key == pooled.key and p.curves and p.curves.smooth])
        and any(p.study for p in studies)
    }
    everything = [p for studies in drawn.values() for p in studies]
    whole = [p for p in everything if not p.study]
    limit = risk_limit(p.curves for p in whole or everything if p.curves)
    if limit is None:
        return None
    sizes = {p.study: p.n for p in everything if p.study and not p.small}
    largest = sorted(sizes, key=lambda name: -sizes[name])[:_MOST_CURVES]
    names = [name for name in sizes if name in largest]
    coloured = len(names) <= _MOST_COLOURS
    panels = []
    for title, studies in drawn.items():
        layers: list[Layer] = []
        for one in sorted(studies, key=lambda p: not p.study):
            if smooth := one.curves and one.curves.smooth:
                if not one.study:
                    layers.append(Line(smooth.predicted, smooth.observed, "All patients", "text"))
                elif one.study not in names:
                    continue
                elif coloured:
                    layers.append(Line(smooth.predicted, smooth.observed, one.study, names.index(one.study)))
                else:
                    layers.append(Line(smooth.predicted, smooth.observed, "One study", 0, thin=True))
        panels.append(against_the_diagonal(layers, title, limit))
    caption = "Each line is one study's smoothed curve. Above the diagonal the model underestimates risk there."
    if len(sizes) > len(names):
        caption += f" The {len(names)} largest are drawn: smaller studies' curves show mostly chance."
    return Figure(
        "pool-calibration", "Calibration by study", caption, tuple(panels), min(len(panels), 2), _size(len(panels))
    )
