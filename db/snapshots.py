"""The stored snapshots: what each is and what history made of it, and removing them."""

import datetime as dt
import json
from collections import defaultdict
from dataclasses import dataclass
from functools import cache

import pandas as pd
import sqlalchemy as sa

from db.bulk import among, copy_out
from db.tables import derivations, descriptions, forecasts, models, sightings, snapshots
from forecourt.history.findings import in_words
from forecourt.history.sightings import feed_name
from forecourt.listings.arrays import map_distinct
from forecourt.listings.snapshot import Completeness
from forecourt.markets import MarketRow

# Whether it is all that its source can give, and history found no fault in it.
IS_SOUND = snapshots.c.held.is_(None) & snapshots.c.status.in_(
    [Completeness.COMPLETE.value, Completeness.CHECKED.value]
)
# `history.sightings.is_evidence`, for queries.
IS_EVIDENCE = (snapshots.c.rows > 0) | (snapshots.c.status == Completeness.COMPLETE.value)
# A snapshot's status once history has weighed it.
STATUS = sa.case(
    (
        snapshots.c.held.is_not(None) | (snapshots.c.status == Completeness.CHECKED.value),
        Completeness.PARTIAL.value,
    ),
    else_=snapshots.c.status,
)
CAUSE = sa.func.concat_ws("; ", sa.func.nullif(snapshots.c.cause, ""), snapshots.c.held)


def remove_snapshots(connection: sa.Connection, market: MarketRow, which: sa.ColumnElement[bool]) -> int:
    """Forget these snapshots. The next derivation starts again from the first day."""
    removed = snapshots.delete().where(snapshots.c.market_id == market.id, which)
    rows = connection.execute(removed.returning(snapshots.c.id, snapshots.c.stored_at)).all()
    ids = [row.id for row in rows]
    if ids:
        connection.execute(sightings.delete().where(among(sightings.c.snapshot_id, ids)))
        kept = sa.select(snapshots.c.id).where(snapshots.c.market_id == market.id)
        in_use = sa.exists().where(
            sightings.c.digest == descriptions.c.digest, sightings.c.snapshot_id.in_(kept)
        )
        connection.execute(descriptions.delete().where(descriptions.c.market_id == market.id, ~in_use))
        described = sa.select(descriptions.c.digest).filter_by(market_id=market.id)
        is_described = described.where(descriptions.c.digest == forecasts.c.digest).exists()
        connection.execute(forecasts.delete().filter_by(market_id=market.id).where(~is_described))
        connection.execute(derivations.delete().where(derivations.c.market_id == market.id))
        outdate_models(connection, market, min(row.stored_at for row in rows))
    return len(ids)


def outdate_models(connection: sa.Connection, market: MarketRow, stored_at: dt.datetime) -> None:
    """Mark as outdated the models trained since `stored_at`, which may have learnt from bad data."""
    misled = models.update().where(models.c.market_id == market.id, models.c.trained_at >= stored_at)
    connection.execute(misled.values(outdated=True))


def list_snapshots(
    connection: sa.Connection, market: MarketRow, since: dt.date | None = None
) -> pd.DataFrame:
    query = (
        sa.select(
            snapshots.c.day.label("date"),
            *(snapshots.c.site, snapshots.c.origin, snapshots.c.kind),
            STATUS.label("status"),
            snapshots.c.listings,
            CAUSE.label("cause"),
            snapshots.c.date_assumed,
            sa.cast(snapshots.c.findings, sa.Text).label("notes"),
        )
        .where(snapshots.c.market_id == market.id, snapshots.c.day >= (since or dt.date.min))
        .order_by(snapshots.c.day, snapshots.c.origin, snapshots.c.listings, snapshots.c.digest)
    )
    table = copy_out(connection, query)
    return table.assign(
        notes=map_distinct(table["notes"], lambda found: " ".join(in_words([json.loads(found)])))
    )


@dataclass(frozen=True)
class Fault:
    # None for a sample.
    feed: str | None
    origin: str
    sentence: str
    # Whether it is held because most of its cars changed alike.
    source_changed: bool


