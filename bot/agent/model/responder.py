"""The agent loop in a customer's turn: what the model may use, and the moves that come of it."""

from dataclasses import asdict
from functools import partial

from bot.agent.check import Problem, check_reply
from bot.agent.guided.questions import not_found
from bot.agent.model import loop
from bot.agent.model.caller import Caller
from bot.agent.model.integration_tools import IntegrationTools
from bot.agent.model.prompt import brief
from bot.agent.model.replies import admits_not_knowing, as_plain_text, sources_of
from bot.agent.moves import Act, Escalate, Move, Propose, Say
from bot.agent.turn import Turn
from bot.channels.presence import show_typing
from bot.language.intents import Intent, is_question, without_courtesies
from bot.llm.messages import AssistantMessage, ToolCall
from knowledge.search import Found, Hit
from tools import appointments
from tools.help import HAND_OFF, passage_text, search_tool
from tools.host import (
    CustomerTool,
    HandoffRequest,
    Host,
    IntegrationTool,
    Observation,
    Plan,
    Postponed,
    Result,
)
from tools.plans import withdraw


def respond(turn: Turn, *, may_act: bool = True) -> list[Move] | None:
    """None if there is no model, or it gave nothing that can be used, whatever the cause."""
    caller = Caller(
        turn.worker,
        turn.business,
        turn.trace,
        seconds=turn.settings.budget.seconds_per_turn,
        customer_id=turn.chat.customer.id,
        on_first_call=lambda: show_typing(turn.app, turn.chat, turn.messages[-1]),
    )
    if not caller.models:
        return None
    outside = IntegrationTools(turn, caller.deadline, may_act=may_act)
    ending = loop.run(_CustomersTurn(turn, caller, outside, can_book=may_act and turn.can_book))
    return (outside.receipts() or None) if isinstance(ending, loop.GaveUp) else ending


class _CustomersTurn(loop.Task[Result, list[Move]]):
    reader = "the customer"

    def __init__(self, turn: Turn, caller: Caller, outside: IntegrationTools, *, can_book: bool) -> None:
        self.turn = turn
        self.caller = caller
        self.outside = outside
        search = partial(turn.search, rerank=False)
        built_in = [search_tool(search), *(appointments.TOOLS if can_book else ()), HAND_OFF]
        tools: list[CustomerTool | IntegrationTool[Result]] = [*built_in, *outside.tools.values()]
        self.host = Host(tools, turn.open_context)
        self.found = [search(turn.text)]
        briefing = brief(turn, self.found[0], can_book=can_book)
        self.system, self.messages, self.evidence = briefing.system, briefing.messages, briefing.evidence
        self.found.append(Found([Hit(passage, 0) for passage in briefing.recalled], "none", []))
        self.used_calendar = False

    def use_tool(self, call: ToolCall) -> Result:
        result = self.run_tool(call)
        if isinstance(result, Observation) and result.found:
            self.found.append(result.found)
            self.evidence += [passage_text(hit.passage) for hit in result.found.hits]
        elif isinstance(result, Observation):
            self.used_calendar |= any(call.name == tool.name for tool in appointments.TOOLS)
            self.evidence += result.facts.splitlines()
        return result

    def end_on(self, said: AssistantMessage, results: list[Result]) -> list[Move] | None:
        """Code writes what the customer reads on a card or a handoff."""
        moves: list[Move] = []
        if request := next((result for result in results if isinstance(result, HandoffRequest)), None):
            unknown = not_found(self.turn, self.turn.text)
            moves.append(Escalate(request.reason, unknown.evidence, request.summary))
        plan = next((result for result in results if isinstance(result, Plan)), None)
        goes_on = not request or request.reason == "answer_not_found"
        cards = [result for result in results if isinstance(result, Plan | Postponed)]
        if goes_on and any(card != cards[0] for card in cards):
            moves.append(Say(self.turn.translator.say("card.only_the_first")))
        if plan and goes_on:
            moves.append(Propose(plan))
        moves += self.outside.ending(results, may_show_card=goes_on and not plan)
        return [*self._beside_a_call(as_plain_text(said.text)), *moves] if moves else None

    def _beside_a_call(self, text: str) -> list[Move]:
        """Words are kept where they answer something. Without them, code says what a tool has done."""
        sources = self.outside.sources + sources_of(text, self.found)
        from_the_facts = is_question(self.turn.text) and "?" not in text and not admits_not_knowing(text)
        if text and (sources or from_the_facts) and not self.check(text):
            return [Say(text, sources=sources, outcome="answered" if sources else "replied")]
        return self.outside.receipts()

    def check(self, text: str) -> list[Problem]:
        turn = self.turn
        with turn.trace.step("check", reply=text) as step:
            today = turn.now.astimezone(turn.settings.zone).date()
            problems = check_reply(
                text,
                self.evidence,
                settings=turn.settings,
                today=today,
                question=turn.text,
                earlier=[one.text for one in turn.earlier if one.direction == "in"],
            )
            step.detail["problems"] = [asdict(problem) for problem in problems]
        return problems

    def reply(self, text: str) -> list[Move]:
        turn = self.turn
        turn.memory.last_question = turn.text[:300]
        moves = self.outside.after_reply()
        booking = turn.memory.booking
        if booking and (self.used_calendar or turn.amends_booking):
            # The talk has moved past the card, so a later "ok" must not confirm it.
            booking.asking = ""
            moves.append(Act(lambda commit: withdraw(commit.context), binding=False))
        if self.used_calendar:
            return [*moves, Say(text, outcome="asking")]
        if not without_courtesies(turn.text):  # reports count thanks as a sign that it helped
            return [*moves, Say(text, outcome="thanked" if Intent.THANKS in turn.intents else "replied")]
        sources = self.outside.sources + sources_of(text, self.found, or_best=not self.outside.sources)
        moves.append(Say(text, sources=sources, outcome="answered"))
        if admits_not_knowing(text):  # true, but without a handoff nobody would ever answer
            moves.append(not_found(turn, turn.text, lead=turn.translator.say("handoff.asked_team")))
        return moves
