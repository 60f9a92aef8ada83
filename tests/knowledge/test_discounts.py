"""One group's discount is no answer for another group."""

import pytest

from knowledge.passages import Passage
from knowledge.statements.service_names import prices_what_was_asked

STUDENTS = Passage("a", "a.csv", "Students get 10% off on Tuesdays.", ("Do you do student discounts?",))


@pytest.mark.parametrize(
    ("question", "verdict"),
    [("any discount for seniors?", "no"), ("is it cheaper for students?", "yes"), ("any discounts?", "yes")],
)
def test_a_percentage_is_given_only_for_its_own_group(question, verdict):
    assert prices_what_was_asked(question, STUDENTS) == verdict
