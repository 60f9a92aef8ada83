import pytest

from tests.bot.appointments.front import Front
from tests.support import CLINIC


@pytest.fixture
def front(desk):
    return Front(desk, staff=CLINIC["staff"])
