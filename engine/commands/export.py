"""`cpmval export`: the results that a project holds."""

import argparse

from ..analysis.results import Results
from ..core.findings import refusal
from ..core.progress import Progress
from ..project.file import read_project


def stored_results(arguments: argparse.Namespace, progress: Progress) -> Results:
    opened = read_project(arguments.project, progress)
    project, problems = opened.project, [finding.message for finding in opened.findings]
    if project.results is None:
        cause = " ".join(problems) or f"{arguments.project.name} was saved without results."
        raise refusal("no-results", f"{cause} Use cpmval run to compute them.")
    arguments.warnings += problems
    if project.data_changed or project.results.plan != project.plan:
        arguments.warnings.append(
            "These results are out of date. The data, models or options were changed after they were computed."
        )
    return project.results
