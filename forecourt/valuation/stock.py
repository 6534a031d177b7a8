"""A dealer's stock against the market, and what to do about each car."""

import numpy as np
import pandas as pd

from forecourt.display.phrases import money
from forecourt.history.record import days_on_market, has_left, start_known
from forecourt.liquidity.rivals import RIVAL_YEARS
from forecourt.listings.names import model_keys
from forecourt.listings.record import TEXT
from forecourt.valuation.advice import LEAST_STEP, REST_DAYS, Action, Adviser, StockCar, Terms
from forecourt.valuation.valuer import Valuer, sure_price

STANDING_COLUMNS = ("rivals", "price_rank", "value_rank", "cheapest_rival", "median_rival")
# Fewer say nothing against a fair price.
FEWEST_RIVALS = 5
ADVICE_COLUMNS = ("action", "suggested_price", "reason")


def review(
    valuer: Valuer,
    valued: pd.DataFrame,
    rivals: pd.DataFrame,
    prices: pd.DataFrame,
    terms: Terms,
    currency: str,
) -> pd.DataFrame:
    """What a dealer is told beside each car's valuation.

    `rivals` are the others' adverts on offer. `prices` are those that the cars' own adverts have asked:
    `listing`, `date` and `price`, oldest first.
    """
    # An undated advert seen in a sample says nothing of how long it has stood.
    is_timed = valued["key"].notna() & (valued["watched"].eq(True) | valued["posted"].notna())
    advertised = days_on_market(valued).where(is_timed)
    days = valued["days_in_stock"].fillna(advertised)
    is_dated = valued["days_in_stock"].notna() | (is_timed & start_known(valued))
    among = standing(valued, rivals)
    cars = valued.assign(
        dearer_rivals=(1 - (among["price_rank"] - 1) / among["rivals"]).where(
            among["rivals"] >= FEWEST_RIVALS
        ),
        days_in_stock=days,
        days_at_most=np.fmax(days, advertised).where(is_dated),
        **_price_moves(valued, prices, pd.Timestamp(valuer.day)),
    )
    advice = advise(valuer, cars, terms, currency)
    table = pd.concat([advice, valuer.days_at(valued, advice["suggested_price"]), among], axis=1)
    table = table.assign(
        price_to_value=(valued["price"] / sure_price(valued)).round(3),
        days_supply=valuer.context.days_supply(valued).round(),
        days_in_stock=days,
    )
    if "cost" in valued:
        table["margin"] = valued["price"] - valued["cost"]
        table["suggested_margin"] = table["suggested_price"] - valued["cost"]
    return table


def advise(valuer: Valuer, cars: pd.DataFrame, terms: Terms, currency: str) -> pd.DataFrame:
    """ADVICE_COLUMNS for valued cars that also have the fields of StockCar, but for `days_to_buyer`."""
    adviser = Adviser(terms, valuer.models.hazard.cut_effect.slope, valuer.context.endings, currency)
    known = cars.reindex(columns=StockCar._fields).assign(days_to_buyer=valuer.days_to_buyer(cars))
    rows: list[tuple[str | None, float, str]] = []
    for fields, doubt, is_off in zip(known.to_numpy(object), cars["doubt"], has_left(cars), strict=True):
        car = StockCar(*fields)
        if pd.notna(doubt):
            rows.append((None, np.nan, f"There is no advice without a verdict: {doubt}."))
        elif pd.isna(car.rating):
            price = valuer.list_price(car.fair_price)
            loss = f", {money(car.cost - price, currency)} below its cost" if price < car.cost else ""
            rows.append((None, price, f"It has no price: this is what such cars usually ask{loss}."))
        else:
            action, price, reason = adviser.advise(car)
            off = "; its advert is no longer on the market." if is_off else "."
            rows.append((action.value, price, reason.removesuffix(".") + off))
    table = pd.DataFrame(rows, cars.index, list(ADVICE_COLUMNS))
    return table.astype({"action": TEXT, "suggested_price": float, "reason": TEXT})


def by_urgency(answers: pd.DataFrame, prices: pd.Series) -> pd.Index:
    """Cuts and then rises, the largest first; rows to mend; holds, the longest in stock first; the rest."""
    action = answers["action"]
    tasks = [action == Action.CUT, action == Action.RAISE, answers["problem"].notna(), action == Action.HOLD]
    keys = {
        "task": np.select(tasks, range(len(tasks)), len(tasks)),
        "change": -(answers["suggested_price"] - prices).abs(),
        "days": -answers["days_in_stock"],
    }
    return pd.DataFrame(keys).sort_values(list(keys), kind="stable").index


def _price_moves(valued: pd.DataFrame, prices: pd.DataFrame, today: pd.Timestamp) -> dict[str, pd.Series]:
    """A sheet's price that its advert does not yet show counts as a change of today."""
    is_first = ~prices["listing"].duplicated()
    earlier = prices[is_first | (prices["date"] <= today - pd.Timedelta(days=REST_DAYS))]
    a_week_ago = valued["listing"].map(earlier.groupby("listing")["price"].last()).astype(float)
    move = valued["price"] / a_week_ago - 1
    # The sheet does not say which way, so neither is advised.
    is_stated = valued.get("days_at_price", np.nan) < REST_DAYS
    return {
        "was_cut": (valued["lowest_price"] < valued["first_price"])
        | (valued["price"] < valued["highest_price"]),
        "just_cut": (move < -LEAST_STEP / 2) | is_stated,
        "just_raised": (move > LEAST_STEP / 2) | is_stated,
    }


def standing(cars: pd.DataFrame, rivals: pd.DataFrame) -> pd.DataFrame:
    """STANDING_COLUMNS for each car, among the rivals of its model within RIVAL_YEARS.

    Both frames have `score`, the saving against the fair price. Rank 1 is the cheapest, or the best value.
    """
    by_model = {
        key: of_model[["year", "price", "score"]].to_numpy(float).T
        for key, of_model in rivals.groupby(model_keys(rivals))
    }
    rows = np.full((len(cars), len(STANDING_COLUMNS)), np.nan)
    figures = cars[["year", "price", "score"]].to_numpy(float)
    known = cars["family"].notna() & cars["year"].notna()
    for place, key in zip(np.flatnonzero(known), model_keys(cars[known]), strict=True):
        year, price, score = figures[place]
        years, prices, scores = by_model.get(key, np.empty((3, 0)))
        near = (np.abs(years - year) <= RIVAL_YEARS) & (prices > 0)
        prices, scores = prices[near], scores[near]
        rows[place, 0] = len(prices)
        if len(prices):
            rows[place, 1:] = _rank(price, prices), _rank(-score, -scores), prices.min(), np.median(prices)
    return pd.DataFrame(rows, cars.index, list(STANDING_COLUMNS))


def _rank(own: float, others: np.ndarray) -> float:
    return np.nan if np.isnan(own) else 1 + (others < own).sum()
