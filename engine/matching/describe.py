"""A match in words: briefly for the grid, and in full for the matching table."""

from collections.abc import Sequence

from ..core.findings import Finding
from ..core.words import counted, folded, listed
from ..formula.evaluation import level_key
from ..models.model import Model
from .levels import BLANK
from .notes import Notes
from .outcome import settled_meanings
from .patients import Patients
from .recipes import RECIPES
from .spec import EventMatch, Meaning, OutcomeMatch
from .steps import Band, Reading, Recode, band_names
from .variable import Matched, level_words

NOT_COLLECTED = "Not collected"
MEANING_WORDS: dict[Meaning, str] = {
    "event": "event",
    "none": "no event",
    "competing": "competing event",
    "unknown": "not known",
}

_PROBLEMS = {
    "unmatched-variable": "Choose a column",
    "no-outcome": "Choose a column",
    "no-column": "Choose a column",
    "unit": "Confirm the unit",
    "unlikely-unit": "Check the unit",
    "centre-unit": "Check a centre's unit",
    "file-unit": "Check the unit",
    "absent-level": "A level never occurs",
    "event-value": "Which value is the event?",
    "event-code": "Which value is the event?",
    "entry-time": "When does follow-up start?",
    "item-values": "Is it a yes or no?",
    "labels-reversed": "Is 1 a yes?",
    "labelled-missing": "A missing-value code?",
    "other-statuses": "Values with no meaning",
    "time-unit": "Confirm the unit of time",
    "no-follow-up": "Choose the follow-up time",
    "other-horizon": "Not the model's horizon",
    "untimed": "Follow-up is missing",
    "lost-early": "Some were lost early",
    "mixed-units": "Check the unit",
    "blank-date": "What is a blank date?",
    "suspicious-code": "A missing-value code?",
    "ingredient": "Waits for another row",
    "bad-formula": "Correct the formula",
}


def problem_in_brief(problem: Finding) -> str:
    if problem.code == "unmatched-level":
        return f"{counted(len(problem.examples), 'value')} unmatched"
    return _PROBLEMS.get(problem.code, "Answer a question" if problem.severity == "question" else "Cannot be used")


def variable_columns(matched: Matched) -> str:
    match = matched.match
    if match.how == "age":
        return f"{match.column} to {match.on_date}"
    if match.how == "any":
        return listed((flag.column for flag in match.flags), "or")
    if match.how == "recipe" and not matched.absent:
        return listed(variable_columns(each) for each in matched.ingredients)
    return {"column": match.column, "formula": match.formula}.get(match.how, NOT_COLLECTED)


def variable_in_brief(matched: Matched) -> str:
    match, measured = matched.match, matched.measured
    if match.how == "fixed":
        return f"Fixed at {level_words(matched.need, match.value)}"
    words = (
        f"From {variable_columns(matched)}"
        if match.how == "recipe" and not matched.absent
        else variable_columns(matched)
    )
    if measured and not measured.conversion.is_identity:
        words += f" {measured.conversion}"
    elif matched.recoding:
        words += " (in bands)" if matched.recoding.cuts else " (recoded)"
    return f"{words} (proxy)" if match.proxy else words


def blanks_in_words(name: str, models: Sequence[Model]) -> str:
    """Empty where each of the models needs the variable for every patient."""
    ruling = [model.name for model in models if folded(name) in model.tested_for_blanks]
    sparing = [
        model.name for model in models if model.name not in ruling and model.variable(name) in model.optional_variables
    ]
    rules = {
        "a blank has a rule of its own, and is not imputed": ruling,
        "a blank counts as missing only where the patient's score needs it": sparing,
    }
    return " ".join(f"In {listed(names, most=3)}, {rule}." for rule, names in rules.items() if names)


