"""A WhatsApp customer stays the same customer when they hide or show their number."""

from datetime import timedelta

import pytest
from sqlalchemy import select

from bot.appointments.staff import StaffActions
from bot.conversations.chats import Chat
from business.calendar.tables import Appointment
from business.customers import Customer, add_customer
from tests.support import MONDAY

NUMBER = "whatsapp:+12125550142"


def book(office, customer_id, hours):
    actions = StaffActions(office.app, office.business, None, tell=False)
    actions.create(customer_id, ["Cleaning"], MONDAY + timedelta(days=3, hours=hours))


@pytest.mark.on_both_databases
@pytest.mark.parametrize("hidden_first", [False, True])
def test_they_keep_their_chat_and_are_answered_under_their_latest_name(office, whatsapp, hidden_first):
    names = [NUMBER, whatsapp.hidden(NUMBER)][:: -1 if hidden_first else 1]
    for number, name in enumerate(names * 2):
        whatsapp.say("hello", name)
        assert office.reply(f"Reply {number}.").status == "sent"
        assert whatsapp.seen[-1].to == name
    assert len(office.rows(select(Chat))) == len(office.rows(select(Customer))) == 1
    assert office.chat.address.phone == "+12125550142"


def test_their_stop_and_their_quotes_follow_them(office, whatsapp):
    whatsapp.say("hello", NUMBER)
    receipt = office.reply("Booked.")
    whatsapp.say("STOP", NUMBER, OptOutType="STOP")
    whatsapp.quote(whatsapp.seen[0].id, "move this one", whatsapp.hidden(NUMBER))
    assert office.inbound[-1].details == {"quotes": receipt.id} and office.chat.address.opted_out_at


def test_a_customer_from_before_ids_were_kept_gets_theirs_when_they_next_write(office, whatsapp):
    form = whatsapp.inbound("hello", NUMBER)
    del form["ExternalUserId"]
    whatsapp.post(form)
    whatsapp.say("hello", NUMBER)
    whatsapp.say("hello", whatsapp.hidden(NUMBER))
    assert len(office.rows(select(Chat))) == 1


def test_a_message_that_the_webhook_missed_reaches_the_same_chat(office, whatsapp, clock):
    office.channel("whatsapp").connect()
    whatsapp.say("hello", NUMBER)
    whatsapp.inbound("missed", whatsapp.hidden(NUMBER))
    clock.advance(minutes=1)
    office.channel("whatsapp").catch_up()
    assert [each.chat_id for each in office.inbound] == [office.chat.id] * 2


@pytest.mark.on_both_databases
def test_showing_a_number_that_is_on_file_brings_both_records_together(office, whatsapp, clock):
    with office.app.transaction() as tx:
        on_file = add_customer(tx.session, office.business, "Rita Lobo", "212 555 0142", tx.now).id
    book(office, on_file, 0)
    whatsapp.say("hello", whatsapp.hidden(NUMBER))
    book(office, office.chat.customer.id, 1)
    whatsapp.say("When am I booked?", NUMBER)

    assert [each.customer_id for each in office.rows(select(Appointment))] == [on_file] * 2
    assert (office.chat.customer.name, len(office.rows(select(Chat)))) == ("Rita Lobo", 1)
    assert [each.text for each in office.messages("internal")] == ["number_shown"]
    assert office.reply("Thursday.").status == "sent" and whatsapp.texts(NUMBER) == ["Thursday."]


def test_a_number_s_new_holder_is_not_joined_to_its_last(office, whatsapp, clock):
    whatsapp.say("hello", NUMBER)
    clock.advance(days=200)
    whatsapp.say("hello", "whatsapp:US.777")
    whatsapp.say("hello again", NUMBER, ExternalUserId="US.777")
    first, second, third = (each.chat_id for each in office.inbound)
    assert first != second == third and len(office.rows(select(Customer))) == 2
