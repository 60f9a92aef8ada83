from datetime import date, time, timedelta
from decimal import Decimal

import pytest

from business.calendar import blocks, booking
from business.calendar.search import nearest_times
from business.calendar.tables import Appointment
from business.when import When
from tests.business.calendar.salon import Salon, refused

ANA = [{"name": "Ana"}]
EVERY_DAY = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")


def cleaning(**changes):
    return {"name": "Cleaning", "minutes": 30} | changes


def people(appointment):
    return [part.person.name for part in appointment.parts]


@pytest.mark.on_both_databases
def test_a_booking_must_lie_inside_the_opening_hours(app):
    salon = Salon(app, closed_days=["2027-03-03"])
    for when in ("03-07 03:10", "03-02 08:45", "03-02 11:45", "03-02 17:45", "03-03 10:00"):
        with refused("closed"):
            salon.book(when)
    booked = salon.book("03-02 17:30")
    assert (booked.status, booked.ends_at, booked.parts[0].price) == ("booked", salon.at("03-02 18:00"), 90)
    assert salon.free("03-03") == []


@pytest.mark.on_both_databases
def test_notice_horizon_and_step_bind_customers_but_not_staff(app):
    salon = Salon(app, booking={"horizon_days": 7})
    assert salon.free("03-01")[0] == "10:00"
    assert salon.free("03-08")
    assert not salon.free("03-09")
    for when, code in [("03-01 09:45", "too_soon"), ("03-09 09:00", "too_far"), ("03-02 10:05", "off_step")]:
        with refused(code):
            salon.book(when)
        assert salon.book(when, by_staff=True).source == "staff"
    with refused("too_far"):
        salon.book(salon.at("03-02 10:00").replace(year=9999))


def test_only_staff_can_write_down_a_visit_that_began_earlier_today(app, clock):
    salon = Salon(app)
    clock.advance(minutes=10)
    with refused("past"):
        salon.book("03-01 09:00")
    with refused("past"):
        salon.book("02-26 09:00", by_staff=True)
    assert salon.book("03-01 09:00", by_staff=True).status == "booked"


def test_staff_have_their_own_hours_breaks_time_off_and_skills(app):
    ana = {"name": "Ana", "hours": {"tue": "08:00-11:00", "wed": "09:00-18:00"}, "breaks": "09:30-10:15"}
    salon = Salon(app, staff=[ana | {"time_off": "2027-03-03"}, {"name": "Bruno", "services": "Cleaning"}])
    assert salon.free("03-02", person="Ana") == ["09:00", "10:15", "10:30"]
    for when in ("03-02 09:45", "03-02 14:00", "03-03 14:00", "03-04 14:00"):
        with refused("not_working"):
            salon.book(when, person="Ana")
    with refused("not_offered"):
        salon.book("03-02 14:00", "Whitening", person="Bruno")
    with refused("unknown_person"):
        salon.book("03-02 14:00", person="Zed")
    with refused("unknown_service"):
        salon.book("03-02 14:00", "Massage")


@pytest.mark.on_both_databases
def test_anyone_picks_a_free_person_and_spreads_the_work(app):
    salon = Salon(app)
    assert people(salon.book("03-02 09:00")) == ["Ana"]
    assert people(salon.book("03-02 10:00")) == ["Bruno"]
    assert people(salon.book("03-02 10:15")) == ["Ana"]
    with refused("taken"):
        salon.book("03-02 10:15")


def test_buffers_keep_bookings_apart_but_may_fall_outside_the_hours(app):
    salon = Salon(app, staff=ANA, services=[cleaning(buffer_before=15, buffer_after=30)])
    salon.book("03-02 10:15")
    assert salon.free("03-02")[:3] == ["09:00", "11:30", "13:00"]
    assert salon.free("03-02")[-1] == "17:30"
    with refused("taken"):
        salon.book("03-02 11:15", by_staff=True)


def test_a_service_needs_one_of_its_rooms(app):
    salon = Salon(
        app,
        staff=[{"name": name} for name in ("Ana", "Bruno", "Carla")],
        rooms=[{"name": "Chair 1"}, {"name": "Chair 2"}, {"name": "Office"}],
        services=[cleaning(rooms=["Chair 1", "Chair 2"]), {"name": "Advice", "minutes": 30}],
    )
    assert [salon.book("03-02 10:00").parts[0].room.name for _ in range(2)] == ["Chair 1", "Chair 2"]
    assert "10:00" not in salon.free("03-02")
    with refused("taken"):
        salon.book("03-02 10:00")
    assert salon.book("03-02 10:00", "Advice").parts[0].room is None


