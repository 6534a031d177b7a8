"""Each market's calendar."""

import pandas as pd
import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import insert

from db.bulk import copy_out
from db.tables import events
from forecourt.drift.calendar import Event
from forecourt.errors import ForecourtError
from forecourt.markets import MarketRow


def add_event(connection: sa.Connection, market: MarketRow, event: Event) -> None:
    added = insert(events).values(market_id=market.id, date=event.date, text=event.text, yearly=event.yearly)
    connection.execute(
        added.on_conflict_do_update(
            index_elements=["market_id", "date", "text"], set_={"yearly": event.yearly}
        )
    )


def list_events(connection: sa.Connection, market: MarketRow) -> pd.DataFrame:
    query = sa.select(events.c.id.label("number"), events.c.date, events.c.text, events.c.yearly)
    return copy_out(connection, query.filter_by(market_id=market.id).order_by(events.c.date, events.c.id))


def read_events(connection: sa.Connection, market: MarketRow) -> list[Event]:
    return [
        Event(row.date.date(), row.text, row.yearly) for row in list_events(connection, market).itertuples()
    ]


def remove_event(connection: sa.Connection, market: MarketRow, number: int) -> None:
    if number not in set(list_events(connection, market)["number"]):
        raise ForecourtError(f"Market {market.name} has no event {number}: see `forecourt list events`.")
    connection.execute(events.delete().filter_by(id=number))
