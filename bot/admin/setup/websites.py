"""Adding and removing the websites in a business's settings. A worker does the reading."""

import re

from sqlalchemy import delete

from bot.admin.setup.edit_settings import store_settings, values_of
from bot.core.app import Transaction
from bot.core.jobs.job import Job
from bot.documents.websites import remove_pages
from business.businesses import Business
from business.documents import Website
from business.errors import UserError

_ADDRESS = re.compile(r"https?://[\w-]+(\.[\w-]+)+(:\d{1,5})?([/?]\S{0,2000})?", re.IGNORECASE)


def add_website(tx: Transaction, business: Business, typed: str) -> str:
    """Add a website to a locked business, and return its address as it is stored."""
    url = typed.strip() if "://" in typed else f"https://{typed.strip()}"
    if not _ADDRESS.fullmatch(url):
        raise UserError("That is not a web address. Write it like example.com.")
    _set(tx, business, list(dict.fromkeys([*business.settings.knowledge.websites, url])))
    return url


def remove_website(tx: Transaction, business: Business, url: str) -> None:
    """Remove a website from a locked business. Its pages are never quoted again, even with no worker."""
    if url not in (websites := business.settings.knowledge.websites):
        raise UserError("That website has been removed already.")
    _set(tx, business, [other for other in websites if other != url])
    if url:  # every file has "" for its website
        remove_pages(tx, business.id, url)


def read_again(tx: Transaction, business: Business, url: str) -> None:
    """Have a website crawled now, by forgetting its last visit. Its pages answer meanwhile."""
    tx.session.execute(delete(Website).filter_by(business_id=business.id, url=url))
    tx.enqueue(Job("refresh_websites", business.id))


def _set(tx: Transaction, business: Business, websites: list[str]) -> None:
    values = values_of(business.settings)
    values["knowledge"]["websites"] = websites
    store_settings(tx, business, values)
