"""Whether the range holds going forward, and how verdicts fall among new adverts and among the stock.

    uv run python -m benchmarks.ranges PANEL_FOLDER CURRENCY UNIT

The panel is replayed daily, with Forecourt's own retraining. Each new advert is rated as of the day before.
"""

import sys
from pathlib import Path

import pandas as pd

from benchmarks.retraining import Keeper, mornings
from forecourt.history.record import in_stock
from forecourt.listings.record import Unit
from forecourt.pricing.accuracy import accuracy
from forecourt.pricing.rating import Rating, rate
from forecourt.sources.files.options import ImportOptions
from forecourt.sources.files.snapshots import read_import

STOCK_EVERY_DAYS = 7


def shares(ratings: pd.Series) -> dict[str, float]:
    is_dear = ratings.isin([Rating.HIGH, Rating.OVERPRICED])
    return {"cars": len(ratings), "high or worse": 100 * is_dear.mean()} | {
        "good or better": 100 * (~is_dear & (ratings != Rating.FAIR)).mean()
    }


def replay(folder: Path, currency: str, unit: Unit) -> pd.DataFrame:
    keeper, stocks = Keeper("ours", unit), []
    for number, morning in enumerate(
        mornings(read_import([folder], ImportOptions(currency, unit)).snapshots)
    ):
        keeper.live(morning)
        if number % STOCK_EVERY_DAYS == 0:
            stock = morning.listings[in_stock(morning.listings, morning.today)]
            rated = rate(keeper.model, keeper.calibration, stock, keeper.model.estimate(stock))
            stocks.append(rated["rating"][rated["doubt"].isna()])
    answers = pd.concat(keeper.answers)
    # What a newly added search finds is old stock, and mostly of models that are new to the market.
    new, in_place = answers[~answers["in_place"]], answers[answers["in_place"]]
    judged, stock = new[new["doubt"].isna()], pd.concat(stocks)
    on_arrival = judged["rating"][~judged.index.duplicated()]
    stock = stock[stock.index.isin(on_arrival.index)]
    rows = {
        name: accuracy(*(cars[column] for column in ("price", "fair_price", "low", "high")))
        for name, cars in {
            "new adverts": new,
            "new adverts with a verdict": judged,
            "found in place": in_place,
        }.items()
    }
    rows["new adverts with a verdict"] |= shares(judged["rating"])
    rows["the stock, as rated on arrival"] = shares(on_arrival[stock.index])
    rows["the stock"] = shares(stock)
    return pd.DataFrame(rows).T


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    print(replay(Path(sys.argv[1]), sys.argv[2], sys.argv[3]).round(1).to_string(na_rep=""))
