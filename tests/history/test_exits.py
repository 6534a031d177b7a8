import numpy as np
import pandas as pd
import pytest

from forecourt.history.coverage import LOOKS_TO_ACCEPT
from forecourt.history.exits import LAPSE_DAYS, LAPSED, LEFT_NEAR_LIMIT, NARROWED
from forecourt.history.record import days_listed
from forecourt.listings.snapshot import Completeness, Kind
from tests.history.in_memory import derive_history
from tests.made_up import car, cars, day, shown

both_kinds = pytest.mark.parametrize("kind", [Kind.SEARCH, Kind.FILE])


def listings_of(snapshots):
    return derive_history(snapshots).listings.set_index("id")


def statuses(snapshots):
    return listings_of(snapshots)["status"].value_counts().to_dict()


@both_kinds
@pytest.mark.parametrize(("absences", "status"), [(0, "live"), (1, "missing"), (2, "missing"), (3, "gone")])
def test_a_listing_is_gone_only_after_repeated_absence(kind, absences, status):
    days = [
        shown(0, cars(range(20)), kind),
        *(shown(n + 1, cars(range(1, 20)), kind) for n in range(absences)),
    ]
    assert listings_of(days).loc["ad0", "status"] == status


@both_kinds
def test_a_gone_listing_comes_back_when_seen_again(kind):
    days = [shown(n, cars(range(0 if n in (0, 6) else 1, 20)), kind) for n in range(7)]
    listing = listings_of(days).loc[["ad0"]]
    assert listing["status"].item() == "live"
    assert listing["absent_since"].isna().item()
    assert days_listed(listing).item() == 7


@pytest.mark.parametrize(("status", "rows"), [(Completeness.BLOCKED, 0), (Completeness.PARTIAL, 19)])
def test_a_failed_crawl_ends_nothing(status, rows):
    days = [shown(0, cars(range(20))), *(shown(n, cars(range(rows)), status=status) for n in range(1, 12))]
    assert statuses(days) == {"live": 20}


def test_blocked_days_do_not_move_the_markets_today():
    days = [shown(0, cars(range(5))), shown(200, [], status=Completeness.BLOCKED)]
    assert derive_history(days).today == day(0)
    assert statuses(days) == {"live": 5}


@both_kinds
def test_a_collapse_ends_nothing_and_its_recovery_starts_nothing(kind):
    days = [shown(n, cars(range(10 if 2 <= n < 6 else 40)), kind) for n in range(7)]
    assert statuses(days[:6]) == {"live": 40}
    assert (listings_of(days)["first_seen"] == pd.Timestamp(day(0))).all()


@both_kinds
def test_a_drop_that_lasts_censors_its_listings_and_becomes_the_usual(kind):
    narrowed = [shown(n, cars(range(40 if n < 2 else 20)), kind) for n in range(2 + LOOKS_TO_ACCEPT)]
    later = [shown(n, cars(range(1, 20)), kind) for n in range(20, 23)]
    listings = listings_of(narrowed + later)
    assert listings["status"].value_counts().to_dict() == {"live": 19, "missing": 20, "gone": 1}
    assert (listings.loc[listings["status"] == "missing", "censored"] == NARROWED).all()


def test_a_file_covers_only_the_models_that_it_holds():
    golfs = cars(range(100, 110), make="Volkswagen", model="Golf")
    days = [shown(0, cars(range(20)) + golfs, Kind.FILE)]
    days += [shown(n, cars(range(1, 20)), Kind.FILE) for n in range(1, 5)]
    listings = listings_of(days)
    assert listings.loc["ad0", "status"] == "gone"
    assert (listings.loc[listings["model"] == "Golf", "status"] == "live").all()


def test_the_last_car_of_a_rare_model_can_leave_a_file_that_still_holds_its_make():
    days = [
        shown(n, cars(range(20)) + ([car(99, model="Supra")] if n < 2 else []), Kind.FILE) for n in range(5)
    ]
    assert listings_of(days).loc["ad99", "status"] == "gone"


