"""A private note and a suggested reply are never mixed. In a real browser."""

import pytest
from playwright.sync_api import expect

from bot.conversations.chats import lock_chat
from bot.conversations.drafts import save_draft
from tests.dashboard.browsing import TickingClock, button
from tests.dashboard.chats import customer_says, sent_to, waiting_chat
from tests.dashboard.support import text_of

NOTE, SUGGESTION = "Owes us 300", "Parking is free."


@pytest.fixture
def clock():
    return TickingClock()


def suggested(app, business, text=SUGGESTION):
    chat_id = waiting_chat(app, business, "Ada")
    with app.transaction() as tx:
        save_draft(tx, lock_chat(tx.session, chat_id), text)
    return chat_id


def choose(page, mode):
    page.locator(".modes").get_by_text(mode).click()


def test_editing_a_suggestion_sets_the_note_aside(app, business, staff, open_page):
    chat_id = suggested(app, business)
    page = open_page(staff, f"/chats/{chat_id}")
    box = page.get_by_role("textbox", name="Message")
    choose(page, "Private note")
    page.keyboard.type(NOTE)
    button(page, "Edit").click()
    page.keyboard.type(" Come early.")
    page.reload()
    choose(page, "Private note")
    expect(box).to_have_value(NOTE)
    button(page, "Accept").click()
    expect(page.locator(".thread")).to_contain_text("Come early.")
    assert [message.text for message in sent_to(app, chat_id)] == [f"{SUGGESTION} Come early."]
    expect(box).to_have_value("")
    choose(page, "Private note")
    expect(box).to_have_value(NOTE)


def test_a_suggestion_follows_ones_own_words_as_a_new_paragraph(app, business, staff, open_page):
    page = open_page(staff, f"/chats/{suggested(app, business)}")
    box = page.get_by_role("textbox", name="Message")
    box.fill("Hello Ada")
    box.select_text()
    button(page, "Edit").click()
    expect(box).to_have_value(f"Hello Ada\n\n{SUGGESTION}")


def test_a_note_says_that_attached_files_do_not_go_with_it(app, business, staff, open_page):
    page = open_page(staff, f"/chats/{suggested(app, business)}")
    choose(page, "Private note")
    expect(page.get_by_text("A note takes no files.")).to_be_hidden()
    choose(page, "Reply")
    page.get_by_label("Attach files").set_input_files(
        {"name": "x.txt", "mimeType": "text/plain", "buffer": b"x"}
    )
    choose(page, "Private note")
    expect(page.get_by_text("A note takes no files.")).to_be_visible()
    expect(page.get_by_text("x.txt")).to_be_visible()


def test_nothing_to_suggest_is_not_said_of_a_later_message(app, business, staff):
    chat_id = suggested(app, business, "")
    assert "nothing to suggest" in text_of(staff.get(f"/chats/{chat_id}"))
    customer_says(app, business, "Ada", "When are you open?")
    page = text_of(staff.get(f"/chats/{chat_id}"))
    assert "nothing to suggest" not in page and "Suggest again" in page
