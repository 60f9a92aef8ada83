"""Searching the inbox, and reading what it holds: matches, quotations, long texts and small screens."""

from datetime import timedelta

import pytest
from lxml import html
from playwright.sync_api import expect
from sqlalchemy import insert

from bot.conversations.chats import lock_chat
from bot.conversations.drafts import save_draft
from bot.conversations.messages import Message, append
from bot.integrations.tables import record_call
from business.calendar.tables import Appointment, AppointmentPart
from tests.dashboard.chats import assistant_says, customer_says, pass_on, waiting_chat
from tests.dashboard.support import PHONE, text_of

NARROWEST = {"width": 320, "height": 568}


def rows(client, query):
    return html.fromstring(client.get("/", query_string={"q": query}).text).find_class("chat")


def names(client, query):
    return [row.find_class("name")[0].text_content() for row in rows(client, query)]


def add_messages(app, chat_id, *texts):
    with app.transaction() as tx:
        chat, columns = lock_chat(tx.session, chat_id), {"direction": "in", "author": "customer"}
        for text in texts:
            append(tx, chat, Message(**columns, kind="text", status="handled", text=text))


@pytest.mark.on_both_databases
def test_names_and_messages_are_found_however_they_are_typed(app, business, staff, clock):
    for name, text in (
        ("Seán O’Brien", "Hello"),
        ("Tom Baker", "Is the parking free?"),
        ("Ann McDonald", "I can’t come tomorrow"),
        ("Bo", "Free parking, D'Arcy said"),
    ):
        clock.advance(minutes=1)
        customer_says(app, business, name, text)
    for query, found in {
        "O'Brien": ["Seán O’Brien"],
        "obrien": ["Seán O’Brien"],
        "Baker Tom": ["Tom Baker"],
        "donald": ["Ann McDonald"],
        "can't": ["Ann McDonald"],
        "d’arcy": ["Bo"],
        "tom": ["Tom Baker", "Ann McDonald"],
        "free parking": ["Bo", "Tom Baker"],
        '"parking free"': ["Tom Baker"],
        '""': [],
    }.items():
        assert names(staff, query) == found, query


@pytest.mark.on_both_databases
def test_a_search_reaches_every_chat_by_pages_and_batches(app, business, staff, clock, monkeypatch):
    monkeypatch.setattr("bot.dashboard.inbox.queue.PAGE_SIZE", 2)
    monkeypatch.setattr("bot.dashboard.inbox.queue.BATCH_SIZE", 3)
    said = {"Parker": "Hello", "Ada": "Can I park?", "Bo": "Hi", "Cy": "Hi", "Di": "Hi"}
    for name, text in (said | dict.fromkeys(("Ed", "Flo", "Gus"), "Parking?")).items():
        clock.advance(minutes=1)
        customer_says(app, business, name, text)
    pages, links = [], ["/?q=park"]
    while links:
        [listed] = html.fromstring(staff.get(links[0]).text).find_class("chats")
        pages.append([name.text_content() for name in listed.find_class("name")])
        links = listed.xpath(".//a[@rel='next' or .='Search older conversations']/@href")
    assert pages == [["Parker", "Gus"], ["Flo", "Ed"], [], ["Ada"]]
    assert "Nothing matches" in staff.get(f"/?q=park&batch={10**30}").text


def test_a_chat_full_of_matches_hides_no_older_one(app, business, staff, clock):
    customer_says(app, business, "Ada", "Is there parking?")
    clock.advance(minutes=1)
    chat_id = customer_says(app, business, "Bo", "Hello")
    row = {"business_id": business.id, "chat_id": chat_id, "direction": "in", "author": "customer"}
    row |= {"kind": "text", "status": "handled", "text": "Parking!", "at": clock()}
    with app.transaction() as tx:
        tx.session.execute(insert(Message), [row] * 2500)
    assert names(staff, "parking") == ["Bo", "Ada"]


def test_a_match_is_shown_as_text(app, business, staff):
    customer_says(app, business, "Ada", "Some words first. " * 20 + "My <b>Avaliação</b> is due")
    customer_says(app, business, "Ada", "Thanks")
    [preview] = rows(staff, "<b>avaliacao")[0].find_class("preview")
    assert preview.text_content().strip() == "…first. My <b>Avaliação</b> is due"
    assert [mark.text for mark in preview.iter("mark")] == ["<b>Avaliação"]


@pytest.mark.parametrize("later", [40, 200])
def test_a_match_is_opened_however_old_it_is(app, business, staff, open_page, later):
    chat_id = customer_says(app, business, "Ada", "Hello")
    add_messages(app, chat_id, "I am allergic to latex", *(f"Later {number}" for number in range(later)))
    page = open_page(staff, "/?q=latex", PHONE)
    page.get_by_role("link", name="allergic to latex").click()
    expect(page.locator(".thread mark")).to_have_text("latex")
    expect(page.locator(".thread mark")).to_be_in_viewport()
    expect(page.locator(".message").last).to_contain_text(f"Later {later - 1}")
    assert page.locator(".message").count() < 80


