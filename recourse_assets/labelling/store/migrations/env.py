"""Run by Alembic, inside the transaction that `Database.migrate` holds."""

from alembic import context

from recourse_assets.labelling.store.tables import VERSION_TABLE

if hasattr(context, "config"):  # not when the module is merely imported
    context.configure(context.config.attributes["connection"], version_table=VERSION_TABLE)
    context.run_migrations()
