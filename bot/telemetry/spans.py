"""Spans made from stored traces, and sent by OTLP. Imported only when there is something to send."""

import hashlib
import json
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import count
from typing import Any

import requests
from opentelemetry.context import Context
from opentelemetry.exporter.otlp.proto.http import Compression
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import ReadableSpan, TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.sdk.trace.id_generator import IdGenerator
from opentelemetry.sdk.trace.sampling import ALWAYS_ON
from opentelemetry.trace import SpanKind, StatusCode, set_span_in_context
from sqlalchemy.orm import Session

from bot.agent.trace import TurnRecord
from bot.core.config import Config
from bot.staff.questions import StaffQuestion
from bot.telemetry import observations, receivers
from bot.telemetry.observations import LANGFUSE, Json, Observation, Root

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = 1_000_000
_PROTOCOL_HEADERS = ("content-type", "content-encoding", "content-length", "user-agent")


class _FixedIds(IdGenerator):
    """Gives a trace the same ids on every try, so that a receiver can tell a repeat."""

    def __init__(self, trace_id: str) -> None:
        self._trace_id = trace_id
        self._numbers: Iterator[int] = count()

    def generate_trace_id(self) -> int:
        return int(self._trace_id, 16)

    def generate_span_id(self) -> int:
        return int(hashlib.sha256(f"{self._trace_id} {next(self._numbers)}".encode()).hexdigest()[:16], 16)


def spans_of(
    config: Config, session: Session, slug: str, record: TurnRecord | StaffQuestion
) -> list[ReadableSpan]:
    """A root span for the turn or the answer to staff, and one for each of its steps."""
    with_words = config.flag("FRONTDESK_TRACE_TEXT", slug)
    if isinstance(record, TurnRecord):
        root = observations.of_turn(record, session)
    else:
        root = observations.of_question(record)
    shared = _on_every_span(config, slug, record, root)
    # Never the global provider: the model SDKs and DBOS would add spans of their own to it.
    provider = TracerProvider(ALWAYS_ON, _resource(config), False, id_generator=_FixedIds(record.trace_id))
    provider.add_span_processor(SimpleSpanProcessor(made := InMemorySpanExporter()))
    tracer = provider.get_tracer("frontdesk")

    def add(seen: Observation, parent: Context, start: int, end: int) -> Context:
        own = {LANGFUSE + "type": seen.type, LANGFUSE + "level": seen.level}
        values = shared | own | {LANGFUSE + "status_message": seen.status or None} | seen.facts
        values |= seen.words if with_words else {}
        attributes = {key: _attribute(value) for key, value in values.items() if value is not None}
        kind = SpanKind.CLIENT if seen.type == "generation" else SpanKind.INTERNAL
        span = tracer.start_span(seen.name, parent, kind, attributes, start_time=start)
        if seen.level == "ERROR":
            span.set_status(StatusCode.ERROR, seen.status)
        span.end(end)
        return set_span_in_context(span, parent)

    began, ended = _nanoseconds(record.started_at), _nanoseconds(record.ended_at or record.started_at)
    parents = [add(root, Context(), began, ended)]
    for step in record.outline():
        del parents[step.depth + 1 :]
        start = began + step.offset * _MILLISECOND
        end = start + step.milliseconds * _MILLISECOND
        parents.append(add(observations.of_step(step, record), parents[-1], start, end))
    return list(made.get_finished_spans())


def send_spans(receiver: receivers.Receiver, spans: list[ReadableSpan]) -> None:
    """Send spans in one OTLP request. Raises NotTaken."""

    def with_own_headers(request: requests.PreparedRequest) -> requests.PreparedRequest:
        for name in [name for name in request.headers if name.lower() not in _PROTOCOL_HEADERS]:
            del request.headers[name]
        request.headers.update(receiver.headers)
        return request

    # The exporter takes a redirect for success, and does not follow it. So the status decides.
    statuses: list[int] = []
    session = requests.Session()
    session.hooks["response"].append(lambda response, **_: statuses.append(response.status_code))
    exporter = OTLPSpanExporter(
        receiver.url, timeout=receiver.timeout, compression=Compression(receiver.compression), session=session
    )
    # The exporter adds the headers and certificates of the process's OTEL_ variables to any request.
    # Those are one receiver's credentials, which another must not get.
    session.auth = with_own_headers
    session.verify = receiver.certificate or True
    certificate, key = receiver.client_certificate, receiver.client_key
    session.cert = (certificate, key) if certificate and key else certificate or None
    try:
        exporter.export(spans)
    finally:
        exporter.shutdown()  # type: ignore[no-untyped-call]
    if not statuses:
        raise receivers.NotTaken("The receiver could not be reached. Check its address.")
    if statuses[-1] >= 300:
        raise receivers.NotTaken(f"The receiver answered {statuses[-1]}. Check its address and its keys.")


def _on_every_span(config: Config, slug: str, record: TurnRecord | StaffQuestion, root: Root) -> Json:
    metadata = {
        "business": slug,
        "channel": root.channel,
        "outcome": record.outcome,
        root.name: str(record.id),
    }
    if isinstance(record, TurnRecord) and (address := config.public_url(slug)):
        metadata["page"] = f"{address}/turns/{record.id}"
    return {
        "user.id": f"{slug}-{root.user}",
        "session.id": f"{slug}-{root.session}",
        "gen_ai.conversation.id": f"{slug}-{root.session}",
        "langfuse.trace.name": root.name,
        "langfuse.trace.tags": (slug, root.channel, record.outcome),
        "langfuse.environment": receivers.environment(config, slug),
        "langfuse.release": receivers.release(config),
    } | {f"langfuse.trace.metadata.{key}": value for key, value in metadata.items()}


def _resource(config: Config) -> Resource:
    given = receivers.pairs_in(config.get("OTEL_RESOURCE_ATTRIBUTES"))
    name = config.get("OTEL_SERVICE_NAME") or given.get("service.name", "frontdesk")
    return Resource({"service.version": receivers.release(config), **given, "service.name": name})


def _attribute(value: Any) -> Any:
    """A value as OTLP takes it: a list or dict as JSON, and no half emoji, which would spoil the batch."""
    if isinstance(value, list | dict):
        value = json.dumps(value, ensure_ascii=False)
    return value.encode(errors="replace").decode() if isinstance(value, str) else value


def _nanoseconds(moment: datetime) -> int:
    return (moment - _EPOCH) // timedelta(microseconds=1) * 1000
