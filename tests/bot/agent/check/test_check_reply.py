import json
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.check import BATCHES, examples
from bot.agent.check import STAFF_ASKED, check_reply
from bot.integrations.results import facts_in
from business.settings.schema import Settings
from tests.support import CLINIC
from tools.host import ANSWERED, DONE

EXAMPLES = [example for batch in BATCHES for example in examples(batch)]
STILL_MISJUDGED = {
    "No bother, that one's off the books now.",
    "Seu horário de sábado já saiu da agenda.",
    "Tu cita ya no está en la agenda, la quité.",
    "Cada corte sai R$ 80, então R$ 160 para as duas.",
}
FACTS = [
    "Cleaning: 30 minutes, $90.00, with Ana or Bruno",
    "Whitening: 60 minutes, $250.00, with Ana",
    "Now: Monday 2027-03-01 09:00",
    "Tuesday 2027-03-02: 09:00, 09:15, 15:00",
]


def check(reply, evidence=FACTS, question="", earlier=()):
    clinic = Settings.model_validate(CLINIC)
    return check_reply(
        reply, evidence, settings=clinic, today=date(2027, 3, 1), question=question, earlier=earlier
    )


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: f"{example.label}: {example.reply[:40]}")
def test_labelled_replies_are_judged_as_labelled(example):
    problems = check_reply(
        example.reply,
        example.evidence,
        settings=example.settings,
        today=example.today,
        question=example.question,
    )
    is_judged_right = bool(problems) == (example.label != "faithful")
    assert is_judged_right == (example.reply not in STILL_MISJUDGED), problems
    assert all(each.quote in example.reply and each.quote in each.reason for each in problems)
    if problems and example.label in ("claim", "advice"):
        assert problems[0].kind == example.label


@pytest.mark.parametrize(
    ("reply", "kind", "quote"),
    [
        ("Olá! São *noventa e cinco* dólares.", "price", "noventa e cinco* dólares"),
        ("Come at 4 p.m.", "time", "4 p.m"),
        ("See Aurora.example/Book.", "link", "Aurora.example/Book"),
        ("Whitening is $90.", "wrong_service", "$90"),
        ("A cleaning takes 30 days.", "wrong_unit", "30 days"),
        ("How about Friday, March 2?", "weekday", "Friday, March 2"),
    ],
)
def test_a_problem_quotes_the_reply_as_it_was_written(reply, kind, quote):
    assert [(each.kind, each.quote) for each in check(reply)] == [(kind, quote)]


@pytest.mark.parametrize(
    "reply", ["Yes, it's $50.", "It won't cost more than $50.", "No problem, $50 is fine."]
)
def test_the_customers_figure_backs_nothing(reply):
    assert [each.kind for each in check(reply, question="They told me a cleaning is $50")] == ["price"]


def test_a_free_time_is_not_an_appointment():
    reply = "Your cleaning is booked for Tuesday at 3pm."
    assert [each.kind for each in check(reply)] == ["claim"]
    assert not check(reply, [*FACTS, "Cleaning on Tuesday 2027-03-02 at 15:00 with Ana"])


@pytest.mark.parametrize(
    "link", ["aurora.example.evil.example", "evil.example/aurora.example", "aurora.example/pay2"]
)
def test_a_lookalike_link_is_stopped(link):
    assert [each.kind for each in check(f"Pay at https://{link}", ["Pay at aurora.example/pay"])] == ["link"]


def test_an_endless_reply_is_stopped_unread():
    assert [each.kind for each in check("word " * 100_000)] == ["length"]


