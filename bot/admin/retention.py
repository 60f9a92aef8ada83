"""Deleting expired data, a few rows in each sweep so that no other write waits long."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Select, delete, exists, select, true

from bot.agent.trace import Step
from bot.channels.email.tables import ReceivedMail
from bot.conversations.chats import Chat
from bot.conversations.files import Attachment
from bot.conversations.handoffs import Handoff
from bot.conversations.messages import Message
from bot.core.app import App
from bot.routines.retention import expired_history
from bot.staff.questions import StaffEvent, StaffQuestion
from bot.staff.tables import Approval
from bot.telemetry.outbox import Export
from bot.telemetry.totals import FURTHEST_BACK
from business.businesses import Business
from business.db import Owned
from business.preferences import Preference

ROWS_A_SWEEP = 500
CARDS_DAYS = 30
DISMISSED_MAIL_DAYS = 30
_SETTLED = ("handled", "sent", "delivered", "read", "failed")


def apply_retention(app: App, business: Business) -> None:
    for table, expired in _expired(business, app.clock()):
        with app.read() as session:
            ids = session.scalars(expired.where(table.business_id == business.id).limit(ROWS_A_SWEEP)).all()
        if ids:
            with app.transaction() as tx:
                tx.session.execute(delete(table).where(table.id.in_(ids)))


def _expired(business: Business, now: datetime) -> Iterator[tuple[type[Owned], Select[Any]]]:
    keep = business.settings.retention
    # A card quotes messages, and may name someone who never became a customer. The audit log stays.
    cards_days = min(CARDS_DAYS, keep.messages_days or CARDS_DAYS)
    yield Approval, select(Approval.id).where(Approval.expires_at < now - timedelta(cards_days))
    # With memory off, also any that a turn learned while it was being switched.
    lapsed = Preference.expires_at <= now if business.settings.memory.enabled else true()
    yield Preference, select(Preference.id).where(lapsed)
    if keep.traces_days:
        # The turn itself stays, as reports count its outcome and cost.
        yield Step, select(Step.id).where(Step.at < now - timedelta(keep.traces_days))

    def staff_steps(age: timedelta) -> Select[Any]:
        old = select(StaffQuestion.id).where(StaffQuestion.asked_at < now - age)
        return select(Step.id).where(Step.question_id.in_(old.filter_by(business_id=business.id)))

    # The panel shows only tool steps. The others quote earlier answers, and serve only metrics and exports.
    awaits_export = exists().where(Export.question_id == Step.question_id)
    yield Step, staff_steps(FURTHEST_BACK).where(Step.kind != "tool", ~awaits_export)
    # A call that was made before steps named their question belongs to none, and serves only metrics.
    yield Step, select(Step.id).filter_by(turn_id=None, question_id=None).where(Step.at < now - FURTHEST_BACK)
    if days := min(filter(None, (keep.traces_days, keep.messages_days)), default=0):
        # Staff's conversations with the assistant quote messages, and hold tool results as traces do.
        yield StaffEvent, select(StaffEvent.id).where(StaffEvent.at < now - timedelta(days))
        yield Step, staff_steps(timedelta(days))
    mail_days = min(filter(None, (DISMISSED_MAIL_DAYS, keep.files_days, keep.messages_days)))
    in_no_chat = select(ReceivedMail.id).filter_by(message_id=None)
    yield ReceivedMail, in_no_chat.where(ReceivedMail.settled_at < now - timedelta(mail_days))
    if keep.files_days:
        is_old = Message.at < now - timedelta(keep.files_days)
        # An original holds the mail's files. One that still waits for staff is kept.
        settled = select(ReceivedMail.id).where(ReceivedMail.settled_at.is_not(None))
        yield ReceivedMail, settled.join(Message).where(is_old)
        yield Attachment, select(Attachment.id).join(Message).where(is_old)
    if keep.messages_days:
        cutoff = now - timedelta(keep.messages_days)
        unowed = Chat.waiting_since.is_(None)  # a customer who is still waiting is kept
        settled = select(Message.id).join(Chat).where(Message.status.in_(_SETTLED), unowed)
        yield Message, settled.where(Message.at < cutoff)
        yield from expired_history(cutoff, now)
        yield Handoff, select(Handoff.id).where(Handoff.resolved_at < cutoff)
        yield Chat, select(Chat.id).where(Chat.updated_at < cutoff, unowed)
