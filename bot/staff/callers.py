"""Who is calling a staff tool, and whether they still may."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy.orm import Session

from bot.core.app import App
from bot.documents import DocumentSearch
from business.businesses import Business
from business.db import find_owned
from business.errors import UserError
from business.settings.schema import Settings
from business.users import Role, User


class StaffRefusal(UserError):
    """A UserError with a fixed sentence. `bot.dashboard.untranslated` finds the sentences by this name."""


@dataclass(frozen=True)
class StaffContext:
    """A staff tool's caller, from a sign-in, a token or a routine's permission and never from a model."""

    app: App
    session: Session
    """For reading only."""
    business: Business
    user: User
    now: datetime
    library: DocumentSearch | None = None
    """Only a worker has one."""

    @property
    def settings(self) -> Settings:
        return self.business.settings


def may(user: User, role: Role) -> bool:
    return not user.removed_at and role in ("staff", user.role)


def authorised_user(session: Session, business_id: int, user_id: int, role: Role = "staff") -> User:
    """Reload a login. Raises a UserError if it was removed, or lacks the role."""
    user = find_owned(session, User, business_id, user_id, reload=True)
    if not user or user.removed_at:
        raise StaffRefusal("This login has been removed from the team.")
    if not may(user, role):
        raise StaffRefusal("Only an owner can do this.")
    return user
