import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.language.intents import (
    SMALL_TALK,
    Intent,
    booked_for,
    is_start_word,
    is_stop_word,
    leans_on_the_last,
    own_name,
    read,
    reader,
    skim,
)
from bot.language.intents.classifier import FILE
from bot.language.intents.examples import read_examples
from bot.language.intents.fit import fingerprint


def listed(texts):
    return [text.strip() for text in texts.split("|")]


BESIDES = {Intent.CANNOT, Intent.BACKGROUND, Intent.GIVE_UP, Intent.NO}
"""These may stand beside a request, as its reason or its lead."""
EXAMPLES = {
    "greeting": "hi | Hello there! | good morning | oi, tudo bem? | bom dia | hola buenas | Hi, I'm Joana",
    "thanks": "thanks! | thank you so much for your help | obrigada | muchas gracias",
    "goodbye": "bye | that's all | see you tomorrow | tchau | hasta luego",
    "filler": """
        hmm | quick question | can I ask something | hello? | 🙂 | ??? | asdfghjkl | test | kkkk |
        tenho uma dúvida | una pregunta
    """,
    "ok": "ok | got it",
    "help": "help | menu | what can you do? | ajuda | ¿qué puedes hacer?",
    "is_bot": "are you a bot? | am I talking to a real person | você é um robô? | eres una persona?",
    "book": """
        I'd like to book an appointment | anything free tomorrow? | can I come in | book a cleaning |
        appointment | i need an apointment | do you have any openings next week |
        can you fit me in today | is Ana free on Friday? | I need a haircut tomorrow |
        can I get a haircut | is tomorrow at 3 free | never mind, book the 13th | can I get an appt |
        Do you have anything at 3? | what's the earliest you have |
        can I make an appointment for any time | I'd like to book with Ana, when is she free |
        I need to see a dentist | tem horário amanhã? | quero marcar uma consulta |
        gostaria de agendar | tem vaga pra sexta? | quiero pedir cita | ¿tienen hueco mañana? |
        necesito un turno | quisiera reservar para el martes
    """,
    "move": """
        reschedule | can I move my appointment? | I need to change my booking to Friday |
        rescedule please | I can't make it tomorrow, can we do Friday? | can I change the time |
        preciso remarcar | mudar meu horário | quiero cambiar mi cita |
        no puedo ir el lunes, ¿puede ser otro día?
    """,
    "cancel": """
        cancel | Cancel. | please cancel my appointment |
        cancel tomorrow's cleaning | cancel it |
        cancel my appointment, even if there is a fee | how do I cancel my booking? | cancelar |
        quero desmarcar | quiero cancelar mi cita
    """,
    "my_booking": """
        when is my appointment? | my bookings | do I have an appointment tomorrow? | am I booked |
        quando é minha consulta? | meus agendamentos | ¿a qué hora es mi cita? | mis citas
    """,
    "late": """
        I'm 10 minutes late | running a bit late | I'll be late for my appointment |
        vou me atrasar | tô atrasada | voy a llegar 10 minutos tarde
    """,
    "give_up": "never mind | nvm | forget it | deixa pra lá | olvídalo",
    "waitlist": """
        put me on the waiting list | let me know if someone cancels | me avisa se vagar |
        lista de espera
    """,
    "anyone": """
        anyone | no preference | whoever is free | doesn't matter | tanto faz | qualquer um |
        me da igual
    """,
    "other_times": "later | another day | anything earlier? | outro dia | mais tarde | otra hora",
    "not_it": "None of these | neither | nenhuma dessas | ninguno | no, that's not it",
    "cannot": "I can't make it | I won't be able to come | não vou poder ir | no voy a poder ir",
    "back_to_assistant": "back to the assistant | bot | assistente | asistente | volver al asistente",
    "ask_hours": """
        do you open saturdays | what are your opening hours? | what time do you close |
        are you open today? | opening times | is the clinic open on Sunday | when are you open |
        que horas vocês abrem? | abre sábado? | qual o horário de funcionamento |
        ¿a qué hora cierran? | ¿abren los sábados?
    """,
    "ask_price": "how much is a cleaning? | prices | quanto custa o corte? | qual o valor | ¿cuánto cuesta?",
    "ask_services": """
        what do you offer? | what services do you have | quais serviços vocês têm |
        ¿qué servicios ofrecen?
    """,
    "ask_address": """
        where are you? | what's your address | onde vocês ficam? | qual o endereço |
        ¿dónde están ubicados?
    """,
    "ask_phone": "what's your phone number? | can I call you | qual o telefone | ¿cuál es su teléfono?",
    "greeting book thanks": "Hi, can I book for Friday? Thanks",
    "book ask_price": """
        I want to book a cleaning and how much is it? | how much is a cut? can I book one tomorrow?
    """,
}


