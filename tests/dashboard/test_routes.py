"""Every route in the app's URL map, whoever added it.

Most requests that must be refused are made as a script makes them, which spares drawing the same error page.
"""

import re
import sqlite3
from contextlib import closing
from datetime import timedelta
from types import SimpleNamespace

import pytest
from lxml import html
from sqlalchemy import select, update

from bot.admin.metadata import metadata
from bot.agent.trace import Step, TurnRecord
from bot.appointments.absences.tables import Rebooking
from bot.calendar_sync.links import link_calendar
from bot.calendar_sync.tables import Copy, links_of
from bot.calendar_sync.wanted import wanted_events
from bot.channels.email.intake import take_in
from bot.channels.email.mailbox import FetchedMail
from bot.conversations.chats import lock_chat
from bot.conversations.drafts import save_draft
from bot.conversations.files import Attachment
from bot.conversations.receive import IncomingFile
from bot.dashboard.areas import BLUEPRINTS
from bot.integrations.tables import record_call
from bot.routines.run import run_routine
from bot.staff.approvals import propose
from bot.staff.plans.calendar import BlockTimePlan
from business.businesses import CatalogEntry
from business.calendar.tables import Absence, Appointment, AppointmentPart, Block, Payment, WaitlistEntry
from business.invitations import Invitation, invite
from business.logins import Login
from business.saved_replies import SavedReply
from business.text.languages import LANGUAGES
from tests.dashboard.chats import assistant_says, customer_says, pass_on, stored_chat
from tests.dashboard.owner.support import fill_knowledge
from tests.dashboard.support import (
    PASSWORD,
    SCRIPT,
    add_login,
    add_operator,
    signed_in_client,
    submit,
    text_of,
)
from tests.support import add_business, everything_of

# Stated here rather than read from the guards, so that a forgotten guard fails.
WITH_THEIR_OWN_CHECKS = ("/webhooks/", "/healthz", "/readyz", "/metrics", "/static/", "/media/")
HOLDS_NO_DATA = "/paid/<language>"  # a fixed sentence
PUBLIC = {"founding.found", "sign_in.form", "sign_in.check", "sign_in.choose", "joining.join", "feed.read"}
PUBLIC |= {"sign_in.code", "resets.ask", "resets.choose"}
FOR_ANY_LOGIN = {"sign_in", "credentials", "other_logins", "switcher"}
OPENS_ITS_OWN_BUSINESS = "oauth.callback"  # see connections/test_mail_sign_in.py
FOR_STAFF = FOR_ANY_LOGIN | {"learning", "account", "inbox", "chat", "switches", "replies", "trying"}
FOR_STAFF |= {"calendar", "appointments", "waiting", "feeds", "customers", "approvals", "cards"}
FOR_STAFF |= {"assistant", "routines", "runs", "consent", "absences", "blocks", "privacy", "mail", "classes"}
FOR_STAFF |= {"deposits", "sync"}
OWNERS_ALONE = {"feeds.publish", "feeds.revoke"}  # endpoints inside those blueprints
OWNERS_ALONE |= {"privacy.download", "privacy.erase", "mail.delete"}
OWNERS_ALONE |= {f"routines.{name}" for name in ("new", "edit", "run_now", "resume", "revoke", "delete")}

PRIVATE = "only-for-aurora"
TYPED = f"""{PRIVATE}"'></textarea><script>alert(1)</script><img src=x onerror=alert(1)>{{{{7*7}}}}"""

# For each parameter of an address, the table that it is a row of. `filled` puts a row in each.
ROWS = {
    "business_id": "businesses",
    "chat_id": "chats",
    "message_id": "messages",
    "turn_id": "turns",
    "attachment_id": "attachments",
    "reply_id": "saved_replies",
    "user_id": "users",
    "invitation_id": "invitations",
    "customer_id": "customers",
    "address_id": "addresses",
    "appointment_id": "appointments",
    "payment_id": "payments",
    "block_id": "blocks",
    "absence_id": "absences",
    "copy_id": "calendar_copies",
    "rebooking_id": "rebookings",
    "entry_id": "waitlist_entries",
    "person_id": "catalog",
    "handoff_id": "handoffs",
    "catalog_id": "catalog",
    "document_id": "documents",
    "gap_id": "gaps",
    "trial_id": "trials",
    "routine_id": "routines",
    "run_id": "routine_runs",
    "call_id": "outside_calls",
    "card_id": "staff_cards",
    "token_id": "tokens",
    "mail_id": "received_mails",
}
OTHER_VALUES = {"name": "telegram", "token": "unknown"}


