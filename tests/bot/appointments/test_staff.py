import pytest

from bot.appointments.merge_customers import join_customers
from bot.appointments.staff import StaffActions
from bot.conversations.chats import Chat, lock_chat
from bot.conversations.handoffs import Handoff, hand_off
from bot.conversations.messages import Message
from business.audit import AuditEntry
from business.calendar.tables import Appointment, WaitlistEntry
from business.customers import Address, Customer
from business.errors import UserError
from tests.business.calendar.salon import Salon, refused


@pytest.mark.on_both_databases
def test_the_customer_is_told_of_each_change_in_their_language(front):
    maria = front.writer(language="pt")
    done = front.staff.create(maria, ["Cleaning"], front.at("03-02 10:00"))
    front.staff.move(done.appointment.id, front.at("03-03 15:00"))
    front.staff.cancel(done.appointment.id, message="A Ana está doente.")
    booked, moved, cancelled = front.sent(maria)
    assert done.told == "told"
    assert [message.details["template"] for message in (booked, moved, cancelled)] == [
        "appointment_booked",
        "appointment_changed",
        "appointment_cancelled",
    ]
    assert "terça-feira, 2 de março, às 10:00" in moved.text
    assert moved.details["variables"] == {"service": "Cleaning", "when": "quarta-feira, 3 de março, às 15:00"}
    assert "A Ana está doente." in cancelled.text
    assert len(front.rows(AuditEntry)) == 3


def test_a_refused_change_tells_nobody(front):
    maria = front.writer()
    booked = front.book("03-02 10:00", customer=maria)
    front.book("03-02 11:00")
    with refused("taken"):
        front.staff.move(booked.id, front.at("03-02 11:00"))
    assert front.sent(maria) == front.rows(AuditEntry) == []


def test_staff_learn_why_a_customer_could_not_be_told(front, clock):
    opted_out = front.writer()
    front.update(front.chat(opted_out).address, opted_out_at=clock())
    customers = [front.customer("No Phone"), front.customer("Rita", "212 555 0101"), opted_out]
    told = [
        front.staff.create(customer, ["Cleaning"], front.at(f"03-02 {hour}:00")).told
        for hour, customer in enumerate(customers, 14)
    ]
    assert told == ["no_address", "not_connected", "opted_out"]
    assert (front.rows(Message), len(front.rows(Chat))) == ([], 1)


def test_nobody_is_told_of_the_past_or_of_no_change_or_when_staff_say_not_to(front, app, clock):
    maria = front.writer()
    booked = front.update(front.book("03-02 10:00", customer=maria), confirmed_at=clock())
    assert front.staff.move(booked.id, booked.starts_at).appointment.confirmed_at
    StaffActions(app, front.business, None, tell=False).move(booked.id, front.at("03-02 11:00"))
    clock.now = front.at("03-02 15:00")
    assert front.staff.cancel(booked.id).told == "not_needed"
    assert front.sent(maria) == []


def test_another_person_at_the_same_time_is_news_but_keeps_the_confirmation(front, clock):
    front.configure(staff=[{"name": "Ana"}, {"name": "Bruno"}])
    maria = front.writer()
    booked = front.update(front.book("03-02 10:00", customer=maria, person="Ana"), confirmed_at=clock())
    assert front.staff.move(booked.id, booked.starts_at, person="Bruno").appointment.confirmed_at
    assert "has changed your appointment" in front.sent(maria)[0].text
    assert "Bruno" in front.sent(maria)[0].text


@pytest.mark.on_both_databases
def test_deciding_a_request_settles_its_handoff_and_no_other(front, app):
    front.configure(
        services=[{"name": "Cleaning", "minutes": 30, "access": "request", "preparation": "Don't eat."}]
    )
    maria = front.writer()
    requests = [front.book(f"03-02 {hour}:00", customer=maria) for hour in (10, 11)]
    for request in requests:
        chat_id = front.chat(maria).id
        with app.transaction() as tx:
            chat = lock_chat(tx.session, chat_id)
            hand_off(tx, chat, "approval", summary="", evidence={"appointment": request.id}, quiet=False)
    front.staff.approve(requests[0].id)
    assert [bool(handoff.resolved_at) for handoff in front.rows(Handoff)] == [True, False]
    front.staff.cancel(requests[1].id)
    assert front.chat(maria).state == "assistant"
    approved, declined = front.sent(maria)
    assert "approved" in approved.text
    assert "Don't eat." in approved.text
    assert "not booked" in declined.text


def test_another_businesss_customer_cannot_be_booked(front, app):
    stranger = Salon(app, slug="rival").customer()
    with pytest.raises(UserError, match="no such customer"):
        front.staff.create(stranger, ["Cleaning"], front.at("03-02 10:00"))


@pytest.mark.on_both_databases
def test_joining_two_records_loses_nothing(front, app):
    kept, other = front.writer("mari"), front.customer("Maria Silva", "212 555 0101")
    front.update(front.rows(Customer, id=other)[0], note="Allergic to latex")
    front.book("03-02 10:00", customer=other)
    front.hold("03-02 11:00", customer=other)
    front.wait(other, "03-03", "Whitening")
    with app.transaction() as tx:
        join_customers(tx, front.business, kept, other)
    assert [(one.id, one.name, one.note) for one in front.rows(Customer)] == [
        (kept, "Maria Silva", "Allergic to latex")
    ]
    rows = [*front.rows(Address), *front.rows(Appointment), *front.rows(WaitlistEntry)]
    assert [row.customer_id for row in rows] == [kept] * 4
