"""What the model is told when staff ask: a stable prompt, then a bounded view of their conversation."""

from datetime import datetime
from pathlib import Path
from string import Template

from sqlalchemy.orm import Session

from bot.agent.model.business_facts import business_facts
from bot.agent.model.prompt import Briefing
from bot.llm.messages import AssistantMessage, UserMessage
from bot.staff.assistant.history import cards_of, conversation
from bot.staff.assistant.tables import StaffQuestion
from bot.staff.previews import in_plain_text
from business.settings.schema import Settings
from business.users import User
from tools.help import as_data

PROMPT = Path(__file__).parent / "prompt.md"
EARLIER_QUESTIONS = 8
EARLIER_CHARACTERS = 1500
"""Of each earlier question, answer and preview."""
EARLIER_CARDS = 12
UNATTENDED = "This is a standing instruction that runs on a schedule. Nobody is there to answer a question."


def brief(
    session: Session, settings: Settings, user: User, question: StaffQuestion, now: datetime
) -> Briefing:
    facts, asked = business_facts(settings), question.detail("asked")
    system = Template(PROMPT.read_text(encoding="utf-8")).substitute(
        business=settings.name, facts="\n".join(facts)
    )
    earlier = earlier_questions(session, question)
    cards = [card for one in earlier for card in cards_of(session, one)][-EARLIER_CARDS:]
    context = [
        # The question's own time, so that an answer resumed after a crash makes the very same request.
        f"Now: {question.asked_at.astimezone(settings.zone):%A %Y-%m-%d %H:%M}",
        f"Asking: {as_data(user.label)}, whose role is {user.role}",
        *([UNATTENDED] if question.key else []),
        *([f"On screen: {asked['screen']}"] if asked["screen"] else []),
        *(
            f"Card {card.id}: {as_data(card.outcome_at(now))}\n{_cut(in_plain_text(settings, card.preview))}"
            for card in cards
        ),
    ]
    latest = "<context>\n{}\n</context>\n<staff_message>\n{}\n</staff_message>".format(
        "\n".join(context), as_data(asked["text"])
    )
    messages = [message for one in earlier for message in _as_messages(one)]
    return Briefing(system, [*messages, UserMessage(latest)], [*facts, *"\n".join(context).splitlines()])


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
