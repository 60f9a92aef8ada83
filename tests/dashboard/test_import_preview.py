import io

import pytest
from playwright.sync_api import expect

from business.calendar.tables import Appointment
from business.customers import Customer
from tests.bot.appointments.front import Front
from tests.dashboard.browsing import button
from tests.dashboard.support import DESKTOP, PHONE, text_of
from tests.support import CLINIC

FILE = b"""Client,Phone,Booking date,Date,Time,Service,Allergies
Maria Silva,2125550101,2027-01-05,2027-03-16,10:00,Cleaning,
Leo Silva,2125550101,2027-01-05,2027-03-16,11:00,Cleaning,Nuts
Maria Silva,2125550101,2027-01-06,2027-03-17,10:00,Cleaning,
Tom Hill,,2027-01-06,2027-03-17,12:00,Massage,
Total,4
"""


@pytest.fixture
def front(app, business):
    return Front(app, staff=CLINIC["staff"])


@pytest.mark.parametrize("size", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_the_owner_sets_columns_and_undoes_a_match_before_importing(front, owner, open_page, size):
    page = open_page(owner, "/customers/import", size)
    page.get_by_label("File").set_input_files({"name": "old.csv", "mimeType": "text/csv", "buffer": FILE})
    expect(page.get_by_role("alert").last).to_contain_text("could mean the same thing")
    expect(button(page, "Import these rows")).to_have_count(0)
    page.locator("[name='column:1.4']").select_option("date")
    expect(page.locator("[data-row='4']")).to_contain_text("The same customer as Maria Silva")
    page.locator("[name='column:1.7']").select_option("customer_note")
    expect(page.locator("[data-row='3']")).to_contain_text("Allergies: Nuts")
    page.locator("[data-row='4']").get_by_label("Keep on a separate record").check()
    expect(page.locator("[data-row='4']")).to_contain_text("has its own record")
    expect(page.locator("[data-row='4']").get_by_label("Keep on a separate record")).to_be_focused()
    expect(page.locator("[data-row]")).to_have_count(5)
    assert page.evaluate("document.documentElement.scrollWidth") <= size["width"]
    assert front.rows(Customer) == []
    button(page, "Import these rows").click()
    expect(page.get_by_text("The import is done.")).to_be_visible()
    assert [(one.customer_id, one.for_name) for one in front.rows(Appointment)] == [
        (1, ""),
        (1, "Leo Silva"),
        (3, ""),
    ]
    assert ["Nuts" in one.note for one in front.rows(Customer)] == [False, True, False]


def test_a_long_preview_has_pages_and_keeps_the_choices_of_the_others(front, owner):
    def send(**form):
        rows = "Name,Phone\n" + "".join(f"Person {number},\n" for number in range(150)) + "Bad,123"
        return owner.post("/customers/import", data={"file": (io.BytesIO(rows.encode()), "old.csv"), **form})

    assert "is not a phone number" in text_of(send())
    second = send(page=2, skip="2")
    assert "Person 149" in second.text
    assert '<input type="hidden" name="skip" value="2">' in second.text
