"""Signing in and out."""

import secrets
from datetime import timedelta

from flask import Blueprint, flash, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue
from flask_babel import gettext as _
from flask_login import login_user

from bot.core.login_limits import begin_attempt, forgive
from bot.dashboard.context import Login, audit, current_application, current_user, public, signed_in
from bot.dashboard.responses import local_path, redirect_to
from business.businesses import Business
from business.sessions import end_session
from business.users import User, logins_for

pages = Blueprint("sign_in", __name__)

TIME_TO_CHOOSE = timedelta(minutes=5)


@pages.get("/sign-in")
@public
def form() -> ResponseReturnValue:
    return _onward() if signed_in() else render_template("access/sign_in.html")


@pages.post("/sign-in")
@public
def check() -> ResponseReturnValue:
    app, email = current_application(), request.form.get("email", "").strip().lower()
    attempt = begin_attempt(app, guess_limits(email))
    if attempt is None:
        flash(_("Too many attempts. Wait 15 minutes and try again."), "error")
        return render_template("access/sign_in.html"), 429
    with app.read() as database:
        users = logins_for(database, email, request.form.get("password", ""))
        logins = [Login(user, database.get_one(Business, user.business_id)) for user in users]
    if not logins:
        flash(_("That email and password do not match."), "error")
        return render_template("access/sign_in.html"), 401
    forgive(app, attempt)
    if len(logins) == 1:
        return enter(logins[0])
    until = (app.clock() + TIME_TO_CHOOSE).timestamp()
    session["choosing"] = {"logins": [login.get_id() for login in logins], "until": until}
    return render_template("access/choose.html", logins=logins)


@pages.post("/sign-in/choose")
@public
def choose() -> ResponseReturnValue:
    """Sign in to the business that was picked, when the password fitted several."""
    app, offer = current_application(), session.pop("choosing", None)
    picked = request.form.get("user", 0, type=int)
    if offer and app.clock().timestamp() < offer["until"] and 0 < picked < 2**31:
        with app.read() as database:
            user = database.get(User, picked)
            login = user and Login(user, database.get_one(Business, user.business_id))
        if login and login.get_id() in offer["logins"]:
            return enter(login)
    flash(_("That took too long. Sign in again."), "error")
    return redirect_to(".form")


@pages.post("/sign-out")
def leave() -> ResponseReturnValue:
    with current_application().transaction() as tx:
        end_session(tx.session, current_user(), session.get("id", ""))
    session.clear()
    response = redirect_to(".form")
    response.headers["Clear-Site-Data"] = '"storage"'  # half-typed replies
    return response


def guess_limits(email: str) -> dict[str, int]:
    """The limits on wrong passwords. One stranger meets theirs long before locking the real user out."""
    visitor = request.remote_addr
    return {f"pair {email} {visitor}": 5, f"visitor {visitor}": 30, f"email {email}": 50}


def enter(login: Login, first_page: str = "") -> ResponseReturnValue:
    session.clear()
    session.permanent = True
    session["id"] = secrets.token_urlsafe(16)
    login_user(login)
    with current_application().transaction() as tx:
        audit(tx, "Signed in")
    return _onward(first_page)


def _onward(first_page: str = "") -> ResponseReturnValue:
    usual = "trying.index" if current_application().config.flag("FRONTDESK_DEMO") else "inbox.index"
    return redirect(local_path(request.args.get("next")) or url_for(first_page or usual), 303)
