"""Bringing the stored history up to date with the record."""

import datetime as dt
from collections.abc import Iterator, Sequence
from itertools import groupby

import pandas as pd
import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import insert

from db.bulk import among, copy_in, from_parquet, to_parquet
from db.listings import read_ledger_rows
from db.markets import Market, lock_for_writing, update_market
from db.snapshots import read_day
from db.tables import deals, derivations, listings, outlooks, prices, ratings, snapshots
from forecourt.history.coverage import Feed
from forecourt.history.ledger import Archive, Ledger
from forecourt.history.sightings import Day, is_evidence
from forecourt.listings.snapshot import Completeness


def derive(connection: sa.Connection, market_name: str) -> Market:
    """Take in the pending snapshots.

    Days later than any before are added to the stored state. Any other change replays the whole record,
    which is why the order of loading cannot matter.
    """
    market = lock_for_writing(connection, market_name)
    through = connection.scalar(sa.select(derivations.c.through).filter_by(market_id=market.id))
    its_snapshots = snapshots.select().filter_by(market_id=market.id).order_by(snapshots.c.day)
    pending = connection.execute(its_snapshots.where(snapshots.c.pending)).all()
    if through and not pending:
        return market
    if through and pending[0].day > through:
        ledger, rows_read = _resume(connection, market)
    else:
        market = _forget(connection, market)
        stored = connection.execute(its_snapshots)
        pending = [row for row in stored if is_evidence(Completeness(row.status), row.rows)]
        ledger = Ledger()
        rows_read = [ledger.listings]
    if not pending:
        return market
    for day in _days(connection, market, pending):
        ledger.advance(day)
    today = max((row.day for row in pending if row.rows), default=market.today)
    if today:
        ledger.judge_open(today)
    after = ledger.listings
    before = _as_stored(pd.concat(rows_read), market.today)
    _store_listings(connection, market, before, _as_stored(after, today))
    copy_in(connection, prices, ledger.prices.assign(market_id=market.id))
    _store_state(
        connection, market, ledger, pending[-1].day, after[ledger.in_play(today)], ledger.departed(today)
    )
    return update_market(connection, market, today=today)


def _days(connection: sa.Connection, market: Market, stored: Sequence[sa.Row]) -> Iterator[Day]:
    for date, rows in groupby(stored, key=lambda row: row.day):
        yield read_day(connection, market, date, list(rows))


def _forget(connection: sa.Connection, market: Market) -> Market:
    for table in (listings, prices, ratings, deals, derivations):
        connection.execute(table.delete().where(table.c.market_id == market.id))
    connection.execute(outlooks.update().filter_by(market_id=market.id).values(estimates=None))
    connection.execute(snapshots.update().filter_by(market_id=market.id).values(held=None))
    return update_market(connection, market, today=None)


def _resume(connection: sa.Connection, market: Market) -> tuple[Ledger, list[pd.DataFrame]]:
    """The ledger as it was left, and a list that gathers the stored rows as it reads them."""
    state = connection.execute(derivations.select().filter_by(market_id=market.id)).one()
    rows_read = [from_parquet(state.in_play)]

    def fetch(numbers: pd.Index) -> pd.DataFrame:
        rows_read.append(read_ledger_rows(connection, market, among(listings.c.listing, numbers)))
        return rows_read[-1]

    feeds = {name: Feed.from_json(feed) for name, feed in state.feeds.items()}
    archive = Archive(from_parquet(state.departed) if state.departed else None, fetch)
    return Ledger(rows_read[0], feeds, state.looked_days, archive), rows_read


def _as_stored(rows: pd.DataFrame, today: dt.date | None) -> pd.DataFrame:
    return rows.assign(last_seen=rows["last_seen"].mask(rows["last_seen"] == pd.Timestamp(today)))


def _store_listings(
    connection: sa.Connection, market: Market, before: pd.DataFrame, after: pd.DataFrame
) -> None:
    # The ledger keeps its rows in the order in which it read them.
    was_stored = after.index.isin(before.index)
    now, new = after[was_stored], after[~was_stored]
    then = before.reindex(columns=after.columns).astype(after.dtypes)
    same = (now == then).fillna(False).astype(bool) | (now.isna() & then.isna())
    changed = now[~same.all(axis=1)]
    # A verdict must not outlive what it was about, even for the seconds until the listings are rated again.
    for table in (listings, ratings, deals):
        outdated = table.delete().filter_by(market_id=market.id).where(among(table.c.listing, changed.index))
        connection.execute(outdated)
    rows = pd.concat([changed, new]).reset_index(names="listing")
    copy_in(connection, listings, rows.assign(market_id=market.id))


def _store_state(
    connection: sa.Connection,
    market: Market,
    ledger: Ledger,
    through: dt.date,
    in_play: pd.DataFrame,
    departed: pd.DataFrame,
) -> None:
    state = {
        "through": through,
        "feeds": {name: feed.to_json() for name, feed in ledger.feeds.items()},
        "looked_days": ledger.looked_days,
        "in_play": to_parquet(in_play),
        "departed": to_parquet(departed),
    }
    stored = insert(derivations).values(market_id=market.id, **state)
    connection.execute(stored.on_conflict_do_update(index_elements=["market_id"], set_=state))
    for snapshot_id, cause in ledger.held.items():
        connection.execute(snapshots.update().filter_by(id=snapshot_id).values(held=cause))
    connection.execute(snapshots.update().filter_by(market_id=market.id, pending=True).values(pending=False))
