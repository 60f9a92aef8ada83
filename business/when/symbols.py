"""Rewrites the words of a message as symbols: "Thurs" and "quinta-feira" both become WEEKDAY3."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import OSA

from business.text import fold
from business.text.languages import LANGUAGES, lists, word_set
from business.when.named_days import Holidays
from business.when.vocabulary import Phrase, Phrases, Vocabulary, date_words, known_words, local_phrases

_WORD = re.compile(r"\d+|[^\W\d_](?:[^\W\d_]|[\u0300-\u036f]|['’´](?=[^\W\d_]))*|\S|\n")
_AFTER_A_WEEKDAY = (
    r"(?:[.,] )?(?:(?:<at>|<after>|<before>|<hour_article>|<half_past>|<half_to>) (?:N?\d|NOON)"
    r"|(?:<date_article> )?ORD|(?:<on_day> )?\d|MONTH)"
    r"|(?:\. )?(?:(?:<linking> )?[A-Z]*(?:MORNING|NOON|EVENING|LUNCHTIME)|(?:<or>|<to>|-) WEEKDAY"
    r"|<next> <weeks>|<next_after>|[ap]m\b)"
)


class Lexeme(NamedTuple):
    text: str
    start: int
    end: int
    phrase: Phrase = ()  # the words that a symbol stands for


def read_words(message: str) -> list[Lexeme]:
    """The message's words, numbers and marks: folded, with slips in the long date words mended."""
    # An address is one word, or its "@" would be read as "at".
    message = re.sub(r"(?<![\w.+-])[\w.+-]+@[^\W\d][\w.-]+", lambda address: "x" * len(address[0]), message)
    tokens = []
    for match in _WORD.finditer(message):
        text = fold(match[0]).strip(" ").replace("–", "-")
        if match[0].lower() in word_set("dates", "accented_at"):
            text = "AT"
        elif match[0].isdecimal():  # in any script
            text = "".join(str(int(digit)) for digit in match[0])
        pieces = _respelled(text) if 4 < len(text) < 30 else (text,)
        start = match.start()
        for piece in filter(None, pieces):
            end = match.end() if piece is pieces[-1] else min(start + len(piece), match.end())
            tokens.append(Lexeme(piece, start, end))
            start = end
    return tokens


def in_symbols(
    words: list[Lexeme], vocabulary: Vocabulary, holidays: Holidays, *, timetable: bool
) -> Iterator[Lexeme]:
    tokens = [word._replace(text=vocabulary.shorthand.get(word.text, word.text)) for word in words]
    tokens = _with_symbols(tokens, [local_phrases(holidays.country), vocabulary.phrases, holidays.phrases])
    return _with_ambiguous_words(_with_numbers_joined(tokens, vocabulary), vocabulary, timetable)


@cache
def _all_words() -> frozenset[str]:
    return frozenset().union(*map(known_words, LANGUAGES))


@lru_cache(maxsize=4096)
def _respelled(word: str) -> tuple[str, ...]:
    """Mend "wednsday" and "friday's", and part the two words of "freitagabend"."""
    words, listed = _all_words(), lists("dates")
    if word in words:
        return (word,)
    for ending in listed["word_endings"]:
        if word.removesuffix(ending) in date_words():
            return (word.removesuffix(ending),)
    for head in listed["compounding"]:
        if word.startswith(head) and word[len(head) :] in date_words() and len(word) > len(head) + 3:
            return (head, word[len(head) :])
    close = len(word) > 5 and process.extractOne(
        word, listed["misspelt"], scorer=OSA.distance, score_cutoff=1
    )
    return (close[0] if close and close[0][0] == word[0] else word,)


def _with_symbols(tokens: list[Lexeme], tables: list[Phrases]) -> list[Lexeme]:
    words = [token.text for token in tokens]
    result, place = [], 0
    while place < len(tokens):
        token, length = tokens[place]._replace(phrase=(words[place],)), 0
        for phrases in tables:
            size, phrase = phrases.longest_at(words, place)
            if size > length:
                length = size
                token = Lexeme(phrases.symbols[phrase], token.start, tokens[place + size - 1].end, phrase)
        result.append(token)
        place += length or 1
    return result


