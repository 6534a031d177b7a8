"""A market as a record, and choosing one by its name."""

import datetime as dt
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from forecourt.errors import ForecourtError, NoModelYet, UnknownMarket
from forecourt.listings.record import Unit

LONGEST_NAME = 60


@dataclass(frozen=True)
class MarketRow:
    id: int
    name: str
    currency: str
    unit: Unit
    column_map: Mapping[str, str]
    made_up: bool
    # The date of the newest listings, or None if there are none.
    today: dt.date | None
    # The version of the model in use.
    champion: int | None
    # After a rollback, only a retrain by hand may replace the champion.
    held: bool
    # Set by a migration: the next question must derive and rate the listings again.
    ratings_due: bool

    @property
    def title(self) -> str:
        return f"Market {self.name} (made-up data)" if self.made_up else f"Market {self.name}"

    def why_ahead_of(self, day: dt.date) -> str | None:
        """Return a warning if the newest listings are dated after `day`, as a wrong clock leaves them."""
        if self.made_up or not self.today or self.today <= day:
            return None
        return (
            f"The newest listings of {self.name} are dated {self.today}, which is yet to come, so that day's "
            f"crawl will be skipped. If the clock was wrong, run `forecourt remove day {self.today}`."
        )

    def require_today(self) -> dt.date:
        if self.today is None:
            raise ForecourtError(
                f"Market {self.name} has no listings yet: use `forecourt run` or `forecourt import` first."
            )
        return self.today

    def require_champion(self) -> int:
        self.require_today()
        if self.champion is None:
            raise NoModelYet(
                f"Market {self.name} has no model yet: use `forecourt retrain --market {self.name}`."
            )
        return self.champion


def market_named(markets: Sequence[MarketRow], name: str) -> MarketRow | None:
    return next((market for market in markets if market.name.lower() == name.lower()), None)


def pick_market(markets: Sequence[MarketRow], name: str | None) -> MarketRow:
    """The named market or, with no name, the only one."""
    if name is not None and (market := market_named(markets, name)):
        return market
    if name is None and len(markets) == 1:
        return markets[0]
    if not markets:
        missing = "There is no market yet" if name is None else f"There is no market named {name!r}"
        raise UnknownMarket(f"{missing}: start one with `forecourt add` or `forecourt import`.")
    problem = "There are several markets" if name is None else f"There is no market named {name!r}"
    names = ", ".join(market.name for market in markets)
    raise UnknownMarket(f"{problem}: name the market (--market) as one of {names}.")
