"""Imports remember their conventions, and stored adverts lose what tells how to reach their sellers.

Digests stay as they are, since they only have to tell descriptions apart. Names are read by other rules
now, so each market's history is derived again at its next question.
"""

import json
from collections.abc import Callable

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import JSONB

from forecourt.history.sightings import fingerprints
from forecourt.listings.contacts import without_contacts
from forecourt.sources.advert_ids import impersonal, is_personal
from forecourt.sources.privacy import FREE_TEXTS, advert_address, storable_address

revision = "0012"
down_revision = "0011"

_CLEANERS: dict[str, Callable[[str], str | None]] = {
    **dict.fromkeys(FREE_TEXTS, lambda text: without_contacts(text) or None),
    "url": storable_address,
}
# Each of these has the hash of an advert's site and id in a column `listing`.
_BY_LISTING = ("sightings", "watches", "watch_marks", "forecasts")


def upgrade() -> None:
    op.add_column("imports", sa.Column("conventions", JSONB, nullable=False, server_default="[]"))
    op.add_column("snapshots", sa.Column("reading", sa.Integer, nullable=False, server_default="1"))
    connection = op.get_bind()
    replaced: dict[str, str | None] = {}
    for column, clean in _CLEANERS.items():
        replaced |= _clean_column(connection, "descriptions", column, clean)
        _clean_column(connection, "listings", column, clean)
    for table in ("listings", "deals"):
        _clean_column(connection, table, "version", _CLEANERS["trim"])
    _hash_personal_ids(connection)
    _clean_adverts(connection)
    _clean_notices(connection, replaced)
    # These are only there to resume a crawl, which now starts again.
    op.execute("DELETE FROM crawl_pages")
    op.execute("DELETE FROM derivations")
    op.execute("UPDATE markets SET ratings_due = true WHERE today IS NOT NULL")


def _clean_column(
    connection: sa.Connection, table: str, column: str, clean: Callable[[str], str | None]
) -> dict[str, str | None]:
    """Returns each text that changed, with what took its place."""
    stored = connection.scalars(sa.text(f"SELECT DISTINCT {column} FROM {table} WHERE {column} IS NOT NULL"))
    changes = {text: cleaned for text in stored if (cleaned := clean(text)) != text}
    _replace(connection, table, column, changes, "text")
    return changes


def _replace(connection: sa.Connection, table: str, column: str, changes: dict, kind: str) -> None:
    if changes:
        pairs = f"unnest(CAST(:olds AS {kind}[]), CAST(:news AS {kind}[])) AS change(earlier, later)"
        statement = f"UPDATE {table} SET {column} = change.later FROM {pairs} WHERE {column} = change.earlier"
        connection.execute(sa.text(statement), {"olds": list(changes), "news": list(changes.values())})


def _hash_personal_ids(connection: sa.Connection) -> None:
    """Each gets the id that its advert will have when it is next read, so that its history goes on."""
    ids, keys = {}, {}
    for site, old in connection.execute(sa.text("SELECT DISTINCT site, id FROM descriptions")):
        if is_personal(old):
            ids[old] = impersonal(advert_address(old) if old.startswith("http") else old)
            keys[f"{site}:{old}"] = f"{site}:{ids[old]}"
    for table in ("descriptions", "listings", "adverts"):
        _replace(connection, table, "id", ids, "text")
    for column in ("key", "car"):
        _replace(connection, "listings", column, keys, "text")
    numbers = dict(zip(fingerprints(keys).tolist(), fingerprints(keys.values()).tolist(), strict=True))
    for table in _BY_LISTING:
        _replace(connection, table, "listing", numbers, "bigint")


def _clean_adverts(connection: sa.Connection) -> None:
    """What was read from each advert's own page is kept, so that the page is fetched only once."""
    update = sa.text("UPDATE adverts SET advert = CAST(:advert AS jsonb) WHERE ctid = CAST(:row AS tid)")
    for row, advert in connection.execute(sa.text("SELECT CAST(ctid AS text), advert FROM adverts")).all():
        cleaned = advert | {
            name: clean(advert[name]) for name, clean in _CLEANERS.items() if advert.get(name)
        }
        if cleaned != advert:
            connection.execute(update, {"row": row, "advert": json.dumps(cleaned)})


def _clean_notices(connection: sa.Connection, replaced: dict[str, str | None]) -> None:
    """A digest of watched cars quotes their names and addresses."""
    longest_first = sorted(replaced, key=len, reverse=True)

    def clean(body: str) -> str:
        for text in (text for text in longest_first if text in body):
            body = body.replace(text, replaced[text] or "")
        return body

    _clean_column(connection, "notices", "body", clean)
