"""Simulated studies whose truth is known: designs crossed with perfect models, and with models broken in known ways."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
from scipy import optimize, stats

from engine.core.duration import Duration
from engine.models.model import Model
from engine.models.parts import BaselineTable, Equation, Term
from engine.stats.links import CLOGLOG, LOGIT
from engine.stats.outcome import Outcome
from tests.support.patients import measured

YEARS = Duration(value=5, unit="years")
HORIZON = YEARS.days

# The patients of each study. With 18% at risk, 2,800 give about 500 events.
STUDIES = {
    "300 patients": [300],
    "one study": [2800],
    "2 studies": [1400] * 2,
    "3 studies": [930] * 3,
    "8 studies": [350] * 8,
    "40 of 100": [100] * 40,
    "4 large, 60 small": [700] * 4 + [30] * 60,
    "150 of 20": [20] * 150,
    "1,400 of 2": [2] * 1400,
}
TERMS = {
    "linear": {"x": 0.7, "z": 0.5, "flag": 0.6},
    "weak": {"x": 0.35, "z": 0.3, "flag": 0.3},
    "squared": {"x^2": 0.4, "z": 0.5, "flag": 0.6},
    "threshold": {"x > 0.5": 1.3, "z": 0.5, "flag": 0.6},
    "interaction": {"x": 0.3, "x * z": 0.55, "flag": 0.6},
}
_LEVEL = {"linear": -2.05, "weak": -1.7, "squared": -2.4, "threshold": -2.35, "interaction": -2.05}
_OTHER_DEATH = 0.25


@dataclass(frozen=True)
class Design:
    outcome: str = "binary"
    """binary; followed, a logistic model on follow-up; cox; fine_gray; or cause_specific."""
    studies: str = "one study"
    censoring: str = "even"
    """even; by study, shorter in the riskier; by risk; ends early, in one study; or day 1825."""
    terms: str = "linear"
    missing: bool = False
    """30% of x, by the other predictors and the outcome."""
    fault: str = ""
    """doubled; slope 0.6; bent; varies, in level and slope between studies; or follows case mix, in level."""
    task: str = ""
    """update, eligibility, subgroups, meta-regression, bayesian or develop."""

    @property
    def is_perfect(self):
        return not self.fault

    @property
    def link(self):
        return LOGIT if self.outcome in ("binary", "followed") else CLOGLOG

    @property
    def name(self):
        censoring = f"censoring {self.censoring}" if self.outcome != "binary" and self.censoring != "even" else ""
        terms = "" if self.terms == "linear" else self.terms
        parts = (self.outcome, self.studies, censoring, terms, "missing" if self.missing else "", self.fault, self.task)
        return "; ".join(filter(None, parts))


def model_of(design):
    terms = tuple(Term(expression=name, coefficient=value) for name, value in TERMS[design.terms].items())
    level = _LEVEL[design.terms]
    if design.link is LOGIT:
        horizon = YEARS if design.outcome == "followed" else None
        return Model(name="M", form="logistic", equations=(Equation(terms=terms, intercept=level),), horizon=horizon)

    def baseline(hazard):
        between = "lines" if design.outcome == "cause_specific" else "unknown"
        return BaselineTable(unit="years", times=(5,), values=(hazard,), scale="hazard", between=between)

    equations = [Equation(terms=terms, baseline=baseline(np.exp(level)), cause="event")]
    if design.outcome == "cause_specific":
        other = (Term(expression="z", coefficient=0.3),)
        equations.append(Equation(terms=other, baseline=baseline(_OTHER_DEATH), cause="other death"))
    return Model(name="M", form=design.outcome, equations=equations, horizon=YEARS)


def _index(design, x, z, flag):
    values = {"x": x, "z": z, "flag": flag, "x^2": x**2, "x > 0.5": x > 0.5, "x * z": x * z}
    return _LEVEL[design.terms] + sum(value * values[name] for name, value in TERMS[design.terms].items())


def _predictors(case_mix, random):
    x = (case_mix + random.normal(size=len(case_mix))).round(3)
    z = (0.3 * (x - case_mix) + 0.95 * random.normal(size=len(x))).round(3)
    return x, z, 1 * (random.random(len(x)) < 0.35)


@cache
def _bend(design):
    """The line that gives a bent truth an O/E and a slope of 1."""
    index = _index(design, *_predictors(np.zeros(100_000), np.random.default_rng(0)))
    centre, spread, risk = index.mean(), index.std(), design.link.risk

    def bent(line, at):
        return line[0] + line[1] * at + 0.42 * np.minimum(((at - centre) / spread) ** 2, 4)

    def errors(line):
        gap = risk(bent(line, index)) - risk(index)
        return gap.mean(), (gap * index).mean()

    line = optimize.fsolve(errors, (0, 1))
    return lambda at: bent(line, at)


def _true_index(design, index, level, slope):
    centre = _LEVEL[design.terms] + 0.4
    if design.fault == "doubled":
        return design.link.predictor(design.link.risk(index) / 2)
    if design.fault == "slope 0.6":
        return centre + 0.6 * (index - centre)
    if design.fault == "bent":
        return _bend(design)(index)
    return centre + level + slope * (index - centre)


def _first_event(design, index, z, random):
    """The day and kind of each patient's first event, and the true risk by the horizon."""
    size, risk = len(index), design.link.risk(index)
    hazard = -np.log1p(-np.minimum(risk, 1 - 1e-15))
    if design.outcome == "cause_specific":
        other = _OTHER_DEATH * np.exp(0.3 * z)
        days = HORIZON * random.exponential(size=size) / (hazard + other)
        share = hazard / (hazard + other)
        return days, np.where(random.random(size) < share, 1, 2), share * -np.expm1(-hazard - other)
    days = HORIZON * (random.exponential(size=size) / hazard) ** (1 / 1.2)
    if design.outcome == "fine_gray":
        late = days > HORIZON
        return np.where(late, 3 * HORIZON * random.exponential(size=size), days), np.where(late, 2, 1), risk
    return days, np.ones(size, int), risk


