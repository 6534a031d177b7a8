from dataclasses import replace

import pandas as pd
import pytest

from forecourt.history.record import FRESH_DAYS, in_stock
from forecourt.listings.snapshot import Kind
from tests.history.in_memory import derive_history, run_ledger
from tests.made_up import car, cars, day, shown

STOCK = cars(range(20))


def times(field, factor, rows=STOCK):
    return [row | {field: round(row[field] * factor)} for row in rows]


@pytest.mark.parametrize(
    ("changed", "cause"),
    [
        (times("mileage", 0.6214), "from km to miles"),
        (times("mileage", 1.609), "from miles to km"),
        (times("price", 1 / 1.19), "from gross to net"),
        (times("price", 100), "its scale"),
        ([row | {"id": f"new{row['id']}"} for row in times("mileage", 0.6214)], "from km to miles"),
        ([row | {"id": f"new{row['id']}"} for row in times("price", 1 / 1.19)], "from gross to net"),
        (times("price", 4.3), "its currency"),
        (times("price", 0.5, times("mileage", 0.6214)), "its currency; .* from km to miles"),
    ],
)
def test_a_day_on_which_most_cars_change_alike_is_held_and_teaches_nothing(changed, cause):
    days = [shown(0, STOCK), shown(1, [*changed[1:], car(50)]), shown(2, STOCK)]
    [held] = run_ledger(days)[2]
    assert pd.Series(held).str.contains(f"{cause}.*forecourt accept {day(1)}").all()
    pd.testing.assert_frame_equal(derive_history(days).listings, derive_history([days[0], days[2]]).listings)


def test_a_changed_source_stays_held_after_its_known_cars_have_left():
    days = [
        shown(0, STOCK),
        *(shown(n, times("price", 100, cars(range(5 * n, 5 * n + 20)))) for n in range(1, 8)),
    ]
    assert len(derive_history(days).listings) == 20


@pytest.mark.parametrize(
    "moved",
    [
        times("price", 0.97),
        times("price", 0.8)[:9] + STOCK[9:],
        [row | {"price": row["price"] * (1.05 + n / 100)} for n, row in enumerate(STOCK)],
    ],
)
def test_a_small_a_partial_or_an_uneven_move_is_the_market(moved):
    assert run_ledger([shown(0, STOCK), shown(1, moved)])[2] == []


def test_an_advert_marked_as_sold_is_gone_that_day_and_its_price_is_still_learnt():
    days = [
        shown(n, [car(0, flags="sold" if n > 1 else None, price=1 if n > 1 else 10_000), *STOCK[1:]])
        for n in range(4)
    ]
    listing = derive_history(days).listings.set_index("id").loc["ad0"]
    assert (listing["status"], listing["last_seen"].date(), listing["absent_since"].date()) == (
        "gone",
        day(1),
        day(2),
    )
    assert (listing["price"], pd.isna(listing["excluded"])) == (10_000, True)


def test_many_sales_that_are_stated_are_no_collapse():
    days = [shown(0, STOCK), shown(1, cars(range(10), flags="sold") + STOCK[10:]), shown(2, STOCK[10:])]
    assert run_ledger(days)[2] == []


def test_an_advert_first_met_as_sold_is_kept_as_gone():
    listing = derive_history([shown(0, [car(0, flags="sold"), car(1)])]).listings.iloc[0]
    assert listing[["status", "excluded"]].tolist() == ["gone", "advertised as already sold"]


def stamped(number, rows):
    return [row | {"posted": pd.Timestamp(day(number))} for row in rows]


def test_a_row_carried_forward_is_no_sighting():
    days = [shown(n, stamped(n, STOCK[1:]) + stamped(min(n, 1), STOCK[:1]), Kind.FILE) for n in range(6)]
    listings = derive_history(days).listings.set_index("id")
    assert (listings.loc["ad0", "status"], listings.loc["ad0", "last_seen"].date()) == ("gone", day(1))
    assert listings["posted"].isna().all()


