"""Scripted steps, and the part that the stand-ins for model providers share."""

import itertools
import json
import re
import threading
from collections import deque
from dataclasses import dataclass, field

from tests.standins.server import HttpResponse, Standin, json_response

KEY = "test-model-key"


@dataclass(frozen=True)
class Step:
    text: str = ""
    calls: tuple = ()  # of (name, arguments)
    reason: str = ""  # in Anthropic's words; the OpenAI stand-in translates
    status: int = 200
    headers: dict = field(default_factory=dict)
    body: bytes | None = None
    wait: float = 0
    drop: bool = False
    halfway: object = None  # when streamed: "cut", "error", or an Event that the second half waits for


def say(text):
    return Step(text)


def call(name, /, **arguments):
    return Step(calls=((name, arguments),))


def reply(*parts, **arguments):
    """A reply in typed parts. A source is named by some of its words, and the stand-in finds its id."""

    def step(body):
        def resolved(part):
            return part | {"sources": [source_id(body, words) for words in part.get("sources", ())]}

        return call("reply_to_customer", parts=list(map(resolved, parts)), **arguments)

    return step


def fact(text, *sources):
    return {"type": "fact", "text": text, "sources": sources}


def calculation(text, expression, *sources, unit="money"):
    return {"type": "calculation", "text": text, "expression": expression, "sources": sources, "unit": unit}


def show(*sources, **more):
    return {"type": "show", "sources": sources, **more}


def question(text):
    return {"type": "question", "text": text}


def text_in(value):
    """All the text of a request's body, whichever provider's it is."""
    if isinstance(value, dict):
        named = ("instructions", "system", "messages", "input", "content", "text", "output")
        return "\n".join(text_in(value[name]) for name in named if name in value)
    return (
        "\n".join(map(text_in, value)) if isinstance(value, list) else value if isinstance(value, str) else ""
    )


def sources_in(body):
    found = re.findall(r'<source id="(\w+)" kind="(\w+)">\n(.*?)\n</source>', text_in(body), re.DOTALL)
    return {name: (kind, text) for name, kind, text in found}


def source_id(body, words):
    """The last source with these words, or of this kind. Where there is none, the words themselves."""
    if words == "customer":
        return re.findall(r"own words or photos, name (\w+)", text_in(body))[-1]
    sources = sources_in(body).items()
    found = [
        name for name, (kind, text) in sources if words == kind or (words in text and kind != "customer")
    ]
    return found[-1] if found else words


def is_verification(body):
    return "tools" not in body and '<statement n="1"' in text_in(body)


def verdicts(body, false=(), unknown=()):
    """A verifier that believes every statement, but for those that hold any of the given words."""
    text, sources, given = text_in(body), sources_in(body), []
    for number, cited, said in re.findall(r'<statement n="(\d+)"([^>]*)>(.*?)</statement>', text, re.DOTALL):
        backing = re.findall(r"s\d+", cited[8:]) or _likely_sources(said, sources)
        verdict = "supported" if backing else "no_claim"
        verdict = "unknown" if any(words in said for words in unknown) else verdict
        verdict = "unsupported" if any(words in said for words in false) else verdict
        given.append({"n": int(number), "verdict": verdict, "sources": backing})
    return say(json.dumps({"code": re.findall(r"<code>(\w+)</code>", text)[-1], "verdicts": given}))


def _likely_sources(said, sources):
    """The source that shares the most words with a statement, what was done, and records for its figures."""

    def shared(name):
        words, others = (set(re.findall(r"\w{4,}|\d+", each.lower())) for each in (said, sources[name][1]))
        return len(words & others) + any(map(str.isdigit, words & others))

    usable = [name for name, (kind, _) in sources.items() if kind not in ("customer", "question", "clock")]
    likely = [name for name in [max(usable, key=shared, default=None)] if name and shared(name) > 1]
    needs_records = re.search(r"\d", said) and not (likely and sources[likely[0]][0] == "document")
    for name in usable:
        kind, text = sources[name]
        if kind == "card" and "confirm" in said.lower():
            return [name]
        if kind == "done" or (
            needs_records and kind not in ("document", "setting") and re.search(r"\d", text)
        ):
            likely += [] if name in likely else [name]
    return likely


def bad_call(name, arguments='{"cut": '):
    """A call whose arguments are not a JSON object."""
    return Step(calls=((name, arguments),))


