import html
import json
import re

import pytest

from tests.crawling.made_up_sites import car as linked_car
from tests.crawling.made_up_sites import item_list
from tests.sources.made_up_results import CARS, FIGURES, SITE, cards, figures, next_data, page, read, record

RECORDS = [record(car) for car in CARS]
STATE = {"search": {"totalCount": 80, "ads": RECORDS}}
TEXT = json.dumps(STATE)


def nuxt_3(state):
    table = []

    def place(value):
        table.append(None)
        at = len(table) - 1
        if isinstance(value, dict):
            value = {key: place(part) for key, part in value.items()}
        elif isinstance(value, list):
            value = [place(part) for part in value]
        table[at] = value
        return at

    table.append(["ShallowReactive", 1])
    place(state)
    return f'<script type="application/json" id="__NUXT_DATA__">{json.dumps(table)}</script>'


def flight(text):
    row = f'1:I["x"]\n5:["$","div",null,{text}]\n'
    return "".join(
        f"<script>self.__next_f.push([1,{json.dumps(piece)}])</script>" for piece in (row[:99], row[99:])
    )


LITERAL = TEXT.replace('"', "'").replace("'title'", "title").replace("'year'", "gone: void 0, year")
APOLLO = {f"Ad:{ad['id']}": ad | {"price": {"__ref": f"Price:{ad['id']}"}} for ad in RECORDS}
APOLLO |= {f"Price:{ad['id']}": ad["price"] for ad in RECORDS}


@pytest.mark.parametrize(
    "embedded",
    [
        next_data(STATE),
        next_data({"cache": {"-17": {"data": TEXT}}}),
        next_data({"apollo": APOLLO}),
        nuxt_3(STATE),
        flight(TEXT),
        f"<script>var a = {{go: function() {{}}}}; window.__STATE__ = {TEXT};</script>",
        f"<script>window.__STATE__ = JSON.parse({json.dumps(TEXT)});</script>",
        f"<script>window.__STATE__ = {LITERAL};</script>",
        f"<script>window.__NUXT__=(function(a,b){{return {TEXT.replace('2018', 'b')}}}(null,2018));</script>",
        f'<script type="application/json">{TEXT.replace(chr(34), "&q;")}</script>',
        f'<div data-page="{html.escape(TEXT)}"></div>',
    ],
    ids=[
        "next",
        "string",
        "apollo",
        "nuxt 3",
        "flight",
        "json",
        "parse",
        "literal",
        "nuxt 2",
        "angular",
        "attribute",
    ],
)
def test_cars_are_found_in_any_usual_kind_of_embedded_data(embedded):
    found = read(page(embedded))
    assert figures(found) == FIGURES
    assert (found.listings[0].url, found.listings[0].currency, found.listings[0].unit) == (
        f"{SITE}/ad/7100001",
        "EUR",
        "km",
    )


def test_data_gives_the_total_and_the_cars_that_are_not_yet_drawn_but_no_recommendations():
    others = [record(car | {"id": car["id"] + step}) for car in CARS for step in (50, 60)]
    found = read(page(cards(CARS[:2]) + next_data(STATE | {"similarAds": others})))
    assert (figures(found), found.total) == (FIGURES, 80)


@pytest.mark.parametrize(
    "prices",
    [
        lambda price: {"priceCents": 100 * price},
        lambda price: {"price": price, "oldPrice": price + 900, "monthlyPrice": 199, "priceRating": 3},
        lambda price: {"prices": {"net": price - 900, "gross": price}, "financing": {"price": price - 500}},
        lambda price: {"pricing": {"total": price, "marketPrice": price + 500}},
        lambda price: {"attributes": [{"key": "price", "value": f"€{price:,}"}]},
    ],
)
def test_the_asking_price_is_found_among_a_records_keys(prices):
    records = [record(car) | {"price": None} | prices(car["price"]) for car in CARS]
    assert figures(read(page(next_data(records)))) == FIGURES


def test_data_that_the_cards_contradict_is_not_believed_for_any_car():
    in_cents = [record(car) | {"price": 100 * car["price"]} for car in CARS]
    assert [row.price for row in read(page(cards(CARS[:3]) + next_data(in_cents))).listings] == [
        9_450,
        7_990,
        15_200,
        None,
        None,
    ]


def test_data_gives_the_price_where_a_card_shows_only_an_unlabelled_rate():
    assert figures(read(page(cards(price="<p>€{rate}</p>") + next_data(STATE)))) == FIGURES


def test_json_ld_and_cards_are_joined_by_address():
    linked = [
        linked_car(car["id"], None, url=f"/ad/{car['id']}", mileageFromOdometer=None, vehicleModelDate=None)
        for car in CARS
    ]
    found = read(item_list(linked, cards()))
    assert (figures(found), found.listings[0].fuel, found.listings[0].gearbox) == (
        FIGURES,
        "Petrol",
        "Manual",
    )


def test_nothing_of_a_seller_is_kept():
    seller = {
        "seller": {"name": "Ford Fan", "phone": "+49 170 1234567", "street": "Main St 1", "city": "Ulm"}
    }
    vin = "1ABCD23EFGH456789"
    found = read(
        page(next_data([ad | seller | {"id": f"{vin[:-1]}{n}", "url": None} for n, ad in enumerate(RECORDS)]))
    )
    assert found.listings[0].location == "Ulm"
    assert not any(word in repr(found) for word in ("Fan", "1234567", "Main St", vin[:-1]))


def test_no_vin_or_plate_gets_into_a_layout_or_an_id():
    records = [
        ad
        | {
            "id": f"AB1{n}CDE",
            "url": None,
            "price": None,
            "offers": {f"WF0AXXGCDA123456{n}": ad["price"] | {"price": 9_000 + n}},
        }
        for n, ad in enumerate(RECORDS)
    ]
    found = read(page(next_data(records)))
    assert len({row.id for row in found.listings}) == len(CARS)
    assert not re.search("WF0|AB1", repr(found))


def test_prices_in_cents_stay_unknown_where_no_card_shows_that():
    found = read(
        page(
            next_data(
                [
                    ad | {"price": {"amount": 100 * car["price"], "currency": "EUR"}}
                    for ad, car in zip(RECORDS, CARS, strict=True)
                ]
            )
        )
    )
    assert {row.price for row in found.listings} == {None}
    assert "cents" in found.reading.notes[0]
