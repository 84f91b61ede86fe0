"""Columns that may stand for a yes or no, but do not plainly hold 1 and 0."""

import numpy as np

from ..core.arrays import Categories, Floats, blanked, is_missing
from ..core.words import counted, quoted
from ..data.cells import cell_text
from ..data.table import Column
from .levels import BLANK, few_levels, yes_or_no
from .needs import Need
from .notes import Notes
from .polarity import doubt_about_yes
from .spec import Recoding
from .steps import Compute, Reading, Recode

SWAP = Recode((("0", "1"), ("1", "0")))
_HIGHEST_GRADE = 15
_ONE_TWO_READINGS: dict[str, tuple[tuple[str, str | None], ...]] = {
    "1-is-yes": (("1", "1"), ("2", "0")),
    "2-is-yes": (("1", "0"), ("2", "1")),
}


def as_yes_or_no(need: Need, reading: Reading, levels: Categories | None, column: str, notes: Notes) -> Reading:
    """A sheet that does not describe its variables may mean 0 or 1 where the column holds 1 or 2."""
    if not need.inferred or need.tested or levels is None or levels.levels != ("1", "2"):
        return reading
    answer = notes.ask(
        "one-or-two",
        f"{column}/{need.name}",
        f"{quoted(column)} holds only 1 and 2. If {need.title} is a yes or no, the model expects 1 and 0.",
        {"1-is-yes": "1 is yes, 2 is no", "2-is-yes": "2 is yes, 1 is no", "numbers": "They are numbers"},
    )
    return reading.then(Recode(_ONE_TWO_READINGS[answer])) if answer in _ONE_TWO_READINGS else reading


def as_item(need: Need, reading: Reading, column: Column, notes: Notes) -> Reading | None:
    """None unless it had to be asked whether a scale of 0 to 100, or a stray code, stands for a yes or no."""
    values = reading.values
    if isinstance(values, Categories) or not _may_be_misread_item(need, values, column):
        return None
    choices = {"above-zero": "Any value above 0 is a yes", "missing": "Values other than 0 and 1 are missing"}
    odd = np.unique(values[~np.isin(values, (0, 1)) & ~np.isnan(values)])
    lead = f"the model needs {need.title} as yes or no"
    if need.kind != "binary":
        choices["numbers"] = "They are numbers, to be multiplied"
        lead = f"{need.title} may be a yes or no, for which the model expects 1 or 0"
    message = f"{lead}, but {quoted(column.name)} has {counted(len(odd), 'other value')}. How should it be read?"
    examples = map(cell_text, odd[:: len(odd) // 6 + 1].tolist())
    answer = notes.ask("item-values", f"{column.name}/{need.name}", message, choices, examples=examples)
    if answer == "missing":
        return Reading(reading.name, blanked(values, np.isin(values, odd)), (reading.origin, answer))
    return reading.then(Compute("value > 0", ("value",))) if answer == "above-zero" else reading


def _may_be_misread_item(need: Need, values: Floats, column: Column) -> bool:
    if (need.kind != "binary" and not need.bare) or (need.concept and need.concept.units):
        return False
    if need.bare == "predictor" and few_levels(values, 4) is None:
        return False
    found = set(np.unique(values[~np.isnan(values)]).tolist())
    if need.kind == "binary":
        return 0 in found and not found <= {0, 1}
    found -= column.suspects.keys() - {0}  # These are asked about as codes for "not known".
    odd = found - {0, 1}
    if need.bare == "item" or (need.bare == "graded item" and max(found, default=0) > _HIGHEST_GRADE):
        return bool(odd) and found != {1, 2}
    # A count runs on from 1 to 2, and a code stands apart.
    return 0 < len(odd) <= 2 and {0, 1} <= found and all(value % 1 == 0 and not 0 < value < 3 for value in odd)


def right_way_round(need: Need, reading: Reading, column: Column, notes: Notes) -> Reading | None:
    """None unless the column's labels had to be asked about."""
    values = reading.values
    if (need.kind != "binary" and not (need.inferred and need.kind == "number")) or isinstance(values, Categories):
        return None
    if not (doubt := doubt_about_yes(column, need)) or not np.isin(values[~np.isnan(values)], (0, 1)).all():
        return None
    message = f"{doubt}, but the model takes 1 for {need.title}. Should they be swapped?"
    choices = {"swap": "Swap 0 and 1", "keep": "Keep them as they are"}
    answer = notes.ask("labels-reversed", f"{column.name}/{need.name}", message, choices)
    return reading.then(SWAP) if answer == "swap" else reading


def ticks_and_blanks(need: Need, levels: Categories | None, column: str, notes: Notes) -> Recoding | None:
    """Where the only value is yes, imputing the blanks would make everyone a yes."""
    may_be_flag = need.kind == "binary" or (need.inferred and need.kind == "number")
    if not may_be_flag or levels is None or [*map(yes_or_no, levels.levels)] != ["1"] or not is_missing(levels).any():
        return None
    message = f"every value in {quoted(column)} is a yes, and the rest are blank. What does a blank mean?"
    answer = notes.ask("blank-flag", column, message, {"no": "No", "unknown": "Not known"})
    return Recoding(levels=need.targets, values={levels.levels[0]: "1", BLANK: "0"}) if answer == "no" else None
