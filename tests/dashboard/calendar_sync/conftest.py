"""`desk` has Ana's calendar connected, at each service in turn. `google` and `caldav` have yet to."""

import pytest

from tests.dashboard.calendar_sync.desk import CalDavDesk, GoogleDesk
from tests.standins.google_calendar import GoogleCalendarStandin
from tests.standins.oauth import OAuthStandin
from tests.standins.radicale import CalDavRelay, Radicale


@pytest.fixture(scope="session")
def radicale(tmp_path_factory):
    with Radicale(tmp_path_factory.mktemp("radicale")) as server:
        yield server


@pytest.fixture
def google(app, owner, environment, clock):
    with OAuthStandin("google", clock) as oauth, GoogleCalendarStandin(oauth) as service:
        oauth.redirect_uris.add("http://localhost/oauth/callback")
        environment |= service.environment
        yield GoogleDesk(app, owner, service, service.new_calendar("ana@example.com"))
    assert not service.refused


@pytest.fixture
def caldav(app, owner, environment, radicale):
    environment["FRONTDESK_ALLOW_PRIVATE_URLS"] = "1"
    with CalDavRelay(radicale) as service:
        yield CalDavDesk(app, owner, service, service.new_calendar())


@pytest.fixture(params=["google", "caldav"])
def kind(request):
    return request.param


@pytest.fixture
def desk(request, kind, database):
    return request.getfixturevalue(kind).connected()
