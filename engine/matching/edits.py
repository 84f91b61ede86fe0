"""Changes to the matching. Each takes the plan's sources and gives new ones.

A click can arrive just after Undo has taken its source away. A change to a source that is not there changes nothing.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeAlias

from ..core.findings import Answers, InputError
from ..core.frozen import Frozen
from ..core.words import folded
from ..data.table import Column, Table
from ..formula.language import parse, quote_name, quote_text
from .check import Cell
from .spec import EventMatch, Filter, Matching, OutcomeMatch, Source, VariableMatch
from .vocabulary import concept_of, essence

Sources: TypeAlias = tuple[Source, ...]

_ON_CODING = (
    *("event-code", "other-statuses", "blank-status", "blank-date", "blank-flag", "one-or-two", "which-sex"),
    *("item-values", "unmatched-level", "risk-scale", "risk-or-survival"),
)


def with_matching(sources: Sequence[Source], name: str, change: Callable[[Matching], Matching]) -> Sources:
    return tuple(each.replace(matching=change(each.matching)) if each.name == name else each for each in sources)


def with_variable(sources: Sequence[Source], name: str, match: VariableMatch) -> Sources:
    return with_matching(sources, name, lambda matching: matching.with_variable(match))


def without_own_match(sources: Sequence[Source], variable: str, model: str) -> Sources:
    """The model goes back to sharing the variable with the others."""
    return tuple(each.replace(matching=each.matching.without_variable(variable, model)) for each in sources)


def new_outcome(cell: Cell, *events: EventMatch) -> OutcomeMatch:
    """Named as in the data set's other sources, or as the models name it, or after its column."""
    name = cell.outcome_name or cell.row.wanted or (events[0].column if events else "Outcome")
    return OutcomeMatch(name=name, events=events, serves=(cell.row.wanted,) if cell.row.wanted else ())


def with_outcome(sources: Sequence[Source], name: str, outcome: OutcomeMatch, replacing: str = "") -> Sources:
    """A new name is taken up by the data set's other sources too."""
    dataset = next((each.dataset for each in sources if each.name == name), None)
    changed = []
    for source in sources:
        old = source.matching.outcome(replacing) if source.dataset == dataset else None
        new = outcome if source.name == name else old.replace(name=outcome.name) if old else None
        changed.append(source.replace(matching=source.matching.with_outcome(new, replacing)) if new else source)
    return tuple(changed)


def with_same_outcome(sources: Sequence[Source], cell: Cell, other: OutcomeMatch) -> Sources:
    """The cell's row takes an outcome that its source already has."""
    wanted, own = cell.row.wanted, cell.source.name
    siblings = (each for each in sources if each.dataset == cell.source.dataset and each.name != own)
    shared = any(each.matching.outcome(other.name) for each in siblings)
    if cell.outcome_name and not cell.source.matching.outcome(cell.outcome_name) and not shared:
        renamed = other.replace(name=cell.outcome_name)
        return with_matching(sources, own, lambda matching: matching.with_outcome(renamed, other.name))

    def serving(outcome: OutcomeMatch) -> OutcomeMatch:
        rest = tuple(each for each in outcome.serves if folded(each) != folded(wanted))
        chosen = wanted and folded(outcome.name) == folded(other.name)
        return outcome.replace(serves=(*rest, wanted) if chosen else rest)

    def changed(matching: Matching) -> Matching:
        kept = [serving(each) for each in matching.outcomes if not wanted or folded(each.name) != folded(wanted)]
        # A model that names no outcome takes the first.
        kept.sort(key=lambda each: not wanted and folded(each.name) != folded(other.name))
        return matching.replace(outcomes=tuple(kept))

    return tuple(
        each.replace(matching=changed(each.matching)) if each.dataset == cell.source.dataset else each
        for each in sources
    )


