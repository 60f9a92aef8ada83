"""Where a business's traces go, read from the variables that Langfuse and OpenTelemetry document."""

from base64 import b64encode
from dataclasses import dataclass, field
from importlib.metadata import version
from urllib.parse import unquote

from bot.core.config import Config
from business.errors import UserError

LANGFUSE_CLOUD = "https://cloud.langfuse.com"
TIMEOUT_SECONDS = 10
_LANGFUSE_KEYS = ("LANGFUSE_PUBLIC_KEY", "LANGFUSE_SECRET_KEY")
_OTLP_ENDPOINTS = ("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "OTEL_EXPORTER_OTLP_ENDPOINT")


@dataclass(frozen=True)
class Receiver:
    url: str
    headers: dict[str, str] = field(repr=False)
    timeout: float = TIMEOUT_SECONDS
    compression: str = "gzip"
    certificate: str = ""
    client_certificate: str = ""
    client_key: str = ""


class NotTaken(Exception):
    """A receiver refused an export, or could not be reached."""


def uses_any(config: Config) -> bool:
    """Whether a receiver is set for any business."""
    return any(name.startswith(_LANGFUSE_KEYS + _OTLP_ENDPOINTS) for name in config.variables)


def uses_langfuse(config: Config, slug: str) -> bool:
    is_off = config.flag("OTEL_SDK_DISABLED", slug)
    is_off |= config.get("LANGFUSE_TRACING_ENABLED", slug).lower() == "false"
    return not is_off and bool(_first(config, slug, *_LANGFUSE_KEYS)[1])


def uses_otlp(config: Config, slug: str) -> bool:
    is_off = config.flag("OTEL_SDK_DISABLED", slug) or config.get("OTEL_TRACES_EXPORTER", slug) == "none"
    return not is_off and bool(_first(config, slug, *_OTLP_ENDPOINTS)[1])


def langfuse(config: Config, slug: str, path: str) -> Receiver:
    own = [config.get(name, slug, shared=False) for name in _LANGFUSE_KEYS]
    keys = own if any(own) else [config.get(name) for name in _LANGFUSE_KEYS]
    if not all(keys):
        missing = _LANGFUSE_KEYS[keys.index("")]
        raise UserError(f"{missing} is not set. Langfuse needs both keys, with the same suffix or none.")
    name, host = _first(config, slug, "LANGFUSE_BASE_URL", "LANGFUSE_HOST")
    headers = {
        "authorization": "Basic " + b64encode(":".join(keys).encode()).decode(),
        "x-langfuse-ingestion-version": "4",
    }
    return Receiver(f"{_address(name, host or LANGFUSE_CLOUD).rstrip('/')}/api/public/{path}", headers)


def otlp(config: Config, slug: str) -> Receiver:
    name, url = _first(config, slug, *_OTLP_ENDPOINTS)

    def option(ending: str, *, shared: bool = True) -> str:
        names = (f"OTEL_EXPORTER_OTLP_TRACES_{ending}", f"OTEL_EXPORTER_OTLP_{ending}")
        return _first(config, slug, *names, shared=shared)[1]

    if option("PROTOCOL") == "grpc":
        raise UserError("OTEL_EXPORTER_OTLP_PROTOCOL is grpc. Use http/protobuf, usually on port 4318.")
    if (compression := option("COMPRESSION").lower() or "none") not in ("none", "gzip", "deflate"):
        raise UserError(f'OTEL_EXPORTER_OTLP_COMPRESSION is "{compression}". Use gzip, deflate or none.')
    try:
        timeout = float(option("TIMEOUT") or TIMEOUT_SECONDS)
    except ValueError:
        raise UserError("OTEL_EXPORTER_OTLP_TIMEOUT must be a number of seconds.") from None
    # The shared headers hold the shared receiver's key, which a business's own receiver must not get.
    has_own = bool(_first(config, slug, *_OTLP_ENDPOINTS, shared=False)[1])
    headers = pairs_in(option("HEADERS", shared=not has_own))
    return Receiver(
        _address(name, url if name == _OTLP_ENDPOINTS[0] else url.rstrip("/") + "/v1/traces"),
        {key.lower(): value for key, value in headers.items()},
        min(timeout, 60),  # other languages' SDKs count this variable in milliseconds
        compression,
        option("CERTIFICATE"),
        option("CLIENT_CERTIFICATE"),
        option("CLIENT_KEY"),
    )


def for_spans(config: Config, slug: str, kind: str) -> Receiver:
    return otlp(config, slug) if kind == "otlp" else langfuse(config, slug, "otel/v1/traces")


def pairs_in(text: str) -> dict[str, str]:
    """Parse OpenTelemetry's "key=value,key=value"."""
    pairs = (pair.partition("=") for pair in text.split(","))
    return {key.strip(): unquote(value).strip() for key, _, value in pairs if value}


def environment(config: Config, slug: str) -> str:
    return config.get("LANGFUSE_TRACING_ENVIRONMENT", slug) or "default"


def release(config: Config) -> str:
    return config.get("LANGFUSE_RELEASE") or version("frontdesk-bot")


def _first(config: Config, slug: str, *names: str, shared: bool = True) -> tuple[str, str]:
    """The name and value of the first variable that is set: the business's own, then the shared."""
    found = [(name, config.get(name, slug, shared=False)) for name in names]
    found += [(name, config.get(name)) for name in names if shared]
    return next((pair for pair in found if pair[1]), (names[0], ""))


def _address(name: str, url: str) -> str:
    if not url.startswith(("http://", "https://")):
        raise UserError(f"{name} must start with https:// or http://.")
    return url
