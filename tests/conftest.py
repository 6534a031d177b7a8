import datetime as dt
import gc
import io
import json
import os
import shutil
import sys
import tempfile
import time
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from db.server import Cluster
from forecourt.system.threads import use_one_thread
from tests.databases import Databases

use_one_thread()
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

# The folder of the PostgreSQL cluster that all workers share.
CLUSTER_VARIABLE = "FORECOURT_TEST_CLUSTER"
# The longest groups start first, so that no worker is left alone with one at the end. The stock tests are
# among them because they train the shared market, which two workers would otherwise wait for together.
FIRST_GROUPS = (
    "app-test_real_panels",
    "app-test_stock",
    "liquidity",
    "operation-test_up",
    "app-test_demo",
    "operation-test_recovery",
    "exports-test_tables",
    "pricing",
    "analysis",
    "flows-test_retrain",
    "web-test_browser",
    "web-test_pages",
)


def pytest_configure(config):
    """No test may touch the data or the notification targets of whoever runs it.

    This cannot wait for a fixture: Prefect reads its settings when a test module imports a flow.
    """
    for name in list(os.environ):
        if name.startswith(("FORECOURT_", "PREFECT_")) and not name.startswith("FORECOURT_TEST_"):
            del os.environ[name]
    home = os.environ["FORECOURT_HOME"] = tempfile.mkdtemp(prefix="forecourt-tests-")
    os.environ["PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL"] = "CRITICAL"
    config.add_cleanup(lambda: shutil.rmtree(home, ignore_errors=True))
    # The tests run where it is noon, so that the date cannot turn in the middle of one.
    os.environ["TZ"] = f"Etc/GMT{dt.datetime.now(dt.UTC).hour - 12:+}"
    time.tzset()
    # Without bytecode, every process that the tests start would compile Prefect and pandas again.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    sys.dont_write_bytecode = False
    if not hasattr(config, "workerinput"):
        # The first worker to need the cluster starts it. Only this process outlasts them all, to stop it.
        folder = os.environ[CLUSTER_VARIABLE] = tempfile.mkdtemp(prefix="forecourt-tests-cluster-")
        config.add_cleanup(lambda: shutil.rmtree(folder, ignore_errors=True))
        config.add_cleanup(Cluster(Path(folder)).stop)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        item.add_marker(pytest.mark.xdist_group(_group_of(item)))
    places = {group: place for place, group in enumerate(FIRST_GROUPS)}
    items.sort(key=lambda item: places.get(_group_of(item), len(places)))


def _group_of(item):
    """A file's tests run in one process, and so do those of a folder that shares trained models."""
    folder = item.path.parent.name
    return folder if folder in ("pricing", "liquidity", "analysis") else f"{folder}-{item.path.stem}"


def pytest_collection_finish():
    """The libraries are loaded by now. Searching them for garbage would take a tenth of the tests' time."""
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.fixture(scope="session")
def databases():
    return Databases(Path(os.environ[CLUSTER_VARIABLE]))


@pytest.fixture
def database(databases):
    """Forecourt uses a migrated database without data, here and in any process that the test starts."""
    with databases.use(databases.migrated) as url:
        yield url


@pytest.fixture
def trained_market(databases, request):
    """Forecourt uses a copy of the market in `tests/trained_market.py`."""
    from tests.trained_market import store_and_train

    def fill():
        # Only the worker that does the training needs a Prefect server.
        request.getfixturevalue("prefect_api")
        store_and_train()

    with databases.use(databases.template("trained", fill)) as url:
        yield url


@pytest.fixture(scope="session")
def prefect_api():
    """The URL of the real Prefect server that this process's flows use.

    Child processes find it in PREFECT_API_URL, which spares them the start of their own.
    """
    from tasks.connecting import connect_to_prefect

    with pytest.MonkeyPatch.context() as patch:
        # Tests wait for events, which the server would otherwise hold for five seconds before storing them.
        patch.setenv("PREFECT_SERVER_SERVICES_EVENT_PERSISTER_FLUSH_INTERVAL", "0.5")
        connect_to_prefect()
    return os.environ["PREFECT_API_URL"]


@pytest.fixture(scope="session")
def towns_of_a_few_countries():
    """GeoNames' own rows, read once. The whole world's would take seconds for each question."""
    from forecourt.listings import towns

    rows = towns._all_towns().items()
    few = {
        number: row
        for number, row in rows
        if row["countrycode"] in ("FI", "DE") or (row["countrycode"] == "US" and row["population"] > 30_000)
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(towns, "_all_towns", lambda: few)
        yield


@dataclass(frozen=True)
class Outcome:
    code: int
    out: str
    err: str

    @property
    def rows(self):
        """Standard output, read as CSV."""
        import pandas as pd

        return pd.read_csv(io.StringIO(self.out), dtype={"id": str}, low_memory=False)

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(capsys, monkeypatch):
    """Runs `forecourt` in this process, and requires it to succeed unless `fails`."""
    from forecourt_app.cli.main import main

    def run(*arguments, fails=False):
        monkeypatch.setattr(sys, "argv", ["forecourt", *map(str, arguments)])
        # Some commands change this for their children. It must not reach later tests.
        monkeypatch.setenv("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
        capsys.readouterr()
        with pytest.raises(SystemExit) as ended:
            main()
        outcome = Outcome(ended.value.code or 0, *capsys.readouterr())
        assert bool(outcome.code) == fails, outcome.err
        return outcome

    return run


@pytest.fixture(scope="session")
def program():
    """The installed `forecourt`, for tests that need a process of its own."""
    return str(Path(sys.executable).with_name("forecourt"))


@pytest.fixture(scope="module")
def browser():
    """Chromium, which asks the network for nothing of its own accord."""
    from playwright.sync_api import sync_playwright

    found = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if found is None:
        pytest.skip("There is no chromium on the PATH.")
    quiet = [
        "--disable-gpu",
        "--disable-quic",
        "--disable-background-networking",
        "--disable-component-update",
    ]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=found, args=quiet)


@pytest.fixture
def new_page(browser):
    """Opens a page that fails the test on a console error, or on a request outside `allowed`."""
    faults = []

    def open_page(allowed, **options):
        page = contexts.enter_context(browser.new_context(**options)).new_page()
        page.on("console", lambda message: faults.append(message.text) if message.type == "error" else None)
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("request", lambda asked: None if asked.url.startswith(allowed) else faults.append(asked.url))
        return page

    with ExitStack() as contexts:
        yield open_page
    assert faults == []
