"""Turns a scenario into daily snapshots, and keeps the truth that tests compare the answers with."""

import datetime as dt
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import urljoin

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from forecourt.dictionary import DAY, TEXT
from forecourt.listings.record import COLUMNS, Unit
from forecourt.listings.snapshot import Kind, Snapshot
from forecourt.simulation import catalogue
from forecourt.simulation.lives import NEVER, Lives, simulate_lives
from forecourt.simulation.scenario import Scenario

__all__ = ["CURRENCY", "UNIT", "Scenario", "SimulatedMarket", "Truth", "simulate"]

CURRENCY = "EUR"
UNIT: Unit = "km"
SITE = "made-up.example"
SEARCH_PATH = "/cars"
ADVERT_PATH = "/advert/"
ORIGIN = f"https://{SITE}{SEARCH_PATH}"


@dataclass(frozen=True)
class Truth:
    """The simulation's hidden facts, which Forecourt has to estimate. Price effects are on the log scale."""

    # By advert id: `car`, `fleet` (-1 for none), `is_repost`, `start`, `end` (its first day off the site),
    # `car_start`, `car_exit`, `first_fair_price` (on its first day) and `fair_price` (on the last day).
    adverts: pd.DataFrame
    # By date.
    level: pd.Series
    # From arrival to exit, of the cars that arrived on the simulated days. Expiry is not an exit.
    median_days: float
    # The slope of the log exit hazard in log(price / fair price).
    price_effect: float
    region: Mapping[str, float]
    panel: Mapping[str, float]
    per_year_of_age: float = catalogue.PER_YEAR_OF_AGE
    per_100_000_km: float = catalogue.PER_100_000_KM
    heavy_damage: float = catalogue.HEAVY_DAMAGE
    per_equipment_item: float = catalogue.PER_EQUIPMENT_ITEM

    def fair_price(self, listings: pd.DataFrame, day: dt.date) -> pd.Series:
        """The median first asking price of such cars on that day."""
        value = catalogue.base_value(listings, np.datetime64(day))
        return pd.Series(value * self.level[pd.Timestamp(day)], index=listings.index)


class SimulatedMarket:
    def __init__(self, scenario: Scenario, lives: Lives, adverts: pd.DataFrame) -> None:
        self.scenario = scenario
        # The days with a snapshot.
        self.days = tuple(
            scenario.first_day + dt.timedelta(days=number)
            for number in range(scenario.days)
            if number not in scenario.outage
        )
        self._lives = lives
        self._adverts = adverts
        self._price_order = (lives.prices["car"] * NEVER + lives.prices["day"]).to_numpy()

    def snapshot(
        self, day: dt.date, *, kind: Kind = Kind.SEARCH, site: str = SITE, origin: str = ORIGIN
    ) -> Snapshot:
        """What a complete crawl shows on that day. Adverts link to the host of `origin`, if it has one."""
        number = (day - self.scenario.first_day).days
        if not 0 <= number < self.scenario.days:
            raise ValueError(f"{day} is not one of the simulated days")
        start, end = self._adverts["start"].to_numpy(), self._adverts["end"].to_numpy()
        live = np.flatnonzero((start <= number) & (number < end))
        noticed = np.random.default_rng([self.scenario.seed, 1, number]).random(len(live))
        shown = self._adverts.take(live[noticed >= self.scenario.missed_share])
        cars = shown["car"].to_numpy()
        latest = np.searchsorted(self._price_order, cars * NEVER + number, side="right") - 1
        fields = {name: _spelt_out(column.array.take(cars)) for name, column in self._lives.cars.items()}
        fields |= {
            "id": shown["id"].array,
            "url": urljoin(origin if "://" in origin else ORIGIN, ADVERT_PATH) + shown["id"].array,
            "price": self._lives.prices["price"].to_numpy()[latest],
            "currency": pd.array([CURRENCY], dtype=TEXT).repeat(len(cars)),
            "mileage": shown["mileage"].to_numpy(),
            "heavy_damage": fields["heavy_damage"].astype("boolean"),
        }
        if self.scenario.shows_posted:
            fields["posted"] = self.scenario.dates(shown["start"].to_numpy())
        columns = {
            name: fields[name] if name in fields else pd.array([None], dtype=dtype).repeat(len(cars))
            for name, dtype in COLUMNS.items()
        }
        return Snapshot(day, site, origin, kind, pd.DataFrame(columns, copy=False))

    def snapshots(
        self, *, kind: Kind = Kind.SEARCH, site: str = SITE, origin: str = ORIGIN
    ) -> Iterator[Snapshot]:
        return (self.snapshot(day, kind=kind, site=site, origin=origin) for day in self.days)

    @cached_property
    def truth(self) -> Truth:
        scenario, adverts = self.scenario, self._adverts.set_index("id")
        cars = self._lives.cars.take(adverts["car"]).assign(mileage=adverts["mileage"].to_numpy())
        numbers = np.arange(scenario.days)

        def fair_on(days: np.ndarray) -> np.ndarray:
            return catalogue.base_value(cars, scenario.dates(days)) * scenario.level(days)

        table = adverts[["car", "is_repost"]].assign(
            fleet=cars["fleet"].to_numpy(),
            start=scenario.dates(adverts["start"].to_numpy()),
            end=scenario.dates(adverts["end"].to_numpy()),
            car_start=scenario.dates(cars["start"].to_numpy()),
            car_exit=scenario.dates(cars["exit"].to_numpy()),
            first_fair_price=fair_on(adverts["start"].to_numpy()),
            fair_price=fair_on(numbers[-1:]),
        )
        arrived = self._lives.cars[self._lives.cars["start"] >= 0]
        return Truth(
            adverts=table,
            level=pd.Series(scenario.level(numbers), index=pd.Index(scenario.dates(numbers), dtype=DAY)),
            median_days=float((arrived["exit"] - arrived["start"]).median()),
            price_effect=scenario.price_effect,
            region=catalogue.effects_of("location"),
            panel=catalogue.PANEL_EFFECTS,
        )


def simulate(scenario: Scenario) -> SimulatedMarket:
    rng = np.random.default_rng([scenario.seed, 0])
    lives = simulate_lives(scenario, rng)
    return SimulatedMarket(scenario, lives, _adverts(lives.cars, scenario, rng))


def _adverts(cars: pd.DataFrame, scenario: Scenario, rng: np.random.Generator) -> pd.DataFrame:
    """Each car's advert and its re-post, if any. Some cars were driven a little in between."""
    first = cars[["start", "mileage"]].assign(end=cars[["down", "exit"]].min(axis=1), is_repost=False)
    again = cars[cars["up"] < cars["exit"]]
    driven = rng.integers(20, 600, len(again)) * (rng.random(len(again)) < 0.3)
    second = (
        again[["mileage"]].add(driven, axis=0).assign(start=again["up"], end=again["exit"], is_repost=True)
    )
    adverts = pd.concat([first, second]).rename_axis("car").reset_index()
    adverts["end"] = np.minimum(adverts["end"], adverts["start"] + (scenario.expiry_days or NEVER))
    adverts = adverts[(adverts["end"] > 0) & (adverts["start"] < scenario.days)]
    adverts = adverts.sort_values(["start", "car"], ignore_index=True)
    return adverts.assign(id=(adverts.index + 1_000_001).astype(TEXT))


def _spelt_out(values: ExtensionArray) -> ExtensionArray:
    if isinstance(values, pd.Categorical):
        return values.categories.array.take(values.codes, allow_fill=True)
    return values
