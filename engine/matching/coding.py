"""From a column's values to a model's levels. Nothing falls to the reference level unasked."""

from collections.abc import Iterable, Sequence

import numpy as np

from ..core.arrays import Categories, Floats, blanked, is_missing
from ..core.words import counted, listed, quoted
from ..data.cells import cell_text
from ..data.numbers import parse_number
from ..data.table import Column
from ..data.value_labels import means_not_known
from ..formula.evaluation import level_key
from .levels import BLANK, by_level, few_levels, yes_or_no
from .needs import OTHER, Need
from .notes import Notes, digest
from .polarity import doubt_about_yes
from .spec import Recoding
from .steps import Band, Compute, Reading, Recode

SWAP = Recode((("0", "1"), ("1", "0")))
_HIGHEST_GRADE = 15
_ONE_TWO_READINGS: dict[str, tuple[tuple[str, str | None], ...]] = {
    "1-is-yes": (("1", "1"), ("2", "0")),
    "2-is-yes": (("1", "0"), ("2", "1")),
}


def known_targets(need: Need, values: Sequence[str], recoding: Recoding | None) -> dict[str, str | None]:
    """The values that the user has placed or, with no recoding, that can mean only one thing."""
    if recoding:
        given = by_level(recoding.values)
        spelling = by_level({target: target for target in need.targets})
        placed = {value: given[level_key(value)] for value in (*values, BLANK) if level_key(value) in given}
        return {
            value: target and spelling.get(level_key(target), target)
            for value, target in placed.items()
            if target is None or (level_key(target) in spelling if spelling else parse_number(target) is not None)
        }
    if need.kind != "category":
        flags = {value: yes_or_no(value) for value in values if not means_not_known(value)}
        return flags if (need.kind == "binary" or need.inferred) and all(flags.values()) else {}
    levels = by_level({level: level for level in need.targets})
    alike: dict[str, str | None] = {value: levels[level_key(value)] for value in values if level_key(value) in levels}
    others = [value for value in values if value not in alike]
    if not need.levels and len(others) == 1 and OTHER not in alike.values() and not means_not_known(others[0]):
        alike[others[0]] = OTHER
    return alike


def recoded(
    need: Need, reading: Reading, levels: Categories | None, recoding: Recoding | None, column: str, notes: Notes
) -> Reading | None:
    """As the model's levels, or as numbers. `levels` are the reading's, where it has few."""
    categories = need.targets if need.kind == "category" else ()
    if recoding and recoding.cuts and not isinstance(reading.values, Categories):
        bands = known_targets(need, recoding.bands, Recoding(values={band: band for band in recoding.bands}))
        if len(recoding.bands) != len(recoding.cuts) + 1 or not all(bands.get(band) for band in recoding.bands):
            notes.add("question", "unmatched-band", column, f"give each band of {quoted(column)} its level.")
            return None
        return reading.then(Band(recoding.cuts, tuple(bands[band] or "" for band in recoding.bands), categories))
    if levels is None:
        remedy = "Choose another column" if isinstance(reading.values, Categories) else "Split it into bands"
        message = f"{quoted(column)} has too many different values to stand for {need.heading}. {remedy}."
        notes.add("question", "too-many-values", f"{column}/{need.name}", message)
        return None
    targets = known_targets(need, levels.levels, recoding)
    unmatched = [value for value in levels.levels if value not in targets]
    if unmatched and all(map(means_not_known, unmatched)):
        message = f'{quoted(column)} has words for "not known", which is no value of {need.title} in the model.'
        about, choices = f"{column}/{need.name}/{digest(unmatched)}", {"missing": "Treat as missing"}
        if answer := notes.ask("unmatched-level", about, message, choices | _reference(need), examples=unmatched):
            targets |= dict.fromkeys(unmatched, None if answer == "missing" else OTHER)
        else:
            return None
    elif unmatched:
        if not _others_are_reference(need, unmatched, bool(targets), column, notes):
            return None
        targets |= dict.fromkeys(unmatched, OTHER)
    step = Recode(tuple(targets.items()), categories)
    if not categories and not isinstance(reading.values, Categories) and all(a == b for a, b in step.pairs):
        return reading
    return Reading(reading.name, step(levels), step=step, inputs=(reading,))


def _reference(need: Need) -> dict[str, str]:
    return {"reference": "All are the reference group"} if OTHER in need.targets else {}


def _others_are_reference(need: Need, values: list[str], some_match: bool, column: str, notes: Notes) -> bool:
    about = f"{column}/{need.name}/{digest(values)}"
    if not need.targets:
        hint = ": for a yes or no, 1 and 0" * need.inferred
        message = (
            f"the model needs a number for {need.title}, but {quoted(column)} holds text. Give each value one{hint}."
        )
        notes.add("question", "unmatched-level", about, message, examples=values)
        return False
    wanted = "yes or no" if need.kind == "binary" else listed(map(quoted, need.levels or need.tested), "or", 8)
    message = (
        f"the model knows {need.title} as {wanted}, but {quoted(column)} has "
        f"{counted(len(values), 'other value')}. Say what each stands for."
    )
    if OTHER in need.targets and some_match:
        return bool(notes.ask("unmatched-level", about, message, _reference(need), examples=values))
    notes.add("question", "unmatched-level", about, message, examples=values)
    return False


def ask_about_absent_levels(need: Need, reading: Reading, column: str, notes: Notes, *, confirmed: bool) -> None:
    """A tested level that nobody has is usually a misspelling, unless the user has `confirmed` each value."""
    levels = few_levels(reading.values) if need.tested and need.kind != "binary" else None
    if levels is None or not levels.levels:
        return
    absent = [level for level in need.tested if level_key(level) not in map(level_key, levels.levels)]
    if not absent:
        return
    about = f"{column}/{need.name}/{'+'.join(absent)}"
    message = (
        f"the model tests {need.title} for {listed(map(quoted, absent))}, which no patient has in {quoted(column)}."
    )
    if confirmed:
        notes.add("warning", "absent-level", about, message)
    else:
        notes.ask("absent-level", about, f"{message} Check the coding.", {"absent": "No patient here has it"})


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


def shared_recoding(need: Need, values: Sequence[str], others: Iterable[Recoding]) -> Recoding | None:
    """What the user said of a column's values for another model, wherever this one has levels of the same names."""
    placed = known_targets(need, values, None)
    own = by_level({target: target for target in need.targets if target != OTHER and parse_number(target) is None})
    said = {level_key(value): target for other in others for value, target in other.values.items() if target != OTHER}
    wanting = {value: said[level_key(value)] for value in values if value not in placed and level_key(value) in said}
    shared = {
        value: level and own[level_key(level)]
        for value, level in wanting.items()
        if not level or level_key(level) in own
    }
    if OTHER in need.targets and set(need.tested) <= {*placed.values(), *shared.values()}:
        shared = dict.fromkeys(wanting, OTHER) | shared
    return Recoding(levels=need.targets, values=placed | shared) if shared else None
