"""Requests that take one step: listing appointments, the waitlist, running late and giving up."""

from dataclasses import replace
from datetime import timedelta

from bot.agent.guided import offers
from bot.agent.guided.buttons import ask_for_person
from bot.agent.handoff import pass_to_staff
from bot.agent.moves import Commit, Escalate, ReadView, Say
from bot.appointments import cards
from bot.conversations.messages import Choice
from business.calendar import waitlist
from business.calendar.booking import upcoming
from business.calendar.refusals import Refused
from tools.plans import withdraw


def list_appointments(view: ReadView) -> Say:
    translator, coming = view.translator, offers.appointments(view)
    if not coming:
        return no_appointments(view)
    lines = [
        translator.say("booking.yours"),
        *(f"- {cards.appointment_line(translator, one)}" for one in coming),
    ]
    value = {"appointment": coming[0].id if len(coming) == 1 else None}
    choices = [
        Choice(translator.say(f"button.{action}"), action, value) for action in ("reschedule", "cancel")
    ]
    return Say("\n".join(lines), choices, outcome="listed")


def give_up(commit: Commit) -> Say:
    """Drop the draft, and free the time that its card held."""
    withdraw(commit.context, "declined")
    booking, commit.memory.booking = commit.memory.booking, None
    if not booking:
        return Say(commit.translator.say("chat.all_right"), outcome="abandoned")
    return Say(
        commit.translator.say("booking.given_up" if booking.action == "book" else "booking.unchanged"),
        outcome="abandoned",
    )


def join_waitlist(commit: Commit) -> Say:
    booking, context = commit.memory.booking, commit.context
    assert booking
    try:
        waitlist.join(
            context.session, context.business, offers.visit_of(commit, booking), booking.when, context.now
        )
    except Refused as refusal:
        return offers.refusal_reply(commit, refusal)
    withdraw(context)
    commit.memory.booking = None
    return Say(commit.translator.say("booking.waitlisted"), outcome="waitlisted")


def leave_waitlist(commit: Commit) -> Say:
    waitlist.leave(commit.context.session, commit.context.customer_id)
    return Say(commit.translator.say("booking.left_waitlist"), outcome="left_waitlist")


def running_late(commit: Commit) -> Say:
    """Tell staff, with today's appointment. The assistant promises nothing on their behalf."""
    zone, now, context = commit.translator.settings.zone, commit.tx.now, commit.context
    recent = upcoming(context.session, context.customer_id, now - timedelta(hours=1))
    today = [one for one in recent if one.starts_at.astimezone(zone).date() == now.astimezone(zone).date()]
    if not today:
        pass_to_staff(Escalate("customer_request"), commit)
        return Say(commit.translator.say("booking.late_unknown"), outcome="handoff")
    staff_translator = replace(commit.translator, language=commit.translator.settings.languages[0])
    line = cards.appointment_line(staff_translator, today[0])
    summary = staff_translator.say("summary.late", appointment=line, text=commit.text[:140])
    pass_to_staff(Escalate("customer_request", {"appointment": today[0].id, "detail": line}, summary), commit)
    return Say(
        commit.translator.say(
            "booking.late", appointment=cards.appointment_line(commit.translator, today[0])
        ),
        outcome="handoff",
    )


def no_appointments(view: ReadView) -> Say:
    choices = [Choice(view.translator.say("button.book"), "book"), ask_for_person(view.translator)]
    return Say(view.translator.say("booking.none"), choices, outcome="listed")
