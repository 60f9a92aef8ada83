"""Adding and removing the websites in a business's settings. A worker does the reading."""

import re

from sqlalchemy import delete

from bot.admin.setup.edit_settings import store_settings, values_of
from bot.core.app import Change, Job
from business.businesses import Business
from business.documents import Document, Website, lock_knowledge
from business.errors import Mistake

_ADDRESS = re.compile(r"https?://[\w-]+(\.[\w-]+)+(:\d{1,5})?([/?]\S{0,2000})?", re.IGNORECASE)


def add_website(change: Change, business: Business, typed: str) -> str:
    """The business must be locked, as for `remove_website`. Returns the address as it is stored."""
    url = typed.strip() if "://" in typed else f"https://{typed.strip()}"
    if not _ADDRESS.fullmatch(url):
        raise Mistake("That is not a web address. Write it like example.com.")
    _set(change, business, list(dict.fromkeys([*business.settings.knowledge.websites, url])))
    return url


def remove_website(change: Change, business: Business, url: str) -> None:
    """Its pages are never quoted again, even while no worker runs."""
    if url not in (websites := business.settings.knowledge.websites):
        raise Mistake("That website has been removed already.")
    _set(change, business, [other for other in websites if other != url])
    lock_knowledge(change.session, business.id)
    if url:  # every file has "" for its website
        change.session.execute(delete(Document).filter_by(business_id=business.id, website=url))


def read_again(change: Change, business: Business, url: str) -> None:
    """A website with no visit on record is due. Its pages answer meanwhile."""
    change.session.execute(delete(Website).filter_by(business_id=business.id, url=url))
    change.enqueue(Job("refresh_websites", business.id, "chores"))


def _set(change: Change, business: Business, websites: list[str]) -> None:
    values = values_of(business.settings)
    values["knowledge"]["websites"] = websites
    store_settings(change, business, values)
