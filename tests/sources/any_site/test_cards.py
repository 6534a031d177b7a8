import gzip

import pytest

from forecourt.sources.any_site.source import AnySite
from forecourt.sources.document import Document
from forecourt.sources.page import PageError
from forecourt.sources.registry import read_document
from tests.sources.made_up_results import CARS, FACTS, FIGURES, PRICE, SITE, card, cards, figures, page, read


def test_a_card_gives_its_car_address_and_id():
    first = read(page(cards())).listings[0]
    assert (first.id, first.url, first.currency, first.unit) == ("7100001", f"{SITE}/ad/7100001", "EUR", "km")
    assert (first.make, first.model, first.trim, first.fuel, first.gearbox) == (
        "Ford",
        "Focus",
        "1.0 Zetec",
        "Diesel",
        "Manual",
    )


@pytest.mark.parametrize(
    "price",
    [
        "<p><span>€</span><span>{price}</span></p>",
        "<div><h4>{price:,}</h4><p>EUR</p></div>",
        "<p>{price:,}<sup>1</sup> €</p>",
        "<p>{price},- €</p>",
        '<p data-testid="price">{price:,}</p>',
        "<p><del>€19,999</del> <b>€{price:,}</b></p>",
        '<p><span class="oldPrice">€19,999</span><span>€{price:,}</span></p>',
        '<p style="text-decoration: line-through">€19,999</p>' + PRICE,
        "<p>Was €19,999, now €{price:,}</p>",
        "<p>€{rate} per month</p>" + PRICE,
        "<p>€{rate}</p>" + PRICE,
        "<p>€{price:,} or €{rate}/mo</p>",
        "<p><b>€{rate}</b><i>per month</i><b>€{price:,}</b><i>Finance available</i></p>",
        "<p>Save €1,500</p><p>Deposit €3,000</p>" + PRICE,
        "<dl><dt>List price</dt><dd>€31,000</dd><dt>Price</dt><dd>€{price:,}</dd></dl>",
        "<dl><dt>Price</dt><dd>€{price:,}</dd><dt>Total price</dt><dd>€17,000</dd></dl>",
        PRICE + "<p>Lowest price in 30 days: €6,900</p>",
        PRICE + "<p>€6,600 + VAT</p>",
        PRICE + "<p>≈ 48,000 zł</p>",
        PRICE + '<p style="display:none">€5,000</p>',
        "<div><p>€6,500</p><p>Financiado</p></div><div><p>€{price:,}</p><p>Precio al contado</p></div>",
        "<p>€{rate} pm</p><p>€{price:,}</p><p>Total amount payable €19,999</p>",
        "<p>€{price:,}</p><p>€19,999 MSRP</p>",
        '<div class="has-loan"><b>€{price:,}</b></div>',
    ],
)
def test_the_asking_price_is_told_from_the_other_amounts(price):
    assert figures(read(page(cards(price=price)))) == FIGURES


def test_a_price_that_holds_only_with_finance_gives_way_to_the_cash_price():
    both = '<div><p>Price with finance</p><p class="old">€9,450</p><p class="special">€8,450</p></div>'
    assert figures(read(page(card(CARS[0], both) + cards(CARS[1:])))) == FIGURES


@pytest.mark.parametrize(
    "price",
    [
        "<p>€{price:,}</p><p>€14,444</p>",
        "<p>Price on request</p>",
        "<p>€{rate}</p>",
        "<p><s>€{price:,}</s></p>",
    ],
)
def test_a_price_in_doubt_stays_unknown(price):
    assert figures(read(page(cards(price=price)))) == [(None, year, km) for _, year, km in FIGURES]


@pytest.mark.parametrize(
    "price", ['9<span class="mark">.</span>450 €', "<b>9</b> <b>450</b> €", "<b>€9</b><i>,450</i>"]
)
def test_a_price_in_several_boxes_is_read_whole(price):
    assert figures(read(page(card(CARS[0], f"<p>{price}</p>") + cards(CARS[1:])))) == FIGURES


@pytest.mark.parametrize(
    "price",
    [
        "<p>POA</p><dl><dt>Deposit</dt><dd>€6,000</dd></dl>",
        "<p>Price on request</p><p><span>Save</span><b>€6,500</b></p>",
        "<p>€390 / month</p><p>Einmalig €3,900</p>",
        "<p>€6,900 + 48x €243</p>",
    ],
)
def test_a_first_payment_or_a_saving_is_not_the_price_of_a_car_without_one(price):
    assert read(page(card(CARS[0], price) + cards(CARS[1:]))).listings[0].price is None


def test_the_year_and_mileage_of_a_repair_are_not_the_cars():
    repaired = card(CARS[0], facts="<p>Clutch 2023</p><p>New clutch at 60,000 km</p>")
    assert figures(read(page(repaired + cards(CARS[1:]))))[0] == (9_450, None, None)


