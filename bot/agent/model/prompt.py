"""What the model is told: a stable system prompt that can be cached, then a bounded view of the chat."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from string import Template

from bot.agent.model import chat_facts
from bot.agent.model.business_facts import business_facts
from bot.agent.turn import Turn
from bot.conversations.messages import Message
from bot.language.translator import Translator
from bot.llm.messages import AssistantMessage, UserMessage
from business.settings.schema import Settings
from knowledge.passages import Passage
from knowledge.search import Found
from tools.help import as_data, passage_text, quote_passages

PROMPTS = Path(__file__).parent / "prompts"


@dataclass(frozen=True)
class Briefing:
    system: str
    messages: list[UserMessage | AssistantMessage]
    evidence: list[str]
    """All in it that a reply may rely on. Nothing that the customer wrote is."""
    recalled: Sequence[Passage] = ()
    """The passages behind the last answer, which this one may cite again."""


def brief(turn: Turn, found: Found, *, can_book: bool) -> Briefing:
    settings = turn.settings
    facts = _facts_of(turn.business.settings_json)
    tone = settings.assistant.tone
    system = Template(_prompt("front_desk")).substitute(
        business=settings.name,
        languages=_languages(settings),
        tone=f"\n\nThe owner describes the voice they want: {tone}" if tone else "",
        appointments=_prompt("booking" if can_book else "no_booking"),
        facts="\n".join(facts),
    )
    state = [*chat_facts.now_and_calendar(turn), *chat_facts.said_by_staff(turn)]
    requests, answers = chat_facts.outside_requests(turn)
    recalled = chat_facts.last_cited(turn)
    passages = list(dict.fromkeys([*(hit.passage for hit in found.hits), *recalled]))
    notice = turn.business.notice_at(turn.now)
    name = turn.memory.name or turn.usual.name or turn.chat.customer.name
    context = [
        *state,
        *requests,
        *chat_facts.booking_in_hand(turn),
        *chat_facts.about_the_message(turn),
        *chat_facts.remembered(turn, can_book=can_book),
        *([f"The customer's name: {as_data(name[:60])}"] if name else []),
        *([f"<notice>{as_data(notice)}</notice>"] if notice else []),
        quote_passages(passages) or "The search found no passages.",
    ]
    latest = "<context>\n{}\n</context>\n<customer_message>\n{}\n</customer_message>".format(
        "\n".join(context), as_data(turn.text)
    )
    evidence = [
        *facts,
        *state,
        *([notice] if notice else []),
        *answers,
        *map(passage_text, passages),
        *(message.text for message in turn.earlier if message.author == "staff"),
    ]
    return Briefing(system, [*map(_as_message, turn.earlier), UserMessage(latest)], evidence, recalled)


@lru_cache(maxsize=512)
def _facts_of(settings_json: str) -> list[str]:
    return business_facts(Settings.model_validate_json(settings_json))


def _languages(settings: Settings) -> str:
    """Those that the cards, the staff and the check can follow."""
    translator = Translator(settings, "en")
    names = [str(translator.locale.languages[language]) for language in settings.languages]
    if len(names) == 1:
        return f"Always write in {names[0]}."
    return (
        f"Write in the language that the customer is using, if it is {translator.join(names, 'or')}, even "
        f"when the documents are in another. Otherwise write in {names[0]}."
    )


def _as_message(message: Message) -> UserMessage | AssistantMessage:
    """Finished turns are kept as plain text: no thinking, and no tool call that could lose its result."""
    text = message.text[: chat_facts.EARLIER_MESSAGE_CHARACTERS]
    if message.direction == "in":
        enclosed = chat_facts.enclosure(message)
        return UserMessage(
            as_data(f"[They sent {enclosed}] {text}".strip() if enclosed else text or "[empty]")
        )
    text = text or f"[{message.kind}]"
    if message.choices_json:
        text += f"\n[Buttons added by the system: {' | '.join(choice.label for choice in message.choices)}]"
    return AssistantMessage(f"[A member of staff wrote] {text}" if message.author == "staff" else text)


@cache
def _prompt(name: str) -> str:
    return (PROMPTS / f"{name}.md").read_text(encoding="utf-8").strip()
