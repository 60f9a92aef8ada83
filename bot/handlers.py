"""The function behind each job, and the list of periodic sweeps."""

import logging
from collections.abc import Callable
from datetime import datetime
from functools import partial

from sqlalchemy import select

from bot.admin.reset_mail import send_reset_links
from bot.admin.restored_copy import cut_over, screen_restored
from bot.admin.retention import apply_retention
from bot.agent.dry_run import try_question
from bot.agent.run import find_overlooked, give_up_turn, run_turns
from bot.agent.suggest import suggest_reply
from bot.agent.urgent import screen
from bot.agent.worker_context import WorkerContext
from bot.appointments.absences.outcomes import still_unsettled, watch_absences
from bot.appointments.notices import BOOKED, CANCELLED, CHANGED, CLASS_NEWS, NOT_YET_BOOKED, still_true
from bot.appointments.reach import must_wait
from bot.appointments.reminders import send_reminders, still_going_ahead, withdraw_reminder
from bot.appointments.subscriptions import read_calendar, watch_calendars
from bot.appointments.trial_bookings import cancel_test_bookings
from bot.appointments.waitlist_offers import offer_freed_times, still_on_offer, watch_waitlist
from bot.calendar_sync.schedule import watch_links
from bot.channels.alerts.waiting_chats import send_alerts
from bot.channels.alerts.warnings import WARNING_JOBS, alert_of_lockout, alert_of_mail, send_warning
from bot.channels.delivery.withdrawal import NoticeRule, NoticeRules, review_waiting_notices
from bot.channels.health import check_channels, schedule_checks
from bot.channels.media.attachments import fetch_files
from bot.channels.sending import deliver, give_up_delivery, resume_deliveries
from bot.connections.checkup.probes import check_up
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
from bot.payments.settle import settle_payment, watch_payments
from bot.plugins import PLUGINS
from bot.routines.gate import still_permitted, withdraw_outreach
from bot.routines.run import run_routine
from bot.routines.sweep import watch_routines
from bot.staff.assistant.history import give_up_question
from bot.staff.assistant.run import answer_question
from bot.telemetry.export import export_traces, watch_exports
from business.businesses import Business

log = logging.getLogger(__name__)

# By template, when a notice that has not been sent yet is no longer wanted.
NOTICE_RULES: NoticeRules = {
    BOOKED: NoticeRule(still_true),
    CHANGED: NoticeRule(still_true),
    CANCELLED: NoticeRule(still_true),
    NOT_YET_BOOKED: NoticeRule(still_true),
    CLASS_NEWS: NoticeRule(still_true),
    "reminder": NoticeRule(still_going_ahead, withdraw_reminder),
    "waitlist_offer": NoticeRule(still_on_offer),
    "rebooking_offer": NoticeRule(still_unsettled),
    "rebooking_needed": NoticeRule(still_unsettled),
    "follow_up": NoticeRule(still_permitted, withdraw_outreach, must_wait),
    "recall": NoticeRule(still_permitted, withdraw_outreach, must_wait),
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
    watch_payments,
    watch_absences,
    review_notices,
    send_reminders,
    watch_routines,
    watch_waitlist,
    watch_calendars,
    watch_links,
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


def _with_app(handle: Callable[[App, int], object]) -> Callable[[WorkerContext, int], object]:
    return lambda worker, subject: handle(worker.app, subject)


def _sync_calendar(worker: WorkerContext, link_id: int) -> None:
    from bot.calendar_sync.sync import sync  # loaded only where a calendar is connected

    sync(worker.app, link_id)


def _sweep_and_tidy(worker: WorkerContext, _subject: int) -> None:
    sweep(worker.app)
    worker.library.forget_deleted()


HANDLERS: dict[JobName, Callable[[WorkerContext, int], object]] = {
    "sweep": _sweep_and_tidy,
    "alert_staff": _with_app(send_alerts),
    "alert_of_lockout": _with_app(alert_of_lockout),
    "alert_of_mail": _with_app(alert_of_mail),
    "send_reset_links": _with_app(send_reset_links),
    "screen_restored": _with_app(screen_restored),
    "index_documents": _with_app(index_documents),
    "refresh_websites": _with_app(refresh_websites),
    "offer_freed_times": _with_app(offer_freed_times),
    "read_calendar": _with_app(read_calendar),
    "sync_calendar": _sync_calendar,
    "settle_payment": _with_app(settle_payment),
    "run_routine": run_routine,
    "try_question": try_question,
    "check_clashes": _with_app(check_clashes),
    "group_questions": _with_app(group_questions),
    **{job: _with_app(partial(send_warning, trouble)) for trouble, job in WARNING_JOBS.items()},
    "export_traces": lambda worker, _: export_traces(worker.app),
    "send_outside_call": _with_app(send_queued),
    "list_mcp_tools": _with_app(refresh_listings),
    "answer_staff": answer_question,
    "turn": run_turns,
    "screen": _with_app(screen),
    "suggest_reply": suggest_reply,
    "deliver": lambda worker, chat_id: deliver(worker.app, chat_id, NOTICE_RULES),
    "end_pause": _with_app(end_pause),
    "check_up": _with_app(check_up),
    "check_channels": _with_app(check_channels),
    "fetch_files": _with_app(fetch_files),
}
