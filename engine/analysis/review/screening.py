"""Which pairs of a model and a data set go on to be validated, and where and why the others fall out."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...core.duration import ROUNDING
from ...core.findings import Finding, InputError, refusal
from ...core.progress import Progress
from ...core.words import folded, listed
from ...data.store import TableStore
from ...data.table import Table
from ...matching.check import MatchCheck, PairCheck, check_matching
from ...matching.spec import Source, by_dataset
from ...matching.timing import other_horizon_answer
from ...models.model import Model
from ...models.predict import check_horizon
from ..plan import Plan
from ..selection import MOST_MISSING
from .options import Judgement, ReviewOptions
from .relatedness import relatedness, same_condition
from .results import Pair, Step


@dataclass(frozen=True)
class Readable:
    """The sources of the data sets whose every file could be read, and their tables."""

    sources: tuple[Source, ...]
    tables: tuple[Table, ...]
    unreadable: dict[str, Finding]
    """By data set."""


def read_data(plan: Plan, store: TableStore, progress: Progress) -> Readable:
    """A file that cannot be read costs only its own data set. Where that leaves none, its problem is raised."""
    tables, unreadable = {}, dict[str, Finding]()
    for source, part in progress.each(plan.sources):
        try:
            tables[source.name] = store.load(source.table, plan.answers, part)
        except InputError as error:
            unreadable.setdefault(source.dataset, error.finding)
    sources = tuple(source for source in plan.sources if source.dataset not in unreadable)
    if unreadable and not sources:
        raise InputError(next(iter(unreadable.values())))
    return Readable(sources, tuple(tables[source.name] for source in sources), unreadable)


def screen(plan: Plan, tables: TableStore, progress: Progress) -> tuple[Pair, ...]:
    """Every pair. Where none goes on, the first pair's problem is raised."""
    pairs = _screened(plan, tables, progress)
    if pairs and not any(pair.state == "included" for pair in pairs):
        # The pair that came closest says most about what to mend.
        order: list[Step | None] = ["review", "missing", "variables", "outcome", "condition"]
        raise _error(min(pairs, key=lambda pair: (pair.state != "unsettled", order.index(pair.step))))
    return pairs


def require_settled(plan: Plan, tables: TableStore, progress: Progress, *, every_pair: bool = False) -> None:
    """For commands, which refuse where the window would ask. With `every_pair`, an exclusion is refused too."""
    for pair in _screened(plan, tables, progress):
        if pair.state == "unsettled" or (every_pair and pair.state == "excluded"):
            raise _error(pair)


def check_data(plan: Plan, tables: TableStore, progress: Progress) -> tuple[Pair, ...]:
    """The steps that need the data. They do not depend on `plan.review`."""
    data, datasets = read_data(plan, tables, progress.part(0, 0.5)), by_dataset(plan.sources)
    matching = check_matching(data.sources, data.tables, plan.models, plan.answers, progress.part(0.5, 0.8))
    return tuple(
        _unsettled(Pair(model=model.name, dataset=dataset), "outcome", data.unreadable[dataset])
        if dataset in data.unreadable
        else _checked(plan, model, dataset, matching)
        for model, _ in progress.part(0.8, 1).each(plan.models)
        for dataset in datasets
    )


def apply_review(plan: Plan, checked: Sequence[Pair]) -> tuple[Pair, ...]:
    """The steps that need only the reviewer's word, laid over those of `check_data`."""
    conditions = {model.name: model.condition for model in plan.models}
    judgements = {(each.model, each.dataset): each for each in plan.review.judgements}
    return tuple(
        _reviewed(pair, conditions[pair.model], judgements.get((pair.model, pair.dataset)), plan.review)
        for pair in checked
    )


def _screened(plan: Plan, tables: TableStore, progress: Progress) -> tuple[Pair, ...]:
    pairs = [(model.name, dataset) for model in plan.models for dataset in by_dataset(plan.sources)]
    if len(pairs) < 2:
        # There is nothing to choose between, and the analysis itself will name any problem.
        return tuple(Pair(model=model, dataset=dataset) for model, dataset in pairs)
    return apply_review(plan, check_data(plan, tables, progress))


