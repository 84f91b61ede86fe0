"""The one road from a plan to its results."""

from collections.abc import Sequence

from .. import __version__
from ..core.findings import InputError, refusal
from ..core.parallel import prepare_process
from ..core.progress import Progress
from ..data.store import TableStore
from ..data.table import Fingerprint, Table
from ..matching.check import check_matching
from ..matching.normal import normal_value_problem
from .batches import validate_pairs
from .develop.run import develop
from .plan import Plan
from .pooling.run import pool_sheets, pool_validations
from .results import Comparison, Failure, Results
from .review.screening import Readable, read_data, screen
from .review.summary import summarise
from .validate import Validated
from .withholding import withheld


def run(plan: Plan, progress: Progress, tables: TableStore | None = None) -> Results:
    """Raises `InputError` for what the user can mend, and `Cancelled`. Passing `tables` saves reading files again."""
    prepare_process()
    options, tables = plan.options, tables or TableStore()
    with progress.watching():
        if plan.job == "pool":
            pooling = pool_sheets(plan.summaries, plan.answers, plan.pooling, options.level, options.seed, progress)
            return Results(plan=plan, version=__version__, fingerprints=pooling.fingerprints, pooling=pooling)
        if not plan.sources:
            raise refusal("no-data", "Add a file of patients first.")
        stage = progress.stages(read=1, analyse=18, pool=1)
        data = read_data(plan, tables, stage("read", "Reading the data"))
        analyse = _develop if plan.job == "develop" else _validate
        results = withheld(analyse(plan, tables, data, stage("analyse", "Matching")))
        pooling_progress = stage("pool", "Pooling the studies")
        pooled = pool_validations(results.validations, plan.pooling, options.level, options.seed, pooling_progress)
        progress.report(1)
        return results.replace(pooling=pooled, fingerprints=_fingerprints(data.tables))


def _fingerprints(tables: Sequence[Table]) -> tuple[Fingerprint, ...]:
    return tuple(dict.fromkeys(fingerprint for table in tables for fingerprint in table.fingerprints))


def _develop(plan: Plan, store: TableStore, _: Readable, progress: Progress) -> Results:
    developed = develop(plan, store, progress)
    return Results(
        plan=plan,
        version=__version__,
        matching=developed.matching,
        validations=(developed.validation,),
        cross_validations=(developed.cross_validation,),
    )


def _validate(plan: Plan, store: TableStore, data: Readable, progress: Progress) -> Results:
    if not plan.models:
        raise refusal("no-model", "Add a model, or pick a column of ready-made risks.")
    if problem := normal_value_problem(plan.models, plan.options.normal_values):
        raise refusal("bad-normal-value", problem, option="--normal")
    stage = progress.stages(screen=1, validate=30, record=1)
    pairs = screen(plan, store, stage("screen", "Checking the matching"))
    done = validate_pairs(plan.replace(sources=data.sources), data.tables, pairs, stage("validate", "Validating"))
    validated = [each for each in done if isinstance(each, Validated)]
    failures = tuple(each for each in done if isinstance(each, Failure))
    # A question that only the analysis can put, as on a visit window, is put now.
    asked = [failure for failure in failures if failure.finding.severity == "question"]
    if asked or not validated:
        raise InputError((asked or failures)[0].finding)
    validations = tuple(each.validation for each in validated)
    used = {validation.key.model for validation in validations}
    models = [model for model in plan.models if model.name in used]
    matching = check_matching(data.sources, data.tables, models, plan.answers, stage("record", "Finishing"))
    return Results(
        plan=plan,
        version=__version__,
        matching=matching.records(),
        validations=validations,
        failures=failures,
        comparisons=tuple(each for each in done if isinstance(each, Comparison)),
        cross_validations=tuple(each.cross_validation for each in validated if each.cross_validation),
        review=summarise(plan, pairs, validations, failures),
    )
