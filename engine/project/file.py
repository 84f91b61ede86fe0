"""Saving and opening a project. Neither needs its data files."""

import os
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from .. import __version__
from ..analysis.plan import Plan
from ..analysis.results import Results
from ..core.files import replacing, same_file
from ..core.findings import Answers, Finding, InputError, Severity, refusal
from ..core.held_files import held_file
from ..core.progress import Progress
from .archive import DataFile, Manifest, Origin, check_sizes, reading, revision, write_manifest, write_results
from .copies import Copy, copies_in, copies_listed, digest, outside_state, write_copy
from .overwriting import data_to_embed, spare_other_work
from .paths import absolute_path, data_paths, relative_path, with_paths

SUFFIX = ".cpmval"


@dataclass(frozen=True)
class Project:
    plan: Plan
    results: Results | None = None
    embed_data: bool = False
    """Whether the file carries copies of the patients' data."""
    description: str = ""
    data_changed: bool = False
    """A data file was seen to differ from that behind the results. This stands if the file is then lost."""
    origin: Origin | None = None


@dataclass(frozen=True)
class Opened:
    project: Project
    missing: tuple[str, ...] = ()
    """Data files that are not where they were. `relocate` settles each."""
    changed: tuple[str, ...] = ()
    """Data files that differ from those behind the results, which are then out of date."""
    findings: tuple[Finding, ...] = ()
    """About whatever in the file could not be read, and copies that stand in for changed files."""


def save_project(project: Project, path: Path, progress: Progress, answers: Answers | None = None) -> Origin:
    """Raises a question, to be settled in `answers`, rather than destroy anything that exists nowhere else."""
    answers, sources = answers or {}, data_paths(project.plan)
    if any(same_file(path, source) for source in sources):
        raise refusal("overwrites-data", f"{path.name} holds this project's data. Choose another name.")
    spare_other_work(project.origin, path, answers)
    stored, copying = _stored_paths(project), progress.part(0, 0.7, f"Saving {path.name}")
    embedded = {source: stored[source] for source in sources if project.embed_data}
    contents = data_to_embed(project.origin, embedded, path, answers, copying)
    with replacing(path) as temporary:
        with _writing(temporary) as members:
            files = [
                write_copy(members, place, contents[source]) if source in contents else DataFile(path=stored[source])
                for place, source in enumerate(sources)
            ]
            _write_work(members, project, files, path, None, progress.part(0.7, 1))
        spare_other_work(project.origin, path, answers)  # A large save takes long enough for another to overtake it.
    return Origin(path=str(path.absolute()), revision=revision(members), embedded=project.embed_data)


def save_recovery(project: Project, path: Path, progress: Progress) -> None:
    """It never holds patients' data, but says which project file has the copies that are in use."""
    stored, files = _stored_paths(project), []
    for source in data_paths(project.plan):
        held = held_file(source)
        files.append(DataFile(path=stored[source], sha256=held.sha256 if held else ""))
    with replacing(path) as temporary, _writing(temporary) as members:
        _write_work(members, replace(project, embed_data=False), files, path, project.origin, progress)


def read_project(path: Path, progress: Progress) -> Opened:
    """As it is stored, without a look at any data."""
    return _read(path, progress)[0]


def open_project(path: Path, progress: Progress) -> Opened:
    """A file that is no longer as it was when it was put in the project gives way to that copy."""
    opened, copies = _read(path, progress.part(0, 0.5, f"Opening {path.name}"))
    moves, findings = {}, list(opened.findings)
    for copy, part in progress.part(0.5, 0.8).each(copies):
        if (state := outside_state(copy.file, part)) == "same":
            continue
        try:
            moves[copy.file.path] = copy.held(part)
        except InputError:
            findings.append(_about(copy, "warning", f"The copy of {copy.name} inside the project is damaged."))
        else:
            if state == "changed":
                text = (
                    f"{copy.name} has changed since it was put inside the project. The copy inside is used, unless you "
                    "choose the changed file in its place."
                )
                findings.append(_about(copy, "note", text))
    return _checked(_moved(opened.project, moves), tuple(findings), progress.part(0.8, 1))


def read_heading(path: Path) -> tuple[str, str, str]:
    """The title, description and job, without the cost of checking the rest."""
    with reading(path) as archive:
        fields = archive.manifest_fields()
        return fields["plan"]["title"], fields["description"], fields["plan"]["job"]


