import io
from datetime import date, datetime, time

import pytest
from openpyxl import Workbook

from bot.admin.importer import run
from bot.admin.importer.choices import Choices
from bot.admin.importer.lines import Who
from bot.admin.importer.problems import ImportProblem
from bot.conversations.chats import Chat
from bot.conversations.messages import Message
from bot.conversations.receive import Incoming, receive
from business.calendar.tables import Appointment
from business.customers import Address, Customer
from business.errors import UserError
from tests.support import NEW_YORK

HEADER = "Name,Phone,Date,Time,Service,Staff\n"
MARIA = "Maria Silva,(212) 555-0101,2027-03-16,14:30,Cleaning,Ana\n"


def load(front, text, action=run.import_file, name="file.csv", **options):
    data = text if isinstance(text, bytes) else text.encode()
    return action(front.app, front.business, name, data, Choices(**options))


def problems(report):
    return [(line.number, getattr(line.problem, "code", "phone")) for line in report.having("problem")]


def outcomes(report):
    return [line.outcome for line in report.lines]


def told(line):
    return " ".join(map(str, [line.problem] if line.problem else line.notices))


def times(report):
    return [
        f"{line.booking.start.astimezone(NEW_YORK):%m-%d %H:%M}-{line.booking.end.astimezone(NEW_YORK):%H:%M}"
        if line.booking
        else str(line.problem)
        for line in report.lines
        if not line.skipped
    ]


@pytest.mark.on_both_databases
def test_a_preview_changes_nothing_and_a_second_import_adds_nothing(front):
    text = HEADER + MARIA + "Maria Silva,2125550101,2027-03-17,09:00,limpeza + whitening,\nTom Hill,,,,,\n"
    preview = load(front, text, run.preview)
    assert (preview.customers, preview.appointments, front.rows(Customer)) == (2, 2, [])
    load(front, text)
    first, second = front.rows(Appointment)
    assert (first.source, second.title, second.ends_at) == (
        "import",
        "Cleaning + Whitening",
        front.at("03-17 10:30"),
    )
    assert "14:30" not in front.free("03-16", person="Ana")
    front.cancel(first)
    front.move(second, "03-18 09:00")
    assert [line.outcome for line in load(front, text).lines] == ["known"] * 3
    assert (len(front.rows(Customer)), len(front.rows(Appointment))) == (2, 2)


def test_a_long_file_keeps_one_record_for_a_customer_from_its_first_row_to_its_last(front, monkeypatch):
    monkeypatch.setattr(run, "ROWS_AT_ONCE", 20)
    rows = [
        f"P{number % 7},,2027-04-{number // 10 + 1:02},{number % 10 + 9}:00,Cleaning," for number in range(30)
    ]
    assert load(front, HEADER + "\n".join(rows)).appointments == 30
    assert (len(front.rows(Customer)), len(front.rows(Appointment))) == (7, 30)


def test_an_imported_customer_is_sent_nothing_but_is_reminded_and_known_on_whatsapp(front, app, environment):
    environment |= {
        "TWILIO_ACCOUNT_SID": "AC1",
        "TWILIO_AUTH_TOKEN": "x",
        "TWILIO_WHATSAPP_FROM": "+12125550100",
    }
    load(front, HEADER + MARIA + "João,+55 11 98765-4321,2027-03-01,17:00,Cleaning,Ana\n")
    front.sweep()
    assert front.rows(Message) == front.rows(Chat) == []
    front.sweep("03-15 14:30")
    assert [chat.address.address for chat in front.rows(Chat)] == ["whatsapp:+12125550101"]
    for number in ("+12125550101", "+551187654321"):  # WhatsApp keeps some Brazilian numbers' older form
        receive(
            app,
            front.business.id,
            Incoming("whatsapp", f"whatsapp:{number}", number, "hi", name="x", phone=number),
        )
    assert [customer.name for customer in front.rows(Customer)] == ["Maria Silva", "João"]


