"""Scheduled runs that meet an outage, and the upgrade of their deployments."""

import tasks  # noqa: F401  (prepares Prefect's settings before it is imported)

# isort: split
import datetime as dt
from uuid import uuid4

import pytest
import yaml
from prefect.client.orchestration import get_client
from prefect.client.schemas.actions import DeploymentScheduleCreate
from prefect.client.schemas.filters import FlowRunFilter
from prefect.client.schemas.schedules import CronSchedule
from prefect.flow_engine import run_flow
from prefect.states import Completed, Crashed, Running, Scheduled

from db.connection import reading
from db.markets import get_market
from deployments.schedule import DEFINITIONS
from deployments.upgrade import retire_old_deployments
from flows.daily import daily
from forecourt.crawling import client as polite
from forecourt.crawling import retries
from forecourt_app.answers.schedule import DAILY_DEPLOYMENT, daily_schedule
from tasks.runs import recover_runs
from tests.operation.scene import query


@pytest.fixture
def client(prefect_api):
    with get_client(sync_client=True) as opened:
        yield opened


@pytest.fixture
def deploy(client):
    made = []

    def create(name, **how):
        made.append(client.create_deployment(client.create_flow(daily), name, **how))
        return made[-1]

    yield create
    for deployment in client.read_deployments():
        if deployment.id in made:
            client.delete_deployment(deployment.id)


def scheduled(client, deployment):
    which = {"deployment_id": {"any_": [deployment]}, "state": {"type": {"any_": ["SCHEDULED"]}}}
    return client.read_flow_runs(flow_run_filter=FlowRunFilter.model_validate(which))


@pytest.fixture
def next_run(client, deploy, monkeypatch):
    """Runs the try that is planned, or else the day's first. Pauses last a moment."""
    monkeypatch.setattr(polite, "_SHORTEST_BACKOFF_SECONDS", 0.001)
    monkeypatch.setattr(retries, "PAUSE_MINUTES", (0.001,) * 3)
    monkeypatch.setattr("tasks.retrying.TRIES_UNTIL_NOTICE", 3)
    deployment = deploy(str(uuid4()))

    def run():
        [planned] = scheduled(client, deployment) or [client.create_flow_run_from_deployment(deployment)]
        given = {"market": None, "made_up_day": None} | planned.parameters
        state = run_flow(daily, planned, given, return_type="state")
        return state, len(scheduled(client, deployment))

    return run


def test_a_brief_outage_costs_nothing_and_a_block_is_not_tried_again(new_scene, database, next_run, inbox):
    flaky, barred = new_scene("flaky").follow(), new_scene("barred").follow()
    flaky.down_from_page, barred.blocked = 3, True
    state, planned = next_run()
    assert (state.is_failed(), planned) == (True, 1)
    assert "The next try is at" in state.message
    assert inbox.titles == [f"Forecourt: a source of barred failed on {dt.date.today()}"]

    flaky.down_from_page = None
    state, planned = next_run()
    assert (state.is_completed(), planned) == (True, 0)
    assert flaky.asked == [1, 2, 3, 3, 3, *flaky.pages[2:]]
    assert ("complete", flaky.cars) in flaky.stored_today
    assert (barred.asked, len(inbox.notices)) == ([1], 1)
    assert query(database, "SELECT count(*) FROM crawl_pages") == [(0,)]
    with reading() as connection:
        assert get_market(connection, "flaky").champion


@pytest.mark.slow
def test_an_outage_that_lasts_is_told_once_and_the_tries_end(scene, next_run, inbox):
    told = []
    for page in (1, 1, 1, 2):
        scene.down_from_page = page
        told.append((next_run()[1], len(inbox.notices)))
    assert told == [(1, 0), (1, 0), (1, 1), (0, 1)]
    assert "status 503" in inbox.notices[0]["message"]


def test_after_a_long_break_the_pages_are_read_again_and_a_new_day_has_all_its_tries(
    scene, database, next_run
):
    scene.down_from_page = 3
    next_run()
    query(database, "UPDATE crawl_pages SET read_at = read_at - interval '1 hour'")
    query(database, "UPDATE searches SET failed_tries = 3, retry_at = retry_at - interval '1 day'")
    assert next_run()[1] == 1
    assert scene.asked == [1, 2, 3, 3, 3] * 2
    assert query(database, "SELECT failed_tries FROM searches") == [(1,)]


def test_a_run_that_was_broken_off_is_taken_up_whole_although_a_retry_followed_it(client, deploy):
    deployment = deploy("broken")
    for retry, state in ((False, Crashed()), (True, Completed())):
        run = client.create_flow_run_from_deployment(deployment, parameters={"retry": retry}, state=Running())
        client.set_flow_run_state(run.id, state, force=True)
    for _ in range(2):
        recover_runs(client, of=deployment, by=deployment)
    assert [run.parameters for run in scheduled(client, deployment)] == [{"retry": False}]


def test_pauses_grow_and_stay_within_the_day():
    morning = dt.datetime(2026, 3, 2, 5).astimezone()
    pauses = [retries.next_try(failed, morning, morning.date()) - morning for failed in range(1, 9)]
    assert pauses[0] == dt.timedelta(minutes=1)
    assert pauses == sorted(set(pauses))
    assert retries.next_try(3, morning.replace(hour=23, minute=55), morning.date()) is None


def test_an_upgrade_leaves_one_daily_schedule_and_makes_up_for_a_missed_run(client, deploy):
    names = [defined["name"] for defined in yaml.safe_load(DEFINITIONS.read_text())["deployments"]]
    assert len(set(names)) == len(names)
    assert f"daily/{names[0]}" == DAILY_DEPLOYMENT
    how = {
        "entrypoint": "flows.daily.daily",
        "schedules": [DeploymentScheduleCreate(schedule=CronSchedule(cron="0 5 * * *"))],
    }
    old, new = deploy("forecourt", **how), deploy(names[0], **how)
    yesterday = dt.datetime.now(dt.UTC) - dt.timedelta(days=1)
    client.create_flow_run_from_deployment(old, state=Scheduled(scheduled_time=yesterday))
    for _ in range(2):
        retire_old_deployments()
    assert old not in [deployment.id for deployment in client.read_deployments()]
    assert (len(scheduled(client, old)), len(scheduled(client, new))) == (0, 1)

    assert "`forecourt up` starts one" in daily_schedule().trouble
    client.pause_deployment(new)
    assert "paused" in daily_schedule().trouble
