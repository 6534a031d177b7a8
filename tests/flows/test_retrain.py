import tasks  # noqa: F401  (prepares Prefect's settings before it is imported)

# isort: split
import datetime as dt
import re

import pytest
from prefect.client.orchestration import get_client

from flows.retrain import retrain
from flows.review import review
from forecourt.drift.triggers import Trigger
from forecourt.errors import ForecourtError
from forecourt.pricing.rating import Rating
from forecourt.simulation.market import Scenario, simulate
from forecourt.system import clock
from forecourt.valuation.valuer import OFF_MARKET, OUTDATED
from tests.made_up import write_days
from tests.web.served import served

pytestmark = pytest.mark.usefixtures("database", "prefect_api")

NEW_MARKET = ("--market", "m", "--currency", "EUR")


def artifacts(key):
    """The newest first."""
    with get_client(sync_client=True) as client:
        asked = {"artifacts": {"key": {"any_": [key]}}, "sort": "CREATED_DESC"}
        return [found["data"] for found in client.request("POST", "/artifacts/filter", json=asked).json()]


def champion(cli):
    return cli("export", "models").rows.query("champion")["version"].item()


def test_a_replayed_shock_causes_a_retrain_and_keeps_evidentlys_report(cli, tmp_path):
    market = simulate(Scenario(stock=300, days=6, shock_day=2, shock_size=0.15))
    cli("import", write_days(market, tmp_path), *NEW_MARKET, "--replay")
    reasons = cli("export", "models").rows["reason"]
    assert [reason.split(":")[0] for reason in reasons] == ["first model", "decay"]
    assert cli("export", "drift").rows.query("alarm")["date"].min() >= str(market.days[2])
    assert re.match("Alarm: |There is no alarm", cli("drift").err)
    assert cli("drift", "--format", "csv").rows["alarm"].is_monotonic_decreasing
    cli("drift", "--kept", "--output", tmp_path / "drift.html")
    assert "log_price" in (tmp_path / "drift.html").read_text()

    card = artifacts("m-model")[0]
    assert card.startswith(
        "## Market m, version 2: promoted\n\n**Why it was trained:** decay: fair prices are"
    )
    assert re.search(r"its mean log error is [\d.]+% and the champion's [\d.]+%", card)
    assert re.search(r"\| Prices inside the 90% range \| [\d.]+% \| [\d.]+% \| [-+][\d.]+ points \|", card)
    fired = next(text for text in artifacts("m-drift") if "(alarm)" in text)
    alarms = re.findall(r"^- .*", fired, re.MULTILINE)
    assert len(set(alarms)) == len(alarms)
    assert re.match(r"## Market m on [\d-]+: alarm\n\n- \*\*", fired)


@pytest.mark.slow
def test_no_report_artifact_or_notice_holds_up_a_retrain(cli, tmp_path, monkeypatch):
    def fail(*_, **__):
        raise ValueError("out of order")

    market = simulate(Scenario(stock=60, days=2))
    for name in (
        "drift.evidently_report",
        "artifacts.create_markdown_artifact",
        "artifacts.create_table_artifact",
    ):
        monkeypatch.setattr(f"tasks.{name}", fail)
    cli("import", write_days(market, tmp_path), *NEW_MARKET, "--replay")
    monkeypatch.setattr("tasks.drift.due", lambda _: [Trigger("drift", "drift: made up")])
    review("m", market.days[-1])
    monkeypatch.setattr("tasks.alerts.targets", fail)
    with pytest.raises(ValueError, match="out of order"):
        review("m", market.days[-1])
    assert cli("export", "models").rows["reason"].tolist() == ["first model", *["drift: made up"] * 2]


def test_a_run_without_parameters_takes_the_only_market_or_names_them(cli, tmp_path):
    folder = write_days(simulate(Scenario(stock=30, days=1)), tmp_path)
    cli("import", folder, *NEW_MARKET)
    assert retrain() == 1
    cli("import", folder, "--market", "other", "--currency", "EUR")
    with pytest.raises(ForecourtError, match="one of m, other"):
        retrain()


@pytest.mark.slow
def test_garbled_prices_cause_no_retrain(cli, tmp_path):
    market = simulate(Scenario(stock=60, days=4))
    folder = write_days(
        market, tmp_path, lambda day, rows: rows.assign(price=rows["price"] * (100 if day > 1 else 1))
    )
    cli("import", folder, *NEW_MARKET, "--until", market.days[1], "--replay")
    cli("event", "add", market.days[2], "a new tax")
    cli("import", folder, "--replay")
    assert cli("export", "models").rows["reason"].tolist() == ["first model"]


def test_a_rollback_restores_the_old_answers_and_holds_until_a_person_retrains(cli, tmp_path):
    market = simulate(Scenario(stock=60, days=4))
    folder = write_days(market, tmp_path)
    cli("import", folder, *NEW_MARKET, "--until", market.days[1])
    cli("retrain")
    assert "no earlier model" in cli("models", "rollback", fails=True).err
    before = cli("export", "listings").out
    cli("retrain")
    assert champion(cli) == 2
    cli("models", "rollback")
    assert (champion(cli), cli("export", "listings").out) == (1, before)

    cli("event", "add", market.days[2], "a new tax")
    cli("import", folder, "--replay")
    assert len(cli("export", "models").rows) == 2
    cli("retrain")
    assert "held" not in cli("models").err