def test_like_cars_stay_apart_and_keep_their_ids_when_one_leaves():
    def ids(link, cars):
        text = "".join(card(car).replace(f"/ad/{car['id']}", link.format(**car)) for car in cars)
        return [row.id for row in read(page(text)).listings]

    for link in ("/used-cars/ford-focus-1-0-zetec?stockno=A{year}", "/used/10115/a-car-of-{year}"):
        assert len(set(ids(link, CARS))) == len(CARS)
        assert ids(link, CARS[:1]) == ids(link, CARS)[:1]


def test_a_lease_has_no_price_and_a_net_price_is_flagged():
    lease = card(CARS[0], "<p>€249 / month</p><p>Initial payment €2,990</p>")
    rows = read(page(lease + card(CARS[1], "<p>€{price:,} + VAT</p>") + cards(CARS[2:]))).listings
    assert [(row.price, row.flags) for row in rows[:2]] == [
        (None, ("instalment",)),
        (7_990, ("without_vat",)),
    ]


@pytest.mark.parametrize(
    "facts",
    [
        "<p>EZ 03/{year} • {mileage:,} km • 85 kW (116 PS) • HU 05/2026</p>",
        "<p>1998 cm3</p><p>150 KM</p><p>{year}</p><p>{mileage} km</p>",
        "<p>12 km away</p><p>Range 410 km</p><p>5.1 l/100 km</p>" + FACTS,
        "<p>14 km</p>" + FACTS,
        "<p>Posted 12.03.2026</p><p>Warranty up to 150,000 km</p>" + FACTS,
        "<span>2026</span>" + FACTS,
        "<p>Registration: 11.2026</p>" + FACTS,
        "<dl><dt>Year</dt><dd>{year}</dd><dt>Mileage (km)</dt><dd>{mileage}</dd></dl>",
    ],
)
def test_year_and_mileage_are_told_from_figures_like_them(facts):
    assert figures(read(page(cards(facts=facts)))) == FIGURES


@pytest.mark.parametrize(
    ("facts", "price", "expected"),
    [
        ("'18, 61 tkm", "9 450 €", (9_450, "EUR", 61_000, "km")),
        ("2018 | 6 100 mil", "94 500 kr", (94_500, None, 61_000, "km")),
        ("2018 | 61k miles", "£9,450", (9_450, "GBP", 61_000, "mi")),
        ("2018 | 61,000 km", "$9,450", (9_450, None, 61_000, "km")),
        ("2018 | 61,000 km", "Rs. 9.45 Lakh", (945_000, None, 61_000, "km")),
        ("2018年 6.1万km", "94.5万円", (945_000, "JPY", 61_000, "km")),
        ("2018 г., 61 000 км", "945 000 ₽", (945_000, "RUB", 61_000, "km")),
        ("2017/2018 | 61.000 km", "R$ 94.500", (94_500, "BRL", 61_000, "km")),
    ],
)
def test_each_countrys_way_of_writing_is_read(facts, price, expected):
    row = read(page(cards(facts=f"<p>{facts}</p>", price=f"<p>{price}</p>"))).listings[0]
    assert (row.year, row.price, row.currency, row.mileage, row.unit) == (2018, *expected)


def test_a_shared_sign_is_settled_by_the_sites_country_and_never_fits_another_currency():
    text = page(cards(price="<p>${price:,}</p>"))
    assert read(text.replace("<p>$", "<p>For a $")).listings[0].currency is None
    assert (
        AnySite().read(Document(text.replace(" km", " mi"), "https://cars.co/")).listings[0].currency == "USD"
    )
    assert AnySite().read(Document(text, "https://cars.example.ca/")).listings[0].currency == "CAD"
    read(text).require_currency("AUD")
    with pytest.raises(Exception, match="not EUR"):
        read(text).require_currency("EUR")


def test_equipment_and_a_dealers_name_are_no_facts_of_the_car():
    facts = "<p>{year}</p><p>Electric windows</p><p>Automatic lights</p><p>Auto Centre</p><p>26.3 km/l</p>"
    row = read(page(cards(facts=facts, price=PRICE + '<p class="dealer">BMW Northgate</p>'))).listings[0]
    assert (row.make, row.fuel, row.gearbox, row.power_hp) == ("Ford", None, None, None)


def test_a_table_is_read_by_its_headings_and_an_advert_may_take_two_rows():
    line = '<tr><td><a href="/ad/{id}">{name}</a></td><td>{year}</td><td>{mileage}</td><td>€{price}</td></tr>'
    head = "<tr><th>Car</th><th>Year</th><th>Km</th><th>Price</th></tr>"
    assert (
        figures(read(page(f"<table>{head}{''.join(line.format(**car) for car in CARS)}</table>"))) == FIGURES
    )
    two = '<tr><td><a href="/ad/{id}">{year} {name}</a></td></tr><tr><td>{mileage} km, €{price}</td></tr>'
    assert figures(read(page(f"<table>{''.join(two.format(**car) for car in CARS)}</table>"))) == FIGURES


def test_cards_without_links_get_ids_that_outlast_a_change_of_price():
    def ids(cut):
        unlinked = cards([car | {"price": car["price"] - cut} for car in CARS]).replace("href", "title")
        return [row.id for row in read(page(unlinked)).listings]

    assert ids(0) == ids(100)
    assert len(set(ids(0))) == len(CARS)


