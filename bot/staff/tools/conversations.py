"""The inbox: who is waiting, and what was said."""

from collections import Counter, defaultdict
from typing import Annotated

from pydantic import Field
from sqlalchemy import select

from bot.channels.delivery.parts import sent_templates, was_reworded
from bot.conversations.chats import Chat
from bot.conversations.handoffs import Handoff, open_handoffs
from bot.conversations.messages import NOT_SEEN, Message
from bot.staff.callers import StaffContext
from bot.staff.plans import messages
from bot.staff.tools.common import ConversationId, Id, Skip, StaffTool
from bot.staff.tools.days import stamp
from bot.staff.tools.results import as_list, as_result, fitting, named, quoted, tally
from tools.host import Arguments, Observation

MOST_MESSAGES = 40


class GetQueue(Arguments):
    """The conversations that were handed to staff and are still open: emergencies first, then the longest
    wait. Each has its id, the customer, why it was handed over, and who has it."""

    skip: Skip = 0


class ReadConversation(Arguments):
    """The latest messages of one conversation, oldest first, with staff's private notes and why it was handed
    to staff, if it was."""

    conversation_id: ConversationId
    before_message_id: Annotated[Id | None, Field(description="Only to read further back.")] = None


class ResolveConversation(Arguments):
    """Propose closing a conversation that needs nothing more from staff, as a card for a person to approve.
    The customer is not told, and the assistant answers their next message."""

    conversation_id: ConversationId


def get_queue(context: StaffContext, given: GetQueue) -> Observation:
    is_open = (Chat.business_id == context.business.id) & Chat.state.in_(("waiting", "staff"))
    chats = sorted(
        context.session.scalars(select(Chat).where(is_open)),
        key=lambda chat: (
            not chat.waiting_since,
            chat.reason != "emergency",
            chat.waiting_since or context.now,
        ),
    )
    handoffs: dict[int, list[Handoff]] = defaultdict(list)
    unsettled = select(Handoff).join(Chat).where(is_open, Handoff.resolved_at.is_(None)).order_by(Handoff.id)
    for handoff in context.session.scalars(unsettled):
        handoffs[handoff.chat_id].append(handoff)
    totals = [
        f"Open conversations: {len(chats)}. Owed a reply: {sum(bool(chat.waiting_since) for chat in chats)}. "
        f"Taken by nobody: {sum(not chat.owner_id for chat in chats)}.",
        tally("By reason", Counter(chat.reason for chat in chats if chat.reason)),
    ]
    return as_list(totals, [_heading(context, chat, handoffs[chat.id]) for chat in chats], given.skip)


def read_conversation(context: StaffContext, given: ReadConversation) -> Observation:
    chat = messages.get_chat(context.session, context.business, given.conversation_id)
    said = select(Message).filter_by(chat_id=chat.id).where(Message.kind != "event")
    if given.before_message_id:
        said = said.where(Message.id < given.before_message_id)
    latest = context.session.scalars(said.order_by(Message.id.desc()).limit(MOST_MESSAGES + 1)).all()
    lines = fitting([_said(context, message) for message in latest[:MOST_MESSAGES]], room=4500)
    earlier = len(latest) > len(lines)
    return as_result(
        _heading(context, chat, open_handoffs(context.session, chat.id)),
        f"For earlier messages, call again with before_message_id={latest[len(lines) - 1].id}."
        if earlier
        else "",
        *reversed(lines),
    )


def resolve_conversation(_context: StaffContext, given: ResolveConversation) -> messages.ResolvePlan:
    return messages.ResolvePlan(chat_id=given.conversation_id)


def _heading(context: StaffContext, chat: Chat, handoffs: list[Handoff]) -> str:
    states = {"assistant": "with the assistant", "waiting": "taken by nobody", "resolved": "resolved"}
    minutes = int((context.now - (chat.waiting_since or context.now)).total_seconds() // 60)
    details = [
        named(chat.customer),
        chat.address.channel + (" (opted out)" if chat.address.opted_out_at else ""),
        f"language {chat.language}",
        f"taken by {chat.owner.label}" if chat.owner else states.get(chat.state, ""),
        f"owed a reply since {stamp(context, chat.waiting_since)} ({minutes} minutes)"
        if chat.waiting_since
        else "",
        *(f"handed over for {one.reason}: {quoted(one.summary, 200)}" for one in handoffs[-3:]),
    ]
    return f"Conversation {chat.id}: {', '.join(filter(None, details))}"


def _said(context: StaffContext, message: Message) -> str:
    """One message as a line. All are marked as data, as replies and notes often repeat the customer."""
    who = message.user.label if message.user else message.author
    remarks = [
        "private note" if message.kind == "note" else "",
        f"not delivered: {message.status}" if message.status in NOT_SEEN else "",
        quoted(message.failure_reason, 300) if message.failure_reason else "",
        f"files: {len(message.attachments)}" if message.attachments else "",
    ]
    text, templates = message.text or f"[{message.kind}]", " ".join(sent_templates(message))
    if was_reworded(message):
        text, remarks = templates, [*remarks, "sent in a template's words"]
    elif templates:
        remarks.append(f"sent ahead as a template: {quoted(templates, 1500)}")
    aside = "".join(f" ({remark})" for remark in remarks if remark)
    return f"{stamp(context, message.at)} {who}{aside}: {quoted(text, 1500)}"


TOOLS = (
    StaffTool("get_queue", "read", GetQueue, get_queue),
    StaffTool("read_conversation", "read", ReadConversation, read_conversation),
    StaffTool("resolve_conversation", "confirm", ResolveConversation, resolve_conversation),
)
