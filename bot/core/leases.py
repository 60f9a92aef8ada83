"""Leases: how processes say that they are alive, and that something is theirs alone for now."""

from datetime import datetime, timedelta

from sqlalchemy import delete, or_, select, update
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Mapped, mapped_column

from bot.core.app import Desk
from business.db import Base

WORKER_PREFIX = "worker:"


class Lease(Base):
    __tablename__ = "leases"

    name: Mapped[str] = mapped_column(primary_key=True)
    holder: Mapped[str]
    expires_at: Mapped[datetime]


def hold_lease(desk: Desk, name: str, holder: str, seconds: float) -> bool:
    """Take or renew the lease. False while someone else has it."""
    try:
        with desk.change() as change:
            values = {"holder": holder, "expires_at": change.now + timedelta(seconds=seconds)}
            free = or_(Lease.holder == holder, Lease.expires_at <= change.now)
            renewal = update(Lease).where(Lease.name == name, free).values(values).returning(Lease.name)
            if change.session.scalar(renewal):
                return True
            if change.session.get(Lease, name):
                return False
            change.session.add(Lease(name=name, **values))
    except IntegrityError:
        return False
    return True


def release_lease(desk: Desk, name: str, holder: str) -> None:
    with desk.change() as change:
        change.session.execute(delete(Lease).filter_by(name=name, holder=holder))


def a_worker_is_alive(desk: Desk) -> bool:
    alive = Lease.name.startswith(WORKER_PREFIX) & (Lease.expires_at > desk.clock())
    with desk.read() as session:
        return session.scalar(select(Lease.name).where(alive).limit(1)) is not None
