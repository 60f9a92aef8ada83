"""Changing a business's stored settings, one owner at a time."""

from typing import Any

from bot.admin.setup.time_zone import move_calendar, withdraw_proposals
from bot.core.app import Transaction
from bot.core.jobs.job import Job
from business.businesses import Business, save_settings
from business.calendar.booking import wake_waitlist
from business.calendar.feeds import revoke_archived
from business.settings.schema import Settings

Values = dict[str, Any]
"""Settings as plain data, which may not be valid yet."""


def values_of(settings: Settings) -> Values:
    return settings.model_dump(mode="json")


def replace_settings(
    tx: Transaction, business: Business, new: Settings, *, keep_clock_times: bool = True
) -> None:
    """Save the settings of a locked business. In a new zone, appointments keep clock times or moments."""
    old = business.settings
    revoke_archived(tx.session, business.id)  # first, as saving may bring one of them back
    save_settings(tx.session, new, tx.now)
    if new.timezone != old.timezone:
        withdraw_proposals(tx.session, business)
        if keep_clock_times:
            move_calendar(tx.session, business, old.zone, new.zone)
    wake_waitlist(tx.session, business.id)


def store_settings(
    tx: Transaction, business: Business, values: Values, *, keep_clock_times: bool = True
) -> Settings:
    """Validate and save an edit of a locked business's settings. A `ValidationError` changes nothing."""
    before, after = business.settings, Settings.model_validate(values | {"slug": business.slug})
    # Without it, a later load could not tell that this was an edit.
    business.loaded_json = business.loaded_json or business.settings_json
    replace_settings(tx, business, after, keep_clock_times=keep_clock_times)
    if after.name != before.name:  # the name is part of how passages are embedded
        tx.enqueue(Job("index_documents", business.id))
    if after.knowledge.websites != before.knowledge.websites:
        tx.enqueue(Job("refresh_websites", business.id))
    return after
