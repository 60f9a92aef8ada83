"""Notices about an appointment. One that has not been sent yet is withdrawn once it is no longer true."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from bot.channels.delivery.failures import expire
from bot.conversations.chats import Chat, lock_chat
from bot.conversations.messages import Choice, Message
from bot.conversations.outbox import notify, translator_for
from bot.core.app import App, Transaction
from business.businesses import Business
from business.calendar.tables import ACTIVE, Appointment
from business.customers import Address

BOOKED, CHANGED, CANCELLED = "appointment_booked", "appointment_changed", "appointment_cancelled"
CANCELLATION_MATTERS_FOR = timedelta(days=1)
"""Counted from the appointment's start, as a customer who came in vain will ask why."""

_APPOINTMENT_ID = Message.details["appointment"].as_integer()


def notify_about(
    tx: Transaction,
    chat: Chat,
    appointment: Appointment,
    paragraphs: Sequence[str],
    choices: Sequence[Choice] = (),
    *,
    template: str,
    note: str = "",
) -> Message | None:
    """As `notify`. `note` is the paragraph that the template lacks, which then goes in a second template."""
    text, when = "\n\n".join(filter(None, paragraphs)), translator_for(chat).moment(appointment.starts_at)
    notice = notify(tx, chat, text, choices, template=template, service=appointment.title, when=when)
    if notice:
        about = {"appointment": appointment.id, "starts_at": appointment.starts_at.isoformat(), "note": note}
        notice.details = notice.details | about
    return notice


def change_notices(session: Session, appointment: Appointment) -> list[Message]:
    """The notices that the appointment was booked, changed or cancelled, oldest first."""
    chats = select(Chat.id).join(Chat.address).where(Address.customer_id == appointment.customer_id)
    about = select(Message).where(Message.chat_id.in_(chats), appointment.id == _APPOINTMENT_ID)
    notices = session.scalars(about.filter_by(kind="notice").order_by(Message.id))
    return [notice for notice in notices if notice.details["template"] in (BOOKED, CHANGED, CANCELLED)]


def can_withdraw(message: Message) -> bool:
    """False while a request is under way or in doubt, as the customer may have the message already."""
    return message.status in ("queued", "held") and not message.doubt


def is_outdated(session: Session, message: Message, now: datetime) -> bool:
    """Whether it is an unsent notice about an appointment that has since changed or passed."""
    if message.kind != "notice" or "appointment" not in message.details or not can_withdraw(message):
        return False
    appointment = session.get(Appointment, message.details["appointment"])
    if not appointment or appointment.starts_at != datetime.fromisoformat(message.details["starts_at"]):
        return True
    if message.details["template"] == CANCELLED:
        return appointment.status in ACTIVE or now > appointment.starts_at + CANCELLATION_MATTERS_FOR
    return appointment.status not in ACTIVE or now > appointment.ends_at


def withdraw_held_notices(app: App, business: Business) -> None:
    """The sweep, so that staff do not see an outdated notice as still to be sent."""
    held = (
        select(Message, Appointment)  # together, so that each appointment costs no query
        .outerjoin(Appointment, Appointment.id == _APPOINTMENT_ID)
        .where(Message.status == "held", Message.business_id == business.id)
    )
    with app.read() as session:
        rows = session.execute(held).all()
        outdated = [message for message, _ in rows if is_outdated(session, message, app.clock())]
    for found in outdated:
        with app.transaction() as tx:
            chat = lock_chat(tx.session, found.chat_id)
            message = tx.session.get_one(Message, found.id)
            if is_outdated(tx.session, message, tx.now):
                expire(message)
                chat.updated_at = tx.now
