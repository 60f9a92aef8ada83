import threading
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO

import pytest
from lxml import html

from bot.channels.sending import deliver
from bot.conversations.chats import lock_chat
from bot.conversations.drafts import AWAITING_APPROVAL, find_draft, save_draft
from bot.conversations.messages import Choice, history, unanswered
from bot.conversations.receive import IncomingFile
from bot.dashboard import live
from bot.handlers import NOTICE_RULES
from business.businesses import Business
from business.saved_replies import SavedReply
from tests.dashboard.chats import (
    PARKING,
    assistant_says,
    customer_says,
    pass_on,
    sent_to,
    stored_chat,
    waiting_chat,
)
from tests.dashboard.support import SCRIPT, add_login, signed_in_client, text_of
from tests.standins.telegram import TelegramStandin
from tests.support import add_business


def listed(client, **query):
    page = html.fromstring(client.get("/", query_string=query).text)
    return [
        name.text_content()
        for name in page.xpath("//a[contains(@class, 'chat')]/*[contains(@class, 'name')]")
    ]


def act(client, chat_id, action, **form):
    """The refusal, or nothing if it worked."""
    response = client.post(f"/chats/{chat_id}/{action}", data=form, headers=SCRIPT)
    return "" if response.status_code == 204 else response.json["error"]


def put_draft(app, chat_id, text, **columns):
    with app.transaction() as tx:
        save_draft(tx, lock_chat(tx.session, chat_id), text, **columns)
    return tx.now.isoformat()


def texts_sent(app, chat_id):
    return [message.text for message in sent_to(app, chat_id)]


@pytest.mark.on_both_databases
def test_the_queue_is_ordered_and_filtered(app, business, owner, staff, clock):
    ids = {}
    for name, reason, channel in [
        ("Answered", "customer_request", "web"),
        ("Longest", "answer_not_found", "telegram"),
        ("Recent", "customer_request", "email"),
        ("Urgent", "emergency", "whatsapp"),
        ("Done", "customer_request", "web"),
    ]:
        ids[name] = waiting_chat(app, business, name, reason=reason, channel=channel)
        clock.advance(minutes=1)
    act(staff, ids["Answered"], "reply", text="Hello")
    act(owner, ids["Done"], "resolve")
    clock.advance(minutes=1)
    customer_says(app, business, "Happy", "thanks")

    assert listed(staff) == ["Urgent", "Longest", "Recent", "Answered"]
    assert (
        listed(staff, state="needs_reply") == listed(staff, owner="none") == ["Urgent", "Longest", "Recent"]
    )
    assert listed(staff, view="mine") == listed(owner, owner=staff.user.id) == ["Answered"]
    assert listed(owner, view="mine") == []
    assert listed(staff, reason="answer_not_found") == listed(staff, channel="telegram") == ["Longest"]
    assert listed(staff, state="resolved") == ["Done"]
    assert listed(staff, view="all")[0] == "Happy"
    assert listed(staff, state="?", owner="9" * 30, page="-1", view="?") == listed(staff)


@pytest.mark.on_both_databases
def test_search_ignores_case_and_accents_and_takes_symbols_literally(app, business, staff):
    customer_says(app, business, "João Ávila", "Quero uma avaliação", "whatsapp", "whatsapp:+15550142233")
    customer_says(app, business, "Иван", r"is it 100% [sure]? a*b ^_^ c\d (x-y)")
    for query in ("joao", "ÁVILA", "avaliacao", "(555) 014-2233"):
        assert listed(staff, q=query) == ["João Ávila"], query
    for query in ("иван", "%", "[sure]?", "*", "^_^", "\\", "(x-y)", "]"):
        assert listed(staff, q=query) == ["Иван"], query
    assert listed(staff, q="a.b") == listed(staff, q="' or 1=1 --") == listed(staff, q="\0zzz") == []


def test_pages_hold_every_chat_once(app, business, staff, monkeypatch):
    monkeypatch.setattr("bot.dashboard.inbox.queue.PAGE_SIZE", 4)
    for number in range(7):
        waiting_chat(app, business, f"Customer {number}")
    assert sorted(listed(staff) + listed(staff, page=2)) == [f"Customer {number}" for number in range(7)]
    assert 'rel="next"' in staff.get("/").text
    assert 'rel="next"' not in staff.get("/?page=2").text


def test_a_long_thread_starts_at_its_end(app, business, staff, monkeypatch):
    monkeypatch.setattr("bot.dashboard.inbox.thread.MESSAGES_A_PAGE", 5)
    chat_id = customer_says(app, business, "Ada", "the very first")
    for number in range(5):
        assistant_says(app, chat_id, f"Answer {number}")
    assert "the very first" not in staff.get(f"/chats/{chat_id}").text
    assert "the very first" in staff.get(f"/chats/{chat_id}?depth=2").text


