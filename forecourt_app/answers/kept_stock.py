"""The stock that a dealer keeps in Forecourt: changing it, reviewing it, and telling of it.

Whatever changes or reviews it needs the market's write lock.
"""

import datetime as dt
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd
import sqlalchemy as sa

from db import stock
from db.adverts import read_shown
from db.notices import add_notice, forget_notices, is_news
from db.ratings import load_valuer
from forecourt.dictionary import table_named
from forecourt.display.phrases import MADE_UP
from forecourt.display.tables import with_notes
from forecourt.errors import ForecourtError
from forecourt.markets import MarketRow
from forecourt.sources.files.given import GivenCar
from forecourt.valuation.advice import Action
from forecourt.valuation.advice_record import NO_EXPERIMENT, GivenAdvice, carried_on, outcomes
from forecourt.valuation.answering import Answered
from forecourt.valuation.charges import GivenCharge
from forecourt.valuation.close_rivals import undercuts
from forecourt.valuation.filters import CarFilter
from forecourt.valuation.kept_stock import KeptCar, updated
from forecourt.valuation.stock import StockLine
from forecourt.valuation.stock_notice import Undercut, stock_notice
from forecourt_app.answers.changes import read_events
from forecourt_app.answers.dealer import Review, review_cars, stock_sheet, terms_in
from forecourt_app.answers.valuations import answer_cars, unused_notes

# A later list is compared with every kept car, and a page shows them all.
MOST_KEPT = 2_000
NONE_KEPT = "No stock is kept in this market: give a stock list, with --keep to keep it."
_NOTICE = "stock "
_SHOWN_FACTS = ("make", "model", "trim", "year", "mileage", "fuel", "gearbox")


def keep_list(connection: sa.Connection, market: MarketRow, listed: Sequence[GivenCar]) -> str:
    """Returns a sentence on what changed."""
    if len(listed) > MOST_KEPT:
        raise ForecourtError(
            f"A kept stock has up to {MOST_KEPT:,} cars: review this list without keeping it."
        )
    update = updated(stock.read_kept_cars(connection, market), listed, market.require_today())
    stock.store_kept_cars(connection, market, update.cars)
    unread = ", ".join(str(car.row) for car in listed if not car.stated)
    return f"{update} Rows that could not be read are not kept: {unread}." if unread else str(update)


def keep_terms(
    connection: sa.Connection, market: MarketRow, days: int | None, holding_cost: GivenCharge
) -> None:
    """None leaves a term as it is, and an empty holding cost goes back to the default."""
    terms_in(market, load_valuer(connection, market), days, holding_cost)
    if days is not None:
        stock.update_dealer(connection, market, days=days)
    if holding_cost is not None:
        stock.update_dealer(connection, market, holding_cost=str(holding_cost).strip() or None)


def forget(connection: sa.Connection, market: MarketRow) -> bool:
    """Returns whether any stock was kept."""
    was_kept = stock.has_stock(connection, market)
    stock.forget_dealer(connection, market)
    forget_notices(connection, market, _NOTICE)
    return was_kept


def kept_as_given(connection: sa.Connection, market: MarketRow) -> tuple[list[GivenCar], list[str | None]]:
    """The cars in stock, and their stock numbers."""
    if not stock.has_stock(connection, market):
        raise ForecourtError(NONE_KEPT)
    cars = cars_in_stock(connection, market)
    return _as_given(cars, market), [car.stock_number for car in cars]


def review_kept(connection: sa.Connection, market: MarketRow) -> Review:
    """Today's advice, which goes on the record. Asking again on the same day changes nothing."""
    if not stock.has_stock(connection, market):
        raise ForecourtError(NONE_KEPT)
    valuer, dealer = load_valuer(connection, market), stock.read_dealer(connection, market)
    terms = terms_in(market, valuer, dealer.days, dealer.holding_cost)
    cars = _following_their_adverts(connection, market, cars_in_stock(connection, market))
    answered, lines = review_cars(connection, market, valuer, _as_given(cars, market), terms)
    standing: dict[int, list[GivenAdvice]] = defaultdict(list)
    for advice in stock.read_advice(connection, market):
        standing[advice.car_number] += [] if advice.ended_on else [advice]
    for place, (car, line) in enumerate(zip(cars, lines, strict=True)):
        named = replace(line, given_id=car.stock_number)
        lines[place], changed = carried_on(standing[line.row], named, valuer.day)
        stock.store_advice(connection, changed)
    has_costs, unused = any(car.cost for car in cars), unused_notes(answered.answers)
    sheet = stock_sheet(market, answered, lines, _cells(cars), terms, unused, has_costs)
    return Review(sheet, _undercuts(connection, market, answered, lines))


