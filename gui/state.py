"""What the user is working on. There is no Qt here."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from engine.analysis.plan import Plan
from engine.analysis.results import Results
from engine.core.findings import Finding
from engine.core.frozen import Frozen
from engine.data.store import TableStore

T = TypeVar("T", bound=Frozen)

MOST_UNDO_STEPS = 200


@dataclass(frozen=True)
class _Moment:
    plan: Plan
    results: Results | None
    """Kept only if they answered that plan, so that undoing a re-pooling brings its results back."""


class Session:
    """Read the attributes freely, and change them only through the methods, on the window's thread."""

    def __init__(self, plan: Plan | None = None) -> None:
        self.plan = plan or Plan()
        self.results: Results | None = None
        self.tables = TableStore()
        self.path: Path | None = None
        self.data_changed = False
        self._saved: _Moment | None = _Moment(self.plan, None)
        self._past: deque[_Moment] = deque(maxlen=MOST_UNDO_STEPS)
        self._future: list[_Moment] = []
        self._listeners: list[Callable[[], object]] = []

    def listen(self, listener: Callable[[], object]) -> Callable[[], None]:
        """Call `listener` after every change. The function returned stops that."""
        self._listeners.append(listener)
        return lambda: self._listeners.remove(listener)

    @property
    def name(self) -> str:
        return self.path.stem if self.path else self.plan.title

    @property
    def out_of_date(self) -> bool:
        return self.results is not None and (self.data_changed or self.results.plan != self.plan)

    @property
    def unsaved(self) -> bool:
        return self._saved is None or self.results is not self._saved.results or self.plan != self._saved.plan

    @property
    def can_undo(self) -> bool:
        return bool(self._past)

    @property
    def can_redo(self) -> bool:
        return bool(self._future)

    def edit(self, **changes: Any) -> None:
        """Change fields of the plan, as one step for Undo."""
        self.set_plan(self.plan.replace(**changes))

    def edit_options(self, **changes: Any) -> None:
        self.edit(options=self.plan.options.replace(**changes))

    def answer(self, finding: Finding, value: str) -> None:
        self.edit(answers={**self.plan.answers, finding.key: value})

    def set_plan(self, plan: Plan) -> None:
        if plan != self.plan:
            self._advance(plan)
            self._tell()

    def accept(self, results: Results) -> None:
        """Take the results of a run. If the plan was edited meanwhile, they are out of date."""
        self.results, self.data_changed = results, False
        self._tell()

    def revise(self, results: Results) -> None:
        """Take results that were reworked without a run, as by pooling again, and their plan's changes with them."""
        before = self.results.plan if self.results else self.plan
        if results.plan != before:
            self._advance(_with_changes(self.plan, before, results.plan))
        self.results = results
        self._tell()

    def undo(self) -> None:
        if self._past:
            self._future.append(self._now())
            self._restore(self._past.pop())

    def redo(self) -> None:
        if self._future:
            self._past.append(self._now())
            self._restore(self._future.pop())

    def begin(self, plan: Plan, results: Results | None = None, path: Path | None = None) -> None:
        """Put the present work aside for a new or opened project."""
        self.plan, self.results, self.path, self.data_changed = plan, results, path, False
        self.tables = TableStore()
        self._saved = _Moment(plan, results)
        self._past.clear()
        self._future.clear()
        self._tell()

    def mark_saved(self, path: Path | None, plan: Plan, results: Results | None) -> None:
        """Record what the project file holds, which may be older than the present work."""
        self.path, self._saved = path, _Moment(plan, results)
        self._tell()

    def mark_unsaved(self) -> None:
        self._saved = None
        self._tell()

    def mark_data_changed(self, changed: bool) -> None:
        if changed != self.data_changed:
            self.data_changed = changed
            self._tell()

    def _now(self) -> _Moment:
        return _Moment(self.plan, None if self.out_of_date else self.results)

    def _advance(self, plan: Plan) -> None:
        self._past.append(self._now())
        self._future.clear()
        self.plan = plan

    def _restore(self, moment: _Moment) -> None:
        self.plan = moment.plan
        if moment.results and self.results and moment.results.fingerprints == self.results.fingerprints:
            self.results = moment.results
        self._tell()

    def _tell(self) -> None:
        for listener in list(self._listeners):
            listener()


def _with_changes(edited: T, before: T, after: T) -> T:
    """`edited`, with just those fields changed in which `after` differs from `before`, however deep they lie."""
    changes = {}
    for name, new in after:
        own, old = getattr(edited, name), getattr(before, name)
        if new != old:
            nested = all(isinstance(each, Frozen) for each in (own, old, new))
            changes[name] = _with_changes(own, old, new) if nested else new
    return edited.replace(**changes)
