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

import numpy as np
import pandas as pd
import pytest

from forecourt.pricing.rating import BAND_COLUMNS, Rating
from forecourt.simulation.market import Scenario, simulate
from tests.made_up import write_days

pytestmark = pytest.mark.usefixtures("database")

RELEASES = Path(__file__).with_name("releases")
TABLES = ("listings", "prices", "snapshots", "drift", "models")
CARS = ("make", "model", "year", "mileage", "price", "fuel", "gearbox")
ODDS = ["gone_7d", "gone_14d", "gone_30d", "median_days_left"]
RELEASED_MAIN = "0.2.0"
BEFORE_ONE_ANSWER = ("0.1.0", "0.2.0")
# They move with the day's level and margins, which follow the new listings by another rule since then.
OF_THE_DAY = ["fair_price", "low", "high", *BAND_COLUMNS, *ODDS, "cut_14d", "gone_first_14d"]
# And these follow a verdict.
OF_THE_VERDICT = ["rating", "doubt", "caution", "opening_offer", "walk_away", "offer_grounds"]


def answers(cli, tmp_path):
    tables = {name: cli("export", name).rows for name in TABLES}
    tables["listings"][list(CARS)].head(20).to_csv(tmp_path / "cars.csv", index=False)
    return tables | {
        "valued": cli("value", "--file", tmp_path / "cars.csv", "--format", "csv").rows,
        "events": cli("list", "events", "--format", "csv").rows,
        "watches": cli("watch", "list", "--format", "csv").rows,
    }


def as_mended(then):
    """What an early release said, with the figures that later rules change."""
    listings = then["listings"].copy()
    # A listing without a verdict has no odds.
    listings.loc[~listings["rating"].isin(list(Rating)), ODDS] = np.nan
    # A car that is on offer gets its listing's answer, and no longer that of the folds that learnt its price.
    on_offer = listings.head(20).query("status == 'live'")
    return then | {
        "listings": listings,
        "valued": on_offer[[*CARS, "fair_price", "low", "high", "rating", *ODDS]],
    }


def assert_rated_much_alike(now, then):
    """A car with too few comparables for a verdict may now get a rough one. Returns the other columns."""
    now, had_verdict = now.loc[then.index], then["rating"].isin(list(Rating))
    figures = then.columns.intersection(OF_THE_DAY).drop("median_days_left")
    pd.testing.assert_frame_equal(
        now.loc[had_verdict, figures], then.loc[had_verdict, figures], check_dtype=False, rtol=0.03, atol=0.01
    )
    assert (now["rating"] == then["rating"])[had_verdict].mean() >= 0.85
    assert set(now["firmness"][then["rating"] == "too few comparables"].dropna()) <= {"rough"}
    return then.drop(columns=OF_THE_DAY + OF_THE_VERDICT, errors="ignore")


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
        (RELEASES / version).mkdir(parents=True)
        cli("backup", RELEASES / version / "backup.zip")
        for name, table in answers(cli, tmp_path).items():
            table.to_csv(RELEASES / version / f"{name}.csv.gz", index=False)


@pytest.mark.usefixtures("add_release", "prefect_api")
def test_each_releases_database_gives_its_answers_and_takes_a_new_day(cli, tmp_path):
    releases = sorted(RELEASES.iterdir())
    assert releases
    for release in releases:
        cli("restore", release / "backup.zip", "--replace")
        now = answers(cli, tmp_path)
        then = {name: pd.read_csv(release / f"{name}.csv.gz", dtype={"id": str}) for name in now}
        for name, table in (as_mended(then) if release.name in BEFORE_ONE_ANSWER else then).items():
            if release.name in BEFORE_ONE_ANSWER and "rating" in table:
                table = assert_rated_much_alike(now[name], table)
            # An upgrade rates the listings again, which may move a day's margins a little.
            pd.testing.assert_frame_equal(
                now[name].loc[table.index, table.columns], table, check_dtype=False, rtol=2e-3, obj=name
            )
            assert len(table) == len(now[name]) or (name == "valued" and len(table) >= 5)

        live = now["listings"].query("status == 'live'")
        cheap = live[live["rating"].isin(["suspiciously low", "great", "good"])]
        assert set(cli("deals", "--format", "csv").rows["id"]) == set(cheap["id"]) != set()
        advised = cli("stock", tmp_path / "cars.csv", "--format", "csv").rows
        assert advised["action"].notna().equals(advised["rating"].isin(list(Rating)))
        tomorrow = dt.date.fromisoformat(live["date"].max()) + dt.timedelta(days=1)
        live[["id", *CARS]].to_csv(tmp_path / f"{tomorrow}.csv", index=False)
        cli("import", tmp_path / f"{tomorrow}.csv")
        if is_retrained := release.name in (RELEASED_MAIN, releases[-1].name):
            cli("retrain")
        later = cli("export", "listings").rows
        assert later["first_seen"].equals(now["listings"]["first_seen"])
        assert later.query("status == 'live'")["fair_price"].count() == len(live)
        assert not is_retrained or "newer model" not in cli("value", "--file", tmp_path / "cars.csv").err
