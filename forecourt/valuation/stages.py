"""The most that a car should ask as its days on offer pass, for a dealer's advice and a seller's plan."""

from enum import IntEnum
from typing import Protocol

# How far inside a rating's edge an advised price stays, so that tomorrow's edge does not move across it.
CLEARANCE = 0.01


class Stage(IntEnum):
    """Each begins once the car has stood for that many times the days that were aimed at."""

    IN_TIME = 0
    LATE = 1
    STALE = 2
    TO_GO = 3


class Banded(Protocol):
    @property
    def fair_price(self) -> float: ...
    @property
    def good_from(self) -> float: ...
    @property
    def fair_from(self) -> float: ...
    @property
    def high_from(self) -> float: ...


def most_to_ask(car: Banded, stage: Stage) -> float:
    """The top of the fair band; the fair price; the top of the good band; and that band's middle."""
    good = car.fair_from * (1 - CLEARANCE)
    return (
        max(car.high_from * (1 - CLEARANCE), car.fair_price),
        car.fair_price,
        good,
        min((car.good_from + car.fair_from) / 2, good),
    )[stage]
