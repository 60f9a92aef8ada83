import pytest


@pytest.fixture(params=["whatsapp", "telegram"])
def phone(request, office):
    return request.getfixturevalue(request.param)


@pytest.mark.on_both_databases
def test_a_reply_names_the_message_of_ours_that_it_quotes(office, phone):
    phone.say("hello")
    receipt = office.reply("Booked for Tuesday. " * 300)
    office.reply("Booked for Friday.")
    phone.quote(phone.inbox()[1].id, "move this one")  # a later piece of the long one
    assert (office.inbound[-1].text, office.inbound[-1].details) == ("move this one", {"quotes": receipt.id})


@pytest.mark.on_both_databases
def test_a_reply_names_the_customer_s_own_earlier_message(office, phone):
    phone.say("Is there parking?")
    phone.say("hello")
    question = office.inbound[0]
    phone.quote(question.inbound_key.rpartition(":")[2], "?")
    assert office.inbound[-1].details == {"quotes": question.id}


def test_a_quote_from_another_chat_or_of_nothing_stored_is_an_ordinary_message(office, phone):
    phone.say("hello")
    office.reply("Booked for Tuesday.")
    other = str(phone.customer)[:-1] + "7"
    for quoted in (phone.inbox()[0].id, office.inbound[0].inbound_key.rpartition(":")[2], "999"):
        phone.quote(quoted, "move this one", other)
    assert [(each.text, each.details) for each in office.inbound[1:]] == [("move this one", {})] * 3
