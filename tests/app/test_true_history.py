"""Sources that clash, change or stop short, through the command line."""

import datetime as dt
import subprocess
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from forecourt.simulation import site as made_up
from forecourt.simulation.market import Scenario, simulate
from forecourt.system import clock
from forecourt_app.upkeep import retraining as training
from tests.made_up import car, cars, day, write_days
from tests.shared_data import DATA, needs_data

pytestmark = pytest.mark.usefixtures("database")

NEW_MARKET = ("--market", "m", "--currency", "EUR")


@pytest.fixture
def save(tmp_path):
    def write(name, rows):
        pd.DataFrame(rows).to_csv(tmp_path / name, index=False)
        return tmp_path / name

    return write


@pytest.fixture
def on_day(monkeypatch):
    return lambda date: monkeypatch.setattr(clock, "today", lambda: date)


def test_clashing_stock_numbers_lose_no_car_and_each_can_be_named(cli, save):
    cli("import", save(f"a-{day(0)}.csv", cars(range(60))), *NEW_MARKET)
    theirs = save(f"b-{day(0)}.csv", [car(n, model="Yaris", mileage=9_000 + n) for n in range(60)])
    assert "kept as listings of their own: 60" in cli("import", theirs).err
    listings = cli("export", "listings").rows
    assert (len(listings), listings["car"].nunique(), listings["price_changes"].sum()) == (120, 120, 0)
    assert "file:ad3~2" in cli("watch", "add", "ad3", fails=True).err
    cli("watch", "add", "file:ad3~2")

    # Both files have every id, so only the cars themselves can tell which one a correction is of.
    correction = save("corrected.csv", pd.read_csv(theirs).assign(price=7_500))
    said = cli("import", correction, "--replace", "--date", day(0)).err
    assert f"Replacing 1 earlier snapshot: {theirs.name} of {day(0)}." in said
    prices = cli("export", "listings").rows.groupby("model")["price"].agg(sorted).to_dict()
    assert prices == {"Corolla": [row["price"] for row in cars(range(60))], "Yaris": [7_500] * 60}


def test_a_correction_replaces_one_day_and_asks_which_if_it_cannot_tell(cli, save, on_day):
    for number in range(3):
        on_day(day(number))
        cli("import", save("stock.csv", cars(range(number, 20))), *NEW_MARKET)
    correction = save("stock.csv", cars(range(1, 20), colour="red"))
    assert "say which day with --date" in cli("import", correction, "--replace", fails=True).err
    assert f"stock.csv of {day(1)}" in cli("import", correction, "--replace", "--date", day(1)).err
    assert cli("export", "snapshots").rows["listings"].tolist() == [20, 19, 18]


@pytest.mark.parametrize(
    ("rows", "question"),
    [
        (cars(range(3), price=9_000), "would replace all 20"),
        (cars(range(50, 70), year=2011), "has other cars"),
    ],
)
def test_a_correction_that_would_lose_most_of_a_day_is_refused(cli, save, rows, question):
    cli("import", save("stock.csv", cars(range(20))), *NEW_MARKET, "--date", day(0))
    assert question in cli("import", save("stock.csv", rows), "--replace", "--date", day(0), fails=True).err
    assert len(cli("export", "listings").rows) == 20


def test_a_car_on_two_sites_has_each_change_once(cli, save):
    for site in ("a", "b"):
        ours = [[], [car(0)], [car(0, price=9_500)], [], [], []]
        stock = cars(range(10, 30)) if site == "a" else cars(range(40, 60))
        files = [save(f"{day(n)}.csv", stock + rows) for n, rows in enumerate(ours)]
        cli("import", *files, *NEW_MARKET, "--site", site)
    assert cli("changes", "--format", "csv").rows["change"].tolist() == ["gone", "cut", "new"]


def test_a_held_day_can_be_accepted_and_held_again(cli, save):
    cli("import", save(f"{day(0)}.csv", cars(range(20))), *NEW_MARKET)
    for number in (1, 2):
        sale = save(f"{day(number)}.csv", [row | {"price": row["price"] * 0.9} for row in cars(range(20))])
        assert f"forecourt accept {day(1)}" in " ".join(cli("import", sale).err.split())
    assert "No snapshot" in cli("accept", day(0), fails=True).err
    for options, changes in (((), 20), (("--undo",), 0)):
        cli("accept", day(1), *options)
        assert cli("export", "listings").rows["price_changes"].sum() == changes
        assert (cli("export", "snapshots").rows["status"] == "complete").all() == bool(changes)


