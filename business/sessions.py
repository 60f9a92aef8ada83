"""Dashboard sessions that have been signed out. A session lives in a signed cookie, which can be copied."""

from sqlalchemy import Index, select
from sqlalchemy.orm import Mapped, Session

from business.db import Owned, belongs_to
from business.users import User


class EndedSession(Owned):
    """A signed-out session. The row is kept until the password changes, which ends every session anyway."""

    __tablename__ = "ended_sessions"
    __table_args__ = (Index(None, "user_id", "session_id"),)

    user_id: Mapped[int] = belongs_to("users")
    session_id: Mapped[str]
    """Empty for the cookies of versions that gave them no id. A login's all end together."""


def end_session(session: Session, user: User, session_id: str) -> None:
    session.add(EndedSession(business_id=user.business_id, user_id=user.id, session_id=session_id))


def has_ended(session: Session, user: User, session_id: str) -> bool:
    return bool(session.scalar(select(EndedSession.id).filter_by(user_id=user.id, session_id=session_id)))
