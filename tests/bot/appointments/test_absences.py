import json
import random
from contextlib import suppress

import pytest

from bot.admin.privacy import erase_customer, export_customer
from bot.appointments.absences.offers import carry_out_absence
from bot.appointments.absences.outcomes import accept_offer, watch_absences
from bot.appointments.absences.plan import AbsencePlan, Wish, plan_absence
from bot.appointments.absences.progress import SETTLED, standings
from bot.appointments.absences.tables import Rebooking, open_rebookings
from bot.conversations.messages import Message
from business.calendar.tables import Absence, Appointment, Block
from business.errors import UserError
from tests.business.calendar.salon import refused

TEAM = [{"name": "Ana"}, {"name": "Bruno", "services": ["Cleaning"]}]


@pytest.fixture(autouse=True)
def team(front):
    front.configure(staff=TEAM)


def with_ana(front, when, *services, customer=None):
    return front.book(when, *services, person="Ana", customer=customer or front.writer())


def plan(front, start="03-02 00:00", end="03-03 00:00", person="Ana", **options):
    with front.app.read() as session:
        return plan_absence(
            front.app, session, front.business, person, front.at(start), front.at(end), **options
        )


def carry_out(front, planned):
    stored = AbsencePlan.model_validate(json.loads(json.dumps(planned.model_dump(mode="json"))))
    with front.app.transaction() as tx:
        return carry_out_absence(front.app, tx, front.business, stored, None)


def slots(front, planned):
    zone = front.business.settings.zone
    return [
        one.slot and f"{one.slot.start.astimezone(zone):%m-%d %H:%M} {'+'.join(one.slot.people)}"
        for one in planned.offers
    ]


def states(front, absence):
    with front.app.read() as session:
        return [one.state for one in standings(session, session.get(Absence, absence.id))]


def accept_all(front, order=list):
    for row in order(front.rows(Rebooking)):
        with front.app.transaction() as tx:
            accept_offer(tx, front.business, tx.session.get(Rebooking, row.id))


@pytest.mark.on_both_databases
def test_a_plan_changes_nothing_and_carrying_it_out_sends_its_preview(front):
    cleaning, whitening = with_ana(front, "03-02 10:00"), with_ana(front, "03-02 14:00", "Whitening")
    planned = plan(front)
    assert slots(front, planned) == ["03-02 10:00 bruno", "03-03 14:00 ana"]
    assert not front.rows(Block) and not front.rows(Message)

    absence = carry_out(front, planned)
    assert carry_out(front, planned).id == absence.id
    assert [message.text for message in front.rows(Message)] == [one.message for one in planned.offers]
    assert [one.starts_at for one in front.rows(Appointment)] == [cleaning.starts_at, whitening.starts_at]
    assert front.free("03-02", person="Ana") == []
    assert "10:00" not in front.free("03-02") and "14:30" not in front.free("03-03", person="Ana")
    assert states(front, absence) == ["waiting", "waiting"]
    accept_all(front)
    watch_absences(front.app, front.business)
    assert states(front, absence) == ["accepted", "accepted"]


def test_offers_do_not_collide_and_a_move_takes_nobodys_own_time(front):
    front.book("03-02 10:00", person="Bruno")
    for when in ("03-02 10:00", "03-02 10:30"):
        with_ana(front, when)
    for when in ("03-02 14:00", "03-03 14:00"):
        with_ana(front, when, "Whitening")
    planned = plan(front, end="03-04 00:00")
    assert slots(front, planned) == [
        "03-02 09:30 bruno",
        "03-02 10:30 bruno",
        "03-04 14:00 ana",
        "03-04 15:00 ana",
    ]
    absence = carry_out(front, planned)
    accept_all(front)
    assert states(front, absence) == ["accepted"] * 4


def test_one_customer_is_not_offered_two_places_at_once(front):
    front.configure(staff=[{"name": "Ana"}, {"name": "Bruno", "time_off": ["2027-03-02..2027-03-03"]}])
    customer = front.writer()
    for when in ("03-02 10:00", "03-03 10:00"):
        with_ana(front, when, customer=customer)
    planned = plan(front, end="03-04 00:00")
    assert slots(front, planned) == ["03-04 10:00 ana", "03-04 10:30 ana"]


