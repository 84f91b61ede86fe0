"""What a save would destroy. Each loss is a question, whose first line is its heading."""

from collections.abc import Collection, Mapping
from pathlib import Path

from ..core.files import same_file
from ..core.findings import Answers, Choice, Finding, InputError
from ..core.held_files import held_file
from ..core.progress import Progress
from .archive import Origin, revision_of
from .copies import Copy, CopyBytes, copies_in, digest, outside_state, present_contents

# The answer that destroys nothing.
KEEP = "keep"


def spare_other_work(origin: Origin | None, path: Path, answers: Answers) -> None:
    if origin is None or not same_file(origin.path, path):
        return
    if (found := revision_of(path)) not in ("", origin.revision):
        message = (
            f"{path.name} has changed since you opened or saved it.\nAnother window or another person has saved it. "
            "Replacing it would lose their changes."
        )
        _answer(answers, "changed-on-disk", found, message, replace="Replace it")
    elif origin.partly_read:
        message = (
            f"Part of {path.name} could not be read.\nReplacing it would lose that part, which another version of CPM "
            "Validator may be able to show."
        )
        _answer(answers, "partly-read", path.name, message, replace="Replace it")


def data_to_embed(
    origin: Origin | None, embedded: Mapping[str, str], path: Path, answers: Answers, progress: Progress
) -> dict[str, CopyBytes]:
    """What goes into the project at `path` for each of the `embedded` files, which map to their stored paths."""
    kept, chosen = _copies_to_keep(origin, embedded, path, answers, progress), {}
    for source in embedded:
        try:
            copy = kept.get(source)
            chosen[source] = copy.contents(progress) if copy else present_contents(source, embedded[source], progress)
        except InputError as error:
            message = f"{Path(source).name} cannot be put inside the project.\n{error.finding.message}"
            _answer(answers, "cannot-embed", source, message, **{KEEP: "Save without this file"})
    return chosen


def _copies_to_keep(
    origin: Origin | None, embedded: Collection[str], path: Path, answers: Answers, progress: Progress
) -> dict[str, Copy]:
    """By path, the earlier copies that stay in place of their files."""
    held = {file.sha256 for file in map(held_file, embedded) if file}
    kept, settled = {}, set(held)
    for copy in copies_in(Path(origin.path)) if origin else ():
        if copy.file.path in embedded and copy.file.sha256 not in held:
            state = outside_state(copy.file, progress)
            if state == "unreadable" or (state == "changed" and _keeps(copy, answers)):
                kept[copy.file.path] = copy
            settled.add(copy.file.sha256)
    for copy in copies_in(path):
        if copy.file.sha256 in settled or outside_state(copy.file, progress) == "same":
            continue
        if all(digest(other, progress) != copy.file.sha256 for other in embedded):
            message = (
                f"{path.name} may hold the only copy of {copy.name}.\nThat file has changed, or is no longer in "
                f"{Path(copy.file.path).parent}. Saving here would delete the copy."
            )
            _answer(answers, "only-copy", copy.file.path, message, delete="Delete the copy")
    return kept


def _keeps(copy: Copy, answers: Answers) -> bool:
    message = (
        f"{copy.name} has changed since it was put inside the project.\nThe project opens with its own copy. If you "
        "replace that copy with the changed file, the earlier data are no longer in it."
    )
    choices = {KEEP: "Keep the copy inside", "replace": "Replace the copy"}
    return _answer(answers, "data-changed", copy.file.path, message, **choices) == KEEP


def _answer(answers: Answers, code: str, subject: str, message: str, **labels: str) -> str:
    choices = tuple(Choice(value=value, label=label) for value, label in labels.items())
    question = Finding(code=code, severity="question", message=message, subject=subject, choices=choices)
    if question.key not in answers:
        raise InputError(question)
    return answers[question.key]
