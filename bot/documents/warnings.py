"""Warnings for the owner about documents that did load."""

from collections import defaultdict
from decimal import Decimal

from sqlalchemy.orm import Session

from bot.core.translatable import Translatable
from bot.documents.clashes.checks import open_clashes
from bot.documents.clashes.finder import Clash
from bot.documents.clashes.priced import priced_items
from bot.documents.store import stored_passages
from business.businesses import Business
from business.documents import list_documents
from business.settings.syntax import FILE
from knowledge.lines import listed_price
from knowledge.words import bare

MOST_LISTED = 10


def warnings_about(session: Session, business: Business) -> list[str]:
    unread = [
        one.error for one in list_documents(session, business.id) if one.status != "failed" and one.error
    ]
    clashes = [_about_settings(clash) for clash in open_clashes(session, business)]
    clashes += [
        Translatable(
            '"{title}" has different prices: {prices}. If one is out of date, mend or remove it.',
            title=title,
            prices=", ".join(f"{price:.2f} in {file}" for file, price in prices.items()),
        )
        for title, prices in price_clashes(session, business).items()
    ]
    if more := len(clashes[MOST_LISTED:]):
        clashes[MOST_LISTED:] = [Translatable("Other places that disagree: {count}.", count=more)]
    return unread + clashes


def _about_settings(clash: Clash) -> str:
    places = {"file": clash.passage.file, "settings": FILE}
    if clash.detail:
        return Translatable(
            '{file} gives another {detail}: "{said}". Customers are told the one in {settings}.',
            detail=Translatable("phone") if clash.detail == "phone" else Translatable("address"),
            said=clash.stated,
            **places,
        )
    if not clash.service:
        return Translatable(
            '{file} gives other opening hours than {settings}: "{said}". '
            "Customers are told those in {settings}.",
            said=" ".join(clash.stated.split()),
            **places,
        )
    if clash.is_length:
        return Translatable(
            '{file} gives "{title}" another length: "{said}". Customers are told the length in {settings}.',
            title=clash.service.name,
            said=clash.stated,
            **places,
        )
    is_alike = bare(clash.wording) == bare(clash.service.name)
    told = Translatable("Customers are told the one in {settings}.", **places)
    return Translatable(
        '"{title}" has different prices: {ours} in {settings}, {theirs} in {file}{named}. {outcome}',
        title=clash.service.name,
        ours=format(clash.service.price, ".2f"),
        theirs=clash.stated if clash.price is None else format(clash.price, ".2f"),
        named="" if is_alike else Translatable(' (as "{wording}")', wording=clash.wording),
        outcome=told if clash.certain else Translatable("The one in {file} is withheld.", **places),
        **places,
    )


def price_clashes(session: Session, business: Business) -> dict[str, dict[str, Decimal]]:
    """By item that the settings do not price, its price in each file, where they differ."""
    services = {bare(one.name) for one in priced_items(business.settings) if one.price is not None}
    titles: dict[str, str] = {}
    prices: defaultdict[str, dict[str, list[Decimal]]] = defaultdict(dict)
    for passage in stored_passages(session, business.id).values():
        title, file, price = passage.title, passage.file, listed_price(passage.text)
        if price is not None and bare(title) not in services:
            prices[titles.setdefault(bare(title), title)].setdefault(file, []).append(price)
    return {
        title: {file: own[0] for file, own in by_file.items()}
        for title, by_file in prices.items()
        if not set.intersection(*map(set, by_file.values()))
    }
