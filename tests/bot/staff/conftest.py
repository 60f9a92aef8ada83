import pytest

from tests.bot.staff.office import Office


@pytest.fixture
def office(app):
    return Office(app)
