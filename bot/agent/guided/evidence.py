"""Weighing a clause's odds with what it names (a day, a service, a person) and with what the chat was about.

So "Friday at 2 then?" is no question, and "Luna was spayed on Friday" books nothing.
"""

from bot.agent.guided import offers, questions, quoting, timetable
from bot.agent.guided.named import Named, named_in, unusual_words
from bot.agent.turn import Turn
from bot.language.intents import (
    ABOUT_BOOKING,
    APPOINTMENT_ACTIONS,
    CONTEXT,
    QUESTIONS,
    SMALL_TALK,
    Clause,
    Intent,
    has_cue,
    leans_on_the_last,
)
from bot.language.intents.phrasebook import pattern
from business.text import fold
from knowledge.statements.thesaurus import without_relatives
from knowledge.topics import SERVICE_TYPES, topic_of
from knowledge.words import terms

# How much likelier a piece of evidence makes an intent.
STRONG = 10.0
SOME = 3.0
IN_DOUBT = 0.1
"""With this chance of being a question, a clause is worth a search."""
CLEAR, VERY_CLEAR = 0.8, 0.97

PROPOSES = frozenset({Intent.BOOK, Intent.DETAIL, Intent.CHANGE})
_KEEP_THEIR_INTENT = APPOINTMENT_ACTIONS - {Intent.MY_BOOKING} | PROPOSES | {Intent.UNDECIDED}
_NEED_AN_APPOINTMENT = frozenset({Intent.MOVE, Intent.CANCEL, Intent.MY_BOOKING})
ASKS_NOTHING = SMALL_TALK | {Intent.BACKGROUND, Intent.YES, Intent.HABIT}


def weighed(turn: Turn, clause: Clause) -> Clause:
    if clause.intent not in SMALL_TALK and questions.taught(turn, clause.text):
        return clause.as_(Intent.QUESTION)
    if timetable.is_asked_for(turn, clause):
        return clause.as_(Intent.QUESTION)
    if not turn.can_book:
        if clause.intent not in ABOUT_BOOKING - {Intent.GIVE_UP}:
            return clause
        # "I want to open a bakery. What do I need?"
        leads_in = turn.intents & QUESTIONS and not clause.is_question
        return clause.as_(Intent.BACKGROUND if leads_in else Intent.QUESTION)
    named = named_in(turn, clause.text)
    if _changes_an_answer(turn, clause, named):
        return clause.as_(Intent.STAFF_TASK)
    for weigh in (_by_appointments, _by_what_it_names, _by_last_step, _by_documents, _by_topic):
        clause = weigh(turn, clause, named)
    return clause


def _changes_an_answer(turn: Turn, clause: Clause, named: Named) -> bool:
    """Whether it changes what they answered when booking, as where to be picked up. Only staff can do so."""
    if turn.memory.booking or named.when.at or clause.intent == Intent.CANCEL:
        return False
    if not (clause.intent in (Intent.CHANGE, Intent.MOVE) or has_cue("amends", turn.text)):
        return False
    with turn.view() as view:
        asked = [question for one in offers.appointments(view) for question in one.answers]
    is_a_move = named.when and clause.intent in APPOINTMENT_ACTIONS | PROPOSES
    return not is_a_move and any(named.others & set(terms(question)) for question in asked)


def _by_appointments(turn: Turn, clause: Clause, named: Named) -> Clause:
    """Someone with no appointment seldom asks about theirs, unless they say that they have one."""
    if clause.intent not in _NEED_AN_APPOINTMENT or turn.memory.booking or turn.has_appointments:
        return clause
    if _speaks_of_an_appointment(turn.text):
        return clause
    if clause.intent == Intent.MOVE and named.when and SERVICE_TYPES.label_of(turn.text):
        return clause.as_(Intent.BOOK)  # "I've smashed my screen, can you change it tomorrow?"
    return clause if clause.odds[clause.intent] >= CLEAR else clause.scaled(_NEED_AN_APPOINTMENT, 1 / SOME)


