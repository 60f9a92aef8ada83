"""The half of the check that is a model: the request to the verifier, and reading its answer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from bot.llm.messages import Image, Request, Response, UserMessage
from tools.sources import Source, Sources, as_data

THINKING_TOKENS = 1500
TOKENS_A_VERDICT = 60
ALWAYS_SHOWN = ("clock", "notice", "done", "card")
"""The kinds of source that can make a statement false, whichever it cites."""


@dataclass(frozen=True)
class Statement:
    """Some words of a model's, to be judged as one."""

    text: str
    sources: Sequence[Source] | None = None
    """Those that it cites. None for bare text, whose sources the verifier finds."""


class Verdict(BaseModel):
    n: int
    verdict: Literal["supported", "no_claim", "unknown", "unsupported"]
    sources: list[str] | None = None
    why: str | None = None


class _Answer(BaseModel):
    code: str
    verdicts: list[Verdict]


class Verification:
    """One request, and the answer that fits it."""

    def __init__(
        self,
        statements: Sequence[Statement],
        sources: Sources,
        asked: Source,
        context: Mapping[str, str],
        images: Sequence[Image],
    ) -> None:
        has_bare_text = any(statement.sources is None for statement in statements)
        cited = {source for statement in statements for source in statement.sources or ()}
        shown = [one for one in sources if has_bare_text or one in cited or one.kind in ALWAYS_SHOWN]
        lines = [sources.quote([*(source for source in shown if source != asked), asked])]
        lines += [f"<{tag}>{as_data(text)}</{tag}>" for tag, text in context.items() if text]
        for number, statement in enumerate(statements, 1):
            ids = " ".join(map(sources.add, statement.sources or ()))
            listed = f' sources="{ids}"' if ids else ""
            lines.append(f'<statement n="{number}"{listed}>{as_data(statement.text)}</statement>')
        case = "\n".join(lines)
        # No text can hold its own hash, so a reply cannot bring its own verdict for the verifier to repeat.
        self._code = sha256(ascii(case).encode()).hexdigest()[:8]
        self._numbers = list(range(1, len(statements) + 1))
        message = UserMessage(f"{case}\n<code>{self._code}</code>", images=tuple(images))
        self.request = Request(
            _prompt(), (message,), (), THINKING_TOKENS + TOKENS_A_VERDICT * len(statements)
        )

    def read(self, response: Response | None) -> list[Verdict] | None:
        """A verdict for each statement, in order. None for anything less clear."""
        if not response or response.stop != "finished":
            return None
        text = response.message.text
        try:
            answer = _Answer.model_validate_json(text[text.find("{") : text.rfind("}") + 1])
        except ValidationError:
            return None
        verdicts = sorted(answer.verdicts, key=lambda verdict: verdict.n)
        return (
            verdicts if answer.code == self._code and [one.n for one in verdicts] == self._numbers else None
        )


@cache
def _prompt() -> str:
    return Path(__file__).with_suffix(".md").read_text(encoding="utf-8").strip()
