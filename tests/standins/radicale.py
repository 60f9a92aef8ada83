"""A real Radicale, as a process of its own on loopback, and a relay in front of it that can fail."""

import secrets
import subprocess
import sys
from datetime import UTC, datetime
from urllib.parse import urlsplit

import httpx
from icalendar import Calendar
from icalendar import Event as Component

from tests.end_to_end.install import free_port, status_of
from tests.standins.calendars import CalendarService, Event
from tests.standins.server import HttpResponse
from tests.waiting import PATIENCE, wait_until

PASSWORD = "päss word-for-apps"
_FOR_ONE_HOP = ("connection", "content-length", "content-encoding", "content-type", "date", "server")


class Radicale:
    """Has `accounts` accounts, each with no calendar at first."""

    def __init__(self, folder, accounts=200):
        self._folder, self._names = folder, [f"user{number}@example.com" for number in range(accounts)]
        self.url = f"http://127.0.0.1:{free_port()}"

    def __enter__(self):
        self._folder.mkdir(exist_ok=True)
        users = self._folder / "users"
        users.write_text("".join(f"{name}:{PASSWORD}\n" for name in self._names), "utf-8")
        options = {
            "config": "",
            "server-hosts": urlsplit(self.url).netloc,
            "auth-type": "htpasswd",
            "auth-htpasswd-filename": users,
            "auth-htpasswd-encryption": "plain",
            "auth-delay": 0,
            "storage-filesystem-folder": self._folder / "collections",
            "logging-level": "critical",
        }
        command = [
            sys.executable,
            "-m",
            "radicale",
            *(f"--{name}={value}" for name, value in options.items()),
        ]
        self.process = subprocess.Popen(command)
        wait_until(lambda: status_of(self.url) or self.process.poll() is not None)
        assert self.process.poll() is None, "Radicale did not start."
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def new_account(self):
        return self._names.pop()


class CalDavRelay(CalendarService):
    """A calendar is known by its path, which begins with its account."""

    def __init__(self, radicale):
        super().__init__()
        self.radicale = radicale
        # It is plain HTTP, so certificates need not be loaded.
        self._client = httpx.Client(base_url=radicale.url, timeout=PATIENCE, trust_env=False, verify=False)

    def close(self):
        super().close()
        self._client.close()

    def answer(self, request):
        got = self._client.request(
            request.method, request.path, headers=request.headers.items(), content=request.body
        )
        headers = {name: value for name, value in got.headers.items() if name not in _FOR_ONE_HOP}
        return HttpResponse(got.status_code, got.content, got.headers.get("Content-Type", ""), headers)

    # What people do.

    def new_calendar(self, title="Work", account=None, holds="VEVENT"):
        path = f"/{account or self.radicale.new_account()}/{secrets.token_hex(4)}/"
        body = (
            '<c:mkcalendar xmlns="DAV:" xmlns:c="urn:ietf:params:xml:ns:caldav"><set><prop>'
            f"<displayname>{title}</displayname><c:supported-calendar-component-set>"
            f'<c:comp name="{holds}"/></c:supported-calendar-component-set></prop></set></c:mkcalendar>'
        )
        self._ask("MKCALENDAR", path, body)
        return path

    def remove_calendar(self, calendar):
        self._ask("DELETE", calendar)

    def events(self, calendar):
        return sorted(
            Event(
                *(_moment(edge) for edge in (one.start, one.end)),
                str(one["SUMMARY"]),
                str(one["UID"]),
                str(one.get("DESCRIPTION", "")),
                str(one.get("STATUS", "confirmed")).lower(),
            )
            for one in Calendar.from_ical(self.everything(calendar)).events
        )

    def add(self, calendar, start, end, *, free=False, declined=False, weeks=1):
        name, event = secrets.token_hex(13), Component()
        for key, value in {"uid": name, "dtstart": start, "dtend": end, "summary": "Private matter"}.items():
            event.add(key, value)
        event.add("transp", "TRANSPARENT" if free else "OPAQUE")
        answer = {"PARTSTAT": "DECLINED" if declined else "ACCEPTED"}
        event.add("attendee", f"mailto:{account_of(calendar)}", answer)
        event.add("attendee", "mailto:guest@example.com", {"PARTSTAT": "DECLINED"})
        if weeks > 1:
            event.add("rrule", {"freq": "weekly", "count": weeks})
        self._put(calendar, name, event)
        return name

    def move(self, calendar, name, start, end):
        [event] = Calendar.from_ical(self._ask("GET", f"{calendar}{name}.ics")).events
        event.start, event.end = start, end
        self._put(calendar, name, event)

    def delete(self, calendar, name):
        self._ask("DELETE", f"{calendar}{name}.ics")

    def everything(self, calendar):
        return self._ask("GET", calendar)

    def _put(self, calendar, name, event):
        whole = Calendar(prodid="-//A phone//EN", version="2.0")
        whole.add_component(event)
        whole.add_missing_timezones()
        self._ask("PUT", f"{calendar}{name}.ics", whole.to_ical())

    def _ask(self, method, path, body=None):
        login = (account_of(path), PASSWORD)
        return self._client.request(method, path, content=body, auth=login).raise_for_status().text


def account_of(calendar):
    return calendar.split("/")[1]


def _moment(edge):
    return edge if isinstance(edge, datetime) else datetime(edge.year, edge.month, edge.day, tzinfo=UTC)
