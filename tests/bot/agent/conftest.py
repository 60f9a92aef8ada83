import pytest

from tests.chatting import Customer, open_clinic


@pytest.fixture
def clinic(app):
    return open_clinic(app)


@pytest.fixture
def customer(worker, clinic):
    return Customer(worker, clinic)


@pytest.fixture
def customer_of(worker):
    """`customer_of(booking={...})` is a customer of the clinic with those settings replaced."""
    return lambda **settings: Customer(worker, open_clinic(worker.app, **settings))
