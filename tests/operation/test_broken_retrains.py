"""A retrain that runs elsewhere, fails or is killed is seen from every door."""

import tasks  # noqa: F401  (prepares Prefect's settings before it is imported)

# isort: split
import os
import signal
from types import SimpleNamespace

import pytest

from db.connection import transaction
from db.markets import Lock, get_market, one_at_a_time
from db.trainings import begin_training
from flows.watchdog import watchdog
from forecourt_app.web.jobs import Jobs
from forecourt_app.web.site import resume_work
from tests.operation.scene import command, ending, start, wait_for
from tests.web.served import served


def retrain_until_killed():
    from forecourt_app.upkeep import retraining

    del os.environ["PREFECT_API_URL"]
    retraining.train_odds = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
    command("retrain")


@pytest.mark.slow
def test_a_killed_retrain_is_reported_once_and_resumed_by_the_web_page(
    new_scene, database, prefect_api, inbox, cli, monkeypatch
):
    new_scene().follow(past=True)
    assert ending(start(retrain_until_killed)) == -signal.SIGKILL
    wait_for(lambda: "was broken off" in cli("status").err)
    for _ in range(2):
        watchdog()
    assert len(inbox.notices) == 1
    assert "was broken off" in inbox.notices[0]["message"]

    monkeypatch.delenv("PREFECT_API_URL")
    jobs = Jobs()
    resume_work(jobs)
    wait_for(lambda: jobs.latest.state in ("done", "failed"))
    assert cli("export", "models").rows["champion"].tolist() == [True]
    assert "broken off" not in cli("status").err


def test_health_shows_a_retrain_that_was_started_elsewhere(trained_market):
    with transaction() as connection:
        market = get_market(connection, "town")
    with served() as web, one_at_a_time(Lock.RETRAIN, market.id):
        with transaction() as connection:
            begin_training(connection, market, "a new tax")
        assert "is still running. Its reason: a new tax" in web.get("/health").text


def test_a_broken_openmp_library_gets_the_same_advice_from_run_and_retrain(scene, cli, monkeypatch):
    def fail(*_, **__):
        raise OSError("libgomp.so.1: cannot open shared object file")

    monkeypatch.setattr("lightgbm.train", fail)
    for name in ("run", "retrain"):
        assert "LightGBM needs the system's OpenMP library" in cli(name, fails=True).err


def test_windows_is_refused_in_one_sentence(cli, monkeypatch):
    monkeypatch.setattr("forecourt.errors.sys", SimpleNamespace(platform="win32"))
    said = cli("status", fails=True).err
    assert said == "Forecourt does not run on Windows itself: use it under WSL 2 or Docker Compose.\n"
