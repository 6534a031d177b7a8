"""The listings that a buyer's filter means, and the values that it can choose from."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import pandas as pd
import sqlalchemy as sa

from db.bulk import copy_out
from db.listings import Condition, is_in_stock, rated_listings, read_in_order, read_rated
from db.tables import IS_OPEN, deals, listings, ratings
from forecourt.history.record import Status
from forecourt.listings.catalogue import Catalogue, count_names, spellings
from forecourt.listings.families import Name
from forecourt.listings.names import name_key
from forecourt.listings.versions import (
    ALSO_CALLED,
    SAME_FIGURE,
    listed_words,
    read_version,
    sporting_word,
    version_words,
)
from forecourt.markets import MarketRow
from forecourt.pricing.rating import Rating
from forecourt.valuation.deals import GOOD_RATINGS
from forecourt.valuation.filters import BOUNDED, WORDS, CarFilter

# The order of `offered_listings` in which the deals come first, and then the others by value.
BEST_FIRST = (
    ratings.c.score.is_(None),
    ratings.c.rating == Rating.SUSPICIOUSLY_LOW.value,
    deals.c.merit.desc().nulls_last(),
    ratings.c.score.desc(),
    listings.c.listing,
)


def matches(wanted: CarFilter, table: sa.Table = listings) -> Condition:
    conditions = [table.c[name] == word for name in WORDS if (word := getattr(wanted, name))]
    if wanted.make or wanted.model:
        conditions.append(sa.or_(*(_is_named(name, table) for name in wanted.names)))
    if wanted.location or wanted.near:
        assert wanted.area, "The filter has not been through `with_area`."
        locations = sa.literal(list(wanted.area.locations), sa.ARRAY(sa.Text))
        conditions.append(table.c.location == sa.any_(locations))
    for name in BOUNDED:
        least, most = wanted.bounds(name)
        conditions += [] if least is None else [table.c[name] >= least]
        conditions += [] if most is None else [table.c[name] <= most]
    return sa.and_(sa.true(), *conditions)


def _is_named(name: Name, table: sa.Table) -> Condition:
    """Build the condition for listings of a model family, and of its version if one is named.

    A listing has the version if its own text contains it as written. It also does if it has the facts that
    the version implies, such as the engine size, and contains the remaining words.
    """
    make, family, key = name_key(name.make), name_key(name.family), table.c.model_key
    if make and family:
        of_family = key == f"{make}/{family}"
    else:
        of_family = key.startswith(f"{make}/") if make else key.endswith(f"/{family}")
    if not version_words(name.version):
        return of_family
    facts, rest = read_version(name.make, name.version)
    told = [
        # An advert that names no version is not ruled out by a fact that it leaves unknown.
        _has_fact(table.c[fact], value) | (table.c[fact].is_(None) & table.c.version.is_(None))
        for fact, value in facts.items()
    ]
    said, *words = (table.c.version.regexp_match(_whole_words(text)) for text in (name.version, *rest))
    return of_family & (said | sa.and_(*told, *words) if told or words else said)


def _has_fact(column: sa.ColumnElement, value: str | float) -> Condition:
    if isinstance(value, str):
        return column.in_([value, *ALSO_CALLED.get(value, ())])
    return column.between(value / SAME_FIGURE, value * SAME_FIGURE)


def _whole_words(text: str) -> str:
    """Build a regular expression that finds the text as whole words.

    A letter may touch a figure, as in '320d'. But '1.6' is not in '16V', nor 'R' in 'R-Line'.
    """
    words = version_words(text)
    spelt = (word.replace(".", "[.,] ?") if word[0].isdigit() else _in_any_spelling(word) for word in words)
    before = "(?<![0-9])(?<![0-9][.,])" if words[0][0].isdigit() else "(?<![A-Za-z])"
    after = "(?![.,]?[0-9])" if words[-1][-1].isdigit() else "(?![A-Za-z])"
    if sporting_word(words[-1]):
        after += f"(?![ -]*({'|'.join(map(_in_any_spelling, listed_words('looks')))})(?![A-Za-z]))"
    return before + "[ .,/()-]*".join(spelt) + after


def _in_any_spelling(name: str) -> str:
    """A pattern that heeds neither case nor accents. The database's own letter case may know only ASCII."""
    letters = (
        "".join({letter, letter.lower(), letter.upper()[0], *_latin_letters().get(name_key(letter), [])})
        for letter in name
        if letter.isalnum()
    )
    return "[ .'’-]*".join(f"[{forms}]" for forms in letters)


