"""Each rated day's price level and conformal quantiles."""

import pandas as pd
import sqlalchemy as sa

from db.bulk import copy_out
from db.tables import margins
from forecourt.dictionary import table_named
from forecourt.markets import MarketRow
from forecourt.pricing.calibration import EDGES, Calibration


def store_margins(connection: sa.Connection, market: MarketRow, calibration: Calibration) -> None:
    """The champion's. A day that is rated again keeps only its last."""
    key = {"market_id": market.id, "version": market.champion, "date": calibration.day}
    quantiles = {f"q{100 * share:02.0f}": calibration.quantiles[edge] for edge, share in EDGES.items()}
    figures = {"level": calibration.level, "stretch": calibration.stretch, "cars": calibration.cars}
    connection.execute(margins.delete().filter_by(**key))
    # Any later day has been removed from the market.
    connection.execute(
        margins.delete().filter_by(market_id=market.id).where(margins.c.date > calibration.day)
    )
    connection.execute(margins.insert().values(key | quantiles | figures))


def list_margins(connection: sa.Connection, market: MarketRow) -> pd.DataFrame:
    query = sa.select(*margins.c[*table_named("margins").columns]).filter_by(market_id=market.id)
    return copy_out(connection, query.order_by(margins.c.date, margins.c.version))
