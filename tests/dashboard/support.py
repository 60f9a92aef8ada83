"""Logins and clients for the dashboard's tests."""

import re
import secrets
from types import SimpleNamespace

from flask.testing import FlaskClient
from itsdangerous import URLSafeTimedSerializer
from lxml import html
from werkzeug.security import generate_password_hash

from business.logins import Login
from business.users import User

PASSWORD = "correct horse"
DESKTOP = {"width": 1440, "height": 900}
PHONE = {"width": 375, "height": 740}
SCRIPT = {"X-Requested-With": "fetch"}
"""The headers of a request by one of the dashboard's scripts. A refusal then comes as JSON, not as a page."""
_CSRF_SEED = "seed"


def new_login(app, email, password=PASSWORD):
    """With a cheap hash, as the real one is slow on purpose."""
    password_hash = generate_password_hash(password, "pbkdf2:sha256:1")
    return Login(email=email, password_hash=password_hash, created_at=app.clock())


def add_login(app, business, email, role="staff", name="", login=None):
    """Add someone to the team, with a new login unless one is given."""
    user = User(business_id=business.id, email=email, role=role, name=name)
    with app.transaction() as tx:
        user.created_at, user.login = tx.now, login or new_login(app, email)
        tx.session.add(user)
    return user


def session_cookie(flask_app, user=None):
    session = {"csrf_token": _CSRF_SEED}
    if user:
        session |= {
            "_user_id": user.login.session_key,
            "id": secrets.token_hex(),
            "business": user.business_id,
        }
    return flask_app.session_interface.get_signing_serializer(flask_app).dumps(session)


def signed_in_client(flask_app, user=None):
    """A client whose every request carries a valid CSRF token. Without a user, it is signed out."""
    client = FlaskClient(flask_app, flask_app.response_class, use_cookies=True)
    client.user = user
    client.set_cookie("frontdesk", session_cookie(flask_app, user))
    token = URLSafeTimedSerializer(flask_app.secret_key, salt="wtf-csrf-token").dumps(_CSRF_SEED)
    client.environ_base["HTTP_X_CSRFTOKEN"] = token
    return client


def sign_in(flask_app, email="owner@example.com", password=PASSWORD, path="/sign-in", visitor="192.0.2.1"):
    client = signed_in_client(flask_app)
    form = {"email": email, "password": password}
    return client, client.post(path, data=form, environ_base={"REMOTE_ADDR": visitor})


def is_signed_in(client):
    return client.get("/").status_code == 200


def invitation_link(owner, email="new@example.com", role="staff"):
    return re.search(r"/join/[\w-]+", owner.post("/team", data={"email": email, "role": role}).text)[0]


def post(client, path, **form):
    """What the next page says."""
    return text_of(client.post(path, data=form, follow_redirects=True))


def submit(client, page, action=None, **fields):
    """Send a page's form as a browser does, with its own hidden fields. `page` is a path or a response."""
    page = client.get(page) if isinstance(page, str) else page
    forms = html.fromstring(page.text).xpath("//form[@method='post']")
    form = next(form for form in forms if form.get("action") == action)
    hidden = {each.name: each.value for each in form.xpath(".//input[@type='hidden']")}
    return client.post(action or page.request.full_path.rstrip("?"), data=hidden | fields)


def add_operator(app, email="operator@example.com"):
    with app.transaction() as tx:
        tx.session.add(login := new_login(app, email))
        login.is_operator = True
    return SimpleNamespace(login=login, business_id=None)


def text_of(response):
    """What a page says, without its markup."""
    return " ".join(" ".join(html.fromstring(response.text).itertext()).split())
