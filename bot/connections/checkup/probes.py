"""The findings that take requests, or a look at a worker's disk. The Connections page asks by a job."""

import re
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import httpx
from huggingface_hub import try_to_load_from_cache

from bot.channels.base import Finding
from bot.channels.media import speech
from bot.connections.checkup.basics import KNOWLEDGE, SECRETS, Findings
from bot.connections.checkup.models import check_models
from bot.connections.checkup.stored import store_checkup
from bot.core.app import App
from bot.core.config import Config
from bot.core.encryption import KeyUnavailable
from bot.core.saved_variables import decrypted, read_encrypted
from bot.core.translatable import Translatable
from bot.documents.warnings import warnings_about
from bot.integrations.call import access_for
from bot.integrations.listings import LISTING_SECONDS, usable_tools
from bot.telemetry import receivers
from business.businesses import Business
from business.errors import UserError
from business.settings.integrations import HttpTool, McpServer, placeholders
from knowledge.fetching import FetchError, checked_addresses
from knowledge.index import server_url
from knowledge.models.embedding import DEFAULT_MODELS
from tools.integrations.access import Access, Failure

PROBE_SECONDS = 5

_VOICE = Translatable("Voice notes")
_ok, _warning, _fault = partial(Finding, "ok"), partial(Finding, "warning"), partial(Finding, "fault")


def check_up(app: App, business_id: int) -> None:
    with app.read() as session:
        business = session.get(Business, business_id)
    if business:
        store_checkup(app, business_id, [*of_install(app.config), *of_business(app, business)])


def _search_models(config: Config) -> Finding:
    own = config.get("FRONTDESK_EMBEDDING_MODEL")
    is_folder = bool(own) and Path(own).is_dir()
    if own and not is_folder and not re.fullmatch(r"(\w[\w.-]*/)?\w[\w.-]*", own):
        return _fault(
            Translatable("FRONTDESK_EMBEDDING_MODEL names no folder and no model. Mend it, or unset it.")
        )
    files = dict.fromkeys(DEFAULT_MODELS, "model.safetensors")
    files |= {own: "config.json"} if own and not is_folder else {}
    missing = [name for name in files if not isinstance(try_to_load_from_cache(name, files[name]), str)]
    if missing:
        return _warning(
            Translatable("To be downloaded at the first start: {names}.", names=", ".join(missing))
        )
    return _ok(Translatable("Downloaded."))


def of_install(config: Config) -> Findings:
    yield Translatable("Search models"), _search_models(config)
    if url := config.get("CHROMA_URL"):
        try:
            httpx.get(f"{server_url(url)}/api/v2/heartbeat", timeout=PROBE_SECONDS).raise_for_status()
            yield "Chroma", _ok(Translatable("The server answers."))
        except (httpx.HTTPError, httpx.InvalidURL):
            yield (
                "Chroma",
                _fault(Translatable("No server answers at CHROMA_URL. Start it, or unset the variable.")),
            )
    if not (whisper := speech.model_name(config)):
        yield _VOICE, _ok(Translatable("Not transcribed, as FRONTDESK_WHISPER_MODEL is none."))
    elif speech.is_installed():
        yield (
            _VOICE,
            _ok(Translatable("Transcribed by {model}, which is loaded on first use.", model=whisper)),
        )
    else:
        yield _VOICE, _warning(speech.INSTALL)


def of_business(app: App, business: Business) -> Findings:
    try:
        decrypted(app, business.id, read_encrypted(app, business.id))
    except KeyUnavailable as error:
        yield SECRETS, _fault(error.template)
    with app.read() as session:
        warnings = warnings_about(session, business)
    yield from ((KNOWLEDGE, _warning(warning)) for warning in warnings)
    settings, access = business.settings, access_for(app, business)
    servers = {server.name: _mcp_server(server, access) for server in settings.mcp_servers}
    listings = {name: usable for name, (usable, _) in servers.items()}
    for finding in check_models(app, business, listings):
        yield Translatable("language model"), finding
    for tool in settings.tools:
        yield Translatable("tool {name}", name=tool.name), _http_tool(tool, access)
    for name, (_, finding) in servers.items():
        yield Translatable("MCP server {name}", name=name), finding
    yield from _receivers(app.config, business.slug)


def _http_tool(tool: HttpTool, access: Access) -> Finding:
    """Check the tool without calling it: a read may cost money, or be taken for a customer's."""
    address = urlsplit(tool.url)
    try:
        for name in placeholders(*tool.templates):
            if name.startswith("env."):
                access.value(name, {})
        origin = f"{address.scheme}://{address.netloc}"
        checked_addresses(origin, timeout=tool.timeout_seconds, allow_private=access.allow_private)
    except Failure as failure:
        return _fault(Translatable("It cannot be called: {why}", why=failure))
    except FetchError as error:
        return _fault(Translatable("It cannot be called: {why}", why=error.reason))
    return _ok(Translatable("Its variables are set and its host has an address. It was not called."))


def _mcp_server(server: McpServer, access: Access) -> tuple[dict[str, Any], Finding]:
    """The server's usable tools, and the finding about it."""
    try:
        usable, lacking = usable_tools(server, access, LISTING_SECONDS)
    except Failure as failure:
        return {}, _fault(Translatable("It gave no list of tools: {why}", why=failure))
    if names := " or ".join(lacking):
        return usable, _fault(
            Translatable(
                "It has no usable tool called {names}. Check the name in business.toml.", names=names
            )
        )
    return usable, _ok(Translatable("It offers {names}.", names=", ".join(sorted(usable))))


def _receivers(config: Config, slug: str) -> Findings:
    """Check the trace receivers. An export of no spans tries the address and keys, and stores nothing."""
    for title, kind, is_used in (
        ("Langfuse", "langfuse", receivers.uses_langfuse),
        ("OpenTelemetry", "otlp", receivers.uses_otlp),
    ):
        if not is_used(config, slug):
            continue
        from bot.telemetry.spans import send_spans

        try:
            send_spans(replace(receivers.for_spans(config, slug, kind), timeout=PROBE_SECONDS), [])
            yield title, _ok(Translatable("It takes traces."))
        except (UserError, receivers.NotTaken) as error:
            yield title, _fault(str(error))
