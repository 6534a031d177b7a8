"""What a release stored opens, whole, in every later one.

`releases/` has a backup of a made-up market from each release, with what that release said of it. Restoring
one builds that release's schema, loads it and migrates it, as a first command after an upgrade does.
At a release that changes what is stored, add its files, and never change an older release's:

    FORECOURT_TEST_RELEASE=VERSION uv run pytest tests/db/test_releases.py
"""

import datetime as dt
import os
import time
from pathlib import Path

import pandas as pd
import pytest

import forecourt
from db.connection import reading
from db.markets import get_market
from db.models import read_versions
from forecourt.pricing.rating import Rating
from forecourt.simulation.market import Scenario, simulate
from tests.made_up import write_days

pytestmark = pytest.mark.usefixtures("database")

RELEASES = Path(__file__).with_name("releases")
TABLES = ("listings", "prices", "snapshots", "drift", "models", "advice")
CARS = ("make", "model", "year", "mileage", "price", "fuel", "gearbox")
# An upgrade trains a new model in place of theirs, and every answer is then the new model's.
REBUILT = ("0.1.0", "0.2.0", "0.9.0")
ANSWERS = ["fair_price", "low", "high", "rating", "gone_7d", "gone_14d", "gone_30d", "median_days_left"]
LATER_ANSWERS = ["firmness", "cut_14d", "gone_first_14d", "caution"]


def answers(cli, tmp_path):
    tables = {name: cli("export", name).rows for name in TABLES}
    tables["listings"][list(CARS)].head(20).to_csv(tmp_path / "cars.csv", index=False)
    return tables | {
        "valued": cli("value", "--file", tmp_path / "cars.csv", "--format", "csv").rows,
        "events": cli("list", "events", "--format", "csv").rows,
        "watches": cli("watch", "list", "--format", "csv").rows,
    }


def assert_rebuilt(now, then):
    """One version was added, which prices the cars much as the old did. Returns what must be unchanged."""
    *old, new = now["models"].to_dict("records")
    assert (new["reason"], new["champion"], new["pruned"]) == ("rebuilt after an upgrade", True, False)
    assert all(version["pruned"] and not version["champion"] for version in old)
    had_verdict = then["listings"]["rating"].isin(list(Rating))
    moved = (now["listings"]["fair_price"] / then["listings"]["fair_price"] - 1)[had_verdict]
    assert moved.notna().all()
    assert abs(moved.median()) < 0.02
    assert moved.abs().median() < 0.05
    assert now["listings"]["rating"][had_verdict].isin(list(Rating)).mean() > 0.95
    assert now["valued"]["rating"].isin(list(Rating)).mean() > 0.8
    now["models"] = now["models"].iloc[:-1]
    return then | {
        "listings": then["listings"].drop(columns=[*ANSWERS, *LATER_ANSWERS], errors="ignore"),
        "valued": then["valued"][list(CARS)],
        "models": then["models"].drop(columns=["champion", "pruned"]),
    }


@pytest.fixture(autouse=True)
def in_utc():
    """A watch's date is local, and the releases' answers were written in UTC."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "UTC")
        time.tzset()
        yield
    time.tzset()


@pytest.fixture
def add_release(cli, tmp_path):
    if version := os.environ.get("FORECOURT_TEST_RELEASE"):
        market = simulate(Scenario(stock=100, days=20, repost_share=0.3))
        folder = write_days(market, tmp_path)
        cli("import", folder, "--market", "made-up", "--currency", "EUR", "--until", market.days[-3])
        cli("event", "add", "2027-01-01", "a made-up tax", "--yearly")
        cli("import", folder, "--replay")
        cli("watch", "add", "--max-price", 9_000)
        own = cli("export", "listings").rows[list(CARS)].tail(10)
        own = own.assign(id=[f"A{number}" for number in range(10)], days_in_stock=45)
        own.to_csv(tmp_path / "stock.csv", index=False)
        cli("stock", tmp_path / "stock.csv", "--keep")
        (RELEASES / version).mkdir(parents=True)
        cli("backup", RELEASES / version / "backup.zip")
        for name, table in answers(cli, tmp_path).items():
            table.to_csv(RELEASES / version / f"{name}.csv.gz", index=False)


@pytest.mark.usefixtures("add_release", "prefect_api")
@pytest.mark.parametrize("release", sorted(RELEASES.iterdir()), ids=lambda folder: folder.name)
def test_a_releases_database_gives_its_answers_and_takes_a_new_day(cli, tmp_path, release):
    cli("restore", release / "backup.zip")
    now = answers(cli, tmp_path)
    then = {
        path.name.removesuffix(".csv.gz"): pd.read_csv(path, dtype={"id": str})
        for path in release.glob("*.csv.gz")
    }
    for name, table in (assert_rebuilt(now, then) if release.name in REBUILT else then).items():
        pd.testing.assert_frame_equal(now[name][table.columns], table, check_dtype=False, obj=name)

    live = now["listings"].query("status == 'live'")
    cheap = live[live["rating"].isin(["suspiciously low", "great", "good"])]
    assert set(cli("deals", "--format", "csv").rows["id"]) == set(cheap["id"]) != set()
    advised = cli("stock", tmp_path / "cars.csv", "--format", "csv").rows
    assert advised["action"].notna().equals(advised["rating"].isin(list(Rating)))
    tomorrow = dt.date.fromisoformat(live["date"].max()) + dt.timedelta(days=1)
    live[["id", *CARS]].to_csv(tmp_path / f"{tomorrow}.csv", index=False)
    cli("import", tmp_path / f"{tomorrow}.csv", *(["--replay"] if release.name == "0.9.0" else []))
    later = cli("export", "listings").rows
    assert later["first_seen"].equals(now["listings"]["first_seen"])
    assert later.query("status == 'live'")["fair_price"].count() == len(live)


@pytest.mark.usefixtures("prefect_api")
@pytest.mark.slow
def test_the_daily_review_rebuilds_an_old_model_if_no_question_has(cli):
    from flows.review import review

    cli("restore", RELEASES / "0.2.0" / "backup.zip")
    review("made-up", dt.date.today())
    with reading() as connection:
        versions = read_versions(connection, get_market(connection, "made-up"))
    assert [version.reason for version in versions].count("rebuilt after an upgrade") == 1


@pytest.mark.slow
def test_a_market_that_is_open_while_an_old_backup_is_restored_goes_on_answering(cli):
    cli("restore", RELEASES / "0.9.0" / "backup.zip")
    market = forecourt.open_market()
    cli("restore", RELEASES / "0.2.0" / "backup.zip", "--replace")
    cars = pd.read_csv(RELEASES / "0.2.0" / "valued.csv.gz")[list(CARS)]
    assert market.value(cars)["fair_price"].notna().all()
