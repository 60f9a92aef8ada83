from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest
from playwright.sync_api import expect
from sqlalchemy import select

from business.audit import AuditEntry
from business.calendar.tables import Appointment
from business.settings.schema import Room, Service, Staff
from tests.business.calendar.salon import Salon
from tests.dashboard.owner.support import OpenForm, entry_path, save, stored
from tests.dashboard.support import PHONE, signed_in_client, text_of
from tests.support import add_business

PAGES = ["", "/hours", "/booking", "/assistant", "/handoff", "/emergencies", "/privacy"]


def test_saving_a_form_untouched_changes_nothing(app, business, owner):
    odd = add_business(
        app,
        timezone="US/Eastern",
        address="1 Main Street\nSuite 2",
        hours={"mon": ["18:00-24:00"]},
        closed_days=["2027-12-25", "2027-08-01..2027-08-15"],
        staff=[{"name": "Ana", "hours": {}, "breaks": ["12:00-13:00"]}],
        emergency={"phrases": ["flood"], "reply": "Call us."},
    )
    entries = [entry_path(app, business, *entry) for entry in (("person", "ana"), ("service", "cleaning"))]
    for path in [*(f"/settings{page}" for page in PAGES), *entries]:
        save(owner, path)
    assert stored(app, business).settings_json == odd.settings_json


@pytest.mark.parametrize(("page", "model"), [("services", Service), ("staff", Staff), ("rooms", Room)])
def test_every_field_of_an_entry_is_on_its_page(owner, page, model):
    offered = {
        name.removeprefix("seen:").split(".")[0] for name in OpenForm(owner, f"/settings/{page}/new").values
    }
    assert model.model_fields.keys() - offered == {"id"}


def test_settings_are_saved_and_audited(app, business, owner):
    save(owner, "/settings", name="Aurora Smiles", main_language="pt", languages=["es"], currency="BRL")
    save(
        owner,
        "/settings/hours",
        {"hours.sat": [], "hours.sun": ["20:00", "00:00"], "closed_days": ["2027-12-25", "", "", ""]},
    )
    save(owner, "/settings/booking", {"booking.reminder_hours": "1,5"})
    save(owner, "/settings/handoff", {"handoff.quote_in_alerts": []})
    save(owner, "/settings/assistant", {"assistant.mode": "drafts", "assistant.tone": "Warm.\r\nBrief."})

    settings = stored(app, business).settings
    assert (settings.name, settings.languages, settings.currency) == ("Aurora Smiles", ["pt", "es"], "BRL")
    assert ("sat" in settings.hours, str(settings.hours["sun"][0])) == (False, "20:00-24:00")
    assert list(map(str, settings.closed_days)) == ["2027-12-25"]
    assert (settings.booking.reminder_hours, settings.handoff.quote_in_alerts) == (1.5, False)
    assert (settings.assistant.mode, settings.assistant.tone) == ("drafts", "Warm.\nBrief.")
    with app.read() as session:
        last = session.scalars(select(AuditEntry).order_by(AuditEntry.id)).all()[-1]
    assert (last.user_id, last.details) == (owner.user.id, {"fields": "assistant.mode, assistant.tone"})


MISTAKES = [
    ("", "name", [""], "Fill this in"),
    ("/hours", "hours.tue", ["09:00", "13:00", "12:00", "15:00"], "overlap"),
    ("/hours", "closed_days", ["2027-05-02", "2027-05-01"], "not before"),
    ("/booking", "booking.horizon_days", ["9999"], "at most 730"),
    ("/booking", "booking.reminder_hours", ["inf"], "at most"),
    ("/booking", "booking.notice_minutes", ["soon"], "whole number"),
    ("/assistant", "assistant.model", ["gpt"], "openai:NAME"),
    ("/assistant", "budget.dollars_per_day", [""], "Write a price"),
    ("/privacy", "retention.files_days", ["-1"], "at least 0"),
    ("/services/new", "name", ["cleaning"], "taken"),
    ("/staff/new", "name", [""], "Fill this in"),
]


def test_a_mistake_is_shown_beside_its_field_with_what_was_typed(app, business, owner):
    for page, field, typed, says in MISTAKES:
        refused = OpenForm(owner, f"/settings{page}").send({field: typed})
        assert refused, (page, field)
        assert (list(refused.faults), refused.values.getlist(field)) == ([field], typed)
        assert says in refused.faults[field]
        assert stored(app, business).settings == business.settings, (page, field)


def test_mending_one_field_saves_the_others_that_were_typed(app, business, owner):
    refused = OpenForm(owner, "/settings/services/new").send(name="Veneer", price="1.250", aliases="a\r\nb")
    assert refused.send(price="1.250,00") is None
    veneer = stored(app, business).settings.service("Veneer")
    assert (veneer.price, veneer.aliases) == (Decimal(1250), ["a", "b"])


