"""Printing the shortlist of `value`."""

from functools import partial
from typing import TYPE_CHECKING

from forecourt.display.phrases import UNKNOWN, car_name, chance, distance, money, whole
from forecourt_app.cli.options import Format
from forecourt_app.cli.output import show, write, write_table
from forecourt_app.messages import say_each

if TYPE_CHECKING:
    from forecourt_app.answers.market import Market
    from forecourt_app.answers.shortlist import Shortlist

HEADER = (
    "Rank",
    "Car",
    "Mileage",
    "Price",
    "Fair",
    "Verdict",
    "Days",
    "Gone 14 d",
    "Cut 14 d",
    "Open at",
    "Up to",
)


def show_shortlist(market: "Market", found: "Shortlist", format: Format) -> None:
    from forecourt.display.tables import rows

    if format != Format.TABLE:
        show(found.table, format)
        return say_each(found.notes)
    cost, cars = partial(money, currency=market.currency), rows(found.table)
    lines = [
        (
            *(whole(car["rank"]), car_name(car), distance(car["mileage"], market.unit), cost(car["price"])),
            *(UNKNOWN if car["doubt"] else cost(car["fair_price"]), car["rating"] or UNKNOWN),
            *(whole(car["days_on_market"]), chance(car["gone_14d"]), chance(car["cut_14d"])),
            *(cost(car["opening_offer"]), cost(car["walk_away"])),
        )
        for car in cars
        if car["as_of"]
    ]
    write_table(HEADER, lines, set(HEADER) - {"Car", "Verdict"})
    write()
    for car in cars:
        has_left = None if car["status"] in (None, "live") else f"its advert is {car['status']}"
        remarks = "; ".join(filter(None, [car["problem"], has_left, car["doubt"], car["caution"]]))
        write(
            f"{whole(car['rank'])}  {car['given']}{f': {remarks}' if remarks else ''}",
            "yellow" if remarks else "",
        )
    return say_each(found.notes)
