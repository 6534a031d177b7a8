import itertools
from dataclasses import replace
from unittest import mock

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from benchmarks import mishaps
from db import derivation
from db.connection import reading, transaction
from db.derivation import derive
from db.imports import list_imports, make_way, remove_import, store_import
from db.listings import read_history, read_newest_history, read_shown_history
from db.markets import create_market, get_market, remove_market
from db.sightings import store_snapshots
from db.snapshots import faults_by_day, list_snapshots
from db.tables import metadata
from forecourt.exports.segments import segment_table
from forecourt.listings.snapshot import Completeness, Kind
from forecourt.simulation.market import Scenario, simulate
from tests.history.in_memory import derive_history
from tests.made_up import car, cars, day, shown

pytestmark = pytest.mark.usefixtures("database")
_names = (f"market-{number}" for number in itertools.count())


def load(batches, name=None):
    """Store and derive each batch of snapshots in turn."""
    name = name or next(_names)
    for batch in batches:
        with transaction() as connection:
            store_import(connection, create_market(connection, name, "EUR", "km"), "files", batch)
            derive(connection, name)
    return name


def stored_history(name):
    with reading() as connection:
        return read_history(connection, get_market(connection, name))


def assert_same(one, other):
    assert (one.today, one.looked_days) == (other.today, other.looked_days)
    pd.testing.assert_frame_equal(one.listings, other.listings)
    pd.testing.assert_frame_equal(one.prices, other.prices)


@pytest.mark.parametrize("kind", [Kind.SEARCH, pytest.param(Kind.FILE, marks=pytest.mark.slow)])
def test_day_by_day_gives_the_same_history_as_all_at_once(kind):
    scenario = Scenario(
        stock=120, days=55, outage=range(8, 45), repost_share=0.4, fleet_share=0.3, missed_share=0.05
    )
    snapshots = list(simulate(scenario).snapshots(kind=kind))
    assert_same(stored_history(load([snapshot] for snapshot in snapshots)), derive_history(snapshots))


def test_a_second_look_at_the_newest_day_reads_that_day_alone_and_gives_the_same_history(monkeypatch):
    whole = list(simulate(Scenario(stock=120, days=12, repost_share=0.4, missed_share=0.05)).snapshots())
    halves = [replace(snapshot, listings=snapshot.listings[::2]) for snapshot in whole[-3:]]
    name = load([whole[:-3]])
    days_read = mock.Mock(wraps=derivation.read_record)
    monkeypatch.setattr(derivation, "read_record", days_read)
    looks = list(itertools.chain(*zip(halves, whole[-3:], strict=True)))
    load(([look] for look in looks), name)
    assert [{row.day for row in call.args[2]} for call in days_read.call_args_list] == [
        {look.day} for look in looks
    ]
    assert_same(stored_history(name), derive_history([*whole, *halves]))
    with reading() as connection:
        assert set(list_snapshots(connection, get_market(connection, name))["status"]) == {"complete"}


def test_an_import_in_several_batches_gives_the_same_history(monkeypatch):
    snapshots = list(simulate(Scenario(stock=120, days=12, repost_share=0.4, missed_share=0.05)).snapshots())
    monkeypatch.setattr("db.sightings.BATCH_ROWS", 400)
    assert_same(stored_history(load([snapshots])), derive_history(snapshots))


def test_one_import_with_repeats_and_an_undated_copy_stores_each_snapshot_once():
    dated = shown(0, cars(range(3)), Kind.FILE)
    undated = shown(5, cars(range(3)), Kind.SAMPLE, date_assumed=True)
    for batch in ([undated, dated, dated], [dated, undated, dated]):
        name = load([batch])
        with reading() as connection:
            assert list_snapshots(connection, get_market(connection, name))["kind"].tolist() == ["file"]


@st.composite
def small_snapshots(draw):
    rows = st.builds(
        lambda number, twin, **fields: car(number % 3 if twin else number, id=f"ad{number}", **fields),
        st.integers(0, 7),
        st.booleans(),
        price=st.sampled_from([None, 9_000, 9_500]),
        model=st.sampled_from(["Corolla", "Corolla", "Yaris"]),
        colour=st.sampled_from([None, "red"]),
        extra_doors=st.sampled_from([None, "5", 'a "b",\nc\\']),
    )
    return shown(
        draw(st.sampled_from([0, 1, 2, 3, 4, 5, 50, 150])),
        draw(st.lists(rows, min_size=1, max_size=8)),
        draw(st.sampled_from([Kind.SEARCH, Kind.SEARCH, Kind.FILE, Kind.SAMPLE])),
        status=draw(st.sampled_from([Completeness.COMPLETE, Completeness.COMPLETE, Completeness.PARTIAL])),
    )


