"""The page of a real turn."""

import pytest
from lxml import html
from sqlalchemy import delete

from bot.agent.trace import Step, TurnRecord
from tests.chatting import INSURANCE, PARKING, Customer, open_clinic
from tests.dashboard.support import PHONE, text_of
from tests.standins.model import bad_call, call, calls, fail, say

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def business(app):
    return open_clinic(app)


@pytest.fixture
def customer(worker, business, model):
    model.script(
        fail(500),
        calls(call("search_knowledge", query=f"parking {MARKUP}"), call(MARKUP), bad_call("hand_off", [1])),
        say(f"Parking costs $12 an hour. {MARKUP}"),
        say("Yes, parking is free behind the building."),
        say(INSURANCE),
        say("You're welcome!"),
    )
    customer = Customer(worker, business)
    customer.say(f"can I park there? {MARKUP}", "do you accept insurance?", "thanks")
    return customer


def test_the_page_is_one_click_from_the_reply_and_shows_every_step(customer, staff, model):
    turn = customer.rows(TurnRecord)[0]
    path = f"/turns/{turn.id}"
    assert f'href="{path}"' in staff.get(f"/chats/{customer.chat_id}").text
    response = staff.get(path)
    page, text = html.fromstring(response.text), text_of(response)
    assert page.xpath("//span[@class='what']//b/text()") == [
        *(
            "Triage",
            "Knowledge search",
            "Model call",
            "Model call",
            "Tool",
            "Knowledge search",
            "Tool",
            "Tool",
        ),
        *("Model call", "Fact check", "Model call", "Model call", "Fact check"),
    ]
    for shown in ("Mood Calm", "Ended in an error", "Call refused"):
        assert shown in text
    for shown in ("Reply blocked", "“$12”", "could not be read", PARKING, turn.trace_id):
        assert shown in text
    assert "Price unknown" not in text and MARKUP in text and not page.xpath("//img[@src='x']")
    assert page.xpath("//li[.//span='To verify the reply']//div[@class='line written']/small/text()") == [
        "Verifier"
    ]

    sent, paragraphs = model.requests[-3], page.xpath("//p[@class='typed']/text()")
    blocks = [*sent["system"], *(block for message in sent["messages"] for block in message["content"])]
    assert {block["text"] for block in blocks if block["type"] == "text"} <= set(paragraphs)
    thanked = text_of(staff.get(f"/turns/{customer.rows(TurnRecord)[1].id}"))
    assert "Answered the question" in thanked and "Said thanks" in thanked
    for language, words in (("pt", "Resposta barrada"), ("es", "Respuesta bloqueada")):
        assert words in text_of(staff.get(path, headers={"Accept-Language": language}))


def test_a_turn_that_has_outlived_its_steps_says_so(customer, staff, app):
    with app.transaction() as tx:
        tx.session.execute(delete(Step))
    text = text_of(staff.get(f"/turns/{customer.rows(TurnRecord)[0].id}"))
    assert "no longer kept" in text and "Cost $0.0" in text and "Model calls" not in text


def test_with_everything_open_it_fits_a_phone(customer, staff, open_page):
    page = open_page(staff, f"/turns/{customer.rows(TurnRecord)[0].id}", PHONE)
    page.eval_on_selector_all(".step details", "all => all.forEach(one => one.open = true)")
    too_wide = "all => all.filter(one => one.scrollWidth > one.clientWidth).length"
    assert page.eval_on_selector_all("html, .page, .card", too_wide) == 0
