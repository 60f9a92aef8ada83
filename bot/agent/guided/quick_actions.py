"""What is done in one step: listing appointments, the waitlist, running late and giving up."""

from dataclasses import replace
from datetime import timedelta

from bot.agent.actions.handoff import pass_to_staff
from bot.agent.guided import offers
from bot.agent.guided.buttons import ask_for_person
from bot.agent.moves import HandOff, Say, Scene, Talk
from bot.appointments import cards
from bot.conversations.messages import Choice
from business.calendar import waitlist
from business.calendar.booking import upcoming
from business.calendar.refusals import Refused
from tools.plans import withdraw


def list_appointments(talk: Talk) -> Say:
    voice, coming = talk.voice, offers.appointments(talk)
    if not coming:
        return no_appointments(talk)
    lines = [voice.say("booking.yours"), *(f"- {cards.appointment_line(voice, one)}" for one in coming)]
    value = {"appointment": coming[0].id if len(coming) == 1 else None}
    choices = [Choice(voice.say(f"button.{action}"), action, value) for action in ("reschedule", "cancel")]
    return Say("\n".join(lines), choices, outcome="listed")


def give_up(scene: Scene) -> Say:
    withdraw(scene.context, "declined")
    booking, scene.memory.booking = scene.memory.booking, None
    if not booking:
        return Say(scene.voice.say("chat.all_right"), outcome="abandoned")
    return Say(
        scene.voice.say("booking.given_up" if booking.action == "book" else "booking.unchanged"),
        outcome="abandoned",
    )


def join_waitlist(scene: Scene) -> Say:
    booking, context = scene.memory.booking, scene.context
    assert booking
    try:
        waitlist.join(
            context.session, context.business, offers.visit_of(scene, booking), booking.when, context.now
        )
    except Refused as refusal:
        return offers.refusal_reply(scene, refusal)
    withdraw(context)
    scene.memory.booking = None
    return Say(scene.voice.say("booking.waitlisted"), outcome="waitlisted")


def leave_waitlist(scene: Scene) -> Say:
    waitlist.leave(scene.context.session, scene.context.customer_id)
    return Say(scene.voice.say("booking.left_waitlist"), outcome="left_waitlist")


def running_late(scene: Scene) -> Say:
    """Staff are told, with today's appointment. The assistant promises nothing on their behalf."""
    zone, now, context = scene.voice.settings.zone, scene.change.now, scene.context
    recent = upcoming(context.session, context.customer_id, now - timedelta(hours=1))
    today = [one for one in recent if one.starts_at.astimezone(zone).date() == now.astimezone(zone).date()]
    if not today:
        pass_to_staff(HandOff("customer_request"), scene)
        return Say(scene.voice.say("booking.late_unknown"), outcome="handoff")
    staff_voice = replace(scene.voice, language=scene.voice.settings.languages[0])
    line = cards.appointment_line(staff_voice, today[0])
    summary = staff_voice.say("summary.late", appointment=line, text=scene.text[:140])
    pass_to_staff(HandOff("customer_request", {"appointment": today[0].id, "detail": line}, summary), scene)
    return Say(
        scene.voice.say("booking.late", appointment=cards.appointment_line(scene.voice, today[0])),
        outcome="handoff",
    )


def no_appointments(talk: Talk) -> Say:
    choices = [Choice(talk.voice.say("button.book"), "book"), ask_for_person(talk.voice)]
    return Say(talk.voice.say("booking.none"), choices, outcome="listed")
