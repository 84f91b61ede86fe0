"""SPSS, Stata and SAS store dates and durations as numbers, which only a column's display format tells apart."""

import re
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import TypeAlias

from .cells import Cell
from .formats import Format

Converter: TypeAlias = Callable[[float], Cell]

_1960, _GREGORIAN = datetime(1960, 1, 1), datetime(1582, 10, 14)


def _since(origin: datetime, unit: timedelta) -> Converter:
    return lambda count: origin + count * unit


def _months(length: int) -> Converter:
    """The first day of a period of so many months, counted from 1960."""
    return lambda count: datetime(1960 + int(count * length // 12), int(count * length % 12) + 1, 1)


def _week(count: float) -> Cell:
    """Every year has 52 in Stata, of which the last is longer."""
    return datetime(1960 + int(count // 52), 1, 1) + timedelta(weeks=count % 52)


_SECOND, _DAY = timedelta(seconds=1), timedelta(days=1)
_STATA: dict[str, Converter] = {
    r"%-?t[cC][HhMSsAaPpm:._]+": lambda count: timedelta(milliseconds=count),
    r"%-?t[cC].*": _since(_1960, timedelta(milliseconds=1)),
    r"%-?t?d.*": _since(_1960, _DAY),
    r"%-?tw.*": _week,
    r"%-?tm.*": _months(1),
    r"%-?tq.*": _months(3),
    r"%-?th.*": _months(6),
}
_SPSS: dict[str, Converter] = {
    r"[DM]?TIME": lambda count: count * _SECOND,
    r"[AEJS]?DATE|DATETIME|YMDHMS|QYR|MOYR|WKYR": _since(_GREGORIAN, _SECOND),
}
_SAS: dict[str, Converter] = {
    r"TIME(AMPM)?|TOD|HHMM|HOUR|MMSS|NLTIM[A-Z]+|(IS|[BE])8601(T[MXZ]|LZ)": lambda count: count * _SECOND,
    r"DATETIME|DATEAMPM|MDYAMPM|DT[A-Z]+|NLDATM[A-Z]*|[A-Z]{3}DFDT|(IS|[BE])8601(D[NTXZ]|LX)": _since(_1960, _SECOND),
    r"DATE|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|(WEEK|WORD)DAT[EX]|MONYY|YYMON|JULIAN|NLDATE[A-Z]*"
    r"|[A-Z]{3}DF(DD|DE|MY|WDX|WKX)|(IS|[BE])8601DA": _since(_1960, _DAY),
}


def converter_for(kind: Format, display: str) -> Converter | None:
    """None for a format that shows a plain number."""
    name = display if kind == "dta" else re.sub(r"[\d.]*$", "", display.upper())
    known = _STATA if kind == "dta" else _SPSS if kind in ("sav", "por") else _SAS
    return next((converter for pattern, converter in known.items() if re.fullmatch(pattern, name)), None)
