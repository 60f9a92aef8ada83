"""Erasing a customer where no foreign key leads to them: in staff's questions, trials and some approvals."""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass

from sqlalchemy import ColumnElement, delete, func, select
from sqlalchemy.orm import Session

from bot.agent.trace import Step
from bot.documents.trials import Trial
from bot.staff.assistant.history import forget, forget_steps
from bot.staff.questions import StaffEvent, StaffQuestion
from bot.staff.tables import Approval, ApprovalLine
from business.businesses import Business
from business.customers import Customer, fold_name
from business.errors import UserError
from business.phones import parse_phone, same_phone
from business.text import fold

_REFERENCE = re.compile(r"\b(customer|card) (\d+)\b")
_LOCAL_DIGITS = 7
"""Of a phone number: what is left of it however it is written."""


@dataclass(frozen=True)
class Identifiers:
    """What shows that a text may be about the customer. In doubt it is, so a namesake's questions go too."""

    other_customers: set[int]
    """Any id but these is theirs, or that of a record which was joined to another, perhaps to theirs."""
    cards: set[int]
    words: set[str]
    numbers: set[str]

    def are_in(self, text: str) -> bool:
        text = fold(text)
        digits = re.sub(r"\D", "", text)
        return (
            any(word in text for word in self.words)
            or any(number in digits for number in self.numbers)
            or any(
                int(key[:18]) in self.cards if kind == "card" else int(key[:18]) not in self.other_customers
                for kind, key in _REFERENCE.findall(text)
            )
        )


def questions_about(session: Session, business: Business, identifiers: Identifiers) -> ColumnElement[bool]:
    """The questions that may be about a customer. It reads them all, so call it outside a transaction.

    An answer can repeat any earlier one, so a login's conversation goes whole. So does any question that is
    open or asked meanwhile, as it may be reading about them.
    """
    ours = StaffQuestion.business_id == business.id
    latest = session.scalar(select(func.max(StaffQuestion.id)).where(ours)) or 0
    alone = set(session.scalars(select(StaffQuestion.id).where(ours, StaffQuestion.outcome.is_(None))))
    logins = set[int]()
    questions = select(StaffQuestion.id, StaffQuestion.user_id, StaffQuestion.key).where(ours)
    events = questions.add_columns(StaffEvent.kind, StaffEvent.detail).join(StaffEvent)
    tools = questions.add_columns(Step.kind, Step.detail).join(Step).where(Step.kind == "tool")
    for question in session.execute(events.union_all(tools).execution_options(yield_per=200)):
        if question.id in alone if question.key else question.user_id in logins:
            continue
        if identifiers.are_in(f"{question.kind} {_flat(question.detail)}"):
            if question.key:
                alone.add(question.id)
            else:
                logins.add(question.user_id)
    in_their_panels = StaffQuestion.user_id.in_(logins) & StaffQuestion.key.is_(None)
    return ours & (in_their_panels | StaffQuestion.id.in_(alone) | (StaffQuestion.id > latest))


def erase_from_staff_records(
    session: Session,
    business: Business,
    customer: Customer,
    identifiers: Identifiers,
    questions: ColumnElement[bool],
) -> None:
    """Delete the words of the `questions` about a customer, and the approvals that would have added them."""
    _delete_new_customer_approvals(session, business, customer)
    _delete_drafted_answers(session, business, identifiers)
    forget(session, questions)
    # A model's request can quote what has since expired, so none is kept, whatever its question was about.
    ours = select(StaffQuestion.id).filter_by(business_id=business.id)
    forget_steps(session, Step.question_id.in_(ours) & (Step.kind != "tool"))


def _delete_new_customer_approvals(session: Session, business: Business, customer: Customer) -> None:
    """A booking for a new customer that was never approved has their name and number, but not their id."""
    phones = {address.phone for address in customer.addresses if address.phone}
    unlinked = select(Approval.id, Approval.arguments).filter_by(
        business_id=business.id, kind="book", customer_id=None
    )
    for card_id, plan in session.execute(unlinked).all():
        is_theirs = bool(customer.folded_name) and fold_name(plan["new_name"]) == customer.folded_name
        with suppress(UserError):  # it has no number
            is_theirs |= same_phone(parse_phone(plan["new_phone"], business.settings.country)) in phones
        if is_theirs:
            session.execute(delete(Approval).filter_by(id=card_id))


def _delete_drafted_answers(session: Session, business: Business, identifiers: Identifiers) -> None:
    """An answer that was proposed or tried out may quote their chat, and has no link to it."""
    proposed = select(Approval.id, Approval.arguments).filter_by(business_id=business.id, kind="add_answer")
    tried = select(Trial.id, Trial.question, Trial.result).filter_by(business_id=business.id)
    for table, rows in ((Approval, proposed), (Trial, tried)):
        theirs = [row.id for row in session.execute(rows) if identifiers.are_in(_flat(list(row[1:])))]
        session.execute(delete(table).where(table.id.in_(theirs)))


def identifiers_of(session: Session, customer: Customer, names: Collection[str]) -> Identifiers:
    others = select(Customer.id).where(
        Customer.business_id == customer.business_id, Customer.id != customer.id
    )
    folded = [fold_name(name).split() for name in names]
    return Identifiers(
        other_customers=set(session.scalars(others)),
        cards=set(session.scalars(select(ApprovalLine.card_id).filter_by(customer_id=customer.id))),
        # A "de" or an initial is in nearly every text.
        words={word for name in folded for word in [one for one in name if len(one) > 2] or name}
        | {fold(address.address) for address in customer.addresses},
        numbers={address.phone[-_LOCAL_DIGITS:] for address in customer.addresses if address.phone},
    )


def _flat(stored: object) -> str:
    if isinstance(stored, dict):
        stored = list(stored.values())
    return " ".join(map(_flat, stored)) if isinstance(stored, list) else str(stored)
