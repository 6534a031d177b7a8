import datetime as dt

import pandas as pd
import pytest

from forecourt.drift.calendar import Event
from forecourt.drift.measure import NEW_LISTINGS, Measure
from forecourt.drift.triggers import COOL_DOWN_DAYS, MAXIMUM_AGE_DAYS, Attempt, Champion, Situation, due
from tests.made_up import day

DRIFT = Measure("price", "psi", 0.3, 1_000, alarm=True)
DECAY = Measure(NEW_LISTINGS, "bias_7d", -0.05, 200, alarm=True)


def retrains(days, daily=1, promoted=True, **how):
    """The day and first word of each retrain after day 0. `how` may hold functions of the day."""
    champion, attempts, fired = Champion(day(0), cars=10_000), [Attempt(day(0), ["first"])], []
    for number in range(1, days + 1):
        arrivals = pd.Series(daily, pd.date_range(day(1), day(number)))
        today = {name: value(number) if callable(value) else value for name, value in how.items()}
        if triggers := due(Situation(day(number), champion, arrivals, 1_000, attempts, **today)):
            attempts.append(Attempt(day(number), [trigger.key for trigger in triggers]))
            champion = Champion(day(number), champion.cars) if promoted else champion
            fired += [(number, trigger.reason.split(":")[0]) for trigger in triggers]
    return fired


def test_a_market_without_a_model_gets_one_even_from_a_partial_crawl():
    situation = Situation(day(0), None, pd.Series(20, pd.to_datetime([day(0)])), stock=20, faulty_days=1)
    assert [trigger.reason for trigger in due(situation)] == ["first model"]


@pytest.mark.parametrize(("alarm", "word"), [(DRIFT, "drift"), (DECAY, "decay")])
def test_a_lasting_alarm_fires_once_in_each_cool_down(alarm, word):
    assert retrains(10, measures=[alarm]) == [(1, word), (1 + COOL_DOWN_DAYS, word)]


def test_enough_new_data_fires():
    assert retrains(20, daily=100) == [(15, "new data")]


def test_an_old_model_is_retrained_unless_nothing_is_new():
    assert retrains(40) == [(MAXIMUM_AGE_DAYS, "maximum age")]
    assert retrains(40, daily=0) == []


@pytest.mark.parametrize("promoted", [True, False])
def test_an_event_fires_on_its_day_and_again_once_enough_is_new(promoted):
    fired = retrains(25, daily=25, promoted=promoted, events=[Event(day(5), "tax change")])
    assert fired == [(5, "event"), (15, "follow-up")]


def test_a_yearly_event_comes_back_and_a_leap_day_falls_in_february():
    event = Event(dt.date(2024, 2, 29), "new plates", yearly=True)
    assert event.last_occurrence(dt.date(2026, 3, 5)) == dt.date(2026, 2, 28)
    assert event.last_occurrence(dt.date(2026, 2, 27)) is None
    assert Event(event.date, "once").last_occurrence(dt.date(2026, 3, 5)) is None


def test_a_broken_source_causes_no_retrain_and_only_delays_an_event():
    faulty = {4: 1, 5: 2, 6: 3}
    fired = retrains(
        8,
        faulty_days=lambda number: faulty.get(number, 0),
        measures=lambda number: [DRIFT, DECAY] * (number in faulty),
        events=[Event(day(5), "tax change")],
    )
    assert fired == [(7, "event")]


def test_a_source_that_is_always_short_does_not_freeze_the_model_but_raises_no_alarm():
    assert retrains(30, faulty_days=lambda number: number, measures=[DRIFT]) == [
        (MAXIMUM_AGE_DAYS, "maximum age")
    ]


def test_nothing_fires_while_a_rollback_holds():
    assert retrains(40, daily=200, held=True, measures=[DRIFT], events=[Event(day(5), "tax change")]) == []
