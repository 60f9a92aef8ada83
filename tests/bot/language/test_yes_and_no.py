import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.language.intents import Answer, read, verdict_of
from business.text.identify import language_of
from business.text.languages import LANGUAGES


def each(listed):
    return pytest.mark.parametrize(
        "text", [text.strip(" \n").replace("/", "\n") for text in listed.split("|")]
    )


@each("""
    y | Yes | yesss!! | yep | 👍 | 👍🏽 | ok | okay thanks | that works | sounds good, thanks | correct |
    yes please | no problem, go ahead | Thank you, that sounds good. | That's okay now. | ok book it |
    perfect thank you so much | yes/thanks | sure why not | Yes that works for me | confirm | hi, yes |
    sim | pode ser | isso mesmo, obrigada | tá bom | pode marcar | sí | si | dale | vale, gracias |
    me parece bien | claro que sí | sí, por favor
""")
def test_a_plain_yes(text):
    assert read(text).answer == Answer("yes", "", qualified=False)


@each("""
    no | n | Nope. | no thanks | 👎 | that's wrong | that doesn't work for me | don't book it |
    absolutely not | ok no | yes/no wait | yeah no | não | nao, obrigado | melhor não | no, gracias |
    mejor no | claro que no
""")
def test_a_plain_no(text):
    assert read(text).answer == Answer("no", "")


@each("""
    is that correct? | correct? | ok? | not sure | ok so how much is it? | right, I need to think |
    maybe | good morning | thanks | right now | good question | yes but at 5 | yes, if Ana is there |
    yes/wait | sure, let me check with my wife | ok, how much is it? | yes, make it Friday instead |
    great, I can't come then | pode ser às 5 | sim, mas com a Ana | si tienen a las 5 |
    sí, pero más tarde | y el sábado? | no, that's fine | I never said yes | 👍 but later | yes? |
    great, I'll let you know | that's too expensive | vale 50? | claro que não | it is too late |
    ok 🤔 | I am not sure | sure, can we do 5? | fine, cancel it | yes, for Friday though | hmm |
    I do not | perfect, no, wait | I said 5, right | my tooth hurts a lot. great | how much is it/ok
""")
def test_doubt_is_never_a_plain_yes(text):
    answer = read(text).answer
    assert answer.kind != "yes" or answer.qualified


@each(
    """
        no idea | no sé | não sei | no sábado | no preference | no later than 5 | não tem mais cedo? |
        not Tuesday
    """
)
def test_a_no_inside_another_phrase_is_no_answer(text):
    assert read(text).answer == Answer(None, text)


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("That is right. What's the address?", Answer("yes", "What's the address?")),
        ("that's right what's the address", Answer("yes", "what's the address")),
        ("Yes can you tell me if there is parking?", Answer("yes", "can you tell me if there is parking?")),
        ("Sí, ¿dónde están?", Answer("yes", "¿dónde están?")),
        ("yes, but at 5", Answer("yes", "but at 5", qualified=True)),
        ("sounds good but with Inês", Answer("yes", "but with Inês", qualified=True)),
        ("Hi Ana,\nThat works for me.\nBest regards,\nTom", Answer("yes", "")),
        ("No, make it Friday", Answer("no", "make it Friday")),
        ("no, friday", Answer("no", "friday")),
        ("no puedo el lunes", Answer(None, "no puedo el lunes")),
        ("não, às 15h", Answer("no", "às 15h")),
    ],
)
def test_what_else_was_said_is_kept(text, answer):
    assert read(text).answer == answer


@settings(max_examples=100)
@given(st.text())
def test_nothing_added_makes_a_yes_of_a_refusal(text):
    assert read(f"no, {text}").answer.kind != "yes"


@pytest.mark.parametrize(
    ("verdict", "texts"),
    [
        ("yes", "yes, four months | I am | to gravida sim, 4 meses | sí | oui, de 3 mois | ja"),
        ("no", "no | never | no, never has | não, nenhuma | nope | non, jamais | nein"),
        (
            "unclear",
            "four months | I don't think so | no, but I'm breastfeeding | não sei | why? | only once",
        ),
        ("unclear", "4 months, no complications | yes and no | maybe"),
    ],
)
def test_an_answer_to_a_services_question_is_a_yes_or_a_no_only_if_it_is_clear(verdict, texts):
    read_as = {text: verdict_of(text, language_of(text, LANGUAGES, "en")) for text in texts.split(" | ")}
    assert read_as == dict.fromkeys(read_as, verdict)


def test_a_short_answer_is_read_in_the_language_of_the_chat():
    assert verdict_of("He's 10 so yes over 9", "en") == "yes"  # in Portuguese, "so" hedges