def test_rooms_and_buffers_bind_offers_and_other_parts_keep_their_person(front):
    front.configure(
        rooms=[{"name": "Chair"}],
        services=[
            {"name": "Cleaning", "minutes": 30},
            {"name": "Whitening", "minutes": 60, "rooms": ["Chair"], "buffer_after": 15},
            {"name": "Polish", "minutes": 30},
        ],
        staff=[
            {"name": "Ana", "services": ["Cleaning", "Whitening"]},
            {"name": "Bruno", "services": ["Cleaning", "Polish"]},
            {"name": "Carla", "services": ["Whitening", "Polish"], "time_off": ["2027-03-03"]},
        ],
    )
    visit = with_ana(front, "03-02 09:00", "Polish", "Whitening")
    polisher = visit.parts[0].person.key
    with_ana(front, "03-03 09:30", "Whitening")
    front.book("03-04 09:00", "Whitening", person="Carla")
    front.configure(closed_days=["2027-03-05"])
    planned = plan(front, end="03-04 00:00")
    assert slots(front, planned) == [f"03-02 09:00 {polisher}+carla", "03-04 10:15 ana"]
    absence = carry_out(front, planned)
    accept_all(front)
    assert states(front, absence) == ["accepted"] * 2


@pytest.mark.parametrize("seed", range(3))
def test_on_a_crowded_calendar_every_offer_can_be_accepted_in_any_order(front, seed):
    chance = random.Random(seed)
    front.configure(
        rooms=[{"name": "One"}, {"name": "Two"}],
        services=[
            {"name": "Cleaning", "minutes": 30, "buffer_before": 5},
            {"name": "Whitening", "minutes": 60, "rooms": ["One", "Two"], "buffer_after": 15},
        ],
        staff=[*TEAM, {"name": "Carla"}, {"name": "Dora", "hours": {"wed": ["09:00-12:00"]}}],
    )
    customers = [front.writer() for _ in range(8)]
    for _ in range(40):
        when = f"03-0{chance.choice('223')} {chance.choice([9, 10, 11, 13, 14]):02}:{chance.choice('03')}0"
        services = chance.sample(["Cleaning", "Whitening"], chance.choice([1, 1, 2]))
        with suppress(UserError):
            person = chance.choice(["Ana", "Ana", "Bruno", "Carla"])
            front.book(when, *services, person=person, customer=chance.choice(customers))
    absence = carry_out(front, plan(front))
    accept_all(front, lambda rows: chance.sample(rows, len(rows)))
    assert set(states(front, absence)) == {"accepted"}


def test_staff_overrule_offers_and_are_told_why_a_time_will_not_do(front):
    first, second, third = (with_ana(front, f"03-02 {hour}:00") for hour in (10, 11, 14))
    wish = Wish(front.at("03-04 09:00"), "Ana")
    planned = plan(front, decisions={first.id: wish, second.id: "leave_out", third.id: "ask"})
    assert slots(front, planned) == ["03-04 09:00 ana", None, None]
    with pytest.raises(UserError, match="That time is taken"):
        plan(front, decisions={first.id: wish, second.id: wish})
    assert states(front, carry_out(front, planned)) == ["waiting", "left_out", "waiting"]
    assert not front.sent(second.customer_id)
    assert [one.appointment_id for one in plan(front).offers] == [second.id]


def test_a_plan_whose_time_has_gone_is_refused_whole(front):
    with_ana(front, "03-02 10:00")
    planned = plan(front)
    front.book("03-02 10:00", person="Bruno")
    with front.app.transaction() as tx, pytest.raises(UserError, match="taken"):
        carry_out_absence(front.app, tx, front.business, planned, None)
    assert not front.rows(Block) and not front.rows(Message)


def test_what_changed_since_the_plan_is_skipped_or_shown_as_untold(front):
    gone = with_ana(front, "03-02 10:00")
    planned = plan(front)
    front.cancel(gone)
    with_ana(front, "03-02 15:00")
    assert states(front, carry_out(front, planned)) == ["untold"]
    assert not front.rows(Message)


