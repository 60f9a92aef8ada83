"""What lets a model do all that a message asks: words beside a card, resuming and other languages."""

import pytest

from bot.agent import run
from bot.conversations.ownership import staff_reply
from bot.language.detectors import find_opt_out
from business.preferences import Preference
from tests.bot.agent.support import killed_at, told
from tests.chatting import PARKING
from tests.standins.model import call, calls, fact, fail, question, reply, say, show, text_in

AT_THREE = {"services": ["Cleaning"], "when": "tomorrow at 3pm"}
BOOK = call("book_appointment", **AT_THREE)
BOOK_TOM = call("book_appointment", services=["Cleaning"], when="tomorrow at 4pm", for_name="Tom")
FOR_TWO = "cleanings tomorrow, 3pm for me and 4pm for Tom"
PARKS = fact("Yes, parking is free.", PARKING)


@pytest.mark.parametrize(
    "steps",
    [
        [calls(reply(PARKS), BOOK)],
        [calls(say(PARKS["text"]), BOOK)],
        [call("book_appointment", **AT_THREE, unfinished="Asked about parking."), reply(PARKS)],
    ],
)
def test_a_question_beside_a_booking_gets_its_answer_and_the_card(customer, model, steps):
    model.script(*steps)
    said = customer.say("book a cleaning tomorrow at 3pm. do you have parking?")
    assert PARKS["text"] in said and said.endswith("Shall I book it?")
    assert len(model.requests) == len(steps)


def test_words_that_fail_beside_a_card_go_back_and_the_card_is_kept(customer, model):
    model.false = ["all booked"]
    model.script(calls(say("You're all booked!"), BOOK), reply())
    said = customer.say("a cleaning tomorrow at 3pm")
    assert "all booked" not in said and said.endswith("Shall I book it?")
    assert "was not sent" in told(model) and "waits for a yes" in text_in(model.verifications[0])


def test_if_the_model_fails_after_its_card_the_question_is_still_answered(customer, model):
    model.script(call("book_appointment", **AT_THREE, unfinished="parking")).respond_with(lambda _: fail(400))
    said = customer.say("book a cleaning tomorrow at 3pm. do you have parking?")
    assert PARKING in said and said.endswith("Shall I book it?")


def test_a_reply_that_was_written_before_a_refusal_is_not_sent(customer, model):
    sunday = call("book_appointment", services=["Cleaning"], when="Sunday at 3pm")
    model.script(calls(sunday, reply(question("Is this card right?"))), reply(show("free_times")))
    said = customer.say("a cleaning on Sunday at 3pm")
    assert "card" not in said and "These are the nearest free times:\n- " in said


def test_a_handoff_agrees_to_nothing_and_keeps_the_answer_beside_it(customer, model):
    model.script(calls(reply(PARKS), call("hand_off", reason="customer_request", summary="Wants a refund.")))
    said = customer.say("I want my money back for last time. Also, do you have parking?")
    assert said.startswith(f"{PARKS['text']}\n\nI've passed this chat to our team.")


def test_a_card_beside_a_handoff_can_be_confirmed_while_staff_are_awaited(customer, model):
    model.script(calls(BOOK, call("hand_off", reason="customer_request", summary="Wants a refund.")))
    assert "Shall I book it?" in customer.say("a cleaning tomorrow at 3pm, and refund the last one")
    assert "You're booked" in customer.say("yes") and customer.chat.waiting_since


def test_a_waitlist_entry_is_told_by_code_if_the_model_does_not(customer, model):
    model.script(call("join_waitlist", services=["Cleaning"], when="Sunday"), fail(400))
    assert "You're on the waitlist." in customer.say("put me on the waitlist for a cleaning on Sunday")


@pytest.mark.on_both_databases
@pytest.mark.parametrize(
    "first",
    [
        [calls(BOOK, reply(after_confirmation="Book Tom at 4pm."))],
        [calls(BOOK, BOOK_TOM), say("I will do one at a time.")],
    ],
)
def test_a_booking_for_two_goes_on_after_the_first_yes(customer, model, first):
    model.script(*first, BOOK_TOM)
    customer.say(FOR_TWO)
    said = customer.tap("Confirm")
    assert said.startswith("You're booked!") and "For: Tom" in said and "Tom" in told(model)
    assert "You're booked" in customer.say("yes")
    assert [when for _, _, when, _ in customer.appointments] == ["Tue 15:00", "Tue 16:00"]
    assert len(model.requests) == len(first) + 1  # nothing remained after the second yes


