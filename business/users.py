"""Logins. A login belongs to one business, and is not the same thing as a bookable member of staff."""

import re
from datetime import datetime
from typing import Literal

from sqlalchemy import String, UniqueConstraint, select
from sqlalchemy.orm import Mapped, Session, mapped_column
from werkzeug.security import generate_password_hash

from business.businesses import Business
from business.db import Owned
from business.errors import Mistake

Role = Literal["owner", "staff"]
MIN_PASSWORD_LENGTH = 8


class User(Owned):
    __tablename__ = "users"
    __table_args__ = (UniqueConstraint("email", "business_id"),)

    email: Mapped[str]
    name: Mapped[str] = mapped_column(default="")
    role: Mapped[Role] = mapped_column(String(16))
    password_hash: Mapped[str]
    created_at: Mapped[datetime]
    removed_at: Mapped[datetime | None]
    """A removed login keeps its row, as old replies name it."""

    @property
    def label(self) -> str:
        return self.name or self.email


def find_user(session: Session, business: Business, email: str) -> User | None:
    return session.scalar(select(User).filter_by(business_id=business.id, email=email.strip().lower()))


def add_user(
    session: Session, business: Business, email: str, password: str, role: Role, now: datetime
) -> User:
    email = email.strip().lower()
    if not re.fullmatch(r"[^@\s]+@[^@\s]+", email):
        raise Mistake(f'"{email}" is not an email address.')
    user = find_user(session, business, email)
    if user and not user.removed_at:
        raise Mistake(f"{email} already has a login for {business.slug}.")
    user = user or User(business_id=business.id, email=email, created_at=now)
    user.role, user.removed_at = role, None
    set_password(user, password)
    session.add(user)
    session.flush()
    return user


def set_password(user: User, password: str) -> None:
    if len(password) < MIN_PASSWORD_LENGTH:
        raise Mistake(f"The password is too short. Use at least {MIN_PASSWORD_LENGTH} characters.")
    user.password_hash = generate_password_hash(password)
