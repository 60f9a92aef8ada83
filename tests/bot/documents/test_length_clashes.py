"""What customers may read of a document that says how long something takes. Model-labelled."""

import pytest

from bot.documents.clashes.finder import ClashFinder
from business.settings.schema import Settings
from knowledge.readers import read_file

SETTINGS = Settings.model_validate(
    {
        "slug": "shop",
        "name": "Summer Lane",
        "timezone": "America/New_York",
        "languages": ["en", "es", "pt", "fr", "de"],
        "hours": {"mon-fri": "09:00-18:00"},
        "staff": [{"name": "Ana"}],
        "services": [
            {"name": "Cleaning", "minutes": 30, "price": 90},
            {"name": "Whitening", "minutes": 60, "price": 250},
            {"name": "Massage", "minutes": 60},
            {"name": "Cut and beard", "minutes": 40},
            {"name": "Dog bath", "minutes": 40},
            {"name": "Groom", "minutes": 60, "variants": ["Small dog", {"name": "Large dog", "minutes": 90}]},
        ],
    }
)


def as_quoted(text):
    passages = read_file("list.csv" if ";" in text.partition("\n")[0] else "list.md", text.encode())
    finder = ClashFinder(SETTINGS, [], lambda _: passages, lambda *_: False)
    corrected = [finder.correct(passage) for passage in passages]
    return "\n".join(one.text for one in corrected if one), corrected == passages


@pytest.mark.parametrize(
    ("text", "right"),
    [
        ("A cleaning takes 45 minutes.", "A cleaning takes 30 minutes."),
        ("A routine scale and polish usually lasts about an hour.", "lasts about 30 minutes."),
        ("Your whitening appointment is an hour and a half long.", "is 60 minutes long."),
        ("Whitening takes 1 hour and 15 minutes and costs $200.", "takes 60 minutes and costs $250.00."),
        ("A cleaning costs $90 and takes forty-five minutes.", "takes 30 minutes."),
        ("A cut and beard, which includes a wash, takes half an hour.", "takes 40 minutes."),
        ("A cleaning takes 40-50 minutes, and a massage takes 1h30.", "30 minutes, and a massage takes 60"),
        ("We're open 8 to 4. A cleaning takes 45 minutes.", "A cleaning takes 30 minutes."),
        ("A large dog groom takes 60 minutes.", "takes 90 minutes."),
        ("A groom takes 45 minutes.", "takes 60 minutes – 90 minutes."),
        ("## Cleaning\nIt takes 45 minutes.", "It takes 30 minutes."),
        ("## Cleaning\nWe remove tartar. The appointment takes 45 minutes.", "takes 30 minutes."),
        ("# Summer Lane\n## Cleaning\nDuration: 45 min", "Duration: 30 minutes"),
        ("- Cleaning (45 min): $90\n- Floss: $5", "Cleaning (30 minutes): $90"),
        ("- Whitening - $200 - 45 min\n- Floss - $5", "$250.00 - 60 minutes"),
        ("## Appointment lengths\n- Massage: 60 min\n- Cleaning: 45 min", "Cleaning: 30 minutes"),
        ("Service;Minutes;Price\nCleaning;45;$90", "Minutes: 30\n"),
        ("Service;Duration\nMassage;approx. 1.5 hours", "approx. 60 minutes"),
        ("Question;Answer\nHow long does a cleaning take?;About 45 minutes.", "About 30 minutes."),
        ("Question;Answer\nHow long is a massage?;It takes between 20 and 40 minutes.", "takes 60 minutes."),
        ("A limpeza dura cerca de uma hora.", "dura cerca de 30 minutos."),
        ("Pregunta;Respuesta\n¿Cuánto dura el masaje?;Dura una hora y media.", "Dura 60 minutos."),
        ("Le massage dure environ une demi-heure.", "dure environ 60 minutes."),
        ("Eine Zahnreinigung dauert ca. 45 Minuten.", "dauert ca. 30 Minuten."),
    ],
)
def test_an_old_length_becomes_that_of_the_settings(text, right):
    assert right in as_quoted(text)[0]


@pytest.mark.parametrize(
    "text",
    [
        "A cleaning takes half an hour.",
        "A cleaning takes about 25 minutes.",
        "A cleaning takes 20 to 40 minutes.",
        "A cleaning takes up to 45 minutes.",
        "A groom takes 75 minutes.",
        "A dog bath takes 20 minutes to dry.",
        "A dog bath takes 20 minutes, and 20 minutes more to dry.",
        "Drying after a dog bath takes 20 minutes.",
        "Washing your dog takes 20 minutes.",
        "Booking a massage takes 25 minutes.",
        "Massage booking takes 25 minutes.",
        "Getting to your cleaning takes 20 minutes.",
        "Cancel a massage 2 hours before it starts.",
        "Do not eat for 45 minutes after a cleaning.",
        "Allow 45 minutes for a cleaning.",
        "Whitening lasts 8 hours.",
        "A cleaning never takes 45 minutes.",
        "A deep cleaning takes 45 minutes.",
        "Your first cleaning takes 45 minutes.",
        "A cleaning and whitening takes 80 minutes.",
        "A cleaning takes 20 minutes for children.",
        "A cleaning with Ana takes 45 minutes.",
        "Does a cleaning take 45 minutes?",
        "We also sell a kit for use at home. Whitening takes 30 minutes.",
        "## Kids\nA cleaning takes 20 minutes.",
        "## Laser whitening\nWhitening takes 30 minutes.",
        "## Whitening\nWe put on a gel. It takes 25 minutes.",
        "## Whitening\nThe drive from the station takes 25 minutes.",
        "## Drying times\n- Dog bath: 20 min\n- Groom: 30 min",
        "## Before your visit\nDo not eat for:\n- Cleaning: 1 hour\n- Whitening: 2 hours",
        "## Services\n- Massage: 30 min\n- Massage: 90 min",
        "- Whitening (30 min): $120\n- Whitening (60 min): $250",
        "- Massage (30 min): $40",
        "- Cleaning: $90 an hour",
        "- Limpeza: $90 cada 45 minutos",
        "Service;Drying time;Notice\nDog bath;20 min;1 hour",
        "Question;Answer\nHow long should I wait after a cleaning?;About 45 minutes.",
        "Question;Answer\nHow long before a massage can I cancel?;2 hours.",
        "Question;Answer\nIs it far to come for a cleaning?;It takes 20 minutes.",
        "Depois da limpeza, o efeito dura uma hora.",
        "Die Anfahrt zur Massage dauert 30 Minuten.",
    ],
)
def test_a_right_length_and_that_of_something_else_are_left_alone(text):
    assert as_quoted(text)[1]
