"""Each study's own baseline hazard, beside the one that the model gives it."""

from collections.abc import Iterator, Sequence

import numpy as np

from ...core.arrays import Variables
from ...core.estimate import Estimate
from ...stats.follow_up import nelson_aalen
from ...stats.rubin import average
from ..patients import Patients
from .fitting import Fitted
from .results import BaselineCurve
from .terms import term_values

# The curves are read at fixed times, so they show no patient's own. The times crowd early, where hazards bend most.
_SHARES_OF_HORIZON = np.linspace(0, 1, 61)[1:] ** 1.5


def baseline_curves(fitted: Fitted, patients: Patients, completed: Sequence[Variables]) -> Iterator[BaselineCurve]:
    if fitted.spline is None:
        return
    indices = [
        (term_values(fitted.terms, each, len(patients)) - fitted.centres) @ fitted.coefficients for each in completed
    ]
    index = average(np.array(indices))
    for group, intercept in zip(patients.studies, fitted.development.intercepts, strict=True):
        outcome = patients.outcome[group.rows]
        days = outcome.horizon * _SHARES_OF_HORIZON
        days = days[days <= outcome.days.max()]
        if len(days) and not intercept.shrunken and isinstance(intercept.result, Estimate):
            hazards = np.sort(nelson_aalen(outcome.days, outcome.event, index[group.rows]))
            observed = np.append(0.0, hazards)[np.sort(outcome.days).searchsorted(days, side="right")]
            modelled = np.exp(intercept.result.value + fitted.spline.basis(np.log(days)) @ fitted.spline_coefficients)
            yield BaselineCurve(study=group.study, days=(0, *days), observed=(0, *observed), modelled=(0, *modelled))
