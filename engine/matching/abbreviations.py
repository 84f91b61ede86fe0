"""How well a column's name fits what a model calls its outcome or variable."""

import re
from collections.abc import Iterator, Sequence

from .vocabulary import words

_DEATH = ("death", "deaths", "dead", "died", "die", "dth", "mortality", "mort", "fatal", "deceased")
_IDLE = ("in", "at", "of", "or", "and", "the", "by", "to", "within", "from", "any", "all", "first", "status", "event")
_SHORTEST = 3


def name_fit(heading: str, phrase: str) -> float:
    """The share of the phrase's words that the heading abbreviates, as `hospdead` does `Death in hospital`.

    It is 0 if the heading says anything else, as `prevcvd` does.
    """
    wanted = [word for word in words(phrase) if word not in _IDLE]
    name = "".join(words(heading))
    return max(map(len, _readings(name, wanted, frozenset())), default=0) / len(wanted) if wanted else 0


def _readings(rest: str, wanted: Sequence[str], used: frozenset[int]) -> Iterator[frozenset[int]]:
    """For each way to spell out the whole name, the places of the words that it takes."""
    if not rest:
        yield used
    for length, places in _beginnings(rest, wanted) if rest else ():
        if not places & used:
            yield from _readings(rest[length:], wanted, used | places)


def _beginnings(rest: str, wanted: Sequence[str]) -> Iterator[tuple[int, frozenset[int]]]:
    yield from ((len(word), frozenset()) for word in _IDLE if rest.startswith(word))
    for place, word in enumerate(wanted):
        forms = {word, *(word[:length] for length in range(_SHORTEST, len(word))), *(_DEATH if word in _DEATH else ())}
        yield from ((len(form), frozenset({place})) for form in forms if rest.startswith(form))
        # Initials, of which a long word may give two: CVD for cardiovascular disease.
        for end in range(place + 2, min(place + 5, len(wanted)) + 1):
            if found := re.match("".join(map(_initials, wanted[place:end])), rest):
                yield found.end(), frozenset(range(place, end))


def _initials(word: str) -> str:
    return f"{word[0]}[{word[4:]}]??" if len(word) > 10 else word[0]
