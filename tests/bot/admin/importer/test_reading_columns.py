import io

import pytest
from openpyxl import Workbook
from openpyxl.styles import Font

from bot.admin.importer import run
from bot.admin.importer.problems import ImportQuestion
from business.calendar.tables import Appointment
from business.customers import Customer
from tests.bot.admin.importer.test_importing import load, outcomes, problems, times, told
from tests.bot.appointments.front import Front


def one_row(header, row):
    return f"Name,Service,{header}\nAl Ray,Cleaning,{row}\n"


def test_what_a_header_says_is_heeded(front):
    for header, row, when in [
        ("Booking date,Appointment date,Time", "2027-01-05,2027-03-16,10:00", "10:00-10:30"),
        ("Data do agendamento,Data da consulta,Hora", "2027-01-05,2027-03-16,10:00", "10:00-10:30"),
        ("Booking date,Start", "2027-01-05,2027-03-16 10:00", "10:00-10:30"),
        ("Date,Booking time,Start time", "2027-03-16,16:12,10:00", "10:00-10:30"),
        ("Day,Date,Time,Created", "Tuesday,2027-03-16,10:00,2027-01-05", "10:00-10:30"),
        ("Date (DD/MM/YYYY),Time (24h)", "16/03/2027,10:00", "10:00-10:30"),
        ("Start,Duration (hours)", "2027-03-16 10:00,2", "10:00-12:00"),
        ("Start,Duração (h)", '2027-03-16 10:00,"1,5"', "10:00-11:30"),
        ("Start,Hours", "2027-03-16 10:00,0.75", "10:00-10:45"),
        ("Start,duration_seconds", "2027-03-16 10:00,2700", "10:00-10:45"),
        ("Start (UTC),End", "2027-03-16 14:00,15:00", "10:00-11:00"),
        ("start_time_utc,end_time_utc", "2027-03-16 23:30,00:30", "19:30-20:30"),
        ("Date,Time (GMT-3)", "2027-03-16,11:00", "10:00-10:30"),
        ("Date,Time [Europe/Lisbon]", "2027-03-17,2:30", "22:30-23:00"),
        ("Date,Time EST", "2027-03-16,10:00", "10:00-10:30"),
        ("Start,Time zone", "2027-03-16 07:00,America/Los_Angeles", "10:00-10:30"),
        ("Start (UTC)", "2027-03-16T11:00:00-03:00", "10:00-10:30"),
        ("Start,Duration", "(UTC),(hours)\nAl Ray,Cleaning,2027-03-16 14:00,1", "10:00-11:00"),
    ]:
        text = one_row(header, row).replace("Al Ray,Cleaning,(", ",,(")
        assert times(load(front, text, run.preview)) == [f"03-16 {when}"], header


@pytest.mark.parametrize(
    ("header", "row", "code", "answer"),
    [
        ("Booking date,Date,Time", "2027-01-05,2027-03-16,10:00", "rivals", {"columns": {"Date": "date"}}),
        (
            "Booking date,Session,Time",
            "2027-01-05,2027-03-16,10:00",
            "unclear_column",
            {"columns": {"session": "date"}},
        ),
        ("Session", "2027-03-16 10:00", "unclear_column", {"columns": {"3": "date"}}),
        ("Start,Outcome", "2027-03-16 10:00,Cancelled", "unclear_column", {"columns": {"Outcome": "status"}}),
        ("Start,Duration", "2027-03-16 10:00,0.5", "unit", {"columns": {"Duration": "hours"}}),
        ("Date,Booking time", "2027-03-16 10:00,2027-01-05 16:12", "rivals", {"columns": {"Date": "date"}}),
        ("Start (CST)", "2027-03-16 09:00", "zone", {"zone": "America/Chicago"}),
        ("Start (London time)", "2027-03-16 14:00", "zone", {"zone": "Europe/London"}),
    ],
)
def test_what_could_be_read_in_two_ways_is_asked(front, header, row, code, answer):
    with pytest.raises(ImportQuestion) as asked:
        load(front, one_row(header, row))
    assert (asked.value.code, front.rows(Customer)) == (code, [])
    assert times(load(front, one_row(header, row), **answer)) == ["03-16 10:00-10:30"]


def test_a_title_that_names_a_time_zone_is_asked_about(front):
    text = one_row("Start", "2027-03-16 10:00")
    with pytest.raises(ImportQuestion, match="All times in UTC"):
        load(front, "All times in UTC\n" + text)
    for title in ("Aurora, tel. 555-0101", "Exported 2027-03-01 09:00 UTC", "Time zone: America/New_York"):
        assert times(load(front, f"{title}\n{text}", run.preview)) == ["03-16 10:00-10:30"]


def test_a_file_with_no_header_is_read_by_the_owners_meanings(front):
    text = "Al Ray,2125550101\nSam Lee,2125550102"
    with pytest.raises(ImportQuestion, match="No column of names"):
        load(front, text)
    assert load(front, text, columns={"1": "name", "2": "phone"}).customers == 2


def test_every_row_is_accounted_for(front):
    rows = [
        "Clients of March",
        "Name,Phone",
        "Total Fitness Ltd,2125550145",
        "Total Fitness Two,",
        "#1 Nails,",
        "Name,Phone",
        "Hill, Tom,2125550146",
        "Nan,",
        "Total,3",
        "Exported on Monday",
    ]
    report = load(front, "\n".join(rows))
    assert [line.number for line in report.lines] == [1, *range(3, 11)]
    assert outcomes(report) == [
        "skipped",
        "new",
        "new",
        "new",
        "skipped",
        "problem",
        "new",
        "skipped",
        "skipped",
    ]
    assert "Total 3" in told(report.lines[-2])


