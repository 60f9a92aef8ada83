"""A turn's reply in `drafts` mode. A chat has one draft, which covers all that is unanswered."""

from collections.abc import Callable

from bot.agent.actions.handoff import pass_to_staff
from bot.agent.moves import HandOff, Say, Scene
from bot.conversations.drafts import AWAITING_APPROVAL, find_draft, save_draft
from bot.conversations.messages import as_json


def draft_reply(scene: Scene, said: list[Say], compose: Callable[[list[Say]], Say], turn_id: int) -> None:
    """Replace the waiting draft, keeping its answers. Its booking questions give way to the new ones."""
    memory, waiting = scene.memory, find_draft(scene.change.session, scene.chat.id)
    if waiting and waiting.text:
        anew = {part for say in said for part in say.text.split("\n\n")}
        outdated = {*memory.draft_asides, *anew, scene.voice.say("chat.introduction")}
        if kept := "\n\n".join(part for part in waiting.text.split("\n\n") if part not in outdated):
            said = [Say(kept, sources=waiting.sources, outcome="answered"), *said]
        for choice in waiting.choices_json:
            if choice["action"] == "none_of_these":  # its "did you mean" is about to lose its buttons
                pass_to_staff(HandOff("answer_not_found", {"message": choice["value"]["question"]}), scene)
    reply = compose(said)
    answers = [say.text for say in said if say.outcome in ("answered", "listed")]
    memory.draft_asides = [
        part for part in reply.text.split("\n\n") if not any(part in one for one in answers)
    ]
    choices = as_json(list(reply.choices))
    save_draft(
        scene.change, scene.chat, reply.text, choices_json=choices, sources=reply.sources, turn_id=turn_id
    )
    if reply.outcome != "handoff" or answers:
        pass_to_staff(HandOff("approval", AWAITING_APPROVAL), scene)
