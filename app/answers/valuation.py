"""What a car is worth, why, and how fast it will go."""

from dataclasses import dataclass

import pandas as pd
import sqlalchemy as sa

from app.answers.listing_table import ANSWER_COLUMNS
from db.lookups import with_stored_history
from db.markets import MarketRow
from db.ratings import load_valuer
from db.rivals import comparable_candidates
from forecourt.history.record import Status
from forecourt.liquidity.hazard import HORIZONS, ODDS_COLUMNS
from forecourt.liquidity.ladder import price_ladder
from forecourt.pricing.comparables import comparables
from forecourt.pricing.explanation import Effect, explain
from forecourt.pricing.rating import BAND_COLUMNS
from forecourt.pricing.suggestions import suggestions
from forecourt.valuation.valuer import Valuer

ANSWERS = (*ANSWER_COLUMNS, "median_days_left", *BAND_COLUMNS, "doubt")
COMPARABLES = 5
# Enough to show how price falls with mileage, and few enough to be much the same car.
NEIGHBOURS = 40


@dataclass(frozen=True)
class Valuation:
    valuer: Valuer
    # The car's columns and those of its appraisal.
    car: pd.Series
    effects: list[Effect]
    # The most similar listings, nearest first.
    neighbours: pd.DataFrame
    ladder: pd.DataFrame
    # Names that the user may have meant.
    suggestions: list[str]
    days_supply: float

    @property
    def comparables(self) -> pd.DataFrame:
        return self.neighbours.head(COMPARABLES)


def value_cars(
    connection: sa.Connection, market: MarketRow, cars: pd.DataFrame
) -> tuple[Valuer, pd.DataFrame]:
    """The normalised cars with their appraisal. One that is a stored listing is valued as that listing."""
    valuer = load_valuer(connection, market)
    if "key" not in cars:
        cars = with_stored_history(connection, market, cars)
    answers = valuer.appraise(cars)
    # Odds rest on the price against the fair price, so they share its doubt.
    answers.loc[answers["doubt"].notna(), list(ODDS_COLUMNS)] = float("nan")
    return valuer, pd.concat([cars, answers], axis=1)


def value_car(connection: sa.Connection, market: MarketRow, car: pd.DataFrame) -> Valuation:
    """For a frame of one car."""
    valuer, valued = value_cars(connection, market, car)
    has_left = "status" in valued and valued["status"].iloc[0] == Status.GONE
    if has_left:
        valued[list(ODDS_COLUMNS)] = float("nan")
    models, row = valuer.models, valued.iloc[0]
    ladder = price_ladder(models.hazard, valued, valuer.context, valuer.day)
    # Where there is no verdict, finer figures would only lend the estimate weight that it lacks.
    is_sure = pd.isna(row["doubt"])
    make, model = (row[name] if pd.notna(row[name]) else None for name in ("make", "model"))
    return Valuation(
        valuer=valuer,
        car=row,
        effects=explain(models.price, valued, row["fair_price"]) if is_sure else [],
        neighbours=comparables(valued, comparable_candidates(connection, market, valued), NEIGHBOURS),
        ladder=ladder if is_sure and not has_left else ladder.iloc[:0],
        suggestions=suggestions(models.price.names, make, model),
        days_supply=float(valuer.context.days_supply(valued).iloc[0]),
    )


def caveats(valuer: Valuer) -> list[str]:
    """What holds for every answer in this market today."""
    return price_caveats(valuer) + odds_caveats(valuer)


def price_caveats(valuer: Valuer) -> list[str]:
    is_small = valuer.models.price.method == "comparables"
    return ["The market is too small to model, so prices rest on comparables alone."] * is_small


def odds_caveats(valuer: Valuer) -> list[str]:
    reasons = (valuer.models.hazard.why_empty(days, valuer.context) for days in HORIZONS)
    return list(dict.fromkeys(filter(None, reasons)))
