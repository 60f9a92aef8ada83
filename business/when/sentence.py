"""A message rewritten in symbols, so that one grammar serves every language.

"Thurs at half past four" becomes "WEEKDAY3 at half past N4". Each character remembers
its place in the message.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import OSA

from business.text import fold
from business.when.vocabulary import LONGEST, MISSPELT, SYMBOLS, pattern, possible_symbols

# How far the grammar looks to either side of a phrase. The bound keeps long messages linear.
REACH = 60

_WORD = re.compile(r"\d+|[^\W\d_](?:[^\W\d_]|[\u0300-\u036f]|['’´](?=[^\W\d_]))*|\S|\n")
_ORDINAL_ENDINGS = {"st", "nd", "rd", "th", "o", "°", "ro", "ero", "er"}
_NOT_DATES = (
    r"(?:https?://|www\.)\S+",
    r"[$€£#] ?\d[\d.,]*|<start>\d[\d.,]{0,12} ?[$€£%]",
    r"\+\d[\d ().-]{6,18}\d|\(\d{2,3}\) ?\d[\d -]{5,12}\d|\d{5,}(?:-\d+)?",
    r"<start>(?:\d{1,3}[ .-])?\d{3,4}[ .-]\d{3,4}(?:[ .-]\d{2,4})*<end>(?! [ap]m)",
    r"<start>\d{2,3}(?:[ .-]\d\d){3,}<end>",
    r"<start>\d{1,4} (?:(?!<after_number>|[ap]m\b|<oclock>)(?:[a-z]+|ORD\d+) ){1,2}<streets>",
    r"<street_first>\.? (?:<number> de MONTH\d+(?:,? \d+<end>)?|\d+)",
    r"<street_first>\.?(?: (?!<at>|as |dia )[a-z]+){1,5}?,? \d{1,4}<end>(?! h)",
    r"<start>\d\d? out of \d+",
    r"<labels>[.:]? ?N?\d+(?:[.,]\d+)?<end>",
)
_DOTTED_HOURS = re.compile(r"[0-2]\d\.[0-5]\d-[0-2]\d\.[0-5]\d")
_AFTER_A_WEEKDAY = (
    r"(?:[.,] )?(?:(?:<at>|<after>|<before>|as) (?:N?\d|NOON)|(?:the )?ORD|\d|MONTH)"
    r"|(?:<linking> )?[A-Z]*(?:MORNING|NOON|EVENING)|(?:<or>|<to>|-) WEEKDAY|<next> <weeks>|[ap]m\b"
)


class Lexeme(NamedTuple):
    text: str
    start: int
    end: int


class Sentence:
    def __init__(self, message: str, language: str, *, timetable: bool = False) -> None:
        """With `timetable`, the shorthand of opening hours is read too: "Mon-Sat: 09.00-13.00"."""
        self.message = message
        self.language = language
        self.text = ""
        self._origins: list[Lexeme] = []
        self._used: list[tuple[int, int]] = []
        tokens = _with_numbers_joined(_with_symbols(_tokens(message)))
        for token in _with_ambiguous_words(tokens, language, timetable):
            self._append(token)
        self.unread = self.text  # what is read gets overwritten here, so that no later rule reads it again
        for rule in _NOT_DATES:
            for match in self.find(rule):
                if not (timetable and _DOTTED_HOURS.fullmatch(match[0])):
                    self._overwrite(*match.span(), "_")

    def find(self, rule: str) -> Iterator[re.Match[str]]:
        return pattern(rule).finditer(self.unread)

    def before(self, place: int, rule: str) -> re.Match[str] | None:
        return pattern(f"(?:{rule}) ?$").search(self.unread, max(0, place - REACH), place)

    def after(self, place: int, rule: str) -> re.Match[str] | None:
        return pattern(f" ?(?:{rule})").match(self.unread, place)

    def between(self, start: int, end: int, rule: str) -> bool:
        return bool(pattern(f" ?(?:{rule}) ?").fullmatch(self.unread, start, end))

    def take(self, start: int, end: int, mark: str) -> None:
        self._overwrite(start, end, mark)
        self.use(start, end)

    def use(self, start: int, end: int) -> None:
        """Leave this stretch out of `rest`."""
        self._used.append((start, end))

    def offsets(self, start: int, end: int) -> tuple[int, int]:
        """Where a stretch of the symbols lies in the message."""
        return self._origins[start].start, self._origins[end - 1].end

    def quote(self, start: int, end: int) -> str:
        return self.message[slice(*self.offsets(start, end))]

    def rest(self) -> str:
        if not self._used:
            return self.message.strip()
        letters = list(self.message)
        for start, end in self._used:
            while lead := self.before(start, "<linking>|<at>|<after>|<before>|<between>"):
                start = lead.start()
            first, last = self.offsets(start, end)
            letters[first:last] = " " * (last - first)
        text = re.sub(r"[^\S\n]+", " ", "".join(letters))
        text = re.sub(r" (?=[,.;?!])", "", text).strip(" ,;-\n").lstrip(".?! ")
        return text if any(letter.isalnum() for letter in text) else ""

    def _overwrite(self, start: int, end: int, mark: str) -> None:
        self.unread = self.unread[:start] + mark * (end - start) + self.unread[end:]

    def _append(self, token: Lexeme) -> None:
        text = ";" if token.text == "\n" else token.text
        if self._origins:
            touching = self._origins[-1].end == token.start and token.text != "\n"
            if not touching or self.text[-1] == ";" or (self.text[-1].isalnum() and text[0].isalnum()):
                text = " " + text
        self.text += text
        self._origins += [token] * len(text)


def value(symbol: str) -> int:
    """The number in "12", "N12", "ORD12" or "MONTH12"."""
    return int(re.sub(r"\D", "", symbol))


def _tokens(message: str) -> list[Lexeme]:
    # An address is one word, or its "@" would be read as "at".
    message = re.sub(r"(?<![\w.+-])[\w.+-]+@[^\W\d][\w.-]+", lambda address: "x" * len(address[0]), message)
    tokens = []
    for match in _WORD.finditer(message):
        # With its accent, Portuguese "às" is surely "at"; without, it may be "the", or English.
        text = "AT" if match[0].lower() in ("às", "ás") else fold(match[0]).strip(" ").replace("–", "-")
        if match[0].isdecimal():  # in any script
            text = "".join(str(int(digit)) for digit in match[0])
        if text:
            tokens.append(Lexeme(text, *match.span()))
    return tokens


def _with_symbols(tokens: list[Lexeme]) -> list[Lexeme]:
    tokens = [token._replace(text=_respelled(token.text)) for token in tokens]
    result, place = [], 0
    while place < len(tokens):
        token, length = tokens[place], 1
        for size in range(2 * LONGEST.get(token.text, 0), 0, -1):
            run = tokens[place : place + size]
            phrase = tuple(part.text for part in run if part.text != "-")
            if run[-1].text != "-" and phrase in SYMBOLS:
                token, length = Lexeme(SYMBOLS[phrase], token.start, run[-1].end), len(run)
                break
        result.append(token)
        place += length
    return result


def _respelled(word: str) -> str:
    if word.endswith("'s") and (word[:-2],) in SYMBOLS:
        return word[:-2]
    if word in LONGEST or len(word) < 6:
        return word
    close = process.extractOne(word, MISSPELT, scorer=OSA.distance, score_cutoff=1)
    return close[0] if close and close[0][0] == word[0] else word


def _with_numbers_joined(tokens: list[Lexeme]) -> list[Lexeme]:
    """Make one token of "12 th", "twenty - first" and "vinte e um"."""
    result: list[Lexeme] = []
    for token in tokens:
        last = result[-1] if result else Lexeme("", 0, 0)
        tens_at = -2 if last.text in ("-", "e", "y") and len(result) > 1 else -1
        tens = result[tens_at] if result else last
        if token.text in _ORDINAL_ENDINGS and last.end == token.start and re.fullmatch(r"\d\d?", last.text):
            result[-1] = Lexeme(f"ORD{last.text}", last.start, token.end)
        elif re.fullmatch("N[2-5]0", tens.text) and (unit := re.fullmatch(r"(N|ORD)([1-9])", token.text)):
            result[tens_at:] = [Lexeme(f"{unit[1]}{tens.text[1]}{unit[2]}", tens.start, token.end)]
        else:
            result.append(token)
    return result


def _with_ambiguous_words(tokens: list[Lexeme], language: str, timetable: bool) -> Iterator[Lexeme]:
    """Read an ambiguous word, such as "sat" or "out", as a date only beside other date words."""
    for place, token in enumerate(tokens):
        # Portuguese "dez" is both ten and December.
        if symbols := possible_symbols("dez" if token.text == "N10" else token.text):
            left = " ".join(near.text for near in tokens[max(0, place - 3) : place])
            right = " ".join(near.text for near in tokens[place + 1 : place + 4])
            fitting = (each for each in symbols if _fits(each, token.text, left, right, language))
            listed = timetable and _is_in_a_timetable(tokens, place) and _as_weekday(token.text)
            token = token._replace(text=listed or next(fitting, token.text))
        yield token


def _as_weekday(word: str) -> str:
    return next((symbol for symbol in possible_symbols(word) or [word] if symbol.startswith("WEEKDAY")), "")


def _is_in_a_timetable(tokens: list[Lexeme], place: int) -> bool:
    """Whether a word is listed with a weekday ("Mon-Sat", "seg a sex") or heads a row ("Sun: closed")."""
    left, right = (
        " ".join(_as_weekday(near.text) or near.text for near in side)
        for side in (tokens[max(0, place - 3) : place], tokens[place + 1 : place + 4])
    )
    joined = r"(?:\. )?(?:[-,/&]|<to>|<and>|<or>)"
    is_march = tokens[place].text == "mar" and right[:1].isdigit()
    ends_list = pattern(rf"WEEKDAY\d {joined}$").search(left) and not is_march
    return bool(ends_list or pattern(rf"{joined} WEEKDAY|(?:\. )?[:|]|<opening>").match(right))


def _fits(symbol: str, word: str, left: str, right: str, language: str) -> bool:
    def follows(rule: str) -> bool:
        return bool(pattern(f"(?:{rule})$").search(left))

    def precedes(rule: str) -> bool:
        return bool(pattern(rule).match(right))

    if symbol.startswith("MONTH"):
        if word == "mar":
            return follows(r"\d(?: <of>| [-/])?") or (language == "en" and precedes(r"(?:\. )?(?:ORD)?\d"))
        return follows(r"\b\d+ (?:de|[-/])|ORD\d de") or (language != "en" and follows(r"\b\d\d?"))
    if symbol == "DAY2":  # "mejor pasado" is short for "pasado mañana", but "el lunes pasado" is past
        return follows(r"^\W*|<or>|<wanting>|para|<denying> ,") and precedes(r"\W*$|<at>|por ")
    alone = follows(r"^\W*|^<or>|^<wanting>|<denying> ,") and precedes(r"\W*$|please|por favor")
    if not symbol.startswith("WEEKDAY"):
        return alone or follows(r"(?:WEEK)?DAY\d")
    if word == "ter":  # "to have", which a number often follows
        return alone or precedes(r"[.,] \d|AT|\d+ (?:h\b|[:/])")
    cued = follows(
        r"<on>|<this>|<next>|<or>|<refusing>|<wanting>|\b[ap]m|WEEKDAY\d (?:<to>|-)|<changing> .*to"
    )
    return alone or cued or precedes(_AFTER_A_WEEKDAY)
