"""What to do about each clause of a message. None is dropped:

a question           is answered, or goes to staff
a task for staff     goes to staff, and the assistant goes on helping
a wish to book       updates the booking, whose next step follows the answers
background           supports a question, or is kept as a note on the appointment
small talk           is returned, if there is nothing else to say
"""

from functools import partial

from bot.agent.guided import (
    booking_input,
    flow,
    notes,
    prices,
    questions,
    quick_actions,
    quoting,
    rebooking,
    replies,
    small_talk,
)
from bot.agent.guided.answers import MAY_ASK, answers
from bot.agent.guided.context import in_context, is_about_booking
from bot.agent.guided.evidence import CLEAR
from bot.agent.guided.services import named_services, narrowed
from bot.agent.guided.wish import Wish
from bot.agent.moves import Act, Escalate, Move, Say
from bot.agent.turn import Turn
from bot.language.intents import (
    CONTEXT,
    QUESTIONS,
    Intent,
    Reading,
    has_cue,
)

MOST_BOOKING_PROMPTS = 3
"""How many side questions in a row are followed by the booking's own question."""


def respond(turn: Turn) -> list[Move]:
    rebooking.draft_move_from_offer(turn)
    if next_step := replies.take(turn):
        return next_step
    if booking_input.is_an_answer(turn):
        return booking_input.take_answer(turn)
    if questions.taught(turn, turn.text):
        return [*questions.answer(turn, turn.text), *_back_to_booking(turn, answered=True)]
    reading, booking = in_context(turn, turn.text), turn.memory.booking
    wish = Wish.of(reading)
    if booking and Intent.UNDECIDED in reading.intents and not turn.read_when(wish.text):
        # Without the card, which an "ok" to this would confirm.
        pause = Say(turn.translator.say("booking.take_your_time"), outcome="asking")
        return [*answers(turn, reading), pause]
    if booking_input.takes(turn, wish):
        return _with_booking(turn, reading, wish)
    said = answers(turn, reading) or _about_remarks(turn, reading)
    said += _beside_facts(turn, reading)
    if any(map(_asks_which, said)):
        return said  # it asks which they mean, and the booking's own buttons would take the place of these
    if booking and booking.action == "book":
        notes.keep(booking, wish.background)
    asked = reading.words_of(reading.having(QUESTIONS))
    named = named_services(turn, asked).sure or named_services(turn, reading.core).sure
    if named and not booking:  # "Thursday, then?" may follow
        turn.memory.last_services = [service.key for service in named]
    next_step = _back_to_booking(turn, answered=bool(said))
    # Before a question of ours, "goodbye" is out of place, and so is "you're welcome" to a "yes, thanks".
    is_too_soon = next_step and reading.intents & {Intent.GOODBYE, Intent.YES}
    moves = [*(said or ([] if is_too_soon else small_talk.courtesy(turn, reading))), *next_step]
    return moves or [rebooking.offer_in_place_of(small_talk.reply(turn, reading), turn)]


def answer_questions(turn: Turn, text: str) -> list[Move]:
    """Answer the questions in a text, and leave the rest of it alone."""
    return answers(turn, in_context(turn, text))


def after_yes(turn: Turn, rest: str) -> list[Move]:
    """Deal with what came with a yes to a card: answer it, or keep it on the appointment."""
    reading = in_context(turn, rest)
    remark = reading.words_of(reading.having(CONTEXT - {Intent.HABIT} | {Intent.LATE}))
    return [*([Act(partial(notes.add_to_appointment, remark))] if remark else []), *answers(turn, reading)]


