"""Bringing the stored history up to date with the record."""

import datetime as dt
from collections.abc import Callable, Sequence
from itertools import groupby

import pandas as pd
import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import insert

from db.bulk import among, copy_in
from db.listings import IS_OPEN, read_ledger_rows, seen_since
from db.markets import Market, lock_for_writing, update_market
from db.snapshots import read_day
from db.tables import derivations, listings, outlooks, prices, ratings, sightings, snapshots
from forecourt.history.coverage import Feed
from forecourt.history.ledger import Ledger
from forecourt.history.reposts import REPOST_DAYS
from forecourt.history.sightings import is_evidence
from forecourt.listings.snapshot import Completeness


def derive(
    connection: sa.Connection, market_name: str, on_day: Callable[[int, int], None] | None = None
) -> Market:
    """Take in the pending snapshots. `on_day` hears how many days are done, and of how many.

    Days later than any before are added to the stored state. Any other change replays the whole record,
    which is why the order of loading cannot matter.
    """
    market = lock_for_writing(connection, market_name)
    state = connection.execute(derivations.select().filter_by(market_id=market.id)).one_or_none()
    its_snapshots = snapshots.select().filter_by(market_id=market.id).order_by(snapshots.c.day)
    pending = connection.execute(its_snapshots.where(snapshots.c.pending)).all()
    if state and not pending:
        return market
    if state and pending[0].day > state.through:
        before = _rows_in_play(connection, market, pending)
        ledger = Ledger(before, {name: Feed.from_json(feed) for name, feed in state.feeds.items()})
        ledger.looked_days.extend(state.looked_days)
    else:
        market = _forget(connection, market)
        stored = connection.execute(its_snapshots)
        pending = [row for row in stored if is_evidence(Completeness(row.status), row.rows)]
        ledger = Ledger()
        before = ledger.listings
    days = [(date, list(rows)) for date, rows in groupby(pending, key=lambda row: row.day)]
    for done, (date, rows) in enumerate(days, start=1):
        ledger.advance(read_day(connection, market, date, rows))
        if on_day:
            on_day(done, len(days))
    today = max((row.day for row in pending if row.rows), default=market.today)
    if today:
        ledger.judge_open(today)
        _store_listings(
            connection, market, _as_stored(before, market.today), _as_stored(ledger.listings, today)
        )
        copy_in(connection, prices, ledger.prices.assign(market_id=market.id))
    if days:
        _store_state(connection, market, ledger, through=days[-1][0])
    return update_market(connection, market, today=today)


def _forget(connection: sa.Connection, market: Market) -> Market:
    for table in (listings, prices, ratings, derivations):
        connection.execute(table.delete().where(table.c.market_id == market.id))
    connection.execute(outlooks.update().filter_by(market_id=market.id).values(estimates=None))
    connection.execute(snapshots.update().filter_by(market_id=market.id).values(held=None))
    return update_market(connection, market, today=None)


def _rows_in_play(connection: sa.Connection, market: Market, pending: Sequence[sa.Row]) -> pd.DataFrame:
    """The listings that the pending days can touch: open, lately seen, back again, or re-posts of those."""
    recent = seen_since(pending[0].day - dt.timedelta(days=REPOST_DAYS))
    in_play = IS_OPEN | recent | listings.c.last_seen.is_(None)
    rows = read_ledger_rows(connection, market, in_play)
    sighted = sa.select(sightings.c.listing).where(
        among(sightings.c.snapshot_id, [row.id for row in pending])
    )
    wanted = pd.Index(connection.scalars(sighted.distinct()).all(), dtype="int64").difference(rows.index)
    while len(wanted) and len(
        found := read_ledger_rows(connection, market, among(listings.c.listing, wanted))
    ):
        rows = pd.concat([rows, found])
        wanted = pd.Index(found["reposted_as"]).difference(rows.index)
    return rows


def _as_stored(rows: pd.DataFrame, today: dt.date | None) -> pd.DataFrame:
    return rows.assign(last_seen=rows["last_seen"].mask(rows["last_seen"] == pd.Timestamp(today)))


def _store_listings(
    connection: sa.Connection, market: Market, before: pd.DataFrame, after: pd.DataFrame
) -> None:
    # The ledger keeps its rows in order and adds new ones at the end.
    now, new = after.iloc[: len(before)], after.iloc[len(before) :]
    then = before.reindex(columns=after.columns).astype(after.dtypes)
    same = (now == then).fillna(False).astype(bool) | (now.isna() & then.isna())
    changed = now[~same.all(axis=1)]
    connection.execute(
        listings.delete().filter_by(market_id=market.id).where(among(listings.c.listing, changed.index))
    )
    rows = pd.concat([changed, new]).reset_index(names="listing")
    copy_in(connection, listings, rows.assign(market_id=market.id))


def _store_state(connection: sa.Connection, market: Market, ledger: Ledger, through: dt.date) -> None:
    state = {
        "through": through,
        "feeds": {name: feed.to_json() for name, feed in ledger.feeds.items()},
        "looked_days": ledger.looked_days,
    }
    stored = insert(derivations).values(market_id=market.id, **state)
    connection.execute(stored.on_conflict_do_update(index_elements=["market_id"], set_=state))
    for snapshot_id, cause in ledger.held.items():
        connection.execute(snapshots.update().filter_by(id=snapshot_id).values(held=cause))
    connection.execute(snapshots.update().filter_by(market_id=market.id, pending=True).values(pending=False))
