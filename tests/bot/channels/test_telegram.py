import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.channels import pollers
from bot.channels.health import channel_health, check_channels
from bot.channels.pollers import Pollers
from bot.channels.presence import show_typing
from bot.channels.registry import window_closes_at
from bot.core.leases import hold_lease
from tests.bot.channels.office import PAYLOADS, PUBLIC_URL, choices
from tests.standins.messaging import LOST_ANSWER


def payload(name):
    return json.loads((PAYLOADS / "telegram" / f"{name}.json").read_text(encoding="utf-8"))


def health(office):
    return channel_health(office.app, office.business)[1]


@pytest.mark.parametrize("configured", [True, False])
@pytest.mark.parametrize("wrong", ["", "guess"])
def test_a_wrong_secret_gets_403_even_when_none_is_set(office, telegram, environment, configured, wrong):
    if not configured:
        del environment["TELEGRAM_WEBHOOK_SECRET"]
    telegram.secret = wrong
    assert telegram.say("hello").status_code == 403
    assert not office.inbound


@pytest.mark.parametrize(
    ("name", "stored"),
    [
        ("start_with_argument", [("text", "/start", None)]),
        ("venue", [("location", "", "Café Sol · Calle Mayor 1 · 40.416775, -3.70379")]),
        ("contact", [("contact", "", "Pablo Gil +34600000000")]),
        ("sticker", [("sticker", "", "👍")]),
        ("dice", [("unsupported", "", None)]),
        ("group_message", []),
        ("timer_changed", []),
        ("reaction", []),
    ],
)
def test_each_kind_of_update_is_read_or_ignored(office, telegram, name, stored):
    assert telegram.post(payload(name)).status_code == 200
    assert [(each.kind, each.text, each.details.get("display")) for each in office.inbound] == stored


def test_the_app_s_language_sets_only_a_new_chat_s(office, telegram):
    telegram.post(payload("start_with_argument"))
    telegram.say("hola", who=payload("venue")["message"]["chat"]["id"])
    assert office.chat.language == "es"
    assert window_closes_at(office.chat) is None


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=9) | st.just("\0\ud83d"),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["id", "file_id", "emoji"]), inner)
    ),
    max_leaves=3,
)


@pytest.mark.on_both_databases
def test_no_update_gives_an_error_or_blocks_the_next(office, telegram):
    fields = st.sampled_from(
        ["text", "caption", "chat", "from", "message_id", "photo", "voice", "sticker", "data", "id"]
    )
    kinds = st.sampled_from(["message", "edited_message", "callback_query", "my_chat_member"])

    @settings(max_examples=80)
    @given(kinds, st.dictionaries(fields, JSON, max_size=2))
    def accepted(kind, changes):
        sound = telegram.callback("1:0", 42) if kind == "callback_query" else telegram.inbound("hello", 42)
        content = sound.get("message") or sound["callback_query"]
        assert telegram.post(telegram.update(**{kind: content | changes})).status_code == 200

    accepted()
    for body in (b"", b"[]", b"\xff\xfe", b"[" * 100_000):
        assert telegram.post(body).status_code == 200
    telegram.say("half an emoji \ud83d and a \0")
    assert office.inbound[-1].text == "half an emoji ? and a "
    assert office.reply("Yes.").status == "sent"


def test_a_button_with_40_cyrillic_letters_works_is_answered_and_does_not_wait(office, telegram):
    office.change_settings(assistant={"burst_seconds": 2})
    label = "Ж" * 40
    telegram.say("hello")
    card = office.reply("Which service?", choices("Cleaning", label))
    telegram.tap(label)
    tap = office.inbound[-1]
    assert (tap.kind, tap.text, tap.details["payload"]) == ("tap", label, card.payload(1))
    assert [job.delay for job in office.jobs("turn")] == [2, 0]
    telegram.wait_for(lambda: telegram.answered)


def test_a_tap_on_another_chat_s_button_names_nothing(office, telegram):
    telegram.say("hello")
    card = office.reply("Book it?", choices("Yes"))
    telegram.post(telegram.callback(card.payload(0), who=42))
    assert (office.inbound[-1].kind, office.inbound[-1].text) == ("tap", "")


def test_labels_too_long_for_a_button_are_spelled_out(office, telegram):
    label = "How long before the appointment should I stop eating and drinking?"
    telegram.say("hello")
    office.reply("Did you mean:", choices(label, "Something else"))
    assert telegram.texts() == [f"Did you mean:\n\n1. {label}\n2. Something else"]
    telegram.tap("2. Something else")
    assert office.inbound[-1].text == "Something else"


def test_an_edit_before_the_answer_replaces_the_words(office, telegram):
    update = telegram.inbound("Book Tuesday")
    telegram.post(update)
    telegram.edit(update, "Book Thursday")
    telegram.post(update)
    assert [each.text for each in office.inbound] == ["Book Thursday"]


@pytest.mark.parametrize(
    ("edited", "minutes", "answered"),
    [("Book Thursday", 1, True), ("book tuesday!", 1, False), ("Book Thursday", 90, False)],
)
def test_an_edit_after_the_answer_is_answered_if_recent_and_real(
    office, telegram, clock, edited, minutes, answered
):
    update = telegram.inbound("Book Tuesday")
    telegram.post(update)
    office.reply("At what time?")
    clock.advance(minutes=minutes)
    for _ in range(2):
        telegram.edit(update, edited)
    assert [each.text for each in office.inbound] == ["Book Tuesday", *[edited] * answered]
    assert office.inbound[0].details["edited_to"] == edited