def queue_stock_notice(connection: sa.Connection, market: MarketRow, can_be_sent: bool) -> None:
    """Reviews any kept stock. Each advice and each rival is told once, and waits until it can be."""
    if not (market.champion and stock.has_stock(connection, market)):
        return
    review = review_kept(connection, market)
    if not can_be_sent:
        return
    actions = {line.row: line.action for line in review.sheet.lines}
    untold = {
        each.car_number: each
        for each in stock.read_advice(connection, market)
        if not (each.told or each.ended_on) and each.action == actions.get(each.car_number)
    }
    stock.store_advice(connection, (replace(each, told=True) for each in untold.values()))
    undercut = [
        each
        for each in review.undercuts
        if is_news(connection, market, f"{_NOTICE}{each.line.row} {each.listing}")
    ]
    if untold or undercut:
        lines = [line for line in review.sheet.lines if line.row in untold]
        summary, body = stock_notice(lines, undercut, market.currency, market.unit)
        footer = f"As of {market.today}.{f' {MADE_UP}' if market.made_up else ''}"
        key = f"{_NOTICE}{dt.datetime.now(dt.UTC).isoformat()}"
        add_notice(
            connection,
            market,
            key,
            f"Forecourt, your stock in {market.name}: {summary}",
            f"{body}\n\n{footer}",
        )


def advice_table(connection: sa.Connection, market: MarketRow) -> pd.DataFrame:
    cars = {car.number: car for car in stock.read_kept_cars(connection, market)}
    if not cars:
        return with_notes(table_named("advice").typed(pd.DataFrame()), [NONE_KEPT])
    rows = outcomes(stock.read_advice(connection, market), cars, market.require_today())
    return with_notes(table_named("advice").typed(pd.DataFrame(rows)), [NO_EXPERIMENT] if rows else [])


def cars_in_stock(connection: sa.Connection, market: MarketRow) -> list[KeptCar]:
    return [car for car in stock.read_kept_cars(connection, market) if not car.left_on]


def _as_given(cars: Sequence[KeptCar], market: MarketRow) -> list[GivenCar]:
    return [car.as_given(market.require_today(), car.number or 0) for car in cars]


def _following_their_adverts(
    connection: sa.Connection, market: MarketRow, cars: list[KeptCar]
) -> list[KeptCar]:
    """A new price in a car's own advert becomes the car's, so that the dealer need not enter it twice."""
    answered = answer_cars(connection, market, load_valuer(connection, market), _as_given(cars, market))
    followed = []
    for car, identified in zip(cars, answered.identified, strict=True):
        now, advert = car, identified.advert
        reposts = (
            match
            for match in identified.matches
            if advert and match.is_live and match.car_key == advert["car"]
        )
        if advert and not advert.is_live and (repost := next(reposts, None)):
            now = replace(car, advert_id=repost.id)
        elif advert and advert.is_live:
            if car.advert_id == advert["id"] and car.advert_price != advert["price"]:
                now = car.at_price(advert["price"], market.require_today())
            now = replace(now, advert_id=advert["id"], advert_price=advert["price"])
        followed.append(now)
    stock.store_kept_cars(
        connection, market, (now for car, now in zip(cars, followed, strict=True) if now != car)
    )
    return followed


def _undercuts(
    connection: sa.Connection, market: MarketRow, answered: Answered, lines: Sequence[StockLine]
) -> list[Undercut]:
    models = {answer.car.model_key for answer in answered.answers}
    found = undercuts(answered, read_events(connection, market, answered.valuer.day, CarFilter(), models))
    rivals = read_shown(connection, market, found["listing"].tolist())
    return [
        Undercut(lines[place], listing, rivals[listing])
        for place, listing in zip(found["place"].tolist(), found["listing"].tolist(), strict=True)
        if listing in rivals and lines[place].action not in (None, Action.ASK)
    ]


def _cells(cars: Sequence[KeptCar]) -> pd.DataFrame:
    """They take the place of a file's own columns, and can be read back as a later list."""
    rows: list[Mapping[str, object]] = [
        {"stock_number": car.stock_number}
        | {name: car.facts.get(name) for name in _SHOWN_FACTS}
        | {"price": car.price, "cost": car.cost, "stocked": car.stocked}
        for car in cars
    ]
    return pd.DataFrame(rows).dropna(axis=1, how="all")
