"""The agent loop in a customer's turn: what the model may use, and the moves that come of it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from bot.agent import opt_outs
from bot.agent.actions.integration_cards import withdraw_cards
from bot.agent.check import Checker, Problem
from bot.agent.escalation import handoff_asked_for
from bot.agent.guided import answer_questions, quoting
from bot.agent.handoff import staff_summary
from bot.agent.model import loop
from bot.agent.model.caller import Caller
from bot.agent.model.chat_facts import new_card, waiting_card
from bot.agent.model.heard import has_their_words, replies_to
from bot.agent.model.integration_tools import IntegrationTools
from bot.agent.model.photos import photos_of
from bot.agent.model.prompt import build_prompt
from bot.agent.model.shown import show
from bot.agent.model.toolset import CustomerResult, built_in_tools, specs_of, take_unfinished
from bot.agent.model.wording import Worded, citations, word_parts, word_text
from bot.agent.moves import Act, Commit, Escalate, Move, Propose, Say, TurnOutcome, button
from bot.agent.turn import Turn
from bot.appointments.cards import explain
from bot.channels.presence import show_typing
from bot.language.intents import Intent
from bot.language.translator import Translator
from bot.llm.choose import sees_images
from bot.llm.messages import ToolCall
from tools import appointments, reply
from tools.host import (
    HandoffRequest,
    Host,
    InDoubt,
    Observation,
    OptOutRequest,
    Plan,
    Postponed,
    Risk,
    Stopped,
    ToolContext,
)
from tools.plans import withdraw
from tools.sources import Source

_NOTHING_SAID = Problem("empty", "(no parts)", "The customer would get no reply.")
_NOT_THEIR_WORDS = "The card shows the names and the answers, so give them in the customer's very words."
_NOW_REPLY = f"Nothing is sent yet. Now call {reply.NAME}, with no parts if that says it all."
_ONE_CARD = "Not run: only one card is open at a time. Put this in after_confirmation."


def respond(turn: Turn, *, may_act: bool = True) -> list[Move] | None:
    """The model's moves. None if there is no model, or it gave nothing that can be used."""
    caller = Caller(
        turn.worker,
        turn.business,
        turn.trace,
        seconds=turn.settings.budget.seconds_per_turn,
        customer_id=turn.chat.customer.id,
        on_first_call=lambda: show_typing(turn.worker.background, turn.chat, turn.messages[-1]),
    )
    if not caller.models:
        return None
    task = _CustomerTask(turn, caller, may_act=may_act)
    if not (turn.text or task.checker.images):
        return None
    ending = loop.run(task)
    return task.without_words() if isinstance(ending, loop.GaveUp) else ending


