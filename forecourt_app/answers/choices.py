"""What a form can offer: the names and details that a market's cars really have."""

from dataclasses import dataclass

import sqlalchemy as sa

from db.filtering import count_values
from db.snapshots import record_key
from forecourt.listings.catalogue import count_names, spellings
from forecourt.listings.families import read_name
from forecourt.listings.names import model_key, name_key
from forecourt.listings.record import PANELS
from forecourt.listings.vocabulary import read_make
from forecourt.markets import MarketRow
from forecourt_app.answers.market import Market

LISTED = ("fuel", "gearbox", "body", "drive", "colour", "seller", "location")
OTHERS = ("trim", "engine_cc", "power_hp", "heavy_damage", *PANELS)
# A longer list is no help in a form.
MOST_OFFERED = 200


@dataclass(frozen=True)
class Choices:
    # Each make's models.
    names: dict[str, list[str]]
    # For each of LISTED that the market's adverts state, its values.
    words: dict[str, list[str]]
    # Which of OTHERS they state.
    stated: frozenset[str]

    @property
    def makes(self) -> list[str]:
        return sorted(filter(None, self.names), key=name_key)

    def models(self, make: str) -> list[str]:
        key = name_key(read_make(make) or make)
        return next((sorted(m, key=name_key) for name, m in self.names.items() if name_key(name) == key), [])


_known: dict[int, tuple[object, Choices]] = {}


def choices_in(market: Market) -> Choices:
    with market.reading() as connection:
        number, key = market.row.id, record_key(connection, market.row)
        if number not in _known or _known[number][0] != key:
            _known[number] = key, _read_choices(connection, market.row)
    return _known[number][1]


def trims_of(market: Market, make: str, model: str) -> list[str]:
    """The commonest first."""
    name = read_name(make, model)
    with market.reading() as connection:
        [trims] = count_values(connection, market.row, [["trim"]], model_key(name.make, name.family))
    return trims["trim"].head(MOST_OFFERED).tolist()


def _read_choices(connection: sa.Connection, market: MarketRow) -> Choices:
    fields = (*LISTED, *OTHERS)
    models, *counts = count_values(
        connection, market, [["make", "model", "family"], *([name] for name in fields)]
    )
    stated = {name: found[name] for name, found in zip(fields, counts, strict=True) if len(found)}
    return Choices(
        spellings(count_names(models)),
        {name: sorted(stated[name].head(MOST_OFFERED), key=name_key) for name in LISTED if name in stated},
        frozenset(stated.keys() - LISTED),
    )