@pytest.mark.on_both_databases
def test_edits_made_at_once_to_different_fields_all_last(flask_app, app, business, owner):
    edits = {"step_minutes": 20, "notice_minutes": 5, "horizon_days": 30, "max_open": 2}
    forms = [OpenForm(signed_in_client(flask_app, owner.user), "/settings/booking") for _ in edits]
    with ThreadPoolExecutor(len(edits)) as pool:
        list(pool.map(lambda form, key: form.send({f"booking.{key}": str(edits[key])}), forms, edits))
    assert edits.items() <= stored(app, business).settings.booking.model_dump().items()


def test_the_second_to_change_one_field_is_asked_first(app, business, owner):
    left_open = OpenForm(owner, "/settings")
    save(owner, "/settings", phone="111")
    asked = left_open.send(phone="222")
    assert ("111" in asked.faults["phone"], stored(app, business).settings.phone) == (True, "111")
    assert asked.send() is None
    assert stored(app, business).settings.phone == "222"


def test_a_rename_keeps_the_identity_and_the_references(app, business, owner):
    path = entry_path(app, business, "service", "cleaning")
    save(owner, path, name="Hygiene")
    settings = stored(app, business).settings
    assert (settings.services[0].id, settings.person("Bruno").services) == ("cleaning", ["Hygiene"])
    assert entry_path(app, business, "service", "cleaning") == path


def test_a_new_service_may_take_a_renamed_ones_old_name(app, business, owner):
    path = entry_path(app, business, "service", "cleaning")
    save(owner, path, name="Hygiene")
    save(owner, "/settings/services/new", name="Cleaning", minutes="10")
    settings = stored(app, business).settings
    hygiene, cleaning = settings.service("Hygiene"), settings.service("Cleaning")
    assert (hygiene.minutes, cleaning.minutes) == (30, 10)
    assert (settings.person("Bruno").offers(hygiene), settings.person("Bruno").offers(cleaning)) == (
        True,
        False,
    )
    assert entry_path(app, business, "service", hygiene.key) == path


def test_a_removal_warns_archives_and_can_be_undone(app, business, owner):
    Salon(app).book("03-02 09:00", "Cleaning", person="Ana")
    path = entry_path(app, business, "service", "cleaning")
    warning = text_of(owner.get(f"{path}/remove"))
    assert "1 upcoming appointment" in warning
    assert "Maria" in warning

    owner.post(f"{path}/remove")
    assert stored(app, business).settings.person("Bruno").services == []
    with app.read() as session:
        appointment = session.scalars(select(Appointment)).one()
        assert (appointment.status, appointment.parts[0].service.archived) == ("booked", True)
    save(owner, "/settings/services/new", name="Cleaning")
    assert entry_path(app, business, "service", "cleaning") == path


def test_staff_and_rooms_are_set_in_full(app, business, owner):
    save(owner, "/settings/rooms/new", name="Chair")
    save(owner, entry_path(app, business, "service", "whitening"), rooms=["chair"], access="request")
    save(owner, entry_path(app, business, "room", "chair"), name="Blue chair")
    own = {"offering": "some", "services": ["whitening"], "schedule": "own", "hours.mon": []}
    save(owner, "/settings/staff/new", own, name="Cara", breaks=["10:00", "10:15"])
    settings = stored(app, business).settings
    cara = settings.person("Cara")
    assert (cara.services, str(cara.breaks[0])) == (["Whitening"], "10:00-10:15")
    assert ("mon" in cara.hours, cara.hours["tue"]) == (False, settings.hours["tue"])
    assert settings.service("Whitening").rooms == ["Blue chair"]


def test_emergency_phrases_are_added_to_the_built_in_dangers(app, business, owner):
    for sent, phrases in [
        ({"emergency.reply.es": "Llama al 112."}, None),
        ({"phrase_set": "own", "emergency.phrases": ""}, None),
        ({"phrase_set": "own", "emergency.phrases": "gas leak"}, ["gas leak"]),
        ({"phrase_set": "off"}, []),
        ({"phrase_set": "built_in"}, None),
    ]:
        save(owner, "/settings/emergencies", sent)
        emergency = stored(app, business).settings.emergency
        assert (emergency.phrases, emergency.reply) == (phrases, {"es": "Llama al 112."})


def test_on_a_phone_every_section_of_the_settings_is_in_sight(owner, open_page):
    page = open_page(owner, "/settings", PHONE)
    for link in page.locator(".sections a").all():
        expect(link).to_be_in_viewport(ratio=1)
