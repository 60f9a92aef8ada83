"""The list of email that was set aside, and the originals."""

from sqlalchemy import select

from bot.channels.email.intake import take_in
from bot.channels.email.mailbox import FetchedMail
from bot.conversations.chats import Chat
from tests.dashboard.support import PHONE, text_of

FORM = b"From: no-reply@forms.example\nSubject: Enquiry\n\nEmail: sam@example.org\nIs there parking?"


def arrives(app, business, raw):
    take_in(app, business, "desk@aurora.example", FetchedMail(raw))


def turns(app):
    return [job for job in app.queue.jobs if job.name == "turn"]


def test_staff_notice_a_form_and_take_it_up_themselves(app, business, staff, open_page):
    arrives(app, business, FORM)
    page = open_page(staff, "/calendar", PHONE)
    page.locator(".banner", has_text="1 email was set aside").get_by_role("link").click()
    page.wait_for_load_state()
    page.get_by_role("button", name="It is from a customer").click()
    assert page.get_by_label("The customer's email address").input_value() == "sam@example.org"
    page.get_by_role("button", name="I will answer").click()
    page.get_by_role("link", name="Original email").click()
    page.get_by_role("link", name="Download the original").wait_for()
    assert "set aside." not in page.content() and not turns(app)
    with app.read() as session:
        chat = session.scalars(select(Chat)).one()
    assert (chat.address.address, chat.owner_id) == ("sam@example.org", staff.user.id) and chat.waiting_since


def test_the_assistant_answers_a_mail_once_and_only_to_an_address(app, business, staff):
    arrives(app, business, FORM)
    staff.post("/mail/1/answer", data={"by": "assistant", "address": "sam"})
    assert "Enter the customer's email address" in text_of(staff.get("/mail")) and not turns(app)
    for address in ("sam@example.org", "other@example.org"):
        staff.post("/mail/1/answer", data={"by": "assistant", "address": address})
    assert len(turns(app)) == 1 and "No email waits here" in text_of(staff.get("/mail"))


def test_dismissing_spares_what_came_since_and_can_be_undone(app, business, owner):
    arrives(app, business, FORM)
    arrives(app, business, FORM.replace(b"parking", b"a ramp"))
    owner.post("/mail/dismiss", data={"mail": 1})
    listed = text_of(owner.get("/mail"))
    assert "a ramp" in listed and "parking" not in listed
    assert "parking" in text_of(owner.get("/mail?show=dismissed"))
    owner.post("/mail/1/put-back")
    owner.post("/mail/1/delete")
    assert "parking" in text_of(owner.get("/mail"))
    owner.post("/mail/dismiss", data={"mail": [1, 2]})
    owner.post("/mail/1/delete")
    assert owner.get("/mail/1").status_code == 404


def test_an_original_is_shown_as_text_and_downloaded_unchanged(app, business, staff):
    raw = b"From: sam@example.org\nContent-Type: text/html\n\nYes<script src=/x></script><p>Thanks,<p>Ol\xe1"
    arrives(app, business, raw)
    page = staff.get("/mail/of/1", follow_redirects=True)
    assert "Yes Thanks, Olá" in text_of(page) and "src=/x" not in page.text
    download = staff.get("/mail/1/original.eml")
    assert (download.data, download.mimetype) == (raw, "application/octet-stream")
    assert download.headers["Content-Disposition"].startswith("attachment")
