"""Creating, editing, pausing and starting routines. Each holds the business's lock, as a run's steps do."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from sqlalchemy import func, select, update

from bot.appointments.reach import quiet_around
from bot.core.app import Transaction
from bot.core.jobs.job import Job
from bot.routines.permissions import NEEDS, ending_of, halt_of
from bot.routines.tables import FOR_CUSTOMERS, Audience, Ending, Kind, Permission, Routine, Run, RunLine
from bot.staff.approvals import LASTS
from bot.staff.registry import TOOLS
from bot.staff.tables import Approval
from business.audit import record
from business.businesses import Business, lock_business
from business.db import add_row
from business.errors import UserError
from business.hours import WEEKDAYS
from business.users import User

MOST_ROUTINES = 20
MOST_MESSAGES = 1000
MOST_MONTHS = 60
LONGEST_INSTRUCTION = 2000
LONGEST_PERMISSION = timedelta(days=2 * 366)


@dataclass(frozen=True)
class Terms:
    """A routine and its permission, as an owner sets them."""

    kind: Kind
    at: time
    days: Sequence[str]
    most_messages: int
    last_day: date
    name: str = ""
    months: int = 6
    audience: Audience = "team"
    instruction: str = ""
    tools: Sequence[str] = ()
    """The staff tools of an instruction."""


def draft(business: Business, user: User, terms: Terms, now: datetime) -> Routine:
    """Build a routine without storing it, for a dry run before anything is granted."""
    routine = Routine(business_id=business.id, kind=terms.kind, paused=False, created_at=now)
    _apply(routine, business, user, terms, now)
    return routine


def create(tx: Transaction, user: User, terms: Terms, *, paused: bool = False) -> Routine:
    business, owner = _as_owner(tx, user)
    count = select(func.count(Routine.id)).filter_by(business_id=business.id)
    if tx.session.execute(count).scalar_one() >= MOST_ROUTINES:
        raise UserError("A business can have 20 routines. Delete one first.")
    routine = draft(business, owner, terms, tx.now)
    routine.paused = paused
    _audit_grant(tx, owner, add_row(tx.session, routine))
    return routine


def grant(tx: Transaction, user: User, routine: Routine, terms: Terms) -> None:
    """Edit a routine. Its permission is replaced by one in the editor's name, who now answers for it."""
    business, owner = _as_owner(tx, user, routine)
    end(tx, routine.permission, "replaced")
    _apply(routine, business, owner, terms, tx.now)
    _audit_grant(tx, owner, routine)


def revoke(tx: Transaction, user: User, routine: Routine) -> None:
    _as_owner(tx, user, routine)
    if not routine.permission.ending:
        end(tx, routine.permission, "revoked")
        _audit(tx, user, "Revoked a routine", routine)


def pause(tx: Transaction, user: User, routine: Routine) -> None:
    """Pause a routine. Anyone on the team may, as it only stops things."""
    lock_business(tx.session, routine.business_id)
    tx.session.refresh(routine)
    if not routine.paused:
        routine.paused = True
        withdraw_cards(tx, routine.permission)
        _audit(tx, user, "Paused a routine", routine)


def resume(tx: Transaction, user: User, routine: Routine) -> None:
    _as_owner(tx, user, routine)
    if routine.paused:
        routine.paused, routine.settled_until = False, tx.now
        _audit(tx, user, "Resumed a routine", routine)


def delete(tx: Transaction, user: User, routine: Routine) -> None:
    """Delete a routine and its history. Its contacts stay, so that a new routine does not write again."""
    _as_owner(tx, user)
    _audit(tx, user, "Deleted a routine", routine)
    withdraw_cards(tx, routine.permission)
    tx.session.delete(routine)


def run_now(tx: Transaction, user: User, routine: Routine, *, dry: bool = False) -> Run:
    """Start a run now. A dry run needs a permission too, as it reads with it, but may be paused."""
    _as_owner(tx, user, routine)
    assert routine.kind == "instruction" or not dry, "The other kinds are rehearsed without a run."
    halt = halt_of(routine, routine.permission, tx.now)
    if halt and not (dry and halt == "paused"):
        raise UserError("This routine is paused or has no permission, so it cannot run.")
    if not (run := start_run(tx, routine, tx.now)):
        raise UserError("This routine is running already.")
    run.asked_by_id, run.is_dry = user.id, dry
    _audit(tx, user, "Tried a routine out" if dry else "Ran a routine", routine)
    return run


