"""Cards and receipts. They run inside the commit, so "booked" is only ever said after the fact."""

from dataclasses import replace
from datetime import datetime

from bot.agent.actions.handoff import pass_to_staff
from bot.agent.chat_state import BookingDraft
from bot.agent.guided import party, rebooking
from bot.agent.guided.offers import refusal_reply
from bot.agent.guided.staff import find_person
from bot.agent.moves import Commit, Escalate, Propose, Say
from bot.agent.preferences.learn import learn_from_booking
from bot.appointments import cards
from bot.appointments.absences.outcomes import accept_offer, drop_offer
from bot.appointments.absences.tables import open_rebookings
from bot.appointments.reminders import withdraw_outdated
from bot.conversations.handoffs import settle
from business.businesses import lock_business
from business.calendar.away import is_stranded
from business.calendar.booking import get_appointment
from business.calendar.refusals import Refused
from business.calendar.tables import ACTIVE, Appointment
from business.when import When
from tools.host import Plan
from tools.plans import BookPlan, CancelPlan, carry_out, locked_proposal, propose, withdraw


def show_card(plan: Plan, commit: Commit) -> Say:
    _remember(plan, commit)
    translator = commit.translator
    try:
        proposal = propose(commit.context, plan)
    except Refused as refusal:
        return _refused(refusal, commit)
    if isinstance(plan, CancelPlan):
        text = translator.say(
            "card.cancel", details=cards.appointment_details(translator, _own(plan.appointment_id, commit))
        )
        choices = cards.card_choices(translator, proposal, "button.cancel_it", "button.keep_it")
        return Say(text, choices, outcome="proposal")
    assert isinstance(plan, BookPlan)
    old = _own(plan.replaces, commit) if plan.replaces else None
    details = cards.plan_details(translator, plan, old)
    if old and (old.starts_at == plan.start or plan.services != [part.service.key for part in old.parts]):
        text = translator.say("card.change", old=cards.appointment_line(translator, old), details=details)
    elif old:
        text = translator.say("card.move", old=translator.moment(old.starts_at), details=details)
    else:
        text = translator.say("card.book", details=details)
    if plan.visit(commit.context).needs_approval:
        text += " " + translator.say("card.needs_approval")
    return Say(text, cards.card_choices(translator, proposal), outcome="proposal")


def confirm(proposal_id: int, commit: Commit) -> Say:
    proposal = locked_proposal(commit.context, proposal_id)
    if proposal.status != "pending":
        return _already_settled(proposal.appointment_id, commit)
    plan, in_hand = proposal.plan, commit.memory.booking
    was_at = _own(plan.replaces, commit).starts_at if isinstance(plan, BookPlan) and plan.replaces else None
    try:
        appointment = carry_out(commit.context, proposal)
    except Refused as refusal:
        _remember(plan, commit)
        return _refused(refusal, commit, gone=True)
    if isinstance(plan, BookPlan) and not plan.replaces:
        learn_from_booking(appointment, commit)
    said = _done(
        appointment, commit, "" if not was_at else "changed" if was_at == appointment.starts_at else "moved"
    )
    for move in party.next_in_line(commit, in_hand, appointment) if in_hand and not said.choices else []:
        more = show_card(move.plan, commit) if isinstance(move, Propose) else move
        assert isinstance(more, Say)
        said = replace(said, text=f"{said.text}\n\n{more.text}", choices=more.choices)
    return said


def accept(rebooking_id: int, appointment_id: int, commit: Commit) -> Say:
    """A yes to what was offered in place of an appointment whose person is away."""
    if not (offer := rebooking.locked_rebooking(rebooking_id, commit)):
        return _already_settled(appointment_id, commit)
    try:
        appointment = accept_offer(commit.tx, commit.context.business, offer)
    except Refused:
        drop_offer(commit.tx, offer)
        return rebooking.other_times(appointment_id, commit, lead=commit.translator.say("booking.gone"))
    withdraw(commit.context)
    return _done(appointment, commit, "moved")


def decline(proposal_id: int, commit: Commit) -> Say:
    proposal = locked_proposal(commit.context, proposal_id)
    if proposal.status != "pending":
        return _already_settled(proposal.appointment_id, commit)
    withdraw(commit.context, "declined")
    booking = commit.memory.booking
    if not booking or booking.action == "cancel":
        commit.memory.booking = None
        return rebooking.with_the_next(
            Say(commit.translator.say("booking.unchanged"), outcome="declined"), commit
        )
    booking.asking = "time"
    return Say(commit.translator.say("booking.declined"), outcome="declined")


