"""The handoff step: log the reason and evidence for staff, and tell the customer what happens next."""

from textwrap import shorten

from bot.agent.moves import HandOff, Say, Scene
from bot.conversations.handoffs import Reason, hand_off
from bot.conversations.messages import Choice
from bot.language.voice import Voice

# After these the assistant goes on helping with other things.
_KEEPS_HELPING: tuple[Reason, ...] = ("answer_not_found", "approval", "assistant_error", "paused")


def pass_to_staff(move: HandOff, scene: Scene, *, quiet: bool = False) -> None:
    evidence = {"message": scene.text} | move.evidence
    summary = move.summary or _summary(move.reason, evidence, scene)
    hand_off(scene.change, scene.chat, move.reason, summary=summary, evidence=evidence, quiet=quiet)


def hand_over(move: HandOff, scene: Scene) -> Say:
    voice, settings, now = scene.voice, scene.voice.settings, scene.change.now
    quiet = move.reason not in _KEEPS_HELPING
    pass_to_staff(move, scene, quiet=quiet)
    if quiet:
        scene.memory.booking, scene.memory.questions, scene.memory.frustrations = None, [], 0

    own_words = settings.emergency.reply_in(voice.language) if move.reason == "emergency" else ""
    sentences = [own_words or move.lead or voice.say(f"handoff.{move.reason}")]
    opens = settings.next_open(now) if settings.is_closed(now) else None
    if opens:
        sentences.append(voice.say("handoff.back_at", when=voice.moment(opens)))
    if move.reason in ("emergency", "paused"):
        return Say(" ".join(sentences), outcome="handoff")
    if not opens:
        sentences.append(voice.say("handoff.soon"))
    if opens or not quiet:
        if not scene.memory.booking:
            sentences.append(voice.say("handoff.meanwhile"))
        return Say(" ".join(sentences), outcome="handoff")
    sentences.append(voice.say("handoff.way_back"))
    return Say(" ".join(sentences), [Choice(voice.say("button.assistant"), "assistant")], outcome="handoff")


def _summary(reason: Reason, evidence: dict[str, object], scene: Scene) -> str:
    """For staff, so in the business's own language."""
    settings, memory = scene.voice.settings, scene.memory
    voice = Voice(settings, settings.languages[0])
    said = str(evidence["detail"] if reason == "approval" and "detail" in evidence else evidence["message"])
    sentences = [voice.say(f"summary.{reason}", text=_brief(said))]
    if reason in ("customer_request", "negative_sentiment"):
        if memory.booking:
            names = [service.name for key in memory.booking.services if (service := settings.service(key))]
            about = f" ({', '.join(names)})" if names else ""
            sentences.append(voice.say(f"summary.was_{memory.booking.action}", about=about))
        elif memory.last_question and memory.last_question not in said:
            sentences.append(voice.say("summary.earlier", text=_brief(memory.last_question)))
    return " ".join(sentences)


def _brief(text: str) -> str:
    return shorten(text, 140, placeholder="…") if " " in text[:140] else text[:140]