def test_old_versions_are_pruned_and_keep_their_rows(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("db.models.KEPT_VERSIONS", 2)
    cli("import", write_days(simulate(Scenario(stock=30, days=1)), tmp_path), *NEW_MARKET)
    for _ in range(3):
        cli("retrain")
    versions = cli("export", "models").rows
    assert versions["pruned"].tolist() == [True, False, False]
    assert versions["mape"].notna().all()


@pytest.mark.slow
def test_a_model_that_learnt_from_a_removed_import_is_replaced_without_a_contest(cli, tmp_path):
    market = simulate(Scenario(stock=60, days=3))
    folder = write_days(market, tmp_path)
    cli("import", folder, *NEW_MARKET, "--until", market.days[0])
    cli("import", folder)
    cli("retrain")
    cli("remove", "import", 2)
    assert set(cli("export", "listings").rows["rating"]) == {OUTDATED}
    assert cli("deals", "--format", "csv").rows.empty
    cli("run")
    last = cli("export", "models").rows.iloc[-1]
    assert last[["reason", "champion", "trained_through"]].tolist() == [
        "data was removed or corrected",
        True,
        str(market.days[0]),
    ]


def test_an_import_rates_its_listings_with_the_model_in_use(cli, tmp_path):
    market = simulate(Scenario(stock=60, days=3))
    folder = write_days(market, tmp_path)
    cli("import", folder, *NEW_MARKET, "--until", market.days[0])
    cli("retrain")
    cli("import", folder)
    listings = cli("export", "listings").rows
    assert listings["fair_price"].notna().tolist() == (listings["status"] == "live").tolist()


@pytest.mark.slow
def test_a_market_that_has_moved_too_far_gets_no_verdict_until_a_retrain_follows_it(cli, tmp_path):
    for seed, date, level in ((0, "2024-06-01", 1), (1, "2026-06-01", 2.5)):
        market = simulate(Scenario(seed, stock=250, days=1))
        cars = market.snapshot(market.days[0]).listings[["make", "model", "year", "mileage", "price"]]
        cars.assign(price=cars["price"] * level).to_csv(
            tmp_path / f"{date}.csv", index=False, float_format="%.0f"
        )
    cli("import", tmp_path / "2024-06-01.csv", *NEW_MARKET)
    cli("retrain")
    cli("import", tmp_path / "2026-06-01.csv")
    question = ("value", "--file", tmp_path / "2026-06-01.csv", "--format", "csv")
    assert set(cli(*question).rows["rating"]) == {OFF_MARKET}
    cli("retrain")
    valued = cli(*question).rows
    assert OFF_MARKET not in set(valued["rating"])
    assert (valued["fair_price"] / valued["price"]).median() == pytest.approx(1, abs=0.05)


@pytest.mark.slow
def test_a_champion_that_stays_still_gets_the_odds_that_the_history_now_allows(cli, tmp_path, monkeypatch):
    market = simulate(Scenario(stock=100, days=12))
    folder = write_days(market, tmp_path)
    cli("import", folder, *NEW_MARKET, "--until", market.days[0])
    cli("retrain")
    cli("import", folder)
    monkeypatch.setattr("forecourt.drift.promotion.MOST_WORSE", -1)
    cli("retrain")
    assert champion(cli) == 1
    listings = cli("export", "listings").rows
    assert set(listings["gone_7d"][listings["rating"].isin(list(Rating))].notna()) == {True}

    car = ("--make", "Fabula", "--model", "Medow", "--year", 2020, "--mileage", 70_000)
    [answer] = cli("value", *car, "--format", "json").json
    assert (answer["rating"], answer["gone_7d"], answer["suggestions"][0]) == (
        "unknown model",
        None,
        "Fabula Meadow",
    )
    assert "heavy_damge" in cli("value", *car, "--set", "heavy_damge=yes", fails=True).err


@pytest.mark.slow
def test_a_calendar_event_starts_a_retrain_whose_version_changes_a_served_price(cli, tmp_path):
    market = simulate(Scenario(stock=100, days=30))
    files, event = write_days(market, tmp_path), market.days[-1]
    cli("import", files, *NEW_MARKET, "--until", market.days[1])
    cli("retrain")
    cli("event", "add", event, "a new car tax")
    car = market.snapshot(event).listings.iloc[0][["make", "model", "year", "mileage"]].to_dict()
    with served() as web:
        assert "events start no retrain without the daily run" in web.get("/health").text
        cli("import", files, "--market", "m")
        before = web.get("/api/value", params=car).json()
        review("m", event)
        after = web.get("/api/value", params=car).json()
    newest = cli("export", "models").rows.iloc[-1]
    assert (newest["version"], newest["champion"], "a new car tax" in newest["reason"]) == (2, True, True)
    assert after["fair_price"] != before["fair_price"]


def test_versions_are_compared_on_the_same_cars_and_old_files_are_stale(cli, tmp_path):
    market = simulate(Scenario(stock=200, days=8, last_day=clock.today() - dt.timedelta(days=176)))
    files = write_days(market, tmp_path)
    cli("import", files, *NEW_MARKET, "--until", market.days[1])
    cli("retrain")
    cli("import", files, "--market", "m")
    cli("retrain")
    assert cli("models", "--format", "csv").rows["champion_error"].notna().tolist() == [False, True]
    status = cli("status", "--format", "json")
    assert (status.json[0]["stale"], "176 days old" in status.err) == (True, True)
