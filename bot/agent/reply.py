"""Composing a turn's one reply from what its moves said. Nothing here writes or sends.

Real replies, drafts and "try a question" all use `compose`, so that they cannot differ.
"""

from dataclasses import replace

from bot.agent.moves import ReadView, Say, TurnOutcome
from bot.conversations.chats import Chat

_OUTCOME_RANK: tuple[TurnOutcome, ...] = (
    "opted_out",
    "handoff",
    "booked",
    "moved",
    "cancelled",
    "requested",
    "awaiting_payment",
    "clarifying",
    "answered",
)


def compose(view: ReadView, chat: Chat, said: list[Say]) -> Say:
    """Join `said`, adding the business's notice and the assistant's introduction where they are due."""
    reply, say = join(said), view.translator.say
    paragraphs = list(filter(None, dict.fromkeys(_beside_cards(one, said) for one in said if not one.urgent)))
    notice = chat.business.notice_at(view.context.now)
    if notice and (reply.outcome in ("answered", "greeted") or view.memory.notice_told != notice):
        paragraphs.insert(0, say("chat.notice", notice=notice))
    if not chat.introduced and chat.state != "staff":
        if reply.urgent or chat.quiet or chat.business.paused:
            paragraphs.append(say("chat.automated"))
        else:
            paragraphs.insert(0, say("chat.introduction"))
    return replace(reply, text="\n\n".join([*(one.text for one in said if one.urgent), *paragraphs]))


def join(said: list[Say]) -> Say:
    """One message with every text and source, the last set of buttons and the weightiest outcome."""
    outcomes = [say.outcome for say in said]
    return Say(
        "\n\n".join(dict.fromkeys(say.text for say in said)),
        next((say.choices for say in reversed(said) if say.choices), []),
        list({source["name"]: source for say in said for source in say.sources}.values()),
        next((known for known in _OUTCOME_RANK if known in outcomes), outcomes[-1]),
        any(say.urgent for say in said),
    )


def _beside_cards(say: Say, said: list[Say]) -> str:
    """An answer's text without the paragraphs that a card in the same reply has, such as the refund rule."""
    cards = [card.text for card in said if card.outcome == "proposal" and say.outcome == "answered"]
    on_a_card = {paragraph for text in cards for paragraph in text.split("\n\n")}
    return "\n\n".join(paragraph for paragraph in say.text.split("\n\n") if paragraph not in on_a_card)
