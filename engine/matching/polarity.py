"""Whether 1 means yes in a column of 0 and 1, by what its heading and its labels say."""

import re

from ..core.words import quoted
from ..data.meanings import is_headed
from ..data.table import Column
from .needs import Need
from .vocabulary import SEXES, essence, words

_NO = re.compile(r"(no|n|not|non|none|never|nil|without|absent|false|neg|negative|nein|nee|kein[a-z]*|geen)\b.*|non.*")
_YES = re.compile(r"(yes|y|true|present|pos|positive|ja|oui|si)\b.*")
_EVENT = re.compile(
    r".*\b(dead|died|deaths?|deceased|expired|mortality|event|fail(ed|ure)|relapsed?|recurre[a-z]+|progress[a-z]+"
    r"|case|non ?surviv[a-z]+|uncensored)\b.*"
)
_NO_EVENT = re.compile(r".*(\b(cnsr|cens|alive|living|free|no event|controls?|healthy)\b|censor|surviv|\bsurv\b).*")
_NON_SURVIVOR = re.compile(r"non ?surv.*")
_PLAINLY_NO_EVENT = re.compile(r".*(\bcnsr\b|\b(event|death) free\b(?! surv)|\bno (event|death)\b).*")


def _says_no_event(label: str) -> bool:
    return is_headed(_NO, label) != _suggests_no_event(label) and not is_headed(_NON_SURVIVOR, label)


def _suggests_no_event(text: str) -> bool:
    return is_headed(_PLAINLY_NO_EVENT, text) or (is_headed(_NO_EVENT, text) and not is_headed(_EVENT, text))


def _labels_in_words(column: Column) -> str:
    labelled = ((code, column.value_labels.get(code)) for code in (0, 1))
    return " and ".join(f"{code} as {quoted(label)}" for code, label in labelled if label)


def doubt_about_event(column: Column) -> str:
    """Why 1 may not be the event, as the start of a sentence. Empty if nothing says so."""
    zero, one = (column.value_labels.get(code, "") for code in (0, 1))
    are_yes_and_no = all(len(words(label)) < 2 for label in (zero, one)) and (
        is_headed(_NO, zero) or is_headed(_YES, one)
    )
    if (zero or one) and not are_yes_and_no:
        is_event = is_headed(_EVENT, one) and not _says_no_event(one)
        is_plain = (_says_no_event(zero) or is_event or is_headed(_YES, one)) and not _says_no_event(one)
        return "" if is_plain else f"{quoted(column.name)} labels {_labels_in_words(column)}"
    own_label = re.sub(r"\(.*", "", column.label) if column.value_labels else column.label
    if _suggests_no_event(column.name) or (_suggests_no_event(own_label) and not is_headed(_EVENT, column.name)):
        return f"the heading of {quoted(column.name)} suggests that 1 marks those who did not have the event"
    return ""


def doubt_about_yes(column: Column, need: Need) -> str:
    """The same for a predictor, where only labels that plainly say the opposite count."""
    zero, one = (column.value_labels.get(code, "") for code in (0, 1))
    sex = next((sex for sex in SEXES if sex & {word for word in words(need.title) if len(word) > 1}), frozenset())
    is_reversed = (
        is_headed(_YES, zero)
        or (is_headed(_NO, one) and not is_headed(_NO, zero) and not is_headed(_NO, need.title))
        or zero.casefold() in sex
        or essence(zero) in {essence(need.name), essence(need.label)} - {""}
    )
    return f"{quoted(column.name)} labels {_labels_in_words(column)}" if is_reversed else ""
