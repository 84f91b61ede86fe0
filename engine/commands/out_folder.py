"""The folder that a command writes to, which may hold an earlier export and the user's own work."""

import argparse
import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from ..analysis.plan import Plan
from ..analysis.results import Results
from ..core.files import replacing, replacing_together, same_file
from ..core.findings import refusal
from ..core.progress import Progress
from ..core.words import listed
from ..project.copies import digest
from ..project.paths import data_paths
from ..report.export import FIGURES, MODELS, PDF, SITE_SUMMARY, WORD, WORKBOOK, ExportOptions, spare_inputs, write_files
from ..report.pooling.rows import IDENTITY
from ..report.pooling.site import disclosure_warning
from ..report.record import patients_left_out, remarks
from ..report.rendering import Renderer
from ..report.tidy import TIDY_FILES, write_tidy
from .reply import Reply

RECORD = ".cpmval-files.json"


class OutFolder:
    """A file there is replaced or removed only if the folder's record shows it to be a command's own, and unchanged."""

    def __init__(self, arguments: argparse.Namespace, plan: Plan) -> None:
        """Refuses now, before a long analysis, if a file that every export writes is in the way."""
        self._arguments = arguments
        self._folder: Path = arguments.out
        named = (*getattr(arguments, "model", ()), *filter(None, [getattr(arguments, "project", None)]))
        self._inputs = [Path(path) for path in (*data_paths(plan), *named)]
        self._refuse_to_replace(TIDY_FILES if arguments.tables_only else (*TIDY_FILES, WORKBOOK, WORD, PDF))

    def write(self, results: Results, make_renderer: Callable[[], Renderer], progress: Progress) -> Reply:
        arguments, recorded = self._arguments, self._recorded()
        with replacing_together(self._folder) as staging:
            if arguments.tables_only:
                staged = write_tidy(results, staging)
            else:
                options = ExportOptions(
                    image_format=arguments.figure_format, greyscale=arguments.greyscale, in_full=arguments.in_full
                )
                staged = write_files(results, staging, options, make_renderer(), progress)
            written = {path.relative_to(staging).as_posix(): digest(str(path), Progress()) for path in staged}
            self._refuse_to_replace(list(written))
            if recorded or not arguments.tables_only:
                kept = {name: recorded[name] for name in self._leftovers(written) if name in recorded}
                _write_record(staging / RECORD, kept | written)
        if not arguments.tables_only:
            self._remove_own([name for name in self._leftovers(written) if name in recorded], recorded)
        notes = [*arguments.warnings, *remarks(results), *patients_left_out(results)]
        if left := self._leftovers(written):
            notes.append(f"The folder also holds files that are not from this analysis: {listed(left, most=6)}.")
        if SITE_SUMMARY in written and (warning := disclosure_warning(results)):
            notes.append(warning.message)
        return Reply([*(f"Note: {note}" for note in notes), f"Wrote {len(written)} files to {self._folder}"])

    def _recorded(self) -> dict[str, str]:
        """The fingerprint that each file had when a command wrote it."""
        try:
            entries = (entry.split(" ", 1) for entry in json.loads((self._folder / RECORD).read_bytes()))
            return {name: sha256 for sha256, name in entries}
        except (OSError, ValueError, TypeError, AttributeError):
            return {}

    def _refuse_to_replace(self, names: Sequence[str]) -> None:
        spare_inputs(self._inputs, (self._folder / name for name in names))
        recorded = self._recorded()
        if not self._arguments.overwrite and (theirs := [name for name in names if self._is_users(name, recorded)]):
            raise refusal(
                "overwrites-work",
                f"Exporting to {self._folder} would replace {listed(theirs, most=4)}, which you may have written or "
                "edited. Choose another folder, or move what you want to keep. To replace it, add --overwrite.",
            )

    def _is_users(self, name: str, recorded: dict[str, str]) -> bool:
        """A file that cannot be read is left for the writing to refuse."""
        path = self._folder / name
        if name in TIDY_FILES and name not in recorded:  # `--tables-only` starts no record.
            with suppress(OSError), path.open(encoding="utf-8-sig", errors="replace") as file:
                return not file.readline().startswith(",".join(IDENTITY))
        return digest(str(path), Progress()) not in ("", recorded.get(name))

    def _leftovers(self, written: dict[str, str]) -> list[str]:
        """Files in the places that an export uses. They could be taken for the present analysis's, and published."""
        found = [self._folder / name for name in (WORD, PDF, WORKBOOK, SITE_SUMMARY)]
        found += [path for name in (FIGURES, MODELS) for path in (self._folder / name).rglob("*")]
        return sorted({path.relative_to(self._folder).as_posix() for path in found if path.is_file()} - set(written))

    def _remove_own(self, names: Sequence[str], recorded: dict[str, str]) -> None:
        for name in names:
            path = self._folder / name
            # A file that is open elsewhere stays, and so does a folder that is not empty.
            with suppress(OSError):
                is_input = any(same_file(path, other) for other in self._inputs)
                if not is_input and digest(str(path), Progress()) == recorded[name]:
                    path.unlink()
                    for parent in Path(name).parents[:-1]:
                        (self._folder / parent).rmdir()


def _write_record(path: Path, fingerprints: dict[str, str]) -> None:
    entries = [f"{sha256} {name}" for name, sha256 in fingerprints.items()]
    with replacing(path) as temporary:
        temporary.write_text(json.dumps(entries, indent=0), encoding="utf-8")
