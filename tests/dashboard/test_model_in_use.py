"""What the pages say of the language model agrees with what a worker would do."""

import pytest

from tests.dashboard.support import text_of
from tests.support import add_business

SECOND = "anthropic:claude-haiku-5-5"


@pytest.fixture
def business(app, model, request):
    return add_business(app, assistant=request.param)


@pytest.mark.parametrize("business", [{"model": "openai:gpt-5", "second_model": SECOND}], indirect=True)
def test_a_second_model_counts_when_only_it_has_a_key(owner):
    assert f"Replies are written by {SECOND}" in text_of(owner.get("/settings/assistant"))
    form = {"name": "Weekly", "at": "08:00", "days": "mon", "most_messages": "10", "last_day": "2027-06-01"}
    form |= {"instruction": "Sum up the week.", "tools": "get_schedule"}
    assert owner.post("/routines/new?kind=instruction", data=form).status_code == 303


@pytest.mark.parametrize("business", [{"model": SECOND, "strict": True}], indirect=True)
def test_in_strict_mode_the_model_is_not_said_to_write(owner):
    text = text_of(owner.get("/settings/assistant"))
    assert f"{SECOND} chooses each reply" in text and "Replies are written by" not in text