def _speaks_of_an_appointment(text: str) -> bool:
    return bool(pattern("<appointment>").search(fold(text)))


def _by_what_it_names(turn: Turn, clause: Clause, named: Named) -> Clause:
    when, booking = named.when, turn.memory.booking
    if (when.last_day or when.day or turn.today) < turn.today and named.others:
        return clause.scaled(PROPOSES, 1 / STRONG)  # "I had a cut yesterday"
    if clause.intent in (Intent.YES, Intent.OK) and named and (booking or when):
        # A yes to a card may repeat its time.
        is_same = booking and booking.asking == "card" and when.at in (None, booking.when.at)
        repeats = is_same and booking and when.day in (None, booking.when.day) and not named.has_person
        return clause if repeats else clause.as_(Intent.DETAIL)
    asks_what_is_free = has_cue("latest", clause.text) or (when and has_cue("free", clause.text))
    if clause.intent == Intent.ASK_HOURS and (asks_what_is_free or (booking and when.at)):
        return clause.as_(Intent.BOOK)
    if booking and (when.day or when.at) and _may_propose(turn, clause):
        return clause.as_(Intent.DETAIL)
    if clause.intent == Intent.YES:
        return clause
    if booking and booking.action == "book" and _may_choose_a_service(turn, clause, named):
        return clause.as_(Intent.CHANGE if booking.services else Intent.DETAIL)
    if clause.intent in SMALL_TALK and not (when.day or when.at or named.services):
        return clause  # "good morning" names no time
    if clause.intent in SMALL_TALK and not booking and clause.chance(*SMALL_TALK) > CLEAR:
        return clause  # "see you on Friday"
    if booking and booking.asking == "service" and named.services and "?" not in clause.text:
        return clause.scaled(PROPOSES, STRONG * STRONG)
    if named.services and not named.others and clause.intent in _NEED_AN_APPOINTMENT and not booking:
        # The verb is the service's own: "change the oil", "remove my gel nails".
        return clause if has_cue("mine", clause.text) and turn.memory.just_booked else clause.as_(Intent.BOOK)
    if when.repeats and when.series and when.series.recurs and clause.intent in APPOINTMENT_ACTIONS:
        return clause.scaled(PROPOSES, STRONG)  # "can you keep me a place every Monday?"
    is_vague = clause.intent == Intent.BOOK and not (named or booking or has_cue("anew", clause.text))
    if is_vague and named.others and not SERVICE_TYPES.label_of(clause.text):
        # "I need a repeat prescription" has the shape of a booking, and no service.
        return clause.scaled({Intent.BOOK}, 1 / STRONG if topic_of(clause.text) else 1 / SOME)
    if clause.intent == Intent.BACKGROUND and not booking:
        clause = clause.scaled({Intent.LATE}, SOME)
    is_for_staff = clause.intent == Intent.STAFF_TASK and (
        when.at or clause.odds[clause.intent] < 0.5 or not topic_of(clause.text)
    )
    if named.services.sure and (clause.intent == Intent.TROUBLE or is_for_staff):
        return clause.scaled({Intent.BOOK}, STRONG if when or clause.intent == Intent.TROUBLE else SOME)
    is_alone = len(turn.reading.without(SMALL_TALK)) == 1
    if clause.intent == Intent.STAFF_TASK and clause.odds[clause.intent] < 0.4 and is_alone:
        return clause.as_(Intent.QUESTION)  # staff get it all the same, unless a document answers
    if named and not named.others and (booking or when):
        return clause.scaled(ASKS_NOTHING | {Intent.QUESTION}, 1 / STRONG / SOME)
    if when.at or (when and (named.services or named.has_person or booking)):
        return clause.scaled(PROPOSES, SOME)
    return clause


