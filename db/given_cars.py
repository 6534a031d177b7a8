"""The listings that one search or one import has given, with their verdicts."""

import pandas as pd
import sqlalchemy as sa

from db.bulk import among
from db.listings import Condition, is_named, rated_listings, read_rated
from db.tables import listings, ratings, sightings, snapshots
from forecourt.history.record import Status
from forecourt.markets import MarketRow
from forecourt.pricing.rating import Rating

_HAS_VERDICT = sa.func.coalesce(ratings.c.rating.in_([rating.value for rating in Rating]), False)


def read_by_verdict(
    connection: sa.Connection,
    market: MarketRow,
    search: int | None,
    imported: int | None,
    skip: int,
    limit: int,
) -> tuple[pd.DataFrame, int, int]:
    """Some rows, the count of all, and of those with a verdict. With neither number, of all live listings."""
    query = rated_listings(market).where(_is_given(connection, market, search, imported))
    total, rated = connection.execute(
        query.with_only_columns(sa.func.count(), sa.func.count().filter(_HAS_VERDICT))
    ).one()
    # A price that is too good to be true does not lead the list.
    order = (
        ~_HAS_VERDICT,
        ratings.c.rating == Rating.SUSPICIOUSLY_LOW.value,
        listings.c.price / ratings.c.fair_price,
        listings.c.listing,
    )
    return read_rated(connection, query.order_by(*order).offset(skip).limit(limit)), total, rated


def _is_given(
    connection: sa.Connection, market: MarketRow, search: int | None, imported: int | None
) -> Condition:
    """By its newest day, since a search or a folder of files has long let go of its first cars."""
    if not (search or imported):
        return (listings.c.status == Status.LIVE.value) & ~listings.c.is_double
    own = (snapshots.c.market_id == market.id) & (
        snapshots.c.search_id == search if search else snapshots.c.import_id == imported
    )
    newest = (
        sa.select(sa.func.max(snapshots.c.day))
        .where(own, snapshots.c.rows > 0)
        .correlate(None)
        .scalar_subquery()
    )
    shown = sa.select(snapshots.c.id).where(own, snapshots.c.day == newest)
    names = connection.scalars(sa.select(sightings.c.listing).where(sightings.c.snapshot_id.in_(shown))).all()
    numbers = sa.select(listings.c.listing).filter_by(market_id=market.id).where(is_named(names))
    return among(listings.c.listing, connection.scalars(numbers).all())
