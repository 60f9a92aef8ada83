"""Offering times that come free to those on the waitlist, in order, one person at a time."""

from datetime import date, datetime, timedelta

from sqlalchemy import or_, select, update

from bot.appointments import cards
from bot.appointments.reach import best_address, chat_to_tell, lock_bookings, quiet_around
from bot.channels.registry import open_channel
from bot.conversations.chats import Chat
from bot.conversations.messages import Message
from bot.conversations.outbox import notify, voice_for
from bot.core.app import Change, Desk, Job
from business.businesses import Business, lock_business
from business.calendar import booking, waitlist
from business.calendar.intervals import Interval, to_minute
from business.calendar.refusals import ABOUT_THE_TIME, Refused
from business.calendar.search import free_times
from business.calendar.tables import ACTIVE, Appointment, WaitlistEntry
from business.calendar.visits import Visit
from tools.host import Context
from tools.plans import BookPlan, Proposal, pending_proposal, propose, withdraw

LOOK_AGAIN = timedelta(minutes=5)
"""For time that comes free with no word from the calendar: a hold that lapses, or longer hours."""
TIME_TO_ANSWER = timedelta(minutes=5)
MAX_OFFERS = 3
"""Someone who has let this many go is no longer written to."""


def watch_waitlist(desk: Desk, business: Business) -> None:
    """The sweep: one query, unless there is something to do."""
    now = desk.clock()
    if not _may_write(business, now):
        return
    due = or_(
        WaitlistEntry.checked_at.is_(None),
        WaitlistEntry.checked_at <= now - LOOK_AGAIN,
        WaitlistEntry.offer_until <= now,
        Proposal.status != "pending",
    )
    entries = select(WaitlistEntry.id).outerjoin(Proposal, Proposal.id == WaitlistEntry.proposal_id)
    with desk.read() as session:
        found = session.scalar(entries.where(WaitlistEntry.business_id == business.id, due).limit(1))
    if found:
        with desk.change() as change:
            change.enqueue(Job("offer_freed_times", business.id, "chores"))


def offer_freed_times(desk: Desk, business_id: int) -> None:
    """One round of the whole list, so that nobody is served before someone who has waited longer."""
    with desk.change() as change:
        business = change.session.get(Business, business_id)
        if not business or not _may_write(business, change.now):
            return
        entries = _tidy(change, business)
    kept: list[Interval] = []  # for those who are deciding on another card, and come first
    for entry in entries:
        if not (found := _find(desk, business, entry)):
            continue
        visit, starts = found
        start = to_minute(starts[0])
        if any(start < end and begin < start + visit.minutes for begin, end in kept):
            continue
        with desk.change() as change:
            lock_bookings(change, business, entry.customer_id)
            current = change.session.get(WaitlistEntry, entry.id)
            if not current or current.proposal_id:
                continue
            if not current.checked_at:
                return  # more has come free meanwhile, so the next round starts from the top
            if _is_deciding(change, business, entry.customer_id):
                kept.append((start, start + visit.minutes))
            else:
                _offer(desk, change, business, current, visit, starts)
    if kept:
        with desk.change() as change:
            lock_business(change.session, business.id)
            booking.wake_waitlist(change.session, business.id)


def remove_entry(desk: Desk, business: Business, entry_id: int) -> None:
    with desk.change() as change:
        close_entry(change, business, entry_id)


def close_entry(change: Change, business: Business, entry_id: int) -> None:
    """Take someone off the list. A time that they were being offered is free for the next."""
    session = change.session
    lock_business(session, business.id)
    entry = session.scalar(select(WaitlistEntry).filter_by(id=entry_id, business_id=business.id))
    if not entry:
        return
    pending = pending_proposal(session, entry.customer_id)
    if pending and pending.id == entry.proposal_id:
        withdraw(Context(session, business, entry.customer_id, change.now, business.settings.languages[0]))
    session.delete(entry)
    session.flush()


def _may_write(business: Business, now: datetime) -> bool:
    return not business.paused and not quiet_around(business.settings, now)


