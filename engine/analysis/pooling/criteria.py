"""What counts as good performance."""

import math
import re
from collections.abc import Collection, Sequence

from ...core.findings import InputError, refusal
from ...core.words import listed
from ...data.numbers import parse_number
from ...stats.scales import SCALES
from .options import Criterion, Method
from .quantities import POOLABLE, RATIO_FORMS, canonical, entry, in_text, is_poolable, sign_of
from .results import Quantity

DEFAULTS = {
    "c": Criterion(measure="c", lower=0.7),
    "slope": Criterion(measure="slope", lower=0.9, upper=1.1),
    "oe": Criterion(measure="oe", lower=0.8, upper=1.2),
}

_CRITERION = re.compile(r"([\w@.]+)\s*(>=|<=|≥|≤|>|<|=)\s*(.+)")


def default_criteria(measures: Collection[str], method: Method) -> tuple[Criterion, ...]:
    """Of those that were pooled. Snell et al. set limits on c and the slope alone."""
    with_ratio = method != "snell2015" or "slope" not in measures
    return tuple(rule for name, rule in DEFAULTS.items() if name in measures and (name != "oe" or with_ratio))


def criterion(name: str, lower: float | None, upper: float | None) -> Criterion:
    """A checked criterion. One on another form of O/E becomes the same range of O/E."""
    if not is_poolable(name):
        raise _bad(f'"{name}" is not a measure that can be pooled. Choose from {", ".join(POOLABLE)}.')
    limits, measure = [limit for limit in (lower, upper) if limit is not None], entry(name)
    if not limits or (len(limits) == 2 and limits[0] >= limits[1]):
        raise _bad(f"The lower limit for {in_text(name)} must be below the upper one.")
    if measure.scale == "logit" and not (0 <= min(limits) <= max(limits) <= 1):
        raise _bad(f"Limits for {in_text(name)} lie between 0 and 1, as in 0.7.")
    if (measure.scale == "log" and min(limits) < 0) or max(map(abs, limits)) > 100:
        raise _bad(f"The limits for {in_text(name)} are outside the values that it takes.")
    if name in RATIO_FORMS and name != "oe":
        ends = [_as_observed_over_expected(name, limit) for limit in (lower, upper)]
        lower, upper = ends[:: sign_of(name)]
        if lower is None and upper is None:
            raise _bad(f"Limits for {in_text(name)} lie above 0.")
    return Criterion(measure=canonical(name), lower=lower, upper=upper)


def _as_observed_over_expected(form: str, limit: float | None) -> float | None:
    if limit is None or (form == "eo" and limit == 0):
        return None
    return 1 / limit if form == "eo" else math.exp(sign_of(form) * limit)


def parse_criteria(text: str) -> tuple[Criterion, ...]:
    """From text such as `c>=0.7,slope=0.9..1.1`."""
    limits: dict[str, list[float | None]] = {}
    for part in text.split(","):
        match = _CRITERION.fullmatch(part.strip().lower())
        numbers = [parse_number(number, ".") for number in match[3].split("..")] if match else []
        if not match or None in numbers or len(numbers) != (2 if match[2] == "=" else 1):
            raise _bad(f'"{part.strip()}" is not a criterion. Write them as in "c>=0.7,slope=0.9..1.1".')
        ends = limits.setdefault(match[1], [None, None])
        for side, number in zip((1,) if match[2][0] in "<≤" else (0, 1), numbers, strict=False):
            if ends[side] is not None:
                raise _bad(f"{match[1]} has two criteria. Give it one range.")
            ends[side] = number
    if len({canonical(name) for name in limits}) < len(limits):
        raise _bad("O/E has criteria in two of its forms. Give it one range.")
    return tuple(criterion(name, *ends) for name, ends in limits.items())


def _bad(message: str) -> InputError:
    return refusal("bad-criterion", message, option="--good")


def pooling_limits(rule: Criterion, of: Quantity) -> tuple[float, float]:
    """The criterion's ends on the scale on which its measure is pooled."""
    scale = "log" if of.measure == "oe" else of.scale

    def carried(limit: float | None, absent: float) -> float:
        if limit is None:
            return absent
        if scale != "identity" and limit <= 0:
            return -math.inf
        return math.inf if scale == "logit" and limit >= 1 else float(SCALES[scale].forward(limit))

    lower, upper = carried(rule.lower, -math.inf), carried(rule.upper, math.inf)
    return (lower, upper) if sign_of(of.name) > 0 else (-upper, -lower)


def criteria_text(criteria: Sequence[Criterion]) -> str:
    def one(rule: Criterion) -> str:
        if rule.lower is None or rule.upper is None:
            return f"at most {rule.upper:.4g}" if rule.lower is None else f"at least {rule.lower:.4g}"
        return f"{rule.lower:.4g} to {rule.upper:.4g}"

    return listed(f"{in_text(rule.measure)} {one(rule)}" for rule in criteria)
