import datetime as dt
import os
import shutil
import stat
import subprocess
from concurrent.futures import ThreadPoolExecutor

import psutil
import psycopg
import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from db.connection import engine, transaction
from db.markets import Lock, all_markets, create_market, list_markets, one_at_a_time, update_market
from db.server import DATABASE, USER, Cluster
from db.tables import PARTITIONS, metadata
from db.views import drop_views
from forecourt.errors import DatabaseUnavailable, ForecourtError
from migrations.upgrade import VERSION_TABLE, upgrade


def test_the_own_cluster_starts_once_stays_private_and_keeps_its_data(tmp_path, monkeypatch, cli):
    home = (
        tmp_path / "a hôme with a name so long that no socket path could be made of it, even without the rest"
    )
    monkeypatch.setenv("FORECOURT_HOME", str(home))
    cluster = Cluster(home)
    try:
        with ThreadPoolExecutor() as pool:
            [sockets] = set(pool.map(lambda _: cluster.start(), range(3)))
        with transaction() as connection:
            create_market(connection, "fi", "EUR", "km")
            assert connection.scalar(sa.text("SHOW listen_addresses")) == ""
            assert connection.scalar(sa.text("SHOW fsync")) == "on"
        assert {stat.S_IMODE(folder.stat().st_mode) for folder in (sockets, home, tmp_path)} == {0o700}
        assert cluster.stop()
        assert not cluster.stop()
        assert not sockets.exists()
        with transaction() as connection:
            assert [market.name for market in all_markets(connection)] == ["fi"]
        with psycopg.connect(cli("sql").out.strip()) as reader:
            assert reader.execute("SELECT market FROM forecourt_markets").fetchall() == [("fi",)]
            assert reader.execute("SHOW transaction_read_only").fetchone() == ("on",)
    finally:
        cluster.stop()


def test_the_migrations_give_the_schema_that_the_code_expects(database):
    with transaction() as connection:
        context = MigrationContext.configure(
            connection,
            opts={"version_table": VERSION_TABLE, "include_name": lambda name, *_: name not in PARTITIONS},
        )
        # Alembic compares expressions as text, so PostgreSQL is asked to spell both sets of indexes.
        assert [change for change in compare_metadata(context, metadata) if "_index" not in change[0]] == []
        # A partition has its table's indexes, under names that depend on the order of their making.
        left_out = (VERSION_TABLE, *PARTITIONS)
        indexes = sa.text(f"SELECT indexdef FROM pg_indexes WHERE tablename NOT IN {left_out}")
        migrated = set(connection.scalars(indexes))
        drop_views(connection)
        metadata.drop_all(connection)
        metadata.create_all(connection)
        for name, bounds in PARTITIONS.items():
            connection.exec_driver_sql(f"CREATE TABLE {name} PARTITION OF listings {bounds}")
        assert set(connection.scalars(indexes)) == migrated


def test_a_database_from_a_newer_release_is_refused(database):
    with transaction() as connection:
        connection.execute(sa.text(f"UPDATE {VERSION_TABLE} SET version_num = '9999'"))
        with pytest.raises(ForecourtError, match="upgrade Forecourt"):
            upgrade(connection)


def test_an_unreachable_database_is_explained_without_its_password(tmp_path, monkeypatch):
    monkeypatch.setenv("FORECOURT_DATABASE_URL", f"postgresql://me:hunter2@/cars?host={tmp_path}")
    with pytest.raises(DatabaseUnavailable, match="check FORECOURT_DATABASE_URL") as raised:
        engine()
    assert "hunter2" not in str(raised.value)
    assert os.linesep not in str(raised.value)


def test_a_url_of_another_database_is_refused(monkeypatch):
    monkeypatch.setenv("FORECOURT_DATABASE_URL", "mysql://me:hunter2@localhost/cars")
    with pytest.raises(ForecourtError, match="not a PostgreSQL URL"):
        engine()


def test_the_own_cluster_survives_log_outs_power_cuts_and_a_lost_socket(tmp_path):
    cluster = Cluster(tmp_path / "home")

    def ask(statement):
        with psycopg.connect(host=str(cluster.start()), user=USER, dbname=DATABASE) as connection:
            return connection.execute(statement).fetchone()[0]

    try:
        maps = psutil.Process(int(cluster.start() and cluster.pid_file.read_text().split()[0])).memory_maps()
        assert [each.path for each in maps if each.path.startswith("/dev/shm")] == []
        assert "dynamic_shared_memory_type = mmap" not in (cluster.data / "postgresql.conf").read_text()

        began, rest = (
            ask("SELECT pg_postmaster_start_time()"),
            cluster.pid_file.read_text().partition("\n")[2],
        )
        first = psutil.Process(int(cluster.pid_file.read_text().split()[0]))
        shutil.rmtree(cluster.socket_folder())
        assert ask("SELECT pg_postmaster_start_time()") > began
        assert not first.is_running() or first.status() == psutil.STATUS_ZOMBIE

        owner = cluster.data.stat().st_uid
        with subprocess.Popen(["sleep", "600"], user=owner if owner != os.getuid() else None) as stranger:
            try:
                for left_behind in (f"{stranger.pid}\n{rest}", ""):
                    cluster.stop()
                    cluster.pid_file.write_text(left_behind)
                    os.chown(cluster.pid_file, owner, -1)
                    assert not cluster.stop()
                    assert ask("SELECT 1") == 1
                assert stranger.poll() is None
            finally:
                stranger.kill()

        # The file is wrong while a server does work there.
        true = cluster.pid_file.read_text()
        cluster.pid_file.write_text("")
        with pytest.raises(DatabaseUnavailable):
            cluster.start()
        cluster.pid_file.write_text(true)
    finally:
        cluster.stop()


def test_a_held_lock_does_not_hold_up_vacuum(database):
    held = (
        "SELECT backend_xmin FROM pg_stat_activity JOIN pg_locks USING (pid) "
        "WHERE locktype = 'advisory' AND datname = current_database()"
    )
    with one_at_a_time(Lock.CRAWL, 1), transaction() as connection:
        assert connection.scalars(sa.text(held)).all() == [None]


def test_a_server_s_own_spelling_of_dates_does_not_matter(database, monkeypatch):
    monkeypatch.setenv("PGDATESTYLE", "German")
    engine().dispose()
    with transaction() as connection:
        update_market(connection, create_market(connection, "de", "EUR", "km"), today=dt.date(2026, 3, 2))
        assert str(list_markets(connection)["today"].item().date()) == "2026-03-02"