def test_several_services_run_back_to_back_with_one_person_where_possible(app):
    salon = Salon(app, staff=[{"name": "Bruno", "services": "Cleaning"}, {"name": "Ana"}])
    visit = salon.book("03-02 10:00", "Cleaning", "Whitening")
    assert (visit.title, people(visit)) == ("Cleaning + Whitening", ["Ana", "Ana"])
    assert (visit.parts[1].starts_at, visit.ends_at) == (salon.at("03-02 10:30"), salon.at("03-02 11:30"))
    assert people(salon.book("03-02 14:00", "Cleaning", "Whitening", person="Bruno")) == ["Bruno", "Ana"]
    with refused("closed"):
        salon.book("03-03 11:00", "Cleaning", "Whitening")


def test_a_customer_cannot_be_in_two_chairs_but_can_book_for_someone_else(app):
    salon = Salon(app, booking={"max_open": 2})
    maria = salon.customer()
    first = salon.book("03-02 10:00", customer=maria)
    with refused("already_yours"):
        salon.book("03-02 10:15", customer=maria)
    assert salon.book("03-02 10:00", customer=maria, for_name="my son").for_name == "my son"
    with refused("too_many"):
        salon.book("03-03 10:00", customer=maria)
    assert salon.move(first, "03-03 10:00").id == first.id
    salon.book("03-04 10:00", customer=maria, by_staff=True)


@pytest.mark.on_both_databases
def test_a_service_is_open_by_request_or_for_staff_only(app, clock):
    salon = Salon(
        app, staff=ANA, services=[cleaning(access="request"), cleaning(name="Surgery", access="staff")]
    )
    first, second = salon.book("03-02 10:00"), salon.book("03-02 11:00")
    assert first.status == "requested"
    assert "10:00" not in salon.free("03-02")
    assert salon.do(booking.approve, first.id, clock()).status == "booked"
    assert salon.cancel(second, by_staff=True).status == "declined"
    with refused("not_active"):
        salon.do(booking.approve, second.id, clock())
    with refused("staff_only"):
        salon.book("03-02 11:00", "Surgery")
    assert salon.book("03-02 11:00", "Surgery", by_staff=True).status == "booked"


@pytest.mark.on_both_databases
def test_a_services_questions_must_be_answered(app):
    salon = Salon(app, services=[cleaning(questions="Date of birth")])
    with refused("unanswered"):
        salon.book("03-02 10:00", answers={"Date of birth": " "})
    booked = salon.book("03-02 10:00", answers={"Date of birth": "1 May 1990"})
    assert salon.move(booked, "03-03 10:00").answers == {"Date of birth": "1 May 1990"}


def test_past_the_cut_off_only_staff_can_move_or_cancel(app, clock):
    salon = Salon(app, booking={"cancel_cutoff_hours": 24})
    booked = salon.book("03-02 10:00")
    clock.advance(minutes=61)
    with refused("cutoff"):
        salon.cancel(booked)
    with refused("cutoff"):
        salon.move(booked, "03-05 10:00")
    assert salon.cancel(booked, by_staff=True).status == "cancelled"
    with refused("not_active"):
        salon.cancel(booked, by_staff=True)


def test_with_no_cut_off_a_customer_who_is_late_can_still_move(app, clock):
    salon = Salon(app)
    booked = salon.book("03-01 10:00")
    clock.advance(minutes=70)
    assert salon.move(booked, "03-02 10:00").status == "booked"


@pytest.mark.on_both_databases
def test_a_hold_keeps_a_time_for_a_while_and_a_late_yes_books_it_if_free(app, clock):
    salon = Salon(app, staff=ANA)
    maria, john = salon.customer(), salon.customer("John")
    salon.hold("03-02 09:00", customer=maria)
    salon.hold("03-02 10:00", customer=maria)
    salon.hold("03-02 11:00", customer=john)
    assert {"09:00", "10:00"} & set(salon.free("03-02")) == {"09:00"}
    assert "10:00" in salon.free("03-02", customer=maria)
    with refused("taken"):
        salon.book("03-02 10:00")
    clock.advance(minutes=10)
    salon.book("03-02 11:00")
    with refused("taken"):
        salon.book("03-02 11:00", customer=john)
    assert salon.book("03-02 10:00", customer=maria).status == "booked"


@pytest.mark.on_both_databases
def test_a_failed_move_keeps_the_old_time_and_a_good_one_frees_it(app):
    salon = Salon(app, staff=ANA)
    booked = salon.book("03-02 10:00")
    salon.book("03-02 11:00")
    with refused("taken"):
        salon.move(booked, "03-02 11:00")
    assert salon.rows(Appointment)[0].starts_at == salon.at("03-02 10:00")
    assert "10:00" not in salon.free("03-02")
    salon.hold("03-02 10:15", customer=booked.customer_id, replaces=booked.id)
    salon.configure(services=[cleaning(price="120")])
    assert salon.move(booked, "03-02 10:15").parts[0].price == Decimal(90)
    assert salon.free("03-02")[:5] == ["09:00", "09:15", "09:30", "09:45", "11:30"]


