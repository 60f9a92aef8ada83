"""Requests to Meta's Graph API, with timeouts, and with its errors as ChannelError."""

import hmac
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote, urlsplit

import requests

from bot.channels.base import BAD_LOGIN, ChannelError, too_large, with_retries
from bot.channels.whatsapp.meta.errors import BAD_TOKEN, NO_SUCH_OBJECT, refusal
from bot.channels.whatsapp.meta.fields import Json, object_at, objects_at, text_at
from bot.channels.whatsapp.network import MEDIA_WAITS, download_file, network_errors
from bot.conversations.files import MAX_FILE_BYTES
from bot.core.translatable import Translatable

ORIGIN, VERSION = "https://graph.facebook.com", "v26.0"
TIMEOUT_SECONDS = 15.0
MAX_PAGES = 100
_MEDIA_DOMAINS = (".fbsbx.com", ".facebook.com", ".fbcdn.net", ".whatsapp.net")

_connections = requests.Session()


@dataclass(frozen=True)
class Graph:
    token: str = field(repr=False)
    app_secret: str = field(repr=False)
    base_url: str

    def get(self, *path: str, **query: str) -> Json:
        return self._request("GET", path, query)

    def post(self, *path: str, **content: Any) -> Json:
        """`content` is `json`, `data` or `files`, as `requests` takes them."""
        return self._request("POST", path, {}, **content)

    def delete(self, *path: str) -> Json:
        return self._request("DELETE", path, {})

    def every(self, *path: str, **query: str) -> Iterator[Json]:
        """The items of a list, from all its pages."""
        for _page in range(MAX_PAGES):
            page = self.get(*path, limit="100", **query)
            yield from objects_at(page, "data")
            if not text_at(page, "paging", "next"):
                return
            query["after"] = text_at(page, "paging", "cursors", "after")

    def as_app(self, app_id: str) -> "Graph":
        """The same API with the app's own token, which its webhook settings need."""
        return Graph(f"{app_id}|{self.app_secret}", self.app_secret, self.base_url)

    def sign(self, data: bytes) -> str:
        return hmac.new(self.app_secret.encode(), data, "sha256").hexdigest()

    def _request(self, method: str, path: tuple[str, ...], query: dict[str, str], **content: Any) -> Json:
        if not (self.token.isascii() and self.token.isprintable()):
            raise ChannelError("permanent", BAD_LOGIN, BAD_TOKEN)
        url = "/".join([self.base_url or ORIGIN, VERSION, *(quote(part, safe="") for part in path)])
        with network_errors("Meta"):
            response = _connections.request(
                method,
                url,
                # An app may demand this proof. It also shows up a wrong secret, before any webhook fails.
                params=query | {"appsecret_proof": self.sign(self.token.encode())},
                headers={"Authorization": f"Bearer {self.token}"},
                timeout=TIMEOUT_SECONDS,
                allow_redirects=False,
                **content,
            )
        try:
            answer = response.json()
        except ValueError:
            answer = None
        if response.status_code >= 300:
            raise refusal(response.status_code, object_at(answer, "error"))
        if not isinstance(answer, dict):
            raise unreadable_answer()
        return answer

    def download(self, media_id: str) -> bytes:
        return with_retries(lambda: self._download(media_id), MEDIA_WAITS, passing=["404"])

    def _download(self, media_id: str) -> bytes:
        try:
            media = self.get(media_id)  # asked anew on each try, as the address lasts five minutes
        except ChannelError as error:
            if error.code == NO_SUCH_OBJECT:
                raise ChannelError("permanent", "gone", "Meta no longer has it.") from None
            raise
        url, size = text_at(media, "url"), text_at(media, "file_size")
        if size.isdecimal() and int(size) > MAX_FILE_BYTES:
            raise too_large()
        if not self._is_at_meta(url):
            raise ChannelError("permanent", "bad_address", "Its address is not one of Meta's.")
        bearer = f"Bearer {self.token}"
        return download_file("Meta", url, bearer, TIMEOUT_SECONDS, lambda status: refusal(status, {}))

    def _is_at_meta(self, url: str) -> bool:
        if self.base_url:
            return url.startswith(f"{self.base_url}/")
        address = urlsplit(url)
        is_plain_host = address.netloc.replace(".", "").replace("-", "").isalnum()
        return address.scheme == "https" and is_plain_host and address.netloc.endswith(_MEDIA_DOMAINS)


def unreadable_answer() -> ChannelError:
    return ChannelError("unknown", "bad_answer", Translatable("Meta's answer could not be read."))
