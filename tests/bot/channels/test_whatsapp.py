import json
from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.channels.health import channel_health, check_channels
from bot.channels.presence import show_typing
from bot.channels.registry import window_closes_at
from bot.channels.whatsapp import api
from bot.channels.whatsapp.templates import submit
from business.errors import Mistake
from tests.bot.channels.office import PAYLOADS, PUBLIC_URL, WHEN, choices
from tests.standins.messaging import LOST_ANSWER
from tests.standins.server import HttpResponse, Standin
from tests.standins.twilio import signature
from tests.support import add_business

HOOK = f"{PUBLIC_URL}/webhooks/twilio/aurora"


def payload(name):
    return json.loads((PAYLOADS / "whatsapp" / f"{name}.json").read_text(encoding="utf-8"))


def health(office):
    return " ".join(each.text for each in channel_health(office.desk, office.business)[0].findings)


def approve_templates(office, whatsapp, only=""):
    channel = office.channel("whatsapp")
    submit(channel.client, ["en"], "Aurora Dental")
    whatsapp.review_templates(only=only)
    channel.refresh_templates()


def test_the_stand_in_signs_as_twilio_does():
    form = {"Body": "hé 👍", "From": "whatsapp:+15550001111", "NumMedia": "0"}
    assert signature("https://example.com/wa", form, "test-token") == "VaGxxKnWMuTyW2zbYaIg/iqOqTc="


def test_a_webhook_signed_for_https_is_accepted_over_http_behind_a_proxy(office, whatsapp, environment):
    answer = whatsapp.say("hello")
    assert (answer.status_code, answer.text) == (200, "<Response/>")

    del environment["PUBLIC_URL"]
    assert whatsapp.post(whatsapp.inbound("again"), Host="desk.example.com").status_code == 200
    assert len(office.inbound) == 2


@pytest.mark.parametrize("path", ["", "/status"])
@pytest.mark.parametrize("wrong", ["", "AAAA", signature(HOOK, {"Body": "other"})])
def test_a_wrong_signature_gets_403_and_stores_nothing(office, whatsapp, path, wrong):
    assert whatsapp.post(whatsapp.inbound("hello"), path, **{"X-Twilio-Signature": wrong}).status_code == 403
    assert not office.inbound and "signatures" not in health(office)


def test_a_shared_key_s_sha256_signature_is_accepted(office, whatsapp, environment):
    environment["TWILIO_WEBHOOK_KEY"] = "shared"
    form = whatsapp.inbound("hello")
    headers = {
        "X-Twilio-Signature": signature(HOOK, form, "shared", "sha256"),
        "X-Twilio-Webhooks-Signature-Settings": "key=one,algorithm=HMAC_SHA256",
    }
    assert whatsapp.post(form, **headers).status_code == 200


def test_without_a_token_nothing_is_accepted(office, whatsapp, environment):
    del environment["TWILIO_AUTH_TOKEN"]
    form = whatsapp.inbound("hello")
    assert whatsapp.post(form, **{"X-Twilio-Signature": signature(HOOK, form, "")}).status_code == 403
    assert health(office) == "Set TWILIO_AUTH_TOKEN too."


def test_variables_without_a_suffix_stop_applying_with_a_second_business(office, whatsapp, environment):
    add_business(office.desk, slug="other")
    assert whatsapp.say("hello").status_code == 403
    assert "TWILIO_AUTH_TOKEN__AURORA" in health(office)

    environment.update({f"{name}__AURORA": value for name, value in whatsapp.environment.items()})
    assert whatsapp.say("hello").status_code == 200


def test_a_wrong_public_url_is_named_until_it_is_mended(office, whatsapp, environment):
    whatsapp.public_url = "https://new.example.com"
    assert whatsapp.post(whatsapp.inbound("hello"), Host="new.example.com").status_code == 403
    assert "it calls https://new.example.com" in health(office)

    environment["PUBLIC_URL"] = "https://new.example.com"
    assert "signatures" not in health(office)


