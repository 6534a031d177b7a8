import itertools
import os

import psycopg
import pytest
from hypothesis import settings

import forecourt  # noqa: F401  (limits the numeric libraries' threads before a test imports them)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

_database_numbers = itertools.count()


@pytest.fixture(scope="session", autouse=True)
def private_home(tmp_path_factory):
    """No test may touch the data, or use the notification targets, of whoever runs it."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("FORECOURT_", "PREFECT_"))]:
            patch.delenv(name)
        home = tmp_path_factory.mktemp("home")
        patch.setenv("FORECOURT_HOME", str(home))
        yield home


@pytest.fixture(scope="session")
def new_database(private_home):
    """A function that makes an empty database on a real PostgreSQL, and returns its URL."""
    from db.server import DATABASE, USER, Cluster

    cluster = Cluster(private_home)
    sockets = cluster.start()

    def create():
        name = f"test_{next(_database_numbers)}"
        with psycopg.connect(host=str(sockets), user=USER, dbname=DATABASE, autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"postgresql://{USER}@/{name}?host={sockets}"

    yield create
    cluster.stop()


@pytest.fixture
def database(new_database, monkeypatch):
    """Forecourt uses an empty database, here and in any process that the test starts."""
    from db.connection import engine

    url = new_database()
    monkeypatch.setenv("FORECOURT_DATABASE_URL", url)
    used = engine()
    yield url
    used.dispose()
