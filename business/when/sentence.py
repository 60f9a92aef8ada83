"""A message rewritten in symbols, so that one grammar serves every language.

"Thurs at half past four" becomes "WEEKDAY3 at half past N4". Each character remembers
its place in the message.
"""

import re
from collections.abc import Iterator

from business.when.named_days import Holidays
from business.when.symbols import Lexeme, in_symbols, read_words
from business.when.vocabulary import Phrase, vocabulary_for

# How far the grammar looks to either side of a phrase. The bound keeps long messages linear.
REACH = 60

_NOT_DATES = (
    r"(?:https?://|www\.)\S+",
    r"[$€£#] ?\d[\d.,]*|<start>\d[\d.,]{0,12} ?[$€£%]",
    r"\+\d[\d ().-]{6,18}\d|\(\d{2,3}\) ?\d[\d -]{5,12}\d|\d{5,}(?:-\d+)?",
    r"<start>(?:\d{1,3}[ .-])?\d{3,4}[ .-]\d{3,4}(?:[ .-]\d{2,4})*<end>(?! [ap]m)",
    r"<start>\d{2,3}(?:[ .-]\d\d){3,}<end>",
    r"<start>\d{1,4} (?:(?!<after_number>|[ap]m\b|<oclock>)(?:[a-z]+|ORD\d+) ){1,2}<streets>",
    r"<street_first>\.? (?:<number> <of> MONTH\d+(?:,? \d+<end>)?|\d+)",
    r"<street_first>\.?(?: (?!<at>|<hour_article>|<day_marker>)[a-z]+){1,5}?,? \d{1,4}<end>(?! h)",
    r"<labels>[.:]? ?N?\d+(?:[.,]\d+)?<end>",
)
_DOTTED_HOURS = re.compile(r"[0-2]\d\.[0-5]\d-[0-2]\d\.[0-5]\d")


class Sentence:
    def __init__(
        self,
        message: str,
        language: str,
        *,
        holidays: Holidays,
        without: range = range(0),
        timetable: bool = False,
    ) -> None:
        """With `timetable`, the shorthand of opening hours is read too: "Mon-Sat: 09.00-13.00".

        `without` is a stretch of the message that has been read already.
        """
        words = read_words(message)
        self.message = message
        self.holidays = holidays
        self.vocabulary = vocabulary_for([word.text for word in words], language[:2].lower())
        self.pattern, self.is_cue = self.vocabulary.pattern, self.vocabulary.is_cue
        self.text = ""
        self._origins: list[Lexeme] = []
        self._used: list[tuple[int, int]] = []
        self._without = without
        words = [word for word in words if word.start not in without]
        for token in in_symbols(words, self.vocabulary, holidays, timetable=timetable):
            self._append(token)
        self.unread = self.text  # what is read gets overwritten here, so that no later rule reads it again
        for rule in (*_NOT_DATES, *self.vocabulary.listed("not_dates")):
            for match in self.find(rule):
                if not (timetable and _DOTTED_HOURS.fullmatch(match[0])):
                    self._overwrite(*match.span(), "_")

    def find(self, rule: str) -> Iterator[re.Match[str]]:
        return self.pattern(rule).finditer(self.unread)

    def before(self, place: int, rule: str) -> re.Match[str] | None:
        return self.pattern(f"(?:{rule}) ?$").search(self.unread, max(0, place - REACH), place)

    def after(self, place: int, rule: str) -> re.Match[str] | None:
        return self.pattern(f" ?(?:{rule})").match(self.unread, place)

    def between(self, start: int, end: int, rule: str) -> bool:
        return bool(self.pattern(f" ?(?:{rule}) ?").fullmatch(self.unread, start, end))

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

    def phrase(self, place: int) -> Phrase:
        """The words that the symbol at this place stands for."""
        return self._origins[place].phrase

    def rest(self) -> str:
        if not self._used:
            return self.message.strip()
        letters = [" " if place in self._without else letter for place, letter in enumerate(self.message)]
        for start, end in self._used:
            while lead := self.before(start, "<linking>|<at>|<after>|<before>|<between>|<on_day>|<roughly>"):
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
