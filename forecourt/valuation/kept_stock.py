"""A dealer's cars as they are kept from day to day, and how a later list changes them."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from forecourt.display.phrases import count
from forecourt.listings.names import name_key
from forecourt.listings.record import SEPARATOR, Flag
from forecourt.sources.files.given import GivenCar
from forecourt.valuation.advice import FRESH_DAYS
from forecourt.valuation.stock import surely_unsold_on

# Test drives add no more than this between two lists.
SAME_MILEAGE = 1_000
# These have fields of their own, or are worked out afresh each day.
_NOT_FACTS = ("id", "price", "cost", "stocked", "repriced", "posted", "days_in_stock", "days_at_price")


@dataclass(frozen=True)
class KeptCar:
    # Its row in the database, once it has one.
    number: int | None
    stock_number: str | None
    facts: dict[str, Any]
    price: float | None
    cost: float | None
    stocked: dt.date | None
    repriced: dt.date | None
    # Market days: the first on which it was kept, and one on which it was surely not yet sold.
    kept_on: dt.date
    unsold_on: dt.date
    left_on: dt.date | None = None
    # What could not be read in its row.
    problem: str | None = None
    # Its own advert, once found, so that a new price does not lose it; and what that last asked.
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
        )

    def as_given(self, today: dt.date, row: int) -> GivenCar:
        def days_since(day: dt.date | None) -> float | None:
            return None if day is None else float(max((today - day).days, 0))

        # An undated car has stood at least since it was first kept. That must not make it look fresh.
        is_long_kept = not self.advert_id and (today - self.kept_on).days > FRESH_DAYS
        stated = self.facts | {
            "id": self.advert_id or self.stock_number,
            "price": self.price,
            "cost": self.cost,
            "days_in_stock": days_since(self.stocked or (self.kept_on if is_long_kept else None)),
            "days_at_price": days_since(self.repriced),
        }
        known = {name: value for name, value in stated.items() if value is not None}
        return GivenCar(known, problem=self.problem, row=row, unsold_on=self.unsold_on)

    def at_price(self, price: float | None, today: dt.date) -> "KeptCar":
        if price is None or price == self.price:
            return self
        return replace(self, price=price, repriced=today if self.price else self.repriced)

    def as_listed(self, listed: "KeptCar", today: dt.date) -> "KeptCar":
        """What a later list leaves out stays as it was."""
        return replace(
            self.at_price(listed.price, today),
            stock_number=listed.stock_number or self.stock_number,
            facts={name: value for name, value in self.facts.items() if name != "flags"} | listed.facts,
            problem=listed.problem,
            cost=listed.cost or self.cost,
            stocked=listed.stocked or self.stocked,
            unsold_on=max(self.unsold_on, listed.unsold_on),
            left_on=listed.left_on and (self.left_on or listed.left_on),
        )

    def is_described_as(self, other: "KeptCar") -> bool:
        """For cars that no stock number tells apart."""
        if self.stock_number and other.stock_number and self.stock_number != other.stock_number:
            return False
        names = [
            [name_key(str(car.facts.get(name, ""))) for name in ("make", "model", "year")]
            for car in (self, other)
        ]
        return (
            names[0] == names[1]
            and abs(self.facts.get("mileage", 0) - other.facts.get("mileage", 0)) <= SAME_MILEAGE
        )

    def shares_number_with(self, other: "KeptCar") -> bool:
        """A mended slip may change its model or its year. If both differ, the number was used again."""
        agrees = any(self.facts.get(name) == other.facts.get(name) for name in ("model", "year"))
        return (
            self.stock_number is not None
            and self.stock_number == other.stock_number
            and agrees
            and not self.left_on
        )


@dataclass(frozen=True)
class Update:
    # All that are new or were in stock, as they now stand.
    cars: list[KeptCar]
    arrived: int
    left: int
    repriced: int

    def __str__(self) -> str:
        in_stock = count(sum(car.left_on is None for car in self.cars), "car")
        changes = f"{self.arrived} arrived, {self.left} left, and {self.repriced} changed price"
        return f"The kept stock has {in_stock}: {changes}."


def updated(kept: Sequence[KeptCar], listed: Sequence[GivenCar], today: dt.date) -> Update:
    """The stock after a later list. A car that had left comes back if the list has it again."""
    new = dict(enumerate(KeptCar.of(car, today) for car in listed if car.stated))
    unlisted = sorted(kept, key=lambda car: car.left_on is not None)
    pairs = []
    for is_same in (KeptCar.is_described_as, KeptCar.shares_number_with):
        for place, car in list(new.items()):
            if old := next((old for old in unlisted if is_same(old, car)), None):
                unlisted.remove(old)
                pairs.append((old, old.as_listed(new.pop(place), today)))
    pairs += [(old, replace(old, left_on=today)) for old in unlisted if not old.left_on]
    # Only the first list may hold cars that have stood for an unknown time.
    arrivals = [
        replace(car, stocked=car.stocked or (today if kept else None))
        for car in new.values()
        if not car.left_on
    ]
    return Update(
        [*(now for _, now in pairs), *arrivals],
        arrived=len(arrivals) + sum(bool(old.left_on and not now.left_on) for old, now in pairs),
        left=sum(bool(now.left_on and not old.left_on) for old, now in pairs),
        repriced=sum(old.price != now.price for old, now in pairs),
    )
