"""Changing a password or a role, or removing a user, and ending whatever relied on the old access."""

from sqlalchemy import ColumnElement, delete, true, update

from bot.channels.alerts.preferences import AlertPreferences, forget_preferences
from bot.core.app import Transaction
from bot.staff.tables import Approval
from business.audit import record
from business.calendar import feeds
from business.invitations import withdraw_invitations
from business.logins import Login, set_password
from business.reset_links import withdraw_links
from business.sessions import EndedSession
from business.tokens import revoke_tokens
from business.users import Role, User, change_role, remove_user, users_of


def replace_password(tx: Transaction, login: Login, password: str) -> None:
    """Set the password, which ends the login's sessions and reset links."""
    set_password(login, password)
    tx.session.execute(delete(EndedSession).filter_by(login_id=login.id))
    withdraw_links(tx.session, login)


def change_password(tx: Transaction, login: Login, password: str) -> None:
    """Set the password, and end every way in that someone with the old one could have set up."""
    session = tx.session
    replace_password(tx, login, password)
    for user in users_of(session, login):
        revoke_tokens(session, user)
        withdraw_invitations(session, user)
        unlinking = update(AlertPreferences).filter_by(user_id=user.id)
        session.execute(unlinking.values(telegram_id=None, code_hash=None))
        _expire_approvals(tx, user, Approval.origin == "mcp")


def record_for_login(tx: Transaction, login: Login, action: str, *, by_command: bool = False) -> None:
    """Add to the audit log of each business that the login opens."""
    for user in users_of(tx.session, login):
        if by_command:
            record(tx.session, user.business_id, None, tx.now, action, email=user.email)
        else:
            record(tx.session, user.business_id, user, tx.now, action)


def assign_role(tx: Transaction, user: User, role: Role) -> None:
    change_role(tx.session, user, role)
    if role != "owner":
        withdraw_invitations(tx.session, user)
        _expire_approvals(tx, user, (Approval.role == "owner") | (Approval.origin == "routine"))


def remove_access(tx: Transaction, user: User) -> list[str]:
    """Remove the user. Returns the names of the people whose calendar feeds were revoked."""
    remove_user(tx.session, user, tx.now)
    revoke_tokens(tx.session, user)  # or they would come back if the address were given a login again
    withdraw_invitations(tx.session, user)
    forget_preferences(tx.session, user)
    _expire_approvals(tx, user, true())
    # A feed's address is passed on by hand, so nothing says which ones they hold.
    return feeds.revoke_all(tx.session, user.business_id)


def _expire_approvals(tx: Transaction, user: User, which: ColumnElement[bool]) -> None:
    waiting = update(Approval).filter_by(user_id=user.id, status="pending")
    tx.session.execute(waiting.where(which, Approval.expires_at > tx.now).values(expires_at=tx.now))