@pytest.fixture
def filled(app, business, owner, staff):
    """The clinic, with hostile text wherever a person can type. Returns the parameters of its addresses."""
    files = [IncomingFile("text/html", TYPED, data=TYPED.encode())]
    details = {"subject": TYPED, "display": TYPED}
    chat_id = customer_says(app, business, TYPED, TYPED, "email", TYPED, files=files, details=details)
    source = {"name": TYPED, "file": TYPED, "heading": TYPED, "text": TYPED, "score": 0.5}
    pass_on(app, chat_id, "answer_not_found", TYPED, message=TYPED, detail=TYPED, passages=[source])
    customer_id = stored_chat(app, chat_id).customer.id
    with app.transaction() as tx:
        ours, soon = {"business_id": business.id}, tx.now + timedelta(hours=2)
        times = {"starts_at": soon, "ends_at": soon + timedelta(minutes=30)}
        message_id = tx.session.scalar(select(Attachment.message_id))
        found = {"query": TYPED, "hits": [source]}
        step = Step(**ours, at=tx.now, kind="retrieve", milliseconds=1, detail=found)
        turn = TurnRecord(**ours, chat_id=chat_id, message_id=message_id, started_at=tx.now, steps=[step])
        appointment = Appointment(
            **ours, **times, customer_id=customer_id, for_name=TYPED, answers={"Why": TYPED}
        )
        appointment.status, appointment.source = "booked", "customer"
        appointment.created_at = appointment.placed_at = tx.now
        unpaid = {"amount": 10, "currency": "USD", "status": "checking", "for_staff": "proof", "key": "key"}
        appointment.payment = Payment(**ours, **unpaid, customer_id=customer_id, created_at=soon, due_at=soon)
        appointment.deposit = 10
        appointment.parts = [AppointmentPart(**ours, **times, service_id=1, person_id=3)]
        tx.session.add_all([turn, appointment, Block(**ours, **times, note=TYPED)])
        tx.session.flush()
        absence = Absence(**ours, **times, person_id=3, block_id=tx.session.scalar(select(Block.id)))
        decided = {"was_start": soon, "created_at": tx.now, "left_out": True}
        tx.session.add(Rebooking(**ours, **decided, absence=absence, appointment=appointment))
        tx.session.add(Block(**ours, **times, note=TYPED))
        wish = {"parts": [{"service": 1, "person": None}], "first_day": soon.date(), "last_day": soon.date()}
        tx.session.add(WaitlistEntry(**ours, **wish, customer_id=customer_id, created_at=tx.now))
        tx.session.add(SavedReply(**ours, title=TYPED, text=TYPED))
        _link_a_calendar(tx, business)
        invite(tx.session, business, TYPED, "staff", tx.now)
        save_draft(tx, lock_chat(tx.session, chat_id), TYPED, sources=[source])
        record_call(tx, lock_chat(tx.session, chat_id), message_id, "note", {"text": TYPED}, "waiting")
    assistant_says(app, chat_id, TYPED, sources=[source], turn_id=turn.id)
    fill_knowledge(app, business, TYPED, source)
    take_in(
        app, business, "", FetchedMail(f"From: no-reply@example.org\nSubject: {TYPED}\n\n{TYPED}".encode())
    )
    propose(
        app,
        business,
        staff.user,
        BlockTimePlan(start=soon, end=times["ends_at"], note=TYPED),
        "mcp",
        via=TYPED,
    )
    staff.post(f"/chats/{chat_id}/note", data={"text": TYPED})
    owner.post("/account/tokens", data={"name": TYPED})
    terms = {"name": TYPED, "at": "08:00", "days": "mon", "most_messages": 5, "last_day": "2027-12-31"}
    run = owner.post(owner.post("/routines/new?kind=digest", data=terms).location + "/run").location
    run_routine(SimpleNamespace(app=app), int(run.rpartition("/")[2]))
    staff.post(f"/customers/{customer_id}/recalls/agree", data={"how": TYPED})
    staff.post("/notice", data={"notice": TYPED, "until": "2027-03-02T09:00"})
    staff.post("/account/profile", data={"name": TYPED})
    with app.read() as session:
        assert session.scalar(select(Invitation))
        last = {
            name: max(session.scalars(select(metadata.tables[table].c.id))) for name, table in ROWS.items()
        }
    return last | OTHER_VALUES


def _link_a_calendar(tx, business):
    """With a fault, and with the appointment deleted there."""
    person = tx.session.get_one(CatalogEntry, 3)
    link_calendar(tx, person, "google", TYPED)
    [link] = links_of(tx.session, business.id)
    link.stored_problem = TYPED
    [(name, entry)] = wanted_events(tx.session, business, person, tx.now).items()
    times = {"starts_at": entry.start, "ends_at": entry.end}
    tx.session.add(Copy(business_id=business.id, link_id=link.id, name=name, change="deleted", **times))