def faults_by_day(connection: sa.Connection, market: MarketRow, since: dt.date) -> dict[dt.date, list[Fault]]:
    """For each day with snapshots, each search or file that gave no sound one."""
    named = snapshots.c["day", "kind", "site", "origin"]
    query = sa.select(*named, IS_SOUND, STATUS, CAUSE, snapshots.c.source_changed).filter_by(
        market_id=market.id
    )
    query = query.where(snapshots.c.day >= since).order_by(*named, *snapshots.c["listings", "digest"])
    faults: dict[dt.date, dict[str, Fault | None]] = defaultdict(dict)
    for row in connection.execute(query):
        day, kind, site, origin, is_sound, status, cause, source_changed = tuple(row)
        sentence = f"{origin} is {status}: {cause.rstrip('.')}."
        fault = Fault(feed_name(kind, site, origin), origin, sentence, source_changed)
        faults[day][origin] = None if is_sound or faults[day].get(origin, fault) is None else fault
    return {day: list(filter(None, of_day.values())) for day, of_day in faults.items()}


def sound_days(connection: sa.Connection, market: MarketRow, since: dt.date) -> set[dt.date]:
    """Those on which some search or file was sound."""
    query = sa.select(snapshots.c.day).filter_by(market_id=market.id)
    return set(connection.scalars(query.where(IS_SOUND, snapshots.c.day >= since)))


def read_findings(connection: sa.Connection, market: MarketRow, since: dt.date) -> list[str]:
    """What the checks found from that day on, in sentences."""
    query = sa.select(snapshots.c.findings).filter_by(market_id=market.id).order_by(snapshots.c.day)
    found = connection.scalars(query.where(snapshots.c.day >= since, snapshots.c.findings.is_not(None)))
    return in_words(found)


def accept_change(connection: sa.Connection, market: MarketRow, day: dt.date, accepted: bool) -> int:
    """Say whether that day's change in most cars is real. Returns the number of snapshots concerned."""
    concerned = snapshots.c.source_changed if accepted else snapshots.c.accepted
    changed = snapshots.update().filter_by(market_id=market.id, day=day).where(concerned)
    count = connection.execute(changed.values(accepted=accepted, pending=True)).rowcount
    if count and not accepted:
        connection.execute(
            models.update()
            .filter_by(market_id=market.id)
            .where(models.c.trained_through >= day)
            .values(outdated=True)
        )
    return count


def days_held_for_change(connection: sa.Connection, market: MarketRow) -> list[dt.date]:
    """The day of each snapshot that is held for a change in its source, the earliest first."""
    held = sa.select(snapshots.c.day).filter_by(market_id=market.id, source_changed=True)
    return list(connection.scalars(held.order_by(snapshots.c.day)))


def believed_snapshots(connection: sa.Connection, market: MarketRow) -> frozenset[tuple[int, bool]]:
    """Each one's number, and whether it is accepted."""
    query = sa.select(snapshots.c.id, snapshots.c.accepted).filter_by(market_id=market.id)
    return frozenset((number, accepted) for number, accepted in connection.execute(query))


def last_snapshot_day(connection: sa.Connection, market: MarketRow) -> dt.date | None:
    return connection.scalar(
        sa.select(sa.func.max(snapshots.c.day)).where(snapshots.c.market_id == market.id)
    )


def count_days(connection: sa.Connection, market: MarketRow) -> int:
    """Those on which some snapshot held listings."""
    days = sa.select(sa.func.count(snapshots.c.day.distinct())).filter_by(market_id=market.id)
    return connection.execute(days.where(snapshots.c.rows > 0)).scalar_one()


def sites_of(connection: sa.Connection, market: MarketRow) -> list[str]:
    return list(connection.scalars(sa.select(snapshots.c.site).filter_by(market_id=market.id).distinct()))


@cache
def _taken_in() -> sa.Select:
    """Build the query behind `record_key` once, since building it takes longer than running it."""
    accepted = sa.func.sum(snapshots.c.id).filter(snapshots.c.accepted)
    newest = sa.func.extract("epoch", sa.func.max(snapshots.c.stored_at))
    taken_in = sa.select(sa.func.concat_ws(" ", sa.func.count(), newest, accepted))
    return taken_in.filter_by(market_id=sa.bindparam("market"), pending=False).where(IS_EVIDENCE)


def record_key(connection: sa.Connection, market: MarketRow) -> str:
    """Return a cache key that changes whenever the market's derived history does."""
    return f"{market.today} {connection.scalar(_taken_in(), {'market': market.id})}"
