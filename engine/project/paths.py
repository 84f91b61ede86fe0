"""The data files that a plan refers to: every field named `path`, however deep."""

import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from ..core.frozen import Frozen
from .schema import field_types, stored_classes

T = TypeVar("T")


def with_paths(value: T, change: Callable[[str], str]) -> T:
    """A copy of a plan, results or any part of them, with each path changed."""
    changed: Any = value
    if isinstance(value, tuple):
        changed = tuple(with_paths(item, change) for item in value)
    elif isinstance(value, Frozen):
        fields = {name: getattr(value, name) for name in _fields_with_paths(type(value))}
        changed = value.model_copy(
            update={name: change(old) if name == "path" else with_paths(old, change) for name, old in fields.items()}
        )
    return changed  # type: ignore[no-any-return]


@cache
def _fields_with_paths(kind: type[Frozen]) -> list[str]:
    """Estimates refer to no file, and there may be a million of them."""
    return [
        name
        for name, annotation in field_types(kind).items()
        if name == "path" or any("path" in inner.model_fields for inner in stored_classes(annotation))
    ]


def data_paths(value: Frozen) -> list[str]:
    found: dict[str, str] = {}
    with_paths(value, lambda path: found.setdefault(path, path))
    return list(found)


def relative_path(path: str, folder: Path) -> str:
    try:
        return Path(os.path.relpath(path, folder)).as_posix()
    except ValueError:  # Windows has no relative path to another drive.
        return Path(path).as_posix()


def absolute_path(path: str, folder: Path) -> str:
    return os.path.normpath(folder / path)
