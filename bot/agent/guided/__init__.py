"""The responder that needs no model: it quotes the sources, and books by short questions and buttons."""

from bot.agent.guided import booking_input, flow, questions, rebooking
from bot.agent.guided.routing import is_about_booking
from bot.agent.guided.services import named_services
from bot.agent.moves import Escalate, Move, Say, TurnOutcome, button, cite_setting
from bot.agent.turn import Turn
from bot.language.detectors import asks_for_urgent_line
from bot.language.intents import Intent, is_question, read_intents, split_requests, without_courtesies
from bot.language.intents.habits import read_habits
from bot.language.yes_no import read_answer

MOST_REQUESTS = 3
MOST_ANSWERS = 8
"""How many questions one reply answers. The rest go to staff."""
MOST_BOOKING_PROMPTS = 3
"""How many side questions in a row are followed by the booking's own question."""


def respond(turn: Turn) -> list[Move]:
    """Split the message into requests, and answer each question and carry on any booking."""
    rebooking.draft_move_from_offer(turn)
    if booking_input.is_an_answer(turn):
        return booking_input.take_answer(turn)
    if questions.taught(turn, turn.text):
        return [*questions.answer(turn, turn.text), *_back_to_booking(turn, answered=True)]
    if turn.memory.booking and Intent.UNDECIDED in turn.intents and not is_question(turn.text):
        # Without the card, which an "ok" to this would confirm.
        return [Say(turn.translator.say("booking.take_your_time"), outcome="asking")]
    requests = [] if Intent.FILLER in turn.intents else split_requests(turn.text)
    if turn.memory.booking and not requests and turn.read_when(turn.text):
        requests = [turn.text]  # a bare "5" is noise, except as the answer to "what time?"
    about_booking = [one for one in requests if is_about_booking(turn, one)]
    about_booking = [one for one in about_booking if not questions.taught(turn, one)]
    asked = [request for request in requests if request not in about_booking and _says_something(request)]
    if about_booking:
        about_booking = [one for one in requests if one in about_booking or read_habits(one)]
        # Remarks around a booking need no answer, and must not become handoffs.
        asked = [request for request in asked if is_question(request)]
        # Whichever names the service goes first: "book a cut, how much is it?", "how much is a cut? Friday?"
        if any(named_services(turn, request) for request in asked):
            return [*_answer_all(turn, asked), *booking_input.take_request(turn, "\n".join(about_booking))]
        next_step = booking_input.take_request(turn, "\n".join(about_booking))
        return [*_answer_all(turn, asked), *next_step]
    said = _answer_all(turn, asked) or _thanks(turn)
    booking = turn.memory.booking
    if asked and not said and booking and booking.asking == "card" and booking.action != "cancel":
        # The same card again, with no word about it, would look as if the remark had been taken in.
        said = [Say(turn.translator.say("booking.what_to_change"))]
    if any(isinstance(move, Say) and move.outcome == "clarifying" for move in said):
        return said  # the booking's own buttons would take the place of these
    moves = [*said, *_back_to_booking(turn, answered=bool(asked and said))]
    return moves or [rebooking.offer_in_place_of(_small_talk(turn), turn)]


def after_answer(turn: Turn, rest: str) -> list[Move]:
    """Answer the questions that came with a yes."""
    return _answer_all(turn, [request for request in split_requests(rest) if is_question(request)])


def menu(turn: Turn, text: str, outcome: TurnOutcome = "greeted") -> Say:
    """A greeting with the main buttons. `text` is the key of its words."""
    translator = turn.translator
    choices = [button(translator, "book")] if turn.can_book else []
    if turn.settings.services:
        choices.append(button(translator, "services"))
    elif turn.settings.hours:
        choices.append(button(translator, "hours"))
    offer = translator.say("chat.can_book" if turn.can_book else "chat.can_answer")
    name = turn.usual.name if turn.memory.name in ("", turn.usual.name) else ""
    text = "memory.hello" if name and text == "chat.hello" else text
    greeting = translator.say(text, offer=offer, name=name.partition(" ")[0])
    return Say(greeting, [*choices, button(translator, "person")], outcome=outcome)


def _says_something(request: str) -> bool:
    answer = read_answer(request)
    return bool(without_courtesies(answer.rest if answer.kind else request))


def _answer_all(turn: Turn, requests: list[str]) -> list[Move]:
    if len(requests) > MOST_REQUESTS:  # a long story, of which only the questions need answers
        requests = list(dict.fromkeys(filter(is_question, requests))) or [" ".join(requests)]
    moves = [move for request in requests[:MOST_ANSWERS] for move in _answer(turn, request)]
    if beyond := requests[MOST_ANSWERS:]:
        moves.append(questions.not_found(turn, " ".join(beyond)))
    # Staff get one handoff for the message, and it comes last, as it says what happens next.
    unknown = [move for move in moves if isinstance(move, Escalate)]
    known = [move for move in moves if not isinstance(move, Escalate)]
    partly = bool(known) and len(requests) > 1
    if partly and not any(is_question(move.evidence["message"]) for move in unknown):
        return list(known)
    return [*known, *questions.merge_handoffs(turn, unknown, partly=partly)]


def _answer(turn: Turn, request: str) -> list[Move]:
    intents = read_intents(request)
    if Intent.IS_BOT in intents:
        return [Say(turn.translator.say("chat.is_bot"), [button(turn.translator, "person")])]
    if Intent.HELP in intents:
        return [menu(turn, "chat.help")]
    line = turn.settings.emergency.urgent_line_in(turn.translator.language)
    if line and Intent.ASK_PRICE not in intents and asks_for_urgent_line(request):
        return [Say(line, sources=[cite_setting("emergency", line)], outcome="answered")]
    return questions.answer(turn, request)


def _thanks(turn: Turn) -> list[Move]:
    if Intent.THANKS in turn.intents and not _declines(turn):
        return [Say(turn.translator.say("chat.welcome"), outcome="thanked")]
    if Intent.GOODBYE in turn.intents:
        return [Say(turn.translator.say("chat.goodbye"), outcome="thanked")]
    return []


def _small_talk(turn: Turn) -> Say:
    if Intent.GREETING in turn.intents or not turn.chat.introduced:
        return menu(turn, "chat.hello")
    return Say(turn.translator.say("chat.all_right" if _declines(turn) else "chat.listening"))


def _declines(turn: Turn) -> bool:
    return read_answer(turn.text).kind == "no" or Intent.GIVE_UP in turn.intents


def _back_to_booking(turn: Turn, *, answered: bool) -> list[Move]:
    """Repeat the booking's open question after a side question."""
    booking = turn.memory.booking
    if not booking or not turn.can_book:
        return []
    booking.asides += 1
    if answered and booking.asides > MOST_BOOKING_PROMPTS:
        return []
    with turn.view() as view:
        return flow.advance(view)