@pytest.mark.parametrize(
    ("hook", "said"),
    [("https://old.example.com/bot", "sends messages to https://old"), (HOOK, "will not retry")],
)
def test_health_names_a_webhook_that_is_set_wrongly(office, whatsapp, hook, said):
    whatsapp.webhook = hook
    check_channels(office.desk, office.business.id)
    assert said in health(office)


def test_a_body_over_the_limit_gets_413(office, whatsapp):
    assert whatsapp.say("x" * 2**21).status_code == 413


@pytest.mark.parametrize(
    ("name", "kind", "text", "display"),
    [
        ("quoted_text", "text", "E no sábado? 😊", None),
        ("location", "location", "", "Padaria Central · Rua das Flores, 10 · -23.561414, -46.655881"),
        ("contact", "contact", "", ""),
        ("sticker", "sticker", "", ""),
        ("document", "media", "", None),
        ("reaction", "reaction", "", "👍"),
        ("other_programs_button", "text", "Tell me more", None),
        ("unknown_kind", "unsupported", "", None),
    ],
)
def test_each_kind_of_message_is_read(office, whatsapp, name, kind, text, display):
    whatsapp.post(payload(name))
    (message,) = office.inbound
    assert (message.kind, message.text, message.details.get("display")) == (kind, text, display)


def test_a_sender_with_no_phone_number_is_answered(office, whatsapp):
    who = payload("username_only")["From"]
    whatsapp.post(whatsapp.inbound("", who) | payload("username_only"))
    office.reply("We are.")
    assert whatsapp.texts(who) == ["We are."]
    assert office.chat.address.phone is None


FIELDS = sorted({name for each in ("location", "contact", "other_programs_button") for name in payload(each)})
VALUES = st.text(st.characters(codec="utf-8"), max_size=20) | st.sampled_from(
    ["", "\0", "9" * 5000, "1:0", "99999999999:1", "whatsapp:", "failed", "read", "STOP", "START", "sticker"]
)


@pytest.mark.on_both_databases
def test_no_signed_payload_gives_an_error_or_blocks_the_next(office, whatsapp):
    names = st.sampled_from([*FIELDS, "MessageStatus", "ErrorCode", "OptOutType", "ListId"])

    @settings(max_examples=60)
    @given(st.dictionaries(names, VALUES | st.none(), max_size=5), st.sampled_from(["", "", "/status"]))
    def accepted(changes, path):
        form = whatsapp.inbound("hello", "whatsapp:+15550009999") | changes
        assert whatsapp.post({name: each for name, each in form.items() if each is not None}, path).is_success

    accepted()
    whatsapp.say("Still there?")
    assert office.reply("Yes.").status == "sent"


def test_a_reply_of_1601_characters_arrives_whole_split_at_a_sentence(office, whatsapp):
    text = ("We clean, polish and check every tooth. " * 40)[:-1] + "!!"
    whatsapp.say("What is included?")
    office.reply(text)
    first, second = whatsapp.texts()
    assert len(text) == 1601 and f"{first} {second}" == text and first.endswith("tooth.")


@pytest.mark.parametrize(
    ("labels", "layout"),
    [
        (["Yes", "No"], "twilio/quick-reply"),
        ([f"Tue {hour}:00" for hour in range(8, 18)], "twilio/list-picker"),
        (
            ["Профессиональная гигиена полости рта ультра", "Профессиональная гигиена для детей"],
            "twilio/list-picker",
        ),
    ],
)
def test_choices_are_buttons_in_one_message_and_a_tap_comes_back(office, whatsapp, labels, layout):
    whatsapp.say("hello")
    card = office.reply("Cleaning\nTuesday\n\nWhich one?", choices(*labels))
    assert whatsapp.texts() == ["Cleaning\nTuesday\n\nWhich one?"]
    assert list(whatsapp.contents[whatsapp.seen[0].template]["types"]) == [layout]

    whatsapp.tap(labels[1])
    tap = office.inbound[-1]
    assert (tap.kind, tap.text, tap.details["payload"]) == ("tap", labels[1], card.payload(1))


