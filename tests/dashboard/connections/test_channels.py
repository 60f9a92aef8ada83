"""Connecting Telegram and Twilio on the page, and all that can go wrong with it."""

import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from lxml import html

from bot.admin.backup import write_backup
from bot.channels import pollers
from bot.channels.health import check_channels
from bot.core.encryption import key_file
from bot.core.variables import Variables
from tests.bot.channels.office import PUBLIC_URL
from tests.dashboard.connections.support import BOT, SENDER, send
from tests.dashboard.logins.steps import add_salon
from tests.dashboard.support import add_login, signed_in_client, text_of
from tests.standins.telegram import TOKEN, Refusal
from tests.standins.twilio import AUTH_TOKEN
from tests.support import add_business
from tests.waiting import wait_until

RENEWED = TOKEN.replace("-00", "-01")


def revoke_token(monkeypatch):
    monkeypatch.setattr("tests.standins.telegram.TOKEN", RENEWED)


@pytest.mark.on_both_databases
def test_a_bot_is_connected_used_and_disconnected(owner, office, telegram):
    page = send(owner, "telegram", BOT)
    assert "is connected by webhook" in page.text and "https://t.me/aurora_standin_bot" in page.text
    assert telegram.webhook["url"] == f"{PUBLIC_URL}/webhooks/telegram/aurora"
    assert owner.get("/connections/telegram/qr.png").data.startswith(b"\x89PNG")
    assert "Done: Connect a channel" in text_of(owner.get("/start"))
    telegram.say("hello")
    office.queue("Hello!")
    assert office.deliver().status == "sent"
    assert "Telegram Not connected" in text_of(send(owner, "telegram/disconnect"))
    assert (telegram.webhook["url"], telegram.say("hello?").status_code) == ("", 403)


def test_a_secret_is_nowhere_to_be_read(owner, app, telegram, twilio, tmp_path, caplog):
    caplog.set_level("DEBUG", "bot")
    kept = [send(owner, "twilio", SENDER | {"TWILIO_WHATSAPP_FROM": "mine"}).data]
    kept += [
        send(owner, name, fields | {"form_key": name}).data
        for name, fields in (("telegram", BOT), ("twilio", SENDER))
    ]
    kept += [owner.get(path).data for path in ("/connections", "/team/audit")]
    assert b"Saved a connection" in kept[-1] and b"never shown again" in kept[1]
    write_backup(app.engine, tmp_path / "backup.zip")
    (tmp_path / "dump.zip").write_bytes(owner.post("/settings/download").data)
    for name in ("backup.zip", "dump.zip"):
        with zipfile.ZipFile(tmp_path / name) as archive:
            kept += map(archive.read, archive.namelist())
    kept += [path.read_bytes() for path in app.config.data.glob("frontdesk.db*")] + [caplog.text.encode()]
    secrets = (TOKEN.partition(":")[2], AUTH_TOKEN, key_file(app.config).read_text().strip())
    assert [secret for secret in secrets for data in kept if secret.encode() in data] == []


def test_a_wrong_token_is_named_and_not_saved(owner, app, business, telegram):
    for typed, said in [
        ("", "Fill in “Bot token”"),
        ("@aurora_bot", "“Bot token” should look like 123456789:"),
        ("1:a\u200bb", "invisible characters"),
        ("1:wrong", "mistyped, or has been revoked. Copy “Bot token” from @BotFather"),
    ]:
        page = send(owner, "telegram", {"TELEGRAM_BOT_TOKEN": typed})
        assert said in text_of(page) and page.status_code == 422, typed
        assert Variables(app, business)["TELEGRAM_BOT_TOKEN"] == "", typed


def test_faults_are_in_the_owner_s_language(owner, app, business, telegram):
    page = send(owner, "telegram", {"TELEGRAM_BOT_TOKEN": "1:wrong"}, **{"Accept-Language": "pt"})
    assert "Copie “Token do bot” do @BotFather" in text_of(page)
    send(owner, "telegram", BOT)
    telegram.webhook = {"url": ""}
    check_channels(app, business.id)
    page = owner.get("/connections", headers={"Accept-Language": "de"})
    assert "@aurora_standin_bot hat keinen Webhook. Verbinden Sie es neu." in text_of(page)


