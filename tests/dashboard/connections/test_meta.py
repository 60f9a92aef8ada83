"""Connecting WhatsApp through Meta on the page."""

from lxml import html

from bot.channels.health import check_channels
from bot.core.variables import Variables
from tests.bot.channels.office import PUBLIC_URL
from tests.dashboard.connections.support import CLOUD_API, SENDER, send
from tests.dashboard.support import text_of
from tests.standins.meta import ACCESS_TOKEN, APP_SECRET


def test_a_number_is_connected_with_its_webhook_templates_and_link(owner, office, meta):
    meta.status = "PENDING"
    page = send(owner, "meta", CLOUD_API | {"META_PIN_SECRET": "246810"})
    assert "Meta accepts the credentials" in page.text and "https://wa.me/15550100300" in page.text
    assert meta.app_webhook == f"{PUBLIC_URL}/webhooks/meta/aurora"
    assert not any(secret in page.text for secret in (ACCESS_TOKEN, APP_SECRET, "246810"))
    assert "In review" in text_of(send(owner, "meta/act", {"chosen": "templates"}))
    meta.review_templates()
    assert "WhatsApp through Meta" in (page := text_of(send(owner, "meta/test"))) and "In review" not in page
    meta.say("hello")
    assert office.reply("Hello!").status == "sent"


def test_a_wrong_value_is_named_and_nothing_is_saved(owner, app, business, meta):
    for name, said in [
        ("META_ACCESS_TOKEN", "Meta refused “Access token”: it is wrong or has expired"),
        ("META_APP_SECRET", "“App secret” is not the secret of the app"),
        ("META_PHONE_NUMBER_ID", "no number with “Phone number ID”"),
        ("META_WABA_ID", "“WhatsApp Business Account ID” is not the account"),
    ]:
        assert said in text_of(send(owner, "meta", CLOUD_API | {name: "15550100300"})), name
        assert (Variables(app, business)[name], meta.app_webhook) == ("", ""), name


def test_a_webhook_that_meta_could_not_verify_can_be_set_by_hand(owner, meta, flask_app):
    meta.target = None
    page = send(owner, "meta", CLOUD_API)
    assert "Meta could not reach" in text_of(page)
    url, token = html.fromstring(page.text).xpath("//input[starts-with(@id, 'paste')]/@value")
    query = f"hub.mode=subscribe&hub.challenge=7&hub.verify_token={token}"
    assert flask_app.test_client().get(f"{url.removeprefix(PUBLIC_URL)}?{query}").text == "7"


def test_after_an_expired_token_staff_know_what_to_do_and_nothing_stale_goes(owner, office, meta, clock):
    send(owner, "meta", CLOUD_API)
    meta.say("hello", "whatsapp:+15550002222")
    meta.token = "EAArenewed"
    office.reply("Staff rang this one.")
    owner.post(f"/chats/{office.chat.id}/resolve")
    meta.say("hello")
    office.reply("Come tomorrow.")
    check_channels(office.app, office.business.id)
    in_portuguese = {"Accept-Language": "pt"}
    page = text_of(owner.get("/connections/meta", headers=in_portuguese))
    assert page.count("A Meta recusou “Token de acesso”: está errado ou expirou") == 1
    chat = text_of(owner.get(f"/chats/{office.chat.id}", headers=in_portuguese))
    assert "Peça a um proprietário que as renove" in chat and "Ask an owner" not in chat
    assert "META_" not in office.outbound[-1].failure_reason + office.handoffs[-1].summary

    clock.advance(hours=30)
    meta.say("Anyone there?")
    send(owner, "meta", CLOUD_API | {"META_ACCESS_TOKEN": meta.token, "META_APP_SECRET": ""})
    assert "has stopped" not in text_of(send(owner, "meta/act", {"chosen": "resend"}))
    office.deliver()
    (text,) = meta.texts()
    assert text.endswith("\nCome tomorrow.") and office.chat.state == "assistant"


def test_moving_from_twilio_keeps_the_chat_and_shows_what_the_owner_types_in_the_app(
    owner, office, meta, twilio
):
    send(owner, "twilio", SENDER)
    twilio.say("Written through Twilio")
    send(owner, "meta", CLOUD_API)
    assert twilio.say("Too late").status_code == 403
    meta.post(meta.echo("text", {"body": "Typed on the phone"}))
    page = text_of(owner.get(f"/chats/{office.chat.id}"))
    for shown in (
        "Written through Twilio",
        "Typed on the phone",
        "From the WhatsApp Business app",
        "With staff",
    ):
        assert shown in page
