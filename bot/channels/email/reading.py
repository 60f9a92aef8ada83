"""A mail as bytes in; who wrote, what they said and what they attached out.

This uses the standard library's older parser, because the newer one raises on many malformed headers.
"""

import email.errors
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from email.header import decode_header
from email.message import Message
from email.parser import BytesParser
from email.policy import Compat32
from email.utils import parseaddr

from bot.channels.email.markup import text_of_html
from bot.channels.email.quotes import has_history, new_words
from bot.conversations.receive import IncomingFile
from business.text import words

MAX_BODY = 500_000
MAX_HEADER = 4_000
LOGO_BYTES = 30_000  # an embedded picture this small is part of a signature

ADDRESS = re.compile(r"[^\s@<>(),;:\"\\\[\]]{1,64}@[\w.-]{1,180}")
_MESSAGE_ID = re.compile(r"<[!-;=?-~]{1,250}>")
_ROBOT = re.compile(
    r"(mailer-daemon|postmaster|bounces?|(.*[-_.+])?((do[-_.]?)?not?|nao)[-_.]?(reply|respond\w+))([-_.+].*)?@"
)
_AUTOMATIC_HEADERS = (
    "list-id",
    "list-unsubscribe",
    "list-post",
    "x-autoreply",
    "x-autorespond",
    "x-failed-recipients",
)
_AUTOMATIC_SUBJECT = re.compile(
    r"(auto(matic)?[ -]?(reply|response)|out of (the )?office|res(posta|puesta) autom[aá]tica)\s*([:-]|$)",
    re.I,
)
_REPLY_PREFIX = re.compile(r"(?:(?:re|res|aw)\s*:\s*)+", re.IGNORECASE)
_SAYS_NOTHING = set(
    "a quick question questions hi hello enquiry inquiry info help no subject "  # noqa: SIM905
    "oi ola duvida pergunta contato sem assunto hola pregunta duda contacto sin asunto".split()
)


class _ShortHeaders(Compat32):
    """The library takes minutes over the parameters of a huge header, and the mailbox would wait."""

    def header_source_parse(self, sourcelines: list[str]) -> tuple[str, str]:
        name, value = super().header_source_parse(sourcelines)
        return name, value[:MAX_HEADER]


@dataclass(frozen=True)
class Mail:
    sender: str
    """Empty if the From line holds no usable address."""
    name: str
    subject: str
    """Without "Re:"."""
    message_id: str
    ancestors: list[str]
    """The ids of the thread's earlier mails, the one that it answers last."""
    automatic: bool
    bounced: list[str]
    """Of a bounce: every mail id that it names."""
    text: str = ""
    files: list[IncomingFile] = field(default_factory=list)


def read_mail(raw: bytes) -> Mail:
    parser = BytesParser(policy=_ShortHeaders())
    try:
        parsed = parser.parsebytes(raw)
        body, files = _content(parsed)
    except (RecursionError, AssertionError, ValueError, LookupError, TypeError):
        # Its sender is still owed an answer, and staff can open the original.
        parsed = parser.parsebytes(raw, headersonly=True)
        body, files = "", [IncomingFile("message/rfc822", "original.eml", data=raw)]
    headers = _headers(parsed)
    name, sender = _sender(headers.get("from", ""))
    subject = _decoded(headers.get("subject", ""))[:300]
    prefix = _REPLY_PREFIX.match(subject)
    ancestors = _MESSAGE_ID.findall(headers.get("references", "") + headers.get("in-reply-to", ""))
    text = new_words(body, name)
    # A new mail's subject is often half of the question.
    adds_words = not text or set(words(subject)) - set(words(text)) - _SAYS_NOTHING
    if adds_words and not (prefix or ancestors or has_history(body)):
        text = f"{subject}\n{text}".strip()
    automatic = _is_automatic(headers, sender, subject)
    is_bounce = automatic and (re.search(rb"(?im)^action: *failed", raw) or "x-failed-recipients" in headers)
    return Mail(
        sender=sender,
        name=name,
        subject=subject[prefix.end() :] if prefix else subject,
        message_id=next(iter(_MESSAGE_ID.findall(headers.get("message-id", ""))), ""),
        ancestors=list(dict.fromkeys(reversed(ancestors)))[:20][::-1],
        automatic=automatic,
        bounced=re.findall(r"(?im)^message-id:\s{0,9}(<\S+>)", raw.decode("latin-1")) if is_bounce else [],
        text=text,
        files=files,
    )


def _headers(parsed: Message) -> dict[str, str]:
    """The topmost of each, which for the ones that servers add is our own server's."""
    return {
        name.lower(): " ".join(_text(value.encode(errors="surrogateescape"), "utf-8").split())
        for name, value in reversed(list(parsed.raw_items()))
    }


def _sender(line: str) -> tuple[str, str]:
    line = line[:500]
    # An unquoted comma in a name, as in `Rivera, Sam <sam@example.com>`, defeats the standard parser.
    bracketed = re.fullmatch(r"([^<>@]*)<([^<>]+)>", line)
    try:
        name, address = (bracketed[1].strip(' "'), bracketed[2]) if bracketed else parseaddr(line)
    except RecursionError:
        return "", ""
    is_usable = ADDRESS.fullmatch(address) and address.isprintable() and "=?" not in address
    return _decoded(name), address.lower() if is_usable else ""


