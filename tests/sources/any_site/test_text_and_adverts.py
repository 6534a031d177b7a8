import pytest

from forecourt.sources.document import Document
from forecourt.sources.page import PageError
from forecourt.sources.registry import read_pasted_advert
from tests.sources.made_up_results import CARS, FIGURES, cards, figures, page, read

FILTERS = "Home\nFord (120)\nPrice from\n€1,000\nup to\n€50,000\nSort by\nNewest\nSave search\nGrid\nList\n"
ADVERT = """<h1>Skoda Octavia 2.0 TDI</h1><p><s>€14,900</s> <b>€13,900</b></p><p>from €189 per month</p>
<dl><dt>First registration</dt><dd>04/2019</dd><dt>Mileage</dt><dd>88,000 km</dd><dt>Fuel</dt><dd>Diesel</dd>
<dt>Next inspection</dt><dd>04/2027</dd></dl>
<p>Cam belt changed in 2024 at 60,000 km, and new tyres all round.</p>"""


@pytest.mark.parametrize(
    "lines",
    [
        "{name}\n{year}\n{mileage:,} km\nDiesel\n€{price:,}\nSave\n",
        "€{price:,}\n{year} {name}\n{mileage:,} km\nDiesel\nKia of Leeds\nSave\n",
        "{mileage:,} km\n{year} {name}\nWas €19,999\n€{price:,}\nFord offers:\n",
        "€{price:,}\nSave\n{year} {name}\n€{price:,}\n{mileage:,} km\n",
        "{name}\n{year}{mileage:,} kmDieselManual\n€{price:,}\n",
        "{year} {name}\t{mileage:,} km\t€{price:,}\n",
    ],
)
def test_copied_text_is_cut_into_its_cars_whichever_line_comes_first(lines):
    text = FILTERS + "".join(lines.format(**car) for car in CARS) + "Next page\nAbout us\n"
    assert figures(read(text, path="")) == FIGURES


def test_text_that_could_be_cut_either_way_is_refused():
    text = "€5,000\n" + "".join(
        "{year} {name}\nDiesel\nManual\nBlue\n€{price:,}\n".format(**car) for car in CARS
    )
    with pytest.raises(PageError, match="above it or to the one below"):
        read(text, path="")


def test_a_car_whose_headline_is_not_recognised_lends_nothing_to_its_neighbour():
    cars = [*CARS[:2], CARS[2] | {"name": "Lovely runabout", "price": 7_000}, *CARS[3:]]
    text = "".join("{name}\n{year}\n{mileage:,} km\nDiesel\n€{price:,}\n".format(**car) for car in cars)
    assert all(any(set(row) - {None} <= set(car) for car in FIGURES) for row in figures(read(text, path="")))


@pytest.mark.parametrize(
    "others", ["", f"<h2>Similar cars</h2>{cards()}", cards()], ids=["alone", "headed", "bare"]
)
def test_an_adverts_page_gives_its_own_car(others):
    found = read(page(ADVERT + others), "/ad/7200000")
    [row] = found.listings
    assert (found.is_advert, row.id, row.model, row.month, row.fuel) == (
        True,
        "7200000",
        "Octavia",
        4,
        "Diesel",
    )
    assert figures(found) == [(13_900, 2019, 88_000)]


def test_an_advert_that_is_gone_is_not_read_as_on_offer():
    with pytest.raises(PageError, match="no longer on offer"):
        read(page("<p>This car is no longer available.</p>" + ADVERT), "/ad/7200000")


@pytest.mark.parametrize(
    "pasted",
    [
        ADVERT + cards(),
        "Skoda Octavia 2.0 TDI\n€13,900\nYear: 2019\nMileage: 88,000 km\nSimilar cars\nKia Ceed\n€5,000\n",
        "2019 Skoda Octavia 2.0 TDI, 88,000 km, €13,900",
        "Selling my 2019 Skoda Octavia. It has done 88,000 km and has a service history. Asking €13,900.",
    ],
)
def test_a_pasted_advert_gives_its_car(pasted):
    found = read_pasted_advert(Document(pasted))
    assert (figures(found), found.listings[0].model) == ([(13_900, 2019, 88_000)], "Octavia")


def test_a_pasted_list_is_not_taken_for_an_advert():
    for pasted in (
        page(cards()),
        "".join("{year} {name}\n{mileage} km\n€{price}\n".format(**car) for car in CARS),
    ):
        with pytest.raises(PageError, match="list of cars"):
            read_pasted_advert(Document(pasted))


def test_a_dealers_like_cars_in_text_stay_apart():
    text = "".join(f"2020 Ford Focus\n10 km\n€{price:,}\n" for price in (21_000, 22_000, 23_500))
    assert [row.price for row in read(text, path="").listings] == [21_000, 22_000, 23_500]


def test_a_last_car_without_a_year_costs_the_others_nothing():
    lines = "{name}\n€{price:,}\nMOT 06/2026\nFirst registration 03/{year}\n{mileage:,} km\nNo accidents\n"
    text = "".join(lines.format(**car) for car in CARS[:-1]) + "Kia Ceed 1.6\n€12,650\n48,250 km\n"
    assert [car.year for car in read(text, path="").listings] == [2018, 2016, 2020, 2015, None]
