"""A length of time with its unit."""

import re
from typing import Literal, TypeAlias

from pydantic import Field

from .findings import refusal
from .frozen import Frozen

TimeUnit: TypeAlias = Literal["hours", "days", "weeks", "months", "years"]

DAYS_IN: dict[TimeUnit, float] = {"hours": 1 / 24, "days": 1.0, "weeks": 7.0, "months": 365.25 / 12, "years": 365.25}

# People round a time down by up to this share: 180 days for six months.
ROUNDING = 0.015

_SHORT_FORMS: dict[str, TimeUnit] = {"hr": "hours", "wk": "weeks", "mth": "months", "yr": "years"}
_DURATION = re.compile(r"(\d+(?:\.\d+|,\d{1,2})?)[\s-]*([a-z]*)\.?")


def time_unit(text: str) -> TimeUnit | None:
    """The unit meant by `years`, `Year`, `yrs` or `y`."""
    word = text.strip().lower().removesuffix("s")
    if word in ("", "m"):  # "m" is as likely minutes as months.
        return None
    return _SHORT_FORMS.get(word) or next((unit for unit in DAYS_IN if unit.startswith(word)), None)


class Duration(Frozen):
    value: float = Field(gt=0, allow_inf_nan=False)
    unit: TimeUnit

    @classmethod
    def parse(cls, text: str) -> "Duration":
        match = _DURATION.fullmatch(text.strip().lower())
        unit = time_unit(match[2]) if match else None
        value = float(match[1].replace(",", ".")) if match else 0
        if unit is None or not 0 < value < 1e9:
            raise refusal(
                "bad-duration",
                f'"{text}" is not a length of time. Give a number above 0 and its unit, as in "5 years" or "30 days".',
            )
        return cls(value=value, unit=unit)

    @property
    def days(self) -> float:
        return self.value * DAYS_IN[self.unit]

    def is_about(self, other: "Duration") -> bool:
        """As 30 days is a month."""
        return abs(self.days / other.days - 1) <= 0.02

    def __str__(self) -> str:
        return f"{self.value:.10g} {self.unit.removesuffix('s') if self.value == 1 else self.unit}"
