"""A small made-up market behind a site that a test can watch, and runs that it can stall and kill."""

import datetime as dt
import multiprocessing
import os
import resource
import signal
import sys
import time
from contextlib import contextmanager, suppress

import psycopg
import sqlalchemy as sa

from db.connection import reading, transaction
from db.derivation import derive
from db.markets import create_market, get_market
from db.searches import add_search
from db.sightings import store_snapshots
from db.snapshots import list_snapshots
from db.tables import crawl_pages, searches
from forecourt.crawling.search import Search
from forecourt.errors import DatabaseUnavailable
from forecourt.simulation.market import CURRENCY, UNIT, Scenario, simulate
from forecourt.simulation.site import MarketSite
from forecourt.system import clock
from tests.loopback import Reply, serve

# Generous, since it is only reached by a test that fails.
PATIENCE_SECONDS = 300
PAGE_SIZE = 15
SITE = "127.0.0.1"


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (outcome := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.1)
    return outcome


def query(url, statement, *values):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement, values or None)
        return cursor.fetchall() if cursor.description is not None else None


class Scene:
    """The market's last day is today. It is served, and the days before it can be stored."""

    def __init__(self, site, name, seed, stock, days):
        self.site, self.name, self.url = site, name, site.url(f"/{name}/cars")
        self.market = simulate(Scenario(seed=seed, stock=stock, days=days, last_day=clock.today()))
        self.cars = len(self.market.snapshot(clock.today()).listings)
        self.pages = list(range(1, -(-self.cars // PAGE_SIZE) + 1))
        with MarketSite(self.market, PAGE_SIZE) as self._pages:
            site.pages[f"/{name}/cars"] = self._answer
        self.blocked = False
        self.down_from_page = None

    def follow(self, delay=None, past=False):
        with transaction() as connection:
            market = create_market(connection, self.name, CURRENCY, UNIT, made_up=True)
            search = add_search(
                connection, market, Search(self.url, "schema-org", CURRENCY, UNIT, delay), SITE, {}
            )
            for day in self.market.days[:-1] if past else ():
                snapshot = self.market.snapshot(day, site=SITE, origin=self.url)
                store_snapshots(connection, market, [snapshot], search_id=search)
            derive(connection, self.name)
        return self

    @property
    def asked(self):
        """The numbers of the result pages that were asked for, in order."""
        ours = [request for request in self.site.requests if request.path == f"/{self.name}/cars"]
        return [int(request.query.get("page", 1)) for request in ours]

    @property
    def stored_today(self):
        with reading() as connection:
            shown = list_snapshots(connection, get_market(connection, self.name), since=clock.today())
        return list(zip(shown["status"], shown["listings"], strict=True))

    @contextmanager
    def stalling(self, page):
        """A crawl that has read that page waits to keep it, behind a row that is never committed.

        Yields a function that tells whether one does. A silent site would not do: crawls time out.
        """
        with suppress(DatabaseUnavailable), transaction() as connection:
            search = connection.scalar(sa.select(searches.c.id).filter_by(url=self.url))
            rival = {"search_id": search, "day": clock.today(), "url": f"{self.url}?page={page}", "page": {}}
            connection.execute(crawl_pages.insert().values(rival))
            waiting = "SELECT count(*) FROM pg_locks WHERE pg_backend_pid() = ANY(pg_blocking_pids(pid))"
            yield lambda: connection.exec_driver_sql(waiting).scalar()
            connection.rollback()

    def _answer(self, request):
        number = int(request.query.get("page", 1))
        if self.blocked:
            return Reply("Go away", 403)
        if self.down_from_page and number >= self.down_from_page:
            return Reply("Back soon", 503)
        return self._pages.page(f"/cars?page={number}").replace('href="/cars', f'href="/{self.name}/cars')


@contextmanager
def scenes():
    """A function that adds a market to one site."""
    with serve() as site:
        yield lambda name="lots", seed=0, stock=60, days=4: Scene(site, name, seed, stock, days)


def start(target, *arguments):
    """Calls `target` in a process of its own, forked from one that has already imported the flows."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["flows.daily", "flows.watchdog", "forecourt_app.cli.main", __name__])
    process = context.Process(target=_call, args=(dict(os.environ), target, arguments), daemon=True)
    process.start()
    return process


def ending(process):
    process.join(PATIENCE_SECONDS)
    return process.exitcode


def command(*arguments):
    from forecourt_app.cli.main import main

    sys.argv = ["forecourt", *arguments]
    main()


def command_without_room(*arguments):
    """No file can grow past a few hundred bytes."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (300, 300))
    command(*arguments)


def run_until_training():
    """Dies between the price model and the selling odds, where nothing outside can hold it."""
    from forecourt_app.upkeep import retraining as training

    training.train_odds = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
    command("run")


def missed_run(days_ago):
    """The daily flow, as the scheduler starts it when it is late."""
    from prefect.client.orchestration import get_client
    from prefect.flow_engine import run_flow
    from prefect.states import Scheduled

    from flows.daily import daily

    due = dt.datetime.now(dt.UTC) - dt.timedelta(days=days_ago)
    run = get_client(sync_client=True).create_flow_run(daily, state=Scheduled(scheduled_time=due))
    sys.exit(run_flow(daily, run, {"market": None, "made_up_day": None}, return_type="state").is_failed())


def _call(environment, target, arguments):
    # A test run in the background inherits an ignored Ctrl-C.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    os.environ.clear()
    os.environ.update(environment)
    target(*arguments)
