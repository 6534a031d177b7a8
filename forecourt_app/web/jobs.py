"""Long work that a button starts. It runs as the command would, in a process of its own, one at a time."""

import datetime as dt
import os
import subprocess
import sys
import threading
from dataclasses import dataclass, field
from typing import Literal

from forecourt.errors import ForecourtError
from forecourt.markets import MarketRow

Command = Literal["retrain", "report", "crawl"]
LINES_SHOWN = 4
# Without -P, a db.py or tasks.py in the current folder would hide our packages.
_FORECOURT = (sys.executable, "-P", "-c", "from forecourt_app.cli.main import main; main()")
_ARGUMENTS = {"crawl": ("run", "--pending")}


@dataclass(eq=False)
class Job:
    command: Command
    market: str
    started: dt.datetime = field(default_factory=dt.datetime.now)
    # The last lines that it printed.
    said: list[str] = field(default_factory=list)
    state: Literal["waiting", "running", "done", "failed"] = "waiting"

    @property
    def seconds(self) -> int:
        return int((dt.datetime.now() - self.started).total_seconds())


class Jobs:
    def __init__(self) -> None:
        # The last to have been started.
        self.latest: Job | None = None
        self._waiting: list[Job] = []
        self._process: subprocess.Popen[str] | None = None
        self._lock = threading.RLock()

    def start(self, command: Command, market: MarketRow) -> None:
        """For a button. A second click on it changes nothing."""
        market.require_today()
        with self._lock:
            if not (job := self.latest) or job.state != "running":
                self.queue(command, market)
            elif (job.command, job.market) != (command, market.name):
                raise ForecourtError(
                    f"A {job.command} of market {job.market} is running: wait for it to end."
                )

    def queue(self, command: Command, market: MarketRow) -> None:
        """For work that must see what has just been stored, which a job under way does not."""
        with self._lock:
            if not any((job.command, job.market) == (command, market.name) for job in self._waiting):
                self._waiting.append(Job(command, market.name))
            if self._process is None:
                self._start_next()

    def of(self, market: str) -> Job | None:
        """The market's job that runs or is next to, or else the last, if that was the market's."""
        with self._lock:
            own = [job for job in (self.latest, *self._waiting) if job and job.market == market]
            return next((job for job in own if job.state in ("running", "waiting")), own[0] if own else None)

    def close(self) -> None:
        with self._lock:
            self._waiting.clear()
            if self._process:
                self._process.terminate()

    def _start_next(self) -> None:
        job = self.latest = self._waiting.pop(0)
        try:
            self._process = self._spawn(job)
        except OSError as error:
            job.state, job.said = "failed", [f"It could not be started ({error.strerror})."]
            self._waiting.clear()
            return
        job.state, job.started = "running", dt.datetime.now()
        threading.Thread(target=self._follow, args=[job, self._process], daemon=True).start()

    def _spawn(self, job: Job) -> subprocess.Popen[str]:
        return subprocess.Popen(
            [*_FORECOURT, *_ARGUMENTS.get(job.command, [job.command]), f"--market={job.market}"],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            # Under `up` Prefect logs to the console, which would bury the lines that the page shows.
            env=os.environ | {"PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL"},
        )

    def _follow(self, job: Job, process: subprocess.Popen[str]) -> None:
        with process:
            for line in process.stdout or ():
                job.said = [*job.said, line.strip()][-LINES_SHOWN:]
        with self._lock:
            job.state, self._process = "failed" if process.returncode else "done", None
            if self._waiting:
                self._start_next()
