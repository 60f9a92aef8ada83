"""Where routines and telemetry plug into a customer's turn, which imports neither."""

from bot.agent.worker_context import Plugins
from bot.routines.ratings import rate_visit, typed_opinion
from bot.routines.recall_consent import ASK_CONSENT_IF_BOOKED, answer_consent, typed_consent
from bot.telemetry.feedback import record_feedback
from bot.telemetry.outbox import queue_trace

PLUGINS = Plugins(
    early_triage=[typed_consent],
    late_triage=[typed_opinion],
    buttons={"rate_visit": rate_visit, "recall_consent": answer_consent},
    after_booking=[ASK_CONSENT_IF_BOOKED],
    on_commit=record_feedback,
    on_trace_end=queue_trace,
)
