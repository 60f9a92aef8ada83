"""A stored trace in the vocabulary of Langfuse and of OpenTelemetry's GenAI conventions.

`facts` are named one by one, and hold nobody's words. All else goes in `words`, which needs the opt-in.
"""

from dataclasses import dataclass, field
from typing import Any

from sqlalchemy.orm import Session

from bot.agent.trace import Step, Traced, TurnRecord
from bot.conversations.chats import Chat
from bot.staff.questions import StaffQuestion

LANGFUSE = "langfuse.observation."
_TRIAGE_FACTS = ("language", "mood", "person_score", "anger_score", "repeats", "picked", "handoff", "settled")
_AGENT = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": "frontdesk"}

Json = dict[str, Any]


@dataclass
class Observation:
    """The content of one span."""

    name: str
    type: str
    facts: Json = field(default_factory=dict)
    words: Json = field(default_factory=dict)
    level: str = "DEFAULT"
    status: str = ""


@dataclass(kw_only=True)
class Root(Observation):
    """The span around all others. It has no tokens and no cost: receivers add up those of the model calls."""

    channel: str
    user: str
    session: str


def of_turn(turn: TurnRecord, session: Session) -> Root:
    messages, address = turn.messages(session), session.get_one(Chat, turn.chat_id).address
    said = ("\n".join(one.text for one in messages if one.direction == way) or None for way in ("in", "out"))
    root = Root(
        "turn",
        "agent",
        _AGENT,
        _exchange(*said),
        channel=address.channel,
        user=f"customer-{address.customer_id}",
        session=f"chat-{turn.chat_id}",
    )
    if crash := next((step for step in turn.steps if step.kind == "crash"), None):
        root.level, root.status = "ERROR", crash.detail["error"]
    return root


def of_question(question: StaffQuestion) -> Root:
    return Root(
        "staff_question",
        "agent",
        _AGENT,
        _exchange(question.detail("asked").get("text"), question.detail("answer").get("text") or None),
        *(("ERROR", "Failed") if question.outcome == "failed" else ()),
        channel="routine" if question.key else "panel",
        user=f"staff-{question.user_id}",
        session=f"question-{question.id}" if question.key else f"panel-{question.user_id}",
    )


def of_step(step: Step, record: Traced) -> Observation:
    detail = step.detail
    match step.kind:
        case "model":
            seen = _model_call(step)
        case "tool":
            seen = _tool_call(step, record)
        case "retrieve":
            # Not their names: that of a taught answer is made from a customer's question.
            hits = [{"file": hit.get("file"), "score": hit["score"]} for hit in detail.get("hits", ())]
            facts = {"gen_ai.operation.name": "retrieval"} | _metadata(
                verdict=detail.get("verdict"), hits=hits
            )
            seen = Observation("retrieve", "retriever", facts, _exchange(detail["query"], detail.get("hits")))
        case "check":
            kinds = [problem["kind"] for problem in detail.get("problems", ())]
            facts = _metadata(passed=not step.failed, problems=kinds)
            seen = Observation(
                "check", "guardrail", facts, _exchange(detail.get("reply"), detail.get("problems"))
            )
            if kinds:
                seen.level, seen.status = "WARNING", f"Not sent: {', '.join(kinds)}"
        case "triage":
            seen = Observation("triage", "span", _metadata(**{key: detail.get(key) for key in _TRIAGE_FACTS}))
        case "skipped":
            seen = Observation("skipped", "event", level="WARNING", status=detail["why"])
        case _:
            seen = Observation(step.kind, "span", words=_exchange(detail or None, None))
    if error := detail.get("error"):
        # Only these are known to be worded without the customer's text.
        seen.level, seen.status = "ERROR", error if step.kind in ("model", "crash") else "Failed"
    return seen


