"""`forecourt boot`, with stand-ins for the service manager's programs."""

import plistlib
import shutil
import stat
import subprocess
import sys

import pytest

from forecourt_app.service import boot

VERIFIER = shutil.which("systemd-analyze")


@pytest.fixture
def asked(tmp_path, monkeypatch):
    """Gives the commands that the stand-ins have been sent."""
    programs, log = tmp_path / "bin", tmp_path / "asked"
    programs.mkdir()
    for name in ("systemctl", "loginctl", "launchctl"):
        (programs / name).write_text(f'#!/bin/sh\necho {name} "$@" >> "{log}"\n')
        (programs / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(programs))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("FORECOURT_HOME", str(tmp_path / "my cars"))
    monkeypatch.setenv("FORECOURT_NOTIFY", "json://notices.example/secret-token")
    monkeypatch.setattr(boot, "is_root", lambda: False)
    return lambda: log.read_text().splitlines()


@pytest.mark.skipif(sys.platform != "linux", reason="systemd runs on Linux")
def test_systemd_gets_a_unit_without_the_secrets(asked, cli, tmp_path):
    cli("boot", "--port", "8123")
    unit, settings = tmp_path / ".config/systemd/user/forecourt.service", tmp_path / "my cars/run/boot.env"
    assert '"up" "--port=8123"' in unit.read_text()
    assert ("secret-token" in unit.read_text(), "secret-token" in settings.read_text()) == (False, True)
    assert stat.S_IMODE(settings.stat().st_mode) == 0o600
    assert {"loginctl enable-linger", "systemctl --user enable forecourt"} <= set(asked())
    if VERIFIER:
        assert subprocess.run([VERIFIER, "verify", unit], capture_output=True).returncode == 0

    cli("boot", "--remove")
    assert asked()[-1] == "systemctl --user disable --now forecourt"
    assert (unit.exists(), settings.exists()) == (False, False)


def test_launchd_gets_an_agent(asked, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    path = boot.install(["--port=8123"])
    assert plistlib.loads(path.read_bytes())["ProgramArguments"][-2:] == ["up", "--port=8123"]
    assert asked()[-1].startswith("launchctl bootstrap gui/")


def test_a_machine_without_a_service_manager_is_told_what_to_run(asked, cli, tmp_path):
    shutil.rmtree(tmp_path / "bin")
    assert "have its own service manager run `forecourt up`" in cli("boot", fails=True).err
