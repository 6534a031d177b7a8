"""The retrain that a market has begun and not finished, whichever process runs it."""

import datetime as dt
from dataclasses import dataclass

import sqlalchemy as sa

from db.connection import one_query
from db.markets import Lock, is_held
from db.tables import trainings
from forecourt.markets import MarketRow


@dataclass(frozen=True)
class Training:
    started_at: dt.datetime
    reason: str
    # What went wrong, if it has failed.
    failure: str | None
    is_running: bool

    @property
    def is_lost(self) -> bool:
        """Whether its process was killed, or its machine stopped."""
        return not self.is_running and self.failure is None

    @property
    def sentence(self) -> str:
        began = f"The retrain that began on {self.started_at.astimezone():%Y-%m-%d at %H:%M}"
        if self.is_running:
            return f"{began} is still running. Its reason: {self.reason}."
        if self.failure:
            return f"{began} failed. {self.failure}"
        return f"{began} was broken off, and stored nothing: use `forecourt retrain`."


def begin_training(connection: sa.Connection, market: MarketRow, reason: str) -> None:
    """Record that a retrain has begun. The caller holds Lock.RETRAIN, which shows that it is running."""
    end_training(connection, market)
    connection.execute(trainings.insert().values(market_id=market.id, reason=reason))


def end_training(connection: sa.Connection, market: MarketRow) -> None:
    connection.execute(trainings.delete().filter_by(market_id=market.id))


def note_failure(connection: sa.Connection, market: MarketRow, failure: str) -> None:
    connection.execute(trainings.update().filter_by(market_id=market.id).values(failure=failure))


def read_training(connection: sa.Connection, market: MarketRow) -> Training | None:
    query = sa.select(*trainings.c["started_at", "reason", "failure"]).filter_by(market_id=market.id)
    row = connection.execute(query).first()
    if row is None:
        return None
    is_running = row.failure is None and is_held(connection, Lock.RETRAIN, market.id)
    if row.failure is None and not is_running:
        # The lock is seen as it is now, and the row as of the transaction's start. It may have ended between.
        with one_query() as now:
            row = now.execute(query.filter_by(started_at=row.started_at)).first()
    return Training(row.started_at, row.reason, row.failure, is_running) if row else None
