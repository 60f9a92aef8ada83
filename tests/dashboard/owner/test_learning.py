import pytest
from lxml import html
from sqlalchemy import delete

from bot.local_chat import LocalChat
from bot.owner.gaps import ranked_gaps
from bot.owner.grouping import watch_questions
from business.customers import Customer
from tests.dashboard.chats import customer_says, sent_to, waiting_chat
from tests.dashboard.owner.support import OpenForm, save
from tests.dashboard.support import text_of
from tests.support import run_jobs

ANSWER = "Yes, we sell gift cards at reception, from $50."


def unanswered(desk, business, *questions):
    for question in questions:
        waiting_chat(desk, business, question, question, "answer_not_found")


def gaps_of(bench, business, state="open"):
    watch_questions(bench.desk, business)
    run_jobs(bench, ["chores"])
    with bench.desk.read() as session:
        return ranked_gaps(session, business.id, state, 0, 10)


@pytest.mark.on_both_databases
def test_questions_are_grouped_by_meaning_and_ranked_by_count(desk, business, bench):
    dogs = {"Can I bring my dog?", "Are dogs allowed?"}
    gifts = {"Do you sell gift cards?", "Can I buy a gift card?", "¿Venden tarjetas de regalo?"}
    unanswered(desk, business, "Is there a lift?", *sorted(dogs), *sorted(gifts))
    assert [set(gap.wordings) for gap in gaps_of(bench, business)] == [gifts, dogs, {"Is there a lift?"}]


def test_a_dismissed_question_stays_away_until_it_is_put_back(desk, business, bench, staff):
    unanswered(desk, business, "Do you sell gift cards?")
    gap_id = gaps_of(bench, business)[0].id
    staff.post(f"/unanswered/{gap_id}/dismiss")
    unanswered(desk, business, "Can I buy a gift card?")
    assert gaps_of(bench, business) == []
    staff.post(f"/unanswered/{gap_id}/restore")
    assert [gap.count for gap in gaps_of(bench, business)] == [2]


def test_an_erased_customers_question_goes_with_them(desk, business, bench, staff):
    unanswered(desk, business, "Do you sell gift cards?")
    gaps_of(bench, business)
    with desk.change() as change:
        change.session.execute(delete(Customer))
    assert "No unanswered questions" in text_of(staff.get("/unanswered"))


@pytest.mark.parametrize("starting_from", ["the list", "the conversation"])
def test_the_next_customer_gets_what_staff_taught(desk, business, bench, staff, starting_from):
    first = LocalChat(bench, business, "Maria Souza")
    chat_id = first.say("Do you sell gift cards?").chat_id
    assert "passed your question" in first.new_replies()[0].text
    staff.post(f"/chats/{chat_id}/reply", data={"text": f"Hi Maria! {ANSWER} I'll call 202 555 0177."})

    if starting_from == "the list":
        gaps_of(bench, business)
        page, link = staff.get("/unanswered"), "Use this reply"
    else:
        page, link = staff.get(f"/chats/{chat_id}"), "Teach the assistant"
    path = html.fromstring(page.text).xpath(f"//a[. = '{link}']/@href")[0]
    assert html.fromstring(staff.get(path).text).xpath("//mark/text()") == ["Maria", "202 555 0177"]
    preview = OpenForm(staff, path)
    assert (preview.values["questions"], ANSWER in preview.values["answer"]) == (
        "Do you sell gift cards?",
        True,
    )
    assert preview.send(answer=ANSWER) is None
    assert (gaps_of(bench, business), len(gaps_of(bench, business, "answered"))) == ([], 1)

    second = LocalChat(bench, business, "Tom")
    second.say("can I buy a gift card?")
    reply = second.new_replies()[0].text
    assert (ANSWER in reply, "Maria" in reply) == (True, False)


def test_a_question_asked_again_after_its_answer_is_listed_again(desk, business, bench, staff):
    unanswered(desk, business, "Do you sell gift cards?")
    path = f"/unanswered/{gaps_of(bench, business)[0].id}/answer"
    assert OpenForm(staff, path).send(answer=" ") is not None
    assert len(gaps_of(bench, business)) == 1
    save(staff, path, answer=ANSWER)
    unanswered(desk, business, "Can I buy a gift card?")
    assert [gap.wordings for gap in gaps_of(bench, business)] == [["Can I buy a gift card?"]]


def test_a_later_reply_is_paired_with_the_later_question_and_a_note_with_none(desk, business, staff):
    chat_id = waiting_chat(desk, business, "Maria", "Do you sell gift cards?", "answer_not_found")
    staff.post(f"/chats/{chat_id}/reply", data={"text": ANSWER})
    customer_says(desk, business, "Maria", "Is there a lift?")
    staff.post(f"/chats/{chat_id}/reply", data={"text": "There is."})
    reply_id = sent_to(desk, chat_id)[-1].id
    assert OpenForm(staff, f"/messages/{reply_id}/teach").values["questions"] == "Is there a lift?"
    staff.post(f"/chats/{chat_id}/note", data={"text": "Owes us money."})
    assert staff.get(f"/messages/{reply_id + 1}/teach").location == f"/chats/{chat_id}"
