"""Results that an earlier version computed are shown as stored. This says where running again would change them."""

from collections.abc import Iterator

from ..analysis.pooling.results import Pooled
from ..analysis.results import METHODS, Results


def earlier_methods_note(results: Results) -> str:
    """Empty if none of the methods that have changed since was used."""
    changes = list(_changes_since_first(results)) if results.methods < METHODS else []
    if not changes:
        return ""
    return (
        "These results were computed by an earlier version, and are shown as they were stored. Running the analysis "
        f"again may change them, because {'; '.join(changes)}. The Methods section describes the present methods, so "
        "run it again before you publish."
    )


def _changes_since_first(results: Results) -> Iterator[str]:
    validations = results.validations
    analyses = results.pooling.analyses if results.pooling else ()
    if any(one.time_to_event or one.censoring_weighted or one.median_follow_up_days for one in validations):
        yield "censoring is now handled within each study, with no observed risk where too few reach the horizon"
    if any(one.imputations for one in validations):
        yield "missing values are now imputed separately in patients with and without the outcome"
    if any(one.studies for one in validations):
        yield "verdicts now come from the results within studies, and small studies are no longer merged into one"
    if any(one.updates for one in validations):
        yield "updating now gives each study its own intercept or baseline, and can mend a bent calibration curve"
    if results.cross_validations:
        yield "cross-validation now gives each small study its own intercept, and leaves out many studies in groups"
    if not validations and any(one.few_events for one in analyses):
        yield "a standard error that a sheet gives is no longer overridden by its counts"
    pooling = results.plan.pooling
    if pooling.method == "default" and not pooling.good and any(map(_lacks_ratio_criterion, analyses)):
        yield "good performance now includes an O/E of 0.8 to 1.2 by default"


def _lacks_ratio_criterion(pooled: Pooled) -> bool:
    return pooled.find("oe") is not None and all(rule.measure != "oe" for rule in pooled.criteria)