def attend(appointment_id: int, start: str, commit: Commit) -> Say:
    """A reminder's yes counts only for the time that the reminder named."""
    lock_business(commit.context.session, commit.context.business.id)
    appointment = _own(appointment_id, commit)
    if is_stranded(appointment):
        return _cannot_go_ahead(appointment, commit)
    current = appointment.status == "booked" and appointment.ends_at > commit.tx.now
    if not current or appointment.starts_at != datetime.fromisoformat(start):
        return _already_settled(appointment_id, commit)
    appointment.confirmed_at = commit.tx.now
    return Say(
        commit.translator.say("receipt.attending", when=commit.translator.moment(appointment.starts_at)),
        outcome="confirmed",
    )


def _cannot_go_ahead(appointment: Appointment, commit: Commit) -> Say:
    for offer in open_rebookings(commit.context.session, commit.context.customer_id):
        if offer.appointment_id == appointment.id:
            return rebooking.ask_again(offer, commit)
    when = commit.translator.moment(appointment.starts_at)
    lead = commit.translator.say("absence.opening", service=appointment.title, when=when)
    return rebooking.other_times(appointment.id, commit, lead=lead)


def _done(appointment: Appointment, commit: Commit, change: str) -> Say:
    commit.memory.booking, commit.memory.questions, commit.memory.topic = None, [], ""
    withdraw_outdated(commit.tx, commit.chat.business_id)
    settle(commit.tx, commit.chat, "approval", {"appointment": appointment.id})
    return rebooking.with_the_next(_receipt(appointment, commit, change), commit)


def _receipt(appointment: Appointment, commit: Commit, change: str) -> Say:
    """`change` is "moved" or "changed", and empty for a new appointment or a cancellation."""
    translator = commit.translator
    kind = change if change and appointment.status == "booked" else str(appointment.status)
    text = translator.say(f"receipt.{kind}", details=cards.appointment_details(translator, appointment))
    if appointment.status == "requested":
        evidence = {"appointment": appointment.id, "detail": cards.appointment_line(translator, appointment)}
        pass_to_staff(Escalate("approval", evidence), commit)
    if appointment.status in ACTIVE:
        commit.memory.just_booked = appointment.id
        text = f"{text}\n\n{cards.preparation(translator, appointment)}".strip()
    return Say(text, outcome="moved" if kind == change else kind)


def _already_settled(appointment_id: int | None, commit: Commit) -> Say:
    """An old button changes nothing, and the customer learns how things stand now."""
    if not appointment_id:
        return Say(commit.translator.say("chat.stale_card"), outcome="stale")
    appointment = _own(appointment_id, commit)
    if is_stranded(appointment):
        return _cannot_go_ahead(appointment, commit)
    standing = "stands" if appointment.status in ACTIVE and appointment.ends_at > commit.tx.now else "gone"
    line = cards.appointment_line(commit.translator, appointment)
    said = Say(commit.translator.say(f"receipt.{standing}", appointment=line), outcome="stale")
    return rebooking.with_the_next(said, commit)


def _refused(refusal: Refused, commit: Commit, *, gone: bool = False) -> Say:
    withdraw(commit.context)
    return refusal_reply(commit, refusal, gone=gone)


def _remember(plan: Plan, commit: Commit) -> None:
    """Whichever responder made the plan, the guided one can carry on from it."""
    booking = commit.memory.booking or BookingDraft()
    booking.asking = "card"
    if isinstance(plan, CancelPlan):
        booking.action, booking.appointment_id = "cancel", plan.appointment_id
    elif isinstance(plan, BookPlan):
        start = plan.start.astimezone(commit.translator.settings.zone)
        booking.action, booking.appointment_id = "reschedule" if plan.replaces else "book", plan.replaces
        booking.services, booking.for_name, booking.answers = plan.services, plan.for_name, plan.answers
        booking.when = When(day=start.date(), at=start.time())
        named = find_person(commit.translator.settings, commit.text) if commit.text else None
        person = booking.person or (named.key if named else "")
        booking.person = person if person in plan.people else ""
    commit.memory.booking = booking


def _own(appointment_id: int, commit: Commit) -> Appointment:
    context = commit.context
    return get_appointment(context.session, context.business, appointment_id, customer_id=context.customer_id)