@pytest.mark.parametrize(
    ("text", "names"), [(text, names) for names, texts in EXAMPLES.items() for text in listed(texts)]
)
def test_reads_what_is_asked_for(text, names):
    wanted, found = {Intent(name) for name in names.split()}, read(text).intents
    assert wanted <= found
    assert not found - wanted - SMALL_TALK - BESIDES


def test_the_weights_were_fitted_on_the_examples_as_they_are():
    with np.load(FILE) as stored:
        assert stored["fingerprint"] == fingerprint(list(read_examples())), "Run python -m bot.language.fit"


def test_an_example_with_an_unknown_intent_is_named(tmp_path):
    (tmp_path / "en").mkdir()
    (tmp_path / "en" / "intents.txt").write_text("[yes] yes\n[bok] a cut please\n")
    with pytest.raises(ValueError, match="line 2"):
        list(read_examples(tmp_path))


@pytest.mark.parametrize(
    "clauses",
    [
        {"can we do Wednesday instead,": "change", "I'm working Friday": "cannot"},
        {"mi mamá usa andadera,": "background", "hay elevador?": "question"},
        {"ok,": "ok", "I'll ask my wife": "undecided"},
        {"hi": "greeting", "how much is a cut": "ask_price", "and are you open on sunday": "ask_hours"},
        {"bonjour": "greeting", "je voudrais annuler mon rdv de jeudi": "cancel"},
        {"Ich habe überwiesen, hier der Beleg.": "staff_task", "Danke!": "thanks"},
    ],
)
def test_each_clause_has_its_own_intent(clauses):
    assert {one.text: one.intent for one in read(" ".join(clauses)).clauses} == clauses


def test_skimming_tells_questions_without_the_encoder():
    assert skim("Hello. do you have parking. Is there wifi?").questions == [
        "do you have parking.",
        "Is there wifi?",
    ]


@pytest.mark.parametrize(
    "text",
    listed("""
        what is your cancellation policy? | is there a fee if I cancel? |
        do I need to book in advance? | what happens if I'm late? |
        what should I bring to my appointment? | do I need an appointment? | can I book online? |
        how much is the cancellation fee? | can I cancel at any time? |
        cancel my order | how late can I reschedule? | what time does the pool open? |
        what are the breakfast hours | when is check-in? | is parking available tomorrow? |
        is wifi free | what's your email address | how much notice do you need |
        do you bring it to the door? |
        where is the bus stop | the pain won't stop | can I stop by the pharmacy |
        is anyone allowed to come with me | I need a receipt for Monday | can I bring a book |
        do you have a gluten free menu | test results | parking | XK-200 |
        qual a política de cancelamento? | tem multa se eu desmarcar? | precisa marcar antes? |
        tem vaga de estacionamento? | que horas abre a piscina? | ¿qué pasa si llego tarde? |
        ¿hay que pedir cita?
    """),
)
def test_a_question_for_the_documents_is_no_booking_and_no_question_about_the_settings(text):
    assert read(text).intents <= {Intent.QUESTION, Intent.BACKGROUND, Intent.TROUBLE, Intent.STAFF_TASK}


@pytest.mark.parametrize("text", ["cancel", "end", "quit", "stop the booking", "I want to stop smoking"])
def test_only_an_unmistakable_message_opts_out(text):
    assert not is_stop_word(text)


def test_the_keywords_are_matched_exactly():
    assert all(map(is_stop_word, listed("STOP | stop please | unsubscribe | parar | baja | Stopp")))
    assert all(map(is_start_word, listed("START | unstop | voltar a receber")))


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("hi\nquick question\ndo you open saturdays", "do you open saturdays"),
        ("Olá, boa tarde! Vocês têm estacionamento? Obrigada", "Vocês têm estacionamento?"),
        ("¡Hola! ¿Abren mañana?", "¿Abren mañana?"),
        ("hi my name is Ana Lima and I need a cleaning please", "and I need a cleaning please"),
        ("hello is there parking thanks", "is there parking"),
        ("Hi Ana,\nDo you take Visa?\nBest regards,\nTom Lee", "Do you take Visa?"),
        ("ok thanks, bye 👋", ""),
        ("sdfsdfsdf", ""),
        *(
            (text, text)
            for text in listed("wifi? | parking | XK-200 | HDMI | PSTN5 | test results | Great Lengths")
        ),
        *((text, text) for text in listed("3 | is it 12.50, or 1,200? | hi-fi repairs")),
    ],
)
def test_courtesies_and_noise_are_left_out(text, left):
    assert read(text).core == left


