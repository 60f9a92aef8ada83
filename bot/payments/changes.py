"""Changes to one payment, each in a transaction that also tells the customer and staff."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal

from bot.appointments import cards, notices
from bot.appointments.reach import lock_bookings
from bot.conversations.chats import Chat
from bot.conversations.details import HandoffEvidence
from bot.conversations.handoffs import hand_off, open_handoffs, settle
from bot.conversations.outbox import send, translator_for
from bot.core.app import App, Transaction
from bot.core.jobs.job import Job
from bot.language.translator import Translator
from bot.payments import wording
from bot.payments.stripe_account import StripeAccount
from business.businesses import Business
from business.calendar import deposits
from business.calendar.away import is_stranded
from business.calendar.tables import Appointment, ForStaff, Payment


@dataclass(frozen=True)
class LockedPayment:
    """A payment whose customer's chats and whose calendar are locked."""

    app: App
    tx: Transaction
    business: Business
    payment: Payment
    chats: Sequence[Chat]
    """Empty if the customer has been erased."""

    @property
    def chat(self) -> Chat | None:
        """Where they last wrote."""
        return max(self.chats, key=lambda chat: chat.last_inbound_at or chat.created_at, default=None)

    @property
    def translator(self) -> Translator:
        return translator_for(self.chat) if self.chat else self.for_team

    @property
    def for_team(self) -> Translator:
        return Translator(self.business.settings, self.business.settings.languages[0])

    def start(self) -> str:
        """Choose how a new payment is to be made, and return the words that say so."""
        self.payment.by_stripe = bool(StripeAccount.open(self.app, self.business))
        if not self.payment.by_stripe:
            return self.without_link()
        self.tx.enqueue(Job("settle_payment", self.payment.id))
        return self.translator.say("deposit.link_follows")

    def without_link(self) -> str:
        """Fall back on the owner's instructions or, failing those, on staff. Return the words for that."""
        payment = self.payment
        had_stripe, payment.by_stripe = payment.by_stripe, False
        if self.business.settings.deposits.instructions:
            return wording.how_to_pay(self.translator, payment)
        if self.chat and self.chat.is_test and not had_stripe:  # as in replay, which has no connections
            return self.translator.say("deposit.only_a_test")
        payment.status = "checking"
        self.ask_staff("no_way")
        return self.translator.say("deposit.staff_will_say")

    def replace(self, appointments: Sequence[Appointment]) -> "LockedPayment":
        """Give these appointments a new payment, and close this one. A worker then expires its link."""
        self.close()
        new = deposits.ask(self.tx.session, self.business, appointments, self.tx.now)
        if not appointments:  # their customer has been erased
            new.amount, new.currency = self.payment.amount, self.payment.currency
        new.lapsed_ids, self.payment.lapsed_ids = self.payment.lapsed_ids, []
        return LockedPayment(self.app, self.tx, self.business, new, self.chats)

    def close(self) -> None:
        self.payment.status, self.payment.check_at = "closed", self.tx.now
        self.release_staff()

    def lapse(self) -> None:
        gone = deposits.lapse(self.tx.session, self.business, self.payment, self.tx.now)
        self._announce(gone, "deposit.lapsed", notices.CANCELLED, self.translator.say("deposit.if_paid"))

    def receive(self) -> None:
        """Record that it is paid, and book what it is for. Money that no appointment needs goes to staff."""
        payment = self.payment
        payment.status, payment.paid_at, payment.link = "paid", self.tx.now, None
        self.release_staff()
        gone = self.book()
        if payment.unused:
            self.ask_staff("unused")
            amount = wording.amount(self.translator, payment, payment.unused)
            details = cards.joint_details(self.translator, gone) if gone else ""
            self.tell(
                self.translator.say(f"deposit.{'too_late' if gone else 'unused'}", amount=amount), details
            )

    def book(self) -> list[Appointment]:
        """Book its appointments, and send their receipt. Return those whose time has gone."""
        standing, gone = deposits.book_held(self.tx.session, self.business, self.payment, self.tx.now)
        if not standing:
            return gone
        say, first = self.translator.say, standing[0]
        preparation = cards.preparation(self.translator, first)
        if all(one.ends_at <= self.tx.now for one in standing):  # it is too late for a promise
            self.tell(wording.received(self.translator, self.payment) if self.payment.paid_at else "")
        elif first.status == "requested":
            self._ask_for_approval(standing)
            self.tell(say("receipt.requested", details=cards.joint_details(self.translator, standing)))
        elif any(map(is_stranded, standing)):  # each line says whether it needs another time
            self.tell(
                say("deposit.settled"), *(cards.appointment_line(self.translator, one) for one in standing)
            )
        else:
            self._announce(standing, "receipt.booked", notices.BOOKED, preparation)
        return gone

    def note_refund(self, amount: Decimal) -> None:
        self.payment.refunded += amount
        self.tell(wording.refunded(self.translator, self.payment, amount))

    def tell(self, *paragraphs: str) -> None:
        """It answers their own yes or their own payment, so it goes in quiet hours and after an opt-out."""
        if self.chat and any(paragraphs):
            send(self.tx, self.chat, "\n\n".join(filter(None, paragraphs)))

    def ask_staff(self, why: ForStaff, said: str = "") -> None:
        """Put it among the deposits to decide, and pass the chat to staff. `said` is what they wrote."""
        if self.payment.for_staff not in (None, why):
            self.release_staff()
        self.payment.for_staff = why
        if self.chat:
            summary = wording.for_staff(self.for_team, self.payment)
            evidence = HandoffEvidence(payment=self.payment.id, message=said)
            hand_off(self.tx, self.chat, "approval", summary=summary, evidence=evidence, quiet=False)

    def release_staff(self) -> None:
        self.payment.for_staff = None
        for chat in self.chats:
            if any("payment" in handoff.evidence for handoff in open_handoffs(self.tx.session, chat.id)):
                settle(self.tx, chat, "approval", {"payment": self.payment.id})

    def _ask_for_approval(self, requests: Sequence[Appointment]) -> None:
        if self.chat:
            line = "; ".join(cards.appointment_line(self.for_team, one) for one in requests)
            summary = self.for_team.say("summary.approval", text=line)
            evidence = HandoffEvidence(appointment=requests[0].id, detail=line)
            hand_off(self.tx, self.chat, "approval", summary=summary, evidence=evidence, quiet=False)

    def _announce(self, appointments: Sequence[Appointment], key: str, template: str, note: str) -> None:
        """As a notice where it can be, since that has a template for when WhatsApp's window has closed."""
        first, *others = appointments
        paragraphs = [
            self.translator.say(key, details=cards.joint_details(self.translator, appointments)),
            note,
        ]
        if self.chat and not notices.notify_about(
            self.tx, self.chat, first, paragraphs, template=template, note=note, others=others
        ):
            self.tell(*paragraphs)


@contextmanager
def locking(app: App, business: Business, payment_id: int) -> Iterator[LockedPayment]:
    with app.transaction() as tx:
        payment = tx.session.get_one(Payment, payment_id)
        chats = lock_bookings(tx, business, *filter(None, [payment.customer_id]))
        yield LockedPayment(app, tx, tx.session.get_one(Business, business.id), payment, chats)
