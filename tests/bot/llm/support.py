"""The providers that every test of the contract runs against, and a request for them."""

from dataclasses import replace

from bot.llm.messages import Request, ToolResult, ToolSpec, UserMessage
from tests.standins.anthropic import AnthropicStandin
from tests.standins.openai import OpenAIStandin

PROVIDERS = {
    "anthropic:claude-sonnet-5-6": AnthropicStandin,
    "openai:gpt-5-mini": OpenAIStandin,
    "openai:gpt-6-astra": OpenAIStandin,
    "openai:qwen3:8b": lambda: OpenAIStandin(key=None),
}
FIND = ToolSpec("find", "Finds free times.", {"type": "object", "properties": {"day": {"type": "string"}}})
ASK = Request("You are a front desk.", (UserMessage("Any time on Tuesday? My name is Zelda."),), (FIND,))


def answered(request, response):
    results = tuple(ToolResult(each.id, f"result {each.arguments}") for each in response.message.calls)
    return replace(request, messages=(*request.messages, response.message, UserMessage(results=results)))
