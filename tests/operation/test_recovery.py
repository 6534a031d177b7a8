"""Nothing is lost or doubled, and the next run needs no help.

A run is held at the moment of interest from outside: by a lock on what it is about to write.
"""

import os
import signal
import subprocess
from contextlib import contextmanager

import psycopg
import pytest

from db.connection import engine
from db.server import Cluster
from tests.operation.scene import command, ending, missed_run, query, run_until_training, start, wait_for


@contextmanager
def stalling_writes(database, table):
    with psycopg.connect(database) as connection:
        connection.execute(f"LOCK TABLE {table} IN SHARE MODE")
        yield lambda: query(
            database, "SELECT FROM pg_locks WHERE NOT granted AND relation = %s::regclass", table
        )


def waiting_runs(database):
    mine = "database = (SELECT oid FROM pg_database WHERE datname = current_database())"
    return len(
        query(database, f"SELECT FROM pg_locks WHERE NOT granted AND locktype = 'advisory' AND {mine}")
    )


def versions(cli):
    return cli("export", "models", "--format", "csv").rows["version"].tolist()


def assert_one_whole_day(scene, cli):
    assert scene.stored_today == [("complete", scene.cars)]
    listings = cli("export", "listings", "--format", "csv").rows
    assert len(listings) == listings["id"].nunique() == scene.cars
    assert listings["fair_price"].notna().any()
    assert versions(cli) == [1]


@pytest.fixture
def own_cluster(monkeypatch):
    clusters = []

    def use(home):
        monkeypatch.setenv("FORECOURT_HOME", str(home))
        clusters.append(Cluster(home))
        return clusters[-1]

    yield use
    for cluster in clusters:
        cluster.stop()


def test_a_crawl_that_is_killed_is_finished_from_its_last_page_by_the_next_run(scene, database, cli):
    with scene.stalling(page=3) as is_stalled:
        first = start(missed_run, 1)
        wait_for(is_stalled)
        second = start(missed_run, 0)
        wait_for(lambda: waiting_runs(database) == 1)
        first.kill()
        assert ending(first) == -signal.SIGKILL
        assert scene.stored_today == []
    assert ending(second) == 0
    assert scene.asked == [1, 2, 3, *scene.pages[2:]]
    assert_one_whole_day(scene, cli)


def test_ctrl_c_ends_a_crawl_at_its_next_request_and_pages_nobody(new_scene, database, prefect_api, inbox):
    scene = new_scene(stock=600).follow(delay=1)
    run = start(command, "run")
    wait_for(lambda: scene.asked)
    os.kill(run.pid, signal.SIGINT)
    assert ending(run) == 130
    assert scene.asked != scene.pages
    assert (scene.stored_today, inbox.notices) == ([], [])


@pytest.mark.slow
def test_a_store_that_is_killed_leaves_nothing_and_needs_no_second_crawl(scene, database, cli):
    # The snapshot and its sightings are written before the descriptions.
    with stalling_writes(database, "descriptions") as is_stalled:
        run = start(command, "run")
        wait_for(is_stalled)
        run.kill()
        ending(run)
    assert (scene.stored_today, query(database, "SELECT FROM sightings")) == ([], [])
    cli("run")
    assert scene.asked == scene.pages
    assert_one_whole_day(scene, cli)


@pytest.mark.slow
def test_a_training_that_is_killed_is_done_by_the_next_run(scene, cli):
    assert ending(start(run_until_training)) == -signal.SIGKILL
    assert (scene.stored_today, versions(cli)) == ([("complete", scene.cars)], [])
    cli("run")
    assert_one_whole_day(scene, cli)


@pytest.mark.slow
def test_a_promotion_that_is_killed_leaves_the_old_champion_and_its_ratings(scene, database, cli):
    cli("run")
    before = cli("export", "listings", "--format", "csv").out
    # The new version and the change of champion are written before the ratings.
    with stalling_writes(database, "ratings") as is_stalled:
        run = start(command, "retrain")
        wait_for(is_stalled)
        run.kill()
        ending(run)
    assert versions(cli) == [1]
    assert cli("export", "listings", "--format", "csv").out == before
    cli("retrain")
    assert versions(cli) == [1, 2]


