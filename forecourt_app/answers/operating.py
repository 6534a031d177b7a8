"""What an operator asks of a market: its calendar, sources, model versions and reports."""

import datetime as dt

import pandas as pd

from db import events, imports, models, reports, searches
from db.drift import read_samples
from db.listings import count_by_status, count_exclusions
from db.markets import remove_market
from db.snapshots import accept_change, days_held_for_change
from forecourt.drift.calendar import Event
from forecourt.errors import ForecourtError
from forecourt_app.answers.market import Market
from forecourt_app.upkeep.catching_up import derive_and_rate
from forecourt_app.upkeep.rating import refresh_ratings

ReportKind = reports.ReportKind


def list_events(market: Market) -> pd.DataFrame:
    with market.reading() as connection:
        return events.list_events(connection, market.row)


def add_event(market: Market, date: dt.date, text: str, yearly: bool) -> None:
    with market.writing() as connection:
        events.add_event(connection, market.row, Event(date, text.strip(), yearly))


def remove_event(market: Market, number: int) -> None:
    with market.writing() as connection:
        events.remove_event(connection, market.row, number)


def list_searches(market: Market) -> pd.DataFrame:
    with market.reading() as connection:
        return searches.list_searches(connection, market.row)


def list_imports(market: Market) -> pd.DataFrame:
    with market.reading() as connection:
        return imports.list_imports(connection, market.row)


def find_search(market: Market, number_or_url: str) -> int:
    with market.reading() as connection:
        return searches.find_search(connection, market.row, number_or_url)


def stop_following(market: Market, number_or_url: str) -> int:
    """Stop crawling a search and keep its history. Returns its number."""
    with market.writing() as connection:
        number = searches.find_search(connection, market.row, number_or_url)
        searches.set_followed(connection, number, False)
    return number


def resume_following(market: Market, number: int) -> None:
    with market.writing() as connection:
        searches.set_followed(connection, searches.find_search(connection, market.row, str(number)), True)


def shortfalls(market: Market) -> dict[int, str]:
    with market.reading() as connection:
        return searches.shortfalls(connection, market.row)


def remove_if_empty(market: Market) -> None:
    with market.writing() as connection:
        if market.row.today or len(searches.list_searches(connection, market.row)):
            raise ForecourtError(f"Market {market.name} is not empty: remove its searches and imports first.")
        remove_market(connection, market.row)


def count_listings(market: Market) -> int:
    with market.reading() as connection:
        return sum(count_by_status(connection, market.row).values())


def count_excluded(market: Market) -> int:
    with market.reading() as connection:
        return sum(count_exclusions(connection, market.row).values())


def accept_day(market: Market, day: dt.date, accepted: bool) -> tuple[int, list[dt.date]]:
    """Believe a day that history holds, or hold it again.

    Returns the number of snapshots concerned, and the day of each that is still held.
    """
    with market.writing() as connection:
        if not (concerned := accept_change(connection, market.row, day, accepted)):
            state = "is held for a change in its source" if accepted else "was accepted"
            raise ForecourtError(f"No snapshot of {day} {state}: see `forecourt export snapshots`.")
        derive_and_rate(connection, market.name)
        return concerned, days_held_for_change(connection, market.row)


def first_held_day(market: Market) -> dt.date | None:
    with market.reading() as connection:
        return min(days_held_for_change(connection, market.row), default=None)


def champion_of(market: Market) -> models.Version | None:
    with market.reading() as connection:
        return models.read_champion(connection, market.row)


def roll_back(market: Market) -> None:
    with market.writing() as connection:
        refresh_ratings(connection, models.roll_back(connection, market.row))


def stored_report(market: Market, kind: ReportKind) -> str | None:
    """Return the HTML of the stored report, if there is one."""
    with market.reading() as connection:
        stored = reports.read_report(connection, market.row, kind)
    return stored.html if stored else None


def market_report_state(market: Market) -> tuple[dt.date | None, bool]:
    """The day of the stored market report, and whether the listings are still as it describes them."""
    with market.reading() as connection:
        day = reports.report_days(connection, market.row).get("market")
        return day, day is not None and reports.is_current(connection, market.row, "market")


def todays_drift_report(market: Market) -> str:
    """Evidently's comparison of today's stock with that of the training day, as HTML."""
    # Evidently takes seconds to import.
    from forecourt.drift.report import evidently_report

    with market.reading() as connection:
        samples = read_samples(connection, market.row)
    return evidently_report(*samples)
