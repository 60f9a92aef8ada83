"""A reply drafted for staff. It can use no tool that changes anything, and it sends nothing."""

from itertools import takewhile

from bot.agent.guided import questions
from bot.agent.model import responder
from bot.agent.moves import Say, cite
from bot.agent.turn import HISTORY_MESSAGES, Situation
from bot.agent.worker_context import Workbench
from bot.conversations.chats import Chat, lock_chat
from bot.conversations.drafts import find_draft
from bot.conversations.messages import Message, history
from bot.language import detectors
from bot.language.intents import without_courtesies
from knowledge.statements.service_names import prices_what_was_asked


def suggest_reply(bench: Workbench, chat_id: int) -> None:
    with bench.desk.read() as session:
        chat = session.get_one(Chat, chat_id)
        question = _open_question(history(session, chat_id, HISTORY_MESSAGES))
        situation = Situation(bench, session, chat, [question]) if question else None
    suggestion = _suggest(situation) if situation else None
    with bench.desk.change() as change:
        chat = lock_chat(change.session, chat_id)
        if situation:
            situation.trace.turn.outcome = "suggested"
            situation.trace.store(change)
        if (draft := find_draft(change.session, chat_id)) and draft.text is None:
            draft.text, chat.updated_at = suggestion.text if suggestion else "", change.now
            if situation and suggestion:
                draft.sources, draft.turn_id = list(suggestion.sources), situation.trace.turn.id


def _open_question(messages: list[Message]) -> Message | None:
    """The latest that staff have not replied to, passing over "hello?" and "get me a person"."""
    since_staff = takewhile(lambda message: message.author != "staff", reversed(messages))
    asked = [
        one
        for one in since_staff
        if one.direction == "in" and one.kind != "tap" and without_courtesies(one.text)
    ]
    return next((one for one in asked if not detectors.read_signals(one.text).wants_person), None)


def _suggest(situation: Situation) -> Say | None:
    situation.memory.booking = None
    situation.earlier = [message for message in situation.earlier if message.id < situation.messages[0].id]
    moves = responder.respond(situation, may_act=False) or questions.answer(situation, situation.text)
    for move in moves:
        if isinstance(move, Say) and move.outcome == "answered":
            return move
    # Staff read it first, so a likely passage is worth showing where a customer would not get it.
    likely = situation.search(situation.text).choices
    if likely and prices_what_was_asked(situation.text, likely[0].passage) == "yes":
        return Say(likely[0].passage.text, sources=[cite(likely[0].passage, likely[0].score)])
    return None
