"""Plans that write to a customer, or close their conversation."""

from sqlalchemy.orm import Session

from bot.appointments.reach import chat_to_tell, lock_chats
from bot.conversations import drafts, ownership
from bot.conversations.chats import Chat, lock_chat
from bot.conversations.outbox import send
from bot.staff import resolution
from bot.staff.callers import StaffRefusal
from bot.staff.execution import Acting, StaffPlan
from bot.staff.previews import Effect, Fact
from business.audit import record
from business.businesses import Business
from business.customers import get_customer
from business.db import find_owned


class MessagePlan(StaffPlan):
    customer_id: int
    text: str

    def execute(self, acting: Acting) -> list[Effect]:
        tx, user = acting.tx, acting.user
        customer = get_customer(acting.session, acting.business, self.customer_id)
        if owed := [chat for chat in lock_chats(tx, customer.id) if _is_owed_a_reply(chat)]:
            chat = max(owed, key=lambda chat: chat.last_message_at)
            about = _chat_facts(chat), customer.id
            effect = Effect("Send a reply", *about) if chat.owner else Effect("Reply and take over", *about)
            ownership.staff_reply(tx, chat, user, self.text)
            drafts.discard_draft(tx, chat)
            return [effect]
        reached = chat_to_tell(acting.app, tx, acting.business, customer.id)
        if reached == "opted_out":
            raise StaffRefusal("They have asked not to get messages.")
        if reached == "no_address":
            raise StaffRefusal("They have no phone number or address.")
        if reached == "not_connected":
            raise StaffRefusal("Their channel is not set up.")
        send(tx, reached, self.text, author="staff", kind="notice", user_id=user.id)
        return []


class ResolvePlan(StaffPlan):
    chat_id: int

    def execute(self, acting: Acting) -> list[Effect]:
        chat = lock_chat(acting.session, get_chat(acting.session, acting.business, self.chat_id).id)
        if chat.state not in ("waiting", "staff"):
            raise StaffRefusal("That conversation is not waiting for staff.")
        owed = (Fact("Owed a reply since", at=chat.waiting_since),) if chat.waiting_since else ()
        effect = Effect("Resolve a conversation", (*_chat_facts(chat), *owed), chat.customer.id)
        resolution.resolve(acting.tx, chat, acting.user)
        record(acting.session, chat.business_id, acting.user, acting.tx.now, "Resolved a chat", chat=chat.id)
        return [effect]


def get_chat(session: Session, business: Business, chat_id: int) -> Chat:
    if not (chat := find_owned(session, Chat, business.id, chat_id)):
        raise StaffRefusal("There is no such conversation.")
    return chat


def _is_owed_a_reply(chat: Chat) -> bool:
    """Whether the customer waits for staff. One who opted out does only if they have written since."""
    wrote, opted_out = chat.last_inbound_at, chat.address.opted_out_at
    return bool(chat.waiting_since and wrote and (not opted_out or wrote > opted_out))


def _chat_facts(chat: Chat) -> tuple[Fact, ...]:
    """The chat's state, so that the approval is refused if the customer writes or a colleague steps in."""
    return (
        Fact("Customer", chat.customer.label),
        *([Fact("Last wrote", at=chat.last_inbound_at)] if chat.last_inbound_at else []),
        *([Fact("Taken by", chat.owner.label)] if chat.owner else []),
    )
