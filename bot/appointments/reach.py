"""Whether, where and when a customer can be told something that they did not ask for."""

from datetime import datetime, timedelta
from typing import Literal

from sqlalchemy import select
from sqlalchemy.orm import Session

from bot.channels.registry import open_channel
from bot.conversations.chats import Chat, chat_at, lock_chat
from bot.core.app import App, Transaction
from business.businesses import Business, lock_business
from business.customers import Address
from business.hours import MINUTES_A_DAY, Span
from business.settings.schema import Settings

Unreachable = Literal["no_address", "not_connected", "opted_out"]


def best_address(app: App, session: Session, business: Business, customer_id: int) -> Address | Unreachable:
    """Where they last wrote, among the channels set up. An opt-out there is not got round by another."""
    addresses = session.scalars(
        select(Address)
        .outerjoin(Chat, Chat.address_id == Address.id)
        .where(Address.customer_id == customer_id)
        .order_by(Chat.last_inbound_at.desc().nulls_last(), Address.id)
    ).all()
    for address in addresses:
        if address.opted_out_at:
            return "opted_out"
        if open_channel(app, business, address.channel):
            return address
    return "not_connected" if addresses else "no_address"


def chat_to_tell(app: App, tx: Transaction, business: Business, customer_id: int) -> Chat | Unreachable:
    """The locked chat of the customer's best address, or why they cannot be reached."""
    address = best_address(app, tx.session, business, customer_id)
    return address if isinstance(address, str) else chat_at(tx, business, address)


def lock_chats(tx: Transaction, *customer_ids: int) -> list[Chat]:
    """Lock all of these customers' chats. Call it before the calendar is locked."""
    theirs = select(Chat.id).join(Chat.address).where(Address.customer_id.in_(customer_ids)).order_by(Chat.id)
    return [lock_chat(tx.session, chat_id) for chat_id in tx.session.scalars(theirs).all()]


def lock_bookings(tx: Transaction, business: Business, *customer_ids: int) -> list[Chat]:
    """Lock these customers' chats, and then the calendar. Rows that were loaded before are read again."""
    chats = lock_chats(tx, *customer_ids)
    lock_business(tx.session, business.id)
    tx.session.expire_all()
    return chats


def must_wait(business: Business, now: datetime) -> bool:
    """Whether reminders, offers and routines must wait, because of the quiet hours or a pause."""
    return business.paused or bool(quiet_around(business.settings, now))


def quiet_around(settings: Settings, moment: datetime) -> tuple[datetime, datetime] | None:
    """The start and end of the quiet hours that a moment falls in, if it does."""
    start, end = settings.booking.quiet_hours
    night = Span(start, end if start <= end else end + MINUTES_A_DAY)
    if night.end - night.start == MINUTES_A_DAY:  # "00:00-00:00" turns them off, as "09:00-09:00" does
        return None
    today = settings.day_of(moment)
    for day in (today - timedelta(days=1), today):
        begins, ends = night.on(day, settings.zone)
        if begins <= moment < ends:
            return begins, ends
    return None
