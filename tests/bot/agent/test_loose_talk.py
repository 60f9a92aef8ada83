"""Customers of a barber's, who name things loosely. It is Monday 1 March 2027, 09:00 in New York."""

import pytest

BARBER = {
    "languages": ["pt", "en", "es"],
    "services": [
        {"name": "Corte", "minutes": 30, "price": "50.00"},
        {"name": "Corte infantil", "minutes": 30, "price": "40.00"},
        {"name": "Corte + Barba", "minutes": 60, "price": "80.00"},
        {"name": "Barba", "minutes": 30, "price": "35.00"},
        {"name": "Whitening", "minutes": 30, "price": "250.00"},
        {"name": "Full service", "minutes": 30, "price": "95.00"},
    ],
    "staff": [{"name": "Domingos"}, {"name": "Branco"}],
}
CUT = "corte amanhã às 10"


@pytest.fixture
def client(customer_of):
    return customer_of(**BARBER)


@pytest.mark.parametrize(
    ("turns", "service", "person", "start"),
    [
        (["quero cortar o cabelo e fazer a barba amanhã às 10"], "Corte + Barba", "Domingos", "Tue 10:00"),
        ([CUT, "coloca barba tb"], "Corte + Barba", "Domingos", "Tue 10:00"),
        (["corte sem barba amanhã às 10"], "Corte", "Domingos", "Tue 10:00"),
        (["I don't need a full service, just a haircut tomorrow at 10"], "Corte", "Domingos", "Tue 10:00"),
        (["quero um clareamento amanhã às 10"], "Whitening", "Domingos", "Tue 10:00"),
        (
            ["corte pro meu filho amanhã", "às 10", "Corte infantil"],
            "Corte infantil",
            "Domingos",
            "Tue 10:00",
        ),
        (["barba amanhã às 10 com o Domingos"], "Barba", "Domingos", "Tue 10:00"),
        (["tenho cabelo branco, quero um corte amanhã às 10"], "Corte", "Domingos", "Tue 10:00"),
        (["o Branco trabalha amanhã?", "barba", "às 10"], "Barba", "Branco", "Tue 10:00"),
        ([CUT, "qualquer um menos o Domingos"], "Corte", "Branco", "Tue 10:00"),
    ],
)
def test_what_was_meant_is_booked(client, turns, service, person, start):
    client.say(*turns, "sim")
    assert client.appointments == [(service, person, start, "booked")]


def test_not_being_able_to_come_with_another_day_is_a_move(client):
    client.say(CUT, "sim", "não vou conseguir ir, passa pra quinta?", "mesmo horário", "sim")
    assert [one[2] for one in client.appointments if one[3] == "booked"] == ["Thu 10:00"]


@pytest.mark.parametrize(
    ("change", "now"),
    [
        ("can we do an hour later", ("Domingos", "Tue 11:00")),
        ("dá pra ser com o Branco?", ("Branco", "Tue 10:00")),
    ],
)
def test_a_change_just_after_booking_starts_from_that_appointment(client, change, now):
    client.say(CUT, "sim", change, "ok")
    assert [one[1:3] for one in client.appointments if one[3] == "booked"] == [now]


def test_a_day_later_a_new_time_is_a_new_appointment(client, clock):
    client.say("corte sexta às 10", "sim")
    clock.advance(days=1)
    client.say("desculpa, tem horário quinta às 15?", "barba", "sim")
    assert [one[2:] for one in client.appointments] == [("Fri 10:00", "booked"), ("Thu 15:00", "booked")]


def test_an_ok_after_asking_for_time_to_think_books_nothing(client):
    client.say("haircut tomorrow at 10", "let me check with my wife", "ok")
    assert client.appointments == []


def test_a_remark_that_changed_nothing_on_the_card_is_not_passed_over(client):
    assert "Diga o que devo mudar" in client.say(CUT, "com outro barbeiro")


def test_a_past_visit_starts_no_booking(client):
    client.say("fiz a barba ontem e esqueci meus óculos")
    assert client.reasons == ["answer_not_found"]


def test_what_someone_else_paid_does_not_change_the_question(client):
    reply = client.say("how much is whitening? my sister paid $40")
    assert "250" in reply and "$40" not in reply


def test_a_price_asked_with_a_booking_is_that_of_its_service(client):
    reply = client.say("quero marcar barba amanhã às 10, quanto custa?")
    assert "35" in reply and "80" not in reply


def test_a_services_name_keeps_the_chats_language(client):
    client.say("quero marcar um horário", "Full service", "amanhã às 10", "the Full service")
    assert client.chat.language == "pt"
