"""Cards and receipts. They run inside the commit, so "booked" is only ever said after the fact."""

from dataclasses import replace
from datetime import datetime

from bot.agent.actions.handoff import pass_to_staff
from bot.agent.chat_state import Booking
from bot.agent.guided import party, rebooking
from bot.agent.guided.offers import refusal_reply
from bot.agent.guided.staff import find_person
from bot.agent.moves import HandOff, Propose, Say, Scene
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


def show_card(plan: Plan, scene: Scene) -> Say:
    _remember(plan, scene)
    voice = scene.voice
    try:
        proposal = propose(scene.context, plan)
    except Refused as refusal:
        return _refused(refusal, scene)
    if isinstance(plan, CancelPlan):
        text = voice.say(
            "card.cancel", details=cards.appointment_details(voice, _own(plan.appointment_id, scene))
        )
        choices = cards.card_choices(voice, proposal, "button.cancel_it", "button.keep_it")
        return Say(text, choices, outcome="proposal")
    assert isinstance(plan, BookPlan)
    old = _own(plan.replaces, scene) if plan.replaces else None
    details = cards.plan_details(voice, plan, old)
    if old and (old.starts_at == plan.start or plan.services != [part.service.key for part in old.parts]):
        text = voice.say("card.change", old=cards.appointment_line(voice, old), details=details)
    elif old:
        text = voice.say("card.move", old=voice.moment(old.starts_at), details=details)
    else:
        text = voice.say("card.book", details=details)
    if plan.visit(scene.context).needs_approval:
        text += " " + voice.say("card.needs_approval")
    return Say(text, cards.card_choices(voice, proposal), outcome="proposal")


def confirm(proposal_id: int, scene: Scene) -> Say:
    proposal = locked_proposal(scene.context, proposal_id)
    if proposal.status != "pending":
        return _already_settled(proposal.appointment_id, scene)
    plan, in_hand = proposal.plan, scene.memory.booking
    was_at = _own(plan.replaces, scene).starts_at if isinstance(plan, BookPlan) and plan.replaces else None
    try:
        appointment = carry_out(scene.context, proposal)
    except Refused as refusal:
        _remember(plan, scene)
        return _refused(refusal, scene, gone=True)
    if isinstance(plan, BookPlan) and not plan.replaces:
        learn_from_booking(appointment, scene)
    said = _done(
        appointment, scene, "" if not was_at else "changed" if was_at == appointment.starts_at else "moved"
    )
    for move in party.next_in_line(scene, in_hand, appointment) if in_hand and not said.choices else []:
        more = show_card(move.plan, scene) if isinstance(move, Propose) else move
        assert isinstance(more, Say)
        said = replace(said, text=f"{said.text}\n\n{more.text}", choices=more.choices)
    return said


def accept(rebooking_id: int, appointment_id: int, scene: Scene) -> Say:
    """A yes to what was offered in place of an appointment whose person is away."""
    if not (offer := rebooking.locked_rebooking(rebooking_id, scene)):
        return _already_settled(appointment_id, scene)
    try:
        appointment = accept_offer(scene.change, scene.context.business, offer)
    except Refused:
        drop_offer(scene.change, offer)
        return rebooking.other_times(appointment_id, scene, lead=scene.voice.say("booking.gone"))
    withdraw(scene.context)
    return _done(appointment, scene, "moved")


def decline(proposal_id: int, scene: Scene) -> Say:
    proposal = locked_proposal(scene.context, proposal_id)
    if proposal.status != "pending":
        return _already_settled(proposal.appointment_id, scene)
    withdraw(scene.context, "declined")
    booking = scene.memory.booking
    if not booking or booking.action == "cancel":
        scene.memory.booking = None
        return rebooking.with_the_next(Say(scene.voice.say("booking.unchanged"), outcome="declined"), scene)
    booking.asking = "time"
    return Say(scene.voice.say("booking.declined"), outcome="declined")


