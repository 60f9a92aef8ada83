"""What staff type or attach in the inbox is kept, and does only what they asked. In a real browser."""

import pytest
from playwright.sync_api import expect
from sqlalchemy import select

from bot.conversations.chats import lock_chat
from bot.conversations.drafts import save_draft
from bot.conversations.files import Attachment
from bot.conversations.messages import Message
from tests.dashboard.browsing import TickingClock, button
from tests.dashboard.chats import customer_says, sent_to, stored_chat, waiting_chat
from tests.dashboard.support import SCRIPT, text_of

SENTENCE = "Called her, owes us 300"


@pytest.fixture
def clock():
    return TickingClock()


@pytest.fixture
def chat_id(app, business):
    first = waiting_chat(app, business, "Ada")
    waiting_chat(app, business, "Bo")
    return first


@pytest.fixture
def page(open_page, staff, chat_id):
    page = open_page(staff, f"/chats/{chat_id}")
    page.posts, page.box = [], page.get_by_role("textbox", name="Message")
    page.on("request", lambda request: request.method == "POST" and page.posts.append(request.url))
    return page


def suggest(app, page, chat_id, text="Parking is free."):
    with app.transaction() as tx:
        save_draft(tx, lock_chat(tx.session, chat_id), text)
    page.reload()


def attach(page, *names):
    files = [{"name": name, "mimeType": "text/plain", "buffer": name.encode()} for name in names]
    page.get_by_label("Attach files").set_input_files(files)


def files_sent(app):
    with app.read() as session:
        return session.scalars(select(Attachment.name).order_by(Attachment.id)).all()


def test_typing_after_private_note_writes_the_note(app, page, chat_id):
    page.locator(".modes").get_by_text("Private note").click()
    page.keyboard.type(SENTENCE)
    page.keyboard.press("Control+Enter")
    expect(page.locator(".message.note")).to_contain_text(SENTENCE)
    assert (stored_chat(app, chat_id).state, sent_to(app, chat_id)) == ("waiting", [])


def test_typing_goes_to_the_box_whatever_was_pressed_before(page, chat_id):
    def send():
        page.box.fill("Hello")
        button(page, "Send").click()
        expect(page.box).to_have_value("")

    for before, typed in (
        (lambda: None, "just rang, the best\n"),
        (button(page, "Take over").click, SENTENCE),
        (send, "e\nb\n"),
        (button(page, "Suggest").click, " \nsee to it"),
        (page.locator(".thread").click, "keep it"),
        (lambda: page.keyboard.press("Escape"), "e b t\n"),
        (lambda: page.keyboard.press("Escape"), "be there\n"),
        (lambda: page.keyboard.press("Escape"), "No need"),
    ):
        before()
        page.keyboard.type(typed)
        expect(page.box).to_have_value(typed.lstrip())
        page.box.fill("")
    assert [url.rpartition("/")[2] for url in page.posts] == ["claim", "reply", "draft"]
    assert page.url.endswith(f"/chats/{chat_id}")


def test_a_shortcut_waits_for_enter_and_a_resolve_can_be_undone(app, page, chat_id):
    for key in ("Escape", "e"):
        page.keyboard.press(key)
    expect(button(page, "Resolve")).to_be_focused()
    assert page.posts == []
    page.keyboard.press("Enter")
    button(page, "Undo").click()
    expect(page.locator(".thread")).to_contain_text("Sam Staff reopened this")
    expect(page.locator(".chats .name")).to_have_text(["Ada", "Bo"])
    expect(page.locator(".handoffs")).to_contain_text("They want a person.")


def test_the_second_half_of_a_double_click_presses_nothing_else(page):
    button(page, "Resolve").click()
    expect(button(page, "Undo")).to_be_visible()
    button(page, "Take over").hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    button(page, "Undo").click()
    expect(button(page, "Resolve")).to_be_visible()
    assert [url.rpartition("/")[2] for url in page.posts] == ["resolve", "undo"]


@pytest.mark.parametrize("added", [" See the map.", ""], ids=["edited", "unedited"])
def test_accept_sends_the_suggestion_as_edited_and_with_its_file(app, page, chat_id, added):
    suggest(app, page, chat_id)
    if added:
        button(page, "Edit").click()
        button(page, "Edit").click()
        page.keyboard.type(added)
    attach(page, "map.txt")
    button(page, "Accept").click()
    expect(page.locator(".thread")).to_contain_text("map.txt")
    assert [message.text for message in sent_to(app, chat_id)] == ["Parking is free." + added]
    expect(page.box).to_have_value("")
    expect(page.locator("#chosen li")).to_have_count(0)


