"""Alembic's entry point. `migrations.upgrade` hands it an open transaction."""

from alembic import context

from migrations.upgrade import VERSION_TABLE

context.configure(connection=context.config.attributes["connection"], version_table=VERSION_TABLE)
context.run_migrations()
