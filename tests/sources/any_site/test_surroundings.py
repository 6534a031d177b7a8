"""The longest list of like cards is the result, whatever stands around it."""

import pytest

from forecourt.sources.document import Document
from forecourt.sources.registry import read_document, read_pasted_advert
from tests.crawling.made_up_sites import linked_data
from tests.sources.made_up_results import CARS, FIGURES, SITE, cards, figures, next_data, page, read, record

OTHERS = [car | {"id": car["id"] + 100, "price": car["price"] + 500} for car in CARS[:2]]


@pytest.mark.parametrize(
    "notice",
    [
        '<div class="sort-menu"><span>Recommended first</span></div>',
        "<p>We will tell you when similar cars come in.</p>",
    ],
)
def test_a_control_or_a_sentence_does_not_make_the_results_suggestions(notice):
    assert figures(read(page(notice + cards()))) == FIGURES


def test_what_is_set_aside_can_be_seen_and_included():
    document = Document(page(f"{cards()}<section><h2>Similar cars</h2>{cards(OTHERS)}</section>"), SITE)
    found = read_document(document).page
    assert (len(found.listings), [car.price for car in found.reading.set_aside]) == (5, [9_950, 8_490])
    assert found.reading.columns[-1].examples == tuple(car["name"] for car in OTHERS)
    assert len(read_document(document, chosen={"set aside": "include"}).page.listings) == 7


@pytest.mark.parametrize("facts", ["<p>{year}</p><p>{mileage:,} km</p>", ""])
def test_a_list_is_found_among_far_more_links_to_searches(facts):
    menus = "".join(
        f'<div class="menu{menu}">'
        + "".join(f'<a href="/m{menu}/ford-{year}">Ford {year}</a>' for year in range(2000, 2020))
        + "</div>"
        for menu in range(80)
    )
    found = read(page(menus + cards(facts=facts)))
    assert [car.price for car in found.listings] == [car["price"] for car in CARS]


def test_a_class_name_that_every_price_has_says_nothing_against_the_cheapest():
    cars = [*CARS, CARS[0] | {"id": 7_100_009, "price": 1_900, "year": 2004}]
    found = read(page(cards(cars, price='<p class="price-shipping">{price:,} €</p>')))
    assert found.listings[-1].price == 1_900


def test_a_bare_number_beside_a_choice_of_currency_is_the_price():
    price = "<div><b>{price:,}</b><select><option>EUR</option><option>USD</option></select></div>"
    assert figures(read(page(cards(price=price)))) == FIGURES


def test_a_label_reaches_past_an_aside_in_brackets():
    price = "".join(
        f"<div><p>{label}</p><p>(with tax)</p><p>{amount}</p></div>"
        for label, amount in (("Cash price", "€{price:,}"), ("List price", "€19,999"))
    )
    assert figures(read(page(cards(price=price)))) == FIGURES


def test_bare_links_in_json_ld_do_not_outweigh_the_cards():
    links = [{"@type": "ListItem", "url": f"/other/AU{car['id']}x?track=1"} for car in CARS]
    assert (
        figures(read(page(cards(), linked_data({"@type": "ItemList", "itemListElement": links})))) == FIGURES
    )


def test_a_sites_own_name_is_no_make():
    found = read(page(cards() + next_data({"ads": [record(car) | {"brand": "carsexample"} for car in CARS]})))
    assert [car.make for car in found.listings] == ["Ford", "Opel", "Peugeot", "Volvo", "Kia"]


def test_a_plain_product_that_is_named_like_a_car_is_an_advert():
    product = {
        "@type": "Product",
        "name": "2019 Ford Focus",
        "offers": {"price": 9_000, "priceCurrency": "EUR"},
    }
    links = "".join(f'<a href="/car/{number}">More</a>' for number in range(10_001, 10_005))
    found = read_document(Document(page(links, linked_data(product)), f"{SITE}/car/10000")).page
    assert (found.is_advert, figures(found)) == (True, [(9_000, 2019, None)])


@pytest.mark.parametrize(
    "facts",
    [
        "12.500 Euro VB\nErstzulassung\nMai 2014\nHU bis\nMai 2027\n98.000 km",
        "Erstzulassung Mai 2014\nHU bis Mai 2027\n12.500 Euro VB 98.000 km",
    ],
)
def test_pasted_text_gives_a_year_after_its_month_and_a_price_before_other_words(facts):
    [car] = read_pasted_advert(Document(f"VW Golf 1.4 TSI\n{facts}")).listings
    assert (car.price, car.year, car.month, car.mileage) == (12_500, 2014, 5, 98_000)


@pytest.mark.parametrize(
    ("words", "flags"),
    [
        ("title status: salvage", ("damaged",)),
        ("A lovely car in general, but sadly the gearbox is broken and it must be collected.", ("damaged",)),
        ("Non runner with new seat covers", ("damaged",)),
        ("Never had any engine problems, and our warranty covers gearbox failure.", ()),
    ],
)
def test_a_pasted_advert_keeps_its_damage(words, flags):
    text = f"2018 Toyota Camry - $19,900 (Arlington)\nodometer: 61000\n{words}"
    [car] = read_pasted_advert(Document(text)).listings
    assert (car.price, car.trim, car.flags) == (19_900, None, flags)
