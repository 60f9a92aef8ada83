"""Fetching a mailbox's new mail, and keeping the position reached."""

import imaplib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime, parsedate_to_datetime
from typing import Any

from bot.channels.base import ChannelError
from bot.channels.email.filters import Reason
from bot.channels.state import delete_facts, read_fact, save_fact
from bot.core.app import App

PASS_OVER_AFTER = timedelta(minutes=10)
MAX_MAIL_BYTES = 40 * 2**20
HEAD_BYTES = 2**19  # of a larger mail: enough for its text
BACKLOG_ANSWERED_FOR = timedelta(days=1)
"""A mailbox that was disconnected for longer has been looked after by people, and starts afresh."""
RESTORED = "email:restored"
"""The fact that the position in the mailbox is a backup's, so the original may have gone past it."""


@dataclass(frozen=True)
class FetchedMail:
    raw: bytes
    flaw: Reason | None = None
    """Why `raw` is only the mail's beginning, if even that."""
    place: str = ""
    """Where it is in the mailbox, by which one that was refused is known."""
    maybe_answered: bool = False


class _Refused(ChannelError):
    def __init__(self) -> None:
        super().__init__("temporary", "refused", "The IMAP server will not hand over new mail for now.")


def note_disconnected(app: App, business_id: int, name: str) -> None:
    save_fact(app, business_id, f"{name}:disconnected")


class Mailbox:
    def __init__(self, app: App, business_id: int, name: str, client: imaplib.IMAP4) -> None:
        self._client = client
        self._cursor = (app, business_id, f"{name}:cursor")
        self._validity = str(client.response("UIDVALIDITY")[1][0])
        disconnected = read_fact(app, business_id, f"{name}:disconnected")
        starts_afresh = disconnected and app.clock() - disconnected.at > BACKLOG_ANSWERED_FOR
        if starts_afresh or not read_fact(*self._cursor):  # what is there already is not ours to answer
            self._move(max(self._search("UID *"), default=0), app.clock())
        if disconnected:
            delete_facts(app, business_id, disconnected.name)

    def new_mail(self) -> Iterator[FetchedMail]:
        """Yield each new mail. Asking for the next one marks the last as done."""
        app, business_id, _ = self._cursor
        is_restored = bool(read_fact(app, business_id, RESTORED))
        cursor = read_fact(*self._cursor)
        assert cursor
        last, latest = cursor.value["uid"], datetime.fromisoformat(cursor.value["latest"])
        self._client.noop()
        renumbered = cursor.value["validity"] != self._validity
        if renumbered:
            # Only dates are left to go by. A mail that is seen twice is known by its id.
            day, month, year = format_datetime(latest - timedelta(days=1)).split()[1:4]
            uids = self._search(f"SINCE {int(day)}-{month}-{year}")
        else:
            uids = [uid for uid in self._search(f"UID {last + 1}:*") if uid > last]  # "*" is always the last
        for uid in uids:
            place, arrived = f"{self._validity}:{uid}", None
            try:
                size, arrived = self._describe(uid)
                whole, is_new = size <= MAX_MAIL_BYTES, arrived and not (renumbered and arrived < latest)
                raw = self._fetch(uid, "[]" if whole else f"[]<0.{HEAD_BYTES}>") if is_new else None
            except _Refused:
                self._raise_unless_lasting(uid)
                yield FetchedMail(self._headers(uid), "refused", place)
            else:
                if raw is not None:
                    yield FetchedMail(raw, None if whole else "too_large", place, is_restored)
            if not renumbered:
                self._move(uid, latest := max(latest, arrived or latest))
        if renumbered:
            self._move(max(uids or self._search("UID *"), default=0), latest)
        if is_restored:
            delete_facts(app, business_id, RESTORED)

    def _fetch(self, uid: int, part: str) -> bytes:
        answer = self._ask("FETCH", str(uid), f"(BODY.PEEK{part})")
        if (raw := next((each[1] for each in answer if isinstance(each, tuple)), None)) is None:
            raise _Refused  # or it was deleted this instant, which the next try shows
        return bytes(raw)

    def _headers(self, uid: int) -> bytes:
        try:
            return self._fetch(uid, "[HEADER]")
        except _Refused:
            return b""

    def _raise_unless_lasting(self, uid: int) -> None:
        """Raise so that a refused mail is tried again, until it has blocked the mailbox for too long."""
        app, business_id, name = self._cursor
        where = (app, business_id, f"{name}:refused")
        refused = read_fact(*where)
        if not refused or refused.value["uid"] < uid or refused.value["validity"] != self._validity:
            save_fact(*where, validity=self._validity, uid=uid)
        elif app.clock() - refused.at > PASS_OVER_AFTER or refused.value["uid"] > uid:
            return
        raise _Refused

    def _describe(self, uid: int) -> tuple[int, datetime | None]:
        """The mail's size and arrival time, or no time if someone has just deleted it."""
        answer = self._ask("FETCH", str(uid), "(RFC822.SIZE INTERNALDATE)")
        said = b" ".join(each for each in answer if isinstance(each, bytes)).decode("latin-1")
        size, date = re.search(r"RFC822\.SIZE (\d+)", said), re.search(r'INTERNALDATE "([^"]+)"', said)
        if not (size and date):
            return 0, None
        arrived = parsedate_to_datetime(date[1].replace("-", " ", 2))
        return int(size[1]), arrived if arrived.tzinfo else arrived.replace(tzinfo=UTC)

    def _search(self, criteria: str) -> list[int]:
        return sorted(int(uid) for uid in (self._ask("SEARCH", criteria)[0] or b"").split())

    def _ask(self, command: str, *arguments: str) -> list[Any]:
        status, answer = self._client.uid(command, *arguments)
        if status != "OK":
            raise _Refused
        return answer

    def _move(self, uid: int, latest: datetime) -> None:
        save_fact(*self._cursor, validity=self._validity, uid=uid, latest=latest.isoformat())
