import pytest

from tests.bot.appointments.front import Front
from tests.support import CLINIC


@pytest.fixture
def front(app):
    return Front(app, staff=CLINIC["staff"])
