"""What a release stored opens, whole, in every later one.

`releases/` has a backup of a made-up market from each release, with what that release said of it. Restoring
one builds that release's schema, loads it and migrates it, as a first command after an upgrade does.
At a release that changes what is stored, add its files, and never change an older release's:

    FORECOURT_TEST_RELEASE=VERSION uv run pytest tests/db/test_releases.py
"""

import datetime as dt
import os
from pathlib import Path

import pandas as pd
import pytest

from forecourt.pricing.rating import Rating
from forecourt.simulation.market import Scenario, simulate
from tests.made_up import write_days

pytestmark = pytest.mark.usefixtures("database")

RELEASES = Path(__file__).with_name("releases")
TABLES = ("listings", "prices", "snapshots", "drift", "models")
CARS = ("make", "model", "year", "mileage", "price", "fuel", "gearbox")


def answers(cli, tmp_path):
    tables = {name: cli("export", name).rows for name in TABLES}
    tables["listings"][list(CARS)].head(20).to_csv(tmp_path / "cars.csv", index=False)
    return tables | {
        "valued": cli("value", "--file", tmp_path / "cars.csv", "--format", "csv").rows,
        "events": cli("list", "events", "--format", "csv").rows,
        "watches": cli("watch", "list", "--format", "csv").rows,
    }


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
        for name, table in now.items():
            then = pd.read_csv(release / f"{name}.csv.gz", dtype={"id": str})
            pd.testing.assert_frame_equal(table[then.columns], then, rtol=1e-3, obj=name)

        live = now["listings"].query("status == 'live'")
        cheap = live[live["rating"].isin(list(Rating))].query("price < fair_price")
        assert set(cli("deals", "--format", "csv").rows["id"]) == set(cheap["id"]) != set()
        tomorrow = dt.date.fromisoformat(live["date"].max()) + dt.timedelta(days=1)
        live[["id", *CARS]].to_csv(tmp_path / f"{tomorrow}.csv", index=False)
        cli("import", tmp_path / f"{tomorrow}.csv")
        cli("retrain")
        later = cli("export", "listings").rows
        assert later["first_seen"].equals(now["listings"]["first_seen"])
        assert later.query("status == 'live'")["fair_price"].count() == len(live)
