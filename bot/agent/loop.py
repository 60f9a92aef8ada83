"""The agent loop: call the model, run its tools through the host, and check what it wants to say."""

import json
from dataclasses import asdict

from bot.agent.briefing import brief
from bot.agent.calling import Caller
from bot.agent.check import Problem, check_reply
from bot.agent.guided.questions import not_found
from bot.agent.model_replies import admits_not_knowing, as_plain_text, sources_of
from bot.agent.moves import Act, HandOff, Move, Propose, Say
from bot.agent.outside_tools import OutsideTools
from bot.agent.situation import Situation
from bot.language.intents import Intent, without_courtesies
from bot.llm.messages import AssistantMessage, Request, ToolCall, ToolResult, ToolSpec, UserMessage
from tools import appointments
from tools.help import HAND_OFF, passage_text, search_tool
from tools.host import HandoffRequest, Host, Observation, OutsideTool, Plan, Result, Tool
from tools.plans import withdraw

MOST_REPAIRS = 2
MOST_TOOL_CALLS_AT_ONCE = 6


def respond(situation: Situation, *, may_act: bool = True) -> list[Move] | None:
    """None if there is no model, or it gave nothing that can be used, whatever the cause."""
    caller = Caller(situation)
    if not caller.models:
        return None
    outside = OutsideTools(situation, caller.deadline, may_act=may_act)
    moves = _Loop(situation, caller, outside, can_book=may_act and situation.can_book).run()
    return moves or outside.receipts() or None


class _Loop:
    def __init__(
        self, situation: Situation, caller: Caller, outside: OutsideTools, *, can_book: bool
    ) -> None:
        self.situation = situation
        self.caller = caller
        self.outside = outside
        built_in = [search_tool(situation.search), *(appointments.TOOLS if can_book else ()), HAND_OFF]
        tools: list[Tool | OutsideTool] = [*built_in, *outside.tools.values()]
        self.host = Host(tools, situation.open_context)
        self.specs = tuple(ToolSpec(tool.name, tool.description, tool.parameters) for tool in tools)
        self.found = [situation.search(situation.text)]
        self.briefing = brief(situation, self.found[0], can_book=can_book)
        self.evidence = list(self.briefing.evidence)
        self.made_calls: set[str] = set()
        self.used_calendar = False

    def run(self) -> list[Move] | None:
        # Only ever appended to: thinking blocks are signed over all that came before them.
        messages = list(self.briefing.messages)
        repairs = 0
        while response := self.caller.ask(Request(self.briefing.system, tuple(messages), self.specs)):
            if response.stop in ("cut_off", "refused", "invalid"):
                return None
            said = response.message
            messages.append(said)
            if said.calls:
                if self._repeats_itself(said):
                    return None
                results = [self._call(call, position) for position, call in enumerate(said.calls)]
                if ending := self._ending(said, results):
                    return ending
                messages.append(UserMessage(results=tuple(map(_observed, said.calls, results))))
            elif response.stop != "paused":
                if not (text := as_plain_text(said.text)):
                    return None
                if not (problems := self._check(text)):
                    return self._reply(text)
                if (repairs := repairs + 1) > MOST_REPAIRS:
                    return None
                messages.append(UserMessage(_ask_for_repair(problems)))
        return None

    def _repeats_itself(self, said: AssistantMessage) -> bool:
        calls = {json.dumps([call.name, call.arguments], sort_keys=True) for call in said.calls}
        repeated = calls <= self.made_calls
        self.made_calls |= calls
        return repeated

    def _call(self, call: ToolCall, position: int) -> Result:
        if position >= MOST_TOOL_CALLS_AT_ONCE:
            return Observation("Too many calls at once. This one was not run.", is_error=True)
        with self.situation.trace.step("tool", name=call.name, arguments=call.arguments) as step:
            result = self.host.call(call.name, call.arguments)
            step.detail["result"] = result.text if isinstance(result, Observation) else repr(result)
            step.detail["refused"] = isinstance(result, Observation) and result.is_error
        if isinstance(result, Observation) and result.found:
            self.found.append(result.found)
            self.evidence += [passage_text(hit.passage) for hit in result.found.hits]
        elif isinstance(result, Observation):
            self.used_calendar |= any(call.name == tool.name for tool in appointments.TOOLS)
            self.evidence += result.facts.splitlines()
        return result

    def _ending(self, said: AssistantMessage, results: list[Result]) -> list[Move]:
        """A card or a handoff ends the turn, with no further call. Code writes what the customer reads."""
        moves: list[Move] = []
        if request := next((result for result in results if isinstance(result, HandoffRequest)), None):
            unknown = not_found(self.situation, self.situation.text)
            moves.append(HandOff(request.reason, unknown.evidence, request.summary))
        plan = next((result for result in results if isinstance(result, Plan)), None)
        goes_on = not request or request.reason == "answer_not_found"
        if plan and goes_on:
            moves.append(Propose(plan))
        moves += self.outside.ending(results, may_show_card=goes_on and not plan)
        # Words beside the call are kept only where they answer something from the documents.
        text = as_plain_text(said.text)
        if moves and text and (sources := sources_of(text, self.found)) and not self._check(text):
            moves.insert(0, Say(text, sources=sources, outcome="answered"))
        return moves

    def _check(self, text: str) -> list[Problem]:
        situation = self.situation
        with situation.trace.step("check", reply=text) as step:
            today = situation.now.astimezone(situation.settings.zone).date()
            problems = check_reply(
                text, self.evidence, settings=situation.settings, today=today, question=situation.text
            )
            step.detail["problems"] = [asdict(problem) for problem in problems]
        return problems

    def _reply(self, text: str) -> list[Move]:
        situation = self.situation
        situation.memory.last_question = situation.text[:300]
        moves = self.outside.after_reply()
        booking = situation.memory.booking
        if booking and (self.used_calendar or situation.amends_booking):
            # The talk has moved past the card, so a later "ok" must not confirm it.
            booking.asking = ""
            moves.append(Act(lambda scene: withdraw(scene.context), binding=False))
        if self.used_calendar:
            return [*moves, Say(text, outcome="asking")]
        if not without_courtesies(situation.text):  # reports count thanks as a sign that it helped
            return [*moves, Say(text, outcome="thanked" if Intent.THANKS in situation.intents else "replied")]
        sources = self.outside.sources + sources_of(text, self.found, or_best=not self.outside.sources)
        moves.append(Say(text, sources=sources, outcome="answered"))
        if admits_not_knowing(text):  # true, but without a handoff nobody would ever answer
            moves.append(not_found(situation, situation.text, lead=situation.voice.say("handoff.asked_team")))
        return moves


def _observed(call: ToolCall, result: Result) -> ToolResult:
    assert isinstance(result, Observation)
    return ToolResult(call.id, result.text, result.is_error)


def _ask_for_repair(problems: list[Problem]) -> str:
    faults = "\n".join(f'- "{problem.quote}": {problem.reason}' for problem in problems)
    return (
        f"<system_check>\nThat reply was not sent:\n{faults}\n"
        "Write it again for the customer, without mentioning this check, or call a tool.\n</system_check>"
    )
