"""Each listing's asking price and fair price as they stood on a past day."""

import numpy as np
import pandas as pd

from forecourt.history.record import History
from forecourt.liquidity.days import dates_of, day_keys, day_numbers
from forecourt.liquidity.spells import is_arrival

# The median of this many new adverts gives the level to about 1%. A level spans whole weeks, since
# dealers post on weekdays and private sellers at weekends.
CARS_PER_LEVEL = 250


class PastPrices:
    """Looks up prices by listing and day.

    `fair` holds each listing's out-of-fold fair price today. `rows` are positions in `history.listings`.
    """

    def __init__(self, history: History, fair: pd.Series | None = None) -> None:
        listings, fair = history.listings, pd.Series(dtype=float) if fair is None else fair
        self._fair = fair.reindex(listings.index).where(lambda price: price > 0).to_numpy(float)
        self._level_days, self._levels = _levels(listings, self._fair)
        changes = pd.DataFrame({"row": history.price_places, "day": day_numbers(history.prices, "date")})
        changes["price"] = history.prices["price"].to_numpy()
        # A row that matches nothing comes first, for listings that had no price yet.
        nothing = pd.DataFrame({"row": [-1], "day": [0.0], "price": [np.nan]})
        self.changes = pd.concat([nothing, changes]).sort_values(["row", "day"], ignore_index=True)

    def fair_on(self, rows: np.ndarray, days: np.ndarray) -> np.ndarray:
        return self._fair[rows] * self.level_on(days)

    def level_on(self, days: np.ndarray) -> np.ndarray:
        """A car's fair price on each of those days, over its fair price today."""
        return np.exp(np.interp(days, self._level_days, self._levels))

    def price_on(self, rows: np.ndarray, days: np.ndarray) -> np.ndarray:
        return self.changes["price"].to_numpy()[self._places(rows, days)]

    def columns_on(self, rows: np.ndarray, days: np.ndarray) -> dict[str, np.ndarray]:
        """Return the listings' price columns as they stood on those days."""
        places, prices = self._places(rows, days), self.changes.groupby("row")["price"]
        count = prices.cumcount().to_numpy()[places]
        return {
            "price": self.price_on(rows, days),
            "fair_price": self.fair_on(rows, days),
            "lowest_price": prices.cummin().to_numpy()[places],
            "highest_price": prices.cummax().to_numpy()[places],
            "price_changes": count,
            "last_change": dates_of(np.where(count > 0, self.changes["day"].to_numpy()[places], np.nan)),
        }

    def _places(self, rows: np.ndarray, days: np.ndarray) -> np.ndarray:
        known = self.changes["row"].to_numpy()
        keys = day_keys(known, self.changes["day"].to_numpy())
        places = np.searchsorted(keys, day_keys(rows, days), side="right") - 1
        return np.where(known[places] == rows, places, 0)


def _levels(listings: pd.DataFrame, fair: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The log of a car's fair price on some days over its fair price today.

    New adverts' first prices, set against today's fair prices, are a constant-quality index. Unlike the
    price index it follows the same cars, so it also gives back the value that they have lost with age.
    """
    gaps = pd.DataFrame({"day": day_numbers(listings, "first_seen"), "gap": listings["first_price"] / fair})
    gaps = gaps[is_arrival(listings) & listings["excluded"].isna()].dropna()
    if len(gaps) < CARS_PER_LEVEL:
        return np.zeros(1), np.zeros(1)
    week = (gaps["day"].max() - gaps["day"]) // 7
    period = (week.rank(method="average") - 1) * (len(gaps) // CARS_PER_LEVEL) // len(gaps)
    levels = gaps.groupby(period.to_numpy()).agg({"day": "mean", "gap": "median"}).sort_values("day")
    return levels["day"].to_numpy(), np.log(levels["gap"].to_numpy())