@pytest.fixture
def routes(flask_app, filled):
    """(rule, method, path) for every dashboard route."""
    ours = {blueprint.name for blueprint in BLUEPRINTS}
    return [
        (
            rule,
            method,
            flask_app.url_map.bind("").build(
                rule.endpoint, {name: filled[name] for name in rule.arguments}, method
            ),
        )
        for rule in flask_app.url_map.iter_rules()
        if rule.endpoint.partition(".")[0] in ours
        for method in sorted(rule.methods - {"HEAD", "OPTIONS"})
    ]


@pytest.fixture
def as_operator_too(app, owner):
    """Makes the owner an operator too, so that every page opens."""
    app.execute(update(Login).filter_by(id=owner.user.login_id).values(is_operator=True))


def is_for_any_login(rule):
    return rule.endpoint.partition(".")[0] in FOR_ANY_LOGIN or rule.endpoint == OPENS_ITS_OWN_BUSINESS


def is_operators(rule):
    return rule.endpoint.startswith("operator.")


def test_every_route_is_the_dashboards_or_has_a_check_of_its_own(flask_app):
    ours = {blueprint.name for blueprint in BLUEPRINTS}
    others = [
        rule.rule for rule in flask_app.url_map.iter_rules() if rule.endpoint.partition(".")[0] not in ours
    ]
    assert [path for path in others if not path.startswith(WITH_THEIR_OWN_CHECKS)] == [HOLDS_NO_DATA]


def test_a_signed_out_visitor_is_refused(flask_app, app, business, routes):
    before, visitor = everything_of(app, business), signed_in_client(flask_app)
    for rule, method, path in routes:
        response = visitor.open(path, method=method)
        assert PRIVATE not in response.text, path
        if rule.endpoint not in PUBLIC:
            assert (response.status_code, (response.location or "")[:8]) == (302, "/sign-in"), path
    assert len(routes) > 30
    assert everything_of(app, business) == before


def test_staff_are_refused_everything_but_the_daily_work(app, business, staff, routes):
    before, refused = everything_of(app, business), 0
    for rule, method, path in routes:
        is_theirs = rule.endpoint.partition(".")[0] in FOR_STAFF and rule.endpoint not in OWNERS_ALONE
        is_theirs |= is_for_any_login(rule)
        if not is_theirs and rule.endpoint not in PUBLIC:
            assert staff.open(path, method=method, headers=SCRIPT).status_code == 403, (path, method)
            refused += 1
        elif is_theirs and method == "GET":
            assert staff.get(path, buffered=True).status_code in (200, 303), path
    assert refused > 5
    assert everything_of(app, business) == before


@pytest.mark.on_both_databases
def test_another_businesss_owner_sees_and_changes_nothing(flask_app, app, business, owner, routes):
    other = add_business(app, slug="other", name="Other")
    outsider, before = add_login(app, other, "outsider@example.com", "owner"), everything_of(app, business)
    for rule, method, path in routes:
        search, names_a_row = {"q": PRIVATE[:-1], "view": "all"}, rule.arguments & ROWS.keys()
        for query in ({}, search) if method == "GET" else ({},):
            response = signed_in_client(flask_app, outsider).open(
                path, method=method, query_string=query, headers=SCRIPT if names_a_row else {}
            )
            assert PRIVATE.encode() not in response.data, path
            assert response.status_code < 500, path
            if names_a_row:
                assert response.status_code == (403 if is_operators(rule) else 404), (path, method)
    assert everything_of(app, business) == before


def test_a_login_with_two_businesses_reaches_only_the_one_that_is_open(
    flask_app, app, business, owner, routes
):
    other = add_business(app, slug="other", name="Other")
    there = add_login(app, other, owner.user.email, "owner", login=owner.user.login)
    before = everything_of(app, business)
    for rule, method, path in routes:
        if is_for_any_login(rule) or rule.endpoint in PUBLIC or is_operators(rule):
            continue
        client = signed_in_client(flask_app, there)
        left_open = client.open(path, method=method, headers=SCRIPT | {"X-Business": str(business.id)})
        assert left_open.status_code == 409, (path, method)
        if rule.arguments & ROWS.keys():
            response = client.open(path, method=method, headers={"X-Business": str(other.id)})
            assert (response.status_code, PRIVATE in response.text) == (404, False), (path, method)
    assert everything_of(app, business) == before


def test_an_operator_reads_nothing_of_a_business_and_only_an_operator_gets_its_figures(
    flask_app, app, business, owner, routes
):
    operator, before = add_operator(app), everything_of(app, business)
    theirs = [(method, path) for rule, method, path in routes if is_operators(rule)]
    assert {owner.open(path, method=method).status_code for method, path in theirs} == {403}
    for rule, method, path in routes:
        if is_operators(rule) and method == "POST":
            continue
        response = signed_in_client(flask_app, operator).open(path, method=method)
        assert PRIVATE not in response.text and response.status_code < 500, path
        if is_operators(rule):
            assert response.status_code == 200, path
        elif not is_for_any_login(rule) and rule.endpoint not in PUBLIC:
            assert response.location == "/operator", path
    assert everything_of(app, business) == before