@pytest.mark.parametrize(
    "parts",
    [
        ["do you have parking", " ", "and how much is a cleaning?"],
        ["Do you open Sundays?", " Also, ", "is there wifi?"],
        ["do you have parking", "\n", "where are you"],
        ["I'm new here. Do you take Visa?", " ", "My son is 4. Do you see children?"],
        ["tem estacionamento", " ", "e quanto custa a limpeza?"],
        ["¿Abren los sábados", " ", "y cuánto cuesta un corte?"],
        ["do you take Visa and Amex?"],
        ["Do you take Visa? Or Amex?"],
        ["I have a dog. Can I bring him? He is small."],
        ["I have a dog and can I bring him?"],
        ["Is Dr. Lee in today?"],
        ["if I cancel, do I pay?"],
        ["when and where is the class?"],
        ["do you have\nparking?"],
        ["parking"],
    ],
)
def test_a_message_is_split_into_its_requests(parts):
    assert read("".join(parts)).questions == parts[::2]


def test_reading_a_message_tags_each_word_once(monkeypatch):
    tagged, word_vectors = [], reader.word_vectors
    monkeypatch.setattr(reader, "word_vectors", lambda words: tagged.append(words) or word_vectors(words))
    text = "Is there parking? " + "It rained. " * 300 + "and so on " * 100
    reader.read(text)
    assert sum(map(len, tagged)) == len(text.split())
    assert max(map(len, tagged)) <= 2 * reader.LONG_STRETCH


def test_an_empty_message_has_no_clause():
    assert read("").clauses == ()


def test_small_talk_holds_no_request():
    assert read("hi, thanks").questions == []


@pytest.mark.parametrize(
    "text",
    listed(
        "wifi? | hi do you open saturdays | I'd like to know the price | tem estacionamento | cuanto cuesta"
    ),
)
def test_questions_need_no_question_mark(text):
    assert read(text).is_question


@pytest.mark.parametrize(
    "text", listed("Will Smith | do it | Friday is fine | pode ser | May 3 | can do | quero marcar")
)
def test_statements_are_not_questions(text):
    assert not read(text).is_question


@pytest.mark.parametrize(
    "text",
    listed(
        """
            and on Saturday? | how much is it? | what about kids | does it hurt? | e para crianças? |
            ¿y los domingos?
        """
    ),
)
def test_a_follow_up_leans_on_the_last_question(text):
    assert leans_on_the_last(text)


@pytest.mark.parametrize(
    "text",
    listed(
        """
            how much is a cleaning? | is it possible to pay by card? | and do you have parking? |
            é caro o corte?
        """
    ),
)
def test_a_whole_question_is_no_follow_up(text):
    assert not leans_on_the_last(text)


@pytest.mark.parametrize(
    ("text", "person"),
    [
        ("for my son", "son"),
        ("a haircut for my daughter Mia tomorrow", "Mia"),
        ("for my son Friday at 3", "son"),
        ("for my 5 year old son, his name is leo", "leo"),
        ("for my son's checkup", "son"),
        ("my wife needs a cleaning", "wife"),
        ("para o meu filho", "filho"),
        ("pra minha mãe, Maria da Silva", "Maria da Silva"),
        ("para mi hija", "hija"),
        ("for my back", None),
        ("for me, with Ana", None),
        ("I'm a friend of my sister's dentist", None),
    ],
)
def test_finds_who_a_booking_is_for(text, person):
    assert booked_for(text) == person


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("I'm Joana", "Joana"),
        ("hi, this is Sean O'Brien, can I book?", "Sean O'Brien"),
        ("my name is ana lima and I need a cut", "ana lima"),
        ("My name is April", "April"),
        ("Hi, Tom here. Are you open?", "Tom"),
        ("me llamo José García", "José García"),
        ("oi, sou a Inês", "Inês"),
        *(
            (text, None)
            for text in listed("I'm late | I'm Diabetic | I'M FURIOUS | it's Friday | I'm Ana's mother")
        ),
        *((text, None) for text in listed("my name is wrong | soy nuevo | this is Ridiculous | it's Botox")),
    ],
)
def test_finds_the_writers_name(text, name):
    assert own_name(text) == name


@settings(max_examples=150)
@given(
    st.text()
    | st.lists(st.sampled_from([*listed("hi|I'm|Ana|and|for my|son|?|,|ß|thanks|do you"), "\n"])).map(
        " ".join
    )
)
def test_any_text_is_read_without_adding_to_it(text):
    assert read(text).intents <= set(Intent)
    for part in [read(text).core, *read(text).questions, own_name(text), booked_for(text)]:
        letters = iter(text)
        assert all(letter in letters for letter in part or "" if letter.isalnum())


@pytest.mark.parametrize(
    "text",
    [
        "Quero abrir uma padaria, como faço o licenciamento?",
        "Quero trocar de plano. O que faço?",
        "Quiero vender mi coche, ¿qué documentos hacen falta?",
        "I want to cancel my membership. What do I do?",
        "faz luzes? quanto fica?",
    ],
)
def test_a_question_keeps_the_statement_that_gives_its_subject(text):
    assert read(text).questions == [text]