def test_a_quotation_is_shown_and_leads_to_its_message(app, business, staff):
    chat_id = customer_says(app, business, "Ada", "Hello")
    receipt = assistant_says(app, chat_id, "Booked: Tuesday at 3")
    others = assistant_says(app, customer_says(app, business, "Bo", "Hello"), "Only for Bo")
    add_messages(app, chat_id, *["More"] * 70)
    for quoted in (receipt.id, others.id):
        customer_says(app, business, "Ada", "Move this one", details={"quotes": quoted})
    shown, gone = html.fromstring(staff.get(f"/chats/{chat_id}").text).find_class("quotation")
    assert "Booked: Tuesday at 3" in shown.text_content()
    assert "no longer kept" in gone.text_content()
    [found] = html.fromstring(staff.get(shown.get("href")).text).find_class("found")
    assert found.get("id") == f"m{receipt.id}"


def test_a_long_message_is_folded_and_can_be_read_whole(app, business, staff, open_page):
    chat_id = customer_says(app, business, "Ada", "Hello")
    add_messages(app, chat_id, "word " * 60_000 + "the very end", "line\n" * 500 + "the last line")
    assert len(staff.get(f"/chats/{chat_id}").data) < 100_000
    page = open_page(staff, f"/chats/{chat_id}", PHONE)
    assert page.locator(".thread").bounding_box()["height"] < PHONE["height"]
    page.get_by_text("Read all 2,513 characters").click()
    expect(page.get_by_text("the last line")).to_be_visible()
    page.get_by_text("Read all 300,012 characters").click()
    expect(page.locator("main")).to_contain_text("the very end")


@pytest.mark.parametrize("waiting", ["request", "draft", "call"])
def test_to_approve_lists_all_that_waits(app, business, staff, clock, waiting):
    chat_id = customer_says(app, business, "Ada", "Hello")
    assert "Nothing is waiting" in staff.get("/cards").text
    with app.transaction() as tx:
        chat, leads_to = lock_chat(tx.session, chat_id), f"/chats/{chat_id}"
        if waiting == "draft":
            save_draft(tx, chat, "We are open.")
        elif waiting == "call":
            record_call(tx, chat, 1, "home_delivery", {}, "waiting")
        else:
            soon = clock() + timedelta(days=1)
            times = {"business_id": business.id, "starts_at": soon, "ends_at": soon + timedelta(hours=1)}
            request = Appointment(
                **times, customer_id=chat.customer.id, status="requested", source="customer"
            )
            request.created_at = request.placed_at = tx.now
            request.parts, leads_to = [AppointmentPart(**times, service_id=1, person_id=3)], "/appointments/1"
            tx.session.add(request)
    page = staff.get("/cards")
    assert "Nothing is waiting" not in text_of(page)
    assert html.fromstring(page.text).xpath("//main//a[contains(., 'Ada')]/@href") == [leads_to]


def test_the_thread_keeps_its_room_on_the_narrowest_phone(app, business, staff, open_page):
    chat_id = waiting_chat(app, business, "Ada", channel="whatsapp", address="whatsapp:+15550142233")
    for reason in ("emergency", "negative_sentiment"):
        pass_on(app, chat_id, reason, "A long summary of what happened. " * 4)
    with app.transaction() as tx:
        save_draft(tx, lock_chat(tx.session, chat_id), "A long suggestion. " * 20)
    staff.post("/pause")
    staff.post("/notice", data={"notice": "Closed for repairs", "until": "2027-03-02T09:00"})
    page = open_page(staff, f"/chats/{chat_id}", NARROWEST, has_touch=True)
    assert page.locator(".scroller").bounding_box()["height"] >= 130
    for name in ("Send", "Accept", "Resolve"):
        expect(page.get_by_role("button", name=name, exact=True)).to_be_in_viewport(ratio=1)
    expect(page.locator(".handoffs .badge").first).to_have_text("Emergency")
    page.get_by_role("button", name="Edit").click()
    header, thread = (page.locator(part).bounding_box() for part in (".handoffs", ".scroller"))
    assert header["y"] + header["height"] <= thread["y"] and thread["height"] >= 130
    page.get_by_text("Paused · Notice").click()
    expect(page.get_by_role("button", name="Resume")).to_be_in_viewport()


def test_the_emergency_choices_do_not_overlap_on_a_phone(owner, open_page):
    page = open_page(owner, "/settings/emergencies", NARROWEST, has_touch=True)
    first, second, *_ = (card.bounding_box() for card in page.locator(".radios .check").all())
    assert first["y"] + first["height"] < second["y"]
