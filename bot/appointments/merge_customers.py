"""Merging two records of one customer."""

from sqlalchemy import update

from bot.appointments.reach import lock_bookings
from bot.core.app import Transaction
from business.businesses import Business
from business.customers import Customer, get_customer, rename
from business.db import Base
from business.errors import UserError
from tools.host import ToolContext
from tools.plans import withdraw


def join_customers(tx: Transaction, business: Business, kept_id: int, other_id: int) -> Customer:
    """Give the first everything that the other has, and remove the other."""
    if kept_id == other_id:
        raise UserError("Choose two different customers to join.")
    session = tx.session
    for customer_id in (kept_id, other_id):
        get_customer(session, business, customer_id)
    chats = lock_bookings(tx, business, kept_id, other_id)
    kept, other = get_customer(session, business, kept_id), get_customer(session, business, other_id)
    # A customer has one open card at most.
    withdraw(ToolContext(session, business, other.id, tx.now, business.settings.languages[0]))
    if other.named_by_staff and not kept.named_by_staff:
        rename(kept, other.name)
    kept.name = kept.name or other.name
    kept.note = "\n".join(dict.fromkeys(filter(None, (kept.note, other.note))))
    kept.created_at = min(kept.created_at, other.created_at)
    for chat in chats:
        chat.updated_at = tx.now
    session.flush()
    # Found from the schema, as the delete would cascade to any table that was left off a list.
    for table in Base.metadata.tables.values():
        for key in table.foreign_keys:
            if key.target_fullname == "customers.id":
                session.execute(update(table).where(key.parent == other.id).values({key.parent: kept.id}))
    session.expire_all()
    session.delete(other)
    session.flush()
    return kept