def test_a_suggestion_is_withdrawn_when_the_customer_writes_again(app, business, staff, page, chat_id):
    suggest(app, page, chat_id)
    seen = page.locator("[name=seen_draft]").input_value()
    customer_says(app, business, "Ada", "👍", kind="reaction")
    page.reload()
    expect(button(page, "Accept")).to_be_visible()

    customer_says(app, business, "Ada", "Never mind, I am walking")
    expect(button(page, "Suggest again")).to_be_visible()
    expect(button(page, "Accept")).to_have_count(0)
    for action, form in (
        ("draft/send", {"seen_draft": seen}),
        ("reply", {"edited_draft": seen, "accepting": "", "text": "Parking is free!"}),
    ):
        refusal = staff.post(f"/chats/{chat_id}/{action}", data=form, headers=SCRIPT)
        assert "has written again" in refusal.json["error"]
    assert sent_to(app, chat_id) == []


def test_attachments_add_up_and_each_can_be_removed(app, page):
    attach(page, "one.txt")
    attach(page, "two.txt", "three.txt")
    attach(page)  # the picker was cancelled
    button(page, "Remove two.txt").click()
    expect(page.locator("#chosen li")).to_have_text(["one.txt", "three.txt"])
    button(page, "Send").click()
    expect(page.locator("#chosen li")).to_have_count(0)
    assert files_sent(app) == ["one.txt", "three.txt"]


def test_a_paste_that_is_too_long_is_refused_whole(app, page):
    page.box.click()
    page.keyboard.insert_text("x" * 10_001)
    button(page, "Send").click()
    expect(page.locator(".flash")).to_contain_text("too long")
    assert len(page.box.input_value()) == 10_001
    with app.read() as session:
        assert session.scalar(select(Message).filter_by(author="staff")) is None


def test_a_stale_customer_page_overwrites_nothing_and_keeps_what_was_typed(app, staff, open_page, chat_id):
    path = f"/customers/{stored_chat(app, chat_id).customer.id}"
    first, second, third = (open_page(staff, path) for _ in range(3))

    def save(page, label, text):
        page.get_by_label(label).fill(text)
        with page.expect_navigation():
            button(page, "Save").click()
        return (customer := stored_chat(app, chat_id).customer).name, customer.note

    assert save(first, "Note for staff", "Allergic\nto latex") == ("Ada", "Allergic\nto latex")
    assert save(second, "Name", "Ada Byron") == ("Ada Byron", "Allergic\nto latex")
    assert save(third, "Note for staff", "Owes 300") == ("Ada Byron", "Allergic\nto latex")
    expect(third.get_by_label("Note for staff")).to_have_value("Owes 300")
    expect(third.locator(".callout", has_text="someone else")).to_contain_text("to latex")
    assert save(third, "Note for staff", "Latex. Owes 300") == ("Ada Byron", "Latex. Owes 300")
    assert save(third, "Note for staff", "x" * 5001) == ("Ada Byron", "Latex. Owes 300")
    expect(third.locator(".flash")).to_contain_text("too long")


def test_a_stale_saved_reply_is_not_saved_over_a_newer_one(staff):
    staff.post("/replies", data={"title": "Hours", "text": "Nine to five"})
    seen = {"title": "Hours", "seen:title": "Hours", "seen:text": "Nine to five"}
    staff.post("/replies/1", data=seen | {"text": "Nine to six"})
    refused = text_of(staff.post("/replies/1", data=seen | {"text": "Ten to five"}))
    assert "Ten to five" in refused and "someone else meanwhile: Nine to six" in refused
    assert "Ten to five" not in staff.get("/replies").text


def test_a_new_customers_name_is_not_lost_to_a_number_on_file(staff):
    first = staff.post("/customers", data={"name": "Ada", "phone": "212 555 0101"})
    refused = staff.post("/customers", data={"name": "Bea", "phone": "212 555 0101"}).text
    assert "this customer: Ada" in refused and 'value="Bea"' in refused
    assert staff.post("/customers", data={"name": "ada", "phone": "2125550101"}).location == first.location
