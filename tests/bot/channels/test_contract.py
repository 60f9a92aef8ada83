"""What every channel must do."""

import logging
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from bot.channels.health import channel_health, check_channels
from bot.channels.lockouts import lockouts
from bot.conversations.receive import Incoming, receive
from tests.bot.channels.office import choices
from tests.standins.mail import PASSWORD, MailStandin
from tests.standins.messaging import LOST_ANSWER, LOST_REQUEST
from tests.standins.meta import ACCESS_TOKEN, APP_SECRET, MetaStandin
from tests.standins.telegram import SECRET, TOKEN, TelegramStandin
from tests.standins.twilio import AUTH_TOKEN, TwilioStandin

TEMPORARY = {
    MetaStandin: [(400, 130429), (500, 131000)],
    TwilioStandin: [(429, 20429), (503, 20503)],
    TelegramStandin: [(429, "Too Many Requests: retry after 3", 3), (502, "Bad Gateway")],
    MailStandin: ["421 4.7.0 Slow down", "451 4.3.0 Try again later"],
}
PERMANENT = {
    MetaStandin: (400, 131030),
    TwilioStandin: (400, 21211),
    TelegramStandin: (400, "Bad Request: chat not found"),
    MailStandin: "550 5.1.1 No such user",
}
SECRETS = {
    MetaStandin: "META_ACCESS_TOKEN",
    TwilioStandin: "TWILIO_AUTH_TOKEN",
    TelegramStandin: "TELEGRAM_BOT_TOKEN",
    MailStandin: "EMAIL_PASSWORD",
}
JPEG = b"\xff\xd8\xff\xe0 a photo \x00\x01"
PDF = b"%PDF-1.7 a form \x00\xff"


@pytest.mark.on_both_databases
def test_a_message_is_stored_with_its_turn_and_the_reply_reaches_the_sender(office, phone):
    phone.say("Olá! Do you open on Saturdays? 👍")
    assert [message.text for message in office.inbound] == ["Olá! Do you open on Saturdays? 👍"]
    assert office.chat.customer.name == "Sam Rivera"
    assert [job.subject for job in office.jobs("turn")] == [office.chat.id]

    assert office.reply("Yes, from 9 to 1.").status == "sent"
    assert phone.texts() == ["Yes, from 9 to 1."]


def test_the_same_message_twice_is_stored_and_answered_once(office, phone):
    payload = phone.inbound("Is there parking?")
    phone.post(payload)
    phone.post(payload)
    assert len(office.inbound) == len(office.jobs("turn")) == 1


@pytest.mark.on_both_databases
@pytest.mark.parametrize("phone", ["whatsapp", "meta"], indirect=True)
def test_twin_webhooks_at_the_same_moment_store_one_message(office, phone):
    payload = phone.inbound("Is there parking?")
    with ThreadPoolExecutor(4) as pool:
        assert {answer.status_code for answer in pool.map(phone.post, [payload] * 4)} == {200}
    assert len(office.inbound) == len(office.jobs("turn")) == 1


def test_marks_that_a_channel_could_read_as_formatting_arrive_as_written(office, phone):
    text = "Use code SPRING_SALE_27: 2 * 3 < 7 & <b>more</b> at https://example.com/a_b_c [here](x) {{1}}"
    phone.say("Any offers?")
    office.reply(text)
    assert phone.texts() == [text]


FRAGMENTS = st.one_of(
    st.text(st.characters(codec="utf-8", exclude_characters="\0"), min_size=1, max_size=30),
    st.sampled_from(
        ["We open at nine. ", "👩‍👩‍👧", "😀", "e\u0301", "\n", "\n\n", "\t", "{{2}}", "x" * 40, "\n.\n"]
    ),
)
REPLIES = st.lists(st.tuples(FRAGMENTS, st.sampled_from([1, 1, 7, 110])), min_size=1, max_size=5).map(
    lambda runs: "".join(fragment * times for fragment, times in runs)
)
LABELS = st.lists(st.text("aя😀 ", min_size=1, max_size=80).filter(str.strip), max_size=10, unique=True)


def test_any_reply_arrives_whole_and_within_the_limits(office, phone):
    """The stand-ins refuse anything over a limit."""
    phone.say("hello")

    @settings(max_examples=15)
    @given(REPLIES.filter(str.strip), LABELS)
    @example("😀" * 2049, [])
    @example("x" * 1590, ["Yes", "No"])
    def arrives(text, labels):
        before = len(phone.seen)
        assert office.reply(text, choices(*labels)).status == "sent"
        shown = "".join("".join(message.text for message in phone.seen[before:]).split())
        assert shown.startswith("".join(text.split()))
        assert all(label in phone.seen[-1].buttons or "".join(label.split()) in shown for label in labels)

    arrives()


