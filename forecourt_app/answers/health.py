"""How each market is doing."""

import datetime as dt
from dataclasses import dataclass

import pandas as pd
import sqlalchemy as sa

from db.connection import reading, transaction
from db.drift import list_measures
from db.events import list_events
from db.forecasts import count_forecasts
from db.listings import count_by_status
from db.markets import all_markets, get_market
from db.models import Version, read_champion, read_versions
from db.reports import report_days
from db.searches import followed_searches, silent_searches
from db.snapshots import faults_by_day, last_snapshot_day, list_snapshots, read_findings
from db.trainings import read_training
from forecourt.display.phrases import count
from forecourt.drift.triggers import FIRST_PRICES
from forecourt.markets import MarketRow
from forecourt.system import clock
from forecourt.valuation.valuer import PROVISIONAL
from forecourt_app.answers.market import Market
from forecourt_app.answers.schedule import daily_schedule
from forecourt_app.upkeep.catching_up import catch_up_with_upgrade

# Files come when their user brings them, which may be weekly.
OLD_FILE_DAYS = 7
DAYS_SHOWN = 90
COLUMNS = (
    *("market", "currency", "unit", "today", "live", "missing", "gone", "searches"),
    *("model", "trained_through", "typical_error", "typical_basis", "mape", "made_up", "stale", "faults"),
    "silent",
)


@dataclass(frozen=True)
class Trouble:
    # What is wrong, and what to do.
    sentence: str
    is_urgent: bool = False


@dataclass(frozen=True)
class Health:
    """What is stored of how a market's sources and models have done."""

    last_day: dt.date | None
    # The exports `snapshots` and `drift` for the last DAYS_SHOWN, and what history's checks found on those
    # days.
    snapshots: pd.DataFrame
    measures: pd.DataFrame
    findings: list[str]
    versions: list[Version]
    events: pd.DataFrame
    # The day of the report that the last drift alarm left.
    drift_report: dt.date | None
    has_forecasts: bool


def health_of(market: Market) -> Health:
    with market.reading() as connection:
        row = market.row
        last_day = last_snapshot_day(connection, row)
        since = last_day - dt.timedelta(days=DAYS_SHOWN - 1) if last_day else dt.date.min
        return Health(
            last_day,
            list_snapshots(connection, row, since),
            list_measures(connection, row, since),
            read_findings(connection, row, since),
            read_versions(connection, row),
            list_events(connection, row),
            report_days(connection, row).get("drift"),
            bool(row.today and count_forecasts(connection, row)),
        )


def troubles_of(market: Market) -> list[Trouble]:
    """Why the market's answers are out of date, or soon will be."""
    with market.reading() as connection:
        return _troubles(connection, market.row)


def _troubles(connection: sa.Connection, market: MarketRow) -> list[Trouble]:
    troubles = (
        _of_searches(connection, market)
        if followed_searches(connection, market)
        else _of_files(connection, market)
    )
    training = read_training(connection, market)
    if training and not training.is_running:
        troubles.insert(0, Trouble(training.sentence, is_urgent=True))
    return troubles


def _of_files(connection: sa.Connection, market: MarketRow) -> list[Trouble]:
    troubles = [Trouble(old)] if (old := _why_old(market)) else []
    if len(list_events(connection, market)) and (unscheduled := daily_schedule().trouble):
        troubles.append(
            Trouble(f"The calendar's events start no retrain without the daily run. {unscheduled}")
        )
    return troubles


def _why_old(market: MarketRow) -> str | None:
    age = (clock.today() - market.today).days if market.today else 0
    if age <= OLD_FILE_DAYS or market.made_up:
        return None
    advice = "Import a newer file, or add a search to follow."
    return f"The newest listings are {count(age, 'day')} old, and so is every answer. {advice}"


def _of_searches(connection: sa.Connection, market: MarketRow) -> list[Trouble]:
    searches, unscheduled, troubles = followed_searches(connection, market), daily_schedule().trouble, []
    if ahead := market.why_ahead_of(clock.today()):
        troubles.append(Trouble(ahead, is_urgent=True))
    for url, since in sorted(silent_searches(connection, market).items()):
        advice = "`forecourt run` reads it now" + (
            "." if unscheduled else ", and Snapshots below says what went wrong."
        )
        silence = f"The data is stale: {url} has given nothing since {since.astimezone():%Y-%m-%d}."
        troubles.append(Trouble(f"{silence} {advice}", is_urgent=True))
    for stored in searches:
        if not unscheduled and (at := stored.retry_on(clock.today())):
            troubles.append(Trouble(f"{stored.search.url} was out of reach. The next try is at {at:%H:%M}."))
    champion = read_champion(connection, market)
    if champion and FIRST_PRICES in champion.triggers:
        troubles.append(Trouble(PROVISIONAL))
    if unscheduled and len(list_events(connection, market)):
        unscheduled += " Until then, the calendar's events start no retrain by themselves."
    return troubles + ([Trouble(unscheduled)] if unscheduled else [])


def market_states(name: str | None = None) -> pd.DataFrame:
    with transaction() as connection:
        names = [name] if name else [market.name for market in all_markets(connection)]
        names = [catch_up_with_upgrade(connection, name).name for name in names]
    with reading() as connection:
        states = pd.DataFrame(
            [_state(connection, get_market(connection, name)) for name in names], columns=COLUMNS
        )
    return states.astype({"stale": bool, "silent": bool})


def _state(connection: sa.Connection, market: MarketRow) -> dict[str, object]:
    champion = read_champion(connection, market)
    last_day = last_snapshot_day(connection, market) or dt.date.max
    faults = [fault.sentence for fault in faults_by_day(connection, market, since=last_day).get(last_day, [])]
    is_silent, old = bool(silent_searches(connection, market)), _why_old(market)
    training = read_training(connection, market)
    faults += filter(None, [None if is_silent else old, training.sentence if training else None])
    return {
        "market": market.name,
        "currency": market.currency,
        "unit": market.unit,
        "today": market.today,
        **count_by_status(connection, market),
        "searches": len(followed_searches(connection, market)),
        "model": market.champion,
        "trained_through": champion and champion.trained_through,
        "typical_error": champion and champion.typical.error,
        "typical_basis": champion and champion.typical.basis,
        "mape": champion and champion.errors.get("later_mape", champion.errors["mape"]),
        "made_up": market.made_up,
        "stale": is_silent or old is not None,
        "faults": " ".join(faults) or None,
        "silent": is_silent,
    }