def calls(*steps):
    """Several `call` steps, and perhaps a `say`, in one response."""
    if any(map(callable, steps)):
        return lambda body: calls(*(step(body) if callable(step) else step for step in steps))
    return Step("".join(step.text for step in steps), tuple(each for step in steps for each in step.calls))


def stop(reason, text="", *steps):
    """A response with this stop reason, holding the calls of any further steps."""
    return Step(text, calls(*steps).calls, reason)


def fail(status, retry_after=None, headers=None, message="A scripted failure"):
    waiting = {} if retry_after is None else {"retry-after": str(retry_after)}
    return Step(message, status=status, headers=waiting | (headers or {}))


def hang(seconds, then=None):
    """Waits, and then does the step `then`, or else drops the connection."""
    return Step(**vars(then or Step(drop=True)) | {"wait": seconds})


def halfway(step, then):
    """A streamed step that stops in the middle of its events. See `Step.halfway`."""
    return Step(**vars(step) | {"halfway": then})


def garbage(body=b"<html>Sign in to this network</html>"):
    """A 200 with exactly these bytes, or with this value as JSON."""
    return Step(body=body if isinstance(body, bytes) else json.dumps(body).encode())


class Refused(Exception):
    def __init__(self, message, status=400):
        super().__init__(message)
        self.status = status


def require(condition, message, status=400):
    if not condition:
        raise Refused(message, status)


def tokens(value):
    return len(json.dumps(value, ensure_ascii=False)) // 4 + 1


def pieces(text):
    return [text[at : at + 5] for at in range(0, len(text), 5)]


def schemas_in(schema):
    """The schema, and every one inside it."""
    if isinstance(schema, dict):
        yield schema
        named = [*schema.get("properties", {}).values(), *schema.get("$defs", {}).values()]
        for each in [*named, *schema.get("anyOf", []), schema.get("items")]:
            yield from schemas_in(each)


class ModelStandin(Standin):
    paths = ()

    def __init__(self, key=KEY):
        super().__init__()
        self.key = key
        self.has_credit = True
        self.requests = []  # the bodies that were accepted
        self.refused = []  # why each of the others was not
        self.verifications = []  # the verifier's requests, which are not among those
        self.false, self.unknown = [], []  # words for which the verifier gives these verdicts
        self.verifier = lambda body: verdicts(body, self.false, self.unknown)
        self._steps = deque()
        self._function = None
        self._numbers = itertools.count(1)
        self._lock = threading.Lock()

    def script(self, *steps):
        """Adds steps, one for each request. A step may be a function of the request's body."""
        self._steps.extend(steps)
        return self

    def respond_with(self, function):
        """Once the script is used up, `function(body)` gives each step. With neither, it is a 500."""
        self._function = function
        return self

    def handle(self, request):
        try:
            require(request.method == "POST" and request.path in self.paths, "Not found", 404)
            self.check_headers(request.headers)
            if not self.has_credit:
                return json_response(*self.no_credit())
            try:
                body = request.json()
                self.check(body, request.path)
            except (ValueError, KeyError, TypeError) as error:
                raise Refused(f"Malformed request: {error!r}") from None
        except Refused as refusal:
            self.refused.append(str(refusal))
            return json_response(self.error(refusal.status, str(refusal)), refusal.status)
        with self._lock:
            if is_verification(body):
                self.verifications.append(body)
                step = self.verifier
            else:
                self.requests.append(body)
                step = self._steps.popleft() if self._steps else self._function
        while callable(step):
            step = step(body)
        step = step or fail(500)
        if self.closing.wait(step.wait) or step.drop:
            return None
        if step.body is not None:
            return HttpResponse(200, step.body)
        if step.status != 200:
            return json_response(self.error(step.status, step.text), step.status, step.headers)
        if body.get("stream"):
            events = list(self.events(self.answer(step, body), body))
            return HttpResponse(200, self._stream(events, step.halfway), "text/event-stream")
        return json_response(self.answer(step, body))

    def _stream(self, events, then):
        for at, event in enumerate(events):
            if then and at == len(events) // 2:
                if then == "error":
                    yield framed(self.error(529, "Overloaded"))
                if then in ("cut", "error"):
                    return
                while not then.wait(0.02) and not self.closing.is_set():
                    pass
            frame = framed(event)
            yield from (frame[:-7], frame[-7:])  # a network splits lines, and even letters

    def new_id(self, prefix):
        return f"{prefix}_{self.url.rpartition(':')[2]}{next(self._numbers):06}"


def framed(event):
    if isinstance(event, str):
        return f"data: {event}\n\n".encode()
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event, ensure_ascii=False)}\n\n".encode()
