"""Starting and listing watches."""

import pandas as pd
import sqlalchemy as sa

from app.answers import wording
from db.listings import read_in_order
from db.markets import MarketRow, lock_for_writing
from db.watches import Watch, add_watch, read_marks, read_news, read_watches, remove_watch
from forecourt.display.phrases import car_name
from forecourt.system.notifications import targets
from forecourt.valuation.filters import CarFilter

COLUMNS = ("number", "watching", "cars", "since", "site", "id")
NO_TARGET = "No digest is sent until FORECOURT_NOTIFY holds an Apprise URL, such as mailto:// or ntfy://."


def find_watch(connection: sa.Connection, market: MarketRow, what: CarFilter | int) -> Watch | None:
    return next((w for w in read_watches(connection, market) if what in (w.filter, w.listing)), None)


def start_watch(connection: sa.Connection, market: MarketRow, what: CarFilter | int) -> Watch:
    """On a filter, or on a stored `listing` number. Starting it twice changes nothing."""
    market = lock_for_writing(connection, market.name)
    market.require_today()
    return find_watch(connection, market, what) or add_watch(connection, market, what)


def stop_watch(connection: sa.Connection, market: MarketRow, number: int) -> None:
    remove_watch(connection, lock_for_writing(connection, market.name), number)


def list_watches(connection: sa.Connection, market: MarketRow) -> pd.DataFrame:
    watches, rows = read_watches(connection, market), []
    adverts = read_in_order(connection, market, [watch.listing for watch in watches if watch.listing])
    for watch in watches:
        cars = (~read_marks(connection, watch)["gone"]).sum()
        row = {"number": watch.number, "cars": cars, "since": watch.added_at.astimezone().date()}
        if watch.filter:
            row |= {"watching": wording.wanted(watch.filter, market), "filter": watch.filter.stated()}
        elif watch.listing in adverts.index:
            car = adverts.loc[watch.listing]
            row |= {"watching": car_name(car), "site": car["site"], "id": car["id"]}
        rows.append({"watching": "A listing that is no longer stored"} | row)
    return pd.DataFrame(rows, columns=[*COLUMNS, "filter"])


def waiting_news(connection: sa.Connection, market: MarketRow) -> pd.DataFrame:
    """What a digest would say now. Looking does not count as being told."""
    return read_news(connection, market)[0]


def delivery_notes() -> list[str]:
    return [] if targets() else [NO_TARGET]
