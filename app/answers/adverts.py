"""The car at an advert's address."""

from enum import Enum, auto

import pandas as pd
import sqlalchemy as sa

from db.crawls import SharedPacer
from db.lookups import find_listing
from db.markets import MarketRow
from db.searches import followed_searches
from forecourt.crawling.advert import advert_key, fetch_advert
from forecourt.errors import ForecourtError
from forecourt.listings.normalise import normalise
from forecourt.listings.record import to_frame
from forecourt.sources.urls import checked, host_of


class FetchPolicy(Enum):
    """Where an advert may come from. A web page must not send this machine's requests wherever it likes."""

    STORED = auto()
    FOLLOWED_HOSTS = auto()
    ANY_HOST = auto()


def advert_at(connection: sa.Connection, market: MarketRow, url: str, policy: FetchPolicy) -> pd.DataFrame:
    """The stored listing, or else the advert as fetched now."""
    url = checked(url)
    if len(stored := stored_advert(connection, market, url)):
        return stored
    source = _source_followed(connection, market, url)
    if source and policy == FetchPolicy.STORED:
        raise ForecourtError("A link from another site cannot have an advert fetched: ask for it again here.")
    if source is None and policy != FetchPolicy.ANY_HOST:
        raise ForecourtError(
            f"Market {market.name} neither has this advert nor follows its site: type the car in instead."
        )
    _, listing = fetch_advert(url, source, SharedPacer())
    if listing.price and listing.currency not in (None, market.currency):
        raise ForecourtError(
            f"The advert is priced in {listing.currency}, but market {market.name} is in {market.currency}."
        )
    return normalise(to_frame([listing]), market.currency, market.unit)


def stored_advert(connection: sa.Connection, market: MarketRow, url: str) -> pd.DataFrame:
    """One row or none."""
    url = checked(url)
    return find_listing(connection, market, url, *advert_key(url, _source_followed(connection, market, url)))


def _source_followed(connection: sa.Connection, market: MarketRow, url: str) -> str | None:
    followed = (stored.search for stored in followed_searches(connection, market))
    return next((search.source for search in followed if host_of(search.url) == host_of(url)), None)
