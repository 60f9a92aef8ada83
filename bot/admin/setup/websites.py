"""Adding and removing the websites in a business's settings. A worker does the reading."""

import re

from sqlalchemy import delete

from bot.admin.setup.edit_settings import store_settings, values_of
from bot.core.app import Transaction
from bot.core.jobs.job import Job
from business.businesses import Business
from business.documents import Document, Website, lock_knowledge
from business.errors import UserError

_ADDRESS = re.compile(r"https?://[\w-]+(\.[\w-]+)+(:\d{1,5})?([/?]\S{0,2000})?", re.IGNORECASE)


def add_website(tx: Transaction, business: Business, typed: str) -> str:
    """The business must be locked, as for `remove_website`. Returns the address as it is stored."""
    url = typed.strip() if "://" in typed else f"https://{typed.strip()}"
    if not _ADDRESS.fullmatch(url):
        raise UserError("That is not a web address. Write it like example.com.")
    _set(tx, business, list(dict.fromkeys([*business.settings.knowledge.websites, url])))
    return url


def remove_website(tx: Transaction, business: Business, url: str) -> None:
    """Its pages are never quoted again, even while no worker runs."""
    if url not in (websites := business.settings.knowledge.websites):
        raise UserError("That website has been removed already.")
    _set(tx, business, [other for other in websites if other != url])
    lock_knowledge(tx.session, business.id)
    if url:  # every file has "" for its website
        tx.session.execute(delete(Document).filter_by(business_id=business.id, website=url))


def read_again(tx: Transaction, business: Business, url: str) -> None:
    """A website with no visit on record is due. Its pages answer meanwhile."""
    tx.session.execute(delete(Website).filter_by(business_id=business.id, url=url))
    tx.enqueue(Job("refresh_websites", business.id))


def _set(tx: Transaction, business: Business, websites: list[str]) -> None:
    values = values_of(business.settings)
    values["knowledge"]["websites"] = websites
    store_settings(tx, business, values)
