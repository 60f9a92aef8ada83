"""What an owner should know about documents that did load."""

from collections import defaultdict
from decimal import Decimal

from sqlalchemy import select
from sqlalchemy.orm import Session

from business.businesses import Business
from business.documents import Document, StoredPassage, list_documents
from business.settings_syntax import FILE
from knowledge.lines import listed_price
from knowledge.passages import Passage
from knowledge.words import bare

MOST_LISTED = 10


def warnings_about(session: Session, business: Business) -> list[str]:
    unread = [
        one.error for one in list_documents(session, business.id) if one.status == "ready" and one.error
    ]
    clashes = [
        f'"{title}" has different prices: '
        + ", ".join(f"{price:.2f} in {file}" for file, price in prices.items())
        + ". If one is out of date, mend or remove it."
        for title, prices in price_clashes(session, business).items()
    ]
    if more := len(clashes[MOST_LISTED:]):
        clashes[MOST_LISTED:] = [f"Other items with different prices: {more}."]
    return unread + clashes


def price_clashes(session: Session, business: Business) -> dict[str, dict[str, Decimal]]:
    """By item, its price in each file, where they differ. One file may well price an item in two ways."""
    listed = [(one.name, FILE, one.price) for one in business.settings.services]
    stored = select(Document.name, StoredPassage.text, StoredPassage.heading, StoredPassage.questions)
    stored = stored.join(Document).where(Document.business_id == business.id)
    for file, text, heading, questions in session.execute(stored.order_by(Document.name, StoredPassage.id)):
        listed.append((Passage("", file, text, tuple(questions), heading).title, file, listed_price(text)))
    titles: dict[str, str] = {}
    prices: defaultdict[str, dict[str, list[Decimal]]] = defaultdict(dict)
    for title, file, price in listed:
        if price is not None:
            prices[titles.setdefault(bare(title), title)].setdefault(file, []).append(price)
    return {
        title: {file: own[0] for file, own in by_file.items()}
        for title, by_file in prices.items()
        if not set.intersection(*map(set, by_file.values()))
    }
