"""Bringing what an earlier version stored up to date, as plain JSON, before it is checked against the classes.

A new field with a default needs no step. A field that is renamed, removed, moved or given another meaning does, as does
one whose default is not what the earlier version did.
"""

from collections.abc import Callable
from typing import Any, Literal, TypeAlias

JsonObject: TypeAlias = dict[str, Any]
Part: TypeAlias = Literal["plan", "results", "validation"]

# The results have a format of their own, so that a version which cannot read them can still open the plan.
FORMAT = 2
RESULTS_FORMAT = 2


def _mark_first_methods(results: JsonObject) -> None:
    results["methods"] = 1


def _make_sheet_paths_relative(results: JsonObject) -> None:
    """The pooling's own list of the sheets had absolute paths."""
    if results.get("pooling") and results["pooling"].get("fingerprints"):
        results["pooling"]["fingerprints"] = results["fingerprints"]


def _drop_small_studies_model(results: JsonObject) -> None:
    """What that model gave stays among the pooled measures."""
    for pooled in (results.get("pooling") or {}).get("analyses", ()):
        for name in ("small_studies", "small_share", "random_intercept"):
            pooled["source"].pop(name, None)


def _drop_random_intercepts(validation: JsonObject) -> None:
    for performance in validation["performances"]:
        performance.pop("random_intercept", None)


def _mark_rate_shifts(validation: JsonObject) -> None:
    """Only an intercept that was shifted by event rates had a level that was not marked as fitted."""
    for performance in validation["performances"]:
        key, levels = (
            performance["key"],
            [each for each in performance["measures"] if each["measure"] in ("oe", "citl")],
        )
        whole = not (performance["study"] or key["subgroup"]) and key["evaluation"] == "apparent"
        if whole and key["variant"] == "intercept" and levels and not any(each["by_construction"] for each in levels):
            for update in validation["updates"]:
                update["by_rates"] = update["variant"] == "intercept"


def _keep_upshaws_updates(plan: JsonObject) -> None:
    """A plan that follows that paper has its three updates, and no flexible one."""
    options = plan.get("options", {})
    if options.get("intercept_update") == "rate_shift" and options.get("optimism_resamples") == 0:
        options["flexible"] = False


# By the format that they start from. Each step changes one part in place: the project's plan and the results' own, the
# results without their validations, or one validation.
STEPS: dict[int, dict[Part, tuple[Callable[[JsonObject], None], ...]]] = {
    1: {
        "plan": (_keep_upshaws_updates,),
        "results": (_mark_first_methods, _make_sheet_paths_relative, _drop_small_studies_model),
        "validation": (_drop_random_intercepts, _mark_rate_shifts),
    },
}


def migrated(part: Part, fields: JsonObject, stored_format: int) -> JsonObject:
    for start in sorted(STEPS):
        if start >= stored_format:
            for step in STEPS[start][part]:
                step(fields)
    return fields
