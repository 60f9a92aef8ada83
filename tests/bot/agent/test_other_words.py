"""Customers who use none of the owner's words, at a garage, with no model. It is Monday 1 March 2027."""

import pytest

from business.calendar.tables import Appointment
from tests.bot.agent.support import standing
from tests.chatting import Customer, open_clinic

FAQ = """id,question,answer
steps,Is the workshop accessible?,There is a ramp at the side door.
loan,Do you have a courtesy car?,We lend one for $15 a day.
pay,Which payments do you take?,Cash and cards.
pets,Are dogs allowed?,They are welcome in the waiting room.
policy,What is your cancellation policy?,A missed appointment costs $35.
"""
PRICES = {
    "Interim service": 120,
    "Full service": 210,
    "Wheel alignment": 45,
    "Brake repair": 90,
    "Air con regas": 70,
}


def business(worker, prices, faq=FAQ, name="Hill Road Motors"):
    services = [{"name": one, "minutes": 30, "price": str(price)} for one, price in prices.items()]
    return Customer(
        worker, open_clinic(worker.app, faq, name=name, services=services, staff=[{"name": "Ana"}])
    )


@pytest.fixture
def driver(worker):
    return business(worker, PRICES)


@pytest.fixture
def client(worker):
    prices = {"Haircut": 30, "Kids cut": 20, "Beard trim": 15, "Haircut and beard": 40}
    return business(worker, prices, name="Hill Road Barbers")


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("can I get my wheelchair in?", "ramp"),
        ("anything I could borrow while mine's in?", "$15"),
        ("aceitam pix?", "Cash"),
    ],
)
def test_a_question_is_matched_by_its_topic(driver, question, answer):
    assert answer in driver.say(question)
    assert driver.reasons == []


def test_a_follow_up_with_a_topic_of_its_own_leaves_the_last(driver):
    assert "waiting room" in driver.say("do you take cards?", "and can I bring my dog?")


def test_a_service_that_no_document_speaks_of_goes_to_staff(driver):
    driver.say("do you replace windscreens?")
    assert driver.reasons == ["answer_not_found"]


@pytest.mark.parametrize(
    ("wish", "service"),
    [
        ("the car pulls to the left, can I come tomorrow at 3?", "Wheel alignment"),
        ("it only blows warm air, could you look at it tomorrow at 3?", "Air con regas"),
    ],
)
def test_a_service_is_told_from_its_description(driver, wish, service):
    driver.say(wish, "yes")
    assert (standing(driver), driver.reasons) == ([(service, "Tue 15:00")], [])


def test_a_wish_that_describes_nothing_is_asked_about(driver):
    assert "Which service" in driver.say("can I bring the car in tomorrow at 3?")


@pytest.mark.parametrize(
    ("turns", "service"),
    [
        (["my grandson is 7 and needs his hair cut, tomorrow at 3?"], "Kids cut"),
        (["just the beard tomorrow at 3 please"], "Beard trim"),
        (["haircut tomorrow at 3", "sorry I meant a beard trim"], "Beard trim"),
        (["haircut tomorrow at 3", "make it a beard trim instead, may as well save"], "Beard trim"),
    ],
)
def test_the_card_has_the_service_that_was_meant(client, turns, service):
    client.say(*turns, "yes thank you x")
    assert standing(client) == [(service, "Tue 15:00")]


def test_a_time_is_no_typo_for_a_service(worker):
    customer = business(worker, {"Limpieza": 20, "Tapones a medida": 60})
    customer.say("quiero una limpieza mañana", "a las diez y media", "sí")
    assert standing(customer) == [("Limpieza", "Tue 10:30")]


@pytest.mark.parametrize(
    ("change", "left"),
    [
        ("any chance of pushing that back to 4? the bus doesn't get in til ten past", ["Tue 16:00"]),
        ("al final no voy a poder, me la cancelas?", []),
    ],
)
def test_their_own_booking_is_changed_and_not_looked_up(driver, change, left):
    driver.say("book a wheel alignment tomorrow at 3", "yes", change, "yes")
    assert [start for _, start in standing(driver)] == left


def test_a_task_beside_a_doubtful_question_reaches_staff(driver):
    driver.say("I think my card got charged twice yesterday, can someone check on that")
    assert driver.reasons == ["customer_request"]


@pytest.mark.parametrize(
    "text", ["are you open tomorrow? till when?", "do you have a car I could borrow while mine's in?"]
)
def test_half_a_question_reaches_no_person(driver, text):
    driver.say(text)
    assert driver.reasons == []


def test_a_name_that_ends_a_clause_is_no_guest(client):
    client.say("My street is called Long Acre and I would like a haircut tomorrow at 3", "yes", "yes")
    assert standing(client) == [("Haircut", "Tue 15:00")]


def test_years_alone_do_not_make_a_child(client):
    assert "Which service" in client.say("I've been coming for 10 years, can I book tomorrow at 3?")


def test_a_second_service_that_is_unclear_stays_on_the_card(worker):
    customer = business(worker, {"Haircut": 30, "Sports massage": 60, "Hot stone massage": 70})
    assert (
        "massage" in customer.say("a haircut and a massage tomorrow at 3").partition("Note for our team")[2]
    )