def test_a_time_that_the_clocks_skip_and_a_tiny_length_are_not_guessed(front):
    rows = "A,2027-03-14 02:30,30\nB,2027-03-16 10:00,2\nC,2027-03-16 11:00,45"
    text = "Name,Start,Duration,Service\n" + rows.replace("\n", ",Cleaning\n") + ",Cleaning"
    assert problems(load(front, text)) == [(2, "clock_change"), (3, "short")]


def test_what_is_hidden_in_a_workbook_is_read_and_what_is_struck_is_asked_about(front):
    book = Workbook()
    sheet = book.active
    sheet.append(["Name", "Start", "Service", "Status"])
    for name, hour, status in (("Sam", 9, "Cancelled"), ("Tom", 10, "Booked"), ("Ann", 11, "Booked")):
        sheet.append([name, f"2027-03-16 {hour:02}:00", "Cleaning", status])
    sheet.column_dimensions["D"].hidden = sheet.row_dimensions[3].hidden = True
    sheet["A4"].font = Font(strike=True)
    old = book.create_sheet("Old")
    old.append(["Name", "Phone"])
    old.append(["Bo", "2125550101"])
    old.sheet_state = "hidden"
    book.save(data := io.BytesIO())
    report = load(front, data.getvalue(), name="old.xlsx")
    assert [one.status for one in front.rows(Appointment)] == ["cancelled", "booked"]
    assert "hidden in the file" in told(report.lines[1])
    assert problems(report) == [(4, "struck"), (2, "hidden_sheet")]
    assert load(front, data.getvalue(), name="old.xlsx", rows={"include": ["Sheet:4"]}).appointments == 1


def test_the_command_takes_the_meanings_of_columns_and_decisions_about_rows(front, frontdesk, tmp_path):
    file = tmp_path / "old.csv"
    file.write_text("Who,Phone,Allergies\nAl Ray,2125550101,Nuts\nAl Ray,2125550101,Latex\nBo,,")
    command, columns = ["import", "aurora", file], ["--column", "Who=name", "--column", "Allergies=note"]
    shown = frontdesk(*command, *columns, "--preview").err
    assert "Row 3: The same customer as Al Ray" in shown and "--separate 3" in shown
    for wrong, reason in (
        (["--column=Age=note"], 'no column "Age"'),
        (["--column=Who=x"], "cannot mean"),
        (["--column=Who=name", "--skip=9"], 'no row "9"'),
    ):
        refused = frontdesk(*command, *wrong)
        assert refused.code == 2 and reason in refused.err
    assert frontdesk(*command, *columns, "--separate", "3", "--skip", "4").code == 0
    assert [one.note.partition("\n")[0] for one in front.rows(Customer)] == [
        "Allergies: Nuts",
        "Allergies: Latex",
    ]


@pytest.mark.parametrize(
    ("header", "code", "column"),
    [("Name,Hygienist", "staff_column", "Hygienist"), ("Owner,Staff", "name_column", "Owner")],
)
def test_names_under_an_unknown_header_are_asked_about(front, header, code, column):
    text = f"{header},Phone,Service,Start\nAl Ray,Bruno,2125550101,Cleaning,2027-03-16 10:00\n"
    with pytest.raises(ImportQuestion) as asked:
        load(front, text)
    assert (asked.value.code, asked.value.values["value"], front.rows(Customer)) == (code, column, [])
    assert outcomes(load(front, text, run.preview, columns={column: "ignore"})) == ["new"]
    (line,) = load(front, text, columns={column: code.removesuffix("_column")}).lines
    assert (line.who.name, line.booking.person.name) == ("Al Ray", "Bruno")


def test_a_service_with_and_in_its_name_can_be_joined_to_another(app):
    names = ["Bath and brush", "Bath", "Nails"]
    front = Front(app, services=[{"name": name, "minutes": 15} for name in names], staff=[])
    cells = ["Nails + Bath and brush", "Bath and brush & Nails", "Bath and Nails", "Nails + Brush"]
    rows = (f"Al Ray,{cell},2027-03-{day} 10:00\n" for day, cell in enumerate(cells, 16))
    *read, unknown = load(front, "Name,Service,Start\n" + "".join(rows)).lines
    assert [[one.name for one in line.booking.services] for line in read] == [
        ["Nails", "Bath and brush"],
        ["Bath and brush", "Nails"],
        ["Bath", "Nails"],
    ]
    assert 'no service "Brush"' in told(unknown)


def test_a_row_taken_for_a_repeat_can_be_added_as_another_appointment(front):
    row = "Al Ray,2125550101,Cleaning,2027-03-16 10:00"
    text = f"Name,Phone,Service,Start,Child\n{row},Bo\n{row},Cy\n"
    assert "add" in load(front, text, run.preview).lines[1].options
    for expected in ("new", "known"):
        assert outcomes(load(front, text, rows={"add": frozenset({"3"})})) == [expected] * 2
    assert len(front.rows(Appointment)) == 2


@pytest.mark.parametrize(
    "text",
    [
        "Prénom;Nom;Prestation;Date du rendez-vous;Heure;Durée;Statut\n"
        "Al;Ray;Cleaning;mardi 16 mars 2027;10h00;45 mn;Confirmé\n",
        "Name;Vorname;Leistung;Datum (TT.MM.JJJJ);Uhrzeit;Dauer;Status\n"
        "Ray;Al;Cleaning;16. März 2027;10:00 Uhr;0,75 Std.;bestätigt\n",
    ],
)
def test_french_and_german_files_are_read(front, text):
    assert times(load(front, text)) == ["03-16 10:00-10:45"]
    assert [customer.name for customer in front.rows(Customer)] == ["Al Ray"]
