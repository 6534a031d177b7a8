import datetime as dt
from dataclasses import replace

from forecourt.sources.files.given import GivenCar
from forecourt.valuation.kept_stock import updated

TODAY = dt.date(2026, 8, 5)


def row(**facts):
    stated = {"model": "Corolla", "year": 2020.0, "mileage": 90_000.0, "price": 20_000.0} | facts
    return GivenCar({name: value for name, value in stated.items() if value is not None})


def after(first, later):
    kept = [
        replace(car, number=number) for number, car in enumerate(updated([], numbered(first), TODAY).cars)
    ]
    return updated(kept, numbered(later), TODAY + dt.timedelta(days=1))


def numbered(rows):
    return [replace(each, row=number) for number, each in enumerate(rows, 2)]


def costs_in_stock(update):
    return [car.cost for car in update.cars if not car.left_on]


def test_a_number_outweighs_one_mended_slip_but_is_used_again_for_another_car():
    first = [row(id="A1", cost=19_000)]
    assert costs_in_stock(after(first, [row(id="A1", year=2002.0)])) == [19_000]
    other = after(first, [row(id="A1", year=2008.0, mileage=290_000.0)])
    assert (other.arrived, other.left, costs_in_stock(other)) == (1, ["A1"], [None])


def test_cars_without_numbers_are_paired_with_the_most_alike():
    assert costs_in_stock(after([row(cost=1), row(mileage=90_500.0, cost=2)], [row(mileage=90_520.0)])) == [2]
    bare = dict.fromkeys(["model", "year", "mileage"])
    by_address = [row(url=f"https://cars.example/{n}", cost=n, **bare) for n in (1, 2)]
    assert costs_in_stock(after(by_address, [row(url="https://cars.example/2", **bare)])) == [2]


def test_a_garbled_row_ends_no_car():
    first = [row(cost=1), row(model="Yaris", cost=2)]
    assert costs_in_stock(after(first, [row(mileage=None), row(model="Yaris")])) == [1, 2]
    broken = after(first, [GivenCar({}), row(model="Yaris")])
    assert (broken.left, broken.unread_rows) == ([], [2])


def test_a_later_lists_repriced_date_counts_and_its_garbled_price_is_unknown():
    assert after([row()], [row(repriced=TODAY)]).cars[0].repriced == TODAY
    garbled = replace(row(price=None), dropped=("price",), problem="cannot read the price '0'")
    assert after([row()], [garbled]).cars[0].price is None