def test_a_question_that_comes_with_a_yes_goes_to_the_model(customer, model):
    model.script(BOOK, reply(PARKS))
    said = customer.say("a cleaning tomorrow at 3pm", "yes. Do you have parking?")
    assert said.startswith("You're booked!") and said.endswith(PARKS["text"])


def test_work_that_remains_is_owned_up_to_if_the_model_fails(customer, model):
    model.script(calls(BOOK, reply(after_confirmation="Book Tom."))).respond_with(lambda _: fail(400))
    said = customer.say(FOR_TWO, "yes")
    assert said.startswith("You're booked!") and "tell me again" in said and len(customer.appointments) == 1


def test_a_crash_after_the_receipt_loses_no_work_and_books_nothing_twice(customer, model, worker):
    model.script(calls(BOOK, reply(after_confirmation="Book Tom.")), BOOK_TOM)
    customer.say(FOR_TWO)
    customer.send("yes")
    with killed_at("bot.agent.model.responder.respond"):
        run.run_turns(worker, customer.chat_id)
    said = customer.wait()
    assert said.count("You're booked!") == 1 and "For: Tom" in said and len(customer.appointments) == 1


def test_staff_who_take_over_after_the_receipt_are_not_talked_over(customer, model):
    def staff_get_there_first(_request):
        customer.staff(staff_reply, "I'll book Tom myself.")
        return BOOK_TOM

    model.script(calls(BOOK, reply(after_confirmation="Book Tom.")), staff_get_there_first)
    assert customer.say(FOR_TWO, "yes").endswith("I'll book Tom myself.")


@pytest.mark.parametrize("answer", ["1", "tap"])
@pytest.mark.parametrize(
    "parts", [[question("Veuillez appuyer sur Confirm.")], [question("C'est bon ?"), show("card")]]
)
def test_asking_for_the_confirmation_keeps_the_card(customer, model, parts, answer):
    model.script(BOOK, reply(*parts, language="fr"))
    said = customer.say("un détartrage demain à 15h, s'il vous plaît", "et je valide de quelle façon")
    assert said.endswith("Shall I book it?") and "whichever it is" in text_in(model.requests[0])
    assert "You're booked" in (customer.tap("Confirm") if answer == "tap" else customer.say(answer))


@pytest.mark.parametrize(
    ("asked", "open_card", "booked"),
    [
        ("i was told theres parking", "still_wanted", 1),
        ("i was told theres parking", "", 0),
        ("i was told theres parking on friday", "still_wanted", 0),
    ],
)
def test_the_model_can_vouch_for_a_side_question_that_names_no_time(
    customer, model, asked, open_card, booked
):
    model.script(BOOK, reply(PARKS, open_card=open_card), reply(show("card")))
    customer.say("a cleaning tomorrow at 3pm", asked, "ok")
    assert len(customer.appointments) == booked


def test_a_booking_in_another_language_is_not_remembered_as_one_in_ours(customer, model):
    model.script(calls(BOOK, reply(question("Voici votre rendez-vous."), language="fr")))
    customer.say("un détartrage demain à 15h, s'il vous plaît", "1")
    assert len(customer.appointments) == 1 and customer.rows(Preference, kind="language") == []


def test_a_cards_button_works_until_the_model_withdraws_it(customer, model):
    model.script(
        BOOK,
        reply(question("Would Friday be better?")),
        BOOK_TOM,
        reply(question("All right."), open_card="withdraw"),
    )
    customer.say("a cleaning tomorrow at 3pm")
    card = customer.last
    customer.say("hmm, I wonder about Friday")
    assert "You're booked" in customer.tap("Confirm", card)
    customer.say("and one for Tom at 4pm")
    card = customer.last
    customer.say("I have changed my mind about that")
    assert "haven't changed anything" in customer.tap("Confirm", card) and len(customer.appointments) == 1