def test_an_album_waits_for_its_other_photos(office, telegram):
    for caption in ("Both sides", ""):
        telegram.send_file(b"photo", "image/jpeg", caption, media_group_id="77")
    assert all(job.delay >= 1 for job in office.jobs("turn"))
    office.prepare()
    assert [each.attachments[0].data for each in office.inbound] == [b"photo", b"photo"]


def test_a_file_that_telegram_will_not_hand_over_is_marked_too_large(office, telegram):
    telegram.send_file(bytes(21 * 2**20), "application/pdf")
    assert office.prepare().details["unreadable"] == "too_large"


def test_a_picture_that_is_refused_as_a_photo_goes_as_a_file(office, telegram):
    telegram.say("hello")
    assert office.reply("", file=("scan.png", "image/png", b"odd")).status == "sent"
    assert [each.files for each in telegram.inbox()] == [[b"odd"]]


def test_a_customer_who_blocks_the_bot_gets_no_notices_until_they_come_back(office, telegram):
    telegram.say("hello")
    telegram.block()
    assert office.notify() is None
    assert office.reply("Are you there?").failure_code == "blocked"

    telegram.block(blocked=False)
    assert office.notify().status == "sent"


def test_a_429_is_waited_out_for_as_long_as_it_says(office, telegram, clock):
    telegram.say("hello")
    telegram.failures.append((429, "Too Many Requests: retry after 40", 40))
    began = clock()
    assert (office.reply("Hello!").sent_at - began).total_seconds() == 40


def test_a_reply_whose_answer_was_lost_is_sent_once_more_and_no_oftener(office, telegram):
    telegram.say("hello")
    telegram.failures.append(LOST_ANSWER)
    assert office.reply("One.").details["maybe_duplicate"]
    assert not office.handoffs

    telegram.failures.extend([LOST_ANSWER] * 3)
    message = office.reply("Two.")
    assert telegram.texts() == ["One.", "One.", "Two.", "Two."]
    assert (message.status, message.details["unconfirmed"], len(office.handoffs)) == ("sent", True, 1)


def test_typing_is_shown(office, telegram):
    telegram.say("hello")
    show_typing(office.app, office.chat, office.inbound[-1])
    assert telegram.wait_for(lambda: telegram.typing) == [str(telegram.customer)]


def test_health_names_a_webhook_that_points_elsewhere_without_its_token(office, telegram, environment):
    telegram.webhook = {"url": f"https://old.example.com/{environment['TELEGRAM_BOT_TOKEN']}"}
    check_channels(office.app, office.business.id)
    assert (
        "sends its messages to https://old.example.com/…. Connect it again. Run `frontdesk connect aurora`"
        in health(office).findings[0].with_command
    )


def test_health_passes_on_telegram_s_trouble_in_reaching_us(office, telegram, clock):
    trouble = {"last_error_date": int(clock().timestamp()), "last_error_message": "Connection timed out"}
    telegram.webhook = {"url": f"{PUBLIC_URL}/webhooks/telegram/aurora", "pending_update_count": 2} | trouble
    check_channels(office.app, office.business.id)
    assert "Connection timed out. Check PUBLIC_URL." in health(office).text


@pytest.fixture
def start_worker(office, telegram, environment, monkeypatch):
    monkeypatch.setattr(pollers, "LOOK_SECONDS", 0.1)
    del environment["PUBLIC_URL"]
    telegram.target = None
    started = []

    def start():
        started.append(Pollers(office.app))
        started[-1].start()
        return started[-1]

    yield start
    for each in started:
        each.stop()


def test_without_a_public_address_one_worker_polls_and_another_takes_over(
    office, telegram, start_worker, monkeypatch
):
    def note_lease(*arguments):
        leases.append(is_held := hold_lease(*arguments))
        return is_held

    leases = []
    monkeypatch.setattr(pollers, "hold_lease", note_lease)
    telegram.post({"update_id": 1, "message": "not a message"})
    telegram.say("first")
    first = start_worker()
    telegram.wait_for(lambda: office.inbound and not telegram.pending)
    asked = len(telegram.received)
    start_worker()
    telegram.wait_for(lambda: leases.count(False) >= 3)
    assert len(telegram.received) == asked

    first.stop()
    telegram.say("second")
    telegram.wait_for(lambda: [each.text for each in office.inbound] == ["first", "second"])


def test_polling_leaves_a_webhook_alone_and_says_so(office, telegram, start_worker):
    telegram.webhook = {"url": "https://live.example.com/hook"}
    start_worker()
    telegram.wait_for(lambda: health(office).state == "fault")
    assert "has a webhook" in health(office).text
    assert telegram.webhook["url"]


def test_a_photo_that_gets_413_goes_as_a_file(office, telegram):
    telegram.say("hello")
    telegram.failures.append((413, "Request Entity Too Large"))
    office.reply("", file=("scan.png", "image/png", b"\x89PNG"))
    assert telegram.received[-1].path.endswith("/sendDocument") and len(telegram.inbox()) == 1


def test_a_file_that_gives_404_once_is_asked_for_again(office, telegram):
    telegram.lost_downloads = 1
    telegram.send_file(b"%PDF-1.7", "application/pdf")
    assert [each.data for each in office.prepare().attachments] == [b"%PDF-1.7"]
