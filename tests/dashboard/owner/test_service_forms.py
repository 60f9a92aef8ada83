"""Variants, exceptions, question rules, gaps, classes and nights in the settings' forms."""

from decimal import Decimal

import pytest
from playwright.sync_api import expect

from tests.dashboard.owner.support import OpenForm, entry_path, save, stored
from tests.dashboard.support import PHONE, text_of
from tests.studio import BITTEN, STUDIO
from tests.support import add_business

TYPED = "<b>\"Big\" & 'bold'</b>"


@pytest.fixture
def business(app):
    times = {"mon-tue": ["09:00", {"at": "15:00", "staff": "Bruno", "places": 2}]}
    mat = {"name": "Mat", "minutes": 60, "places": 8, "staff": "Ana", "room": "Hall", "times": times}
    return add_business(app, **STUDIO | {"classes": [*STUDIO["classes"], mat], "rooms": [{"name": "Hall"}]})


@pytest.fixture
def path(app, business):
    return lambda key, kind="service": entry_path(app, business, kind, key)


def rows(name, *cells):
    """New rows, in the place of those that the field has."""
    sent = {name: [f"new{at}" for at in range(len(cells))]}
    return sent | {f"{name}.new{at}.{key}": row[key] for at, row in enumerate(cells) for key in row}


def question(ask, on_yes="book", on_no="book", say=""):
    return {"ask": ask, "on_yes": on_yes, "on_no": on_no, "say": say}


def test_changing_one_field_keeps_everything_else(app, business, owner, path):
    for before in business.settings.offered:
        save(owner, path(before.key), description="New words")
        after = stored(app, business).settings.service(before.key)
        assert after.model_dump() == before.model_dump() | {"description": "New words"}


def test_rewording_a_question_keeps_its_rule(app, business, owner, path):
    save(owner, path("nail-trim"), {"questions.0.ask": "Does it bite?"})
    [asked] = stored(app, business).settings.service("Nail trim").questions
    assert (asked.ask, asked.on_yes, asked.say) == ("Does it bite?", "refuse", "No biters.")


def test_a_service_is_set_in_full(app, business, owner, path):
    variants = rows("variants", {"name": "Short"}, {}, {"name": TYPED, "price": "90+", "minutes": "120"})
    questions = rows("questions", question("Why?"), question(BITTEN, "staff", say="We will ring."))
    gap = {"gap_after": "30", "gap_minutes": "20"}
    save(owner, "/settings/services/new", variants | questions | gap, name="Colour", minutes="90", price="60")
    cheap = {"staff": "ana", "days": ["tue", "wed"], "variant": "short", "price": "45"}
    save(owner, path("colour"), rows("exceptions", cheap))

    settings = stored(app, business).settings
    colour, ana = settings.service("Colour"), settings.person("Ana")
    assert colour.terms(colour.variant(TYPED)) == (Decimal(90), True, 120)
    assert [colour.terms(colour.variant("Short"), ana, day).price for day in ("mon", "tue")] == [60, 45]
    assert ([one.on_yes for one in colour.questions], colour.gap_minutes) == (["book", "staff"], 20)
    assert OpenForm(owner, path("colour")).values["variants.1.name"] == TYPED
    assert f"90–120 min · Short, {TYPED} from $45.00" in text_of(owner.get("/settings/services"))


def test_exceptions_follow_a_rename_and_go_with_what_they_name(app, business, owner, path):
    save(owner, path("groom"), {"variants.1.name": "Big dog"})
    save(owner, path("bruno", "person"), name="Bruna")
    settings = stored(app, business).settings
    groom = settings.service("Groom")
    assert (groom.exceptions[0].staff, groom.exceptions[0].variant) == (["Bruna"], ["Big dog"])
    assert groom.variant("Large dog").name == "Big dog"  # as its appointments know it
    assert settings.service("Mat").times["mon"][1].staff == "Bruna"
    save(owner, path("groom"), variants=["0"])
    assert stored(app, business).settings.service("Groom").exceptions == []


def test_a_teacher_is_not_removed_from_under_a_class(app, business, owner, path):
    for method in ("GET", "POST"):
        page = owner.open(f"{path('bruno', 'person')}/remove", method=method, follow_redirects=True)
        assert "Bruno teaches Mat" in text_of(page)
    save(owner, path("mat"), times=["0"])
    owner.post(f"{path('bruno', 'person')}/remove")
    owner.post(f"{path('hall', 'room')}/remove")
    settings = stored(app, business).settings
    assert (len(settings.staff), settings.service("Groom").exceptions, settings.service("Mat").room) == (
        1,
        [],
        "",
    )


def test_a_class_is_added_and_keeps_its_teacher_when_a_second_person_joins(app, business, owner):
    add_business(app, staff=[{"name": "Ana"}])
    times = rows(
        "times", {"at": "10:00", "days": ["mon", "fri"]}, {"at": "14:00", "days": "fri", "places": "4"}
    )
    save(owner, "/settings/classes/new", times, name="Yoga", places="9")
    save(owner, "/settings/staff/new", name="Cara")
    yoga = stored(app, business).settings.service("Yoga")
    assert (yoga.staff, yoga.places) == ("Ana", 9)
    assert yoga.model_dump()["times"] == {
        "mon": ["10:00"],
        "fri": ["10:00", {"at": "14:00", "staff": "", "places": 4}],
    }
    assert "Yoga" in text_of(owner.get("/settings/classes"))