@settings(max_examples=3, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(small_snapshots(), min_size=3, max_size=7), st.randoms())
def test_any_order_and_any_repeats_give_the_same_state(snapshots, random):
    shuffled = random.sample([*snapshots, snapshots[0]], len(snapshots) + 1)
    in_order = sorted(snapshots, key=lambda snapshot: snapshot.day)
    expected = stored_history(load([snapshot] for snapshot in in_order))
    assert_same(stored_history(load([snapshot] for snapshot in shuffled)), expected)


def test_a_slip_is_retracted_from_the_stored_prices_and_restored_by_a_second_look():
    days = [
        shown(n, [car(0, price=price), *cars(range(1, 9))]) for n, price in enumerate([299, 9_900, 9_900])
    ]
    name = load([snapshot] for snapshot in days)
    assert 299 not in set(stored_history(name).prices["price"])
    assert_same(stored_history(name), derive_history(days))
    without_price = shown(2, [car(0, price=None), *cars(range(1, 9))])
    looks = [*days[:2], replace(days[2], kind=Kind.SAMPLE), without_price]
    history = stored_history(load([snapshot] for snapshot in looks))
    assert 299 in set(history.prices["price"])
    assert_same(history, derive_history(looks))


def test_an_advert_back_after_months_is_parted_from_its_supposed_repost():
    stock, old = cars(range(10, 30)), car(0)
    days = [shown(0, [*stock, old]), shown(1, [*stock, old | {"id": "new"}])]
    days += [shown(n, stock) for n in (2, 3, 4, 50)] + [shown(80, [*stock, old])]
    history = stored_history(load([snapshot] for snapshot in days))
    assert history.listings["car"].is_unique
    assert_same(history, derive_history(days))


def test_adverts_long_gone_are_still_linked_to_their_reposts_and_parted_from_a_twin():
    stock, first, second = cars(range(10, 40)), car(0), car(0, id="second")
    days = [shown(0, [*stock, first]), *(shown(n, stock) for n in range(1, 6)), shown(6, [*stock, second])]
    days += [*(shown(n, stock) for n in range(7, 12)), shown(12, [*stock, car(0, id="third")])]
    name = load([snapshot] for snapshot in days)
    assert (stored_history(name).listings["car"] == "cars.example:ad0").sum() == 3

    days.append(shown(13, [*stock, car(0, id="third"), car(0, id="twin")]))
    history = stored_history(load([days[-1:]], name))
    assert history.listings["car"].is_unique
    assert_same(history, derive_history(days))


def test_a_listing_that_went_while_its_search_stood_empty_keeps_its_last_day():
    days = [shown(0, cars([1, 2])), *(shown(n, []) for n in range(1, 5)), shown(5, cars([3]))]
    history = stored_history(load([snapshot] for snapshot in days))
    assert list(history.listings["status"]) == ["gone", "gone", "live"]
    assert_same(history, derive_history(days))


def test_an_advert_with_endless_text_does_not_hold_up_the_others():
    endless = "".join(map(chr, range(0x4E00, 0x6E00)))
    odd = car(0, id=endless, make=endless, model=endless, url=f"https://cars.example/{endless}")
    assert len(stored_history(load([[shown(0, [odd, *cars([1, 2])])]])).listings) == 3


def test_a_long_history_is_cut_to_its_newest_whole_days():
    name = load([[shown(n, cars(range(n, n + 5))) for n in range(10)]])
    cases = [(14, 0, None, 14), (7, 0, day(6), 8), (7, 5, day(4), 10), (2, 0, day(9), 5), (2, 30, None, 14)]
    for most, least_days, since, kept in cases:
        with reading() as connection:
            history = read_newest_history(connection, get_market(connection, name), most, least_days)
        found = (history.since, len(history.listings), len(history.prices))
        assert found == (since, kept, kept), (most, least_days)


