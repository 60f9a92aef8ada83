"""What a view needs: who is asking, for which business, and what they sent."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from hashlib import sha256
from typing import Any, Literal, TypeVar

import flask_login
from flask import Blueprint, abort, current_app, request
from flask_babel import gettext
from sqlalchemy.orm import Session

from bot.core.app import App, Transaction
from bot.llm.choose import is_set_up, model_names
from business.audit import record
from business.businesses import Business, lock_business
from business.db import Row, find_owned
from business.errors import UserError
from business.users import User

Access = Literal["public", "staff", "owner"]
Guarded = TypeVar("Guarded", bound=Callable[..., Any] | Blueprint)


@dataclass
class Login(flask_login.UserMixin):  # type: ignore[misc]
    user: User
    business: Business

    def get_id(self) -> str:
        """The session's id for the login. It includes the password's hash, so a new one ends sessions."""
        return f"{self.user.id}:{sha256(self.user.password_hash.encode()).hexdigest()[:32]}"


def current_application() -> App:
    app: App = current_app.extensions["frontdesk"]
    return app


def signed_in() -> bool:
    return bool(flask_login.current_user.is_authenticated)


def current_user() -> User:
    """The signed-in user, as read when the request began. Reload it in a transaction to change it."""
    user: User = flask_login.current_user.user
    return user


def current_business() -> Business:
    """The user's business, as read when the request began. Reload it in a transaction to change it."""
    business: Business = flask_login.current_user.business
    return business


def model_in_use() -> str | None:
    """The first of the business's language models that has its key on this server."""
    config, business = current_application().config, current_business()
    names = model_names(business.settings.assistant)
    return next((name for name in names if is_set_up(config, business.slug, name)), None)


def owner_only(target: Guarded) -> Guarded:
    """Keep staff out of a view, or out of a whole blueprint."""
    vars(target)["access"] = "owner"
    return target


def public(target: Guarded) -> Guarded:
    """Open a view, or a whole blueprint, to visitors who have not signed in."""
    vars(target)["access"] = "public"
    return target


def access_to(endpoint: str) -> Access:
    blueprint = current_app.blueprints[endpoint.partition(".")[0]]
    return getattr(current_app.view_functions[endpoint], "access", getattr(blueprint, "access", "staff"))


def owned(session: Session, table: type[Row], row_id: int) -> Row:
    """The row, if it is this business's. Another's is a 404, just as a missing one is."""
    return find_owned(session, table, current_business().id, row_id) or abort(404)


def load_owned(table: type[Row], row_id: int) -> Row:
    """Call `owned` in a session of its own."""
    with current_application().read() as session:
        return owned(session, table, row_id)


@contextmanager
def changing_business() -> Iterator[tuple[Transaction, Business]]:
    """A transaction with the user's business locked and freshly read."""
    with current_application().transaction() as tx:
        yield tx, lock_business(tx.session, current_business().id)


def audit(tx: Transaction, action: str, /, **details: object) -> None:
    """Log what the user did, in the transaction that does it. `action` is a phrase to translate."""
    record(tx.session, current_business().id, current_user(), tx.now, action, **details)


def asked_text(name: str, limit: int) -> str:
    """The text of a form field. One that is too long is refused, not cut."""
    text = request.form.get(name, "").replace("\r\n", "\n").strip()
    if len(text) > limit:
        raise UserError(gettext("That is too long. Keep it under %(count)s characters.", count=limit))
    return text


def page_number() -> int:
    return min(max(request.args.get("page", 1, type=int), 1), 10**6)
