import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import select
from typer.testing import CliRunner

from bot.admin.setup.join_links import first_login_link
from bot.cli import cli
from bot.web import create_app
from business.audit import AuditEntry
from business.users import find_user, team
from tests.dashboard.chats import customer_says, stored_chat, waiting_chat
from tests.dashboard.support import (
    PASSWORD,
    SCRIPT,
    add_login,
    invitation_link,
    is_signed_in,
    sign_in,
    signed_in_client,
    text_of,
)
from tests.support import add_business


def test_signing_in_and_out(flask_app, owner):
    client, response = sign_in(flask_app, " Owner@Example.com ")
    assert response.location == "/"
    assert is_signed_in(client)
    token = re.search(r'name="csrf-token" content="([^"]+)', client.get("/").text)[1]
    client.post("/sign-out", data={"csrf_token": token})
    assert not is_signed_in(client)


def test_a_wrong_password_and_an_unknown_address_get_the_same_answer(flask_app, owner):
    for email, password in (("owner@example.com", "wrong"), ("who@example.com", ""), ("", "")):
        client, response = sign_in(flask_app, email, password)
        assert "do not match" in text_of(response), email
        assert not is_signed_in(client), email


def test_signing_in_never_leads_to_another_site(flask_app, owner):
    targets = ("//example.org", "https://example.org", "/\\example.org", "/%09/example.org", "javascript:1")
    for target in targets:
        assert sign_in(flask_app, path=f"/sign-in?next={target}")[1].location == "/", target
        assert owner.post("/pause", data={"next": target.replace("%09", "\t")}).location == "/", target


def test_a_form_goes_back_only_within_this_site(owner):
    assert owner.post("/pause", headers={"Referer": "http://localhost/team?a=1"}).location == "/team?a=1"
    assert owner.post("/pause", headers={"Referer": "http://example.org//example.org"}).location == "/"


def test_signing_in_leads_to_the_page_that_was_wanted(flask_app, owner):
    door = signed_in_client(flask_app).get("/?view=all").location
    assert sign_in(flask_app, path=door)[1].location == "/?view=all"


def test_the_demo_starts_on_the_try_it_page(flask_app, owner, environment):
    environment["FRONTDESK_DEMO"] = "1"
    assert sign_in(flask_app, path=signed_in_client(flask_app).get("/").location)[1].location == "/try"


@pytest.mark.on_both_databases
def test_guessing_is_throttled_across_processes_without_locking_the_real_person_out(
    flask_app, app, owner, clock
):
    apps = [flask_app, create_app(app)]
    assert [sign_in(apps[n % 2], password="wrong")[1].status_code for n in range(6)] == [401] * 5 + [429]
    assert sign_in(flask_app)[1].status_code == 429
    assert sign_in(flask_app, visitor="192.0.2.2")[1].status_code == 303
    clock.advance(minutes=16)
    assert [sign_in(flask_app)[1].status_code for _ in range(7)] == [303] * 7


@pytest.mark.on_both_databases
def test_parallel_guesses_do_not_beat_the_limit(flask_app, owner):
    with ThreadPoolExecutor(12) as pool:
        statuses = list(pool.map(lambda _: sign_in(flask_app, password="wrong")[1].status_code, range(12)))
    assert statuses.count(401) <= 5
    assert set(statuses) <= {401, 429}


def test_a_password_that_fits_two_businesses_gives_a_choice_of_just_those(flask_app, app, owner, staff):
    there = add_login(app, add_business(app, slug="other", name="Other Salon"), "owner@example.com")
    client, response = sign_in(flask_app)
    assert "Aurora Dental" in text_of(response)
    assert not is_signed_in(client)
    client.post("/sign-in/choose", data={"login": staff.user.login_id})
    assert not is_signed_in(client)

    client, _ = sign_in(flask_app)
    client.post("/sign-in/choose", data={"login": there.login_id})
    assert "Other Salon" in text_of(client.get("/"))


def test_cookies_are_secure_behind_https_and_shared_between_processes(app, owner, environment):
    environment["PUBLIC_URL"] = "https://desk.example.com"
    flask_app = create_app(app)
    cookie = sign_in(flask_app)[1].headers["Set-Cookie"]
    assert all(part in cookie for part in ("Secure", "HttpOnly", "SameSite=Lax", "Expires"))
    assert create_app(app).secret_key == flask_app.secret_key
    environment["SECRET_KEY"] = "the operator's own"
    assert create_app(app).secret_key == "the operator's own"


def test_a_poll_never_writes_the_cookie(flask_app, owner):
    client, _ = sign_in(flask_app)
    client.get("/")
    assert "Set-Cookie" not in client.get("/live/inbox", headers=SCRIPT).headers


def test_the_first_login_link_works_once_and_only_while_there_is_no_login(flask_app, app, business):
    link, client = first_login_link(app, business, "http://localhost/"), signed_in_client(flask_app)
    form = {"name": "Kim", "email": "kim@example.com", "password": "long enough"}
    assert "too short" in text_of(client.post(link, data=form | {"password": "short"}))
    assert "not an email" in text_of(client.post(link, data=form | {"email": "kim"}))
    assert client.post(link, data=form).location == "/start"
    assert client.get("/team").status_code == 200
    assert signed_in_client(flask_app).post(link, data=form | {"email": "x@example.com"}).status_code == 404
    assert first_login_link(app, business, "http://localhost") is None


