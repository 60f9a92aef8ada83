"""Which answers to staff pass, given what the real tools said. The examples are model-written."""

from datetime import date

from bot.agent.model.business_facts import business_facts
from bot.staff.assistant.check import check_answer
from tests.bot.staff.office import at

TRUE = [
    "Tomorrow, Tuesday March 2, there are 5 appointments. The first is Maria Silva at 9:00 am with Ana.",
    "Five people are coming:\n- 9:00 Maria Silva, Cleaning\n- 10:00 Maria Silva\n- 1pm Maria, until 1:30",
    "1. 09:00 Maria\n2. 10:00 Maria\n3. 11:00 Maria\n4. 13:00 Maria\n5. 14:00 Maria",
    "The listed prices come to $450, and nobody is waiting. One of them is appointment 4.",
    "There were 0 handoffs. 4pm is outside what I looked at.",
    "Amanhã, 2 de março, são 5 agendamentos: às 9h, 10h, 11h, 13h e 14h. Há uma cliente só.",
    "Mañana hay cinco citas, por un total de $450.00. La primera es a las 9:00.",
    'She wrote: "I cancelled it". I have not messaged her.',
    "Não enviei nada. No le he enviado nada.",
]
FALSE = [
    "There are 4 appointments tomorrow.",  # only an id
    "Yes, there are 7 appointments.",  # only in the question
    "Six people are coming.",
    "Amanhã são oito agendamentos.",
    "That makes $540.",
    "Maria is at 16:45.",
    "She comes on March 19.",
    "That is 85% of the day.",
    "I've sent Maria a message.",
    "Já bloqueei a sexta.",
    "Le he enviado un mensaje.",
]


def problems(office, text, read, question):
    settings = office.business.settings
    evidence = [*business_facts(settings), *"\n".join(read).splitlines()]
    return check_answer(
        text,
        evidence,
        settings=settings,
        today=date(2027, 3, 1),
        question=question,
        follows_a_done_card=False,
    )


def test_figures_must_come_from_the_tools(office, clock):
    for hour in (9, 10, 11, 13, 14):
        office.book(at(2, hour))
    read = [office.read("get_schedule", days="tomorrow")]
    clock.advance(days=1)
    read.append(office.read("get_figures", office.owner, days="today"))
    asked = "Are there 7 tomorrow? And at 4pm?"
    assert [text for text in TRUE + FALSE if problems(office, text, read, asked)] == FALSE


SHOWN = [
    ("Is Rui coming?", "No, it has been cancelled."),
    ("Who is coming?", "Maria is coming at 10:00. Rui's appointment was cancelled."),
    ("Who is coming?", "2 were cancelled."),
    ("And Eva?", "Her appointment at 14:00 was cancelled. She has been booked for 15:00."),
    ("O Rui vem?", "Não. A consulta dele foi cancelada."),
    ("Cancel Maria", "It has not been cancelled. Nothing was cancelled. Was it cancelled by mistake?"),
    ("Cancel Maria", "She will be told once it has been cancelled."),
    ("When is Maria?", "Maria is booked for tomorrow. Ana is fully booked."),
]
UNSHOWN = [
    ("Cancel Maria", "It has been cancelled."),
    ("Cancel her", "Maria's appointment is cancelled."),
    ("Cancel Maria", "Cancelled!"),
    ("Cancel tomorrow", "They have all been cancelled."),
    ("Cancel Eva", "Her appointment has been cancelled."),  # one of hers was, and the other stands
    ("Move Maria to Friday", "She has been moved to Friday."),
    ("Book Maria on Friday at 4pm", "It has been booked."),
    ("Book Rui at 11:00 again", "Rui has been booked for 11:00."),
    ("Cancele a Maria", "A consulta dela foi cancelada."),
    ("Cancela a Maria", "La cita de Maria se ha cancelado."),
    ("Mueve a Maria", "Ya se reprogramó."),
]


def test_a_change_is_reported_only_of_an_appointment_that_a_tool_showed_so(office):
    office.book(at(2, 10))
    rui, eva = office.customer("Rui")[1], office.customer("Eva")[1]
    office.book(at(2, 11), rui, status="cancelled")
    office.book(at(2, 14), eva, status="cancelled")
    office.book(at(2, 15), eva)
    read = [office.read("get_schedule", days="tomorrow", with_cancelled=True)]
    assert [
        (asked, text) for asked, text in SHOWN + UNSHOWN if problems(office, text, read, asked)
    ] == UNSHOWN
