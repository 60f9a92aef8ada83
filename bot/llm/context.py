"""Telling whether a prompt was too long for a model's context. Some servers then cut it without saying so.

Ollama drops the oldest messages, and then half of what is left. A few dropped messages do not show in its
count of tokens, so it is asked for the size of its context. Of other servers only the count is known.
"""

from pydantic import BaseModel

from bot.core.translatable import Translatable

OLLAMA = "fp_ollama"
"""The `system_fingerprint` of its answers."""
SMALLEST_CONTEXT = 12_000
"""What an ordinary turn needs. Less is refused even for a short prompt, so that a connection's test fails."""
BYTES_A_TOKEN = 3
"""Fewer than a prompt has on average, so that its size is overestimated."""
MOST_LETTERS_A_TOKEN = 5
CONTEXT_STEP = 2048
"""The usual sizes of a context are multiples of it."""

TOO_SMALL = Translatable(
    "The model's context is too small for its instructions and sources, so its answers are not used. Raise "
    "it on the model's server. For Ollama, set OLLAMA_CONTEXT_LENGTH to 32768 or more."
)


class _Loaded(BaseModel):
    name: str
    context_length: int = 0


class LoadedModels(BaseModel):
    """Ollama's answer at /api/ps."""

    models: list[_Loaded]

    def context_of(self, model_id: str) -> int:
        """In tokens, or 0 if it is not known."""
        names = (model_id.lower(), f"{model_id.lower()}:latest")
        return next((one.context_length for one in self.models if one.name.lower() in names), 0)


def surely_fits(context: int, prompt: str, answer_tokens: int) -> bool:
    """The answer counts too, as a server also forgets the prompt's start to make room for it."""
    prompt_tokens = len(prompt.encode(errors="replace")) // BYTES_A_TOKEN
    return context >= max(SMALLEST_CONTEXT, prompt_tokens + answer_tokens)


def count_shows_a_cut(prompt: str, counted_tokens: int) -> bool:
    """Whether the count is too low for the prompt, and stops where a context or half of one would.

    A low count alone proves nothing, as some servers leave the tools or the cached tokens out of it.
    """
    steps = round(counted_tokens / CONTEXT_STEP)
    is_round = steps > 0 and abs(counted_tokens - steps * CONTEXT_STEP) <= 8
    return is_round and counted_tokens < len(prompt) / MOST_LETTERS_A_TOKEN
