"""The sources that a command's options describe."""

from collections import Counter
from collections.abc import Sequence
from pathlib import PurePath

from ..core.duration import TimeUnit
from ..core.findings import refusal
from ..core.words import folded
from ..data.spec import TableSpec
from ..formula.evaluation import level_key
from ..models.model import Model
from .spec import EventMatch, Matching, Meaning, OutcomeMatch, Source


def sources_from_options(
    specs: Sequence[TableSpec],
    *,
    outcome: str,
    events: Sequence[str] = (),
    competing: Sequence[str] = (),
    no_event: Sequence[str] = (),
    time: str = "",
    time_unit: TimeUnit | None = None,
    start: str = "",
    study: str = "",
    models: Sequence[Model] = (),
) -> tuple[Source, ...]:
    """Several tables form one data set, in which each is a study. The outcome serves every model."""
    given: dict[Meaning, Sequence[str]] = {"event": events, "competing": competing, "none": no_event}
    meanings = {value: meaning for meaning, values in given.items() for value in values}
    if sum(len(set(map(level_key, values))) for values in given.values()) > len(set(map(level_key, meanings))):
        raise refusal("two-meanings", "One value of the outcome cannot have two meanings.", option="--event")
    if competing and not time:
        raise refusal("competing-needs-time", "A competing event needs the follow-up time.", option="--time")
    if start and not time:
        raise refusal("start-needs-time", "The start of follow-up needs its end.", option="--time")
    risks = ((model.name, "--risk") for model in models if model.form == "risk")
    for other, option in ((time, "--time"), (study, "--study"), *risks):
        if other and folded(other) == folded(outcome):
            raise refusal("outcome-twice", f'"{other}" is the outcome, so another column is needed.', option=option)
    if len(set(specs)) < len(specs):
        raise refusal("same-file-twice", "One file is given twice, which would count its patients twice.")
    event = EventMatch(column=outcome, meanings=meanings, time_column=time, time_unit=time_unit)
    serves = tuple(dict.fromkeys(model.outcome for model in models if model.outcome))
    matching = Matching(outcomes=(OutcomeMatch(name=outcome, events=(event,), serves=serves, start_column=start),))
    names = _names(specs)
    dataset = names[0] if len(names) == 1 else "All files"
    return tuple(
        Source(name=name, dataset=dataset, table=spec, study_column=study, matching=matching)
        for name, spec in zip(names, specs, strict=True)
    )


def _names(specs: Sequence[TableSpec]) -> list[str]:
    short = [spec.sheet or PurePath(spec.file_name).stem for spec in specs]
    counts = Counter(name.casefold() for name in short)
    return [name if counts[name.casefold()] == 1 else spec.name for name, spec in zip(short, specs, strict=True)]
