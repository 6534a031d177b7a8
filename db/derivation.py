"""Bringing the stored history up to date with the record."""

import datetime as dt
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, groupby

import pandas as pd
import sqlalchemy as sa
from pydantic import ConfigDict, TypeAdapter

from db.bulk import among, copy_in, copy_out, from_parquet, read_binary, to_parquet
from db.days import store_days
from db.listings import is_named, read_ledger_rows
from db.markets import lock_for_writing, update_market
from db.sightings import in_batches, read_record
from db.tables import calibrations, days, deals, derivations, listings, prices, ratings, snapshots
from forecourt.history.coverage import Feed
from forecourt.history.entry import TRACK_COLUMNS
from forecourt.history.ledger import Ledger
from forecourt.history.register import Archive
from forecourt.history.sightings import is_evidence
from forecourt.listings.snapshot import Completeness
from forecourt.markets import MarketRow

_NO_FINDINGS = {"held": None, "findings": None, "source_changed": False}
# Converts `derivations.feeds`. It is built on first use, so that a plain question does not pay for it.
_FEEDS = TypeAdapter(dict[str, Feed], config=ConfigDict(defer_build=True))


def derive(connection: sa.Connection, market_name: str) -> MarketRow:
    """Take in the pending snapshots.

    Days later than any before are added to the stored state. For a second look at the newest day, the last
    derivation is first taken back. Any other change replays the whole record, which is why the order of
    loading cannot matter.
    """
    market = lock_for_writing(connection, market_name)
    kept = sa.select(derivations.c.through).filter_by(market_id=market.id).order_by(derivations.c.through)
    throughs, pending = connection.scalars(kept).all(), first_pending_day(connection, market)
    if throughs and not pending:
        return market
    start = max((through for through in throughs if through < pending), default=None)
    if start is None:
        return derive_from_nothing(connection, market)
    if start < throughs[-1]:
        market = _take_back(connection, market, start)
    return _advance(connection, market, start)


def derive_from_nothing(connection: sa.Connection, market: MarketRow) -> MarketRow:
    return _advance(connection, _forget(connection, market), None)


def first_pending_day(connection: sa.Connection, market: MarketRow) -> dt.date | None:
    return connection.scalar(
        sa.select(sa.func.min(snapshots.c.day)).filter_by(market_id=market.id, pending=True)
    )


def _advance(connection: sa.Connection, market: MarketRow, start: dt.date | None) -> MarketRow:
    """Derive the days after `start`, or all days if it is None."""
    later = snapshots.select().filter_by(market_id=market.id).where(snapshots.c.day > (start or dt.date.min))
    stored = connection.execute(later.order_by(snapshots.c.day))
    taken = [row for row in stored if is_evidence(Completeness(row.status), row.rows)]
    by_day = (list(of_day) for _, of_day in groupby(taken, key=lambda row: row.day))
    for batch in in_batches(by_day, lambda of_day: sum(row.rows for row in of_day)):
        market = _derive_batch(connection, market, start, list(chain.from_iterable(batch)))
        start = batch[-1][0].day
    connection.execute(snapshots.update().filter_by(market_id=market.id, pending=True).values(pending=False))
    return market


def _derive_batch(
    connection: sa.Connection, market: MarketRow, start: dt.date | None, taken: Sequence[sa.Row]
) -> MarketRow:
    ledger, rows_read = _resume(connection, market, start) if start else (Ledger(), [Ledger().listings])
    store_days(connection, market, map(ledger.advance, read_record(connection, market, taken)))
    today = max((row.day for row in taken if row.rows), default=market.today)
    if today:
        ledger.judge_open(today)

    after = ledger.listings
    replaced, fresh = _changes(_as_stored(pd.concat(rows_read), market.today), _as_stored(after, today))
    slips = (prices.c.market_id == market.id) & among(prices.c.listing, ledger.retracted)
    kept = {
        "in_play": after[ledger.in_play(today)],
        "departed": ledger.departed(today),
        "replaced": replaced,
        "retracted": copy_out(connection, prices.select().where(slips)),
    }
    # Arrow compresses these on one core while PostgreSQL writes on another.
    with ThreadPoolExecutor(1) as packer:
        packed = packer.map(to_parquet, kept.values())
        _replace_listings(connection, market, replaced.index, fresh)
        connection.execute(prices.delete().where(slips))
        copy_in(connection, prices, ledger.prices.assign(market_id=market.id))
    state = {
        "through": taken[-1].day,
        "feeds": _FEEDS.dump_python(ledger.feeds),
        "looked_days": ledger.looked_days,
        **dict(zip(kept, packed, strict=True)),
    }
    older = derivations.c.through < (start or dt.date.min)
    connection.execute(derivations.delete().filter_by(market_id=market.id).where(older))
    connection.execute(derivations.insert().values(market_id=market.id, **state))
    _store_findings(connection, ledger)
    return update_market(connection, market, today=today)


