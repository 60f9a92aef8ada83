import pytest

from tests.chatting import Customer, open_clinic


@pytest.fixture
def clinic(desk):
    return open_clinic(desk)


@pytest.fixture
def customer(bench, clinic):
    return Customer(bench, clinic)


@pytest.fixture
def customer_of(bench):
    """`customer_of(booking={...})` is a customer of the clinic with those settings replaced."""
    return lambda **settings: Customer(bench, open_clinic(bench.desk, **settings))
