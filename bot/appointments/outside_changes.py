"""Staff's decisions on appointments that were moved or deleted in a person's own calendar."""

from dataclasses import replace
from datetime import datetime

from sqlalchemy.orm import Session

from bot.appointments.news import Done
from bot.appointments.reach import lock_bookings
from bot.appointments.staff import ClassDone, StaffActions
from bot.calendar_sync.before_booking import look_again
from bot.calendar_sync.review import Change, changes_in
from bot.calendar_sync.schedule import sync_now
from bot.calendar_sync.tables import Copy, Link
from bot.calendar_sync.wanted import wanted_events
from bot.core.app import Transaction
from bot.core.translatable import Translatable
from business.audit import record
from business.businesses import Business, lock_business
from business.calendar import classes, waitlist
from business.calendar.tables import Appointment
from business.db import find_owned
from business.errors import UserError


def approve_change(staff: StaffActions, copy_id: int, version: str) -> Done | ClassDone:
    """Make the same change here, as staff would by hand. Raises UserError if the calendar refuses it."""
    app, business = staff.app, staff.business
    with app.read() as session:
        change = _shown(session, business, copy_id, version, app.clock())
    if change.copy.moved_start:
        look_again(app, business, starts=[change.copy.moved_start])
    with app.transaction() as tx:
        lock_bookings(tx, business, *_customers(tx.session, business, change))
        change = _shown(tx.session, business, copy_id, version, tx.now)
        done = _carry_out(replace(staff, within=tx), change)
        _settle(tx, change)
        return done


def reject_change(staff: StaffActions, copy_id: int, version: str) -> None:
    """Leave our calendar as it is, and put the event back there."""
    with staff.app.transaction() as tx:
        business = lock_business(tx.session, staff.business.id)
        change = _shown(tx.session, business, copy_id, version, tx.now)
        person = change.link.person.name
        record(tx.session, business.id, staff.user, tx.now, "Put an event back in a calendar", person=person)
        _settle(tx, change)


def _shown(session: Session, business: Business, copy_id: int, version: str, now: datetime) -> Change:
    if copy := find_owned(session, Copy, business.id, copy_id):
        link = session.get_one(Link, copy.link_id)
        for change in changes_in(session, link, wanted_events(session, business, link.person, now), now):
            if (change.copy.id, change.version) == (copy_id, version):
                return change
    raise UserError(Translatable("Not done: that has changed again, or someone has dealt with it."))


def _customers(session: Session, business: Business, change: Change) -> list[int]:
    """Whose chats the change may write to."""
    about = change.entry.about
    if isinstance(about, Appointment):
        return [about.customer_id]
    booked, waiting = classes.roster(session, business, about), waitlist.waiting_for(session, business, about)
    return [one.customer_id for one in booked] + [one.customer_id for one in waiting]


def _carry_out(staff: StaffActions, change: Change) -> Done | ClassDone:
    about, start = change.entry.about, change.copy.moved_start
    if not isinstance(about, Appointment):
        if not start:
            return staff.call_off_class(about.key, about.start)
        return staff.change_class(about.key, about.start, new_start=start)
    if not start:
        return staff.cancel(about.id)
    # The event may be a later part of the visit, and the whole visit moves with it.
    people = [part.person.key for part in about.parts]
    return staff.move(about.id, about.starts_at + (start - change.entry.start), people=people)


def _settle(tx: Transaction, change: Change) -> None:
    change.link.to_check = [one for one in change.link.to_check if one != change.version]
    change.copy.put_back()
    sync_now(tx, change.link)
