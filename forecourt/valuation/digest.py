"""The watches' news as one plain-text message."""

import re
from bisect import bisect_left
from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import quote

import pandas as pd

from forecourt.display.phrases import car_name, distance, money
from forecourt.pricing.firmness import Firmness
from forecourt.valuation.watches import Change

HEADINGS = {
    Change.DEAL: "New good deals",
    Change.PRICE: "Price changes",
    Change.BACK: "Back on the market",
    Change.GONE: "Gone",
}
# Nobody reads a longer list in a message. The rest are counted.
LONGEST_LIST = 200
# A chat service would read these characters in a seller's text as a mention, a tag or a link. They are
# replaced by harmless ones that look alike.
LOOK_ALIKES = str.maketrans("@<>[]", "＠‹›()")


def summary(news: pd.DataFrame) -> str:
    counts = news["change"].value_counts()
    return ", ".join(f"{name.lower()}: {counts[kind]:,}" for kind, name in HEADINGS.items() if kind in counts)


def digest(news: pd.DataFrame, currency: str, unit: str) -> str:
    sections = []
    for kind, heading in HEADINGS.items():
        if len(cars := news[news["change"] == kind]):
            lines = [_entry(car, currency, unit) for car in cars.head(LONGEST_LIST).to_dict("records")]
            if len(cars) > LONGEST_LIST:
                lines.append(f"and {len(cars) - LONGEST_LIST:,} more: narrow the watch")
            sections.append("\n".join([heading, *lines]))
    return "\n\n".join(sections)


def shortened(body: str, rest: str, fits: Callable[[str], bool]) -> str:
    """Cut a digest down to as many cars as `fits` allows.

    It keeps the best car of each section, then the second best of each, and so on. `rest` is a sentence that
    says where to find the whole digest.
    """
    if fits(body):
        return body
    *paragraphs, footer = body.split("\n\n")
    sections = [re.split(r"\n(?=- )", paragraph) for paragraph in paragraphs]
    turns = sorted((rank, number) for number, lines in enumerate(sections) for rank in range(1, len(lines)))

    def with_cars(cars: int) -> str:
        shown = {number: rank for rank, number in turns[:cars]}
        lists = ["\n".join(sections[number][: rank + 1]) for number, rank in sorted(shown.items())]
        return "\n\n".join([*lists, rest, footer])

    too_many = bisect_left(range(len(turns)), True, key=lambda cars: not fits(with_cars(cars)))
    return with_cars(too_many - 1) if too_many else rest


def what_happened(car: Mapping[str, Any], currency: str) -> str:
    asked = money(car["price"], currency)
    if car["change"] == Change.GONE:
        return f"last asked {asked} on {car['last_seen']:%Y-%m-%d}"
    if abs(car["price"] - car["was"]) > 0:
        asked += f" (was {money(car['was'], currency)})"
    if pd.isna(car["score"]):
        return asked if pd.isna(car["rating"]) else f"{asked}, no verdict: {car['rating']}"
    rough = " (a rough verdict)" if car["firmness"] == Firmness.ROUGH else ""
    return f"{asked}, {car['rating']} against a fair {money(car['fair_price'], currency)}{rough}"


def _entry(car: Mapping[str, Any], currency: str, unit: str) -> str:
    away = f", {distance(car['distance'], unit)} away" if pd.notna(car.get("distance")) else ""
    name = f"{car_name(car)}, {distance(car['mileage'], unit)}{away}".translate(LOOK_ALIKES)
    listing = f"listing {car['id']}".translate(LOOK_ALIKES)
    where = quote(car["url"], safe="%/:?#&=+,;") if pd.notna(car["url"]) else listing
    return f"- {name}: {what_happened(car, currency)}\n  {where}"
