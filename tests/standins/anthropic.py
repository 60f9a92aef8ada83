"""Anthropic's Messages API: scripted, and as strict as the real one.

with AnthropicStandin() as claude:
    claude.script(call("find_times", day="2027-03-02"), say("There is room at 3pm."))
    environment |= claude.environment
"""

import hashlib
import json
import re

from tests.standins.model import KEY, ModelStandin, pieces, require, schemas_in, tokens

VERSIONS = {"2023-06-01", "2026-10-21"}
MODELS = re.compile(
    r"claude-((fable|mythos)-5(-[12])?|opus-(5(-[56])?|4-[5-8])|sonnet-(5(-[56])?|4-6)|haiku-(5-5|4-5(-20251001)?))"
)
FIELDS = {"model", "max_tokens", "messages", "system", "tools", "tool_choice", "thinking", "output_config"}
FIELDS |= {"cache_control", "metadata", "stop_sequences", "service_tier", "stream"}
NONSTANDARD = re.compile(r"x-.*|nullable|discriminator|example")
PROPERTY = re.compile(r"[a-zA-Z0-9_.-]{1,64}")
FEWEST_CACHED_TOKENS = 512
THINKING = ("thinking", "redacted_thinking")
ERRORS = {
    400: "invalid_request_error",
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    529: "overloaded_error",
}


class AnthropicStandin(ModelStandin):
    paths = ("/v1/messages",)

    def __init__(self, key=KEY, thinking=True):
        super().__init__(key)
        self.thinking = thinking
        self._cache = set()
        self._paused = set()

    @property
    def environment(self):
        return {"ANTHROPIC_API_KEY": self.key, "ANTHROPIC_BASE_URL": self.url}

    def error(self, status, message):
        error = {"type": ERRORS.get(status, "api_error"), "message": message}
        return {"type": "error", "error": error, "request_id": self.new_id("req")}

    def no_credit(self):
        message = "Your credit balance is too low to access the Anthropic API. Please go to Plans & Billing."
        return self.error(400, message), 400

    def check_headers(self, headers):
        given = headers.get("x-api-key") or headers.get("Authorization", "").removeprefix("Bearer ")
        require(given == self.key, "invalid API key", 401)
        require(headers.get("anthropic-version") in VERSIONS, "anthropic-version: missing or unknown")

    def check(self, body, _path):
        require(MODELS.fullmatch(body["model"]), f"model: {body['model']}", 404)
        require(body.keys() <= FIELDS, f"{sorted(body.keys() - FIELDS)}: not permitted")
        require(body["max_tokens"] >= 1, "max_tokens: must be at least 1")
        is_old = "-4-5" in body["model"]
        _check_options(body, is_old)
        _check_tools(body.get("tools", []))
        require(all(message["content"] for message in body["messages"]), "messages must not be empty")
        parts = _parts(body)
        require(
            sum("cache_control" in part for _, part in parts) + ("cache_control" in body) <= 4,
            "over 4 cache_control",
        )
        for _, block in parts:
            require(block.get("type") != "text" or block["text"].strip(), "text blocks must be non-empty")
            require(
                block.get("type") not in THINKING or "cache_control" not in block, "thinking cannot be cached"
            )
        turns = _merged(body["messages"])
        require(turns and turns[0][0] == "user", "the first message must use the user role")
        may_prefill = is_old or _digest(_without_thinking(parts)) in self._paused
        require(turns[-1][0] == "user" or may_prefill, "this model does not support prefill")
        _check_pairs(turns)
        _check_signatures(parts)

    def answer(self, step, body):
        parts, content = _parts(body), []
        if self.thinking and "haiku-4-5" not in body["model"]:
            signatures = [block["signature"] for _, block in parts if block.get("type") == "thinking"]
            signature = f"{_binding(parts, '')}.{_digest(signatures[-1:])}"
            content.append({"type": "thinking", "thinking": "", "signature": signature})
        if step.text:
            content.append({"type": "text", "text": step.text, "citations": None})
        for name, arguments in step.calls:
            content.append({"type": "tool_use", "id": self.new_id("toolu"), "name": name, "input": arguments})
        if step.reason == "pause_turn":
            self._paused.add(_digest(_without_thinking(parts + [("assistant", block) for block in content])))
        return {
            "id": self.new_id("msg"),
            "type": "message",
            "role": "assistant",
            "model": body["model"],
            "content": content,
            "stop_reason": step.reason or ("tool_use" if step.calls else "end_turn"),
            "stop_details": None,
            "usage": self._input_usage(body["model"], parts) | {"output_tokens": tokens(content)},
        }

    def events(self, message, _body):
        usage = message["usage"]
        opening = message | {"content": [], "stop_reason": None, "usage": usage | {"output_tokens": 1}}
        yield {"type": "message_start", "message": opening}
        yield {"type": "ping"}
        for index, block in enumerate(message["content"]):
            empty, deltas = _in_deltas(block)
            yield {"type": "content_block_start", "index": index, "content_block": block | empty}
            yield from ({"type": "content_block_delta", "index": index, "delta": each} for each in deltas)
            yield {"type": "content_block_stop", "index": index}
        yield {
            "type": "message_delta",
            "delta": {"stop_reason": message["stop_reason"], "stop_sequence": None, "stop_details": None},
            "usage": {"input_tokens": None, "output_tokens": usage["output_tokens"]},
        }
        yield {"type": "message_stop"}

    def _input_usage(self, model, parts):
        """Reads the longest prefix that was marked before, and writes up to the last marker."""
        prefix, size, read, cached, marked = model, 0, 0, 0, []
        hit = 0
        for role, block in parts:
            prefix = _digest([prefix, role, _unmarked(block)])
            size += tokens(_unmarked(block))
            hit = size if prefix in self._cache else hit
            if "cache_control" in block and size >= FEWEST_CACHED_TOKENS:
                read, cached = hit, size
                marked.append(prefix)
        self._cache.update(marked)
        return {
            "input_tokens": size - cached,
            "cache_read_input_tokens": read,
            "cache_creation_input_tokens": cached - read,
        }