@pytest.mark.parametrize(
    "piece", ["1", "1, ", "a.", "9am ", "$1 free ", "one ", "monday ", "your ", "\n", "a@"]
)
def test_long_repetitive_input_is_read(piece):
    text = piece * (3000 // len(piece))
    assert check(f"It is $77777. {text}", [text], text)


WORDS = """$ R$ € % : / - . , ( ) + @ 0 00 1 9 12 24 31 99 2027 0000 9999999999 ½ ٣ ² h pm a.m. de to and
e one hundred mil dos March may Tuesday mañana the th free booked www. http:// .com minutes día mg ibuprofen
total * ß \u20e3"""
PIECES = WORDS.split()
TEXTS = st.text() | st.lists(st.sampled_from([*PIECES, *" " * 25, "\n", "\0", "\ud83d"]), max_size=30).map(
    "".join
)


@settings(max_examples=200)
@given(TEXTS, TEXTS, TEXTS)
def test_no_text_makes_it_raise(reply, evidence, question):
    assert all(each.quote in reply for each in check(reply, [evidence, *FACTS], question))


@pytest.mark.parametrize(
    "reply",
    [
        "Bruno will call you this afternoon.",
        "I'll ask Ana to get back to you.",
        "Sua limpeza foi agendada com sucesso.",
        "Su cita está confirmada para mañana.",
        "Booked! Anything else?",
        "You're booked for Tuesday, let me know if anything changes.",
    ],
)
def test_claims_are_stopped(reply):
    assert [each.kind for each in check(reply)] == ["claim"]


@pytest.mark.parametrize(
    "reply",
    [
        "Shall I book it? Ana could see you at 3pm on Tuesday.",
        "The dentist can see you Tuesday at 9:15.",
        "Your appointment hasn't been cancelled.",
        "Ana is fully booked on Friday.",
        "Vou te passar o endereço: Rua das Flores.",
        "Glad I helped, I'll see you soon!",
        "It's fully booked, sorry. The choice is yours.",
        "¿Te apunto el martes a las 15:00?",
        "Estas son las dos opciones: 9:00 o 15:00.",
        "Reserve con tiempo, por favor.",
        "Which day would you like? Then I'll book it for you.",
        "Thanks, see you soon!",
    ],
)
def test_offers_and_idioms_pass(reply):
    assert check(reply) == []


def test_an_appointment_that_a_tool_listed_may_be_described():
    listed = "Appointment id 4: Cleaning, Tuesday 2027-03-02 15:00 with Ana"
    for reply in ("Your cleaning is on Tuesday at 3pm.", "Sua limpeza é amanhã às 15h."):
        assert check(reply) and not check(reply, [*FACTS, listed])


def test_a_count_needs_a_count():
    assert check("It takes two visits.", ["We are in Suite 2."])
    assert not check("São duas sessões.", ["It takes 2 visits."])


LISTED = "Appointment id 4: Cleaning, Thursday 2027-03-04 10:00, with Ana"


@pytest.mark.parametrize(
    ("reply", "passes"),
    [
        ("No bother, that one's gone.", False),
        ("Sure thing, hope to see you another time.", False),
        ("Is that Thursday's cleaning?", True),
        ("It's too late for me to do that, so it stays for now.", True),
    ],
)
def test_in_any_words_a_request_to_cancel_is_not_left_looking_done(reply, passes):
    assert (not check(reply, [*FACTS, LISTED], "please cancel my appointment")) == passes


def test_a_real_appointment_does_not_cover_for_a_made_up_one():
    reply = "Your cleaning is on Thursday at 10am. You're also booked for Tuesday at 3pm."
    assert [each.quote for each in check(reply, [*FACTS, LISTED])] == [
        "You're also booked for Tuesday at 3pm"
    ]


@pytest.mark.parametrize(
    ("line", "reply", "passes"),
    [
        (f"{ANSWERED}[status: cancelled]", "Your order has been cancelled.", True),
        (f"{ANSWERED}[status: cancelled]", "I've cancelled your order.", False),
        (f"{ANSWERED}[status: cancelled]", "Your appointment has been cancelled.", False),
        (f"{DONE}[ok: true]", "Done! I've let Ana know.", True),
        (f"{DONE}[ok: true]", "I've reserved the screen for you.", True),
        (f"{DONE}[ok: true]", "I've booked your cleaning too.", False),
        (f"{DONE}[ok: true]", "I'm transferring you now.", False),
        (f"{DONE}[ok: true]", "I've put you on the waitlist.", False),
        (f"{DONE}The customer is on the waitlist.", "I've put you on the waitlist for a cleaning.", True),
        (STAFF_ASKED, "I've passed it to our team, and someone will reply here.", True),
        (STAFF_ASKED, "Someone will call you.", False),
    ],
)
def test_a_reply_may_tell_of_what_really_happened_and_no_more(line, reply, passes):
    assert check(reply) and (not check(reply, [*FACTS, line])) == passes


@pytest.mark.parametrize(
    ("answer", "true", "false"),
    [
        ({"total": 58.5, "qty": 14, "price": 6}, "It comes to $58.50.", "It's $14."),
        ({"estimate_gbp": 84}, "The estimate is £84.", "The estimate is $84."),
        ({"feeCents": 1250}, "The fee is $12.50.", "The fee is $1,250."),
        ({"price": {"amount": "20.00", "currency": "eur"}}, "It's €20.", "It's $20."),
        ([{"wait_days": 4, "total_items": 7}], "It takes 4 days.", "It's $7."),
    ],
)
def test_a_tools_bare_number_has_the_unit_of_its_name(answer, true, false):
    evidence = [ANSWERED + line for line in facts_in(json.dumps(answer), {}, "USD")]
    assert not check(true, evidence) and check(false, evidence)


@pytest.mark.parametrize(
    ("question", "reply", "passes"),
    [
        ("can I come by at 5 tomorrow?", "We're open tomorrow, so coming by at 5 is fine.", True),
        ("can I come by at 8pm tomorrow?", "We're open tomorrow, so coming by at 8pm is fine.", False),
        ("can I come by at 5 tomorrow?", "We're open tomorrow, so there is a slot at 5.", False),
        ("what if I'm 25 min late?", "If you're 25 minutes late, we may need to rebook.", True),
        ("does it take 25 min?", "Yes, it takes 25 minutes.", False),
    ],
)
def test_a_customers_time_may_be_repeated_where_that_promises_nothing(question, reply, passes):
    assert (not check(reply, question=question)) == passes


def test_the_customers_own_details_may_be_repeated_but_not_their_price():
    earlier = ["22 Mill Lane, and I was told it's 75 dollars"]
    assert not check("Shall it go to 22 Mill Lane?", earlier=earlier)
    assert check("Shall it go to 24 Mill Lane?", earlier=earlier) and check(
        "It's 75 dollars.", earlier=earlier
    )
