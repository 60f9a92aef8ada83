"""Google's and Microsoft's sign-in pages and token services, refusing what the real ones refuse."""

import base64
import hashlib
import re
import secrets
import threading
from collections import deque
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from html import escape
from urllib.parse import urlencode

import httpx
from lxml import html

from tests.standins.server import HttpResponse, Standin, json_response

CLIENT_ID = "stand-in-client"
CLIENT_SECRET = "stand-in~client+secret"
TENANT = "aurora-tenant"
HANG = "hang"
_OUTLOOK = "https://outlook.office.com/"
APP_SCOPE = "https://outlook.office365.com/.default"
PATHS = {
    "google": ("/o/oauth2/v2/auth", "/token"),
    "microsoft": (f"/{TENANT}/oauth2/v2.0/authorize", f"/{TENANT}/oauth2/v2.0/token"),
}
SCOPES = {
    "google": {"https://mail.google.com/", "https://www.googleapis.com/auth/calendar.events"},
    "microsoft": {f"{_OUTLOOK}IMAP.AccessAsUser.All", f"{_OUTLOOK}SMTP.Send", "offline_access"},
}


@dataclass(frozen=True)
class Access:
    account: str | None  # None for an app that acts as itself
    scopes: frozenset[str]
    expires_at: datetime


def refusal(error, description, status=400):
    return json_response({"error": error, "error_description": description}, status)


