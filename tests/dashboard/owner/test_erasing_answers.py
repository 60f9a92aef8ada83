"""An erased customer's details leave what staff taught from their chat."""

import pytest
from sqlalchemy import select

from bot.admin.privacy import erase_customer
from bot.conversations.chats import Chat
from bot.documents.faq import FaqEntry, add_answer, all_answers
from bot.documents.trials import Trial, ask
from business.dependants import remember_dependant
from business.documents import Document, DocumentVersion, StoredPassage
from business.preferences import Learner
from tests.dashboard.chats import customer_says
from tests.support import run_jobs

LIFT = FaqEntry(("Is there a lift?",), "Yes, by the Souza bakery. Maria will show you.")
TAUGHT = {
    ("Do you sell gift cards?", "Hi Bibi! We sell them at reception."): "Hi! We sell them at reception.",
    ("I'm Maria White. Is there wifi?", "Of course, Maria. It is free."): "Of course. It is free.",
    ("Does it make teeth white?", "Yes, very white."): "Yes, very white.",
    ("Can Rex come in with me?", "Dogs must wait outside."): None,
    ("Do you treat diabetics?", "We do. Maria's insulin is no problem."): None,
    ("Who calls me back?", "We ring (202) 555-0177 at noon."): None,
}


@pytest.fixture
def maria(app, business):
    for question, _ in TAUGHT:
        chat_id = customer_says(app, business, "Maria White", question, phone="+12025550177")
    with app.transaction() as tx:
        customer_id = tx.session.get_one(Chat, chat_id).customer.id
        Learner(tx.session, business.id, business.settings, customer_id, tx.now).learn("name", "Bibi", "said")
        remember_dependant(tx.session, business.id, customer_id, "Rex", tx.now)
    return customer_id


def teach(app, business, *answers):
    for answer in answers:
        with app.transaction() as tx:
            add_answer(tx, business, answer)


def stored_text(app):
    columns = (Document.data, Document.upload, DocumentVersion.data, StoredPassage.text, StoredPassage.name)
    with app.read() as session:
        return str([session.scalars(select(column)).all() for column in (*columns, Trial.question)]).lower()


@pytest.mark.parametrize("is_read", [True, False])
def test_taught_answers_lose_their_details_in_every_version(app, business, worker, maria, is_read):
    teach(app, business, *(FaqEntry((question,), text) for question, text in TAUGHT))
    if is_read:
        run_jobs(worker, ["chores"])
    teach(app, business, LIFT)
    with app.transaction() as tx:
        ask(tx, business, "Has Bibi paid?")
    erase_customer(app, business, maria)

    left = stored_text(app).replace("maria will show", "")
    assert [word for word in ("maria", "bibi", "rex", "insulin", "0177") if word in left] == []
    with app.read() as session:
        answers = [answer for _, answer in all_answers(session, business)]
    assert [one.text for one in answers] == [*filter(None, TAUGHT.values()), LIFT.text]
    assert answers[1].questions == ("Is there wifi?",)
    if not is_read:
        run_jobs(worker, ["chores"])
    assert (
        worker.library.search(business, "Do you sell gift cards?").quote == "Hi! We sell them at reception."
    )


def test_a_file_whose_only_answer_was_about_them_goes(app, business, worker, maria):
    teach(app, business, FaqEntry(("Can Rex come in with me?",), "Yes."))
    run_jobs(worker, ["chores"])
    erase_customer(app, business, maria)
    assert "rex" not in stored_text(app)
    assert worker.library.search(business, "Can Rex come in with me?").hits == []
