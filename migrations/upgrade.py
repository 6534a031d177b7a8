"""Bringing a database to this release's schema."""

from pathlib import Path

import sqlalchemy as sa

from forecourt.errors import ForecourtError

FOLDER = Path(__file__).parent
# Not Alembic's default name, which another program in the same database may use.
VERSION_TABLE = "forecourt_version"
UPGRADE_LOCK = 0


def revisions() -> list[str]:
    """Each migration's file name starts with its revision."""
    return sorted(path.name.partition("_")[0] for path in (FOLDER / "versions").glob("[0-9]*.py"))


def stored_revision(connection: sa.Connection) -> str | None:
    if connection.scalar(sa.select(sa.func.to_regclass(VERSION_TABLE))) is None:
        return None
    return connection.scalar(sa.select(sa.column("version_num")).select_from(sa.table(VERSION_TABLE)))


def upgrade(connection: sa.Connection, to: str | None = None) -> None:
    stored, to = stored_revision(connection), to or revisions()[-1]
    if stored == to:
        return
    if stored is not None and stored not in revisions():
        raise ForecourtError("This database was written by a newer Forecourt: upgrade Forecourt to open it.")
    # Alembic is slow to import, and most runs have no use for it.
    from alembic import command
    from alembic.config import Config

    connection.execute(sa.select(sa.func.pg_advisory_xact_lock(UPGRADE_LOCK)))
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(FOLDER).replace("%", "%%"))
    command.upgrade(config, to)
