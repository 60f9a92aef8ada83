"""What the model is told when staff ask: a stable prompt, then a bounded view of their conversation."""

from datetime import datetime
from pathlib import Path
from string import Template

from sqlalchemy.orm import Session

from bot.agent.model.business_facts import business_facts
from bot.agent.model.prompt import ASKED_CHARACTERS, Prompt
from bot.llm.messages import AssistantMessage, UserMessage
from bot.staff.assistant.history import cards_of, conversation
from bot.staff.previews import in_plain_text
from bot.staff.questions import StaffQuestion
from business.settings.schema import Settings
from business.users import User
from tools.sources import Source, Sources, as_data

PROMPT = Path(__file__).parent / "prompt.md"
EARLIER_QUESTIONS = 8
EARLIER_CHARACTERS = 1500
"""Of each earlier question, answer and preview."""
EARLIER_CARDS = 12
UNATTENDED = "This is a standing instruction that runs on a schedule. Nobody is there to answer a question."


def build_prompt(
    session: Session, settings: Settings, user: User, question: StaffQuestion, now: datetime
) -> Prompt:
    facts, asked = list(business_facts(settings)), question.detail("asked")
    system = Template(PROMPT.read_text(encoding="utf-8")).substitute(
        business=settings.name, facts="\n".join(fact.text for fact in facts)
    )
    earlier = earlier_questions(session, question)
    cards = [card for one in earlier for card in cards_of(session, one)][-EARLIER_CARDS:]
    context = [
        # The question's own time, so that an answer resumed after a crash makes the very same request.
        Source("clock", f"Now: {question.asked_at.astimezone(settings.zone):%A %Y-%m-%d %H:%M}"),
        Source("record", f"Asking: {as_data(user.label)}, whose role is {user.role}"),
        *([Source("record", UNATTENDED)] if question.key else []),
        *([Source("record", f"On screen: {asked['screen']}")] if asked["screen"] else []),
        *(
            Source(
                "card" if card.status_at(now) == "pending" else "record",
                f"Card {card.id}: {as_data(card.outcome_at(now))}\n"
                f"{_cut(in_plain_text(settings, card.preview))}",
            )
            for card in cards
        ),
    ]
    latest = "<context>\n{}\n</context>\n<staff_message>\n{}\n</staff_message>".format(
        "\n".join(source.text for source in context), as_data(asked["text"])
    )
    messages = [message for one in earlier for message in _as_messages(one)]
    return Prompt(
        system,
        [*messages, UserMessage(latest)],
        Sources([*facts, *context]),
        Source("question", asked["text"][-ASKED_CHARACTERS:]),
        messages[-1].text if messages else "",
    )


def earlier_questions(session: Session, question: StaffQuestion) -> list[StaffQuestion]:
    if question.key:
        return []
    return conversation(session, question.user_id, EARLIER_QUESTIONS, before=question.id)


def _as_messages(question: StaffQuestion) -> tuple[UserMessage, AssistantMessage]:
    """Plain text: no thinking, no tool call that could lose its result, and no stale list."""
    said = [question.detail("answer").get("text", "")[:EARLIER_CHARACTERS]]
    said += [f"[The system showed card {card['id']}.]" for card in question.details("card")]
    if question.outcome == "proposed":
        refused = [step for step in question.tool_calls if step["refused"]][-3:]
        said += [f"[{step['name']} was refused: {as_data(step['result'][:300])}]" for step in refused]
    return (
        UserMessage(as_data(question.detail("asked")["text"][:EARLIER_CHARACTERS])),
        AssistantMessage("\n".join(filter(None, said)) or "[No answer was given.]"),
    )


def _cut(preview: str) -> str:
    return preview if len(preview) <= EARLIER_CHARACTERS else f"{preview[:EARLIER_CHARACTERS]}…\n</preview>"