def test_one_stored_template_serves_every_message_of_its_shape_and_holds_no_words(office, whatsapp):
    whatsapp.say("hello")
    office.reply("Book Sam's root canal?", choices("Yes", "No"))
    office.reply("Cancel it?", choices("Cancel it", "Keep it"))
    assert len(whatsapp.contents) == 1
    assert "Sam" not in json.dumps(whatsapp.contents)


@pytest.mark.parametrize("trouble", ["no Content API", "refused at once", "refused later"])
def test_when_buttons_fail_the_choices_are_numbered(office, whatsapp, trouble):
    whatsapp.say("hello")
    whatsapp.content_api = trouble != "no Content API"
    if trouble == "refused at once":
        whatsapp.failures.append((400, 21656))
    office.reply("Book it?", choices("Yes", "No"))
    if trouble == "refused later":
        whatsapp.report(whatsapp.seen.pop().id, "failed", 63021)
    assert office.deliver().status == "sent"
    assert whatsapp.texts() == ["Book it?\n\n1. Yes\n2. No"]
    assert not office.handoffs


@pytest.mark.on_both_databases
def test_a_status_never_moves_backwards(office, whatsapp):
    whatsapp.say("hello")
    office.reply("Hello!")
    for report, status in [("delivered",) * 2, ("sent", "delivered"), ("read",) * 2, ("delivered", "read")]:
        whatsapp.report(whatsapp.seen[0].id, report)
        assert office.outbound[0].status == status


def test_a_failure_reported_later_reaches_staff_with_its_reason(office, whatsapp):
    whatsapp.say("hello")
    office.reply("Hello!")
    whatsapp.report(whatsapp.seen[0].id, "undelivered", 63016)
    whatsapp.report(whatsapp.seen[0].id, "sent")
    message = office.outbound[0]
    assert (message.status, message.failure_code) == ("failed", "63016")
    assert "24-hour window" in message.failure_reason and message.failure_reason in office.handoffs[0].summary


@pytest.mark.on_both_databases
@pytest.mark.parametrize("status", ["delivered", "failed"])
def test_a_report_that_outruns_the_answer_to_the_send_counts(office, whatsapp, status):
    def report_first(request):
        answer = handle(request)
        whatsapp.report(whatsapp.seen[0].id, status, 63024 if status == "failed" else None)
        return answer

    whatsapp.say("hello")
    handle, whatsapp.handle = whatsapp.handle, report_first
    assert office.reply("Hello!").status == status


def test_only_the_piece_that_failed_is_sent_again(office, whatsapp):
    whatsapp.say("hello")
    office.reply("a" * 1500 + " " + "b" * 1500)
    whatsapp.report(whatsapp.seen[0].id, "delivered")
    assert office.outbound[0].status == "sent"
    whatsapp.report(whatsapp.seen.pop().id, "failed", 63018)
    office.deliver()
    assert [text[0] for text in whatsapp.texts()] == ["a", "b"]


def test_a_piece_that_fails_while_the_next_is_going_keeps_its_reason(office, whatsapp):
    def report_on_the_first(request):
        if whatsapp.seen:
            whatsapp.report(whatsapp.seen[0].id, "failed", 63024)
        return handle(request)

    whatsapp.say("hello")
    handle, whatsapp.handle = whatsapp.handle, report_on_the_first
    message = office.reply("a" * 1500 + " " + "b" * 1500)
    assert (message.status, message.failure_code) == ("failed", "63024")


def test_a_template_in_doubt_is_not_repeated_once_the_customer_has_answered_it(office, whatsapp, clock):
    whatsapp.say("hello")
    approve_templates(office, whatsapp)
    clock.advance(days=2)
    whatsapp.failures.append(LOST_ANSWER)
    office.notify(wait=False)
    whatsapp.tap("Confirm")
    assert office.deliver().status == "sent" and len(whatsapp.inbox()) == 1


