import pytest

from tests.bot.appointments.front import Front


@pytest.fixture
def front(desk):
    return Front(desk)
