import pytest

from tests.chatting import Customer, open_clinic
from tests.standins.anthropic import AnthropicStandin
from tests.standins.model import KEY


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


@pytest.fixture
def model(environment):
    with AnthropicStandin() as standin:
        environment.update(ANTHROPIC_API_KEY=KEY, ANTHROPIC_BASE_URL=standin.url)
        yield standin
    assert not standin.refused
