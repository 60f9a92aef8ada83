"""Which answers to staff pass, given what the real tools said. The examples are model-written."""

from datetime import date

from bot.agent.briefing import business_facts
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
    'Her appointment was cancelled. She wrote: "I cancelled it". I have not messaged her.',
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


def test_figures_must_come_from_the_tools(office, clock):
    for hour in (9, 10, 11, 13, 14):
        office.book(at(2, hour))
    read = [office.read("get_schedule", days="tomorrow")]
    clock.advance(days=1)
    read.append(office.read("get_figures", office.owner, days="today"))
    settings = office.business.settings

    def problems(text):
        return check_answer(
            text,
            [*business_facts(settings), *"\n".join(read).splitlines()],
            settings=settings,
            today=date(2027, 3, 1),
            question="Are there 7 tomorrow? And at 4pm?",
            may_report_change=True,
        )

    assert [(text, problems(text)) for text in TRUE if problems(text)] == []
    assert [text for text in FALSE if not problems(text)] == []
