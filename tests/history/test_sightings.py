import pandas as pd
import pytest

from forecourt.history.sightings import fingerprints, record
from forecourt.listings.snapshot import Completeness
from tests.history.in_memory import derive_history
from tests.made_up import car, cars, day, shown


def test_each_price_change_is_kept_and_a_day_without_a_price_is_not_one():
    prices = [9_000, 9_000, None, 9_000, 8_500, 9_000]
    history = derive_history([shown(n, [car(0, price=price)]) for n, price in enumerate(prices)])
    assert history.prices["price"].tolist() == [9_000, 8_500, 9_000]
    assert history.prices["date"].dt.date.tolist() == [day(0), day(4), day(5)]
    assert history.listings.loc[0, ["first_price", "lowest_price", "price_changes"]].tolist() == [
        9_000,
        8_500,
        2,
    ]


def test_a_withdrawn_price_is_unknown():
    history = derive_history([shown(0, [car(0)]), shown(1, [car(0, price=None)])])
    assert pd.isna(history.listings.loc[0, "price"])


@pytest.mark.parametrize("order", [1, -1])
def test_a_worse_crawl_never_replaces_a_better_one(order):
    crawls = [shown(0, [car(0, price=9_000)]), shown(0, [car(0, price=8_000)], status=Completeness.PARTIAL)]
    assert derive_history(crawls[::order]).listings["price"].tolist() == [9_000]


@pytest.mark.parametrize("order", [1, -1])
def test_of_two_rows_for_one_advert_the_one_whose_title_names_its_model_counts(order):
    rows = [car(0, title="BMW X1 sDrive 150", make="BMW", model=model) for model in ("5", "X1")]
    assert derive_history([shown(0, rows[::order])]).listings["model"].tolist() == ["X1"]


def test_a_snapshots_digest_ignores_row_order_and_empty_columns():
    rows = cars(range(5))
    again = [row | {"extra_doors": None} for row in reversed(rows)]
    first, same, other = record([shown(0, rows), shown(0, again), shown(0, rows[1:])]).snapshots
    assert first.digest == same.digest != other.digest
    assert record([shown(0, rows)]).snapshots[0].digest == first.digest


def test_stored_listing_numbers_never_change():
    assert fingerprints(["cars.example:1"]).tolist() == [3538503973303354981]
