"""Corrects the odds by their track record: what they said of recent new adverts, against what happened."""

import numpy as np
import pandas as pd

from forecourt.liquidity.backtest import went_within
from forecourt.liquidity.days import day_numbers
from forecourt.liquidity.spells import Stays

# The shortest odds are the first whose outcome is known.
CHECKED_DAYS = 7
# The record covers this many days of forecasts, ending with the newest whose outcome is known.
RECORD_DAYS = 28
# The prior that the odds are already right weighs as much as this many exits.
TRUSTED_EXITS = 50
# In logs. From month to month a market's pace swings this far and comes back, and following such a swing
# makes the odds worse. A gap is followed only beyond it, and in full from twice as far.
USUAL_SWING = 0.2


def quickening(forecasts: pd.DataFrame, watched: Stays, settled: int) -> float:
    """The log of how much faster new adverts have lately gone than the model foretold.

    `forecasts` are as they were stored, and indexed like the watched adverts.
    """
    day = day_numbers(forecasts, "date")
    is_recent = day > settled - CHECKED_DAYS - RECORD_DAYS
    said = forecasts[is_recent & forecasts["gone_7d"].notna() & forecasts.index.isin(watched.adverts.index)]
    went = went_within(watched.adverts.loc[said.index], day_numbers(said, "date"), CHECKED_DAYS)
    # Each forecast was itself quickened by the record of its own day, which is taken out again.
    foretold = 1 - (1 - said["gone_7d"]) ** np.exp(-said["quickening"])
    went, foretold = went[went >= 0], foretold.to_numpy()[went >= 0]
    if not 0 < foretold.sum() < len(foretold):
        return 0.0
    trust = foretold.sum() / (foretold.sum() + TRUSTED_EXITS)
    believed = trust * went.mean() + (1 - trust) * foretold.mean()
    gap = np.log(np.log1p(-believed) / np.log1p(-foretold.mean()))
    return float(gap * np.clip(abs(gap) / USUAL_SWING - 1, 0, 1))
