"""From a business's settings to a model."""

from functools import lru_cache

from bot.config import Config
from bot.llm.messages import Model

DEFAULT_MODEL = "anthropic:claude-sonnet-5-6"


def choose_model(config: Config, slug: str, setting: str) -> Model | None:
    """The model that `assistant.model` names. None if it says "none", or if the model's key is not set."""
    access = _access(config, slug, setting)
    return _model(*access) if access else None


def is_set_up(config: Config, slug: str, setting: str) -> bool:
    """For the web process, which imports no provider's SDK."""
    return _access(config, slug, setting) is not None


def _access(config: Config, slug: str, setting: str) -> tuple[str, str, str, str] | None:
    provider, _, model_id = (setting or DEFAULT_MODEL).partition(":")
    if provider not in ("anthropic", "openai"):
        return None
    key = config.get(f"{provider.upper()}_API_KEY", slug)
    base_url = config.get(f"{provider.upper()}_BASE_URL", slug).rstrip("/")
    if not key and not (provider == "openai" and base_url):
        return None
    return provider, model_id, key, base_url


@lru_cache(maxsize=256)  # a model keeps its connections open
def _model(provider: str, model_id: str, key: str, base_url: str) -> Model:
    # Each SDK is slow and large to import, and most installs use one or neither.
    if provider == "anthropic":
        from bot.llm.anthropic import AnthropicModel

        return AnthropicModel(model_id, key, base_url)
    from bot.llm.openai import OpenAIModel

    return OpenAIModel(model_id, key, base_url)
