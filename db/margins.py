"""Each rated day's price level and conformal quantiles."""

import pandas as pd
import sqlalchemy as sa

from db.bulk import copy_out
from db.tables import margins
from forecourt.dictionary import table_named
from forecourt.markets import MarketRow
from forecourt.pricing.calibration import EDGES, Calibration


def store_margins(connection: sa.Connection, market: MarketRow, calibration: Calibration) -> None:
    """Store the champion's margins for a day, replacing any from an earlier rating of that day."""
    key = {"market_id": market.id, "version": market.champion, "date": calibration.day}
    quantiles = {f"q{100 * share:02.0f}": calibration.quantiles[edge] for edge, share in EDGES.items()}
    figures = {"level": calibration.level, "stretch": calibration.stretch, "cars": calibration.cars}
    connection.execute(margins.delete().filter_by(**key))
    # Margins of a later day can only be left over from snapshots that have since been removed.
    connection.execute(
        margins.delete().filter_by(market_id=market.id).where(margins.c.date > calibration.day)
    )
    connection.execute(margins.insert().values(key | quantiles | figures))


def list_margins(connection: sa.Connection, market: MarketRow) -> pd.DataFrame:
    query = sa.select(*margins.c[*table_named("margins").columns]).filter_by(market_id=market.id)
    return copy_out(connection, query.order_by(margins.c.date, margins.c.version))
