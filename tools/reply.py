"""The tool with which a model ends a customer's turn: a reply in typed parts."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, model_validator
from pydantic_core import from_json

from tools.host import Arguments, Tool, ToolContext

NAME = "reply_to_customer"

Phrase = Literal[
    "greeting",
    "welcome",
    "goodbye",
    "automated",
    "off_topic",
    "which_service",
    "when",
    "which_time",
    "who_for",
    "which_appointment",
    "say_more",
    "anything_else",
]


class _Part(Arguments):
    sources: Annotated[
        list[str],
        BeforeValidator(lambda given: given.replace(",", " ").split() if isinstance(given, str) else given),
        Field(max_length=12, description='The ids of the sources that it rests on, such as ["s3"].'),
    ] = []
    expression: Annotated[
        str,
        Field(
            max_length=200,
            description='Of a calculation: "90 + 70", "2 * 90", "250 - 10%", "20% * 250", "15:00 + 45".',
        ),
    ] = ""
    unit: Annotated[Literal["money", "number"], Field(description="Of a calculation's result.")] = "money"
    starts: Annotated[
        list[str],
        Field(max_length=8, description='To show only some free times: ["2027-03-02 15:00"].'),
    ] = []

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, given: Any) -> Any:
        return (
            {key: value for key, value in given.items() if value is not None}
            if isinstance(given, dict)
            else given
        )


class Part(_Part):
    type: Annotated[
        Literal["fact", "calculation", "show", "question", "courtesy"],
        Field(
            description="fact: your words for what its sources say. "
            "calculation: your sentence, with {result} where code puts the expression's result. "
            "show: no text; code writes out the source itself, such as free times, an appointment, the open "
            "card or a passage. question, courtesy: your words, which state no fact and no action."
        ),
    ]
    text: Annotated[str, Field(max_length=2000)] = ""


class StrictPart(_Part):
    type: Annotated[
        Literal["show", "calculation", "phrase"],
        Field(
            description="show: code writes out the source itself, such as a passage, a service, the hours, "
            "free times, an appointment or the open card. calculation: code shows the working and its "
            "result. phrase: one of the fixed sentences."
        ),
    ]
    phrase: Phrase = "anything_else"


_AS_LIST = BeforeValidator(lambda given: from_json(given) if isinstance(given, str) else given)


class _ReplyArguments(Arguments):
    after_confirmation: Annotated[
        str,
        Field(
            description="Only with a card, and only if work remains once they confirm it, such as a second "
            "booking: a note to yourself. You are then called again."
        ),
    ] = ""
    language: Annotated[str, Field(description='The language of the reply, as a code such as "en".')] = ""
    open_card: Annotated[
        Literal["", "still_wanted", "withdraw"],
        Field(
            description="If a card was open. still_wanted: they only asked a side question, so their next "
            "yes may confirm it. withdraw: they no longer want it. Leave it empty if you cannot tell."
        ),
    ] = ""


class ReplyArguments(_ReplyArguments):
    """Send your reply, and end your turn. The parts are joined in order."""

    parts: Annotated[list[Part], _AS_LIST, Field(max_length=16)]


class StrictReplyArguments(_ReplyArguments):
    """Send your reply, and end your turn. You choose the parts, and code writes every word."""

    parts: Annotated[list[StrictPart], _AS_LIST, Field(max_length=16)]


Reply = ReplyArguments | StrictReplyArguments


def reply_tool(*, strict: bool) -> Tool[ToolContext, Reply]:
    return Tool(
        NAME, "read", StrictReplyArguments if strict else ReplyArguments, lambda _context, given: given
    )
