"""Finding the greetings, thanks, goodbyes and fillers in a message."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from bot.language.intents.intent import Intent
from bot.language.intents.people import introduction, is_a_name
from bot.language.intents.phrasebook import pattern, without
from business.text import aligned, clause_spans

_KINDS = (Intent.GOODBYE, Intent.THANKS, Intent.GREETING, Intent.FILLER)
_ANY = "|".join(f"(?P<{kind}><courtesy.{kind}>)" for kind in _KINDS)
_GAP = re.compile(r"[\W_]*")
_KEY_RUNS = re.compile(r"asdf|sdfg|dfgh|fghj|ghjk|hjkl|qwer|zxcv|xcvb|lkjh|jkjk|asdas|sdsd|[^aeiouy]{7}")
_ONE_CLAUSE = 200
_LETTER = (
    (r"^<courtesy.greeting> (?P<name>[\w. ]{2,30}), *\n", Intent.GREETING),
    (r"(?:<courtesy.goodbye>|<courtesy.thanks>), *\n+(?P<name>[\w. ]{2,40})\s*$", Intent.GOODBYE),
)


class Courtesy(NamedTuple):
    start: int
    end: int
    kind: Intent


@lru_cache(maxsize=512)  # several steps of a turn ask
def without_courtesies(text: str) -> str:
    """The text minus greetings, thanks, goodbyes, introductions and fillers. Empty if that was all."""
    return without(text, (found[:2] for found in courtesies(text)))


def courtesies(text: str) -> list[Courtesy]:
    found, plain = [], aligned(text)
    if named := introduction(text):
        link = pattern("(?: ?<and>)?").match(plain, named.end)
        end = link.end() if link else named.end
        found.append(Courtesy(named.start, end, Intent.GREETING))
        plain = plain[: named.start] + "," * (end - named.start) + plain[end:]
    found += letter_names(text)
    for start, end in clause_spans(plain):
        found += _in_clause(text, plain, start, end)
    return found


def letter_names(text: str) -> Iterator[Courtesy]:
    """The names at the top and the bottom of an email."""
    plain = aligned(text)
    for rule, kind in _LETTER:
        match = pattern(rule).search(plain)
        if match and is_a_name(text[slice(*match.span("name"))]):
            yield Courtesy(*match.span("name"), kind)


def _in_clause(text: str, plain: str, start: int, end: int) -> Iterator[Courtesy]:
    opening, place = [], start
    while match := pattern(_ANY).match(plain, place := _skip_gap(plain, place, end), end):
        opening.append(Courtesy(*match.span(), Intent(match.lastgroup or "")))
        place = match.end()
    if all(map(_is_noise, text[place:end].split())):
        if place < end:
            opening.append(Courtesy(place, end, Intent.FILLER))
        # "Hello?" asks whether anyone is there; it opens nothing.
        if pattern(r"\s*<calling> ?\?+\s*").fullmatch(plain):
            opening = [found._replace(kind=Intent.FILLER) for found in opening]
        yield from opening
        return
    # "Great" and "test" are small talk alone, but not in "great clips" or "test results".
    for found in opening:
        opens = pattern("<opener>").match(plain, found.start, end)
        if not opens or pattern("[ -]<not_after_opener>").match(plain, found.end):
            break
        yield found
    closing = pattern(r"(?: (?:<and> )?<closer>){1,4}\W*$").search(plain, max(place, end - _ONE_CLAUSE), end)
    if closing and not pattern("<quoting>$").search(plain, max(0, closing.start() - 20), closing.start()):
        for match in pattern(_ANY).finditer(plain, *closing.span()):
            yield Courtesy(closing.start(), match.end(), Intent(match.lastgroup or ""))


def _skip_gap(plain: str, place: int, end: int) -> int:
    gap = _GAP.match(plain, place, end)
    return gap.end() if gap else place


def _is_noise(word: str) -> bool:
    """Keys hit at random. Codes, which have digits or capitals, and other alphabets are never noise."""
    if not (word.isascii() and word.isalpha()):
        return False
    no_vowels = len(word) >= 5 and not word.isupper() and not re.search("[aeiouy]", word.lower())
    repeated = len(word) >= 4 and len(set(word.lower())) == 1
    return no_vowels or repeated or bool(_KEY_RUNS.search(word.lower()))
