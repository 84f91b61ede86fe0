"""What each column of a summary sheet holds, by its heading. A role is the standard heading, as in `se_c`."""

import re
from collections.abc import Mapping, Sequence
from itertools import combinations

from .quantities import POOLABLE, RATIO_FORMS, canonical, entry, is_poolable

COVARIATE = "covariate"
IGNORED = "ignored"
# Rows that differ in one of these answer different questions.
GROUPING_ROLES = ("model", "outcome", "subgroup", "strategy")
# The answers that pool all the rows as one.
TOGETHER = {f"pool-apart:{role}": "together" for role in GROUPING_ROLES} | {
    "horizons-differ": "pool",
    "studies-repeat": "pool",
}
COUNT_ROLES = ("n", "events", "expected_events", "observed_risk", "expected_risk", "observed", "expected")
PARTS = {"se": "standard error", "lower": "lower 95% limit", "upper": "upper 95% limit", "ci": "95% interval"}

_PLAIN_LABELS = {
    "study": "Study name",
    "n": "Patients",
    "events": "Observed events",
    "expected_events": "Expected events",
    "observed_risk": "Observed risk",
    "expected_risk": "Mean predicted risk",
    "observed": "Observed (events or risk)",
    "expected": "Expected (events or risk)",
    "horizon": "Horizon",
    **{role: role.capitalize() for role in GROUPING_ROLES},
    COVARIATE: "Covariate",
    IGNORED: "Not used",
}
# Each is written without spaces or punctuation.
_OTHER_NAMES = {
    "study": "studyname studyid author authoryear firstauthor centre center site hospital cohort trial",
    "n": "patients npatients samplesize participants",
    "events": "nevents observedevents oevents deaths observeddeaths",
    "expected_events": "eevents predictedevents expecteddeaths predicteddeaths",
    "observed_risk": "po observedrate eventrate",
    "expected_risk": "pe predictedrisk meanpredictedrisk",
    "observed": "o",
    "expected": "e",
    "horizon": "tval timehorizon predictionhorizon horizonyears horizonmonths horizondays timepoint",
    "c": "cindex cstatistic cstat auc auroc concordance harrellsc",
    "slope": "calibrationslope calslope",
    "oe": "oeratio observedexpected",
    "eo": "eoratio expectedobserved",
    "log_oe": "lnoe",
    "log_eo": "lneo",
    "citl": "calibrationinthelarge",
    "d": "dstatistic roystonsd",
    "se": "stderr stderror standarderror",
    "lower": "lo lcl lci lb ll cil cilb cilower lowerci lowerlimit",
    "upper": "hi ucl uci ub ul ciu ciub ciupper upperci upperlimit",
    "ci": "confidenceinterval",
}
_BY_NAME = {
    **{role.replace("_", ""): role for role in (*_PLAIN_LABELS, *POOLABLE, *RATIO_FORMS, *PARTS)},
    **{name: role for role, names in _OTHER_NAMES.items() for name in names.split()},
}
_WORD = re.compile(r"nb@0\.\d+|[^\W\d_]+|\d+")
_MOST_WORDS = 10


def _named(words: Sequence[str]) -> str:
    joined = "".join(words)
    return joined if joined.startswith("nb@") and is_poolable(joined) else _BY_NAME.get(joined, "")


def recognise(heading: str, after: str = "") -> str:
    """`after` is the measure in the columns just before, to which a bare "SE" or "95% CI" belongs."""
    words = [word for word in _WORD.findall(heading.casefold()) if word != "95"]
    if whole := _named(words):
        return (f"{whole}_{after}" if after else COVARIATE) if whole in PARTS else whole
    for cut in range(1, len(words) if len(words) <= _MOST_WORDS else 0):
        left, right = _named(words[:cut]), _named(words[cut:])
        if is_poolable(left) and right == "ci" and "(" in heading:
            return left  # As in "AUC (95% CI)": the estimate, with its interval in the same cell.
        if left in PARTS and is_poolable(right):
            return f"{left}_{right}"
        if is_poolable(left) and right in PARTS:
            return f"{right}_{left}"
        first = _named(words[1:cut])
        if words[0] in ("r", "corr") and is_poolable(first) and is_poolable(right):
            return f"r_{first}_{right}"
    return COVARIATE


def roles_of(headings: Sequence[str], chosen: Mapping[str, str]) -> tuple[str, ...]:
    roles: list[str] = []
    for heading in headings:
        role = chosen.get(heading) or (
            recognise(heading, measure_of(roles[-1]) if roles else "") if heading else IGNORED
        )
        # "Hospital" beside "Study" describes the study.
        named_twice = role == "study" and heading.casefold() != "study" and heading not in chosen
        if named_twice and ("study" in (*roles, *chosen.values(), *map(str.casefold, headings))):
            role = COVARIATE
        roles.append(role)
    return tuple(roles)


def measure_of(role: str) -> str:
    """The measure whose estimate, standard error or limits a role holds. Empty for any other role."""
    part, _, rest = role.partition("_")
    return role if is_poolable(role) else rest if part in PARTS and is_poolable(rest) else ""


def pair_of(role: str) -> tuple[str, str] | None:
    """The two measures of a correlation's role."""
    words = role.split("_")
    splits = (("_".join(words[1:cut]), "_".join(words[cut:])) for cut in range(2, len(words)))
    return next((pair for pair in splits if words[0] == "r" and all(map(is_poolable, pair))), None)


def is_role(text: str) -> bool:
    return bool(text in _PLAIN_LABELS or measure_of(text) or pair_of(text))


def role_label(role: str) -> str:
    if pair := pair_of(role):
        return f"Correlation of {entry(pair[0]).label} and {entry(pair[1]).label}"
    if measure := measure_of(role):
        return entry(measure).label + ("" if measure == role else f": {PARTS[role.partition('_')[0]]}")
    return _PLAIN_LABELS.get(role, role)


def role_choices(roles: Sequence[str]) -> list[str]:
    """Every measure, with the errors and correlations of those that the sheet already has."""
    present = list(dict.fromkeys(filter(None, map(measure_of, roles))))
    errors = (f"{part}_{measure}" for measure in present for part in PARTS)
    correlations = (
        f"r_{a}_{b}" for a, b in combinations(present, 2) if canonical(a) != canonical(b) and f"r_{b}_{a}" not in roles
    )
    return list(
        dict.fromkeys((COVARIATE, IGNORED, *_PLAIN_LABELS, *POOLABLE, *RATIO_FORMS, *errors, *correlations, *roles))
    )