def attend(appointment_id: int, start: str, scene: Scene) -> Say:
    """A reminder's yes counts only for the time that the reminder named."""
    lock_business(scene.context.session, scene.context.business.id)
    appointment = _own(appointment_id, scene)
    if is_stranded(appointment):
        return _cannot_go_ahead(appointment, scene)
    current = appointment.status == "booked" and appointment.ends_at > scene.change.now
    if not current or appointment.starts_at != datetime.fromisoformat(start):
        return _already_settled(appointment_id, scene)
    appointment.confirmed_at = scene.change.now
    return Say(
        scene.voice.say("receipt.attending", when=scene.voice.moment(appointment.starts_at)),
        outcome="confirmed",
    )


def _cannot_go_ahead(appointment: Appointment, scene: Scene) -> Say:
    for offer in open_rebookings(scene.context.session, scene.context.customer_id):
        if offer.appointment_id == appointment.id:
            return rebooking.ask_again(offer, scene)
    when = scene.voice.moment(appointment.starts_at)
    lead = scene.voice.say("absence.opening", service=appointment.title, when=when)
    return rebooking.other_times(appointment.id, scene, lead=lead)


def _done(appointment: Appointment, scene: Scene, change: str) -> Say:
    scene.memory.booking, scene.memory.questions, scene.memory.topic = None, [], ""
    withdraw_outdated(scene.change, scene.chat.business_id)
    settle(scene.change, scene.chat, "approval", {"appointment": appointment.id})
    return rebooking.with_the_next(_receipt(appointment, scene, change), scene)


def _receipt(appointment: Appointment, scene: Scene, change: str) -> Say:
    """`change` is "moved" or "changed", and empty for a new appointment or a cancellation."""
    voice = scene.voice
    kind = change if change and appointment.status == "booked" else str(appointment.status)
    text = voice.say(f"receipt.{kind}", details=cards.appointment_details(voice, appointment))
    if appointment.status == "requested":
        evidence = {"appointment": appointment.id, "detail": cards.appointment_line(voice, appointment)}
        pass_to_staff(HandOff("approval", evidence), scene)
    if appointment.status in ACTIVE:
        scene.memory.just_booked = appointment.id
        text = f"{text}\n\n{cards.preparation(voice, appointment)}".strip()
    return Say(text, outcome="moved" if kind == change else kind)


def _already_settled(appointment_id: int | None, scene: Scene) -> Say:
    """An old button changes nothing, and the customer learns how things stand now."""
    if not appointment_id:
        return Say(scene.voice.say("chat.stale_card"), outcome="stale")
    appointment = _own(appointment_id, scene)
    if is_stranded(appointment):
        return _cannot_go_ahead(appointment, scene)
    standing = "stands" if appointment.status in ACTIVE and appointment.ends_at > scene.change.now else "gone"
    line = cards.appointment_line(scene.voice, appointment)
    said = Say(scene.voice.say(f"receipt.{standing}", appointment=line), outcome="stale")
    return rebooking.with_the_next(said, scene)


def _refused(refusal: Refused, scene: Scene, *, gone: bool = False) -> Say:
    withdraw(scene.context)
    return refusal_reply(scene, refusal, gone=gone)


def _remember(plan: Plan, scene: Scene) -> None:
    """Whichever responder made the plan, the guided one can carry on from it."""
    booking = scene.memory.booking or Booking()
    booking.asking = "card"
    if isinstance(plan, CancelPlan):
        booking.action, booking.appointment_id = "cancel", plan.appointment_id
    elif isinstance(plan, BookPlan):
        start = plan.start.astimezone(scene.voice.settings.zone)
        booking.action, booking.appointment_id = "reschedule" if plan.replaces else "book", plan.replaces
        booking.services, booking.for_name, booking.answers = plan.services, plan.for_name, plan.answers
        booking.when = When(day=start.date(), at=start.time())
        named = find_person(scene.voice.settings, scene.text) if scene.text else None
        person = booking.person or (named.key if named else "")
        booking.person = person if person in plan.people else ""
    scene.memory.booking = booking


def _own(appointment_id: int, scene: Scene) -> Appointment:
    context = scene.context
    return get_appointment(context.session, context.business, appointment_id, customer_id=context.customer_id)
