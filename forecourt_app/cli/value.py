"""`value`."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from forecourt import open_market
from forecourt.display.phrases import car_name, chance, count, distance, money, whole
from forecourt.errors import ForecourtError
from forecourt_app.cli.car_files import FileOption, read_car_file, refuse_without_file
from forecourt_app.cli.comparables import write_comparables
from forecourt_app.cli.options import (
    EncodingOption,
    Format,
    FormatOption,
    MapOption,
    MarketOption,
    PerYearOption,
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
    from forecourt.history.advert import Advert
    from forecourt.valuation.answer import Answer
    from forecourt_app.answers.market import Market
    from forecourt_app.answers.sheets import Sheet
    from forecourt_app.answers.valuations import Valuation

# What a screen shows of each car in a file.
_SHOWN_FACTS = ("id", "make", "model", "year", "mileage", "price")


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
    per_year: PerYearOption = None,
    constants: SetOption = None,
    file: FileOption = None,
    mapping: MapOption = None,
    scales: ScaleOption = None,
    encoding: EncodingOption = None,
    unit: UnitOption = None,
    format: FormatOption = Format.TABLE,
) -> None:
    """Say whether a price is fair, how fast the car will go, and what to offer or to ask."""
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
    from forecourt_app.answers.shortlist import entry_fields

    chosen = open_market(market)
    if file:
        sheet = chosen.value_all(
            read_car_file(chosen, file, mapping, scales, encoding, stated, unit), per_year
        )
        return _show_file(sheet, format)
    if cars and len(cars) > 1:
        return show_shortlist(chosen, chosen.compare(cars, FetchPolicy.ANY_HOST, unit, per_year), format)
    car = (entry_fields(cars[0]) if cars else {}) | stated
    valuation = chosen.explain(car, FetchPolicy.ANY_HOST, unit, per_year)
    if format == Format.TABLE:
        return write_valuation(chosen, valuation)
    if format == Format.CSV:
        show([valuation.row()], format)
    else:
        write_json([valuation.record(chosen.row)])
    return say_each(_footnotes(valuation))


def _show_file(sheet: "Sheet[Answer]", format: Format) -> None:
    from forecourt.dictionary import table_named
    from forecourt_app.answers.sheets import car_facts

    rows = sheet.table.reset_index(drop=True)
    cars = [answer.car for answer in sheet.lines]
    if format == Format.JSON:
        figures = car_facts(cars, [name for name in ("year", "mileage", "price") if name in rows])
        rows = rows.assign(**figures)
    if format == Format.TABLE:
        rows = car_facts(cars, _SHOWN_FACTS).dropna(axis=1, how="all").join(rows[table_named("value").brief])
    show(rows, format)
    say_each(sheet.unused + sheet.notes)


def write_valuation(market: "Market", valuation: "Valuation") -> None:
    answer, cost = valuation.answer, partial(money, currency=market.currency)
    write(f"{car_name(answer.car)}, {distance(answer.car['mileage'], market.unit)}", "bold")
    if answer.reading:
        write(answer.reading)
    _write_verdict(answer, cost, has_like_cars=bool(valuation.neighbours))
    if answer.advert:
        _write_advert(market, answer.advert)
    if answer.possible_advert:
        surer = "If so, `value` with that id gives a surer answer."
        write(f"It may be advert {answer.possible_advert}. {surer}", "yellow")
    if answer.from_advert:
        write(f"Taken from that advert: {answer.from_advert}")
    if odds := [f"{chance(share)} within {days} days" for days, share in answer.odds.items()]:
        write(f"Gone        {', '.join(odds)}")
    if answer.caution:
        write(f"Caution     {answer.caution}", "yellow")
    if answer.walk_away:
        opening = f"open at {cost(answer.opening_offer)}, " if answer.opening_offer else ""
        write(f"Offer       {opening}walk away above {cost(answer.walk_away)}", "bold")
    if answer.offer_grounds:
        write(f"            {answer.offer_grounds}")
    if valuation.days_supply >= 0:
        write(f"Supply      {valuation.days_supply:.0f} days of this model at the recent pace")
    _write_plan(valuation, market.currency)
    _write_later_values(market, valuation)
    _write_evidence(market, valuation)
    write()
    for note in _footnotes(valuation):
        write(note, "yellow" if note in valuation.unused else "dim")


def _write_verdict(answer: "Answer", cost: Callable[[float | None], str], has_like_cars: bool) -> None:
    fair, price = answer.fair_price, answer.price
    if answer.doubt:
        write(f"No verdict  {answer.doubt}{f'; it asks {cost(price)}' if price else ''}", "yellow")
    elif price and fair:
        gap = f"{cost(abs(price - fair))} {'below' if price < fair else 'above'}"
        write(f"Verdict     {answer.rating}: {cost(price)} is {gap} the fair price", "bold")
    # Without comparables even a guess can be several times too high or low, so none is shown.
    if fair and (has_like_cars or not answer.doubt):
        span = f"{cost(answer.low)} to {cost(answer.high)}"
        if answer.doubt:
            write(f"A guess     {cost(fair)}, or {span}; it is not one to put money on")
        else:
            write(f"Fair price  {cost(fair)}; nine in ten such cars ask {span}")
    if answer.why_rough:
        write(f"Firmness    rough: {answer.why_rough}", "yellow")
    elif answer.firmness:
        write("Firmness    firm")
    if bands := [f"{name.replace('_', ' ')} {cost(edge)}" for name, edge in answer.bands.items()]:
        write(f"Bands       {', '.join(bands)}")


def _write_advert(market: "Market", advert: "Advert") -> None:
    history = market.history_of(advert)
    steps = dict.fromkeys((step.price, step.date) for step in history.prices)
    asked = ", ".join(f"{money(price, market.currency)} on {date}" for price, date in steps)
    seen = f"{advert['id']}, {advert['status']}, last seen {advert['last_seen']}"
    write(f"Advert      {seen}{f'; asked {asked}' if asked else ''}")
    if others := [
        other["key"] for other in history.adverts if other.is_live and other.number != advert.number
    ]:
        write(f"            The car is also on offer as {', '.join(others)}.")


def _write_plan(valuation: "Valuation", currency: str) -> None:
    from forecourt.valuation.selling_plan import PACES, in_words

    if plan := valuation.plan:
        write()
        write("If it is yours to sell", "bold")
        for pace, heading in PACES.items():
            steps = plan.at(pace)
            write(f"{heading:<14}ask {money(steps[0].price, currency)}. {in_words(steps, currency)}")


def _write_later_values(market: "Market", valuation: "Valuation") -> None:
    from forecourt.valuation.later_values import NO_OLDER_CARS

    cost = partial(money, currency=market.currency)
    rows = [
        (
            count(later.years, "year"),
            distance(later.mileage, market.unit),
            *map(cost, (later.value, later.low, later.high)),
        )
        for later in valuation.later_values
    ]
    _write_section(["In", "Mileage", "Worth", "From", "To"], rows, numeric=4)
    if loss := valuation.answer.yearly_loss:
        price = "this" if valuation.answer.loss_is_from_price else "the fair"
        write(f"At {price} price, it loses about {cost(loss)} a year for three years.")
    elif not (rows or valuation.answer.doubt):
        write(NO_OLDER_CARS)


def _write_evidence(market: "Market", valuation: "Valuation") -> None:
    from forecourt.liquidity.hazard import GONE_COLUMNS

    cost = partial(money, currency=market.currency)
    effects = [(effect.text, cost(effect.amount, signed=True)) for effect in valuation.effects]
    _write_section(["What moves the price", "Amount"], effects, numeric=1)
    write_comparables(valuation.comparables, market.currency)
    rungs = [
        (
            cost(rung.price),
            *(chance(getattr(rung, name)) for name in GONE_COLUMNS.values()),
            whole(rung.median_days_left),
        )
        for rung in valuation.ladder
    ]
    header = ["At a price of", *(f"Gone in {days} d" for days in GONE_COLUMNS), "Median days"]
    _write_section(header, rungs, numeric=4)


def _write_section(header: list[str], rows: Sequence[Sequence[str]], numeric: int) -> None:
    if rows:
        write()
        write_table(header, rows, set(header[1 : 1 + numeric]))


def _footnotes(valuation: "Valuation") -> list[str]:
    meant = [f"Did you mean {' or '.join(valuation.suggestions)}?"] if valuation.suggestions else []
    return meant + valuation.notes
