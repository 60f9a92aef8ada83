import pytest

from tests.bot.routines.practice import Practice


@pytest.fixture
def practice(app):
    return Practice(app)
