"""What staff do to the calendar. Each action is one transaction, in which the customer is told too."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from bot.appointments import cards, notices
from bot.appointments.reach import Unreachable, chat_to_tell, lock_chats
from bot.channels.delivery.failures import expire
from bot.channels.delivery.parts import parts_of
from bot.channels.delivery.withdrawal import can_withdraw
from bot.channels.registry import open_channel
from bot.conversations.handoffs import open_handoffs, settle
from bot.conversations.outbox import translator_for
from bot.core.app import App, Transaction
from business.audit import record
from business.businesses import Business, lock_business
from business.calendar import booking
from business.calendar.tables import ACTIVE, Appointment, Block
from business.calendar.visits import Visit, moved_visit, wanted_parts
from business.customers import get_customer
from business.users import User

News = Literal["booked", "approved", "moved", "cancelled", "declined"]
_TEMPLATES: dict[News, str] = {
    "booked": notices.BOOKED,
    "approved": notices.BOOKED,
    "moved": notices.CHANGED,
    "cancelled": notices.CANCELLED,
    "declined": notices.CANCELLED,
}


@dataclass(frozen=True)
class Done:
    appointment: Appointment
    told: Literal["told", "held", "not_needed"] | Unreachable = "not_needed"
    """Staff should ring a customer who could not be told, or whose message is held until they write."""
    reads: str = ""
    """What they get at once, where WhatsApp's templates take the place of the message's own text."""


@dataclass(frozen=True)
class StaffActions:
    """One person's actions on the calendar. One that is refused raises a UserError and changes nothing.

    With `tell` off, the customer gets no message.
    With `within`, the actions join that transaction instead of each having its own.
    """

    app: App
    business: Business
    user: User | None
    tell: bool = True
    within: Transaction | None = None

    def create(
        self,
        customer_id: int,
        services: Sequence[str],
        start: datetime,
        *,
        person: str = "",
        people: Sequence[str] = (),
        for_name: str = "",
        answers: dict[str, str] | None = None,
        note: str = "",
    ) -> Done:
        """Book a visit. `people` are the keys of exactly who does each part, as a card named them."""
        parts = wanted_parts(self.business.settings, services, person)
        visit = Visit(parts, customer_id, for_name, answers or {}, by_staff=True)
        visit = visit.with_people(people) if people else visit
        with self._transaction() as tx:
            get_customer(tx.session, self.business, customer_id)
            lock_chats(tx, customer_id)
            appointment = booking.book(tx.session, self.business, visit, start, tx.now)
            appointment.note = note
            self._log(tx, "Booked an appointment", appointment=appointment.id)
            return self._tell(tx, appointment, "booked")

    def move(
        self, appointment_id: int, start: datetime, *, person: str = "", people: Sequence[str] = ()
    ) -> Done:
        """Move an appointment. Moving a request approves it."""
        with self._changing(appointment_id, "Moved an appointment") as (tx, old):
            was, requested = old.starts_at, old.status == "requested"
            before = _snapshot(old)
            kept = old.placed_at, old.confirmed_at
            visit = moved_visit(self.business.settings, old, person, by_staff=True)
            visit = visit.with_people(people) if people else visit
            moved = booking.book(tx.session, self.business, visit, start, tx.now)
            if moved.starts_at == was and not requested:  # they are still coming when they said
                moved.placed_at, moved.confirmed_at = kept
            if _snapshot(moved) == before:
                return Done(moved)
            return self._tell(tx, moved, "approved" if moved.starts_at == was and requested else "moved", was)

    def cancel(self, appointment_id: int, *, message: str = "") -> Done:
        """Cancel an appointment or decline a request. `message` is added to what the customer is told."""
        with self._changing(appointment_id, "Cancelled an appointment") as (tx, _):
            gone = booking.cancel(tx.session, self.business, appointment_id, tx.now, customer_id=None)
            news: News = "declined" if gone.status == "declined" else "cancelled"
            return self._tell(tx, gone, news, message=message)

    def approve(self, appointment_id: int) -> Done:
        with self._changing(appointment_id, "Approved a request") as (tx, _):
            approved = booking.approve(tx.session, self.business, appointment_id, tx.now)
            return self._tell(tx, approved, "approved")

    def mark_no_show(self, appointment_id: int) -> Done:
        with self._changing(appointment_id, "Marked a no-show") as (tx, _):
            return Done(booking.mark_no_show(tx.session, self.business, appointment_id, tx.now))

    def undo_no_show(self, appointment_id: int) -> Done:
        with self._changing(appointment_id, "Undid a no-show") as (tx, _):
            return Done(booking.undo_no_show(tx.session, self.business, appointment_id, tx.now))

    def block(
        self, start: datetime, end: datetime, *, person: str = "", note: str = ""
    ) -> tuple[Block, list[Appointment]]:
        """Block time. Return the block and the appointments under it, which stay as they are."""
        with self._transaction() as tx:
            block = booking.block_time(tx.session, self.business, start, end, person=person, note=note)
            self._log(tx, "Blocked time", start=start.isoformat(), end=end.isoformat(), person=person)
            return block, booking.appointments_under(tx.session, block)

    def unblock(self, block_id: int) -> None:
        with self._transaction() as tx:
            booking.unblock_time(tx.session, self.business, block_id)
            self._log(tx, "Unblocked time", block=block_id)

    def _transaction(self) -> AbstractContextManager[Transaction]:
        return nullcontext(self.within) if self.within else self.app.transaction()

    def _log(self, tx: Transaction, action: str, **details: object) -> None:
        record(tx.session, self.business.id, self.user, tx.now, action, **details)

    @contextmanager
    def _changing(self, appointment_id: int, action: str) -> Iterator[tuple[Transaction, Appointment]]:
        with self._transaction() as tx:
            session = tx.session
            found = booking.get_appointment(session, self.business, appointment_id, customer_id=None)
            chats = lock_chats(tx, found.customer_id)
            lock_business(session, self.business.id)
            yield tx, booking.get_appointment(session, self.business, appointment_id, customer_id=None)
            self._log(tx, action, appointment=appointment_id)
            for chat in chats:
                if any(handoff.reason == "approval" for handoff in open_handoffs(session, chat.id)):
                    settle(tx, chat, "approval", {"appointment": appointment_id})

    def _tell(
        self,
        tx: Transaction,
        appointment: Appointment,
        news: News,
        was: datetime | None = None,
        *,
        message: str = "",
    ) -> Done:
        known_time = _withdraw_superseded(tx, appointment)
        is_past = min(appointment.ends_at, max(appointment.starts_at, was or appointment.starts_at)) < tx.now
        if not self.tell or is_past:
            return Done(appointment)
        chat = chat_to_tell(self.app, tx, self.business, appointment.customer_id)
        if isinstance(chat, str):
            return Done(appointment, chat)
        translator, stands = translator_for(chat), appointment.status in ACTIVE
        was = was and (known_time or was)
        note = cards.preparation(translator, appointment) if stands else message.strip()
        opening = "changed" if news == "moved" and was == appointment.starts_at else news
        paragraphs = [
            translator.say(f"staff_change.{opening}", old=translator.moment(was) if was else ""),
            cards.appointment_details(translator, appointment),
            note,
            translator.say("staff_change.if_unsuitable" if stands else "staff_change.book_again"),
        ]
        notice = notices.notify_about(tx, chat, appointment, paragraphs, template=_TEMPLATES[news], note=note)
        channel = open_channel(self.app, self.business, chat.address.channel)
        assert notice and channel  # `chat_to_tell` has checked both
        if was:
            notice.details = notice.details | {"was": was.isoformat()}
        plan = channel.plan(tx.session, notice)
        return Done(appointment, "held" if plan.hold else "told", plan.reads)


def _withdraw_superseded(tx: Transaction, appointment: Appointment) -> datetime | None:
    """Withdraw earlier unsent notices. If one was of a move, return the time that the customer knows."""
    known_time = None
    for notice in filter(can_withdraw, notices.change_notices(tx.session, appointment)):
        if "was" in notice.details and not parts_of(tx.session, notice):
            known_time = datetime.fromisoformat(notice.details["was"])
        expire(notice)
        notice.chat.updated_at = tx.now
    return known_time


def _snapshot(appointment: Appointment) -> object:
    return appointment.status, appointment.starts_at, [part.person.id for part in appointment.parts]
