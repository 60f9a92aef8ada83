"""The files that replay reads: conversations as JSON Lines, and the owner's tests as YAML."""

import json
import re
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from bot.conversations.handoffs import Reason
from business.calendar.tables import Status
from business.errors import UserError
from business.settings.section import Names, Section
from business.settings.syntax import with_plain_spaces
from business.text.decoding import NotText, decode_file


def _year_first(given: Any) -> Any:
    if not isinstance(given, str):
        return given
    if not re.match(r"\s*[12]\d{3}-\d\d-\d\d", given):
        raise ValueError(f'"{given}" is not a date with its year first. Write it like 2027-03-01 09:00')
    return re.sub(r"(?<=[ T])(?=\d:)", "0", given.strip())


Moment = Annotated[datetime | None, BeforeValidator(_year_first)]


class Conversation(BaseModel):
    id: Any = None
    business: str | None = None
    now: Moment = None
    turns: list[str]


class Wording(Section):
    says: Names = []
    """Each must appear, in any case. "3 PM | 15:00" accepts either."""
    never_says: Names = []


class ExpectedTurn(Wording):
    customer: str
    source: str = ""
    silent: bool = False


class ExpectedAppointment(Section):
    service: str = ""
    staff: str = ""
    start: Moment = None
    status: Status = "booked"


def _as_turn(given: Any) -> Any:
    if isinstance(given, dict) and len(given) == 1 and " " in next(iter(given)).strip():
        raise ValueError(f'a message with a colon needs quotes around it: "{next(iter(given))}: ..."')
    return {"customer": given} if isinstance(given, str) else given


class Scenario(Wording):
    name: str
    business: str | None = None
    now: Moment = None
    turns: list[Annotated[ExpectedTurn, BeforeValidator(_as_turn)]] = Field(min_length=1)
    handoff: Literal[Reason, "none", "any"] = "none"
    appointments: list[ExpectedAppointment] = []

    @property
    def conversation(self) -> Conversation:
        texts = [turn.customer for turn in self.turns]
        return Conversation(id=self.name, business=self.business, now=self.now, turns=texts)


def read_conversations(path: Path) -> list[Conversation]:
    conversations = []
    for number, line in enumerate(_text_of(path).split("\n"), start=1):
        try:
            conversations += [Conversation.model_validate(json.loads(line))] if line.strip() else []
        except ValueError as error:
            why = _explain(error) if isinstance(error, ValidationError) else "it is not JSON"
            example = '{"id": "a1", "turns": ["do you have parking?"]}'
            raise UserError(
                f"{path}, line {number}: {why}. Write one conversation a line, like {example}"
            ) from None
    return conversations


def read_scenarios(path: Path) -> list[Scenario]:
    try:
        document = yaml.load(with_plain_spaces(_text_of(path)), _Loader)
    except yaml.YAMLError as error:
        where = f", line {mark.line + 1}" if (mark := getattr(error, "problem_mark", None)) else ""
        problem = getattr(error, "problem", "it is not YAML")
        advice = "Check the indentation, and quote text that has a colon or a #."
        raise UserError(f"{path}{where}: {problem}. {advice}") from None
    shared = document if isinstance(document, dict) else {"tests": document}
    tests = shared.pop("tests", None)
    if not tests or not isinstance(tests, list) or not all(isinstance(test, dict) for test in tests):
        raise UserError(f'{path} holds no tests. List them under "tests:", each with a name and its turns.')
    scenarios = []
    for number, test in enumerate(tests, start=1):
        try:
            scenarios.append(Scenario.model_validate({"name": f"Test {number}"} | shared | test))
        except ValidationError as error:
            name = f' "{test["name"]}"' if "name" in test else ""
            raise UserError(f"{path}, test {number}{name}: {_explain(error)}") from None
    return scenarios


class _Loader(yaml.BaseLoader):
    """Reads every value as text (to YAML, "3:30" is 210), and refuses a file that would lose some."""

    def construct_scalar(self, node: Any) -> Any:
        end = node.end_mark
        if not node.style and (lost := re.match(r" +(#\w+)", end.buffer[end.pointer : end.pointer + 40])):
            raise yaml.MarkedYAMLError(problem=f'"{lost[1]}" would be read as a comment', problem_mark=end)
        return super().construct_scalar(node)

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        keys = [key for key, _ in node.value]
        for at, key in enumerate(keys):
            if key.value in [earlier.value for earlier in keys[:at]]:
                problem = f'"{key.value}" is there twice, and only one would count'
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
        return super().construct_mapping(node, deep)


def _explain(error: ValidationError) -> str:
    fault = error.errors()[0]
    key = " ".join(str(part + 1 if isinstance(part, int) else part) for part in fault["loc"])
    why = "it needs names and values" if fault["type"] == "model_type" else fault["msg"]
    return (f"{key}: " if key else "") + why.removeprefix("Value error, ")


def _text_of(path: Path) -> str:
    try:
        return decode_file(path.read_bytes())
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}.") from None
    except NotText as error:
        raise UserError(f"{path}: {error}") from None