def _may_propose(turn: Turn, clause: Clause) -> bool:
    """In mid-booking, a day or a time is a proposal unless the clause clearly does something else."""
    if clause.intent == Intent.QUESTION:  # "how about the 5th?", but not "is there parking on Friday?"
        return turn.search(clause.text).verdict != "answer"
    if clause.intent in (Intent.BACKGROUND, Intent.CANNOT):
        may_be_a_reason = clause.intent == Intent.CANNOT or turn.intents & {Intent.CHANGE, *QUESTIONS}
        return clause.odds[clause.intent] < (CLEAR if may_be_a_reason else VERY_CLEAR)
    return clause.intent not in QUESTIONS | _KEEP_THEIR_INTENT


def _may_choose_a_service(turn: Turn, clause: Clause, named: Named) -> bool:
    """In mid-booking, a remark that names another service chooses it, unless it is clearly a story."""
    booking = turn.memory.booking
    assert booking
    if clause.intent not in CONTEXT | {Intent.FILLER} or all(
        one.key in booking.services for one in named.services.sure
    ):
        return False
    return not named.others or clause.odds[clause.intent] < CLEAR


def _by_last_step(turn: Turn, clause: Clause, named: Named) -> Clause:
    """After a card a yes is likely, and after a receipt a change of mind."""
    booking = turn.memory.booking
    if has_cue("cancels", clause.text) and not has_cue("negation", clause.text, turn.translator.language):
        if clause.intent == Intent.YES and not (booking and booking.action == "cancel"):
            return clause.as_(Intent.CANCEL)  # "yes, cancel it" books, moves and confirms nothing
        clause = clause.scaled({Intent.CANCEL}, SOME if turn.memory.just_booked else 1)
    if booking and booking.asking == "card" and not named and "?" not in clause.text:
        its_own = {"book": Intent.BOOK, "reschedule": Intent.MOVE}.get(booking.action)
        is_plain = len(clause.text.split()) <= 5 and not has_cue("another", clause.text)
        is_plain = is_plain and not has_cue("negation", clause.text)
        if clause.intent == its_own and is_plain and not unusual_words(turn, clause.text):
            return clause.as_(Intent.YES)  # "book me in", "move it then"
        if clause.intent in SMALL_TALK and pattern("<cue.plain_yes>|<cue.yes>").match(fold(clause.text)):
            return clause.as_(Intent.YES)  # "yes thank you x"
        # Beside other words a doubtful yes stays doubtful: "well, leave it, I'll wait".
        is_alone = all(one.text == clause.text or one.intent in SMALL_TALK for one in turn.reading.clauses)
        return clause.scaled({Intent.YES}, 2 * SOME if is_alone and clause.intent != Intent.OK else 1)
    if clause.intent in (Intent.BACKGROUND, Intent.CANNOT) and turn.intents & (PROPOSES | {Intent.MOVE}):
        return clause  # the reason for a change is no second change
    if turn.memory.just_booked and not booking and not named.services and not has_cue("anew", clause.text):
        return clause.scaled(_NEED_AN_APPOINTMENT | {Intent.CHANGE}, 2 * SOME if named.when else SOME)
    return clause