@pytest.mark.on_both_databases
def test_another_customers_or_businesss_appointment_is_as_good_as_missing(app, clock):
    salon, rival = Salon(app), Salon(app, slug="rival")
    booked, stranger = salon.book("03-02 10:00"), salon.customer("Eve")
    with refused("not_found"):
        salon.do(booking.cancel_all, [booked.id], clock(), customer_id=stranger)
    with refused("not_found"):
        salon.book("03-03 10:00", customer=stranger, replaces=booked.id)
    with refused("not_found"):
        rival.cancel(booked, by_staff=True)
    with refused("not_found"):
        salon.do(booking.cancel_all, [2**70], clock(), customer_id=stranger)
    assert people(rival.book("03-02 10:00")) == ["Ana"]


@pytest.mark.on_both_databases
def test_a_block_stops_new_bookings_and_names_those_that_it_lies_over(app):
    salon = Salon(app)
    with_ana, with_bruno = salon.book("03-02 10:00"), salon.book("03-02 10:00")
    salon.book("03-02 09:00", person="Ana")
    block = salon.block("03-02 09:30", "03-02 18:00", "Ana")
    everyone = salon.block("03-02 10:15", "03-02 17:00")
    with app.read() as session:
        assert [one.id for one in blocks.appointments_under(session, block)] == [with_ana.id]
        assert {one.id for one in blocks.appointments_under(session, everyone)} == {
            with_ana.id,
            with_bruno.id,
        }
    assert salon.free("03-02", person="Ana") == []
    salon.do(blocks.unblock_time, block.id)
    assert salon.free("03-02", person="Ana") == ["09:30", "17:00", "17:15", "17:30"]
    with refused("backwards"):
        salon.block("03-02 18:00", "03-02 17:00")


@pytest.mark.on_both_databases
def test_a_no_show_can_be_marked_only_once_it_has_begun(app, clock):
    salon = Salon(app, staff=ANA)
    booked = salon.book("03-01 10:00", "Whitening")
    with refused("not_started"):
        salon.do(booking.mark_no_show, booked.id, clock())
    clock.advance(minutes=75)
    assert salon.do(booking.mark_no_show, booked.id, clock()).status == "no_show"
    assert salon.free("03-01", by_staff=True)[0] == "10:15"


def test_the_nearest_times_are_on_the_day_if_it_has_room_and_else_on_the_next(app, clock):
    salon = Salon(app, staff=ANA)
    salon.book("03-02 15:00", "Whitening")

    def nearest(day):
        starts = salon.do(nearest_times, salon.visit(), When(day, at=time(15, 15)), clock(), count=2)
        return [f"{start:%m-%d %H:%M}" for start in starts]

    assert nearest(date(2027, 3, 2)) == ["03-02 14:30", "03-02 16:00"]
    assert nearest(date(2027, 3, 7)) == ["03-08 15:00", "03-08 15:15"]
    assert nearest(date(2031, 3, 7))[0].startswith("05-")


@pytest.mark.on_both_databases
def test_hours_follow_the_wall_clock_and_lengths_do_not_when_the_clocks_change(app):
    hours = {"sun": "01:00-04:00", "mon": "09:00-10:00", "fri": "09:00-10:00"}
    salon = Salon(app, staff=ANA, hours=hours, booking={"horizon_days": 365, "step_minutes": 60})
    assert [salon.book(f"{day} 09:00").starts_at.hour for day in ("03-12", "03-15")] == [14, 13]
    assert salon.free("03-14", "Whitening") == ["01:00", "03:00"]
    assert salon.book("03-14 01:00", "Whitening").ends_at == salon.at("03-14 03:00").astimezone()

    assert salon.free("11-07", "Whitening") == ["01:00", "01:00", "02:00", "03:00"]
    first, second = (salon.book(start, "Whitening") for start in salon.starts("11-07", salon.visit())[:2])
    assert second.starts_at - first.starts_at == timedelta(hours=1)


def test_a_visit_may_run_past_midnight_where_the_business_stays_open(app):
    salon = Salon(
        app, staff=ANA, hours=dict.fromkeys(EVERY_DAY, "00:00-24:00"), services=[cleaning(minutes=20 * 60)]
    )
    assert salon.free("03-02", "Cleaning", "Cleaning")[-1] == "23:45"
    assert salon.book("03-02 23:45", "Cleaning", "Cleaning").ends_at == salon.at("03-04 15:45")
    assert salon.free("03-04")[0] == "15:45"