def relocate(opened: Opened, old: str, new: Path, progress: Progress) -> Opened:
    """Point one data file to its new place. Missing files that moved along with it are found too."""
    shifted = {
        path: absolute_path(relative_path(path, Path(old).parent), new.absolute().parent) for path in opened.missing
    }
    moves = {path: place for path, place in shifted.items() if _is_there(place)}
    return _checked(_moved(opened.project, moves | {old: str(new.absolute())}), opened.findings, progress)


def changed_data(results: Results, progress: Progress, *, seen_before: bool = False) -> tuple[str, ...]:
    """The data files that are no longer as they were when these results were computed.

    One that cannot be read counts only if a change was `seen_before`.
    """
    found = ((file, digest(file.path, part)) for file, part in progress.each(results.fingerprints))
    return tuple(file.path for file, sha256 in found if (sha256 != file.sha256 if sha256 else seen_before))


def _read(path: Path, progress: Progress) -> tuple[Opened, list[Copy]]:
    with reading(path) as archive:
        manifest, results = archive.manifest(), archive.results(progress)
    origin = manifest.recovers or Origin(
        path=str(path.absolute()),
        revision=revision(archive.members),
        embedded=manifest.embedded,
        partly_read=bool(archive.findings),
    )
    project = Project(manifest.plan, results, origin.embedded, manifest.description, manifest.data_changed, origin)
    copies = _copies_for_recovery(origin, manifest.files) if manifest.recovers else copies_listed(path, manifest)
    return Opened(project, findings=archive.findings), copies


def _copies_for_recovery(origin: Origin, files: Sequence[DataFile]) -> list[Copy]:
    """Those in the project's own file that were in use, or whose file has been lost since."""
    return [
        replace(copy, file=copy.file.replace(path=file.path))
        for copy in copies_in(Path(origin.path))
        for file in files
        if file.sha256 == copy.file.sha256 or (file.path == copy.file.path and not _is_there(file.path))
    ]


def _writing(path: Path) -> zipfile.ZipFile:
    return zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=3)


def _write_work(
    members: zipfile.ZipFile,
    project: Project,
    files: Sequence[DataFile],
    path: Path,
    recovers: Origin | None,
    progress: Progress,
) -> None:
    project = _moved(project, _stored_paths(project))
    to_relative = partial(relative_path, folder=path.absolute().parent)
    manifest = Manifest(
        version=__version__,
        description=project.description,
        embedded=project.embed_data,
        files=tuple(files),
        plan=project.plan,
        data_changed=project.data_changed,
        recovers=recovers,
    )
    write_manifest(members, with_paths(manifest, to_relative))
    if project.results:
        write_results(members, with_paths(project.results, to_relative), progress)
    check_sizes(members, path.name)  # A file that could not be opened again must not replace one that can.


def _stored_paths(project: Project) -> dict[str, str]:
    """A held file is stored under the path that it came from, unless the plan also uses the file that is there now."""
    used, stored = data_paths(project.plan), {}
    for path in (*used, *(data_paths(project.results) if project.results else ())):
        home = held.home if (held := held_file(path)) else path
        if held and path in used and home in used:
            home = str(Path(home).parent.joinpath(*Path(path).parts[-2:]))
        stored[path] = home
    return stored


def _about(copy: Copy, severity: Severity, message: str) -> Finding:
    return Finding(code="copy-inside", severity=severity, message=message, subject=copy.name)


def _is_there(path: str) -> bool:
    return held_file(path) is not None or os.path.isfile(path)  # noqa: PTH113 (`Path` raises for a forbidden folder)


def _checked(project: Project, findings: tuple[Finding, ...], progress: Progress) -> Opened:
    missing = tuple(path for path in data_paths(project.plan) if not _is_there(path))
    changed = changed_data(project.results, progress, seen_before=project.data_changed) if project.results else ()
    return Opened(replace(project, data_changed=bool(changed)), missing, changed, findings)


def _moved(project: Project, moves: dict[str, str]) -> Project:
    def move(path: str) -> str:
        return moves.get(path, path)

    return replace(project, plan=with_paths(project.plan, move), results=with_paths(project.results, move))
