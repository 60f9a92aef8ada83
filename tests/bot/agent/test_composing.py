"""A tried question, a draft and a suggestion say what the real reply would."""

from datetime import timedelta

import pytest

from bot.conversations.drafts import Draft, request_draft
from bot.conversations.ownership import claim
from bot.documents.trials import Trial, ask
from business.businesses import Business
from tests.chatting import INSURANCE, PARKING
from tests.support import run_jobs

NOTICE = "The lift is out of order."


def post_notice(customer):
    with customer.app.transaction() as tx:
        business = tx.session.get_one(Business, customer.business.id)
        business.notice, business.notice_until = NOTICE, tx.now + timedelta(days=1)


@pytest.mark.parametrize(
    "question",
    ["Do you have parking? Do you accept insurance?", "I want a person", "My dad is not breathing"],
)
def test_a_tried_question_gets_the_reply_that_a_customer_gets(customer, question):
    customer.say("hello")  # the introduction is said once, and a tried question has none
    post_notice(customer)
    with customer.app.transaction() as tx:
        ask(tx, customer.business, question)
    run_jobs(customer.worker)
    (trial,) = customer.rows(Trial)
    assert NOTICE in trial.result["reply"]
    assert trial.result["reply"] == customer.say(question)
    assert (trial.result["choices"], trial.result["sources"]) == (customer.choices, customer.sources)


def test_a_draft_that_replaces_another_still_gives_the_notice(customer_of):
    customer = customer_of(assistant={"mode": "drafts", "burst_seconds": 0})
    post_notice(customer)
    customer.say("I'd like to book", "a cleaning")
    (draft,) = customer.rows(Draft)
    assert draft.text.count(NOTICE) == 1


def test_a_suggestion_answers_both_questions_of_a_message(customer):
    customer.say("hello")
    customer.staff(claim)
    customer.say("Do you have parking? Do you accept insurance?")
    customer.staff(lambda tx, chat, _user: request_draft(tx, chat))
    customer.wait()
    (draft,) = customer.rows(Draft)
    assert PARKING in draft.text and INSURANCE in draft.text
    assert [source["name"] for source in draft.sources] == ["parking", "insurance"]
