"""The intercept strategies for a published model: each study in turn stands for a new one."""

from dataclasses import dataclass

from ...core.parallel import parallel_map
from ...core.progress import Progress
from ..patients import Patients
from ..performance import Performance
from ..scoring import Request, Scoring
from .groups import StudyGroup, study_groups
from .intercepts import Scored, fit_intercepts, local_intercept
from .options import StrategyOptions
from .results import CrossValidation
from .trial import Trial, assess_trials, try_studies


@dataclass(frozen=True)
class Compared:
    performances: tuple[Performance, ...]
    cross_validation: CrossValidation


def compare_strategies(
    patients: Patients, scoring: Scoring, request: Request, options: StrategyOptions, progress: Progress
) -> Compared | None:
    """None where there are no studies, or where the score has no intercept to set."""
    studies, level = patients.studies, request.options.level
    if not studies or scoring.meaning in ("rank", "other_time"):
        return None
    scored = Scored.of(patients.outcome, scoring)
    own = [None if study.small else local_intercept(scored[study.rows], level) for study in studies]
    intercepts = fit_intercepts(scored, studies, own, level)

    def stand_in(group: StudyGroup) -> list[Trial]:
        others = intercepts.without([study.study for study in group.studies])
        own = scoring.of_patients(group.rows)
        return try_studies(group, group.rows, own, 0.0, patients, others, options, request, progress.silent())

    trials = [trial for done in parallel_map(stand_in, study_groups(studies), progress.part(0, 0.9)) for trial in done]
    cycles = {trial.cycle.study: trial.cycle for trial in trials}
    crossed = CrossValidation(
        key=scoring.readings[0].key.replace(variant="", evaluation=""),
        cycles=tuple(cycles[study.study] for study in studies),
        final=intercepts.without([]),
    )
    return Compared(assess_trials(trials, patients, options, request, progress.part(0.9, 1), listed=False), crossed)
