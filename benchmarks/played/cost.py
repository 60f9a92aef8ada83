"""Tokens and list price of a plain question to the sample business: python -m benchmarks.played.cost

The model is scripted, and answers with the first passage that it is shown. A token is four characters, and
thinking is not counted. Give the path of another checkout to measure that version in the same way.
"""

import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import NamedTemporaryFile

from benchmarks.speed.outside import quote_a_passage
from bot.llm.messages import Usage
from bot.llm.prices import PRICES
from tests.standins.anthropic import AnthropicStandin

QUESTIONS = (
    "do you have parking?",
    "Can I pay by card?",
    "is there a student discount",
    "Which insurers do you work with?",
    "can I eat after a filling?",
    "Vocês atendem crianças?",
    "¿Cuánto cuesta una radiografía?",
    "what should I bring to my first visit",
    "Can I come while I'm pregnant?",
    "do you do clear aligners",
    "what's your cancellation policy?",
)
COUNTS = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")


class Metered(AnthropicStandin):
    def __init__(self) -> None:
        super().__init__(thinking=False)
        self.turns: list[list[tuple[str, Usage]]] = []
        self.respond_with(quote_a_passage)

    def answer(self, step, body):
        message = super().answer(step, body)
        if "tools" in body and len(body["messages"]) == 1:
            self.turns.append([])
        self.turns[-1].append((body["model"], Usage(*(message["usage"][name] for name in COUNTS))))
        return message


def main() -> None:
    checkout = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parents[2]
    with Metered() as provider, NamedTemporaryFile("w", suffix=".jsonl") as file:
        file.writelines(
            json.dumps({"id": str(n), "turns": [text]}) + "\n" for n, text in enumerate(QUESTIONS)
        )
        file.flush()
        command = [sys.executable, "-m", "bot.cli", "replay", "bot/sample", file.name]
        variables = os.environ | provider.environment | {"PYTHONPATH": str(checkout)}
        subprocess.run(command, cwd=checkout, env=variables, check=True, stdout=subprocess.DEVNULL)
    for cache, turns in (("cold", provider.turns[:1]), ("warm", provider.turns[1:])):
        for model in dict.fromkeys(name for turn in turns for name, _ in turn):
            calls = [usage for turn in turns for name, usage in turn if name == model]
            means = {name: sum(vars(one)[name] for one in calls) // len(turns) for name in vars(calls[0])}
            dollars = sum(map(PRICES[f"anthropic:{model}"].of, calls)) / len(turns)
            print(
                f"Cache {cache}, {model}: {len(calls) / len(turns):g} calls a turn, {means}, ${dollars:.5f}"
            )


if __name__ == "__main__":
    main()
