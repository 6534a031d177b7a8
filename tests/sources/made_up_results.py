"""Made-up pages of a site that has no source, in the ways in which such sites show their cars."""

import json

from forecourt.sources.any_site.source import AnySite
from forecourt.sources.document import Document

SITE = "https://cars.example"
CARS = [
    {"id": 7_100_001, "name": "Ford Focus 1.0 Zetec", "year": 2018, "mileage": 61_000, "price": 9_450},
    {"id": 7_100_002, "name": "Opel Astra 1.4 Edition", "year": 2016, "mileage": 112_300, "price": 7_990},
    {"id": 7_100_003, "name": "Peugeot 2008 Allure", "year": 2020, "mileage": 34_500, "price": 15_200},
    {"id": 7_100_004, "name": "Volvo V60 D3", "year": 2015, "mileage": 187_000, "price": 11_800},
    {"id": 7_100_005, "name": "Kia Ceed 1.6", "year": 2019, "mileage": 48_250, "price": 12_650},
]
FIGURES = [(car["price"], car["year"], car["mileage"]) for car in CARS]
PRICE = '<p class="price">€{price:,}</p>'
FACTS = "<ul><li>{year}</li><li>{mileage:,} km</li><li>Diesel</li><li>Manual</li></ul>"


def card(car, price=PRICE, facts=FACTS, look="result"):
    link = '<h3><a href="/ad/{id}">{name}</a></h3>'
    return f'<article class="{look}">{link}{facts}{price}</article>'.format(**car, rate=car["price"] // 48)


def cards(cars=CARS, **parts):
    return f"<div>{''.join(card(car, **parts) for car in cars)}</div>"


def page(body, head=""):
    menu = '<nav><a href="/ford">Ford</a><a href="/sell">Sell your car</a></nav>'
    return f"<html><head><title>Cars</title>{head}</head><body>{menu}<main>{body}</main></body></html>"


def record(car):
    stated = {"title": car["name"], "year": car["year"], "mileageKm": car["mileage"]}
    return stated | {
        "id": car["id"],
        "url": f"/ad/{car['id']}",
        "price": {"amount": car["price"], "currency": "EUR"},
    }


def next_data(state):
    return f'<script id="__NEXT_DATA__" type="application/json">{json.dumps({"props": state})}</script>'


def read(text, path="/cars", layout=None):
    return AnySite(layout).read(Document(text, SITE + path if path else ""))


def figures(page):
    return [(row.price, row.year, row.mileage) for row in page.listings]
