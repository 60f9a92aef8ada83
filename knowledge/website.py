"""Crawling a business's website."""

import hashlib
import html
import re
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, urlencode

import httpx
from protego import Protego

from knowledge.fetching import AGENT, Fetched, FetchError, TooLarge, fetch, in_bytes
from knowledge.readers import MAX_FILE_BYTES, UnreadableFile, naming, webpage
from knowledge.readers.limits import MEGABYTE, Refusal

MAX_PAGES = 100
MAX_BYTES = 100 * MEGABYTE
MAX_SECONDS = 600
MAX_HTML_BYTES = 5 * MEGABYTE
PAGE_SECONDS = 30

_KINDS = {"text/html": ".html", "application/xhtml+xml": ".html", "text/plain": ".txt"}
_NOT_A_PAGE = re.compile(
    r"\.(?:jpe?g|png|gif|webp|avif|svg|ico|css|js|json|xml|rss|zip|gz|mp[34]|mov|webm|woff2?|ttf|ics|vcf|exe|dmg"
    r"|docx?|xlsx?|pptx?)$|/(?:wp-admin|wp-json|wp-login\.php|cdn-cgi|feed|cart|checkout|log-?(?:in|out))(?:/|$)",
    re.IGNORECASE,
)
_LOCATION = re.compile(r"<loc>\s*(?:<!\[CDATA\[)?([^<\]\s]+)")
_TRACKING = re.compile(r"utm_.*|fbclid|gclid|msclkid|mc_[ce]id|ref|phpsessid|replytocom|share", re.IGNORECASE)


@dataclass(frozen=True)
class Page:
    url: str
    data: bytes
    """A web page comes without its scripts and menus, so it changes only when its content does."""


@dataclass(frozen=True)
class PageFailure:
    url: str
    reason: str
    gone: bool
    """The page is removed or closed to robots. Otherwise it only failed now, and its old text may stay."""


@dataclass
class Crawl:
    pages: list[Page] = field(default_factory=list)
    failures: list[PageFailure] = field(default_factory=list)
    stopped: str = ""
    """The limit that ended the crawl early, if one did."""

    @property
    def complete(self) -> bool:
        """Whether a page that is not among `pages` is known to have left the site."""
        return not self.stopped and all(failure.gone for failure in self.failures)


def crawl(url: str, *, allow_private: bool = False) -> Crawl:
    """The pages of one site, nearest to `url` first. What goes wrong is in the result, and never raised."""
    url = url.strip()
    start = _normal(url if "://" in url else f"https://{url}")
    if start is None:
        reason = "it is not a web address. Write it like https://example.com."
        return Crawl(failures=[PageFailure(url, reason, gone=False)])
    return _Crawler(start, allow_private).run()


def _normal(url: str) -> httpx.URL | None:
    with suppress(httpx.InvalidURL, ValueError):
        found = httpx.URL(url)
        if found.scheme in ("http", "https") and found.host:
            pairs = parse_qsl(found.query.decode(), keep_blank_values=True)
            kept = [pair for pair in pairs if not _TRACKING.fullmatch(pair[0])]
            query = found.query if kept == pairs else urlencode(kept).encode()
            path = found.raw_path.partition(b"?")[0]
            return found.copy_with(
                raw_path=path + b"?" + query if query else path, fragment=None, userinfo=b""
            )
    return None


def _site(url: httpx.URL) -> tuple[str, int | None]:
    return url.host.removeprefix("www."), url.port


def _identity(url: httpx.URL) -> tuple[str, bytes]:
    """A key that is equal for all the addresses of one page."""
    return re.sub(r"/(?:index\.(?:html?|php))?$", "", url.path), url.query


