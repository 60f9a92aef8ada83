import pytest
from playwright.sync_api import expect

from business.businesses import Business
from business.tokens import add_token, find_token
from tests.dashboard.browsing import button
from tests.dashboard.chats import sent_to, waiting_chat
from tests.dashboard.logins.steps import (
    NEW,
    add_salon,
    invitation_in,
    open_now,
    sign_in,
    turn_on_second_factor,
)
from tests.dashboard.support import PASSWORD, add_login, new_login, signed_in_client, submit, text_of
from tests.support import add_business

OTHER = "the other password"


def switch(client, business):
    return submit(client, "/businesses", "/businesses", business=business.id)


def paused(app, *businesses):
    with app.read() as session:
        return [session.get_one(Business, business.id).paused for business in businesses]


@pytest.fixture
def salon(app):
    return add_salon(app)


@pytest.fixture
def salon_owner(flask_app, app, salon):
    return signed_in_client(flask_app, add_login(app, salon, "salon@example.com", "owner"))


@pytest.fixture
def namesake(app, salon):
    """A login at the salon with the address of the clinic's owner, and another password."""
    return add_login(app, salon, "owner@example.com", login=new_login(app, "owner@example.com", OTHER))


def join(client, **changes):
    form = {"other": OTHER, "current": PASSWORD, "password": NEW} | changes
    return submit(client, "/account/sign-in", "/account/join", **form)


def test_one_login_has_its_own_role_in_each_business_and_opens_no_other(
    flask_app, app, business, owner, staff
):
    salon = add_salon(app, owner.user, "staff")
    client, response = sign_in(flask_app)
    assert response.location == "/businesses"
    switch(client, salon)
    assert (open_now(client), client.get("/team").status_code) == ("Other Salon", 403)
    switch(client, business)
    assert (open_now(client), client.get("/team").status_code) == ("Aurora Dental", 200)
    assert switch(staff, salon).status_code == 404
    assert "Salon" not in staff.get("/businesses").text


def test_a_form_left_open_never_acts_on_the_business_switched_to(app, business, owner):
    salon = add_salon(app, owner.user, "owner")
    left_open = owner.get("/account")
    switch(owner, salon)
    refused = submit(owner, left_open, "/account/tokens", name="Laptop")
    assert (refused.status_code, "nothing was done" in text_of(refused)) == (409, True)
    assert owner.post("/pause").status_code == 409  # it names no business
    assert paused(app, business, salon) == [False, False]
    switch(owner, business)
    assert "fdk_" in submit(owner, left_open, "/account/tokens", name="Laptop").text


def test_a_tab_left_open_says_so_and_keeps_its_reply(app, business, owner, open_page):
    add_salon(app, owner.user)
    chat_id = waiting_chat(app, business, "Ada")
    first = open_page(owner, f"/chats/{chat_id}")
    first.locator("#reply textarea").fill("On my way")
    second = first.context.new_page()
    second.goto("/businesses")
    button(second.locator("li", has_text="Other Salon"), "Open").click()
    expect(second.locator(".sidebar .brand")).to_have_text("Other Salon")
    first.locator("#reply textarea").press("Control+Enter")
    expect(first.locator("#flashes")).to_contain_text("nothing was done")
    assert sent_to(app, chat_id) == []

    second.goto(f"/chats/{chat_id}")  # as from an alert
    button(second, "Switch business").click()
    expect(second.locator("#reply")).to_be_visible()
    first.locator("#reply textarea").press("Control+Enter")
    expect(first.locator("#reply textarea")).to_have_value("")
    assert [message.text for message in sent_to(app, chat_id)] == ["On my way"]


def test_removal_from_one_business_leaves_the_other(app, salon, salon_owner, owner):
    there = add_login(app, salon, owner.user.email, login=owner.user.login)
    switch(owner, salon)
    salon_owner.post(f"/team/{there.id}/remove")
    assert open_now(owner) == "Aurora Dental"
    assert owner.post("/pause", data={"for_business": salon.id}).status_code == 409


