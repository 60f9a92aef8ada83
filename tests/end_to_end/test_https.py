"""The Procfile's web process behind a real Caddy, which runs the Caddyfile as it is."""

import re
import shutil
import ssl
import subprocess
from contextlib import contextmanager
from types import SimpleNamespace
from urllib.parse import urlencode

import httpx
import pytest
from sqlalchemy import select

from bot.conversations.messages import Message
from bot.core.config import Config
from bot.dashboard.security import MAX_REQUEST_BYTES
from bot.staff.questions import StaffQuestion, add_event
from bot.startup import open_app
from business.businesses import Business
from business.users import User
from tests.dashboard.support import PASSWORD
from tests.end_to_end.cluster import PROCFILE, Cluster
from tests.end_to_end.dashboard import Dashboard
from tests.end_to_end.install import free_port
from tests.standins.telegram import TelegramStandin
from tests.standins.twilio import TwilioStandin, signature
from tests.waiting import PATIENCE, wait_until

CADDY = shutil.which("caddy")
pytestmark = pytest.mark.skipif(not CADDY, reason="Caddy is not installed (Debian: caddy)")

# They keep it to loopback, with certificates of its own that nothing else trusts.
LOCAL_OPTIONS = """
default_bind 127.0.0.1
http_port {http_port}
https_port {https_port}
local_certs
skip_install_trust
ocsp_stapling off
"""


class Caddy:
    def __init__(self, folder):
        self.folder, self.log = folder, folder / "caddy.log"
        self.ports = {"http_port": free_port(), "https_port": free_port()}
        self.url = f"https://localhost:{self.ports['https_port']}"

    @contextmanager
    def before(self, upstream_port):
        variables = dict.fromkeys(("HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"), str(self.folder)) | {
            "FRONTDESK_DOMAIN": "localhost",
            "FRONTDESK_UPSTREAM": f"127.0.0.1:{upstream_port}",
            "CADDY_OPTIONS": LOCAL_OPTIONS.format(**self.ports),
        }
        command = [CADDY, "run", "--config", PROCFILE.with_name("Caddyfile")]
        with self.log.open("w") as log, subprocess.Popen(command, env=variables, stderr=log) as process:
            try:
                wait_until(lambda: process.poll() is not None or self._answers())
                assert process.poll() is None, self.log.read_text()
                yield self
            finally:
                process.kill()

    def _answers(self):
        try:
            return self.client().get("/metrics")
        except (OSError, httpx.TransportError):  # it has no certificate yet
            return None

    def transport(self, visitor="127.0.0.1"):
        trusted = ssl.create_default_context(cafile=self.folder / "caddy/pki/authorities/local/root.crt")
        return httpx.HTTPTransport(trusted, local_address=visitor)

    def client(self, visitor="127.0.0.1"):
        return httpx.Client(base_url=self.url, transport=self.transport(visitor), timeout=PATIENCE)


