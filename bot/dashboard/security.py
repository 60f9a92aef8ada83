"""Sessions, the guard in front of every page, and the headers behind it."""

from collections.abc import Sequence
from datetime import timedelta
from hmac import compare_digest

from flask import Blueprint, Flask, abort, redirect, request, session, url_for
from flask_login import LoginManager
from flask_wtf.csrf import CSRFProtect
from werkzeug import Response

from bot.core.app import App
from bot.core.secrets import generated_secret
from bot.dashboard.context import Login, access_to, current_application, current_user, signed_in
from bot.dashboard.responses import from_script
from business.businesses import Business
from business.sessions import has_ended
from business.users import User

MAX_REQUEST_BYTES = 64 * 2**20
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; media-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def install(flask_app: Flask, app: App, blueprints: Sequence[Blueprint]) -> None:
    https = app.config.public_url().startswith("https://")
    flask_app.config.update(
        SECRET_KEY=app.config.get("SECRET_KEY") or generated_secret(app, "dashboard"),
        SESSION_COOKIE_NAME="frontdesk",
        SESSION_COOKIE_SECURE=https,
        SESSION_COOKIE_SAMESITE="Lax",
        PERMANENT_SESSION_LIFETIME=timedelta(days=14),
        # Otherwise a poll that was in flight while someone signed out would sign them back in.
        SESSION_REFRESH_EACH_REQUEST=False,
        WTF_CSRF_CHECK_DEFAULT=False,  # `guard` checks, and leaves the webhooks alone
        WTF_CSRF_TIME_LIMIT=None,  # the inbox stays open all day
        WTF_CSRF_SSL_STRICT=False,  # it compares with the Host header, which proxies rewrite
    )
    csrf = CSRFProtect(flask_app)
    logins = LoginManager(flask_app, add_context_processor=False)
    logins.user_loader(_load_login)
    logins.session_protection = None  # it goes by the IP address, which a phone changes all day
    guarded = {blueprint.name for blueprint in blueprints}

    @flask_app.before_request
    def guard() -> Response | None:
        if request.blueprint not in guarded or not request.endpoint:
            return None
        access = access_to(request.endpoint)
        if access != "public" and not signed_in():
            return _ask_to_sign_in()
        if access == "owner" and current_user().role != "owner":
            abort(403)
        request.max_content_length = 2**16 if access == "public" else MAX_REQUEST_BYTES
        csrf.protect()
        today = app.clock().date().isoformat()
        if access != "public" and not from_script() and session.get("seen") != today:
            session["seen"] = today  # a changed cookie starts its lifetime afresh
        return None

    @flask_app.after_request
    def add_headers(response: Response) -> Response:
        for name, value in HEADERS.items():
            response.headers.setdefault(name, value)
        if request.blueprint in guarded:  # `send_file` would let a browser keep a download
            response.headers["Cache-Control"] = "no-store"
        if https:
            response.headers.setdefault("Strict-Transport-Security", "max-age=15552000")
        return response


def _load_login(login_id: str) -> Login | None:
    with current_application().read() as database:
        user = database.get(User, int(login_id.partition(":")[0]))
        if not user or user.removed_at or has_ended(database, user, session.get("id", "")):
            return None
        login = Login(user, database.get_one(Business, user.business_id))
    return login if compare_digest(login.get_id(), login_id) else None


def _ask_to_sign_in() -> Response:
    if from_script():
        abort(401)
    wanted = request.full_path.rstrip("?") if request.method == "GET" else "/"
    return redirect(url_for("sign_in.form", next=wanted if wanted != "/" else None))
