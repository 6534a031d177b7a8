"""The made-up cars: their names, how common each is and what each is truly worth."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from forecourt.listings.record import PANEL_STATES, PANELS, SEPARATOR
from forecourt.pricing.features import DAYS_PER_YEAR


@dataclass(frozen=True)
class CarModel:
    make: str
    name: str
    body: str
    new_price: float
    engine_cc: int
    power_hp: int
    # Its share of all arriving cars.
    share: float
    # Added to the log of the exit hazard.
    demand: float


MODELS = (
    CarModel("Fabula", "Pebble", "hatchback", 19_000, 1200, 80, 0.22, 0.25),
    CarModel("Fabula", "Meadow", "estate", 29_000, 1600, 120, 0.18, 0.05),
    CarModel("Fabula", "Summit", "suv", 38_000, 2000, 160, 0.10, 0.0),
    CarModel("Mythos", "Sprite", "hatchback", 23_000, 1400, 100, 0.16, 0.15),
    CarModel("Mythos", "Griffin", "sedan", 42_000, 2000, 180, 0.12, -0.2),
    CarModel("Mythos", "Titan", "suv", 58_000, 3000, 260, 0.05, -0.3),
    CarModel("Notreal", "Errand", "hatchback", 16_000, 1000, 70, 0.10, 0.1),
    CarModel("Notreal", "Voyage", "estate", 33_000, 1800, 140, 0.055, -0.1),
    CarModel("Phantasm", "Regent", "sedan", 85_000, 4000, 380, 0.01, -0.5),
    CarModel("Phantasm", "Zephyr", "coupe", 110_000, 4400, 480, 0.005, -0.6),
)

# Effects are on the log of the price.
PER_YEAR_OF_AGE = -0.09
PER_100_000_KM = -0.18
HEAVY_DAMAGE = -0.25
PER_EQUIPMENT_ITEM = 0.012
PANEL_EFFECTS = dict(zip(PANEL_STATES, (0.0, -0.004, -0.010, -0.022), strict=True))
# For each field, each value's share of the cars and its effect.
CHOICES: dict[str, dict[str, tuple[float, float]]] = {
    "trim": {"Base": (0.4, 0.0), "Comfort": (0.4, 0.06), "Grand": (0.2, 0.15)},
    "fuel": {"petrol": (0.55, 0.0), "diesel": (0.3, 0.03), "hybrid": (0.15, 0.1)},
    "gearbox": {"manual": (0.5, 0.0), "automatic": (0.5, 0.07)},
    "colour": dict.fromkeys(("black", "white", "grey", "blue", "red"), (0.2, 0.0)),
    "seller": {"private": (0.4, 0.0), "dealer": (0.6, 0.04)},
    "location": {
        "Midtown": (0.4, 0.0),
        "Northhaven": (0.2, -0.04),
        "Southmere": (0.2, 0.04),
        "Eastwick": (0.1, -0.02),
        "Westfall": (0.1, 0.02),
    },
}
EQUIPMENT = (
    "alloy wheels",
    "cruise control",
    "heated seats",
    "leather seats",
    "navigation",
    "parking camera",
    "sunroof",
    "tow bar",
)


def draw_cars(rng: np.random.Generator, arrivals: np.ndarray) -> pd.DataFrame:
    """A car for each day of arrival. Words are categoricals, so that a million cars stay small."""
    count = len(arrivals)
    model = rng.choice(len(MODELS), count, p=[each.share for each in MODELS])
    age = np.minimum(0.5 + rng.gamma(3.0, 2.0, count), 18)
    registered = pd.DatetimeIndex(arrivals - (age * DAYS_PER_YEAR).astype("timedelta64[D]"))
    cars = {
        "make": pd.Categorical([each.make for each in MODELS]).take(model),
        "model": pd.Categorical([each.name for each in MODELS]).take(model),
        "body": pd.Categorical([each.body for each in MODELS]).take(model),
        "engine_cc": np.array([each.engine_cc for each in MODELS], dtype=float)[model],
        "power_hp": np.array([each.power_hp for each in MODELS], dtype=float)[model],
        "year": registered.year.to_numpy(float),
        "month": registered.month.to_numpy(float),
        "mileage": np.round(age * 14_000 * rng.lognormal(0, 0.3, count)),
        "equipment": _draw_equipment(rng, count),
        "heavy_damage": rng.random(count) < 0.04,
    }
    for field, choices in CHOICES.items():
        codes = rng.choice(len(choices), count, p=[share for share, _ in choices.values()])
        cars[field] = pd.Categorical.from_codes(codes, list(choices))
    repair_rate = rng.beta(0.5, 4.0, count)
    for panel in PANELS:
        codes = (rng.random(count) < repair_rate) * rng.integers(1, len(PANEL_STATES), count)
        cars[panel] = pd.Categorical.from_codes(codes, list(PANEL_STATES))
    titles = [f"{each.make} {each.name} {trim} (made up)" for each in MODELS for trim in CHOICES["trim"]]
    cars["title"] = pd.Categorical.from_codes(model * len(CHOICES["trim"]) + cars["trim"].codes, titles)
    return pd.DataFrame(cars)


def _draw_equipment(rng: np.random.Generator, count: int) -> pd.Categorical:
    """Draw equipment lists. A car with one item tends to have others, as with real option packs."""
    lavishness = rng.beta(2.0, 2.0, count)
    bits = sum((rng.random(count) < lavishness) << place for place in range(len(EQUIPMENT)))
    lists = [
        SEPARATOR.join(item for place, item in enumerate(EQUIPMENT) if pattern >> place & 1)
        for pattern in range(1, 2 ** len(EQUIPMENT))
    ]
    return pd.Categorical.from_codes(bits - 1, lists)


def base_value(cars: pd.DataFrame, on: np.ndarray | np.datetime64) -> np.ndarray:
    """What the cars are worth on those days, at a market level of 1."""
    months = (cars["year"].to_numpy() - 1970) * 12 + cars["month"].to_numpy() - 0.5
    age = on.astype("datetime64[D]").astype(float) / DAYS_PER_YEAR - months / 12
    items = cars["equipment"].str.count(f"[{SEPARATOR}]").to_numpy(float, na_value=-1) + 1
    log_value = (
        _look_up(cars["model"], {each.name: np.log(each.new_price) for each in MODELS})
        + PER_YEAR_OF_AGE * age
        + PER_100_000_KM * cars["mileage"].to_numpy() / 100_000
        + HEAVY_DAMAGE * cars["heavy_damage"].to_numpy(bool)
        + PER_EQUIPMENT_ITEM * items
    )
    for field in CHOICES:
        log_value += _look_up(cars[field], effects_of(field))
    for panel in PANELS:
        log_value += _look_up(cars[panel], PANEL_EFFECTS)
    return np.exp(log_value)


def effects_of(field: str) -> dict[str, float]:
    return {value: effect for value, (_, effect) in CHOICES[field].items()}


def demand(cars: pd.DataFrame) -> np.ndarray:
    return _look_up(cars["model"], {each.name: each.demand for each in MODELS})


def _look_up(words: pd.Series, effects: dict[str, float]) -> np.ndarray:
    return words.map(effects).to_numpy(float)
