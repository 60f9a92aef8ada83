"""What an operator does to a whole business: add it, pause it, resume it and delete it."""

import logging

from sqlalchemy import delete, select

from bot.admin.setup.edit_settings import Values
from bot.admin.setup.first_business import create_business
from bot.calendar_sync.links import clearing_afterwards
from bot.channels.base import Channel, ChannelError
from bot.channels.registry import open_channels
from bot.conversations.chats import Chat
from bot.conversations.ownership import settle_pause
from bot.core.app import App, Transaction
from bot.core.database.sqlite import empty_log
from bot.core.leases import Lease
from bot.payments.closing import closing_links_afterwards
from bot.payments.stripe_account import StripeAccount
from business.audit import record
from business.businesses import Business, DeletedBusiness, lock_business
from business.errors import UserError
from business.invitations import Invitation, invite
from business.users import delete_unused_logins, team

log = logging.getLogger(__name__)


def add_business(tx: Transaction, values: Values, operator: str) -> Business:
    """Raises `ValidationError`."""
    business = create_business(tx, values)
    details = {"name": business.slug, "operator": operator}
    record(tx.session, business.id, None, tx.now, "Created the business", **details)
    return business


def invite_first_owner(tx: Transaction, business: Business, email: str, operator: str) -> str:
    """Return the token of an invitation that replaces any other. Once there is a team, only it invites."""
    if team(tx.session, business):
        raise UserError("This business has an owner, who can invite others.")
    tx.session.execute(delete(Invitation).filter_by(business_id=business.id))
    details = {"email": email, "role": "owner", "operator": operator}
    record(tx.session, business.id, None, tx.now, "Invited someone", **details)
    return invite(tx.session, business, email, "owner", tx.now)


def pause_business(app: App, business_id: int, operator: str) -> None:
    """Pause the assistant so that the team cannot resume it, and stop all spending on a language model."""
    with app.transaction() as tx:
        business = lock_business(tx.session, business_id)
        if not business.paused_by_operator:
            business.paused_before, business.paused, business.paused_by_operator = business.paused, True, True
            record(tx.session, business.id, None, tx.now, "Paused the assistant", operator=operator)


def resume_business(app: App, business_id: int, operator: str) -> None:
    """Lift the operator's pause. One that the team had made before it stays."""
    with app.transaction() as tx:
        business = lock_business(tx.session, business_id)
        if business.paused_by_operator:
            business.paused, business.paused_by_operator = business.paused_before, False
            record(tx.session, business.id, None, tx.now, "Resumed the assistant", operator=operator)
    settle_pause(app, business_id)


def delete_business(app: App, business: Business, operator: str) -> list[str]:
    """Delete all that is stored of it, or nothing. Workers then drop its vectors from their indexes.

    Its webhooks are removed afterwards. Returns the services at which one may be left.
    """
    channels, stripe = open_channels(app, business), StripeAccount.open(app, business)
    pollers = [f"poller:{channel.polled_as}" for channel in channels]
    with clearing_afterwards(app, business), closing_links_afterwards(app, business), app.transaction() as tx:
        session = tx.session
        # Chats are locked before the business, as by any turn that is still under way.
        session.execute(
            select(Chat.id).filter_by(business_id=business.id).order_by(Chat.id).with_for_update()
        )
        if not session.scalar(delete(Business).filter_by(id=business.id).returning(Business.id)):
            return []  # someone else was first
        delete_unused_logins(session)
        session.execute(delete(Lease).where(Lease.name.in_(pollers)))
        session.add(
            DeletedBusiness(slug=business.slug, index_key=business.index_key, at=tx.now, operator=operator)
        )
    empty_log(app.engine)
    return _remove_webhooks(channels, stripe) if app.config.public_url(business.slug) else []


def _remove_webhooks(channels: list[Channel], stripe: StripeAccount | None) -> list[str]:
    left = []
    for channel in channels:
        try:
            channel.remove_webhook()
        except ChannelError as error:
            log.warning("The %s webhook of a deleted business is left. %s", channel.title, error)
            left.append(channel.title)
    try:
        if stripe:
            stripe.remove_webhooks()
    except UserError as error:
        log.warning("The Stripe webhook of a deleted business is left. %s", error)
        left.append("Stripe")
    return left
