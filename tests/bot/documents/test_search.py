import gc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.admin.businesses import delete_business
from bot.documents.cache import PassageCache

FILES = {
    "faq.csv": """id,question,answer
parking,Is there parking?,Yes. Park behind the building.
parking-fee,What does parking cost?,Parking is free for patients.
wifi,Is the Wi-Fi free?,Yes. Ask for the password.
insurance,Which insurance do you accept?,Cigna and MetLife.
children,Does Aurora Dental see children?,From their first birthday.
children,Can I bring my kids?,From their first birthday.
payment,How can I pay?,By cash or card.
""",
    "prices.csv": """Code,Item,Price
T-100,Cleaning,$90
T-200,Whitening,$250
T-300,Porcelain crown,$950
T-410,Small mouthguard,$60
T-420,Large mouthguard,$75
B-9,Sonic 9 toothbrush,$120
""",
    "guide.md": """# Cancellations
Tell us a day ahead if you cannot come. A missed appointment is charged at $40.

# Team
Dr. Helena Okafor founded the practice. Our hygienist joined her five years later.
""",
}


@pytest.fixture
def ask(load, library, business):
    load(FILES)
    return lambda question, **context: library.search(business, question, **context)


def answer(found):
    assert found.verdict == "answer", found
    return found.quote


def test_it_answers_by_meaning_by_words_and_across_languages(ask):
    for question, expected in {
        "can I use my health insurance?": "Cigna",
        "Does Aurora Dental take cards?": "By cash",
        "how much is a crown?": "$950",
        "t200": "$250",
        "whitning price": "$250",
        "who is Okafor?": "founded",
        "is there wifi": "password",
        "what if I miss my appointment?": "$40",
        "vocês atendem crianças?": "birthday",
        "¿puedo pagar con tarjeta?": "By cash",
    }.items():
        assert expected in answer(ask(question)), question


def test_outdated_and_deleted_passages_leave_memory(app, business, ask, load, library):
    def held():
        gc.collect()
        return sum(
            type(one) is PassageCache and one.section.owner == business.index_key for one in gc.get_objects()
        )

    ask("Is there parking?")
    load({"guide.md": "Park behind the building."})
    ask("Is there parking?")
    assert held() == 1
    delete_business(app, business, "an operator")
    library.forget_deleted()
    assert held() == 0


def test_what_no_document_holds_is_not_known(ask):
    for question in [
        "how much is an implant?",
        "quanto custa um implante?",
        "¿cuánto cuestan los brackets?",
        "how much is T-250?",
        "how much is the Sonic 7?",
        "what's the weather tomorrow?",
        "write me a poem",
    ]:
        found = ask(question)
        assert (found.verdict, found.choices) == ("none", []), question
        assert len({hit.passage.name for hit in found.hits}) == 5


def test_two_prices_that_fit_equally_are_offered(ask, load):
    load({"more.csv": "Item,Price\nUpper retainer,$110\nLower retainer,$130"})
    found = ask("how much is a retainer?")
    assert found.verdict == "choose"
    assert {hit.passage.title for hit in found.choices} == {"Upper retainer", "Lower retainer"}


def test_named_sizes_are_given_together_unless_one_is_asked_for(ask):
    both = answer(ask("how much is a mouthguard?"))
    assert "$60" in both and "$75" in both
    large = answer(ask("how much is a big mouthguard?"))
    assert "$75" in large and "$60" not in large


def test_a_price_that_another_file_contradicts_is_not_stated_as_sure(ask, load):
    load({"old.csv": "Item,Price\nPorcelain crown,$800\nCleaning,$90.00"})
    found = ask("how much is a crown?")
    assert (found.verdict, {hit.passage.file for hit in found.choices}) == (
        "choose",
        {"old.csv", "prices.csv"},
    )


def test_a_follow_up_narrows_or_replaces_the_subject(ask):
    assert "Parking is free" in answer(ask("is it free?", previous="do you have parking?"))
    assert "$250" in answer(ask("and whitening?", previous="how much is a cleaning?"))
    assert "$950" in answer(ask("how much is it?", previous="do you do crowns?"))
    assert ask("and implants?", previous="how much is a cleaning?").verdict == "none"
    assert ask("is it free?", previous="do you do acupuncture?").verdict != "answer"


def test_an_entry_in_two_languages_comes_in_the_customers(ask, load):
    load({"pt.csv": "pergunta;resposta\nO Wi-Fi é grátis?;Sim. Peça a senha.\n"})
    assert answer(ask("wifi?", language="pt")) == "O Wi-Fi é grátis?\nSim. Peça a senha."
    assert answer(ask("wifi?", language="en")) == "Is the Wi-Fi free?\nYes. Ask for the password."


def test_a_single_passage_does_not_answer_everything(load, library, business):
    load({"parking.txt": "Parking is free behind the building."})
    assert library.search(business, "is parking free?").verdict == "answer"
    assert library.search(business, "do you take cards?").verdict == "none"


def test_any_text_can_be_searched(ask):
    @settings(max_examples=15)
    @given(st.text(st.characters(), max_size=30), st.sampled_from(["", "parking?", "\ud83d"]))
    def check(text, previous):
        scores = [hit.score for hit in ask(text, previous=previous).hits]
        assert scores == sorted(scores, reverse=True)
        assert all(-2 < score < 2 for score in scores)

    check()
    assert ask("is there parking? " * 5000).hits[0].passage.name.startswith("parking")


def test_the_last_question_does_no_harm_to_one_that_stands_alone(ask):
    for question in [
        "is there wifi",
        "Is it possible to pay by card?",
        "do you see children?",
        "who is Okafor?",
    ]:
        for previous in ["how much is a cleaning?", "do you have parking?"]:
            assert answer(ask(question, previous=previous)) == answer(ask(question)), (previous, question)


def test_of_two_near_twins_the_question_must_name_one(load, library, business):
    load(
        {
            "faq.csv": """pergunta;resposta
Qual o prazo de reembolso no cartão?;Duas faturas.
Qual o prazo de reembolso no Pix?;Dois dias úteis.
Como rastrear meu pedido?;Pelo código enviado por e-mail.
"""
        }
    )
    assert answer(library.search(business, "paguei no pix, qual o prazo do reembolso")) == "Dois dias úteis."
    for question in ["qual o prazo de reembolso?", "qual o prazo de reembolso no boleto?"]:
        found = library.search(business, question)
        assert found.verdict == "choose"
        assert {hit.passage.text for hit in found.choices} == {"Duas faturas.", "Dois dias úteis."}
