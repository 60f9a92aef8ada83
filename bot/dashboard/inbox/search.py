"""Finding chats by a customer's name, their address or what was said, whatever the case and the accents."""

import re
from functools import lru_cache

from sqlalchemy import ColumnElement, CompoundSelect, select, union_all
from sqlalchemy.orm import InstrumentedAttribute, Session, aliased

from bot.conversations.chats import Chat
from bot.conversations.messages import Message
from business.customers import Address, Customer
from business.text import fold

LATEST_MENTIONS = 2000
"""A common word is looked for only as far back as it takes to find this many messages."""
_LETTERS = [chr(code) for code in range(0x100) if chr(code).isalpha()]  # those of the three languages


def chats_matching(session: Session, business_id: int, text: str) -> CompoundSelect[int]:
    digits = re.sub(r"[\s()+.-]", "", text)
    typed_address = digits if digits.isdecimal() else text
    named = select(Customer.id).filter_by(business_id=business_id).where(_holds(session, Customer.name, text))
    theirs = select(Address.id).where(Address.customer_id.in_(named))
    reached_at = select(Address.id).filter_by(business_id=business_id)
    reached_at = reached_at.where(Address.address.icontains(typed_address, autoescape=True))
    # "+ 0" keeps SQLite off the business's index, so that it reads newest first and can stop early.
    said = select(Message.chat_id).where(Message.business_id + 0 == business_id, Message.kind != "event")
    said = said.where(_holds(session, Message.text, text)).order_by(Message.id.desc()).limit(LATEST_MENTIONS)
    chat = aliased(Chat)
    by_customer = select(chat.id).where(chat.address_id.in_(union_all(theirs, reached_at)))
    return union_all(by_customer, select(said.subquery().c.chat_id))


def _holds(session: Session, column: InstrumentedAttribute[str], text: str) -> ColumnElement[bool]:
    if session.get_bind().dialect.name != "sqlite":
        return column.regexp_match("".join(f"[{re.escape(_spellings(letter))}]" for letter in text))
    # GLOB is exact but slow. LIKE, with a wildcard for each letter that may have an accent, thins the rows.
    rough = "".join(letter if _spellings(letter).isascii() and letter != "%" else "_" for letter in text)
    exact = "".join(letter if letter in "^]" else f"[{_spellings(letter)}]" for letter in text)
    return column.like(f"%{rough}%") & column.op("GLOB", is_comparison=True)(f"*{exact}*")


@lru_cache(maxsize=1024)
def _spellings(letter: str) -> str:
    same = {
        letter,
        letter.lower(),
        letter.upper(),
        *(each for each in _LETTERS if fold(each) == fold(letter)),
    }
    return "".join(sorted(each for each in same if len(each) == 1))
