"""Notices about an appointment: queueing one, and deciding whether it is still true."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from bot.conversations.chats import Chat
from bot.conversations.details import Details
from bot.conversations.messages import Choice, Message
from bot.conversations.outbox import notify, translator_for
from bot.core.app import Transaction
from business.calendar.tables import ACTIVE, Appointment
from business.customers import Address

BOOKED, CHANGED, CANCELLED = "appointment_booked", "appointment_changed", "appointment_cancelled"
CANCELLATION_MATTERS_FOR = timedelta(days=1)
"""Counted from the appointment's start, as a customer who came in vain will ask why."""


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
    """Queue a notice about an appointment. `note` is the paragraph that its template has no room for."""
    text, when = "\n\n".join(filter(None, paragraphs)), translator_for(chat).moment(appointment.starts_at)
    notice = notify(tx, chat, text, choices, template=template, service=appointment.title, when=when)
    if notice:
        about = Details(appointment=appointment.id, starts_at=appointment.starts_at.isoformat(), note=note)
        notice.details = notice.details | about
    return notice


def change_notices(session: Session, appointment: Appointment) -> list[Message]:
    """The notices that the appointment was booked, changed or cancelled, oldest first."""
    chats = select(Chat.id).join(Chat.address).where(Address.customer_id == appointment.customer_id)
    about = select(Message).where(
        Message.chat_id.in_(chats), Message.details["appointment"].as_integer() == appointment.id
    )
    notices = session.scalars(about.filter_by(kind="notice").order_by(Message.id))
    return [notice for notice in notices if notice.details["template"] in (BOOKED, CHANGED, CANCELLED)]


def still_true(session: Session, notices: Sequence[Message], now: datetime) -> list[Message]:
    """Leave out the notices whose appointment has since changed or passed."""
    ids = [notice.details["appointment"] for notice in notices if "appointment" in notice.details]
    found = {one.id: one for one in session.scalars(select(Appointment).where(Appointment.id.in_(ids)))}
    return [
        notice
        for notice in notices
        if "appointment" not in notice.details  # stored by an older version
        or _is_true(notice, found.get(notice.details["appointment"]), now)
    ]


def _is_true(notice: Message, appointment: Appointment | None, now: datetime) -> bool:
    if not appointment or appointment.starts_at != datetime.fromisoformat(notice.details["starts_at"]):
        return False
    if notice.details["template"] == CANCELLED:
        return appointment.status not in ACTIVE and now <= appointment.starts_at + CANCELLATION_MATTERS_FOR
    return appointment.status in ACTIVE and now <= appointment.ends_at
