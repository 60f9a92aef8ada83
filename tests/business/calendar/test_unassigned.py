"""An appointment whose person or room is gone still keeps its time."""

import pytest

from business.calendar import booking
from tests.business.calendar.salon import Salon, refused

ANA, BRUNO, CARLA = ({"name": name} for name in ("Ana", "Bruno", "Carla"))


@pytest.mark.on_both_databases
@pytest.mark.parametrize(
    ("before", "changes"),
    [
        ([[ANA]], [[]]),
        ([[ANA]], [[BRUNO]]),
        ([[ANA]], [[], [BRUNO]]),
        ([[]], [[ANA]]),
        ([[ANA], []], [[ANA]]),
        ([[ANA, BRUNO]], [[BRUNO], []]),
    ],
)
def test_with_one_calendar_left_nobody_else_gets_the_time(app, before, changes):
    salon = Salon(app, staff=before[0])
    for staff in before[1:]:
        salon.configure(staff=staff)
    booked = salon.book("03-02 10:00")
    for staff in changes:
        salon.configure(staff=staff)
    assert {"09:30", "09:45", "10:00", "10:15", "10:30"} & set(salon.free("03-02")) == {"09:30", "10:30"}
    for by_staff in (False, True):
        with refused("taken"):
            salon.book("03-02 10:15", by_staff=by_staff)
    with refused("taken"):
        salon.hold("03-02 10:00", customer=salon.customer("Tom"))
    salon.cancel(booked, by_staff=True)
    assert salon.book("03-02 10:00")


def test_the_last_colleague_who_could_take_it_is_kept_free(app):
    salon = Salon(app, staff=[ANA, BRUNO, CARLA])
    left = salon.book("03-02 10:00", person="Ana")
    salon.configure(staff=[BRUNO, CARLA])
    salon.book("03-02 10:00", person="Bruno")
    with refused("taken"):
        salon.book("03-02 10:00")
    assert salon.move(left, "03-02 10:00", by_staff=True).people == ["Carla"]


def test_a_colleague_who_could_not_take_it_stays_bookable(app):
    hygienists = [one | {"services": ["Cleaning"]} for one in (BRUNO, CARLA)]
    salon = Salon(app, staff=[ANA, *hygienists])
    salon.book("03-02 10:00", "Whitening")
    salon.configure(staff=hygienists)
    assert [salon.book("03-02 10:00").people for _ in hygienists] == [["Bruno"], ["Carla"]]


@pytest.mark.parametrize("rooms_before", [[], ["Old chair"]])
def test_the_only_room_is_kept_for_an_appointment_that_now_needs_it(app, rooms_before):
    def needing(rooms):
        return {
            "rooms": [{"name": name} for name in rooms],
            "services": [{"name": "Cleaning", "minutes": 30, "rooms": rooms}],
        }

    salon = Salon(app, staff=[ANA, BRUNO], **needing(rooms_before))
    salon.book("03-02 10:00")
    salon.configure(**needing(["Chair"]))
    with refused("taken"):
        salon.book("03-02 10:00")
    assert salon.book("03-02 10:30").parts[0].room.name == "Chair"


def test_a_booking_begun_before_the_settings_changed_is_held_to_the_new_ones(app):
    salon = Salon(app, staff=[ANA])
    stale, visit = salon.business, salon.visit(customer=salon.customer("Tom"))
    salon.configure(staff=[])
    salon.book("03-02 10:00")
    with refused("not_working"), app.transaction() as tx:
        booking.book(tx.session, stale, visit, salon.at("03-02 10:00"), tx.now)
