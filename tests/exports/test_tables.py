"""The tables through the command line, Python, SQL and the web, on a made-up market with a track record."""

import datetime as dt
import io
import re
import subprocess
from pathlib import Path

import pandas as pd
import psycopg
import pytest
import sqlalchemy as sa
from psycopg.conninfo import conninfo_to_dict

import forecourt
from db.connection import engine, transaction
from db.forecasts import read_forecasts
from db.listings import read_listings
from db.markets import create_market
from db.past import go_back
from db.reports import store_report
from db.sightings import store_snapshots
from db.snapshots import record_key, remove_snapshots
from db.tables import snapshots
from db.views import VIEWS, admit_reader, reader_url
from flows.retrain import retrain
from forecourt.dictionary import TYPES, table_named, tables_in
from forecourt.listings.snapshot import Completeness
from forecourt.simulation.market import CURRENCY, UNIT, Scenario, simulate
from forecourt_app.upkeep.catching_up import derive_and_rate
from tests.exports.same_figures import assert_same_figures
from tests.made_up import cars, day, shown
from tests.web.served import served, settled

MANUAL = Path(__file__).parents[2] / "docs/analysis.md"
NAMES = [name for name in tables_in("exports") if name not in VIEWS]
SIMULATED = simulate(Scenario(stock=350, days=40, repost_share=0.3, missed_share=0.02, outage=range(8, 11)))
TRAINED_ON, PAST = SIMULATED.days[17], SIMULATED.days[20]


def store(name, snapshots):
    with transaction() as connection:
        market = create_market(connection, name, CURRENCY, UNIT)
        store_snapshots(connection, market, snapshots)
        derive_and_rate(connection, name)
    return forecourt.open_market(name)


@pytest.fixture(scope="module")
def lived(databases, prefect_api):
    """The market, and the tables that it gave on a past day. Tests may only add markets beside it."""
    with databases.use(databases.migrated):
        market = store("town", (SIMULATED.snapshot(date) for date in SIMULATED.days if date <= TRAINED_ON))
        retrain("town")
        for date in (date for date in SIMULATED.days if date > TRAINED_ON):
            store("town", [SIMULATED.snapshot(date)])
            if date == PAST:
                then = {name: market.table(name) for name in NAMES}
        retrain("town")
        yield market, then


@pytest.fixture
def market(lived):
    return lived[0]


@pytest.mark.parametrize("name", ["spells", "index", "segments", "depreciation", "accuracy"])
def test_a_table_is_the_same_from_the_few_columns_that_it_reads_as_from_all(market, monkeypatch, name):
    lean = market.table(name)
    monkeypatch.setattr(
        "forecourt_app.answers.exports.read_lean_listings",
        lambda connection, row, _: read_listings(connection, row),
    )
    pd.testing.assert_frame_equal(market.table(name), lean)


