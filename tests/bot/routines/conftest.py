import pytest

from tests.bot.routines.practice import Practice
from tests.standins.telegram import TelegramStandin


@pytest.fixture
def practice(desk):
    return Practice(desk)


@pytest.fixture
def telegram(environment, clock):
    with TelegramStandin(clock) as standin:
        environment.update(standin.environment)
        yield standin
