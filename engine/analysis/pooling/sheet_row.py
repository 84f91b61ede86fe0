"""One row of a summary sheet, in whichever forms its paper reported, as estimates on the pooling scales."""

import math
import re
from dataclasses import dataclass

import numpy as np

from ...data.meanings import MISSING_WORDS
from ...data.numbers import parse_number
from ...stats.scales import SCALES, critical_value
from ..performance import Summary
from .headings import pair_of
from .layout import Layout
from .quantities import RATIO_FORMS, canonical, entry, in_text, is_poolable, sign_of

NOT_REPORTED = MISSING_WORDS | {"nr", "n.r.", "not reported", "-", "--", "–", "—", "−", ".."}

_WITH_INTERVAL = re.compile(r"([^(\[]*)[(\[]([^)\]]*)[)\]]")
_LEVEL = re.compile(r"^95 ?% ?(?:ci)?[:, ]*", re.IGNORECASE)
_BETWEEN_LIMITS = re.compile(r" ?(?:to|;) ?|, |(?<=\d) ?[-–—−] ?|(?<=\.\d),|(?<=\.\d\d),|(?<=\.\d\d\d),")
_PRINTED_LEVEL = 0.95
# Expected events are rounded, and so is the mean risk beside them.
_ROUNDING = 0.15


@dataclass(frozen=True)
class _Value:
    """On the pooling scale. The variance is NaN where nothing gives one."""

    value: float
    variance: float