def variable_treatment(matched: Matched, patients: Patients, about_blanks: str) -> str:
    match, measured, need = matched.match, matched.measured, matched.need
    parts = []
    if match.how == "recipe" and match.recipe in RECIPES:
        parts.append(f"{RECIPES[match.recipe].label}: {RECIPES[match.recipe].formula}")
    if match.how in ("age", "any"):
        parts.append("Age from dates" if match.how == "age" else "Yes if any is present")
    if matched.column and (codes := patients.source.table.column(matched.column.name).missing):
        parts.append(f"Taken as missing: {listed(codes)}")
    if matched.reading:
        parts += _recodings(matched, matched.reading)
    if measured and not measured.conversion.is_identity:
        origin = "Custom factor" if match.factor else f"From {measured.unit}"
        parts.append(f"{origin}{f' to {need.unit}' if need.unit else ''}: {measured.conversion}")
    elif measured and measured.unit:
        parts.append(f"In {measured.unit}")
    return _sentences([*parts, *matched.footnotes, *filter(None, [about_blanks]), *decisions(matched.notes)])


def _recodings(matched: Matched, reading: Reading) -> list[str]:
    step = reading.step
    if isinstance(step, Band | Recode):
        pairs = step.pairs if isinstance(step, Recode) else zip(band_names(step.cuts), step.bands, strict=True)
        changed = [
            f"{value or 'blank'} → {level_words(matched.need, target)}"
            for value, target in pairs
            if target is None or level_key(value) != level_key(target)
        ]
        lead = f"{reading.name}: " if matched.match.how == "any" else ""
        return [lead + "; ".join(changed)] if changed else []
    inputs = () if matched.match.how == "recipe" else reading.inputs
    return [words for each in inputs for words in _recodings(matched, each)]


def outcome_columns(match: OutcomeMatch) -> str:
    if not match.collected:
        return NOT_COLLECTED
    names = [name for event in match.events for name in (event.column, event.time_column)]
    return ", ".join(dict.fromkeys(filter(None, (*names, match.start_column, match.last_contact_column))))


def outcome_in_brief(match: OutcomeMatch, patients: Patients) -> str:
    if not match.collected:
        return NOT_COLLECTED
    rivals = [event.column for event in match.events if _only_competes(event, patients)]
    own = [event for event in match.events if not _only_competes(event, patients)]
    words = listed((event.column for event in own), "or")
    if len(own) == 1 and (values := _meanings(own[0], patients).get("event")):
        words += f" = {listed(values, 'or')}"
    if match.within:
        words += f", within {match.within}"
    elif len(own) == 1 and own[0].time_column:
        words += f", at {own[0].time_column}"
    return f"{words}; {listed(rivals)} competing" if rivals else words


def _only_competes(event: EventMatch, patients: Patients) -> bool:
    meanings = _meanings(event, patients)
    return event.competes or ("competing" in meanings and "event" not in meanings)


def outcome_treatment(match: OutcomeMatch, patients: Patients, notes: Notes) -> str:
    parts = ["The first of these events"] if len(match.events) > 1 else []
    for event in match.events if match.collected else ():
        meanings = [
            f"{listed(values, 'or')} = {MEANING_WORDS[key]}" for key, values in _meanings(event, patients).items()
        ]
        kind = "; ".join(meanings) or ("date of the competing event" if event.competes else "date of the event")
        unit = f" ({event.time_unit})" if event.time_unit else ""
        parts.append(f"{event.column}: {kind}" + (f"; at {event.time_column}{unit}" if event.time_column else ""))
    if match.start_column:
        until = f" to {match.last_contact_column}" if match.last_contact_column else ""
        parts.append(f"Follow-up from {match.start_column}{until}")
    if match.within:
        parts.append(f"Counted within {match.within}")
    return _sentences([*parts, *decisions(notes)])


def _meanings(event: EventMatch, patients: Patients) -> dict[Meaning, list[str]]:
    column = patients.table.find(event.column)
    levels = patients.levels(column) if column and column.kind != "date" else None
    values: dict[Meaning, list[str]] = {}
    if column and levels:
        meanings = settled_meanings(column, levels.levels, event, patients.notes())
        for value, meaning in zip(levels.levels, meanings, strict=True):
            values.setdefault(meaning or "none", []).append(value)
    if blank := event.meanings.get(BLANK):
        values.setdefault(blank, []).append("blank")
    return values


def decisions(notes: Notes) -> list[str]:
    """The questions that were answered. A unit's is already in the words on conversion."""
    return [
        f"Asked: {question.message} Answered: {choice.label}"
        for question, choice in notes.answered.items()
        if question.code != "unit"
    ]


def _sentences(parts: list[str]) -> str:
    return ". ".join(part.removesuffix(".") for part in parts)
