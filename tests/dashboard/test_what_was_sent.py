"""Outside WhatsApp's window, the pages and the staff's tools say what reached the customer."""

from datetime import timedelta

import pytest
from lxml import html

from bot.appointments.staff import StaffActions
from bot.staff import approvals
from bot.staff.plans.calendar import StaffCancelPlan
from bot.staff.registry import staff_host
from bot.staff.tools.outcomes import describe_approval
from tests.bot.channels.office import Office
from tests.dashboard.support import text_of
from tests.support import MONDAY

THURSDAY = MONDAY + timedelta(days=3, hours=1)
ILL = "Ana is <b>ill</b>."


@pytest.fixture
def office(app, clock, flask_app, whatsapp):
    whatsapp.point_at(flask_app).say("hello")
    clock.advance(hours=25)
    return Office(app, clock)


@pytest.fixture
def appointment(office):
    actions = StaffActions(office.app, office.business, None, tell=False)
    return actions.create(office.chat.customer.id, ["Cleaning"], THURSDAY).appointment


def approve(office, whatsapp, *, note):
    office.approve_templates(whatsapp)
    if not note:
        whatsapp.review_templates("pending", only="appointment_note")
        office.channel("whatsapp").refresh_templates()


def cancel(office, staff, appointment):
    """What the next page says."""
    staff.post(f"/appointments/{appointment.id}/cancel", data={"message": ILL, "tell": "on"})
    office.deliver()
    return text_of(staff.get(f"/appointments/{appointment.id}"))


def bubbles(office, staff):
    page = html.fromstring(staff.get(f"/chats/{office.chat.id}").text)
    return [" ".join(" ".join(bubble.itertext()).split()) for bubble in page.find_class("bubble")]


def test_the_thread_shows_the_words_that_went(office, whatsapp, staff, appointment):
    approve(office, whatsapp, note=True)
    said = cancel(office, staff, appointment)
    assert "The customer is being told" in said and "Ring" not in said
    assert ILL in whatsapp.texts()[1] and all(text in said for text in whatsapp.texts())
    assert bubbles(office, staff)[-1] == " ".join(whatsapp.texts())


def test_a_held_cancellation_tells_staff_to_ring(office, whatsapp, staff, appointment):
    said = cancel(office, staff, appointment)
    assert "has not been told. Ring them." in said and "being told" not in said
    assert "has not reached the customer" in text_of(staff.get(f"/appointments/{appointment.id}"))
    whatsapp.say("hello again")
    office.deliver()
    assert "Ring" not in text_of(staff.get(f"/appointments/{appointment.id}"))


def test_a_sentence_that_could_not_go_is_shown_as_held(office, whatsapp, staff, appointment):
    approve(office, whatsapp, note=False)
    said = cancel(office, staff, appointment)
    (went,) = whatsapp.texts()
    assert f"only this: “{went}” Ring the customer" in said and "being told" not in said
    thread = text_of(staff.get(f"/chats/{office.chat.id}"))
    assert "Held" in thread and f"Sent ahead, as a template: {went}" in thread


def test_a_superseded_notice_is_shown_as_withdrawn_and_cannot_be_sent(office, staff, appointment):
    StaffActions(office.app, office.business, None).move(appointment.id, THURSDAY + timedelta(hours=1))
    office.deliver()
    cancel(office, staff, appointment)
    thread = text_of(staff.get(f"/chats/{office.chat.id}"))
    assert (thread.count("Withdrawn"), thread.count("Try again")) == (1, 1)


@pytest.mark.parametrize("note", [True, False])
def test_a_card_s_result_says_what_went(office, whatsapp, staff, appointment, note):
    approve(office, whatsapp, note=note)
    who = (office.app, office.business, staff.user)
    card = approvals.propose(
        *who, StaffCancelPlan(appointment_id=appointment.id, message="Ana is ill."), "mcp"
    )
    result = describe_approval(office.business.settings, approvals.approve(*who, card.id), office.clock())
    office.deliver()
    assert len(whatsapp.texts()) == 1 + note and all(text in result for text in whatsapp.texts())
    assert ("staff should ring" in result) != note
    read = staff_host(*who).call("read_conversation", {"conversation_id": office.chat.id}).text
    assert all(text in read for text in whatsapp.texts()) and ("not delivered: held" in read) != note
