"""Having the system's service manager start `up` at boot: systemd on Linux, and launchd on macOS."""

import os
import plistlib
import shutil
import subprocess
import sys
from pathlib import Path

from forecourt.errors import ForecourtError
from forecourt.settings import Settings, is_root

NAME = "forecourt"
# `up` stops its services one after another, and then PostgreSQL.
STOP_SECONDS = 120
_PASSED_ON = ("PATH", "TZ", "PREFECT_API_AUTH_STRING", "PGPASSWORD")
_UNIT = """[Unit]
Description=Forecourt
Wants=network-online.target
After=network-online.target

[Service]
EnvironmentFile={settings}
ExecStart={command}
Restart=on-failure
RestartSec=30
# Only `up` gets the signal. It stops the others in order.
KillMode=mixed
TimeoutStopSec={stop_seconds}

[Install]
WantedBy={target}
"""


def install(options: list[str]) -> Path:
    """Start `up` with these options, and with this shell's settings, now and at each boot."""
    command, path = [sys.executable, "-P", "-m", "forecourt_app.cli", "up", *options], _definition()
    if sys.platform == "darwin":
        _write(path, _launch_agent(command))
        subprocess.run(["launchctl", "bootout", f"gui/{os.getuid()}/{NAME}"], capture_output=True)
        _manage("launchctl", "bootstrap", f"gui/{os.getuid()}", str(path))
        return path
    _systemctl("show-environment")
    # Anyone may read a unit through systemd, so the secrets go into a file of their own.
    settings = Settings().folder("run") / "boot.env"
    _write(settings, "".join(f"{name}={_quoted(value)}\n" for name, value in _environment().items()))
    unit = _UNIT.format(
        settings=str(settings).replace("%", "%%"),
        command=" ".join(map(_quoted, command)).replace("%", "%%").replace("$", "$$"),
        stop_seconds=STOP_SECONDS,
        target="multi-user.target" if is_root() else "default.target",
    )
    _write(path, unit)
    if not is_root():
        # Without this, a user's services run only while the user is logged in.
        _manage("loginctl", "enable-linger")
    _systemctl("daemon-reload")
    _systemctl("enable", NAME)
    _systemctl("restart", NAME)
    return path


def remove() -> bool:
    """Stop the service and remove it. Return whether it had been installed."""
    if not (path := _definition()).exists():
        return False
    if sys.platform == "darwin":
        subprocess.run(["launchctl", "bootout", f"gui/{os.getuid()}/{NAME}"], capture_output=True)
    else:
        _systemctl("disable", "--now", NAME)
        (Settings().folder("run") / "boot.env").unlink(missing_ok=True)
    path.unlink()
    return True


def is_installed() -> bool:
    return _definition().exists()


def _definition() -> Path:
    if sys.platform == "darwin":
        return Path.home() / "Library/LaunchAgents" / f"{NAME}.plist"
    folder = Path("/etc/systemd/system") if is_root() else Path.home() / ".config/systemd/user"
    return folder / f"{NAME}.service"


def _environment() -> dict[str, str]:
    own = {
        name: value
        for name, value in os.environ.items()
        if name.startswith("FORECOURT_") or name in _PASSED_ON or name.lower().endswith("_proxy")
    }
    return own | {"FORECOURT_HOME": str(Settings().home)}


def _launch_agent(command: list[str]) -> str:
    agent = {
        "Label": NAME,
        "ProgramArguments": command,
        "EnvironmentVariables": _environment(),
        "KeepAlive": {"SuccessfulExit": False},
        "ExitTimeOut": STOP_SECONDS,
    }
    return plistlib.dumps(agent).decode()


def _quoted(text: str) -> str:
    escaped = text.replace("\\", "\\\\").replace('"', '\\"')
    return f'"{escaped}"'


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(mode=0o600)
    path.chmod(0o600)
    path.write_text(text)


def _systemctl(*arguments: str) -> None:
    _manage("systemctl", *([] if is_root() else ["--user"]), *arguments)


def _manage(*command: str) -> None:
    if not shutil.which(command[0]):
        raise ForecourtError(
            f"This machine has no {command[0]}: have its own service manager run `forecourt up`."
        )
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise ForecourtError(f"`{' '.join(command)}` failed: {' '.join(done.stderr.split())}")