class _CustomerTask(loop.Task[CustomerResult, list[Move]]):
    reader = "the customer"
    final_tool = reply.NAME

    def __init__(self, turn: Turn, caller: Caller, *, may_act: bool) -> None:
        self.turn, self.caller = turn, caller
        settings, can_book = turn.settings, may_act and turn.can_book
        self.integrations = IntegrationTools(turn, caller.deadline, may_act=may_act)
        built_in = built_in_tools(settings, partial(turn.search, rerank=False), can_book=can_book)
        self.host = Host([*built_in, *self.integrations.tools.values()], self._open_context)
        self.specs = specs_of(self.host.tools.values(), settings)
        self.open_card = waiting_card(turn) if may_act else None
        photos = photos_of(turn) if sees_images(settings.assistant, caller.models[0].name) else []
        prompt = build_prompt(turn, can_book=can_book, card=self.open_card, photos=photos)
        self.system, self.messages, self.sources = prompt.system, prompt.messages, prompt.sources
        today = turn.trace.turn.started_at.astimezone(settings.zone).date()
        self.checker = Checker(
            settings, today, self.sources, prompt.asked, caller.verify, turn.trace, prompt.last_reply, photos
        )
        # What goes with the reply. These are kept while the model is called again.
        self.card: Plan | Postponed | None = None
        self.handoff: HandoffRequest | None = None
        self.stopped: Stopped | None = None
        self.doubts: list[InDoubt] = []
        self.unfinished = ""
        """What the model said was still to do, when it made the card or the handoff."""
        self.second_card = ""
        self.opts_out = self.still_wanted = False

    def use_tool(self, call: ToolCall) -> CustomerResult:
        call, unfinished = take_unfinished(call, self.host.tools.get(call.name), self.turn.settings)
        is_calendar = self.host.tools.get(call.name) in appointments.TOOLS
        if is_calendar and not has_their_words(self.turn, call.arguments or {}):
            return Observation(_NOT_THEIR_WORDS, is_error=True)
        result = self.run_tool(call)
        if isinstance(result, Plan | Postponed):
            if self.card not in (None, result):
                self.second_card = self.second_card or f"{call.name} with {call.arguments}"
                return Observation(_ONE_CARD, is_error=True)
            self.card = result
        elif isinstance(result, HandoffRequest):
            self.handoff = self.handoff or result
        elif isinstance(result, Stopped):
            self.stopped = result
        elif isinstance(result, OptOutRequest):
            self.opts_out = True
        elif isinstance(result, InDoubt):
            self.doubts.append(result)
        else:
            return result
        self.unfinished = unfinished or self.unfinished
        self.describe(result)  # so that a reply in the same response can be checked against it
        return result

    def describe(self, result: CustomerResult) -> str:
        match result:
            case Observation(text, _, sources):
                own = "" if any(source.text == text for source in sources) else text
                return f"{self.sources.quote(sources)}\n{own}".strip()
            case Plan() | Postponed():
                source = new_card(self.turn, result)
            case HandoffRequest():
                source = Source("done", "With this reply, the chat is passed to staff, who will answer here.")
            case Stopped(refusal):
                source = Source("done", f"{refusal} With this reply, the system tells them so.")
            case OptOutRequest():
                source = Source("done", "With this reply, the system stops their messages and tells them so.")
            case _:
                return "Not sent."
        return f"{self.sources.quote([source])}\n{_NOW_REPLY}"

    def conclude(self, text: str, results: list[CustomerResult]) -> list[Move] | loop.Again:
        if self.doubts:  # code's report always goes, even past drafts mode, so nothing may ride with it
            return [*self.integrations.receipts(), *self.integrations.ending(self.doubts)]
        if any(isinstance(result, Observation) for result in results):
            return loop.Again()  # whatever it wrote, it had not read that result yet
        given = next((result for result in results if isinstance(result, reply.Reply)), None)
        if self.unfinished and results and not given:
            return loop.Again()
        if given:
            self.still_wanted = given.open_card == "still_wanted"
            worded = word_parts(given, self.turn, self.checker, list(self.host.tools))
        else:
            worded = word_text(text, self.turn, self.checker) if text else Worded()
        if worded.problems:
            return loop.Again(worded.problems, worded.text)
        if given and given.open_card == "withdraw" and not self.card:
            return (
                [self._withdrawal(), *self._moves(worded, may_show_card=False)]
                if worded.text
                else loop.Again([_NOTHING_SAID])
            )
        moves = self._moves(worded, given.after_confirmation if given else "")
        return moves if moves or self.turn.is_resumed else loop.Again([_NOTHING_SAID])

    def without_words(self) -> list[Move] | None:
        """The card, the handoff and the receipts of a turn in which the model's own words never passed."""
        if not (moves := self._moves(Worded(), self.unfinished, may_show_card=False)):
            return None
        turn = self.turn
        if opt_outs.is_for_the_model(turn) and not self.opts_out:
            moves.insert(0, opt_outs.set_opt_out(True, binding=False))
        if self.handoff:  # staff have the whole message
            return moves
        with turn.trace.step("guided"):
            answers = answer_questions(turn, turn.text)
            if self.unfinished and not answers:
                answers.append(Say(turn.translator.say("card.rest_undone")))
            handoff = handoff_asked_for(turn) or []
        return [*answers, *handoff, *moves] if self.card else [*answers, *moves, *handoff]

    def _moves(
        self, worded: Worded, after_confirmation: str = "", *, may_show_card: bool = True
    ) -> list[Move]:
        turn, memory = self.turn, self.turn.memory
        moves: list[Move] = []
        if worded.text:
            memory.last_question = turn.text[:300]
            moves.append(Say(worded.text, sources=citations(worded.sources), outcome=self._outcome(worded)))
        moves += self._receipts(worded.sources)
        moves += [opt_outs.set_opt_out(True, binding=False)] if self.opts_out else []
        moves += self._stop(self.stopped) if self.stopped else []
        if self.handoff or worded.admits_unknown:  # else nobody would ever answer what it does not know
            moves.append(self._escalation(worded))
        moves += self.integrations.ending([self.card] if self.card else [])
        if isinstance(self.card, Plan):
            moves.append(Propose(self.card))
        if turn.is_resumed and may_show_card:
            memory.after_confirmation = ""
        if self.card:  # a card that corrects the open one inherits its note
            inherited = memory.after_confirmation if self.open_card else ""
            memory.after_confirmation = after_confirmation or self.second_card or inherited
        elif self.open_card and may_show_card and not self.stopped:
            moves += self._about_the_open_card(worded)
        return moves

    def _about_the_open_card(self, worded: Worded) -> list[Move]:
        """Show it again if the reply points to it. Otherwise only its buttons may be left to confirm it."""
        turn = self.turn
        if any(source.kind == "card" for source in worded.sources) and (card := waiting_card(turn)):
            return [card]
        if self._has_moved_on(worded) and turn.memory.booking:
            turn.memory.booking.asking = ""
        return []

    def _has_moved_on(self, worded: Worded) -> bool:
        """Whether a typed "ok" may no longer be meant for the open card.

        The model can vouch that the message was a side question, if it answered one and no time was named.
        """
        turn = self.turn
        is_aside = self.still_wanted and citations(worded.sources) and not turn.read_when(turn.text)
        invites = worded.invites_an_answer and bool(turn.reading.core)
        return bool(self.open_card) and (invites or (turn.amends_booking and not is_aside))

    def _withdrawal(self) -> Move:
        def withdraw_any(commit: Commit) -> None:
            withdraw(commit.context)
            withdraw_cards(commit)
            commit.memory.booking, commit.memory.after_confirmation = None, ""

        return Act(withdraw_any, binding=False)

    def _receipts(self, told: list[Source]) -> list[Move]:
        """Code's word for what a tool has done, where the reply does not tell of it."""
        untold = [source for source in self.sources if source.kind == "done" and source not in told]
        moves: list[Move] = [
            said for source in untold if source.key != "tool" and (said := show(source, self.turn))
        ]
        return moves + (self.integrations.receipts() if any(one.key == "tool" for one in untold) else [])

    def _escalation(self, worded: Worded) -> Escalate:
        request = self.handoff or HandoffRequest("answer_not_found", "")
        lead = ""
        if request.reason == "answer_not_found" and worded.text:
            is_partial = citations(worded.sources) and not worded.admits_unknown
            lead = self.turn.translator.say("handoff.the_rest" if is_partial else "handoff.asked_team")
        return replace(
            quoting.not_found(self.turn, self.turn.text, lead),
            reason=request.reason,
            summary=request.summary
            or ("" if self.turn.text else staff_summary("photo", "", self.turn.settings)),
        )

    def _outcome(self, worded: Worded) -> TurnOutcome:
        turn = self.turn
        # Only after "answered" and "thanked" does a typed yes still confirm the open card.
        if any(one.kind == "free_times" for one in self.sources) or self._has_moved_on(worded):
            return "asking"
        if citations(worded.sources):
            return "answered"
        if not turn.reading.core:  # reports count thanks as a sign that it helped
            return "thanked" if Intent.THANKS in turn.intents else "replied"
        return "asking" if "?" in worded.text else "answered" if self.open_card else "replied"

    def _stop(self, stopped: Stopped) -> list[Move]:
        """Say why, in the owner's words if there are any. An open card must not outlive such an answer."""
        words = explain(self.turn.translator, stopped.refusal)
        dropped = [] if self.card else [self._withdrawal()]
        if stopped.refusal.code == "ruled_out":
            return [*dropped, Say(words, [button(self.turn.translator, "person")], outcome="refused")]
        settings, question = self.turn.settings, stopped.refusal.values["question"]
        summary = Translator(settings, settings.languages[0]).say(
            "summary.intake", visit=stopped.title, question=question, answer=stopped.answer
        )
        lead = f"{words} {self.turn.translator.say('chat.passed_on')}"
        return [*dropped, Escalate("customer_request", {}, summary, lead, goes_on=True)]

    @contextmanager
    def _open_context(self, risk: Risk) -> Iterator[ToolContext]:
        with self.turn.open_context(risk) as context:
            yield replace(context, replies_to=partial(replies_to, self.turn))
