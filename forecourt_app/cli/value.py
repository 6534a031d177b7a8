"""`value`."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer

from forecourt import open_market
from forecourt.display.phrases import ROUGH, car_name, chance, distance, money, whole
from forecourt.errors import ForecourtError
from forecourt_app.cli.car_files import FileOption, read_car_file, refuse_without_file
from forecourt_app.cli.options import (
    EncodingOption,
    Format,
    FormatOption,
    MapOption,
    MarketOption,
    ScaleOption,
    SetOption,
    UnitOption,
    pairs,
    with_car_options,
)
from forecourt_app.cli.output import show, write, write_json, write_table
from forecourt_app.cli.shortlist import show_shortlist
from forecourt_app.messages import say_each

if TYPE_CHECKING:
    from forecourt_app.answers.market import Market
    from forecourt_app.answers.valuations import Valuation, Valuations

BRIEF_CARS = ("id", "make", "model", "year", "mileage", "price")


@with_car_options
def value(
    typed: dict[str, str],
    cars: Annotated[
        list[str] | None,
        typer.Argument(
            help="An address, an id or 'Toyota, Corolla, 2018, 90000, 15500'. Several are ranked.",
            show_default=False,
        ),
    ] = None,
    market: MarketOption = None,
    price: Annotated[str | None, typer.Option(help="The asking price, for a verdict.")] = None,
    constants: SetOption = None,
    file: FileOption = None,
    mapping: MapOption = None,
    scales: ScaleOption = None,
    encoding: EncodingOption = None,
    unit: UnitOption = None,
    format: FormatOption = Format.TABLE,
) -> None:
    """Say whether a price is fair, how fast the car will go and what to offer."""
    stated = typed | ({"price": price} if price else {}) | pairs("--set", constants)
    if (cars and file) or not (cars or file or stated):
        raise ForecourtError(
            "Give one of: --make, --model, --year and --mileage; an advert's URL; or --file."
        )
    refuse_without_file(file, mapping, scales, encoding)
    if cars and len(cars) > 1 and stated:
        raise ForecourtError(
            "Options describe one car: in a shortlist, give each car's details with that car."
        )
    from forecourt_app.answers.adverts import FetchPolicy
    from forecourt_app.answers.shortlist import typed_car

    chosen = open_market(market)
    if file:
        read = read_car_file(chosen, file, mapping, scales, encoding, stated, unit)
        return _show_file(chosen.valuations(read).with_offers(), format)
    if cars and len(cars) > 1:
        return show_shortlist(chosen, chosen.compare(cars, FetchPolicy.ANY_HOST, unit), format)
    valuation = chosen.explain((typed_car(cars[0]) if cars else {}) | stated, FetchPolicy.ANY_HOST, unit)
    if format == Format.TABLE:
        return write_valuation(chosen, valuation)
    if format == Format.CSV:
        show([valuation.row()], format)
    else:
        write_json([valuation.record(chosen.row)])
    return say_each(_footnotes(valuation))


def _show_file(valued: "Valuations", format: Format) -> None:
    from forecourt_app.answers.listing_table import BRIEF_ANSWERS

    rows, read = valued.table.reset_index(drop=True), valued.cars[list(BRIEF_CARS)]
    if format == Format.JSON:
        rows = rows.assign(**{name: read[name] for name in ("year", "mileage", "price") if name in rows})
    if format == Format.TABLE:
        rows = read.dropna(axis=1, how="all").join(valued.answers[[*BRIEF_ANSWERS, "cut_14d", "firmness"]])
    show(rows, format)
    say_each(valued.unused + valued.notes)


def write_valuation(market: "Market", valuation: "Valuation") -> None:
    from forecourt.liquidity.hazard import GONE_COLUMNS

    car, cost = valuation.car, partial(money, currency=market.currency)
    driven = partial(distance, unit=market.unit)
    write(f"{car_name(car)}, {driven(car['mileage'])}", "bold")
    if reading := valuation.valued.reading:
        write(reading)
    _write_verdict(car, cost)
    if history := valuation.history:
        prices = history.prices.drop_duplicates(["date", "price"])
        asked = ", ".join(f"{cost(row.price)} on {row.date:%Y-%m-%d}" for row in prices.itertuples())
        seen = f"{car['id']}, {car['status']}, last seen {car['last_seen']:%Y-%m-%d}"
        write(f"Advert      {seen}{f'; asked {asked}' if asked else ''}")
        others = history.adverts[
            (history.adverts["status"] == "live") & (history.adverts["key"] != car["key"])
        ]
        if len(others):
            write(f"            The car is also on offer as {', '.join(others['key'])}.")
    if car["possible_advert"]:
        write(
            f"It may be advert {car['possible_advert']}. If so, `value` with that id gives a surer answer.",
            "yellow",
        )
    if car["from_advert"]:
        write(f"Taken from that advert: {car['from_advert']}")
    if odds := [
        f"{chance(car[name])} within {days} days" for days, name in GONE_COLUMNS.items() if car[name]
    ]:
        write(f"Gone        {', '.join(odds)}")
    if car["caution"]:
        write(f"Caution     {car['caution']}", "yellow")
    if car["walk_away"]:
        opening = f"open at {cost(car['opening_offer'])}, " if car["opening_offer"] else ""
        write(f"Offer       {opening}walk away above {cost(car['walk_away'])}", "bold")
    if car["offer_grounds"]:
        write(f"            {car['offer_grounds']}")
    if valuation.days_supply >= 0:
        write(f"Supply      {valuation.days_supply:.0f} days of this model at the recent pace")
    effects = [(effect.text, cost(effect.amount, signed=True)) for effect in valuation.effects]
    _write_section(["What moves the price", "Amount"], effects, numeric=1)
    others = [
        (car_name(row), driven(row["mileage"]), cost(row["price"]), row["status"], row["url"] or "")
        for row in valuation.comparables.to_dict("records")
    ]
    _write_section(["Comparables", "Mileage", "Price", "Status", "Link"], others, numeric=2)
    rungs = [
        (cost(row["price"]), *(chance(row[n]) for n in GONE_COLUMNS.values()), whole(row["median_days_left"]))
        for row in valuation.ladder.to_dict("records")
    ]
    header = ["At a price of", *(f"Gone in {days} d" for days in GONE_COLUMNS), "Median days"]
    _write_section(header, rungs, numeric=4)
    write()
    for note in _footnotes(valuation):
        write(note, "yellow" if note in valuation.valued.unused else "dim")


def _write_verdict(car: dict[str, Any], cost: Callable[[float], str]) -> None:
    from forecourt.pricing.rating import BAND_COLUMNS, Firmness

    fair, price = car["fair_price"], car["price"]
    if car["doubt"]:
        write(f"No verdict  {car['doubt']}{f'; it asks {cost(price)}' if price else ''}", "yellow")
    elif price:
        gap = f"{cost(abs(price - fair))} {'below' if price < fair else 'above'}"
        write(f"Verdict     {car['rating']}: {cost(price)} is {gap} the fair price", "bold")
    if fair:
        span = f"{cost(car['low'])} to {cost(car['high'])}"
        if car["doubt"]:
            write(f"A guess     {cost(fair)}, or {span}; it is not one to put money on")
        else:
            write(f"Fair price  {cost(fair)}; nine in ten such cars ask {span}")
    if car["firmness"] == Firmness.ROUGH:
        write(f"Firmness    {ROUGH}", "yellow")
    elif car["firmness"]:
        write("Firmness    firm")
    if bands := [f"{name.replace('_', ' ')} {cost(car[name])}" for name in BAND_COLUMNS if car[name]]:
        write(f"Bands       {', '.join(bands)}")


def _write_section(header: list[str], rows: Sequence[Sequence[str]], numeric: int) -> None:
    if rows:
        write()
        write_table(header, rows, set(header[1 : 1 + numeric]))


def _footnotes(valuation: "Valuation") -> list[str]:
    meant = [f"Did you mean {' or '.join(valuation.suggestions)}?"] if valuation.suggestions else []
    return meant + valuation.notes
