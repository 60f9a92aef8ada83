"""What people do to routines. Each holds the business's lock, as every step of a run does."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from sqlalchemy import func, select, update

from bot.appointments.reach import quiet_around
from bot.core.app import Change, Job
from bot.routines.permissions import NEEDS, ending_of, halt_of
from bot.routines.tables import FOR_CUSTOMERS, Audience, Ending, Kind, Line, Permission, Routine, Run
from bot.staff.approvals import LASTS
from bot.staff.registry import TOOLS
from bot.staff.tables import StaffCard
from business.audit import record
from business.businesses import Business, lock_business
from business.errors import Mistake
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
    """A routine that is stored nowhere, for a dry run before anything is granted."""
    routine = Routine(business_id=business.id, kind=terms.kind, paused=False, created_at=now)
    _apply(routine, business, user, terms, now)
    return routine


def create(change: Change, user: User, terms: Terms, *, paused: bool = False) -> Routine:
    business, owner = _as_owner(change, user)
    count = select(func.count(Routine.id)).filter_by(business_id=business.id)
    if change.session.execute(count).scalar_one() >= MOST_ROUTINES:
        raise Mistake("A business can have 20 routines. Delete one first.")
    routine = draft(business, owner, terms, change.now)
    routine.paused = paused
    change.session.add(routine)
    change.session.flush()
    _audit_grant(change, owner, routine)
    return routine


def grant(change: Change, user: User, routine: Routine, terms: Terms) -> None:
    """Whoever changes a routine answers for it from then on, so nobody's name covers another's words."""
    business, owner = _as_owner(change, user)
    change.session.refresh(routine)
    end(change, routine.permission, "replaced")
    _apply(routine, business, owner, terms, change.now)
    _audit_grant(change, owner, routine)


def revoke(change: Change, user: User, routine: Routine) -> None:
    _as_owner(change, user)
    change.session.refresh(routine)
    if not routine.permission.ending:
        end(change, routine.permission, "revoked")
        _audit(change, user, "Revoked a routine", routine)


def pause(change: Change, user: User, routine: Routine) -> None:
    """Anyone on the team may, as it only stops things."""
    lock_business(change.session, routine.business_id)
    change.session.refresh(routine)
    if not routine.paused:
        routine.paused = True
        withdraw_cards(change, routine.permission)
        _audit(change, user, "Paused a routine", routine)


def resume(change: Change, user: User, routine: Routine) -> None:
    _as_owner(change, user)
    change.session.refresh(routine)
    if routine.paused:
        routine.paused, routine.settled_until = False, change.now
        _audit(change, user, "Resumed a routine", routine)


def delete(change: Change, user: User, routine: Routine) -> None:
    """With its history. Who has been written to is still known, so a new routine does not write again."""
    _as_owner(change, user)
    _audit(change, user, "Deleted a routine", routine)
    withdraw_cards(change, routine.permission)
    change.session.delete(routine)


def run_now(change: Change, user: User, routine: Routine, *, dry: bool = False) -> Run:
    """A dry run needs a permission too, as it reads with it, but it may try a routine that is paused."""
    _as_owner(change, user)
    change.session.refresh(routine)
    assert routine.kind == "instruction" or not dry, "The other kinds are rehearsed without a run."
    halt = halt_of(routine, routine.permission, change.now)
    if halt and not (dry and halt == "paused"):
        raise Mistake("This routine is paused or has no permission, so it cannot run.")
    if not (run := start_run(change, routine, change.now)):
        raise Mistake("This routine is running already.")
    run.asked_by_id, run.is_dry = user.id, dry
    _audit(change, user, "Tried a routine out" if dry else "Ran a routine", routine)
    return run


def start_run(change: Change, routine: Routine, due_at: datetime) -> Run | None:
    """The business must be locked. None if a run is under way, or that time has had its run."""
    clash = (Run.status == "running") | (Run.due_at == due_at)
    if change.session.scalar(select(Run.id).where(Run.routine_id == routine.id, clash).limit(1)):
        return None
    run = Run(business_id=routine.business_id, routine=routine, permission=routine.permission, due_at=due_at)
    run.started_at = run.enqueued_at = change.now
    change.session.add(run)
    change.session.flush()
    change.enqueue(Job("run_routine", run.id, "chores"))
    return run


def end(change: Change, permission: Permission, ending: Ending) -> None:
    """For good: it does not come back with an owner who is restored."""
    if not permission.ending:
        permission.ending, permission.ended_at = ending_of(permission, change.now) or ending, change.now
        withdraw_cards(change, permission)


def withdraw_cards(change: Change, permission: Permission) -> None:
    """What an instruction proposed can no longer be approved."""
    made = select(Line.details).join(Run).where(Run.permission_id == permission.id, Line.section == "card")
    recent = made.where(Run.started_at > change.now - 2 * LASTS)
    ids = [details["id"] for details in change.session.scalars(recent)]
    waiting = update(StaffCard).where(StaffCard.id.in_(ids), StaffCard.expires_at > change.now)
    change.session.execute(waiting.filter_by(status="pending").values(expires_at=change.now))


def _as_owner(change: Change, user: User) -> tuple[Business, User]:
    business = lock_business(change.session, user.business_id)
    owner = change.session.get_one(User, user.id, populate_existing=True)
    if owner.removed_at or owner.role != "owner":
        raise Mistake("Only an owner can do this.")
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
    today = now.astimezone(settings.zone).date()
    if not set(terms.days) & set(WEEKDAYS):
        raise Mistake("Choose at least one day of the week.")
    if terms.kind in FOR_CUSTOMERS and quiet_around(
        settings, datetime.combine(today, terms.at, settings.zone)
    ):
        raise Mistake("That time is in your quiet hours, when customers get no messages. Choose another.")
    if not 1 <= terms.most_messages <= MOST_MESSAGES:
        raise Mistake("The number of messages must be from 1 to 1,000.")
    if not today <= terms.last_day <= today + LONGEST_PERMISSION:
        raise Mistake("The permission's last day must be from today to two years ahead.")
    if not 1 <= terms.months <= MOST_MONTHS:
        raise Mistake("The number of months must be from 1 to 60.")
    if terms.kind == "instruction":
        if not 0 < len(terms.instruction.strip()) <= LONGEST_INSTRUCTION:
            raise Mistake("Write the instruction, in up to 2,000 characters.")
        if not terms.tools or not set(terms.tools) <= TOOLS.keys():
            raise Mistake("Choose at least one of the listed tools.")


def _audit_grant(change: Change, owner: User, routine: Routine) -> None:
    permission = routine.permission
    details = {"tools": ", ".join(permission.tools), "messages": permission.most_messages}
    _audit(change, owner, "Gave a routine permission", routine, **details, until=permission.until)


def _audit(change: Change, user: User, action: str, routine: Routine, **details: object) -> None:
    named = {"routine": routine.id, "name": routine.name or routine.kind}
    record(change.session, routine.business_id, user, change.now, action, **named, **details)
