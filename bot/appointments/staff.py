"""What staff do to the calendar. Each action is one transaction, in which the customer is told too."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from bot.appointments import cards, notices
from bot.appointments.reach import Unreachable, chat_to_tell, lock_chats
from bot.appointments.reminders import withdraw_outdated
from bot.channels.delivery.failures import expire
from bot.channels.delivery.parts import parts_of
from bot.channels.registry import open_channel
from bot.conversations.handoffs import open_handoffs, settle
from bot.conversations.outbox import voice_for
from bot.core.app import Change, Desk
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
    told: Literal["told", "held", "not_needed"] | Unreachable
    """Staff should ring a customer who could not be told, or whose message is held until they write."""
    reads: str = ""
    """What they get at once, where WhatsApp's templates take the place of the message's own text."""


class StaffActions:
    """Each raises a Mistake, having changed nothing. With `tell` off, the customer gets no message.

    With `within`, the actions join that transaction instead of each having its own.
    """

    def __init__(
        self,
        desk: Desk,
        business: Business,
        user: User | None,
        *,
        tell: bool = True,
        within: Change | None = None,
    ) -> None:
        self._within = within
        self._desk = desk
        self._business = business
        self._user = user
        self._tells = tell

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
        """`people` are the keys of exactly who does each part, as a card named them."""
        parts = wanted_parts(self._business.settings, services, person)
        visit = Visit(parts, customer_id, for_name, answers or {}, by_staff=True)
        visit = visit.with_people(people) if people else visit
        with self._change() as change:
            get_customer(change.session, self._business, customer_id)
            lock_chats(change, customer_id)
            appointment = booking.book(change.session, self._business, visit, start, change.now)
            appointment.note = note
            self._log(change, "Booked an appointment", appointment=appointment.id)
            return self._tell(change, appointment, "booked")

    def move(
        self, appointment_id: int, start: datetime, *, person: str = "", people: Sequence[str] = ()
    ) -> Done:
        """Moving a request approves it."""
        with self._changing(appointment_id, "Moved an appointment") as (change, old):
            was, requested = old.starts_at, old.status == "requested"
            before = _standing(old)
            kept = old.placed_at, old.confirmed_at
            visit = moved_visit(self._business.settings, old, person, by_staff=True)
            visit = visit.with_people(people) if people else visit
            moved = booking.book(change.session, self._business, visit, start, change.now)
            if moved.starts_at == was and not requested:  # they are still coming when they said
                moved.placed_at, moved.confirmed_at = kept
            if _standing(moved) == before:
                return Done(moved, "not_needed")
            return self._tell(
                change, moved, "approved" if moved.starts_at == was and requested else "moved", was
            )

    def cancel(self, appointment_id: int, *, message: str = "") -> Done:
        """Cancelling a request declines it. `message` is added to what the customer is told."""
        with self._changing(appointment_id, "Cancelled an appointment") as (change, _):
            gone = booking.cancel(
                change.session, self._business, appointment_id, change.now, customer_id=None
            )
            return self._tell(
                change, gone, "declined" if gone.status == "declined" else "cancelled", message=message
            )

    def approve(self, appointment_id: int) -> Done:
        with self._changing(appointment_id, "Approved a request") as (change, _):
            approved = booking.approve(change.session, self._business, appointment_id, change.now)
            return self._tell(change, approved, "approved")

    def mark_no_show(self, appointment_id: int) -> Done:
        with self._changing(appointment_id, "Marked a no-show") as (change, _):
            missed = booking.mark_no_show(change.session, self._business, appointment_id, change.now)
            return Done(missed, "not_needed")

    def undo_no_show(self, appointment_id: int) -> Done:
        with self._changing(appointment_id, "Undid a no-show") as (change, _):
            came = booking.undo_no_show(change.session, self._business, appointment_id, change.now)
            return Done(came, "not_needed")

    def block(
        self, start: datetime, end: datetime, *, person: str = "", note: str = ""
    ) -> tuple[Block, list[Appointment]]:
        """The block, and the appointments that it lies over, which stay as they are."""
        with self._change() as change:
            block = booking.block_time(change.session, self._business, start, end, person=person, note=note)
            self._log(change, "Blocked time", start=start.isoformat(), end=end.isoformat(), person=person)
            return block, booking.appointments_under(change.session, block)

    def unblock(self, block_id: int) -> None:
        with self._change() as change:
            booking.unblock_time(change.session, self._business, block_id)
            self._log(change, "Unblocked time", block=block_id)

    def _change(self) -> AbstractContextManager[Change]:
        return nullcontext(self._within) if self._within else self._desk.change()

    def _log(self, change: Change, action: str, **details: object) -> None:
        record(change.session, self._business.id, self._user, change.now, action, **details)

    @contextmanager
    def _changing(self, appointment_id: int, action: str) -> Iterator[tuple[Change, Appointment]]:
        with self._change() as change:
            session, about = change.session, {"appointment": appointment_id}
            found = booking.get_appointment(session, self._business, appointment_id, customer_id=None)
            chats = lock_chats(change, found.customer_id)
            lock_business(session, self._business.id)
            yield change, booking.get_appointment(session, self._business, appointment_id, customer_id=None)
            self._log(change, action, **about)
            withdraw_outdated(change, self._business.id)
            for chat in chats:
                if any(handoff.reason == "approval" for handoff in open_handoffs(session, chat.id)):
                    settle(change, chat, "approval", about)

    def _tell(
        self,
        change: Change,
        appointment: Appointment,
        news: News,
        was: datetime | None = None,
        *,
        message: str = "",
    ) -> Done:
        known_time = _withdraw_superseded(change, appointment)
        is_past = (
            min(appointment.ends_at, max(appointment.starts_at, was or appointment.starts_at)) < change.now
        )
        if not self._tells or is_past:
            return Done(appointment, "not_needed")
        chat = chat_to_tell(self._desk, change, self._business, appointment.customer_id)
        if isinstance(chat, str):
            return Done(appointment, chat)
        voice, stands = voice_for(chat), appointment.status in ACTIVE
        was = was and (known_time or was)
        note = cards.preparation(voice, appointment) if stands else message.strip()
        opening = "changed" if news == "moved" and was == appointment.starts_at else news
        paragraphs = [
            voice.say(f"staff_change.{opening}", old=voice.moment(was) if was else ""),
            cards.appointment_details(voice, appointment),
            note,
            voice.say("staff_change.if_unsuitable" if stands else "staff_change.book_again"),
        ]
        notice = notices.notify_about(
            change, chat, appointment, paragraphs, template=_TEMPLATES[news], note=note
        )
        channel = open_channel(self._desk, self._business, chat.address.channel)
        assert notice and channel  # `chat_to_tell` has checked both
        if was:
            notice.details = notice.details | {"was": was.isoformat()}
        plan = channel.plan(change.session, notice)
        return Done(appointment, "held" if plan.hold else "told", plan.reads)


def _withdraw_superseded(change: Change, appointment: Appointment) -> datetime | None:
    """Withdraw the unsent notices about it. If one was of a move, returns the time that they last heard."""
    known_time = None
    for notice in filter(notices.can_withdraw, notices.change_notices(change.session, appointment)):
        if "was" in notice.details and not parts_of(change.session, notice):
            known_time = datetime.fromisoformat(notice.details["was"])
        expire(notice)
        notice.chat.updated_at = change.now
    return known_time


def _standing(appointment: Appointment) -> object:
    return appointment.status, appointment.starts_at, [part.person.id for part in appointment.parts]
