"""Creating one's own login from a one-time link."""

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue
from flask_babel import gettext as _

from bot.core.app import App
from bot.dashboard.access.sign_in import enter
from bot.dashboard.context import Login, current_application, public
from bot.dashboard.errors import show_error
from bot.dashboard.responses import flashing_errors
from business.audit import record
from business.businesses import Business
from business.errors import UserError
from business.invitations import accept, find_invitation, invite
from business.users import MIN_PASSWORD_LENGTH, is_email, team

pages = public(Blueprint("joining", __name__))


def first_login_link(app: App, business: Business, base_url: str) -> str | None:
    """A link that creates the first owner, while the business has no login. It replaces the last one."""
    with app.transaction() as tx:
        if team(tx.session, business):
            return None
        return join_link(base_url, invite(tx.session, business, "", "owner", tx.now))


def join_link(base_url: str, token: str) -> str:
    return f"{base_url.rstrip('/')}/join/{token}"


@pages.route("/join/<token>", methods=["GET", "POST"])
def join(token: str) -> ResponseReturnValue:
    app = current_application()
    if request.method == "POST":
        with flashing_errors():
            if login := _create_login(app, token):
                with app.read() as session:  # the only login has a business to set up, and no chats yet
                    is_alone = len(team(session, login.business)) == 1
                return enter(login, "start.index" if is_alone else "inbox.index")
    with app.read() as session:
        invitation = find_invitation(session, token, app.clock())
    if not invitation:
        return show_error(_("This link has expired or has been used. Sign in, or ask for a new one."), 404)
    return render_template("access/join.html", invitation=invitation, shortest=MIN_PASSWORD_LENGTH)


def _create_login(app: App, token: str) -> Login | None:
    with app.transaction() as tx:
        if not (invitation := find_invitation(tx.session, token, tx.now)):
            return None
        email = invitation.email or checked_email(request.form.get("email", ""))
        user = accept(tx.session, invitation, email, new_password(), tx.now)
        user.name = request.form.get("name", "").strip()[:80]
        record(tx.session, user.business_id, user, tx.now, "Joined the team", role=user.role)
        return Login(user, invitation.business)


def checked_email(typed: str) -> str:
    email = typed.strip().lower()
    if not is_email(email):
        raise UserError(_("“%(text)s” is not an email address.", text=email[:80]))
    return email


def new_password() -> str:
    password = request.form.get("password", "")
    if len(password) < MIN_PASSWORD_LENGTH:
        raise UserError(
            _("The password is too short. Use at least %(count)s characters.", count=MIN_PASSWORD_LENGTH)
        )
    return password
