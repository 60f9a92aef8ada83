from typing import get_args

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from bot.admin.metadata import metadata
from bot.conversations.messages import Message
from bot.conversations.receive import Incoming, receive
from bot.core.config import Config
from bot.core.jobs.job import Job
from bot.startup import open_app
from business.db import Base
from business.errors import UserError
from tests.support import add_business

pytestmark = pytest.mark.on_both_databases


def test_the_migrations_give_exactly_the_declared_tables(app):
    with app.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_data_from_a_newer_version_is_refused(app, environment):
    with app.transaction() as tx:
        tx.session.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    for migrating in (False, True):
        with pytest.raises(UserError, match="newer Frontdesk"):
            open_app(Config(environment), migrating=migrating)


def test_a_message_and_its_job_are_stored_together_or_not_at_all(environment, database):
    app = open_app(Config(environment), migrating=True)
    business = add_business(app)
    jobs = text(f"SELECT count(*) FROM {'dbos.' if database == 'postgresql' else ''}workflow_status")
    with pytest.raises(ZeroDivisionError), app.transaction() as tx:
        app.queue.add(tx.session, Job("turn", 1))
        raise ZeroDivisionError
    for _ in range(2):
        receive(app, business.id, Incoming("web", "someone", "the-same-id", "hello"))
    with app.read() as session:
        assert (session.query(Message).count(), session.scalar(jobs)) == (1, 1)
    app.engine.dispose()


def test_every_value_that_a_column_may_have_fits_in_it():
    """PostgreSQL refuses a longer one, which SQLite would take."""

    def values_of(hint):
        return (
            [hint] if isinstance(hint, str) else [one for each in get_args(hint) for one in values_of(each)]
        )

    too_long = [
        (column.table.name, value)
        for mapper in Base.registry.mappers
        for name, hint in mapper.class_.__annotations__.items()
        if (column := mapper.columns.get(name)) is not None and getattr(column.type, "length", None)
        for value in values_of(hint)
        if len(value) > column.type.length
    ]
    assert not too_long
