"""Where notices go: listing, adding, removing and testing the targets. No answer holds a target's address."""

import datetime as dt
from dataclasses import dataclass

from db import notices
from db.connection import reading, transaction
from forecourt.errors import ForecourtError
from forecourt.system.notifications import Target, target_from_web, targets_in_settings
from forecourt_app.upkeep.notifying import send_now as send_now
from forecourt_app.upkeep.notifying import targets

MOST_TARGETS = 10


@dataclass(frozen=True)
class NamedTarget:
    service: str
    # Both are None for a target in FORECOURT_NOTIFY.
    number: int | None = None
    added_at: dt.datetime | None = None


def list_targets() -> list[NamedTarget]:
    with reading() as connection:
        stored = notices.read_targets(connection)
    named = [NamedTarget(_name_of(target)) for target in targets_in_settings()]
    return named + [
        NamedTarget(_name_of(Target(row.url)), row.id, row.added_at.astimezone()) for row in stored
    ]


def add_target(url: str) -> None:
    target = target_from_web(url)
    with transaction() as connection:
        if len(notices.read_targets(connection)) >= MOST_TARGETS:
            raise ForecourtError(f"Notices go to {MOST_TARGETS} addresses at most: remove one first.")
        notices.add_target(connection, target.url)
    _renew_copy()


def remove_target(number: int) -> None:
    with transaction() as connection:
        notices.remove_target(connection, number)
    _renew_copy()


def send_test() -> list[tuple[str, bool]]:
    """Send a test notice, and return each target's name and whether it took the notice."""
    body = "Failed runs, blocked sources, silences and your watches' news are reported here."
    return [
        (f"Target {number} ({_name_of(target)})", target.send("Forecourt: a test", body))
        for number, target in enumerate(targets(), 1)
    ]


def _name_of(target: Target) -> str:
    return target.service or "not an Apprise URL"


def _renew_copy() -> None:
    """Reading the targets renews the copy that serves while the database is away."""
    targets()
