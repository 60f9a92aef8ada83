"""Cancelling what was booked from the Try it page, so that a test does not keep a real customer out."""

from sqlalchemy import select

from bot.appointments.reach import lock_bookings
from bot.appointments.staff import StaffActions
from bot.appointments.waitlist_offers import remove_entry
from bot.core.app import App
from business.businesses import Business
from business.calendar.tables import ACTIVE, Appointment, WaitlistEntry
from business.calendar.trials import TEST_LIFETIME, is_test_customer


def cancel_test_bookings(app: App, business: Business) -> None:
    """Cancel the test bookings that nobody kept, and test customers' waitlist entries, after a day."""
    now = app.clock()
    lapsed = select(Appointment.id, Appointment.customer_id).where(
        Appointment.lapses_at <= now, Appointment.business_id == business.id, Appointment.status.in_(ACTIVE)
    )
    waiting = select(WaitlistEntry.id).where(
        WaitlistEntry.business_id == business.id,
        WaitlistEntry.created_at <= now - TEST_LIFETIME,
        is_test_customer(WaitlistEntry.customer_id),
    )
    with app.read() as session:
        appointments, entries = session.execute(lapsed).all(), session.scalars(waiting).all()
    for entry_id in entries:
        remove_entry(app, business, entry_id)
    for appointment_id, customer_id in appointments:
        with app.transaction() as tx:
            lock_bookings(tx, business, customer_id)
            if tx.session.scalar(lapsed.where(Appointment.id == appointment_id)):
                StaffActions(app, business, None, tell=False, within=tx).cancel(appointment_id)
