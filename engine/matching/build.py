"""From the matched sources of one data set to its cohort."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from ..core.arrays import Bools, Categories, Values
from ..core.findings import Answers, Finding, raise_if_blocked, refusal
from ..core.progress import Progress
from ..core.words import folded, quoted
from ..data.table import Table
from ..models.model import Model
from .cohort import Cohort, Needs
from .dataset import DataSet, needs_of
from .levels import as_levels, few_levels, joined
from .merging import Derivation, Merger, deriving
from .needs import Need
from .outcome import UNKNOWN
from .outcome_choice import outcome_called
from .spec import Source, Subgrouping, VariableMatch
from .stacked import imputations_in, split_copies
from .steps import Band, Reading, band_names
from .variable import all_missing

MOST_SUBGROUPS = 20
# No model can have this name.
AUXILIARY = " auxiliary"


def build_cohort(
    sources: Sequence[Source],
    tables: Sequence[Table],
    models: Sequence[Model],
    outcome: str,
    subgroups: Sequence[Subgrouping],
    answers: Answers,
    progress: Progress,
    *,
    predictors: Sequence[str] = (),
    auxiliary: Sequence[str] = (),
) -> Cohort:
    """Raises `InputError` at the first open question. An empty `outcome` is the data set's first.

    `predictors` are taken as they are, with no model, and stand in `needs` under the name "". So are `auxiliary`
    columns, which only inform the imputation, under `AUXILIARY`.
    """
    name = outcome_called(sources, outcome) or outcome
    needs = {model.name: needs_of(model, sources) for model in models}
    if predictors:
        needs[""] = tuple(Need(predictor) for predictor in predictors)
    used = {folded(need.name) for own in needs.values() for need in own}
    needs[AUXILIARY] = tuple(Need(column) for column in auxiliary if folded(column) not in used)
    for need in needs[AUXILIARY]:
        sources = _absent_where_lacking(need.name, sources, tables)
    data = DataSet(sources, tables, answers, developing=bool(predictors))
    distinct = list(dict.fromkeys(need for own in needs.values() for need in own))
    findings = list(dict.fromkeys(_shared_findings(data, name)))
    by_name = {model.name: model for model in models}
    own_findings = {
        model: tuple(dict.fromkeys(_model_findings(data, name, by_name.get(model), needs[model], part)))
        for model, part in progress.each(list(needs))
    }
    raise_if_blocked(chain(findings, *own_findings.values()))

    # Merged as if they were further sources, the files' own imputations share one set of levels and derivations.
    copies = [data, *map(data.imputation, range(imputations_in(data.patients)))]
    merger = Merger([len(patients) for each in copies for patients in each.patients])
    derivations = {
        need: merger.add([reading for each in copies for reading in _readings(each, need, name)]) for need in distinct
    }
    variables, stacked = split_copies(merger.finish(), len(copies) - 1)
    outcomes = [found.outcome for found in data.outcome(name) if found.outcome]
    status = np.concatenate([each.status for each in outcomes])
    known = status != UNKNOWN
    if not known.any():
        raise refusal("no-outcomes", f"{data.name}: no patient's outcome is known.", subject=data.name)
    timed = any(each.days is not None for each in outcomes)
    days = [np.zeros(len(each.status)) if each.days is None else each.days for each in outcomes]
    progress.report(1)
    return Cohort(
        dataset=data.name,
        outcome=name,
        study=_studies(data, known),
        status=status[known],
        days=np.concatenate(days)[known] if timed else None,
        variables={name: _kept(values, known) for name, values in variables.items()},
        needs={model: _needs(data, own, derivations, own_findings[model]) for model, own in needs.items()},
        subgroups={
            rule.variable: groups[known] for rule in subgroups if (groups := _subgroups(data, rule, distinct, findings))
        },
        exclusions=tuple(
            exclusion
            for patients, each in zip(data.patients, outcomes, strict=True)
            for exclusion in (
                *patients.exclusions,
                *(
                    left.replace(unknown_outcome=True)
                    for reason, rows in each.unknown.items()
                    for left in patients.count_by_study(rows, reason)
                ),
            )
        ),
        findings=tuple(findings),
        within=next((each.within for each in outcomes if each.within), None),
        stacked=tuple({name: _kept(values, known) for name, values in each.items()} for each in stacked),
    )


def _absent_where_lacking(column: str, sources: Sequence[Source], tables: Sequence[Table]) -> list[Source]:
    """An auxiliary column is of use even if only some of the files have it."""
    if not any(table.find(column) for table in tables):
        message = f"{sources[0].dataset} has no column called {quoted(column)} to help with the imputation."
        raise refusal("no-auxiliary", message, subject=column, option="--auxiliary")
    absent = VariableMatch(name=column, how="absent")
    return [
        source if table.find(column) else source.replace(matching=source.matching.with_variable(absent))
        for source, table in zip(sources, tables, strict=True)
    ]


def _shared_findings(data: DataSet, outcome: str) -> Iterator[Finding]:
    for patients in data.patients:
        raise_if_blocked(own := (*patients.table_notes.findings, *patients.filter_notes.findings))
        yield from own
    for found in data.outcome(outcome):
        yield from found.notes.findings


def _model_findings(
    data: DataSet, outcome: str, model: Model | None, needs: Sequence[Need], progress: Progress
) -> Iterator[Finding]:
    for notes in data.follow_up_notes(model, outcome) if model else ():
        yield from notes.findings
    for need, _ in progress.each(needs):
        for matched in data.variable(need, outcome):
            yield from matched.findings


def _readings(data: DataSet, need: Need, outcome: str) -> list[Reading | None]:
    found = data.variable(need, outcome)
    raise_if_blocked(finding for matched in found if matched.reading is None for finding in matched.findings)
    readings = [matched.reading for matched in found]
    if any(readings):
        return readings
    return [Reading(need.name, all_missing(need, len(patients)), need.key) for patients in data.patients]


def _kept(values: Values, known: Bools) -> Values:
    return values if known.all() else values[known]


def _studies(data: DataSet, known: Bools) -> Categories:
    """In the order of the sources, without those that have nobody left."""
    starts = np.cumsum([0, *(len(patients.study.levels) for patients in data.patients)])
    codes = np.concatenate(
        [patients.study.codes + start for patients, start in zip(data.patients, starts, strict=False)]
    )
    labels = [level for patients in data.patients for level in patients.study.levels]
    present = np.bincount(codes[known], minlength=len(labels)) > 0
    renumbered = (np.cumsum(present) - 1).astype(np.int32)
    return Categories(renumbered[codes[known]], tuple(labels[at] for at in np.flatnonzero(present)))


def _needs(
    data: DataSet, needs: Sequence[Need], derivations: dict[Need, Derivation], findings: tuple[Finding, ...]
) -> Needs:
    of_the_files = (note for patients in data.patients for note in patients.table.footnotes)
    of_the_variables = (note for need in needs for each in data.variable(need) for note in each.footnotes)
    absent = {
        need.name: [own for own, each in zip(data.patients, data.variable(need), strict=True) if each.absent]
        for need in needs
    }
    return Needs(
        findings=findings,
        sources=tuple(dict.fromkeys(name for need in needs for name in derivations[need].sources)),
        derive=deriving({need.name: derivations[need] for need in needs}),
        footnotes=tuple(dict.fromkeys(chain(of_the_files, of_the_variables))),
        not_collected={
            name: tuple(study for own in files for study in own.study.levels) for name, files in absent.items() if files
        },
    )


def _subgroups(data: DataSet, rule: Subgrouping, needs: Sequence[Need], findings: list[Finding]) -> Categories | None:
    """Patients with no value are in no subgroup."""
    need = next((need for need in needs if folded(need.name) == folded(rule.variable)), Need(rule.variable))
    found, name = data.variable(need), quoted(rule.variable)
    for matched, patients in zip(found, data.patients, strict=True):
        if matched.absent or (matched.match.how == "column" and not matched.match.column):
            message = f"{patients.source.name}: there is no {name}, so its patients are in none of those subgroups."
            findings.append(Finding(code="no-subgroup", severity="warning", message=message, subject=rule.variable))
        else:
            raise_if_blocked(matched.findings)
    if not any(matched.reading for matched in found):
        return None
    values = joined(
        [
            matched.reading.values if matched.reading else np.full(len(patients), np.nan)
            for matched, patients in zip(found, data.patients, strict=True)
        ]
    )
    if rule.cuts and not isinstance(values, Categories):
        cuts = tuple(sorted(set(rule.cuts)))
        values = Band(cuts, band_names(cuts), band_names(cuts))(values)
        assert isinstance(values, Categories)
        return values
    if few_levels(values, MOST_SUBGROUPS) is None:
        message = f"{name} has over {MOST_SUBGROUPS} different values. Give the cut-offs that split it into subgroups."
        raise refusal("too-many-subgroups", message, subject=rule.variable)
    return as_levels(values)
