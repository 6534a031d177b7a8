"""The hazard model's training data.

A landmark is a listing as it stood on one past day, together with what became of it afterwards.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from forecourt.history.record import History, flickers
from forecourt.liquidity.boosting import Trials
from forecourt.liquidity.days import day_number, day_numbers, every_day, start_bounds
from forecourt.liquidity.expiry import SLACK_DAYS
from forecourt.liquidity.features import DETAILS, READ_COLUMNS, Describer, price_gap
from forecourt.liquidity.past_prices import PastPrices
from forecourt.liquidity.rivals import Rivalry
from forecourt.liquidity.serials import learn_serials, with_serial_dates
from forecourt.liquidity.spells import ObservationWindow, Stays, stays
from forecourt.listings.arrays import Cars, Columns, hashes, take

# The daily hazard is constant within each step: 0-7, 7-14, 14-30 and 30-60 days ahead. In a forecast, the
# last step's hazard holds from then on.
STEPS = np.array([0, 7, 14, 30])
LAST_STEP_DAYS = 30
# The days between one listing's landmarks. One a week teaches nearly as much as one a day. Small markets take
# them closer together, and large ones further apart.
USUAL_STRIDE, SHORTEST_STRIDE = 7, 2
FEWEST_LANDMARKS, MOST_LANDMARKS = 10_000, 100_000
# This share of landmarks leaves the details out, so that a car typed in without them gets the average answer.
BARE_SHARE = 0.1


@dataclass(frozen=True)
class Landmarks:
    cars: pd.DataFrame
    days: np.ndarray
    columns: Columns
    # The rows of `Stays.adverts` for each.
    outcomes: pd.DataFrame
    # How many of a listing's days each stands for.
    stride: int

    @property
    def weight(self) -> float:
        """Each landmark's weight. Closer ones repeat each exit more often, which is no more evidence."""
        return min(self.stride / USUAL_STRIDE, 1)