def test_accepting_prices_in_cents_says_what_it_did_and_how_to_undo_it(cli, save):
    cli("import", save(f"{day(0)}.csv", cars(range(20))), *NEW_MARKET)
    cli("import", save(f"{day(1)}.csv", [row | {"price": row["price"] * 100} for row in cars(range(20))]))
    assert "20 more listings implausible" in cli("accept", day(1)).err


def test_a_retrain_starts_again_if_data_is_removed_under_it(cli, tmp_path, prefect_api, monkeypatch):
    market = simulate(Scenario(stock=60, days=3))
    folder = write_days(market, tmp_path)
    cli("import", folder, *NEW_MARKET, "--until", market.days[1])
    cli("import", folder)
    contest = training.contest

    def with_a_removal(*arguments):
        from db.connection import transaction
        from db.imports import remove_import
        from db.markets import lock_for_writing
        from forecourt_app.upkeep.catching_up import derive_and_rate

        monkeypatch.setattr(training, "contest", contest)
        with transaction() as connection:
            remove_import(connection, lock_for_writing(connection, "m"), 2)
            derive_and_rate(connection, "m")
        return contest(*arguments)

    monkeypatch.setattr(training, "contest", with_a_removal)
    cli("retrain")
    assert cli("export", "models").rows["trained_through"].tolist() == [str(market.days[1])]


@pytest.mark.slow
def test_a_site_that_never_shows_its_end_loses_no_car_to_its_second_page(cli, prefect_api, on_day):
    market = simulate(Scenario(stock=60, days=5, typical_days=6, repost_share=0))
    with made_up.serve(market, page_size=20, shows_end=False) as site:
        assert "does not show where its results end" in cli("add", site.url, "--market", "m").err
        for date in market.days:
            on_day(date)
            site.show(date)
            cli("run")
    listings = cli("export", "listings").rows.set_index("id")
    has_left = market.truth.adverts["end"][listings.index] <= pd.Timestamp(market.days[-1])
    is_gone = listings["status"] == "gone"
    assert is_gone.sum() >= 3
    assert has_left[is_gone].all()
    assert (~has_left).sum() > 20
    assert set(cli("export", "snapshots").rows["status"]) == {"partial"}


@pytest.mark.slow
def test_a_source_that_stays_partial_does_not_stop_the_others_from_showing_a_shock(cli, prefect_api):
    from db.connection import transaction
    from db.imports import store_import
    from db.markets import create_market
    from flows.review import review
    from forecourt.listings.snapshot import Completeness
    from tests.made_up import shown

    market = simulate(Scenario(stock=300, days=6, shock_day=2, shock_size=0.15))
    for snapshot in market.snapshots():
        short = replace(
            shown(0, cars(range(5)), status=Completeness.PARTIAL, cause="Short."), day=snapshot.day
        )
        with transaction() as connection:
            store_import(
                connection, create_market(connection, "m", "EUR", "km"), "made up", [snapshot, short]
            )
        assert review("m", snapshot.day, alert=False)
    assert [reason.split(":")[0] for reason in cli("export", "models").rows["reason"]] == [
        "first model",
        "decay",
    ]


@pytest.mark.slow
@needs_data
@pytest.mark.parametrize(
    "case",
    [
        "crawl-finds-fewer-than-claimed",
        "crowd-fills-deals",
        "one-car-at-every-branch",
        "sale-and-lease-share-an-id",
        "sticker-price-above-dealer-price",
        "tracking-token-in-address",
    ],
)
def test_a_reported_case(case, program, prefect_api, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(program).parent), prepend=":")
    checked = subprocess.run(
        ["bash", DATA / "cases" / case / "check.sh"], capture_output=True, text=True, check=False
    )
    assert checked.returncode == 0, checked.stdout + checked.stderr


@pytest.mark.slow
@needs_data
def test_a_flickering_panel_gives_true_exits_and_no_odds(cli, prefect_api):
    panel, until = DATA / "panels/us-carmax-ev", dt.date(2026, 2, 15)
    cli("import", panel, "--market", "m", "--currency", "USD", "--unit", "mi", "--until", until)
    cli("retrain")
    listings = cli("export", "listings").rows.set_index("id")
    rows = pd.concat(
        pd.read_csv(path, dtype=str, usecols=["id", "listing_date"]) for path in panel.glob("*.gz")
    )
    last_seen = rows.groupby("id")["listing_date"].max()[listings.index]
    is_gone = listings["status"] == "gone"
    assert (last_seen[is_gone] > str(until)).mean() < 0.04
    assert is_gone[last_seen <= str(until - dt.timedelta(days=28))].mean() > 0.9
    assert listings["gone_30d"].isna().all()
