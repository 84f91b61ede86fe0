"""From a column's cells to numbers, dates or categories. Nothing becomes missing without being counted or asked."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import time, timedelta

import numpy as np

from ..core.arrays import Bools, Categories, Floats, Values
from ..core.findings import Answers, Severity
from ..core.progress import checkpoint
from ..core.words import counted, listed, quoted, rows_listed
from .cells import UNCALCULATED, cell_text, tidy
from .date_columns import read_dates
from .distinct import Distinct
from .durations import hours_in
from .meanings import Meaning, names_identifier, number_of, number_within
from .numbers import DecimalMark, as_typed, doubtful_mark, parse_number
from .raw import PLAIN_NUMBER
from .remarks import Remarks
from .spec import ColumnSpec, TableSpec
from .suspects import suspicious_codes
from .table import Column, ColumnKind
from .value_labels import codes_for_not_known, labels_in_heading

_WHOLE_NUMBER = re.compile(r"(-?\d+)[.,]0{1,2}")
_DATE_NAME = re.compile(r"(?<!vali)(?<!candi)date|datum|fecha|(?<![a-z])(do[abd]|dt|born|admitted|discharged)(?![a-z])")
# More distinct values than this are measurements, not bands such as "<20" and ">50".
_MOST_BANDS = 10
_ENOUGH_SPELLINGS = 1000


@dataclass(frozen=True)
class Conventions:
    """What the whole table says about how its cells are written."""

    spec: TableSpec
    answers: Answers
    decimal: DecimalMark
    """The mark that may be taken as the decimal one without asking."""


def read_column(name: str, cells: Distinct, conventions: Conventions) -> Column:
    return _ColumnReader(name, cells, conventions).read()


class _ColumnReader:
    def __init__(self, name: str, cells: Distinct, conventions: Conventions) -> None:
        self.name, self.cells, self.conventions = name, cells, conventions
        self.settings: ColumnSpec = conventions.spec.column(name)
        self.remarks = Remarks(f"{conventions.spec.name}/{name}", conventions.answers)
        self.where = f'The column "{name}" in {conventions.spec.name}'
        self.meanings = cells.meanings.copy()
        self.missing: Counter[str] = Counter()
        keys = (conventions.spec.identifier, *(join.key for join in conventions.spec.joins))
        self.is_identifier = name in keys or names_identifier(name)
        self.suspects: dict[float, str] = {}
        self.asked: set[float] = set()
        self.in_question = cells.nothing()
        self.label = tidy(cells.raw.label)
        stated = {float(code): text for code, text in cells.raw.value_labels.items() if isinstance(code, int | float)}
        self.value_labels = stated or labels_in_heading(name) or labels_in_heading(self.label)
        self.codes = {code for text in self.settings.missing if (code := parse_number(text, ".")) is not None}

    def read(self) -> Column:
        self._ask_about_labelled_levels()
        self._apply_declarations()
        self._refuse_uncalculated()
        hours = self._hours() if self.settings.kind in (None, "number") else None
        kind = "number" if hours is not None else self.settings.kind or self._found_kind()
        values: Values | None = hours
        if kind != "text" and hours is None:
            self.meanings[self.meanings == Meaning.DASH] = Meaning.MISSING
            values = self._numbers() if kind == "number" else self._dates()
        if values is None:
            kind, values = "text", self._categories()
        for code, _, text in self.cells.each(self._are(Meaning.MISSING)):
            self.missing[text] += int(self.cells.counts[code])
        raw, rows = self.cells.raw, self.cells.rows
        return Column(
            self.name,
            kind,
            values,
            label=self._label(kind) or ("" if hours is None else "in hours"),
            findings=tuple(self.remarks.findings),
            read_as_missing=dict(self.missing.most_common()),
            suspects=self.suspects,
            written=lambda row: cell_text(raw.cell(rows[row])).replace(UNCALCULATED, "=…"),
            flagged=self._flagged(values),
            value_labels=self.value_labels,
            time_unit=None if hours is None else "hours",
        )

    def _flagged(self, values: Values) -> Bools | None:
        if not self.suspects and not self.in_question.any():
            return None
        flagged = self.in_question[self.cells.codes]
        return flagged if isinstance(values, Categories) else flagged | np.isin(values, list(self.suspects))

    def _ask(self, code: str, cells: Bools, message: str, question: str, choices: Mapping[str, str]) -> str:
        """About some of the distinct cells, whose rows end the message."""
        message = f"{self.where} {message} ({rows_listed(self.cells.rows_with(cells) + 1)})."
        answer = self.remarks.ask(code, message, question, choices, examples=self.cells.examples(cells))
        if not answer:
            self.in_question |= cells
        return answer

    def _are(self, *meanings: Meaning) -> Bools:
        chosen = self.cells.nothing()
        for meaning in meanings:
            chosen |= self.meanings == meaning
        return chosen & (self.cells.counts > 0)

    def _label(self, kind: ColumnKind) -> str:
        labels = self.cells.raw.value_labels if kind == "number" else {}
        key = listed((f"{cell_text(code)} = {label}" for code, label in labels.items()), most=8)
        return f"{self.label} ({key})" if key and self.label else self.label or key

    def _ask_about_labelled_levels(self) -> None:
        """Among categories "Unknown" may be one, and a model that does not know it will ask."""
        if self.value_labels and self._is_labelled():
            used = np.array([cell for _, cell, _ in self.cells.each(self._are(Meaning.NUMBER))], float)
            if self._are_missing(codes_for_not_known(used, self.value_labels), "warning"):
                self.settings = self.settings.replace(missing=(*self.settings.missing, *map(cell_text, self.codes)))

    def _are_missing(self, codes: Sequence[float], severity: Severity) -> bool:
        """Asks about codes whose labels say "not known". If they are, they join those that were declared."""
        declared = {text.casefold() for text in self.settings.missing}
        codes = [
            code for code in codes if code not in self.codes and self.value_labels[code].casefold() not in declared
        ]
        if not codes:
            return False
        key = listed(f"{cell_text(code)} as {quoted(self.value_labels[code])}" for code in codes)
        these = listed(map(cell_text, codes))
        choices = {"missing": f"Treat {these} as missing", "real": f"Use {these} like any other value"}
        question = 'Does that mean "not known"?'
        answer = self.remarks.ask(
            "labelled-missing", f"{self.where} labels {key}.", question, choices, severity=severity
        )
        self.asked |= set(codes)
        self.codes |= set(codes) if answer == "missing" else set()
        return answer == "missing"

    def _hours(self) -> Floats | None:
        """None unless the column holds durations. A few texts such as 1:40 are as likely ratios."""
        filled = self._are(*(set(Meaning) - {Meaning.MISSING, Meaning.DASH}))
        lookup, kinds = np.full(len(filled), np.nan), set()
        for code, cell, _ in self.cells.each(filled):
            if (hours := hours_in(cell)) is None:
                return None
            lookup[code] = hours
            kinds.add(type(cell))
        is_sure = bool(kinds & {time, timedelta}) or (str in kinds and filled.sum() > _MOST_BANDS)
        return self.cells.spread(lookup) if is_sure and not filled[PLAIN_NUMBER] else None

    def _apply_declarations(self) -> None:
        declared = {text.casefold() for text in self.settings.missing}
        kept = {text.casefold() for text in self.settings.not_missing} - {""}
        for code, cell, text in self.cells.each(~self.cells.nothing()) if declared or kept else ():
            is_code = self.meanings[code] == Meaning.NUMBER and number_of(cell, text, "") in self.codes
            label = self.cells.raw.value_labels.get(cell, text)
            if text.casefold() in declared or label.casefold() in declared or (is_code and not doubtful_mark(text)):
                self.meanings[code] = Meaning.MISSING
            elif text.casefold() in kept and self.meanings[code] in (Meaning.MISSING, Meaning.DASH):
                self.meanings[code] = Meaning.WORDS

    def _refuse_uncalculated(self) -> None:
        if (formulas := self._are(Meaning.UNCALCULATED)).any():
            message = (
                f"{self.where} has formulas with no stored value, in "
                f"{rows_listed(self.cells.rows_with(formulas) + 1)}. "
                "The workbook must be recalculated and saved: open it in Excel, and save it."
            )
            self.remarks.tell("uncalculated", "error", message)
            self.in_question |= formulas

    def _found_kind(self) -> ColumnKind:
        numbers, dates, truths, words = (
            self.cells.total(self._are(meaning))
            for meaning in (Meaning.NUMBER, Meaning.DATE, Meaning.TRUTH, Meaning.WORDS)
        )
        if self._are(Meaning.IDENTIFIER).any() or self._is_labelled():
            return "text"
        if dates and dates >= max(words, numbers):
            return "date"
        if words and (truths or self.is_identifier):
            return "text"
        if numbers and not words and self._are_coded_dates():
            return "date"
        return "number" if numbers >= words or self._are_measurements(numbers, words) else "text"

    def _are_coded_dates(self) -> bool:
        """A spreadsheet shows a date as a count of days once the cell has lost its format."""
        if not _DATE_NAME.search(self.name.lower()):
            return False
        numbers = self.cells.spread(self._lookup("."))
        low, high = np.fmin.reduce(numbers), np.fmax.reduce(numbers)
        if not ((low > 60 and 15_000 < high < 60_000) or 19000101 <= low <= high <= 21001231):
            return False
        message = f"{self.where} holds numbers that look like dates, as 43894 or 20200304 for 4 March 2020."
        choices = {"date": "They are dates", "number": "They are numbers"}
        if self.remarks.ask("coded-dates", message, "What are they?", choices) != "date":
            return False
        self.settings = self.settings.replace(kind="date")
        return True

    def _is_labelled(self) -> bool:
        """Labels stand in for codes if every code has one, except that 0 and 1 are what models expect."""
        labels = self.cells.raw.value_labels
        used = {cell for _, cell, _ in self.cells.each(self._are(Meaning.NUMBER))} if labels else set()
        return not used <= {0, 1} and used <= set(labels) and not self.cells.counts[PLAIN_NUMBER]

    def _are_measurements(self, numbers: int, words: int) -> bool:
        """Mostly words, but either a few such as "not done" among many numbers, or numbers with a unit."""
        sample = self._are(Meaning.WORDS)
        spellings, values = int(sample.sum()), int(self._are(Meaning.NUMBER).sum())
        if self.cells.counts[PLAIN_NUMBER] or values > 2 * spellings + _MOST_BANDS:
            return spellings <= _ENOUGH_SPELLINGS
        sample[_ENOUGH_SPELLINGS:] = False
        found = {code: inner for code, _, text in self.cells.each(sample) if (inner := number_within(text, "."))}
        share = self.cells.counts[list(found)].sum() / max(self.cells.total(sample), 1)
        units = {unit for _, unit in found.values()}
        is_varied = len(found) + values > _MOST_BANDS
        return is_varied and len(units) <= 3 and bool(numbers + share * words > (numbers + words) / 2)

    def _decimal(self) -> DecimalMark:
        """Asks wherever a mark would have to be taken on trust, or read as setting off thousands."""
        if self.conventions.spec.decimal:
            return self.conventions.spec.decimal
        proved = self.cells.marks
        trusted: DecimalMark = "." if proved == {"."} else "," if proved == {","} else self.conventions.decimal
        doubtful = self.cells.nothing()
        for code, cell, text in self.cells.each(self._are(Meaning.NUMBER)):
            if isinstance(cell, str) and text[-4:-3] in (".", ",") and doubtful_mark(text) not in ("", trusted):
                doubtful[code] = True
        if not doubtful.any():
            return trusted
        labels = {"comma": "Decimals: 1,234 is a little over one", "point": "Thousands: 1,234 is over a thousand"}
        if doubtful_mark(self.cells.examples(doubtful)[0]) == ".":
            labels = {"point": "Decimals: 1.234 is a little over one", "comma": "Thousands: 1.234 is over a thousand"}
        question = "Does the mark in them set off decimals or thousands?"
        answer = self._ask("ambiguous-number", doubtful, "has numbers that can be read two ways", question, labels)
        return "," if answer == "comma" else "." if answer == "point" else trusted

    def _lookup(self, decimal: DecimalMark) -> Floats:
        lookup = np.full(len(self.meanings), np.nan)
        for code, cell, text in self.cells.each(self._are(Meaning.NUMBER)):
            lookup[code] = number_of(cell, text, decimal)
        for code, _, text in self.cells.each(self._are(Meaning.TRUTH)):
            lookup[code] = text.lower() == "true"
        return lookup

    def _numbers(self) -> Floats | None:
        """None if the user says that they are categories."""
        decimal = self._decimal()
        lookup = self._lookup(decimal)
        odd = self._are(Meaning.WORDS, Meaning.DATE, Meaning.IDENTIFIER)
        if odd.any() and not self._settle_odd_cells(odd, lookup, decimal):
            return None
        values = as_typed(self.cells.spread(lookup))
        self._point_out_codes(values)
        return values

    def _settle_odd_cells(self, odd: Bools, lookup: Floats, decimal: DecimalMark) -> bool:
        inner = {code: number_within(text, decimal) for code, _, text in self.cells.each(odd)}
        found = {code: number for code, number in inner.items() if number}
        units = {unit for _, unit in found.values()} - {""}
        choices = {}
        if found and len(units) <= 1:
            choices["number"] = (
                "Use the number in each cell" if len(found) == len(inner) else "Use the number if any, or else missing"
            )
        if units == {"%"}:
            choices["fraction"] = "Read 12% as 0.12"
        choices["missing"] = "Treat these cells as missing"
        if self.settings.kind is None:
            choices["text"] = "Read the column as categories"
        question = "How should they be read?"
        if len(units) > 1:
            question = f"If these are in different units, make them alike in the file. {question}"
        if self._are(Meaning.DATE).any():
            question = f"A spreadsheet may have turned numbers into dates. {question}"
        message = f"holds numbers, but {counted(self.cells.total(odd), 'cell')} with something else"
        answer = self._ask("text-in-numbers", odd, message, question, choices)
        if answer in ("number", "fraction"):
            for code, (number, unit) in found.items():
                lookup[code] = number / 100 if answer == "fraction" and unit == "%" else number
        if answer not in ("", "text"):
            self.meanings[odd & np.isnan(lookup)] = Meaning.MISSING
        return answer != "text"

    def _point_out_codes(self, values: Floats) -> None:
        if not self.asked:
            self._are_missing(codes_for_not_known(values, self.value_labels), "question")
        for code in self.codes:
            self._make_missing(values, code)
        suspicious = () if self.is_identifier else suspicious_codes(self.name, values)
        for code in (code for code in suspicious if code not in self.asked):
            text = cell_text(code)
            remarks = replace(self.remarks, subject=f"{self.remarks.subject}={text}")
            answer = remarks.ask(
                "suspicious-code",
                f"{self.where} has {text} in {counted(int((values == code).sum()), 'row')}.",
                'Is that a code for "not known"?',
                {"missing": f"Treat {text} as missing", "real": "It is a real value"},
                severity="warning",
            )
            if answer == "missing":
                self._make_missing(values, code)
            elif not answer:
                self.suspects[code] = remarks.findings[-1].key

    def _make_missing(self, values: Floats, code: float) -> None:
        if (coded := values == code).any():
            values[coded] = np.nan
            self.missing[cell_text(code)] += int(coded.sum())

    def _dates(self) -> Floats | None:
        values, unread = read_dates(
            self.cells, self.meanings, self.conventions.spec, self.settings, self.remarks, self.where
        )
        if not unread.any():
            return values
        choices = {"missing": "Treat these cells as missing"}
        if self.settings.kind is None:
            choices["text"] = "Read the column as categories"
        message = f"holds dates, but {counted(self.cells.total(unread), 'cell')} with no credible date"
        answer = self._ask("text-in-dates", unread, message, "How should they be read?", choices)
        if answer == "missing":
            self.meanings[unread] = Meaning.MISSING
        return None if answer == "text" else values

    def _categories(self) -> Categories:
        self._ask_about_na()
        present = self._are(*(set(Meaning) - {Meaning.MISSING, Meaning.UNCALCULATED}))
        labels = self.cells.raw.value_labels
        spellings: list[str] = []
        counts: list[int] = []
        lookup = np.full(len(present), -1, np.int32)
        for code, cell, text in self.cells.each(present):
            whole = _WHOLE_NUMBER.fullmatch(text)
            lookup[code] = len(spellings)
            spellings.append(labels.get(cell) or (whole[1] if whole else text))
            counts.append(int(self.cells.counts[code]))
        codes = lookup[self.cells.codes]
        if self.cells.counts[PLAIN_NUMBER] and self.cells.raw.numbers is not None:
            numbers = self.cells.raw.numbers[self.cells.rows]
            for declared in self.codes:
                self._make_missing(numbers, declared)
            plain = ~np.isnan(numbers)
            values, positions, repeats = np.unique(numbers[plain], return_inverse=True, return_counts=True)
            codes[plain] = positions + len(spellings)
            spellings += [labels.get(value) or cell_text(value) for value in values.tolist()]
            counts += repeats.tolist()
        return _merged(Categories(codes, tuple(spellings)), counts)

    def _ask_about_na(self) -> None:
        """Beside EU and AS, NA may well be North America."""
        words = self._are(Meaning.WORDS)
        spelt = [code for code, _, text in self.cells.each(self._are(Meaning.MISSING)) if text == "NA"]
        is_declared = "na" in (text.casefold() for text in self.settings.missing)
        if not spelt or is_declared or words.sum() < 2:
            return
        if all(len(text) == 2 and text.isalpha() and text.isupper() for _, _, text in self.cells.each(words)):
            message = f"{self.where} has NA among other two-letter codes."
            choices = {"category": "NA is a category", "missing": "NA means missing"}
            if self.remarks.ask("na-category", message, "What does it mean?", choices) == "category":
                self.meanings[spelt] = Meaning.WORDS


def _merged(spelt: Categories, counts: Sequence[int]) -> Categories:
    """One level for spellings that differ only in letter case, under the commonest of them."""
    positions: dict[str, int] = {}
    levels: list[str] = []
    commonest: list[int] = []
    lookup = np.full(len(counts) + 1, -1, np.int32)
    for code, (spelling, count) in enumerate(zip(spelt.levels, counts, strict=True)):
        if not code % 10_000:
            checkpoint()
        level = lookup[code] = positions.setdefault(spelling.casefold(), len(levels))
        if level == len(levels):
            levels.append(spelling)
            commonest.append(count)
        elif (count, spelling) > (commonest[level], levels[level]):
            levels[level], commonest[level] = spelling, count
    return Categories(lookup[spelt.codes], tuple(levels))
