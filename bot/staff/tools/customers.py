"""Finding a customer, and writing to one."""

from collections import Counter
from typing import Annotated

from pydantic import Field
from sqlalchemy import select

from bot.conversations.chats import Chat
from bot.staff.callers import StaffContext
from bot.staff.plans import messages
from bot.staff.tools.common import CustomerId, Skip, StaffTool
from bot.staff.tools.days import stamp
from bot.staff.tools.results import appointment_line, as_list, as_result, named, quoted, tally
from business.calendar import booking
from business.calendar.tables import ACTIVE, Appointment
from business.customers import Address, find_customers, get_customer
from tools.host import Arguments, Observation

MOST_FOUND = 8


class FindCustomer(Arguments):
    """Find customers by name, phone number or email address, with their ids and their next appointments.
    If several could be the one who is meant, ask which."""

    query: Annotated[
        str,
        Field(min_length=2, description="The starts of the words of a name, or part of a number or address."),
    ]


class GetCustomer(Arguments):
    """One customer's record: how to reach them, their conversations, staff's note, and their appointments,
    the coming ones first."""

    customer_id: CustomerId
    skip: Skip = 0


class MessageCustomer(Arguments):
    """Propose a message to one customer, as a card for a person to approve. If they are waiting for staff,
    it is the reply, and whoever approves it takes the conversation over. Otherwise it goes where they last
    wrote, unless they have opted out. The tools that book, move and cancel tell the customer themselves."""

    customer_id: CustomerId
    text: Annotated[
        str,
        Field(min_length=1, max_length=1500, description="Exactly what they will read, in their language."),
    ]


def find_customer(context: StaffContext, given: FindCustomer) -> Observation:
    found = find_customers(context.session, context.business, given.query, limit=MOST_FOUND + 1)
    more = len(found) > MOST_FOUND
    lines = [f"More than {MOST_FOUND} match. Give more of the name." if more else f"Matches: {len(found)}."]
    for customer in found[:MOST_FOUND]:
        coming = booking.upcoming(context.session, customer.id, context.now)
        addresses = ", ".join(map(_address, customer.addresses[:2])) or "no address"
        lines.append(f"{named(customer)}, {addresses}. Coming appointments: {len(coming)}.")
        lines += [appointment_line(context, one) for one in coming[: 1 if len(found) > 3 else 5]]
    return as_result(*lines)


def get_customer_record(context: StaffContext, given: GetCustomer) -> Observation:
    session = context.session
    customer = get_customer(session, context.business, given.customer_id)
    chats = session.scalars(select(Chat).join(Chat.address).where(Address.customer_id == customer.id))
    theirs = select(Appointment).filter_by(customer_id=customer.id).order_by(Appointment.starts_at.desc())
    coming = booking.upcoming(session, customer.id, context.now)
    others = [one for one in session.scalars(theirs) if one not in coming]
    totals = [
        f"{named(customer)}, known since {stamp(context, customer.created_at)}.",
        f"Addresses: {', '.join(map(_address, customer.addresses)) or 'none'}.",
        *(
            f"Conversation {chat.id}: {chat.address.channel}, language {chat.language}, state {chat.state}, "
            f"last message {stamp(context, chat.last_message_at)}"
            for chat in chats
        ),
        f"Staff's note: {quoted(customer.note, 1000)}" if customer.note else "",
        f"Coming appointments: {len(coming)}.",
        tally("Others", Counter("past" if one.status in ACTIVE else one.status for one in others)),
    ]
    return as_list(totals, [_in_full(context, one) for one in (*coming, *others)], given.skip)


def message_customer(_context: StaffContext, given: MessageCustomer) -> messages.MessagePlan:
    return messages.MessagePlan(customer_id=given.customer_id, text=given.text)


def _address(address: Address) -> str:
    return f"{address.channel} {quoted(address.label, 80)}{' (opted out)' if address.opted_out_at else ''}"


def _in_full(context: StaffContext, appointment: Appointment) -> str:
    answers = [
        f"{question.rstrip('?:')}: {quoted(answer)}" for question, answer in appointment.answers.items()
    ]
    note = [f"note: {quoted(appointment.note)}"] if appointment.note else []
    return "; ".join([appointment_line(context, appointment), *answers, *note])


TOOLS = (
    StaffTool("find_customer", "read", FindCustomer, find_customer),
    StaffTool("get_customer", "read", GetCustomer, get_customer_record),
    StaffTool("message_customer", "confirm", MessageCustomer, message_customer),
)
