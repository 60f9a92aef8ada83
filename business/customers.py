"""Customers, and the addresses at which they can be reached."""

import hashlib
import re
from datetime import datetime

from sqlalchemy import (
    ColumnElement,
    Index,
    UniqueConstraint,
    and_,
    bindparam,
    delete,
    false,
    func,
    or_,
    select,
)
from sqlalchemy.orm import Mapped, Session, mapped_column, relationship, selectinload, validates

from business.businesses import Business
from business.db import Owned, add_row, belongs_to, find_owned
from business.errors import UserError
from business.phones import parse_phone, same_phone, show_phone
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
        """The name shown to staff, or failing that an address or the id."""
        return self.name or next((address.label for address in self.addresses), f"#{self.id}")


class Address(Owned):
    __tablename__ = "addresses"
    __table_args__ = (
        UniqueConstraint("business_id", "channel", "address"),
        Index(None, "business_id", "phone"),
        Index(None, "business_id", "external_user_id"),
    )

    customer_id: Mapped[int] = belongs_to("customers", index=True)
    channel: Mapped[str]
    address: Mapped[str]
    """Opaque: exactly what the channel first called the customer."""
    external_user_id: Mapped[str | None]
    """WhatsApp's id for them, which stays the same when they hide or show their number."""
    reply_to: Mapped[str | None]
    """What the channel calls them now, if that is no longer `address`."""
    phone: Mapped[str | None]
    """Only a number that the channel or staff vouch for, as `same_phone` spells it."""
    opted_out_at: Mapped[datetime | None]

    customer: Mapped[Customer] = relationship(back_populates="addresses", lazy="joined", innerjoin=True)

    @property
    def label(self) -> str:
        return show_phone(self.phone) if self.phone else self.address.removeprefix("whatsapp:")


class ErasedOptOut(Owned):
    """An erased customer's opt-out. It waits here in case their address is added or imported again."""

    __tablename__ = "erased_opt_outs"

    digest: Mapped[str] = mapped_column(index=True)
    at: Mapped[datetime]


def keep_opt_outs(session: Session, customer: Customer) -> None:
    """Call it before erasing the customer. Nobody can add or import a Telegram address, so none is kept."""
    session.add_all(
        ErasedOptOut(business_id=one.business_id, digest=_digest(one), at=one.opted_out_at)
        for one in customer.addresses
        if one.opted_out_at and one.channel != "telegram"
    )


def _take_back_opt_out(session: Session, address: Address) -> None:
    kept = delete(ErasedOptOut).filter_by(business_id=address.business_id, digest=_digest(address))
    address.opted_out_at = max(session.scalars(kept.returning(ErasedOptOut.at)), default=None)


def _digest(address: Address) -> str:
    """It has no key, as a lost key would lose the opt-out. So a number can be found by trying them all."""
    spelled = f"{address.channel}:{address.phone or address.address.lower()}"
    return hashlib.sha256(spelled.encode(errors="replace")).hexdigest()


def fold_name(name: str) -> str:
    return " ".join(words(name))


_ADDRESS = select(Address).filter_by(
    business_id=bindparam("business_id"), channel=bindparam("channel"), address=bindparam("address")
)


def find_address(session: Session, business: Business, channel: str, address: str) -> Address | None:
    return session.scalar(_ADDRESS, {"business_id": business.id, "channel": channel, "address": address})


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
    added = attach_address(session, customer, channel, address, phone)
    session.flush()
    return added


def attach_address(
    session: Session, customer: Customer, channel: str, address: str, phone: str | None = None
) -> Address:
    added = Address(business_id=customer.business_id, customer=customer, channel=channel, address=address)
    added.phone = phone and same_phone(phone)
    session.add(added)
    with session.no_autoflush:  # an import adds thousands at once
        _take_back_opt_out(session, added)
    return added


def attach_phone(session: Session, customer: Customer, phone: str) -> None:
    """Give the customer the WhatsApp address of a number that staff typed."""
    attach_address(session, customer, "whatsapp", f"whatsapp:{phone}", phone)


def add_customer(session: Session, business: Business, name: str, phone: str, now: datetime) -> Customer:
    """Add a customer who rang or walked in. A known number returns the customer who has it."""
    number = parse_phone(phone, business.settings.country) if phone.strip() else ""
    if not number and not name.strip():
        raise UserError("A customer needs a name or a phone number.")
    customer = customer_with_phone(session, business, number) if number else None
    if not customer:
        customer = Customer(business_id=business.id, name="", created_at=now)
        if number:
            attach_phone(session, customer, number)
    if name.strip() and not customer.named_by_staff:
        rename(customer, name)
    return add_row(session, customer)


def rename(customer: Customer, name: str) -> None:
    customer.name = " ".join(name.split())[:120]
    customer.named_by_staff = bool(customer.name)


def get_customer(session: Session, business: Business, customer_id: int) -> Customer:
    if not (found := find_owned(session, Customer, business.id, customer_id)):
        raise UserError("There is no such customer.")
    return found


def find_customers(
    session: Session, business: Business, typed: str, *, limit: int, offset: int = 0
) -> list[Customer]:
    """Search the customers with `customer_matches`. Names with words that start as typed come first."""
    found = select(Customer).filter_by(business_id=business.id)
    if typed := typed.strip()[:100]:
        found = found.where(customer_matches(business.id, typed))
        if starts := [(" " + Customer.folded_name).contains(f" {word}") for word in _typed_words(typed)]:
            found = found.order_by(and_(*starts).desc())
    in_order = found.order_by(Customer.folded_name == "", Customer.folded_name, Customer.id)
    return list(
        session.scalars(in_order.options(selectinload(Customer.addresses)).limit(limit).offset(offset))
    )


def customer_matches(business_id: int, typed: str) -> ColumnElement[bool]:
    """Whether a name holds each typed word, in any order, or a number or an email address holds the text."""
    if re.fullmatch(r"[\d\s+().-]+", typed) and (digits := re.sub(r"\D", "", typed)):
        part = digits.lstrip("0") or digits  # as dialled, a number may start with zeros
        by_address = or_(Address.phone.contains(part), Address.address.contains(part))
    else:
        by_address = (Address.channel == "email") & Address.address.icontains(typed, autoescape=True)
    by_name = [_name_holds(word) for word in _typed_words(typed)]
    return or_(
        Customer.id.in_(select(Address.customer_id).filter_by(business_id=business_id).where(by_address)),
        and_(*by_name) if by_name else Customer.name.contains(typed, autoescape=True),
    )


def _typed_words(typed: str) -> list[str]:
    return words(typed.replace("ʼ", "'"))  # Unicode counts this apostrophe as a letter


def _name_holds(word: str) -> ColumnElement[bool]:
    """Whether a name contains the word, even across a break: "obrien" finds O'Brien."""
    unbroken = func.replace(func.replace(Customer.folded_name, " ", ""), "ʼ", "")
    starts_a_word = (" " + Customer.folded_name).contains(f" {word[0]}")
    could_be_broken = starts_a_word & unbroken.contains(word) if len(word) > 4 else false()
    return Customer.folded_name.contains(word) | could_be_broken


def add_phone(session: Session, business: Business, customer: Customer, typed: str) -> None:
    number = parse_phone(typed, business.settings.country)
    owner = customer_with_phone(session, business, number)
    if owner and owner.id != customer.id:
        raise UserError(
            "Another customer has that number. If they are the same person, join the two records."
        )
    if not owner:
        attach_phone(session, customer, number)
