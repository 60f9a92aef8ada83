import pytest

from tests.bot.appointments.front import Front


@pytest.fixture
def front(app):
    return Front(app)
