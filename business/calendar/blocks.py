"""Blocked time, in which nothing new can be booked."""

from datetime import datetime

from sqlalchemy import delete
from sqlalchemy.orm import Session

from business.businesses import Business, catalog, lock_business
from business.calendar.booking import wake_waitlist
from business.calendar.refusals import Refused
from business.calendar.tables import ACTIVE, Appointment, AppointmentPart, Block, ending_after
from business.calendar.visits import person_called
from business.db import add_row


def block_time(
    session: Session, business: Business, start: datetime, end: datetime, *, person: str = "", note: str = ""
) -> Block:
    """Stop new bookings for one person, or for everyone. Appointments already there stay."""
    if end <= start:
        raise Refused("backwards")
    block = Block(business_id=business.id, starts_at=start, ends_at=end, note=note)
    if person:
        key = person_called(business.settings, person).key
        block.resource_id = catalog(session, business)["person", key].id
    lock_business(session, business.id)
    return add_row(session, block)


def unblock_time(session: Session, business: Business, block_id: int) -> None:
    """Remove a block. A busy time from a person's own calendar can only be removed there."""
    lock_business(session, business.id)
    session.execute(delete(Block).filter_by(id=block_id, business_id=business.id, subscription_id=None))
    wake_waitlist(session, business.id)


def appointments_under(session: Session, block: Block) -> list[Appointment]:
    """The active appointments that a block overlaps, which staff may want to move or cancel."""
    covered = (AppointmentPart.starts_at < block.ends_at) & (AppointmentPart.ends_at > block.starts_at)
    if block.resource_id:
        covered &= AppointmentPart.person_id == block.resource_id
    under = ending_after(block.business_id, block.starts_at).where(Appointment.starts_at <= block.ends_at)
    under = under.where(Appointment.status.in_(ACTIVE), Appointment.parts.any(covered))
    return list(session.scalars(under.order_by(Appointment.starts_at)))
