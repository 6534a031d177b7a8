"""The decision to retrain."""

import datetime as dt
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import pandas as pd

from forecourt.drift.calendar import Event
from forecourt.drift.measure import NEW_LISTINGS, Measure
from forecourt.history.coverage import LOOKS_TO_ACCEPT

# A first model waits for this many usable listings. A person may train on fewer.
FEWEST_CARS = 5
COOL_DOWN_DAYS = 7
# Error falls with the logarithm of the number of cars, so each 15% of growth gains about the same.
NEW_DATA_SHARE = 0.15
FEWEST_NEW_LISTINGS = 30
# If the stock is this many times the cars that a model learnt from, the model has seen only part of the
# market.
OUTGROWN_AT = 1.5
MAXIMUM_AGE_DAYS = 28
# After an event, this share of the stock must be new for a model to learn the new prices.
AFTER_EVENT_SHARE = 0.25
ALARMS = ("drift", "decay")
# The key of a version that learnt from a first crawl's result rows.
FIRST_PRICES = "first prices"


@dataclass(frozen=True)
class Trigger:
    # Stored with the version that answers it, so that it fires once.
    key: str
    reason: str

    @property
    def is_alarm(self) -> bool:
        return self.key.startswith(ALARMS)


@dataclass(frozen=True)
class Champion:
    trained_through: dt.date
    cars: int
    # Whether some of what it learnt from has since been removed or corrected.
    outdated: bool = False
    # Whether the history has grown long enough for selling odds that it cannot give.
    lacks_horizons: bool = False
    is_provisional: bool = False


@dataclass(frozen=True)
class Attempt:
    """An earlier retrain, promoted or not."""

    day: dt.date
    triggers: Sequence[str]


@dataclass(frozen=True)
class Situation:
    today: dt.date
    champion: Champion | None
    # Usable listings by the day of their first sighting, back to the champion's day and recent events.
    arrivals: pd.Series
    stock: int
    attempts: Sequence[Attempt] = field(default_factory=tuple)
    measures: Sequence[Measure] = field(default_factory=tuple)
    events: Sequence[Event] = field(default_factory=tuple)
    # The number of days in a row, up to today, on which every source was blocked, partial or garbled.
    faulty_days: int = 0
    # A rollback holds the champion until a person retrains.
    held: bool = False
    # The numbers of the searches that have shown their first cars since the champion was trained.
    new_searches: Sequence[int] = field(default_factory=tuple)

    def arrived(self, after: dt.date, through: dt.date) -> int:
        days = self.arrivals.index
        return int(self.arrivals[(days > pd.Timestamp(after)) & (days <= pd.Timestamp(through))].sum())


def due(situation: Situation) -> list[Trigger]:
    """Return the reasons to retrain the market now. The list is empty if there are none."""
    champion, today = situation.champion, situation.today
    if champion is None:
        first = [Trigger("first", "first model"), *_events(situation, trained_through=today)]
        return first if situation.stock >= FEWEST_CARS else []
    # A fresh fault stops all retraining. A lasting one does not, or a source that is always a little short
    # would freeze the model.
    if situation.held or 0 < situation.faulty_days < LOOKS_TO_ACCEPT:
        return []
    triggers = [*_events(situation, champion.trained_through), *_routine(situation, champion)]
    triggers += _unknown_cars(situation, champion)
    if not situation.faulty_days:
        triggers = [*_alarms(situation), *triggers]
    answered = {key for attempt in situation.attempts for key in attempt.triggers}
    triggers = [trigger for trigger in triggers if trigger.key not in answered]
    if champion.outdated:
        reason = "the advert pages were read" if champion.is_provisional else "data was removed or corrected"
        triggers.append(Trigger(f"corrected {today} {len(situation.attempts)}", reason))
    return triggers


def _unknown_cars(situation: Situation, champion: Champion) -> Iterator[Trigger]:
    """Yield triggers for cars that the champion cannot rate well. These ignore the cool-down."""
    for number in situation.new_searches:
        yield Trigger(f"search {number} {champion.trained_through}", f"new search: {number}")
    if not situation.new_searches and situation.stock >= OUTGROWN_AT * champion.cars:
        # The key changes each time that the stock doubles, so a market full of copies does not retrain daily.
        yield Trigger(
            f"outgrown {situation.stock.bit_length()}", f"outgrown: {situation.stock} cars on offer"
        )


def _is_cooling_down(situation: Situation, kinds: tuple[str, ...] = ("",)) -> bool:
    return any(
        0 <= (situation.today - attempt.day).days < COOL_DOWN_DAYS and key.startswith(kinds)
        for attempt in situation.attempts
        for key in attempt.triggers
    )


def _alarms(situation: Situation) -> Iterator[Trigger]:
    if _is_cooling_down(situation, ALARMS):
        return
    alarms = [measure for measure in situation.measures if measure.alarm]
    for kind, is_decay in (("drift", False), ("decay", True)):
        if found := [alarm for alarm in alarms if (alarm.feature == NEW_LISTINGS) == is_decay]:
            yield Trigger(f"{kind} {situation.today}", f"{kind}: {described(found[0])}")


def described(alarm: Measure) -> str:
    if alarm.metric == "psi":
        return f"{'car model' if alarm.feature == 'model' else alarm.feature} PSI is {alarm.value:.2f}"
    if alarm.metric == "emd_relative":
        return f"{alarm.feature} has moved by {alarm.value:.0%} (EMD, KS)"
    if alarm.metric.startswith("bias"):
        side = "above" if alarm.value > 0 else "below"
        return f"fair prices are {abs(alarm.value):.1%} {side} those of {alarm.listings} new listings"
    return f"{alarm.metric.replace('_', ' ')} is {alarm.value:.0%} on {alarm.listings} new listings"


def _routine(situation: Situation, champion: Champion) -> Iterator[Trigger]:
    new = situation.arrived(champion.trained_through, situation.today)
    age = (situation.today - champion.trained_through).days
    if _is_cooling_down(situation):
        return
    if champion.lacks_horizons:
        yield Trigger(f"odds {situation.today}", "enough history for more selling odds")
    elif new >= max(FEWEST_NEW_LISTINGS, NEW_DATA_SHARE * champion.cars):
        yield Trigger(f"data {situation.today}", f"new data: {new} listings")
    elif new and age >= MAXIMUM_AGE_DAYS:
        yield Trigger(f"age {situation.today}", f"maximum age: {age} days")


def _events(situation: Situation, trained_through: dt.date) -> Iterator[Trigger]:
    enough = max(FEWEST_NEW_LISTINGS, AFTER_EVENT_SHARE * situation.stock)
    for event in situation.events:
        if (date := event.last_occurrence(situation.today)) is None:
            continue
        if trained_through <= date:
            yield Trigger(f"event {date} {event.text}", f"event: {event.text} ({date})")
        if (
            situation.arrived(date, trained_through)
            < enough
            <= (later := situation.arrived(date, situation.today))
        ):
            yield Trigger(
                f"follow-up {date} {event.text}", f"follow-up: {later} listings since {event.text} ({date})"
            )