def test_a_spells_fair_price_is_the_same_whichever_cars_and_columns_are_asked_for(market, monkeypatch):
    exact = market.spells().set_index("key")["price_to_value"]
    monkeypatch.setattr("forecourt.liquidity.price_to_value.LEVEL_SAMPLE_SIZE", len(exact) * 3 // 4)
    whole = market.spells().set_index("key")["price_to_value"]
    young = market.spells(min_year=2020, columns="key,price_to_value").set_index("key")["price_to_value"]
    assert 0 < young.count() < whole.count()
    pd.testing.assert_series_equal(young, whole[young.index])
    assert 0 < (whole / exact - 1).abs().max() < 0.05


def test_a_table_in_many_parts_keeps_its_rows_and_notes_within_a_range_of_dates(market, monkeypatch):
    whole = market.spells(since=PAST)
    monkeypatch.setattr("forecourt_app.answers.exports._ROWS_AT_ONCE", 50)
    in_parts = market.spells(since=PAST)
    pd.testing.assert_frame_equal(in_parts, whole)
    assert in_parts.attrs == whole.attrs


@pytest.mark.parametrize("name", NAMES)
def test_a_table_has_the_dictionarys_columns_in_every_format(market, cli, tmp_path, name):
    frame = getattr(market, name)()
    assert frame.dtypes.astype(str).to_dict() == {
        n: TYPES[c.type] for n, c in table_named(name).columns.items()
    }
    assert len(frame) or name in ("drift", "advice")
    cli("export", name, "-m", "town", "--output", tmp_path / "table.parquet")
    stored = pd.read_parquet(tmp_path / "table.parquet")
    assert [kind.kind for kind in stored.dtypes] == [kind.kind for kind in frame.dtypes]
    pd.testing.assert_frame_equal(stored.astype(frame.dtypes), frame)
    written = cli("export", name, "-m", "town").rows
    assert (list(written.columns), len(written)) == (list(frame.columns), len(frame))


def test_no_column_of_the_dictionary_is_never_filled(market):
    empty = {name: set(market.table(name).pipe(lambda t: t.columns[t.isna().all()])) for name in NAMES[2:8]}
    assert empty["spells"] <= {"version", "drive"}
    assert empty["panel"] <= {"excluded"}
    assert empty["index"] == {"make", "model"}
    assert empty["segments"] == empty["depreciation"] == set()
    assert all(name.endswith("_30d") for name in empty["accuracy"])


@pytest.mark.parametrize("name", ["listings", "spells", "panel", "index", "segments", "accuracy", "models"])
def test_a_past_day_gives_the_table_that_was_given_then(lived, name):
    market, then = lived
    pd.testing.assert_frame_equal(market.table(name, as_of=PAST), then[name])


@pytest.mark.slow
def test_a_day_before_any_model_equals_an_import_until_then_and_changes_nothing(market):
    date, before = SIMULATED.days[12], market.listings()
    until = store("until", (SIMULATED.snapshot(each) for each in SIMULATED.days if each <= date))
    for name in ("spells", "prices", "snapshots"):
        pd.testing.assert_frame_equal(market.table(name, as_of=str(date)), until.table(name))
    past = market.spells(as_of=date, columns="price_to_value")
    assert past["price_to_value"].isna().all()
    assert "that day's model is not at hand" in " ".join(past.attrs["notes"])
    assert "had no listings on 2020-01-01" in market.index(as_of="2020-01-01").attrs["notes"][0]
    pd.testing.assert_frame_equal(market.listings(), before)


def test_the_panel_sees_exactly_what_the_snapshots_showed(market, cli):
    rows = [
        each.listings[["id", "price"]].assign(date=pd.Timestamp(each.day)) for each in SIMULATED.snapshots()
    ]
    seen = market.panel().query("seen")[["id", "price", "date"]]
    assert sorted(seen.to_numpy().tolist()) == sorted(pd.concat(rows).to_numpy().tolist())
    since = SIMULATED.days[-2]
    assert len(cli("export", "panel", "-m", "town", "--since", since, "--format", "json").json) == len(
        market.panel().query("date >= @since")
    )


def test_the_panel_tells_an_absence_from_a_day_that_did_not_look(market):
    looks = [shown(0, cars(range(9))), shown(1, cars(range(1, 9))), shown(3, cars(range(9)))]
    looks += [shown(2, cars([5]), status=Completeness.PARTIAL), shown(4, cars(range(8)))]
    panel = store("gaps", [*looks, shown(5, cars(range(8)))]).panel().set_index("id")
    assert panel.loc["ad0", ["seen", "covered"]].to_numpy().tolist()[:4] == [[1, 1], [0, 1], [0, 0], [1, 1]]
    assert panel.loc["ad0", "price"].isna().tolist()[:4] == [False, True, True, False]
    assert panel.loc["ad8", "date"].max().date() == day(4)


def test_a_filter_and_a_grouping_give_the_same_rows(market):
    model = market.segments(period="all")["model"].iloc[0]
    for name, how in {"index": {"by": "model"}, "segments": {}, "depreciation": {}}.items():
        grouped = market.table(name, **how).query("model == @model").reset_index(drop=True)
        pd.testing.assert_frame_equal(market.table(name, model=model.lower()), grouped)
        assert len(grouped)
    young = market.spells(min_year=2020, since=PAST, columns=["year", "first_seen"])
    assert young.min().tolist() == [2020, pd.Timestamp(PAST)]


def test_the_track_record_holds_what_was_said_and_is_about_right(lived):
    market, then = lived
    record = market.accuracy()
    assert set(record["version"]) == {1}
    assert 84 < (record["coverage"] * record["cars"]).sum() / record["cars"].sum() < 96
    assert record["adverts"].sum() == len(
        market.listings().query("start_seen and car == key and first_seen > @TRAINED_ON")
    )
    said = then["listings"].query("first_seen == @PAST and car == key").set_index("key")
    with psycopg.connect(forecourt.settings.Settings().database_url.get_secret_value()) as connection:
        stored = dict(
            connection.execute("SELECT key, fair_price FROM forecourt_forecasts WHERE date = %s", [PAST])
        )
    assert {key: stored[key] for key in said.index} == said["fair_price"].to_dict() != {}


def test_the_manuals_script_recovers_the_markets_truth(market):
    parts, _, study = re.findall(r"```python\n(.*?)```", MANUAL.read_text(), re.S)
    exec(study.replace('"fi"', '"town"'), names := {})
    assert names["medians"]["cheap"] < names["medians"]["dear"]
    assert names["cox"].hazard_ratios_["dearer"] == pytest.approx(1.1**SIMULATED.truth.price_effect, abs=0.12)
    assert names["hedonic"].params["age"] == pytest.approx(SIMULATED.truth.per_year_of_age, abs=0.02)
    assert (
        names["median_days"](names["known"])
        == market.segments(by="market", period="all")["median_days"].item()
    )
    exec(parts, names)
    assert len(names["medians"]) == len(SIMULATED.days)


def test_the_page_and_the_report_show_the_tables_figures(market):
    assert_same_figures(market)


def test_each_figure_links_to_its_table_and_health_draws_the_track_record(market):
    with served() as web:
        page, health = (settled(web, path + "?market=town") for path in ("/market", "/health"))
        links = {link.replace("&amp;", "&") for link in re.findall(r'href="(/tables/[^"]+)', page + health)}
        assert (page.count(">Table</a>"), len(links)) == (10, 6)
        assert all(len(pd.read_csv(io.StringIO(web.get(link).text))) for link in links)
        assert web.get("/tables/index.csv?market=town&as_of=2026-06-01").status_code == 400
    assert f"of the {market.accuracy()['cars'].sum()} cars with a verdict" in health
    assert health.count("by week and model version") >= 3


def test_a_report_is_called_old_once_the_data_has_changed(market):
    young = store("reported", [shown(1, cars(range(5)))])
    with young.writing() as connection:
        store_report(connection, young.row, "market", "<p>", record_key(connection, young.row))
    with served() as web:
        assert "Report of 2 Mar 2026" in settled(web, "/market?market=reported")
        for number, told in ((0, "may have changed"), (4, "lacks the 3 days since")):
            store("reported", [shown(number, cars(range(6)))])
            page = settled(web, "/market?market=reported")
            assert all(words in page for words in (told, "Old report of 2 Mar 2026", "Write a new report"))


def test_a_valuations_days_supply_is_that_of_the_table(market):
    first = market.segments(period="all").iloc[0]
    car = {"make": first["make"], "model": first["model"], "year": "2019", "mileage": "81234"}
    assert market.explain(car).days_supply == first["days_supply"]


@pytest.mark.parametrize("days", [0, 1])
def test_an_empty_or_one_day_market_gives_the_columns_and_a_reason(market, days):
    young = store(f"young {days}", [shown(0, cars(range(40)))][:days])
    for name in NAMES:
        table = young.table(name)
        assert list(table.columns) == list(table_named(name).columns)
        if name in ("spells", "panel", "index", "segments", "accuracy"):
            assert ("one day only" if days else "no listings yet") in table.attrs["notes"][0]


@pytest.mark.parametrize(
    ("name", "how", "told"),
    [
        ("spell", {}, "did you mean 'spells'"),
        ("spells", {"columns": ["duraton"]}, "did you mean 'duration'"),
        ("listings", {"columns": "id,prise"}, "did you mean 'price'"),
        ("spells", {"columns": []}, "by name"),
        ("spells", {"asof": "2026-06-01"}, "did you mean 'as_of'"),
        ("spells", {"by": "model"}, "takes no by"),
        ("models", {"make": "Fabula"}, "takes no make"),
        ("segments", {"period": "year"}, "use day, week, month, all"),
        ("panel", {"since": "1 June"}, "as a date"),
        ("panel", {"since": dt.date(2026, 6, 2), "until": "2026-06-01"}, "swap"),
    ],
)
def test_what_a_table_cannot_use_is_refused(market, name, how, told):
    with pytest.raises(forecourt.ForecourtError, match=told):
        market.table(name, **how)


def test_no_match_and_no_day_are_explained(market):
    assert "No listing matches" in market.panel(make="Fabulla").attrs["notes"][0]
    assert "range of dates" in market.index(until="2020-01-01").attrs["notes"][0]
    assert "biased" in market.spells(max_price=9_000).attrs["notes"][-2]


def test_parquet_goes_down_a_pipe_and_a_failure_leaves_the_old_file(market, program, cli, tmp_path):
    command = [program, "export", "panel", "-m", "town", "--format", "parquet", "--columns", "date,seen"]
    piped = subprocess.run(command, capture_output=True, check=True).stdout
    assert len(pd.read_parquet(io.BytesIO(piped))) == len(market.panel())
    (tmp_path / "old.csv").write_text("old")
    cli("export", "spells", "-m", "town", "--columns", "none", "--output", tmp_path / "old.csv", fails=True)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("old.csv", "old")]


