"""The classes that a project stores, found from their annotations."""

from collections.abc import Iterator
from typing import get_args

from ..core.frozen import Frozen


def stored_classes(annotation: object) -> set[type[Frozen]]:
    """Every class that a value of this type can hold, however deep."""
    found: set[type[Frozen]] = set()
    waiting = list(_named_in(annotation))
    while waiting:
        if (kind := waiting.pop()) not in found:
            found.add(kind)
            waiting += (inner for each in field_types(kind).values() for inner in _named_in(each))
    return found


def field_types(kind: type[Frozen]) -> dict[str, object]:
    if not kind.__pydantic_fields_complete__:  # One of them names a class that was defined later.
        kind.model_rebuild()
    return {name: field.annotation for name, field in kind.model_fields.items()}


def _named_in(annotation: object) -> Iterator[type[Frozen]]:
    if arguments := get_args(annotation):
        for argument in arguments:
            yield from _named_in(argument)
    elif isinstance(annotation, type) and issubclass(annotation, Frozen):
        yield annotation
