"""The schema. Change it together with a migration; a test compares the two."""

from collections.abc import Mapping

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import ARRAY, JSONB

from forecourt.dictionary import DAY, NUMBER, TEXT, table_named
from forecourt.history.entry import TRACK_COLUMNS
from forecourt.history.register import CAR_COLUMNS
from forecourt.listings.record import DESCRIPTION
from forecourt.sources.urls import ADDRESS_NOISE
from forecourt.valuation.watches import MARK_COLUMNS

metadata = sa.MetaData()

_SQL_TYPES: Mapping[str, type[sa.types.TypeEngine]] = {
    TEXT: sa.Text,
    NUMBER: sa.Double,
    DAY: sa.Date,
    "int64": sa.BigInteger,
    "bool": sa.Boolean,
    "boolean": sa.Boolean,
}


def _columns(types: Mapping[str, str]) -> list[sa.Column]:
    return [sa.Column(name, _SQL_TYPES[kind]) for name, kind in types.items()]


def _id() -> sa.Column:
    return sa.Column("id", sa.Integer, sa.Identity(), primary_key=True)


def _owner(name: str, target: str, *, primary_key: bool = False, nullable: bool = False) -> sa.Column:
    owner = sa.ForeignKey(target, ondelete="CASCADE")
    return sa.Column(name, sa.Integer, owner, primary_key=primary_key, nullable=nullable)


def market_column(*, primary_key: bool = False) -> sa.Column:
    return _owner("market_id", "markets.id", primary_key=primary_key)


def _bulk_market_column() -> sa.Column:
    # No foreign key: checking one for every row would double the time of a COPY.
    return sa.Column("market_id", sa.Integer, primary_key=True)


def address_key(url: sa.ColumnElement) -> sa.ColumnElement:
    """`urls.address_key`, for queries."""
    return sa.func.regexp_replace(sa.func.lower(url), ADDRESS_NOISE, "", "g")


def _now(name: str) -> sa.Column:
    return sa.Column(name, sa.DateTime(timezone=True), nullable=False, server_default=sa.func.now())


# What users set up.

markets = sa.Table(
    "markets",
    metadata,
    _id(),
    sa.Column("name", sa.Text, nullable=False, unique=True),
    sa.Column("currency", sa.Text, nullable=False),
    sa.Column("unit", sa.Text, nullable=False),
    sa.Column("column_map", JSONB, nullable=False, server_default="{}"),
    sa.Column("made_up", sa.Boolean, nullable=False, server_default=sa.false()),
    # The date of the newest snapshot that holds listings.
    sa.Column("today", sa.Date),
    # The version of the models in use, and whether a rollback holds it there.
    sa.Column("champion", sa.Integer),
    sa.Column("held", sa.Boolean, nullable=False, server_default=sa.false()),
    # Set by a migration whose release derives or rates by other rules. The first question then does so again.
    sa.Column("ratings_due", sa.Boolean, nullable=False, server_default=sa.false()),
)
searches = sa.Table(
    "searches",
    metadata,
    _id(),
    market_column(),
    sa.Column("url", sa.Text, nullable=False),
    sa.Column("source", sa.Text, nullable=False),
    sa.Column("site", sa.Text, nullable=False),
    sa.Column("delay_seconds", sa.Double),
    sa.Column("filters", JSONB, nullable=False),
    sa.Column("followed", sa.Boolean, nullable=False, server_default=sa.true()),
    _now("added_at"),
    # `sources.layout.Layout`, where the source works one out.
    sa.Column("layout", JSONB),
    sa.Column("public_only", sa.Boolean, nullable=False, server_default=sa.false()),
    # During an outage: how many crawls in a row it has spoilt, and when the next is planned.
    sa.Column("failed_tries", sa.Integer, nullable=False, server_default="0"),
    sa.Column("retry_at", sa.DateTime(timezone=True)),
    sa.UniqueConstraint("market_id", "url"),
)
imports = sa.Table(
    "imports",
    metadata,
    _id(),
    market_column(),
    sa.Column("paths", sa.Text, nullable=False),
    # What this import added to the market's `column_map`.
    sa.Column("column_map", JSONB, nullable=False, server_default="{}"),
    _now("added_at"),
    # A list of `sources.files.remembered.Conventions`.
    sa.Column("conventions", JSONB, nullable=False, server_default="[]"),
)
events = sa.Table(
    "events",
    metadata,
    _id(),
    market_column(),
    sa.Column("date", sa.Date, nullable=False),
    sa.Column("text", sa.Text, nullable=False),
    sa.Column("yearly", sa.Boolean, nullable=False),
    sa.UniqueConstraint("market_id", "date", "text"),
)
# Either a saved filter or one listing.
watches = sa.Table(
    "watches",
    metadata,
    _id(),
    market_column(),
    sa.Column("filter", JSONB(none_as_null=True)),
    sa.Column("listing", sa.BigInteger),
    _now("added_at"),
    sa.UniqueConstraint("market_id", "filter"),
    sa.UniqueConstraint("market_id", "listing"),
)
# The state of each car when its watch last reported it, so that only changes are reported again.
watch_marks = sa.Table(
    "watch_marks",
    metadata,
    _owner("watch_id", "watches.id", primary_key=True),
    sa.Column("listing", sa.BigInteger, primary_key=True),
    *_columns(MARK_COLUMNS),
)

