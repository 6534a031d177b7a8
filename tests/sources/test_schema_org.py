import json

import pytest

from forecourt.sources.advert_ids import address_id
from forecourt.sources.any_site.source import SchemaOrg
from forecourt.sources.document import Document
from tests.crawling.made_up_sites import car, item_list, linked_data

SITE = "https://cars.example"
VIN = "1ABCD23EFGH456789"
OFFER = {"@type": "Offer", "price": "9000.00", "priceCurrency": "EUR"}
BARE = {"@type": "Car", "name": "2019 Ford Focus Zetec", "mileageFromOdometer": 40_000}


def read(text, path="/cars"):
    return SchemaOrg().read(Document(text, SITE + path))


def advert(**more):
    return read(linked_data(car(1, **more)), "/car/1").listings[0]


@pytest.mark.parametrize(
    "data",
    [
        BARE | {"offers": [OFFER]},
        BARE | {"@type": ["product", "https://schema.org/Vehicle"], "offers": OFFER},
        BARE | {"@type": "Product", "offers": OFFER},
        {"@type": "Product", "offers": OFFER | {"itemOffered": BARE}},
        {"@type": "AutoDealer", "url": "/", "makesOffer": OFFER | {"itemOffered": BARE}},
        {"@type": "WebPage", "mainEntity": BARE | {"offers": OFFER}},
        {"@graph": [BARE | {"offers": {"@id": "#o"}}, OFFER | {"@id": "#o"}]},
        {"@graph": [BARE | {"@id": "#c"}, OFFER | {"itemOffered": {"@id": "#c"}}]},
        {"@graph": [{"@type": "Product", "offers": OFFER}, BARE]},
        [BARE, BARE | {"offers": OFFER}],
        [BARE | {"offers": OFFER}, {"@type": "ItemList", "itemListElement": [car(2), car(3)]}],
        BARE | {"offers": OFFER, "isSimilarTo": [car(2)]},
    ],
)
def test_an_advert_is_read_however_it_is_nested(data):
    page = read(linked_data(data), "/car/1")
    [found] = page.listings
    assert page.is_advert
    assert (found.id, found.make, found.model, found.year) == ("1", "Ford", "Focus", 2019)
    assert (found.price, found.currency, found.mileage) == (9_000, "EUR", 40_000)


@pytest.mark.parametrize(
    "data",
    [
        [car(1), car(2)],
        {"@graph": [car(1), car(2)]},
        {"@type": "OfferCatalog", "itemListElement": [OFFER | {"itemOffered": car(n)} for n in (1, 2)]},
        {
            "@type": "ItemList",
            "itemListElement": [{"@type": "ListItem", "url": f"/car/{n}", "item": BARE} for n in (1, 2)],
        },
        {"@type": "ItemList", "itemListElement": [{"@type": "ListItem", "url": f"/car/{n}"} for n in (1, 2)]},
        {"@type": "ItemList", "itemListElement": [car(1), {"@type": "ListItem", "url": "/car/2"}]},
        [car(1, 5_000, url="/cars#one", sku="1"), car(2, 6_000, url="/cars#two", sku="2")],
        [car(1, url="/cars", sku="1"), car(2, url="/cars", sku="2")],
    ],
)
def test_results_are_read_however_they_are_listed(data):
    page = read(linked_data(data))
    assert ([row.id for row in page.listings], page.is_advert) == (["1", "2"], False)


def test_a_broken_block_costs_only_itself_and_a_wrapped_one_is_read():
    wrapped = "/*<![CDATA[*/" + json.dumps(car(1, name="Ford\nFocus")).replace("\\n", "\n") + ";/*]]>*/"
    blocks = "".join(f'<script type="application/ld+json">{block}</script>' for block in ("{oops", wrapped))
    assert read(blocks).listings[0].title == "Ford Focus"


MONTHLY = {"@type": "UnitPriceSpecification", "price": 199, "unitCode": "MON"}


