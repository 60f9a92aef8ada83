"""Cards and receipts for appointments. A receipt is written inside the commit, so only after the fact."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from bot.agent.actions.deposits import ask_for_deposit
from bot.agent.guided import party, rebooking
from bot.agent.guided.booking_changes import changes_plan
from bot.agent.guided.drafts import update_draft
from bot.agent.guided.offers import refusal_reply
from bot.agent.handoff import pass_to_staff
from bot.agent.moves import Commit, Escalate, Propose, ReadView, Say
from bot.agent.preferences.learn import learn_from_booking
from bot.agent.turn import Turn
from bot.appointments import cards
from bot.appointments.absences.outcomes import accept_offer, drop_offer
from bot.appointments.absences.tables import Rebooking, open_rebookings
from bot.calendar_sync.before_booking import look_again
from bot.conversations.handoffs import settle
from business.businesses import lock_business
from business.calendar.away import is_stranded
from business.calendar.booking import get_appointment
from business.calendar.classes import places_beside
from business.calendar.refusals import Refused
from business.calendar.tables import ACTIVE, Appointment
from tools.host import Plan
from tools.plans import (
    BookPlan,
    CancelPlan,
    Proposal,
    SeriesPlan,
    carry_out,
    locked_proposal,
    pending_proposal,
    propose,
    withdraw,
)

_CANCEL_ONE = ("card.cancel", "button.cancel_it", "button.keep_it")


@dataclass(frozen=True)
class PendingProposal:
    """A booking, move or cancellation on a card. See `bot.agent.pending`."""

    proposal_id: int

    def describe(self, view: ReadView) -> Say | None:
        proposal = pending_proposal(view.context.session, view.context.customer_id)
        if not proposal or proposal.id != self.proposal_id:
            return None
        plan, context = proposal.plan, view.context
        try:
            if isinstance(plan, CancelPlan | SeriesPlan):
                plan.check(context)
            elif isinstance(plan, BookPlan):
                BookPlan.arranged(context, plan.visit(context), plan.start)
        except Refused:  # a yes would be refused too
            return None
        return _card(proposal, view)

    def prepare(self, turn: Turn) -> None:
        with turn.app.read() as session:
            proposal = session.get(Proposal, self.proposal_id)
        plan = proposal.plan if proposal and proposal.status == "pending" else None
        if isinstance(plan, BookPlan | SeriesPlan):
            dates = plan.dates if isinstance(plan, SeriesPlan) else [plan]
            people = {person for one in dates for person in one.people}
            look_again(turn.app, turn.business, people, [one.start for one in dates])

    def accept(self, commit: Commit) -> Say:
        proposal = locked_proposal(commit.context, self.proposal_id)
        if proposal.status != "pending":
            return _already_settled(proposal.appointment_id, commit)
        plan, draft = proposal.plan, commit.memory.booking
        first = plan.dates[0] if isinstance(plan, SeriesPlan) else plan
        replaces = first.replaces if isinstance(first, BookPlan) else None
        was_at = _own(replaces, commit).starts_at if replaces else None
        try:
            appointment, *others = carry_out(commit.context, proposal)
        except Refused as refusal:
            if isinstance(plan, SeriesPlan) and (again := _without_gone_dates(plan, commit)):
                return again
            update_draft(plan, commit)
            withdraw(commit.context)
            return refusal_reply(commit, refusal, gone=True)
        if isinstance(first, BookPlan) and not replaces:
            learn_from_booking(appointment, commit)
        change = "" if not was_at else "changed" if was_at == appointment.starts_at else "moved"
        said = _done(appointment, commit, change, others)
        for move in party.start_next(commit, draft, appointment) if draft and not said.choices else []:
            more = show_card(move.plan, commit) if isinstance(move, Propose) else move
            assert isinstance(more, Say)
            said = replace(said, text=f"{said.text}\n\n{more.text}", choices=more.choices)
        return said

    def decline(self, commit: Commit) -> Say:
        proposal = locked_proposal(commit.context, self.proposal_id)
        if proposal.status != "pending":
            return _already_settled(proposal.appointment_id, commit)
        withdraw(commit.context, "declined")
        booking = commit.memory.booking
        if not booking or booking.action == "cancel":
            commit.memory.booking, commit.memory.after_confirmation = None, ""
            unchanged = Say(commit.translator.say("booking.unchanged"), outcome="declined")
            return rebooking.with_next_offer(unchanged, commit)
        booking.asking = "time"
        return Say(commit.translator.say("booking.declined"), outcome="declined")

    def is_changed_by(self, turn: Turn, text: str) -> bool:
        with turn.app.read() as session:
            plan = session.get_one(Proposal, self.proposal_id).plan
        return changes_plan(turn, text, plan)


@dataclass(frozen=True)
class PendingRebooking:
    """A time on offer in place of an appointment whose person is away. See `bot.agent.pending`."""

    rebooking_id: int
    appointment_id: int

    def describe(self, view: ReadView) -> Say | None:
        offer = rebooking.find_offer(view.context, self.rebooking_id)
        is_open = offer and offer.start and offer.start > view.context.now
        return rebooking.offer_card(offer, view) if offer and is_open else None

    def prepare(self, turn: Turn) -> None:
        with turn.app.read() as session:
            offer = session.get(Rebooking, self.rebooking_id)
        if offer and offer.start:
            look_again(turn.app, turn.business, offer.people, [offer.start])

    def accept(self, commit: Commit) -> Say:
        if not (offer := self._locked(commit)):
            return _already_settled(self.appointment_id, commit)
        try:
            appointment = accept_offer(commit.tx, commit.context.business, offer)
        except Refused:
            drop_offer(commit.tx, offer)
            lead = commit.translator.say("booking.gone")
            return rebooking.other_times(self.appointment_id, commit, lead=lead)
        withdraw(commit.context)
        return _done(appointment, commit, "moved")

    def decline(self, commit: Commit) -> Say:
        """Show other times. The offered one stays held, as they may yet find that it was the best."""
        if offer := self._locked(commit):
            offer.answer = "other_times"
        return rebooking.other_times(self.appointment_id, commit, but=offer.start if offer else None)

    def is_changed_by(self, turn: Turn, text: str) -> bool:
        plan = None
        with turn.app.read() as session:
            if (offer := session.get(Rebooking, self.rebooking_id)) and offer.start:
                old = offer.appointment
                plan = BookPlan(
                    services=[part.service.key for part in old.parts],
                    people=offer.people,
                    prices=[part.price for part in old.parts],
                    start=offer.start,
                    for_name=old.for_name,
                    replaces=old.id,
                    variants=[part.variant for part in old.parts],
                )
        return changes_plan(turn, text, plan)

    def _locked(self, commit: Commit) -> Rebooking | None:
        lock_business(commit.context.session, commit.context.business.id)
        return rebooking.find_offer(commit.context, self.rebooking_id)


def show_card(plan: Plan, commit: Commit) -> Say:
    """Store the plan as a proposal, hold its time, and ask for a yes."""
    update_draft(plan, commit)
    try:
        proposal = propose(commit.context, plan)
    except Refused as refusal:
        withdraw(commit.context)
        return refusal_reply(commit, refusal)
    return _card(proposal, commit)


def _card(proposal: Proposal, view: ReadView) -> Say:
    translator, plan = view.translator, proposal.plan
    if isinstance(plan, CancelPlan):
        theirs = [_own(one, view) for one in (plan.appointment_id, *plan.also)]
        details = cards.joint_details(translator, theirs)
        if any(one.payment and one.payment.refundable for one in theirs):
            details = cards.with_refund_rule(translator, details)
        keys = ("cards.cancel", "cards.cancel_them", "cards.keep_them") if plan.also else _CANCEL_ONE
        choices = cards.card_choices(translator, proposal, *keys[1:])
        return Say(translator.say(keys[0], details=details), choices, outcome="proposal")
    if isinstance(plan, SeriesPlan):
        return Say(_series_card(plan, view), cards.card_choices(translator, proposal), outcome="proposal")
    assert isinstance(plan, BookPlan)
    old = _own(plan.replaces, view) if plan.replaces else None
    details = cards.plan_details(translator, plan, old)
    if old and (old.starts_at == plan.start or plan.services != [part.service.key for part in old.parts]):
        text = translator.say("card.change", old=cards.appointment_line(translator, old), details=details)
    elif old:
        text = translator.say("card.move", old=translator.moment(old.starts_at), details=details)
    else:
        text = translator.say("cards.book" if plan.also_for else "card.book", details=details)
    if plan.visit(view.context).needs_approval:
        text += " " + translator.say("card.needs_approval")
    return Say(text, cards.card_choices(translator, proposal), outcome="proposal")


def _series_card(plan: SeriesPlan, view: ReadView) -> str:
    translator, section = (
        view.translator,
        "cards" if len(plan.dates) > 1 or plan.dates[0].also_for else "card",
    )
    moving = [_own(one.replaces, view) for one in plan.dates if one.replaces]
    details = cards.series_details(translator, plan, moving)
    if old := [one.starts_at for one in moving]:
        text = translator.say(f"{section}.move", old=cards.moments(translator, old), details=details)
    else:
        text = translator.say(f"{section}.book", details=details)
    if plan.dates[0].visit(view.context).needs_approval:
        text += " " + translator.say("card.needs_approval")
    return text


def _without_gone_dates(plan: SeriesPlan, commit: Commit) -> Say | None:
    """After a yes that came too late for a date, a new card for those that are still free."""
    try:
        again = plan.rearranged(commit.context)
    except Refused:
        return None
    if again == plan:
        return None
    card = show_card(again, commit)
    return replace(card, text=f"{commit.translator.say('cards.gone')}\n\n{card.text}")


def attend(appointment_id: int, start: str, commit: Commit) -> Say:
    """Record a yes to a reminder. It counts only for the time that the reminder named."""
    lock_business(commit.context.session, commit.context.business.id)
    appointment = _own(appointment_id, commit)
    current = appointment.status == "booked" and appointment.ends_at > commit.tx.now
    if not current or is_stranded(appointment) or appointment.starts_at != datetime.fromisoformat(start):
        return _already_settled(appointment_id, commit)
    for one in (appointment, *places_beside(commit.context.session, commit.context.business, appointment)):
        one.confirmed_at = commit.tx.now
    when = commit.translator.moment(appointment.starts_at)
    return Say(commit.translator.say("receipt.attending", when=when), outcome="confirmed")


def _cannot_go_ahead(appointment: Appointment, commit: Commit) -> Say:
    for offer in open_rebookings(commit.context.session, commit.context.customer_id):
        if offer.appointment_id == appointment.id:
            return rebooking.ask_again(offer, commit)
    when = commit.translator.moment(appointment.starts_at)
    lead = commit.translator.say("absence.opening", service=appointment.title, when=when)
    return rebooking.other_times(appointment.id, commit, lead=lead)


def _done(appointment: Appointment, commit: Commit, change: str, others: Sequence[Appointment] = ()) -> Say:
    commit.memory.booking, commit.memory.questions, commit.memory.topic = None, [], ""
    for one in (appointment, *others):
        settle(commit.tx, commit.chat, "approval", {"appointment": one.id})
    return rebooking.with_next_offer(_receipts([appointment, *others], commit, change), commit)


def _receipts(appointments: Sequence[Appointment], commit: Commit, change: str) -> Say:
    """The dates that await a deposit get a receipt of their own, as a series may also have some with none."""
    held = [one for one in appointments if one.status == "awaiting_payment"]
    rest = [one for one in appointments if one not in held]
    said = [_receipt(those, commit, change) for those in (rest, held) if those]
    return replace(said[-1], text="\n\n".join(one.text for one in said))


def _receipt(appointments: Sequence[Appointment], commit: Commit, change: str) -> Say:
    """The receipt. `change` is "moved" or "changed", or empty for a new appointment or a cancellation."""
    translator, appointment = commit.translator, appointments[0]
    if not change and appointment.status == "awaiting_payment":
        return ask_for_deposit(appointments, commit)
    is_changed = change and appointment.status in ("booked", "awaiting_payment")
    details = cards.joint_details(translator, appointments)
    section = "receipts" if len(appointments) > 1 else "receipt"
    text = translator.say(f"{section}.{change if is_changed else appointment.status}", details=details)
    if appointment.status == "requested":
        line = "; ".join(cards.appointment_line(translator, one) for one in appointments)
        pass_to_staff(Escalate("approval", {"appointment": appointment.id, "detail": line}), commit)
    if appointment.status in ACTIVE:
        commit.memory.just_booked = appointment.id
        text = f"{text}\n\n{cards.preparation(translator, appointment)}".strip()
    elif left := places_beside(commit.context.session, commit.context.business, appointment):
        text += "\n\n" + translator.say(
            "receipts.not_cancelled", details=cards.joint_details(translator, left)
        )
    assert appointment.status != "no_show"
    return Say(text, outcome="moved" if is_changed else appointment.status)


def _already_settled(appointment_id: int | None, commit: Commit) -> Say:
    """Answer an old button: change nothing, and say how the appointment stands now."""
    if not appointment_id:
        return Say(commit.translator.say("chat.stale_card"), outcome="stale")
    appointment = _own(appointment_id, commit)
    if is_stranded(appointment):
        return _cannot_go_ahead(appointment, commit)
    standing = "stands" if appointment.status in ACTIVE and appointment.ends_at > commit.tx.now else "gone"
    line = cards.appointment_line(commit.translator, appointment)
    said = Say(commit.translator.say(f"receipt.{standing}", appointment=line), outcome="stale")
    return rebooking.with_next_offer(said, commit)


def _own(appointment_id: int, view: ReadView) -> Appointment:
    context = view.context
    return get_appointment(context.session, context.business, appointment_id, customer_id=context.customer_id)
