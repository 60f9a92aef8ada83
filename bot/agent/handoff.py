"""Applying an `Escalate`: open a handoff for staff, and tell the customer what happens next."""

from dataclasses import replace
from textwrap import shorten

from bot.agent.moves import Act, Commit, Escalate, ReadView, Say, button
from bot.conversations.details import HandoffEvidence
from bot.conversations.handoffs import Reason, hand_off
from bot.conversations.messages import latest_sent
from bot.conversations.ownership import leave_for_staff
from bot.language.translator import Translator
from business.settings.schema import Settings

# After these the assistant stops replying. After any other it goes on, so a false emergency costs little.
_GOES_QUIET: tuple[Reason, ...] = ("customer_request", "negative_sentiment")


def pass_to_staff(move: Escalate, commit: Commit, *, quiet: bool = False) -> None:
    """Open the handoff without telling the customer."""
    evidence = HandoffEvidence(message=commit.text) | move.evidence
    summary = move.summary or _summary(move.reason, evidence, commit)
    hand_off(commit.tx, commit.chat, move.reason, summary=summary, evidence=evidence, quiet=quiet)


def hand_over(move: Escalate, commit: Commit) -> Say:
    """Open the handoff, and return what to tell the customer."""
    quiet = move.reason in _GOES_QUIET and not move.goes_on
    last = latest_sent(commit.tx.session, commit.chat.id, 1) if commit.chat.waiting_since else []
    is_told = quiet and commit.chat.quiet  # out of hours, the assistant goes on answering such a chat
    pass_to_staff(move, commit, quiet=quiet)
    if quiet:
        commit.memory.booking, commit.memory.questions, commit.memory.frustrations = None, [], 0
    notice, also = handoff_notice(move, commit), commit.translator.say("handoff.also")
    if not last or not (is_told or notice.text in last[0].text) or also in last[0].text:
        return notice
    # The same notice twice running reads as if nobody had listened. Emergency advice is never left out.
    return replace(notice, text=f"{notice.text} {also}" if notice.urgent else also)


def handoff_notice(move: Escalate, view: ReadView) -> Say:
    """What the customer is told: why, who will answer and when, and what they can do meanwhile."""
    translator, settings, now = view.translator, view.translator.settings, view.context.now
    is_emergency = move.reason == "emergency"
    own_advice = settings.emergency.reply_in(translator.language)
    sentences = [(is_emergency and own_advice) or move.lead or translator.say(f"handoff.{move.reason}")]
    opens = settings.next_open(now) if settings.is_closed(now) else None
    local = opens.astimezone(settings.zone) if opens else None
    if local and local.date() == now.astimezone(settings.zone).date():
        sentences.append(translator.say("handoff.back_today", time=translator.time(local.time())))
    elif opens:
        sentences.append(translator.say("handoff.back_at", when=translator.moment(opens)))
    choices = []
    if move.reason not in ("emergency", "paused"):
        sentences += [] if opens else [translator.say("handoff.soon")]
        if move.reason in _GOES_QUIET and not move.goes_on and not opens:
            sentences.append(translator.say("handoff.way_back"))
            choices.append(button(translator, "assistant"))
        elif not view.memory.booking:
            sentences.append(translator.say("handoff.meanwhile"))
    text, line = " ".join(sentences), settings.emergency.urgent_line_in(translator.language)
    if is_emergency:
        text += f" {line}" if line and line not in text else ""
    elif settings.is_closed(now) and (line or own_advice):
        text += "\n\n" + translator.say("handoff.urgent_line", line=line or own_advice)
    return Say(text, choices, outcome="handoff", urgent=is_emergency)


def staff_summary(name: str, text: str, settings: Settings) -> str:
    """A handoff's one-line summary, in the business's own language."""
    return Translator(settings, settings.languages[0]).say(f"summary.{name}", text=_brief(text))


def _summary(reason: Reason, evidence: HandoffEvidence, commit: Commit) -> str:
    settings, memory = commit.translator.settings, commit.memory
    translator = Translator(settings, settings.languages[0])
    said = evidence["detail"] if reason == "approval" and "detail" in evidence else evidence["message"]
    sentences = [staff_summary(reason, said, settings)]
    if reason in ("customer_request", "negative_sentiment"):
        if memory.booking:
            names = [service.name for key in memory.booking.services if (service := settings.service(key))]
            about = f" ({', '.join(names)})" if names else ""
            sentences.append(translator.say(f"summary.was_{memory.booking.action}", about=about))
        elif memory.last_question and memory.last_question not in said:
            sentences.append(translator.say("summary.earlier", text=_brief(memory.last_question)))
    return " ".join(sentences)


def _brief(text: str) -> str:
    return shorten(text, 140, placeholder="…") if " " in text[:140] else text[:140]


def _leave_for_staff(commit: Commit) -> Say | None:
    if commit.chat.business.paused and commit.chat.state != "staff" and not commit.chat.waiting_since:
        return hand_over(Escalate("paused"), commit)
    if commit.chat.state in ("assistant", "resolved"):  # in nobody's queue, so it takes a handoff
        return hand_over(Escalate("assistant_error"), commit)
    leave_for_staff(commit.tx, commit.chat)
    return None


LEAVE_FOR_STAFF = Act(_leave_for_staff, binding=False)
"""Leave the message for staff. If they hand the chat back without replying, it gets another turn."""