def _with_numbers_joined(tokens: list[Lexeme], vocabulary: Vocabulary) -> list[Lexeme]:
    """Make one token of "12 th", "twenty - first" and "vinte e um"."""
    endings, joiners = vocabulary.listed("ordinal_endings"), ["-", *vocabulary.listed("cues.plus")]
    result: list[Lexeme] = []
    for token in tokens:
        last = result[-1] if result else Lexeme("", 0, 0)
        tens_at = -2 if last.text in joiners and len(result) > 1 else -1
        tens = result[tens_at] if result else last
        if token.text in endings and last.end == token.start and re.fullmatch(r"\d\d?", last.text):
            result[-1] = Lexeme(f"ORD{last.text}", last.start, token.end)
        elif re.fullmatch("N[2-5]0", tens.text) and (unit := re.fullmatch(r"(N|ORD)([1-9])", token.text)):
            result[tens_at:] = [Lexeme(f"{unit[1]}{tens.text[1]}{unit[2]}", tens.start, token.end)]
        else:
            result.append(token)
    return result


def _with_ambiguous_words(tokens: list[Lexeme], vocabulary: Vocabulary, timetable: bool) -> Iterator[Lexeme]:
    """Read an ambiguous word, such as "sat" or "out", as a date only beside other date words."""
    tokens = list(tokens)
    for place, token in enumerate(tokens):
        if symbols := vocabulary.ambiguous.get(word := " ".join(token.phrase)):
            around = _Around(vocabulary, tokens[max(0, place - 3) : place], tokens[place + 1 : place + 4])
            listed = around.is_in_a_list(symbols, timetable) and _as_weekday(token, vocabulary)
            fitting = (symbol for symbol in symbols if around.fits(symbol, word))
            tokens[place] = token._replace(text=listed or next(fitting, token.text))
        yield tokens[place]


def _as_weekday(token: Lexeme, vocabulary: Vocabulary) -> str:
    symbols = vocabulary.ambiguous.get(token.text, [token.text])
    return next((symbol for symbol in symbols if symbol.startswith("WEEKDAY")), "")


class _Around:
    """The few words to each side of an ambiguous one."""

    def __init__(self, vocabulary: Vocabulary, left: list[Lexeme], right: list[Lexeme]) -> None:
        self.vocabulary = vocabulary
        self.left, self.right = (" ".join(token.text for token in side) for side in (left, right))
        self.right_as_weekdays = " ".join(_as_weekday(token, vocabulary) or token.text for token in right)

    def follows(self, rule: str) -> bool:
        return bool(self.vocabulary.pattern(f"(?:{rule})$").search(self.left))

    def precedes(self, rule: str) -> bool:
        return bool(self.vocabulary.pattern(rule).match(self.right))

    def is_in_a_list(self, symbols: list[str], timetable: bool) -> bool:
        """Whether it is listed with a weekday ("Mon-Sat", "seg a sex") or heads a row ("Sun: closed")."""
        joined = r"(?:\. )?(?:[-,/&]|<to>|<and>|<or>)" if timetable else r"(?:\. )?(?:[-/&]|<to>|<and>|<or>)"
        starts_a_date = self.right[:1].isdigit() and any(symbol.startswith("MONTH") for symbol in symbols)
        return (
            (self.follows(rf"WEEKDAY\d {joined}") and not starts_a_date)
            or bool(self.vocabulary.pattern(f"{joined} WEEKDAY").match(self.right_as_weekdays))
            or (timetable and self.precedes(r"(?:\. )?[:|]|<opening>"))
        )

    def fits(self, symbol: str, word: str) -> bool:
        if context := self.vocabulary.contexts.get(word):
            return bool(self.vocabulary.pattern(context).search(f"{self.left} ~ {self.right}".strip()))
        if symbol.startswith("MONTH"):
            leads = self.vocabulary.counts_to_twelve and self.precedes(r"(?:\. )?(?:ORD)?\d")
            return leads or self.follows(r"(?:\b|ORD)\d\d?(?: <of>| [-/.])?")
        alone = self.follows(r"^\W*|^<or>|^<wanting>|<denying> ,") and self.precedes(r"\W*$|<please>")
        if not symbol.startswith("WEEKDAY"):
            return alone or self.follows(r"(?:WEEK)?DAY\d")
        cued = self.follows(
            r"<on>|<this>|<next>|<or>|<refusing>|<wanting>|\b[ap]m|<changing> .*<moving_to>|<next> <weeks>"
        )
        return alone or cued or self.precedes(_AFTER_A_WEEKDAY)
