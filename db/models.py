"""Model versions: storing, promoting, rolling back and pruning them."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd
import sqlalchemy as sa

from db.bulk import read_bytes
from db.markets import update_market
from db.tables import models
from forecourt.errors import ForecourtError
from forecourt.markets import MarketRow
from forecourt.pricing.accuracy import BASES, CHAMPION, TypicalError

# The champion, and those that a rollback may return to. Older versions keep only their row.
KEPT_VERSIONS = 4
_HEAVY = ("price_model", "hazard_model", "reference")
_ERRORS = ("cars", "mape", "median_ape", "median_bias", "coverage")


@dataclass(frozen=True)
class Version:
    """A row of `models`, without the models themselves."""

    version: int
    trained_through: dt.date
    trained_at: dt.datetime
    reason: str
    triggers: Sequence[str]
    promoted: bool
    rolled_back: bool
    outdated: bool
    decision: str
    method: str
    errors: dict[str, float]
    pruned: bool

    @property
    def typical(self) -> TypicalError:
        return TypicalError.of(self.errors)


def read_versions(connection: sa.Connection, market: MarketRow) -> list[Version]:
    """Oldest first."""
    light = (column for column in models.c if column.name in Version.__annotations__)
    query = sa.select(*light, models.c.price_model.is_(None).label("pruned")).filter_by(market_id=market.id)
    return [Version(**row) for row in connection.execute(query.order_by(models.c.version)).mappings()]


def read_champion(connection: sa.Connection, market: MarketRow) -> Version | None:
    return next((v for v in read_versions(connection, market) if v.version == market.champion), None)


def list_versions(connection: sa.Connection, market: MarketRow) -> pd.DataFrame:
    rows = [
        {name: getattr(version, name) for name in ("version", "trained_through", "reason", "promoted")}
        | {"champion": version.version == market.champion}
        | {
            f"typical_{name}": getattr(version.typical, name)
            for name in ("error", "coverage", "cars", "basis")
        }
        | {"champion_error": version.typical.champion_error}
        | dict.fromkeys(prefix + name for prefix in reversed(BASES) for name in _ERRORS)
        | {name: figure for name, figure in version.errors.items() if not name.startswith(CHAMPION)}
        | {name: getattr(version, name) for name in ("method", "decision", "rolled_back", "pruned")}
        for version in read_versions(connection, market)
    ]
    columns = None if rows else ["version", "trained_through", "reason", "promoted", "champion", *_ERRORS]
    return pd.DataFrame(rows, columns=columns)


def read_part(connection: sa.Connection, market: MarketRow, part: str) -> bytes:
    """The champion's `price_model`, `hazard_model` or `reference`."""
    query = sa.select(models.c[part]).filter_by(market_id=market.id, version=market.champion)
    return read_bytes(connection, query)


def add_version(connection: sa.Connection, market: MarketRow, **row: object) -> int:
    """Store a new model version and return its number. The caller holds the write lock."""
    version = max((stored.version for stored in read_versions(connection, market)), default=0) + 1
    connection.execute(models.insert().values(market_id=market.id, version=version, **row))
    return version


def promote(connection: sa.Connection, market: MarketRow, version: int) -> MarketRow:
    standing = [v.version for v in read_versions(connection, market) if v.promoted and not v.rolled_back]
    old = models.c.version.not_in(standing[-KEPT_VERSIONS:]) & models.c.price_model.is_not(None)
    connection.execute(
        models.update().filter_by(market_id=market.id).where(old).values(dict.fromkeys(_HEAVY))
    )
    return update_market(connection, market, champion=version)


def renew_odds(connection: sa.Connection, market: MarketRow, hazard_model: bytes) -> None:
    champion = models.update().filter_by(market_id=market.id, version=market.champion)
    connection.execute(champion.values(hazard_model=hazard_model, trained_at=sa.func.now()))


def roll_back(connection: sa.Connection, market: MarketRow) -> MarketRow:
    """Return to the champion before this one, and hold it until a person retrains."""
    earlier = [
        version.version
        for version in read_versions(connection, market)
        if version.version < (market.champion or 0)
        and not (version.pruned or version.rolled_back or version.outdated)
    ]
    if not earlier:
        raise ForecourtError(
            f"Market {market.name} keeps no earlier model to return to: see `forecourt models`."
        )
    undone = models.update().filter_by(market_id=market.id, version=market.champion)
    connection.execute(undone.values(rolled_back=True))
    return update_market(connection, market, champion=earlier[-1], held=True)
