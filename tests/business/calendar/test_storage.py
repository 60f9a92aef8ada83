import pytest
from sqlalchemy import update
from sqlalchemy.exc import IntegrityError

from business.businesses import CatalogEntry
from business.calendar.tables import Appointment, Occupancy
from tests.business.calendar.salon import Salon, refused

pytestmark = pytest.mark.on_both_databases


def test_the_database_refuses_an_overlap_when_the_code_is_bypassed(app):
    salon = Salon(app)
    salon.book("03-02 10:00", person="Ana")
    salon.book("03-02 10:00", person="Bruno")
    ana, bruno = salon.rows(Occupancy)

    def insert(start, end):
        with app.transaction() as tx:
            minutes = {"start_minute": ana.start_minute + start, "end_minute": ana.start_minute + end}
            tx.session.add(Occupancy(business_id=ana.business_id, resource_id=ana.resource_id, **minutes))

    for start, end in [(0, 30), (-10, 1), (29, 40), (10, 11), (-10, 40)]:
        with pytest.raises(IntegrityError, match="no_overlaps"):
            insert(start, end)
    with pytest.raises(IntegrityError, match="no_overlaps"), app.transaction() as tx:
        tx.session.execute(update(Occupancy).filter_by(id=bruno.id).values(resource_id=ana.resource_id))
    insert(-10, 0)
    insert(30, 40)
    assert len(salon.rows(Occupancy)) == 4


def test_a_person_with_an_id_keeps_their_calendar_through_a_change_of_name(app):
    salon = Salon(app, staff=[{"name": "Ana"}])
    salon.book("03-02 10:00")
    salon.configure(staff=[{"name": "Ana", "id": "a1"}])
    salon.configure(staff=[{"name": "Ana Souza", "id": "a1"}])
    assert salon.rows(Appointment)[0].parts[0].person.name == "Ana Souza"
    with refused("taken"):
        salon.book("03-02 10:00")


def test_what_is_removed_is_archived_and_can_come_back(app):
    salon = Salon(app)
    booked = salon.book("03-02 10:00", "Whitening")
    before = salon.business.settings
    salon.configure(staff=[{"name": "Bruno"}], services=[{"name": "Cleaning", "minutes": 30}])
    assert {entry.name for entry in salon.rows(CatalogEntry, archived=True)} == {"Ana", "Whitening"}
    assert salon.rows(Appointment)[0].title == "Whitening"
    with refused("unknown_service"):
        salon.move(booked, "03-03 10:00")
    salon.configure(staff=before.staff, services=before.services)
    assert not salon.rows(CatalogEntry, archived=True)
    assert "10:00" not in salon.free("03-02", "Whitening")


@pytest.mark.parametrize("long_ago", [[], [{"name": "Carla"}]])
def test_the_businesss_own_calendar_passes_to_the_first_person_named(app, long_ago):
    salon = Salon(app, staff=long_ago)
    salon.configure(staff=[])
    salon.book("03-02 10:00")
    with refused("taken"):
        salon.book("03-02 10:00")
    salon.configure(staff=[{"name": "Ana"}, {"name": "Bruno"}])
    assert salon.book("03-02 10:00").parts[0].person.name == "Bruno"


@pytest.mark.parametrize("team", [["Ana", "Bruno"], ["Bruno", "Ana"]])
def test_a_business_named_after_its_owner_passes_its_calendar_to_her(app, team):
    salon = Salon(app, name="Ana", staff=[])
    salon.book("03-02 10:00")
    salon.configure(staff=[{"name": name} for name in team])
    assert salon.book("03-02 10:00").parts[0].person.name == "Bruno"
