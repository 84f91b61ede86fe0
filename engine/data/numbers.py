"""Numbers as people type them and papers print them."""

import math
import re
from collections.abc import Iterable
from typing import Literal, TypeAlias

import numpy as np

from ..core.arrays import Floats
from .cells import tidy

# Empty where it is not known.
DecimalMark: TypeAlias = Literal["", ".", ","]

_FULL_WIDTH = dict(zip("０１２３４５６７８９．，＋", "0123456789.,+", strict=True))
_PLAIN = str.maketrans({**_FULL_WIDTH, **dict.fromkeys("−–—‐‑‒﹣－", "-"), **dict.fromkeys("·∙⋅", "."), "’": "'"})
_SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺", "0123456789-+")
_POWER_OF_TEN = re.compile(r" ?[×x*] ?10(?:\^\(?([-+]?\d+)\)?|([⁻⁺]?[⁰¹²³⁴⁵⁶⁷⁸⁹]+)|(-\d+))$")
_UNGROUPED = re.compile(r"[-+]?(?:\d+(?:([.,])\d*)?|([.,])\d+)(?:[eE][-+]?\d+)?", re.ASCII)
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([., '])(?:\d{2,3}\1)*\d{3}(?:(?!\1)([.,])\d+)?", re.ASCII)
_TWO_WAYS = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}", re.ASCII)
_LONGEST = 400
_GLANCE = 200


def _plain(text: str) -> str:
    text = tidy(text)
    if not text.isascii():
        text = text.translate(_PLAIN)
    if "10" in text:
        text = _POWER_OF_TEN.sub(lambda power: "e" + "".join(power.groups("")).translate(_SUPERSCRIPTS), text)
    return text[0] + text[2:] if text[:2] in ("- ", "+ ") else text


def doubtful_mark(text: str) -> str:
    """The mark in `1,234` or `1.234`, which could set off either decimals or thousands. Otherwise empty."""
    match = None if "·" in text else _TWO_WAYS.fullmatch(_plain(text))
    return match[1] if match else ""


def parse_number(text: str, decimal: DecimalMark = "") -> float | None:
    """The finite number that the whole text spells, or None.

    It takes a true minus, a middle dot, a decimal comma, grouped thousands and `2.1×10⁻³`. `decimal` matters only
    where the text could be read two ways. Without it `1.234` is a little over one, and `1,234` is None.
    """
    if len(text) > _LONGEST:
        return None
    plain = _plain(text)
    if (doubtful := _TWO_WAYS.fullmatch(plain)) and "·" not in text:
        if not decimal and doubtful[1] == ",":
            return None
        plain = plain if doubtful[1] == (decimal or ".") else plain.replace(doubtful[1], "")
    elif not _UNGROUPED.fullmatch(plain):
        grouped = _GROUPED.fullmatch(plain)
        # Only commas group in twos, as in India: 1.12.345 is no number.
        if not grouped or (grouped[1] != "," and re.search(r"[. ']\d\d[. ']", plain)):
            return None
        plain = plain.replace(grouped[1], "")
    number = float(plain.replace(",", "."))
    return number if math.isfinite(number) else None


def decimal_marks(texts: Iterable[str]) -> set[str]:
    """The decimal marks that these texts prove: `0,5` and `1.234,5` prove the comma, and `1,234` nothing."""
    marks: set[str] = set()
    marked = [text for text in texts if ("." in text or "," in text) and len(text) <= _LONGEST]
    possible = {mark for mark in ".," if any(mark in text for text in marked)}
    for text in marked:
        if marks >= possible:
            break
        if _TWO_WAYS.fullmatch(plain := _plain(text)):
            continue
        if match := _UNGROUPED.fullmatch(plain):
            marks.add("" if plain[-1] in ".," else match[1] or match[2] or "")
        elif match := _GROUPED.fullmatch(plain):
            marks.add(match[2] or "")
    return marks - {""}


def decimal_mark(texts: Iterable[str]) -> DecimalMark:
    """The one decimal mark that these texts prove. Empty if they prove neither, or both."""
    marks = decimal_marks(texts)
    return "." if marks == {"."} else "," if marks == {","} else ""


def as_typed(values: Floats) -> Floats:
    """Kept in single precision, as Stata's `float` is, 1.2 becomes 1.2000000477 and would pass a cut-off of 1.2."""
    for part in (values[:_GLANCE], values):
        fractions = part[part % 1 > 0]
        # A program that exports such numbers as text writes 15 digits or more.
        if not np.allclose(fractions.astype(np.float32), fractions, rtol=1e-14, atol=0):
            return values
    distinct, positions = np.unique(fractions.astype(np.float32), return_inverse=True)
    typed = values.copy()
    typed[values % 1 > 0] = distinct.astype(str).astype(np.float64)[positions]
    return typed
