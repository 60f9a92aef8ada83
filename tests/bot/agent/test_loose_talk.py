"""Customers of a barber's, who name things loosely. It is Monday 1 March 2027, 09:00 in New York."""

from decimal import Decimal

import pytest

from business.calendar.tables import Appointment
from tests.bot.agent.support import another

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
        (
            ["queria dar um tapa no visual amanhã", "cabelo e barba", "10h"],
            "Corte + Barba",
            "Domingos",
            "Tue 10:00",
        ),
        (["tem horário amanhã às 10?", "cabelo"], "Corte", "Domingos", "Tue 10:00"),
        (["qero marca um orario", "corti", "sabdo as 11"], "Corte", "Domingos", "Sat 11:00"),
        (["me cortei fazendo a barba, tem horário amanhã às 10?"], "Barba", "Domingos", "Tue 10:00"),
        (["qnt ta a barba e tem horario p amanha?", "10h"], "Barba", "Domingos", "Tue 10:00"),
        (["qual o último horário de hj?", "corte", "o último"], "Corte", "Domingos", "Mon 17:30"),
        (["o de sempre, sexta 16h", "corte"], "Corte", "Domingos", "Fri 16:00"),
        ([CUT, "ah, o Domingos nao, prefiro o Branco"], "Corte", "Branco", "Tue 10:00"),
        (
            [CUT, "quanto fica se eu fizer a barba junto?", "entao coloca"],
            "Corte + Barba",
            "Domingos",
            "Tue 10:00",
        ),
        (["preciso cortar o cabelo", "o mais rapido"], "Corte", "Domingos", "Mon 10:00"),
        ([CUT, "mudei de ideia, quero só barba"], "Barba", "Domingos", "Tue 10:00"),
        ([CUT, "com outro barbeiro"], "Corte", "Branco", "Tue 10:00"),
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
        ("vish, terça n vai dar. tem sexta às 10?", ("Domingos", "Fri 10:00")),
        ("quero trocar de barbeiro", ("Branco", "Tue 10:00")),
        ("da pra adiantar meia hora?", ("Domingos", "Tue 09:30")),
        ("foi mal, te passei o horario errado, é as 11", ("Domingos", "Tue 11:00")),
        ("consigo passar pra sexta msm horario?", ("Domingos", "Fri 10:00")),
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
    assert "O que você quer mudar" in client.say(CUT, "na cadeira do fundo")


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


def booked(client):
    """Like [("Corte", "Domingos", "Tue 10:00", "filho")]."""
    rows = client.rows(Appointment, customer_id=client.chat.customer.id)
    names = [row.for_name for row in rows for _ in row.parts]
    pairs = zip(client.appointments, names, strict=True)
    return [(*one[:3], name) for one, name in pairs if one[3] == "booked"]


@pytest.mark.parametrize(
    ("turns", "second"),
    [
        (
            ["corte pra mim e pro meu filho amanhã às 10", "sim", "Corte infantil"],
            ("Corte infantil", "filho"),
        ),
        (["corte pra mim e barba pro meu pai amanhã às 10", "sim"], ("Barba", "pai")),
        (["my brother and I need a haircut tomorrow at 10", "yes"], ("Corte", "brother")),
        (["a haircut tomorrow at 10, and a kids cut for my son", "yes"], ("Corte infantil", "son")),
        (["quero marcar 2 cortes amanhã às 10", "sim", "pro Lucas"], ("Corte", "Lucas")),
        ([CUT, "sim", "meu irmão vai junto, tem como marcar pra ele tb?"], ("Corte", "irmão")),
    ],
)
def test_two_people_get_a_card_each(client, turns, second):
    client.say(*turns)
    assert booked(client) == [("Corte", "Domingos", "Tue 10:00", "")]
    client.say("ok")
    assert booked(client)[1:] == [(second[0], "Branco", "Tue 10:00", second[1])]


def test_two_people_who_want_one_barber_follow_each_other(client):
    client.say("barba pra mim e pro meu pai amanhã às 10 com o Branco", "sim", "sim")
    assert booked(client) == [("Barba", "Branco", "Tue 10:00", ""), ("Barba", "Branco", "Tue 10:30", "pai")]


