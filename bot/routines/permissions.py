"""Whether a routine may act at this moment."""

from datetime import datetime

from sqlalchemy import select
from sqlalchemy.orm import Session

from bot.routines.tables import Ending, Halt, Kind, Permission, Routine, Run
from business.users import User

# What each kind cannot do without. An instruction adds the staff tools that the owner picked.
NEEDS: dict[Kind, tuple[str, ...]] = {
    "digest": ("read_calendar", "read_inbox", "message_team"),
    "follow_up": ("read_calendar", "message_customers"),
    "recall": ("read_calendar", "message_customers"),
    "instruction": ("message_team",),
}


def ending_of(permission: Permission, now: datetime) -> Ending | None:
    """Why a permission no longer holds, if so, whether or not the sweep has noted that yet."""
    if permission.ending:
        return permission.ending
    if permission.granted_by.removed_at:
        return "owner_removed"
    if permission.granted_by.role != "owner":
        return "owner_demoted"
    return "expired" if now >= permission.until else None


def halt_of(routine: Routine, permission: Permission, now: datetime) -> Halt | None:
    """Why the routine may not act, if so."""
    if ending := ending_of(permission, now):
        return ending
    if not set(NEEDS[routine.kind]) <= set(permission.tools):
        return "not_permitted"
    return "paused" if routine.paused else None


def halt_now(session: Session, run: Run, now: datetime) -> Halt | None:
    """As `halt_of`, for a run, reading its rows afresh."""
    session.flush()
    fresh = select(Routine, Permission, User).where(
        Permission.id == run.permission_id,
        Routine.id == Permission.routine_id,
        User.id == Permission.granted_by_id,
    )
    found = session.execute(fresh.execution_options(populate_existing=True)).one_or_none()
    halt = halt_of(found[0], found[1], now) if found else "revoked"
    return None if halt == "paused" and run.is_dry else halt


def routines_of(session: Session, business_id: int) -> list[Routine]:
    return list(session.scalars(select(Routine).filter_by(business_id=business_id).order_by(Routine.id)))


def is_in_force(session: Session, business_id: int, kind: Kind, now: datetime) -> bool:
    routines = session.scalars(select(Routine).filter_by(business_id=business_id, kind=kind))
    return any(not halt_of(routine, routine.permission, now) for routine in routines)
