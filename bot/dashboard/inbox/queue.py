"""The list of conversations: its filters, its order and its rows."""

import re
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from functools import cache
from typing import Any, Self

from flask import request
from sqlalchemy import ColumnElement, Row, Select, case, func, null, or_, select
from sqlalchemy.orm import Session, aliased

from bot.conversations.chats import Chat
from bot.conversations.messages import Message
from bot.dashboard.context import current_business, current_user, page_number
from bot.dashboard.inbox import labels
from bot.dashboard.inbox.search import is_with_customer, latest_match
from bot.dashboard.live import Regions
from business.customers import Address, Customer
from business.users import User

PAGE_SIZE = 30
BATCH_SIZE = 10_000
"""A search reads the messages of this many chats at most, and then links to the next older batch."""
NEEDS_REPLY = "needs_reply"
_OPEN = ("waiting", "staff")
_Found = tuple[int, datetime, int | None]
"""A chat's id, when it changed, and the message by which a search found it."""


@dataclass(frozen=True)
class Filter:
    view: str = "open"
    """One of "open", "mine" and "all"."""
    state: str = ""
    reason: str = ""
    channel: str = ""
    owner: str = ""
    """A user's id, or "none"."""
    q: str = ""
    batch: int = 0
    """The batch of chats that a search reads. The newest is 0."""
    page: int = 1

    @classmethod
    def from_request(cls) -> Self:
        """Read the filter from the query string, ignoring invalid values."""

        def one_of(name: str, *known: str) -> str:
            return value if (value := request.args.get(name, "")) in known else ""

        owner = request.args.get("owner", "")
        return cls(
            view=one_of("view", "mine", "all") or "open",
            state=one_of("state", NEEDS_REPLY, *labels.STATES),
            reason=one_of("reason", *labels.REASONS),
            channel=one_of("channel", *labels.CHANNELS),
            owner=owner if re.fullmatch(r"none|[0-9]{1,9}", owner) else "",
            q=" ".join(request.args.get("q", "").replace("\0", "").split())[:100],
            batch=min(max(request.args.get("batch", 0, type=int), 0), 10**4),
            page=page_number(),
        )

    def args(self, **changes: Any) -> dict[str, Any]:
        """The filter's arguments for `url_for`, without the defaults."""
        usual, wanted = asdict(Filter()), asdict(replace(self, **changes))
        return {name: value for name, value in wanted.items() if value != usual[name]}

    @property
    def narrowed_by(self) -> int:
        return sum(map(bool, (self.state, self.reason, self.channel, self.owner)))

    @property
    def only_open(self) -> bool:
        """Whether to list only open chats. A search, or a closed state, looks at them all."""
        return self.view != "all" and not self.q and self.state not in ("assistant", "resolved")


def list_regions(session: Session, wanted: Filter, selected_id: int | None) -> Regions:
    find, counts = cache(lambda: _find(session, wanted)), _counts(session)

    def load() -> dict[str, Any]:
        found = find()
        return {
            "rows": _rows(session, [chat_id for chat_id, *_ in found[:PAGE_SIZE]]),
            "matches": _matches(session, [message_id for *_, message_id in found[:PAGE_SIZE] if message_id]),
            "has_more": len(found) > PAGE_SIZE,
            "older_from": _batch_start(session, wanted, wanted.batch + 1) if wanted.q else None,
            "counts": counts,
            "wanted": wanted,
            "selected_id": selected_id,
        }

    # These may read the whole history, which is too much for every poll. They refresh once a minute.
    is_costly = not wanted.only_open and (wanted.q or wanted.narrowed_by or wanted.page > 10)
    return Regions(("chats", "tabs"), (counts, None if is_costly else find()), load)


def _chats(wanted: Filter) -> Select[int, datetime]:
    """The id and the time of each chat that passes the filter, in the list's order."""
    query = select(Chat.id, Chat.updated_at).where(Chat.business_id == current_business().id)
    if wanted.only_open:
        is_urgent = (Chat.reason == "emergency") & Chat.waiting_since.is_not(None)
        query = query.order_by(case((is_urgent, 0), else_=1), Chat.waiting_since.asc().nulls_last())
    return query.where(*_conditions(wanted)).order_by(Chat.updated_at.desc(), Chat.id.desc())


def _find(session: Session, wanted: Filter) -> list[_Found]:
    """The page's chats, and one more if there is a next page."""
    skipped = (wanted.page - 1) * PAGE_SIZE
    if wanted.q:
        return _search(session, wanted, skipped + PAGE_SIZE + 1)[skipped:]
    page = _chats(wanted).offset(skipped).limit(PAGE_SIZE + 1)
    return [(chat_id, updated_at, None) for chat_id, updated_at in session.execute(page)]


