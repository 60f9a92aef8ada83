import pytest
from sqlalchemy import delete

from bot.admin.importer import run
from bot.admin.importer.choices import Choices
from bot.admin.importer.stored import ImportedAppointment, ImportedName
from bot.admin.setup.edit_settings import store_settings, values_of
from business.businesses import lock_business
from business.calendar.tables import Appointment
from business.customers import Customer
from tests.bot.admin.importer.test_importing import load, outcomes, problems, told
from tests.support import NEW_YORK

HEADER = "Name,Phone,Date,Time,Service,Staff,Status,Notes\n"
MARIA = "Maria Silva,2125550101,2027-03-16,10:00,Cleaning,Ana,Booked,\n"
TOM = "Tom Hill,2125550102,2027-03-16,11:00,Cleaning,Ana,Booked,\n"


def calendar(front):
    return [
        f"{one.starts_at.astimezone(NEW_YORK):%m-%d %H:%M} {one.title} {one.people[0]} {one.status}"
        for one in front.rows(Appointment)
    ]


@pytest.mark.parametrize(
    ("database", "old", "new", "result"),
    [
        ("sqlite", "10:00", "14:00", "03-16 14:00 Cleaning Ana booked"),
        ("sqlite", "03-16", "04-20", "04-20 10:00 Cleaning Ana booked"),
        ("sqlite", "Booked", "Cancelled", "03-16 10:00 Cleaning Ana cancelled"),
        ("sqlite", "Ana", "Bruno", "03-16 10:00 Cleaning Bruno booked"),
        ("sqlite", "Cleaning", "Whitening", "03-16 10:00 Whitening Ana booked"),
        ("postgresql", "Booked", "Cancelled", "03-16 10:00 Cleaning Ana cancelled"),
        ("postgresql", "Cleaning", "Whitening", "03-16 10:00 Whitening Ana booked"),
    ],
)
def test_a_changed_row_changes_its_appointment_and_can_change_it_back(front, old, new, result):
    load(front, HEADER + MARIA + TOM)
    before, changed = calendar(front), HEADER + MARIA.replace(old, new) + TOM
    preview = load(front, changed, run.preview)
    assert (outcomes(preview), calendar(front)) == (["changed", "known"], before)
    assert "was: 2027-03-16 10:00-10:30, Cleaning, Ana, booked" in told(preview.lines[0])
    load(front, changed)
    assert calendar(front) == [result, before[1]]
    assert ("10:00" in front.free("03-16", person="Ana")) == (new != "Whitening")
    assert outcomes(load(front, changed)) == ["known", "known"]
    load(front, HEADER + MARIA + TOM)
    assert (calendar(front), "10:00" in front.free("03-16", person="Ana")) == (before, False)


@pytest.mark.on_both_databases
def test_two_may_swap_times_and_a_move_that_fails_keeps_its_own(front):
    load(front, HEADER + MARIA + TOM)
    load(front, HEADER + MARIA.replace("10:00", "11:00") + TOM.replace("11:00", "10:00"))
    assert [one[6:11] for one in calendar(front)] == ["11:00", "10:00"]
    front.book("03-16 15:00", person="Ana")
    report = load(front, HEADER + MARIA.replace("10:00", "15:00") + TOM)
    assert problems(report) == [(2, "taken"), (3, "taken")]
    assert [one[6:11] for one in calendar(front)] == ["11:00", "10:00", "15:00"]


def test_a_file_of_other_days_asks_whether_a_visit_has_moved(front):
    load(front, HEADER + MARIA)
    april = HEADER + MARIA.replace("03-16", "04-20")
    assert problems(load(front, april)) == [(2, "moved_or_new")]
    assert outcomes(load(front, april, run.preview, rows={"update": ["2"]})) == ["changed"]
    load(front, april, rows={"add": ["all"]})
    assert [one[:5] for one in calendar(front)] == ["03-16", "04-20"]
    assert outcomes(load(front, april)) == ["known"]


@pytest.mark.parametrize(
    ("old", "new"), [("Cleaning", "Whitening"), ("Booked", "Cancelled"), ("Ana", "Bruno")]
)
@pytest.mark.parametrize("when", ["03-16,14:00", "04-20,10:00"])
def test_a_row_that_differs_in_more_than_its_time_is_asked_about(front, old, new, when):
    load(front, HEADER + MARIA + TOM)
    changed = MARIA.replace("03-16,10:00", when).replace(old, new)
    assert problems(load(front, HEADER + changed + TOM)) == [(2, "moved_or_new")]


def test_an_id_from_the_other_system_settles_it(front):
    header = "Appointment ID," + HEADER
    load(front, header + "7," + MARIA)
    load(front, header + "7," + MARIA.replace("03-16", "04-20").replace("Cleaning", "Whitening"))
    load(front, header + "8," + MARIA.replace("03-16", "05-18").replace("Cleaning", "Whitening"))
    assert [one[:5] for one in calendar(front)] == ["04-20", "05-18"]
    assert problems(load(front, header + "7," + TOM)) == [(2, "reference")]