def test_a_makes_rare_models_that_vanish_together_have_not_gone():
    rare = [car(100 + n, model=f"Model {n}") for n in range(6)]
    days = [shown(n, cars(range(1, 60)) + [car(0), *rare] * (n < 2), Kind.FILE) for n in range(6)]
    assert statuses(days) == {"live": 65, "gone": 1}


def test_a_file_cut_short_ends_nothing_even_among_rare_models():
    rows = [car(n, model=f"Model {n // 2}") for n in range(60)]
    days = [shown(n, rows if n < 2 else rows[::2], Kind.FILE) for n in range(6)]
    assert statuses(days) == {"live": 60}


def test_files_whose_ids_do_not_recur_are_samples():
    listings = listings_of([shown(n, cars(range(18 * n, 18 * n + 20)), Kind.FILE) for n in range(12)])
    assert set(listings["status"]) == {"live"}
    assert not listings["watched"].any()
    assert listings["absent_before"].isna().all()


def test_files_that_each_show_a_third_of_one_stock_come_to_find_its_exits():
    random = np.random.default_rng(0)

    def part(number):
        stock = np.arange(10 if number >= 30 else 0, 150)
        return cars(stock[random.random(len(stock)) < 0.35].tolist())

    listings = listings_of([shown(n, part(n), Kind.FILE) for n in range(55)])
    assert set(listings.index[listings["status"] == "gone"]) == {f"ad{n}" for n in range(10)}


def test_samples_end_nothing():
    assert statuses([shown(n, cars(range(n, 20)), Kind.SAMPLE) for n in range(6)]) == {"live": 20}


def test_a_listing_long_unchecked_is_no_longer_live():
    listings = listings_of([shown(0, [car(0)], Kind.SAMPLE), shown(LAPSE_DAYS + 1, [car(1)], Kind.SAMPLE)])
    assert listings.loc["ad0", ["status", "censored"]].tolist() == ["missing", LAPSED]


def test_a_snapshot_that_lost_a_field_ends_nothing_and_the_field_is_remembered():
    days = [shown(0, cars(range(20))), *(shown(n, cars(range(1, 20), gearbox=None)) for n in range(1, 5))]
    listings = listings_of(days)
    assert set(listings["status"]) == {"live"}
    assert set(listings["gearbox"]) == {"manual"}


def test_a_listing_that_leaves_near_a_price_limit_is_censored():
    stock = cars(range(2, 30))
    first = shown(0, [car(0, price=19_900), car(1, price=12_000), *stock], price_cap=20_000)
    listings = listings_of([first, *(shown(n, stock, price_cap=20_000) for n in range(1, 5))])
    assert listings.loc["ad0", ["status", "censored"]].tolist() == ["missing", LEFT_NEAR_LIMIT]
    assert listings.loc["ad1", "status"] == "gone"


def test_a_listing_that_moves_to_another_search_stays_live():
    days = [shown(n, cars(range(0 if n < 2 else 1, 20))) for n in range(6)]
    days += [shown(n, [car(0), car(50)], origin="https://cars.example/other") for n in range(6)]
    assert statuses(days) == {"live": 21}


@both_kinds
def test_only_a_listing_that_arrives_where_we_were_looking_has_a_seen_start(kind):
    days = [shown(0, cars(range(20)), kind), shown(2, cars(range(21)), kind), shown(3, cars(range(60)), kind)]
    before = listings_of(days)["absent_before"].dropna()
    assert before.to_dict() == {"ad20": pd.Timestamp(day(0))}


def test_an_exit_during_an_outage_is_placed_in_its_interval():
    days = [shown(0, cars(range(20))), *(shown(n, cars(range(1, 20))) for n in (15, 16, 17))]
    history = derive_history(days)
    listing = history.listings.set_index("id").loc["ad0"]
    assert (listing["last_seen"].date(), listing["absent_since"].date()) == (day(0), day(15))
    assert history.looked_days == (day(0), day(15), day(16), day(17))
