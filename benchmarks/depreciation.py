"""What cars were forecast to be worth at a panel's start, against what such cars ask at its end.

    uv run python -m benchmarks.depreciation PANEL_FOLDER CURRENCY UNIT

A model learns from the first weeks. Each advert that first appears in the last weeks is taken back to that
day, with the usual distance off its mileage. Its fair price then is carried forward by the model's curve, and
by a flat 15% a year. No panel is long enough to check three years.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.real_adverts import history_of
from forecourt.listings.names import model_keys
from forecourt.pricing.depreciation import range_stretch
from forecourt.pricing.features import DAYS_PER_YEAR, age_in_years
from forecourt.pricing.observations import observations
from forecourt.pricing.rating import rate
from forecourt.pricing.training import train

FIRST_DAYS, LAST_DAYS = 28, 56
FLAT_LOSS = 0.15
# A group's median hides the noise of single prices, which no forecast could foresee.
FEWEST_IN_GROUP = 5


def main(folder: Path, currency: str, unit: str) -> None:
    listings = history_of(folder, currency, unit).listings
    start = (listings["first_seen"].min() + pd.Timedelta(days=FIRST_DAYS - 1)).date()
    model = train(listings[listings["first_seen"].dt.date <= start], start, unit)
    late = observations(listings)
    late = late[late["first_seen"] > late["first_seen"].max() - pd.Timedelta(days=LAST_DAYS)]
    years = (late["first_seen"].median().date() - start).days / DAYS_PER_YEAR

    def rated(cars: pd.DataFrame) -> pd.DataFrame:
        cars = cars.assign(first_seen=pd.Timestamp(start))
        return rate(model, model.calibration, cars, model.estimate(cars))

    # The market's own move: what the late cars ask, against cars of their age and mileage at the start.
    born = late["year"] + (late["month"].fillna(6.5) - 0.5) / 12 - years
    as_old = rated(late.assign(year=born // 1, month=born % 1 * 12 // 1 + 1))
    move = np.log(late["price"] / as_old["fair_price"])[as_old["doubt"].isna()].median()

    then = late.assign(mileage=late["mileage"] - years * model.yearly_distance)
    then = then[(then["mileage"] > 0) & (age_in_years(then, start) > 0)]
    kept = model.value_kept(then, model.reader.read(then), np.array([years]), model.yearly_distance)[:, 0]
    cars = rated(then).assign(kept=kept, asked=then["price"], model=model_keys(then), year=then["year"])
    cars = cars[cars["doubt"].isna() & cars["kept"].notna()]
    print(
        f"{len(cars)} of {len(late)} late cars, {years:.2f} years on. The market moved {np.expm1(move):+.1%}."
    )
    print(f"The median forecast loss is {1 - cars['kept'].median() ** (1 / years):.1%} a year.")

    rows, stretch = {}, range_stretch(cars["error_scale"], years)
    low, high = (np.log(cars[edge] / cars["fair_price"]) * stretch for edge in ("low", "high"))
    for level, shift in {"as asked": 0, "less the market's move": move}.items():
        for rule, share in {"Forecourt": cars["kept"], "flat 15%": (1 - FLAT_LOSS) ** years}.items():
            gap = np.log(cars["asked"] / (cars["fair_price"] * share)) - shift
            groups = gap.groupby([cars["model"], cars["year"]]).agg(["median", "size"])
            rows[level, rule] = {
                "median error": np.expm1(-gap).abs().median(),
                "bias": np.expm1(-gap.median()),
                "error of a model and year": groups["median"][groups["size"] >= FEWEST_IN_GROUP].abs().mean(),
                "in range": gap.between(low, high).mean(),
            }
    print((100 * pd.DataFrame(rows).T).round(1).to_string())


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