def test_a_send_whose_answer_was_lost_is_found_and_followed(office, whatsapp):
    whatsapp.say("hello")
    office.reply("Yes.")
    whatsapp.failures.append(LOST_ANSWER)
    assert "maybe_duplicate" not in office.reply("Yes.").details
    whatsapp.report(whatsapp.seen[1].id, "delivered")
    assert [each.status for each in office.outbound] == ["sent", "delivered"]
    assert whatsapp.texts() == ["Yes.", "Yes."]


def test_outside_the_window_a_reply_is_held_until_the_customer_writes(office, whatsapp, clock):
    whatsapp.say("hello")
    assert window_closes_at(office.chat) == clock() + timedelta(hours=24)
    clock.advance(hours=24)
    held = office.reply("Sorry for the wait.")
    assert (held.status, held.failure_code, whatsapp.texts()) == ("held", "window_closed", [])

    whatsapp.say("anyone?")
    assert office.deliver().status == "sent"
    assert whatsapp.texts() == ["Sorry for the wait."]


def test_a_held_reminder_goes_once_its_template_is_approved_and_its_buttons_work(office, whatsapp, clock):
    whatsapp.say("hello")
    clock.advance(days=3)
    assert office.notify().status == "held"
    assert "21 of 21 templates are not approved" in health(office)

    approve_templates(office, whatsapp)
    reminder = office.deliver()
    assert f"from Aurora Dental about your appointment for Cleaning on {WHEN}." in whatsapp.texts()[0]
    whatsapp.tap("Reschedule")
    assert office.inbound[-1].details["payload"] == reminder.payload(1)


def test_a_reminder_held_past_its_appointment_is_not_sent(office, whatsapp, clock):
    whatsapp.say("hello")
    clock.advance(days=3)
    office.notify()
    clock.advance(days=3)
    whatsapp.say("hello again")
    assert (office.deliver().failure_code, whatsapp.texts()) == ("expired", [])


def test_outside_the_window_a_short_reply_goes_by_template_and_long_ones_invite_once(office, whatsapp, clock):
    whatsapp.say("hello")
    approve_templates(office, whatsapp)
    clock.advance(days=2)
    assert office.reply("Your crown is ready.\nCome any day.").status == "sent"
    assert "Your crown is ready. Come any day." in whatsapp.texts()[0]

    assert [office.reply(word * 300).status for word in ("one ", "two ")] == ["held", "held"]
    assert len(whatsapp.texts()) == 2 and "There is a reply" in whatsapp.texts()[1]
    whatsapp.say("ok")
    office.deliver()
    assert [text[:3] for text in whatsapp.texts()[2:]] == ["one", "two"]


def test_twilio_s_own_stop_and_start_are_honoured_without_a_second_answer(office, whatsapp):
    whatsapp.say("STOP", OptOutType="STOP")
    assert office.chat.address.opted_out_at
    whatsapp.say("Start", OptOutType="START")
    assert not office.chat.address.opted_out_at
    assert not office.jobs("turn")


def test_cancel_is_about_the_appointment_and_staff_hear_if_twilio_blocks_the_answer(office, whatsapp):
    whatsapp.say("cancel", OptOutType="STOP")
    assert office.jobs("turn") and not office.chat.address.opted_out_at

    whatsapp.opted_out.add(whatsapp.customer)
    assert office.reply("Cancel your cleaning?").failure_code == "21610"
    assert office.handoffs and office.chat.address.opted_out_at


def test_typing_is_shown_on_the_customer_s_message(office, whatsapp):
    form = whatsapp.inbound("hello")
    whatsapp.post(form)
    show_typing(office.desk, office.chat.id)
    assert whatsapp.wait_for(lambda: whatsapp.typing) == [form["MessageSid"]]


class FileHost(Standin):
    def handle(self, request):
        return HttpResponse(200, b"photo", "image/jpeg")


def test_media_is_fetched_past_a_404_and_a_redirect_that_gets_no_credentials(office, whatsapp):
    whatsapp.send_file(b"", "image/jpeg")
    with FileHost() as second:
        (path,) = whatsapp.media
        whatsapp.media[path] = [HttpResponse(404), HttpResponse(307, headers={"Location": f"{second.url}/f"})]
        assert office.prepare().attachments[0].data == b"photo"
        assert "Authorization" not in second.received[0].headers


