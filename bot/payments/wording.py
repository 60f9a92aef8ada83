"""What customers and staff are told about a payment. No model writes it."""

from decimal import Decimal

from bot.appointments import cards
from bot.language.translator import Translator
from business.calendar.tables import Payment
from business.settings.section import in_language


def amount(translator: Translator, payment: Payment, part: Decimal | None = None) -> str:
    return translator.price(payment.amount if part is None else part, currency=payment.currency)


def how_to_pay(translator: Translator, payment: Payment) -> str:
    """The link or the owner's instructions, with the amount and the deadline. Empty if there is neither."""
    values = {"amount": amount(translator, payment), "until": translator.moment(payment.due_at)}
    instructions = in_language(translator.settings.deposits.instructions, translator.language)
    if payment.link:
        return translator.say("deposit.link", link=payment.link, **values)
    if payment.by_stripe:
        return translator.say("deposit.link_follows")
    if instructions:
        return translator.say("deposit.instructions", instructions=instructions, **values)
    return ""


def received(translator: Translator, payment: Payment) -> str:
    return translator.say("deposit.received", amount=amount(translator, payment))


def refunded(translator: Translator, payment: Payment, part: Decimal) -> str:
    key = "deposit.refunded_by_stripe" if payment.by_stripe else "deposit.refunded"
    return translator.say(key, amount=amount(translator, payment, part))


def title(translator: Translator, payment: Payment) -> str:
    """What Stripe's page shows. It names no customer."""
    held = payment.held
    when = cards.moments(translator, [one.starts_at for one in held], most=2)
    return translator.say("deposit.title", service=held[0].title, when=when)[:250]


def for_staff(translator: Translator, payment: Payment) -> str:
    """Why it waits for staff, in one line."""
    part = payment.unused if payment.for_staff == "unused" else None
    return translator.say(f"deposit_for_staff.{payment.for_staff}", amount=amount(translator, payment, part))
