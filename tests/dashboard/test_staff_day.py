"""The staff's day in a real browser. The test stands in for the customers and for the assistant."""

import pytest
from playwright.sync_api import expect
from sqlalchemy import select

from bot.conversations.chats import Chat, lock_chat
from bot.conversations.drafts import save_draft
from bot.conversations.messages import Choice, Message, unanswered
from tests.dashboard.browsing import TickingClock, button
from tests.dashboard.chats import PARKING, assistant_says, customer_says, sent_to, stored_chat, waiting_chat
from tests.dashboard.support import DESKTOP, PASSWORD, PHONE
from tests.waiting import wait_until

# Counts the notes that the page plays.
LISTEN = (
    "window.notes = 0; OscillatorNode.prototype.start = OscillatorNode.prototype.stop = () => window.notes++"
)


@pytest.fixture
def clock():
    return TickingClock()


def fits_the_screen(page):
    sideways = "each => each.scrollWidth > each.clientWidth + 1"
    return not any(page.locator("html, main, .scroller, .chats").evaluate_all(f"all => all.map({sideways})"))


@pytest.mark.parametrize("size", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_from_signing_in_to_resolving(app, business, owner, staff, open_page, size):
    owner.post("/replies", data={"title": "Greeting", "text": "Hi {customer}, {me} here."})
    page = open_page(None, "/", size)
    page.get_by_label("Email").fill("staff@example.com")
    page.get_by_label("Password").fill(PASSWORD)
    button(page, "Sign in").click()
    expect(page.get_by_text("Nobody is waiting")).to_be_visible()
    page.wait_for_load_state()
    page.evaluate(f"() => {{ {LISTEN} }}")
    page.get_by_role("heading", name="Inbox").click()

    # A customer calls: the row, the badge and the sound arrive by themselves.
    chat_id = customer_says(app, business, "Ada Byron", "Is there parking?")
    assistant_says(app, chat_id, PARKING["text"], sources=[PARKING])
    waiting_chat(app, business, "Ada Byron", "<img src=x onerror=alert(1)> " + "w" * 200)
    expect(page).to_have_title("(1) Inbox · Aurora Dental")
    wait_until(lambda: page.evaluate("window.notes"))
    assert fits_the_screen(page)
    page.get_by_role("link", name="Ada Byron").click()
    page.wait_for_load_state()
    thread, box = page.locator(".thread"), page.get_by_role("textbox", name="Message")
    expect(thread).to_contain_text("<img src=x onerror=alert(1)>")
    assert fits_the_screen(page)

    # A half-typed reply, the focus and an opened source all outlast an update, and the text a reload.
    thread.get_by_text("1 source").click()
    box.fill("Half a sen")
    customer_says(app, business, "Ada Byron", "Hello?")
    expect(thread).to_contain_text("Hello?")
    expect(box).to_be_focused()
    expect(thread.get_by_text("faq.csv")).to_be_visible()
    page.reload()
    expect(box).to_have_value("Half a sen")

    button(page, "Take over").click()
    expect(page.locator(".heading")).to_contain_text("With you")
    box.fill("/gree")
    box.press("Enter")
    expect(box).to_have_value("Hi Ada, Sam here.")
    page.get_by_label("Attach files").set_input_files(
        {"name": "map.txt", "mimeType": "text/plain", "buffer": b"left"}
    )
    button(page, "Send").click()
    expect(thread).to_contain_text("map.txt")
    expect(box).to_have_value("")
    expect(page).to_have_title("Inbox · Aurora Dental")

    page.locator(".modes").get_by_text("Private note").click()
    box.fill("She is a regular.")
    button(page, "Add note").click()
    expect(thread.locator(".note")).to_contain_text("She is a regular.")
    page.locator(".modes").get_by_text("Reply").click()

    button(page, "Suggest").click()
    expect(page.get_by_text("Writing…")).to_be_visible()
    with app.transaction() as tx:
        save_draft(tx, lock_chat(tx.session, chat_id), PARKING["text"], sources=[PARKING])
    page.locator(".draft").get_by_role("button", name="Edit").click()
    page.keyboard.type(" See you!")
    button(page, "Send").click()
    expect(page.locator(".draft")).to_have_count(0)
    sent = [(each.text, each.sources) for each in sent_to(app, chat_id)[1:]]
    assert sent == [("Hi Ada, Sam here.", []), (PARKING["text"] + " See you!", [PARKING])]

    if size is PHONE:
        button(page, "About the customer").click()
    expect(page.get_by_text("Nothing booked.")).to_be_visible()
    if size is PHONE:
        behind = button(page, "Hand back").bounding_box()
        page.mouse.click(behind["x"] + 5, behind["y"] + 5)  # only closes the drawer
        expect(page.get_by_text("Nothing booked.")).to_be_hidden()
    button(page, "Resolve").click()
    expect(thread).to_contain_text("Sam Staff resolved this")
    expect(thread).not_to_contain_text("handed this back")

    if size is PHONE:
        page.get_by_label("Back to the list").click()
        page.wait_for_load_state()
        button(page, "Menu").click()
    button(page, "Pause or notice").click()
    button(page, "Pause").click()
    button(page, "Resume").click()
    expect(page.get_by_text("The assistant is answering again.")).to_be_visible()


def test_by_keyboard_and_when_things_go_wrong(app, business, owner, staff, open_page):
    first, second = waiting_chat(app, business, "Ada"), waiting_chat(app, business, "Bo")
    page = open_page(staff)
    box = page.get_by_role("textbox", name="Message")
    for key, chat_id in (("j", first), ("j", second), ("k", first)):
        page.keyboard.press(key)
        page.wait_for_url(f"**/chats/{chat_id}")
    page.keyboard.press("r")
    page.keyboard.type("the best")  # each letter is a shortcut too

    page.context.set_offline(True)
    page.keyboard.press("Control+Enter")
    expect(page.locator(".flash")).to_contain_text("No connection")
    expect(box).to_have_value("the best")
    page.context.set_offline(False)
    page.keyboard.press("Control+Enter")
    expect(page.locator(".thread")).to_contain_text("the best")
    expect(page.locator("#connection")).to_be_hidden()

    page.keyboard.press("Escape")
    page.keyboard.type("b\n")
    expect(page.locator(".heading")).to_contain_text("With the assistant")
    page.keyboard.press("j")
    page.wait_for_url(f"**/chats/{second}")
    page.keyboard.type("a\n")
    button(page, "Olivia Owner").click()
    expect(page.get_by_text("Olivia Owner has this chat")).to_be_visible()
    assert stored_chat(app, second).owner_id == owner.user.id

    owner.post(f"/team/{staff.user.id}/remove")
    expect(page.locator("#connection")).to_contain_text("You have been signed out")


def test_trying_it_as_a_customer(app, staff, open_page):
    page = open_page(staff, "/try")
    phone = page.locator(".handset")
    button(page, "I'd like to book Cleaning").click()
    expect(phone.locator(".typing")).to_be_visible()
    with app.transaction() as tx:
        chat_id = tx.session.scalar(select(Chat.id))
        unanswered(tx.session, chat_id)[0].status = "handled"
    offer = assistant_says(app, chat_id, "Which day?", [Choice("Today", "say"), Choice("Tomorrow", "say")])
    expect(phone.locator(".typing")).to_have_count(0)
    button(page, "Tomorrow").click()
    expect(page.locator(".thread")).to_contain_text("Tapped a button")
    with app.read() as session:
        tap = session.scalars(select(Message).filter_by(kind="tap")).one()
    assert (tap.text, tap.details) == ("Tomorrow", {"payload": offer.payload(1)})
    assert [job.name for job in app.queue.jobs].count("turn") == 2

    page.get_by_label("Message as the customer").fill("Anyone there?")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Message as the customer")).to_have_value("")
    staff.post(f"/chats/{chat_id}/note", data={"text": "Not for the customer"})
    page.get_by_role("textbox", name="Message", exact=True).fill("A person here.")
    button(page, "Send").click()
    expect(phone).to_contain_text("A person here.")
    expect(phone).not_to_contain_text("Not for the customer")

    button(page, "New customer").click()
    expect(phone).to_contain_text("You are a new customer")


def test_the_daily_pages_fit_the_narrowest_phone_in_a_longer_language(app, business, owner, open_page):
    chat_id = waiting_chat(app, business, "José Antônio da Conceição")
    page = open_page(owner, "/", {"width": 320, "height": 640}, locale="pt-BR", has_touch=True)
    paths = (f"/chats/{chat_id}", "/calendar", "/appointments/new", "/customers", "/settings/hours")
    assert [path for path in paths if page.goto(path) and not fits_the_screen(page)] == []