class _Crawler:
    def __init__(self, start: httpx.URL, allow_private: bool) -> None:
        self.start, self.allow_private = start, allow_private
        self.deadline = time.monotonic() + MAX_SECONDS
        self.result = Crawl()
        self.queue = deque([start])
        self.queued = {_identity(start)}
        self.robots: dict[tuple[str, bytes], Protego | FetchError] = {}
        self.taken: set[tuple[str, bytes]] = set()
        self.contents: set[bytes] = set()
        self.surroundings: set[str] = set()
        self.requests = self.bytes = 0
        self.not_before = 0.0

    def run(self) -> Crawl:
        self.visit_queued()
        if self.contents and not self.result.stopped:
            self.read_sitemaps()  # menus that scripts draw hide pages that only the sitemap lists
            self.visit_queued()
        if not self.result.pages and not self.result.failures and not self.result.stopped:
            reason = "it shows no text without JavaScript, or asks not to be indexed. Add its pages as PDFs."
            self.result.failures.append(PageFailure(str(self.start), reason, gone=False))
        return self.result

    def visit_queued(self) -> None:
        while self.queue and not self.result.stopped:
            self.result.stopped = self.limit_reached()
            if not self.result.stopped:
                self.visit(self.queue.popleft())

    def limit_reached(self) -> str:
        # Broken links and repeats are not pages, but there may be no end of them.
        if len(self.result.pages) >= MAX_PAGES or self.requests >= MAX_PAGES * 3:
            return f"it has more than the limit of {MAX_PAGES} pages"
        if self.bytes >= MAX_BYTES:
            return f"it is over the limit of {in_bytes(MAX_BYTES)}"
        if max(time.monotonic(), self.not_before) >= self.deadline:
            return f"reading it took more than the limit of {MAX_SECONDS:g} seconds"
        return ""

    def get(self, url: httpx.URL | str, max_bytes: int, checked: bool = True) -> Fetched:
        return fetch(
            str(url),
            max_bytes=max_bytes,
            timeout=PAGE_SECONDS,
            allow_private=self.allow_private,
            check_redirect=self.check if checked else None,
        )

    def rules(self, url: httpx.URL) -> Protego:
        origin = (url.scheme, url.netloc)
        if origin not in self.robots:
            try:
                text = self.get(url.join("/robots.txt"), MEGABYTE, checked=False).data
                self.robots[origin] = Protego.parse(text.decode("utf-8-sig", errors="replace"))
            except FetchError as error:
                # RFC 9309: a missing file allows everything, and one that cannot be had allows nothing.
                missing = error.status is not None and error.status < 500 and error.status != 429
                self.robots[origin] = Protego.parse("") if missing else error
        if isinstance(rules := self.robots[origin], FetchError):
            raise FetchError(rules.reason)
        return rules

    def check(self, address: str) -> None:
        url = httpx.URL(address)
        if _site(url) != _site(self.start):
            advice = "If the site has moved, put its new address in the settings."
            raise FetchError(f"it leads to another site, {url.host}. {advice}", gone=True)
        if not self.rules(url).can_fetch(address, AGENT):
            advice = f'Allow "{AGENT}" there, or save the page as a file.'
            raise FetchError(f"the site's robots.txt forbids reading it. {advice}", gone=True)

    def visit(self, url: httpx.URL) -> None:
        room = MAX_BYTES - self.bytes
        try:
            self.check(str(url))
            time.sleep(max(0.0, self.not_before - time.monotonic()))
            self.not_before = time.monotonic() + (self.rules(url).crawl_delay(AGENT) or 0)
            self.requests += 1
            fetched = self.get(url, min(room, MAX_FILE_BYTES))
            self.bytes += len(fetched.data)
            with naming(str(url)):
                self.add_page(fetched)
        except FetchError as error:
            if isinstance(error, TooLarge) and room < min(MAX_BYTES, MAX_FILE_BYTES):
                self.result.stopped = f"it is over the limit of {in_bytes(MAX_BYTES)}"
            else:
                self.result.failures.append(PageFailure(str(url), error.reason, error.gone))
        except UnreadableFile as error:
            reason = str(error).removeprefix(f"{url}: ")
            self.result.failures.append(PageFailure(str(url), reason, gone=False))

    def add_page(self, fetched: Fetched) -> None:
        url = _normal(fetched.url) or self.start
        if _identity(url) in self.taken:  # reached before, by a redirect
            return
        self.taken.add(_identity(url))
        self.queued.add(_identity(url))
        data = fetched.data
        suffix = ".pdf" if data.startswith(b"%PDF-") else _KINDS.get(fetched.content_type or "text/html")
        if suffix is None or not data.strip():
            return
        own = data
        if suffix == ".html":
            if len(data) > MAX_HTML_BYTES:
                raise Refusal(f"it is over the limit of {MAX_HTML_BYTES // MEGABYTE} MB for a web page.")
            visited = webpage.visit(data, str(url), fetched.charset, self.surroundings)
            for link in visited.links:
                self.enqueue(link)
            data, own = visited.content, visited.own_text.encode()
        digest = hashlib.sha256(own).digest()
        if data and digest not in self.contents:
            self.result.pages.append(Page(str(url), data))
        self.contents.add(digest)

    def enqueue(self, link: str) -> None:
        url = _normal(link)
        if url is None or _site(url) != _site(self.start) or _NOT_A_PAGE.search(url.path):
            return
        # An address that names a folder may be one shop's corner of a shared host.
        folder = self.start.path if self.start.path.endswith("/") else "/"
        inside = f"{url.path}/".startswith(folder) or url.path.lower().endswith(".pdf")
        if inside and _identity(url) not in self.queued:
            self.queued.add(_identity(url))
            self.queue.append(url.copy_with(scheme="https") if self.start.scheme == "https" else url)

    def read_sitemaps(self) -> None:
        maps = deque(self.rules(self.start).sitemaps)
        for _ in range(5):
            if not maps or self.limit_reached():
                return
            with suppress(FetchError, httpx.InvalidURL):
                self.check(address := maps.popleft())
                data = self.get(address, min(MAX_BYTES - self.bytes, MAX_HTML_BYTES)).data
                self.bytes += len(data)
                for found in _LOCATION.findall(data.decode(errors="replace")):
                    (maps.append if b"<sitemapindex" in data else self.enqueue)(html.unescape(found))