def test_a_sellers_number_and_a_visitors_token_are_no_part_of_an_id():
    def ids(link):
        return [row.id for row in read(page(cards().replace("/ad/", link).replace('">', '?at=1">'))).listings]

    assert len(set(ids("/dealer/55501/cars/"))) == len(set(ids("/a/5_"))) == len(CARS)


OTHERS = [car | {"id": car["id"] + 50} for car in CARS[:3]]


@pytest.mark.parametrize(
    "aside",
    [
        f"<section><h2>You may also like</h2>{cards(OTHERS)}</section>",
        f'<div class="recently-viewed">{cards(OTHERS)}</div>',
        f"<aside>{cards(OTHERS, look='tile')}</aside>",
        card(CARS[0] | {"id": 9, "name": "Ford alloy wheels", "price": 200}, facts=""),
        card(CARS[0] | {"id": 9, "name": "Yamaha MT-07"}),
    ],
)
def test_recommendations_and_other_goods_are_left_out(aside):
    assert figures(read(page("<p>Sort by</p><a href='?sort=1'>Recommended</a>" + cards() + aside))) == FIGURES


@pytest.mark.parametrize(
    "notice", ["<h1>0 results</h1>", "<p>No cars match your search.</p>", "<h2>Keine Treffer</h2>"]
)
def test_an_empty_search_is_empty_whatever_is_suggested_under_it(notice):
    found = read(page(f"{notice}<h2>Similar cars</h2>{cards()}"))
    assert (found.listings, found.total, found.end) == ((), 0, "unknown")


def test_cars_offered_in_unknown_words_under_an_empty_search_are_refused():
    with pytest.raises(PageError, match="only suggestions"):
        read(page(f"<p>No results</p><h2>Have a look at these instead</h2>{cards()}"))


@pytest.mark.parametrize(
    "body",
    [
        "<h4>Saved searches</h4><h5>No results yet</h5>" + cards(),
        "<h1>Our recommended used cars</h1><p>5 results</p>" + cards(),
        "".join(card(car) + "<p>Recommended by 98% of our customers</p>" for car in CARS),
    ],
)
def test_words_about_something_else_drop_no_car(body):
    assert [row.id for row in read(page(body)).listings] == [str(car["id"]) for car in CARS]


def test_an_unseen_notice_does_not_empty_a_search():
    assert len(read(page("<p>No results</p>" + cards())).listings) == len(CARS)
    with pytest.raises(PageError, match="draws them with a script"):
        read(page('<p class="hidden">No results</p><div id="app"></div><script src="/app.js"></script>'))


def test_a_sold_badge_counts_unless_every_card_has_one():
    badge = PRICE + "<span>Sold</span>"
    assert [row.flags for row in read(page(card(CARS[0], badge) + cards(CARS[1:3]))).listings] == [
        ("sold",),
        (),
        (),
    ]
    assert not any(row.flags for row in read(page(cards(price=badge))).listings)


def test_the_total_and_the_next_page_are_found():
    found = read(page(f'<h1>1,204 used cars for sale</h1>{cards()}<a href="/cars?page=2">Next</a>'))
    assert (found.total, found.next_url) == (1_204, f"{SITE}/cars?page=2")


def test_a_page_of_other_things_gets_a_reason():
    sofas = cards([car | {"name": "Corner sofa"} for car in CARS], facts="").replace("/ad/", "/sofa-")
    with pytest.raises(PageError, match=r"no cars|only links"):
        read_document(Document(page(sofas), f"{SITE}/cars"))


def test_a_user_can_settle_which_column_is_the_price():
    document = Document(page(cards(price='<p class="a">€{price:,}</p><p class="b">€14,444</p>')))
    columns = {column.examples[0]: column for column in read_document(document).page.reading.columns}
    assert columns["€9,450"].field is None
    chosen = {columns["€9,450"].name: "price", columns["Diesel"].name: "ignore"}
    corrected = read_document(document, chosen=chosen).page
    assert (figures(corrected), corrected.listings[0].fuel) == (FIGURES, None)
    with pytest.raises(Exception, match="no column 'nowhere'"):
        read_document(document, chosen={"nowhere": "price"})


@pytest.mark.parametrize("tail", [b"", b"<!-- \xc3 -->"], ids=["saved anew", "a stray byte"])
def test_a_saved_page_in_utf8_is_read_as_that(tail):
    declared = "utf-8" if tail else "windows-1250"
    body = page(cards(), f'<meta charset="{declared}">').encode() + tail
    assert figures(AnySite().read(Document.decode_saved(body))) == FIGURES


def test_a_packed_page_is_read():
    assert figures(AnySite().read(Document.decode_saved(gzip.compress(page(cards()).encode())))) == FIGURES


def test_a_page_of_too_many_adverts_is_refused(monkeypatch):
    monkeypatch.setattr("forecourt.sources.any_site.limits.ADVERTS", 4)
    with pytest.raises(PageError, match="limit of 4 adverts"):
        read(page(cards()))