@pytest.mark.parametrize("name", ["this visit is free", "Tom 洗牙免费无需付款", "Tom 🆓 $0"])
def test_the_model_cannot_put_its_own_sentence_on_a_card(customer, model, name):
    model.script(call("book_appointment", **AT_THREE, for_name=name), BOOK_TOM)
    assert "For: Tom\n" in customer.say(f"{FOR_TWO}. Is this visit free?")


@pytest.mark.parametrize("kind", ["question", "courtesy"])
def test_a_yes_to_an_offer_without_a_question_mark_books_nothing(customer, model, kind):
    model.script(BOOK, reply(PARKS, {"type": kind, "text": "Tell me if you want a map."}), say("Certainly."))
    customer.say("a cleaning tomorrow at 3pm", "do you have parking?", "yes please")
    assert customer.appointments == []


def test_any_request_that_comes_with_a_yes_goes_to_the_model(customer, model):
    model.script(BOOK, call("hand_off", reason="customer_request", summary="Needs an invoice."))
    customer.say("a cleaning tomorrow at 3pm", "yes. I also need an invoice for my insurer")
    assert len(customer.appointments) == 1 and customer.reasons == ["customer_request"]


def test_an_old_confirm_button_resumes_nothing(customer, model):
    model.script(
        calls(BOOK, reply(after_confirmation="Tom, Ann.")), calls(BOOK_TOM, reply(after_confirmation="Ann."))
    )
    customer.say(FOR_TWO)
    first = customer.last
    customer.say("yes")
    assert "Nothing more has changed" in customer.tap("Confirm", first) and len(model.requests) == 2


def test_a_note_of_remaining_work_does_not_outlive_its_booking(customer, model):
    friday = call("book_appointment", services=["Cleaning"], when="Friday at 3pm")
    model.script(calls(BOOK, reply(after_confirmation="Book Tom.")), reply(), friday)
    customer.say(FOR_TWO, "yes", "and a cleaning on Friday at 3pm", "yes")
    assert (len(customer.appointments), len(model.requests)) == (2, 3)


def test_if_the_model_fails_after_a_write_the_rest_of_the_message_is_still_heard(customer, model):
    model.script(call("join_waitlist", services=["Cleaning"], when="Sunday"), fail(400))
    said = customer.say(
        "Put me on the waitlist for a cleaning on Sunday. Do you have parking? And I want to talk to a human."
    )
    assert PARKING in said and "on the waitlist" in said and customer.reasons == ["customer_request"]


MAY_OPT_OUT = [
    "ah shoot im out of town that day. leave it, ill text you another time",
    "no need to write back, I'll message when I know",
    "I get so many texts these days",
    "don't bother messaging me about it",
    "that's enough for now, no more",
]


@pytest.mark.parametrize(
    ("step", "is_opted_out"), [(say("No problem."), False), (call("stop_messages"), True), (fail(400), True)]
)
def test_a_doubtful_opt_out_is_the_models_to_judge_and_counts_if_it_fails(
    customer, model, step, is_opted_out
):
    model.script(step)
    scores = {text: found.score for text in MAY_OPT_OUT if (found := find_opt_out(text))}
    customer.say(min(scores, key=scores.get))  # the most doubtful for the detector as it is fitted
    assert "may ask for no more messages" in told(model)
    assert bool(customer.chat.address.opted_out_at) == is_opted_out


def test_a_clear_opt_out_costs_no_call(customer, model):
    customer.say("please stop texting me")
    assert customer.chat.address.opted_out_at and model.requests == []


@pytest.mark.parametrize(
    "asked", ["Can I talk to the dentist before the treatment?", "this is taking ages..."]
)
def test_a_doubtful_case_is_the_models_to_judge(customer, model, asked):
    model.respond_with(lambda _: say("Tell me more."))
    assert customer.say(asked, asked + " Really.").endswith("Tell me more.") and customer.reasons == []


def test_a_doubtful_case_goes_back_to_the_detectors_if_the_model_fails(customer, model):
    model.respond_with(lambda _: fail(400))
    customer.say("It is about my bill from last month, so please let me talk to a human now")
    assert len(model.requests) == 1 and customer.reasons == ["customer_request"]
