"""Connecting a person's calendar, and what the page and `doctor` say of it."""

import ssl
from contextlib import closing

import pytest
from sqlalchemy import select

from bot.calendar_sync.tables import Copy, Link
from bot.connections.checks import check_connections
from bot.core.saved_variables import SavedVariable
from business.calendar.tables import Block, Subscription
from knowledge import fetching
from tests.dashboard.calendar_sync.desk import SAVED
from tests.dashboard.support import add_login, signed_in_client, text_of
from tests.standins.certificates import self_signed
from tests.standins.google_calendar import error
from tests.standins.oauth import CLIENT_SECRET
from tests.standins.radicale import PASSWORD, CalDavRelay, account_of
from tests.standins.server import HttpResponse
from tests.support import add_business


def stored(desk):
    return [row for table in (SavedVariable, Link, Copy, Subscription, Block) for row in desk.rows(table)]


def test_no_secret_is_shown_or_stored_plain_and_disconnecting_leaves_nothing_of_ours(desk, caplog):
    desk.book("03-02 10:00"), desk.add("03-02 15:00")
    desk.sweep(), desk.sync()  # the first follows the ICS addresses in the settings, and must leave it be
    assert len(desk.shown()) == 1 and "Connected" in text_of(desk.owner.get("/connections"))
    with desk.app.read() as session:
        seen = str(
            [session.execute(select(one.__table__)).all() for one in (SavedVariable, Link, Copy, Block)]
        )
    assert "Maria" not in seen
    seen += desk.owner.get(desk.page()).text + desk.owner.get("/team/audit").text + caplog.text
    assert not any(secret in seen for secret in (PASSWORD, CLIENT_SECRET, "Private matter"))

    desk.owner.post(f"{desk.page()}/disconnect")
    assert [one.title for one in desk.service.events(desk.calendar)] == ["Private matter"]
    assert not stored(desk) and not desk.sync()


def test_connecting_again_takes_over_the_events_that_could_not_be_removed(desk):
    maria = desk.book("03-02 10:00")
    desk.sync()
    desk.service.go_down()
    desk.owner.post(f"{desk.page()}/disconnect")
    desk.service.mend()
    desk.staff.move(maria.id, desk.at("03-02 11:00"))
    assert desk.connected().shown() == ["03-02 11:00 Cleaning: Maria"]
    assert not desk.rows(Block) and "Changes to approve" not in desk.review()


def test_two_people_cannot_share_a_calendar(google):
    desk = google.connected()
    assert "connected for Ana already" in desk.connect("bruno") and len(desk.rows(Link)) == 1


def test_another_business_cannot_open_a_persons_connection(google, flask_app, app):
    outsider = add_login(app, add_business(app, slug="other", name="Other"), "out@example.com", "owner")
    assert signed_in_client(flask_app, outsider).get(google.page()).status_code == 404


def test_doctor_asks_the_service(desk):
    def findings():
        return [(name, one) for name, one in check_connections(desk.app, desk.business) if "Ana" in name]

    assert [one.level for _, one in findings()] == ["ok"]
    desk.service.go_down()
    [(_, found)] = findings()
    assert found.level == "fault" and "(503)" in found.text
    assert "(503)" in text_of(desk.owner.post(f"{desk.page()}/test", follow_redirects=True))


def test_with_the_key_lost_the_busy_times_stay_until_it_is_disconnected(caldav, environment):
    desk = caldav.connected()
    desk.add("03-02 15:00")
    desk.sync()
    (desk.app.config.data / "encryption.key").unlink()
    environment["FRONTDESK_ENCRYPTION_KEY"] = "another" * 6
    desk.sync()
    assert "key" in desk.rows(Link)[0].problem and desk.rows(Block)
    desk.owner.post(f"{desk.page()}/disconnect")
    assert not stored(desk)


def test_googles_refusals_name_their_fix(google):
    service = google.service
    service.oauth.signs_in_as = "olivia@example.com"
    assert "has no calendar ana@example.com" in google.connect()
    service.new_calendar("ana@example.com", reader="olivia@example.com")
    assert "may not change that calendar" in google.connect()
    assert "Google refuses the app" in google.connect(CLIENT_SECRET="wrong")
    for reason, fix in (("accessNotConfigured", "Enable it"), ("insufficientPermissions", "allow that")):
        service.interfere = lambda *_, reason=reason: error(403, reason)
        assert fix in google.connect()
    assert not stored(google)
    service.mend()
    service.new_calendar("ana@example.com", writer="olivia@example.com")
    assert SAVED in google.connect()


