"""Long work that a button starts. It runs as the command would, in a process of its own, one at a time."""

import datetime as dt
import os
import subprocess
import sys
import threading
from dataclasses import dataclass, field
from typing import Literal

from db.markets import MarketRow
from forecourt.errors import ForecourtError

Command = Literal["retrain", "report"]
LINES_SHOWN = 4
# Without -P, a db.py or tasks.py in the current folder would hide our packages.
_FORECOURT = (sys.executable, "-P", "-c", "from app.cli.main import main; main()")


@dataclass
class Job:
    command: Command
    market: str
    process: subprocess.Popen[str]
    started: dt.datetime = field(default_factory=dt.datetime.now)
    # The last lines that it printed.
    said: list[str] = field(default_factory=list)
    state: Literal["running", "done", "failed"] = "running"

    def follow(self) -> None:
        with self.process:
            for line in self.process.stdout or ():
                self.said = [*self.said, line.strip()][-LINES_SHOWN:]
        self.state = "failed" if self.process.returncode else "done"


class Jobs:
    def __init__(self) -> None:
        self.latest: Job | None = None
        self._lock = threading.Lock()

    def start(self, command: Command, market: MarketRow) -> None:
        """A second click on the same button changes nothing."""
        market.require_today()
        with self._lock:
            if (job := self.latest) and job.state == "running":
                if (job.command, job.market) == (command, market.name):
                    return
                raise ForecourtError(
                    f"A {job.command} of market {job.market} is running: wait for it to end."
                )
            process = subprocess.Popen(
                [*_FORECOURT, command, f"--market={market.name}"],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                errors="replace",
                # Under `up` Prefect logs to the console, which would bury the lines that the page shows.
                env=os.environ | {"PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL"},
            )
            self.latest = Job(command, market.name, process)
            threading.Thread(target=self.latest.follow, daemon=True).start()

    def close(self) -> None:
        if self.latest:
            self.latest.process.terminate()
