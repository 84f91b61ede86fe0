"""Results hold no patient's values, and the results of one or two patients would be just that."""

from ..core.estimate import NotEstimable
from ..core.findings import Finding
from ..core.measures import THRESHOLD_MEASURES
from ..core.words import listed
from ..stats.curves import Curves, RiskGroup
from .develop.results import CrossValidation, Development
from .performance import Measured, Performance
from .results import Results, Validation

FEWEST_SHOWN = 3
WITHHELD = NotEstimable(reason="Withheld, since the results of one or two patients would give away their own values.")


def withheld(results: Results) -> Results:
    """Such a study, subgroup or risk group keeps its count of patients, who stay in every larger set's results."""
    return results.replace(
        validations=tuple(map(_validation, results.validations)),
        cross_validations=tuple(map(_cross_validation, results.cross_validations)),
    )


def _validation(validation: Validation) -> Validation:
    hidden = [one for one in validation.performances if _is_hidden(one)]
    unpooled = dict.fromkeys(", ".join(filter(None, (one.study, one.key.subgroup))) for one in hidden if one.summary)
    message = f"With only one or two patients, these enter no pooled result: {listed(unpooled, most=6)}."
    told = [Finding(code="too-few-to-pool", severity="warning", message=message)] if unpooled else []
    return validation.replace(
        performances=tuple(map(_performance, validation.performances)), findings=(*validation.findings, *told)
    )


def _is_hidden(performance: Performance) -> bool:
    return performance.n < FEWEST_SHOWN and bool(performance.study or performance.key.subgroup)


def _performance(performance: Performance) -> Performance:
    if not _is_hidden(performance):
        return performance.replace(curves=_curves(performance.curves)) if performance.curves else performance
    # A threshold that was set from the observed risk would give that risk away.
    measures = tuple(
        Measured(
            measure=one.measure, result=WITHHELD, threshold=one.threshold if one.measure in THRESHOLD_MEASURES else None
        )
        for one in performance.measures
    )
    return performance.replace(
        events=None, followed=None, measures=measures, summary=None, one_stage=None, covariates={}, curves=None
    )


def _curves(curves: Curves) -> Curves:
    return curves.replace(
        # These groups are named by their patients' own risks.
        groups=tuple(_group(group, "Withheld") for group in curves.groups),
        model_groups=tuple(_group(group, group.label) for group in curves.model_groups),
        incidence=tuple(curve for curve in curves.incidence if curve.group.n >= FEWEST_SHOWN),
    )


def _group(group: RiskGroup, label: str) -> RiskGroup:
    if group.n >= FEWEST_SHOWN:
        return group
    return RiskGroup(label=label, n=group.n, events=None, predicted=None, observed=WITHHELD)


def _cross_validation(crossed: CrossValidation) -> CrossValidation:
    few = {one.study for one in (crossed.final.intercepts if crossed.final else ()) if one.n < FEWEST_SHOWN}

    def shown(development: Development | None) -> Development | None:
        return development and development.replace(
            intercepts=tuple(one for one in development.intercepts if one.study not in few)
        )

    cycles = tuple(
        cycle.replace(intercepts=(), development=None, neighbour="", note=WITHHELD.reason)
        if cycle.study in few
        else cycle.replace(development=shown(cycle.development))
        for cycle in crossed.cycles
    )
    baselines = tuple(curve for curve in crossed.baselines if curve.study not in few)
    return crossed.replace(cycles=cycles, final=shown(crossed.final), baselines=baselines)
