import numpy as np
import pandas as pd
import pytest

from forecourt.liquidity.pace import MarketClock


def test_the_clock_runs_slowly_in_a_slow_fortnight_and_keeps_time_overall():
    exits = np.repeat(np.arange(1.0, 43), [100] * 14 + [50] * 14 + [100] * 14)
    ends = np.append(exits, np.full(100_000, 42.0))
    cars = pd.DataFrame({"entry": 0.0, "car_end": ends, "gone": np.arange(len(ends)) < len(exits)})
    clock = MarketClock.of(cars, np.arange(42.0), np.ones(42))
    usual, slow, whole = clock.between(np.array([2, 18, 0]), np.array([8, 24, 42]))
    assert slow / usual == pytest.approx(0.5, abs=0.05)
    assert whole == pytest.approx(42, rel=0.03)
