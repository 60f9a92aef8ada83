"""Removing the signature from a mail's text. A line that may say something stays."""

import re

from bot.channels.email.quotes import Thread
from business.text import words
from business.text.languages import expand, table

DELIMITER = "-- "
"""What mail programs put above a signature. A typed "--" has no space after it."""
LONGEST_SIGNATURE = 40  # lines

_WORDS = table("mail", "signature")
_SIGN_OFF = re.compile(expand("<sign_off>", _WORDS))
_SENT_FROM = re.compile(expand("<sent_from> (?P<device>.+)", _WORDS))
_CONTACT = re.compile(r"\S@\S|www\.|https?://|\d[\d ().-]{5,20}\d")


def without_signature(lines: list[str], sender_name: str, earlier: Thread) -> list[str]:
    """Remove the signature. `earlier` is what the sender wrote before, in which it may recur."""
    written = [at for at, line in enumerate(lines) if line.strip()][1:][-LONGEST_SIGNATURE:]
    dropped = {at for at in written if _names_device(lines[at])}
    dropped |= {at for at, line in enumerate(lines) if line == DELIMITER}
    written = [at for at in written if at not in dropped or lines[at] == DELIMITER]
    name = set(words(sender_name))
    for position, at in enumerate(written):
        rest = written[position:]
        below = [lines[each] for each in rest[1:]]
        if lines[at] == DELIMITER:
            # People do type into a signature, or under it.
            known = {each for each in rest if _is_label(lines[each]) or earlier.has_line(lines[each])}
            dropped |= {at, *known}
            break
        if _signs_off(lines[at], name):
            card = below[1:] if below and _is_name(below[0], name) else below
            is_signed = card != below or bool(name & set(words(lines[at])))
            if not card or (is_signed and (_is_business_card(card) or all(map(earlier.has_line, card)))):
                dropped |= set(rest)
                break
        elif not below and _is_name(lines[at], name) and _stands_apart(lines, at):
            dropped.add(at)
    return [line for at, line in enumerate(lines) if at not in dropped]


def _names_device(line: str) -> bool:
    """Whether the line is like "Sent from my iPhone", with no other word."""
    found = _SENT_FROM.fullmatch(" ".join(words(re.sub(r"<http[^<>]*>", "", line))))
    named = set(found["device"].split()) - set(_WORDS["before_device"]) if found else set()
    return bool(named) and named <= set(_WORDS["devices"])


def _signs_off(line: str, name: set[str]) -> bool:
    return bool(_SIGN_OFF.fullmatch(" ".join(word for word in words(line) if word not in name)))


def _is_name(line: str, name: set[str]) -> bool:
    return bool(words(line)) and set(words(line)) <= name


def _stands_apart(lines: list[str], at: int) -> bool:
    """Whether a blank line sets this name apart. After "Hi," or "Book it for:" it is part of the text."""
    above = next(line.strip() for line in reversed(lines[:at]) if line.strip())
    return not lines[at - 1].strip() and not above.endswith((":", ","))


def _is_label(line: str) -> bool:
    """Whether the line is a name, a title or a contact, rather than a sentence or a shout."""
    said = [word for word in line.split() if not _CONTACT.search(word) and word not in _WORDS["particles"]]
    said = [word for word in said if word[0].isalnum() and not word.isdigit()]
    is_shout = any(word.isupper() and len(word) > 3 for word in said)
    return all(word[0].isupper() for word in said) and not is_shout and not re.search(r"[?!]", line)


def _is_business_card(lines: list[str]) -> bool:
    has_several_parts = len(lines) > 1 or "|" in lines[0]
    return has_several_parts and all(map(_is_label, lines)) and any(map(_CONTACT.search, lines))
