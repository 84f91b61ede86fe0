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
        f"again may change them. {' '.join(changes)} The Methods section describes the present methods, so run it "
        "again before you publish."
    )


def _changes_since_first(results: Results) -> Iterator[str]:
    validations = results.validations
    analyses = results.pooling.analyses if results.pooling else ()
    if followed := [one for one in validations if one.time_to_event or one.censoring_weighted]:
        yield "Censoring may now depend on the predicted risk, and there is no observed risk if too few are followed."
        if any(one.studies for one in followed):
            yield "Each study now has its own censoring."
    if any(one.imputations for one in validations):
        yield "Missing values are now imputed separately in patients with and without the outcome."
    if any(one.studies for one in validations):
        yield "Verdicts now come from the results within studies, and small studies are no longer merged into one."
    if updated := [one for one in validations if one.updates]:
        by_study = ", and gives each study its own intercept or baseline" if any(one.studies for one in updated) else ""
        yield f"Updating can now mend a bent calibration curve{by_study}."
    if results.cross_validations:
        yield "Cross-validation now gives each small study its own intercept."
    if not validations and any(one.few_events for one in analyses):
        yield "A standard error that a sheet gives is no longer overridden by its counts."
    pooling = results.plan.pooling
    if pooling.method == "default" and not pooling.good and any(map(_lacks_ratio_criterion, analyses)):
        yield "Good performance now includes an O/E of 0.8 to 1.2 by default."


def _lacks_ratio_criterion(pooled: Pooled) -> bool:
    return pooled.find("oe") is not None and all(rule.measure != "oe" for rule in pooled.criteria)
