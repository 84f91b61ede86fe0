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


# By the format that they start from. Each step changes one part in place: the project's plan and the results' own, the
# results without their validations, or one validation.
STEPS: dict[int, dict[Part, tuple[Callable[[JsonObject], None], ...]]] = {
    1: {
        "plan": (),
        "results": (_mark_first_methods, _make_sheet_paths_relative),
        "validation": (),
    },
}


def migrated(part: Part, fields: JsonObject, stored_format: int) -> JsonObject:
    for start in sorted(STEPS):
        if start >= stored_format:
            for step in STEPS[start][part]:
                step(fields)
    return fields
