import pytest

from tests.bot.staff.office import Office


@pytest.fixture
def office(desk):
    return Office(desk)