def _with_booking(turn: Turn, reading: Reading, wish: Wish) -> list[Move]:
    """Whichever names the service goes first: "book a cut, how much is it?", "how much is a cut? Friday?"."""
    if any(named_services(turn, clause.text) for clause in reading.having(QUESTIONS)):
        said = answers(turn, reading)
        next_step = booking_input.take_request(turn, wish)
    else:
        next_step = booking_input.take_request(turn, wish)
        said = answers(turn, reading)
    if next_step == [Act(quick_actions.running_late)]:  # staff get the whole message
        return [*(move for move in said if not isinstance(move, Escalate)), *next_step]
    if any(map(_asks_which, said)):  # the booking's buttons would take the place of its own
        said = [move for move in said if not _asks_which(move)]
        unknown = [quoting.not_found(turn, reading.words_of(reading.having(QUESTIONS)))]
        said += (
            []
            if any(isinstance(move, Escalate) for move in said)
            else questions.merge_handoffs(turn, unknown, "")
        )
    return [*said, *next_step]


def _asks_which(move: Move) -> bool:
    return isinstance(move, Say) and any(one.means == "no" for one in move.choices)


def _beside_facts(turn: Turn, reading: Reading) -> list[Move]:
    """A symptom is the background of most questions, but the opening hours say nothing about it."""
    asked = {one.intent for one in reading.having(QUESTIONS)}
    is_clear = any(one.odds[Intent.TROUBLE] >= CLEAR for one in reading.clauses)
    is_apart = asked and asked <= {Intent.ASK_HOURS, Intent.ASK_ADDRESS, Intent.ASK_PHONE}
    if not (is_clear and is_apart) or turn.memory.booking or turn.memory.just_booked:
        return []
    return questions.about_trouble(turn, reading.words_of(reading.having(CONTEXT)))


def _about_remarks(turn: Turn, reading: Reading) -> list[Move]:
    """The moves for a message that, on its face, asks for nothing."""
    memory, text = turn.memory, reading.words_of(reading.having(CONTEXT | {Intent.CANNOT}))
    just_answered = memory.topic and not memory.booking and turn.follows_an_answer
    if just_answered and (Intent.NOT_IT in reading.intents or _is_a_flat_no(reading)):
        return questions.answer_again(turn, text)
    if Intent.NOT_IT in reading.intents and not text:
        return [small_talk.menu(turn, "chat.say_again", "replied")]
    if not text or (is_about_booking(turn, text) and not reading.having(CONTEXT)):
        return []
    if Intent.COMPLAINT in reading.intents:
        passed_on = quoting.not_found(turn, reading.core, turn.translator.say("chat.passed_on"))
        return quoting.documented(turn, text) or [passed_on]
    if Intent.TROUBLE in reading.intents and not memory.just_booked:
        return questions.about_trouble(turn, text)
    is_chat = bool(reading.intents & {Intent.THANKS, Intent.GOODBYE, Intent.UNDECIDED}) and "?" not in text
    may_ask = not is_chat and any(
        one.chance(*QUESTIONS) + 2 * one.odds[Intent.STAFF_TASK] >= MAY_ASK for one in reading.having(CONTEXT)
    )
    listed = named_services(turn, memory.last_question).unsure if memory.topic == "services" else []
    if listed[1:] and len(left := narrowed(listed, text)) == 1:  # "his jabs", and then "he's a cat"
        return prices.tell_services(turn, left)
    if just_answered and (again := questions.narrow(turn, text)):
        return again
    if not may_ask and notes.can_be_added(turn):
        return [Act(partial(notes.add_to_appointment, text))]
    if is_chat:
        return []
    is_about_a_past_visit = (turn.read_when(text).day or turn.today) < turn.today
    if may_ask or is_about_a_past_visit:
        return questions.answer(turn, text)
    if named := named_services(turn, text):  # "a haircut"
        memory.last_question = text[:300]
        return prices.tell_services(turn, named.sure or named.unsure, together=bool(named.sure))
    return quoting.documented(turn, text)


def _is_a_flat_no(reading: Reading) -> bool:
    """Such as "no, that's wrong". A "no thanks" or a bare "no" only turns down a button."""
    return reading.intents == {Intent.NO} and has_cue("wrong", reading.text)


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
