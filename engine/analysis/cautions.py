"""What a reader of one validation must know, beyond the numbers."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from ..core.arrays import is_missing
from ..core.duration import Duration
from ..core.findings import Finding, Severity
from ..core.words import counted, listed
from ..models.links import link_for, risk_from
from ..stats.censoring import WeightedFollowUp, observe
from ..stats.disclosure import FEWEST_REPORTED
from ..stats.follow_up import SPARSELY_FOLLOWED, FollowUp
from ..stats.outcome import Outcome
from .patients import Patients, rows_by_study
from .results import Censoring, Flow
from .selection import Scored

_NEAR_CERTAIN = 0.99
_MOST_UNKNOWN = 0.05


def cautions(scored: Scored, dataset: str) -> Iterator[Finding]:
    model, outcome = scored.model, scored.patients.outcome

    def finding(code: str, severity: Severity, message: str) -> Finding:
        return Finding(code=code, severity=severity, message=message, subject=model.name)

    if scored.meaning == "risk" and model.form != "risk":
        middle = risk_from(np.median(scored.scores[0], keepdims=True), link_for(outcome.time_to_event))
        if middle[0] > _NEAR_CERTAIN:
            message = (
                f"{model.name} gives most patients a risk above {_NEAR_CERTAIN:.0%}. Check that its coefficients are "
                "not ratios, and check its intercept or baseline, any centring, and the units."
            )
            yield finding("near-certain-risks", "warning", message)
    if scored.times.differ:
        message = (
            f"{model.name} gives the risk by {model.horizon}, and the outcome here is counted by {scored.horizon}. "
            f"So only its ranking of patients can be judged. An update gives risks by {scored.horizon}."
        )
        yield finding("other-time", "warning", message)
    yield from (
        each.replace(subject=model.name)
        for each in study_cautions(scored.patients, scored.flow, scored.horizon, dataset)
    )
    if outcome.time_to_event and outcome.has_competing and not model.predicts_incidence:
        message = (
            f"Observed risk allows for competing events. If {model.name} does not, it will overestimate risk for "
            "that reason alone."
        )
        yield finding("competing-ignored", "note", message)
    if outcome.time_to_event and model.predicts_incidence and not outcome.has_competing:
        message = (
            f"{model.name} allows for competing events, but none is marked in {dataset}. If they were recorded as "
            "censoring, the observed risk is too high."
        )
        yield finding("competing-absent", "warning", message)
    if not outcome.time_to_event and (lost := int(outcome.lost.sum())):
        message = (
            f"In {dataset}, the outcome at {scored.horizon} is unknown for {counted(lost, 'patient')} lost to "
            "follow-up. The others are weighted to stand for them."
        )
        yield finding("censoring-weights", "note", message)
    for name, values in scored.patients.subgroups.items():
        if (unknown := int(is_missing(values).sum())) >= FEWEST_REPORTED:
            message = (
                f"The subgroups of {name} leave out {counted(unknown, 'patient')} with no value of it. They are "
                "biased if it is more often missing in those with the event, or in those without."
            )
            yield finding("subgroup-incomplete", "note", message).replace(subject=f"{model.name}/{name}")


def censoring_of(outcome: Outcome) -> Censoring | None:
    if not outcome.lost.any():
        return None
    observed = observe(outcome)
    by_study = isinstance(observed, WeightedFollowUp) and bool(observed.strata.any())
    return Censoring(by_study=by_study, by_risk=outcome.loss_ratio is not None)


def study_cautions(patients: Patients, flow: Flow, horizon: Duration | None, dataset: str) -> Iterator[Finding]:
    """On follow-up, unknown outcomes and studies left out. They hold for a model that is developed too."""
    messages = (*_follow_up(patients, horizon, dataset), *_left_out(patients, flow, dataset), *_joined(patients))
    return (Finding(code=code, severity="warning", message=message) for code, message in messages)


def _joined(patients: Patients) -> Iterator[tuple[str, str]]:
    sets = [unit.strata for unit in patients.studies if unit.strata is not None]
    if not sets:
        return
    studies = sum(int(strata.max()) + 1 for strata in sets)
    message = (
        f"So that no result describes under {FEWEST_REPORTED} patients, {studies:,} studies were joined into "
        f"{counted(len(sets), 'set')}. A set counts as one study, but its patients are ranked only within their own."
    )
    if sum(map(len, sets)) > len(patients) / 4:
        message += " Sets differ less than single studies do, so the forecast for a new one may be too narrow."
    yield "studies-joined", message


def _follow_up(patients: Patients, horizon: Duration | None, dataset: str) -> Iterator[tuple[str, str]]:
    outcome = patients.outcome
    if not (outcome.lost.any() and isinstance(observed := observe(outcome), FollowUp)):
        return
    studies = {unit.study: unit.rows for unit in patients.studies} or {dataset: np.arange(len(patients))}

    def described(names: list[str]) -> str:
        counts = {name: f"{outcome.reached[studies[name]].sum():,} of {len(studies[name]):,}" for name in names[:5]}
        return listed((f"{name} ({counts.get(name)})" for name in names), most=5)

    short = [name for name, rows in studies.items() if not observed.counted[rows].all()]
    if short:
        kept = "keeps its c statistic and slope" if outcome.time_to_event else "is counted among the patients"
        effect = (
            f"Such a study {kept}, and is left out of O/E, the curves and net benefit."
            if observed.has_risk
            else "Check the unit of time, or choose an earlier horizon."
        )
        message = (
            f"Too few patients were followed for {horizon} to give an observed risk in {described(short)}. {effect}"
        )
        yield "horizon-past-follow-up", message
    sparse = [name for name, rows in studies.items() if observed.still_followed[rows].min() < SPARSELY_FOLLOWED]
    if sparse := [name for name in sparse if name not in short]:
        message = (
            f"Few patients were followed for the whole {horizon} in {described(sparse)}. The observed risk there "
            "rests on their being like those whose follow-up ended sooner."
        )
        yield "few-followed", message


def _left_out(patients: Patients, flow: Flow, dataset: str) -> Iterator[tuple[str, str]]:
    analysed = {name: len(rows) for name, rows in rows_by_study(patients.study).items()}
    unknown, reasons = Counter[str](), dict[str, Counter[str]]()
    for exclusion in (each for each in flow.exclusions if each.study):
        unknown[exclusion.study] += exclusion.patients if exclusion.unknown_outcome else 0
        reasons.setdefault(exclusion.study, Counter())[exclusion.reason] += exclusion.patients
    if gone := [name for name in reasons if name not in analysed and name != dataset]:
        by_reason: dict[str, list[str]] = {}
        for name in gone:
            by_reason.setdefault(_lowered(reasons[name].most_common(1)[0][0]), []).append(name)
        told = (f"{listed(names, most=4)} ({reason})" for reason, names in by_reason.items())
        message = f"{counted(len(gone), 'study was', 'studies were')} left out altogether: {listed(told, most=4)}."
        yield "studies-left-out", message
    sizes = {name: size + unknown[name] for name, size in analysed.items()}
    many = [name for name, size in sizes.items() if unknown[name] > _MOST_UNKNOWN * size and size >= FEWEST_REPORTED]
    if many or unknown.total() > _MOST_UNKNOWN * (len(patients) + unknown.total()):
        shares = [f"{unknown[name] / sizes[name]:.0%} of the patients in {name}" for name in many]
        message = (
            f"The outcome is not known for {listed(shares, most=4) or counted(unknown.total(), 'patient')}. They "
            "were left out, which biases the results if they fared differently from the rest."
        )
        yield "unknown-outcomes", message


def _lowered(reason: str) -> str:
    return reason[0].lower() + reason[1:]
