"""Leaving out each study, or group of studies, in turn: develop on the rest, and validate in each study left out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from ...core.arrays import Bools, Categories, Ints, Variables
from ...core.duration import Duration
from ...core.estimate import Estimate
from ...core.findings import InputError
from ...core.parallel import parallel_map
from ...core.progress import Progress
from ...core.words import counted, listed
from ...models.model import Model
from ...models.predict import fixed_baseline, predict
from ...stats.cells import HeldBaseline
from ..patients import Patients
from ..performance import Key
from ..scoring import Reading, Request, Scoring
from .completion import Completion, Selection
from .equation import as_model
from .fitting import fit_model
from .groups import StudyGroup, study_groups, within
from .options import DevelopOptions, StrategyOptions
from .terms import levels_present
from .trial import Trial, failed, try_studies


@dataclass(frozen=True, eq=False)
class Cycles:
    patients: Patients
    completion: Completion
    key: Key
    horizon: Duration | None
    options: DevelopOptions
    strategies: StrategyOptions
    request: Request

    def run(self, progress: Progress) -> list[Trial]:
        """One for each study, in order."""
        # The largest go first, so that no core is left alone with one of them at the end.
        by_size = sorted(study_groups(self.patients.studies), key=lambda group: -len(group.rows))
        done = parallel_map(lambda group: self._cycle(group, progress.silent()), by_size, progress)
        trials = {trial.cycle.study: trial for own in done for trial in own}
        return [trials[study.study] for study in self.patients.studies]

    def _cycle(self, group: StudyGroup, progress: Progress) -> list[Trial]:
        level, rows = self.request.options.level, group.rows
        others = np.delete(np.arange(len(self.patients)), rows)
        development, studies = self.patients[others], list(within(self.patients.studies, others))
        # Who is likelier to be lost was learnt from every study.
        development = replace(development, outcome=replace(development.outcome, loss_ratio=None))
        try:
            fitted = fit_model(
                development, studies, self.completion.of(others, progress), self.options, level, progress
            )
        except InputError as error:
            what = "group" if group.name else "study"
            return self._failed(group, f"Without this {what}, no model could be developed. {error.finding.message}")
        model = as_model(fitted, development, self.options, self.key.outcome, self.horizon)

        completed = self.completion.of(rows, progress)
        unseen, note = _unseen_levels(model, completed, len(rows), "group" if group.name else "study")
        if unseen.all():
            return self._failed(group, note)
        kept, learned = np.flatnonzero(~unseen), fitted.development
        assert isinstance(learned.average, Estimate)
        scoring = self._scoring(model, rows[kept], [Selection(each, kept) for each in completed])
        base = learned.average.value
        return try_studies(
            group, rows[kept], scoring, base, self.patients, learned, self.strategies, self.request, progress, note
        )

    def _scoring(self, model: Model, rows: Ints, completed: Sequence[Variables]) -> Scoring:
        outcome = self.patients.outcome
        scores = [predict(model, each, self.horizon, outcome.time_to_event).score for each in completed]
        baselines = []
        if outcome.time_to_event:
            days = outcome.positive_days[rows]
            held = (fixed_baseline(model, each, days) for each in completed)
            baselines = [HeldBaseline(each.log_hazard, each.index) for each in held if each]
        return Scoring(scores, (Reading(self.key),), baselines=baselines)

    def _failed(self, group: StudyGroup, note: str) -> list[Trial]:
        return [
            failed(each, group, self.key, self.patients, self.strategies, self.request, note) for each in group.studies
        ]


def _unseen_levels(model: Model, completed: Sequence[Variables], size: int, left_out: str) -> tuple[Bools, str]:
    """The patients with a level, measured or imputed, that the model lacks. They must not fall to the reference."""
    unseen, names = np.zeros(size, bool), dict[str, None]()
    for variable, each in product(model.variables, completed):
        if variable.levels and isinstance(values := each[variable.name], Categories):
            new = [level for level in levels_present(values) if level not in variable.levels]
            unseen |= np.isin(values.codes, [values.levels.index(level) for level in new])
            names |= dict.fromkeys(f"{variable.name} “{level}”" for level in new)
    note = (
        f"Only this {left_out} has {listed(names, most=5)}, so the model developed without it has no coefficient "
        f"for that: {counted(int(unseen.sum()), 'patient')} could not be validated."
    )
    return unseen, note if names else ""
