"""The function behind each job, and the list of periodic sweeps."""

import logging
from collections.abc import Callable
from datetime import datetime
from functools import partial

from sqlalchemy import select

from bot.admin.restored_copy import cut_over, screen_restored
from bot.admin.retention import apply_retention
from bot.agent.dry_run import try_question
from bot.agent.run import find_overlooked, give_up_turn, run_turns
from bot.agent.suggest import suggest_reply
from bot.agent.urgent import screen
from bot.agent.worker_context import WorkerContext
from bot.appointments.absences.outcomes import REBOOKING_RULE, watch_absences
from bot.appointments.notices import BOOKED, CANCELLED, CHANGE_RULE, CHANGED
from bot.appointments.reminders import REMINDER_RULE, send_reminders
from bot.appointments.subscriptions import read_calendar, watch_calendars
from bot.appointments.trial_bookings import cancel_test_bookings
from bot.appointments.waitlist_offers import WAITLIST_RULE, offer_freed_times, watch_waitlist
from bot.channels.alerts.waiting_chats import send_alerts
from bot.channels.alerts.warnings import send_warning
from bot.channels.delivery.withdrawal import NoticeRules, review_waiting_notices
from bot.channels.email.alert import alert_of_mail
from bot.channels.health import check_channels, schedule_checks
from bot.channels.sending import deliver, give_up_delivery, resume_deliveries
from bot.conversations.overdue import chase_staff
from bot.conversations.rate_limit import end_forgotten_pauses, end_pause
from bot.core.app import App
from bot.core.jobs.job import JobName
from bot.documents.clashes.checks import check_clashes, watch_clashes
from bot.documents.group_gaps import group_questions, watch_questions
from bot.documents.uploads import give_up_upload, index_documents, watch_documents
from bot.documents.websites import refresh_websites, watch_websites
from bot.integrations.listings import refresh_listings, watch_servers
from bot.integrations.send import send_queued, watch_calls
from bot.plugins import PLUGINS
from bot.routines.gate import ROUTINE_RULE
from bot.routines.run import run_routine
from bot.routines.sweep import watch_routines
from bot.staff.assistant.history import give_up_question
from bot.staff.assistant.run import answer_question
from bot.telemetry.export import export_traces, watch_exports
from business.businesses import Business

log = logging.getLogger(__name__)

# By template, when a notice that has not been sent yet is no longer wanted.
NOTICE_RULES: NoticeRules = {
    BOOKED: CHANGE_RULE,
    CHANGED: CHANGE_RULE,
    CANCELLED: CHANGE_RULE,
    "reminder": REMINDER_RULE,
    "waitlist_offer": WAITLIST_RULE,
    "rebooking_offer": REBOOKING_RULE,
    "rebooking_needed": REBOOKING_RULE,
    "follow_up": ROUTINE_RULE,
    "recall": ROUTINE_RULE,
}


def review_notices(app: App, business: Business) -> None:
    review_waiting_notices(app, business, NOTICE_RULES)


# Each runs every 15 seconds for each business. It must be quick, and enqueue whatever is slow.
SWEEPS: list[Callable[[App, Business], None]] = [
    cut_over,  # first, as the others would send what it holds back
    find_overlooked,
    apply_retention,
    chase_staff,
    watch_documents,
    watch_websites,
    cancel_test_bookings,
    watch_absences,
    review_notices,
    send_reminders,
    watch_routines,
    watch_waitlist,
    watch_calendars,
    resume_deliveries,
    end_forgotten_pauses,
    schedule_checks,
    watch_questions,
    watch_clashes,
    watch_calls,
    watch_servers,
]


def sweep(app: App) -> None:
    with app.read() as session:
        businesses = session.scalars(select(Business)).all()
    for business in businesses:
        for step in SWEEPS:
            try:
                step(app, business)
            except Exception:  # one failure must not hold up the other sweeps
                log.exception("%s failed for %s", step.__name__, business.slug)
                if step is cut_over:
                    break
    watch_exports(app)


# How to give up on a job that keeps killing its worker. For any other job, see `bot.core.jobs.crashes`.
GIVE_UPS: dict[JobName, Callable[[App, int, datetime], object]] = {
    "turn": partial(give_up_turn, on_end=PLUGINS.on_trace_end),
    "answer_staff": lambda app, question_id, _: give_up_question(app, question_id, PLUGINS.on_trace_end),
    "deliver": give_up_delivery,
    "index_documents": give_up_upload,
}

HANDLERS: dict[JobName, Callable[[WorkerContext, int], object]] = {
    "sweep": lambda worker, _: sweep(worker.app),
    "alert_staff": lambda worker, chat_id: send_alerts(worker.app, chat_id),
    "alert_of_mail": lambda worker, business_id: alert_of_mail(worker.app, business_id),
    "screen_restored": lambda worker, chat_id: screen_restored(worker.app, chat_id),
    "index_documents": lambda worker, business_id: index_documents(worker.app, business_id),
    "refresh_websites": lambda worker, business_id: refresh_websites(worker.app, business_id),
    "offer_freed_times": lambda worker, business_id: offer_freed_times(worker.app, business_id),
    "read_calendar": lambda worker, subscription_id: read_calendar(worker.app, subscription_id),
    "run_routine": run_routine,
    "try_question": try_question,
    "check_clashes": lambda worker, business_id: check_clashes(worker.app, business_id),
    "group_questions": lambda worker, business_id: group_questions(worker.app, business_id),
    "warn_of_business_budget": lambda worker, subject: send_warning("business_budget", worker.app, subject),
    "warn_of_customer_budget": lambda worker, subject: send_warning("customer_budget", worker.app, subject),
    "warn_of_model_down": lambda worker, subject: send_warning("model_down", worker.app, subject),
    "warn_of_no_credit": lambda worker, subject: send_warning("no_credit", worker.app, subject),
    "warn_of_key_refused": lambda worker, subject: send_warning("key_refused", worker.app, subject),
    "warn_of_tool_rejected": lambda worker, subject: send_warning("tool_rejected", worker.app, subject),
    "export_traces": lambda worker, _: export_traces(worker.app),
    "send_outside_call": lambda worker, call_id: send_queued(worker.app, call_id),
    "list_mcp_tools": lambda worker, business_id: refresh_listings(worker.app, business_id),
    "answer_staff": answer_question,
    "turn": run_turns,
    "screen": lambda worker, message_id: screen(worker.app, message_id),
    "suggest_reply": suggest_reply,
    "deliver": lambda worker, chat_id: deliver(worker.app, chat_id, NOTICE_RULES),
    "end_pause": lambda worker, chat_id: end_pause(worker.app, chat_id),
    "check_channels": lambda worker, business_id: check_channels(worker.app, business_id),
}
