"""The two ways to get help with a question: the documents, and a person."""

from collections.abc import Callable, Iterable
from typing import Annotated, Literal

from pydantic import Field

from knowledge.passages import Passage
from knowledge.search import Found
from tools.host import Arguments, CustomerTool, HandoffRequest, Observation, Tool, ToolContext


class SearchKnowledge(Arguments):
    """Search the business's documents. The customer's message has been searched already, so use this
    only for other words or a second topic. If it finds no answer either, call hand_off."""

    query: Annotated[str, Field(min_length=1, description="One self-contained question.")]


class HandOffArguments(Arguments):
    """Pass the chat to a person, and end your turn. The system tells the customer what happens next."""

    reason: Annotated[
        Literal["customer_request", "negative_sentiment", "answer_not_found"],
        Field(
            description="customer_request: they want a person, or something that only staff can do. You "
            "then stay quiet until staff come. "
            "negative_sentiment: they are angry or upset. "
            "answer_not_found: nothing answers their question. You go on helping with the rest."
        ),
    ]
    summary: Annotated[str, Field(description="One sentence for staff: what the customer needs.")] = ""


def search_tool(search: Callable[[str], Found]) -> CustomerTool:
    def run(_context: ToolContext, given: SearchKnowledge) -> Observation:
        found = search(given.query)
        quoted = quote_passages(hit.passage for hit in found.hits)
        return Observation(quoted or "No document mentions that.", found=found)

    return Tool("search_knowledge", "read", SearchKnowledge, run)


def passage_text(passage: Passage) -> str:
    return "\n".join(_heading_and_body(passage)).strip()


def quote_passages(passages: Iterable[Passage]) -> str:
    """With its file, whose name is often the only sign that a price list is last year's."""
    quoted = []
    for passage in passages:
        heading, body = _heading_and_body(passage)
        quoted.append(as_data(f"{heading} (in {passage.file})\n{body}".strip()))
    return "\n".join(f"<passage>\n{text}\n</passage>" for text in quoted)


def _heading_and_body(passage: Passage) -> tuple[str, str]:
    if passage.questions:
        return passage.questions[0], passage.text
    first, _, rest = passage.text.partition("\n")
    return passage.heading, rest if rest and first in passage.heading.split(" > ") else passage.text


def as_data(text: str) -> str:
    """Outside text must not be able to close the tag that it is quoted in."""
    return text.replace("<", "‹")


HAND_OFF: CustomerTool = Tool(
    "hand_off", "read", HandOffArguments, lambda _context, given: HandoffRequest(given.reason, given.summary)
)
