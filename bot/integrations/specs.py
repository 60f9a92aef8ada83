"""What a model is told about the business's own tools."""

from collections.abc import Callable, Iterator
from typing import Any

from bot.llm.messages import ToolSpec
from business.settings.integrations import McpServer, Rules
from business.settings.schema import Settings
from tools.integrations.schemas import declared_schema, served_schema

LONGEST_DESCRIPTION = 1000


def tool_specs(
    settings: Settings, listing: Callable[[McpServer], dict[str, Any]], *, may_act: bool
) -> Iterator[ToolSpec]:
    """The tools to offer a model: only plain reads without `may_act`. `listing` gives a server's tools."""

    def is_allowed(tool: Rules) -> bool:
        return may_act or (tool.risk == "read" and not tool.approval)

    for declared in filter(is_allowed, settings.tools):
        yield _spec(declared.name, declared, declared.description, declared_schema(declared.parameters))
    for server in settings.mcp_servers:
        if not (allowed := {name: tool for name, tool in server.tools.items() if is_allowed(tool)}):
            continue
        listed = listing(server)
        for name, tool in allowed.items():
            if served := listed.get(tool.calls or name):
                description = tool.description or served["description"][:LONGEST_DESCRIPTION] or name
                yield _spec(name, tool, description, served_schema(served["schema"], tool.arguments))


def _spec(name: str, tool: Rules, description: str, schema: dict[str, Any]) -> ToolSpec:
    if tool.risk == "confirm":
        description += " This ends your turn: the system asks the customer to confirm, so don't ask first."
    elif tool.approval:
        description += " This ends your turn: the system asks staff to approve, and tells the customer."
    return ToolSpec(name, " ".join(description.split()), schema)
