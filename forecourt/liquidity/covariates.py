"""The Cox model's table: stretches of each car's time on the market, and what was true during each."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.impute import KNNImputer

from forecourt.history.record import History
from forecourt.liquidity.days import day_keys, day_numbers, every_day
from forecourt.liquidity.past_prices import PastPrices
from forecourt.listings.arrays import numbers
from forecourt.listings.record import PANELS
from forecourt.pricing.embedding import equipment_scores, fit_equipment
from forecourt.pricing.features import DAYS_PER_YEAR, age_in_years

PRICE_TERM = "price-to-value, +10%"
PRICE_STEP = np.log(1.1)
# Further from the fair price, it is more often the estimate that is wrong than the seller.
WIDEST_GAP = np.log(1.5)
# The fair price moves with the market, so a stretch is never longer than this.
LONGEST_STRETCH = 14
CATEGORIES = ("model", "fuel", "gearbox", "seller", "body", "drive", "condition", "colour", "location")
# Each category gets terms for this many values. They are compared with its commonest value.
MAX_VALUES = 8
# A hazard ratio from fewer exits says nothing.
MIN_VALUE_EXITS = 15
# A field is imputed only where at least this share of the cars state it.
MIN_STATED = 0.5
NEIGHBOURS = 5
# Missing values are imputed from a sample of this many cars. More would cost time and be little closer.
DONORS = 1_500
# A term is left out if the terms before it explain all but this share of its spread.
MIN_OWN_SPREAD = 0.05


@dataclass(frozen=True)
class Stretches:
    # For each stretch: `car` (a number), `entry` and `end` in days from the car's start, and `gone`.
    times: pd.DataFrame
    # Row for row, a column for each term. PRICE_TERM is the first.
    terms: pd.DataFrame
    # The share of the cars for which each term was imputed.
    imputed: pd.Series


def stretches(history: History, fair: pd.Series, cars: pd.DataFrame) -> Stretches:
    """Cut each car's spell into stretches, at each price change and every LONGEST_STRETCH days.

    `cars` are rows of `Spells.cars` whose listings have a fair price.
    """
    start = day_numbers(cars, "start")
    days, car = every_day(start + cars["entry"].to_numpy(), start + cars["duration"].to_numpy() - 1)
    rows, prices = _advert_on(history.listings, cars, car, days), PastPrices(history, fair)
    price, age = prices.price_on(rows, days), days - start[car]
    begins = (np.diff(car, prepend=-1) != 0) | (np.diff(price, prepend=0) != 0) | (age % LONGEST_STRETCH == 0)
    first = np.flatnonzero(begins)
    last = np.append(first[1:], len(days)) - 1
    gone = cars["gone"].to_numpy()[car[last]] & (age[last] + 1 == cars["duration"].to_numpy()[car[last]])
    times = pd.DataFrame({"car": car[first], "entry": age[first], "end": age[last] + 1, "gone": gone})
    gap = np.log(price[first] / prices.fair_on(rows[first], days[first]))

    described = _describe(history, fair, cars)
    terms = _impute(described).iloc[times["car"]].reset_index(drop=True)
    terms.insert(0, PRICE_TERM, np.clip(gap, -WIDEST_GAP, WIDEST_GAP) / PRICE_STEP)
    priced = ~np.isnan(gap)
    terms = _independent(terms[priced])
    imputed = described.isna().mean().reindex(terms.columns, fill_value=0.0)
    return Stretches(times[priced].astype({"entry": int, "end": int}), terms, imputed)


def _advert_on(listings: pd.DataFrame, cars: pd.DataFrame, car: np.ndarray, days: np.ndarray) -> np.ndarray:
    """The row of the car's newest advert on each day."""
    keys = day_keys(pd.Index(cars["car"]).get_indexer(listings["car"]), day_numbers(listings, "first_seen"))
    order = np.argsort(keys, kind="stable")
    return order[np.searchsorted(keys[order], day_keys(car, days), side="right") - 1]


def _describe(history: History, fair: pd.Series, cars: pd.DataFrame) -> pd.DataFrame:
    listings = history.listings.loc[cars.index]
    panels = listings[list(PANELS)]
    years_since = (pd.Timestamp(history.today) - cars["start"]).dt.days / DAYS_PER_YEAR
    terms = {
        "fair price, doubled": np.log2(fair[cars.index]),
        "age, +1 year": age_in_years(listings, history.today) - years_since,
        "mileage, +10,000": listings["mileage"] / 10_000,
        "engine, +1 litre": listings["engine_cc"] / 1000,
        "power, +10 hp": listings["power_hp"] / 10,
        "panels not original, +1": (panels.notna() & (panels != "original"))
        .sum(axis=1)
        .where(panels.notna().any(axis=1)),
    }
    terms |= _indicator(
        "heavy damage", pd.Series(numbers(listings, "heavy_damage"), cars.index), cars["gone"]
    )
    for axis, (_, scores) in enumerate(equipment_scores(fit_equipment(listings), listings).items(), 1):
        terms[f"equipment axis {axis}, +1 SD"] = scores / scores.std()
    names = listings.assign(model=listings["make"].fillna("") + " " + listings["family"])
    for field in CATEGORIES:
        terms |= _indicators(field, names[field].str.strip(), cars["gone"])
    table = pd.DataFrame(terms)
    return table.loc[:, (table.notna().mean() >= MIN_STATED) & (table.nunique() > 1)]


def _indicators(field: str, values: pd.Series, gone: pd.Series) -> dict[str, pd.Series]:
    common = values.value_counts().index[: MAX_VALUES + 1]
    marks = {value: (values == value).astype(float).where(values.notna()) for value in common[1:]}
    marks["other"] = (~values.isin(common)).astype(float).where(values.notna())
    terms: dict[str, pd.Series] = {}
    for value, mark in marks.items() if len(common) else ():
        terms |= _indicator(f"{field}: {value}, against {common[0]}", mark, gone)
    return terms


def _indicator(name: str, mark: pd.Series, gone: pd.Series) -> dict[str, pd.Series]:
    enough = min((mark[gone] == side).sum() for side in (0, 1)) >= MIN_VALUE_EXITS
    return {name: mark} if enough else {}


def _impute(terms: pd.DataFrame) -> pd.DataFrame:
    """Fill each missing value from the cars that are nearest in the other terms."""
    if terms.notna().all(axis=None):
        return terms
    centre, spread = terms.mean(), terms.std()
    scaled = (terms - centre) / spread
    imputer = KNNImputer(n_neighbors=NEIGHBOURS).set_output(transform="pandas")
    imputer.fit(scaled.sample(min(DONORS, len(scaled)), random_state=0))
    return imputer.transform(scaled) * spread + centre


def _independent(terms: pd.DataFrame) -> pd.DataFrame:
    """Drop terms that earlier ones determine, such as the body where each model has only one."""
    basis, kept = np.empty((len(terms), 0)), []
    for name, column in (terms - terms.mean()).items():
        own = column.to_numpy() - basis @ (basis.T @ column.to_numpy())
        if terms[name].nunique() > 1 and np.linalg.norm(own) > MIN_OWN_SPREAD * np.linalg.norm(column):
            basis = np.column_stack([basis, own / np.linalg.norm(own)])
            kept.append(name)
    return terms[kept]
