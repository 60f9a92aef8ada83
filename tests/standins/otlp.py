"""A receiver of OTLP over HTTP. Given keys, it is Langfuse: its paths, its sign-in and its scores."""

import gzip
import json
import re
from base64 import b64encode
from dataclasses import dataclass

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.standins.model import Refused, require
from tests.standins.server import HttpResponse, Standin, json_response

TYPES = {"span", "generation", "event", "agent", "tool", "retriever", "guardrail", "chain", "embedding"}
ON_EVERY_SPAN = {"user.id", "session.id", "langfuse.environment", "langfuse.release"}
ON_EVERY_SPAN |= {"langfuse.trace.name", "langfuse.trace.tags"}
SCORE_FIELDS = {"id", "traceId", "observationId", "name", "value", "dataType", "comment", "environment"}


@dataclass
class Span:
    name: str
    trace_id: str
    id: str
    parent_id: str
    start: int
    end: int
    is_error: bool
    attributes: dict
    resource: dict

    def own(self, key):
        return self.attributes.get(f"langfuse.observation.{key}")


class OtlpStandin(Standin):
    def __init__(self, public_key=None, secret_key=None):
        super().__init__()
        self.keys = public_key and f"{public_key}:{secret_key}"
        self.spans, self.scores, self.refused = [], [], []
        self.bodies = b""  # all that arrived, uncompressed
        self.fails = lambda body: None  # the status to fail a request with

    def of_type(self, wanted):
        return [span for span in self.spans if span.own("type") == wanted]

    def scores_of(self, trace_id):
        return {score["name"]: score["value"] for score in self.scores if score["traceId"] == trace_id}

    def handle(self, request):
        body = (
            gzip.decompress(request.body) if request.headers["Content-Encoding"] == "gzip" else request.body
        )
        self.bodies += body
        if status := self.fails(body):
            return HttpResponse(status)
        try:
            require(request.method == "POST", "POST only", 405)
            if self.keys:
                expected = "Basic " + b64encode(self.keys.encode()).decode()
                require(request.headers["Authorization"] == expected, "Wrong keys", 401)
                if request.path == "/api/public/scores":
                    return self._take_score(request)
                require(request.headers["x-langfuse-ingestion-version"] == "4", "No ingestion version")
            path = "/api/public/otel/v1/traces" if self.keys else "/v1/traces"
            require(request.path == path, f"Nothing at {request.path}", 404)
            require(request.headers["Content-Type"] == "application/x-protobuf", "Not protobuf", 415)
            self._take_spans(ExportTraceServiceRequest.FromString(body))
        except Refused as refusal:
            self.refused.append(str(refusal))
            return json_response({"message": str(refusal)}, refusal.status)
        return HttpResponse(200, b"", "application/x-protobuf")

    def _take_spans(self, export):
        spans = [
            Span(
                span.name,
                *(part.hex() for part in (span.trace_id, span.span_id, span.parent_span_id)),
                span.start_time_unix_nano,
                span.end_time_unix_nano,
                span.status.code == span.status.STATUS_CODE_ERROR,
                _values(span.attributes),
                _values(group.resource.attributes),
            )
            for group in export.resource_spans
            for scope in group.scope_spans
            for span in scope.spans
        ]
        known = {(span.trace_id, span.id): span for span in self.spans + spans}
        require(len(known) == len(self.spans + spans), "A span came twice")
        for span in spans:
            require((len(span.trace_id), len(span.id)) == (32, 16), "Bad ids")
            require(span.attributes.keys() >= ON_EVERY_SPAN, f"{span.name} lacks a trace attribute")
            require(span.own("type") in TYPES, "Unknown type")
            require(span.own("level") in ("DEBUG", "DEFAULT", "WARNING", "ERROR"), "Unknown level")
            parent = known.get((span.trace_id, span.parent_id)) if span.parent_id else span
            require(parent, f"{span.name} has no parent")
            require(
                0 < parent.start <= span.start <= span.end <= parent.end, f"{span.name} leaves its parent"
            )
            for key in ("usage_details", "cost_details"):
                if span.own(key):
                    require(span.own("type") == "generation", "Only a generation has usage")
                    require(all(amount >= 0 for amount in json.loads(span.own(key)).values()), "Bad usage")
        self.spans += spans

    def _take_score(self, request):
        score = request.json()
        require({"traceId", "name", "value"} <= score.keys() <= SCORE_FIELDS, "Wrong fields")
        require(re.fullmatch("[0-9a-f]{32}", score["traceId"]), "Bad trace id")
        allowed = {"CATEGORICAL": (str,), "NUMERIC": (int, float), "BOOLEAN": (int, float)}[score["dataType"]]
        require(type(score["value"]) in allowed, "The value is not of its type")
        require(score["dataType"] != "BOOLEAN" or score["value"] in (0, 1), "A boolean is 0 or 1")
        self.scores.append(score)
        return json_response({"id": score["id"]})


def _values(attributes):
    return {pair.key: _value(pair.value) for pair in attributes}


def _value(any_value):
    value = getattr(any_value, kind := any_value.WhichOneof("value"))
    return [_value(each) for each in value.values] if kind == "array_value" else value