def test_a_described_service_replaces_the_one_last_spoken_of(driver):
    driver.say("how much is a brake repair?", "the car pulls to the left, can I come tomorrow at 3?", "yes")
    assert standing(driver) == [("Wheel alignment", "Tue 15:00")]


def test_a_task_beside_lateness_and_a_cancellation_reaches_staff(driver):
    driver.say(
        "book a brake repair today at 3", "yes", "I'm running too late, cancel it. Please refund my deposit."
    )
    assert driver.reasons == ["customer_request"]


@pytest.mark.parametrize(
    "turns",
    [
        ["Yes. I'm allergic to latex. Do you take cards?"],
        ["I'm allergic to latex. Do you take cards?", "yes"],
    ],
)
def test_a_remark_beside_a_question_is_kept_on_the_appointment(client, turns):
    client.say("haircut tomorrow at 3", *turns)
    assert ["latex" in one.note for one in client.rows(Appointment)] == [True]


def test_a_question_that_opens_with_or_is_not_dropped(driver):
    assert "waiting room" in driver.say("Are dogs allowed? Or do you sell kayaks?")
    assert driver.reasons == ["answer_not_found"]


def test_a_command_is_no_repeated_question(driver):
    assert driver.say("/help", "/help", "/help") and driver.reasons == []


@pytest.mark.parametrize(
    ("prices", "wish", "service"),
    [
        (
            {"Schmerztermin": 50, "Kontrolle": 40},
            "einen Termin für eine Kontrolle tomorrow at 3",
            "Kontrolle",
        ),
        ({"Corte de cabello": 20, "Corte y barba": 30}, "cita para corte mañana a las 3", "Corte de cabello"),
    ],
)
def test_a_shared_word_adds_no_service(worker, prices, wish, service):
    customer = business(worker, prices)
    customer.say(wish, "yes")
    assert standing(customer) == [(service, "Tue 15:00")]


def test_the_day_of_a_reason_does_not_move_the_card(client):
    client.say("haircut tomorrow at 3", "make it haircut and beard, I have a wedding on Saturday", "yes")
    assert standing(client) == [("Haircut and beard", "Tue 15:00")]


def test_a_yes_to_another_question_is_quoted_under_that_question(worker):
    faq = FAQ + 'lend,Do you lend out bicycles?,"Yes, against your ID."\n'
    rider = business(worker, PRICES, faq)
    assert "Do you lend out bicycles?\nYes, against your ID." in rider.say("do you lend out bicycle helmets?")
    assert rider.say("do you lend out bicycles?") == "Yes, against your ID."


def test_a_question_whose_subject_is_in_its_background_gets_the_closest_answer(worker):
    faq = (
        FAQ + "loica,As peças podem ir à máquina?,Os vidrados não têm chumbo e aguentam a máquina da loiça.\n"
    )
    potter = business(worker, {"Roda de oleiro": 30}, faq)
    assert "chumbo" in potter.say("a caneca que fiz ai pode ir a maquina de lavar?")
    assert potter.reasons == []


def test_a_price_is_of_the_service_that_the_background_describes(worker):
    driver = business(worker, PRICES | {"Headlight restoration": 89})
    assert "$89" in driver.say("my headlights are all yellow and foggy, how much to restore them")


def test_how_long_something_else_takes_is_not_the_length_of_the_visit(worker):
    client = business(worker, {"Helix": 40, "Cambio de joyería": 10})
    assert "30 minutos" not in client.say("como cuanto tarda en sanar un helix")
    assert "30 minutos" in client.say("cuánto tarda un helix?")


def test_two_names_in_one_phrase_are_one_service(worker):
    client = business(worker, {"Infill": 28, "Acrylics": 45})
    client.say("an infill of my acrylics tomorrow at 3pm please", "yes")
    assert standing(client) == [("Infill", "Tue 15:00")]


def test_a_time_is_not_cut_between_two_clauses(worker):
    client = business(worker, {"Corte de uñas": 18, "Baño": 40})
    client.say("solo para cortarle las uñitas a Canela, hoy a las 4 y media se puede?", "sí")
    assert (standing(client), client.reasons) == ([("Corte de uñas", "Mon 16:30")], [])


def test_a_date_that_explains_a_question_leaves_the_card_as_it_is(client):
    client.say("haircut tomorrow at 3pm", "aceitam cartão? tenho praia dia 24", "yes, book it")
    assert standing(client) == [("Haircut", "Tue 15:00")]


@pytest.mark.parametrize(
    "move", ["can I move it to Thursday the 4th, still 3", "se podrá pasar al jueves? misma hora"]
)
def test_a_move_keeps_the_time_if_they_say_so(client, move):
    client.say("haircut tomorrow at 3pm", "yes", move, "1")
    assert standing(client) == [("Haircut", "Thu 15:00")]


def test_no_goodbye_comes_before_a_question(client):
    client.say("I'd like to book something tomorrow at 3pm")
    assert client.say("ok, bye").startswith("Which service")