def test_bad_spans_and_people_are_refused_and_the_morning_that_is_over_is_left_alone(front):
    with_ana(front, "03-01 10:00")
    with_ana(front, "03-01 15:00")
    front.app.clock.now = front.at("03-01 12:00")
    assert slots(front, plan(front, "03-01 00:00", "03-02 00:00")) == ["03-01 15:00 bruno"]
    with refused("unknown_person"):
        plan(front, person="Zoe")
    with refused("backwards"):
        plan(front, "03-03 00:00", "03-02 00:00")
    with refused("past"):
        plan(front, "03-01 09:00", "03-01 11:00")


def test_those_who_cannot_be_reached_are_listed_and_their_time_is_kept(front):
    with_ana(front, "03-02 10:00", customer=front.customer("No Phone"))
    bounced = with_ana(front, "03-02 11:00")
    planned = plan(front)
    assert [one.unreachable for one in planned.offers] == ["no_address", None]
    absence = carry_out(front, planned)
    front.update(front.sent(bounced.customer_id)[0], status="failed")
    assert states(front, absence) == ["unreachable", "unreachable"]
    assert "10:00" not in front.free("03-02")


@pytest.mark.on_both_databases
def test_no_reminder_goes_for_an_appointment_with_the_absent_person(front):
    queued, later = with_ana(front, "03-02 10:00"), with_ana(front, "03-02 15:00")
    other = front.book("03-02 16:00", person="Bruno", customer=front.writer())
    front.sweep("03-01 10:00")
    carry_out(front, plan(front, decisions={queued.id: "leave_out", later.id: "leave_out"}))
    front.sweep("03-01 17:00")
    front.deliver(queued.customer_id)
    assert [one.status for one in front.sent(queued.customer_id)] == ["failed"]
    assert not front.sent(later.customer_id) and front.sent(other.customer_id, "reminder")


def test_unblocking_frees_the_offers_and_tells_only_those_who_had_heard(front):
    heard, unsent = with_ana(front, "03-02 10:00"), with_ana(front, "03-02 11:00")
    absence = carry_out(front, plan(front))
    front.update(front.sent(heard.customer_id)[0], status="delivered")
    front.staff.unblock(absence.block_id)
    for _ in range(2):
        watch_absences(front.app, front.business)
    front.deliver(unsent.customer_id)
    assert ["after all" in one.text for one in front.sent(heard.customer_id)] == [False, True]
    assert [one.status for one in front.sent(unsent.customer_id)] == ["failed"]
    assert states(front, absence) == ["stands", "stands"]
    assert "10:00" in front.free("03-02", person="Bruno")


def test_a_held_message_is_stopped_once_its_offer_has_passed(front):
    booked = with_ana(front, "03-02 10:00")
    absence = carry_out(front, plan(front))
    front.update(front.sent(booked.customer_id)[0], status="held")
    front.sweep()
    assert front.sent(booked.customer_id)[0].status == "held"
    front.app.clock.now = front.at("03-02 10:01")
    front.sweep()
    assert front.sent(booked.customer_id)[0].status == "failed"
    assert states(front, absence) == ["unreachable"]


def test_an_offer_that_is_never_answered_is_not_put_to_them_for_ever(front, app):
    customer_id = with_ana(front, "03-02 10:00").customer_id
    absence = carry_out(front, plan(front))
    for when, still_open in (("03-09 09:00", 1), ("03-09 11:00", 0)):
        app.clock.now = front.at(when)
        watch_absences(app, front.business)
        with app.read() as session:
            assert len(open_rebookings(session, customer_id)) == still_open
    assert len(front.sent(customer_id)) == 1 and states(front, absence)[0] not in SETTLED


def test_offers_are_exported_and_erased_with_the_customer(front):
    booked = with_ana(front, "03-02 10:00")
    carry_out(front, plan(front))
    with front.app.read() as session:
        assert json.loads(export_customer(session, booked.customer_id))["rebookings"]
    erase_customer(front.app, front.business, booked.customer_id)
    assert not front.rows(Rebooking) and "10:00" in front.free("03-02")
