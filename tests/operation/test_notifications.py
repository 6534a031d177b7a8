import tasks  # noqa: F401  (prepares Prefect's settings before it is imported)

# isort: split
import datetime as dt
import shutil
import sys
from functools import partial
from types import SimpleNamespace
from uuid import uuid4

import pytest
from prefect.client.orchestration import get_client
from prefect.events.filters import EventFilter
from prefect.states import Running

from flows.daily import daily
from flows.watchdog import watchdog
from forecourt.errors import ForecourtError
from forecourt_app.answers.health import troubles_of
from forecourt_app.answers.market import Market
from forecourt_app.service import supervisor
from tasks import collecting, runs
from tasks.alerts import FEWEST_REFUSALS
from tests.operation.inbox import open_inbox
from tests.operation.scene import query, wait_for


def let_pass(database, hours):
    for table, column in (("searches", "added_at"), ("snapshots", "stored_at")):
        query(database, f"UPDATE {table} SET {column} = {column} - %s", dt.timedelta(hours=hours))


def troubles():
    return troubles_of(Market())


@pytest.fixture
def broken_crawler(monkeypatch):
    def crawl(*_):
        raise ValueError("a bug")

    monkeypatch.setattr(collecting, "crawl", crawl)


def test_a_failed_run_notifies_once_with_its_cause(scene, broken_crawler, inbox, cli):
    cli("run", fails=True)
    [notice] = inbox.notices
    assert notice["title"] == f"Forecourt: daily run 'all markets {dt.date.today()}' failed"
    assert "broke down: a bug" in notice["message"]


def test_a_failure_before_someone_s_eyes_notifies_nobody(scene, broken_crawler, inbox, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    with pytest.raises(ForecourtError, match="a bug"):
        daily()
    assert inbox.notices == []


def test_a_mistyped_market_notifies_nobody(scene, inbox, cli):
    cli("run", "--market", "ltos", fails=True)
    cli("retrain", "--market", "ltos", fails=True)
    with pytest.raises(ForecourtError, match="no market named"):
        daily("ltos")
    assert inbox.notices == []


def test_a_blocked_source_notifies_once_however_often_it_is_tried(scene, inbox, cli):
    scene.blocked = True
    for _ in range(2):
        cli("run", fails=True)
    [notice] = inbox.notices
    assert f"{scene.url} is blocked" in notice["message"]


def test_each_silence_of_36_hours_notifies_once_and_fails_status(scene, database, inbox, cli):
    let_pass(database, hours=35)
    watchdog()
    cli("status")
    assert inbox.notices == []

    assert [trouble.is_urgent for trouble in troubles()] == [False]

    let_pass(database, hours=2)
    stale, unscheduled = (trouble.sentence for trouble in troubles())
    assert stale.startswith(f"The data is stale: {scene.url} has given nothing since")
    assert "`forecourt up` starts one" in unscheduled
    watchdog()
    watchdog()
    assert "No fresh listings for lots" in cli("status", fails=True).err
    assert inbox.titles == ["Forecourt: market lots has gone silent"]
    assert scene.url in inbox.notices[0]["message"]

    cli("run")
    watchdog()
    cli("status")
    let_pass(database, hours=40)
    watchdog()
    assert len(inbox.notices) == 2


def test_a_target_that_was_down_gets_its_notice_later_and_the_others_only_once(
    scene, database, inbox, monkeypatch
):
    let_pass(database, hours=37)
    with open_inbox() as other:
        monkeypatch.setenv("FORECOURT_NOTIFY", f"{inbox.url}, {other.url}")
        other.is_open = False
        watchdog()
        other.is_open = True
        watchdog()
    assert (len(inbox.notices), len(other.notices)) == (1, 1)


def test_a_notice_that_is_refused_for_days_is_given_up(scene, database, inbox):
    let_pass(database, hours=37)
    inbox.is_open = False
    watchdog()
    query(database, "UPDATE notices SET added_at = added_at - %s", dt.timedelta(days=4))
    for refusals, sent in ((FEWEST_REFUSALS - 1, False), (FEWEST_REFUSALS, True)):
        query(database, "UPDATE notices SET refusals = %s", refusals)
        watchdog()
        assert query(database, "SELECT sent, refusals FROM notices") == [(sent, refusals + 1)]


def test_a_run_whose_machine_died_is_reported_once_and_one_that_slept_is_not(
    database, prefect_api, inbox, monkeypatch
):
    with get_client(sync_client=True) as client:

        def beat(run):
            event = {
                "id": (number := str(uuid4())),
                "event": "prefect.flow-run.heartbeat",
                "resource": {"prefect.resource.id": f"prefect.flow-run.{run.id}"},
                "occurred": dt.datetime.now(dt.UTC).isoformat(),
            }
            client.request("POST", "/events", json=[event])
            wait_for(lambda: client.read_events(EventFilter(id={"id": [number]}), limit=1).events)

        deployment = client.create_deployment(client.create_flow(daily), "lost")
        begin = partial(client.create_flow_run_from_deployment, deployment, state=Running())
        lost, beating, slept = begin(name="lost"), begin(name="beating"), begin(name="slept")
        since = dt.datetime.now(dt.UTC)
        new = begin(name="new")
        beat(beating)
        watchdog()
        assert inbox.notices == []
        monkeypatch.setattr(runs, "time", SimpleNamespace(sleep=lambda _: beat(slept)))
        for _ in range(2):
            runs.close_lost_runs.fn(since)
        states = [client.read_flow_run(run.id).state_name for run in (lost, beating, slept, new)]
    assert states == ["Crashed", "Running", "Running", "Running"]
    assert inbox.titles == ["Forecourt: daily run 'lost' crashed"]


def test_the_set_up_can_be_tried_without_showing_its_tokens(inbox, cli, monkeypatch):
    assert "Target 1 (JSON) took the notice" in cli("notify-test").err
    assert inbox.titles == ["Forecourt: a test"]
    inbox.is_open = False
    monkeypatch.setenv("FORECOURT_NOTIFY", f"{inbox.url} nonsense://secret-token")
    said = cli("notify-test", fails=True).err
    assert "Target 1 (JSON) and Target 2 (not an Apprise URL) did not take" in said
    assert "secret-token" not in said
    monkeypatch.delenv("FORECOURT_NOTIFY")
    assert "set FORECOURT_NOTIFY" in cli("notify-test", fails=True).err


def test_a_disk_that_is_nearly_full_is_reported_once(inbox, tmp_path, monkeypatch):
    monkeypatch.setattr(supervisor, "LOW_DISK_BYTES", shutil.disk_usage(tmp_path).total + 1)
    supervisor.tend([], tmp_path, should_stop=iter([False, False, True]).__next__)
    assert inbox.titles == ["Forecourt: the disk is nearly full"]


def test_a_run_that_makes_no_progress_is_reported_once(database, prefect_api, inbox):
    def about_ours():
        return [title for title in inbox.titles if "stuck" in title or "busy" in title]

    with get_client(sync_client=True) as client:
        stuck = client.create_flow_run(daily, name="stuck", state=Running())
        since = dt.datetime.now(dt.UTC)
        busy = client.create_flow_run(daily, name="busy", state=Running())
        for _ in range(2):
            runs.report_hung_runs.fn(since)
        for run in (stuck, busy):
            client.delete_flow_run(run.id)
    assert about_ours() == ["Forecourt: daily run 'stuck' seems to hang"]