@pytest.mark.slow
def test_the_newest_days_of_a_large_market_read_like_a_market_that_began_then(monkeypatch):
    market = simulate(Scenario(stock=120, days=24, missed_share=0))
    days = [market.snapshot(date) for date in market.days]
    monkeypatch.setattr("db.listings.MOST_SHOWN_LISTINGS", 1)
    monkeypatch.setattr("db.listings.LEAST_SHOWN_DAYS", 14)
    name = load([days])
    with reading() as connection:
        cut = read_shown_history(connection, get_market(connection, name))
    begun = derive_history(days[-15:])
    assert (cut.since, cut.looked_days[1:]) == (market.days[-15], begun.looked_days[-14:])
    pd.testing.assert_frame_equal(cut.prices, begun.prices)
    told = [
        "key",
        "status",
        "first_seen",
        "last_seen",
        "first_price",
        "lowest_price",
        "price_changes",
        "last_change",
    ]
    pd.testing.assert_frame_equal(cut.listings[told], begun.listings[told])
    tables = [
        segment_table(each, each.listings["key"].notna(), "market", "day", columns=[])
        for each in (cut, begun)
    ]
    pd.testing.assert_frame_equal(*(table[["stock", "median_price", "outflow"]] for table in tables))
    # The whole history knows a few re-posts for what they are.
    assert 0 <= tables[1]["inflow"].sum() - tables[0]["inflow"].sum() <= 5


def test_a_snapshot_is_stored_whole_or_not_at_all():
    name = load([[shown(0, cars(range(5)))]])
    with pytest.raises(KeyboardInterrupt), transaction() as connection:  # noqa: PT012
        store_snapshots(connection, get_market(connection, name), [shown(1, cars(range(9)))])
        raise KeyboardInterrupt
    load([[]], name)
    assert len(stored_history(name).listings) == 5


def test_a_collapsed_snapshot_is_held_as_partial_with_its_cause():
    name = load([[shown(0, cars(range(40))), shown(1, cars(range(10)))]])
    with reading() as connection:
        market = get_market(connection, name)
        assert list_snapshots(connection, market)["status"].tolist() == ["complete", "partial"]
        faults = faults_by_day(connection, market, since=day(0))
        assert faults[day(0)] == []
        assert "10 listings against a usual 40" in faults[day(1)][0].sentence


def test_a_correction_replaces_its_own_file_and_leaves_the_days_other_files():
    golfs = shown(0, cars(range(50, 55), model="Golf"), Kind.FILE, "golfs.csv")
    name = load([[shown(0, cars(range(5), price=900), Kind.FILE, "toyotas.csv"), golfs]])
    correction = shown(0, cars(range(5), price=9_000), Kind.FILE, "toyotas-fixed.csv")
    with transaction() as connection:
        [[replaced]] = make_way(connection, get_market(connection, name), [correction])
    assert replaced.origin == "toyotas.csv"
    assert_same(stored_history(load([[correction]], name)), derive_history([correction, golfs]))


def test_removing_an_import_leaves_the_history_as_if_it_had_never_been_loaded():
    good = [shown(n, cars(range(10))) for n in range(3)]
    name = load([good, [shown(9, cars(range(5, 30), price=1), Kind.FILE)]])
    with transaction() as connection:
        market = get_market(connection, name)
        remove_import(connection, market, list_imports(connection, market)["number"].max())
        derive(connection, name)
    assert_same(stored_history(name), derive_history(good))


def test_an_undated_file_loaded_on_two_days_is_one_snapshot():
    name = load([shown(n, cars(range(3)), Kind.SAMPLE, date_assumed=True)] for n in (0, 5))
    assert stored_history(name).today == day(0)


def test_removing_a_market_leaves_nothing_of_it():
    name = load([[shown(0, cars(range(5)))]])
    with transaction() as connection:
        remove_market(connection, get_market(connection, name))
        assert not [
            table.name for table in metadata.sorted_tables if connection.execute(table.select()).first()
        ]


@pytest.mark.slow
def test_mishaps_give_the_same_history_day_by_day_as_all_at_once():
    days = list(
        simulate(Scenario(stock=80, days=12, typical_days=6, missed_share=0.1)).snapshots(kind=Kind.FILE)
    )
    days = mishaps.left_standing(2, sold=True, stamped=True)(mishaps.clashing_ids(50)(days))
    days = mishaps.rescaled(10, "price", 100)(mishaps.renumbered(7)(days))
    assert_same(stored_history(load([snapshot] for snapshot in days)), derive_history(days))


def test_a_model_that_sells_out_and_returns_is_judged_alike_day_by_day_and_all_at_once():
    def rare(first):
        return [car(100 + first + n, model=f"Model {n}") for n in range(2)]

    weeks = [
        cars(range(3)) + rare(0),
        cars(range(3)),
        cars(range(3)),
        cars([0, 7, 8]) + rare(2),
        cars([0, 9]),
    ]
    days = [shown(7 * n, rows, Kind.FILE) for n, rows in enumerate(weeks)]
    assert_same(stored_history(load([snapshot] for snapshot in days)), derive_history(days))
