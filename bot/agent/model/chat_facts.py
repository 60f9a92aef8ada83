"""How things stand with one customer, for a model. It is read fresh each turn."""

from datetime import datetime, timedelta

from sqlalchemy.orm import Session

from bot.agent.moves import Say
from bot.agent.pending import pending_action
from bot.agent.turn import Turn
from bot.appointments.absences.tables import open_rebookings
from bot.appointments.cards import names_of, plan_details, series_details
from bot.conversations.messages import Message, staff_replies
from bot.integrations.tables import Status, calls_in
from bot.integrations.wording import details
from bot.language.translator import Translator
from business.calendar.away import is_stranded
from business.calendar.booking import upcoming
from business.calendar.tables import Appointment
from business.dependants import Dependant, dependants_of
from business.settings.schema import Settings
from business.text.languages import SOURCE_LANGUAGE
from knowledge.passages import Passage
from tools.calendar_sources import NO_APPOINTMENTS, describe
from tools.host import Plan, Postponed
from tools.plans import BookPlan, CancelPlan, SeriesPlan, last_carried_out, pending_proposal
from tools.sources import Source, as_data, echoes_in

EARLIER_MESSAGE_CHARACTERS = 1000
OLD_STAFF_REPLIES = 5
RECALLED_PASSAGES = 2
RECALLED_REQUESTS = 3
RECALLED_DEPENDANTS = 8
RECALLED_FOR = timedelta(days=1)
STAFF_ASKED = (
    "The chat was passed to staff earlier, and they will reply here. Go on helping with other things, and "
    "call hand_off again only if there is more for staff."
)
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
    "queued": "Confirmed, and about to be sent",
    "sending": "Confirmed, and being sent",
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


def integration_calls(turn: Turn) -> list[Source]:
    """How the latest calls to the business's own tools stand."""
    settings = turn.settings
    if not (settings.tools or settings.mcp_servers):
        return []
    since, translator = turn.trace.turn.started_at - RECALLED_FOR, Translator(settings, SOURCE_LANGUAGE)
    with turn.app.read() as session:
        calls = calls_in(session, turn.chat.id, *_STANDINGS)
    # Not this turn's own, so that a turn resumed after a crash makes the very same request.
    calls = [one for one in calls if one.changed_at > since and one.message_id < turn.messages[0].id]
    sources = []
    for call in calls[-RECALLED_REQUESTS:]:
        asked = "; ".join(details(translator, call).splitlines())
        text = f"{_STANDINGS[call.status]}: {asked}"
        if call.status == "done" and call.result:
            text += f". The tool answered: {call.result[:EARLIER_MESSAGE_CHARACTERS]}"
        sources.append(Source("tool", text, call.tool, echoes=(asked, *echoes_in(call.arguments))))
    return sources


def now_and_calendar(turn: Turn) -> list[Source]:
    settings, customer_id = turn.settings, turn.chat.customer.id
    # The turn's own start, so that a turn resumed after a crash makes the very same request.
    now = turn.trace.turn.started_at.astimezone(settings.zone)
    sources = [Source("clock", f"Now: {now:%A %Y-%m-%d %H:%M}" + " (closed)" * settings.is_closed(now))]
    if settings.closure and settings.closure.end > now:
        start, end = (f"{moment.astimezone(settings.zone):%A %Y-%m-%d %H:%M}" for moment in settings.closure)
        sources.append(Source("notice", f"Closed from {start} until {end}, whatever the hours say.", "hours"))
    if notice := turn.business.notice_at(turn.now):
        sources.append(Source("notice", notice))
    if settings.takes_bookings:
        with turn.app.read() as session:
            sources += _appointments(session, settings, customer_id, now)
        sources += map(_dependant, known_dependants(turn))
    if turn.chat.state == "waiting":
        sources.append(Source("done", STAFF_ASKED))
    return sources


def known_dependants(turn: Turn) -> list[Dependant]:
    if not turn.settings.memory.enabled:
        return []
    with turn.app.read() as session:
        return dependants_of(session, turn.chat.customer.id)[:RECALLED_DEPENDANTS]


def _dependant(one: Dependant) -> Source:
    kind = f" ({one.kind})" if one.kind else ""
    variants = f", last as: {', '.join(dict.fromkeys(one.variants.values()))}" if one.variants else ""
    return Source("record", f"The customer has booked for {one.name}{kind}{variants}.")


