"""Which market a search or an import goes into, and its currency and unit if it is new."""

from dataclasses import dataclass, replace
from typing import Any

from babel.numbers import is_currency

from db.connection import reading
from db.imports import read_conventions
from db.markets import find_market, get_market
from forecourt.errors import ForecourtError
from forecourt.listings.record import Unit
from forecourt.markets import MarketRow
from forecourt.sources.files.options import ImportOptions
from forecourt.system import clock

# Everywhere else, cars count kilometres.
MAY_USE_MILES = ("GBP", "USD")


@dataclass(frozen=True)
class Destination:
    name: str
    currency: str
    unit: Unit
    # None if the market has not been made yet.
    market: MarketRow | None

    def import_options(self, **chosen: Any) -> ImportOptions:
        """Return the options for reading files: what the user has `chosen`, and what the market remembers."""
        options = ImportOptions(self.currency, self.unit, today=clock.today(), **chosen)
        if self.market is None:
            return options
        with reading() as connection:
            conventions = read_conventions(connection, self.market)
        return replace(options, remembered_mapping=self.market.column_map, remembered_conventions=conventions)


def existing_market(name: str | None) -> MarketRow | None:
    with reading() as connection:
        return find_market(connection, name) if name else get_market(connection, None)


def destination(name: str | None, currency: str | None, unit: Unit | None) -> Destination:
    market, currency = existing_market(name), currency.strip().upper() if currency else None
    if market:
        if currency and currency != market.currency:
            raise ForecourtError(
                f"Market {market.name} is in {market.currency}, and currencies are never mixed: "
                f"use another --market for {currency}."
            )
        return Destination(market.name, market.currency, market.unit, market)
    if not currency or not is_currency(currency):
        raise ForecourtError(f"Market {name} is new: give its --currency as a code such as EUR, GBP or TRY.")
    if unit is None and currency in MAY_USE_MILES:
        raise ForecourtError(f"Market {name} is new: say whether its mileages are --unit km or --unit mi.")
    return Destination(str(name), currency, unit or "km", None)