class Past:
    """A market's history, ready to be asked about any of its days."""

    def __init__(self, history: History, fair: pd.Series, window: ObservationWindow) -> None:
        listings = history.listings.reset_index(drop=True)
        self.window = window
        self.describer = Describer.for_market(listings)
        self._listings = with_serial_dates(listings, learn_serials(listings))
        self.looked = [day_number(day) for day in history.looked_days]
        self.prices = PastPrices(history, fair)
        self.stays = self.stays_until(window.settled)
        self._rivalry = Rivalry(listings, self.stays, window.lag)

    def stays_until(self, day: int) -> Stays:
        return stays(self._listings, self.window, self.window.began, day)

    def last_look_by(self, day: int) -> int:
        return max((look for look in self.looked if look <= day), default=self.window.began)

    def sample(self, known: Stays, fewest: int = FEWEST_LANDMARKS) -> Landmarks:
        """Evenly spaced days of each listing, so that listings weigh as they do in the live stock."""
        adverts, first, last = self._spans(known)
        total = (last - first + 1).sum()
        stride = int(max(np.clip(total // fewest, SHORTEST_STRIDE, USUAL_STRIDE), total // MOST_LANDMARKS))
        random = np.random.default_rng(0)
        # Where looks are days apart, most days are lost below, and so fewer are skipped here.
        step = max(stride // int(np.median(np.diff([self.window.began - 1, *self.looked]))), 1)
        days, rows = every_day(first + random.integers(step, size=len(first)), last, step)
        # No day of an outage has a price that we saw.
        seen = np.isin(days, self.looked) | (days == first[rows])
        landmarks = self._landmarks(adverts.iloc[rows[seen]], days[seen], stride)
        bare = random.random(len(landmarks.days)) < BARE_SHARE
        blanked = {name: np.where(bare, np.nan, landmarks.columns[name]) for name in DETAILS}
        cars = landmarks.cars.assign(title=landmarks.cars["title"].mask(bare))
        return replace(landmarks, cars=cars, columns=landmarks.columns | blanked)

    def live_on(self, day: int) -> Landmarks:
        adverts, first, last = self._spans(self.stays)
        live = adverts[(first <= day) & (day <= last)]
        return self._landmarks(live, np.full(len(live), float(day)), 1)

    def days_below_first_price(self, most: int) -> pd.DataFrame:
        """Return a row for each day that an advert stood below its first price.

        `gone` says whether its car had left by the next day. Past about `most` rows, the adverts are sampled
        evenly.
        """
        adverts, first, last = self._spans(self.stays)
        listings = self._listings[["first_price", "lowest_price"]].take(adverts.index)
        was_cut = np.flatnonzero(listings["lowest_price"] < listings["first_price"])
        chosen = was_cut[:: int((last - first + 1)[was_cut].sum() // most) + 1]
        days, places = every_day(first[chosen], last[chosen])
        outcomes = adverts.iloc[chosen[places]]
        rows = outcomes.index.to_numpy()
        start = np.fmin(start_bounds(self._listings)[1], day_numbers(self._listings, "car_first_seen"))
        table = {
            "age": days - start[rows],
            "first_price": self._listings["first_price"].to_numpy()[rows],
            "price": self.prices.price_on(rows, days),
            "fair_price": self.prices.fair_on(rows, days),
            "gone": (outcomes["gone"] & (outcomes["car_end"] == days + 1)).to_numpy(),
        }
        return pd.DataFrame(table).query("0 < price < first_price")

    def _spans(self, known: Stays) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
        """The adverts to learn from, with the first and last day on show that has a known next day."""
        adverts = known.adverts
        last = np.minimum(day_numbers(self._listings, "last_seen")[adverts.index], adverts["car_end"] - 1)
        is_sound = self._listings["excluded"].isna().to_numpy() & ~flickers(self._listings)
        usable = is_sound[adverts.index] & (adverts["entry"] <= last)
        return adverts[usable], adverts["entry"][usable].to_numpy(), last[usable].to_numpy()

    def _landmarks(self, adverts: pd.DataFrame, days: np.ndarray, stride: int) -> Landmarks:
        rows = adverts.index.to_numpy()
        cars = self._listings.filter(READ_COLUMNS).take(rows).assign(**self.prices.columns_on(rows, days))
        return Landmarks(cars, days, self.describer.describe(cars, days, self._rivalry), adverts, stride)


def ahead(columns: Columns, rows: np.ndarray, steps: np.ndarray) -> Columns:
    """Return those rows' columns, with the days ahead and the advert's age at the start of each step."""
    return take(columns, rows) | {"ahead": STEPS[steps], "age_then": columns["age"][rows] + STEPS[steps]}


def demand_trials(landmarks: Landmarks) -> Trials:
    """Return a trial for each of STEPS that a landmark's car lasted into. Censoring cuts a trial short."""
    left = landmarks.outcomes["car_end"].to_numpy() - landmarks.days
    rows, steps = np.nonzero(left[:, None] > STEPS)
    ends = np.append(STEPS[1:], STEPS[-1] + LAST_STEP_DAYS)[steps]
    return Trials(
        ahead(landmarks.columns, rows, steps),
        price_gap(landmarks.cars)[rows],
        hashes(landmarks.cars, "car", str)[rows],
        days=np.minimum(left[rows], ends) - STEPS[steps],
        gone=landmarks.outcomes["gone"].to_numpy()[rows] & (left[rows] <= ends),
        weight=landmarks.weight,
    )


def days_to_expiry(cars: Cars, days: np.ndarray, ages: tuple[int, ...]) -> np.ndarray:
    """Return the days until each stored advert's next expiry, or infinity if none can be dated."""
    earliest, latest = start_bounds(cars)
    start = np.where(np.isnan(day_numbers(cars, "first_seen")), np.nan, np.round((earliest + latest) / 2))
    waits = start[:, None] + np.array(ages) - days[:, None]
    return np.where(waits > 0, waits, np.inf).min(axis=1, initial=np.inf)


def with_expiry(columns: Columns, wait: np.ndarray) -> Columns:
    """The columns, for an expiry that is so many days ahead."""
    return columns | {"wait": wait, "age_then": columns["age"] + wait}


def expiry_trials(landmarks: Landmarks, ages: tuple[int, ...], until: int) -> Trials:
    """One trial for each landmark whose advert lasted until its expiry day."""
    wait = days_to_expiry(landmarks.cars, landmarks.days, ages)
    due, outcomes = landmarks.days + wait, landmarks.outcomes
    end, expired = outcomes["car_end"].to_numpy(), outcomes["expired"].to_numpy()
    expired = expired & (end <= due + SLACK_DAYS) & outcomes["is_last"].to_numpy()
    rows = np.flatnonzero(
        (expired | (end >= due + SLACK_DAYS)) & (due + SLACK_DAYS <= until) & (wait <= STEPS[-1])
    )
    return Trials(
        take(with_expiry(landmarks.columns, wait), rows),
        price_gap(landmarks.cars)[rows],
        hashes(landmarks.cars, "car", str)[rows],
        days=np.ones(len(rows)),
        gone=expired[rows],
        weight=landmarks.weight,
    )
