"""One variable in one source: from its match to its values."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from ..core.arrays import Categories, Floats, Ints, Values, is_missing
from ..core.duration import DAYS_IN
from ..core.findings import Finding
from ..core.words import counted, quoted
from ..data.numbers import parse_number
from ..data.table import Column
from .coding import ask_about_absent_levels, recoded, shared_recoding
from .formulas import looks_at_blanks, read_formula
from .levels import BLANK, few_levels
from .measuring import Measured, as_recorded, measure
from .needs import Need
from .notes import Notes
from .outcome import Outcome
from .patients import Patients
from .recipes import RECIPES
from .risk import as_risk
from .spec import Recoding, VariableMatch
from .steps import AnyOf, Compute, Reading, Recode, made
from .vocabulary import essence
from .yes_or_no import SWAP, as_item, as_yes_or_no, right_way_round, ticks_and_blanks


@dataclass(eq=False)
class Matched:
    need: Need
    match: VariableMatch
    """The user's, or the column of the variable's own name. With neither, its column is empty."""
    notes: Notes
    before: Values | None = None
    """What the column, recipe or formula holds."""
    levels: Categories | None = None
    """The same, where it has few different values."""
    column: Column | None = None
    reading: Reading | None = None
    """What the model gets. None while that cannot be worked out, or where it was not collected."""
    measured: Measured | None = None
    ingredients: list["Matched"] = field(default_factory=list)
    footnotes: list[str] = field(default_factory=list)

    @property
    def absent(self) -> bool:
        return self.match.how == "absent" or any(ingredient.absent for ingredient in self.ingredients)

    @property
    def findings(self) -> list[Finding]:
        """An ingredient's come first, since they are the cause of its recipe's."""
        parts = [] if self.absent else self.ingredients
        return [finding for each in (*parts, self) for finding in each.notes.findings]

    @property
    def recoding(self) -> Recoding | None:
        return self.match.recoding_for(self.need.targets)


def match_for(need: Need, patients: Patients) -> VariableMatch:
    matching, named = patients.source.matching, patients.table.find(need.name)
    match = matching.variable(need.name, need.model) or VariableMatch(
        name=need.name, column=named.name if named else ""
    )
    column = patients.table.find(match.column) if match.how == "column" and match.column else None
    if column is None or need.kind != "category" or match.recoding_for(need.targets):
        return match
    alike = (each for each in matching.variables if each.how == "column" and each.column == column.name)
    others, levels = [recoding for each in alike for recoding in each.recodings], patients.levels(column)
    shared = shared_recoding(need, levels.levels, others) if levels and others else None
    return match.with_recoding(shared) if shared else match


def read_variable(
    need: Need, patients: Patients, ingredient: Callable[[Need], Matched], outcome: Outcome | None = None
) -> Matched:
    """`outcome` serves only to notice survival given in place of risk."""
    matched = Matched(need, match_for(need, patients), patients.notes())
    raw = (
        _recipe(matched, ingredient)
        if matched.match.how == "recipe"
        else _READERS[matched.match.how](matched, patients)
    )
    if raw is None:
        return matched
    matched.before = raw.values
    matched.levels = patients.levels(matched.column) if matched.column else few_levels(raw.values)
    if matched.levels is not None and not matched.levels.levels and not matched.recoding:
        message = f"{need.title} is missing for every patient. Choose another column, or mark it as not collected."
        matched.notes.add("warning", "all-missing", need.name, message)
        matched.reading = replace(raw, values=all_missing(need, len(patients)), origin=need.key, step=None, inputs=())
    elif need.kind == "risk":
        matched.reading = as_risk(raw, matched.match.column or need.title, outcome, patients, matched.notes)
    else:
        matched.reading = _for_the_model(matched, raw, patients)
    _add_footnotes(matched, patients.source.name)
    return matched


def all_missing(need: Need, patients: int) -> Values:
    if need.kind == "category":
        return Categories(np.full(patients, -1, dtype=np.int32), need.targets)
    return np.full(patients, np.nan)


def _for_the_model(matched: Matched, raw: Reading, patients: Patients) -> Reading | None:
    need, match, notes, recoding = matched.need, matched.match, matched.notes, matched.recoding
    name = match.column if matched.column else need.title
    text = isinstance(raw.values, Categories)
    if need.kind == "any" and text and not recoding:
        return raw
    recoding = recoding or (ticks_and_blanks(need, matched.levels, name, notes) if matched.column else None)
    if recoding and recoding.cuts and matched.column:
        raw = as_recorded(matched.column, raw.name, patients, notes)
    plain = matched.column if not recoding else None
    item = right_way_round(need, raw, plain, notes) or as_item(need, raw, plain, notes) if plain else None
    if item:
        reading: Reading | None = item
    elif need.targets or text or recoding:
        reading = recoded(need, raw, matched.levels, recoding, name, notes)
    else:
        reading = as_yes_or_no(need, raw, matched.levels, name, notes)
    if reading is raw and need.kind != "any" and match.how == "column" and not (recoding or item):
        reading = _which_sex(need, raw, name, notes)
    if reading and not need.targets:
        stated = match.replace(unit=RECIPES[match.recipe].unit) if match.how == "recipe" else match
        stated = stated.replace(unit="years") if match.how == "age" else stated
        matched.measured = measure(need, reading, stated, matched.column if reading is raw else None, patients, notes)
        reading = matched.measured.reading
    if reading and match.how != "fixed":
        ask_about_absent_levels(need, reading, name, notes, confirmed=recoding is not None)
    return reading


def _which_sex(need: Need, reading: Reading, name: str, notes: Notes) -> Reading:
    """Either sex may be the 1, in the paper and in the file."""
    if not need.concept or need.concept.name != "sex":
        return reading
    if essence(name) != essence(need.name):
        message = f"does 1 in {quoted(name)} stand for the same sex as 1 in the model's {quoted(need.name)}?"
        answer = notes.ask("which-sex", f"{name}/{need.name}", message, {"same": "The same", "other": "The other"})
        return reading.then(SWAP) if answer == "other" else reading
    if essence(name) in ("sex", "gender"):
        message = f"{quoted(name)} is used as it is. Check that the paper gives the same sex the value 1."
        notes.add("warning", "which-sex", name, message)
    return reading


def _column(matched: Matched, patients: Patients) -> Reading | None:
    need, match = matched.need, matched.match
    if not match.column:
        message = (
            f"no column is matched to {need.title}. Choose one on the Match page, or call one {quoted(need.name)}."
        )
        patients.ask_for_column(
            "unmatched-variable", need.name, message, matched.notes, "--risk" if need.kind == "risk" else ""
        )
        return None
    column = patients.column(match.column, need.title, matched.notes)
    if column and column.kind == "date":
        message = (
            f"{quoted(column.name)} holds dates, which cannot be {need.title}. An age can be worked out from dates."
        )
        matched.notes.add("error", "dates-as-variable", f"{column.name}/{need.name}", message)
        return None
    matched.column = column
    return Reading(need.name, patients.values(column), column.name) if column else None


def _formula(matched: Matched, patients: Patients) -> Reading | None:
    need, notes = matched.need, matched.notes
    if not matched.match.formula:
        notes.add("question", "no-formula", need.name, f"type the formula for {need.title}.")
        return None
    read = read_formula(matched.match.formula, patients.table, notes)
    if read is None:
        return None
    formula, columns = read
    inputs = [as_recorded(column, column.name, patients, notes) for column in columns.values()]
    reading = made(need.name, Compute(formula.text, tuple(columns)), *inputs)
    _count_failures(matched, reading)
    # Imputing the inputs would change what ISBLANK means, and dates cannot be imputed.
    if looks_at_blanks(formula) or any(column.kind == "date" for column in columns.values()):
        return Reading(need.name, reading.values, formula.text)
    return reading


def _recipe(matched: Matched, ingredient: Callable[[Need], Matched]) -> Reading | None:
    need, recipe = matched.need, RECIPES.get(matched.match.recipe)
    if recipe is None or is_ingredient(need):
        matched.notes.add("question", "no-recipe", need.name, f"choose a recipe that gives {need.title}.")
        return None
    matched.ingredients = [ingredient(each) for each in recipe.ingredients]
    if matched.absent:
        return None
    for each in matched.ingredients:
        matched.footnotes += each.footnotes
        if each.notes.blocked or each.reading is None:
            message = f"{need.title} is worked out from {each.need.title}, which is not settled yet."
            matched.notes.add("question", "ingredient", f"{need.name}/{each.need.name}", message)
    if matched.notes.blocked:
        return None
    step = Compute(recipe.formula, tuple(each.name for each in recipe.ingredients))
    reading = made(need.name, step, *(each.reading for each in matched.ingredients if each.reading))
    _count_failures(matched, reading)
    return reading


def is_ingredient(need: Need) -> bool:
    """No recipe gives one, so that none can depend on itself."""
    return any(need.name.casefold() == each.name for recipe in RECIPES.values() for each in recipe.ingredients)


def _count_failures(matched: Matched, reading: Reading) -> None:
    complete = ~np.any([is_missing(each.values) for each in reading.inputs], axis=0)
    if failed := int(np.count_nonzero(complete & is_missing(reading.values))):
        message = (
            f"{matched.need.title} cannot be worked out for {counted(failed, 'patient')}, as when dividing by zero. "
            "They will be left out and counted."
        )
        matched.notes.add("warning", "formula-failed", matched.need.name, message)


def _age(matched: Matched, patients: Patients) -> Reading | None:
    match, notes = matched.match, matched.notes
    born = patients.dates(match.column, "the date of birth", notes)
    then = patients.dates(match.on_date, "the date on which age is taken", notes)
    if born is None or then is None:
        return None
    if (unborn := np.floor(then) < np.floor(born)).any():
        message = (
            f"{quoted(match.column)} is later than {quoted(match.on_date)} in {patients.rows_in_words(unborn)}. Check "
            "the columns, and the century of any two-digit years."
        )
        notes.add("error", "negative-age", match.column, message)
        return None
    known = ~np.isnan(born + then)
    own = matched.need.own_unit
    # Papers give age in completed years; only an age in smaller units is taken from the days.
    exact = own is not None and own.factor < 1
    years = np.full(len(patients), np.nan)
    years[known] = (
        (np.floor(then) - np.floor(born))[known] / DAYS_IN["years"]
        if exact
        else (_as_yyyymmdd(then[known]) - _as_yyyymmdd(born[known])) // 10000
    )
    return Reading(matched.need.name, years, (match.column, match.on_date, exact))


def _as_yyyymmdd(days: Floats) -> Ints:
    day = np.floor(days).astype(np.int64).astype("datetime64[D]")
    month = day.astype("datetime64[M]")
    year, month_of_year = np.divmod(month.astype(np.int64), 12)
    return np.asarray(year * 10000 + month_of_year * 100 + (day - month).astype(np.int64))


def flag_need(column: str) -> Need:
    return Need(column, "binary")


def _any(matched: Matched, patients: Patients) -> Reading | None:
    need, notes = matched.need, matched.notes
    if not matched.match.flags:
        notes.add("question", "no-flags", need.name, f"choose the columns, any one of which gives {need.title}.")
    readings = []
    for flag in matched.match.flags:
        if column := patients.column(flag.column, need.title, notes):
            raw = Reading(column.name, patients.values(column), column.name)
            own, levels = flag_need(column.name), patients.levels(column)
            recoding = (
                Recoding(values=flag.values) if flag.values else ticks_and_blanks(own, levels, column.name, notes)
            )
            readings.append(recoded(own, raw, levels, recoding, column.name, notes))
    return None if notes.blocked else made(need.name, AnyOf(), *filter(None, readings))


def _fixed(matched: Matched, patients: Patients) -> Reading | None:
    need, value = matched.need, matched.match.value
    if not value:
        matched.notes.add(
            "question", "no-value", need.name, f"give the value of {need.title} that everyone is to have."
        )
        return None
    number = parse_number(value)
    everyone = Categories(np.zeros(len(patients), dtype=np.int32), (value,))
    return Reading(need.name, everyone if number is None else np.full(len(patients), number), (need.key, value))


def _add_footnotes(matched: Matched, source: str) -> None:
    need, match, reading = matched.need, matched.match, matched.reading
    lead = f"{need.title} was not collected in {source}"
    if match.how == "fixed":
        value = level_words(need, match.value) if need.targets else f"{match.value} {match.unit}".strip()
        matched.footnotes.append(f"{lead}: every patient was given the value {value}.")
    elif match.proxy:
        stand_in = quoted(match.column) if match.how == "column" else "a derived value"
        matched.footnotes.append(f"{lead}: {stand_in} stands in for it.")
    while reading and reading.step and not isinstance(reading.step, Recode):
        reading = reading.inputs[0] if len(reading.inputs) == 1 else None
    if reading and isinstance(reading.step, Recode):
        targets = dict(reading.step.pairs)
        if blank := targets.get(BLANK):
            matched.footnotes.append(f"In {source}, a blank for {need.title} was taken as {level_words(need, blank)}.")
        if need.kind == "number" and isinstance(matched.before, Categories) and {*targets.values()} - {"0", "1", None}:
            matched.footnotes.append(f"{source} holds {need.title} in categories, each of which was given one value.")


def level_words(need: Need, target: str | None) -> str:
    if target is None:
        return "missing"
    return {"1": "yes", "0": "no"}.get(target, target) if need.kind == "binary" else target


_READERS: dict[str, Callable[[Matched, Patients], Reading | None]] = {
    "column": _column,
    "formula": _formula,
    "age": _age,
    "any": _any,
    "fixed": _fixed,
    "absent": lambda matched, patients: None,
}