def _by_documents(turn: Turn, clause: Clause, named: Named) -> Clause:
    """Between a request and a question, an answer in the documents tips the scale. A price row does not."""
    # "I want to cancel my membership" has the shape of a request, and another subject.
    besides = (
        pattern("<cue.cancels>").sub("", fold(clause.text)) if clause.intent == Intent.CANCEL else clause.text
    )
    is_about_more = clause.intent in APPOINTMENT_ACTIONS and not named and unusual_words(turn, besides)
    may_only_ask = clause.intent == Intent.STAFF_TASK and clause.odds[clause.intent] < 0.9
    may_only_ask = may_only_ask and ("?" in clause.text or turn.follows_an_answer)
    is_theirs = clause.intent in _NEED_AN_APPOINTMENT and not is_about_more
    is_theirs = is_theirs and bool(
        turn.has_appointments
        or named.when
        or has_cue("mine", clause.text)
        or _speaks_of_an_appointment(clause.text)
    )
    is_a_wish = clause.intent == Intent.BOOK and (
        named.when.day
        or _wants_a_service(clause, named)
        or ("?" not in clause.text and turn.read_when(turn.text).at)
    )
    if clause.intent == Intent.BOOK and "?" in clause.text and not named.when and topic_of(clause.text):
        clause = clause.scaled(QUESTIONS, SOME)  # "could you come and collect it?"
    may_ask = is_about_more or may_only_ask or clause.chance(*QUESTIONS) >= IN_DOUBT
    leads_in = clause.intent == Intent.BACKGROUND and turn.intents & QUESTIONS  # it is searched with that
    if clause.intent in QUESTIONS or is_theirs or is_a_wish or leads_in or not may_ask:
        return clause
    found = turn.search(clause.text)
    passage = found.hits[0].passage if found.verdict == "answer" else None
    if not passage or quoting.is_a_priced_row(passage):
        return clause
    is_covered = is_about_more and set(terms(is_about_more)) & set(terms(f"{passage.title} {passage.text}"))
    if is_covered or may_only_ask:
        return clause.as_(Intent.QUESTION)
    return clause.scaled(QUESTIONS, SOME)


def _wants_a_service(clause: Clause, named: Named) -> bool:
    return "?" not in clause.text and bool(named.services.sure or SERVICE_TYPES.label_of(clause.text))


def _by_topic(turn: Turn, clause: Clause, named: Named) -> Clause:
    """With no booking under way, a bare detail goes on with the last topic, or else says nothing."""
    memory, intent = turn.memory, clause.intent
    if intent == Intent.BOOK and not memory.booking and _only_names_the_next(turn, clause, named):
        return clause.as_(Intent.QUESTION)
    if memory.booking or intent in APPOINTMENT_ACTIONS:
        return clause
    if intent == Intent.YES and memory.topic and memory.last_services and turn.follows_an_answer:
        # After a price, "let's do it" takes up the offer to book, and "great" does not.
        takes_it = len(clause.text.split()) > 2 or any(has_cue(cue, clause.text) for cue in ("books", "yes"))
        return clause.as_(Intent.BOOK) if takes_it and Intent.THANKS not in turn.intents else clause
    if intent == Intent.OTHER_TIMES:
        return clause.as_(Intent.CHANGE if memory.just_booked else Intent.QUESTION)
    if intent == Intent.ANYONE:
        return clause.as_(Intent.DETAIL if named.when or named.has_person else Intent.FILLER)
    if intent == Intent.QUESTION and memory.just_booked and not unusual_words(turn, clause.text):
        is_swap = has_cue("swap", clause.text) and named.services
        if is_swap or (named.has_person and has_cue("instead_with", clause.text)):
            return clause.as_(Intent.CHANGE)
    if intent not in (Intent.DETAIL, Intent.CHANGE):
        return clause
    if named.when:
        goes_on = memory.topic in ("hours", "documents") and not named.when.at and clause.is_question
        goes_on = goes_on and (memory.topic == "hours" or leans_on_the_last(clause.text))
        return clause.as_(Intent.QUESTION) if goes_on and not named.services else clause
    if named.has_person and (memory.just_booked or Intent.BOOK in turn.intents):
        return clause
    if intent == Intent.CHANGE and (named or memory.just_booked):
        return clause
    return clause.as_(Intent.QUESTION if clause.is_question else Intent.BACKGROUND)


def _only_names_the_next(turn: Turn, clause: Clause, named: Named) -> bool:
    """After an answer, "and a cut for my mum?" asks the same about another service."""
    is_bare = named.services and not (without_relatives(" ".join(named.others)) or named.when)
    goes_on = turn.memory.topic and turn.follows_an_answer and not has_cue("anew", clause.text)
    return bool(is_bare and goes_on and "?" in clause.text and clause.odds[Intent.BOOK] < VERY_CLEAR)
