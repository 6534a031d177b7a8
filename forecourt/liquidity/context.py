"""What the odds and the advice need to know of today's market, small enough to store with each day."""

import datetime as dt
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from forecourt.history.record import FRESH_DAYS, in_stock
from forecourt.liquidity.rivals import WINDOW_DAYS, Rivalry
from forecourt.liquidity.serials import Serials, learn_serials, with_serial_dates
from forecourt.liquidity.spells import observation_window, stays
from forecourt.liquidity.supply import SUPPLY_COLUMNS, model_supply
from forecourt.liquidity.track_record import quickening
from forecourt.listings.arrays import look_up
from forecourt.pricing.endings import Endings

# `market_context` needs the listings seen in this many days: the window, and time to confirm its last exits.
RECENT_DAYS = WINDOW_DAYS + FRESH_DAYS + 1


@dataclass(frozen=True)
class MarketContext:
    # From the first look to the latest, counted only as far back as the recent listings show.
    history_days: int
    # For each kind of group: its sorted labels, and the stock and the pace of each.
    groups: dict[str, dict[str, list]]
    serials: Serials
    # SUPPLY_COLUMNS, as lists. Unknown is None.
    models: dict[str, list]
    # The stored form of `endings`.
    usual_endings: list[dict[str, list[int]]]
    # The correction from the track record, added to every car's log odds of going. See `track_record`.
    quickening: float = 0.0

    def to_json(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "MarketContext":
        return cls(**stored)

    @cached_property
    def supply(self) -> pd.DataFrame:
        """Each model's stock, exits and days' supply, as a frame of SUPPLY_COLUMNS."""
        return pd.DataFrame(self.models, columns=list(SUPPLY_COLUMNS)).astype(SUPPLY_COLUMNS)

    @cached_property
    def turn(self) -> float:
        """The days' supply of all the models for which it is known, taken together."""
        known = self.supply[self.supply["days_supply"] > 0]
        return known["stock"].sum() / (known["stock"] / known["days_supply"]).sum() if len(known) else np.nan

    @cached_property
    def endings(self) -> Endings:
        return Endings(self.usual_endings)

    def days_supply(self, model_key: str) -> float:
        """Return one model's days' supply, or NaN if it is unknown."""
        place = self._model_places.get(model_key)
        days = None if place is None else self.models["days_supply"][place]
        return np.nan if days is None else days

    def on(self, name: str, labels: np.ndarray, days: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each group's stock and pace on the context's own day.

        `days` is ignored. It is there so that this can stand in for `Rivalry.on`.
        """
        known, stock, pace = self._arrays[name]
        places = look_up(known, labels)
        return stock[places], pace[places]

    @cached_property
    def _model_places(self) -> dict[str, int]:
        return {model_key: place for place, model_key in enumerate(self.models["model_key"])}

    @cached_property
    def _arrays(self) -> dict[str, tuple[np.ndarray, np.ndarray, np.ndarray]]:
        # The last entry serves a group that has held no advert.
        return {
            name: (np.array(g["labels"], np.uint64), np.array([*g["stock"], 0]), np.array([*g["pace"], 1.0]))
            for name, g in self.groups.items()
        }


def market_context(
    recent: pd.DataFrame,
    looked_days: Sequence[dt.date],
    today: dt.date,
    forecasts: pd.DataFrame | None = None,
) -> MarketContext:
    """Summarise today's market.

    `recent` holds the rows of `History.listings` seen in the last RECENT_DAYS, or more. `forecasts` holds the
    odds that they were given when new, with the same index.
    """
    window, serials = observation_window(recent, looked_days), learn_serials(recent)
    dated = with_serial_dates(recent, serials)
    watched = stays(dated, window, max(window.began, window.settled - WINDOW_DAYS), window.settled)
    rivalry = Rivalry(recent, watched, window.lag)
    groups = {}
    for name, labels in rivalry.labels().items():
        stock, pace = rivalry.on(name, labels, np.full(len(labels), window.latest))
        groups[name] = {"labels": labels.tolist(), "stock": stock.tolist(), "pace": pace.round(3).tolist()}
    supply = model_supply(recent, in_stock(recent, today), looked_days, today).round(4)
    models = supply.astype(object).where(supply.notna(), None).to_dict("list")
    endings = Endings.of(recent["price"][recent["excluded"].isna()])
    learnt = 0.0 if forecasts is None else quickening(forecasts, watched, window.settled)
    return MarketContext(window.days, groups, serials, models, endings.usual, learnt)
