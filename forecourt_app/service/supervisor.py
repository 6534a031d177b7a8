"""What `up` runs, in the order in which it starts. It stops in the reverse."""

import datetime as dt
import os
import shutil
import signal
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx

from db.server import Cluster
from deployments.schedule import schedule_daily
from forecourt.settings import Settings
from forecourt.system.lock_files import announce, announced
from forecourt.system.network import LOOPBACK
from forecourt.system.processes import python
from forecourt_app.answers.home import check_database
from forecourt_app.answers.schedule import daily_schedule, set_daily_time
from forecourt_app.messages import progress, say
from forecourt_app.service.keeper import Keeper, Service, alarm
from forecourt_app.service.ports import address_of, listen, listen_for_prefect
from forecourt_app.service.up_lock import hold_up_lock
from forecourt_app.upkeep.notifying import targets
from forecourt_app.web.guard import HEALTH_PATH
from tasks.environment import show_prefect_log

# Less free space than this gets a notice, since a large market's daily crawl and a new model need a good part
# of it.
LOW_DISK_BYTES = 500 * 2**20
TEND_SECONDS = 0.5
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def supervise(at: dt.time | None, host: str, port: int, prefect_port: int) -> None:
    settings = Settings()
    with ExitStack() as stack:
        alive = stack.enter_context(hold_up_lock())
        web = stack.enter_context(listen(host, port))
        prefect = stack.enter_context(listen_for_prefect(LOOPBACK, prefect_port))
        signals = stack.enter_context(_noting_signals())
        show_prefect_log()
        api = os.environ["PREFECT_API_URL"] = f"{address_of(prefect)}/api"
        schedule_daily(at)
        keepers = []
        with progress("Starting PostgreSQL, Prefect and the web page."):
            if not settings.database_url:
                stack.callback(Cluster(settings.home).stop)
            check_database()
            for service in _services(web, prefect, alive):
                keepers.append(Keeper(service))
                stack.callback(keepers[-1].stop)
            stack.enter_context(announce(settings.prefect_address_file, api))
            stack.enter_context(announce(settings.schedule_file, "on"))
            while not signals and not all(keeper.is_ready() for keeper in keepers):
                time.sleep(TEND_SECONDS)
        if not signals:
            if at:
                set_daily_time(at)
            _introduce(address_of(web), address_of(prefect))
        tend(keepers, settings.home, lambda: bool(signals))
    say("Forecourt has stopped.")


@contextmanager
def _noting_signals() -> Iterator[list[int]]:
    """Collect stop signals in a list, so that a second Ctrl-C cannot break off the stopping."""
    noted: list[int] = []
    before = {number: signal.getsignal(number) for number in _STOP_SIGNALS}
    for number, handler in before.items():
        # Under nohup, a closed terminal must stay harmless.
        if number != signal.SIGHUP or handler != signal.SIG_IGN:
            signal.signal(number, lambda received, _: noted.append(received))
    try:
        yield noted
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _services(web: socket.socket, prefect: socket.socket, alive: int) -> list[Service]:
    ready = Settings().folder("run") / "scheduler"
    return [
        Service(
            "prefect",
            python("tasks.prefect_server", prefect.fileno()),
            [prefect.fileno(), alive],
            lambda: _answers(f"{address_of(prefect)}/api/health"),
        ),
        Service("scheduler", python("deployments.scheduler", ready), [alive], lambda: bool(announced(ready))),
        Service(
            "web",
            python("forecourt_app.service.web_server", web.fileno()),
            [web.fileno(), alive],
            lambda: _answers(address_of(web) + HEALTH_PATH),
        ),
    ]


def _answers(url: str) -> bool:
    with suppress(httpx.TransportError):
        return httpx.get(url, timeout=2, trust_env=False).is_success
    return False


def _introduce(web: str, prefect: str) -> None:
    say(f"Web page:    {web}", "bold")
    say(f"Prefect UI:  {prefect}", "bold")
    database = "FORECOURT_DATABASE_URL" if Settings().database_url else Cluster(Settings().home).folder
    say(f"PostgreSQL:  {database}")
    schedule = daily_schedule()
    say(f"The daily flow runs {schedule.when}. Ctrl-C or `forecourt down` stops everything.")
    if schedule.trouble:
        say(schedule.trouble, "yellow")
    if not targets():
        say(
            "Nobody will hear of a failure: give an address on the Schedule page, or set FORECOURT_NOTIFY.",
            "yellow",
        )


def tend(keepers: list[Keeper], home: Path, should_stop: Callable[[], bool]) -> None:
    warned = False
    while not should_stop():
        for keeper in keepers:
            keeper.tend()
        # On a full disk Prefect can start no run, so no run can report it.
        free = shutil.disk_usage(home).free
        if free < LOW_DISK_BYTES and not warned:
            alarm(
                "the disk is nearly full", f"Only {free / 2**20:,.0f} MB are free in {home}: free some space."
            )
        # After a warning, twice the limit must be free before there can be another.
        warned = free < LOW_DISK_BYTES * (2 if warned else 1)
        time.sleep(TEND_SECONDS)