# A dealer's own data. No view, export or model reads a cost.
dealers = sa.Table(
    "dealers",
    metadata,
    market_column(primary_key=True),
    # The target and the holding cost, as they were given. NULL is the default.
    sa.Column("days", sa.Integer),
    sa.Column("holding_cost", sa.Text),
    # The corrections to the columns of their sheets.
    sa.Column("column_map", JSONB, nullable=False, server_default="{}"),
)
# `valuation.kept_stock.KeptCar`
stock_cars = sa.Table(
    "stock_cars",
    metadata,
    _id(),
    market_column(),
    sa.Column("facts", JSONB, nullable=False),
    *(sa.Column(name, sa.Text) for name in ("stock_number", "advert_id", "problem")),
    sa.Column("dropped", ARRAY(sa.Text), nullable=False),
    *(sa.Column(name, sa.Double) for name in ("price", "cost", "advert_price")),
    *(sa.Column(name, sa.Date) for name in ("stocked", "repriced", "left_on")),
    *(sa.Column(name, sa.Date, nullable=False) for name in ("kept_on", "unsold_on")),
)
# `valuation.advice_record.GivenAdvice`
stock_advice = sa.Table(
    "stock_advice",
    metadata,
    _id(),
    _owner("car_number", "stock_cars.id"),
    sa.Column("date", sa.Date, nullable=False),
    sa.Column("action", sa.Text, nullable=False),
    *(sa.Column(name, sa.Double) for name in ("price", "suggested_price", "days_foretold", "new_price")),
    sa.Column("ended_on", sa.Date),
    sa.Column("notified", sa.Boolean, nullable=False),
)

# Apprise URLs that were given through the web page. They hold secrets.
notice_targets = sa.Table(
    "notice_targets",
    metadata,
    _id(),
    sa.Column("url", sa.Text, nullable=False, unique=True),
    _now("added_at"),
)

# The record.

