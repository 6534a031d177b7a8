import subprocess
import sys

import pytest

from forecourt.system.lock_files import announce, announced
from forecourt.system.processes import LOG_BYTES, Child
from tests.operation.processes import descendants, living
from tests.operation.scene import wait_for

PARENT = """
import pathlib, sys, time
from forecourt.system.processes import Child
child = Child(["sh", "-c", "sleep 600 & sleep 600"], pathlib.Path(sys.argv[1]))
time.sleep(600)
"""


def test_children_and_grandchildren_end_with_a_parent_that_is_killed(tmp_path):
    with subprocess.Popen([sys.executable, "-c", PARENT, tmp_path / "log"]) as parent:
        wait_for(lambda: list(descendants(parent.pid).values()).count("sleep 600") == 2)
        family = descendants(parent.pid)
        parent.kill()
    assert wait_for(lambda: not family.keys() & living().keys())


def test_a_log_keeps_its_newest_lines_within_a_bound(tmp_path):
    talk = f"for _ in range(50): print('%s' * {LOG_BYTES // 20})\nprint('the end')"
    child = Child([sys.executable, "-c", talk], tmp_path / "log")
    wait_for(lambda: not child.is_running())
    child.stop()
    assert sum(log.stat().st_size for log in tmp_path.iterdir()) <= 2 * LOG_BYTES
    assert (tmp_path / "log").read_text().endswith("the end\n")


def test_an_announcement_ends_with_its_maker(tmp_path):
    assert announced(tmp_path / "address") is None
    with announce(tmp_path / "address", "here"):
        assert announced(tmp_path / "address") == "here"
    assert announced(tmp_path / "address") is None


@pytest.mark.parametrize("exit_code", [0, 3])
def test_a_child_without_a_log_gives_its_lines_and_whether_it_succeeded(exit_code):
    child, lines = Child(["sh", "-c", f"echo Škoda; echo two >&2; exit {exit_code}"]), []
    assert child.follow(lines.append) == (exit_code == 0)
    child.stop()
    assert lines == ["Škoda", "two"]


def test_a_child_that_cannot_be_started_says_why(tmp_path):
    child, lines = Child([str(tmp_path / "absent")]), []
    assert not child.follow(lines.append)
    child.stop()
    assert lines == ["It could not be started (No such file or directory)."]


def test_a_warning_from_the_guardians_python_is_no_failure(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import sys; print('a warning', file=sys.stderr)")
    child = Child(["true"], env={"PYTHONPATH": str(tmp_path)})
    assert child.follow(print)
    child.stop()
