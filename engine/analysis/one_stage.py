"""What each study gives to the meta-analysis where some have few events. `stats/meta/one_stage.py` has the method."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..core.lazy import lazy
from ..imputation.design import too_few_to_impute_alone
from ..stats.meta.few_events import bias_matters
from ..stats.meta.one_stage import Working
from ..stats.study_effects import Concordance, StudyScores, fit_concordance, fit_level, fit_slope
from ..stats.sums import ratio
from .patients import Patients, Unit
from .performance import Performance, Summary
from .scoring import Reading, Request, Scoring

ONE_STAGE_MEASURES = ("c", "slope", "oe", "citl")


def study_scores(patients: Patients, studies: Sequence[Unit], scoring: Scoring) -> list[StudyScores]:
    """One for each imputation."""
    parts, few = [], too_few_to_impute_alone(patients.study.codes, patients.outcome.event)
    together = np.array([few[unit.rows].all() for unit in studies])
    for imputation, scores in enumerate(scoring.scores):
        own = [unit.under(imputation).rows for unit in studies]
        rows, study = np.concatenate(own), np.repeat(np.arange(len(own)), [len(each) for each in own])
        points = scoring.points[imputation][rows] if scoring.points else None
        centre = patients.study.codes[rows].astype(np.intp)
        parts.append(StudyScores(patients.outcome[rows], scores[rows], study, centre, len(own), points, together))
    return parts


def has_few_events(studies: Sequence[Unit], performances: Sequence[Performance]) -> bool:
    """Whether a study is small or has no events, or the usual weights would bias the pooled results."""
    events = np.array([each.events or 0 for each in performances])
    if any(unit.small for unit in studies) or not events.all():
        return True
    summaries = [(each.summary, each.events) for each in performances if each.summary]
    measure = next((name for name in ("oe", "citl", "slope", "c") if any(name in s.measures for s, _ in summaries)), "")
    rows = [
        (summary.values[at], summary.covariance[at][at], count)
        for summary, count in summaries
        if measure in summary.measures and (at := summary.measures.index(measure)) >= 0
    ]
    return len(rows) > 1 and bias_matters(*np.array(rows).T)


@dataclass(frozen=True, eq=False)
class OneStageModels:
    """Of one scoring. Its readings share the c statistic and, but for a factor, the slope."""

    patients: Patients
    studies: Sequence[Unit]
    scoring: Scoring
    request: Request

    @lazy
    def _parts(self) -> list[StudyScores]:
        return study_scores(self.patients, self.studies, self.scoring)

    @lazy
    def _concordance(self) -> Concordance | None:
        return fit_concordance(self._parts)

    @lazy
    def _slope(self) -> Working | None:
        return fit_slope(self._parts)

    def attach(self, reading: Reading, performances: Sequence[Performance]) -> list[Performance]:
        """`performances` are those of the studies, in order."""
        wanted = [
            name for name in ONE_STAGE_MEASURES if self.request.wants(name) and self.scoring.supports(reading, name)
        ]
        working: dict[str, Working] = {}
        if "c" in wanted and self._concordance:
            working["c"] = self._concordance.logit_c
        if "slope" in wanted and self._slope:
            factor = np.mean([reading.line(k).factor for k in range(len(self._parts))])
            working["slope"] = self._slope.scaled(1 / float(factor))
        if {"oe", "citl"} & set(wanted):
            parts = [replace(part, score=reading.line(k)(part.score)[:, 0]) for k, part in enumerate(self._parts)]
            if level := fit_level(parts):
                working |= {
                    name: each for name, each in (("oe", level.log_oe), ("citl", level.citl.working)) if name in wanted
                }
        correlation = self._concordance.correlation if "c" in working and self._concordance else 0.0
        return [
            each.replace(one_stage=_summary(working, place, each.summary, correlation))
            for place, each in enumerate(performances)
        ]


def _summary(working: Mapping[str, Working], study: int, own: Summary | None, c_with_slope: float) -> Summary:
    """The study's own estimates with the working values in their place, and its own correlations if it has them all."""
    found = {name: (each.values[study], each.variances[study]) for name, each in working.items()}
    found = {name: pair for name, pair in found.items() if np.isfinite(pair).all()}
    kept = {name: at for at, name in enumerate(own.measures if own else ()) if name in found or name not in working}
    names = list(dict.fromkeys([*found, *kept]))
    values, variances = np.zeros((2, len(names)))
    correlation = np.full((len(names), len(names)), np.nan)
    if own and kept:
        to, at = [names.index(name) for name in kept], list(kept.values())
        covariance = np.array(own.covariance)[np.ix_(at, at)]
        values[to], variances[to] = np.array(own.values)[at], np.diag(covariance)
        with np.errstate(invalid="ignore"):  # A small study's own variance can be infinite.
            correlation[np.ix_(to, to)] = ratio(covariance, np.sqrt(np.outer(variances[to], variances[to])))
    first = slice(len(found))
    values[first], variances[first] = np.reshape(list(found.values()), (-1, 2)).T
    if np.isnan(correlation[first, first]).any():
        # Given a study's number of events, its level says nothing of how its patients are ranked.
        pairs = {frozenset(("c", "slope")): c_with_slope, frozenset(("oe", "citl")): 1.0}
        correlation[:] = np.nan
        correlation[first, first] = [[pairs.get(frozenset((a, b)), 0.0) for a in found] for b in found]
    np.fill_diagonal(correlation, 1)
    covariance = correlation * np.sqrt(np.outer(variances, variances))
    return Summary(measures=tuple(names), values=values.tolist(), covariance=covariance.tolist())
