"""When a search that met an outage is crawled again."""

import datetime as dt

# The pause after the first failed try, after the second, and so on. Together they cover 16 hours.
PAUSE_MINUTES = (1, 3, 10, 30, 60, 120, 240, 480)
# The user is told of an outage once this many tries have failed, which takes three quarters of an hour.
TRIES_UNTIL_NOTICE = 5


def next_try(failed_tries: int, now: dt.datetime, day: dt.date) -> dt.datetime | None:
    """Return when to try again, or None if the tries are used up or the next would fall after `day`."""
    if failed_tries > len(PAUSE_MINUTES):
        return None
    moment = now + dt.timedelta(minutes=PAUSE_MINUTES[failed_tries - 1])
    return moment if moment.astimezone().date() == day else None
