"""Long work that a button starts: a crawl, a retrain or a report.

Jobs run one at a time, each as a `forecourt` command in a process of its own.
"""

import datetime as dt
import threading
from collections import deque
from dataclasses import dataclass, field, replace
from typing import Literal

from forecourt.errors import ForecourtError
from forecourt.markets import MarketRow
from forecourt.system.processes import Child, python

Command = Literal["retrain", "report", "crawl"]
LINES_SHOWN = 4
# Under `up` Prefect logs to the console, which would bury the lines that the page shows.
_QUIET_PREFECT = {"PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL"}


@dataclass(frozen=True)
class Job:
    """A job as it stood at one moment. It never changes, so a page sees one state from top to bottom."""

    command: Command
    market: str
    # For a crawl, the one search to read again. With None, it reads those with no complete snapshot today.
    search: int | None = None
    started: dt.datetime = field(default_factory=dt.datetime.now)
    # The last lines that it printed.
    said: tuple[str, ...] = ()
    state: Literal["waiting", "running", "done", "failed"] = "waiting"

    @property
    def arguments(self) -> list[str]:
        if self.command != "crawl":
            return [self.command, f"--market={self.market}"]
        return ["run", f"--market={self.market}", f"--search={self.search}" if self.search else "--pending"]

    @property
    def seconds(self) -> int:
        return int((dt.datetime.now() - self.started).total_seconds())


class Jobs:
    def __init__(self) -> None:
        # The job that was started last, whether or not it still runs.
        self.latest: Job | None = None
        self._waiting: list[Job] = []
        self._child: Child | None = None
        self._lock = threading.RLock()

    def start(self, command: Command, market: MarketRow) -> None:
        """Start a job, or refuse if another is running. A second click on the same button changes nothing."""
        market.require_today()
        with self._lock:
            if not (job := self.latest) or job.state != "running":
                self.queue(command, market)
            elif (job.command, job.market) != (command, market.name):
                raise ForecourtError(
                    f"A {job.command} of market {job.market} is running: wait for it to end."
                )

    def queue(self, command: Command, market: MarketRow, search: int | None = None) -> None:
        """Add a job that starts when the earlier ones have ended.

        Use this after storing cars, since a job that is already running does not see them.
        """
        wanted = Job(command, market.name, search)
        with self._lock:
            # A second click on "Read now" must not have the site asked twice.
            running = [self.latest] if search and self.latest and self.latest.state == "running" else []
            if not any(job.arguments == wanted.arguments for job in (*running, *self._waiting)):
                self._waiting.append(wanted)
            if self._child is None and self._waiting:
                self._start_next()

    def of(self, market: str) -> Job | None:
        """Return the market's running or waiting job, or else the latest job if it was this market's."""
        with self._lock:
            own = [job for job in (self.latest, *self._waiting) if job and job.market == market]
            return next((job for job in own if job.state in ("running", "waiting")), own[0] if own else None)

    def close(self) -> None:
        with self._lock:
            self._waiting.clear()
            if self._child:
                self._child.stop()

    def _start_next(self) -> None:
        job = replace(self._waiting.pop(0), state="running", started=dt.datetime.now())
        try:
            self._child = Child(python("forecourt_app.cli", *job.arguments), env=_QUIET_PREFECT)
        except OSError as error:
            self.latest = replace(job, state="failed", said=(f"It could not be started ({error.strerror}).",))
            self._waiting.clear()
            return
        self.latest = job
        threading.Thread(target=self._follow, args=[job, self._child], daemon=True).start()

    def _follow(self, job: Job, child: Child) -> None:
        last_lines: deque[str] = deque(maxlen=LINES_SHOWN)

        def hear(line: str) -> None:
            last_lines.append(line)
            self.latest = replace(job, said=tuple(last_lines))

        has_succeeded = child.follow(hear)
        with self._lock:
            child.stop()
            self.latest = replace(job, said=tuple(last_lines), state="done" if has_succeeded else "failed")
            self._child = None
            if self._waiting:
                self._start_next()