def _tidy(change: Change, business: Business) -> list[WaitlistEntry]:
    """Close the offers that are over, and drop spent entries. Returns those that await an offer."""
    session, now = change.session, change.now
    lock_business(session, business.id)
    today = business.settings.day_of(now)
    awaiting = []
    for entry in waitlist.waiting(session, business, date.min):
        proposal = session.get(Proposal, entry.proposal_id) if entry.proposal_id else None
        if proposal and proposal.status == "pending" and entry.offer_until and entry.offer_until > now:
            continue
        # A lapsed offer stays pending: like any card, a late yes books the time if it is still free.
        entry.proposal_id = entry.offer_until = None
        replaced = session.get(Appointment, entry.replaces_id) if entry.replaces_id else None
        if (
            entry.last_day < today
            or entry.offers >= MAX_OFFERS
            or (proposal and proposal.status == "done")
            or (replaced and (replaced.status not in ACTIVE or replaced.starts_at <= now))
        ):
            session.delete(entry)
        else:
            awaiting.append(entry)
    session.execute(update(WaitlistEntry).filter_by(business_id=business.id).values(checked_at=now))
    return awaiting


def _find(desk: Desk, business: Business, entry: WaitlistEntry) -> tuple[Visit, list[datetime]] | None:
    """The first day's free starts that suit the entry, and that no earlier offer covered."""
    now = desk.clock()
    soonest = now + timedelta(minutes=business.settings.booking.notice_minutes) + TIME_TO_ANSWER
    with desk.read() as session:
        if isinstance(best_address(desk, session, business, entry.customer_id), str):
            return None
        try:
            visit = waitlist.wanted_visit(session, business, entry)
            starts = free_times(
                session, business, visit, waitlist.wanted_time(entry), now, days=MAX_OFFERS + 1
            )
        except Refused:  # the service is gone for now, or the customer has all the bookings allowed
            return None
        passed = set(entry.passed)
        if entry.replaces_id:  # their own time counts as free, and is no news
            own = session.get_one(Appointment, entry.replaces_id)
            passed.update(range(to_minute(own.starts_at), to_minute(own.ends_at)))
    starts = [start for start in starts if start >= soonest and to_minute(start) not in passed]
    return (visit, [start for start in starts if start.date() == starts[0].date()]) if starts else None


def _is_deciding(change: Change, business: Business, customer_id: int) -> bool:
    if not (card := pending_proposal(change.session, customer_id)):
        return False
    offered = select(WaitlistEntry.offer_until).filter_by(customer_id=customer_id, proposal_id=card.id)
    held = timedelta(minutes=business.settings.booking.hold_minutes)
    return change.now < (change.session.scalar(offered) or card.created_at + held)


def _offer(
    desk: Desk, change: Change, business: Business, entry: WaitlistEntry, visit: Visit, starts: list[datetime]
) -> None:
    chat = chat_to_tell(desk, change, business, entry.customer_id)
    if isinstance(chat, str):
        return
    rules = business.settings.booking
    # A yes is held to the notice too, so the offer ends when that would refuse it.
    left = to_minute(starts[0]) - rules.notice_minutes - to_minute(change.now)
    minutes = max(1, min(rules.waitlist_offer_minutes, left))
    context = Context(change.session, business, entry.customer_id, change.now, chat.language)
    try:
        plan = BookPlan.arranged(context, visit, starts[0])
        proposal = propose(context, plan, hold_minutes=minutes)
    except Refused as refusal:
        if refusal.code in ABOUT_THE_TIME:  # it went this instant, but another may do
            entry.checked_at = None
        return
    entry.proposal_id, entry.offer_until = proposal.id, change.now + timedelta(minutes=minutes)
    entry.passed = [*entry.passed, *map(to_minute, starts)]  # a no to 10:00 is not answered with 10:15
    offer = _write(change, chat, plan, proposal, entry.offer_until)
    channel = open_channel(desk, business, chat.address.channel)
    assert offer and channel  # `chat_to_tell` has checked both
    if not channel.plan(change.session, offer).hold:  # an offer that they never see must not cost their place
        entry.offers += 1


def _write(change: Change, chat: Chat, plan: BookPlan, proposal: Proposal, until: datetime) -> Message | None:
    voice = voice_for(chat)
    old = change.session.get_one(Appointment, plan.replaces) if plan.replaces else None
    paragraphs = [
        voice.say("waitlist_offer.opening"),
        cards.plan_details(voice, plan, old),
        voice.say("waitlist_offer.instead", old=voice.moment(old.starts_at)) if old else "",
        voice.say("waitlist_offer.question", time=voice.time(until.astimezone(voice.settings.zone).time())),
    ]
    return notify(
        change,
        chat,
        "\n\n".join(filter(None, paragraphs)),
        cards.card_choices(voice, proposal, "waitlist_offer.yes", "waitlist_offer.no"),
        template="waitlist_offer",
        service=" + ".join(service.name for key in plan.services if (service := voice.settings.service(key))),
        when=voice.moment(plan.start),
    )
