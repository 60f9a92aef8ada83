"""A mail's headers as text, however they are encoded or damaged."""

import email.errors
import re
from email.header import decode_header
from email.message import Message
from email.utils import parseaddr

ADDRESS = re.compile(r"[^\s@<>(),;:\"\\\[\]]{1,64}@[\w.-]{1,180}")


class Headers:
    def __init__(self, parsed: Message) -> None:
        self._values: dict[str, list[str]] = {}
        for name, value in parsed.raw_items():
            text = decode_text(value.encode(errors="surrogateescape"), "utf-8")
            self._values.setdefault(name.lower(), []).append(" ".join(text.split()))

    def __contains__(self, name: str) -> bool:
        return name in self._values

    def __getitem__(self, name: str) -> str:
        """The topmost value or "". Of a header that servers add, that is our own server's."""
        return next(iter(self.all(name)), "")

    def all(self, name: str) -> list[str]:
        return self._values.get(name, [])


def addresses_in(text: str) -> list[str]:
    candidates = (word for word in re.split(r"[\s<>(),;:\"\[\]]+", text) if "@" in word)
    return [word.lower().rstrip(".") for word in candidates if ADDRESS.fullmatch(word)]


def name_and_address(line: str) -> tuple[str, str]:
    line = line[:500]
    # An unquoted comma in a name, as in `Rivera, Sam <sam@example.com>`, defeats the standard parser.
    bracketed = re.fullmatch(r"([^<>@]*)<([^<>]+)>", line)
    try:
        name, address = (bracketed[1].strip(' "'), bracketed[2]) if bracketed else parseaddr(line)
    except RecursionError:
        return "", ""
    is_usable = ADDRESS.fullmatch(address) and address.isprintable() and "=?" not in address
    return decoded(name), address.lower() if is_usable else ""


def decoded(header: str) -> str:
    """Decode a header's RFC 2047 encoded words, and make it one printable line."""

    def decode(run: re.Match[str]) -> str:
        try:
            pieces = decode_header(run[0])
        except (email.errors.HeaderParseError, ValueError, LookupError):
            return run[0]
        return "".join(
            decode_text(each, charset) if isinstance(each, bytes) else each for each, charset in pieces
        )

    encoded = r"=\?[^?\s]+\?[bqBQ]\?[^?]*\?="
    text = re.sub(rf"{encoded}(?:\s*{encoded})*", decode, header)
    return " ".join("".join(letter if letter.isprintable() else " " for letter in text).split())


def decode_text(data: bytes, charset: str | None) -> str:
    """Decode by the declared charset, or else as UTF-8 or Windows-1252. Mail often declares it wrongly."""
    declared = "cp1252" if charset in ("iso-8859-1", "latin1") else charset or "utf-8"
    for attempt in (declared, "utf-8"):
        try:
            return data.decode(attempt)
        except (ValueError, LookupError):
            continue
    mostly_utf8 = data.decode(errors="replace")
    is_damaged_utf8 = any(letter > "\x7f" and letter != "\ufffd" for letter in mostly_utf8)
    return mostly_utf8 if is_damaged_utf8 else data.decode("cp1252", errors="replace")