snapshots = sa.Table(
    "snapshots",
    metadata,
    _id(),
    market_column(),
    _owner("search_id", "searches.id", nullable=True),
    _owner("import_id", "imports.id", nullable=True),
    sa.Column("day", sa.Date, nullable=False),
    sa.Column("date_assumed", sa.Boolean, nullable=False),
    *(sa.Column(name, sa.Text, nullable=False) for name in ("site", "origin", "kind", "status", "cause")),
    sa.Column("digest", sa.Text, nullable=False),
    sa.Column("rows", sa.Integer, nullable=False),
    sa.Column("listings", sa.Integer, nullable=False),
    sa.Column("stated", JSONB, nullable=False),
    sa.Column("price_floor", sa.Double),
    sa.Column("price_cap", sa.Double),
    _now("stored_at"),
    # Whether a person has said that a change in all its cars is real.
    sa.Column("accepted", sa.Boolean, nullable=False, server_default=sa.false()),
    # Derived: whether history has yet to take it in, why it holds it as partial, and what else it found.
    sa.Column("pending", sa.Boolean, nullable=False),
    sa.Column("held", sa.Text),
    sa.Column("findings", JSONB(none_as_null=True)),
    # `listings.snapshot.READING` when it was stored.
    sa.Column("reading", sa.Integer, nullable=False, server_default="1"),
    # Derived: whether it is held because most of its cars changed alike, which a person may accept.
    sa.Column("source_changed", sa.Boolean, nullable=False, server_default=sa.false()),
    sa.Index("snapshots_by_day", "market_id", "day"),
)
sightings = sa.Table(
    "sightings",
    metadata,
    # `listing` is a hash of the site and its id; `digest` is a hash of the description.
    sa.Column("listing", sa.BigInteger, nullable=False),
    sa.Column("digest", sa.BigInteger, nullable=False),
    sa.Column("price", sa.Double),
    sa.Column("snapshot_id", sa.Integer, nullable=False),
    sa.Index("sightings_by_snapshot", "snapshot_id"),
)
descriptions = sa.Table(
    "descriptions",
    metadata,
    _bulk_market_column(),
    sa.Column("digest", sa.BigInteger, primary_key=True),
    *_columns({"site": TEXT, "id": TEXT, **DESCRIPTION}),
    sa.Column("extras", JSONB),
)

# Derived from the record.

# Where the ledger stood after the last derivation, and after the one before it.
derivations = sa.Table(
    "derivations",
    metadata,
    market_column(primary_key=True),
    sa.Column("through", sa.Date, primary_key=True),
    sa.Column("feeds", JSONB, nullable=False),
    sa.Column("looked_days", ARRAY(sa.Date), nullable=False),
    # Copies, as Parquet, of what tomorrow needs of `listings`: they load ten times faster than its rows.
    # A migration that changes `listings` deletes these rows, and the history is derived again.
    sa.Column("in_play", sa.LargeBinary, nullable=False),
    sa.Column("departed", sa.LargeBinary),
    # The rows of `listings` that it wrote over, as Parquet, so that it can be taken back.
    sa.Column("replaced", sa.LargeBinary),
    # Likewise the rows of `prices` that it found to be slips.
    sa.Column("retracted", sa.LargeBinary),
)
# Written out, since a partial index serves only a query that spells its condition in the same way.
IS_OPEN = sa.literal_column("(status <> 'gone' AND censored IS NULL)", sa.Boolean)
IS_LINKED = sa.literal_column("(car <> key)", sa.Boolean)
IS_RENAMED = sa.literal_column("(named <> listing)", sa.Boolean)
# `last_seen` is NULL for a listing seen on its market's today, so that a day rewrites only what changed.
listings = sa.Table(
    "listings",
    metadata,
    _bulk_market_column(),
    sa.Column("listing", sa.BigInteger, primary_key=True),
    *(
        sa.Column(name, _SQL_TYPES[kind], primary_key=name == "status")
        for name, kind in (CAR_COLUMNS | TRACK_COLUMNS).items()
    ),
    sa.Column("extras", JSONB),
    sa.Index("listings_by_last_seen", "market_id", "last_seen"),
    sa.Index("listings_by_model", "market_id", "model_key", "year", "mileage"),
    sa.Index("listings_open", "market_id", "model_key", "year", postgresql_where=IS_OPEN),
    sa.Index("listings_renamed", "market_id", "named", postgresql_where=IS_RENAMED),
    postgresql_partition_by="LIST (status)",
)
# A listing's row is rewritten several times before it is gone. Among millions of others, each rewriting would
# touch a cold page of the table and of every index. So those that are gone lie apart, and are only added to.
PARTITIONS = {"listings_gone": "FOR VALUES IN ('gone')", "listings_current": "DEFAULT"}
# By hash, since an index takes no long text. `db.lookups` asks in the same way.
sa.Index("listings_by_address", sa.func.hashtext(address_key(listings.c.url)))
sa.Index("listings_linked", sa.func.hashtext(listings.c.car), postgresql_where=IS_LINKED)
prices = sa.Table(
    "prices",
    metadata,
    _bulk_market_column(),
    sa.Column("listing", sa.BigInteger, primary_key=True),
    sa.Column("date", sa.Date, primary_key=True),
    sa.Column("price", sa.Double, nullable=False),
)
# `history.record.DayRecord`, with `seen` as Parquet. A sighting alone does not say which listing it is.
days = sa.Table(
    "days",
    metadata,
    market_column(primary_key=True),
    sa.Column("date", sa.Date, primary_key=True),
    sa.Column("covered", ARRAY(sa.Text), nullable=False),
    sa.Column("seen", sa.LargeBinary, nullable=False),
)
# A cache of `listings.towns.place_towns`: each location's town as [name, latitude, longitude], or null.
places = sa.Table(
    "places",
    metadata,
    market_column(primary_key=True),
    sa.Column("countries", ARRAY(sa.Text), nullable=False),
    sa.Column("towns", JSONB, nullable=False),
)

