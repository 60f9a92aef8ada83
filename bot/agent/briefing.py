"""What the model is told: a stable system prompt that can be cached, then a bounded view of the chat."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache, lru_cache
from pathlib import Path
from string import Template

from sqlalchemy.orm import Session

from bot.agent.business_facts import business_facts
from bot.agent.check import STAFF_ASKED
from bot.agent.situation import Situation
from bot.appointments.absences.records import open_rebookings
from bot.appointments.cards import names_of, plan_details
from bot.conversations.messages import Message, staff_replies
from bot.language.voice import Voice
from bot.llm.messages import AssistantMessage, UserMessage
from bot.outside.answers import facts_in
from bot.outside.records import Status, calls_in
from bot.outside.wording import details
from business.calendar.away import is_stranded
from business.calendar.booking import upcoming
from business.settings import Settings
from knowledge.passages import Passage
from knowledge.search import Found
from tools.appointments import describe
from tools.help import as_data, passage_text, quote_passages
from tools.host import ANSWERED
from tools.plans import BookPlan, pending_proposal

PROMPTS = Path(__file__).parent / "prompts"
EARLIER_MESSAGE_CHARACTERS = 1000
OLD_STAFF_REPLIES = 5
RECALLED_PASSAGES = 2
RECALLED_REQUESTS = 3
RECALLED_FOR = timedelta(days=1)
STRANDED = (
    "It cannot go ahead, as the person is not available. You do not know why, so give no reason. "
    "The customer may move or cancel it, however late."
)
_STANDINGS: dict[Status, str] = {
    "proposed": "A card is open, and not yet confirmed",
    "waiting": "Waiting for staff to approve",
    "done": "Already done",
}


@dataclass(frozen=True)
class Briefing:
    system: str
    messages: list[UserMessage | AssistantMessage]
    evidence: list[str]
    """All in it that a reply may rely on. Nothing that the customer wrote is."""


def brief(situation: Situation, found: Found, *, can_book: bool) -> Briefing:
    settings = situation.settings
    facts = _facts_of(situation.business.settings_json)
    tone = settings.assistant.tone
    system = Template(_prompt("front_desk")).substitute(
        business=settings.name,
        languages=_languages(settings),
        tone=f"\n\nThe owner describes the voice they want: {tone}" if tone else "",
        appointments=_prompt("booking" if can_book else "no_booking"),
        facts="\n".join(facts),
    )
    state = [*_state(situation), *_said_by_staff(situation)]
    requests, answers = _outside_requests(situation)
    passages = list(dict.fromkeys([*(hit.passage for hit in found.hits), *_last_cited(situation)]))
    notice = situation.business.notice_at(situation.now)
    name = situation.memory.name or situation.usual.name or situation.chat.customer.name
    context = [
        *state,
        *requests,
        *_booking_in_hand(situation),
        *_remembered(situation, can_book=can_book),
        *([f"The customer's name: {as_data(name[:60])}"] if name else []),
        *([f"<notice>{as_data(notice)}</notice>"] if notice else []),
        quote_passages(passages) or "The search found no passages.",
    ]
    latest = "<context>\n{}\n</context>\n<customer_message>\n{}\n</customer_message>".format(
        "\n".join(context), as_data(situation.text)
    )
    evidence = [
        *facts,
        *state,
        *([notice] if notice else []),
        *answers,
        *map(passage_text, passages),
        *(message.text for message in situation.earlier if message.author == "staff"),
    ]
    return Briefing(system, [*map(_as_message, situation.earlier), UserMessage(latest)], evidence)


@lru_cache(maxsize=512)
def _facts_of(settings_json: str) -> list[str]:
    return business_facts(Settings.model_validate_json(settings_json))


def _languages(settings: Settings) -> str:
    """Those that the cards, the staff and the check can follow."""
    voice = Voice(settings, "en")
    names = [str(voice.locale.languages[language]) for language in settings.languages]
    if len(names) == 1:
        return f"Always write in {names[0]}."
    return (
        f"Write in the language that the customer is using, if it is {voice.join(names, 'or')}, even "
        f"when the "
        f"documents are in another. Otherwise write in {names[0]}."
    )


def _last_cited(situation: Situation) -> list[Passage]:
    """What the last answer drew on, read afresh: a search for "and for both?" would not find it again."""
    since = situation.trace.turn.started_at - RECALLED_FOR
    cited = next((one.sources for one in reversed(situation.earlier) if one.sources and one.at > since), [])
    library = situation.bench.library
    passages = [library.passage(situation.business, source["name"]) for source in cited]
    return [passage for passage in passages if passage][:RECALLED_PASSAGES]


def _outside_requests(situation: Situation) -> tuple[list[str], list[str]]:
    """How the latest requests to the business's own tools stand, and the evidence in their answers."""
    settings = situation.settings
    if not (settings.tools or settings.mcp_servers):
        return [], []
    since, voice = situation.trace.turn.started_at - RECALLED_FOR, Voice(settings, "en")
    with situation.desk.read() as session:
        calls = calls_in(session, situation.chat.id, *_STANDINGS)
    # Not this turn's own, so that a turn resumed after a crash makes the very same request.
    calls = [one for one in calls if one.changed_at > since and one.message_id < situation.messages[0].id]
    lines, evidence = [], []
    for call in calls[-RECALLED_REQUESTS:]:
        line = f"{_STANDINGS[call.status]}: {'; '.join(details(voice, call).splitlines())}"
        if answer := call.result[:EARLIER_MESSAGE_CHARACTERS] if call.status == "done" else "":
            line += f". The tool answered: {answer}"
            evidence += [ANSWERED + fact for fact in facts_in(answer, call.arguments, settings.currency)]
        lines.append(as_data(line))
    return lines, evidence


