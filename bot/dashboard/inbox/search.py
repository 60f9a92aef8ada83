"""Finding chats by a customer's name, their address or what was said, and showing what matched.

Case, accents and the shape of an apostrophe do not matter. Words may come in any order, unless in quotes.
"""

import re
import unicodedata
from functools import lru_cache

from markupsafe import Markup
from sqlalchemy import ColumnElement, ScalarSelect, and_, select
from sqlalchemy.orm import Session

from bot.conversations.chats import Chat
from bot.conversations.messages import Message
from business.customers import Address, Customer, customer_matches
from business.text import fold

_LETTERS = [chr(code) for code in range(0x100) if chr(code).isalpha()]  # those of Western Europe
_LOOK_ALIKES = ("'’‘ʼ´`", '"“”')


def is_with_customer(business_id: int, query: str) -> ColumnElement[bool]:
    """SQL for whether a chat's customer has the query in their name or in an address."""
    customers = select(Customer.id).filter_by(business_id=business_id)
    customers = customers.where(customer_matches(business_id, query))
    return Chat.address_id.in_(select(Address.id).where(Address.customer_id.in_(customers)))


def latest_match(session: Session, query: str) -> ScalarSelect[int]:
    """SQL for the id of a chat's latest message that holds the query, or NULL."""
    said = select(Message.id).where(Message.chat_id == Chat.id, Message.kind != "event")
    return said.where(_says(session, query)).order_by(Message.id.desc()).limit(1).scalar_subquery()


def excerpt(text: str, query: str, length: int, lead: int) -> str:
    """At most `length` characters, which start about `lead` before the longest word of the query."""
    found = re.search(_pattern(_terms(query)[0]), text) if query else None
    start = max(found.start() - lead, 0) if found else 0
    if found and start:
        start = text.find(" ", start, found.start()) + 1 or start
    return f"{'…' if start else ''}{text[start : start + length]}{'…' if len(text) > start + length else ''}"


def highlighted(text: str, query: str) -> Markup:
    """The text, escaped, with the query's words in <mark>."""
    pieces = re.split(f"({'|'.join(map(_pattern, _terms(query)))})", text) if query else [text]
    return Markup().join(
        Markup("<mark>{}</mark>").format(piece) if at % 2 else piece for at, piece in enumerate(pieces)
    )


def _terms(query: str) -> list[str]:
    """Its words and quoted phrases, longest first."""
    found = re.findall(r'["“]([^"“”]+)["”]|(\S+)', unicodedata.normalize("NFC", query))
    return sorted(dict.fromkeys(phrase or word for phrase, word in found), key=len, reverse=True) or [query]


def _says(session: Session, query: str) -> ColumnElement[bool]:
    terms, text = _terms(query), Message.text
    if session.get_bind().dialect.name != "sqlite":
        return and_(*(text.regexp_match(_pattern(term)) for term in terms))
    # GLOB is exact but slow. LIKE, with a wildcard for each letter that may have an accent, thins the rows.
    rough, exact = [], []
    for term in terms:
        like = "".join(letter if _spellings(letter).isascii() and letter != "%" else "_" for letter in term)
        glob = "".join(letter if letter in "^]" else f"[{_spellings(letter)}]" for letter in term)
        rough.append(text.like(f"%{like}%"))
        exact.append(text.op("GLOB", is_comparison=True)(f"*{glob}*"))
    return and_(*rough, *exact)


def _pattern(term: str) -> str:
    """A regular expression that Python and PostgreSQL read alike."""
    return "".join(f"[{re.escape(_spellings(letter))}]" for letter in term)


@lru_cache(maxsize=1024)
def _spellings(letter: str) -> str:
    same = {letter, letter.lower(), letter.upper()}
    same.update(each for each in _LETTERS if fold(each) == fold(letter))
    same.update(*(group for group in _LOOK_ALIKES if letter in group))
    return "".join(sorted(each for each in same if len(each) == 1))