class OAuthStandin(Standin):
    """One provider, with one registered app. A service's stand-in asks `access` whose a token is.

    Stricter than Microsoft, it takes each of Microsoft's refresh tokens only once. Google's do not change.
    `failures` takes responses or HANG, for the next token requests.
    """

    def __init__(self, provider, clock=None):
        super().__init__()
        self.provider, self.clock = provider, clock or (lambda: datetime.now(UTC))
        self.redirect_uris = set()  # those that are registered
        self.secret = CLIENT_SECRET
        self.signs_in_as = None  # by default, whoever was suggested
        self.mailboxes = {}  # the shared mailbox that an account may open in place of its own
        self.failures = deque()
        self.before_issuing = lambda: None
        self.issued = []  # every token
        self.renewals = 0
        self._codes, self._refresh_tokens, self._access_tokens = {}, {}, {}
        self._lock = threading.Lock()

    # What people do.

    def sign_in(self, url, button="Allow"):
        """Open the sign-in page and press a button. Returns the address that the browser goes back to."""
        assert url.startswith(self.url)
        page = httpx.get(url, verify=False)  # plain HTTP, so certificates need not be loaded
        assert page.status_code == 200, page.text
        return html.fromstring(page.text).xpath(f"//a[.='{button}']/@href")[0]

    def refresh_token_for(self, account):
        """As from the provider's own playground."""
        return self._new(self._refresh_tokens, (account, frozenset(SCOPES[self.provider])))

    def end_access_tokens(self):
        self._access_tokens.clear()

    def revoke(self):
        self._refresh_tokens.clear()
        self.end_access_tokens()

    def access(self, token):
        found = self._access_tokens.get(token)
        return found if found and self.clock() < found.expires_at else None

    # The service.

    def handle(self, request):
        sign_in_path, token_path = PATHS[self.provider]
        if (request.method, request.path) == ("GET", sign_in_path):
            return self._sign_in_page(request.query)
        if (request.method, request.path) == ("POST", "/introspect"):  # for Dovecot
            access = self.access(request.form()["token"])
            mailbox = access and self.mailboxes.get(access.account, access.account)
            may_read = access and any(re.search(r"mail\.google|IMAP|\.default", one) for one in access.scopes)
            return json_response({"active": "true" if may_read else "false", "email": mailbox or "nobody"})
        if (request.method, request.path) != ("POST", token_path):
            return refusal("invalid_request", "AADSTS90002: Tenant not found.")
        if self.failures:
            failure = self.failures.popleft()
            return failure if failure != HANG else self.closing.wait() and None
        self.before_issuing()
        with self._lock:
            return self._token(request)

    def _sign_in_page(self, query):
        rules = {
            "unknown client": query.get("client_id") == CLIENT_ID,
            "redirect_uri_mismatch": query.get("redirect_uri") in self.redirect_uris,
            "unsupported_response_type": query.get("response_type") == "code",
            "invalid_scope": set(query.get("scope", "-").split()) <= SCOPES[self.provider],
            "no state": len(query.get("state", "")) >= 20,
            "no PKCE": query.get("code_challenge_method") == "S256",
            "a secret in the address": CLIENT_SECRET not in query.values(),
        }
        if broken := [rule for rule, is_kept in rules.items() if not is_kept]:
            return HttpResponse(400, ", ".join(broken).encode(), "text/plain")
        code = self._new(self._codes, (self.signs_in_as or query["login_hint"], query, self.clock()))
        links = ""
        for button, answer in (("Allow", {"code": code}), ("Cancel", {"error": "access_denied"})):
            back = f"{query['redirect_uri']}?{urlencode(answer | {'state': query['state']})}"
            links += f'<p><a href="{escape(back)}">{button}</a></p>'
        return HttpResponse(200, links.encode(), "text/html")

    def _token(self, request):
        form = request.form()
        if not request.headers.get("Content-Type", "").startswith("application/x-www-form-urlencoded"):
            return refusal("invalid_request", "The body must be a form.")
        if (form.get("client_id"), form.get("client_secret")) != (CLIENT_ID, self.secret):
            return refusal("invalid_client", "The client secret is wrong or expired. Trace ID: 1234", 401)
        if form.get("grant_type") == "authorization_code":
            return self._redeem(form)
        if form.get("grant_type") == "refresh_token":
            return self._refresh(form)
        if (form.get("grant_type"), self.provider) != ("client_credentials", "microsoft"):
            return refusal("unsupported_grant_type", "No such grant.")
        if form.get("scope") != APP_SCOPE:
            return refusal("invalid_scope", "AADSTS1002012: The scope must end in /.default.")
        return self._issue(None, {APP_SCOPE}, lasting=False)

    def _redeem(self, form):
        account, asked, at = self._codes.pop(form.get("code"), (None, None, None))
        if not asked or self.clock() - at > timedelta(minutes=10):
            return refusal("invalid_grant", "The code is unknown, used or expired.")
        verifier = form.get("code_verifier", "")
        challenge = base64.urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest()).decode().rstrip("=")
        if not re.fullmatch(r"[\w.~-]{43,128}", verifier) or challenge != asked["code_challenge"]:
            return refusal("invalid_grant", "The code verifier does not match.")
        if form.get("redirect_uri") != asked["redirect_uri"]:
            return refusal("invalid_grant", "The redirect address does not match.")
        scopes = set(asked["scope"].split())
        with_consent = (asked.get("access_type"), asked.get("prompt")) == ("offline", "consent")
        return self._issue(account, scopes, lasting="offline_access" in scopes or with_consent)

    def _refresh(self, form):
        if (token := form.get("refresh_token")) not in self._refresh_tokens:
            return refusal("invalid_grant", "Token has been expired or revoked.")
        account, scopes = self._refresh_tokens[token]
        if not set(form.get("scope", "").split()) <= scopes:
            return refusal("invalid_scope", "That scope was not granted.")
        self.renewals += 1
        if rotates := self.provider == "microsoft":
            del self._refresh_tokens[token]
        return self._issue(account, scopes, lasting=rotates)

    def _issue(self, account, scopes, *, lasting):
        access = Access(account, frozenset(scopes), self.clock() + timedelta(seconds=3599))
        answer = {"token_type": "Bearer", "expires_in": 3599, "scope": " ".join(scopes - {"offline_access"})}
        answer["access_token"] = self._new(self._access_tokens, access)
        if lasting:
            answer["refresh_token"] = self._new(self._refresh_tokens, (account, access.scopes))
        return json_response(answer)

    def _new(self, table, meaning):
        table[token := secrets.token_urlsafe()] = meaning
        self.issued.append(token)
        return token