def _state(situation: Situation) -> list[str]:
    """Read fresh each turn, as the history may be out of date."""
    settings, customer_id = situation.settings, situation.chat.customer.id
    # The turn's own start, so that a turn resumed after a crash makes the very same request.
    now = situation.trace.turn.started_at.astimezone(settings.zone)
    lines = [f"Now: {now:%A %Y-%m-%d %H:%M}" + (" (closed)" if settings.is_closed(now) else "")]
    if settings.takes_bookings:
        with situation.desk.read() as session:
            coming = _appointments(session, settings, customer_id, now)
            proposal = pending_proposal(session, customer_id)
        lines += coming or ["The customer has no upcoming appointments."]
        if proposal and isinstance(plan := proposal.plan, BookPlan) and plan.start > now:
            details = plan_details(
                Voice(settings, "en"), plan.model_copy(update={"answers": {}, "for_name": ""})
            )
            lines.append(f"A card is open, and not yet confirmed: {'; '.join(details.splitlines())}")
    if situation.chat.state == "waiting":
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
            people = " and ".join(names_of(Voice(settings, "en"), offer.people))
            line += f" They were offered {offer.start.astimezone(settings.zone):%A %Y-%m-%d %H:%M}"
            line += f" with {people}." if settings.staff else "."
        lines.append(line)
    return lines


def _booking_in_hand(situation: Situation) -> list[str]:
    """What the buttons and the guided responder have gathered. It is the customer's wish, so no evidence."""
    booking = situation.memory.booking
    if not booking or booking.asking == "card":
        return []
    known = [*booking.services, booking.person, booking.when.day, booking.when.at, booking.for_name]
    details = ", ".join(map(str, filter(None, known))) or "no details yet"
    return [as_data(f"So far the customer wants to {booking.action}: {details}")]


def _remembered(situation: Situation, *, can_book: bool) -> list[str]:
    """Habits, and so no evidence that a time is free."""
    usual = situation.usual
    known = [
        f"writes in {Voice(situation.settings, 'en').locale.languages[usual.language]}"
        if usual.language
        else "",
        f"usually sees {usual.person.name}" if usual.person and can_book else "",
        f"prefers the {usual.time_of_day}" if usual.time_of_day and can_book else "",
    ]
    return [f"Remembered about the customer: {'; '.join(filter(None, known))}."] if any(known) else []


def _said_by_staff(situation: Situation) -> list[str]:
    """What a person promised still holds after it has scrolled out of the history."""
    if not (situation.earlier and situation.has_older):
        return []
    with situation.desk.read() as session:
        replies = staff_replies(
            session, situation.chat.id, before=situation.earlier[0].id, limit=OLD_STAFF_REPLIES
        )
    return [
        f"On {reply.at.astimezone(situation.settings.zone):%Y-%m-%d} a member of staff wrote: "
        + as_data(reply.text[:EARLIER_MESSAGE_CHARACTERS])
        for reply in replies
    ]


def _as_message(message: Message) -> UserMessage | AssistantMessage:
    """Finished turns are kept as plain text: no thinking, and no tool call that could lose its result."""
    text = message.text[:EARLIER_MESSAGE_CHARACTERS] or f"[{message.kind}]"
    if message.direction == "in":
        return UserMessage(as_data(text))
    if message.choices_json:
        text += f"\n[Buttons added by the system: {' | '.join(choice.label for choice in message.choices)}]"
    return AssistantMessage(f"[A member of staff wrote] {text}" if message.author == "staff" else text)


@cache
def _prompt(name: str) -> str:
    return (PROMPTS / f"{name}.md").read_text(encoding="utf-8").strip()