def _in_deltas(block):
    """What the block starts with, and what fills it."""
    if block["type"] == "thinking":
        return {"signature": ""}, [{"type": "signature_delta", "signature": block["signature"]}]
    if block["type"] == "text":
        return {"text": ""}, [{"type": "text_delta", "text": each} for each in pieces(block["text"])]
    given = block["input"]
    written = given if isinstance(given, str) else json.dumps(given) if given else ""
    return {"input": {}}, [
        {"type": "input_json_delta", "partial_json": each} for each in ["", *pieces(written)]
    ]


def _check_options(body, is_old):
    effort = body.get("output_config", {}).get("effort")
    require(effort in (None, "low", "medium", "high", "xhigh", "max"), "output_config.effort: unknown")
    require(not effort or "haiku-4-5" not in body["model"], "this model does not support effort")
    forced = body.get("tool_choice", {}).get("type") in ("any", "tool")
    require(is_old or not forced, "this model does not support forced tool_choice")
    require(
        is_old or body.get("thinking", {}).get("type", "adaptive") == "adaptive", "thinking: only adaptive"
    )


def _check_tools(tools):
    require(len({tool["name"] for tool in tools}) == len(tools), "tool names must be unique")
    for number, tool in enumerate(tools):
        require(re.fullmatch(r"[\w-]{1,128}", tool["name"], re.ASCII), "tools: bad name")
        require(tool["input_schema"].get("type") == "object", "input_schema.type must be object")
        for schema in schemas_in(tool["input_schema"]):
            _check_schema(schema, tool.get("strict"))
        require(
            all(map(PROPERTY.fullmatch, tool["input_schema"].get("properties", {}))),
            f"tools.{number}.custom.input_schema.properties: "
            f"Property keys should match pattern '^{PROPERTY.pattern}$'",
        )


def _check_schema(schema, strict):
    require(not any(map(NONSTANDARD.fullmatch, schema)), "input_schema: nonstandard keyword")
    if strict:
        require(
            schema.get("type") != "object" or schema.get("additionalProperties") is False,
            "strict: open object",
        )
        require(not schema.keys() & {"minimum", "maximum", "minLength", "maxLength"}, "strict: bounds")


def _check_pairs(turns):
    seen, open_calls = set(), []
    for role, blocks in turns:
        require(role in ("user", "assistant"), f"unexpected role {role}")
        results = [block for block in blocks if block["type"] == "tool_result"]
        answered = sorted(result["tool_use_id"] for result in results)
        require(answered == sorted(open_calls), "each tool_use needs one tool_result in the next message")
        require(blocks[: len(results)] == results, "tool_result blocks must come first")
        require(
            all(each.get("content") for each in results if each.get("is_error")), "an error needs content"
        )
        require(blocks[-1]["type"] != "thinking", "the final block cannot be thinking")
        open_calls = []
        for block in blocks:
            if block["type"] == "tool_use":
                require(
                    role == "assistant" and isinstance(block["input"], dict), "tool_use.input: not an object"
                )
                require(re.fullmatch(r"[\w-]+", block["id"], re.ASCII), "tool_use.id: bad characters")
                require(block["id"] not in seen, "tool_use ids must be unique")
                seen.add(block["id"])
                open_calls.append(block["id"])
    require(not open_calls, "each tool_use needs one tool_result in the next message")


def _check_signatures(parts):
    """A signature is bound to all that came before it. Thinking may be dropped only from the start."""
    earlier = []
    for at, (_, block) in enumerate(parts):
        if block.get("type") == "thinking":
            binding, _, previous = block["signature"].partition(".")
            require(
                binding == _binding(parts[:at], block["thinking"]),
                "thinking is bound to a different conversation",
            )
            require(not earlier or previous == _digest(earlier), "thinking was removed from the middle")
            earlier = [block["signature"]]


def _blocks(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _merged(messages):
    turns = []
    for message in messages:
        if not turns or turns[-1][0] != message["role"]:
            turns.append((message["role"], []))
        turns[-1][1].extend(_blocks(message["content"]))
    return turns


def _parts(body):
    """The prompt in the order that caches and signatures see it."""
    parts = [("tools", tool) for tool in body.get("tools", [])]
    parts += [("system", block) for block in _blocks(body.get("system") or [])]
    return parts + [(each["role"], block) for each in body["messages"] for block in _blocks(each["content"])]


def _unmarked(block):
    return {name: value for name, value in block.items() if name != "cache_control"}


def _without_thinking(parts):
    return [(role, _unmarked(block)) for role, block in parts if block.get("type") not in THINKING]


def _binding(parts, thought):
    return _digest([_without_thinking(parts), thought])


def _digest(value):
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:24]