def test_each_bad_row_is_named_and_the_rest_are_imported(front):
    rows = [
        "Bad Phone,12345,2027-03-16,09:00,Cleaning,Ana",
        "Bad Day,,2027-02-30,09:00,Cleaning,Ana",
        "Bad Time,,2027-03-16,25:00,Cleaning,Ana",
        "No Time,,2027-03-16,,Cleaning,Ana",
        "Bad Service,,2027-03-16,09:00,Massage,Ana",
        "Bad Person,,2027-03-16,09:00,Cleaning,Zed",
        "Overlap,,2027-03-16,14:45,Cleaning,Dr. Ana",
        ",,2027-03-16,09:00,Cleaning,Ana",
    ]
    report = load(front, HEADER + MARIA + "\n".join(rows))
    codes = ["phone", "date", "time", "no_time", "service", "person", "taken", "nobody"]
    assert problems(report) == list(enumerate(codes, 3))
    assert [customer.name for customer in front.rows(Customer)] == ["Maria Silva"]


def test_day_and_month_are_asked_about_unless_the_file_shows_their_order(front):
    unclear = HEADER + "A,,03/04/2027,09:00,Cleaning,\n"
    with pytest.raises(ImportProblem, match='row 2, "03/04/2027"'):
        load(front, unclear)
    assert front.rows(Customer) == []
    assert times(load(front, unclear, run.preview, day_first=False)) == ["03-04 09:00-09:30"]
    assert times(load(front, unclear + "B,,25/03/27,09:00,Cleaning,", run.preview))[0] == "04-03 09:00-09:30"
    with pytest.raises(ImportProblem, match="two ways"):
        load(front, unclear + "B,,25/03/27,09:00,Cleaning,\nC,,03/26/27,09:00,Cleaning,")


def test_dates_and_times_are_read_as_people_write_them(front):
    spellings = [
        "16/03/2027;14h30",
        "3/16/27;2:30 PM",
        "16.03.2027;14.30",
        "16-Mar-27;2:30 p. m.",
        "Tuesday, March 16th, 2027;2:30",
        "ter., 16 de março de 2027;14:30:00",
        "mar 16 marzo 2027;14:30 - 15:00",
        "20270316;1430",
        "46462;0.604166667",
        "2027-03-16T18:30:00Z;",
        "2027-03-16 14:30-15:00;",
        "16/03/2027 às 14:30;",
        ";March 16, 2027 2:30 pm",
    ]
    text = "Cliente;Data;Horário;Serviço\n" + "".join(f"A;{when};Cleaning\n" for when in spellings)
    assert times(load(front, text.encode("cp1252"), run.preview)) == ["03-16 14:30-15:00"] * len(spellings)


@pytest.mark.parametrize(
    "header",
    [
        "First Name,Last Name,Mobile,E-mail,Appt Date,Start Time,End Time,Service Name,Team member,Status",
        "Nome,Sobrenome,Celular (DDD),Email,Data da consulta,Hora,Término,Procedimento,Profissional,Situação",
        "Nombre,Apellidos,Móvil,Correo electrónico,Fecha,Hora de inicio,Fin,Servicio,Profesional,Estado",
    ],
)
def test_headers_are_known_in_three_languages_and_others_are_reported(front, header):
    row = "Maria,Silva,2125550101,M@Example.com,2027-03-16,14:30,15:15,Cleaning,Bruno,Cancelado,1990,555"
    report = load(front, f"Export of March\n\n{header},Date of birth,Staff phone\n{row}\nTotal,1\n")
    [appointment] = front.rows(Appointment)
    assert (times(report), report.unused_columns) == (["03-16 14:30-15:15"], ["Date of birth", "Staff phone"])
    assert (appointment.status, appointment.parts[0].person.name) == ("cancelled", "Bruno")
    assert [one.address for one in front.rows(Address)] == ["whatsapp:+12125550101", "m@example.com"]
    assert front.rows(Customer)[0].name == "Maria Silva"


@pytest.mark.parametrize(
    "text",
    [
        "Name,Date,Time,Service\nA,2027-03-16,8:00 - 8:45 PM,Cleaning",
        "Name,Start Date,Start Time,End Date,End Time,Service\nA,3/16/27,8:00 PM,3/16/27,8:45 PM,Cleaning",
        "Nome,Estado,Data,Hora,Tipo,Serviço,Status\nA,SP,2027-03-16,20h-20h45,Retorno,Cleaning,",
    ],
)
def test_cells_and_columns_that_belong_together_are_read_together(front, text):
    assert times(load(front, text, run.preview)) == ["03-16 20:00-20:45"]


