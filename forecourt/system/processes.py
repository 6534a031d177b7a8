"""Child processes that cannot outlive their parent, even if it is killed outright.

Each runs under a guardian, this module as a program, which holds one end of a pipe to the parent. When
the pipe closes or the child ends, the guardian takes their whole process group down.
"""

import logging
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path

# A child gets this long between SIGTERM and SIGKILL, to finish a request and record its state. All that
# matters is in PostgreSQL, so a kill loses nothing.
GRACE_SECONDS = 20
# A log and its one predecessor never take more than twice this.
LOG_BYTES = 5 * 2**20


def python(module: str, *arguments: object) -> list[str]:
    # Without -P, a db.py or tasks.py in the current folder would hide our packages.
    return [sys.executable, "-P", "-u", "-m", module, *map(str, arguments)]


class Child:
    """A running command. It inherits the file descriptors in `fds`.

    Its output goes to a rotating `log`. Without one, the parent must read the output with `follow`.
    """

    def __init__(
        self,
        command: Sequence[str],
        log: Path | None = None,
        fds: Sequence[int] = (),
        env: Mapping[str, str] | None = None,
    ) -> None:
        streams = subprocess.DEVNULL if log else subprocess.PIPE
        self._guardian = subprocess.Popen(
            python(__name__, log or "", *command),
            stdin=subprocess.PIPE,
            stdout=streams,
            stderr=streams,
            bufsize=0,
            errors="replace",
            cwd=log.parent if log else None,
            env={**os.environ, **(env or {})},
            pass_fds=fds,
            # Out of reach of the terminal's Ctrl-C, so that the parent decides the order of stopping.
            start_new_session=True,
        )

    def follow(self, hear: Callable[[str], None]) -> bool:
        """Pass each line of output to `hear` until the command ends. Return whether it succeeded."""
        output, report = self._guardian.stdout, self._guardian.stderr
        if not (output and report):
            raise ValueError("A child with a log cannot be followed.")
        with output, report:
            for line in output:
                hear(line.strip())
            # The guardian's last word on standard error is the command's exit code.
            return report.read().split()[-1:] == ["0"]

    def is_running(self) -> bool:
        return self._guardian.poll() is None

    def stop(self) -> None:
        if (pipe := self._guardian.stdin) and not pipe.closed:
            # Closing is not enough while a fork of this process holds the pipe too.
            with pipe, suppress(BrokenPipeError):
                pipe.write(".")
            self._guardian.wait()
            # Only a guardian that was itself killed leaves any of its group behind.
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._guardian.pid, signal.SIGKILL)


def _guard(log: str, command: Sequence[str]) -> int:
    # A full disk costs log lines and nothing else.
    logging.raiseExceptions = False
    handler: logging.Handler = logging.StreamHandler(sys.stdout)
    if log:
        handler = RotatingFileHandler(log, maxBytes=LOG_BYTES, backupCount=1, encoding="utf-8", delay=True)

    def write(line: str) -> None:
        handler.handle(logging.makeLogRecord({"msg": line.rstrip()}))

    try:
        child = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            close_fds=False,
        )
    except OSError as error:
        write(f"It could not be started ({error.strerror}).")
        return 1

    def keep_output() -> None:
        for line in child.stdout or ():
            write(line)

    def end_with_parent() -> None:
        os.read(sys.stdin.fileno(), 1)
        child.terminate()
        threading.Timer(GRACE_SECONDS, child.kill).start()

    output = threading.Thread(target=keep_output, daemon=True)
    output.start()
    threading.Thread(target=end_with_parent, daemon=True).start()
    child.wait()
    output.join(timeout=1)
    return child.returncode


if __name__ == "__main__":
    try:
        # The guardian is killed with its group, so it cannot pass the exit code on as its own.
        print(_guard(sys.argv[1], sys.argv[2:]), file=sys.stderr)
    finally:
        os.killpg(os.getpid(), signal.SIGKILL)
