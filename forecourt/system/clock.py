"""The calendar day on this machine. A market's own today is that of its newest listings."""

import datetime as dt


def today() -> dt.date:
    return dt.date.today()
