"""The two real panels, through the command line."""

import random
import re

import pandas as pd
import pytest

import forecourt
from forecourt.liquidity.hazard import GONE_COLUMNS
from forecourt.listings.record import DESCRIPTION
from forecourt.pricing.rating import Rating
from tests.exports.same_figures import assert_same_figures
from tests.operation.inbox import open_inbox
from tests.shared_data import DATA, needs_data

pytestmark = [needs_data, pytest.mark.slow, pytest.mark.usefixtures("database")]

FINLAND = DATA / "panels/fi-nettiauto"
LUXEMBOURG = DATA / "panels/lu-autoscout24"
LUXEMBOURG_FAULTS = [("2025-11-30", "2025-12-16"), ("2026-07-15", "2026-07-28")]
VERDICTS = [rating.value for rating in Rating]
IN_EUROS = ("--currency", "EUR", "--unit", "km")


@pytest.fixture
def toyotas(tmp_path):
    """A third of the panel, with its two added searches and its partial crawl."""
    for path in FINLAND.glob("*.csv.gz"):
        day = pd.read_csv(path, dtype=str, keep_default_na=False)
        day[day["model"].isin(["corolla", "yaris", "auris"])].to_csv(tmp_path / path.stem, index=False)
    return tmp_path


def test_the_finnish_panel_gives_the_same_history_in_any_order(cli, toyotas):
    days = sorted(toyotas.iterdir())[-18:]
    cli("import", *days, "--market", "fi", *IN_EUROS)
    random.Random(0).shuffle(days)
    cli("import", *days[:8], "--market", "shuffled", *IN_EUROS)
    cli("import", *days[4:], "--market", "shuffled")
    for table in ("listings", "prices"):
        assert cli("export", table, "--market", "shuffled").out == cli("export", table, "--market", "fi").out


def test_the_finnish_panel_gives_its_history_and_a_sensible_price(cli, prefect_api):
    cli("import", FINLAND, "--market", "fi", *IN_EUROS)
    listings, prices = cli("export", "listings").rows, cli("export", "prices")
    assert len(listings) == 18_232
    assert listings["price_changes"].sum() == pytest.approx(16_602, rel=0.005)
    assert len(prices.rows) - prices.rows["id"].nunique() == listings["price_changes"].sum()

    snapshots = cli("export", "snapshots").rows
    assert snapshots.query("status != 'complete'")["date"].tolist() == ["2026-07-16"]
    exits = listings.query("model == 'Corolla' and status == 'gone'")["last_seen"].value_counts()
    assert exits["2026-07-15"] < 3 * exits.median()
    for model, added_on in (("Octavia", "2026-06-02"), ("Yaris", "2026-06-28"), ("Auris", "2026-06-30")):
        of_model = listings[listings["model"] == model]
        assert of_model["start_seen"].equals(of_model["first_seen"] > added_on)

    cli("retrain", "--market", "fi")
    car = ("--make", "Toyota", "--model", "Corolla", "--year", 2020, "--mileage", 90_000, "--price", 21_000)
    [answer] = cli("value", "--market", "fi", *car, "--format", "json").json
    alike = listings.query("model == 'Corolla' and year == 2020 and 70_000 < mileage < 110_000")["price"]
    assert answer["fair_price"] == pytest.approx(alike.median(), rel=0.06)
    assert alike.between(answer["low"], answer["high"]).mean() > 0.7
    assert answer["rating"] in ("good", "fair")
    assert 0 < answer["gone_7d"] < answer["gone_14d"] < answer["gone_30d"] < 1
    assert_answers_agree(forecourt.open_market("fi"))
    assert_verdicts_agree_with_like_cars(forecourt.open_market("fi"))
    assert_advice_makes_sense(forecourt.open_market("fi"))
    assert_same_figures(forecourt.open_market("fi"))


