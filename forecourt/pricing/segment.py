"""A market's segments, derived from its own prices, since few sites state one and none agree."""

import numpy as np
import pandas as pd

from forecourt.dictionary import TEXT
from forecourt.listings.names import model_keys

SEGMENTS = ("budget", "mainstream", "upper", "premium")
# The edges between segments, as a model's typical price over that of all cars of the same year. The report
# and the survival curves use segments. The price model does not, since each model has its own level there.
SEGMENT_EDGES = (0.8, 1.2, 1.7)
# A rare model's figure is shrunk towards its make's, which weighs as much as this many cars.
MAKE_CARS = 2


def segment(cars: pd.DataFrame, market: pd.DataFrame | None = None) -> pd.Series:
    """Each car's segment, or unknown. It is the same for all cars of a model.

    Models are placed by the prices in `market`, which defaults to the cars themselves.
    """
    market = (cars if market is None else market).filter(["make", "family", "year", "price", "excluded"])
    market = market[(market["price"] > 0) & market["year"].notna() & market["family"].notna()]
    if "excluded" in market:
        market = market[market["excluded"].isna()]
    log_price, models = np.log(market["price"]), model_keys(market)
    premium = log_price - log_price.groupby(market["year"]).transform("median")
    of_make = premium.groupby(market["make"], dropna=False).transform("median").groupby(models).mean()
    own = premium.groupby(models).agg(["median", "size"])
    standing = (own["median"] * own["size"] + of_make * MAKE_CARS) / (own["size"] + MAKE_CARS)
    names = pd.Series(np.array(SEGMENTS)[np.searchsorted(np.log(SEGMENT_EDGES), standing)], standing.index)
    return model_keys(cars).map(names).astype(TEXT)