def test_needs_reply_clears_on_replying_and_not_on_opening_claiming_or_a_note(app, business, staff):
    chat_id = waiting_chat(app, business, "Ada")
    staff.get(f"/chats/{chat_id}")
    act(staff, chat_id, "claim")
    act(staff, chat_id, "note", text="I know her")
    assert (staff.get("/live").json["waiting"], texts_sent(app, chat_id)) == (1, [])
    act(staff, chat_id, "reply", text=" Hello\r\nAda ")
    assert (staff.get("/live").json["waiting"], texts_sent(app, chat_id)) == (0, ["Hello\nAda"])


@pytest.mark.on_both_databases
@pytest.mark.parametrize("action", ["claim", "reply"])
def test_of_several_people_at_the_same_moment_one_gets_the_chat(flask_app, app, business, action):
    clients = [signed_in_client(flask_app, add_login(app, business, f"{n}@example.com")) for n in range(4)]
    together = threading.Barrier(len(clients))

    def attempt(client, chat_id):
        together.wait()
        return act(client, chat_id, action, text="Hello")

    for chat_id in (waiting_chat(app, business, f"Customer {n}") for n in range(3)):
        with ThreadPoolExecutor(len(clients)) as pool:
            refusals = list(pool.map(attempt, clients, [chat_id] * len(clients)))
        winner = clients[refusals.index("")].user
        assert sorted(refusals) == ["", *[f"{winner.email} has already taken this chat."] * 3]
        assert stored_chat(app, chat_id).owner_id == winner.id
        assert len(sent_to(app, chat_id)) == (action == "reply")


def test_a_colleague_who_saw_the_owner_may_step_in(app, business, owner, staff):
    chat_id = waiting_chat(app, business, "Ada")
    act(owner, chat_id, "assign", user=staff.user.id)
    assert "Sam Staff has this chat" in text_of(owner.get(f"/chats/{chat_id}"))
    assert "already taken" in act(owner, chat_id, "resolve")
    assert act(owner, chat_id, "reply", text="Hello", seen_owner=staff.user.id) == ""
    assert stored_chat(app, chat_id).owner_id == staff.user.id


def test_a_chat_cannot_be_assigned_outside_the_team(app, business, owner, staff):
    chat_id = waiting_chat(app, business, "Ada")
    stranger = add_login(app, add_business(app, slug="other"), "stranger@example.com")
    owner.post(f"/team/{staff.user.id}/remove")
    assert act(owner, chat_id, "assign", user=stranger.id)
    assert "no longer on the team" in act(owner, chat_id, "assign", user=staff.user.id)
    assert stored_chat(app, chat_id).owner_id is None


def test_resolving_does_not_bury_a_message_that_has_just_come(app, business, staff, clock):
    chat_id, seen = waiting_chat(app, business, "Ada"), clock().isoformat()
    clock.advance(seconds=2)
    customer_says(app, business, "Ada", "one more thing")
    assert "just written again" in act(staff, chat_id, "resolve", seen_inbound=seen)
    assert act(staff, chat_id, "resolve", seen_inbound=clock().isoformat()) == ""


def test_a_repeated_request_sends_one_reply_and_a_bad_one_none(app, business, staff):
    chat_id = waiting_chat(app, business, "Ada")
    assert "Write something" in act(staff, chat_id, "reply", text=" ")
    assert "too long" in act(staff, chat_id, "reply", text="x" * 10_001)
    assert "empty" in act(staff, chat_id, "reply", text="Here", files=(BytesIO(), "empty.pdf"))
    assert stored_chat(app, chat_id).state == "waiting"
    for key in ("first", "first", "second"):
        act(staff, chat_id, "reply", text="Hello", form_key=key)
    assert texts_sent(app, chat_id) == ["Hello", "Hello"]


def test_a_failure_is_explained_and_can_be_tried_again(flask_app, app, business, staff, environment, clock):
    with TelegramStandin(clock) as telegram:
        environment.update(telegram.environment)
        telegram.point_at(flask_app).say("hello")
        telegram.blocked.add(str(telegram.customer))
        act(staff, 1, "reply", text="Your results", files=(BytesIO(b"%PDF-1.4"), "results.pdf"))
        deliver(app, 1, NOTICE_RULES)
        assert "O cliente bloqueou o bot ou saiu" in text_of(
            staff.get("/chats/1", headers={"Accept-Language": "pt"})
        )
        assert listed(staff, reason="delivery_failed", state="needs_reply") == ["Sam Rivera"]

        telegram.blocked.clear()
        assert act(staff, 1, f"messages/{sent_to(app, 1)[0].id}/retry") == ""
        deliver(app, 1, NOTICE_RULES)
        assert (bool(telegram.inbox()[0].files), telegram.texts()[-1]) == (True, "Your results")
    assert listed(staff, reason="delivery_failed") == listed(staff, state="needs_reply") == []


