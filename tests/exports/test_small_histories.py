"""Tables of histories so small that each right value can be seen."""

import datetime as dt

import pandas as pd
import pytest

from forecourt.exports import spells
from forecourt.exports.accuracy import accuracy_table
from forecourt.exports.segments import segment_table
from forecourt.history.record import in_stock
from forecourt.listings.snapshot import Completeness, Kind
from forecourt.simulation.market import Scenario, simulate
from tests.history.in_memory import derive_history
from tests.made_up import car, cars, day, shown


def every(history):
    return pd.Series(True, history.listings.index)


def on(number):
    return pd.Timestamp(day(number))


@pytest.fixture(scope="module")
def lives():
    """Twenty cars stand throughout, and nobody looks on days 8 and 9."""
    stays = {
        "sold": (2, 5, {4: 9_000}),
        "in outage": (3, 7, {}),
        "stands": (4, 15, {6: 9_500, 11: 9_700, 12: 9_400}),
        "just left": (5, 14, {}),
        "just came": (15, 15, {}),
    }

    def rows(n):
        found = cars(range(20))
        for number, (name, (first, last, prices)) in enumerate(stays.items(), start=100):
            price = [10_000, *(price for since, price in prices.items() if since <= n)][-1]
            found += [car(number, id=name, price=price)] if first <= n <= last else []
        found += [car(50, id="first advert")] if 1 <= n <= 4 else []
        found += [car(50, id="re-post", price=10_000)] if 6 <= n <= 11 else []
        found += [car(60, id="posted", posted=on(-10))] if n <= 3 else []
        return [row | {"posted": row.get("posted", pd.NaT)} for row in found]

    return derive_history(shown(n, rows(n)) for n in range(16) if n not in (8, 9))


def test_a_spell_has_its_entry_bounds_reason_and_prices(lives):
    table = spells.spell_table(lives, every(lives), None)
    assert "1 seen too briefly or too lately" in table.attrs["notes"][0]
    table = table.set_index("id")

    def row(name, *columns):
        return table.loc[name, list(columns)].tolist()

    times, prices = (
        ("start_known", "start_seen", "entry", "duration", "event"),
        ("first_price", "last_price", "cuts"),
    )
    assert row("sold", *times, *prices, "first_cut") == [True, True, 0, 4, True, 10_000, 9_000, 1, on(4)]
    assert row("in outage", "event", "exit_earliest", "exit_latest") == [True, on(8), on(10)]
    assert row("posted", *times) == [True, False, 10, 14, True]
    assert row("ad0", *times, "censored") == [False, False, 0, 13, False, spells.ON_OFFER]
    assert row("stands", "duration", *prices, "rises") == [9, 10_000, 9_400, 2, 1]
    assert row("just left", "event", "censored") == [False, spells.UNCONFIRMED]
    assert row("re-post", "adverts", "start", "duration", *prices) == [2, on(1), 11, 10_500, 10_000, 1]
    assert table["censored"].isna().equals(table["event"])


def test_a_car_that_is_back_on_the_newest_day_has_not_gone():
    adverts = [[car(50, id="old")] * (1 <= n <= 3) + [car(50, id="new")] * (n == 9) for n in range(10)]
    history = derive_history(shown(n, cars(range(20)) + extra) for n, extra in enumerate(adverts))
    spell = spells.spell_table(history, every(history), None).set_index("id").loc["old"]
    assert spell[["event", "censored", "duration", "last_seen"]].tolist() == [
        False,
        spells.ON_OFFER,
        6,
        on(9),
    ]


@pytest.fixture(scope="module")
def steady():
    """One Corolla comes and one goes each day. From day 6 the files hold Yarises too, which do the same."""

    def rows(n):
        corollas = [car(k, price=9_000 if k == 25 and n > 7 else 10_000) for k in range(n, n + 30)]
        return corollas + (cars(range(100 + n, 120 + n), model="Yaris") if n >= 6 else [])

    return derive_history([shown(n, rows(n), kind=Kind.FILE) for n in range(14)])


def test_stock_found_in_place_is_no_inflow_and_unconfirmed_outflow_is_unknown(steady):
    days = segment_table(steady, every(steady), "market", "day").fillna({"inflow": -1, "outflow": -1})
    assert days["stock"].tolist() == [30] * 6 + [50] * 8
    assert days["inflow"].tolist() == [-1] + [1] * 6 + [2] * 7
    assert days["found"].tolist() == [30, *[0] * 5, 20, *[0] * 7]
    assert days["outflow"].tolist() == [-1] + [1] * 6 + [2] * 5 + [-1] * 2


def test_days_supply_is_stock_over_daily_exits_since_the_model_was_first_watched(steady):
    models = segment_table(steady, every(steady), "model", "all").set_index("model")
    assert models["days_supply"].to_dict() == {"Corolla": 30, "Yaris": 20}
    assert models.loc["Corolla", ["cuts", "cut_pct", "reduced_pct"]].tolist() == [1, 10, 3.3333]
    assert segment_table(steady, every(steady), "make", "all")["days_supply"].tolist() == [25]


