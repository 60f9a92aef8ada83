"""Tokens, with which a program acts as one login. Only a hash is stored."""

import secrets
from datetime import datetime
from hashlib import sha256

from sqlalchemy import ForeignKey, delete, select
from sqlalchemy.orm import Mapped, Session, mapped_column, relationship

from business.db import Owned, add_row
from business.errors import UserError
from business.users import User

PREFIX = "fdk_"
MOST_TOKENS = 20


class Token(Owned):
    """An API token. Revoking one deletes the row, and the audit log keeps its history."""

    __tablename__ = "tokens"
    __table_args__ = ({"sqlite_autoincrement": True},)  # an id that was noted down must never mean another

    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"), index=True)
    name: Mapped[str]
    digest: Mapped[str] = mapped_column(unique=True)
    ending: Mapped[str]
    """Its last characters, by which a person can tell which one it is."""
    read_only: Mapped[bool]
    created_at: Mapped[datetime]
    used_at: Mapped[datetime | None]

    user: Mapped[User] = relationship(lazy="joined", innerjoin=True)

    @property
    def label(self) -> str:
        return self.name or f"{PREFIX}…{self.ending}"


def add_token(
    session: Session, user: User, now: datetime, *, name: str = "", read_only: bool = False
) -> tuple[Token, str]:
    """Create a token. Return its row and its secret, which is not stored."""
    if len(tokens_of(session, user)) >= MOST_TOKENS:
        raise UserError("A login can have 20 tokens. Revoke one first.")
    secret = PREFIX + secrets.token_urlsafe(32)
    token = Token(
        business_id=user.business_id,
        user_id=user.id,
        name=" ".join(name.split())[:60],
        digest=digest(secret),
        ending=secret[-4:],
        read_only=read_only,
        created_at=now,
    )
    return add_row(session, token), secret


def tokens_of(session: Session, user: User) -> list[Token]:
    return list(session.scalars(select(Token).filter_by(user_id=user.id).order_by(Token.id)))


def revoke_tokens(session: Session, user: User) -> None:
    session.execute(delete(Token).filter_by(user_id=user.id))


def find_token(session: Session, secret: str) -> Token | None:
    """The token with this secret, unless its login has been removed."""
    token = session.scalar(select(Token).filter_by(digest=digest(secret.strip())))
    return token if token and not token.user.removed_at else None


def digest(secret: str) -> str:
    """Hash a random secret for storage. It cannot be guessed, so a slow hash would add nothing."""
    return sha256(secret.encode(errors="replace")).hexdigest()
