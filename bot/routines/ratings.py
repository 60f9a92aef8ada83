"""What a customer answers to a follow-up, as part of their turn."""

from datetime import timedelta
from typing import Any

from sqlalchemy import select

from bot.agent import guided
from bot.agent.actions.handoff import pass_to_staff
from bot.agent.guided import questions
from bot.agent.moves import Act, HandOff, Move, Say, Scene
from bot.agent.turn import Situation
from bot.appointments import cards
from bot.conversations.messages import NOT_SEEN, Message
from bot.language import detectors
from bot.language.intents import APPOINTMENT_ACTIONS
from bot.language.opinions import read_opinion, remarks_in, requests_in
from bot.language.translator import Voice
from bot.routines.recall_consent import ASK_CONSENT
from bot.routines.tables import Contact, Rating
from business.calendar.tables import Appointment

OPEN_FOR = timedelta(days=3)
"""After that, typed words are no longer taken for an answer. The buttons still work."""


def rate_visit(situation: Situation, value: dict[str, Any]) -> list[Move]:
    """A follow-up's button."""
    if value["rating"] == "unhappy":
        return _apologise(situation, value["visit"])
    return _thank(situation, value["visit"], value["rating"], may_ask=True)


def typed_opinion(situation: Situation) -> list[Move] | None:
    """None for a message that is about something else, which then takes its usual way."""
    if not situation.text or not (question := _open_question(situation)):
        return None
    since = [one for one in situation.earlier if one.id > question.id and one.direction == "out"]
    if since and situation.memory.booking:
        return None
    rating = read_opinion(situation.text, just_asked=not since)
    books = bool(situation.intents & APPOINTMENT_ACTIONS)
    requests = requests_in(situation.text)
    remarks = remarks_in(situation.text) if rating and not books else []
    if rating != "unhappy" and (rating or not (since or books or requests)):
        signals = detectors.read_signals(situation.text)  # for sarcasm, and for words that are not listed
        if signals.wants_person:
            return None
        if signals.mood == "angry" or (signals.mood == "frustrated" and (remarks or not rating)):
            rating = "unhappy"
    if not rating:
        return None
    situation.trace.note(rating=rating)
    visit_id = question.choices[0].value["visit"]
    if rating == "unhappy":
        return _apologise(situation, visit_id)
    if remarks:
        moves: list[Move] = [_noted(visit_id, rating), Act(_pass_on, binding=False)]
    else:
        moves = _thank(situation, visit_id, rating, may_ask=not (books or requests))
    if books:
        return [*moves, *guided.respond(situation)]
    return [*moves, *questions.answer(situation, " ".join(requests))] if requests else moves


def _open_question(situation: Situation) -> Message | None:
    first = situation.messages[0]
    asked = [
        message
        for message in situation.earlier
        if message.details.get("template") == "follow_up"
        and message.status not in NOT_SEEN
        and timedelta(0) <= (first.sent_at or first.at) - (message.tried_at or message.at) < OPEN_FOR
    ]
    if not asked or any(one.author == "staff" and one.id > asked[-1].id for one in situation.earlier):
        return None
    with situation.desk.read() as session:
        rated = session.scalar(select(Contact.rating).filter_by(message_id=asked[-1].id))
    # People tap "Great" out of politeness, and then say what was wrong.
    is_complaint = rated != "unhappy" and read_opinion(situation.text, just_asked=False) == "unhappy"
    return asked[-1] if not rated or is_complaint else None


def _thank(situation: Situation, visit_id: int, rating: Rating, *, may_ask: bool) -> list[Move]:
    thanks = Say(situation.voice.say(f"follow_up.thanks_{rating}"), outcome="rated")
    return [_noted(visit_id, rating), thanks, *([ASK_CONSENT] if may_ask and rating == "happy" else [])]


def _pass_on(scene: Scene) -> Say:
    """Words that may be a complaint are for a person to read. The assistant goes on helping."""
    settings = scene.voice.settings
    summary = Voice(settings, settings.languages[0]).say("follow_up.remark", text=_brief(scene.text))
    pass_to_staff(HandOff("answer_not_found", summary=summary), scene)
    return Say(scene.voice.say("follow_up.passed_on"), outcome="handoff")


def _apologise(situation: Situation, visit_id: int) -> list[Move]:
    voice, settings = situation.voice, situation.settings
    for_staff = Voice(settings, settings.languages[0])
    evidence: dict[str, Any] = {}
    with situation.desk.read() as session:
        visit = session.get(Appointment, visit_id)
        if visit and visit.customer_id == situation.chat.customer.id:
            about = for_staff.say("follow_up.about", appointment=cards.appointment_line(for_staff, visit))
            evidence = {"appointment": visit.id, "detail": about}
    summary = for_staff.say("follow_up.summary", text=_brief(situation.text))
    sorry = HandOff("negative_sentiment", evidence, summary, lead=voice.say("follow_up.sorry"))
    return [_noted(visit_id, "unhappy"), sorry]


def _brief(text: str) -> str:
    return " ".join(text.split())[:140]


def _noted(visit_id: int, rating: Rating) -> Move:
    def note(scene: Scene) -> None:
        asked = select(Contact).filter_by(kind="follow_up", outcome="messaged", appointment_id=visit_id)
        for contact in scene.change.session.scalars(asked.filter_by(customer_id=scene.chat.customer.id)):
            contact.rating = rating

    return Act(note, binding=False)
