"""Customers, and the addresses at which they can be reached."""

from datetime import datetime

import phonenumbers
from sqlalchemy import ForeignKey, Index, UniqueConstraint, select
from sqlalchemy.orm import Mapped, Session, mapped_column, relationship

from business.businesses import Business
from business.db import Owned
from business.errors import Mistake


class Customer(Owned):
    __tablename__ = "customers"
    __table_args__ = (Index(None, "business_id", "name"),)

    name: Mapped[str] = mapped_column(default="")
    created_at: Mapped[datetime]

    addresses: Mapped[list["Address"]] = relationship(
        back_populates="customer", order_by="Address.id", passive_deletes="all"
    )


class Address(Owned):
    __tablename__ = "addresses"
    __table_args__ = (
        UniqueConstraint("business_id", "channel", "address"),
        Index(None, "business_id", "phone"),
    )

    customer_id: Mapped[int] = mapped_column(ForeignKey("customers.id", ondelete="CASCADE"), index=True)
    channel: Mapped[str]
    address: Mapped[str]
    """Opaque: exactly what the channel calls the customer."""
    phone: Mapped[str | None]
    """Only a number that the channel or staff vouch for, as `same_phone` spells it."""
    opted_out_at: Mapped[datetime | None]

    customer: Mapped[Customer] = relationship(back_populates="addresses", lazy="joined", innerjoin=True)


def same_phone(number: str) -> str:
    """One spelling for an E.164 number. WhatsApp keeps older forms of some countries' mobiles."""
    if number.startswith("+55") and len(number) == 13 and number[5] in "6789":
        return f"{number[:5]}9{number[5:]}"
    if number.startswith(("+521", "+549")) and len(number) == 14:
        return number[:3] + number[4:]
    return number


def parse_phone(typed: str, country: str) -> str:
    """A number as staff type it, in E.164."""
    for attempt in (typed, f"+{typed}"):  # spreadsheets drop the plus sign
        try:
            number = phonenumbers.parse(attempt, country)
        except phonenumbers.NumberParseException:
            continue
        if phonenumbers.is_possible_number_with_reason(number) == phonenumbers.ValidationResult.IS_POSSIBLE:
            return phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.E164)
    raise Mistake(f'"{typed}" is not a phone number. Give it with its area code, or starting with "+".')


def find_address(session: Session, business: Business, channel: str, address: str) -> Address | None:
    return session.scalar(
        select(Address).filter_by(business_id=business.id, channel=channel, address=address)
    )


def customer_with_phone(session: Session, business: Business, phone: str) -> Customer | None:
    known = session.scalar(select(Address).filter_by(business_id=business.id, phone=same_phone(phone)))
    return known.customer if known else None


def add_address(
    session: Session,
    business: Business,
    channel: str,
    address: str,
    *,
    name: str,
    phone: str | None,
    now: datetime,
) -> Address:
    """A new address, which joins an existing customer only by a vouched-for phone number."""
    customer = customer_with_phone(session, business, phone) if phone else None
    customer = customer or Customer(business_id=business.id, name="", created_at=now)
    customer.name = customer.name or name
    added = Address(
        business_id=business.id,
        customer=customer,
        channel=channel,
        address=address,
        phone=phone and same_phone(phone),
    )
    session.add(added)
    session.flush()
    return added
