"""A dealer's cars as they are kept from day to day, and how a later list changes them."""

import datetime as dt
import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from forecourt.display.phrases import car_name, count
from forecourt.listings.names import name_key
from forecourt.listings.record import SEPARATOR, Flag
from forecourt.sources.files.given import GivenCar
from forecourt.valuation.advice import FRESH_DAYS
from forecourt.valuation.stock import surely_unsold_on

# Test drives add no more than this between two lists.
SAME_MILEAGE = 1_000
NAMES_SHOWN = 10
# These stay out of `KeptCar.facts`: they have fields of their own, or are worked out afresh each day.
_NOT_FACTS = ("id", "price", "cost", "stocked", "repriced", "posted", "days_in_stock", "days_at_price")


@dataclass(frozen=True)
class KeptCar:
    # Its number in the database, or None until it is stored.
    number: int | None
    stock_number: str | None
    facts: dict[str, Any]
    price: float | None
    cost: float | None
    stocked: dt.date | None
    repriced: dt.date | None
    # The market's day when it was first kept.
    kept_on: dt.date
    # The last day on which it was surely not yet sold. An advert that left earlier says nothing of a sale.
    unsold_on: dt.date
    left_on: dt.date | None = None
    # What could not be read in its row: a sentence, and the names of the fields.
    problem: str | None = None
    dropped: Sequence[str] = ()
    # The id of its own advert, and that advert's last price. With the id, the advert is still found after the
    # dealer has changed the car's price.
    advert_id: str | None = None
    advert_price: float | None = None

    @classmethod
    def of(cls, car: GivenCar, today: dt.date) -> "KeptCar":
        stated, days = car.stated, car.stated.get("days_in_stock")
        stocked = stated.get("stocked") or (
            None if days is None else today - dt.timedelta(days=min(days, 9_999))
        )
        is_sold = Flag.SOLD in stated.get("flags", "").split(SEPARATOR)
        return cls(
            None,
            stated.get("id"),
            {name: value for name, value in stated.items() if name not in _NOT_FACTS},
            stated.get("price"),
            stated.get("cost"),
            stocked,
            stated.get("repriced"),
            kept_on=today,
            unsold_on=surely_unsold_on(today, days),
            left_on=today if is_sold else None,
            problem=car.problem and car.problem.removeprefix(f"row {car.row}: "),
            dropped=list(car.dropped) if car.problem else [],
        )

    def as_given(self, today: dt.date, row: int) -> GivenCar:
        """Return the car as a row of a stock list of today, ready to be valued."""

        def days_since(day: dt.date | None) -> float | None:
            return None if day is None else float(max((today - day).days, 0))

        # A car without a date has stood at least since it was first kept. That date is used only after
        # FRESH_DAYS, since before then it would make an old car look fresh, and so fit for a rise.
        is_long_kept = not self.advert_id and (today - self.kept_on).days > FRESH_DAYS
        stated = self.facts | {
            "id": self.advert_id or self.stock_number,
            "price": self.price,
            "cost": self.cost,
            "days_in_stock": days_since(self.stocked or (self.kept_on if is_long_kept else None)),
            "days_at_price": days_since(self.repriced),
        }
        known = {name: value for name, value in stated.items() if value is not None}
        return GivenCar(known, tuple(self.dropped), self.problem, row=row, unsold_on=self.unsold_on)

    def at_price(self, price: float | None, today: dt.date) -> "KeptCar":
        if price is None or price == self.price:
            return self
        return replace(self, price=price, repriced=today if self.price else self.repriced)

    def updated_from(self, listed: "KeptCar", today: dt.date) -> "KeptCar":
        """Update the car from its row in a later list.

        What the row leaves out stays as it was, but a price that cannot be read there becomes unknown.
        """
        repriced = self.at_price(listed.price, today)
        return replace(
            self,
            stock_number=listed.stock_number or self.stock_number,
            facts={name: value for name, value in self.facts.items() if name != "flags"} | listed.facts,
            price=None if "price" in listed.dropped else repriced.price,
            cost=listed.cost or self.cost,
            stocked=listed.stocked or self.stocked,
            repriced=listed.repriced or repriced.repriced,
            unsold_on=max(self.unsold_on, listed.unsold_on),
            left_on=listed.left_on and (self.left_on or listed.left_on),
            problem=listed.problem,
            dropped=listed.dropped,
        )

    @property
    def name(self) -> str:
        return self.stock_number or car_name(self.facts)

    @property
    def can_be_recognised(self) -> bool:
        return bool(
            self.stock_number or "url" in self.facts or self.facts.keys() >= {"model", "year", "mileage"}
        )

    @property
    def keys(self) -> set[tuple]:
        """Two rows can be one car only if they share one of these."""
        keys = {
            ("number", self.stock_number),
            ("url", self.facts.get("url")),
            ("name", self._model, self.facts.get("year")),
        }
        return {key for key in keys if key[1]}

    def mismatch(self, other: "KeptCar") -> tuple[float, ...] | None:
        """Return a sort key for how unlike two rows are, or None if they are different cars.

        A dealer may use a stock number or an address again for another car. So rows that share one are the
        same car if they differ in one of model, year and mileage, which may be a mended slip, but not in two.
        """
        ours, theirs = self.facts, other.facts
        names = [(self.stock_number, other.stock_number), (ours.get("url"), theirs.get("url"))]
        is_named = any(one and one == another for one, another in names)
        mileage_gap = abs(ours.get("mileage", math.nan) - theirs.get("mileage", math.nan))
        differences = sum(
            bool(one and another and one != another)
            for one, another in ((self._model, other._model), (ours.get("year"), theirs.get("year")))
        ) + (mileage_gap > SAME_MILEAGE)
        if is_named:
            is_same = differences <= 1
        else:
            has_other_name = any(one and another for one, another in names)
            is_same = not (differences or has_other_name) and (mileage_gap >= 0 or self.price == other.price)
        price_gap = abs((self.price or 0) - (other.price or 0))
        return (
            (not is_named, bool(self.left_on), differences, np.nan_to_num(mileage_gap), price_gap)
            if is_same
            else None
        )

    @property
    def _model(self) -> str:
        return name_key(self.facts.get("model", ""))


