"""The snapshot of all that a project stores, a field to a line. `python -m tests.support.schema` renews it."""

from pathlib import Path
from types import UnionType
from typing import Annotated, Union, get_args, get_origin

from engine.analysis.results import Results
from engine.core.frozen import Frozen
from engine.project.archive import Manifest
from engine.project.schema import stored_classes

SNAPSHOT = Path(__file__).resolve().parents[1] / "project" / "schema.txt"


def _type_text(annotation):
    """The same in every version of Python. It has no modules, since moving a class changes nothing that is stored."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _type_text(arguments[0])
    if origin in (Union, UnionType):
        return " | ".join(map(_type_text, arguments))
    if origin:
        return f"{_type_text(origin)}[{', '.join(map(_type_text, arguments))}]"
    return {type(None): "None", ...: "..."}.get(annotation) or getattr(annotation, "__name__", repr(annotation))


def _line(kind, name, field):
    annotation = _type_text(field.annotation)
    limits = "".join(f" {limit!r}" for limit in field.metadata)
    default = field.get_default(call_default_factory=True)
    if isinstance(default, Frozen):
        default = (type(default).__name__, default.model_dump(exclude_defaults=True))
    return f"{kind.__name__}.{name}: {annotation}{limits}{'' if field.is_required() else f' = {default!r}'}\n"


def present_schema():
    fields = ((kind, *field) for kind in stored_classes(Manifest | Results) for field in kind.model_fields.items())
    return "".join(sorted(_line(kind, name, field) for kind, name, field in fields if not field.exclude))


if __name__ == "__main__":
    SNAPSHOT.write_text(present_schema(), encoding="utf-8", newline="\n")
