"""The business of a fixture, and its customers' Monday."""

from datetime import timedelta

from bot.appointments.reminders import send_reminders
from bot.appointments.subscriptions import watch_calendars
from bot.channels.alerts.preferences import AlertPreferences, SentAlert
from bot.channels.delivery.parts import MessagePart
from bot.channels.state import save_fact
from bot.conversations import ownership
from bot.conversations.drafts import save_draft
from bot.conversations.receive import IncomingFile
from bot.core.login_limits import begin_attempt
from bot.core.secrets import generated_secret
from bot.documents import trials
from bot.documents.group_gaps import group_questions
from bot.integrations.listings import Listing
from bot.integrations.tables import IntegrationCall
from bot.telemetry.outbox import Export
from bot.telemetry.totals import totals_of
from business import audit
from business.businesses import catalog
from business.calendar import blocks, feeds, waitlist
from business.calendar.visits import Visit, wanted_parts
from business.documents import Website
from business.invitations import invite
from business.saved_replies import SavedReply
from business.users import add_user
from business.when import When
from tests.chatting import FAQ, PARKING, Customer
from tests.standins.anthropic import AnthropicStandin
from tests.standins.model import say
from tests.support import MONDAY, run_jobs

EMAIL, PASSWORD = "owner@aurora.example", "a made-up password"
SETTINGS = """\
slug = "aurora"
name = "Aurora Dental"
timezone = "America/New_York"
languages = ["en", "pt", "es"]
currency = "USD"
address = "120 Larkspur Lane"

[hours]
mon = ["09:00-12:00", "13:00-18:00"]
tue = ["09:00-18:00"]
wed = ["09:00-18:00"]
fri = ["09:00-17:00"]

[[services]]
name = "Cleaning"
minutes = 30
price = "90.00"
aliases = ["limpeza", "limpieza"]
rooms = ["Room 1"]

[[services]]
id = "whitening"
name = "Whitening"
minutes = 60
price = "250.50"
price_from = true
buffer_after = 15

[[staff]]
name = "Ana"

[[staff]]
name = "Bruno"
services = ["Cleaning"]
calendars = ["https://calendar.example/bruno.ics"]

[[rooms]]
name = "Room 1"

[booking]
step_minutes = 15
notice_minutes = 60
horizon_days = 90
cancel_cutoff_hours = 2
quiet_hours = "20:00-08:30"

[assistant]
tone = "Warm and brief."
burst_seconds = 0

[budget]
seconds_per_turn = 45
dollars_per_day = "10.00"

[handoff]
quote_in_alerts = false

[memory]
enabled = true

[retention]
traces_days = 3650
"""


def write_folder(folder):
    (folder / "knowledge").mkdir(parents=True)
    (folder / "business.toml").write_text(SETTINGS)
    (folder / "knowledge" / "faq.csv").write_text(FAQ)
    (folder / "knowledge" / "visits.md").write_text(
        "# First visits\n\nBring a photo ID and your medicines.\n"
    )
    return folder


def converse(worker, business, variables):
    """Returns a customer who is waiting for staff."""
    app = worker.app
    booked, cancelled, curious = (Customer(worker, business, name) for name in ("Zoë", "João", "Kim"))
    assert "You're booked" in booked.say("book a cleaning tomorrow at 3pm", "yes")
    cancelled.say("quero marcar uma limpeza na sexta às 10h", "sim", "quero cancelar minha consulta", "sim")
    assert cancelled.appointments[0][-1] == "cancelled"
    with AnthropicStandin() as model:
        variables |= model.script(say(PARKING)).environment
        assert PARKING in curious.say("do you have parking? 🚗")
        for name in model.environment:
            del variables[name]
    curious.say("do you sell electric scooters?")
    curious.say("", kind="media", files=[IncomingFile("application/pdf", "scan.pdf", data=b"%PDF\x00\xff")])
    curious.say("I want to talk to a person")
    curious.staff(ownership.add_note, "Rang back; no answer.")
    curious.staff(ownership.staff_reply, "Hello from the desk")
    app.clock.advance(hours=6, minutes=30)
    send_reminders(app, business)
    run_jobs(worker)
    group_questions(app, business.id)
    return curious


def fill_the_rest(app, business, customer):
    """Returns the owner."""
    chat, last = customer.chat, customer.received[0]
    with app.transaction() as tx:
        session, now, ours = tx.session, tx.now, {"business_id": business.id}
        owner = add_user(session, business, EMAIL, PASSWORD, "owner", now)
        invite(session, business, "new@aurora.example", "staff", now)
        audit.record(session, business.id, owner, now, "invited", email="new@aurora.example")
        feeds.publish(session, business, catalog(session, business)["person", business.settings.staff[0].key])
        blocks.block_time(
            session, business, now + timedelta(days=7), now + timedelta(days=8), note="Painters"
        )
        visit = Visit(wanted_parts(business.settings, ["Cleaning"]), chat.customer.id)
        waitlist.join(session, business, visit, When(day=(MONDAY + timedelta(days=8)).date()), now)
        save_draft(tx, session.get_one(type(chat), chat.id), "We are sorry, we do not.")
        trials.ask(tx, business, "Is there parking?")
        # These come only from outside services, so they are written as they would be.
        call = {"tool": "order_status", "arguments": {"order": "A-17"}, "key": "made-up", "status": "done"}
        session.add_all(
            [
                SavedReply(**ours, title="Thanks", text="Thank you for waiting."),
                AlertPreferences(**ours, user_id=owner.id, by_email=True, by_telegram=False, by_sound=True),
                SentAlert(**ours, chat_id=chat.id, user_id=owner.id, channel="email", alerted_at=now),
                MessagePart(**ours, message_id=last.id, key="text1", provider_id="made-up", at=now),
                Website(**ours, url="https://aurora.example/", crawled_at=now),
                Listing(**ours, server="stock", fingerprint="made-up", tools={}, due_at=now),
                IntegrationCall(
                    **ours, **call, chat_id=chat.id, message_id=last.id, created_at=now, changed_at=now
                ),
                Export(**ours, turn_id=last.turn_id, kind="otlp", created_at=now, due_at=now),
            ]
        )
    watch_calendars(app, business)
    save_fact(app, business.id, "whatsapp:missed", count=1)
    generated_secret(app, "made-up")
    begin_attempt(app, {"made-up": 5})
    totals_of(app, business.id)
    app.queue.jobs.clear()
    return owner