def assert_verdicts_agree_with_like_cars(market):
    dear_yaris, odd_passat, dear = (market.explain({"id": id}) for id in ("15885741", "15574632", "6370049"))
    assert dear_yaris.answer.rating in ("high", "overpriced")
    assert odd_passat.answer.fair_price < 50_500
    assert "never have that engine" in odd_passat.answer.why_rough
    assert {other["fuel"] for other in odd_passat.comparables} == {"hybrid"}
    assert dear.answer.offer_grounds.startswith("Be ready to walk away")


def assert_advice_makes_sense(market):
    live = market.listings().query("status == 'live' and rating in @VERDICTS").set_index("id", drop=False)
    sheet = live[["id", "make", "model", "year", "mileage", "price"]].assign(
        days_in_stock=live["days_on_market"]
    )
    stock = market.stock(sheet)
    assert stock["action"].notna().all()
    assert stock.query("action != 'hold'").eval("low <= suggested_price < overpriced_from").all()
    assert stock.query("action == 'raise'").eval("suggested_price < fair_price and days_in_stock <= 14").all()
    assert "cut" not in set(stock.query("days_in_stock < 7 and rating != 'overpriced'")["action"])
    assert stock.loc["15782156", "action"] != "raise"
    assert stock.loc["15397805", "action"] == "cut"
    assert market.deals(limit=30).eval("high <= 2 * low and days_on_market <= 60").all()
    assert set(market.deals(location="jyvaskyla")["location"]) == {"Jyväskylä"}
    assert market.deals(make="VW", model="Volkswagen Passat").equals(market.deals(model="passat"))
    combis = market.deals(model="Octavia Combi 1.6 TDI")
    assert set(combis["fuel"]) == {"diesel"}
    assert set(combis["body"].dropna()) <= {"estate"}


def assert_answers_agree(market):
    listings = market.listings().set_index("id", drop=False)
    live = listings[listings["rating"].isin(list(Rating))]
    facts = [*(name for name in DESCRIPTION if name not in ("url", "posted")), "has_tow_hitch", "price"]
    assert (market.value(live[facts])["rating"] != live["rating"]).mean() <= 0.01
    # Another mileage and no price, so that no advert is recognised and lends its facts.
    strangers = live[facts].assign(mileage=live["mileage"] + 1_001).drop(columns="price")
    essentials = ["make", "model", "year", "mileage"]
    full, *partial = (
        market.value(strangers.filter(stated))["fair_price"]
        for stated in (
            strangers.columns,
            essentials,
            [*essentials, "fuel", "gearbox", "engine_cc", "location"],
        )
    )
    assert [(prices / full).median() for prices in partial] == pytest.approx([1, 1], abs=0.015)
    for days, name in GONE_COLUMNS.items():
        assert not ((live[name] - 0.5) * (live["median_days_left"] - days) > 0).any()

    hitches = strangers.iloc[[0] * 4].assign(has_tow_hitch=["1", "yes", "0", "no"])
    with_one, told_so, without, told_not = market.value(hitches)["fair_price"]
    assert with_one == told_so != without == told_not

    octavia = listings.loc[["15681081"]]
    in_stock = market.stock(octavia[["id", *essentials, "price"]])
    assert in_stock["fair_price"].item() == octavia["fair_price"].item()
    assert listings.loc["10000546"].filter([*GONE_COLUMNS.values(), "median_days_left"]).isna().all()


def test_the_finnish_panel_replays_with_one_retrain_for_an_event_and_each_change_told_once(
    cli, prefect_api, monkeypatch, toyotas
):
    cli("import", toyotas, "--market", "fi", *IN_EUROS, "--until", "2026-07-10")
    cli("event", "add", "2026-07-13", "car tax change")
    # The week with the event and the partial crawl.
    cli("watch", "add", "--model", "Corolla", "--min-year", 2022, "--max-year", 2022)
    with open_inbox() as inbox:
        monkeypatch.setenv("FORECOURT_NOTIFY", inbox.url)
        cli("import", toyotas, "--replay", "--until", "2026-07-17")
    assert_each_change_told_once(
        [notice["message"] for notice in inbox.notices], cli("export", "listings").rows
    )
    versions, drift = cli("export", "models").rows, cli("export", "drift").rows
    assert versions[versions["reason"].str.contains("event: car tax change")]["trained_through"].tolist() == [
        "2026-07-13"
    ]
    assert "2026-07-16" not in set(versions["trained_through"])
    assert drift["date"].nunique() == 7
    assert {"psi", "ks", "emd"} <= set(drift.query("date == '2026-07-13' and feature == 'price'")["metric"])


