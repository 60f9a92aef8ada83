"""What a view needs: who is asking, for which business, and where to send them next."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from hashlib import sha256
from typing import Any, Literal, TypeVar
from urllib.parse import urlsplit

import flask_login
from flask import Blueprint, abort, current_app, flash, redirect, request, url_for
from flask_babel import gettext
from sqlalchemy.orm import Session
from werkzeug import Response

from bot.core.app import App, Transaction
from business.audit import record
from business.businesses import Business
from business.db import Owned, Row, find_owned
from business.errors import UserError
from business.users import User

Access = Literal["public", "staff", "owner"]
Guarded = TypeVar("Guarded", bound=Callable[..., Any] | Blueprint)


@dataclass
class Login(flask_login.UserMixin):  # type: ignore[misc]
    user: User
    business: Business

    def get_id(self) -> str:
        """The session's id for the login.

        It includes the password's hash, so a new password ends sessions.
        """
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


def check_owned(table: type[Owned], row_id: int) -> None:
    """Give a 404 unless the row is this business's. For an action that opens its own transaction."""
    with current_application().read() as session:
        owned(session, table, row_id)


def audit(tx: Transaction, action: str, /, **details: object) -> None:
    """Log what the user did, in the transaction that does it. `action` is a phrase to translate."""
    record(tx.session, current_business().id, current_user(), tx.now, action, **details)


def explain(error: UserError) -> str:
    """The error's message, in the user's language if a translation has it."""
    return str(UserError(gettext(error.template), **error.values))


@contextmanager
def flashing_errors() -> Iterator[None]:
    """Flash a `UserError` and carry on after the block, to show a form again with what was typed."""
    try:
        yield
    except UserError as error:
        flash(explain(error), "error")


def asked_text(name: str, limit: int) -> str:
    """The text of a form field. One that is too long is refused, not cut."""
    text = request.form.get(name, "").replace("\r\n", "\n").strip()
    if len(text) > limit:
        raise UserError(gettext("That is too long. Keep it under %(count)s characters.", count=limit))
    return text


def page_number() -> int:
    return min(max(request.args.get("page", 1, type=int), 1), 10**6)


def from_script() -> bool:
    """Whether `request` in static/base.js is asking, and wants no whole page in return."""
    return request.headers.get("X-Requested-With") == "fetch"


def local_path(target: str | None) -> str | None:
    """`target` if it can only lead to this site. Browsers read "\\" as "/" and skip control characters."""
    return target if target and re.fullmatch(r"/(?!/)[^\\\x00-\x20\x7f]*", target) else None


def back() -> Response:
    """Redirect to the form's "next" field, or else to the page that the request came from."""
    try:
        referrer = urlsplit(request.referrer or "")
    except ValueError:
        referrer = urlsplit("")
    came_from = referrer._replace(scheme="", netloc="").geturl()
    target = local_path(request.form.get("next")) or local_path(came_from) or url_for("inbox.index")
    return redirect(target, 303)