def start_run(tx: Transaction, routine: Routine, due_at: datetime) -> Run | None:
    """Create and enqueue a run, under the business's lock. None if one is running, or that time had one."""
    clash = (Run.status == "running") | (Run.due_at == due_at)
    if tx.session.scalar(select(Run.id).where(Run.routine_id == routine.id, clash).limit(1)):
        return None
    run = Run(business_id=routine.business_id, routine=routine, permission=routine.permission, due_at=due_at)
    run.started_at = run.enqueued_at = tx.now
    add_row(tx.session, run)
    tx.enqueue(Job("run_routine", run.id))
    return run


def end(tx: Transaction, permission: Permission, ending: Ending) -> None:
    """End a permission for good. It does not come back with an owner who is restored."""
    if not permission.ending:
        permission.ending, permission.ended_at = ending_of(permission, tx.now) or ending, tx.now
        withdraw_cards(tx, permission)


def withdraw_cards(tx: Transaction, permission: Permission) -> None:
    """Expire the approvals that an instruction proposed under this permission."""
    made = select(RunLine.details).filter_by(section="card").join(Run).filter_by(permission_id=permission.id)
    recent = made.where(Run.started_at > tx.now - 2 * LASTS)
    ids = [details["id"] for details in tx.session.scalars(recent)]
    waiting = update(Approval).where(Approval.id.in_(ids), Approval.expires_at > tx.now)
    tx.session.execute(waiting.filter_by(status="pending").values(expires_at=tx.now))


def _as_owner(tx: Transaction, user: User, routine: Routine | None = None) -> tuple[Business, User]:
    business = lock_business(tx.session, user.business_id)
    owner = tx.session.get_one(User, user.id, populate_existing=True)
    if owner.removed_at or owner.role != "owner":
        raise UserError("Only an owner can do this.")
    if routine:
        tx.session.refresh(routine)
    return business, owner


def _apply(routine: Routine, business: Business, owner: User, terms: Terms, now: datetime) -> None:
    _check(business, terms, now)
    is_instruction = routine.kind == "instruction"
    routine.name, routine.at = " ".join(terms.name.split())[:80], terms.at
    routine.days = [day for day in WEEKDAYS if day in terms.days]
    routine.months, routine.audience = terms.months, terms.audience
    routine.instruction = terms.instruction.strip() if is_instruction else ""
    routine.settled_until = now
    routine.permissions.append(
        Permission(
            business_id=business.id,
            granted_by=owner,
            granted_at=now,
            tools=[*NEEDS[routine.kind], *(terms.tools if is_instruction else ())],
            most_messages=terms.most_messages,
            until=datetime.combine(terms.last_day + timedelta(days=1), time(), business.settings.zone),
        )
    )


def _check(business: Business, terms: Terms, now: datetime) -> None:
    settings = business.settings
    today = settings.day_of(now)
    if not set(terms.days) & set(WEEKDAYS):
        raise UserError("Choose at least one day of the week.")
    is_quiet = quiet_around(settings, datetime.combine(today, terms.at, settings.zone))
    if is_quiet and terms.kind in FOR_CUSTOMERS:
        raise UserError("That time is in your quiet hours, when customers get no messages. Choose another.")
    if not 1 <= terms.most_messages <= MOST_MESSAGES:
        raise UserError("The number of messages must be from 1 to 1,000.")
    if not today <= terms.last_day <= today + LONGEST_PERMISSION:
        raise UserError("The permission's last day must be from today to two years ahead.")
    if not 1 <= terms.months <= MOST_MONTHS:
        raise UserError("The number of months must be from 1 to 60.")
    if terms.kind == "instruction":
        if not 0 < len(terms.instruction.strip()) <= LONGEST_INSTRUCTION:
            raise UserError("Write the instruction, in up to 2,000 characters.")
        if not terms.tools or not set(terms.tools) <= TOOLS.keys():
            raise UserError("Choose at least one of the listed tools.")


def _audit_grant(tx: Transaction, owner: User, routine: Routine) -> None:
    permission = routine.permission
    details = {"tools": ", ".join(permission.tools), "messages": permission.most_messages}
    _audit(tx, owner, "Gave a routine permission", routine, **details, until=permission.until)


def _audit(tx: Transaction, user: User, action: str, routine: Routine, **details: object) -> None:
    named = {"routine": routine.id, "name": routine.name or routine.kind}
    record(tx.session, routine.business_id, user, tx.now, action, **named, **details)