def assert_each_change_told_once(digests, listings):
    """Of the Corollas of 2022, from 2026-07-11 on, against the panel's own files."""
    told = pd.DataFrame(
        (section.partition("\n")[0], id, *(float(text.replace(",", "") or "nan") for text in prices))
        for digest in digests
        for section in digest.split("\n\n")
        for *prices, id in re.findall(
            r": (?:last asked )?€([\d,]+)(?: \(was €([\d,]+)\))?.*\n.*/(\d+)", section
        )
    ).set_axis(["section", "id", "price", "was"], axis=1)
    files = sorted(
        path for path in FINLAND.glob("*.csv.gz") if "2026-07-10" <= path.name[:10] <= "2026-07-17"
    )
    seen = pd.concat(pd.read_csv(path, dtype={"listing_id": str}) for path in files)
    watched = listings.query("model == 'Corolla' and year == 2022 and excluded.isna()")
    seen = seen[seen["listing_id"].isin(watched["id"])].dropna(subset="price")
    steps = seen.assign(was=seen.groupby("listing_id")["price"].shift()).query("abs(price - was) > 0")
    changes = sorted(steps[["listing_id", "price", "was"]].to_numpy().tolist())
    assert len(changes) > 5
    assert sorted(told.dropna()[["id", "price", "was"]].to_numpy().tolist()) == changes

    assert told.query("section == 'New good deals'")["id"].is_unique
    comings_and_goings = told["section"].map({"Gone": 1, "Back on the market": -1}).groupby(told["id"]).sum()
    gone = watched.query("status == 'gone' and last_seen >= '2026-07-10'")["id"]
    assert set(comings_and_goings) == {0, 1}
    assert set(comings_and_goings.index[comings_and_goings == 1]) == set(gone)


def test_the_luxembourg_panel_imports_with_its_faults_handled(cli):
    # Every day around its faults, and one a week between them.
    days = sorted(LUXEMBOURG.glob("*.csv.gz"))
    is_near = [any(first <= path.name[:10] <= last for first, last in LUXEMBOURG_FAULTS) for path in days]
    days = [path for at, path in enumerate(days) if is_near[at] or at % 7 == 0]
    cli("import", *days, "--market", "lu", *IN_EUROS)
    listings = cli("export", "listings").rows
    assert set(listings["id"]) >= set(pd.concat(pd.read_csv(path) for path in days)["listing_id"].dropna())
    assert listings["id"].nunique() == pytest.approx(len(listings), abs=1)
    assert listings[listings["title"].str.contains("TEST LISTING", na=False)]["excluded"].notna().all()
    # The broken search's rows vanish together, and the search for the 530 stops.
    assert (listings.query("last_seen == '2026-07-21'")["status"] == "gone").sum() < 20
    assert "gone" not in set(listings.query("model == '530' and last_seen == '2025-12-04'")["status"])
    assert not listings.query("model == 'A5' and first_seen == '2025-12-12'")["start_seen"].any()
    # Only a 5 series keeps the broken search's label.
    assert listings.query("model == '5'")["title"].str.match(r"BMW ?5").mean() > 0.95
    early = listings[pd.to_datetime(listings["first_seen"]) < "2025-09-01"]
    assert early["gearbox"].notna().mean() > 0.9
    assert listings["repost_of"].count() > 50
    assert_same_figures(forecourt.open_market("lu"))
