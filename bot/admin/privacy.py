"""Exporting and erasing everything that is stored about one customer."""

import re
from collections.abc import Iterator

from sqlalchemy import ColumnElement, Table, delete, or_, select
from sqlalchemy.orm import Session, selectinload

from bot.admin.customer_export import readable_json
from bot.admin.importer.stored import ImportedName
from bot.admin.metadata import metadata
from bot.appointments.reach import lock_chats
from bot.channels.email.tables import ReceivedMail
from bot.channels.whatsapp.erased import LONGEST_OUTAGE, never_fetch_again
from bot.conversations.chats import Chat
from bot.conversations.messages import Message
from bot.core.app import App
from bot.core.database.sqlite import empty_log
from bot.documents.erase import PersonalDetails, documents_with, erase_from_answers
from bot.language.intents.phrasebook import pattern
from bot.staff.erase import erase_from_staff_records, identifiers_of, questions_about
from business.businesses import Business, lock_business
from business.calendar.tables import ACTIVE, Appointment, Payment
from business.customers import Address, Customer, customer_with_phone, keep_opt_outs
from business.dependants import Dependant
from business.errors import UserError
from business.phones import parse_phone
from business.preferences import Preference
from business.text import fold


def customer_at(session: Session, business: Business, address: str) -> Customer:
    """Find a customer by an address as exports show it, or by a phone number however it is written."""
    spellings = Address.address.in_((address, address.lower()))
    known = session.scalars(select(Address).where(Address.business_id == business.id, spellings)).all()
    if len({one.customer_id for one in known}) > 1:
        raise UserError(f'Several customers have the address "{address}". Use their page in the dashboard.')
    if known:
        return known[0].customer
    try:
        phone = parse_phone(address.removeprefix("whatsapp:"), business.settings.country)
    except UserError:
        phone = ""
    if phone and (customer := customer_with_phone(session, business, phone)):
        return customer
    raise UserError(f'No customer of {business.slug} has the address "{address}".')


def export_customer(session: Session, customer_id: int) -> str:
    """Everything stored about a customer, as JSON that they can read."""
    return readable_json(session, session.get_one(Customer, customer_id), _rows_about(session, customer_id))


def erase_customer(app: App, business: Business, customer_id: int) -> None:
    """Delete a customer with their chats, files, traces and appointments. The job queue holds only ids."""
    chats = select(Chat.id).join(Address).where(Address.customer_id == customer_id)
    recent = select(Message.inbound_key).where(
        Message.chat_id.in_(chats), Message.at > app.clock() - LONGEST_OUTAGE
    )
    with app.read() as session:
        theirs = select(Customer).filter_by(id=customer_id, business_id=business.id)
        if not (customer := session.scalar(theirs.options(selectinload(Customer.addresses)))):
            return
        keys = list(filter(None, session.scalars(recent)))
        names = _names_of(session, customer)
        identifiers = identifiers_of(session, customer, names)
        questions = questions_about(session, business, identifiers)
        details = PersonalDetails(session, business, customer, names)
        taught = documents_with(session, business, details)
        mails = _mails_in_no_chat(session, customer)
    never_fetch_again(app, business.id, keys)
    with app.transaction() as tx:
        lock_chats(tx, customer_id)
        lock_business(tx.session, business.id)
        # A worker then closes the links that are open, and tells staff of money that no appointment needs.
        for payment in tx.session.scalars(select(Payment).filter_by(customer_id=customer_id)):
            payment.check_at, payment.lapsed_ids = tx.now, []
            if payment.refundable and any(
                one.status in ACTIVE and one.starts_at > tx.now for one in payment.appointments
            ):
                payment.for_staff = "unused"
        if current := tx.session.get(Customer, customer_id):
            keep_opt_outs(tx.session, current)
        tx.session.execute(delete(Customer).filter_by(id=customer_id, business_id=business.id))
        tx.session.execute(delete(ReceivedMail).where(ReceivedMail.id.in_(mails)))
        erase_from_staff_records(tx.session, business, customer, identifiers, questions)
        erase_from_answers(tx, business, taught, details)
    empty_log(app.engine)


def _names_of(session: Session, customer: Customer) -> set[str]:
    """Every name that they gave or were imported under, and the names of those whom they booked for."""
    theirs = {"customer_id": customer.id}
    memories = session.scalars(select(Chat.memory).join(Address).filter_by(**theirs))
    visitors = session.scalars(select(Appointment.for_name).filter_by(**theirs))
    return {
        customer.name,
        *(memory.get("name", "") for memory in memories),
        *session.scalars(select(Preference.value).filter_by(**theirs, kind="name")),
        *session.scalars(select(ImportedName.name).filter_by(**theirs)),
        *session.scalars(select(Dependant.name).filter_by(**theirs)),
        # A visit may be for a "daughter" or a "dog".
        *(name for name in visitors if not pattern("<relative.word>|<relative.pet>").search(fold(name))),
    } - {""}


def _rows_about(session: Session, customer_id: int) -> dict[Table, ColumnElement[bool]]:
    """Each table's rows about the customer. Erasing follows the same links, so neither overlooks a table."""
    customers, mails = metadata.tables["customers"], metadata.tables["received_mails"]
    set_aside = _mails_in_no_chat(session, session.get_one(Customer, customer_id))
    conditions: dict[Table, list[ColumnElement[bool]]] = {mails: [mails.c.id.in_(set_aside)]}
    payments = metadata.tables["payments"]  # erasing keeps these, without the link to the customer
    conditions[payments] = [payments.c.customer_id == customer_id]
    for table, condition in _cascade(customers, customers.c.id == customer_id):
        conditions.setdefault(table, []).append(condition)
    return {table: or_(*any_of) for table, any_of in conditions.items()}


def _mails_in_no_chat(session: Session, customer: Customer) -> list[int]:
    """Mail that was set aside: from their address, about it, or a website's form with their number."""
    addresses = {one.address for one in customer.addresses if one.channel == "email"}
    # Without the country's code, and however it is spaced.
    numbers = [r"[ ().-]{0,3}".join(one.phone[-8:]) for one in customer.addresses if one.phone]
    unlinked = select(ReceivedMail).filter_by(business_id=customer.business_id, message_id=None)
    return [
        mail.id
        for mail in session.scalars(unlinked.execution_options(yield_per=100))
        if addresses & {mail.sender, mail.about}
        or (mail.reason == "no_reply" and any(re.search(rf"{each}(?!\d)", mail.text) for each in numbers))
    ]


def _cascade(table: Table, which: ColumnElement[bool]) -> Iterator[tuple[Table, ColumnElement[bool]]]:
    """These rows, and all that deleting them would cascade to."""
    yield table, which
    for child in metadata.sorted_tables:
        for key in child.foreign_keys:
            if key.column.table is table and key.ondelete == "CASCADE":
                yield from _cascade(child, key.parent.in_(select(key.column).where(which)))
