"""The assistant's panel in a real browser."""

import threading

import pytest
from playwright.sync_api import expect

from bot.core.leases import WORKER_PREFIX, hold_lease
from bot.dashboard.assistant import stream
from bot.staff.assistant.run import answer_question
from bot.web import create_app
from tests.bot.staff.office import Office, at
from tests.dashboard.support import PHONE, signed_in_client
from tests.standins.model import call, calls, halfway, say

ANSWER = "Tomorrow there are 2 appointments:\n- Maria Silva at 10:00\n- <b>Leo</b> at 11:00, the last one"


@pytest.fixture
def office(app):
    hold_lease(app, WORKER_PREFIX + "one", "one", 3600)
    return Office(app)


@pytest.fixture
def flask_app(app, office):
    return create_app(app)


@pytest.fixture
def sam(flask_app, office):
    return signed_in_client(flask_app, office.staff)


@pytest.fixture
def running_worker(worker, model):
    stopping = threading.Event()

    def work():
        while not stopping.wait(0.05):
            for job in [job for job in list(worker.app.queue.jobs) if job.lane == "staff"]:
                worker.app.queue.jobs.remove(job)
                answer_question(worker, job.subject)

    thread = threading.Thread(target=work)
    thread.start()
    yield
    stopping.set()
    model.closing.set()
    thread.join()


def test_an_answer_streams_across_a_reload_and_one_card_is_approved_and_another_rejected(
    open_page, sam, office, model, running_worker
):
    maria, leo = office.book(at(2, 10)), office.book(at(2, 11), office.customer("<b>Leo</b>")[1])
    go_on = threading.Event()
    model.script(call("get_schedule", days="tomorrow"), halfway(say(ANSWER), go_on))
    page = open_page(sam, "/calendar?day=2027-03-02")
    panel, words = page.get_by_role("complementary", name="Ask the assistant"), page.locator(".words")
    page.keyboard.press("Alt+A")
    expect(panel).to_contain_text("On screen: Tuesday, March 2")
    page.keyboard.type("Who is coming?\n")
    for _ in range(2):
        expect(words).to_contain_text("Tomorrow there are")
        expect(panel.locator("summary")).to_have_text(["Read the calendar"])
        assert ANSWER.startswith(words.text_content()) and words.text_content() != ANSWER
        page.reload()
    go_on.set()
    expect(panel.locator("[data-spoken]")).to_have_text(ANSWER)
    assert words.text_content() == ANSWER and words.locator("b").count() == 0

    model.script(
        calls(
            call("move_appointment", appointment_id=maria, when="tomorrow at 15:00"),
            call("cancel_appointment", appointment_id=leo),
        )
    )
    panel.get_by_label("Your question").fill("Move Maria to 3, and cancel Leo")
    panel.get_by_role("button", name="Ask", exact=True).click()
    moving, cancelling = panel.locator("[data-card]").nth(0), panel.locator("[data-card]").nth(1)
    expect(cancelling).to_contain_text("<b>Leo</b>")
    assert office.sent() == []
    moving.get_by_role("button", name="Approve").click()
    expect(moving).to_contain_text("Done. Approved by Sam.")
    expect(page.locator("#board .event", has_text="Maria")).to_contain_text("3:00")
    cancelling.get_by_role("button", name="Reject").press("Enter")
    expect(cancelling).to_contain_text("Rejected by Sam.")
    expect(cancelling).to_be_focused()
    assert office.appointments() == [(at(2, 15), "Ana", "booked"), (at(2, 11), "Ana", "booked")]
    assert len(office.sent()) == 1
    page.keyboard.press("Escape")
    expect(panel).to_be_hidden()
    expect(page.get_by_role("button", name="Ask the assistant")).to_be_focused()


def test_on_a_phone_it_covers_the_conversation_and_short_streams_lose_nothing(
    open_page, sam, office, model, running_worker, monkeypatch
):
    monkeypatch.setattr(stream, "OPEN_SECONDS", 0)
    model.script(halfway(say("Ela só disse olá, e ainda não pediu nada."), threading.Event()))
    page = open_page(sam, f"/chats/{office.chat_id}", PHONE, locale="pt-BR")
    page.get_by_role("button", name="Pedir ao assistente").click()
    panel = page.get_by_role("dialog", name="Pedir ao assistente")
    expect(panel).to_contain_text("Na tela: a conversa com Maria Silva")
    panel.get_by_role("button", name="Quem vem amanhã?").click()
    expect(panel.locator(".words")).to_contain_text("Ela só")
    for _ in range(2):
        with page.expect_response(lambda response: "/live/assistant" in response.url):
            pass
    assert panel.locator(".words").text_content().count("Ela só") == 1
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    panel.get_by_role("button", name="Parar").click()
    expect(panel).to_contain_text("Interrompido")
    page.on("dialog", lambda question: question.accept())
    panel.get_by_role("button", name="Nova conversa").click()
    expect(panel).to_contain_text("Pergunte com as suas palavras")


def test_on_a_phone_a_link_in_it_uncovers_the_page_that_it_opens(open_page, flask_app, office):
    page = open_page(signed_in_client(flask_app, office.owner), "/", PHONE)
    page.get_by_role("button", name="Ask", exact=True).click()
    page.get_by_role("dialog").get_by_role("link", name="Connect a language model").click()
    page.wait_for_url("**/connections")
    expect(page.locator("#assistant")).to_be_hidden()
