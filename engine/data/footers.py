"""Rows under a table that sum it up."""

import re
from collections.abc import Iterator

import numpy as np

from ..core.arrays import Floats, Ints
from .cells import Cell, cell_text
from .meanings import Meaning, meaning_of, number_of
from .raw import PLAIN_NUMBER, RawColumn, RawSheet

_STATISTIC = re.compile(
    r"(grand|sub)?totals?|sum|mean|average|avg|median|mode|counta?|n|sd|se|sem|std|stdev|stddev|deviation|variance"
    r"|min(imum)?|max(imum)?|range|iqr|q[123]|quartile|(per)?centile|missing|blanks?|valid|percent(age)?|proportion|%"
    r"|summe|(ins)?gesamt|mittelwert|anzahl|totaal|gemiddelde|moyenne|somme|promedio|media(na)?|suma"
)
_QUALIFIER = re.compile(r"grand|sub|standard|st|dev|error|of|no|number|patients|values|lower|upper|interquartile|\d.*")
# Among fewer patients, one may equal the sum of the others by chance.
_FEWEST_SUMMED = 8


def names_statistic(text: str) -> bool:
    """As `Total:`, `Mean (SD)` or `25th percentile` do."""
    words = re.findall(r"[^\W_]+|%", text.casefold())
    found = [bool(_STATISTIC.fullmatch(word)) for word in words]
    return any(found) and all(named or _QUALIFIER.fullmatch(word) for word, named in zip(words, found, strict=True))


def sums_up(sheet: RawSheet, row: int, above: Ints) -> bool:
    """Whether each number in the row is the sum or the mean of its column, and one at least could be no patient's."""
    if len(above) < _FEWEST_SUMMED:
        return False
    is_telling = False
    for column in sorted(sheet.columns, key=lambda column: len(column.cells)):
        if np.isnan(number := _number(column.cell(row))):
            continue
        values = _numbers(column, above)
        if not len(values):
            return False
        decimals = len(cell_text(number).partition(".")[2])
        if np.isclose(number, values.sum(), rtol=1e-6):
            is_telling |= number > 2 * values.max() > 0
        elif abs(number - values.mean()) <= 0.5 / 10 ** min(max(decimals, 1), 6):
            is_telling |= decimals > 0 and not (values % 1).any()
        else:
            return False
    return is_telling


def _number(cell: Cell) -> float:
    text = cell_text(cell)
    return number_of(cell, text, "") if meaning_of(cell, text) is Meaning.NUMBER else np.nan


def _numbers(column: RawColumn, rows: Ints) -> Floats:
    codes = column.codes[rows]
    values = np.array([_number(cell) for cell in column.cells])[codes]
    if column.numbers is not None:
        values = np.where(codes == PLAIN_NUMBER, column.numbers[rows], values)
    return np.asarray(values[~np.isnan(values)])


def subtotal_codes(column: RawColumn) -> Iterator[int]:
    """The cells such as `North Total` that a spreadsheet puts under each group, here under `North`."""
    texts = {cell.casefold(): code for code, cell in enumerate(column.cells) if isinstance(cell, str)}
    for text, code in texts.items():
        found = re.fullmatch(r"(?:sub)?total:? (.+)|(.+) (?:(?:sub)?total|average|count)", text)
        if found and (found[1] or found[2]) in texts:
            yield code