def test_a_second_person_needs_no_client_secret_and_gets_their_own_appointments(google):
    desk = google.connected()
    brunos = desk.service.new_calendar("bruno@example.com")
    assert SAVED in desk.connect("bruno", CALENDAR=brunos, CLIENT_SECRET="")
    desk.book("03-02 10:00", person="Bruno")
    desk.sync()
    assert (len(desk.service.events(brunos)), desk.shown()) == (1, [])


def test_a_wrong_caldav_value_is_named_and_nothing_is_saved(caldav):
    host = caldav.service.url.removeprefix("http://")
    for fields, fault in [
        ({"PASSWORD": "wrong"}, "refuses the user name or the password"),
        ({"URL": host}, "should look like https://caldav.icloud.com"),
        ({"URL": f"https://ana:secret@{host}"}, "with no password or key"),
        ({"CALENDAR": "Holidays"}, "one of this account's calendars: Work."),
    ]:
        assert fault in caldav.connect(**fields) and not stored(caldav), fields


def test_the_calendar_is_found_by_name_or_address_and_appointments_follow_to_another(caldav):
    desk, service, account = caldav, caldav.service, account_of(caldav.calendar)
    home = service.new_calendar("Família", account)
    service.new_calendar("Chores", account, holds="VTODO")
    desk.book("03-02 10:00")
    assert "calendars: Família, Work." in desk.connect()
    assert SAVED in desk.connect(URL=f"{service.url}/no/such/page", CALENDAR="familia")
    desk.sync()
    assert (len(service.events(home)), desk.shown()) == (1, [])
    assert SAVED in desk.connect(URL=service.url + desk.calendar.rstrip("/"), CALENDAR="familia")
    desk.sync()
    assert (service.events(home), len(desk.shown())) == ([], 1)


def test_a_server_that_tells_no_etag_after_a_write_and_has_no_token_still_syncs(caldav):
    def plainer(request, answer):
        response = answer()
        if request.method == "PUT":
            response.headers.pop("etag", None)
        response.body = response.body.replace(b"getctag", b"other").replace(b"sync-token", b"another")
        return response

    caldav.service.interfere = plainer
    desk, maria = caldav.connected(), caldav.book("03-02 10:00")
    desk.sync()
    desk.staff.move(maria.id, desk.at("03-02 11:00")), desk.add("03-02 15:00")
    desk.sync()
    assert desk.shown() == ["03-02 11:00 Cleaning: Maria"] and len(desk.rows(Block)) == 1


def test_a_private_address_is_refused_when_typed_and_at_every_later_request(caldav, environment):
    caldav.connected().service.received.clear()
    del environment["FRONTDESK_ALLOW_PRIVATE_URLS"]
    assert "127.0.0.1 is a private address" in caldav.connect()
    caldav.sync()
    assert caldav.rows(Link)[0].problem and not caldav.service.received


def test_a_redirect_takes_the_password_to_no_other_host(caldav, radicale):
    with CalDavRelay(radicale) as elsewhere:
        target = {"Location": elsewhere.url.replace("127.0.0.1", "localhost")}
        caldav.service.interfere = lambda *_: HttpResponse(302, headers=target)
        assert "leads on to localhost" in caldav.connect() and not elsewhere.received


@pytest.mark.parametrize(
    ("target", "fault"),
    [("https://inner.dav.example", "is a private address"), ("http://dav.example", "unencrypted")],
)
def test_a_public_server_cannot_redirect_inwards_or_away_from_https(
    caldav, radicale, environment, monkeypatch, tmp_path, target, fault
):
    """Both names lead to this test's own server, and only the first passes for a public one."""
    tls = self_signed("dav.example", tmp_path / "dav.pem")
    del environment["FRONTDESK_ALLOW_PRIVATE_URLS"]
    addresses = {"dav.example": ["127.0.0.1"], "inner.dav.example": ["::ffff:127.0.0.1"]}
    for module in ("knowledge.fetching", "bot.core.addresses"):
        monkeypatch.setattr(f"{module}.resolve_host", lambda host, _: addresses[host])
        monkeypatch.setattr(f"{module}.is_public", lambda address: address == "127.0.0.1")
    monkeypatch.setattr(fetching, "_tls", lambda: ssl.create_default_context(cafile=tmp_path / "dav.pem"))
    with closing(CalDavRelay(radicale).start(tls)) as public:
        port = public.url.rpartition(":")[2]
        assert SAVED in caldav.connect(URL=f"https://dav.example:{port}")
        public.interfere = lambda *_: HttpResponse(307, headers={"Location": f"{target}:{port}/"})
        public.received.clear()
        caldav.sync()
        assert fault in caldav.review() and len(public.received) == 1


def test_a_calendar_that_is_shared_without_its_private_events_can_be_connected(google):
    google.service.new_calendar("shared@example.com", writerWithoutPrivateAccess="ana@example.com")
    assert SAVED in google.connect(CALENDAR="shared@example.com")
