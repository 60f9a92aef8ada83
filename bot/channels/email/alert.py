"""The "alert_of_mail" job: telling the team that a mail which may be a customer's has been set aside."""

from functools import partial

from bot.channels.alerts.attempts import attempt
from bot.channels.alerts.wording import translator_of
from bot.channels.email.channel import Email
from bot.channels.email.tables import count_waiting
from bot.channels.telegram.channel import Telegram
from bot.core.app import App
from bot.routines.team import ways_to
from business.businesses import Business
from business.users import team


def alert_of_mail(app: App, business_id: int) -> None:
    """An alert that fails is not tried again, as the banner shows the same."""
    with app.read() as session:
        if not count_waiting(session, business_id):
            return
        business = session.get_one(Business, business_id)
        ways = [
            (user, channel, address)
            for user in team(session, business)
            for channel, address in ways_to(app, session, business, user).items()
        ]
    public_url = app.config.public_url(business.slug)
    for user, channel, address in ways:
        headline = translator_of(business, user).say("alerts.mail_set_aside")
        text = f"{headline}\n\n{public_url}/mail" if public_url else headline
        if channel == "telegram" and (telegram := Telegram.open(app, business)):
            attempt(app, user.id, channel, partial(telegram.send_alert, address, text))
        elif email := Email.open(app, business):
            subject = f"[{business.settings.name}] {headline}"
            attempt(app, user.id, channel, partial(email.send_plain, address, subject, text))
