"""Saving and opening a project."""

import tempfile
import zipfile
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import IO

from .. import __version__
from ..analysis.plan import Plan
from ..analysis.results import Results
from ..core.files import replacing
from ..core.findings import Finding, refusal
from ..core.progress import Progress
from ..data.formats import fingerprint
from .archive import DataFile, Manifest, check_sizes, reading, write_manifest, write_results
from .paths import absolute_path, data_paths, relative_path, with_paths

SUFFIX = ".cpmval"


@dataclass(frozen=True)
class Project:
    plan: Plan
    results: Results | None = None
    embed_data: bool = False
    """Whether the file carries copies of the patients' data."""
    description: str = ""


@dataclass(frozen=True)
class Opened:
    project: Project
    missing: tuple[str, ...] = ()
    """Data files that are not where they were. `relocate` settles each."""
    changed: tuple[str, ...] = ()
    """Data files that differ from those behind the results, which are then out of date."""
    findings: tuple[Finding, ...] = ()
    """About whatever in the file could not be read."""


def save_project(project: Project, path: Path, progress: Progress) -> None:
    sources = data_paths(project.plan)
    if any(path.resolve() == Path(source).resolve() for source in sources):
        raise refusal("overwrites-data", f"{path.name} holds this project's data. Choose another name.")
    files = tuple(
        DataFile(path=source, sha256=_digest(source, part))
        for source, part in progress.part(0, 0.3, f"Saving {path.name}").each(sources)
    )
    manifest = Manifest(
        version=__version__,
        description=project.description,
        embedded=project.embed_data,
        files=files,
        plan=project.plan,
    )
    to_relative = partial(relative_path, folder=path.absolute().parent)
    with (
        replacing(path) as temporary,
        zipfile.ZipFile(temporary, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive,
    ):
        write_manifest(archive, with_paths(manifest, to_relative))
        if project.results:
            write_results(archive, with_paths(project.results, to_relative), progress.part(0.3, 0.6))
        if project.embed_data:
            _embed(archive, files, progress.part(0.6, 1))
        # A file that could not be opened again must not replace one that can.
        check_sizes(archive, path.name)


def open_project(path: Path, progress: Progress) -> Opened:
    to_absolute = partial(absolute_path, folder=path.absolute().parent)
    with reading(path) as archive:
        manifest = with_paths(archive.manifest(), to_absolute)
        results = archive.results(progress.part(0, 0.5, f"Opening {path.name}"))
        project = Project(manifest.plan, with_paths(results, to_absolute), manifest.embedded, manifest.description)
        if manifest.embedded:
            project = _moved(project, _unpack(archive.members, manifest.files, progress.part(0.5, 0.8)))
    return replace(_checked(project, progress.part(0.8, 1)), findings=archive.findings)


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
    moves = {path: place for path, place in shifted.items() if Path(place).is_file()}
    return _checked(_moved(opened.project, moves | {old: str(new.absolute())}), progress)


def changed_data(results: Results, progress: Progress) -> tuple[str, ...]:
    """The data files that are no longer as they were when these results were computed."""
    return tuple(
        file.path
        for file, part in progress.each(results.fingerprints)
        if _digest(file.path, part) not in ("", file.sha256)
    )


def _checked(project: Project, progress: Progress) -> Opened:
    missing = tuple(path for path in data_paths(project.plan) if not Path(path).is_file())
    return Opened(project, missing, changed_data(project.results, progress) if project.results else ())


def _digest(path: str, progress: Progress) -> str:
    return fingerprint(Path(path), progress).sha256 if Path(path).is_file() else ""


def _moved(project: Project, moves: dict[str, str]) -> Project:
    def move(path: str) -> str:
        return moves.get(path, path)

    return replace(project, plan=with_paths(project.plan, move), results=with_paths(project.results, move))


def _embed(archive: zipfile.ZipFile, files: tuple[DataFile, ...], progress: Progress) -> None:
    for position, (file, part) in enumerate(progress.each(files)):
        if not file.sha256:
            raise refusal("missing-data", f"{Path(file.path).name} was not found, so it cannot be put in the project.")
        with Path(file.path).open("rb") as source, archive.open(f"data/{position}", "w", force_zip64=True) as member:
            _copy(source, member, part)


def _unpack(archive: zipfile.ZipFile, files: tuple[DataFile, ...], progress: Progress) -> dict[str, str]:
    """Where each embedded file now is. One that is still in its old place, unchanged, is used there."""
    places = {}
    for position, (file, part) in enumerate(progress.each(files)):
        if _digest(file.path, part) != file.sha256:
            place = Path(tempfile.mkdtemp(dir=_unpacking_folder().name)) / Path(file.path).name
            with archive.open(f"data/{position}") as member, place.open("wb") as copy:
                _copy(member, copy, part)
            places[file.path] = str(place)
    return places


@cache
def _unpacking_folder() -> tempfile.TemporaryDirectory[str]:
    """Private to the user, and removed when the app closes."""
    return tempfile.TemporaryDirectory(prefix="cpmval-data-", ignore_cleanup_errors=True)


def _copy(source: IO[bytes], destination: IO[bytes], progress: Progress) -> None:
    while chunk := source.read(2**20):
        progress.check()
        destination.write(chunk)
