"""What sellers do next: the chance that an advert's price is cut soon, and by how much."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from forecourt.liquidity import boosting
from forecourt.liquidity.expiry import SLACK_DAYS
from forecourt.liquidity.features import price_gap
from forecourt.liquidity.landmarks import Landmarks, Past, days_to_expiry
from forecourt.liquidity.past_prices import PastPrices
from forecourt.liquidity.spells import Stays
from forecourt.listings.arrays import (
    Cars,
    Columns,
    each,
    hashes,
    numbers,
    take,
)
from forecourt.pricing.trees import Trees

CUT_DAYS = 14
# Dealers' software trims prices by a few euros, to lift an advert in the results. No buyer waits for that.
LEAST_CUT = 0.01
# A deeper cut corrects a typing error, or means that the car has been damaged.
DEEPEST_CUT = 0.3
CUT_COLUMNS = ("cut_14d", "gone_first_14d")
# The model needs this many cars that were cut. A kind of advert with fewer takes the whole market's depths.
MIN_CUTS = 20
# A seller's habits show from one day to the next, so cuts are learnt from closer landmarks than exits are.
LANDMARKS = 40_000
# The usual cut and a deep one.
DEPTH_QUANTILES = (0.5, 0.75)
# The depth of cuts is measured for 12 kinds of advert: three bands of value, above or below the fair price,
# and older or younger than this.
OLD_ADVERT_DAYS = 30
_TITLE_MARKS = {
    "title capitals": "[A-Z]",
    "title signs": "[+/*,|]",
    "title spaces": " ",
    "title digits": "[0-9]",
}
_KINDS = 3 * 2 * 2
TREES: dict[str, Any] = boosting.TREES | {
    "num_iterations": 300,
    "learning_rate": 0.05,
    "num_leaves": 16,
    "min_sum_hessian_in_leaf": 3,
    "lambda_l2": 20,
    "max_bin": 63,
}


@dataclass(frozen=True)
class CutModel:
    trees: Trees
    expiry_ages: list[int]
    # Among cars that went within CUT_DAYS, the number that were cut over the number that the trees predicted.
    # It corrects for cuts and exits not being independent.
    cut_if_gone: float
    # The logs of the fair prices that part the market into thirds; and DEPTH_QUANTILES for each kind.
    thirds: np.ndarray
    depths: np.ndarray

    @classmethod
    def fit(cls, past: Past, known: Stays, until: int) -> "CutModel | None":
        """Learn from the prices asked up to `until`. Returns None if too few cars were cut."""
        sample = past.sample(known, LANDMARKS)
        car, weight = hashes(sample.cars, "car", str), np.full(len(sample.days), sample.weight)
        wait, depth = next_cuts(past, sample, until)
        is_cut = np.isfinite(wait)
        # The landmarks whose CUT_DAYS have run out.
        whole = (numbers(sample.cars, "price") > 0) & (until - sample.days >= CUT_DAYS)
        counted = whole & is_cut & (depth <= DEEPEST_CUT)
        if len(np.unique(car[counted])) < MIN_CUTS or is_cut[whole].all():
            return None

        ages = list(known.expiry_ages)
        columns = _columns(sample.cars, sample.days, sample.columns, ages)
        trees = Trees.fit(columns, is_cut.astype(float), TREES, weight, whole)
        outcomes = sample.outcomes
        went = (outcomes["gone"] | outcomes["expired"]) & (outcomes["car_end"] <= sample.days + CUT_DAYS)
        went = went.to_numpy() & whole
        foretold = trees.predict(take(columns, went)).sum() if went.any() else 0
        cut_if_gone = (is_cut[went].sum() + 1) / (foretold + 1)

        thirds = np.quantile(np.nan_to_num(columns["fair_price"][whole]), [1 / 3, 2 / 3])
        kinds = _kinds(columns, thirds)
        depths = []
        for kind in range(_KINDS):
            alike = counted & (kinds == kind)
            enough = len(np.unique(car[alike])) >= MIN_CUTS
            depths.append(np.quantile(depth[alike if enough else counted], DEPTH_QUANTILES))
        return cls(trees, ages, float(cut_if_gone), thirds, np.array(depths))

    def chance(self, cars: Cars, days: np.ndarray, described: Columns) -> np.ndarray:
        """Return the chance of a cut within CUT_DAYS, or NaN for a car without a price."""
        columns = _columns(cars, days, described, self.expiry_ages)
        return np.where(numbers(cars, "price") > 0, self.trees.predict(columns), np.nan)

    def gone_first(self, cut: np.ndarray, gone: np.ndarray) -> np.ndarray:
        """Return the chance that the advert leaves uncut: that of an exit, less that of both."""
        both = np.clip(gone * cut * self.cut_if_gone, cut + gone - 1, np.minimum(cut, gone))
        return gone - both

    def depth(self, cars: Cars, described: Columns) -> np.ndarray:
        """Return the usual and the deep cut for each car's kind of advert, as shares of the price."""
        return self.depths[_kinds(described | {"gap": price_gap(cars)}, self.thirds)]


