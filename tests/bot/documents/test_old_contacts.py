"""A document's old address or phone number gives way to the settings, and other people's are left alone."""

import pytest

from bot.documents.clashes.finder import ClashFinder
from business.settings.schema import Settings
from knowledge.passages import Passage
from tests.support import CLINIC

ADDRESS, PHONE = "12 Bark Lane, Albany", "(518) 555-0142"


def corrected(text, heading="", **changes):
    settings = Settings.model_validate(CLINIC | {"address": ADDRESS, "phone": PHONE} | changes)
    finder = ClashFinder(settings, [], lambda file: [], lambda name, service: False)
    return finder.correct(Passage("a.md#1", "a.md", text, heading=heading)).text


@pytest.mark.parametrize(
    ("text", "right"),
    [
        ("Address: 4 W. 5th Ave, Troy, NY 12180\nTel: 518-555-0999", f"Address: {ADDRESS}\nTel: {PHONE}"),
        ("Dogs love it. We're located at 7 Elm St.", f"Dogs love it. We're located at {ADDRESS}."),
        ("Aurora Dental is at 14 Bark Lane.", f"Aurora Dental is at {ADDRESS}."),
        ("Estamos na Rua das Flores, 120.", f"Estamos na {ADDRESS}."),
        ("Llámanos al +1 518 555 0999.", f"Llámanos al {PHONE}."),
    ],
)
def test_the_settings_take_the_place_of_an_old_one(text, right):
    assert corrected(text) == right
    assert corrected(text, address="", phone="") == text


@pytest.mark.parametrize(
    ("heading", "text"),
    [
        ("", "Find us at 12 Bark Ln. Call +1 518 555 0142."),
        ("", "Park at 4 Elm Street."),
        ("", "Call 518 555 0911 in an emergency."),
        ("", "The night clinic is always open. Call 518 555 0911."),
        ("Emergencies", "Call us on 518 555 0911."),
        ("Our Troy branch", "Find us at 99 Old Mill Road."),
        ("", "Call 518 555 0142 or 518 555 0143."),
    ],
)
def test_the_same_one_or_a_special_one_is_quoted_as_written(heading, text):
    assert corrected(text, heading) == text
