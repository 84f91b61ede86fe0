"""What would corrupt memory now and then is caught here every time, by its cause."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from engine.core.files import user_folder
from gui.window.steps import steps_for
from tests.support.examples import gbsg_example
from tests.support.soak import borrowed_layout_items, soak

ROOT = Path(__file__).resolve().parents[2]


def test_tab_borrows_no_layout_item(window, settle):
    window.projects.open(gbsg_example().path)
    settle()
    for step in steps_for(window.session.plan):
        window.go_to(step)
        settle()
        before = borrowed_layout_items()
        QTest.keyClick(window, Qt.Key.Key_Tab)
        assert borrowed_layout_items() <= before, step


WHOLE_JOB = """
import os, sys, threading
from pathlib import Path
from shiboken6 import Shiboken
from engine.project.examples import example_file
from gui.app import open_window
from gui.widgets import dialogs
from tests.support.clicks import click
from tests.support.waiting import wait_until_idle

def audit(event, arguments):
    if event == "import" and arguments[0].split(".")[0] in ("gui", "pyqtgraph", "PySide6"):
        if threading.current_thread() is not threading.main_thread():
            print("imported by a worker:", arguments[0])

def classes(base=Shiboken.Object):
    return {base}.union(*map(classes, base.__subclasses__()))

sys.addaudithook(audit)
window = open_window()
wait_until_idle(window.tasks)
warm = classes()
window.projects.open(example_file("snell2015_dvt"), "example")
wait_until_idle(window.tasks)
window.go_to("export")
wait_until_idle(window.tasks)
dialogs.choose_folder = lambda *_: Path(sys.argv[1])
click(window, "Write the report")
wait_until_idle(window.tasks)
print("created late:", classes() - warm, flush=True)
os._exit(0)
"""


def test_every_qt_class_is_created_by_the_windows_thread_before_any_task_paints(tmp_path):
    job = subprocess.run([sys.executable, "-c", WHOLE_JOB, tmp_path], cwd=ROOT, capture_output=True, text=True)
    assert job.stdout == "created late: set()\n", job.stderr
    assert (tmp_path / "report.pdf").is_file()


@pytest.mark.parametrize("start", ["import gui.app; gui.app.open_window()", "import main; main.main(['validate'])"])
def test_a_native_crash_leaves_its_trace_in_the_log_and_no_value(start):
    crash = "def score(patient): ctypes.string_at(0)\nscore('Mrs ' + 'Marker')"
    no_core_file = "" if os.name == "nt" else "import resource; resource.setrlimit(resource.RLIMIT_CORE, (0, 0))"
    code = f"import ctypes, os\n{no_core_file}\n{start}\n{crash}"
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True).returncode
    assert "in score" in (user_folder() / "errors.log").read_text()
    subprocess.run([sys.executable, "main.py", "--version"], cwd=ROOT, capture_output=True)
    log = (user_folder() / "errors.log").read_text()
    assert log.count("The crash above: 20") == 1 and "Marker" not in log


def test_a_restless_user_meets_no_fault():
    status, printed, log = soak(seed=1, seconds=8)
    assert (status, log) == (0, ""), printed
    assert int(printed.split()[0]) > 20