@dataclass(frozen=True)
class Update:
    """The kept stock after a later list, and what that list changed."""

    # The cars to store, as they now stand: the new ones, those in the list, and those that have just left.
    cars: list[KeptCar]
    arrived: int
    # These cars are named to the dealer, since an outdated list makes such changes by mistake.
    left: list[str]
    returned: list[str]
    raised: list[str]
    repriced: int
    # The list's rows that name no car. One of them may be any car that seems to be absent.
    unread_rows: list[int]

    def __str__(self) -> str:
        in_stock = count(sum(car.left_on is None for car in self.cars), "car")
        changes = f"{self.arrived} arrived, {len(self.left)} left, and {self.repriced} changed price"
        named = {
            "Left": self.left,
            "Back in stock": self.returned,
            "Now dearer": self.raised,
            "No absent car counts as gone until these rows are mended": list(map(str, self.unread_rows)),
        }
        details = (f" {what}: {_some(names)}." for what, names in named.items() if names)
        return f"The kept stock has {in_stock}: {changes}.{''.join(details)}"


def _some(names: list[str]) -> str:
    more = f" and {len(names) - NAMES_SHOWN} more" if len(names) > NAMES_SHOWN else ""
    return ", ".join(names[:NAMES_SHOWN]) + more


def updated(kept: Sequence[KeptCar], listed: Sequence[GivenCar], today: dt.date) -> Update:
    """Apply a later list to the kept stock. A car that had left comes back if the list has it again."""
    rows = [KeptCar.of(car, today) for car in listed]
    kept_place = _pair(kept, rows)
    pairs = [(kept[old], kept[old].updated_from(rows[row], today)) for row, old in kept_place.items()]
    new = {listed[row].row: car for row, car in enumerate(rows) if row not in kept_place}
    unread_rows = [row for row, car in new.items() if not car.can_be_recognised]
    if not unread_rows:
        absent = (kept[place] for place in sorted(set(range(len(kept))) - set(kept_place.values())))
        pairs += [(car, replace(car, left_on=today)) for car in absent if not car.left_on]
    # Only the first list may hold cars that have stood for an unknown time.
    came_in = today if kept else None
    arrivals = [replace(car, stocked=car.stocked or came_in) for car in new.values() if car.can_be_recognised]
    returned = [now.name for old, now in pairs if old.left_on and not now.left_on]
    return Update(
        [*(now for _, now in pairs), *arrivals],
        arrived=len(returned) + sum(not car.left_on for car in arrivals),
        left=[now.name for old, now in pairs if now.left_on and not old.left_on],
        returned=returned,
        raised=[now.name for old, now in pairs if old.price and now.price and now.price > old.price],
        repriced=sum(bool(now.price) and old.price != now.price for old, now in pairs),
        unread_rows=unread_rows,
    )


def _pair(kept: Sequence[KeptCar], rows: Sequence[KeptCar]) -> dict[int, int]:
    """Map each row that is a kept car to that car's place in `kept`. The most alike are paired first."""
    places = defaultdict(set)
    for place, car in enumerate(kept):
        for key in car.keys:
            places[key].add(place)
    candidates = sorted(
        (mismatch, row, place)
        for row, car in enumerate(rows)
        for place in set().union(*(places[key] for key in car.keys))
        if (mismatch := kept[place].mismatch(car)) is not None
    )
    paired: dict[int, int] = {}
    taken = set()
    for _, row, place in candidates:
        if row not in paired and place not in taken:
            paired[row] = place
            taken.add(place)
    return paired