def test_a_working_connection_outlives_a_wrong_one_and_what_was_typed_stays(owner, office, twilio):
    send(owner, "twilio", SENDER)
    page = send(
        owner, "twilio", SENDER | {"TWILIO_AUTH_TOKEN": "wrong", "TWILIO_WHATSAPP_FROM": "+44 20 7946 0000"}
    )
    assert "Check “Account SID” and “Auth Token”" in text_of(page)
    shown = html.fromstring(page.text).xpath("//input[starts-with(@name, 'TWILIO')]/@value")
    assert shown == [SENDER["TWILIO_ACCOUNT_SID"], "", "+44 20 7946 0000"]
    page = send(
        owner, "twilio", SENDER | {"TWILIO_AUTH_TOKEN": "", "TWILIO_WHATSAPP_FROM": "+44 20 7946 0000"}
    )
    assert "no WhatsApp sender with the number" in text_of(page)
    twilio.say("hello")
    office.queue("Hello!")
    assert office.deliver().status == "sent"


def test_a_working_connection_comes_back_if_the_new_one_cannot_start(
    owner, app, business, telegram, monkeypatch
):
    def refuse(_fields):
        raise Refusal(400, "Bad Request: bad webhook: Failed to resolve host")

    send(owner, "telegram", BOT)
    revoke_token(monkeypatch)
    telegram._api_setWebhook = refuse
    said = text_of(send(owner, "telegram", {"TELEGRAM_BOT_TOKEN": RENEWED}))
    assert "PUBLIC_URL to a public https address" in said and "earlier connection is still in use" in said
    assert Variables(app, business)["TELEGRAM_BOT_TOKEN"] == TOKEN


def test_another_bot_that_could_not_start_does_not_go_on_sending_here(owner, telegram, monkeypatch):
    def refuse(_fields):
        raise Refusal(400, "Bad Request: too many commands")

    send(owner, "telegram", BOT)
    monkeypatch.setattr("tests.standins.telegram.TOKEN", other := f"1{TOKEN}")
    telegram.webhook, telegram._api_setMyCommands = {"url": ""}, refuse
    assert "earlier connection is still" in text_of(send(owner, "telegram", {"TELEGRAM_BOT_TOKEN": other}))
    assert telegram.webhook["url"] == ""


def test_a_page_left_open_does_not_give_another_business_s_qr_code(owner, app, telegram):
    (code,) = html.fromstring(send(owner, "telegram", BOT).text).xpath("//a[@download]/@href")
    salon = add_salon(app, owner.user, "owner")
    owner.post("/businesses", data={"business": salon.id})
    owner.environ_base.pop("HTTP_X_BUSINESS", None)  # a link sends none
    assert owner.get(code).status_code == 409


def test_a_provider_that_hangs_is_given_up_on(owner, app, business, telegram, monkeypatch):
    send(owner, "telegram", BOT)
    telegram.handle = lambda _request: telegram.closing.wait() and None
    monkeypatch.setattr("bot.connections.waiting.TEST_SECONDS", 0.1)
    for page in (send(owner, "telegram", {"TELEGRAM_BOT_TOKEN": RENEWED}), send(owner, "telegram/test")):
        assert "Telegram did not answer in time, and nothing was changed" in text_of(page)
    assert Variables(app, business)["TELEGRAM_BOT_TOKEN"] == TOKEN


def test_an_expired_token_loses_no_message_in_either_direction(owner, office, telegram, monkeypatch):
    send(owner, "telegram", BOT)
    revoke_token(monkeypatch)
    telegram.say("hello")
    office.queue("Hello!")
    assert office.deliver().status == "failed"
    said = text_of(send(owner, "telegram/test"))
    assert "has been revoked" in said and "Send them now" not in said
    assert "not working: 1" in text_of(send(owner, "telegram", {"TELEGRAM_BOT_TOKEN": RENEWED}))
    assert "not working" not in text_of(send(owner, "telegram/act", {"chosen": "resend"}))
    office.deliver()
    assert (len(office.inbound), telegram.texts()) == (1, ["Hello!"])


