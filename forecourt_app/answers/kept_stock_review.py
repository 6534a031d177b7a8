"""The daily review of a kept stock: its advice, its notice, and what came of them.

A review puts its advice on the record, so it needs the market's write lock.
"""

import datetime as dt
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd
import sqlalchemy as sa

from db import stock
from db.adverts import read_shown
from db.notices import add_notice, is_news
from db.ratings import load_valuer
from forecourt.dictionary import table_named
from forecourt.display.phrases import MADE_UP
from forecourt.display.tables import with_notes
from forecourt.errors import ForecourtError
from forecourt.markets import MarketRow
from forecourt.valuation.advice import Action
from forecourt.valuation.advice_record import NO_EXPERIMENT, outcomes, with_standing_advice
from forecourt.valuation.answering import Answered
from forecourt.valuation.close_rivals import undercuts
from forecourt.valuation.filters import CarFilter
from forecourt.valuation.kept_stock import KeptCar
from forecourt.valuation.stock import StockLine
from forecourt.valuation.stock_notice import Undercut, stock_notice
from forecourt_app.answers.changes import read_events
from forecourt_app.answers.dealer import Review, review_cars, stock_sheet, terms_in
from forecourt_app.answers.kept_stock import NONE_KEPT, NOTICE_KEY, as_given, cars_in_stock
from forecourt_app.answers.valuations import answer_cars, unused_notes

_SHOWN_FACTS = ("make", "model", "trim", "year", "mileage", "fuel", "gearbox", "url")


def review_kept(connection: sa.Connection, market: MarketRow) -> Review:
    """Work out today's advice and record it. Asking again on the same day changes nothing."""
    if not stock.has_stock(connection, market):
        raise ForecourtError(NONE_KEPT)
    valuer, dealer = load_valuer(connection, market), stock.read_dealer(connection, market)
    terms = terms_in(market, valuer, dealer.days, dealer.holding_cost)
    cars = _following_their_adverts(connection, market, cars_in_stock(connection, market))
    answered, lines = review_cars(connection, market, valuer, as_given(cars, market), terms)
    earlier = defaultdict(list)
    for advice in stock.read_advice(connection, market):
        earlier[advice.car_number].append(advice)
    for place, (car, line) in enumerate(zip(cars, lines, strict=True)):
        named = replace(line, given_id=car.stock_number)
        lines[place], changed = with_standing_advice(earlier[line.row], named, terms.days, valuer.day)
        stock.store_advice(connection, changed)
    has_costs, unused = any(car.cost for car in cars), unused_notes(answered.answers)
    if unlike := [
        line.name for car, line in zip(cars, lines, strict=True) if _differs_from_advert(car, line)
    ]:
        unused.append(f"These cars' adverts ask another price than the kept one: {'; '.join(unlike)}.")
    sheet = stock_sheet(market, answered, lines, _cells(cars), terms, unused, has_costs)
    return Review(sheet, _undercuts(connection, market, answered, lines))


def queue_stock_notice(connection: sa.Connection, market: MarketRow, can_be_sent: bool) -> None:
    """Review the kept stock, and queue a notice of what is new.

    Each piece of advice is sent once, and waits while no notice `can_be_sent`. An undercut does not wait: it
    is sent on its day or never.
    """
    if not (market.champion and stock.has_stock(connection, market)):
        return
    review = review_kept(connection, market)
    if not can_be_sent:
        return
    actions = {line.row: line.action for line in review.sheet.lines}
    unsent = {
        each.car_number: each
        for each in stock.read_advice(connection, market)
        if not (each.notified or each.ended_on) and each.action == actions.get(each.car_number)
    }
    stock.store_advice(connection, (replace(each, notified=True) for each in unsent.values()))
    undercut = [
        each
        for each in review.undercuts
        if is_news(connection, market, f"{NOTICE_KEY}{each.line.row} {each.listing} {market.today}")
    ]
    if unsent or undercut:
        lines = [line for line in review.sheet.lines if line.row in unsent]
        summary, body = stock_notice(lines, undercut, market.currency, market.unit)
        footer = f"As of {market.today}.{f' {MADE_UP}' if market.made_up else ''}"
        key = f"{NOTICE_KEY}{dt.datetime.now(dt.UTC).isoformat()}"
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


def _following_their_adverts(
    connection: sa.Connection, market: MarketRow, cars: list[KeptCar]
) -> list[KeptCar]:
    """Update and store the cars from their own adverts, following any re-post.

    A new price in the advert becomes the car's, so that the dealer need not enter it twice.
    """
    answered = answer_cars(connection, market, load_valuer(connection, market), as_given(cars, market))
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


def _differs_from_advert(car: KeptCar, line: StockLine) -> bool:
    advert = line.answer.advert
    return bool(advert and advert.is_live and car.price and advert["price"] != car.price)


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
    """Return the kept cars as the columns of a stock list, so that a download can be kept as a later list."""
    rows: list[Mapping[str, object]] = [
        {"stock_number": car.stock_number}
        | {name: car.facts.get(name) for name in _SHOWN_FACTS}
        | {"price": car.price, "cost": car.cost, "stocked": car.stocked}
        for car in cars
    ]
    return pd.DataFrame(rows).dropna(axis=1, how="all")
