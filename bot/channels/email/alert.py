"""Telling the team that a mail which may be a customer's has been set aside."""

from bot.channels.alerts.team import notify_team, retry_later
from bot.channels.alerts.wording import Alert, paragraphs
from bot.channels.email.tables import mail_to_alert_of
from bot.core.app import App
from bot.language.translator import Translator
from business.businesses import Business


def alert_of_mail(app: App, business_id: int) -> None:
    def compose(translator: Translator) -> Alert:
        headline, public_url = translator.say("alerts.mail_set_aside"), app.config.public_url(business.slug)
        link = public_url and f"{public_url}/mail"
        return Alert(f"[{business.settings.name}] {headline}", paragraphs(headline, link))

    with app.read() as session:
        business, mail_id = session.get_one(Business, business_id), mail_to_alert_of(session, business_id)
    if mail_id and notify_team(app, business, compose, topic="alert:mail", occasion=mail_id):
        retry_later(app, "alert_of_mail", business_id)