@pytest.mark.parametrize(
    ("first", "change", "service", "price"),
    [
        (CUT, "na verdade quero fazer a barba tbm", "Corte + Barba", "80.00"),
        (CUT, "dá pra trocar o corte por barba?", "Barba", "35.00"),
        ("corte e barba amanhã às 10", "tira a barba", "Corte", "50.00"),
    ],
)
def test_the_service_of_an_appointment_is_changed_at_the_new_price(client, first, change, service, price):
    assert price.replace(".", ",") in client.say(first, "sim", change)
    assert booked(client)[0][0] != service
    assert "ficou assim" in client.say("sim")
    assert booked(client) == [(service, "Domingos", "Tue 10:00", "")]
    assert client.rows(Appointment)[0].parts[0].price == Decimal(price)


def test_naming_part_of_a_package_in_a_move_keeps_the_package(client):
    client.say("corte e barba amanhã às 10", "sim", "muda meu corte pra quinta às 10", "sim")
    assert booked(client) == [("Corte + Barba", "Domingos", "Thu 10:00", "")]


@pytest.mark.parametrize("text", ["vocês também fazem barba?", "tem horário no sábado?"])
def test_a_question_just_after_booking_changes_nothing(client, text):
    assert "Ainda não mudei nada" not in client.say(CUT, "sim", text)
    assert client.chat.memory.get("booking", {}).get("action") is None


def test_cancelling_both_takes_a_yes_for_each(client):
    client.say(CUT, "sim", "barba sexta às 10", "sim", "cancela os dois", "sim")
    assert booked(client) == [("Barba", "Domingos", "Fri 10:00", "")]
    client.say("sim")
    assert booked(client) == []


def test_a_barber_who_does_not_work_here_is_not_silently_replaced(client):
    assert "Não encontrei Carlos" in client.say("corte amanhã às 10 com o carlos")
    assert "Não encontrei" not in client.say("corte amanhã às 11 com a tesoura")


def test_what_the_settings_answer_reaches_no_person(client):
    cases = [
        (["fala mano, blz? qnt ta o corte?"], "Corte: US$ 50,00"),
        (["quanto ta a barba e o cabelo"], "Corte + Barba: US$ 80,00"),
        (["quanto é o corte?", "e a barba?", "e os dois?"], "Corte + Barba: US$ 80,00"),
        (["quanto é a barba?", "demora quanto tempo?"], "30 minutos"),
        (["quem são os barbeiros?"], "Domingos e Branco"),
        (["que dias o Branco trabalha?"], "sexta-feira e sábado"),
        (["obrigado pelo corte, ficou show!"], "De nada"),
        (["valeu demais, abraço"], "De nada"),
        (["ta aberto?"], "abertos agora"),
        (["ate q hrs vcs ficam hj?"], "13:00 às 18:00"),
        (["yo u open sunday"], "closed on Sunday"),
        (["is the full service 90 or 95? your mate said 90"], "$95.00"),
        (["hello", "cheers mate"], "welcome"),
        (["quais os valores?", "e os horarios"], "09:00 às 12:00"),
    ]
    for turns, answer in cases:
        client = another(client)
        assert answer in client.say(*turns) and client.reasons == [], turns


@pytest.mark.parametrize(
    ("turns", "answer"),
    [
        (["sim", "bom dia, confirmado amanhã?"], "Seus próximos horários"),
        (["pera, quem vai me atender?"], "Com Domingos"),
        (["sim", "com quem?"], "com Domingos"),
        (["nah forget it ill do it myself"], "haven't booked"),
    ],
)
def test_talk_about_their_own_booking_reaches_no_person(client, turns, answer):
    assert answer in client.say(CUT, *turns)
    assert client.reasons == []


def test_two_services_whose_price_was_asked_are_booked_together(client):
    client.say("quanto fica corte + clareamento?", "tem horário amanhã às 10?", "sim")
    assert [one[0] for one in booked(client)] == ["Corte", "Whitening"]


def test_a_choice_of_answers_keeps_its_buttons_in_the_middle_of_a_booking(customer):
    customer.say("book a cleaning tomorrow at 3", "how much is a deep whitening?")
    assert customer.choices[0] == "Price of Whitening"
    assert "Nothing is booked yet" in customer.say("1", "ok")


def test_a_bare_symptom_reaches_staff_and_a_visit_is_offered(customer):
    assert "passed your message" in customer.say("my back tooth has been sensitive all week")
    customer.say("yes", "cleaning", "tomorrow at 3", "yes")
    assert (customer.reasons, len(customer.appointments)) == (["answer_not_found"], 1)
