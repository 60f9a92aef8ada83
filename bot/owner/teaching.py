"""Turning what staff replied into knowledge."""

import re
from collections.abc import Iterable

from phonenumbers import Leniency, PhoneNumberMatcher
from sqlalchemy import select
from sqlalchemy.orm import Session

from bot.conversations.chats import Chat
from bot.conversations.handoffs import Handoff
from bot.conversations.messages import Message
from bot.desk import Change
from bot.language.intents import is_question
from bot.owner.gaps import RECENT_ASKINGS, Asking, Gap, question_of
from business.customers import Customer
from business.settings import Settings
from business.text import fold, words

LOOK_BACK_MESSAGES = 6


def question_before(session: Session, reply: Message) -> tuple[str, Handoff | None]:
    """What a reply by staff most likely answers, and the handoff that it went unanswered in."""
    said = select(Message).filter_by(chat_id=reply.chat_id, direction="in", kind="text")
    latest = session.scalars(
        said.where(Message.id < reply.id).order_by(Message.id.desc()).limit(LOOK_BACK_MESSAGES)
    ).all()
    unanswered = select(Handoff).filter_by(chat_id=reply.chat_id, reason="answer_not_found")
    was_open = Handoff.resolved_at.is_(None) | (Handoff.resolved_at >= reply.at)
    handoff = session.scalar(
        unanswered.where(Handoff.opened_at <= reply.at, was_open).order_by(Handoff.id.desc()).limit(1)
    )
    replies = select(Message.id).filter_by(chat_id=reply.chat_id, direction="out", author="staff")
    asked = next((one for one in latest if is_question(one.text)), latest[0] if latest else None)
    if handoff:
        # Once staff have replied and the customer has asked something else, the talk has moved on.
        earlier = replies.where(Message.at >= handoff.opened_at, Message.id < (asked or reply).id)
        if session.scalar(earlier.limit(1)) is None:
            return question_of(handoff), handoff
    return " ".join(asked.text.split()) if asked else "", None


def close_gap_of(change: Change, handoff: Handoff) -> None:
    """The business must be locked, as a worker may be grouping this very question."""
    gap = change.session.scalar(select(Gap).join(Asking).where(Asking.handoff_id == handoff.id))
    if not gap:
        gap = Gap(business_id=handoff.business_id)
        change.session.add(gap)
        change.session.flush()
        change.session.add(Asking(business_id=gap.business_id, gap_id=gap.id, handoff_id=handoff.id))
    gap.state = "answered"


def askers_of(session: Session, gap: Gap) -> list[Customer]:
    chats = select(Chat).join(Handoff).join(Asking).where(Asking.gap_id == gap.id)
    return [
        chat.customer for chat in session.scalars(chats.order_by(Handoff.id.desc()).limit(RECENT_ASKINGS))
    ]


def personal_details(text: str, customers: Iterable[Customer], settings: Settings) -> list[str]:
    """The customers' names, and any email address or phone number but the business's. A hint, no more."""
    names = {word for customer in customers for word in words(customer.name) if len(word) > 2}
    found = re.findall(r"[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+", text)
    found += (word for word in re.findall(r"(?<![@.\w])[^\W\d_]+(?![@\w])", text) if fold(word) in names)
    own = [match.number for match in PhoneNumberMatcher(settings.phone, settings.country, Leniency.POSSIBLE)]
    numbers = PhoneNumberMatcher(text, settings.country, Leniency.POSSIBLE)
    found += (match.raw_string for match in numbers if match.number not in own)
    return list(dict.fromkeys(found))
