"""Validating every pair that passed screening. One failing pair never stops the rest."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..core.arrays import Variables
from ..core.error_log import log_error
from ..core.findings import Finding, InputError
from ..core.parallel import prepare_process, worker_count
from ..core.processes import process_map
from ..core.progress import Cancelled, Progress
from ..data.table import Table
from ..imputation.chained import impute
from ..matching.build import build_cohort
from ..matching.cohort import Cohort
from ..matching.outcome_choice import outcomes_for
from ..matching.spec import Source, by_dataset
from ..models.model import Model
from .blanks import blank_indicators
from .comparison import compare
from .horizon import followed_to, times_of
from .performance import Key
from .plan import Plan
from .results import Comparison, Failure
from .review.results import Pair
from .selection import Scored, score_patients
from .validate import Validated, validate

# Processes take about a second to start, and each holds a copy of the tables.
_FEWEST_PAIRS_FOR_PROCESSES = 6
_MOST_CELLS_FOR_PROCESSES = 10_000_000


@dataclass(frozen=True)
class _Batch:
    """The models that share a cohort: one outcome in one data set."""

    key: Key
    sources: Sequence[Source]
    tables: Sequence[Table]
    models: list[Model]


@dataclass(frozen=True)
class _Step:
    batch: int
    model: int | None
    """None compares the batch's models."""


def validate_pairs(
    plan: Plan, tables: Sequence[Table], pairs: Sequence[Pair], progress: Progress
) -> list[Validated | Comparison | Failure]:
    """Where there is only one pair, its failure is raised."""
    batches, steps = _batches(plan, tables, pairs), []
    for place, batch in enumerate(batches):
        steps += [_Step(place, model) for model in range(len(batch.models))]
        steps += [_Step(place, None)] * (len(batch.models) > 1)
    work, count = _Worker(plan, batches, alone=len(pairs) == 1), sum(len(batch.models) for batch in batches)
    many = count >= _FEWEST_PAIRS_FOR_PROCESSES and plan.options.resamples and worker_count(count) > 1
    if many and sum(len(table) * len(table.columns) for table in tables) <= _MOST_CELLS_FOR_PROCESSES:
        done = process_map(work, steps, progress.part(0, 1, f"Validating {count} pairs of a model and a data set"))
    else:
        done = [work(step, part) for step, part in progress.each(steps)]
    return [each for step in done for each in step]


def _batches(plan: Plan, tables: Sequence[Table], pairs: Sequence[Pair]) -> list[_Batch]:
    included = {(pair.model, pair.dataset) for pair in pairs if pair.state == "included"}
    batches: dict[Key, _Batch] = {}
    for dataset, sources in by_dataset(plan.sources).items():
        own = [table for source, table in zip(plan.sources, tables, strict=True) if source in sources]
        outcomes = outcomes_for(sources, plan.models)
        for model in (model for model in plan.models if (model.name, dataset) in included):
            key = Key(dataset=dataset, outcome=outcomes[model.name] or "")
            batches.setdefault(key, _Batch(key, sources, own, [])).models.append(model)
    return list(batches.values())


class _Worker:
    def __init__(self, plan: Plan, batches: Sequence[_Batch], *, alone: bool) -> None:
        self._plan, self._batches, self._alone = plan, batches, alone
        self._latest: _Scorer | None = None

    def __call__(self, step: _Step, progress: Progress) -> Sequence[Validated | Comparison | Failure]:
        prepare_process()
        batch = self._batches[step.batch]
        if step.model is None:
            return self._compare(batch, progress)
        model = batch.models[step.model]
        try:
            scorer = self._scorer(batch, progress)
            scored, cohort = scorer.score(model, progress.part(0, 0.2, f"Scoring the patients of {batch.key.dataset}"))
            return [validate(scored, cohort, self._plan, progress.part(0.2, 1))]
        except Exception as error:
            if self._alone or isinstance(error, Cancelled):
                raise
            return [Failure(key=batch.key.replace(model=model.name), finding=_finding(error))]

    def _compare(self, batch: _Batch, progress: Progress) -> Sequence[Comparison]:
        scored = []
        for model, part in progress.part(0, 0.2, "Comparing the models").each(batch.models):
            try:
                scored.append(self._scorer(batch, part).score(model, part)[0])
            except Cancelled:
                raise
            except Exception:
                continue  # The model's own step has reported it.
        return compare(scored, batch.key, self._plan.options, progress.part(0.2, 1))

    def _scorer(self, batch: _Batch, progress: Progress) -> "_Scorer":
        """Steps come in order, so only the latest cohort is kept."""
        if self._latest is None or self._latest.batch is not batch:
            self._latest = None
            self._latest = _Scorer(batch, self._plan, progress.silent())
        return self._latest


def _finding(error: Exception) -> Finding:
    if isinstance(error, InputError):
        return error.finding
    log_error(error)
    message = "The analysis met an unexpected error. The log has the details, and no patient data."
    return Finding(code="unexpected-error", severity="error", message=message)


class _Scorer:
    """Imputes a cohort once for each horizon, for all the models that need it."""

    def __init__(self, batch: _Batch, plan: Plan, progress: Progress) -> None:
        self.batch, self._plan, options = batch, plan, plan.options
        self._cohort = build_cohort(
            batch.sources,
            batch.tables,
            batch.models,
            batch.key.outcome,
            options.subgroups,
            plan.answers,
            progress,
            auxiliary=options.auxiliary if options.missing == "impute" else (),
        )
        self._completed: dict[float | None, Sequence[Variables]] = {}

    def score(self, model: Model, progress: Progress) -> tuple[Scored, Cohort]:
        options, answers = self._plan.options, self._plan.answers
        times = times_of(model, self._cohort, options, answers)
        cohort = followed_to(self._cohort, times.window, answers)
        days = times.window.days if times.window and cohort.days is not None else None

        def imputations() -> Sequence[Variables]:
            if days not in self._completed:
                blanks = {
                    name: each for one in self.batch.models for name, each in blank_indicators(one, cohort).items()
                }
                informed = replace(cohort, variables={**cohort.variables, **blanks})
                imputing = progress.part(0, 0.9, f"Imputing missing values in {cohort.dataset}")
                names = list(informed.variables)
                self._completed[days] = impute(informed, names, days, options.imputations, options.seed, imputing)
            return self._completed[days]

        return score_patients(model, cohort, times, imputations, options, progress), cohort
