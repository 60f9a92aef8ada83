"""Withdrawing notices that have gone out of date before they could be sent.

Each notice template has a `NoticeRule`, listed in `bot.handlers`. Delivery applies it in the transaction that
lets the notice leave. A sweep applies it to notices that are waiting, so that staff see their true state.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import select
from sqlalchemy.orm import Session

from bot.channels.delivery.failures import expire
from bot.conversations.chats import Chat, lock_chat
from bot.conversations.messages import Message
from bot.core.app import App, Transaction
from bot.core.jobs.job import Job
from business.businesses import Business

POSTPONED = "routine_postponed"


@dataclass(frozen=True)
class NoticeRule:
    still_wanted: Callable[[Session, Sequence[Message], datetime], list[Message]]
    """Return those of the notices that should still go. It takes many, as hundreds may be held all night."""
    withdraw: Callable[[Transaction, Message], None] = lambda _tx, notice: expire(notice)
    must_wait: Callable[[Business, datetime], bool] = lambda _business, _now: False
    """Whether such notices are postponed at this moment."""


NoticeRules = Mapping[str, NoticeRule]
"""By template."""


def can_withdraw(notice: Message) -> bool:
    """False while a request is under way or in doubt, as the customer may have the notice already."""
    return notice.status in ("queued", "held") and not notice.doubt


def keep_back(tx: Transaction, chat: Chat, message: Message, rules: NoticeRules) -> bool:
    """Withdraw or postpone a locked chat's message if its rule says so. Return whether it must not go now."""
    rule = rules.get(message.details.get("template", ""))
    if not rule or not can_withdraw(message):
        return False
    if not rule.still_wanted(tx.session, [message], tx.now):
        rule.withdraw(tx, message)
        return True
    if rule.must_wait(chat.business, tx.now):
        # Held rather than delayed, as a delayed message keeps the chat's replies waiting behind it.
        message.status, message.due_at, message.failure_code = "held", None, POSTPONED
        message.failure_reason = "It waits for the quiet hours, or the assistant's pause, to end."
        return True
    return False


def review_waiting_notices(app: App, business: Business, rules: NoticeRules) -> None:
    """Sweep the held and delayed notices: withdraw the stale ones, and release those that were postponed."""
    waiting = select(Message).where(
        Message.status.in_(("queued", "held")),
        Message.business_id == business.id,
        (Message.status == "held") | Message.due_at.is_not(None),
    )
    now, due = app.clock(), []
    by_rule: dict[NoticeRule, list[Message]] = defaultdict(list)
    with app.read() as session:
        for notice in filter(can_withdraw, session.scalars(waiting)):
            if rule := rules.get(notice.details.get("template", "")):
                by_rule[rule].append(notice)
        for rule, notices in by_rule.items():
            wanted, may_go = set(rule.still_wanted(session, notices, now)), not rule.must_wait(business, now)
            due += [one for one in notices if one not in wanted or (may_go and one.failure_code == POSTPONED)]
    for found in due:
        with app.transaction() as tx:
            chat, notice = lock_chat(tx.session, found.chat_id), tx.session.get_one(Message, found.id)
            if not keep_back(tx, chat, notice, rules) and notice.failure_code == POSTPONED:
                notice.status, notice.failure_code, notice.failure_reason = "queued", None, None
            chat.updated_at = tx.now
            tx.enqueue(Job("deliver", chat.id))  # also for the messages that waited behind a withdrawn one
