"""A deposit in the chat: the receipt that asks for it, and what the customer says about paying it."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial

from sqlalchemy import select
from sqlalchemy.orm import Session

from bot.agent import guided
from bot.agent.bursts import LONGEST_TEXT
from bot.agent.escalation import person_wanted
from bot.agent.guided.quick_actions import list_appointments
from bot.agent.handoff import LEAVE_FOR_STAFF
from bot.agent.moves import Act, Commit, Move, Say, button
from bot.agent.turn import Turn
from bot.appointments import cards
from bot.conversations.files import Attachment
from bot.core.jobs.job import Job
from bot.language.deposits import Topic, topic_of
from bot.language.intents import APPOINTMENT_ACTIONS, FACT_QUESTIONS, Clause, Intent
from bot.payments import wording
from bot.payments.changes import LockedPayment
from business.businesses import lock_business
from business.calendar.tables import Appointment, Payment

STILL_TALKED_OF = timedelta(days=2)
"""For this long after its deadline, a receipt or an "I've paid" is taken to be about a deposit."""
JUST_PAID = timedelta(minutes=15)
_ABOUT_OTHER_THINGS = APPOINTMENT_ACTIONS | FACT_QUESTIONS | {Intent.CHANGE, Intent.PERSON}
_ASKS_FOR_MORE = APPOINTMENT_ACTIONS | FACT_QUESTIONS | {Intent.QUESTION, Intent.CHANGE, Intent.STAFF_TASK}


def ask_for_deposit(appointments: Sequence[Appointment], commit: Commit) -> Say:
    """The receipt for a yes that has held a time, and not yet booked it."""
    payment = appointments[0].payment
    assert payment
    held = commit.translator.say("deposit.held", details=cards.joint_details(commit.translator, appointments))
    commit.memory.just_booked = appointments[0].id
    return Say(f"{held}\n\n{_locked(payment, commit).start()}", outcome="awaiting_payment")


def about_a_deposit(turn: Turn) -> list[Move] | None:
    """The triage step for proof of payment, and asking how to pay. Proof counts whoever has the chat."""
    if not turn.settings.takes_deposits or turn.messages[-1].kind == "tap" or len(turn.text) > LONGEST_TEXT:
        return None
    with turn.app.read() as session:
        if not (payments := _talked_of(session, turn)):
            return None
    clauses = turn.reading.clauses if turn.text else ()
    topics = {clause: _topic(turn, clause) for clause in clauses}
    unpaid = [one.id for one in payments if one.status != "paid"]
    due = [one.id for one in payments if one.status == "due"]
    moves: list[Move]
    if unpaid and (_has_a_file(turn) or "paid" in topics.values()):
        moves = [Act(partial(_take_proof, unpaid, turn.may_speak))]
    elif not turn.may_speak:
        return None
    elif due and {"how", "later"} & set(topics.values()):
        moves = [Act(partial(_say_how, due), binding=False)]
    elif "paid" in topics.values() and not unpaid:  # their message has crossed our receipt
        moves = [Act(partial(_say_paid, payments[-1]), binding=False)]
    else:
        return None
    if not turn.may_speak:
        return [LEAVE_FOR_STAFF, *moves]
    if turn.text and (handoff := person_wanted(turn, turn.text)):
        return [*moves, *handoff]
    rest = [clause for clause, topic in topics.items() if topic == "other"]
    if any(clause.intent in _ASKS_FOR_MORE for clause in rest):
        moves += guided.respond(turn.saying(turn.reading.words_of(rest)))
    return moves


def _talked_of(session: Session, turn: Turn) -> list[Payment]:
    is_recent = Payment.due_at > turn.now - STILL_TALKED_OF
    theirs = select(Payment).filter_by(customer_id=turn.chat.customer.id).order_by(Payment.id)
    found = list(session.scalars(theirs.where(is_recent | Payment.status.in_(("due", "checking")))))
    awaited = [one for one in found if one.status in ("due", "checking")]
    # A receipt is for an older hold only if that was their last.
    return awaited or [one for one in found[-1:] if _may_be_meant(one, turn.now)]


def _may_be_meant(payment: Payment, now: datetime) -> bool:
    if payment.paid_at:
        return now - payment.paid_at < JUST_PAID
    # Money sent by the owner's instructions may have crossed a cancellation, and nothing else would show it.
    return bool(payment.lapsed_ids or (payment.appointments and not payment.by_stripe))


def _topic(turn: Turn, clause: Clause) -> Topic:
    # In another booking, "done" or "that one" answers its question.
    is_an_answer = turn.memory.booking and clause.intent in (Intent.YES, Intent.OK, Intent.NO, Intent.DETAIL)
    return "other" if is_an_answer or clause.intent in _ABOUT_OTHER_THINGS else topic_of(clause.text)


def _has_a_file(turn: Turn) -> bool:
    ids = [message.id for message in turn.messages if message.kind != "sticker"]
    shown = select(Attachment.id).where(
        Attachment.message_id.in_(ids), ~Attachment.content_type.like("audio/%")
    )
    with turn.app.read() as session:
        return session.scalar(shown.limit(1)) is not None


def _take_proof(ids: Sequence[int], may_speak: bool, commit: Commit) -> Say | None:
    """Pass it to staff, which keeps the time. Where there is a link, Stripe's word counts and not theirs."""
    said = []
    for payment in _reread(ids, commit):
        if payment.status == "paid":
            said.append(wording.received(commit.translator, payment))
        elif payment.status == "due" and payment.by_stripe:
            commit.tx.enqueue(Job("settle_payment", payment.id))
            said.append(commit.translator.say("deposit.not_seen_yet"))
        else:
            payment.status = "checking"
            _locked(payment, commit).ask_staff("proof", commit.text)
            said.append(commit.translator.say("deposit.proof" if payment.held else "deposit.late_proof"))
    return Say("\n\n".join(dict.fromkeys(said)), outcome="proof") if may_speak else None


def _say_how(ids: Sequence[int], commit: Commit) -> Say:
    translator = commit.translator
    due = [payment for payment in _reread(ids, commit) if payment.status == "due" and payment.held]
    if not (ways := [how for payment in due if (how := wording.how_to_pay(translator, payment))]):
        return list_appointments(commit)
    return Say("\n\n".join(ways), [button(translator, "person")], outcome="answered")


def _say_paid(payment: Payment, commit: Commit) -> Say:
    listed = list_appointments(commit)
    return replace(listed, text=f"{wording.received(commit.translator, payment)}\n\n{listed.text}")


def _reread(ids: Sequence[int], commit: Commit) -> Sequence[Payment]:
    lock_business(commit.tx.session, commit.context.business.id)
    theirs = select(Payment).where(Payment.id.in_(ids)).order_by(Payment.id)
    return commit.tx.session.scalars(theirs.execution_options(populate_existing=True)).all()


def _locked(payment: Payment, commit: Commit) -> LockedPayment:
    return LockedPayment(commit.app, commit.tx, commit.context.business, payment, [commit.chat])
