"""How things stand with one customer, as lines for a model. They are read fresh each turn."""

from datetime import datetime, timedelta

from sqlalchemy.orm import Session

from bot.agent.check import LAST_CHANGE, STAFF_ASKED
from bot.agent.turn import Turn
from bot.appointments.absences.tables import open_rebookings
from bot.appointments.cards import names_of, plan_details
from bot.conversations.messages import Message, staff_replies
from bot.integrations.results import facts_in
from bot.integrations.tables import Status, calls_in
from bot.integrations.wording import details
from bot.language.translator import Translator
from business.calendar.away import is_stranded
from business.calendar.booking import upcoming
from business.calendar.tables import Appointment
from business.settings.schema import Settings
from knowledge.passages import Passage
from tools.appointments import describe
from tools.help import as_data
from tools.host import ANSWERED
from tools.plans import BookPlan, last_carried_out, pending_proposal

EARLIER_MESSAGE_CHARACTERS = 1000
OLD_STAFF_REPLIES = 5
RECALLED_PASSAGES = 2
RECALLED_REQUESTS = 3
RECALLED_FOR = timedelta(days=1)
STRANDED = (
    "It cannot go ahead, as the person is not available. You do not know why, so give no reason. "
    "The customer may move or cancel it, however late."
)
_ENCLOSURES = {
    "photo": "a photo",
    "file": "a file",
    "too_large": "a file",
    "location": "a location",
    "contact": "a contact card",
    "sticker": "a sticker",
    "reaction": "a reaction",
    "unsupported": "something that is not text",
}
_STANDINGS: dict[Status, str] = {
    "proposed": "A card is open, and not yet confirmed",
    "waiting": "Waiting for staff to approve",
    "done": "Already done",
}


def last_cited(turn: Turn) -> list[Passage]:
    """What the last answer drew on, read afresh: a search for "and for both?" would not find it again."""
    since = turn.trace.turn.started_at - RECALLED_FOR
    cited = next((one.sources for one in reversed(turn.earlier) if one.sources and one.at > since), [])
    library = turn.worker.library
    passages = [library.passage(turn.business, source["name"]) for source in cited]
    return [passage for passage in passages if passage][:RECALLED_PASSAGES]


def outside_requests(turn: Turn) -> tuple[list[str], list[str]]:
    """How the latest requests to the business's own tools stand, and the evidence in their answers."""
    settings = turn.settings
    if not (settings.tools or settings.mcp_servers):
        return [], []
    since, translator = turn.trace.turn.started_at - RECALLED_FOR, Translator(settings, "en")
    with turn.app.read() as session:
        calls = calls_in(session, turn.chat.id, *_STANDINGS)
    # Not this turn's own, so that a turn resumed after a crash makes the very same request.
    calls = [one for one in calls if one.changed_at > since and one.message_id < turn.messages[0].id]
    lines, evidence = [], []
    for call in calls[-RECALLED_REQUESTS:]:
        line = f"{_STANDINGS[call.status]}: {'; '.join(details(translator, call).splitlines())}"
        if answer := call.result[:EARLIER_MESSAGE_CHARACTERS] if call.status == "done" else "":
            line += f". The tool answered: {answer}"
            evidence += [ANSWERED + fact for fact in facts_in(answer, call.arguments, settings.currency)]
        lines.append(as_data(line))
    return lines, evidence


def now_and_calendar(turn: Turn) -> list[str]:
    settings, customer_id = turn.settings, turn.chat.customer.id
    # The turn's own start, so that a turn resumed after a crash makes the very same request.
    now = turn.trace.turn.started_at.astimezone(settings.zone)
    lines = [f"Now: {now:%A %Y-%m-%d %H:%M}" + (" (closed)" if settings.is_closed(now) else "")]
    if settings.closure and settings.closure.end > now:
        start, end = (f"{moment.astimezone(settings.zone):%A %Y-%m-%d %H:%M}" for moment in settings.closure)
        lines.append(f"Closed from {start} until {end}, whatever the opening hours say.")
    if settings.takes_bookings:
        with turn.app.read() as session:
            coming = _appointments(session, settings, customer_id, now)
            lines += coming or ["The customer has no upcoming appointments."]
            lines += _last_change(session, settings, customer_id, now)
            proposal = pending_proposal(session, customer_id)
        if proposal and isinstance(plan := proposal.plan, BookPlan) and plan.start > now:
            details = plan_details(
                Translator(settings, "en"), plan.model_copy(update={"answers": {}, "for_name": ""})
            )
            lines.append(f"A card is open, and not yet confirmed: {'; '.join(details.splitlines())}")
    if turn.chat.state == "waiting":
        lines.append(f"{STAFF_ASKED} Go on helping with other things.")
    return lines