def test_temporary_failures_are_retried_and_the_order_is_kept(office, phone):
    phone.say("hello")
    phone.failures.extend(TEMPORARY[type(phone)])
    office.queue("First.")
    office.queue("Second.")
    office.deliver(wait=False)
    assert phone.texts() == []

    office.deliver()
    assert phone.texts() == ["First.", "Second."]
    assert [(each.status, each.failure_reason) for each in office.outbound] == [("sent", None)] * 2
    assert not office.handoffs


def test_a_permanent_failure_is_not_retried_reaches_staff_and_blocks_nothing(office, phone):
    phone.say("hello")
    phone.failures.append(PERMANENT[type(phone)])
    office.queue("First.")
    office.reply("Second.")
    failed = office.outbound[0]
    assert (failed.status, phone.texts()) == ("failed", ["Second."])
    assert [(each.reason, each.evidence) for each in office.handoffs] == [
        ("delivery_failed", {"detail": failed.failure_reason})
    ]

    office.retry(failed)
    assert phone.texts() == ["Second.", "First."]


def test_a_reply_whose_request_was_lost_arrives_once(office, phone):
    phone.say("hello")
    phone.failures.append(LOST_REQUEST)
    assert office.reply("We open at nine.").status == "sent"
    assert phone.texts() == ["We open at nine."]


def test_a_notice_whose_answer_was_lost_is_not_repeated(office, phone):
    phone.say("hello")
    phone.failures.append(LOST_ANSWER)
    assert office.notify().status == "sent"
    assert len(phone.inbox()) == 1
    assert not office.handoffs


def test_a_photo_is_kept_for_staff_and_its_caption_is_the_text(office, phone):
    phone.send_file(JPEG, "image/jpeg", "Can you fix this?")
    message = office.prepare()
    assert (message.kind, message.text, message.details["unreadable"]) == (
        "media",
        "Can you fix this?",
        "photo",
    )
    assert [(each.content_type, each.size, each.data) for each in message.attachments] == [
        ("image/jpeg", len(JPEG), JPEG)
    ]


def test_staff_can_send_a_file(office, phone):
    phone.say("Can I have the form?")
    assert office.reply("Here it is.", file=("form 1.pdf", "application/pdf", PDF)).status == "sent"
    (file,) = [file for message in phone.inbox() for file in message.files]
    if isinstance(phone, TwilioStandin):
        file = phone.call_app("GET", file.removeprefix(phone.public_url)).content
    assert file == PDF
    assert phone.texts()[-1] == "Here it is."


def test_a_wrong_credential_shows_in_the_channel_s_health(office, phone, environment):
    def faults():
        check_channels(office.app, office.business.id)
        return [each.text for each in channel_health(office.app, office.business) if each.state == "fault"]

    del environment["PUBLIC_URL"]
    assert faults() == []
    environment[SECRETS[type(phone)]] = "1:wrong"
    (fault,) = faults()
    assert SECRETS[type(phone)] in fault


@pytest.mark.on_both_databases
def test_refused_credentials_tell_staff_at_once_and_lose_nothing(office, phone, environment):
    name, where = SECRETS[type(phone)], (office.app, office.business)
    phone.send_file(JPEG, "image/jpeg")
    del environment["PUBLIC_URL"]  # so that the check expects no webhook
    right, environment[name] = environment[name], "1:wrong"
    office.prepare()
    unsent = office.reply("Hello!")
    assert (unsent.status, unsent.failure_code, unsent.attempts) == ("failed", "bad_login", 0)
    assert "An owner must renew" in office.handoffs[0].summary and name not in unsent.failure_reason
    for _ in range(2):
        check_channels(office.app, office.business.id)
    assert len(lockouts(*where)) == len(office.jobs("alert_of_lockout")) == 1

    environment[name] = right
    assert office.fetch_waiting_files().data == JPEG
    assert not lockouts(*where) and phone.texts() == []
    office.retry(unsent)
    assert (phone.texts(), office.chat.state) == (["Hello!"], "assistant")


def test_logs_hold_no_secret_and_no_words(office, phone, caplog, environment):
    caplog.set_level(logging.INFO, "bot")
    phone.say("my tooth hurts")
    phone.failures.extend([*TEMPORARY[type(phone)], LOST_REQUEST, PERMANENT[type(phone)]])
    office.reply("take a painkiller")
    environment[SECRETS[type(phone)]] += "-mistyped"
    office.reply("take a painkiller")
    assert "did not take message" in caplog.text
    for private in ("tooth", "painkiller", AUTH_TOKEN, TOKEN, SECRET, PASSWORD, ACCESS_TOKEN, APP_SECRET):
        assert private not in caplog.text


def test_the_web_chat_needs_no_provider(office):
    receive(office.app, office.business.id, Incoming("web", "visitor", "1", "hello"))
    assert office.reply("Hello!", choices("Book")).status == "sent"