def _last_contact(design, index, riskier, study, random):
    last = HORIZON * random.uniform(0.3, 2, len(index))
    if design.censoring == "by study":
        return HORIZON * random.uniform(0.05, np.where(riskier, 1.25, 4))
    if design.censoring == "by risk":
        return HORIZON * np.minimum(random.exponential(2.2 * np.exp(-0.6 * (index - index.mean()))), 3)
    if design.censoring == "ends early":
        return np.where(study == 0, 0.2 * last, last)
    return np.full(len(index), 1825.0) if design.censoring == "day 1825" else last


def simulate(design, random, sizes=None):
    """The patients as a file has them, and beside them what only a simulation knows, in columns that start with _."""
    is_population, sizes = sizes is not None, sizes or STUDIES[design.studies]
    count, study = len(sizes), np.repeat(np.arange(len(sizes)), sizes)
    # A population's studies are spread evenly over the normal distribution, so that their mean is the true one.
    centiles = stats.qmc.Sobol(4, rng=random).random(count) if is_population else random.random((count, 4))
    case_mix, feature, chance, steeper = stats.norm.ppf(centiles).T
    case_mix = case_mix * (0.5 if count > 1 else 0)
    level, slope = np.zeros(count), np.ones(count)
    if design.fault == "varies":
        level, slope = 0.4 * chance, 1 + 0.12 * steeper
    elif design.fault == "follows case mix":
        level = 0.3 * feature if design.task == "meta-regression" else 0.9 * case_mix
        level = level + 0.15 * chance
    x, z, flag = _predictors(case_mix[study], random)
    index = _index(design, x, z, flag)
    days, kind, risk = _first_event(design, _true_index(design, index, level[study], slope[study]), z, random)
    full = np.where(days <= HORIZON, kind, 0)
    last = _last_contact(design, index, case_mix[study] > 0, study, random)
    status = full if design.outcome == "binary" else np.where(days <= last, kind, 0)
    lacking = design.missing & (random.random(len(x)) < LOGIT.risk(-1.05 + 0.4 * z + 0.5 * (status == 1)))
    table = {
        "study": [f"S{number + 1}" for number in study],
        "x": np.where(lacking, np.nan, x),
        "z": z,
        "flag": flag,
        "group": random.choice(["a", "b"], len(x)),
        # It has no effect, but its mean follows each study's level.
        "idle": (2 * level[study] + random.normal(size=len(x))).round(3),
        "status": status,
        "days": np.minimum(days, last).round(3),
        "_predicted": _first_event(design, index, z, random)[2],
        "_risk": risk,
        "_status": full,
        "_days": np.minimum(days, HORIZON),
        "_slope": slope[study],
        "_feature": feature[study],
    }
    return pd.DataFrame(table).drop(columns=["days"] if design.outcome == "binary" else [])


@cache
def populations(design):
    """The true O/E, slope and c of many studies like the design's, from complete data with no censoring."""
    alone = len(STUDIES[design.studies]) == 1
    sizes, rows = [400_000] if alone else [2000] * 256, []
    for _, own in simulate(design, np.random.default_rng(0), sizes).groupby("study"):
        score, status, days = (
            design.link.predictor(own["_predicted"].to_numpy()),
            own["_status"].to_numpy(),
            own["_days"].to_numpy(),
        )
        outcome = Outcome.yes_or_no(status) if design.link is LOGIT else Outcome.followed(status, days, HORIZON)
        found = measured(score, outcome, ("c", "slope"))
        rows.append({**found, "oe": own["_risk"].mean() / own["_predicted"].mean(), "set": own["_slope"].iloc[0]})
    table = pd.DataFrame(rows)
    if design.fault in ("doubled", "bent") or design.outcome == "cause_specific":
        # No study's slope was set, and their estimates differ mostly by chance.
        return table.assign(slope=table.slope.median())
    return table.assign(slope=0.6 if design.fault == "slope 0.6" else table.set - table.set.mean() + 1)