def with_matches(sources: Sequence[Source], matches: Iterable[tuple[str, VariableMatch | OutcomeMatch]]) -> Sources:
    """Each match with the name of its source. Two rows may share a variable, and then keep both their recodings."""
    matchings = {source.name: source.matching for source in sources}
    for name, match in matches:
        if name not in matchings:
            continue
        if isinstance(match, OutcomeMatch):
            matchings[name] = matchings[name].with_outcome(match)
            continue
        before = matchings[name].variable(match.name, match.model)
        if before and (before.model, before.how, before.column) == (match.model, match.how, match.column):
            for recoding in (each for each in before.recodings if not match.recoding_for(each.levels)):
                match = match.with_recoding(recoding)
        matchings[name] = matchings[name].with_variable(match)
    return tuple(source.replace(matching=matchings[source.name]) for source in sources)


def not_collected(cell: Cell) -> VariableMatch | OutcomeMatch:
    if cell.variable:
        return VariableMatch(name=cell.variable.need.name, model=cell.variable.need.model, how="absent")
    return new_outcome(cell).replace(collected=False)


def leaving_out(sources: Sequence[Source], name: str, column: Column, value: str) -> Sources:
    """With an eligibility rule against the patients who have this value. Those who have none stay."""
    written, subject = value if column.kind == "number" else quote_text(value), quote_name(column.name)
    rule = Filter(formula=f"IF(ISBLANK({subject}), 1, {subject} <> {written})", label=f"{column.name} is not {value}")
    return with_matching(sources, name, lambda old: old.replace(filters=tuple(dict.fromkeys((*old.filters, rule)))))


def reused(origin: Source, target: Source, table: Table, *, overwrite: bool = False) -> Source:
    """With all of `origin`'s matching that the target's table has the columns for.

    What was not collected there is not collected here either, unless a column here is named for it.
    """

    def has(*names: str) -> bool:
        return all(table.find(name) for name in names if name)

    def is_named(*names: str) -> bool:
        meanings = {concept_of(name) or essence(name) for name in names}
        return any((concept_of(each.name, each.label) or essence(each.name)) in meanings for each in table.columns)

    def is_free(own: Frozen | None, other: Frozen) -> bool:
        return (
            overwrite or own is None or _is_start_of(*(each.model_dump(exclude_defaults=True) for each in (own, other)))
        )

    matching, spec = target.matching, target.table
    for outcome in origin.matching.outcomes:
        names = (name for event in outcome.events for name in (event.column, event.time_column))
        suits = has(*names, outcome.start_column, outcome.last_contact_column)
        if is_free(target.matching.outcome(outcome.name), outcome) and (
            suits if outcome.collected else not is_named(outcome.name)
        ):
            matching = matching.with_outcome(outcome)
    for match in origin.matching.variables:
        columns = (match.column, match.on_date, *(flag.column for flag in match.flags), *_columns_in(match.formula))
        is_lacking = match.how in ("absent", "fixed") or match.proxy
        own = target.matching.variable(match.name, match.model)
        if is_free(own, match) and has(*columns) and not (is_lacking and is_named(match.name)):
            matching = matching.with_variable(match)
    rules = (rule for rule in origin.matching.filters if rule not in matching.filters)
    # A rule is copied even without its columns: dropping it unseen would let ineligible patients in.
    matching = matching.replace(filters=(*matching.filters, *rules))
    for column in (column for column in origin.table.columns if has(column.name)):
        for code in column.missing:
            spec = spec.with_missing(column.name, code)
    return target.replace(matching=matching, table=spec)


def _is_start_of(own: object, other: object) -> bool:
    """Whether a half-answered match says nothing that the other does not."""
    if isinstance(own, dict) and isinstance(other, dict):
        return all(value == "" or (key in other and _is_start_of(value, other[key])) for key, value in own.items())
    if isinstance(own, tuple) and isinstance(other, tuple):
        return len(own) <= len(other) and all(map(_is_start_of, own, other))
    return own == other


def reused_answers(answers: Answers, origin: str, target: str) -> dict[str, str]:
    """Those on how a column is coded, for the source of the other name."""
    own = ((code, key.removeprefix(f"{code}:{origin}/"), key) for key in answers for code in _ON_CODING)
    return {f"{code}:{target}/{about}": answers[key] for code, about, key in own if about != key}


def _columns_in(formula: str) -> tuple[str, ...]:
    try:
        return parse(formula).variables if formula else ()
    except InputError:
        return ()
