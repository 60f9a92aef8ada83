"""Telling the customers of the Try it page from real ones."""

from datetime import timedelta

from sqlalchemy import ColumnElement, SQLColumnExpression, exists

from business.customers import Address

TEST_PREFIX = "test-"
"""How their addresses on the `web` channel start. Those of replay and the terminal chat do not."""
TEST_LIFETIME = timedelta(days=1)


def is_test_customer(customer_id: SQLColumnExpression[int] | int) -> ColumnElement[bool]:
    """SQL condition: every address of the customer is from the Try it page."""
    theirs = exists().where(Address.customer_id == customer_id)
    from_try_it = (Address.channel == "web") & Address.address.startswith(TEST_PREFIX)
    return theirs.where(from_try_it) & ~theirs.where(~from_try_it)
