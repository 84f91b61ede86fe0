"""Changes to the matching. Each takes the plan's sources and gives new ones.

A click can arrive just after Undo has taken its source away. A change to a source that is not there changes nothing.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeAlias

from ..core.findings import InputError
from ..core.words import folded
from ..data.table import Table
from ..formula.language import parse
from .check import Cell
from .spec import EventMatch, Matching, OutcomeMatch, Source, VariableMatch

Sources: TypeAlias = tuple[Source, ...]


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


def reused(origin: Source, target: Source, table: Table, *, overwrite: bool = False) -> Source:
    """With all of `origin`'s matching that the target's table has the columns for.

    What was not collected in one file may well be in another, so that is not carried over.
    """

    def has(*names: str) -> bool:
        return all(table.find(name) for name in names if name)

    matching, spec = target.matching, target.table
    for outcome in origin.matching.outcomes:
        names = (name for event in outcome.events for name in (event.column, event.time_column))
        free = overwrite or not target.matching.outcome(outcome.name)
        if free and outcome.collected and has(*names, outcome.start_column, outcome.last_contact_column):
            matching = matching.with_outcome(outcome)
    for match in origin.matching.variables:
        columns = (match.column, match.on_date, *(flag.column for flag in match.flags), *_columns_in(match.formula))
        free = overwrite or not target.matching.variable(match.name, match.model)
        if free and match.how not in ("absent", "fixed") and not match.proxy and has(*columns):
            matching = matching.with_variable(match)
    rules = (rule for rule in origin.matching.filters if rule not in matching.filters)
    # A rule is copied even without its columns: dropping it unseen would let ineligible patients in.
    matching = matching.replace(filters=(*matching.filters, *rules))
    for column in (column for column in origin.table.columns if has(column.name)):
        for code in column.missing:
            spec = spec.with_missing(column.name, code)
    return target.replace(matching=matching, table=spec)


def _columns_in(formula: str) -> tuple[str, ...]:
    try:
        return parse(formula).variables if formula else ()
    except InputError:
        return ()
