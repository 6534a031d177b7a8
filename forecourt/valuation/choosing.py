"""What a sum of money buys of each model."""

import numpy as np
import pandas as pd

from forecourt.listings.features import Features
from forecourt.pricing.model import PriceModel
from forecourt.pricing.rating import Rating
from forecourt.valuation.later_values import OWNED_YEARS, worth, yearly_loss

# A buyer with 15,000 looks at the cars from 12,000 up. Cheaper ones are not what the budget buys.
LOWEST_SHARE = 0.8
BEST_ADVERTS = 3
_TYPICAL_FIGURES = ("year", "mileage", "price")
# These facts bear on how fast a car loses value.
_TYPICAL_FACTS = ("fuel", "gearbox", "body")
# What `model_choices` and `best_adverts` need of each listing.
NEEDED = (
    "model_key",
    "make",
    "family",
    *_TYPICAL_FIGURES,
    *_TYPICAL_FACTS,
    "rating",
    "fair_price",
    "score",
    "merit",
)
_WORTH_SHOWING = (Rating.GREAT.value, Rating.GOOD.value, Rating.FAIR.value)


def model_choices(cars: pd.DataFrame, model: PriceModel, per_year: float) -> pd.DataFrame:
    """Return the table `choose`, indexed by model key, without its column `best_adverts`."""
    by_model = cars.groupby("model_key")
    table = by_model[["make", "family"]].first().join(by_model[list(_TYPICAL_FIGURES)].median())
    # A median of 2017.5 is shown as 2017, the year that the buyer can count on.
    table = table.assign(
        year=np.floor(table["year"]),
        mileage=table["mileage"].round(),
        price=table["price"].round(),
        on_offer=by_model.size(),
        year_low=by_model["year"].quantile(0.25, interpolation="lower"),
        year_high=by_model["year"].quantile(0.75, interpolation="higher"),
    )
    typical = table.assign(**{name: _commonest(cars, name) for name in _TYPICAL_FACTS})
    typical_cars = Features(typical.astype(object).where(typical.notna(), None).to_dict("records"))
    kept = model.value_kept(typical_cars, model.reader.read(typical_cars), np.array([OWNED_YEARS]), per_year)
    # The later value starts from the fair price, since the next buyer will not care what this one paid.
    has_verdict = cars["score"].notna()
    value_to_price = (cars["fair_price"] / cars["price"])[has_verdict].groupby(cars["model_key"]).median()
    price = table["price"].to_numpy()
    later = worth(price * value_to_price.reindex(table.index).to_numpy(), kept[:, 0])
    table = table.assign(value_3y=later, yearly_loss=yearly_loss(price, later))
    return table.sort_values(["on_offer", "year", "model_key"], ascending=[False, False, True])


def best_adverts(cars: pd.DataFrame) -> pd.Series:
    """Pick each model's best few adverts: its deals in their order, and then the keenest fair prices.

    Returns their model keys, indexed by listing.
    """
    sound = cars[cars["rating"].isin(_WORTH_SHOWING)].sort_index()
    ranked = sound.sort_values(["merit", "score"], ascending=False, kind="stable")
    return ranked.groupby("model_key").head(BEST_ADVERTS)["model_key"]


def _commonest(cars: pd.DataFrame, fact: str) -> pd.Series:
    counts = cars.value_counts(["model_key", fact]).reset_index(fact)
    return counts[fact][~counts.index.duplicated()]
