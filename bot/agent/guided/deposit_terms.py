"""Answering a question about deposits: how the customer's own stands, or else what the settings ask for."""

from sqlalchemy import select

from bot.agent.guided.offers import appointments
from bot.agent.guided.services import named_services, services_with
from bot.agent.guided.vocabulary import other_words, word_list
from bot.agent.moves import Move, ReadView, Say, cite_setting
from bot.agent.turn import Turn
from bot.appointments import cards
from bot.language.deposits import names_a_deposit
from bot.language.intents import has_cue
from bot.payments import wording
from business.calendar.tables import Payment
from business.settings.schema import Service


def answer(turn: Turn, question: str) -> list[Move]:
    settings, translator, draft = turn.settings, turn.translator, turn.memory.booking
    if not (settings.takes_deposits and names_a_deposit(question)):
        return []
    services, says_mine, own = named_services(turn, question).sure, has_cue("mine", question), ""
    if draft and draft.action == "book":
        services = services or services_with(settings, draft.services)
    else:
        with turn.view() as view:
            own = _coming(view, services)
            if says_mine and not (own or services) and (last := _last_paid(view)):
                return [Say(last, outcome="answered")]
    may_mean_all = not (says_mine or services) and other_words(question) & word_list("about_services")
    if own and not may_mean_all:
        return [Say(cards.with_refund_rule(translator, own), outcome="answered")]
    terms = cards.deposit_terms(translator, services or settings.offered)
    return [Say(f"{own}\n\n{terms}".strip(), sources=[cite_setting("deposits", terms)], outcome="answered")]


def _coming(view: ReadView, services: list[Service]) -> str:
    """Their upcoming appointments that have a deposit, of these services if any are named."""
    keys = {service.key for service in services}
    theirs = [
        one
        for one in appointments(view)
        if one.deposit and (not keys or any(part.service.key in keys for part in one.parts))
    ]
    return cards.joint_details(view.translator, theirs) if theirs else ""


def _last_paid(view: ReadView) -> str:
    """What became of the last deposit that they paid, as after a cancellation."""
    paid = select(Payment).filter_by(customer_id=view.context.customer_id, status="paid")
    if not (payment := view.context.session.scalar(paid.order_by(Payment.id.desc()).limit(1))):
        return ""
    translator = view.translator
    if payment.refunded and not payment.for_staff:
        return wording.refunded(translator, payment, payment.refunded)
    key = "deposit.with_staff" if payment.for_staff else "deposit.paid"
    return cards.with_refund_rule(translator, translator.say(key, amount=wording.amount(translator, payment)))
