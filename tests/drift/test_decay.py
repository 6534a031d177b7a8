import datetime as dt

import numpy as np
import pandas as pd
import pytest

from forecourt.drift.decay import decay

TODAY = dt.date(2026, 6, 30)
SPREAD = 0.08
MEDIAN_ERROR = 0.674 * SPREAD


def alarms(count, level=1.0, spread=SPREAD, seed=0):
    rng = np.random.default_rng(seed)
    unseen = pd.DataFrame(
        {
            "first_seen": pd.Timestamp(TODAY) - pd.to_timedelta(rng.integers(0, 7, count), "D"),
            "price": 10_000 * level * rng.lognormal(0, spread, count),
            "fair_price": 10_000,
            "low": 10_000 * np.exp(-1.645 * SPREAD),
            "high": 10_000 * np.exp(1.645 * SPREAD),
        }
    )
    return {measure.metric for measure in decay(unseen, TODAY, MEDIAN_ERROR) if measure.alarm}


@pytest.mark.parametrize("count", [5, 25, 200, 20_000])
def test_a_model_that_still_holds_raises_no_alarm(count):
    assert not any(alarms(count, seed=seed) for seed in range(10))


@pytest.mark.parametrize("level", [0.95, 1.05])
def test_a_moved_market_shows_as_bias(level):
    assert "bias_7d" in alarms(200, level)


def test_a_shift_too_small_to_matter_is_no_alarm_however_large_the_sample():
    assert alarms(50_000, level=1.01) == set()


def test_wider_errors_show_as_error_and_lost_coverage():
    assert alarms(400, spread=2 * SPREAD) >= {"median_error", "coverage"}
