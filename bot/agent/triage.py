"""What plain code and small local models settle before any paid call."""

from functools import partial

from bot.agent import guided, robots, urgent
from bot.agent.actions import buttons
from bot.agent.actions.handoff import LEAVE_FOR_STAFF, pass_to_staff
from bot.agent.actions.match_button import picked_choice
from bot.agent.bursts import LONGEST_TEXT, text_of
from bot.agent.guided import questions
from bot.agent.guided.booking_input import is_an_answer
from bot.agent.guided.buttons import ask_for_person
from bot.agent.guided.routing import is_about_booking
from bot.agent.moves import Act, HandOff, Move, Say, Scene, cite
from bot.agent.preferences.commands import about_memory, said_besides
from bot.agent.turn import Situation
from bot.conversations.consent import note_opt_in, note_opt_out
from bot.language import detectors
from bot.language.intents import APPOINTMENT_ACTIONS, Intent, is_question, opting, without_courtesies
from bot.language.opinions import requests_in
from bot.language.yes_no import read_answer
from bot.routines.ratings import typed_opinion
from bot.routines.recall_consent import typed_consent

FRUSTRATIONS_BEFORE_HANDOFF = 2
REPEATS_BEFORE_HANDOFF = 2
QUESTIONS_REMEMBERED = 6


def triage(situation: Situation) -> list[Move] | None:
    """The turn's moves, or None if a responder is needed."""
    with situation.trace.step("triage", language=situation.voice.language):
        for settle in (
            _from_a_robot,
            _emergency_or_opt_out,
            _picked,
            typed_consent,
            _with_staff,
            _too_long,
            _without_words,
            _about_memory,
            typed_opinion,
            _needs_a_person,
            _command,
        ):
            if (moves := settle(situation)) is not None:
                reasons = (move.reason for move in moves if isinstance(move, HandOff))
                situation.trace.note(settled=True, handoff=next(reasons, None))
                return moves
        return None


def _from_a_robot(situation: Situation) -> list[Move] | None:
    if robots.is_automated(situation) and not robots.must_be_heard(situation):
        return [Act(robots.stop_answering, binding=False)]
    return None


def _emergency_or_opt_out(situation: Situation) -> list[Move] | None:
    """These count whoever has the chat. A request that comes with one is still met."""
    if situation.messages[-1].kind == "tap":
        return None
    moves: list[Move] = []
    unadvised = text_of([one for one in situation.messages if not urgent.is_advised(one)])
    if emergency := detectors.find_emergency(unadvised, situation.settings):
        moves.append(urgent.as_handoff(emergency))
    is_alarmed = bool(emergency) or unadvised != situation.text
    if opt_out := _opt_out(situation):
        moves.append(Act(partial(_set_opt_out, True)))
    elif Intent.OPT_IN in opting(situation.text) and situation.chat.address.opted_out_at:
        return [*moves, Act(partial(_set_opt_out, False))]
    elif not is_alarmed:
        return None
    if opt_out:  # the "ok" of "ok, stop texting me" confirms no card
        return [*moves, *_besides(situation.saying(opt_out.rest), is_alarmed=is_alarmed)]
    return [*moves, *(_picked(situation) or _besides(situation, is_alarmed=True))]


def _opt_out(situation: Situation) -> detectors.OptOut | None:
    """Unless it is only about recalls or, being doubtful, makes sense as a request about an appointment."""
    found = detectors.find_opt_out(situation.text)
    if not found or opting(situation.text):
        return found
    is_about_a_visit = situation.intents & APPOINTMENT_ACTIONS or (
        situation.quoted and situation.quoted.appointment_id
    )
    return None if typed_consent(situation) or (is_about_a_visit and not found.is_sure) else found


def _besides(situation: Situation, *, is_alarmed: bool) -> list[Move]:
    """The moves for what is clearly asked beside an emergency or an opt-out. The rest needs no reply."""
    text = situation.text
    if not without_courtesies(read_answer(text).rest) or len(text) > LONGEST_TEXT:
        return []
    if not situation.may_speak:
        return [LEAVE_FOR_STAFF]
    if not is_alarmed and (handoff := _person_wanted(situation, text)):
        return handoff
    goes_on = situation.memory.booking and (is_an_answer(situation) or is_about_booking(situation, text))
    if not (goes_on or is_question(text) or situation.intents & APPOINTMENT_ACTIONS):
        return []
    if situation.settings.assistant.mode == "drafts":  # this reply goes at once, with nobody to approve more
        return [Act(partial(_note_for_staff, HandOff("customer_request")))]
    # Staff have the whole message of an emergency, and guesses at its meaning would bury the advice.
    return [move for move in guided.respond(situation) if not (is_alarmed and _is_unsure(move))]


def _is_unsure(move: Move) -> bool:
    return isinstance(move, HandOff) or (isinstance(move, Say) and move.outcome in ("clarifying", "replied"))


def _picked(situation: Situation) -> list[Move] | None:
    pick = picked_choice(situation)
    if not pick or not buttons.is_allowed(situation, pick.choice):
        return None
    situation.trace.note(picked=pick.choice.action)
    situation.memory.dead_ends = 0  # robots pick no buttons
    moves = buttons.act_on(situation, pick.choice)
    if pick.rest and situation.may_speak:
        moves += _person_wanted(situation, pick.rest) or guided.after_answer(situation, pick.rest)
    elif pick.rest:
        moves.append(LEAVE_FOR_STAFF)
    return moves


