"""The two ways to get help with a question: the documents, and a person."""

from collections.abc import Callable, Sequence
from typing import Annotated, Literal

from pydantic import Field

from knowledge.passages import Passage
from knowledge.search import Found, Hit
from tools.host import Arguments, Context, CustomerTool, HandoffRequest, Observation, Tool


class SearchKnowledge(Arguments):
    """Search the business's documents. The customer's message has been searched already, so use this
    only for other words or a second topic. If it finds no answer either, call hand_off."""

    query: Annotated[str, Field(min_length=1, description="One self-contained question.")]


class HandOff(Arguments):
    """Pass the chat to a person, and end your turn. The system tells the customer what happens next."""

    reason: Annotated[
        Literal["customer_request", "negative_sentiment", "answer_not_found"],
        Field(
            description="customer_request: they want a person, or something that only staff can do. "
            "negative_sentiment: they are angry or upset. "
            "answer_not_found: neither the facts nor the documents answer their question."
        ),
    ]
    summary: Annotated[str, Field(description="One sentence for staff: what the customer needs.")] = ""


def search_tool(search: Callable[[str], Found]) -> CustomerTool:
    def run(_context: Context, given: SearchKnowledge) -> Observation:
        found = search(given.query)
        return Observation(quote_passages(found.hits) or "No document mentions that.", found=found)

    return Tool("search_knowledge", "read", SearchKnowledge, run)


def passage_text(passage: Passage) -> str:
    return f"{passage.questions[0] if passage.questions else passage.heading}\n{passage.text}".strip()


def quote_passages(hits: Sequence[Hit]) -> str:
    return "\n".join(f"<passage>\n{as_data(passage_text(hit.passage))}\n</passage>" for hit in hits)


def as_data(text: str) -> str:
    """Outside text must not be able to close the tag that it is quoted in."""
    return text.replace("<", "‹")


HAND_OFF: CustomerTool = Tool(
    "hand_off", "read", HandOff, lambda _context, given: HandoffRequest(given.reason, given.summary)
)