@pytest.mark.parametrize(
    ("text", "who"),
    [
        ("Contacto,Nome\n212 555 0101,Ana", Who("Ana", "+12125550101", "")),
        ("Name,Contact\nAna,a@b.example", Who("Ana", "", "a@b.example")),
        ("Contact,Phone\nAna,212 555 0101", Who("Ana", "+12125550101", "")),
        ("Client,Name\n1042,Ana", Who("Ana", "", "")),
    ],
)
def test_a_vague_header_is_known_by_what_is_under_or_beside_it(front, text, who):
    assert load(front, text, run.preview).lines[0].who == who


def test_the_owner_may_join_appointments_to_the_names_on_another_sheet(front):
    book = Workbook()
    book.active.append(["Client", "Date", "Time", "Service", "Duration"])
    book.active.append(["maria silva", date(2027, 3, 4), time(14, 30), "Cleaning", "1h15"])
    book.active.append(["Maria Silva", datetime(2027, 3, 5, 9), None, "Cleaning", 45])
    book.active["B2"].number_format = "mm/dd/yy"
    clients = book.create_sheet("Clients")
    clients.append(["Name", "Phone", "Notes"])
    clients.append(["Maria Silva", 2125550101, "Nervous"])
    book.save(data := io.BytesIO())
    assert times(load(front, data.getvalue(), name="old.xlsx", rows={"join": ["all"]}))[:2] == [
        "03-04 14:30-15:45",
        "03-05 09:00-09:45",
    ]
    assert [(one.name, one.note) for one in front.rows(Customer)] == [("Maria Silva", "Nervous")]


def test_a_name_on_a_profile_earns_nobody_an_imported_appointment(front):
    impostor = front.writer("Tom Hill")
    load(front, HEADER + "Tom Hill,,2027-03-16,09:00,Cleaning,Ana")
    assert front.rows(Appointment)[0].customer_id != impostor


def test_a_shared_number_books_for_someone_else_and_namesakes_stay_apart(front):
    rows = "Leo Silva,2125550101,2027-03-16,14:30,Cleaning,\n"
    rows += "Maria Silva,2125550102,,,,\nMaria Silva,,2027-03-17,9:00,Cleaning,"
    assert problems(load(front, HEADER + MARIA + rows, rows={"join": ["5"]})) == [(5, "namesakes")]
    assert [(one.customer_id, one.for_name) for one in front.rows(Appointment)] == [(1, ""), (1, "Leo Silva")]


def test_agreed_appointments_are_kept_outside_the_hours_and_without_their_buffers(front):
    front.configure(
        services=[{"name": "Cleaning", "minutes": 30, "buffer_after": 15}], staff=[{"name": "Ana"}]
    )
    rows = [
        "A,2027-03-16 09:00",
        "B,2027-03-16 09:30",
        "C,2027-03-14 20:00",
        "D,2026-03-16 09:00",
        "E,2026-03-16 09:00",
    ]
    assert load(front, "Name,Start\n" + "\n".join(rows)).appointments == 5
    assert front.free("03-16")[0] == "10:15"


@pytest.mark.on_both_databases
def test_a_time_booked_during_an_import_is_not_booked_twice(front, monkeypatch):
    def plan_then_book(*arguments):
        lines = plan(*arguments)
        monkeypatch.undo()
        front.book("03-16 14:30", person="Ana")
        return lines

    plan = run.plan_lines
    monkeypatch.setattr(run, "plan_lines", plan_then_book)
    report = load(front, HEADER + "Tom Hill,,2027-03-16,09:00,Cleaning,Ana\n" + MARIA)
    assert (problems(report), len(front.rows(Appointment))) == ([(3, "taken")], 2)


@pytest.mark.parametrize(
    ("name", "data", "reason"),
    [
        ("a.csv", b"", "empty"),
        ("a.xls", b"x", "xlsx"),
        ("a.csv", HEADER, "no rows"),
        ("a.csv", b"Item,Price\nTea,3.00", "No column of names"),
    ],
)
def test_a_file_that_is_no_such_list_is_refused_with_the_reason(front, name, data, reason):
    with pytest.raises(UserError, match=reason):
        load(front, data, name=name)


def test_the_command_asks_for_the_order_and_reports_rows(front, frontdesk, tmp_path):
    file = tmp_path / "old.csv"
    file.write_text(HEADER + "A,,03/04/2099,09:00,Cleaning,\nB,123,,,,")
    asked = frontdesk("import", "aurora", file)
    assert asked.code == 2 and "--day-first" in asked.err
    done = frontdesk("import", "aurora", file, "--day-first")
    assert done.code == 1 and 'Row 3: "123"' in done.err
    assert "customers: 1, appointments: 1" in done.out