def _store_findings(connection: sa.Connection, ledger: Ledger) -> None:
    found = [
        {
            "number": number,
            "held": ledger.held.get(number),
            "findings": ledger.findings.get(number),
            "source_changed": number in ledger.changed_sources,
        }
        for number in ledger.held.keys() | ledger.findings.keys()
    ]
    if found:
        connection.execute(snapshots.update().filter_by(id=sa.bindparam("number")), found)


def _resume(
    connection: sa.Connection, market: MarketRow, start: dt.date
) -> tuple[Ledger, list[pd.DataFrame]]:
    """Reopen the ledger as it stood after `start`.

    Also returns a list of the stored rows that it has read. The list grows whenever the ledger fetches a
    closed listing, so that the caller can tell afterwards which rows changed.
    """
    needed = sa.select(*derivations.c["feeds", "looked_days", "in_play", "departed"])
    [state] = read_binary(connection, needed.filter_by(market_id=market.id, through=start))
    stored_feeds, looked_days, in_play, departed = state
    rows_read = [from_parquet(in_play)]

    def fetch(numbers: Collection[int], but: Collection[int]) -> pd.DataFrame:
        rows_read.append(
            read_ledger_rows(connection, market, is_named(numbers), ~among(listings.c.listing, but))
        )
        return rows_read[-1]

    feeds = _FEEDS.validate_python(stored_feeds)
    return Ledger(rows_read[0], feeds, looked_days, Archive(from_parquet(departed), fetch)), rows_read


def _forget(connection: sa.Connection, market: MarketRow) -> MarketRow:
    for table in (listings, prices, days, ratings, deals, derivations):
        connection.execute(table.delete().where(table.c.market_id == market.id))
    _forget_estimates(connection, market)
    connection.execute(snapshots.update().filter_by(market_id=market.id).values(_NO_FINDINGS))
    return update_market(connection, market, today=None)


def _take_back(connection: sa.Connection, market: MarketRow, start: dt.date) -> MarketRow:
    """Undo the last derivation, which leaves the history as it stood after `start`."""
    last = derivations.delete().filter_by(market_id=market.id).where(derivations.c.through > start)
    undone = connection.execute(last.returning(*derivations.c["replaced", "retracted"])).one()
    replaced, retracted = map(from_parquet, undone)
    added = sa.select(listings.c.listing).filter_by(market_id=market.id).where(listings.c.first_seen > start)
    _replace_listings(connection, market, replaced.index.union(connection.scalars(added).all()), replaced)
    for table in (prices, days):
        connection.execute(table.delete().filter_by(market_id=market.id).where(table.c.date > start))
    copy_in(connection, prices, retracted)
    later = snapshots.update().filter_by(market_id=market.id).where(snapshots.c.day > start)
    if len(set(connection.scalars(later.values(_NO_FINDINGS).returning(snapshots.c.day)))) > 1:
        _forget_estimates(connection, market)
    shown = sa.select(sa.func.max(snapshots.c.day)).where(snapshots.c.day <= start, snapshots.c.rows > 0)
    return update_market(connection, market, today=connection.scalar(shown.filter_by(market_id=market.id)))


def _forget_estimates(connection: sa.Connection, market: MarketRow) -> None:
    """Drop the cached price estimates.

    A listing keeps facts from its earlier days, so changing a past day can change a car whose newest
    description is the same.
    """
    connection.execute(calibrations.update().filter_by(market_id=market.id).values(estimates=None))


def _as_stored(rows: pd.DataFrame, today: dt.date | None) -> pd.DataFrame:
    rows = rows.drop(columns="absences")
    return rows.assign(last_seen=rows["last_seen"].mask(rows["last_seen"] == pd.Timestamp(today)))


def _changes(before: pd.DataFrame, after: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the stored rows to delete, and the new or changed rows to insert."""
    # The ledger keeps its rows in the order in which it read them.
    was_stored = after.index.isin(before.index)
    # Comparing digests covers the whole description except `posted`, which is cleared if it proves to be a
    # scraper's stamp.
    compared = [*TRACK_COLUMNS, "posted"]
    now, then = after.loc[was_stored, compared], before[compared]
    is_changed = ~((now == then) | (now.isna() & then.isna())).all(axis=1)
    return before[is_changed], after[is_changed.reindex(after.index, fill_value=True)]


def _replace_listings(connection: sa.Connection, market: MarketRow, old: pd.Index, new: pd.DataFrame) -> None:
    # A verdict must not outlive what it was about, even for the seconds until the listings are rated again.
    for table in (listings, ratings, deals):
        connection.execute(table.delete().filter_by(market_id=market.id).where(among(table.c.listing, old)))
    copy_in(connection, listings, new.reset_index(names="listing").assign(market_id=market.id))
