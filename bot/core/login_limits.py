"""Rate limits on guessing passwords and other secrets, counted in the database for all processes."""

from collections.abc import Mapping
from datetime import datetime, timedelta

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Mapped, mapped_column

from bot.core.app import App
from business.db import Base
from business.tokens import digest

WINDOW = timedelta(minutes=15)


class LoginAttempt(Base):
    __tablename__ = "attempts"

    id: Mapped[int] = mapped_column(primary_key=True)
    key: Mapped[str] = mapped_column(index=True)
    """Hashed, as people type their password into the email box."""
    at: Mapped[datetime] = mapped_column(index=True)


def begin_attempt(app: App, limits: Mapping[str, int]) -> list[int] | None:
    """Count a guess against each key, or return None if one has reached its limit.

    The guess is committed before it is counted, so guesses made in parallel see one another.
    """
    if _exceeded(app, limits, about_to_add=1):
        return None
    with app.transaction() as tx:
        tx.session.execute(delete(LoginAttempt).where(LoginAttempt.at <= tx.now - WINDOW))
        attempts = [LoginAttempt(key=digest(key), at=tx.now) for key in limits]
        tx.session.add_all(attempts)
    return None if _exceeded(app, limits, about_to_add=0) else [attempt.id for attempt in attempts]


def forgive(app: App, attempt_ids: list[int]) -> None:
    """Delete the attempts of a guess that was right, so that they do not count."""
    app.execute(delete(LoginAttempt).where(LoginAttempt.id.in_(attempt_ids)))


def _exceeded(app: App, limits: Mapping[str, int], *, about_to_add: int) -> bool:
    recent = select(func.count()).where(LoginAttempt.at > app.clock() - WINDOW)
    with app.read() as session:
        return any(
            session.scalars(recent.where(LoginAttempt.key == digest(key))).one() + about_to_add > limit
            for key, limit in limits.items()
        )