def test_whatsapps_window_is_counted_down(app, business, staff, clock):
    chat_id = waiting_chat(app, business, "Ada", channel="whatsapp")
    clock.advance(hours=23, minutes=20)
    assert "closes in 40 min" in text_of(staff.get(f"/chats/{chat_id}"))
    clock.advance(hours=1)
    assert "window has closed" in text_of(staff.get(f"/chats/{chat_id}"))


def test_a_customers_file_can_never_run_as_a_page(app, business, staff):
    harmless, others = (
        ("image/png", "audio/ogg"),
        ("text/html", "image/svg+xml", "audio/x+xml", "application/pdf"),
    )
    for number, declared in enumerate(harmless + others, 1):
        file = IncomingFile(declared, 'résumé".html', data=b"<script>alert(1)</script>")
        customer_says(app, business, "Ada", "", kind="media", files=[file])
        served, way = (
            (declared, "inline") if declared in harmless else ("application/octet-stream", "attachment")
        )
        response = staff.get(f"/files/{number}")
        assert (response.mimetype, response.data) == (served, file.data), declared
        assert response.headers["Content-Disposition"].startswith(way), declared
        assert response.headers["X-Content-Type-Options"] == "nosniff", declared
        assert response.headers["Content-Security-Policy"].startswith("sandbox;"), declared


def test_a_draft_goes_only_when_accepted_and_only_as_it_was_seen(app, business, staff, clock):
    chat_id = waiting_chat(app, business, "Ada")
    act(staff, chat_id, "draft")
    assert app.queue.jobs[-1].name == "suggest_reply"
    old = put_draft(app, chat_id, "An older draft")
    clock.advance(seconds=1)
    seen = put_draft(app, chat_id, PARKING["text"], sources=[PARKING])
    assert "faq.csv" in text_of(staff.get(f"/chats/{chat_id}"))
    assert "replaced" in act(staff, chat_id, "draft/send", seen_draft=old)
    assert texts_sent(app, chat_id) == []
    assert [bool(act(staff, chat_id, "draft/send", seen_draft=seen)) for _ in range(2)] == [False, True]
    assert [(each.text, each.sources) for each in sent_to(app, chat_id)] == [(PARKING["text"], [PARKING])]


@pytest.mark.parametrize("action", ["draft/discard", "reply", "resolve", "hand-back"])
def test_a_draft_does_not_outlive_its_moment(app, business, staff, action):
    chat_id = waiting_chat(app, business, "Ada")
    put_draft(app, chat_id, "The draft")
    act(staff, chat_id, action, text="My own words")
    with app.read() as session:
        assert find_draft(session, chat_id) is None
    assert "The draft" not in texts_sent(app, chat_id)


def test_in_drafts_mode_an_edited_draft_leaves_the_chat_with_the_assistant(app, staff):
    business = add_business(app, assistant={"mode": "drafts"})
    chat_id = pass_on(app, customer_says(app, business, "Ada", "book me"), "approval", **AWAITING_APPROVAL)
    seen = put_draft(app, chat_id, "At 3?", choices=[Choice("Yes", "confirm")])
    act(staff, chat_id, "reply", text="At 4?", edited_draft=seen)
    assert [(each.text, each.choices) for each in sent_to(app, chat_id)] == [("At 4?", [])]
    assert stored_chat(app, chat_id).state == "assistant"


@pytest.mark.on_both_databases
def test_resuming_returns_only_the_chats_that_the_pause_alone_sent_to_staff(app, business, staff):
    staff.post("/pause")
    assert "Every message goes to staff" in text_of(staff.get("/account"))
    untouched, claimed, angry = (waiting_chat(app, business, name, reason="paused") for name in "ABC")
    with app.transaction() as tx:
        for chat_id in (untouched, claimed, angry):  # as a turn marks what it leaves for staff
            history(tx.session, chat_id, 1)[0].details = {"left": True}
    act(staff, claimed, "claim")
    pass_on(app, angry, "negative_sentiment")
    staff.post("/resume")
    assert [stored_chat(app, each).state for each in (untouched, claimed, angry)] == [
        "assistant",
        "staff",
        "waiting",
    ]
    with app.read() as session:
        assert [len(unanswered(session, each)) for each in (untouched, claimed, angry)] == [1, 0, 0]
    assert "Every message goes to staff" not in text_of(staff.get("/account"))


