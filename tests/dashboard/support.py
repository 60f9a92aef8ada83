"""Logins and clients for the dashboard's tests."""

import secrets

from flask.testing import FlaskClient
from itsdangerous import URLSafeTimedSerializer
from lxml import html
from werkzeug.security import generate_password_hash

from bot.dashboard.context import Login
from business.users import User

PASSWORD = "correct horse"
DESKTOP = {"width": 1440, "height": 900}
PHONE = {"width": 375, "height": 740}
_CSRF_SEED = "seed"


def add_login(app, business, email, role="staff", name=""):
    """With a cheap hash, as the real one is slow on purpose."""
    password_hash = generate_password_hash(PASSWORD, "pbkdf2:sha256:1")
    user = User(business_id=business.id, email=email, role=role, name=name, password_hash=password_hash)
    with app.transaction() as tx:
        user.created_at = tx.now
        tx.session.add(user)
    return user


def session_cookie(flask_app, user=None):
    login = {"_user_id": Login(user, None).get_id(), "id": secrets.token_hex()} if user else {}
    session = {"csrf_token": _CSRF_SEED} | login
    return flask_app.session_interface.get_signing_serializer(flask_app).dumps(session)


def signed_in_client(flask_app, user=None):
    """A client whose every request carries a valid CSRF token. Without a user, it is signed out."""
    client = FlaskClient(flask_app, flask_app.response_class, use_cookies=True)
    client.user = user
    client.set_cookie("frontdesk", session_cookie(flask_app, user))
    token = URLSafeTimedSerializer(flask_app.secret_key, salt="wtf-csrf-token").dumps(_CSRF_SEED)
    client.environ_base["HTTP_X_CSRFTOKEN"] = token
    return client


def text_of(response):
    """What a page says, without its markup."""
    return " ".join(" ".join(html.fromstring(response.text).itertext()).split())
