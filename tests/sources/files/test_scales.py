import numpy as np
import pandas as pd
import pytest

from forecourt.errors import ForecourtError
from forecourt.sources.files.cars import read_cars
from forecourt.sources.files.typed import read_figure, read_typed
from tests.sources.files.stated import stated

AGES = np.arange(1, 17)
KM = AGES * 13_000 + 700
EUROS = 26_000 - AGES * 1_400


def cars(price=EUROS, mileage=KM, year=2026 - AGES, **others):
    columns = {"make": "Kia", "model": "Rio", "year": year, "mileage": mileage, "price": price}
    return pd.DataFrame(columns | others).to_csv(index=False)


@pytest.mark.parametrize(
    ("currency", "per_euro", "scale"),
    [("JPY", 160, 1e4), ("KRW", 1500, 1e4), ("CNY", 8, 1e4), ("INR", 90, 1e5), ("IDR", 18_000, 1e6)],
)
def test_prices_in_a_country_s_customary_scale_are_converted(imported, currency, per_euro, scale):
    listings, report = imported(cars(price=(EUROS * per_euro / scale).round(2)), currency=currency)
    assert listings["price"].tolist() == (EUROS * per_euro).tolist()
    assert f"{scale:,.0f}s" in report.notes[0]


@pytest.mark.parametrize(
    ("currency", "prices", "scale"),
    [
        ("EUR", EUROS / 1000, 1000),
        ("HUF", EUROS * 0.4, 1000),
        ("JPY", EUROS / 10, 1000),
        ("EUR", EUROS * 200, 0.01),
    ],
)
def test_other_scales_are_asked_for(imported, currency, prices, scale):
    with pytest.raises(ForecourtError, match=f"--scale price={scale}"):
        imported(cars(price=prices), currency=currency)
    listings, _ = imported(cars(price=prices), currency=currency, scales={"price": scale})
    assert listings["price"].tolist() == pytest.approx(prices * scale)


@pytest.mark.parametrize(
    ("currency", "per_euro", "scale"), [("SEK", 11, 10), ("EUR", 1, 1e3), ("CNY", 8, 1e4)]
)
def test_mileages_are_judged_against_age(imported, currency, per_euro, scale):
    listings, report = imported(cars(EUROS * per_euro, KM / scale), currency=currency)
    assert listings["mileage"].tolist() == KM.tolist()
    assert "Mileages are read as" in report.notes[0]


def test_a_few_cars_that_could_be_in_mil_are_asked_about(imported):
    content = cars(EUROS[3:9] * 11, KM[3:9] // 10, 2026 - AGES[3:9])
    with pytest.raises(ForecourtError, match="--scale mileage=10 for mil"):
        imported(content, currency="SEK")
    for scale in (1, 10):
        listings, _ = imported(content, currency="SEK", scales={"mileage": scale})
        assert listings["mileage"].tolist() == (KM[3:9] // 10 * scale).tolist()


def test_fuel_economy_is_not_taken_for_thousands(imported):
    ages = np.tile(AGES, 2)
    with pytest.raises(ForecourtError, match="mileage=ignore"):
        imported(cars(9000, 60 - ages + np.arange(len(ages)) % 7, 2026 - ages))


@pytest.mark.parametrize(
    ("currency", "price", "mileage", "year"),
    [
        pytest.param("SEK", EUROS * 11, KM, 2026 - AGES, id="km in Sweden"),
        pytest.param("SEK", EUROS * 20, AGES * 200, 2026 - AGES % 2, id="new cars"),
        pytest.param("SEK", EUROS * 20, AGES + 3, 2020 - AGES % 2, id="cars that were new when it was saved"),
        pytest.param("SEK", EUROS * 11, AGES * 2_000, 1975 - AGES, id="classic cars"),
        pytest.param("EUR", EUROS * 20, AGES * 900, 2026 - AGES, id="supercars"),
        pytest.param("EUR", EUROS // 50, KM, 2010 - AGES, id="very cheap cars"),
        pytest.param("JPY", EUROS * 5, KM, 2016 - AGES, id="very cheap cars in yen"),
        pytest.param("SEK", [90_000, 70_000], [9_000, 12_000], [2015, 2014], id="two cars"),
    ],
)
def test_a_correct_file_is_left_as_it_is(imported, currency, price, mileage, year):
    listings, _ = imported(cars(price, mileage, year), currency=currency)
    assert (listings["price"].tolist(), listings["mileage"].tolist()) == (list(price), list(mileage))


def test_a_stated_unit_or_currency_is_believed(imported):
    listings, _ = imported(cars(EUROS * 11, [f"{km // 10} km" for km in KM]), currency="SEK")
    assert listings["mileage"].tolist() == (KM // 10).tolist()
    listings, _ = imported(cars([2e7, *EUROS[1:]], currency=["KRW", *["USD"] * 15]), currency="KRW")
    assert listings["price"].dropna().tolist() == [2e7]


def test_a_stock_list_s_costs_are_scaled_with_its_prices(save, options):
    read = stated(read_cars(save(cars(price=EUROS / 100, cost=EUROS / 200)), options(currency="JPY")))
    assert (read["price"].tolist(), read["cost"].tolist()) == (list(EUROS * 100), list(EUROS * 50))


def test_one_typed_car_is_taken_at_its_word(options):
    typed = {"make": "Kia", "model": "Rio", "year": "2012", "mileage": "900", "price": "150"}
    car = read_typed(typed, options(currency="JPY")).stated
    assert (car["mileage"], car["price"]) == (900, 150)


@pytest.mark.parametrize("field", ["price", "mileage"])
@pytest.mark.parametrize("text", ["1e999", "€1e999", "1.5E+999", "1e-999", "1e100", "1e99", "1e99999"])
def test_a_typed_figure_with_a_huge_exponent_is_refused(options, field, text):
    with pytest.raises(ForecourtError, match=f"Give the {field} as a positive number"):
        read_figure(field, text, options(currency="EUR"))
