"""The listings that one search or one import has given, with their verdicts."""

import pandas as pd
import sqlalchemy as sa

from db.bulk import among
from db.filtering import BEST_FIRST, matches, offered_listings
from db.listings import Condition, is_named, rated_listings, read_rated
from db.tables import listings, ratings, sightings, snapshots
from forecourt.markets import MarketRow
from forecourt.pricing.rating import Rating
from forecourt.valuation.filters import CarFilter

_HAS_VERDICT = sa.func.coalesce(ratings.c.rating.in_([rating.value for rating in Rating]), False)
# A price that is too good to be true does not lead the list.
_CHEAPEST_FIRST = (
    ~_HAS_VERDICT,
    ratings.c.rating == Rating.SUSPICIOUSLY_LOW.value,
    listings.c.price / ratings.c.fair_price,
    listings.c.listing,
)


def read_by_verdict(
    connection: sa.Connection,
    market: MarketRow,
    search: int | None,
    imported: int | None,
    wanted: CarFilter,
    skip: int,
    limit: int,
) -> tuple[pd.DataFrame, int, int]:
    """Read one page of a search's or an import's listings, the best value first.

    Also returns how many there are in all, and how many have a verdict. With neither `search` nor `imported`,
    it reads all the listings on offer.
    """
    if market.today and not (search or imported):
        query = offered_listings(market, wanted).order_by(*BEST_FIRST)
    else:
        is_given = _is_given(connection, market, search, imported)
        query = rated_listings(market).where(is_given, matches(wanted)).order_by(*_CHEAPEST_FIRST)
    counts = query.order_by(None).with_only_columns(sa.func.count(), sa.func.count().filter(_HAS_VERDICT))
    total, rated = connection.execute(counts).one()
    return read_rated(connection, query.offset(skip).limit(limit)), total, rated


def _is_given(
    connection: sa.Connection, market: MarketRow, search: int | None, imported: int | None
) -> Condition:
    """Build the condition for the listings that the search or import showed on its newest day.

    Its earlier days are left out, since many of their cars have gone.
    """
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