@pytest.mark.parametrize(
    "finance",
    [
        {"price": 199, "businessFunction": "http://purl.org/goodrelations/v1#LeaseOut"},
        {"price": 199, "name": "PCP finance"},
        {"price": "£199 p/m"},
        {"priceSpecification": MONTHLY},
        {"price": 199, "priceSpecification": MONTHLY},
        {"priceSpecification": {"price": 199, "referenceQuantity": {"unitText": "month"}}},
        {"priceSpecification": {"price": 199, "billingDuration": 48}},
    ],
)
def test_a_finance_offer_is_not_the_price(finance):
    assert (advert(offers=finance).price, advert(offers=finance).flags) == (None, ("instalment",))
    assert (advert(offers=[finance, OFFER]).price, advert(offers=[finance, OFFER]).flags) == (9_000, ())


def test_a_list_price_a_price_range_and_a_zero_are_not_the_price():
    old = {"price": 12_000, "priceType": "https://schema.org/StrikethroughPrice"}
    assert advert(offers={"priceSpecification": [old, MONTHLY, {"price": 9_000}]}).price == 9_000
    assert advert(offers={"@type": "AggregateOffer", "lowPrice": 5_000, "highPrice": 9_000}).price is None
    assert advert(price=0).price is None


def test_a_sold_car_and_a_price_without_vat_are_flagged():
    offer = OFFER | {
        "availability": "https://schema.org/SoldOut",
        "priceSpecification": {"valueAddedTaxIncluded": False},
    }
    assert set(advert(offers=offer).flags) == {"sold", "without_vat"}


@pytest.mark.parametrize(
    ("odometer", "expected"),
    [
        ({"value": "42,000", "unitCode": "SMI"}, (42_000, "mi")),
        ({"value": 0, "unitText": "km"}, (0, "km")),
        ("42000miles", (42_000, "mi")),
        ("184.150 KMT", (184_150, "km")),
        (42_000, (42_000, None)),
        ({"value": "", "unitCode": "KMT"}, (None, None)),
    ],
)
def test_mileage_keeps_its_unit(odometer, expected):
    found = advert(mileageFromOdometer=odometer)
    assert (found.mileage, found.unit) == expected


def test_engines_are_read_in_litres_and_kilowatts():
    engine = {"engineDisplacement": {"value": 1.6, "unitCode": "LTR"}, "enginePower": "85 kW"}
    assert (advert(vehicleEngine=engine).engine_cc, advert(vehicleEngine=engine).power_hp) == (1_600, 116)


def test_a_vin_is_never_an_id_yet_tells_twins_apart():
    twins = [car(0, url=None, sku=vin, vehicleIdentificationNumber=vin) for vin in (VIN, VIN[:-1] + "0")]
    page = read(item_list(twins))
    assert len({row.id for row in page.listings}) == 2
    assert VIN[:-1] not in repr(page)


@pytest.mark.parametrize(
    ("one", "same", "another"),
    [
        ("/used/focus-1234567.html", "/used/reduced-focus-1234567?utm_source=x", "/used/focus-1234568.html"),
        ("/ad/20627707/audi-a4", "/ad/20627707/audi-a4-tdi", "/ad/20627708/audi-a4"),
        ("/view.php?id=7&from=list", "/view.php?id=7", "/view.php?id=8"),
        ("/used/focus-2018-120000", "/used/focus-2018-120000/", "/used/astra-2018-120000"),
        ("/ford/focus/2018", "/ford/focus/2018/", "/opel/astra/2018"),
        ("/17/details", "/17/details/index.html", "/18/details"),
    ],
)
def test_an_id_outlasts_a_new_headline_and_keeps_cars_apart(one, same, another):
    assert address_id(SITE + one) == address_id(SITE + same) != address_id(SITE + another)


def test_an_id_outlasts_a_change_of_price():
    for address in ("/used/focus-at-{}-euros", ""):
        days = [
            item_list([car(1, price, url=address.format(price), sku=address and "S1")])
            for price in (900, 800)
        ]
        assert len({read(day).listings[0].id for day in days}) == 1


