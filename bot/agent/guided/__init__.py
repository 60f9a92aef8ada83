"""The responder that needs no model: it quotes the sources, and books by short questions and buttons."""

from bot.agent.guided import booking_input, flow, questions, rebooking
from bot.agent.guided.buttons import ask_for_person
from bot.agent.guided.routing import is_about_booking
from bot.agent.guided.services import named_services
from bot.agent.moves import HandOff, Move, Say, cite_setting
from bot.agent.turn import Situation
from bot.conversations.messages import Choice
from bot.language.detectors import asks_for_urgent_line
from bot.language.intents import (
    Intent,
    is_question,
    read_intents,
    split_requests,
    without_courtesies,
)
from bot.language.intents.habits import read_habits
from bot.language.yes_no import read_answer

MOST_REQUESTS = 3
MOST_ANSWERS = 8
"""In one reply. Any further questions go to staff."""
REMINDERS_OF_A_BOOKING = 3
"""How many side questions in a row are followed by the booking's own question."""


def respond(situation: Situation) -> list[Move]:
    rebooking.take_up_an_offer(situation)
    if booking_input.is_an_answer(situation):
        return booking_input.take_answer(situation)
    if questions.taught(situation, situation.text):
        said = questions.answer(situation, situation.text)
        return [*said, *_back_to_booking(situation, answered=True)]
    if situation.memory.booking and Intent.UNDECIDED in situation.intents and not is_question(situation.text):
        # Without the card, which an "ok" to this would confirm.
        return [Say(situation.voice.say("booking.take_your_time"), outcome="asking")]
    requests = [] if Intent.FILLER in situation.intents else split_requests(situation.text)
    if situation.memory.booking and not requests and situation.read_when(situation.text):
        requests = [situation.text]  # a bare "5" is noise, except as the answer to "what time?"
    about_booking = [
        request
        for request in requests
        if is_about_booking(situation, request) and not questions.taught(situation, request)
    ]
    asked = [request for request in requests if request not in about_booking and _says_something(request)]
    if about_booking:
        about_booking = [one for one in requests if one in about_booking or read_habits(one)]
        # Remarks around a booking need no answer, and must not become handoffs.
        asked = [request for request in asked if is_question(request)]
        # Whichever names the service goes first: "book a cut, how much is it?", "how much is a cut? Friday?"
        if any(named_services(situation, request) for request in asked):
            return [*_answer_all(situation, asked), *booking_input.hear(situation, "\n".join(about_booking))]
        heard = booking_input.hear(situation, "\n".join(about_booking))
        return [*_answer_all(situation, asked), *heard]
    said = _answer_all(situation, asked) or _thanks(situation)
    booking = situation.memory.booking
    if asked and not said and booking and booking.asking == "card" and booking.action != "cancel":
        # The same card again, with no word about it, would look as if the remark had been taken in.
        said = [Say(situation.voice.say("booking.what_to_change"))]
    if any(isinstance(move, Say) and move.outcome == "clarifying" for move in said):
        return said  # the booking's own buttons would take the place of these
    moves = [*said, *_back_to_booking(situation, answered=bool(asked and said))]
    return moves or [rebooking.in_place_of(_small_talk(situation), situation)]


def after_answer(situation: Situation, rest: str) -> list[Move]:
    """The questions that came with a yes."""
    return _answer_all(situation, [request for request in split_requests(rest) if is_question(request)])


def menu(situation: Situation, text: str, outcome: str = "greeted") -> Say:
    voice = situation.voice
    choices = [Choice(voice.say("button.book"), "book")] if situation.can_book else []
    if situation.settings.services:
        choices.append(Choice(voice.say("button.services"), "services"))
    elif situation.settings.hours:
        choices.append(Choice(voice.say("button.hours"), "hours"))
    offer = voice.say("chat.can_book" if situation.can_book else "chat.can_answer")
    name = situation.usual.name if situation.memory.name in ("", situation.usual.name) else ""
    text = "memory.hello" if name and text == "chat.hello" else text
    return Say(
        voice.say(text, offer=offer, name=name.partition(" ")[0]),
        [*choices, ask_for_person(voice)],
        outcome=outcome,
    )


def _says_something(request: str) -> bool:
    answer = read_answer(request)
    return bool(without_courtesies(answer.rest if answer.kind else request))


def _answer_all(situation: Situation, requests: list[str]) -> list[Move]:
    if len(requests) > MOST_REQUESTS:  # a long story, of which only the questions need answers
        requests = list(dict.fromkeys(filter(is_question, requests))) or [" ".join(requests)]
    moves = [move for request in requests[:MOST_ANSWERS] for move in _answer(situation, request)]
    if beyond := requests[MOST_ANSWERS:]:
        moves.append(questions.not_found(situation, " ".join(beyond)))
    # Staff get one handoff for the message, and it comes last, as it says what happens next.
    unknown = [move for move in moves if isinstance(move, HandOff)]
    known = [move for move in moves if not isinstance(move, HandOff)]
    partly = bool(known) and len(requests) > 1
    if partly and not any(is_question(move.evidence["message"]) for move in unknown):
        return list(known)
    return [*known, *questions.as_one(situation, unknown, partly=partly)]


def _answer(situation: Situation, request: str) -> list[Move]:
    intents = read_intents(request)
    if Intent.IS_BOT in intents:
        return [Say(situation.voice.say("chat.is_bot"), [ask_for_person(situation.voice)])]
    if Intent.HELP in intents:
        return [menu(situation, "chat.help")]
    line = situation.settings.emergency.urgent_line_in(situation.voice.language)
    if line and Intent.ASK_PRICE not in intents and asks_for_urgent_line(request):
        return [Say(line, sources=[cite_setting("emergency", line)], outcome="answered")]
    return questions.answer(situation, request)


def _thanks(situation: Situation) -> list[Move]:
    if Intent.THANKS in situation.intents and not _declines(situation):
        return [Say(situation.voice.say("chat.welcome"), outcome="thanked")]
    if Intent.GOODBYE in situation.intents:
        return [Say(situation.voice.say("chat.goodbye"), outcome="thanked")]
    return []


def _small_talk(situation: Situation) -> Say:
    if Intent.GREETING in situation.intents or not situation.chat.introduced:
        return menu(situation, "chat.hello")
    return Say(situation.voice.say("chat.all_right" if _declines(situation) else "chat.listening"))


def _declines(situation: Situation) -> bool:
    return read_answer(situation.text).kind == "no" or Intent.GIVE_UP in situation.intents


def _back_to_booking(situation: Situation, *, answered: bool) -> list[Move]:
    booking = situation.memory.booking
    if not booking or not situation.can_book:
        return []
    booking.asides += 1
    if answered and booking.asides > REMINDERS_OF_A_BOOKING:
        return []
    with situation.talk() as talk:
        return flow.advance(talk)