@pytest.mark.slow
def test_a_run_outlasts_a_restart_of_postgresql(new_scene, own_cluster, tmp_path, prefect_api, inbox, cli):
    cluster = own_cluster(tmp_path)
    scene = new_scene().follow()
    with scene.stalling(page=3) as is_stalled:
        run = start(command, "run")
        wait_for(is_stalled)
        cluster.stop()
    assert ending(run) == 0
    assert_one_whole_day(scene, cli)
    assert (scene.asked, inbox.notices) == ([1, 2, 3, *scene.pages[2:]], [])


@pytest.mark.slow
def test_a_store_outlasts_the_loss_of_every_connection(scene, database, inbox, cli):
    with stalling_writes(database, "descriptions") as is_stalled:
        run = start(command, "run")
        wait_for(is_stalled)
        # All but the two that this test is using.
        theirs = "datname = current_database() AND pid <> pg_backend_pid() AND query NOT LIKE 'LOCK%'"
        query(database, f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE {theirs}")
    assert ending(run) == 0
    assert_one_whole_day(scene, cli)
    assert (scene.asked, inbox.notices) == (scene.pages, [])


@pytest.mark.slow
def test_two_runs_at_once_store_one_snapshot_and_train_one_model(scene, database, cli):
    with scene.stalling(page=2):
        runs = [start(command, "run") for _ in range(2)]
        wait_for(lambda: waiting_runs(database) == 1)
    assert [ending(run) for run in runs] == [0, 0]
    assert_one_whole_day(scene, cli)


@pytest.mark.slow
def test_three_missed_days_crawl_once_and_report_a_block_once(new_scene, database, prefect_api, inbox, cli):
    scene, blocked = new_scene().follow(), new_scene("walled")
    blocked.follow().blocked = True
    with scene.stalling(page=2):
        runs = [start(missed_run, days_ago) for days_ago in (2.5, 1.5, 0.5)]
        wait_for(lambda: waiting_runs(database) == 2)
    # Only the run that reviewed the blocked market fails.
    assert sorted(ending(run) for run in runs) == [0, 0, 1]
    assert (scene.asked, blocked.asked, len(inbox.notices)) == (scene.pages, [1], 1)
    cli("remove", "market", "walled", "--yes")
    assert_one_whole_day(scene, cli)


@pytest.mark.slow
def test_a_database_that_reports_a_full_disk_stores_nothing_until_there_is_room(
    scene, database, inbox, cli, monkeypatch
):
    # The task still tries again, but does not wait twelve seconds for a PostgreSQL that is not restarting.
    monkeypatch.setattr("tasks.collecting.collect_host.retry_delay_seconds", 0)
    query(
        database,
        "CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RAISE disk_full; END$$; "
        "CREATE TRIGGER no_room BEFORE INSERT ON descriptions EXECUTE FUNCTION no_room()",
    )
    assert "disk is full" in cli("run", fails=True).err
    assert (scene.stored_today, len(inbox.notices)) == ([], 1)
    query(database, "DROP TRIGGER no_room ON descriptions")
    cli("run")
    assert_one_whole_day(scene, cli)


@pytest.fixture
def small_disk(tmp_path):
    if subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=120m", "tmpfs", tmp_path], capture_output=True
    ).returncode:
        pytest.skip("this user cannot mount a small disk")
    yield tmp_path
    subprocess.run(["umount", "--lazy", tmp_path], check=True)


@pytest.mark.slow
def test_a_disk_that_fills_in_mid_run_loses_nothing(
    small_disk, own_cluster, new_scene, prefect_api, inbox, cli
):
    own_cluster(small_disk)
    scene, ballast = new_scene().follow(), small_disk / "ballast"
    with scene.stalling(page=2) as is_stalled:
        run = start(command, "run")
        wait_for(is_stalled)
        with pytest.raises(OSError, match="No space"):
            ballast.write_bytes(bytes(120 * 2**20))
    assert ending(run) == 1
    assert "disk" in inbox.notices[0]["message"]
    ballast.unlink()
    cli("run")
    assert len(inbox.notices) == 1
    assert_one_whole_day(scene, cli)
    engine().dispose()
