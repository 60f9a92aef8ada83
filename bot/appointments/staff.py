"""What staff do to the calendar. Each action is one transaction, in which the customer is told too."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from datetime import datetime

from bot.appointments.news import Done, Messenger, News, Told
from bot.appointments.reach import lock_chats
from bot.conversations.chats import Chat
from bot.conversations.handoffs import open_handoffs, settle
from bot.core.app import App, Transaction
from business.audit import record
from business.businesses import Business, lock_business
from business.calendar import blocks, booking, classes, series, waitlist
from business.calendar.tables import Appointment, Block
from business.calendar.timetable import ClassSession
from business.calendar.visits import Visit, moved_visit, wanted_parts
from business.customers import get_customer
from business.errors import UserError
from business.users import User


@dataclass(frozen=True)
class ClassDone:
    booked: list[Done]
    """One for each customer whose places changed."""
    waiting: dict[int, Told]
    """By customer, those who were on that date's waitlist."""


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
        variants: Sequence[str] = (),
        for_name: str = "",
        for_kind: str = "",
        also_for: Sequence[str] = (),
        answers: dict[str, str] | None = None,
        note: str = "",
    ) -> Done:
        """Book a visit. `people` are the keys of exactly who does each part, as a card named them."""
        parts = wanted_parts(self.business.settings, services, person, variants)
        visit = Visit(
            parts, customer_id, for_name, answers or {}, True, for_kind=for_kind, also_for=tuple(also_for)
        )
        return self.create_all([(visit.with_people(people) if people else visit, start)], note=note)

    def create_all(self, dates: booking.Dates, *, note: str = "") -> Done:
        """Book exactly these visits of one customer, or none. Each must be `by_staff`."""
        customer_id = dates[0][0].customer_id if dates else None
        if customer_id is None:
            raise UserError("Choose a customer and at least one date.")
        with self._transaction() as tx:
            get_customer(tx.session, self.business, customer_id)
            lock_chats(tx, customer_id)
            booked = booking.book_all(tx.session, self.business, dates, tx.now)
            for appointment in booked:
                appointment.note = note
                self._log(tx, "Booked an appointment", appointment=appointment.id)
            return self._messenger(tx).about(booked, "booked")

    def move(
        self,
        appointment_id: int,
        start: datetime,
        *,
        person: str = "",
        people: Sequence[str] = (),
        variants: Sequence[str] = (),
    ) -> Done:
        """Move an appointment. Moving a request approves it."""
        with self._changing(appointment_id, "Moved an appointment") as (tx, [old]):
            visit = moved_visit(self.business.settings, old, person, by_staff=True, variants=variants)
            return self._move(tx, [old], [(visit.with_people(people) if people else visit, start)])

    def move_rest(
        self, appointment_id: int, start: datetime, *, person: str = "", variants: Sequence[str] = ()
    ) -> Done:
        """Move an appointment, and the later ones of its series by as many days, to the same clock time.

        One whose new time is not free stays as it is, and is among `Done.skipped`.
        """
        with self._changing(appointment_id, "Moved an appointment", rest=True) as (tx, rest):
            visit = moved_visit(self.business.settings, rest[0], person, by_staff=True, variants=variants)
            rest[:], days, at = series.shifted(self.business.settings, rest, start)
            dates = series.preview(tx.session, self.business, visit, days, at, tx.now, moving=rest)
            series.check_any_free(dates)
            free, skipped = series.free_dates(dates), [one for one in dates if one.refusal]
            rest[:] = [old for old in rest if any(visit.replaces == old.id for visit, _ in free)]
            return self._move(tx, rest, free, skipped)

    def cancel(self, appointment_id: int, *, message: str = "", rest: bool = False) -> Done:
        """Cancel an appointment or decline a request, with the `rest` of its series if asked.

        `message` is added to what the customer is told.
        """
        with self._changing(appointment_id, "Cancelled an appointment", rest=rest) as (tx, found):
            ids = [one.id for one in found]
            gone = booking.cancel_all(tx.session, self.business, ids, tx.now, customer_id=None)
            news: News = "declined" if all(one.status == "declined" for one in gone) else "cancelled"
            return self._messenger(tx).about(gone, news, message=message)

    def approve(self, appointment_id: int, *, rest: bool = False) -> Done:
        """Approve a request, with the `rest` of its series if asked."""
        with self._changing(appointment_id, "Approved a request", rest=rest) as (tx, found):
            found[1:] = [one for one in found[1:] if one.status == "requested"]
            approved = [booking.approve(tx.session, self.business, one.id, tx.now) for one in found]
            return self._messenger(tx).about(approved, "approved")

    def change_class(
        self,
        key: str,
        start: datetime,
        *,
        new_start: datetime | None = None,
        person: str = "",
        count: int | None = None,
        message: str = "",
    ) -> ClassDone:
        """Give one date of a class another time, teacher or count of places, as `classes.change` does."""
        with self._changing_class(key, start, "Changed a date of a class") as (tx, old):
            session, business, messenger = tx.session, self.business, self._messenger(tx)
            entries = waitlist.waiting_for(session, business, old)
            changed = classes.change(
                session, business, key, start, tx.now, new_start=new_start, person=person, count=count
            )
            new = classes.get_session(session, business, key, new_start or start, tx.now)
            booked = [
                messenger.about(theirs, "moved", [old.start], message=message)
                for theirs in _by_customer(changed)
            ]
            if (new.start, new.person) == (old.start, old.person):
                return ClassDone(booked, {})
            waitlist.follow(session, business, entries, old, new, tx.now)
            waiting = {entry.customer_id for entry in entries} - {one.customer_id for one in changed}
            return ClassDone(booked, {one: messenger.to_waiting(one, old, new, message) for one in waiting})

    def call_off_class(self, key: str, start: datetime, *, message: str = "") -> ClassDone:
        """Call off one date of a class, and cancel its places."""
        with self._changing_class(key, start, "Called off a date of a class") as (tx, old):
            session, business, messenger = tx.session, self.business, self._messenger(tx)
            entries = [] if old.state == "called_off" else waitlist.waiting_for(session, business, old)
            gone = classes.call_off(session, business, key, start, tx.now)
            waiting = {entry.customer_id for entry in entries} - {one.customer_id for one in gone}
            waitlist.follow(session, business, entries, old, None, tx.now)
            booked = [messenger.about(theirs, "called_off", message=message) for theirs in _by_customer(gone)]
            for one in gone:
                self._settle(tx, lock_chats(tx, one.customer_id), one)
            return ClassDone(booked, {one: messenger.to_waiting(one, old, None, message) for one in waiting})

    def mark_arrived(self, appointment_id: int, *, arrived: bool = True) -> Done:
        action = "Marked an arrival" if arrived else "Undid an arrival"
        with self._changing(appointment_id, action) as (tx, _):
            return Done(
                booking.mark_arrived(tx.session, self.business, appointment_id, tx.now, arrived=arrived)
            )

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
            block = blocks.block_time(tx.session, self.business, start, end, person=person, note=note)
            self._log(tx, "Blocked time", start=start.isoformat(), end=end.isoformat(), person=person)
            return block, blocks.appointments_under(tx.session, block)

    def unblock(self, block_id: int) -> None:
        with self._transaction() as tx:
            blocks.unblock_time(tx.session, self.business, block_id)
            self._log(tx, "Unblocked time", block=block_id)

    def _transaction(self) -> AbstractContextManager[Transaction]:
        return nullcontext(self.within) if self.within else self.app.transaction()

    def _log(self, tx: Transaction, action: str, **details: object) -> None:
        record(tx.session, self.business.id, self.user, tx.now, action, **details)

    def _messenger(self, tx: Transaction) -> Messenger:
        return Messenger(self.app, tx, self.business, self.tell)

    @contextmanager
    def _changing(
        self, appointment_id: int, action: str, *, rest: bool = False
    ) -> Iterator[tuple[Transaction, list[Appointment]]]:
        """Lock and load the appointments. Those that are still in the list afterwards are logged."""
        with self._transaction() as tx:
            session = tx.session
            first = booking.get_appointment(session, self.business, appointment_id, customer_id=None)
            chats = lock_chats(tx, first.customer_id)
            lock_business(session, self.business.id)
            first = booking.get_appointment(session, self.business, appointment_id, customer_id=None)
            later = series.rest_of(session, first, tx.now) if rest else []
            found = [first, *(one for one in later if one is not first)]
            yield tx, found
            for one in found:
                self._log(tx, action, appointment=one.id)
                self._settle(tx, chats, one)

    @contextmanager
    def _changing_class(
        self, key: str, start: datetime, action: str
    ) -> Iterator[tuple[Transaction, ClassSession]]:
        with self._transaction() as tx:
            session, business = tx.session, self.business
            one = classes.get_session(session, business, key, start, tx.now)
            booked = [each.customer_id for each in classes.roster(session, business, one)]
            lock_chats(
                tx, *booked, *(each.customer_id for each in waitlist.waiting_for(session, business, one))
            )
            lock_business(session, business.id)
            yield tx, classes.get_session(session, business, key, start, tx.now)
            self._log(tx, action, service=one.name, start=start.isoformat())

    def _settle(self, tx: Transaction, chats: Sequence[Chat], appointment: Appointment) -> None:
        for chat in chats:
            if any(handoff.reason == "approval" for handoff in open_handoffs(tx.session, chat.id)):
                settle(tx, chat, "approval", {"appointment": appointment.id})

    def _move(
        self,
        tx: Transaction,
        olds: Sequence[Appointment],
        dates: booking.Dates,
        skipped: Sequence[series.SeriesDate] = (),
    ) -> Done:
        before = {old.id: _snapshot(old) for old in olds}
        was = {old.id: old.starts_at for old in olds}
        kept = {old.id: (old.placed_at, old.confirmed_at) for old in olds if old.status != "requested"}
        moved = booking.book_all(tx.session, self.business, dates, tx.now)
        for one in moved:
            if one.starts_at == was[one.id] and one.id in kept:  # they are still coming when they said
                one.placed_at, one.confirmed_at = kept[one.id]
        if not (changed := [one for one in moved if _snapshot(one) != before[one.id]]):
            return Done(moved[0], others=moved[1:], skipped=skipped)
        is_approval = all(one.starts_at == was[one.id] and one.id not in kept for one in changed)
        starts = [was[one.id] for one in changed]
        return self._messenger(tx).about(
            changed, "approved" if is_approval else "moved", starts, skipped=skipped
        )


def _by_customer(appointments: Sequence[Appointment]) -> list[list[Appointment]]:
    theirs: dict[int, list[Appointment]] = {}
    for one in appointments:
        theirs.setdefault(one.customer_id, []).append(one)
    return list(theirs.values())


def _snapshot(appointment: Appointment) -> object:
    return (
        appointment.status,
        appointment.starts_at,
        [(one.person.id, one.variant) for one in appointment.parts],
    )