def _search(session: Session, wanted: Filter, most: int) -> list[_Found]:
    """The first `most` results. A customer called Tom comes before everyone who wrote "tomorrow"."""
    chats, match = _chats(wanted).limit(most), latest_match(session, wanted.q)
    by_message = chats.add_columns(match).where(match.is_not(None))
    if end := _batch_start(session, wanted, wanted.batch + 1):
        by_message = by_message.where(Chat.updated_at > end)
    if not wanted.batch:
        by_customer = chats.add_columns(null()).where(is_with_customer(current_business().id, wanted.q))
        queries = [by_customer, by_message]
    elif start := _batch_start(session, wanted, wanted.batch):
        queries = [by_message.where(Chat.updated_at <= start)]
    else:
        return []
    found: dict[int, _Found] = {}
    for query in queries:
        for chat_id, updated_at, message_id in session.execute(query):
            found.setdefault(chat_id, (chat_id, updated_at, message_id))
    return list(found.values())[:most]


def _batch_start(session: Session, wanted: Filter, batch: int) -> datetime | None:
    """When the newest chat of that batch changed. None if there are not so many chats."""
    return session.scalar(
        _chats(wanted).with_only_columns(Chat.updated_at).offset(batch * BATCH_SIZE).limit(1)
    )


def _matches(session: Session, message_ids: list[int]) -> dict[int, Message]:
    """The matching messages, by chat id."""
    if not message_ids:
        return {}
    found = session.scalars(select(Message).where(Message.id.in_(message_ids)))
    return {message.chat_id: message for message in found}


def _conditions(wanted: Filter) -> list[ColumnElement[bool]]:
    conditions: list[ColumnElement[bool]] = []
    # Only an open chat has a reason, an owner or a wait. Saying so lets the index on the state do the work.
    if wanted.only_open or wanted.reason or wanted.owner.isdecimal() or wanted.state == NEEDS_REPLY:
        conditions.append(Chat.state.in_(_OPEN))
    if wanted.view == "mine" and wanted.only_open:
        conditions.append(Chat.owner_id == current_user().id)
    if wanted.state == NEEDS_REPLY:
        conditions.append(Chat.waiting_since.is_not(None))
    elif wanted.state:
        conditions.append(Chat.state == wanted.state)
    if wanted.reason:
        conditions.append(Chat.reason == wanted.reason)
    if wanted.owner:
        conditions.append(Chat.owner_id == (int(wanted.owner) if wanted.owner.isdecimal() else None))
    if wanted.channel:
        conditions.append(Chat.address.has(channel=wanted.channel))
    return conditions


def _counts(session: Session) -> tuple[int, int]:
    """How many chats are open, and how many of those are this user's."""
    counting = select(func.count(), func.count(case((Chat.owner_id == current_user().id, 1))))
    found = session.execute(counting.where(Chat.business_id == current_business().id, Chat.state.in_(_OPEN)))
    everyones, mine = found.one()
    return everyones, mine


def _rows(session: Session, chat_ids: list[int]) -> list[Row[*tuple[Any, ...]]]:
    # What people said tells chats apart better than the assistant's answers do.
    shown = aliased(Message)
    staff_had_the_last_word = Chat.waiting_since.is_(None) & (shown.author == "staff")
    latest = (
        select(shown.id)
        .where(shown.chat_id == Chat.id, shown.direction != "internal")
        .where(or_(shown.direction == "in", staff_had_the_last_word, Chat.last_inbound_at.is_(None)))
        .order_by(shown.id.desc())
        .limit(1)
        .correlate(Chat)
        .scalar_subquery()
    )
    rows = session.execute(
        select(Chat.id, Chat.state, Chat.reason, Chat.waiting_since, Chat.updated_at)
        .add_columns(Address.channel, Address.address, Customer.name)
        .add_columns(func.coalesce(func.nullif(User.name, ""), User.email).label("owner"))
        .add_columns(Message.author, Message.kind, func.substr(Message.text, 1, 140).label("preview"))
        .select_from(Chat)
        .join(Address, Address.id == Chat.address_id)
        .join(Customer, Customer.id == Address.customer_id)
        .outerjoin(User, User.id == Chat.owner_id)
        .outerjoin(Message, Message.id == latest)
        .where(Chat.id.in_(chat_ids))
    )
    return sorted(rows, key=lambda row: chat_ids.index(row.id))
