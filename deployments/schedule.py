"""Where the deployments are defined, and the hour and time zone that prefect.yaml needs filled in."""

import datetime as dt
import os
from pathlib import Path
from zoneinfo import ZoneInfo

from tzlocal import get_localzone_name

from forecourt.errors import ForecourtError

DEFINITIONS = Path(__file__).with_name("prefect.yaml")
POOL = "forecourt"
# This is clear of the hours that a change to summer time skips or repeats.
DEFAULT_TIME = dt.time(5)


def schedule_daily(at: dt.time | None) -> str:
    """Set the variables that prefect.yaml reads, and return the schedule in words."""
    try:
        zone = ZoneInfo(get_localzone_name() or "UTC").key
    except (KeyError, ValueError):
        raise ForecourtError(
            "This machine's time zone has no name: set TZ to one like Europe/Berlin."
        ) from None
    at = at or DEFAULT_TIME
    os.environ.update(FORECOURT_DAILY_CRON=f"{at.minute} {at.hour} * * *", FORECOURT_TIME_ZONE=zone)
    return f"every day at {at:%H:%M} ({zone})"
