"""Variables without a suffix stay with the first business, and doctor says who has what."""

from bot.channels.registry import open_channel, open_channels
from bot.core.app import system_clock
from bot.core.config import Config
from bot.startup import open_app
from business.businesses import get_business
from tests.bot.channels.test_upgraded_notices import BACKUP
from tests.formats.test_formats import unpack_database
from tests.standins.telegram import TOKEN
from tests.support import add_business


def test_the_first_business_keeps_its_channel_and_its_queued_reply(office, phone):
    phone.say("hello")
    office.queue("Hello!")
    second = add_business(office.app, slug="aaa")
    assert office.deliver().status == "sent"
    phone.say("still there?")
    assert len(office.inbound) == 2 and open_channels(office.app, second) == []


def test_the_second_business_takes_no_webhook_with_the_first_one_s_credentials(
    office, flask_app, whatsapp, telegram
):
    add_business(office.app, slug="other")
    assert [each.point_at(flask_app, "other").say("hello").status_code for each in (whatsapp, telegram)] == [
        403
    ] * 2


def test_an_upgraded_install_keeps_them_too(tmp_path):
    unpack_database(BACKUP.parent, tmp_path / "old")
    app = open_app(
        Config({"FRONTDESK_DATA": str(tmp_path / "old"), "TELEGRAM_BOT_TOKEN": TOKEN}), migrating=True
    )
    second = add_business(app, slug="other")
    with app.read() as session:
        first = get_business(session, "aurora")
    assert open_channel(app, first, "telegram") and not open_channel(app, second, "telegram")
    app.engine.dispose()


def test_doctor_says_what_the_second_business_needs(office, frontdesk, whatsapp, environment):
    add_business(office.app, slug="north-side")
    result = frontdesk("doctor")
    assert result.code == 0 and "aurora, WhatsApp: Twilio accepts" in result.out
    assert "belong to another business. To connect this one, set TWILIO_ACCOUNT_SID__NORTH_SIDE" in result.out

    environment["TWILIO_WHATSAPP_FROM__NORTH_SIDE"] = "+15550100300"
    result = frontdesk("doctor")
    assert result.code == 1 and "TWILIO_AUTH_TOKEN__NORTH_SIDE too" in result.out


def test_a_bot_that_was_given_to_the_second_business_is_not_also_the_first_one_s(
    office, frontdesk, telegram, environment, clock
):
    clock.now = system_clock()  # the command runs on the real clock
    frontdesk("connect", "aurora")
    telegram.say("hello")
    second = add_business(office.app, slug="other")
    environment["TELEGRAM_BOT_TOKEN__OTHER"] = TOKEN
    assert open_channel(office.app, second, "telegram") and not office.channel("telegram")
    result = frontdesk("doctor", "aurora")
    assert result.code == 1 and "no longer set up. Set TELEGRAM_BOT_TOKEN__AURORA" in result.out

    environment["TELEGRAM_BOT_TOKEN__AURORA"] = TOKEN
    assert "Another business has the same TELEGRAM_BOT_TOKEN" in frontdesk("doctor", "aurora").out


def test_two_accounts_may_both_use_the_sandbox_s_number(office, whatsapp, environment):
    add_business(office.app, slug="other")
    environment |= {f"{name}__OTHER": value for name, value in whatsapp.environment.items()}
    environment["TWILIO_ACCOUNT_SID__OTHER"] = "AC" + "f" * 32
    assert whatsapp.say("hello").status_code == 200 and "Another" not in office.health("whatsapp")
