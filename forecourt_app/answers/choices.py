"""What a form can offer: the names and details that a market's cars really have."""

from collections.abc import Hashable
from dataclasses import dataclass
from threading import Lock

import sqlalchemy as sa
from cachetools import LRUCache, cached

from db.filtering import count_values
from db.snapshots import record_key
from forecourt.listings.catalogue import count_names, spellings
from forecourt.listings.families import read_name
from forecourt.listings.names import model_key, name_key
from forecourt.listings.record import PANELS
from forecourt.listings.vocabulary import read_make
from forecourt.markets import MarketRow
from forecourt_app.answers.market import Market

LISTED_FIELDS = ("fuel", "gearbox", "body", "drive", "colour", "seller", "location")
OTHER_FIELDS = ("trim", "engine_cc", "power_hp", "heavy_damage", *PANELS)
# A longer list is no help in a form.
MOST_OFFERED = 200
# Counting the values of a large market takes longer than the rest of its page, so they stay in memory.
MARKETS_KEPT, MODELS_KEPT = 20, 1_000


@dataclass(frozen=True)
class Choices:
    # Each make's models.
    names: dict[str, list[str]]
    # The values of each of LISTED_FIELDS that the market's adverts state.
    words: dict[str, list[str]]
    # Those of OTHER_FIELDS that any advert states.
    stated: frozenset[str]

    @property
    def makes(self) -> list[str]:
        return sorted(filter(None, self.names), key=name_key)

    def models(self, make: str) -> list[str]:
        key = name_key(read_make(make) or make)
        return next((sorted(m, key=name_key) for name, m in self.names.items() if name_key(name) == key), [])


def choices_in(market: Market) -> Choices:
    with market.reading() as connection:
        return _read_choices(connection, market.row)


def trims_of(market: Market, make: str, model: str) -> list[str]:
    """Return a model's trims, the commonest first."""
    name = read_name(make, model)
    with market.reading() as connection:
        return _read_trims(connection, market.row, model_key(name.make, name.family))


def _until_listings_change(connection: sa.Connection, market: MarketRow, *asked: str) -> Hashable:
    """Return a cache key that changes whenever the market's listings do."""
    return market.id, record_key(connection, market), *asked


@cached(LRUCache(MODELS_KEPT), key=_until_listings_change, lock=Lock())
def _read_trims(connection: sa.Connection, market: MarketRow, of_model: str) -> list[str]:
    [trims] = count_values(connection, market, [["trim"]], of_model)
    return trims["trim"].head(MOST_OFFERED).tolist()


@cached(LRUCache(MARKETS_KEPT), key=_until_listings_change, lock=Lock())
def _read_choices(connection: sa.Connection, market: MarketRow) -> Choices:
    fields = (*LISTED_FIELDS, *OTHER_FIELDS)
    models, *counts = count_values(
        connection, market, [["make", "model", "family"], *([name] for name in fields)]
    )
    stated = {name: found[name] for name, found in zip(fields, counts, strict=True) if len(found)}
    return Choices(
        spellings(count_names(models)),
        {
            name: sorted(stated[name].head(MOST_OFFERED), key=name_key)
            for name in LISTED_FIELDS
            if name in stated
        },
        frozenset(stated.keys() - LISTED_FIELDS),
    )
