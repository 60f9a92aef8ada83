import pytest
from lxml import html
from sqlalchemy import delete

from bot.documents.faq import all_answers
from bot.documents.gaps import ranked_gaps
from bot.documents.group_gaps import watch_questions
from bot.replay.local_chat import LocalChat
from business.customers import Customer
from tests.dashboard.chats import customer_says, sent_to, waiting_chat
from tests.dashboard.owner.support import OpenForm, save
from tests.dashboard.support import text_of
from tests.support import run_jobs

ANSWER = "Yes, we sell gift cards at reception, from $50."


def unanswered(app, business, *questions):
    for question in questions:
        waiting_chat(app, business, question, question, "answer_not_found")


def gaps_of(worker, business, state="open"):
    watch_questions(worker.app, business)
    run_jobs(worker, ["chores"])
    with worker.app.read() as session:
        return ranked_gaps(session, business.id, state, 0, 10)


@pytest.mark.on_both_databases
def test_questions_are_grouped_by_meaning_and_ranked_by_count(app, business, worker):
    dogs = {"Can I bring my dog?", "Are dogs allowed?"}
    gifts = {"Do you sell gift cards?", "Can I buy a gift card?", "¿Venden tarjetas de regalo?"}
    unanswered(app, business, "Is there a lift?", *sorted(dogs), *sorted(gifts))
    assert [set(gap.wordings) for gap in gaps_of(worker, business)] == [gifts, dogs, {"Is there a lift?"}]


@pytest.mark.parametrize(
    "questions",
    [
        ("Can I bring my dog?", "Can I bring my baby?", "Can I bring my cat?"),
        ("Is there a senior discount?", "Is there a discount?", "Is there a student discount?"),
        ("Tem desconto para idoso?", "Tem desconto para estudante?"),
        ("Do you take Visa?", "Do you take Amex?"),
        ("Is there a class on Saturday?", "Is there a class on Sunday?"),
        ("Is there parking?", "How much is parking?", "Is there disabled parking?"),
    ],
)
def test_questions_that_differ_by_a_word_are_listed_apart(app, business, worker, questions):
    unanswered(app, business, *questions)
    assert sorted(gap.wordings for gap in gaps_of(worker, business)) == sorted([one] for one in questions)


@pytest.mark.on_both_databases
def test_two_questions_in_one_message_are_answered_apart(app, business, worker, staff):
    unanswered(app, business, "Hi! Do you sell gift cards? Is there a lift?")
    gifts = next(gap for gap in gaps_of(worker, business) if gap.wordings == ["Do you sell gift cards?"])
    save(staff, f"/unanswered/{gifts.id}/answer", answer=ANSWER)
    assert [gap.wordings for gap in gaps_of(worker, business)] == [["Is there a lift?"]]


def test_a_wording_joins_an_answer_only_if_it_is_ticked(app, business, worker, staff):
    wordings = ["Can I buy a gift card?", "Do you sell gift cards?", "¿Venden tarjetas de regalo?"]
    unanswered(app, business, *wordings)
    form = OpenForm(staff, f"/unanswered/{gaps_of(worker, business)[0].id}/answer")
    assert (form.values["questions"], form.values.getlist("also")) == (wordings[0], [])
    assert form.send(answer=ANSWER, also=wordings[1]) is None
    with app.read() as session:
        assert [answer.questions for _, answer in all_answers(session, business)] == [tuple(wordings[:2])]
    assert [gap.wordings for gap in gaps_of(worker, business)] == [wordings[2:]]


def test_a_wording_that_is_split_off_stays_apart(app, business, worker, staff):
    unanswered(app, business, "Can I bring my dog?", "Are dogs allowed?")
    assert len(gaps_of(worker, business)) == 1
    (split,) = html.fromstring(staff.get("/unanswered").text).xpath("//form[button = 'List separately']")
    staff.post(split.action, data=dict(split.form_values()))
    waiting_chat(app, business, "Tom", "can I bring my dog", "answer_not_found")
    assert [(gap.count, len(gap.wordings)) for gap in gaps_of(worker, business)] == [(2, 1), (1, 1)]