def test_what_was_changed_here_is_overwritten_only_when_the_owner_says_so(front):
    load(front, HEADER + MARIA)
    front.move(front.rows(Appointment)[0], "03-18 09:00")
    assert "stays as it is: 2027-03-18 09:00" in told(load(front, HEADER + MARIA).lines[0])
    later = HEADER + MARIA.replace("10:00", "14:00")
    assert problems(load(front, later)) == [(2, "conflict")]
    assert calendar(front) == ["03-18 09:00 Cleaning Ana booked"]
    load(front, later, rows={"update": ["2"]})
    assert calendar(front) == ["03-16 14:00 Cleaning Ana booked"]


def test_a_cancellation_during_an_import_is_not_overwritten(front, monkeypatch):
    def plan_then_cancel(*arguments):
        lines = plan(*arguments)
        monkeypatch.undo()
        front.cancel(front.rows(Appointment)[0])
        return lines

    load(front, HEADER + MARIA)
    plan = run.plan_lines
    monkeypatch.setattr(run, "plan_lines", plan_then_cancel)
    assert problems(load(front, HEADER + MARIA.replace("10:00", "14:00"))) == [(2, "conflict")]
    assert calendar(front) == ["03-16 10:00 Cleaning Ana cancelled"]


def test_a_new_note_is_added_once_and_the_old_one_stays(front):
    for note, outcome in (("Not allergic", "new"), ("allergic", "changed"), ("allergic", "known")):
        text = f"{HEADER}{MARIA.strip()}{note}\nTom Hill,2125550102,,,,,,{note}"
        assert outcomes(load(front, text)) == [outcome] * 2
    assert front.rows(Appointment)[0].note == front.rows(Customer)[1].note == "Not allergic\nallergic"


def test_a_time_that_was_cancelled_and_booked_again_is_two_rows_and_a_repeat_is_one(front):
    text = HEADER + MARIA.replace("Booked", "Cancelled") + MARIA + MARIA.strip() + "Bring forms"
    report = load(front, text)
    assert (outcomes(report), "repeats the appointment in row 3" in told(report.lines[2])) == (
        ["new", "new", "known"],
        True,
    )
    assert [one.note for one in front.rows(Appointment)] == ["", "Bring forms"]
    assert set(outcomes(load(front, text))) == {"known"}


def test_what_an_older_version_imported_is_known(front):
    text = HEADER + MARIA + "Tom Hill,,2027-03-16,11:00,Cleaning,Ana,Booked,\n"
    load(front, text)
    with front.app.transaction() as tx:
        for table in (ImportedAppointment, ImportedName):
            tx.session.execute(delete(table))
    front.cancel(front.rows(Appointment)[0])
    assert outcomes(load(front, text.replace("11:00", "12:00"))) == ["known", "changed"]
    assert calendar(front) == ["03-16 10:00 Cleaning Ana cancelled", "03-16 12:00 Cleaning Ana booked"]


@pytest.mark.parametrize(
    "away",
    [{"time_off": ["2027-03-16"]}, {"hours": {"mon": ["09:00-17:00"]}}, {"breaks": ["10:00-11:00"]}, {}],
)
def test_a_blank_staff_cell_goes_to_someone_who_is_at_work(front, away):
    front.configure(staff=[{"name": "Ana"} | away, {"name": "Bruno"}])
    if not away:
        front.staff.block(front.at("03-16 09:00"), front.at("03-16 12:00"), person="Ana")
    report = load(front, HEADER + (MARIA + TOM.replace("11:00", "10:00")).replace(",Ana", ","))
    assert "is given to Bruno" in told(report.lines[0])
    assert problems(report) == [(3, "nobody_free")]
    assert "Ana is away" in told(load(front, HEADER + TOM.replace("11:00", "10:00")).lines[0])


def test_a_blank_staff_cell_does_not_take_the_place_of_a_row_that_names_its_person(front):
    load(front, HEADER + MARIA.replace(",Ana", ",") + TOM.replace("11:00", "10:00"))
    assert [one.people for one in front.rows(Appointment)] == [["Bruno"], ["Ana"]]


def test_a_change_of_time_zone_is_not_taken_for_an_edit_of_an_imported_appointment(front):
    load(front, HEADER + MARIA)
    with front.app.transaction() as tx:
        business = lock_business(tx.session, front.business.id)
        store_settings(tx, business, values_of(business.settings) | {"timezone": "America/Chicago"})
    cancelled = (HEADER + MARIA.replace("Booked", "Cancelled")).encode()
    assert outcomes(run.import_file(front.app, business, "file.csv", cancelled, Choices())) == ["changed"]
