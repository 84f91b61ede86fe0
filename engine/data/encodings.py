"""Text that is not Unicode, whose bytes do not say which letters they stand for."""

import codecs

from ..core.findings import Answers, Finding, InputError, refusal
from .remarks import Remarks

# As an answer with no subject, it is the encoding of every file that has none of its own.
ENCODING = "encoding"

_WESTERN = "cp1252"
_NAMES = {
    _WESTERN: "Western European (Windows-1252)",
    "cp1250": "Central European (Windows-1250)",
    "cp1251": "Cyrillic (Windows-1251)",
    "cp1253": "Greek (Windows-1253)",
    "cp1254": "Turkish (Windows-1254)",
    "cp1255": "Hebrew (Windows-1255)",
    "cp1256": "Arabic (Windows-1256)",
    "cp1257": "Baltic (Windows-1257)",
    "cp1258": "Vietnamese (Windows-1258)",
    "cp874": "Thai (Windows-874)",
    "gbk": "Simplified Chinese (GBK)",
    "big5": "Traditional Chinese (Big5)",
    "cp932": "Japanese (Shift JIS)",
    "cp949": "Korean (Windows-949)",
    "macintosh": "Western European (old Mac)",
    "cp850": "Western European (DOS)",
}


def unicode_form(sample: bytes) -> str:
    """The form of Unicode that these bytes are in, if any."""
    from charset_normalizer import from_bytes

    # No threshold of messiness: tables of signs and numbers look messy in any encoding.
    matches = from_bytes(sample, cp_isolation=["utf_8", "utf_16"], threshold=1e9, preemptive_behaviour=False)
    possible = {encoding for match in matches for encoding in match.could_be_from_charset}
    return "utf_8_sig" if "utf_8" in possible else "utf_16" if "utf_16" in possible else ""


def chosen_encoding(file: str, answers: Answers) -> str:
    """Empty until the user has chosen one."""
    name = answers.get(f"{ENCODING}:{file}") or answers.get(ENCODING, "")
    try:
        "a".encode(name or _WESTERN)
    except (LookupError, ValueError) as error:
        message = f'"{name}" is not the name of an encoding. Give one such as windows-1250, gbk or shift_jis.'
        raise refusal("unknown-encoding", message, subject=file) from error
    return name


def assumed_encoding(chosen: str) -> str:
    return chosen or _WESTERN


def _in_words(encoding: str) -> str:
    known = (words for name, words in _NAMES.items() if codecs.lookup(name).name == codecs.lookup(encoding).name)
    return next(known, encoding)


def encoding_finding(file: str, chosen: str, sample: str) -> Finding:
    """A warning until the user has confirmed an encoding, and then a note that still offers the others."""
    remarks = Remarks(file, {f"{ENCODING}:{file}": chosen})
    remarks.ask(
        ENCODING,
        f"{file} does not say how its letters are encoded.",
        f"They were read as {_NAMES[_WESTERN]}. If they look wrong, choose another encoding, or save the file as "
        '"CSV UTF-8".',
        _NAMES | ({chosen: _in_words(chosen)} if chosen else {}),
        examples=[sample] if sample else [],
        severity="warning",
        option="--encoding",
    )
    return remarks.findings[0]


def is_unconfirmed(finding: Finding) -> bool:
    return finding.code == ENCODING and finding.severity == "warning"


def undecodable(file: str, chosen: str) -> InputError:
    message = f"The letters of {file} are in neither Unicode nor {_in_words(assumed_encoding(chosen))}."
    finding = encoding_finding(file, assumed_encoding(chosen), "")
    return InputError(
        finding.replace(
            severity="question", message=f'{message} Choose their encoding, or save the file as "CSV UTF-8".'
        )
    )