# Models, and what they say today.

models = sa.Table(
    "models",
    metadata,
    market_column(primary_key=True),
    sa.Column("version", sa.Integer, primary_key=True),
    sa.Column("trained_through", sa.Date, nullable=False),
    _now("trained_at"),
    sa.Column("reason", sa.Text, nullable=False),
    # The keys of the triggers that it answered, so that each fires once.
    sa.Column("triggers", ARRAY(sa.Text), nullable=False),
    sa.Column("promoted", sa.Boolean, nullable=False),
    sa.Column("rolled_back", sa.Boolean, nullable=False, server_default=sa.false()),
    # Whether some of what it learnt from has since been removed or corrected.
    sa.Column("outdated", sa.Boolean, nullable=False, server_default=sa.false()),
    sa.Column("decision", sa.Text, nullable=False),
    sa.Column("method", sa.Text, nullable=False),
    sa.Column("errors", JSONB, nullable=False),
    sa.Column("calibration", JSONB, nullable=False),
    # These three are NULL once the version is pruned. `reference` is its training day's stock, as Parquet.
    sa.Column("price_model", sa.LargeBinary),
    sa.Column("hazard_model", sa.LargeBinary),
    sa.Column("reference", sa.LargeBinary),
)
calibrations = sa.Table(
    "calibrations",
    metadata,
    market_column(primary_key=True),
    sa.Column("version", sa.Integer, nullable=False),
    sa.Column("day", sa.Date, nullable=False),
    sa.Column("calibration", JSONB, nullable=False),
    sa.Column("context", JSONB, nullable=False),
    sa.Column("doubt", sa.Text),
    # A cache, as Parquet: the price model's output for each recent listing.
    sa.Column("estimates", sa.LargeBinary),
    # A process keeps the day's valuer in memory for as long as this stands.
    _now("rated_at"),
    # As Feather: the cars that the day's verdicts are checked against.
    sa.Column("comparables", sa.LargeBinary),
)
# Each rated day's level and conformal quantiles, for people to read. Answers use `calibrations`.
margins = sa.Table(
    "margins",
    metadata,
    market_column(primary_key=True),
    sa.Column("version", sa.Integer, primary_key=True),
    sa.Column("date", sa.Date, primary_key=True),
    *_columns(
        {name: kind for name, kind in table_named("margins").types.items() if name not in ("version", "date")}
    ),
)
# A retrain that has begun and has not stored its version: it is running, has failed or was killed.
trainings = sa.Table(
    "trainings",
    metadata,
    market_column(primary_key=True),
    _now("started_at"),
    sa.Column("reason", sa.Text, nullable=False),
    sa.Column("failure", sa.Text),
)
ratings = sa.Table(
    "ratings",
    metadata,
    _bulk_market_column(),
    sa.Column("listing", sa.BigInteger, primary_key=True),
    *_columns(table_named("ratings").types),
)
# Today's deals, with all that they are filtered and ranked by. Their rows in `listings` lie scattered through
# the whole history, and take ten times as long to scan.
_DEAL_COLUMNS = (
    *("model_key", "fuel", "gearbox", "body", "seller", "location"),
    *("price", "year", "mileage", "car_first_seen", "version", "drive", "engine_cc", "power_hp"),
    "battery_kwh",
)
deals = sa.Table(
    "deals",
    metadata,
    _bulk_market_column(),
    sa.Column("listing", sa.BigInteger, primary_key=True),
    *(sa.Column(name, listings.c[name].type) for name in _DEAL_COLUMNS),
    *(sa.Column(name, ratings.c[name].type) for name in ("fair_price", "rating")),
    sa.Column("merit", sa.Double),
)
# What was said of each new advert on its first day. Unlike a rating, it cannot be derived again.
forecasts = sa.Table(
    "forecasts",
    metadata,
    market_column(primary_key=True),
    sa.Column("date", sa.Date, primary_key=True),
    sa.Column("listing", sa.BigInteger, primary_key=True),
    sa.Column("digest", sa.BigInteger, nullable=False),
    sa.Column("version", sa.Integer, nullable=False),
    *_columns(table_named("forecasts").types),
)
drift = sa.Table(
    "drift",
    metadata,
    market_column(primary_key=True),
    sa.Column("date", sa.Date, primary_key=True),
    sa.Column("version", sa.Integer, primary_key=True),
    sa.Column("feature", sa.Text, primary_key=True),
    sa.Column("metric", sa.Text, primary_key=True),
    sa.Column("value", sa.Double),
    sa.Column("listings", sa.Integer, nullable=False),
    sa.Column("alarm", sa.Boolean, nullable=False),
)
reports = sa.Table(
    "reports",
    metadata,
    market_column(primary_key=True),
    sa.Column("kind", sa.Text, primary_key=True),
    sa.Column("day", sa.Date, nullable=False),
    sa.Column("html_gzip", sa.LargeBinary, nullable=False),
    # The `record_key` of the data that it describes.
    sa.Column("record", sa.Text),
)
# An outbox. A notice is written once for its key, and kept until it has been sent.
notices = sa.Table(
    "notices",
    metadata,
    _id(),
    market_column(),
    sa.Column("key", sa.Text, nullable=False),
    sa.Column("title", sa.Text, nullable=False),
    sa.Column("body", sa.Text, nullable=False),
    # Hashes of the targets that have had it, since one may fail while another does not.
    sa.Column("delivered_to", ARRAY(sa.Text), nullable=False, server_default="{}"),
    sa.Column("sent", sa.Boolean, nullable=False, server_default=sa.false()),
    _now("added_at"),
    sa.Column("refusals", sa.Integer, nullable=False, server_default="0"),
    sa.UniqueConstraint("market_id", "key"),
)

# The crawler's memory.

crawl_pages = sa.Table(
    "crawl_pages",
    metadata,
    _owner("search_id", "searches.id", primary_key=True),
    sa.Column("day", sa.Date, primary_key=True),
    sa.Column("url", sa.Text, primary_key=True),
    sa.Column("page", JSONB, nullable=False),
    _now("read_at"),
)
adverts = sa.Table(
    "adverts",
    metadata,
    market_column(primary_key=True),
    sa.Column("site", sa.Text, primary_key=True),
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("advert", JSONB, nullable=False),
)
hosts = sa.Table(
    "hosts",
    metadata,
    sa.Column("host", sa.Text, primary_key=True),
    sa.Column("free_at", sa.DateTime(timezone=True), nullable=False),
)
