"""What one cell could mean, before the rest of its column has a say."""

import math
import re
from datetime import date
from enum import IntEnum

from .cells import UNCALCULATED, Cell, cell_text
from .dates import parse_date
from .numbers import DecimalMark, doubtful_mark, parse_number

# "None" is a category, and "Unknown" may be one.
MISSING_WORDS = frozenset(
    {
        "",
        "?",
        ".",
        "na",
        "n/a",
        "n.a.",
        "n.a",
        "nan",
        "nat",
        "null",
        "<na>",
        "\\n",
        "#n/a",
        "#nv",
        "#n/b",
        "#n/d",
        "#na",
    }
    | {"#null!", "#div/0!", "#value!", "#ref!", "#name?", "#num!"}
)
_DASHES = frozenset({"-", "--", "---", "–", "—", "−", "..", "...", "…"})
_SIMPLE_NUMBER = re.compile(r"-?\d{1,15}(?:\.\d+)?", re.ASCII)
_LONG_IDENTIFIER = re.compile(r"\d{16,}")
_DECORATED = re.compile(
    r"(?:[<>≤≥~≈$£€']|[<>]=)? ?([-−+]?[\d.,·]*\d) ?((?:[^\W\d]|[%°*+†/€]).{0,15})?",
)
_IDENTIFIER_NAME = re.compile(
    r"(?:patient|pat|pt|p|subject|subj|usubj|participant|person|record|case)(?:id|identifier|no|nr|num|number)"
    r"|id|identifier|mrn|nhs(?:no|number)|patient|subject"
)
_POSSIBLE_IDENTIFIER_NAME = re.compile(
    r"(?:hospital|hosp|unit|pas|chi|ur|study|trial|registry|local|unique|medicalrecord|(?:anon|pseudo)[a-z]*)"
    r"(?:patient)?(?:id|identifier|no|nr|num|number)|pseudonym|patient(?:code|ref|id[a-z]+)"
)


class Meaning(IntEnum):
    MISSING = 0
    DASH = 1
    """Missing among numbers, and "negative" among categories."""
    NUMBER = 2
    DATE = 3
    TRUTH = 4
    WORDS = 5
    IDENTIFIER = 6
    """More digits than a number can keep."""
    UNCALCULATED = 7


def meaning_of(cell: Cell, text: str) -> Meaning:
    """`text` is the cell's `cell_text`."""
    if isinstance(cell, str):
        return Meaning.UNCALCULATED if cell == UNCALCULATED else _meaning_of_text(text)
    if isinstance(cell, int | float):
        return Meaning.NUMBER if math.isfinite(cell) else Meaning.WORDS
    return Meaning.DATE if isinstance(cell, date) else Meaning.WORDS


def _meaning_of_text(text: str) -> Meaning:
    if _SIMPLE_NUMBER.fullmatch(text):
        return Meaning.NUMBER
    lower = text.lower()
    if lower in MISSING_WORDS:
        return Meaning.MISSING
    if lower in ("true", "false"):
        return Meaning.TRUTH
    if text in _DASHES:
        return Meaning.DASH
    if _LONG_IDENTIFIER.fullmatch(text):
        return Meaning.IDENTIFIER
    if parse_date(text):
        return Meaning.DATE
    return Meaning.NUMBER if not text[0].isalpha() and parse_number(text, ".") is not None else Meaning.WORDS


def is_value(cell: Cell) -> bool:
    """A number or a date, which the name of a column seldom is."""
    return meaning_of(cell, cell_text(cell)) in (Meaning.NUMBER, Meaning.DATE, Meaning.TRUTH)


def is_words(cell: Cell) -> bool:
    return meaning_of(cell, cell_text(cell)) is Meaning.WORDS


def number_of(cell: Cell, text: str, decimal: DecimalMark) -> float:
    """Of a cell that means a number."""
    if isinstance(cell, int | float):
        return float(cell)
    if decimal != "," and _SIMPLE_NUMBER.fullmatch(text):
        return float(text)
    number = parse_number(text, decimal)
    return math.nan if number is None else number


def number_within(text: str, decimal: DecimalMark) -> tuple[float, str] | None:
    """The number in `<0.01` or `1.2 mg/dl`, and its unit."""
    match = _DECORATED.fullmatch(text)
    if match is None or doubtful_mark(match[1]) not in ("", decimal):
        return None
    number = parse_number(match[1], decimal)
    return None if number is None else (number, (match[2] or "").strip("*+† ").casefold())


def is_headed(pattern: re.Pattern[str], heading: str) -> bool:
    """Whether the pattern matches the whole of `patient id 2`, for the heading `PatientID_2`."""
    words = re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading).casefold())
    return bool(pattern.fullmatch(" ".join(words)))


def names_identifier(name: str) -> bool:
    return bool(_IDENTIFIER_NAME.fullmatch(re.sub(r"[\W_]", "", name.lower())))


def may_name_identifier(name: str) -> bool:
    return bool(_POSSIBLE_IDENTIFIER_NAME.fullmatch(re.sub(r"[\W_]", "", name.lower())))
