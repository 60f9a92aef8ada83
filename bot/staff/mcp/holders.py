"""Authenticates MCP tokens. One is looked up at every request, so that revoking it takes effect at once."""

from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import update

from bot.core.app import App
from business.businesses import Business
from business.errors import UserError
from business.tokens import Token, find_token

USE_NOTED_EVERY = timedelta(minutes=1)
"""So that a client which only reads does not keep taking the write lock."""


class BadToken(UserError):
    def __init__(self) -> None:
        super().__init__(
            "This token is unknown or has been revoked. Make one under Account in the dashboard, "
            "or with `frontdesk token add`."
        )


class OtherBusiness(UserError):
    def __init__(self, own_slug: str) -> None:
        super().__init__(f"This token belongs to another business. Its address ends in /mcp/{own_slug}.")


@dataclass(frozen=True)
class Holder:
    token: Token
    business: Business


def holder_of(app: App, secret: str, slug: str | None = None) -> Holder:
    """Look up a token and its business, and note its use. With a slug, it must be that business's."""
    with app.read() as session:
        if not (token := find_token(session, secret)):
            raise BadToken
        business = session.get_one(Business, token.business_id)
    if slug not in (None, business.slug):
        raise OtherBusiness(business.slug)
    if not token.used_at or app.clock() - token.used_at >= USE_NOTED_EVERY:
        with app.transaction() as tx:
            tx.session.execute(update(Token).filter_by(id=token.id).values(used_at=tx.now))
    return Holder(token, business)
