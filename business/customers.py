"""Customers, and the addresses at which they can be reached."""

import re
from datetime import datetime

import phonenumbers
from sqlalchemy import ColumnElement, ForeignKey, Index, UniqueConstraint, and_, or_, select
from sqlalchemy.orm import Mapped, Session, mapped_column, relationship, selectinload, validates

from business.businesses import Business
from business.db import Owned
from business.errors import Mistake
from business.text import words


class Customer(Owned):
    __tablename__ = "customers"
    __table_args__ = (Index(None, "business_id", "folded_name"),)

    name: Mapped[str] = mapped_column(default="")
    folded_name: Mapped[str] = mapped_column(default="")
    """The name without case, accents or punctuation, which is how it is searched."""
    named_by_staff: Mapped[bool] = mapped_column(default=False)
    """Otherwise the name is only what the customer's profile says, and proves nothing."""
    note: Mapped[str] = mapped_column(default="")
    created_at: Mapped[datetime]

    addresses: Mapped[list["Address"]] = relationship(
        back_populates="customer", order_by="Address.id", passive_deletes="all"
    )

    @validates("name")
    def _fold_name(self, _column: str, name: str) -> str:
        self.folded_name = fold_name(name)
        return name

    @property
    def label(self) -> str:
        """What staff know them by."""
        return self.name or next((address.label for address in self.addresses), f"#{self.id}")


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

    @property
    def label(self) -> str:
        if not self.phone:
            return self.address.removeprefix("whatsapp:")
        try:
            number = phonenumbers.parse(self.phone)
        except phonenumbers.NumberParseException:
            return self.phone
        return phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.INTERNATIONAL)


class NotAPhone(Mistake):
    template = '"{typed}" is not a phone number. Give it with its area code, or starting with "+".'

    def __init__(self, typed: str) -> None:
        self.values = {"typed": typed[:40]}
        super().__init__(self.template.format(**self.values))


def fold_name(name: str) -> str:
    return " ".join(words(name))


def same_phone(number: str) -> str:
    """One spelling for an E.164 number. WhatsApp keeps older forms of some countries' mobiles."""
    if number.startswith("+55") and len(number) == 13 and number[5] in "6789":
        return f"{number[:5]}9{number[5:]}"
    if number.startswith(("+521", "+549")) and len(number) == 14:
        return number[:3] + number[4:]
    return number


def parse_phone(typed: str, country: str) -> str:
    """A number as staff type it, in E.164."""
    if re.search(r"\dE\+?\d", typed, re.IGNORECASE):  # a spreadsheet has rounded it
        raise NotAPhone(typed)
    international = typed.lstrip("( ").startswith(("+", "00"))
    # Spreadsheets drop the plus sign, but a short number without one is a local number cut short.
    attempts = [typed, f"+{typed}"] if len(re.sub(r"\D", "", typed)) > 10 else [typed]
    unlisted = ""
    for attempt in attempts:
        try:
            number = phonenumbers.parse(attempt, country)
        except phonenumbers.NumberParseException:
            continue
        e164 = phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.E164)
        if phonenumbers.is_valid_number(number):
            return e164
        # The library's lists of ranges go out of date, so the right length will do where it is sure.
        whole = (
            phonenumbers.is_possible_number_with_reason(number) == phonenumbers.ValidationResult.IS_POSSIBLE
        )
        if whole and (international or number.country_code == 1 or same_phone(e164) != e164):
            unlisted = unlisted or e164
    if not unlisted:
        raise NotAPhone(typed)
    return unlisted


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


def whatsapp_address(business: Business, customer: Customer, phone: str) -> Address:
    """Where a number that staff give is written to, and by which its owner is known when they write."""
    return Address(
        business_id=business.id,
        customer=customer,
        channel="whatsapp",
        address=f"whatsapp:{phone}",
        phone=same_phone(phone),
    )


def add_customer(session: Session, business: Business, name: str, phone: str, now: datetime) -> Customer:
    """Someone who rang or walked in. A number that is already known gives the customer who has it."""
    number = parse_phone(phone, business.settings.country) if phone.strip() else ""
    if not number and not name.strip():
        raise Mistake("A customer needs a name or a phone number.")
    customer = customer_with_phone(session, business, number) if number else None
    if not customer:
        customer = Customer(business_id=business.id, name="", created_at=now)
        session.add_all([customer, whatsapp_address(business, customer, number)] if number else [customer])
    if name.strip() and not customer.named_by_staff:
        rename(customer, name)
    session.flush()
    return customer


def rename(customer: Customer, name: str) -> None:
    customer.name = " ".join(name.split())[:120]
    customer.named_by_staff = bool(customer.name)


def get_customer(session: Session, business: Business, customer_id: int) -> Customer:
    found = session.get(Customer, customer_id) if 0 < customer_id < 2**31 else None
    if not found or found.business_id != business.id:
        raise Mistake("There is no such customer.")
    return found


def find_customers(
    session: Session, business: Business, typed: str, *, limit: int, offset: int = 0
) -> list[Customer]:
    """By the starts of the words of a name, in any order, or by part of a number or an email address."""
    found = select(Customer).filter_by(business_id=business.id)
    if typed := typed.strip()[:100]:
        if re.fullmatch(r"[\d\s+().-]+", typed) and (digits := re.sub(r"\D", "", typed)):
            part = digits.lstrip("0") or digits  # as dialled, a number may start with zeros
            by_address = or_(Address.phone.contains(part), Address.address.contains(part))
        else:
            by_address = (Address.channel == "email") & Address.address.icontains(typed, autoescape=True)
        matching: list[ColumnElement[bool]] = [
            Customer.id.in_(select(Address.customer_id).filter_by(business_id=business.id).where(by_address))
        ]
        if starts := [(" " + Customer.folded_name).contains(f" {word}") for word in words(typed)]:
            matching.append(and_(*starts))
        found = found.where(or_(*matching))
    in_order = found.order_by(Customer.folded_name == "", Customer.folded_name, Customer.id)
    return list(
        session.scalars(in_order.options(selectinload(Customer.addresses)).limit(limit).offset(offset))
    )


def add_phone(session: Session, business: Business, customer: Customer, typed: str) -> None:
    number = parse_phone(typed, business.settings.country)
    owner = customer_with_phone(session, business, number)
    if owner and owner.id != customer.id:
        raise Mistake("Another customer has that number. If they are the same person, join the two records.")
    if not owner:
        session.add(whatsapp_address(business, customer, number))
