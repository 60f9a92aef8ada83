"""The requests that an app makes to a provider, through Authlib, and what their refusals mean."""

import ssl
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Any, Literal

from bot.core.translatable import Translatable
from bot.oauth.providers import Provider

if TYPE_CHECKING:  # imported when needed, as most installs never sign in anywhere
    from authlib.integrations.httpx_client import OAuth2Client, OAuthError

TIMEOUT_SECONDS = 10.0
USUAL_LIFE_SECONDS = 3600
_SIGN_IN_AGAIN = ("invalid_grant", "interaction_required", "consent_required", "admin_policy_enforced")
_APP_REFUSED = (
    *("invalid_client", "unauthorized_client", "deleted_client", "disabled_client"),
    *("invalid_request", "invalid_scope", "unsupported_grant_type", "access_denied"),
)


class NoToken(Exception):
    """The provider gave no token. `reason` is for staff, and names the fix. Only "away" passes by itself."""

    def __init__(self, code: Literal["away", "signed_out", "bad_app"], reason: str) -> None:
        super().__init__(reason)
        self.code, self.reason = code, reason


@dataclass(frozen=True, repr=False)
class Issued:
    access_token: str
    refresh_token: str
    seconds: float


@dataclass(frozen=True)
class Client:
    """An app that the business has registered with a provider, and what it asks for."""

    provider: Provider
    id: str
    secret: str = field(repr=False)
    scopes: tuple[str, ...]
    as_itself: bool = False
    """Whether an administrator has let the app in, so that nobody signs in (client credentials)."""

    def sign_in_url(self, redirect_uri: str, state: str, verifier: str, account: str) -> str:
        options = {**self.provider.sign_in_options, "login_hint": account, "redirect_uri": redirect_uri}
        with self._session() as session:
            return session.create_authorization_url(self.provider.sign_in_url, state, verifier, **options)[0]

    def redeem(self, code: str, redirect_uri: str, verifier: str) -> Issued:
        """Exchange a sign-in's code for tokens. Raises NoToken."""
        proof: dict[str, Any] = {"code": code, "redirect_uri": redirect_uri, "code_verifier": verifier}
        return self._ask(lambda session, url: session.fetch_token(url, **proof))

    def renew(self, refresh_token: str) -> Issued:
        """Get a new access token, and the refresh token to use next. Raises NoToken."""
        if self.as_itself:
            return self._ask(lambda session, url: session.fetch_token(url, grant_type="client_credentials"))
        return self._ask(lambda session, url: session.refresh_token(url, refresh_token))

    def _session(self) -> "OAuth2Client":
        from authlib.integrations.httpx_client import OAuth2Client

        return OAuth2Client(
            self.id,
            self.secret,
            token_endpoint_auth_method="client_secret_post",
            scope=self.scopes + (() if self.as_itself else self.provider.offline_scopes),
            code_challenge_method="S256",
            timeout=TIMEOUT_SECONDS,
            verify=_tls(),
        )

    def _ask(self, request: Callable[["OAuth2Client", str], Mapping[str, Any]]) -> Issued:
        import httpx2
        from authlib.integrations.httpx_client import OAuthError

        try:
            with self._session() as session:
                answer = request(session, self.provider.token_url)
            seconds = float(answer.get("expires_in") or USUAL_LIFE_SECONDS)
            return Issued(answer["access_token"], answer.get("refresh_token") or "", seconds)
        except OAuthError as error:
            raise self._refusal(error) from None
        except (httpx2.HTTPError, httpx2.InvalidURL, KeyError, ValueError):
            raise self.away() from None

    def _refusal(self, error: "OAuthError") -> NoToken:
        said = quoted(str(error.description or error.error).replace(self.secret, "…"))
        values = {"provider": self.provider.title, "said": said}
        if error.error in _SIGN_IN_AGAIN and not self.as_itself:
            reason = Translatable(
                "{provider} no longer accepts the sign-in. An owner must sign in again, on the Connections "
                'page. It said: "{said}".',
                **values,
            )
            return NoToken("signed_out", reason)
        if error.error in _SIGN_IN_AGAIN + _APP_REFUSED:
            reason = Translatable(
                "{provider} refuses the app. Check its IDs and its secret, and make a new secret if that has "
                'expired. It said: "{said}".',
                **values,
            )
            return NoToken("bad_app", reason)
        return self.away()

    def away(self) -> NoToken:
        reason = Translatable(
            "{provider}'s sign-in service does not answer for now.", provider=self.provider.title
        )
        return NoToken("away", reason)


@cache
def _tls() -> ssl.SSLContext:
    """Shared, as each new one reads all the system's certificates."""
    import httpx2

    return httpx2.create_ssl_context()


def quoted(said: str) -> str:
    """A provider's own words, fit to show. Microsoft's end with ids for its support desk."""
    return " ".join(said.partition("Trace ID:")[0].split())[:240].rstrip(".")
