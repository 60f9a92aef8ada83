"""What every channel must do."""

import pytest

from tests.bot.channels.office import choices


@pytest.fixture(params=["whatsapp", "telegram"])
def phone(request):
    return request.getfixturevalue(request.param)


@pytest.mark.on_both_databases
def test_a_message_is_stored_with_its_turn_and_the_reply_reaches_the_sender(office, phone):
    phone.say("Olá! Do you open on Saturdays? 👍")
    assert [message.text for message in office.inbound] == ["Olá! Do you open on Saturdays? 👍"]
    assert office.chat.customer.name == "Sam Rivera"
    assert [job.subject for job in office.jobs("turn")] == [office.chat.id]

    assert office.reply("Yes, from 9 to 1.").status == "sent"
    assert phone.texts() == ["Yes, from 9 to 1."]


def test_tap(office, phone):
    phone.say("hi")
    office.reply("Book\n\nthis?", choices("Yes", "No"))
    phone.tap("No")
    assert office.inbound[-1].text == "No"
