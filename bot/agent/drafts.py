"""Saving a turn's reply as a draft, in `drafts` mode. A chat's one draft covers all that is unanswered."""

from bot.agent.actions.handoff import pass_to_staff
from bot.agent.moves import Commit, Escalate, Say
from bot.agent.reply import compose
from bot.conversations.drafts import AWAITING_APPROVAL, find_draft, save_draft


def draft_reply(commit: Commit, said: list[Say], turn_id: int) -> None:
    """Replace the waiting draft, keeping its answers. Its booking questions give way to the new ones."""
    memory, waiting = commit.memory, find_draft(commit.tx.session, commit.chat.id)
    if waiting and waiting.text:
        anew = {part for say in said for part in say.text.split("\n\n")}
        outdated = {*memory.draft_asides, *anew, commit.translator.say("chat.introduction")}
        if kept := "\n\n".join(part for part in waiting.text.split("\n\n") if part not in outdated):
            said = [Say(kept, sources=waiting.sources, outcome="answered"), *said]
        if memory.notice_told in waiting.text:  # the customer has not seen it yet
            memory.notice_told = ""
        for choice in waiting.choices_json:
            if choice["action"] == "none_of_these":  # its "did you mean" is about to lose its buttons
                pass_to_staff(Escalate("answer_not_found", {"message": choice["value"]["question"]}), commit)
    reply = compose(commit, commit.chat, said)
    answers = [say.text for say in said if say.outcome in ("answered", "listed")]
    memory.draft_asides = [
        part for part in reply.text.split("\n\n") if not any(part in one for one in answers)
    ]
    save_draft(commit.tx, commit.chat, reply.text, reply.choices, reply.sources, turn_id)
    if reply.outcome != "handoff" or answers:
        pass_to_staff(Escalate("approval", AWAITING_APPROVAL), commit)
