"""A turn's reply in `drafts` mode. A chat has one draft, which covers all that is unanswered."""

from collections.abc import Callable

from bot.agent.actions.handoff import pass_to_staff
from bot.agent.moves import Commit, Escalate, Say
from bot.conversations.drafts import AWAITING_APPROVAL, find_draft, save_draft
from bot.conversations.messages import as_json


def draft_reply(commit: Commit, said: list[Say], compose: Callable[[list[Say]], Say], turn_id: int) -> None:
    """Replace the waiting draft, keeping its answers. Its booking questions give way to the new ones."""
    memory, waiting = commit.memory, find_draft(commit.tx.session, commit.chat.id)
    if waiting and waiting.text:
        anew = {part for say in said for part in say.text.split("\n\n")}
        outdated = {*memory.draft_asides, *anew, commit.translator.say("chat.introduction")}
        if kept := "\n\n".join(part for part in waiting.text.split("\n\n") if part not in outdated):
            said = [Say(kept, sources=waiting.sources, outcome="answered"), *said]
        for choice in waiting.choices_json:
            if choice["action"] == "none_of_these":  # its "did you mean" is about to lose its buttons
                pass_to_staff(Escalate("answer_not_found", {"message": choice["value"]["question"]}), commit)
    reply = compose(said)
    answers = [say.text for say in said if say.outcome in ("answered", "listed")]
    memory.draft_asides = [
        part for part in reply.text.split("\n\n") if not any(part in one for one in answers)
    ]
    choices = as_json(list(reply.choices))
    save_draft(
        commit.tx, commit.chat, reply.text, choices_json=choices, sources=reply.sources, turn_id=turn_id
    )
    if reply.outcome != "handoff" or answers:
        pass_to_staff(Escalate("approval", AWAITING_APPROVAL), commit)