MONDAY = {"at": "09:30", "days": "mon"}
SENSELESS = [
    ("groom", {"variants.1.name": "small dog"}, "variants", "twice. Rename"),
    (
        "groom",
        {"variants.0.name": 'A" b', "variants.1.name": 'A" b'},
        "variants",
        '“A" b” is there twice',
    ),
    ("groom", {"variants.1.price": "lots"}, "variants", "Row 2 · Price: Write a price"),
    ("groom", {"variants.1.name": ""}, "variants", "Row 2 · Name: Fill this in"),
    ("groom", {"variants.0.aliases": "x", "variants.1.aliases": "x"}, "variants", "“x” means both"),
    ("groom", {"exceptions.0.price": ""}, "exceptions", "Row 1 · Give it a price"),
    ("groom", rows("exceptions", {"price": "5"}), "exceptions", "Row 1 · Tick the people"),
    (
        "groom",
        rows("exceptions", {"days": "mon", "price": "5"}, {"days": "mon", "price": "6"}),
        "exceptions",
        "Rows 1 and 2",
    ),
    ("groom", {"gap_after": "10"}, "gap_minutes", "Give both"),
    ("groom", {"gap_after": "40", "gap_minutes": "30"}, "gap_minutes", "The gap must end"),
    ("nail-trim", {"questions.0.on_yes": "book"}, "questions", "Row 1 · No answer stops"),
    ("nail-trim", {"questions.0.on_no": "refuse"}, "questions", "nobody could book"),
    ("reformer", {"times": []}, "times", "at least one time"),
    ("reformer", {"times.0.days": []}, "times", "tick the days"),
    ("reformer", {"times.0.at": ""}, "times", "Start time: Choose a time"),
    ("reformer", {"times.0.at": "22:00"}, "times", "Reformer, Wednesday at 22:00, would be outside"),
    ("reformer", rows("times", MONDAY), "times", "which has the same teacher"),
    (
        "reformer",
        rows("times", MONDAY) | {"staff": "bruno", "room": "hall"},
        "times",
        "which is in the same",
    ),
    (
        "reformer",
        rows("times", *[MONDAY | {"days": "fri"}] * 2),
        "times",
        "Friday at 09:30 is there twice",
    ),
    ("reformer", {"staff": ""}, "staff", "Choose who teaches Reformer"),
    ("reformer", {"name": "Groom"}, "name", "taken"),
]


def test_a_senseless_setting_is_named_beside_its_field(app, business, owner, path):
    forms = {key: OpenForm(owner, path(key)) for key in ("groom", "nail-trim", "reformer")}
    for key, sent, field, says in SENSELESS:
        refused = forms[key].send(sent)
        assert refused and list(refused.faults) == [field], sent
        assert says in refused.faults[field]
        assert stored(app, business).settings == business.settings, sent


def test_a_change_that_another_page_disagrees_with_names_it(owner, path):
    for page, sent, says in [
        ("/settings/hours", {"hours.wed": []}, "Reformer, Wednesday at 17:00"),
        (path("bruno", "person"), {"offering": "some"}, "Groom has an exception for Bruno"),
    ]:
        refused = OpenForm(owner, page).send(sent)
        assert refused and says in text_of(refused.response)


def test_hours_pass_midnight(app, business, owner):
    refused = OpenForm(owner, "/settings/hours").send({"hours.fri": ["20:00", "09:30"]})
    assert "run into those of the next day" in refused.faults["hours.fri"]
    assert refused.send({"hours.fri": ["20:00", "02:00"]}) is None
    save(owner, "/settings/booking", {"booking.max_series": "8"})
    settings = stored(app, business).settings
    assert (settings.hours["fri"], settings.booking.max_series) == ([(20 * 60, 26 * 60)], 8)


def test_rows_are_added_and_removed_on_a_phone(app, business, owner, path, open_page):
    page = open_page(owner, path("nail-trim"), PHONE)
    page.get_by_role("group", name="Ask before booking").get_by_role("button", name="Remove").click()
    expect(page.get_by_role("button", name="Add a variant")).to_be_hidden()
    page.get_by_text("Prices and lengths that vary").click()
    variants = page.get_by_role("group", name="Variants")
    for name in ("Cat", "Dog"):
        page.get_by_role("button", name="Add a variant").click()
        variants.get_by_label("Name").last.fill(name)
    variants.get_by_label("Price", exact=True).last.fill("12")
    assert page.evaluate("main.scrollWidth <= main.clientWidth")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_text("Saved.")).to_be_visible()
    trim = stored(app, business).settings.service("Nail trim")
    assert ([(one.name, one.price) for one in trim.variants], trim.questions) == (
        [("Cat", None), ("Dog", 12)],
        [],
    )
