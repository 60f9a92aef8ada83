import pytest
from hypothesis import given
from hypothesis import strategies as st

from business.text import language_of

ALL = ("en", "pt", "es")


@pytest.mark.parametrize("current", ALL)
@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("oi", "pt"),
        ("bom dia", "pt"),
        ("nao", "pt"),
        ("qual o horario", "pt"),
        ("vcs abrem sabado?", "pt"),
        ("quero marcar uma consulta", "pt"),
        ("quero um deep cleaning and whitening amanha", "pt"),
        ("holaaa", "es"),
        ("cuanto cuesta", "es"),
        ("a que hora abren", "es"),
        ("quiero cancelar la consulta", "es"),
        ("me duele la muela", "es"),
        ("hello", "en"),
        ("how much", "en"),
        ("can i book a limpeza with João", "en"),
        ("do u hav parkin on sunday", "en"),
    ],
)
def test_a_short_message_tells_its_language(text, language, current):
    assert language_of(text, ALL, current) == language


@pytest.mark.parametrize("current", ALL)
@pytest.mark.parametrize(
    "text",
    [
        "ok",
        "5",
        "Ana",
        "no",
        "15:00",
        "👍",
        "",
        "Deep Cleaning",
        "Limpeza",
        "João da Silva",
        "hola@example.com",
    ],
)
def test_a_message_that_does_not_tell_changes_nothing(text, current):
    assert language_of(text, ALL, current) == current


@pytest.mark.parametrize(
    "text",
    ["i ned a apointmnt", "can yo do mi nails", "si it open", "tem minutes late sory", "no se problem"],
)
def test_typos_do_not_end_english(text):
    assert language_of(text, ALL, "en") == "en"


def test_words_that_portuguese_and_spanish_share_keep_either_and_otherwise_pick_the_first_listed():
    text = "cancelar consulta por favor"
    assert [language_of(text, ALL, current) for current in ("pt", "es")] == ["pt", "es"]
    assert language_of(text, ("en", "es", "pt"), "en") == "es"


@given(st.text() | st.just("hola, quiero una cita"))
def test_only_the_languages_of_the_business_are_chosen(text):
    assert language_of(text, ("en", "pt"), "en") in ("en", "pt")