@pytest.mark.on_both_databases
def test_deleting_a_business_leaves_none_of_its_rows_and_all_of_anothers(flask_app, app, business, filled):
    other = add_business(app, slug="other", name="Other")
    add_login(app, other, "outsider@example.com", "owner")
    assistant_says(app, pass_on(app, customer_says(app, other, "Bo", "Hello")), "One moment.")
    kept, operator = everything_of(app, other), signed_in_client(flask_app, add_operator(app))
    assert sum(map(bool, everything_of(app, business).values())) > 30
    response = submit(operator, f"/operator/{business.id}/delete", slug="aurora", current=PASSWORD)
    assert response.location == "/operator"
    assert not any(everything_of(app, business).values())
    assert everything_of(app, other) == kept
    with app.read() as session:
        left = str([session.execute(select(table)).all() for table in metadata.tables.values()])
    assert not any(text in left for text in (PRIVATE, "owner@example.com", "staff@example.com"))
    assert not any(PRIVATE.encode() in file.read_bytes() for file in app.config.data.glob("frontdesk.db*"))


@pytest.mark.usefixtures("as_operator_too")
def test_those_addresses_do_lead_somewhere_for_the_businesss_own_owner(app, owner, routes):
    with (
        closing(sqlite3.connect(app.engine.url.database)) as live,
        closing(sqlite3.connect(":memory:")) as kept,
    ):
        live.backup(kept)
        for rule, method, path in routes:
            if rule.arguments & ROWS.keys():
                assert owner.open(path, method=method).status_code not in (404, 500), (path, method)
                if method != "GET":
                    kept.backup(live)  # it may have deleted the row that the next one needs


@pytest.mark.usefixtures("as_operator_too")
def test_no_change_is_accepted_without_a_csrf_token(app, business, owner, routes):
    before = everything_of(app, business)
    del owner.environ_base["HTTP_X_CSRFTOKEN"]
    for _rule, method, path in routes:
        if method != "GET":
            response = owner.open(path, method=method)
            assert (response.status_code, "has expired" in response.text) == (400, True), path
    assert everything_of(app, business) == before


@pytest.mark.on_both_databases
@pytest.mark.usefixtures("as_operator_too")
def test_an_absurd_id_is_not_found(owner, routes):
    for rule, method, path in routes:
        if rule.arguments & ROWS.keys():
            absurd = re.sub(r"/\d+", "/" + "9" * 30, path)
            assert owner.open(absurd, method=method, headers=SCRIPT).status_code == 404, path


def test_outside_a_script_a_refusal_is_a_page_that_says_why(app, staff):
    other = add_business(app, slug="other", name="Other")
    theirs = customer_says(app, other, PRIVATE, PRIVATE)
    for response, status, reason in (
        (staff.get("/team"), 403, "Only an owner"),
        (staff.post("/team"), 403, "Only an owner"),
        (staff.get(f"/operator/{other.id}/delete"), 403, "Only an operator"),
        (staff.get(f"/chats/{theirs}"), 404, "nothing at this address"),
        (staff.post(f"/chats/{theirs}/claim"), 404, "nothing at this address"),
        (staff.get(f"/chats/{'9' * 30}"), 404, "nothing at this address"),
        (staff.post("/pause", data={"for_business": other.id}), 409, "no longer the open one"),
    ):
        assert (response.status_code, response.mimetype) == (status, "text/html"), response.request
        assert reason in text_of(response) and PRIVATE not in response.text, response.request


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.usefixtures("as_operator_too")
def test_every_page_keeps_typed_text_as_text_and_obeys_the_policy(owner, routes, language):
    shown = 0
    for path in (path for _rule, method, path in routes if method == "GET"):
        # Buffered, as a stream that is left unread would end inside some later request.
        response = owner.get(path, buffered=True, headers={"Accept-Language": language})
        assert "default-src 'none'" in response.headers["Content-Security-Policy"]
        assert "unsafe" not in response.headers["Content-Security-Policy"]
        if response.is_json:
            pages = [region["html"] for region in response.json.get("regions", {}).values()]
        else:
            pages = [response.text] if response.mimetype == "text/html" else []
        for page in pages:
            tree = html.fromstring(f"<div>{page}</div>")
            shown += "<script>alert(1)</script>" in tree.text_content()
            inline = "//script[not(@src)] | //style | //*[@style] | //*[@*[starts-with(name(), 'on')]]"
            assert tree.xpath(inline) == [], path
            assert tree.xpath("//*[@src = 'x' or starts-with(@src, 'http')]") == [], path
            assert "<Macro" not in tree.text_content() + "".join(tree.xpath("//@value")), path
    assert shown > 10