def test_an_owner_who_opens_their_own_invitation_gets_nothing_of_that_address(flask_app, owner, salon_owner):
    link = invitation_in(submit(salon_owner, "/team", email="owner@example.com"))
    visitor = flask_app.test_client()
    assert submit(visitor, link, current=PASSWORD, password=OTHER).status_code == 401
    assert submit(salon_owner, link, current=PASSWORD, password=OTHER).status_code == 401
    submit(visitor, link, password=OTHER)
    assert open_now(visitor) == "Other Salon" and "Aurora" not in visitor.get("/businesses").text
    assert open_now(sign_in(flask_app)[0]) == open_now(owner) == "Aurora Dental"


@pytest.mark.on_both_databases
def test_an_invitation_adds_to_a_login_only_with_a_password_that_its_first_business_never_knew(
    flask_app, owner, salon_owner
):
    link = invitation_in(submit(salon_owner, "/team", email="owner@example.com"))
    client, response = sign_in(flask_app, page=f"/sign-in?next={link}")
    assert response.location == link
    assert "not your current" in text_of(submit(client, link, current="wrong", password=NEW))
    assert "different from" in text_of(submit(client, link, current=PASSWORD, password=PASSWORD))
    submit(client, link, current=PASSWORD, password=NEW)
    assert (open_now(client), open_now(owner)) == ("Other Salon", None)
    assert "Aurora Dental" in text_of(client.get("/businesses"))
    assert "Olivia Owner" in text_of(salon_owner.get("/team"))
    assert sign_in(flask_app)[1].status_code == 401


@pytest.mark.on_both_databases
def test_two_logins_are_joined_only_with_both_passwords(flask_app, app, salon, owner, namesake):
    with app.transaction() as tx:
        _, token = add_token(tx.session, namesake, tx.now)
    theirs = signed_in_client(flask_app, namesake)
    for wrong in ({"other": PASSWORD}, {"current": OTHER}, {"password": ""}):
        join(owner, **wrong)
        assert "Salon" not in owner.get("/businesses").text
    join(owner)
    switch(owner, salon)
    assert (open_now(owner), open_now(theirs)) == ("Other Salon", None)
    assert [sign_in(flask_app, password=each)[1].status_code for each in (PASSWORD, OTHER, NEW)] == [
        401,
        401,
        303,
    ]
    with app.read() as session:
        assert find_token(session, token).user_id == namesake.id


def test_joining_needs_the_other_logins_second_factor_and_keeps_it(flask_app, owner, namesake, clock):
    next_code, _ = turn_on_second_factor(signed_in_client(flask_app, namesake), clock, OTHER)
    join(owner)
    assert "Salon" not in owner.get("/businesses").text
    join(owner, code=next_code())
    client, response = sign_in(flask_app, password=NEW)
    assert submit(client, response.location, code=next_code()).location == "/businesses"


def test_a_session_that_proved_only_one_login_does_not_get_the_other(flask_app, app, owner, namesake):
    add_login(app, add_business(app, slug="third"), owner.user.email, login=owner.user.login)
    left_open = signed_in_client(flask_app, owner.user)
    owner.post("/account/join", data={"current": PASSWORD, "other": OTHER})  # it needs no new password
    assert "Salon" in owner.get("/businesses").text and not open_now(left_open)


def test_a_new_password_ends_the_tokens_of_every_business(app, salon, owner, frontdesk):
    users = [owner.user, add_login(app, salon, owner.user.email, login=owner.user.login)]
    with app.transaction() as tx:
        tokens = [add_token(tx.session, user, tx.now)[1] for user in users]
    reset = frontdesk("user", "reset", "salon", "owner@example.com", "--password-stdin", stdin=NEW)
    assert "opens aurora, salon" in reset.err
    with app.read() as session:
        assert [find_token(session, token) for token in tokens] == [None, None]


def test_the_command_makes_a_separate_login_for_an_address_that_has_one(flask_app, salon, owner, frontdesk):
    added = frontdesk("user", "add", "salon", "owner@example.com", "--password-stdin", stdin=OTHER)
    assert "stays apart" in added.err
    opened = [open_now(sign_in(flask_app, password=each)[0]) for each in (PASSWORD, OTHER)]
    assert opened == ["Aurora Dental", "Other Salon"]
