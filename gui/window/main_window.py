"""The wizard: the steps down the side, one page at a time, and Run."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QCloseEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QApplication, QMainWindow, QWidget

from engine.analysis.plan import Plan
from engine.analysis.results import Results
from engine.core.error_log import log_error
from engine.core.findings import Finding
from engine.core.progress import Progress
from engine.data.store import TableStore
from gui.pages.page import RUN_TASK, CatchUp, Page
from gui.pages.start import StartPage
from gui.state import Session
from gui.tasks import Tasks
from gui.theme.icons import app_icon
from gui.theme.spacing import GAP, MARGIN, TIGHT, WIDE
from gui.widgets import dialogs
from gui.widgets.badges import State
from gui.widgets.findings import examples_text
from gui.widgets.layout import column, holding, row
from gui.widgets.tab_order import move_focus
from gui.widgets.text import label
from gui.window.footer import Footer
from gui.window.manual import Manual
from gui.window.menus import Menus
from gui.window.notice import Notice
from gui.window.page_area import PageArea
from gui.window.projects import Beginning, Projects
from gui.window.recovery import Recovery
from gui.window.sidebar import Sidebar
from gui.window.steps import page_class, steps_for

_NARROWEST_WITH_STEP_NAMES = 1150
_PROJECT_TOPIC = "project"


class MainWindow(QMainWindow):
    def __init__(self, session: Session, tasks: Tasks) -> None:
        super().__init__()
        self.session, self.tasks = session, tasks
        self.step = "start"
        self.pages: dict[str, Page] = {}
        self._manual: Manual | None = None
        self.may_close = False
        self.setWindowIcon(app_icon())
        self.sidebar, self.notice, self.footer = Sidebar(session), Notice(), Footer(tasks)
        self._catch_up = CatchUp(self)
        self._arrange()
        self.projects = Projects(self, session, tasks)
        self.recovery = Recovery(self.projects, session, tasks, self.notice)
        self.menus = Menus(self)
        self._connect()
        start = StartPage(session, tasks)
        start.job_chosen.connect(self.projects.new)
        start.project_chosen.connect(self.projects.open)
        start.example_chosen.connect(partial(self.projects.open, how="example"))
        self._add_page("start", start)
        self._show_page("start")

    @property
    def page(self) -> Page:
        return self.pages[self.step]

    def go_to(self, step: str) -> None:
        if step not in steps_for(self.session.plan):
            return
        self.tasks.cancel("page")
        if step in self.pages:
            self._show_page(step)
        else:
            # The task only waits for the warm-up, with which importing the page here would collide.
            self.tasks.start("page", lambda _: step, self._build_page)

    def move_by(self, count: int) -> None:
        steps = steps_for(self.session.plan)
        self.go_to(steps[min(max(steps.index(self.step) + count, 0), len(steps) - 1)])

    def run(self, *, is_example: bool = False) -> None:
        self.finish_typing()
        if self.step == "analysis" and self.page.blocker():
            self._show_state()
            return
        self.notice.dismiss()
        work = partial(_analyse, self.session.plan, self.session.tables)
        done = partial(self._ran, self.step, is_example)
        self.tasks.start(RUN_TASK, work, done, partial(self._refused, rerun=True), label="Running the analysis")

    def open_manual(self, name: str = "") -> None:
        self._manual = self._manual or Manual(self)
        self._manual.open_page(name or self.page.help_page)

    def finish_typing(self) -> None:
        """A field takes its text on losing the focus, which a shortcut would not make it do."""
        if field := QApplication.focusWidget():
            field.clearFocus()
            field.setFocus()

    def report_error(self, error: BaseException) -> None:
        log = log_error(error)
        what = (
            "The computer ran out of memory"
            if isinstance(error, MemoryError)
            else "Something went wrong inside CPM Validator"
        )
        self.notice.tell(
            "error",
            f"{what}. Your work is still here, and can be saved.",
            {"Show the log": partial(dialogs.reveal, log)},
            f"A record of the fault ({type(error).__name__}), with no patient data in it, is in {log}",
        )

    def offer_recovery(self) -> None:
        self.recovery.offer()

    def showEvent(self, event: QShowEvent) -> None:
        self._catch_up.watch()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.sidebar.set_compact(self.width() < _NARROWEST_WITH_STEP_NAMES)

    def focusNextPrevChild(self, forward: bool) -> bool:
        return move_focus(self.centralWidget(), forward)

    def closeEvent(self, event: QCloseEvent) -> None:
        self.finish_typing()
        if not self.may_close:
            self.projects.when_safe(self._allow_closing)
        event.setAccepted(self.may_close)
        if self.may_close:
            self.tasks.cancel_all()

    def _allow_closing(self) -> None:
        self.may_close = True
        self.close()  # Qt ignores this inside `closeEvent`. It matters where a save came first.

    def _arrange(self) -> None:
        self._title, self._intro = label(look="title"), label(look="muted")
        self._heading = row()
        self._heading.addLayout(column(self._title, self._intro, gap=2), 1)
        self.area = PageArea()
        content = column(self._heading, self.notice, gap=GAP + TIGHT)
        content.addWidget(self.area, 1)
        content.setContentsMargins(MARGIN, WIDE, MARGIN, GAP + TIGHT)
        right = column(gap=0)
        right.addLayout(content, 1)
        right.addWidget(self.footer)
        self.setCentralWidget(holding(row(self.sidebar, right, gap=0)))

    def _connect(self) -> None:
        self.sidebar.chosen.connect(self.go_to)
        self.footer.back.clicked.connect(lambda: self.move_by(-1))
        self.footer.next.clicked.connect(self._next)
        self.tasks.refused.connect(self._refused)
        self.tasks.crashed.connect(self.report_error)
        self.tasks.changed.connect(self._show_running)
        self.projects.replacing.connect(self._forget_pages)
        self.projects.begun.connect(self._begun)
        stop_listening = self.session.listen(self._session_changed)
        self.destroyed.connect(lambda: stop_listening())

    def _build_page(self, step: str) -> None:
        self._add_page(step, page_class(step)(self.session, self.tasks))
        self.go_to(step)

    def _add_page(self, step: str, page: Page) -> None:
        self.pages[step] = page
        page.step_requested.connect(self.go_to)
        page.run_requested.connect(self.run)
        page.blocker_changed.connect(self._show_state)
        page.hide()
        self.area.pages.addWidget(page)
        if page.corner:
            page.corner.hide()
            self._heading.addWidget(page.corner, 0, Qt.AlignmentFlag.AlignVCenter)

    def _show_page(self, step: str) -> None:
        had_focus = QApplication.focusWidget()
        if step != self.step:
            self.notice.dismiss()
            for widget in _parts(self.page):
                widget.hide()
        self.step = step
        for widget in _parts(self.page):
            widget.show()
        self._title.setText(self.page.title)
        self._intro.setText(self.page.intro)
        self._intro.setVisible(bool(self.page.intro))
        self._show_state()
        if had_focus is None or not (had_focus.isVisible() and had_focus.isEnabled()):
            self.sidebar.list.setFocus()

    def _forget_pages(self) -> None:
        """So that nothing of one project, shown or still being worked out, can reach the next."""
        self._show_page("start")
        self.notice.dismiss()
        self.notice.dismiss(_PROJECT_TOPIC)
        self.tasks.cancel_all()
        for step in [step for step in self.pages if step != "start"]:
            for widget in _parts(self.pages.pop(step)):
                widget.deleteLater()

    def _begun(self, how: Beginning, findings: tuple[Finding, ...]) -> None:
        if findings:
            state: State = "note" if all(finding.severity == "note" for finding in findings) else "warning"
            self.notice.tell(state, "\n".join(finding.message for finding in findings), topic=_PROJECT_TOPIC)
        if how == "example":
            self.run(is_example=True)
        self.go_to("results" if self.session.results or how == "example" else steps_for(self.session.plan)[1])

    def _session_changed(self) -> None:
        if self.step in steps_for(self.session.plan):
            self._show_state()
        else:
            self._show_page("match" if "match" in self.pages else "start")

    def _show_state(self) -> None:
        session, name = self.session, self.session.name
        self.setWindowTitle(f"{name.replace('[*]', '')}[*] – CPM Validator" if name else "CPM Validator[*]")
        self.setWindowModified(session.unsaved)
        self.menus.undo.setEnabled(session.can_undo)
        self.menus.redo.setEnabled(session.can_redo)
        self.sidebar.show_step(self.step)
        self.footer.back.setEnabled(self.step != "start")
        self.footer.next.setVisible(self.step != "export")
        self.footer.next.setText("Ru&n" if self.step == "analysis" else "&Next")
        self._show_running()

    def _show_running(self) -> None:
        running = self.step == "analysis" and self.tasks.running(RUN_TASK)
        self.footer.show_blocker("Running…" if running else self.page.blocker())

    def _next(self) -> None:
        self.finish_typing()
        if self.step == "analysis":
            self.run()
        elif not self.page.blocker():
            self.move_by(1)

    def _ran(self, asked_from: str, is_example: bool, results: Results) -> None:
        untouched = is_example and not self.session.unsaved
        self.session.accept(results)
        if untouched:  # One click brings it all back, so there is nothing to lose by closing.
            self.session.mark_saved(self.session.path, self.session.plan, results)
        if self.step == asked_from:
            self.go_to("results")
        elif self.step != "results":
            self.notice.tell("ok", "The results are ready.", {"Show them": partial(self.go_to, "results")})

    def _refused(self, finding: Finding, rerun: bool = False) -> None:
        def answer(value: str) -> None:
            self.session.answer(finding, value)
            if rerun:
                self.run()

        actions = {choice.label: partial(answer, choice.value) for choice in finding.choices}
        self.notice.tell(finding.severity, finding.message, actions, examples_text(finding))


def _parts(page: Page) -> list[QWidget]:
    return [page, page.corner] if page.corner else [page]


def _analyse(plan: Plan, tables: TableStore, progress: Progress) -> Results:
    from engine.analysis.run import run

    return run(plan, progress, tables)