class SheetRow:
    def __init__(self, layout: Layout, row: int) -> None:
        self.layout, self.row = layout, row
        self._columns = {role: column for column, role in enumerate(layout.roles)}
        self.remarks: list[str] = []
        """What was assumed for this study, each to be followed by the names of the studies."""
        self.cautions: list[str] = []

    def text(self, role: str) -> str:
        return self.layout.grid.text(self.row, self._columns[role]) if role in self._columns else ""

    def _fault(self, role: str, problem: str) -> Exception:
        return self.layout.fault(self.row, self._columns[role], f'holds "{self.text(role)[:40]}", {problem}')

    def _parse(self, role: str, text: str) -> float:
        decimal = self.layout.grid.decimal
        # Only a count runs into the thousands: in an estimate, a mark before three digits is the decimal one.
        counts = role in ("n", "events", "expected_events", "observed", "expected")
        mark = decimal if counts or (decimal == "," and "." not in text) else ""
        number = parse_number(text.removesuffix("%"), mark)
        if number is None or abs(number) > 1e12:
            raise self._fault(role, "which cannot be read as one number. Type the number alone, or leave it empty.")
        return number / 100 if text.endswith("%") else number

    def number(self, role: str) -> float | None:
        if (text := self.text(role)).casefold() in NOT_REPORTED:
            return None
        cell = self.layout.grid.rows[self.row][self._columns[role]]
        return self._parse(role, text) if isinstance(cell, str) or abs(cell) > 1e12 else cell

    def _within(self, role: str, low: float, high: float, problem: str) -> float | None:
        number = self.number(role)
        if number is not None and not low <= number <= high:
            raise self._fault(role, problem)
        return number

    def summary(self) -> Summary:
        self._read_counts()
        found: dict[str, _Value] = {}
        for name in filter(is_poolable, self.layout.roles):
            known = found.get(canonical(name))
            if (known is None or math.isnan(known.variance)) and (value := self._measure(name)):
                found[canonical(name)] = value
        self._complete_from_counts(found)
        names = list(found)
        spread = np.sqrt([found[name].variance for name in names])
        correlation = np.where(np.eye(len(names)), 1, np.nan)
        for role in self.layout.roles:
            pair = pair_of(role)
            r = self._within(role, -1, 1, "but a correlation lies between -1 and 1.") if pair else None
            if pair and r is not None and len(at := {names.index(n) for n in map(canonical, pair) if n in found}) == 2:
                first, second = at
                correlation[first, second] = correlation[second, first] = r * sign_of(pair[0]) * sign_of(pair[1])
        values = tuple(found[name].value for name in names)
        return Summary(
            measures=tuple(names), values=values, covariance=(correlation * np.outer(spread, spread)).tolist()
        )

    def _read_counts(self) -> None:
        self.n = self._within("n", 1, math.inf, "which is not a number of patients.")
        most = self.n or math.inf
        counts = [
            self._within(role, 0, most, "but events number from 0 to the study's patients.")
            for role in ("events", "expected_events")
        ]
        as_risk = "but a risk lies between 0 and 1. Write a percentage with its sign, as in 4.2%."
        risks = [self._within(role, 0, 1, as_risk) for role in ("observed_risk", "expected_risk")]
        either = [
            self._within(role, 0, most, "which is neither a count nor a risk.") for role in ("observed", "expected")
        ]
        if any(value is not None for value in either):
            target = counts if self.layout.gives_counts else risks
            percent = self.text("observed").endswith("%") or self.text("expected").endswith("%")
            if (percent or (either[0] or 0) % 1) if target is counts else max(value or 0 for value in either) > 1:
                raise self._fault("observed", "which is neither a count nor a risk. Write a percentage as in 4.2%.")
            target[:] = [old if old is not None else new for old, new in zip(target, either, strict=True)]
        self._given_counts, self._given_risks = tuple(counts), tuple(risks)
        self.events, self.expected = (
            risk * self.n if count is None and risk is not None and self.n else count
            for count, risk in zip(counts, risks, strict=True)
        )

    def _log_ratio(self) -> tuple[float, float] | None:
        """Log O/E, and the events that O stands for. A stated risk wins, since events / n ignores censoring."""
        n, (events, expected), (risk, predicted) = self.n, self._given_counts, self._given_risks
        crude = events / n if events and n else None
        is_rounded_crude = bool(risk and crude and abs(risk - crude) <= self._rounding("observed_risk", "observed"))
        predicted = predicted or (expected / n if expected and n else None)
        if risk and predicted and not (is_rounded_crude and expected):
            if crude and not is_rounded_crude:
                self.remarks.append("The stated observed risk was used, since events / patients ignores censoring")
            return math.log(risk / predicted), risk * n if n else events or 0
        if not (self.events and self.expected):
            return None
        if n and predicted and abs(self.expected - predicted * n) > 1 + _ROUNDING * self.expected:
            self.cautions.append("The expected events do not agree with the expected risk, and the events were used")
        return math.log(self.events / self.expected), self.events

    def _rounding(self, *roles: str) -> float:
        """Half a unit of the last digit that was printed."""
        text = next(filter(None, map(self.text, roles)))
        decimals = len(found[1]) if (found := re.search(r"[.,·](\d+)", text)) else 0
        return 0.5 / 10.0 ** (decimals + (2 if text.endswith("%") else 0)) + 1e-12

    def _estimate_and_limits(self, name: str) -> tuple[float | None, float | None, float | None]:
        lower, upper = self.number(f"lower_{name}"), self.number(f"upper_{name}")
        if (text := self.text(f"ci_{name}")).casefold() not in NOT_REPORTED:
            lower, upper = self._limits(f"ci_{name}", text.strip("()[]"))
        if match := _WITH_INTERVAL.fullmatch(self.text(name)):
            return self._parse(name, match[1].strip()), *self._limits(name, match[2])
        return self.number(name), lower, upper

    def _limits(self, role: str, text: str) -> tuple[float, float]:
        limits = _BETWEEN_LIMITS.split(_LEVEL.sub("", text.strip()))
        if len(limits) != 2:
            raise self._fault(role, "whose interval cannot be read. Write it as in 0.78 (0.75 to 0.81).")
        return self._parse(role, limits[0]), self._parse(role, limits[1])

    def _measure(self, name: str) -> _Value | None:
        estimate, lower, upper = self._estimate_and_limits(name)
        if estimate is None:
            return None
        scale = entry(name).scale
        low, high = {"logit": (0, 1), "log": (0, 1e6), "identity": (-100, 100)}[scale]
        if not low <= estimate <= high:
            raise self._fault(name, f"but the {in_text(name)} lies between {low:g} and {high:,.0f}.")
        widest = 0.5 if scale == "logit" else 100
        se = self._within(f"se_{name}", 1e-6, widest, f"but this standard error lies between 0.000001 and {widest:g}.")
        limits = [limit for limit in (lower, estimate, upper) if limit is not None]
        if limits != sorted(limits) or (lower is not None and lower == upper) or max(limits) > 1.5 * high:
            raise self._fault(name, "which does not fit its interval. Check the three numbers.")
        if estimate in (low, high):
            if self.events != 0:
                self.cautions.append(f"The {in_text(name)} is {estimate:g}, which cannot be pooled")
            return None
        transform = SCALES[scale]
        value = float(transform.forward(estimate))
        if se is not None:
            se *= float(transform.derivative(estimate))
        # A limit at or past the scale's end, such as a c of 1.00, says nothing: the other half of the interval serves.
        elif ends := [float(transform.forward(x)) for x in (lower, upper) if x is not None and low < x < high]:
            se = sum(abs(end - value) for end in ends) / len(ends) / critical_value(_PRINTED_LEVEL)
            self.remarks.append(f"The standard error of the {in_text(name)} was worked out from its 95% interval")
        return _Value(value * (sign_of(name) if name in RATIO_FORMS else 1), se**2 if se else math.nan)

    def _complete_from_counts(self, found: dict[str, _Value]) -> None:
        n, events, c, ratio = self.n, self.events, found.get("c"), found.get("oe")
        if c and math.isnan(c.variance) and n and events and events < n:
            found["c"] = _Value(c.value, logit_c_variance(float(SCALES["logit"].back(c.value)), events, n - events))
            self.remarks.append("The standard error of the c statistic was approximated from the patients and events")
        if ratio and not math.isnan(ratio.variance):
            return
        if events == 0 and self.expected:
            found["oe"] = _Value(math.log(0.5 / self.expected), 2.0)
            self.remarks.append("With no events, half an event was used for O/E")
        elif events and (worked := (ratio.value, events) if ratio else self._log_ratio()):
            value, observed = worked
            if observed < (n or math.inf):
                found["oe"] = _Value(value, 1 / observed - (1 / n if n else 0))
                self.remarks.append(f"{'The standard error of O/E' if ratio else 'O/E'} was worked out from the counts")


def logit_c_variance(c: float, events: float, others: float) -> float:
    """Hanley and McNeil's approximation in Newcombe's (2006) symmetric form, as Debray et al. (2019) advise."""
    half = (events + others) / 2 - 1
    return (1 + half * (1 - c) / (2 - c) + half * c / (1 + c)) / (events * others * c * (1 - c))