def next_cuts(past: Past, sample: Landmarks, until: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the wait for the first cut, and its depth, after each landmark."""
    rows, price = sample.outcomes.index.to_numpy(), numbers(sample.cars, "price")
    return first_cuts(past.prices, rows, sample.days, price, until)


def first_cuts(
    prices: PastPrices, rows: np.ndarray, days: np.ndarray, price: np.ndarray, until: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the days until each advert's first cut, and the largest share taken off within CUT_DAYS.

    The wait is infinite if no cut came in that time.
    """
    later = (np.minimum(days + ahead, until) for ahead in range(1, CUT_DAYS + 1))
    asked = np.array([prices.price_on(rows, day) for day in later])
    is_cut = asked <= (1 - LEAST_CUT) * price
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(is_cut.any(axis=0), is_cut.argmax(axis=0) + 1, np.inf), 1 - asked.min(axis=0) / price


def sees_cuts(looked: Sequence[int], day: int | np.ndarray) -> np.ndarray:
    """Whether we looked near the end of the CUT_DAYS after `day`. If not, a cut may be seen too late."""
    looks = np.array([-np.inf, *looked])
    return looks[np.searchsorted(looks, day + CUT_DAYS, "right") - 1] >= day + CUT_DAYS - SLACK_DAYS


def _columns(cars: Cars, days: np.ndarray, described: Columns, expiry_ages: list[int]) -> Columns:
    """Return the trees' inputs. A price's ending and a title's style tell kinds of seller apart."""
    price = numbers(cars, "price")
    with np.errstate(divide="ignore", invalid="ignore"):
        second_digit = 10 ** (np.floor(np.log10(price)) - 1)
        return (
            described
            | _title_style(cars)
            | {
                "gap": price_gap(cars),
                "price": np.log(price),
                "after two digits": price % second_digit / second_digit,
                "after three digits": 10 * price % second_digit / second_digit,
                "last two digits": price % 100,
                "last three digits": price % 1000,
                "usual step": described["cut"] / np.maximum(described["price_changes"], 1),
                "wait": np.minimum(days_to_expiry(cars, days, tuple(expiry_ages)), 7 * CUT_DAYS),
            }
        )


def _title_style(cars: Cars) -> Columns:
    names = [*_TITLE_MARKS, "title length"]

    def count_marks(title: str) -> list[int]:
        return [*(len(re.findall(pattern, title)) for pattern in _TITLE_MARKS.values()), len(title)]

    counts = np.array(each(cars, "title", count_marks, [np.nan] * len(names)).tolist(), float)
    style = dict(zip(names, counts.reshape(-1, len(names)).T, strict=True))
    return style | {"title capitals": style["title capitals"] / style["title length"]}


def _kinds(columns: Columns, thirds: np.ndarray) -> np.ndarray:
    third = np.searchsorted(thirds, np.nan_to_num(columns["fair_price"]))
    return 4 * third + 2 * (columns["gap"] > 0) + (columns["age"] >= OLD_ADVERT_DAYS)
