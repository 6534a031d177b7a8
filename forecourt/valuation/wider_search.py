"""What more a market should collect, for firmer answers."""

import pandas as pd

from forecourt.display.phrases import count
from forecourt.listings.names import model_keys
from forecourt.pricing.accuracy import TypicalError
from forecourt.pricing.evidence import NEAR_YEARS
from forecourt.pricing.model import PriceModel
from forecourt.pricing.rating import FIRM_MARKET_CARS, Doubt

# Past about this many cars, more of the same narrow the range only slowly.
SMALL_MARKET_CARS = 100
FAMILIES_NAMED = 3
_LACKS_DATA = (Doubt.ONLY_CAR, Doubt.OUTSIDE, Doubt.SCATTERED)


def small_market_notes(model: PriceModel) -> list[str]:
    if model.cars >= SMALL_MARKET_CARS:
        return []
    error = TypicalError.of(model.errors).error
    rough = f", and every verdict is rough until there are {FIRM_MARKET_CARS}" * (
        model.cars < FIRM_MARKET_CARS
    )
    is_mixed = sum(map(len, model.names.values())) * FIRM_MARKET_CARS > max(model.cars, FIRM_MARKET_CARS)
    wider = "a search for each model that matters to you" if is_mixed else "more years or a wider area"
    return [
        f"Prices rest on only {count(model.cars, 'car')}: their typical error is about {error:.0f}%{rough}. "
        f"For firmer answers, add {wider}."
    ]


def wider_search_notes(valued: pd.DataFrame) -> list[str]:
    """The searches that would most help those of the cars that have few like them."""
    could_gain = valued["doubt"].isna() | valued["doubt"].isin(_LACKS_DATA)
    rare = valued[valued["is_rare"] & could_gain]
    if rare.empty:
        return []
    families = rare.groupby(model_keys(rare)).agg(
        make=("make", "first"),
        family=("family", "first"),
        cars=("year", "size"),
        first=("year", "min"),
        last=("year", "max"),
    )
    searches = [
        f"{make} {family} from {first - NEAR_YEARS:.0f} to {last + NEAR_YEARS:.0f}".strip()
        for make, family, _, first, last in families.nlargest(FAMILIES_NAMED, "cars").fillna("").to_numpy()
    ]
    which = (
        "Few cars like it are known"
        if len(valued) == 1
        else f"For {count(len(rare), 'car')}, few alike are known"
    )
    return [f"{which}. A search would help, for {'; '.join(searches)}."]