def test_the_first_login_link_dies_when_a_login_is_added_another_way(flask_app, app, business):
    link = first_login_link(app, business, "http://localhost")
    add_login(app, business, "owner@example.com", "owner")
    assert signed_in_client(flask_app).get(link).status_code == 404


def test_an_invitation_fixes_the_address_and_the_role(flask_app, app, business, owner):
    link, client = invitation_link(owner), signed_in_client(flask_app)
    client.post(link, data={"email": "other@example.com", "role": "owner", "password": "long enough"})
    assert is_signed_in(client)
    with app.read() as session:
        assert find_user(session, business, "new@example.com").role == "staff"
    assert "already on the team" in text_of(owner.post("/team", data={"email": "NEW@example.com"}))


def test_an_invitation_that_is_replaced_withdrawn_or_old_opens_nothing(flask_app, owner, clock):
    visitor = signed_in_client(flask_app)
    replaced, withdrawn = invitation_link(owner), invitation_link(owner)
    assert [visitor.get(link).status_code for link in (replaced, withdrawn)] == [404, 200]
    owner.post(re.search(r"/team/invitations/\d+/withdraw", owner.get("/team").text)[0])
    assert visitor.get(withdrawn).status_code == 404
    old = invitation_link(owner)
    clock.advance(days=8)
    assert visitor.get(old).status_code == 404


@pytest.mark.parametrize("action", ["remove", "role"])
def test_the_last_owner_stays(owner, action):
    response = owner.post(f"/team/{owner.user.id}/{action}", data={"role": "staff"}, follow_redirects=True)
    assert "needs an owner" in text_of(response)
    assert owner.get("/team").status_code == 200


@pytest.mark.on_both_databases
def test_two_owners_who_remove_each_other_at_once_leave_one(app, business, owner, staff):
    owner.post(f"/team/{staff.user.id}/role", data={"role": "owner"})
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda by, of: by.post(f"/team/{of.user.id}/remove"), (owner, staff), (staff, owner)))
    with app.read() as session:
        assert [user.role for user in team(session, business)] == ["owner"]


def test_someone_removed_is_signed_out_and_their_chats_are_not_stranded(
    flask_app, app, business, owner, staff
):
    owed, answered = waiting_chat(app, business, "Ada"), customer_says(app, business, "Bo", "hello")
    staff.post(f"/chats/{owed}/claim")
    staff.post(f"/chats/{answered}/reply", data={"text": "Hello"})
    owner.post(f"/team/{staff.user.id}/remove")
    assert not is_signed_in(staff)
    assert sign_in(flask_app, "staff@example.com")[1].status_code == 401
    assert [stored_chat(app, each).state for each in (owed, answered)] == ["waiting", "assistant"]


def test_changing_the_password_needs_the_old_one_and_ends_other_sessions(flask_app, owner):
    elsewhere, _ = sign_in(flask_app)
    owner.post("/account/password", data={"current": "wrong", "password": "a new password"})
    assert is_signed_in(elsewhere)
    owner.post("/account/password", data={"current": PASSWORD, "password": "a new password"})
    assert (is_signed_in(owner), is_signed_in(elsewhere)) == (True, False)
    assert sign_in(flask_app, password="a new password")[1].status_code == 303


def test_a_reset_from_the_command_line_ends_every_session(flask_app, owner, staff, environment, monkeypatch):
    monkeypatch.setattr("bot.telemetry.logs.configure_logging", lambda _: None)
    reset = ["user", "reset", "aurora", "--password-stdin"]
    assert (
        CliRunner().invoke(cli, [*reset, "staff@example.com"], "from the shell\n", environment).exit_code == 0
    )
    assert not is_signed_in(staff)
    assert sign_in(flask_app, "staff@example.com", "from the shell")[1].status_code == 303
    assert "Command line · Email: staff@example.com" in text_of(owner.get("/team/audit"))
    assert "user add" in str(CliRunner().invoke(cli, [*reset, "who@example.com"], "", environment).exception)


def test_the_audit_log_says_who_did_what_and_holds_no_customers_words(app, business, owner, staff):
    chat_id = waiting_chat(app, business, "Ada Byron", "my secret ailment")
    staff.post(f"/chats/{chat_id}/resolve")
    owner.post("/pause")
    page = text_of(owner.get(f"/team/audit?person={staff.user.id}"))
    assert "Resolved a chat" in page
    assert "Paused the assistant" not in page
    with app.read() as session:
        assert session.scalars(select(AuditEntry.details)).all() == [{"chat": chat_id}, {}]


def test_a_chosen_language_and_theme_outrank_the_browser(staff):
    form, english = {"name": "Sam", "language": "pt", "theme": "dark"}, {"Accept-Language": "en"}
    response = staff.post("/account/profile", data=form, headers=english, follow_redirects=True)
    assert "Salvo." in text_of(response)
    assert '<html lang="pt" data-theme="dark">' in response.text
