from playwright.sync_api import expect

from tests.dashboard.browsing import button
from tests.dashboard.owner.support import upload
from tests.dashboard.support import PHONE
from tests.knowledge.readers.files import encoded, photo
from tests.support import run_jobs


def test_an_owner_on_a_phone_replaces_a_list_with_a_photo_and_withholds_a_column(owner, worker, open_page):
    upload(owner, "prices.csv", b"Item,Price,Our cost\nRetainer,$180,$47\n")
    run_jobs(worker)
    page = open_page(owner, "/knowledge", PHONE)
    page.get_by_role("link", name="prices.csv").click()
    expect(page.get_by_role("checkbox", name="Our cost")).not_to_be_checked()

    picture = encoded(
        photo(("Item", "Price", "Brand"), ("Retainer", "$200", "Essix"), ("Case", "$9", "Opro"))
    )
    page.get_by_label("Replace").set_input_files(
        {"name": "a.jpg", "mimeType": "image/jpeg", "buffer": picture}
    )
    expect(page.get_by_text("prices.csv still answers")).to_be_visible()
    run_jobs(worker)
    page.get_by_role("link", name="Check the text").click()
    expect(page.get_by_role("img", name="Page 1")).to_have_js_property("naturalWidth", 1100)
    page.get_by_role("textbox").fill(page.get_by_role("textbox").input_value().replace("$200", "$208"))
    button(page, "Confirm the text").click()
    expect(page.get_by_text("Being read")).to_be_visible()
    run_jobs(worker)

    page.get_by_role("checkbox", name="Brand").uncheck()
    button(page, "Save").click()
    expect(page.get_by_text("Being read")).to_be_visible()
    run_jobs(worker)
    expect(page.locator(".passages .typed").first).to_have_text("Item: Retainer Price: $208")
    expect(page.get_by_text("1 earlier version")).to_be_visible()
