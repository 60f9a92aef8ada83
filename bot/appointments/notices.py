"""Notices about an appointment: queueing one, and deciding whether it is still true."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from bot.appointments.cards import moments
from bot.conversations.chats import Chat
from bot.conversations.details import Details
from bot.conversations.messages import Choice, Message
from bot.conversations.outbox import notify, translator_for
from bot.core.app import Transaction
from business.calendar.tables import ACTIVE, Appointment
from business.customers import Address

BOOKED, CHANGED, CANCELLED = "appointment_booked", "appointment_changed", "appointment_cancelled"
NOT_YET_BOOKED = "appointment_note"
"""About a request or an unpaid hold. Its template carries the notice's own text."""
CLASS_NEWS = "class_news"
"""To someone on a class's waitlist."""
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
    others: Sequence[Appointment] = (),
) -> Message | None:
    """Queue a notice about an appointment, and any `others`. Its template has no room for the `note`."""
    text = "\n\n".join(filter(None, paragraphs))
    when = moments(translator_for(chat), [one.starts_at for one in (appointment, *others)])
    values = {"note": text} if template == NOT_YET_BOOKED else {"service": appointment.title, "when": when}
    notice = notify(tx, chat, text, choices, template=template, **values)
    if notice:
        about = Details(appointment=appointment.id, starts_at=appointment.starts_at.isoformat(), note=note)
        if others:
            about["others"] = {str(one.id): one.starts_at.isoformat() for one in others}
        notice.details = notice.details | about
    return notice


def starts_named(notice: Message) -> dict[int, datetime]:
    """The appointments that a notice is about, by id, each with the time that it gave."""
    details = notice.details
    first = {str(details["appointment"]): details["starts_at"]} if "appointment" in details else {}
    return {int(key): datetime.fromisoformat(at) for key, at in (first | details.get("others", {})).items()}


def change_notices(session: Session, *appointments: Appointment) -> list[Message]:
    """The notices that any of these, of one customer, was booked, changed or cancelled, oldest first."""
    chats = select(Chat.id).join(Chat.address).where(Address.customer_id == appointments[0].customer_id)
    about = select(Message).where(
        Message.chat_id.in_(chats), Message.details["template"].as_string().in_((BOOKED, CHANGED, CANCELLED))
    )
    notices = session.scalars(about.filter_by(kind="notice").order_by(Message.id))
    return [notice for notice in notices if any(one.id in starts_named(notice) for one in appointments)]


def still_true(session: Session, notices: Sequence[Message], now: datetime) -> list[Message]:
    """Leave out the notices whose appointments have all since changed or passed."""
    ids = [one for notice in notices for one in starts_named(notice)]
    found = {one.id: one for one in session.scalars(select(Appointment).where(Appointment.id.in_(ids)))}

    def matters(notice: Message) -> bool:
        if named := starts_named(notice):
            return any(_is_true(notice, found.get(one), start, now) for one, start in named.items())
        start = notice.details.get("starts_at")
        return not start or now <= datetime.fromisoformat(start)

    return list(filter(matters, notices))


def _is_true(notice: Message, appointment: Appointment | None, start: datetime, now: datetime) -> bool:
    if not appointment or appointment.starts_at != start:
        return False
    if notice.details["template"] == CANCELLED:
        return appointment.status not in ACTIVE and now <= appointment.starts_at + CANCELLATION_MATTERS_FOR
    if notice.details["template"] == NOT_YET_BOOKED and appointment.status == "booked":
        return False
    return appointment.status in ACTIVE and now <= appointment.ends_at
