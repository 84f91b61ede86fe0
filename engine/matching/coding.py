"""From a column's values to a model's levels. Nothing falls to the reference level unasked."""

from collections.abc import Iterable, Sequence

from ..core.arrays import Categories
from ..core.words import counted, listed, quoted
from ..data.numbers import parse_number
from ..data.value_labels import means_not_known
from ..formula.evaluation import level_key
from .levels import BLANK, by_level, few_levels, yes_or_no
from .needs import OTHER, Need
from .notes import Notes, digest
from .spec import Recoding
from .steps import Band, Reading, Recode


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
        hint = ": for a yes or no, 1 and 0" if need.inferred else ""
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
