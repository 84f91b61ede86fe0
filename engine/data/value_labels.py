"""What a file says that its codes mean."""

import re
from collections.abc import Mapping

import numpy as np

from ..core.arrays import Floats
from .cells import tidy
from .meanings import MISSING_WORDS

_KEY_IN_HEADING = re.compile(r"(?<![\w.])(-?\d+) ?[=:] ?([^\W\d][^,;/()\[\]=:]*?)(?= *(?:[,;/)\]]|$|-?\d+ ?[=:]))")
_NOT_KNOWN = re.compile(
    r".*\b(missing|unknown|unk|refused?|declined|unobtainable|unavailable|untestable|unassessable|inapplicable"
    r"|(not|never) (known|assess|record|done|measur|avail|applic|asked|answer|stated|report|test|collect|document"
    r"|perform|obtain|specif|evalu)[a-z]*|(do not|don.?t|does not) know|no (answer|data|response|information|result)"
    r"|unbekannt|fehlend|keine angabe|onbekend|inconnue?|manquante?|desconocid[oa]|perdido)\b.*|nk|dk|n/k"
)


def labels_in_heading(heading: str) -> dict[float, str]:
    """As in `Status (0 = dead, 1 = alive)`."""
    return {float(code): label for code, label in _KEY_IN_HEADING.findall(heading)} if heading else {}


def means_not_known(label: str) -> bool:
    text = tidy(label).casefold()
    return bool(text) and (text in MISSING_WORDS or bool(_NOT_KNOWN.fullmatch(text)))


def codes_for_not_known(values: Floats, labels: Mapping[float, str]) -> list[float]:
    """Those that occur and whose label says so or, in any language, that are labelled and far from all the rest."""
    if not labels:
        return []
    measured = values[~np.isin(values, list(labels)) & ~np.isnan(values)]
    low, high = (measured.min(), measured.max()) if len(measured) else (-np.inf, np.inf)
    return [
        code
        for code, label in labels.items()
        if (means_not_known(label) or code < 0 <= low or code > 2 * abs(high) + 1) and (values == code).any()
    ]
