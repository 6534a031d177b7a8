"""Every kept model gets format 4, so that the library reads no other.

Format 3 is converted, since it only has fields that served older models. Those older ones know no model
families, so they cannot be. They are pruned, which keeps their rows, and a market that loses its champion
that way has a new one trained at its next question.

A rating also gets its moment, and the index of open listings their mileage, which finds comparables sooner.
"""

import io
import json
from typing import Any

import numpy as np
import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"

_DROPPED_FIELDS = {"PriceModel": "method", "Hedonic": "stated", "HazardModel": "looked_for_cuts"}
_PARTS = ("price_model", "hazard_model")


def upgrade() -> None:
    rated_at = sa.Column("rated_at", sa.DateTime(timezone=True), nullable=False, server_default=sa.func.now())
    op.add_column("calibrations", rated_at)
    op.drop_index("listings_open")
    is_open = sa.text("status <> 'gone' AND censored IS NULL")
    op.create_index(
        "listings_open", "listings", ["market_id", "model_key", "year", "mileage"], postgresql_where=is_open
    )
    # A stored model's second byte is its format.
    op.execute(
        "UPDATE models SET price_model = NULL, hazard_model = NULL, reference = NULL "
        "WHERE get_byte(price_model, 1) < 3 OR get_byte(hazard_model, 1) < 3"
    )
    op.execute(
        "UPDATE markets SET ratings_due = true FROM models "
        "WHERE market_id = markets.id AND version = champion AND price_model IS NULL"
    )
    connection = op.get_bind()
    models = sa.table("models", *map(sa.column, ("market_id", "version", *_PARTS)))
    kept = sa.select(models.c.market_id, models.c.version).where(models.c.price_model.is_not(None))
    for key in connection.execute(kept).mappings().all():
        stored = connection.execute(sa.select(*models.c[_PARTS]).filter_by(**key)).mappings().one()
        converted = {part: _in_format_4(stored[part]) for part in _PARTS}
        connection.execute(models.update().filter_by(**key).values(converted))


def _in_format_4(stored: bytes) -> bytes:
    with np.load(io.BytesIO(stored[2:]), allow_pickle=False) as archive:
        arrays = dict(archive)
    outline = json.loads(arrays["outline"].tobytes(), object_hook=_converted_record)
    arrays["outline"] = np.frombuffer(json.dumps(outline).encode(), np.uint8)
    content = io.BytesIO()
    np.savez_compressed(content, allow_pickle=False, **arrays)
    return (4).to_bytes(2) + content.getvalue()


def _converted_record(record: dict[str, Any]) -> dict[str, Any]:
    kind = record.get("$record")
    if kind in _DROPPED_FIELDS:
        del record[_DROPPED_FIELDS[kind]]
    if kind == "Chance":
        [record["trees"]] = record.pop("folds")
    return record
