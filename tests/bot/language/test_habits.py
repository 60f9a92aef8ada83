import pytest

from bot.language.intents import Intent, read_intents
from bot.language.intents.habits import read_habits, stated_name


@pytest.mark.parametrize(
    ("text", "part", "person"),
    [
        ("I usually come in the afternoon", "afternoon", ""),
        ("mornings work best for me", "morning", ""),
        ("I always see Dr. Ana and I prefer evenings", "evening", "with Dr. Ana"),
        ("sempre venho de manhã", "morning", ""),
        ("Oi! Costumo marcar com o Bruno.", None, "with Bruno"),
        ("prefiero las tardes", "afternoon", ""),
        ("siempre me atiende Ana", None, "with Ana"),
        ("I always work mornings", None, ""),
        ("I don't like mornings", None, ""),
        ("I prefer mornings on Fridays", None, ""),
        ("do I always see Ana?", None, ""),
        ("prefiro de manhã", None, ""),
        ("prefiero mañana", None, ""),
    ],
)
def test_only_a_lasting_statement_is_a_habit(text, part, person):
    habits = read_habits(text)
    assert (habits.time_of_day, habits.person) == (part, person)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Hi, my name is Maria da Silva", "Maria da Silva"),
        ("me llamo lucía embarazada", "Lucía"),
        ("you can call me Sam", "Sam"),
        ("please call me urgently", ""),
        ("Hola, soy Diabética", ""),
        ("My name is Ana HIV Positive", "Ana"),
    ],
)
def test_only_a_stated_name_is_kept(text, name):
    assert stated_name(text) == name


@pytest.mark.parametrize(
    "text",
    ["forget it", "don't forget me", "I forgot my name badge", "esquece", "recuérdame la cita", "olvídalo"],
)
def test_like_words_are_not_about_memory(text):
    assert not read_intents(text) & {Intent.FORGET_ME, Intent.NEVER_REMEMBER, Intent.REMEMBER_ME}