def test_media_at_an_address_that_is_not_twilio_s_is_not_fetched(office, whatsapp):
    with FileHost() as other:
        whatsapp.say("", MediaUrl0=f"{other.url}/f", MediaContentType0="image/jpeg")
        assert "not one of Twilio's" in office.prepare().attachments[0].problem
        assert not other.received


def test_a_redirect_to_nonsense_leaves_the_file_marked(office, whatsapp):
    whatsapp.send_file(b"", "image/jpeg")
    (path,) = whatsapp.media
    whatsapp.media[path] = [HttpResponse(307, headers={"Location": "http://["})]
    assert "could not be fetched" in office.prepare().attachments[0].problem


def test_a_file_that_arrives_during_another_s_download_is_fetched_too(office, whatsapp):
    def interrupt(request):
        whatsapp.handle = handle
        whatsapp.send_file(b"second", "image/jpeg")
        return handle(request)

    whatsapp.send_file(b"first", "image/jpeg")
    handle, whatsapp.handle = whatsapp.handle, interrupt
    assert office.prepare().attachments[0].data == b"second"


def test_staff_see_a_shared_contact_s_name_and_number(office, whatsapp):
    card = b"BEGIN:VCARD\r\nFN:Pablo Gil\r\nitem1.TEL;waid=34600000000:+34 600 00 00 00\r\nEND:VCARD"
    whatsapp.send_file(card, "text/vcard")
    assert office.prepare().details["display"] == "Pablo Gil +34 600 00 00 00"


def test_media_over_the_limit_is_marked_too_large(office, whatsapp, monkeypatch):
    monkeypatch.setattr(api, "MAX_FILE_BYTES", 10)
    whatsapp.send_file(b"x" * 11, "video/mp4")
    assert office.prepare().details["unreadable"] == "too_large"


def test_a_file_s_public_address_cannot_be_altered_and_expires(office, whatsapp, clock):
    whatsapp.say("hello")
    office.reply("Here.", file=("map.png", "image/png", b"\x89PNG"))
    (photo,) = whatsapp.inbox()
    path = photo.files[0].removeprefix(PUBLIC_URL)
    assert (photo.text, whatsapp.call_app("GET", path).status_code) == ("Here.", 200)
    assert whatsapp.call_app("GET", path.replace("/media/1/1", "/media/1/2")).status_code == 404
    clock.advance(hours=5)
    assert whatsapp.call_app("GET", path).status_code == 404


def test_a_file_that_whatsapp_would_refuse_is_refused_at_once(office, whatsapp):
    whatsapp.say("hello")
    with pytest.raises(Mistake, match=r"all\.zip cannot be sent\. WhatsApp takes JPEG"):
        office.reply("Here.", file=("all.zip", "application/zip", b"PK"))
    assert not office.outbound


def test_what_the_webhook_missed_is_fetched_once_and_in_order(office, whatsapp, clock):
    whatsapp.inbound("from before it was connected")
    clock.advance(minutes=1)
    check_channels(office.desk, office.business.id)
    whatsapp.say("delivered")
    whatsapp.inbound("missed")
    whatsapp.inbound("", file=(b"photo", "image/jpeg"))
    wrote_at = clock()
    clock.advance(hours=3)
    for _ in range(2):
        check_channels(office.desk, office.business.id)

    assert [each.text for each in office.inbound] == ["delivered", "missed", ""]
    assert office.prepare().attachments[0].data == b"photo"
    assert window_closes_at(office.chat) == wrote_at + timedelta(hours=24)
    assert "fetched late" in health(office)


def test_messages_that_go_to_another_install_are_not_fetched(office, whatsapp, clock):
    check_channels(office.desk, office.business.id)
    whatsapp.webhook = "https://live.example.com/webhooks/twilio/aurora"
    whatsapp.inbound("hello")
    clock.advance(minutes=2)
    check_channels(office.desk, office.business.id)
    assert not office.inbound