def _with_staff(situation: Situation) -> list[Move] | None:
    chat = situation.chat
    if all(message.kind == "reaction" for message in situation.messages):
        return []
    if chat.state == "waiting" and chat.quiet and not situation.business.paused:
        if Intent.BACK_TO_ASSISTANT in situation.intents:
            return buttons.back_to_assistant(situation, {})
        # Out of hours it still answers and books, but "hello?" is meant for the person.
        if not without_courtesies(situation.text) and not situation.memory.booking:
            return [LEAVE_FOR_STAFF]
    if situation.may_speak:
        return None
    signals, noted = detectors.read_signals(situation.text), []
    if chat.state == "staff" or chat.waiting_since:
        if signals.mood == "angry":
            noted.append(HandOff("negative_sentiment", {"score": round(signals.anger_score, 3)}))
        if signals.wants_person:
            noted.append(HandOff("customer_request", {"score": round(signals.person_score, 3)}))
    return [*(Act(partial(_note_for_staff, move), binding=False) for move in noted), LEAVE_FOR_STAFF]


def _note_for_staff(move: HandOff, scene: Scene) -> None:
    pass_to_staff(move, scene)


def _too_long(situation: Situation) -> list[Move] | None:
    if len(situation.text) <= LONGEST_TEXT:
        return None
    return [HandOff("answer_not_found", lead=situation.voice.say("handoff.too_long"))]


def _without_words(situation: Situation) -> list[Move] | None:
    if situation.text:
        return None
    last, voice = situation.messages[-1], situation.voice
    what = last.details.get("unreadable") or last.kind
    if what not in ("photo", "file", "audio", "too_long", "too_large", "location", "contact"):
        what = "other"
    return [Say(voice.say(f"unreadable.{what}"), [ask_for_person(voice)], outcome="unreadable")]


def _about_memory(situation: Situation) -> list[Move] | None:
    moves = about_memory(situation)
    if moves is None or not (rest := said_besides(situation.text)):
        return moves
    if handoff := _person_wanted(situation, rest):
        return [*moves, *handoff]
    besides = situation.saying(rest)
    if requests_in(rest) or is_about_booking(besides, rest):
        return [*moves, *guided.respond(besides)]
    return [*moves, Say(situation.voice.say("memory.nothing_else"))]  # most likely a remark


def _needs_a_person(situation: Situation) -> list[Move] | None:
    if situation.text.partition(" ")[0] == "/human":
        return [HandOff("customer_request")]
    if not (handoff := _person_wanted(situation, situation.text)):
        return _going_in_circles(situation)
    # "Can I speak to the stylist first?" may be a question that the owner has answered.
    is_taught = questions.taught(situation, situation.text)
    return [*(questions.answer(situation, situation.text) if is_taught else []), *handoff]


def _person_wanted(situation: Situation, text: str) -> list[Move] | None:
    signals = detectors.read_signals(text)
    scores = {"person_score": round(signals.person_score, 3), "anger_score": round(signals.anger_score, 3)}
    situation.trace.note(mood=signals.mood, **scores)
    memory = situation.memory
    memory.frustrations += signals.mood != "calm"
    if signals.wants_person:
        return [HandOff("customer_request", _evidence(situation, signals.person_score))]
    repeated = signals.mood == "frustrated" and memory.frustrations >= FRUSTRATIONS_BEFORE_HANDOFF
    if signals.mood == "angry" or repeated:
        return [HandOff("negative_sentiment", _evidence(situation, signals.anger_score))]
    return None


def _going_in_circles(situation: Situation) -> list[Move] | None:
    memory, asked = situation.memory, without_courtesies(situation.text)
    if not asked or (memory.booking and not is_question(asked)) or Intent.OTHER_TIMES in situation.intents:
        return None
    repeats = detectors.is_repeat(asked, memory.questions)
    situation.trace.note(repeats=repeats)
    memory.questions = [*memory.questions, asked[:300]][-QUESTIONS_REMEMBERED:]
    if repeats >= REPEATS_BEFORE_HANDOFF:
        return [HandOff("negative_sentiment", {"detail": f"Asked the same thing {repeats + 1} times."})]
    return None


def _command(situation: Situation) -> list[Move] | None:
    if situation.text == "/book" and situation.can_book:
        return buttons.start_booking(situation, {})
    if situation.text in ("/start", "/help", "/book"):
        return [guided.menu(situation, "chat.help")]
    return None


def _evidence(situation: Situation, score: float) -> dict[str, object]:
    """With the best passages, which often hold what staff are about to be asked."""
    found = situation.search(situation.text)
    return {"score": round(score, 3), "passages": [cite(hit.passage, hit.score) for hit in found.choices]}


def _set_opt_out(opted_out: bool, scene: Scene) -> Say:
    (note_opt_out if opted_out else note_opt_in)(scene.change, scene.chat)
    outcome = "opted_out" if opted_out else "opted_in"
    return Say(scene.voice.say(f"chat.{outcome}"), outcome=outcome)
