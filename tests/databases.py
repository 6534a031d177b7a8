"""The tests' databases, on one real PostgreSQL that all workers share.

Migrating a database or training a market takes far longer than copying the result. So each is done once
for the whole run, into a template, and a test gets a copy of its own.
"""

from contextlib import contextmanager
from uuid import uuid4

import psycopg
import pytest
from filelock import FileLock

from db.server import DATABASE, USER, Cluster

# PostgreSQL's own template, which has no tables.
BLANK = "template0"


class Databases:
    def __init__(self, folder):
        self._folder = folder
        self._sockets = Cluster(folder).start()
        with FileLock(folder / "settings.lock"):
            # No test cuts this cluster's power, so it need not wait for the disk.
            self._execute("ALTER SYSTEM SET fsync = off")
            self._execute("SELECT pg_reload_conf()")

    @property
    def migrated(self):
        """The template that has Forecourt's tables and no data."""
        return self.template("migrated", lambda: None, start=BLANK)

    def template(self, name, fill, start=None):
        """The name of a template. The first worker to ask for it calls `fill`, and the others wait."""
        with FileLock(self._folder / f"{name}.lock"):
            if not self._execute("SELECT FROM pg_database WHERE datname = %s", [name]).rowcount:
                # It gets its name only once it is whole, so that a failure leaves no half of a template.
                draft = self._copy(start or self.migrated)
                with self._in_use(draft):
                    fill()
                self._execute(f"ALTER DATABASE {draft} RENAME TO {name}")
        return name

    @contextmanager
    def use(self, template):
        """Forecourt uses a new copy of the template, also in child processes. Yields its URL."""
        name = self._copy(template)
        try:
            with self._in_use(name) as url:
                yield url
        finally:
            self._execute(f"DROP DATABASE {name} WITH (FORCE)")

    def _copy(self, template):
        name = f"test_{uuid4().hex}"
        self._execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        return name

    @contextmanager
    def _in_use(self, name):
        from db.connection import engine

        url = f"postgresql://{USER}@/{name}?host={self._sockets}"
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("FORECOURT_DATABASE_URL", url)
            # Like any first use, this migrates a blank database.
            used = engine()
            try:
                yield url
            finally:
                used.dispose()

    def _execute(self, statement, values=None):
        with psycopg.connect(host=str(self._sockets), user=USER, dbname=DATABASE, autocommit=True) as server:
            return server.execute(statement, values)
