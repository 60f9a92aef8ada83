import re
from datetime import timedelta

import pytest
from playwright.sync_api import expect
from sqlalchemy import select
from typer.testing import CliRunner

from bot.channels.alerts.preferences import AlertPreferences, preferences_of
from bot.cli import cli
from bot.staff.approvals import propose, waiting_for
from bot.staff.plans.calendar import BlockTimePlan
from business.businesses import catalog
from business.tokens import add_token, find_token
from business.users import User
from tests.dashboard.browsing import button
from tests.dashboard.support import (
    PASSWORD,
    add_login,
    invitation_link,
    is_signed_in,
    sign_in,
    signed_in_client,
    text_of,
)


@pytest.fixture
def partner(flask_app, app, business):
    return signed_in_client(
        flask_app, add_login(app, business, "partner@example.com", "owner", "Pat Partner")
    )


def role_of(app, client):
    with app.read() as session:
        return session.get(User, client.user.id).role


@pytest.mark.on_both_databases
def test_a_copied_cookie_ends_with_its_session_and_other_devices_stay(flask_app, owner):
    (laptop, _), (phone, _), copy = sign_in(flask_app), sign_in(flask_app), signed_in_client(flask_app)
    copy.set_cookie("frontdesk", laptop.get_cookie("frontdesk").value)
    assert is_signed_in(copy)
    token = re.search(r'name="csrf-token" content="([^"]+)', laptop.get("/").text)[1]
    laptop.post("/sign-out", data={"csrf_token": token})
    assert [is_signed_in(one) for one in (copy, phone, sign_in(flask_app)[0])] == [False, True, True]


def test_a_cookie_with_no_id_of_its_own_ends_too(flask_app, owner, staff):
    copy = signed_in_client(flask_app, owner.user)
    for client in (owner, copy, staff):
        with client.session_transaction() as session:
            session.pop("id", None)
    assert is_signed_in(copy)
    owner.post("/sign-out")
    assert (is_signed_in(copy), is_signed_in(staff)) == (False, True)


@pytest.mark.parametrize("how", ["account", "command"])
def test_a_new_password_ends_tokens_invitations_and_the_telegram_link(
    flask_app, app, owner, partner, environment, monkeypatch, how
):
    links = [invitation_link(owner, role="owner"), invitation_link(partner, "other@example.com")]
    with app.transaction() as tx:
        secrets = [add_token(tx.session, one.user, tx.now)[1] for one in (owner, partner)]
        wants = preferences_of(tx.session, owner.user)
        wants.telegram_id, wants.code_hash = "42", "a code"
        tx.session.add(wants)
    if how == "account":
        owner.post("/account/password", data={"current": PASSWORD, "password": "a new password"})
    else:
        monkeypatch.setattr("bot.telemetry.logs.configure_logging", lambda _: None)
        reset = ["user", "reset", "aurora", "owner@example.com", "--password-stdin"]
        assert CliRunner().invoke(cli, reset, "a new password\n", environment).exit_code == 0
    with app.read() as session:
        assert [bool(find_token(session, secret)) for secret in secrets] == [False, True]
        wants = session.scalar(select(AlertPreferences))
        assert (wants.telegram_id, wants.code_hash) == (None, None)
    assert [signed_in_client(flask_app).get(link).status_code for link in links] == [404, 200]


@pytest.mark.parametrize("action", ["remove", "role"])
def test_a_former_owners_invitations_open_nothing(flask_app, owner, partner, action):
    theirs, ours = invitation_link(partner, role="owner"), invitation_link(owner, "other@example.com")
    owner.post(f"/team/{partner.user.id}/{action}", data={"role": "staff"})
    owner.post(f"/team/{partner.user.id}/role", data={"role": "owner"})
    visitor = signed_in_client(flask_app)
    assert visitor.post(theirs, data={"password": "long enough"}).status_code == 404
    assert visitor.get(ours).status_code == 200
    assert "new@example.com" not in owner.get("/team").text


def test_someone_removed_cannot_return_by_an_invitation_that_they_never_used(flask_app, app, business, owner):
    link = invitation_link(owner)
    added = add_login(app, business, "new@example.com")
    owner.post(f"/team/{added.id}/remove")
    assert signed_in_client(flask_app).get(link).status_code == 404


def publish_feeds(app, business, owner):
    """The addresses of Ana's and Bruno's feeds."""
    with app.read() as session:
        entries = catalog(session, business)
    for key in ("ana", "bruno"):
        owner.post(f"/calendar/feeds/{entries['person', key].id}/publish")
    return re.findall(r"/calendar/feeds/[\w-]{40,}\.ics", owner.get("/calendar/feeds").text)


def test_removal_revokes_every_feed_whatever_the_leaver_is_called(app, business, owner, staff):
    addresses = publish_feeds(app, business, owner)
    assert [staff.get(address).status_code for address in addresses] == [200, 200]
    page = text_of(owner.post(f"/team/{staff.user.id}/remove", follow_redirects=True))
    assert "calendar addresses of Ana, Bruno, which no longer work" in page
    assert [staff.get(address).status_code for address in addresses] == [404, 404]


def test_a_leavers_feed_stays_revoked_when_their_name_is_added_again(app, business, owner):
    addresses = publish_feeds(app, business, owner)
    with app.read() as session:
        ana = catalog(session, business)["person", "ana"]
    owner.post(f"/settings/catalog/{ana.id}/remove")
    assert owner.get(addresses[0]).status_code == 404
    owner.post("/settings/staff/new", data={"name": "Ana", "offering": "all", "schedule": "business"})
    assert owner.get(f"/settings/catalog/{ana.id}").status_code == 200
    assert [owner.get(address).status_code for address in addresses] == [404, 200]


def test_the_cards_of_someone_removed_no_longer_wait(app, business, owner, staff):
    soon = app.clock() + timedelta(days=1)
    for user in (owner.user, staff.user):
        propose(app, business, user, BlockTimePlan(start=soon, end=soon + timedelta(hours=1)), "mcp")
    owner.post(f"/team/{staff.user.id}/remove")
    with app.read() as session:
        waiting = session.scalars(waiting_for(owner.user, app.clock()))
        assert [card.user_id for card in waiting] == [owner.user.id]


def test_reloading_team_keeps_the_invitation_that_was_just_copied(flask_app, owner, open_page):
    page = open_page(owner, "/team")
    page.get_by_label("Email").fill("new@example.com")
    button(page, "Create invitation link").click()
    link = page.get_by_label("Invitation link").input_value()
    page.reload()
    expect(page.get_by_label("Invitation link")).to_have_value(link)
    assert signed_in_client(flask_app).get(link[link.index("/join/") :]).status_code == 200


def test_a_role_changes_only_by_its_button_and_a_yes(app, owner, staff, open_page):
    page = open_page(owner, "/team")
    posted = []
    page.on("request", lambda request: request.method == "POST" and posted.append(request.url))
    member = page.locator(".member", has_text="Sam Staff")
    member.get_by_role("combobox").press("ArrowDown")
    expect(member.get_by_role("combobox")).to_have_value("owner")
    page.once("dialog", lambda question: question.dismiss())
    button(member, "Change role").click()
    assert (posted, role_of(app, staff)) == ([], "staff")
    page.once("dialog", lambda question: question.accept())
    button(member, "Change role").click()
    expect(page.get_by_text("Saved.")).to_be_visible()
    assert role_of(app, staff) == "owner"