def test_a_running_worker_starts_to_poll_and_follows_a_new_token(
    owner, office, telegram, environment, monkeypatch
):
    del environment["PUBLIC_URL"]
    telegram.target, telegram.webhook = None, {"url": "https://elsewhere.example.com/hook"}
    monkeypatch.setattr(pollers, "LOOK_SECONDS", 0.05)
    monkeypatch.setattr(pollers, "RETRY_SECONDS", (0.05,))
    running = pollers.Pollers(office.app)
    running.start()
    try:
        assert "Another install may be answering" in text_of(send(owner, "telegram", BOT))
        assert "Its messages now come here" in text_of(send(owner, "telegram/act", {"chosen": "take-over"}))
        telegram.say("one")
        wait_until(lambda: len(office.inbound) == 1)
        revoke_token(monkeypatch)
        telegram.say("wakes the poll")
        wait_until(lambda: "Telegram has stopped" in text_of(owner.get("/")))
        send(owner, "telegram", {"TELEGRAM_BOT_TOKEN": RENEWED})
        telegram.wait_for(lambda: any(each.path.endswith("-01/getUpdates") for each in telegram.received))
        telegram.say("two")
        wait_until(lambda: len(office.inbound) == 3)
        wait_until(lambda: "Telegram has stopped" not in text_of(owner.get("/")))
    finally:
        running.stop()


def test_a_variable_locks_its_field(owner, app, business, telegram, environment):
    environment["TELEGRAM_BOT_TOKEN"] = TOKEN
    page = send(owner, "telegram", {"TELEGRAM_BOT_TOKEN": "1:ignored"})
    assert "Locked, as TELEGRAM_BOT_TOKEN is set on the server" in page.text and TOKEN not in page.text
    assert telegram.webhook["url"] and Variables(app, business).saved("TELEGRAM") == {}


@pytest.mark.on_both_databases
def test_of_two_businesses_only_one_gets_a_bot(flask_app, owner, app, telegram):
    rival = add_login(app, add_business(app, slug="other"), "other@example.com", "owner")
    clients = (owner, signed_in_client(flask_app, rival))
    with ThreadPoolExecutor(2) as pool:
        pages = list(pool.map(lambda client: send(client, "telegram", BOT), clients))
    assert sorted("uses that already" in page.text for page in pages) == [False, True]


def test_without_the_key_the_provider_is_asked_to_try_again(owner, app, business, telegram):
    send(owner, "telegram", BOT)
    key_file(app.config).rename(kept := app.config.data / "elsewhere")
    assert telegram.say("hello").status_code == 503
    assert "encryption key is missing" in owner.get("/connections").text
    check_channels(app, business.id)  # as a worker that lacks the key, beside a web process that has it
    kept.rename(key_file(app.config))
    assert "encryption key is missing" in owner.get("/connections").text
    assert telegram.say("hello").status_code == 200


def test_twilio_s_webhook_is_registered_and_its_templates_submitted(owner, twilio):
    twilio.webhook = "https://old.example.com/hook"
    page = send(owner, "twilio", SENDER)
    assert twilio.webhook == f"{PUBLIC_URL}/webhooks/twilio/aurora#rc=3&rp=all"
    assert "https://wa.me/15550100200" in page.text and "To paste" not in page.text
    assert "In review: 39" in text_of(send(owner, "twilio/act", {"chosen": "templates"}))
    twilio.review_templates()
    twilio.review_templates("rejected", "INCORRECT_CATEGORY", only="waitlist_offer_pt")
    said = text_of(send(owner, "twilio/test"))
    assert "Approved by Meta: 38" in said and "INCORRECT_CATEGORY" in said and "Submit the" not in said


def test_the_sandbox_s_webhook_is_there_to_paste(owner, twilio):
    page = send(owner, "twilio", SENDER | {"TWILIO_WHATSAPP_FROM": "+14155238886"})
    assert f"{PUBLIC_URL}/webhooks/twilio/aurora/status#rc=3&amp;rp=all" in page.text