def _model_call(step: Step) -> Observation:
    """The span of a model call. One whose words have been deleted has an empty detail, and only counts."""
    provider, _, model = step.name.partition(":")
    facts: Json = {
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": provider,
        "gen_ai.request.model": model,
        LANGFUSE + "model.name": model,
    } | _metadata(purpose=step.purpose)
    words: Json = {}
    if request := step.detail.get("request"):
        facts["gen_ai.request.max_tokens"] = request["max_tokens"]
        facts[LANGFUSE + "model.parameters"] = {"max_tokens": request["max_tokens"]}
        sent = [{"role": "system", "parts": [{"type": "text", "content": request["system"]}]}]
        sent += map(_genai_message, request["messages"])
        words = {"gen_ai.input.messages": sent, "gen_ai.tool.definitions": request["tools"]}
        words[LANGFUSE + "input"] = [line for message in sent for line in _chat_lines(message)]
    if response := step.detail.get("response"):
        facts["gen_ai.response.finish_reasons"] = (response["stop"],)
        reply = _genai_message(response["message"])
        words["gen_ai.output.messages"] = [reply | {"finish_reason": response["stop"]}]
        words[LANGFUSE + "output"] = _chat_lines(reply)
    if not step.failed:
        usage = response["usage"] if response else {}
        read, written = usage.get("cache_read_tokens", 0), usage.get("cache_write_tokens", 0)
        facts |= {
            "gen_ai.response.model": model,
            "gen_ai.usage.input_tokens": step.input_tokens,
            "gen_ai.usage.output_tokens": step.output_tokens,
            "gen_ai.usage.cache_read.input_tokens": read,
            "gen_ai.usage.cache_creation.input_tokens": written,
            # Langfuse adds these up, so its "input" leaves out the cached ones.
            LANGFUSE + "usage_details": {
                "input": step.input_tokens - read - written,
                "output": step.output_tokens,
                "cache_read_input_tokens": read,
                "cache_creation_input_tokens": written,
            },
            LANGFUSE + "cost_details": None if step.cost is None else {"total": float(step.cost)},
        }
    return Observation(f"chat {model}", "generation", facts, words, "ERROR" if step.failed else "DEFAULT")


def _tool_call(step: Step, record: Traced) -> Observation:
    earlier = [one.detail for one in record.steps[: record.steps.index(step)] if one.purpose == "reply"]
    asking = next((one for one in reversed(earlier) if {"request", "response"} <= one.keys()), None)
    offered = [tool["name"] for tool in asking["request"]["tools"]] if asking else []
    calls = asking["response"]["message"]["calls"] if asking else []
    arguments = step.detail.get("arguments")
    ids = (call["id"] for call in calls if (call["name"], call["arguments"]) == (step.name, arguments))
    name = step.name if step.name in offered else "unknown"  # a made-up name could say anything
    facts = {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": name,
        "gen_ai.tool.call.id": next(ids, None),
    }
    refused = bool(step.detail.get("refused"))
    return Observation(
        f"execute_tool {name}",
        "tool",
        facts | _metadata(refused=refused),
        _exchange(arguments, step.detail.get("result")),
        *(("WARNING", "Refused") if refused else ()),
    )


def _genai_message(message: Json) -> Json:
    parts: list[Json] = [
        {"type": "tool_call_response", "id": result["call_id"], "response": result["content"]}
        for result in message.get("results", ())
    ]
    role = "assistant" if "calls" in message else "tool" if parts else "user"
    if message["text"]:
        parts.append({"type": "text", "content": message["text"]})
    return {
        "role": role,
        "parts": parts + [{"type": "tool_call", **call} for call in message.get("calls", ())],
    }


def _chat_lines(message: Json) -> list[Json]:
    """A role and its content for each part, which Langfuse shows as a conversation."""
    return [{"role": message["role"], "content": part.get("content", part)} for part in message["parts"]]


def _exchange(given: object, result: object) -> Json:
    return {LANGFUSE + "input": given, LANGFUSE + "output": result}


def _metadata(**values: object) -> Json:
    return {f"{LANGFUSE}metadata.{key}": value for key, value in values.items()}
