import subprocess

import pytest

from tests.operation.processes import descendants, living
from tests.operation.scene import wait_for


@pytest.mark.slow
def test_two_runs_on_a_new_home_keep_to_it_and_a_killed_one_leaves_no_server(
    scene, program, tmp_path, monkeypatch
):
    monkeypatch.setenv("FORECOURT_HOME", str(tmp_path))
    monkeypatch.delenv("PREFECT_API_URL")
    others = tmp_path / "another Prefect's.db"
    monkeypatch.setenv("PREFECT_API_DATABASE_CONNECTION_URL", f"sqlite+aiosqlite:///{others}")
    runs = [subprocess.Popen([program, "run"], stderr=subprocess.PIPE, text=True) for _ in range(2)]
    # While one of the two servers is building Prefect's database.
    wait_for((tmp_path / "prefect" / "prefect.db-wal").exists)
    family = wait_for(lambda: descendants(runs[0].pid))
    runs[0].kill()
    runs[0].communicate()

    said = runs[1].communicate()[1]
    assert (runs[1].returncode, said.splitlines()[-1]) == (0, "The daily flow is done.")
    assert "Traceback" not in said
    assert scene.stored_today == [("complete", scene.cars)]
    assert wait_for(lambda: not family.keys() & living().keys())
    assert not others.exists()


@pytest.mark.slow
def test_a_server_that_cannot_start_is_explained_and_reported(scene, program, inbox, tmp_path, monkeypatch):
    monkeypatch.setenv("FORECOURT_HOME", str(tmp_path))
    monkeypatch.delenv("PREFECT_API_URL")
    (tmp_path / "prefect").mkdir()
    (tmp_path / "prefect" / "prefect.db").write_text("This is no database.")
    run = subprocess.run([program, "run"], capture_output=True, text=True)
    assert (run.returncode, len(inbox.notices)) == (1, 1)
    assert "prefect.log" in run.stderr.splitlines()[-1]
    assert "Traceback" not in run.stderr
    assert "not a database" in (tmp_path / "logs" / "prefect.log").read_text()
