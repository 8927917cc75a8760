"""Alembic's entry point. `sdml.store.database` supplies the connection and picks the file's history."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], render_as_batch=True)
with context.begin_transaction():
    context.run_migrations()