def test_a_dead_scraper_ends_nothing_and_is_named():
    days = [shown(n, stamped(min(n, 2), STOCK), Kind.FILE) for n in range(8)]
    assert set(derive_history(days).listings["status"]) == {"live"}
    assert ["may have stopped" in held for held in run_ledger(days)[2]] == [True] * 5


def test_adverts_that_were_never_renewed_among_renewed_ones_are_sightings():
    days = [shown(n, stamped(n, STOCK[1:]) + stamped(0, STOCK[:1]), Kind.FILE) for n in range(6)]
    assert set(derive_history(days).listings["last_seen"].dt.date) == {day(5)}


def test_one_lapsed_renewal_does_not_make_copies_of_the_old_dates():
    days = [
        shown(
            n,
            stamped(n, STOCK[4:] + cars(range(20, 60)))
            + stamped(min(n, 2), STOCK[3:4])
            + stamped(0, STOCK[:3]),
            Kind.FILE,
        )
        for n in range(8)
    ]
    assert set(derive_history(days).listings["status"]) == {"live"}


def test_adverts_that_keep_their_date_while_others_are_renewed_are_seen_once_they_change_price():
    days = [
        shown(n, stamped(n, STOCK) + stamped(-9, cars(range(30, 35), price=9_000 - 90 * n)), Kind.FILE)
        for n in range(6)
    ]
    assert set(derive_history(days).listings["status"]) == {"live"}


@pytest.mark.parametrize("days_apart", [7, 30])
def test_weekly_and_monthly_files_end_a_listing_at_its_first_absence(days_apart):
    step = 8 if days_apart == 7 else 13
    days = [shown(n * days_apart, cars(range(step * n, step * n + 20)), Kind.FILE) for n in range(3)]
    assert derive_history(days).listings["status"].value_counts().to_dict() == {"live": 20, "gone": 2 * step}


@pytest.mark.parametrize(
    ("days_apart", "silent_for", "stock"), [(1, FRESH_DAYS, 40), (1, FRESH_DAYS + 1, 20), (30, 29, 40)]
)
def test_a_site_that_stops_reporting_leaves_the_stock_by_its_own_pace(days_apart, silent_for, stock):
    theirs = [
        replace(shown(n * days_apart, cars(range(50, 70)), Kind.FILE), site="other.example") for n in range(3)
    ]
    last = 2 * days_apart + silent_for
    history = derive_history([*theirs, *(shown(n, STOCK) for n in (last - 1, last))])
    assert (
        in_stock(history.listings, history.today).sum()
        == (history.listings["status"] == "live").sum()
        == stock
    )
    assert "gone" not in set(history.listings["status"])


def test_a_stock_that_is_all_marked_as_sold_overnight_is_held():
    [held] = run_ledger([shown(0, STOCK), shown(1, cars(range(20), flags="sold"))])[2]
    assert "marked as sold at once" in held


def test_the_cars_of_a_held_file_are_not_absent_from_the_days_other_files():
    ours, theirs = cars(range(100)), cars(range(200, 215))
    days = [shown(n, ours, Kind.FILE, "a") for n in range(12)]
    days += [shown(n, times("mileage", 0.6214 if n > 1 else 1, theirs), Kind.FILE, "b") for n in range(12)]
    assert set(derive_history(days).listings["status"]) == {"live"}


def test_stamps_that_fall_a_day_behind_the_files_names_are_still_sightings():
    days = [shown(n, stamped(n - (n > 2), STOCK), Kind.FILE) for n in range(7)]
    assert set(derive_history(days).listings["last_seen"].dt.date) == {day(6)}


def test_a_field_that_monthly_files_have_lost_holds_back_exits_for_one_month_only():
    days = [
        shown(30 * n, cars(range(5 * n, 5 * n + 20), gearbox=None if n > 1 else "manual"), Kind.FILE)
        for n in range(4)
    ]
    assert derive_history(days).listings["status"].value_counts().to_dict() == {"live": 20, "gone": 15}