@pytest.mark.parametrize(
    ("path", "pager", "expected"),
    [
        ("/cars", "<link href='?a=1&amp;page=2&region=1' rel=next>", "/cars?a=1&page=2&region=1"),
        ("/cars", '<!-- <a rel="next" href="?page=2">Next</a> -->', None),
        ("/cars?eq=1&eq=15", '<a rel="next" href="?page=2">More</a>', "/cars?eq=1&eq=15&page=2"),
        (
            "/cars?page=2",
            '<a href="?page=1">1</a><a href="?page=9">»</a><a href="?page=3">3</a>',
            "/cars?page=3",
        ),
        ("/cars/", '<a class="next" href="#">›</a><a href="/cars/page/2/">2</a>', "/cars/page/2/"),
        ("/cars", '<a href="/cars?start=20" aria-label="Nächste Seite"></a>', "/cars?start=20"),
        ("/cars", '<a href="/cars?p=3">3</a><a href="/cars?p=2">2</a>', "/cars?p=2"),
        ("/cars", '<a href="/cars?page=1">2</a><a href="/cars?page=2">3</a>', "/cars?page=1"),
        (
            "/cars",
            '<li class="next"><a href="/cars?page=1">›</a></li><a href="?page=2">3</a>',
            "/cars?page=1",
        ),
        ("/cars?page=3", '<a href="?page=2">Previous</a><a href="/news">Next day delivery</a>', None),
        ("/cars", '<a href="/cars?doors=2&page=1">2</a><a href="/cars?page=1&size=50">50</a>', None),
    ],
)
def test_the_next_page_is_found_in_any_usual_pager(path, pager, expected):
    assert read(item_list([car(1)], pager), path).next_url == (expected and SITE + expected)


@pytest.mark.parametrize(
    ("body", "claimed", "total"),
    [
        ("", 80, 80),
        ("", 2, None),
        ("<h1><b>1,204</b> results</h1><select><option>50 results</option></select>", 2, 1_204),
        ("<p>Over 500 cars sold. Show 50 results</p>", 2, None),
    ],
)
def test_a_total_is_not_confused_with_the_size_of_a_page(body, claimed, total):
    page = item_list([car(1), car(2)], body + '<a rel="next" href="?page=2"></a>', numberOfItems=claimed)
    assert read(page).total == total


@pytest.mark.parametrize(
    ("card", "price"),
    [
        ('<span class="price">£8,995</span><span class="price-monthly">£199</span>', 8_995),
        ('<span class="oldPrice">£9,500</span><span>£8,995</span><p>Save <b>£505</b></p>', 8_995),
        ("<p><b>£199</b><small>per month</small></p>", None),
        ("<p>£8,995</p><p>£7,195</p>", None),
    ],
)
def test_a_cards_price_is_taken_only_when_it_is_beyond_doubt(card, price):
    body = f'<article><a href="/car/1">Focus</a>{card}</article>'
    assert read(item_list([car(1, offers=None)], body)).listings[0].price == price


def test_each_car_under_one_product_has_its_own_offer_s_price():
    offers = [OFFER | {"price": 1_000 * n, "itemOffered": BARE | {"url": f"/car/{n}"}} for n in (7, 8)]
    page = read(linked_data({"@type": "Product", "name": "Used Fords", "offers": offers}))
    assert [row.price for row in page.listings] == [7_000, 8_000]


@pytest.mark.parametrize("name", ["For sale in Yorkshire, please call", "2019 Ford Focus, 12 months MOT"])
def test_an_offer_s_headline_does_not_make_it_a_lease(name):
    assert advert(offers=OFFER | {"name": name}).price == 9_000


def test_a_bare_dollar_sign_is_left_for_the_market_to_settle():
    found = advert(offers={"price": "$9,000"})
    assert (found.price, found.currency) == (9_000, None)


@pytest.mark.parametrize(
    ("odometer", "mileage"),
    [
        ({"value": 45, "unitText": "tkm"}, 45_000),
        ({"value": "45 tkm", "unitText": "tkm"}, 45_000),
        ({"value": 12_000, "unitText": "mil"}, 120_000),
        ("12 000 mil", 120_000),
    ],
)
def test_a_mileage_in_thousands_or_swedish_miles_is_converted(odometer, mileage):
    found = advert(mileageFromOdometer=odometer, offers=OFFER | {"priceCurrency": "SEK"})
    assert (found.mileage, found.unit) == (mileage, "km")


@pytest.mark.parametrize("link", ["/dealer/12345/cars/99000{}", "/car/{}?stock=used", "/cars/90210/focus-{}"])
def test_a_number_or_word_that_adverts_share_is_not_their_id(link):
    page = read(item_list([car(n, 1_000 * n, url=link.format(n)) for n in (7, 8)]))
    assert len({row.id for row in page.listings}) == 2
