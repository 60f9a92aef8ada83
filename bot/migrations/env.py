"""Run by Alembic, on the connection that `bot.core.database.schema.migrate` hands it."""

from alembic import context

from bot.admin.metadata import metadata

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=metadata,
    render_as_batch=True,
    transactional_ddl=True,
)
with context.begin_transaction():
    context.run_migrations()