def _decoded(header: str) -> str:
    def decode(run: re.Match[str]) -> str:
        try:
            pieces = decode_header(run[0])
        except (email.errors.HeaderParseError, ValueError, LookupError):
            return run[0]
        return "".join(_text(each, charset) if isinstance(each, bytes) else each for each, charset in pieces)

    encoded = r"=\?[^?\s]+\?[bqBQ]\?[^?]*\?="
    text = re.sub(rf"{encoded}(?:\s*{encoded})*", decode, header[:2000])
    return " ".join("".join(letter if letter.isprintable() else " " for letter in text).split())


def _text(data: bytes, charset: str | None) -> str:
    """Mail that says Latin-1 means Windows' version of it, and mail that says ASCII may be anything."""
    declared = "cp1252" if charset in ("iso-8859-1", "latin1") else charset or "utf-8"
    for attempt in (declared, "utf-8"):
        try:
            return data.decode(attempt)
        except (ValueError, LookupError):
            continue
    mostly_utf8 = data.decode(errors="replace")
    is_damaged_utf8 = any(letter > "\x7f" and letter != "\ufffd" for letter in mostly_utf8)
    return mostly_utf8 if is_damaged_utf8 else data.decode("cp1252", errors="replace")


def _is_automatic(headers: dict[str, str], sender: str, subject: str) -> bool:
    lowered = {name: value.lower() for name, value in headers.items()}
    return bool(
        not lowered.get("auto-submitted", "no").startswith("no")
        or lowered.get("return-path", "").replace(" ", "") == "<>"
        or lowered.get("precedence") in ("bulk", "list", "junk", "auto_reply")
        or any(name in headers for name in _AUTOMATIC_HEADERS)
        or re.search(r"\b(all|autoreply)\b", lowered.get("x-auto-response-suppress", ""))
        or lowered.get("content-type", "").startswith("multipart/report")
        # Answering spam or a forgery sends mail to someone who never wrote.
        or lowered.get("x-spam-flag") == "yes"
        or "dmarc=fail" in lowered.get("authentication-results", "")
        or _ROBOT.match(sender)
        or _AUTOMATIC_SUBJECT.match(subject)
    )


def _content(parsed: Message) -> tuple[str, list[IncomingFile]]:
    texts, files = [], []
    for part in _leaves(parsed):
        kind = part.get_content_type()
        name = _decoded(_filename(part))
        data = _payload(part)
        if (
            kind in ("text/plain", "text/html")
            and not name
            and part.get_content_disposition() != "attachment"
        ):
            texts.append(_body(part, data))
        elif data and not _is_decoration(part, data):
            files.append(IncomingFile(kind, name, data=data))
    return "\n".join(texts)[:MAX_BODY], files


def _leaves(part: Message) -> Iterator[Message]:
    children = part.get_payload() if part.get_content_maintype() == "multipart" else None
    if not isinstance(children, list):
        if part.get_content_maintype() == "multipart":  # its boundary is missing, so it is all one text
            part.set_type("text/plain")
        yield part
        return
    groups = [list(_leaves(child)) for child in children if isinstance(child, Message)]
    if part.get_content_subtype() != "alternative":
        yield from (leaf for group in groups for leaf in group)
        return
    # The same words twice: the first version that has any. Files may hang from either.
    wording = [[leaf for leaf in group if leaf.get_content_maintype() == "text"] for group in groups]
    yield from next((texts for texts in wording if any(_payload(leaf).strip() for leaf in texts)), [])
    yield from (leaf for group in groups for leaf in group if leaf.get_content_maintype() != "text")


def _filename(part: Message) -> str:
    """Also where it is written in raw UTF-8, which the parser would replace with question marks."""
    headers, plain = _headers(part), Message()
    for name in ("content-type", "content-disposition"):
        plain[name] = headers.get(name, "")
    return plain.get_filename("")


def _payload(part: Message) -> bytes:
    if part.is_multipart():  # an attached mail
        return b"".join(each.as_bytes() for each in part.get_payload() if isinstance(each, Message))
    data = part.get_payload(decode=True)
    return data if isinstance(data, bytes) else b""


def _body(part: Message, data: bytes) -> str:
    text = _text(data, part.get_content_charset())[:MAX_BODY].lstrip("\ufeff")
    text = re.sub(r"\r\n?", "\n", text)
    if part.get_content_subtype() == "html":
        return text_of_html(text)
    if str(part.get_param("format")).lower() == "flowed":  # a space at its end joins a line to the next
        joint = "" if str(part.get_param("delsp")).lower() == "yes" else " "
        return re.sub(r"(?m)^(?!>|-- $)(.*) \n(?!>)", rf"\1{joint}", text)
    return text


def _is_decoration(part: Message, data: bytes) -> bool:
    embedded = "content-id" in part and part.get_content_disposition() != "attachment"
    is_logo = embedded and part.get_content_maintype() == "image" and len(data) < LOGO_BYTES
    return is_logo or part.get_content_type().endswith("-signature")
