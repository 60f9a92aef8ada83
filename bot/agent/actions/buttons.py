"""What each button does. None of them needs a model."""

from collections.abc import Callable
from datetime import datetime
from functools import partial
from typing import Any

from bot.agent.actions import confirm as confirming
from bot.agent.actions import integration_cards
from bot.agent.chat_state import Booking
from bot.agent.guided import flow, questions, quick_actions, rebooking
from bot.agent.guided.buttons import ask_for_person
from bot.agent.moves import Act, HandOff, Move, Say, Scene
from bot.agent.preferences import commands
from bot.agent.turn import Situation
from bot.conversations.messages import Choice
from bot.routines.ratings import rate_visit
from bot.routines.recall_consent import ASK_CONSENT_IF_BOOKED, answer_consent
from business.when import When

Value = dict[str, Any]

# A reminder's buttons, and the steps that follow from them, work even while staff have the chat.
_IN_ANY_STATE = {"attend", "reschedule", "cancel", "slot", "confirm", "decline", "rebook"}


def is_allowed(situation: Situation, choice: Choice) -> bool:
    if choice.action == "recall_consent":
        return True
    if situation.business.paused:
        return choice.action == "attend"
    if choice.action == "assistant":
        return situation.chat.state != "staff"
    return situation.may_speak or choice.action in _IN_ANY_STATE


def act_on(situation: Situation, choice: Choice) -> list[Move]:
    return ACTIONS.get(choice.action, _stale)(situation, choice.value)


def start_booking(situation: Situation, value: Value) -> list[Move]:
    situation.memory.booking = Booking(services=value.get("services", []), person=value.get("person", ""))
    return _advance(situation)


def back_to_assistant(_situation: Situation, _value: Value) -> list[Move]:
    def effect(scene: Scene) -> Say:
        scene.chat.quiet = False
        return Say(scene.voice.say("handoff.handed_back"))

    return [Act(effect)]


def _confirm(situation: Situation, value: Value) -> list[Move]:
    if "call" in value:
        return [Act(partial(integration_cards.confirm, value["call"]))]
    if "rebooking" in value:
        return [Act(partial(confirming.accept, value["rebooking"], value["appointment"]))]
    confirm, booking = Act(partial(confirming.confirm, value["proposal"])), situation.memory.booking
    return [confirm] if booking and booking.party else [confirm, ASK_CONSENT_IF_BOOKED]


def _decline(_situation: Situation, value: Value) -> list[Move]:
    if "call" in value:
        return [Act(partial(integration_cards.decline, value["call"]))]
    return [Act(partial(confirming.decline, value["proposal"]))]


def _change(action: str, situation: Situation, value: Value) -> list[Move]:
    situation.memory.booking = Booking.model_validate(
        {"action": action, "appointment_id": value["appointment"]}
    )
    return _advance(situation)


def _service(situation: Situation, value: Value) -> list[Move]:
    booking = situation.memory.booking
    if not booking or booking.action != "book":
        return start_booking(situation, value)
    booking.services, booking.stalls = value["services"], 0
    return _advance(situation)


def _which(situation: Situation, value: Value) -> list[Move]:
    if not (booking := situation.memory.booking) or booking.action == "book":
        return _stale(situation, value)
    booking.appointment_id, booking.services, booking.stalls = value["appointment"], [], 0
    return _advance(situation)


def _slot(situation: Situation, value: Value) -> list[Move]:
    if not (booking := situation.memory.booking) or booking.action == "cancel":
        return _stale(situation, value)
    start = datetime.fromisoformat(value["start"]).astimezone(situation.settings.zone)
    booking.when, booking.stalls = When(day=start.date(), at=start.time()), 0
    if "person" in value:  # a colleague, in place of the one who was asked for
        booking.person, booking.anyone = value["person"], True
    return _advance(situation)


def _anyone(situation: Situation, value: Value) -> list[Move]:
    if not (booking := situation.memory.booking) or booking.action != "book":
        return _stale(situation, value)
    booking.person, booking.anyone, booking.stalls = "", True, 0
    return _advance(situation)


def _waitlist(situation: Situation, value: Value) -> list[Move]:
    if not (booking := situation.memory.booking) or not booking.services:
        return _stale(situation, value)
    return [Act(quick_actions.join_waitlist)]


def _advance(situation: Situation) -> list[Move]:
    if not situation.can_book:
        situation.memory.booking = None
        return [Say(situation.voice.say("refused.booking_off"), [ask_for_person(situation.voice)])]
    with situation.talk() as talk:
        return flow.advance(talk)


def _stale(situation: Situation, _value: Value) -> list[Move]:
    return [Say(situation.voice.say("chat.stale"), outcome="stale")]


# Stored buttons name these keys, so a key is never renamed.
ACTIONS: dict[str, Callable[[Situation, Value], list[Move]]] = {
    "confirm": _confirm,
    "decline": _decline,
    "attend": lambda _, value: [Act(partial(confirming.attend, value["appointment"], value["start"]))],
    "book": start_booking,
    "reschedule": partial(_change, "reschedule"),
    "cancel": partial(_change, "cancel"),
    "rebook": lambda _, value: [Act(partial(rebooking.turn_down, value["rebooking"], value["appointment"]))],
    "service": _service,
    "which": _which,
    "slot": _slot,
    "waitlist": _waitlist,
    "anyone": _anyone,
    "forget": lambda _, value: [Act(partial(commands.forget_me, value["kinds"], value["for_good"]))],
    "passage": lambda situation, value: questions.chosen_passage(situation, value["name"], value["question"]),
    "describe": lambda situation, value: questions.chosen_service(situation, value["service"]),
    "services": lambda situation, _: questions.answer_from_settings(situation, "services"),
    "hours": lambda situation, _: questions.answer_from_settings(situation, "hours"),
    "none_of_these": lambda situation, value: [questions.not_found(situation, value["question"])],
    "rate_visit": rate_visit,
    "recall_consent": answer_consent,
    "person": lambda _, value: [HandOff("customer_request", value)],
    "assistant": back_to_assistant,
}