def test_a_range_of_dates_cuts_the_periods(steady):
    corollas = steady.listings["model"] == "Corolla"
    [row] = segment_table(steady, corollas, "market", "all", day(3), day(9)).to_dict("records")
    assert [row[name] for name in ("period", "last_day", "inflow", "outflow", "found")] == [
        on(3),
        on(9),
        7,
        7,
        0,
    ]
    assert segment_table(steady, corollas, "market", "all", day(30)).empty


@pytest.mark.parametrize("seed", range(3))
def test_the_flows_account_for_the_stock_whatever_the_period(seed):
    scenario = Scenario(seed, stock=80, days=24, missed_share=0.05, repost_share=0.0, outage=range(9, 13))
    history = derive_history(simulate(scenario).snapshots())
    for period in ("day", "week", "month"):
        table = segment_table(history, every(history), "market", period, columns=[]).fillna(
            {"inflow": 0, "outflow": 0}
        )
        moves = table["inflow"] + table["found"] - table["outflow"] - table["lost"]
        assert moves.cumsum().tolist() == table["stock"].tolist()
    usable = history.listings["excluded"].isna()
    assert table["stock"].iloc[-1] == (in_stock(history.listings, history.today) & usable).sum()


def test_a_partial_day_ends_nothing_in_the_stock():
    days = [shown(0, cars(range(20))), shown(1, cars(range(20))), shown(3, cars(range(21)))]
    history = derive_history([*days, shown(2, cars(range(15, 21)), status=Completeness.PARTIAL)])
    assert segment_table(history, every(history), "market", "day")["stock"].tolist() == [20, 20, 21]


def test_forecasts_are_scored_against_what_happened():
    """Of four cars that come on day 1, two go within a week, and one of the others is cut on day 10."""

    def rows(n):
        stay = [car(102, price=10_000), car(103, price=9_000 if n >= 10 else 10_000)] * (n >= 1)
        return cars(range(20)) + cars([100, 101], price=10_000) * (1 <= n <= 4) + stay

    history = derive_history(shown(n, rows(n)) for n in range(20))
    said = pd.DataFrame(
        {
            "key": [f"cars.example:ad{number}" for number in (100, 101, 102, 103, 0)],
            "date": [on(1)] * 4 + [on(0)],
            "fair_price": [11_000, 10_500, 9_800, 20_000, 1],
            "rating": ["good", "fair", "fair", "unknown model", "fair"],
            "gone_7d": [0.8, 0.4, 0.2, 0.2, 1],
        }
    ).assign(version=1, price=10_000, gone_14d=0.5, gone_30d=0.9, cut_14d=0.1)
    said = said.assign(low=said["fair_price"] - 600, high=said["fair_price"] + 600)
    [week] = accuracy_table(history, every(history), said).to_dict("records")
    assert week["week"].date() == dt.date(2026, 3, 2)
    expected = {"adverts": 4, "cars": 3, "median_ape": 5, "median_bias": 5, "coverage": 66.667}
    expected |= {"predicted_7d": 0.4, "gone_7d": 0.5, "auc_7d": 1, "brier_7d": 0.12, "cut_share_14d": 0.25}
    assert {name: week[name] for name in expected} == expected
    # The two that went are known already, but they would make every car look quick.
    assert "gone_30d" not in week


def test_a_later_sample_of_a_gone_car_does_not_keep_it_on_the_market():
    looks = [shown(n, cars(range(20)) + [car(50)] * (1 <= n <= 3)) for n in range(15)]
    history = derive_history([*looks, shown(6, [car(50, id="pasted")], Kind.SAMPLE, "page")])
    spell = spells.spell_table(history, every(history), None).set_index("id").loc["ad50"]
    assert spell[["duration", "event"]].tolist() == [3, True]


def test_a_slip_that_is_mended_at_once_is_no_first_price_and_no_cut():
    prices = {1: 21_000, 2: 10_500, 3: 10_500}
    looks = (shown(n, cars(range(20)) + [car(50, price=prices.get(n, 10_000))] * (n > 0)) for n in range(8))
    history = derive_history(looks)
    spell = spells.spell_table(history, every(history), None).set_index("id").loc["ad50"]
    assert spell[["first_price", "cuts", "first_cut"]].tolist() == [10_500, 1, on(4)]


def test_slow_models_count_in_the_markets_days_supply_and_sampled_ones_have_no_flows():
    looks = [shown(n, cars(range(n, n + 30)) + cars(range(100, 130), model="Yaris")) for n in range(14)]
    history = derive_history([*looks, shown(13, cars(range(200, 205), model="Auris"), Kind.SAMPLE, "page")])
    watched = history.listings["model"] != "Auris"
    assert segment_table(history, watched, "market", "all")["days_supply"].tolist() == [60]
    models = segment_table(history, every(history), "model", "all")
    assert "need complete snapshots" in models.attrs["notes"][0]
    flows = models.set_index("model")[["inflow", "outflow", "cuts"]]
    assert flows.loc["Auris"].isna().all()
    assert flows.loc["Yaris"].tolist() == [0, 0, 0]
