"""A service's own questions: asking them, and what follows from an answer."""

from dataclasses import replace

from bot.agent.chat_state import BookingDraft
from bot.agent.guided import dependants
from bot.agent.guided.services import services_with
from bot.agent.moves import Escalate, Move, Say, button, cite_setting
from bot.agent.turn import Turn
from bot.appointments import cards
from bot.conversations.messages import Choice
from bot.language.intents import verdict_of
from bot.language.translator import Translator
from business.calendar.intake import check_verdicts
from business.calendar.refusals import Refused
from business.calendar.visits import Verdict, Visit, Wanted
from business.settings.catalog import Question, Service
from knowledge.statements.thesaurus import concepts, subject_concepts


def ask(translator: Translator, booking: BookingDraft, *, rules_only: bool = False) -> Say | None:
    """The next question that has no answer. With `rules_only`, the next that could stop the booking."""
    for question in _questions(translator, booking) if booking.action == "book" else []:
        if question.ask in booking.answers or (rules_only and not question.has_rule):
            continue
        booking.unclear = booking.unclear if booking.question == question.ask else ""
        booking.asking, booking.question = "answer", question.ask
        if not booking.unclear:
            return Say(
                translator.say("booking.question", question=question.ask.rstrip("?:")), outcome="asking"
            )
        choices = [
            Choice(
                translator.say(f"button.answer_{verdict}"), "verdict", {"ask": question.ask, "is": verdict}
            )
            for verdict in ("yes", "no")
        ]
        return Say(translator.say("booking.yes_or_no", question=question.ask), choices, outcome="asking")
    return None


def take(turn: Turn, booking: BookingDraft, answer: str, verdict: Verdict | None = None) -> list[Move]:
    """Store the answer to the open question. Returns the moves that end the booking, if it does."""
    asked = booking.question
    if not any(one.has_rule for one in _questions(turn.translator, booking) if one.ask == asked):
        booking.answers[asked] = answer
        dependants.take_answer(booking, asked, answer)
        return []
    verdict = verdict or verdict_of(answer, turn.translator.language)
    if verdict == "unclear" and not booking.unclear:
        booking.unclear = answer
        return []
    booking.answers[asked] = f"{booking.unclear} / {answer}" if booking.unclear else answer
    booking.verdicts[asked], booking.unclear = verdict, ""
    parts = tuple(Wanted(service, ()) for service in services_with(turn.settings, booking.services))
    visit = Visit(parts, answers=booking.answers, verdicts=booking.verdicts)
    try:
        check_verdicts(visit)
    except Refused as refusal:
        turn.memory.booking = None
        return [_stop(turn, booking, visit, refusal)]
    return []


def cautions(text: str, services: list[Service]) -> list[Say]:
    """The owner's words of refusal, for someone who asks about a service and mentions what rules it out."""
    return [
        Say(question.say, sources=[cite_setting("questions", question.say)], outcome="answered")
        for service in services
        for question in service.questions
        if question.say
        and question.on_yes == "refuse"
        and subject_concepts(text)
        & subject_concepts(question.ask) - concepts(", ".join([service.name, *service.aliases]))
    ]


def _stop(turn: Turn, booking: BookingDraft, visit: Visit, refusal: Refused) -> Move:
    translator, asked = turn.translator, str(refusal.values["question"])
    if refusal.code == "ruled_out":
        return Say(cards.explain(translator, refusal), [button(translator, "person")], outcome="refused")
    for_staff, when = replace(translator, language=turn.settings.languages[0]), booking.when
    day, at = when.day and for_staff.day(when.day), when.at is not None and for_staff.time(when.at)
    wanted = ", ".join(filter(None, [visit.title, day or "", at or "", booking.for_name]))
    summary = for_staff.say("summary.intake", visit=wanted, question=asked, answer=booking.answers[asked])
    lead = refusal.say or translator.say("refused.staff_decide", service=refusal.values["service"])
    lead = f"{lead} {translator.say('chat.passed_on')}"
    return Escalate("customer_request", {}, summary, lead, goes_on=True)


def _questions(translator: Translator, booking: BookingDraft) -> list[Question]:
    return [
        one for service in services_with(translator.settings, booking.services) for one in service.questions
    ]
