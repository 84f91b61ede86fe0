"""Starting, opening and saving projects, without ever losing work unasked."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal, TypeAlias

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from engine.analysis.plan import Job, Plan
from engine.core.findings import Answers, Finding
from engine.core.held_files import release_all_but
from engine.project.archive import Origin
from engine.project.file import SUFFIX, Opened, Project, open_project, relocate, save_project
from engine.project.overwriting import KEEP
from engine.project.paths import data_paths
from engine.project.recent import forget_project, remember_project
from gui.pages.page import EXPORT_TASK
from gui.state import Session
from gui.tasks import Tasks
from gui.widgets import dialogs

Beginning: TypeAlias = Literal["new", "file", "example", "recovery"]
Action: TypeAlias = Callable[[], object]

_KINDS = f"CPM Validator projects (*{SUFFIX})"
_SAVING = "save"
_ELSEWHERE = "Save under another name…"


class Projects(QObject):
    replacing = Signal()
    """The session is about to hold another project."""
    begun = Signal(str, object)
    """It now does. This carries its `Beginning`, and the findings about its file."""
    recovered = Signal(object)
    """The path of the recovery file that it came from."""

    def __init__(self, window: QWidget, session: Session, tasks: Tasks) -> None:
        super().__init__(window)
        self._window, self._session, self._tasks = window, session, tasks
        self._project = Project(session.plan)
        self._copies_kept: dict[str, str] = {}
        self._once_saved: Action | None = None

    def current(self) -> Project:
        session = self._session
        return replace(self._project, plan=session.plan, results=session.results, data_changed=session.data_changed)

    def when_safe(self, proceed: Action) -> None:
        """Proceed once the present work has been saved or given up."""
        if self._waits_for_saving(partial(self.when_safe, proceed)):
            return
        if self._tasks.running(EXPORT_TASK) and not self._may_stop_export():
            return
        if not self._session.unsaved:
            proceed()
            return
        detail = "Your changes will be lost otherwise."
        answer = dialogs.ask(self._window, "Save this project first?", detail, ("Save", "Don’t save"))
        if answer == "Save":
            self.save(then=partial(self.when_safe, proceed))
        elif answer:
            proceed()

    def new(self, job: Job) -> None:
        self.when_safe(partial(self._begin, Opened(Project(Plan(job=job))), None, "new"))

    def open(self, path: Path | None = None, how: Beginning = "file") -> None:
        if chosen := path or dialogs.open_file(self._window, "Open a project", _KINDS):
            self.when_safe(partial(self._read, chosen, how))

    def save(self, then: Action | None = None) -> None:
        if self._waits_for_saving(partial(self.save, then)):
            return
        if path := self._session.path or self._choose_file():
            self._write(path, self._project.embed_data, then, self._copies_kept)

    def save_as(self) -> None:
        if self._project.embed_data:
            self.save_with_data()
        elif path := self._choose_file():
            self._write(path, False, None, {})

    def save_with_data(self) -> None:
        question = "Put a copy of the patients’ data inside the project file?"
        detail = "Anyone who has the file can then read the data. Keep it as safe as the data themselves."
        answer = dialogs.ask(self._window, question, detail, ("Save with the data", "Save without them"))
        if answer and (path := self._choose_file()):
            self._write(path, answer == "Save with the data", None, {})

    def _waits_for_saving(self, action: Action) -> bool:
        """A save that has begun is never cut short, except by Cancel."""
        if saving := self._tasks.running(_SAVING):
            self._once_saved = action
        return saving

    def _may_stop_export(self) -> bool:
        detail = "If it is stopped now, none of its files will be written."
        return bool(dialogs.ask(self._window, "An export is still being written.", detail, ("Stop it",)))

    def _choose_file(self) -> Path | None:
        name = dialogs.file_name(self._session.name) or "Project"
        return dialogs.save_file(self._window, "Save the project", f"{name}{SUFFIX}", _KINDS)

    def _write(self, path: Path, embed: bool, then: Action | None, answers: Answers) -> None:
        if self._waits_for_saving(partial(self._write, path, embed, then, answers)):
            return
        project, self._once_saved = replace(self.current(), embed_data=embed), then

        def saved(origin: Origin) -> None:
            self._project = replace(project, origin=origin)
            self._copies_kept = {key: value for key, value in answers.items() if value == KEEP}
            remember_project(path)
            self._session.mark_saved(path, project.plan, project.results)
            if self._once_saved:
                self._once_saved()

        work = partial(save_project, project, path, answers=answers)
        self._tasks.start(_SAVING, work, saved, partial(self._ask_before_saving, path, embed, answers), label="Saving")

    def _ask_before_saving(self, path: Path, embed: bool, answers: Answers, finding: Finding) -> None:
        if not finding.choices:
            self._tasks.refused.emit(finding)
            return
        values, then = {choice.label: choice.value for choice in finding.choices}, self._once_saved
        heading, _, detail = finding.message.partition("\n")
        # The first is the default, and must lose nothing.
        offered = list(values) if KEEP in values.values() else [_ELSEWHERE, *values]
        answer = dialogs.ask(self._window, heading, detail, offered)
        if answer in values:
            self._write(path, embed, then, {**answers, finding.key: values[answer]})
        elif answer and (other := self._choose_file()):
            self._write(other, embed, then, self._copies_kept)

    def _read(self, path: Path, how: Beginning) -> None:
        given_up = self._session.plan

        def read(opened: Opened) -> None:
            settle = partial(self._settle, path, how, opened)
            if self._session.plan is given_up and not self._tasks.running(_SAVING):
                settle()
            else:  # The user worked on while it was being read.
                self.when_safe(settle)

        def refused(finding: Finding) -> None:
            forget_project(path)
            self._tasks.refused.emit(finding)

        self._tasks.start("open", partial(open_project, path), read, refused, label="Opening")

    def _settle(self, path: Path, how: Beginning, opened: Opened, moved: bool = False) -> None:
        """Ask for each data file that has moved."""
        if opened.missing:
            lost = Path(opened.missing[0])
            detail = f"It was in {lost.parent}. Without it you can read saved results, but not run the analysis again."
            answer = dialogs.ask(self._window, f"{lost.name} was not found.", detail, ("Find it…", "Open without it"))
            if answer != "Open without it":
                if answer and (found := dialogs.open_file(self._window, f"Find {lost.name}", "All files (*)")):
                    work = partial(relocate, opened, opened.missing[0], found)
                    self._tasks.start("open", work, partial(self._settle, path, how, moved=True), label="Opening")
                return
        self._begin(opened, path, how)
        if moved:
            self._session.mark_unsaved()

    def _begin(self, opened: Opened, path: Path | None, how: Beginning) -> None:
        self.replacing.emit()
        project, own_file = opened.project, path if how == "file" else None
        if how == "recovery" and project.origin and Path(project.origin.path) != path:
            own_file = Path(project.origin.path)
        self._project = project if own_file else Project(project.plan)
        self._copies_kept = {}
        release_all_but(data_paths(project.plan) + (data_paths(project.results) if project.results else []))
        self._session.begin(project.plan, project.results, own_file)
        self._session.mark_data_changed(project.data_changed)
        if how == "recovery":
            self._session.mark_unsaved()
            self.recovered.emit(path)
        elif own_file:
            remember_project(own_file)
        self.begun.emit(how, opened.findings)
