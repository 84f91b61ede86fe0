"""The JSON members of a project's zip, described in `docs/projects-and-reports.md`. Nothing in them is ever run."""

import hashlib
import json
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from .. import __version__
from ..analysis.plan import Plan
from ..analysis.results import Results, Validation
from ..core.findings import Finding, InputError, refusal
from ..core.frozen import Frozen
from ..core.progress import Progress
from ..core.words import listed
from ..data.table import Fingerprint
from .migrations import FORMAT, RESULTS_FORMAT, JsonObject, migrated
from .paths import absolute_path, with_paths

T = TypeVar("T", bound=Frozen)

MOST_JSON_BYTES = 256 * 2**20
MOST_EMBEDDED_BYTES = 8 * 2**30
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, LookupError, ValueError, TypeError, AttributeError, RuntimeError)

_MANIFEST = "project.json"
_RESULTS = "results.json"
# One validation a line: parsing a large review in one call would hold up the window.
_VALIDATIONS = "validations.jsonl"


class DataFile(Frozen):
    path: str
    sha256: str = ""
    """Of its copy inside the project. Empty if it has none."""
    labels: Fingerprint | None = None
    """The catalogue that holds a SAS file's value labels, which is copied with it."""


class Origin(Frozen):
    """The file that a project was last opened from or saved to, as it then was."""

    path: str
    revision: str
    embedded: bool = False
    partly_read: bool = False


class Manifest(Frozen):
    format: int = FORMAT
    version: str
    description: str
    embedded: bool
    files: tuple[DataFile, ...]
    plan: Plan
    data_changed: bool = False
    recovers: Origin | None = None
    """In a recovery file: the project whose unsaved work it holds."""


@contextmanager
def reading(path: Path) -> Iterator["Archive"]:
    try:
        with zipfile.ZipFile(path) as members:
            check_sizes(members, path.name)
            yield Archive(members, path)
    except OSError as error:
        message = f"{path.name} could not be opened ({error.strerror or 'reading failed'})."
        raise refusal("cannot-open-project", message) from error
    except DAMAGE as error:
        message = f"{path.name} is not a CPM Validator project, or it is damaged. Open another copy."
        raise refusal("damaged-project", message) from error


class Archive:
    """A project file that is open for reading. Paths come out absolute. `findings` tells of what could not be read."""

    def __init__(self, members: zipfile.ZipFile, path: Path) -> None:
        self.members, self._name = members, path.name
        self._absolute = partial(absolute_path, folder=path.absolute().parent)
        self._unknown: set[str] = set()
        self._unread = ""

    @property
    def findings(self) -> tuple[Finding, ...]:
        unknown = (
            f"{self._name} holds settings or results that this version does not know, and they were passed over: "
            f"{listed(sorted(self._unknown), most=6)}. If they matter, open it with the version that saved it."
        )
        messages = {"unread-results": self._unread, "unknown-fields": unknown if self._unknown else ""}
        return tuple(Finding(code=code, severity="warning", message=text) for code, text in messages.items() if text)

    def manifest_fields(self) -> JsonObject:
        fields: JsonObject = json.loads(self.members.read(_MANIFEST))
        if fields["format"] > FORMAT:
            raise refusal(
                "newer-project",
                f"{self._name} was saved by a newer version of CPM Validator than this one ({__version__}). "
                "Install the newer version to open it.",
            )
        return fields | {"plan": migrated("plan", fields["plan"], fields["format"])}

    def manifest(self) -> Manifest:
        return with_paths(self._checked(Manifest, self.manifest_fields()), self._absolute)

    def results(self, progress: Progress) -> Results | None:
        """Whatever has happened to them, the plan still opens."""
        if not {_RESULTS, _VALIDATIONS} & set(self.members.namelist()):
            return None
        known = set(self._unknown)
        try:
            fields = json.loads(self.members.read(_RESULTS))
            stored_format = fields.pop("format", 1)
            if stored_format <= RESULTS_FORMAT:
                return self._results(fields, stored_format, progress)
            cause = "were saved by a newer version of CPM Validator"
        except DAMAGE:
            cause = "are damaged"
        self._unknown = known
        self._unread = (
            f"The results in {self._name} {cause}, and cannot be shown. Its models, matching and options are whole, "
            "so the analysis can be run again."
        )
        return None

    def _results(self, fields: JsonObject, stored_format: int, progress: Progress) -> Results:
        validations = tuple(
            self._checked(Validation, migrated("validation", json.loads(line), stored_format))
            for line, _ in progress.each(self.members.read(_VALIDATIONS).splitlines())
        )
        fields["plan"] = migrated("plan", fields["plan"], self.manifest_fields()["format"])
        results = self._checked(Results, migrated("results", fields, stored_format))
        return with_paths(results, self._absolute).model_copy(update={"validations": validations})

    def _checked(self, kind: type[T], fields: JsonObject) -> T:
        try:
            return kind.model_validate(fields)
        except ValidationError:
            record = kind.model_validate(fields, extra="ignore")
            self._unknown.update(_passed_over(fields, record))
            return record


def _passed_over(stored: object, read: object) -> Iterator[str]:
    """The names of the stored fields that what was read from them lacks."""
    if isinstance(stored, dict) and isinstance(read, Frozen | dict):
        fields = dict(read)
        for name, value in stored.items():
            yield from _passed_over(value, fields[name]) if name in fields else [name]
    elif isinstance(stored, list) and isinstance(read, tuple):
        for pair in zip(stored, read, strict=False):
            yield from _passed_over(*pair)


def revision(members: zipfile.ZipFile) -> str:
    """From the members' checksums, since a synchronised folder changes a file's date without changing the file."""
    return hashlib.sha256(repr([(each.filename, each.CRC) for each in members.infolist()]).encode()).hexdigest()


def revision_of(path: Path) -> str:
    """Empty if there is no project there that can be read."""
    try:
        with reading(path) as archive:
            return revision(archive.members)
    except InputError:
        return ""


def check_sizes(members: zipfile.ZipFile, name: str) -> None:
    described = sum(member.file_size for member in members.infolist() if not member.filename.startswith("data/"))
    if described > MOST_JSON_BYTES or sum(member.file_size for member in members.infolist()) > MOST_EMBEDDED_BYTES:
        raise refusal(
            "project-too-large",
            f"{name} is past the limits of a project: {MOST_JSON_BYTES // 2**20} MB of plan and results, and "
            f"{MOST_EMBEDDED_BYTES // 2**30} GB with embedded data.",
        )


def write_manifest(members: zipfile.ZipFile, manifest: Manifest) -> None:
    members.writestr(_MANIFEST, manifest.model_dump_json(indent=1))


def write_results(members: zipfile.ZipFile, results: Results, progress: Progress) -> None:
    fields = results.model_dump_json(exclude={"validations"})
    members.writestr(_RESULTS, f'{{"format":{RESULTS_FORMAT},{fields.removeprefix("{")}')
    with members.open(_VALIDATIONS, "w") as member:
        for validation, _ in progress.each(results.validations):
            member.write(validation.model_dump_json().encode() + b"\n")
