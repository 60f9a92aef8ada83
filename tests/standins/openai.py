"""OpenAI's Chat Completions and Responses, driven by the same steps as the Anthropic stand-in.

With `key=None` it is a local server: any key and any model name will do, and roles must alternate.
"""

import json
import re

from tests.standins import openai_responses as responses
from tests.standins.model import ModelStandin, pieces, require, tokens

FIELDS = {"model", "messages", "tools", "tool_choice", "parallel_tool_calls", "reasoning_effort"}
FIELDS |= {
    "max_tokens",
    "max_completion_tokens",
    "temperature",
    "top_p",
    "stop",
    "user",
    "stream",
    "stream_options",
}
REASONS = {
    "end_turn": "stop",
    "stop_sequence": "stop",
    "pause_turn": "stop",
    "tool_use": "tool_calls",
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "refusal": "content_filter",
    "schema_enforcement_failed": "error",
}
CODES = {401: "invalid_api_key", 404: "model_not_found", 429: "rate_limit_exceeded"}


class OpenAIStandin(ModelStandin):
    paths = ("/v1/chat/completions", "/v1/responses")

    @property
    def environment(self):
        return {"OPENAI_API_KEY": self.key or "", "OPENAI_BASE_URL": f"{self.url}/v1"}

    def error(self, status, message):
        kind = "server_error" if status >= 500 else "invalid_request_error"
        return {"error": {"message": message, "type": kind, "param": None, "code": CODES.get(status)}}

    def no_credit(self):
        message = "You exceeded your current quota, please check your plan and billing details."
        return {
            "error": {"message": message, "type": "insufficient_quota", "code": "insufficient_quota"}
        }, 429

    def check_headers(self, headers):
        given = headers.get("Authorization", "").removeprefix("Bearer ")
        require(self.key in (None, given), f"Incorrect API key provided: {given}", 401)

    def check(self, body, path):
        if path == "/v1/responses":
            responses.check(body)
            return
        require(body.keys() <= FIELDS, f"Unrecognized arguments: {sorted(body.keys() - FIELDS)}")
        require(body.get("stream") or "stream_options" not in body, "stream_options: only with stream")
        require(body.get("tools") != [], "tools: empty array")
        for tool in body.get("tools", []):
            require(tool["type"] == "function", "tools: unknown type")
            responses.check_function(tool["function"])
        _check_messages(body["messages"], must_alternate=self.key is None)
        if self.key is not None:
            _check_model(body)

    def answer(self, step, body):
        if "input" in body:
            return responses.answer(step, body, self.new_id)
        message = {"role": "assistant", "content": step.text or None, "refusal": None}
        if step.calls:
            message["tool_calls"] = [
                {
                    "id": self.new_id("call"),
                    "type": "function",
                    "function": {
                        "name": name,
                        "arguments": given if isinstance(given, str) else json.dumps(given),
                    },
                }
                for name, given in step.calls
            ]
        reason = REASONS.get(step.reason, step.reason) or ("tool_calls" if step.calls else "stop")
        usage = {"prompt_tokens": tokens(body), "completion_tokens": tokens(message)}
        return {
            "id": self.new_id("chatcmpl"),
            "object": "chat.completion",
            "created": 0,
            "model": body["model"],
            "choices": [{"index": 0, "message": message, "finish_reason": reason}],
            "usage": usage | {"total_tokens": sum(usage.values())},
        }

    def events(self, completion, body):
        if "input" in body:
            yield from responses.events(completion)
            return
        choice = completion["choices"][0]
        chunk = completion | {"object": "chat.completion.chunk", "usage": None}
        deltas = [{"role": "assistant", "content": "", "refusal": None}]
        deltas += [{"content": each} for each in pieces(choice["message"]["content"] or "")]
        for index, made in enumerate(choice["message"].get("tool_calls", [])):
            parts = [made | {"function": made["function"] | {"arguments": ""}}]
            parts += [{"function": {"arguments": each}} for each in pieces(made["function"]["arguments"])]
            deltas += [{"tool_calls": [part | {"index": index}]} for part in parts]
        for delta in deltas:
            yield chunk | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]}
        yield chunk | {"choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]}
        if body.get("stream_options", {}).get("include_usage"):
            yield chunk | {"choices": [], "usage": completion["usage"]}
        yield "[DONE]"


def _check_model(body):
    require(re.match(r"gpt-\d|o\d", body["model"]), f"The model {body['model']} does not exist", 404)
    require(not {"max_tokens", "max_completion_tokens"} <= body.keys(), "Set only one token limit")
    if responses.ALWAYS_REASONS.match(body["model"]):
        require(
            body.get("reasoning_effort") != "none", "reasoning_effort does not support 'none' with this model"
        )
        require(
            "tools" not in body, "Function tools are not supported here for this model. Use /v1/responses"
        )
    unsupported = {"reasoning_effort"} if body["model"].startswith("gpt-4") else {"max_tokens", "temperature"}
    require(
        not unsupported & body.keys(), f"Unsupported with this model: {sorted(unsupported & body.keys())}"
    )


def _check_messages(messages, must_alternate):
    require(messages, "messages: empty array")
    open_calls, previous = set(), None
    for message in messages:
        role = message["role"]
        require(role in ("system", "developer", "user", "assistant", "tool"), f"Unknown role {role}")
        require(
            isinstance(message.get("content"), str | list) or message.get("tool_calls"), "content is required"
        )
        if role == "tool":
            require(message["tool_call_id"] in open_calls, "A tool message must answer a preceding call")
            open_calls.remove(message["tool_call_id"])
        else:
            require(not open_calls, "tool_calls must be followed by a tool message for each id")
            require(not must_alternate or role != previous, "Conversation roles must alternate")
        require(message.get("tool_calls") != [], "tool_calls: empty array")
        for each in message.get("tool_calls", []):
            require(isinstance(json.loads(each["function"]["arguments"]), dict), "arguments: not an object")
            open_calls.add(each["id"])
        previous = role
    require(not open_calls, "tool_calls must be followed by a tool message for each id")