def submit(client, path, headers=None, **form):
    token = re.search(r'name="csrf_token" value="([^"]+)"', client.get(path).text)[1]
    return client.post(path, data=form | {"csrf_token": token}, headers=headers)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A new install, whose business was created from the link that the release printed."""
    folder, port = tmp_path_factory.mktemp("https"), free_port()
    caddy, twilio, telegram = Caddy(folder), TwilioStandin(), TelegramStandin()
    constants = {"bot.dashboard.assistant.stream.OPEN_SECONDS": PATIENCE * 2}
    with twilio, telegram, caddy.before(port), Cluster(folder, {}, constants) as cluster:
        cluster.variables |= twilio.environment | telegram.environment
        cluster.variables |= {"PUBLIC_URL": caddy.url, "FRONTDESK_METRICS_TOKEN": "metrics-token"}
        cluster.run("migrate")
        link = re.search(r"https://\S+/setup/\S+", cluster.processes[0].output)[0]
        web = cluster.start_web(port).wait_until_ready()
        login = {"email": "owner@example.com", "password": PASSWORD}
        founded = submit(caddy.client(), link, business="Aurora", timezone="America/New_York", **login)
        owner = Dashboard(caddy.url, **login, transport=caddy.transport())
        app = open_app(Config({"FRONTDESK_DATA": str(web.data)}))
        yield SimpleNamespace(
            caddy=caddy, web=web, app=app, founded=founded, owner=owner, twilio=twilio, telegram=telegram
        )
        app.engine.dispose()


def test_cookies_are_secure_and_plain_http_is_sent_to_https(site):
    assert site.founded.status_code == 303
    assert {"Secure", "HttpOnly"} <= set(site.founded.headers["Set-Cookie"].split("; "))
    assert "max-age" in site.founded.headers["Strict-Transport-Security"]
    address = f"http://127.0.0.1:{site.caddy.ports['http_port']}/"
    plain = httpx.get(address, headers={"Host": "localhost"}, timeout=PATIENCE)
    assert plain.status_code == 308 and plain.headers["Location"].startswith("https://localhost")


def test_webhooks_are_verified_as_they_were_signed(site):
    client, form = site.caddy.client(), site.twilio.inbound("Olá, há vaga?")
    path = "/webhooks/twilio/aurora?from=a%20console"
    for origin, status in ((site.web.url, 403), (site.caddy.url, 200)):
        signed = {"X-Twilio-Signature": signature(origin + path, form)}
        signed["Content-Type"] = "application/x-www-form-urlencoded"
        assert client.post(path, content=urlencode(form), headers=signed).status_code == status
    update = site.telegram.inbound("Hello")
    for secret, status in (("wrong", 403), (site.telegram.secret, 200)):
        signed = {"X-Telegram-Bot-Api-Secret-Token": secret}
        assert client.post("/webhooks/telegram/aurora", json=update, headers=signed).status_code == status
    with site.app.read() as session:
        assert session.scalars(select(Message.text).order_by(Message.id)).all() == ["Olá, há vaga?", "Hello"]


def test_wrong_passwords_count_against_the_visitor_whatever_address_they_claim(site):
    def sign_in(visitor, password, claimed):
        form = {"email": "owner@example.com", "password": password}
        return submit(site.caddy.client(visitor), "/sign-in", {"X-Forwarded-For": claimed}, **form)

    guesses = [sign_in("127.0.0.2", "a guess", f"192.0.2.{number}").status_code for number in range(6)]
    assert guesses == [401] * 5 + [429]
    assert sign_in("127.0.0.3", PASSWORD, "127.0.0.2").status_code == 303


def test_an_answer_streams_while_it_is_being_written(site):
    with site.app.transaction() as tx:
        user_id, business_id = tx.session.scalar(select(User.id)), tx.session.scalar(select(Business.id))
        question = StaffQuestion(business_id=business_id, user_id=user_id, asked_at=tx.now)
        tx.session.add(question)
    with site.owner.client.stream("GET", f"/live/assistant?question={question.id}") as response:
        lines = response.iter_lines()
        for word in ("First", "Second"):  # each is written only once the one before has arrived
            with site.app.transaction() as tx:
                add_event(tx.session, question, "text", add=word, afresh=False)
            assert any(word in line for line in lines)


def test_a_large_upload_passes_and_a_larger_one_is_told_why_not(site):
    token = site.owner.page("/").xpath("//input[@name='csrf_token']/@value")[0]

    def upload(size):
        files = {"files": ("large.txt", b"We are open. " * (size // 13))}
        return site.owner.client.post("/knowledge/upload", data={"csrf_token": token}, files=files)

    assert "1 file was uploaded" in upload(45 * 2**20).text
    refused = upload(MAX_REQUEST_BYTES + 2**20)
    assert refused.status_code == 413 and "too large" in refused.text


def test_metrics_stay_on_the_web_process_s_own_port(site):
    token = {"Authorization": "Bearer metrics-token"}
    assert "frontdesk_workers" in httpx.get(f"{site.web.url}/metrics", headers=token, timeout=PATIENCE).text
    for path in (
        "/metrics",
        "/metrics?a",
        "//metrics",
        "/%6Detrics",
        "/%2Fmetrics",
        "/metrics/",
        "/mcp/aurora",
    ):
        assert site.caddy.client().get(site.caddy.url + path, headers=token).status_code == 404, path


def test_the_proxy_logs_no_secret_when_the_web_process_is_down(tmp_path):
    with Caddy(tmp_path).before(free_port()) as caddy:
        headers = {"X-Telegram-Bot-Api-Secret-Token": "in-a-header"}
        assert caddy.client().post("/join/in-a-link", headers=headers).status_code == 502
        wait_until(lambda: '"status":502' in caddy.log.read_text())
    assert "in-a-" not in caddy.log.read_text()


def test_the_proxy_refuses_by_itself_at_exactly_the_dashboard_s_limit(tmp_path):
    with Caddy(tmp_path).before(free_port()) as caddy:
        sizes = (MAX_REQUEST_BYTES, MAX_REQUEST_BYTES + 1)
        assert [caddy.client().post("/", content=bytes(size)).status_code for size in sizes] == [502, 413]
