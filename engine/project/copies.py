"""The copies of the patients' data that a project may have inside it."""

import hashlib
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeAlias

from ..core.findings import InputError
from ..core.held_files import HeldFile, held_file, hold
from ..core.progress import Progress
from ..data.formats import chunks_of, explaining_failure, fingerprint, label_catalogue
from ..data.table import Fingerprint
from .archive import DataFile, Manifest, reading

# A data file's path and bytes, then those of its catalogue of labels if it has one.
CopyBytes: TypeAlias = Sequence[tuple[str, Iterable[bytes]]]

_MEMBERS = ("data/{}", "data/{}.labels")


@dataclass(frozen=True)
class Copy:
    project: Path
    position: int
    file: DataFile

    @property
    def name(self) -> str:
        return Path(self.file.path).name

    def contents(self, progress: Progress) -> CopyBytes:
        parts = zip(_parts(self.file), _MEMBERS, strict=False)
        return [(part.path, self._chunks(member.format(self.position), progress)) for part, member in parts]

    def held(self, progress: Progress) -> str:
        """Take it into memory. The path that then stands for it is like that of a file in a zipped folder."""
        contents = {Path(path).name: b"".join(chunks) for path, chunks in self.contents(progress)}
        sha256 = hashlib.sha256(contents[self.name]).hexdigest()
        path = str(self.project.absolute() / f"data-{self.position}-{sha256[:8]}" / self.name)
        hold(path, HeldFile(self.file.path, sha256, contents))
        return path

    def _chunks(self, name: str, progress: Progress) -> Iterator[bytes]:
        with reading(self.project) as archive, archive.members.open(name) as member:
            while chunk := member.read(2**20):
                progress.check()
                yield chunk


def copies_listed(project: Path, manifest: Manifest) -> list[Copy]:
    return [
        Copy(project, place, file) for place, file in enumerate(manifest.files) if manifest.embedded and file.sha256
    ]


def copies_in(project: Path) -> list[Copy]:
    """Empty if there is no project there that can be read."""
    try:
        with reading(project) as archive:
            return copies_listed(project, archive.manifest())
    except InputError:
        return []


def digest(path: str, progress: Progress) -> str:
    """Empty for a file that is missing, locked or forbidden."""
    try:
        return fingerprint(Path(path), progress).sha256
    except InputError:
        return ""


def outside_state(file: DataFile, progress: Progress) -> Literal["same", "changed", "unreadable"]:
    """How the file from which a copy was made compares with it now."""
    for part in _parts(file):
        if (found := digest(part.path, progress)) != part.sha256:
            return "changed" if found else "unreadable"
    return "same"


def present_contents(path: str, stored_path: str, progress: Progress) -> CopyBytes:
    """Raises `InputError` at once for a file that cannot be opened."""
    if held := held_file(path):
        return [(str(Path(stored_path).with_name(name)), [content]) for name, content in held.contents.items()]
    with explaining_failure(Path(path).name):
        files = list(filter(None, (Path(path), label_catalogue(Path(path)))))
        for file in files:
            file.open("rb").close()
    return [(str(file), _chunks_outside(file, progress)) for file in files]


def write_copy(members: zipfile.ZipFile, position: int, contents: CopyBytes) -> DataFile:
    parts = []
    for (path, chunks), name in zip(contents, _MEMBERS, strict=False):
        sha256 = hashlib.sha256()
        with members.open(name.format(position), "w", force_zip64=True) as member:
            for chunk in chunks:
                sha256.update(chunk)
                member.write(chunk)
        parts.append(Fingerprint(path=path, sha256=sha256.hexdigest()))
    return DataFile(path=parts[0].path, sha256=parts[0].sha256, labels=next(iter(parts[1:]), None))


def _parts(file: DataFile) -> list[Fingerprint]:
    return [Fingerprint(path=file.path, sha256=file.sha256), *filter(None, [file.labels])]


def _chunks_outside(path: Path, progress: Progress) -> Iterator[bytes]:
    with explaining_failure(path.name):
        yield from chunks_of(path, progress)