def test_the_views_give_the_exports_values_to_a_reader_who_can_do_nothing_else(market):
    with transaction() as connection:
        admit_reader(connection)
        url = reader_url(connection)
    with psycopg.connect(url, autocommit=True) as reader:
        for view in VIEWS:
            rows = reader.execute(f"SELECT * FROM {view} WHERE market = 'town'")
            assert [column.name for column in rows.description] == list(table_named(view).columns)
            if (name := view.removeprefix("forecourt_")) in NAMES:
                read = table_named(view).typed(
                    pd.DataFrame(rows.fetchall(), columns=list(table_named(view).columns))
                )
                read, order = read.drop(columns="market"), [n for n in ("key", "date") if n in read]
                exported = market.table(name)[read.columns].sort_values(order, ignore_index=True)
                pd.testing.assert_frame_equal(read.sort_values(order, ignore_index=True), exported)
        reader.execute("SET default_transaction_read_only = off")
        for statement in ("SELECT * FROM searches", "DELETE FROM forecourt_markets", "CREATE TABLE mine ()"):
            with pytest.raises(psycopg.errors.InsufficientPrivilege):
                reader.execute(statement)


def test_sql_prints_no_password_and_makes_no_role_on_a_users_own_server(market, cli, monkeypatch):
    own = forecourt.settings.Settings().database_url.get_secret_value()
    monkeypatch.setenv("FORECOURT_DATABASE_URL", own.replace("@", ":secret@"))
    told = cli("sql")
    engine().dispose()
    assert conninfo_to_dict(told.out.strip()) == conninfo_to_dict(own) | {"user": "forecourt_reader"}
    assert "CREATE ROLE" in told.err
    assert "secret" not in told.err


def test_a_past_days_model_serves_only_while_it_is_as_it_was(market):
    def champion_then(change):
        with market.reading() as connection:
            connection.exec_driver_sql(f"UPDATE models SET {change} WHERE version = 1")
            return go_back(connection, market.row, SIMULATED.days[0]).champion

    early = f"trained_through = '{SIMULATED.days[0]}'"
    renewed = "trained_at = (SELECT max(trained_at) FROM models)"
    assert champion_then(early) == 1
    for change in ("rolled_back = true", "outdated = true", "price_model = NULL", renewed):
        assert champion_then(f"{early}, {change}") is None


def test_a_past_day_cannot_write_to_what_is_stored(market):
    with market.reading() as connection, pytest.raises(sa.exc.InternalError, match="read-only"):
        (
            go_back(connection, market.row, SIMULATED.days[0]),
            connection.exec_driver_sql("DELETE FROM sightings"),
        )


def test_a_forecast_lapses_with_its_advert(market):
    with market.reading() as connection:
        before = read_forecasts(connection, market.row)
        remove_snapshots(connection, market.row, snapshots.c.day == SIMULATED.days[-1])
        after = read_forecasts(connection, market.row)
    assert after.equals(before[before["date"] < before["date"].max()].reset_index(drop=True))