def _appointments(session: Session, settings: Settings, customer_id: int, now: datetime) -> list[Source]:
    """Those to come and, for "did that go through?", the one that the customer last changed."""
    offers = {offer.appointment: offer for offer in open_rebookings(session, customer_id)}
    notes: dict[Appointment, list[str]] = {one: [] for one in [*upcoming(session, customer_id, now), *offers]}
    none = [] if notes else [NO_APPOINTMENTS]
    for appointment, own in notes.items():
        own += [STRANDED] if is_stranded(appointment) else []
        if (offer := offers.get(appointment)) and offer.start and offer.start > now:
            people = " and ".join(names_of(Translator(settings, SOURCE_LANGUAGE), offer.people))
            offered = f"They were offered {offer.start.astimezone(settings.zone):%A %Y-%m-%d %H:%M}"
            own.append(offered + (f" with {people}." if settings.staff else "."))
    proposal = last_carried_out(session, customer_id, now - RECALLED_FOR)
    if proposal and proposal.appointment_id:
        changed = session.get_one(Appointment, proposal.appointment_id)
        first = plan.dates[0] if isinstance(plan := proposal.plan, SeriesPlan) else plan
        is_moved = changed.status == "booked" and isinstance(first, BookPlan) and first.replaces
        if changed.status == "cancelled" and isinstance(first, BookPlan):
            notes.setdefault(changed, []).append("It was cancelled after the last card that they confirmed.")
        elif changed.status in ("booked", "cancelled"):
            how = "moved to this time" if is_moved else changed.status
            notes.setdefault(changed, []).append(f"On the last card that they confirmed, it was {how}.")
    return [*none, *(describe(settings, appointment, " ".join(own)) for appointment, own in notes.items())]


def waiting_card(turn: Turn) -> Say | None:
    """The last card, if it can still be confirmed, whatever has been said since."""
    since = turn.trace.turn.started_at - RECALLED_FOR
    shown = (choice for one in reversed(turn.earlier) if one.at > since for choice in one.choices)
    value = next((choice.value for choice in shown if choice.action == "confirm"), None)
    with turn.view() as view:
        if not value and (proposal := pending_proposal(view.context.session, turn.chat.customer.id)):
            value = {"proposal": proposal.id}  # it has scrolled out of the history
        return pending_action(value).describe(view) if value else None


def new_card(turn: Turn, card: Plan | Postponed) -> Source:
    """What the card that goes with this turn's reply will say."""
    if isinstance(card, Postponed):
        said = f"Send a request to the tool {card.tool}, once it is approved."
    elif isinstance(card, BookPlan):
        action = f"Move appointment id {card.replaces} to" if card.replaces else "Book"
        said = f"{action}:\n{plan_details(Translator(turn.settings, SOURCE_LANGUAGE), card)}"
    elif isinstance(card, SeriesPlan):
        action = "Move the rest of a series to" if card.dates[0].replaces else "Book"
        said = f"{action}:\n{series_details(Translator(turn.settings, SOURCE_LANGUAGE), card)}"
    else:
        assert isinstance(card, CancelPlan)
        said = f"Cancel appointment id {', '.join(map(str, [card.appointment_id, *card.also]))}."
    return Source("card", f"Beneath the reply goes this card, which then waits for a yes. {said}")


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
        f"writes in {Translator(turn.settings, SOURCE_LANGUAGE).locale.languages[usual.language]}"
        if usual.language
        else "",
        f"usually sees {usual.person.name}" if usual.person and can_book else "",
        f"prefers the {usual.time_of_day}" if usual.time_of_day and can_book else "",
    ]
    return [f"Remembered about the customer: {'; '.join(filter(None, known))}."] if any(known) else []


def said_by_staff(turn: Turn) -> list[Source]:
    """What a person promised still holds after it has scrolled out of the history."""
    replies = [message for message in turn.earlier if message.author == "staff"]
    if turn.earlier and turn.has_older:
        with turn.app.read() as session:
            replies[:0] = staff_replies(
                session, turn.chat.id, before=turn.earlier[0].id, limit=OLD_STAFF_REPLIES
            )
    return [
        Source(
            "staff_message",
            f"On {reply.at.astimezone(turn.settings.zone):%Y-%m-%d} a member of staff wrote: "
            + reply.text[:EARLIER_MESSAGE_CHARACTERS],
        )
        for reply in replies
    ]


def about_the_message(turn: Turn, *, sees_photos: bool) -> list[str]:
    """What came with the customer's words: a quotation, a photo or a file."""
    lines = [
        f"With this message came {enclosed}. You cannot see it, but staff can."
        for enclosed in dict.fromkeys(filter(None, map(enclosure, turn.messages)))
        if not (sees_photos and enclosed == _ENCLOSURES["photo"])
    ]
    lines += ["The customer's latest photos are attached. Staff can see them too."] if sees_photos else []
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
