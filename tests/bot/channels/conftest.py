import pytest
from flask import Flask

from bot.channels.webhooks import webhooks
from tests.bot.channels.office import PUBLIC_URL, Office
from tests.standins.mail import DOVECOT, Dovecot, MailStandin
from tests.standins.telegram import TelegramStandin
from tests.standins.twilio import TwilioStandin


@pytest.fixture
def office(desk, environment, clock):
    environment["PUBLIC_URL"] = PUBLIC_URL
    return Office(desk, clock)


@pytest.fixture
def app(office):
    """Only the webhooks, as the dashboard's routes take longer to build than most of these tests to run."""
    app = Flask(__name__)
    for routes in webhooks(office.desk):
        app.register_blueprint(routes)
    return app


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


@pytest.fixture(scope="session")
def dovecot():
    if not DOVECOT:
        pytest.skip("Dovecot is not installed (Debian: dovecot-imapd)")
    with Dovecot() as server:
        yield server


@pytest.fixture
def mail(office, environment, clock, dovecot):
    with MailStandin(dovecot, clock) as standin:
        environment.update(standin.environment)
        office.poll_once("email")
        standin.on_arrival = lambda: office.poll_once("email")
        yield standin


@pytest.fixture(params=["whatsapp", "telegram", "mail"])
def phone(request, office):
    """The customer's end of each channel in turn."""
    return request.getfixturevalue(request.param)
