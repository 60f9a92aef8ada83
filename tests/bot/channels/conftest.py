import pytest

from bot.web import create_app
from tests.bot.channels.office import PUBLIC_URL, Office
from tests.standins.telegram import TelegramStandin
from tests.standins.twilio import TwilioStandin


@pytest.fixture
def office(desk, environment, clock):
    environment["PUBLIC_URL"] = PUBLIC_URL
    return Office(desk, clock)


@pytest.fixture
def app(office):
    return create_app(office.desk)


@pytest.fixture
def whatsapp(app, environment, clock):
    with TwilioStandin(clock) as standin:
        environment.update(standin.environment)
        standin.public_url = PUBLIC_URL
        yield standin.point_at(app)


@pytest.fixture
def telegram(app, environment, clock):
    with TelegramStandin(clock) as standin:
        environment.update(standin.environment)
        yield standin.point_at(app)
