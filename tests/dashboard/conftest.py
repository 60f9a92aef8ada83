"""`owner` and `staff` are signed-in clients; `open_page` is a signed-in browser."""

import threading

import pytest
from werkzeug.serving import make_server

from bot.web import create_app
from tests.dashboard.browsing import running_chromium
from tests.dashboard.support import DESKTOP, add_login, session_cookie, signed_in_client
from tests.support import add_business
from tests.waiting import PATIENCE


@pytest.fixture
def business(app):
    return add_business(app)


@pytest.fixture
def flask_app(app, business):
    flask_app = create_app(app)
    flask_app.testing = True
    return flask_app


@pytest.fixture
def owner(flask_app, app, business):
    return signed_in_client(flask_app, add_login(app, business, "owner@example.com", "owner", "Olivia Owner"))


@pytest.fixture
def staff(flask_app, app, business):
    return signed_in_client(flask_app, add_login(app, business, "staff@example.com", "staff", "Sam Staff"))


@pytest.fixture(scope="package")
def shared_browser():
    """It runs until the last test in this folder, so none of them may call `asyncio.run` or `anyio.run`."""
    with running_chromium() as chromium:
        yield chromium


@pytest.fixture
def site(flask_app):
    """The address of the app, served on a free port."""
    flask_app.config["SEND_FILE_MAX_AGE_DEFAULT"] = 3600  # or each page asks for every script and style again
    server = make_server("127.0.0.1", 0, flask_app, threaded=True)
    threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
    yield f"http://127.0.0.1:{server.port}"
    server.shutdown()


@pytest.fixture
def open_page(shared_browser, site, flask_app):
    """`open_page(owner, "/", PHONE)`. A script error or a breach of the CSP fails the test."""
    contexts, faults = [], []

    def open_page(client, path="/", size=DESKTOP, **options):
        options = {"locale": "en-US", "reduced_motion": "reduce"} | options
        context = shared_browser.new_context(base_url=site, viewport=size, **options)
        context.set_default_timeout(PATIENCE * 1000)
        contexts.append(context)
        if client:
            context.add_cookies(
                [{"name": "frontdesk", "value": session_cookie(flask_app, client.user), "url": site}]
            )
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.goto(path)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults
