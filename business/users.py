"""Logins. A login belongs to one business, and is not the same thing as a bookable member of staff."""

import re
from datetime import datetime
from functools import cache
from typing import Literal

from sqlalchemy import String, UniqueConstraint, select
from sqlalchemy.orm import Mapped, Session, mapped_column
from werkzeug.security import check_password_hash, generate_password_hash

from business.businesses import Business
from business.db import Owned, add_row
from business.errors import UserError
from business.text.languages import Language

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
    language: Mapped[Language | None] = mapped_column(String(8))
    """Of the dashboard. None follows the browser."""
    theme: Mapped[str] = mapped_column(default="")
    """Either "light" or "dark". Empty follows the device."""

    @property
    def label(self) -> str:
        return self.name or self.email


def is_email(text: str) -> bool:
    return len(text) <= 254 and bool(re.fullmatch(r"[^@\s,;<>]+@[^@\s,;<>]+", text))


def team(session: Session, business: Business) -> list[User]:
    users = session.scalars(select(User).filter_by(business_id=business.id, removed_at=None))
    return sorted(users, key=lambda user: user.label.casefold())


def find_user(session: Session, business: Business, email: str) -> User | None:
    return session.scalar(select(User).filter_by(business_id=business.id, email=email.strip().lower()))


def add_user(
    session: Session, business: Business, email: str, password: str, role: Role, now: datetime
) -> User:
    email = email.strip().lower()
    if not is_email(email):
        raise UserError(f'"{email}" is not an email address.')
    user = find_user(session, business, email)
    if user and not user.removed_at:
        raise UserError(f"{email} already has a login for {business.slug}.")
    user = user or User(business_id=business.id, email=email, created_at=now)
    user.role, user.removed_at = role, None
    set_password(user, password)
    return add_row(session, user)


def set_password(user: User, password: str) -> None:
    if len(password) < MIN_PASSWORD_LENGTH:
        raise UserError(f"The password is too short. Use at least {MIN_PASSWORD_LENGTH} characters.")
    user.password_hash = generate_password_hash(password)


def has_password(user: User, password: str) -> bool:
    return check_password_hash(user.password_hash, password)


def logins_for(session: Session, email: str, password: str) -> list[User]:
    """Every login that this email and password open: one for each business at most."""
    users = session.scalars(select(User).filter_by(email=email.strip().lower(), removed_at=None)).all()
    if not users:
        check_password_hash(_decoy_hash(), password)  # an unknown address takes as long as a known one
    return [user for user in users if has_password(user, password)]


@cache
def _decoy_hash() -> str:
    return generate_password_hash("")


def change_role(session: Session, user: User, role: Role) -> None:
    if role != "owner":
        _check_another_owner(session, user)
    user.role = role


def remove_user(session: Session, user: User, now: datetime) -> None:
    _check_another_owner(session, user)
    user.removed_at = now


def _check_another_owner(session: Session, user: User) -> None:
    # Locked, so that two owners cannot remove each other at the same moment.
    owners = select(User.id).filter_by(business_id=user.business_id, role="owner", removed_at=None)
    if session.scalars(owners.order_by(User.id).with_for_update(key_share=True)).all() == [user.id]:
        raise UserError("A business needs an owner. Make someone else an owner first.")