def test_a_notice_lasts_until_a_time_in_the_businesss_zone(app, business, staff, clock):
    for until in ("", "soon", "2027-03-01T08:00", "9999-12-31T23:59", "0001-01-01T00:00"):
        response = staff.post("/notice", data={"notice": "Burst pipe", "until": until}, follow_redirects=True)
        assert "Choose when the notice ends" in text_of(response)
    staff.post("/notice", data={"notice": "Burst pipe", "until": "2027-03-01T12:00"})
    clock.advance(hours=2, minutes=59)
    with app.read() as session:
        assert session.get_one(Business, business.id).notice_at(clock()) == "Burst pipe"
    assert "Burst pipe" in text_of(staff.get("/account"))
    clock.advance(minutes=1)
    assert "Burst pipe" not in text_of(staff.get("/account"))


def test_a_poll_draws_only_what_changed(app, business, staff, clock):
    chat_id = waiting_chat(app, business, "Ada")
    stamps = {}

    def changed():
        regions = staff.get(f"/live/chats/{chat_id}", query_string=stamps).json["regions"]
        stamps.update({name: region["stamp"] for name, region in regions.items()})
        clock.advance(seconds=1)
        return set(regions)

    assert {"thread", "chats", "banners"} <= changed()
    customer_says(app, business, "Bo", "the assistant has this one")
    assert changed() == set()
    waiting_chat(app, business, "Cy")
    assert changed() == {"chats", "tabs"}
    customer_says(app, business, "Ada", "hello?")
    assert "thread" in changed()


def test_the_sound_is_for_new_calls_and_not_for_ones_own_doing(app, business, owner, staff, clock):
    chat_id = waiting_chat(app, business, "Ada")
    first = staff.get("/live").json["called"]
    clock.advance(seconds=5)
    act(staff, chat_id, "claim")
    assert staff.get("/live").json["called"] == first
    act(staff, chat_id, "reply", text="Hello")
    customer_says(app, business, "Ada", "and another thing")
    assert staff.get("/live").json["called"] > first
    assert owner.get("/live").json["called"] == 0


def test_saved_replies_are_shared_edited_and_deleted(app, business, owner, staff):
    chat_id = waiting_chat(app, business, "Ada Byron")
    assert "kept text" in text_of(staff.post("/replies", data={"title": "", "text": "kept text"}))
    staff.post("/replies", data={"title": "Hello", "text": "Hi"})
    owner.post("/replies/1", data={"title": "Hello", "text": "Hi {customer}, {me} here. {other}"})
    assert "Hi Ada, Sam here. {other}" in text_of(staff.get(f"/chats/{chat_id}"))
    staff.post("/replies/1/delete")
    assert "No saved replies yet" in text_of(owner.get("/replies"))


def test_a_saved_reply_closes_the_gap_of_an_unknown_name():
    assert SavedReply(text="Hi {customer}! Thanks, {customer}.").filled(customer="", me="") == "Hi! Thanks."


def test_the_try_it_page_suggests_the_businesss_own_services(app, staff):
    add_business(app, services=[{"name": "Haircut", "minutes": 30, "price": "25"}], staff=[])
    assert "I'd like to book Haircut" in text_of(staff.get("/try"))
    add_business(app, services=[], staff=[])
    assert "like to book" not in text_of(staff.get("/try"))


def test_each_person_tries_it_as_their_own_customer(owner, staff):
    staff.post("/try/say", data={"text": "my own test"})
    assert "my own test" in staff.get("/live/try").json["regions"]["phone"]["html"]
    assert "my own test" not in owner.get("/live/try").json["regions"]["phone"]["html"]


def test_a_poll_that_finds_another_drawing_catches_up_next_time(app, business, staff):
    waiting_chat(app, business, "Ada")
    with live._drawing:
        news = staff.get("/live/inbox").json
    assert (news["waiting"], news["regions"]) == (1, {})
    assert "Ada" in staff.get("/live/inbox").json["regions"]["chats"]["html"]


def test_a_providers_reason_is_neither_markup_nor_a_format(app, business, staff):
    chat_id, reason = customer_says(app, business, "Ada", "Hi"), "552 <ada@example.com>: 100% full"
    assistant_says(app, chat_id, "Hello", failure_reason=reason)
    assert reason in text_of(staff.get(f"/chats/{chat_id}"))


def test_a_chat_handed_back_unanswered_says_why_it_stays_and_is_not_handed_back_twice(app, business, staff):
    chat_id = waiting_chat(app, business, "Ada")
    for _ in range(2):
        act(staff, chat_id, "hand-back")
    said = text_of(staff.get(f"/chats/{chat_id}"))
    assert "stays in the queue" in said and said.count("handed this back") == 1
    assert "/hand-back" not in staff.get(f"/chats/{chat_id}").text
