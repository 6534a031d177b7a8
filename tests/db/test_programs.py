import os

import pytest

from db import programs
from forecourt.settings import is_root


def put_server(folder, major):
    """Programs that do no more than name a version newer than any real one."""
    folder.mkdir(parents=True)
    for name in ("postgres", "pg_ctl"):
        (folder / name).write_text(f"#!/bin/sh\necho '{name} (PostgreSQL) {major}.1'\n")
        (folder / name).chmod(0o755)
    return folder


def test_the_demo_uses_the_programs_that_were_downloaded_for_real_data(tmp_path, monkeypatch):
    downloaded = put_server(tmp_path / "programs/postgresql-99/bin", 99)
    (downloaded.parent / "installed").touch()
    monkeypatch.setattr(programs, "is_root", lambda: False)
    monkeypatch.setenv("FORECOURT_HOME", str(tmp_path / "demo"))
    monkeypatch.setenv("FORECOURT_IN_DEMO", "1")
    assert programs.program_folder() == downloaded


@pytest.mark.skipif(not is_root(), reason="Only root's cluster runs under another account.")
def test_root_passes_over_programs_that_the_servers_account_cannot_reach(tmp_path, monkeypatch):
    private = put_server(tmp_path / "bin", 99)
    monkeypatch.setenv("PATH", str(private), prepend=os.pathsep)
    assert programs.program_folder() != private