@pytest.mark.parametrize(
    ("replies", "offered"),
    [
        (["Dogs are welcome."], {"dog": "Dogs are welcome."}),
        (
            ["One moment.", "There is a lift.", "No dogs, sorry."],
            {"dog": "No dogs, sorry.", "lift": "There is a lift."},
        ),
        (["Yes, of course."], {}),
        (["No dogs, but we have a lift."], {}),
    ],
)
def test_a_reply_is_offered_only_for_the_question_that_it_answers(
    app, business, worker, staff, replies, offered
):
    chat_id = waiting_chat(app, business, "Maria", "Can I bring my dog?", "answer_not_found")
    waiting_chat(app, business, "Maria", "Is there a lift?", "answer_not_found")
    for text in replies:
        staff.post(f"/chats/{chat_id}/reply", data={"text": text})
    gaps = gaps_of(worker, business)
    assert {gap.wordings[0].split()[-1][:-1]: gap.reply.text for gap in gaps if gap.reply} == offered
    assert (len(gaps), text_of(staff.get("/unanswered")).count("Use this reply")) == (2, len(offered))


def test_staff_choose_which_question_an_unclear_reply_answers(app, business, worker, staff):
    chat_id = waiting_chat(app, business, "Maria", "Can I bring my dog?", "answer_not_found")
    waiting_chat(app, business, "Maria", "Is there a lift?", "answer_not_found")
    staff.post(f"/chats/{chat_id}/reply", data={"text": "Yes, of course."})
    form = OpenForm(staff, f"/messages/{sent_to(app, chat_id)[-1].id}/teach")
    assert form.values["questions"] == ""
    assert form.send(also="Is there a lift?") is None
    assert [gap.wordings for gap in gaps_of(worker, business)] == [["Can I bring my dog?"]]


def test_a_dismissed_question_stays_away_until_it_is_put_back(app, business, worker, staff):
    unanswered(app, business, "Do you sell gift cards?")
    gap_id = gaps_of(worker, business)[0].id
    staff.post(f"/unanswered/{gap_id}/dismiss")
    unanswered(app, business, "Can I buy a gift card?")
    assert gaps_of(worker, business) == []
    staff.post(f"/unanswered/{gap_id}/restore")
    assert [gap.count for gap in gaps_of(worker, business)] == [2]


def test_an_erased_customers_question_goes_with_them(app, business, worker, staff):
    unanswered(app, business, "Do you sell gift cards?")
    gaps_of(worker, business)
    with app.transaction() as tx:
        tx.session.execute(delete(Customer))
    assert "No unanswered questions" in text_of(staff.get("/unanswered"))


@pytest.mark.parametrize("starting_from", ["the list", "the conversation"])
def test_the_next_customer_gets_what_staff_taught(app, business, worker, staff, starting_from):
    first = LocalChat(worker, business, "Maria Souza")
    chat_id = first.say("Do you sell gift cards?").chat_id
    assert "passed your question" in first.new_replies()[0].text
    staff.post(f"/chats/{chat_id}/reply", data={"text": f"Hi Maria! {ANSWER} I'll call 202 555 0177."})

    if starting_from == "the list":
        gaps_of(worker, business)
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
    assert (gaps_of(worker, business), len(gaps_of(worker, business, "answered"))) == ([], 1)

    second = LocalChat(worker, business, "Tom")
    second.say("can I buy a gift card?")
    reply = second.new_replies()[0].text
    assert (ANSWER in reply, "Maria" in reply) == (True, False)


def test_a_question_asked_again_after_its_answer_is_listed_again(app, business, worker, staff):
    unanswered(app, business, "Do you sell gift cards?")
    path = f"/unanswered/{gaps_of(worker, business)[0].id}/answer"
    assert OpenForm(staff, path).send(answer=" ") is not None
    assert len(gaps_of(worker, business)) == 1
    save(staff, path, answer=ANSWER)
    unanswered(app, business, "Can I buy a gift card?")
    assert [gap.wordings for gap in gaps_of(worker, business)] == [["Can I buy a gift card?"]]


def test_a_later_reply_is_paired_with_the_later_question_and_a_note_with_none(app, business, staff):
    chat_id = waiting_chat(app, business, "Maria", "Do you sell gift cards?", "answer_not_found")
    staff.post(f"/chats/{chat_id}/reply", data={"text": ANSWER})
    customer_says(app, business, "Maria", "Is there a lift?")
    staff.post(f"/chats/{chat_id}/reply", data={"text": "There is."})
    reply_id = sent_to(app, chat_id)[-1].id
    assert OpenForm(staff, f"/messages/{reply_id}/teach").values["questions"] == "Is there a lift?"
    staff.post(f"/chats/{chat_id}/note", data={"text": "Owes us money."})
    assert staff.get(f"/messages/{reply_id + 1}/teach").location == f"/chats/{chat_id}"
