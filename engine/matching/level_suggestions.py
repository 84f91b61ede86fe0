"""Which of a model's levels a column's words are likely to mean."""

from collections.abc import Sequence

from ..core.words import folded
from ..data.numbers import parse_number
from ..data.value_labels import means_not_known
from .coding import known_targets
from .needs import OTHER, Need
from .spec import Recoding
from .vocabulary import LEVEL_SYNONYMS, SEXES, words

_NEGATIONS = frozenset({"no", "non", "not", "none", "neither", "never", "without", "ex", "former"})


def by_synonyms(need: Need, values: Sequence[str]) -> Recoding | None:
    """None unless it places a value that its own spelling does not."""
    if need.kind != "category" and (sexes := _one_for_the_sex_named(need, values)):
        return Recoding(levels=need.targets, values=sexes)
    known = known_targets(need, values, None)
    placed = {value: target for value, target in known.items() if target != OTHER}
    for value in (value for value in values if value not in placed and parse_number(value) is None):
        kin = {word for group in LEVEL_SYNONYMS if folded(value) in group for word in group}
        # A 1 among the model's levels is a code, unless the variable is a yes or no.
        targets = [
            each for each in need.targets if folded(each) in kin and (need.kind == "binary" or not each.isdigit())
        ]
        if len(targets) == 1:
            placed[value] = targets[0]
    rest = [value for value in values if value not in placed]
    if OTHER in need.targets and len(rest) == 1 and placed:
        placed[rest[0]] = OTHER
    return Recoding(levels=need.targets, values=placed) if placed and placed != known else None


def _one_for_the_sex_named(need: Need, values: Sequence[str]) -> dict[str, str | None]:
    """A variable called `female` is 1 for F and 0 for M."""
    named = [sex for sex in SEXES if {word for word in words(need.title) if len(word) > 1} & sex]
    if len(named) != 1 or not all(any(folded(value) in sex for sex in SEXES) for value in values):
        return {}
    return {value: str(int(folded(value) in named[0])) for value in values}


def by_likeness(need: Need, values: Sequence[str]) -> Recoding | None:
    """Beyond `by_synonyms`: `Both` for `Both pupils reacted`, `C` for `Current`, and `Unknown` as missing."""
    recoding = by_synonyms(need, values)
    known = dict(recoding.values if recoding else known_targets(need, values, None))
    placed = {value: target for value, target in known.items() if target != OTHER}
    free = [target for target in need.targets if target not in (OTHER, *placed.values()) and not target.isdigit()]
    likely = {
        value: [target for target in free if _are_alike(value, target)] for value in values if value not in placed
    }
    claimed = [targets[0] for targets in likely.values() if len(targets) == 1]
    for value, targets in likely.items():
        if len(targets) == 1 and claimed.count(targets[0]) == 1:
            placed[value] = targets[0]
        elif means_not_known(value):
            placed[value] = None
    if OTHER in need.targets and len(rest := [value for value in values if value not in placed]) == 1 and placed:
        placed[rest[0]] = OTHER
    return Recoding(levels=need.targets, values=placed) if placed and placed != known else None


def _are_alike(value: str, level: str) -> bool:
    """The words of one begin those of the other, and both deny or neither does."""
    if parse_number(value) is not None or not any(map(str.isalpha, value)) or set(value + level) & set("<>≤≥+"):
        return False
    short, long = sorted((words(value), words(level)), key=lambda spelt: len("".join(spelt)))
    denials = [
        {"no" if word.startswith(("n", "w")) else "ex" for word in {*each} & _NEGATIONS} for each in (short, long)
    ]
    if len(short) == 1 and short[0].isalpha() and long[0].startswith(short[0]):
        return True
    rest = [word for word in short if word not in _NEGATIONS]
    is_shared = all(any(other == word or (word[2:] and other.startswith(word)) for other in long) for word in rest)
    return bool(short) and denials[0] == denials[1] and is_shared
