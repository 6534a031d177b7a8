"""The car at an advert's address, or in a pasted advert."""

from enum import Enum, auto

import sqlalchemy as sa

from db.crawls import SharedPacer
from db.lookups import find_listing
from db.searches import followed_searches
from forecourt.crawling.advert import advert_key, fetch_advert
from forecourt.crawling.search import Search
from forecourt.errors import ForecourtError
from forecourt.history.advert import Advert
from forecourt.listings.arrays import known_values
from forecourt.listings.car import Facts
from forecourt.listings.normalise import normalised_columns
from forecourt.listings.record import Listing, to_frame
from forecourt.markets import MarketRow
from forecourt.sources.document import Document
from forecourt.sources.registry import read_pasted_advert
from forecourt.sources.urls import checked, host_of

_TYPED = (
    *("make", "model", "trim", "year", "mileage", "price", "fuel", "gearbox", "body", "drive"),
    *("engine_cc", "power_hp", "flags", "month", "colour", "condition"),
)


class FetchPolicy(Enum):
    """Where an advert may come from. A web page must not send this machine's requests wherever it likes."""

    # Nothing is fetched: the advert must be stored already.
    STORED = auto()
    # Hosts on the public internet. A private host is allowed only if the market follows a search there that
    # is not itself limited to public hosts.
    PUBLIC_HOSTS = auto()
    ANY_HOST = auto()


def advert_at(connection: sa.Connection, market: MarketRow, url: str, policy: FetchPolicy) -> Facts:
    """Return the facts of the advert at an address. It is fetched only if it is not stored."""
    url = checked(url)
    if stored := stored_advert(connection, market, url):
        return stated_by(stored)
    if policy == FetchPolicy.STORED:
        raise ForecourtError("A link from another site cannot have an advert fetched: ask for it again here.")
    followed = _search_followed(connection, market, url)
    public_only = policy == FetchPolicy.PUBLIC_HOSTS and (followed is None or followed.public_only)
    _, listing = fetch_advert(url, followed.source if followed else None, SharedPacer(), public_only)
    return _in_market(listing, market)


def stated_by(advert: Advert) -> Facts:
    """Return an advert's stated facts, and its site, since another site may have an advert of the same id."""
    return {**advert.described().stated, "site": advert["site"]}


def as_typed(pasted: Document, market: MarketRow) -> dict[str, str]:
    """What a pasted advert says of its car, as a person would type it."""
    page = read_pasted_advert(pasted)
    page.require_currency(market.currency)
    car = _in_market(page.listings[0], market)
    stated = {name: car[name] for name in _TYPED if name in car}
    return {name: value if isinstance(value, str) else f"{value:.0f}" for name, value in stated.items()}


def _in_market(listing: Listing, market: MarketRow) -> Facts:
    if listing.price and listing.currency not in (None, market.currency):
        raise ForecourtError(
            f"The advert is priced in {listing.currency}, but market {market.name} is in {market.currency}."
        )
    return known_values(normalised_columns(to_frame([listing]), market.currency, market.unit))[0]


def stored_advert(connection: sa.Connection, market: MarketRow, url: str) -> Advert | None:
    url = checked(url)
    followed = _search_followed(connection, market, url)
    return find_listing(connection, market, url, *advert_key(url, followed.source if followed else None))


def _search_followed(connection: sa.Connection, market: MarketRow, url: str) -> Search | None:
    followed = (stored.search for stored in followed_searches(connection, market))
    return next((search for search in followed if host_of(search.url) == host_of(url)), None)