@cache
def _latin_letters() -> dict[str, list[str]]:
    forms = defaultdict(list)
    for letter in filter(str.isalpha, map(chr, range(0x250))):
        forms[name_key(letter)].append(letter)
    return forms


def is_offered(market: MarketRow, wanted: CarFilter) -> Condition:
    """In stock, plausible and wanted."""
    return is_in_stock(market) & listings.c.excluded.is_(None) & matches(wanted)


def any_matches(connection: sa.Connection, market: MarketRow, wanted: CarFilter) -> bool:
    """Among all stored listings, gone or not."""
    return bool(
        connection.scalar(sa.exists().where(listings.c.market_id == market.id, matches(wanted)).select())
    )


def best_offered(
    connection: sa.Connection, market: MarketRow, wanted: CarFilter, limit: int | None
) -> tuple[pd.DataFrame, int]:
    """The rated listings on offer, the deals first and then by value; and how many match."""
    query = offered_listings(market, wanted)
    total = connection.execute(query.with_only_columns(sa.func.count())).scalar_one()
    return read_rated(connection, query.order_by(*BEST_FIRST).limit(limit)), total


def read_offered(
    connection: sa.Connection, market: MarketRow, wanted: CarFilter, names: Sequence[str]
) -> pd.DataFrame:
    """Some columns of the listings on offer: their own, their ratings', or the `merit` of a sound deal."""
    columns = {**deals.c, **ratings.c, **listings.c}
    query = offered_listings(market, wanted).with_only_columns(
        *(columns[name] for name in ("listing", *names))
    )
    return copy_out(connection, query, "listing")


def price_span(
    connection: sa.Connection, market: MarketRow, wanted: CarFilter
) -> tuple[float | None, float | None]:
    """Of the listings on offer: the lowest price, whatever the filter's limit; and the highest within it."""
    price, most = listings.c.price, wanted.max_price
    query = sa.select(
        sa.func.min(price), sa.func.max(price).filter(sa.true() if most is None else price <= most)
    )
    offered = is_offered(market, replace(wanted, max_price=None)) & listings.c.family.is_not(None)
    cheapest, dearest = connection.execute(query.filter_by(market_id=market.id).where(offered)).one()
    return cheapest, dearest


def offered_listings(market: MarketRow, wanted: CarFilter) -> sa.Select:
    """Build a query for the wanted listings on offer, with their ratings and any good deal's row."""
    its_deal = (deals.c.market_id == listings.c.market_id) & (deals.c.listing == listings.c.listing)
    is_sound = deals.c.rating.in_(GOOD_RATINGS)
    return rated_listings(market).outerjoin(deals, its_deal & is_sound).where(is_offered(market, wanted))


def page_of_listings(
    connection: sa.Connection,
    market: MarketRow,
    wanted: CarFilter,
    status: Status | None,
    skip: int,
    limit: int,
) -> tuple[pd.DataFrame, int]:
    """Rated listings in a fixed order, and how many match."""
    query = sa.select(listings.c.listing).filter_by(market_id=market.id).where(matches(wanted))
    query = query.where(listings.c.status == status.value) if status else query
    total = connection.execute(query.with_only_columns(sa.func.count())).scalar_one()
    numbers = connection.scalars(query.order_by(listings.c.listing).offset(skip).limit(limit)).all()
    return read_in_order(connection, market, list(numbers)), total


def count_values(
    connection: sa.Connection,
    market: MarketRow,
    groups: Sequence[Sequence[str]],
    model_key: str | None = None,
) -> list[pd.DataFrame]:
    """For each group of columns: the values that usable open listings have, the commonest first, with `cars`.

    One scan serves all the groups, which must share no column. A group's last column must be stated.
    """
    columns, cars = [listings.c[name] for group in groups for name in group], sa.func.count().label("cars")
    sets = sa.func.grouping_sets(*(sa.tuple_(*(listings.c[name] for name in group)) for group in groups))
    query = sa.select(*columns, cars).filter_by(market_id=market.id, excluded=None).where(IS_OPEN)
    query = query if model_key is None else query.filter_by(model_key=model_key)
    counts = copy_out(connection, query.group_by(sets).order_by(cars.desc(), *columns))
    return [counts[[*group, "cars"]].dropna(subset=group[-1]) for group in groups]


def read_catalogue(connection: sa.Connection, market: MarketRow) -> Catalogue:
    [models] = count_values(connection, market, [["make", "model", "family"]])
    return Catalogue(spellings(count_names(models)))
