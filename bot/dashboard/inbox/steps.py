"""The page that shows how one turn went, step by step."""

import json

from flask import render_template
from sqlalchemy.orm import Session

from bot.agent.moves import TurnOutcome
from bot.agent.trace import StepKind, TurnRecord
from bot.dashboard.languages import N_

# A label and an icon.
KINDS: dict[StepKind, tuple[str, str]] = {
    "triage": (N_("Triage"), "filter"),
    "retrieve": (N_("Knowledge search"), "search"),
    "model": (N_("Model call"), "spark"),
    "skipped": (N_("Model not called"), "pause"),
    "tool": (N_("Tool"), "settings"),
    "check": (N_("Fact check"), "checks"),
    "guided": (N_("Guided responder"), "list"),
    "crash": (N_("Assistant error"), "warning"),
}
# A label and the colour of its badge. Any other outcome is shown as a plain reply.
OUTCOMES: dict[TurnOutcome | None, tuple[str, str]] = {
    None: (N_("Not finished"), "warning"),
    "answered": (N_("Answered the question"), "success"),
    "clarifying": (N_("Asked what was meant"), "info"),
    "asking": (N_("Asked for details"), "info"),
    "alternatives": (N_("Offered other times"), "info"),
    "proposal": (N_("Asked for confirmation"), "info"),
    "booked": (N_("Booked an appointment"), "success"),
    "moved": (N_("Moved an appointment"), "success"),
    "cancelled": (N_("Cancelled an appointment"), "success"),
    "requested": (N_("Requested an appointment"), "accent"),
    "handoff": (N_("Passed it to a person"), "violet"),
    "drafted": (N_("Drafted a reply for approval"), "accent"),
    "suggested": (N_("Suggested a reply to staff"), "accent"),
    "silent": (N_("Sent no reply"), ""),
    "dropped": (N_("Dropped its reply, as the chat had moved on"), ""),
}
FEEDBACK = {
    "thanked": (N_("Said thanks"), "success"),
    "none_of_these": (N_("Chose none of the options"), "warning"),
    "asked_for_person": (N_("Asked for a person"), "warning"),
    "upset": (N_("Upset"), "danger"),
}
MOODS = {"calm": N_("Calm"), "frustrated": N_("Frustrated"), "angry": N_("Angry")}
VERDICTS = {
    "answer": (N_("Clear match"), "success"),
    "choose": (N_("Possible matches"), "info"),
    "none": (N_("No match"), ""),
}
STOPS = {
    "cut_off": N_("The response was cut off, so it was not used."),
    "refused": N_("The model declined to respond."),
    "invalid": N_("The response was malformed, so it was not used."),
}


def page(session: Session, turn: TurnRecord) -> str:
    steps = turn.outline()
    ends = [step.offset + step.milliseconds for step in steps]
    if turn.ended_at:
        ends.append(round((turn.ended_at - turn.started_at).total_seconds() * 1000))
    html = render_template(
        "inbox/turn.html",
        turn=turn,
        steps=steps,
        messages=turn.messages(session),
        length=max(ends, default=0),
        readable=_readable,
        kinds=KINDS,
        outcomes=OUTCOMES,
        feedback=FEEDBACK,
        moods=MOODS,
        verdicts=VERDICTS,
        stops=STOPS,
    )
    return html.encode(errors="replace").decode()  # a model may write half an emoji


def _readable(value: object, indent: int | None = None) -> str:
    return value if isinstance(value, str) else json.dumps(value, indent=indent, ensure_ascii=False)