def _appointments(session: Session, settings: Settings, customer_id: int, now: datetime) -> list[str]:
    offers = {offer.appointment: offer for offer in open_rebookings(session, customer_id)}
    lines = []
    for appointment in dict.fromkeys([*upcoming(session, customer_id, now), *offers]):
        line = as_data(describe(settings, appointment))
        if is_stranded(appointment):
            line += f". {STRANDED}"
        if (offer := offers.get(appointment)) and offer.start and offer.start > now:
            people = " and ".join(names_of(Translator(settings, "en"), offer.people))
            line += f" They were offered {offer.start.astimezone(settings.zone):%A %Y-%m-%d %H:%M}"
            line += f" with {people}." if settings.staff else "."
        lines.append(line)
    return lines


def _last_change(session: Session, settings: Settings, customer_id: int, now: datetime) -> list[str]:
    """For "did that go through?"."""
    proposal = last_carried_out(session, customer_id, now - RECALLED_FOR)
    if not proposal or not proposal.appointment_id:
        return []
    appointment = session.get_one(Appointment, proposal.appointment_id)
    is_moved = appointment.status == "booked" and proposal.arguments.get("replaces")
    line = f"{LAST_CHANGE}{'moved' if is_moved else appointment.status}: {describe(settings, appointment)}"
    return [as_data(line)] if appointment.status in ("booked", "cancelled") else []


def booking_in_hand(turn: Turn) -> list[str]:
    """What the buttons and the guided responder have gathered. It is the customer's wish, so no evidence."""
    booking = turn.memory.booking
    if not booking or booking.asking == "card":
        return []
    known = [*booking.services, booking.person, booking.when.day, booking.when.at, booking.for_name]
    details = ", ".join(map(str, filter(None, known))) or "no details yet"
    return [as_data(f"So far the customer wants to {booking.action}: {details}")]


def remembered(turn: Turn, *, can_book: bool) -> list[str]:
    """Habits, and so no evidence that a time is free."""
    usual = turn.usual
    known = [
        f"writes in {Translator(turn.settings, 'en').locale.languages[usual.language]}"
        if usual.language
        else "",
        f"usually sees {usual.person.name}" if usual.person and can_book else "",
        f"prefers the {usual.time_of_day}" if usual.time_of_day and can_book else "",
    ]
    return [f"Remembered about the customer: {'; '.join(filter(None, known))}."] if any(known) else []


def said_by_staff(turn: Turn) -> list[str]:
    """What a person promised still holds after it has scrolled out of the history."""
    if not (turn.earlier and turn.has_older):
        return []
    with turn.app.read() as session:
        replies = staff_replies(session, turn.chat.id, before=turn.earlier[0].id, limit=OLD_STAFF_REPLIES)
    return [
        f"On {reply.at.astimezone(turn.settings.zone):%Y-%m-%d} a member of staff wrote: "
        + as_data(reply.text[:EARLIER_MESSAGE_CHARACTERS])
        for reply in replies
    ]


def about_the_message(turn: Turn) -> list[str]:
    """What came with the customer's words: a quotation, a photo or a file."""
    lines = [
        as_data(f"With this message came {enclosed}. You cannot see it, but staff can.")
        for enclosed in dict.fromkeys(filter(None, map(enclosure, turn.messages)))
    ]
    if quoted := turn.quoted:
        whose = "their own" if quoted.message.direction == "in" else "our"
        text = quoted.message.text[:EARLIER_MESSAGE_CHARACTERS] or enclosure(quoted.message)
        about = f", about appointment id {quoted.appointment_id}" if quoted.appointment_id else ""
        lines.append(as_data(f"The customer is replying to {whose} earlier message{about}: {text}"))
    return lines


def enclosure(message: Message) -> str:
    """What a customer's message holds besides words, if anything."""
    if unreadable := message.details.get("unreadable"):
        return _ENCLOSURES.get(unreadable, "a voice note")
    return _ENCLOSURES.get(message.kind, "")
