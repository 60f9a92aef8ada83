"""The tools that every business has: searching the documents, calling a person, and opting out."""

from collections.abc import Callable
from typing import Annotated, Literal

from pydantic import Field

from knowledge.search import Found
from tools.host import Arguments, CustomerTool, HandoffRequest, Observation, OptOutRequest, Tool, ToolContext
from tools.sources import Source


class SearchKnowledge(Arguments):
    """Search the business's documents. Each question in the customer's message has been searched
    already, so use this only to try other words. If it finds no answer either, call hand_off."""

    query: Annotated[str, Field(min_length=1, description="One self-contained question.")]


class HandOffArguments(Arguments):
    """Pass the chat to a person. The system tells the customer what happens next."""

    reason: Annotated[
        Literal["customer_request", "negative_sentiment", "answer_not_found"],
        Field(
            description="customer_request: they want a person, or something that only staff can do. "
            "negative_sentiment: they are angry or upset. "
            "answer_not_found: nothing answers their question."
        ),
    ]
    summary: Annotated[str, Field(description="One sentence for staff: what the customer needs.")] = ""


class StopMessages(Arguments):
    """Stop the reminders and all other messages that the customer did not ask for. Call it only if they ask
    for that, not for a complaint or a cancellation. The system tells them that it is done."""


def search_tool(search: Callable[[str], Found]) -> CustomerTool:
    def run(_context: ToolContext, given: SearchKnowledge) -> Observation:
        sources = [Source.of(hit.passage, hit.score) for hit in search(given.query).hits]
        return Observation("" if sources else "No document mentions that.", sources=sources)

    return Tool("search_knowledge", "read", SearchKnowledge, run)


HAND_OFF: CustomerTool = Tool(
    "hand_off", "read", HandOffArguments, lambda _context, given: HandoffRequest(given.reason, given.summary)
)
STOP_MESSAGES: CustomerTool = Tool("stop_messages", "read", StopMessages, lambda *_: OptOutRequest())
