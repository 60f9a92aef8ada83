"""A form that is sent twice is acted on once."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO
from pathlib import Path

import pytest
from lxml import html
from playwright.sync_api import expect
from sqlalchemy import event, select

import bot.dashboard
from bot.conversations.messages import Message
from bot.core.submissions import Submission
from business.customers import Customer
from business.saved_replies import SavedReply
from business.tokens import Token
from tests.dashboard.chats import sent_to, waiting_chat
from tests.dashboard.support import SCRIPT, signed_in_client, text_of
from tests.support import refuse_next_commit
from tests.waiting import PATIENCE


def key_on(client, path):
    return html.fromstring(client.get(path).text).xpath("//main//input[@name = 'form_key']/@value")[-1]


def stored(app, column, **where):
    with app.read() as session:
        return session.scalars(select(column).filter_by(**where)).all()


def test_every_form_that_posts_has_a_key():
    forms = [
        (path.name, form)
        for path in Path(bot.dashboard.__file__).parent.glob("templates/**/*.html")
        for form in re.findall(r'<form[^>]*method="post".*?</form>', path.read_text(), re.S)
    ]
    assert len(forms) > 30
    assert [name for name, form in forms if "csrf()" not in form] == []


@pytest.mark.on_both_databases
def test_a_repeat_gets_the_first_response_and_a_new_form_is_acted_on(flask_app, app, staff):
    form = {"name": "Ada", "form_key": key_on(staff, "/customers")}
    first = staff.post("/customers", data=form)
    without_the_first_cookie = signed_in_client(flask_app, staff.user)
    again = without_the_first_cookie.post("/customers", data=form)
    assert (again.status_code, again.location) == (303, first.location)
    assert "Saved." in without_the_first_cookie.get(again.location).text
    assert stored(app, Customer.name) == ["Ada"]

    staff.post("/customers", data=form | {"name": "Bea"})  # Back, and another name
    staff.post("/customers", data=form | {"form_key": key_on(staff, "/customers")})
    assert sorted(stored(app, Customer.name)) == ["Ada", "Ada", "Bea"]


@pytest.mark.on_both_databases
@pytest.mark.parametrize("action", ["add", "delete"])
def test_of_several_at_once_one_acts_and_all_get_its_response(flask_app, app, staff, action):
    form = {"title": "Hours", "text": "Nine to five", "form_key": "key"}
    if action == "delete":
        staff.post("/replies", data=form)
    path, together = "/replies" if action == "add" else "/replies/1/delete", threading.Barrier(4)
    waited = threading.local()

    @event.listens_for(app.engine, "after_cursor_execute")
    def let_all_find_no_record(_connection, _cursor, statement, *_):
        if "FROM submissions" in statement and not getattr(waited, "done", False):
            waited.done = True
            together.wait(PATIENCE)

    with ThreadPoolExecutor(4) as pool:
        responses = list(
            pool.map(lambda _: signed_in_client(flask_app, staff.user).post(path, data=form), range(4))
        )
    assert [(each.status_code, each.location) for each in responses] == [(303, "/replies")] * 4
    assert stored(app, SavedReply.title) == (["Hours"] if action == "add" else [])


@pytest.mark.on_both_databases
def test_a_form_that_was_refused_or_not_committed_can_be_sent_again(app, business, owner, staff):
    chat_id = waiting_chat(app, business, "Ada")
    owner.post(f"/chats/{chat_id}/claim")

    def reply(**fields):
        form = {"text": "Hello", "form_key": "key", **fields}
        return staff.post(f"/chats/{chat_id}/reply", data=form, headers=SCRIPT).status_code

    assert reply() == 400  # the page had not shown that the chat is the owner's
    refuse_next_commit(app)
    assert reply(seen_owner=owner.user.id) == 503
    assert reply(seen_owner=owner.user.id) == reply() == 204
    assert [message.text for message in sent_to(app, chat_id)] == ["Hello"]


def test_files_count_by_their_content(app, business, staff):
    chat_id = waiting_chat(app, business, "Ada")
    for content in (b"one", b"one", b"two"):
        staff.post(f"/chats/{chat_id}/reply", data={"files": (BytesIO(content), "a.txt"), "form_key": "key"})
    assert len(sent_to(app, chat_id)) == 2
    assert [staff.get(f"/files/{number}").data for number in (1, 2)] == [b"one", b"two"]


def test_a_secret_is_shown_again_to_its_owner_and_is_not_readable_in_the_database(app, owner, staff):
    form = {"name": "Laptop", "form_key": "key"}
    first, again = (owner.post("/account/tokens", data=form) for _ in range(2))
    assert first.text == again.text
    assert len(stored(app, Token.id)) == 1
    assert b"Laptop" not in b"".join(stored(app, Submission.response))
    assert staff.post("/account/tokens", data=form).text != first.text
    assert len(stored(app, Token.id)) == 2


def test_a_late_repeat_says_that_nothing_was_done_and_old_records_go(app, staff, clock):
    form = {"name": "Ada", "form_key": "key"}
    staff.post("/customers", data=form, follow_redirects=True)
    clock.advance(hours=1)
    said = text_of(staff.post("/customers", data=form, follow_redirects=True))
    assert "Nothing was done again." in said
    assert "Saved." not in said
    clock.advance(days=8)
    staff.post("/customers", data={"name": "Bea", "form_key": "other"})
    assert stored(app, Submission.at) == [clock()]


def test_a_request_that_died_after_its_change_is_not_acted_on_again(app, staff, clock):
    form = {"name": "Ada", "form_key": "key"}
    staff.post("/customers", data=form)
    with app.transaction() as tx:
        tx.session.scalars(select(Submission)).one().response = None
    clock.advance(minutes=1)
    assert "already received" in staff.post("/customers", data=form).text
    assert stored(app, Customer.name) == ["Ada"]


def test_a_note_whose_response_was_lost_is_stored_once_even_after_a_reload(
    app, business, staff, open_page, clock
):
    page = open_page(staff, f"/chats/{waiting_chat(app, business, 'Ada')}")
    box, add = page.get_by_label("Message", exact=True), page.get_by_role("button", name="Add note")
    page.locator(".modes").get_by_text("Private note").click()
    box.fill("Rang her")
    page.route("**/note", lambda route: (route.fetch(), route.abort()), times=1)
    add.click()
    expect(page.locator("#flashes")).to_contain_text("No connection")
    page.reload()
    add.click()
    expect(box).to_have_value("")
    assert stored(app, Message.text, kind="note") == ["Rang her"]

    clock.advance(minutes=1)
    box.fill("Rang her")  # and again, on purpose
    add.click()
    expect(page.locator(".message.note")).to_have_count(2)