def _error(pair: Pair) -> InputError:
    if pair.finding:
        return InputError(pair.finding)
    return refusal("screened-out", f"{pair.model} cannot be validated in {pair.dataset}. {pair.reason}")


def _checked(plan: Plan, model: Model, dataset: str, matching: MatchCheck) -> Pair:
    """An exclusion comes before an open question, since no answer would change it."""
    check = matching.pair(model.name, dataset)
    pair = Pair(model=model.name, dataset=dataset)
    if reason := _outcome_problem(plan, model, check):
        return _excluded(pair, "outcome", reason)
    if check.not_collected:
        return _excluded(pair, "variables", f"Not collected: {listed(check.not_collected)}.")
    if check.findings:
        outcomes = matching.datasets[dataset].outcome(check.outcome)
        return _unsettled(pair, "variables" if all(each.outcome for each in outcomes) else "outcome", check.findings[0])
    if reason := _missing_problem(plan, model, check):
        return _excluded(pair, "missing", reason)
    return pair


def _outcome_problem(plan: Plan, model: Model, check: PairCheck) -> str:
    if not check.outcome_collected:
        return f"The outcome was not collected: {check.outcome}."
    horizon = plan.options.horizon or model.horizon
    if horizon is None:
        return ""
    try:
        check_horizon(model, horizon)
    except InputError as error:
        if not (
            model.horizon
            and (horizon.is_about(model.horizon) or other_horizon_answer(plan.answers, horizon, model.horizon))
        ):
            return error.finding.message
    longest = check.longest_follow_up_days
    if longest is not None and longest < (1 - ROUNDING) * horizon.days:
        return (
            f"Follow-up ends before the horizon of {horizon}"
            + f" ({horizon.days:,g} days)" * (horizon.unit != "days")
            + "."
        )
    return ""


def _missing_problem(plan: Plan, model: Model, check: PairCheck) -> str:
    """A pair goes on if any one study can be used. Only scoring can tell whose blanks in an optional variable count."""
    normal = set(map(folded, plan.options.normal_values))
    excused = {
        each.title for each in model.variables if each in model.optional_variables or folded(each.name) in normal
    }
    over = {
        name: {study for study, share in shares.items() if share > MOST_MISSING}
        for name, shares in check.missing.items()
        if name not in excused
    }
    studies = {study for shares in check.missing.values() for study in shares}
    if not studies or studies - set().union(*over.values()):
        return ""
    if len(studies) > 1:
        return f"Every study lacks over half the values of {listed((name for name in over if over[name]), 'or')}."
    shares = (f"{name} ({100 * max(check.missing[name].values()):.3g}%)" for name in over if over[name])
    return f"Missing in over half of the patients: {listed(shares)}."


def _reviewed(pair: Pair, condition: str, judgement: Judgement | None, options: ReviewOptions) -> Pair:
    if judgement and judgement.matches:
        pair = pair.replace(relatedness=relatedness(options.rubric, judgement.matches))
    if not same_condition(condition, own := options.conditions.get(pair.dataset, "")):
        return _excluded(pair, "condition", f"The model is for {condition}, and the data set is of {own}.")
    if pair.state == "excluded":
        return pair
    decision = judgement.decision if judgement else ""
    if judgement and decision == "reject":
        return _excluded(pair, "review", f"Rejected: {judgement.comment}" if judgement.comment else "Rejected.")
    if pair.relatedness == "unrelated":
        return _excluded(pair, "review", "The data set does not match the derivation cohort on the rubric's core.")
    if options.accepted_only and not decision and pair.state == "included":
        return _excluded(pair, "review", "Not yet accepted.")
    return pair


def _unsettled(pair: Pair, step: Step, finding: Finding) -> Pair:
    return pair.replace(state="unsettled", step=step, reason=finding.message, finding=finding)


def _excluded(pair: Pair, step: Step, reason: str) -> Pair:
    return pair.replace(state="excluded", step=step, reason=reason, finding=None)
