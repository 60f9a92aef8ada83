"""One spelling for everything: a text folded and with its numbers in digits, that can still be quoted."""

import re
import unicodedata
from collections.abc import Callable

from bot.agent.check.vocabulary import CURRENCIES, MONTHS, NUMBERS, ORDINALS, UNITS, any_of
from business.settings.schema import Language
from business.text import fold

_NUMBER = any_of(NUMBERS)
_UNIT = any_of(map(re.escape, [*UNITS, *CURRENCIES]))
_MONTH = any_of(month for month in MONTHS if len(month) > 3 or month == "may")
_ADDRESS = r"(?<!\S)\S{0,200}?[a-z][.@/][a-z]\S*"  # the words in a link are not numbers
_NUMBER_RUN = re.compile(
    rf"{_ADDRESS}|\b(?:a (?=hundred|thousand))?{_NUMBER}(?:[ -](?:and |e |y )?{_NUMBER}){{0,8}}\b"
)
_ONES = {"one", "um", "uma", "un", "una", "uno"}
_ONLY_IN = {"dos": "es", "once": "es", "doce": "es", "ten": "en"}  # elsewhere: "of the", "sweet", "have"
_LASTING = (
    r"(?:within|about|around|takes?|lasts?|for|least|in|to|than|every|under|only|just|dura\w*|leva\w*|"
    r"lleva\w*|"
    r"toma\w*|tarda\w*|demora\w*|de|por|em|en|ate|hasta|menos|minimo|cada|com|con|durante|aproximadamente)"
)
_AHEAD = (
    r"(?:'s|before|ahead|in advance|notice|after|later|of|warranty|guarantee|antes|depois|despues|"
    r"de (?:ant|gar|aviso))"
)
_ONE = r"(?:an?|one|um|uma|un|una)"
_SPAN = r"(?:hour|hora|day|dia|week|semana|month|mes|year|ano)"
_NO_SPAN = (
    r"(?! (?:that|which|or time|and time|que|e horario|y hora|diferente|distint|especific|melhor|mejor))"
)
_PHRASES: list[tuple[str, str]] = [
    (r"\b(?:an |one |uma |una )?(?:hour and a half|hora [ey] me(?:d)?ia)\b", "90 min"),
    (r"\b(?:half[ -](?:an )?hour|me(?:d)?ia[ -]hora|1/2 (?:hour|hora))\b", "30 min"),
    (r"\b(?:(?:a )?quarter (?:of an )?hour|(?:um |un )?[qc]uarto de hora)\b", "15 min"),
    (r"\b(?:half a year|meio ano|medio ano)\b", "6 months"),
    (r"\b(?:a fortnight|a couple of weeks)\b", "2 weeks"),
    (r"\b(?:half[ -](?:price|off)|metade do preco|mitad de precio)\b", "50%"),
    (r"\b(?:per cent|por cento|por ciento)\b", "%"),
    (r"\b(?:meio[ -]dia e meia)\b", "12:30pm"),
    (r"\b(?:12 )?(?:noon|midday|meio[ -]dia|(?<!del )mediodia)\b", "12:00pm"),
    (r"\b(?:midnight|meia[ -]noite|medianoche)\b", "12:00am"),
    (r"\b(?:an|one)[ -]hour\b", "1 hour"),
    (r"\b(?:uma|una) hora(?= [ey] \w+ min)", "1 hora"),
    (rf"\b({_LASTING}) {_ONE} ({_SPAN})\b{_NO_SPAN}", r"\1 1 \2"),
    (rf"\b{_ONE}[ -]({_SPAN})(?= ?{_AHEAD})", r"1 \1"),
    (r"\bone[ -](week|month|year)\b", r"1 \1"),
    (
        r"\b(a la|hasta la|de la|ate a|at|until|till) (?:una|uma|one)"
        r"\b(?! ?(?:of|time|point|de (?:las|los|nue)|d[ao]s))",
        r"\1 1",
    ),
    (r"\b(?:a|ate) uma(?= da tarde| e meia)", "as 1"),
    (r"\bto one(?= ?(?:[.,;]|$|p\.?m|o'clock|on\b))", "to 1"),
    (
        r"\b(?:one|um|uma|un|una)(?= (?:pm|o'clock|dollar|dolar|euro|tablet|pill|capsul|comprimido|"
        r"pastilla))",
        "1",
    ),
    (r"\b2a(?=[ -]feira| a [3-6]a)", "segunda"),
    (r"\b6a(?=[ -]feira)|(?<=segunda a )6a\b", "sexta"),
]
_GENEROUS_PHRASES: list[tuple[str, str]] = [
    (rf"\b{_ONE}[ -]({_SPAN})\b", r"1 \1"),
    (r"\b(?:yearly|annual(?:ly)?|anual(?:mente)?)\b", r"\g<0> 1 year"),
    (r"\btwice\b", "2 times"),
    (r"\b(?:one|uno)\b", "1"),
]
_DIGIT_PHRASES: list[tuple[str, str]] = [
    (r"\b(\d{1,2}) and a half\b", r"\1.5"),
    (r"\b(\d{1,2}) (hours|horas|years|anos) (?:and a half|[ey] med?i[ao])\b", r"\1.5 \2"),
    (r"\bhalf past (\d{1,2})\b", r"\1:30"),
    (r"\b(?:a )?quarter past (\d{1,2})\b", r"\1:15"),
    (r"\b(\d{1,2}) [ey] med?ia\b", r"\1:30"),
    (r"\b(\d{1,2}) y cuarto\b", r"\1:15"),
    (r"\b(at \d{1,2})[ -](15|30|45)\b", r"\1:\2"),
    (r"\b((?:as|las?) \d{1,2}) [ey] (30|45)\b", r"\1:\2"),
    (r"\b(\d{1,3}) (?:thousand|mil)\b", r"\g<1>000"),
    (r"\b(\d{1,6}) (dollars|reais|euros|pesos|dolares) (?:and|e|y|con) (\d\d) cent\w*", r"\1.\3 \2"),
]
_ORDINAL = rf"(?:(twenty|thirty)[ -])?({any_of(ORDINALS)})"
_ORDINAL_PLACES = (
    rf"\b{_ORDINAL}(?=[ -](?:floor|andar|piso|planta)\b| (?:of|de) {_MONTH}\b)",
    rf"\b(?!may )(?P<month>{_MONTH} (?:the )?){_ORDINAL}\b",
)


class Plain:
    """`text` is for matching. `quote` gives any part of it back as it was written."""

    def __init__(self, original: str, language: Language, *, generous: bool) -> None:
        self.original, self.language = original, language
        pieces = [_plain_letter(original, at) for at in range(len(original))]
        self.text = "".join(pieces)
        self._origins = [(at, at + 1) for at, piece in enumerate(pieces) for _ in piece]
        self._rewrite(r"[ \t]{2,}|\t", " ")
        self._rewrite(r"(?m)^ ?(?:\d{1,2}[.)]|\(\d\)) (?=\S)|\(\d\) ?(?=[a-z])|(?<!\S)\d\) ", "• ")
        self._rewrite(r"\b([ap])\. ?m\b(?:\.(?= ?[-,)a-z]))?", self._meridiem)
        for pattern, replacement in _PHRASES + (_GENEROUS_PHRASES if generous else []):
            self._rewrite(pattern, replacement)
        for pattern in _ORDINAL_PLACES:
            self._rewrite(pattern, _ordinal)
        self._rewrite(_NUMBER_RUN, self._digits)
        for pattern, replacement in _DIGIT_PHRASES:
            self._rewrite(pattern, replacement)
        self._rewrite(r"\b(?:a )?quarter to (\d\d?)\b|\b(\d\d?) menos cuarto\b", _quarter_to)

    def quote(self, start: int, end: int) -> str:
        return self.original[self._origins[start][0] : self._origins[end - 1][1]] if start < end else ""

    def _rewrite(self, pattern: str | re.Pattern[str], new: str | Callable[[re.Match[str]], str]) -> None:
        pieces: list[str] = []
        origins: list[tuple[int, int]] = []
        done = 0
        for match in re.finditer(pattern, self.text):
            text = match.expand(new) if isinstance(new, str) else new(match)
            if text != match[0]:
                whole = (self._origins[match.start()][0], self._origins[match.end() - 1][1])
                pieces += [self.text[done : match.start()], text]
                origins += self._origins[done : match.start()] + [whole] * len(text)
                done = match.end()
        if done:
            self.text = "".join(pieces) + self.text[done:]
            self._origins = origins + self._origins[done:]

    def _meridiem(self, match: re.Match[str]) -> str:
        """The last dot of "p.m." may also end the sentence."""
        following = self.quote(match.end(), min(match.end() + 2, len(self.text))).strip()
        return f"{match[1]}m" + "." * (match[0].endswith(".") and following[:1].isupper())

    def _digits(self, match: re.Match[str]) -> str:
        run, after = match[0], self.text[match.end() : match.end() + 20]
        if re.search(r"[.@/]", run) or run in _ONES:
            return run
        if run == "dez" and re.search(
            r"\d(?: de |[ /])$", self.text[max(0, match.start() - 5) : match.start()]
        ):
            return run  # December
        if run in ("mil", "a thousand", "thousand", "zero", "cero") and not re.match(
            rf" {_UNIT}(?!\w)", after
        ):
            return run  # "mil gracias"
        if _ONLY_IN.get(run, self.language) != self.language:
            return run
        return _in_digits(run)


def _plain_letter(text: str, at: int) -> str:
    letter, before, after = text[at], text[at - 1 : at], text[at + 1 : at + 2]
    if letter in "*`~" or (letter == "_" and not (before.isalnum() and after.isalnum())):
        return ""  # markup
    if letter.isascii():
        return letter.lower()
    if letter == "½":
        return ".5" if before.isdigit() else "0.5"
    if letter in "‐‑‒–−" or (letter == "—" and after.isdigit()):
        return "-"
    if after in ("\ufe0f", "\u20e3") or unicodedata.category(letter) == "Cf":
        return ""
    return {"\u20e3": ")", "\ufe0f": "", "°": "o"}.get(letter, fold(letter))


def _in_digits(run: str) -> str:
    """Writes "two hundred and fifty" as one number, and "nine and ten" as two."""
    numbers: list[tuple[str, int]] = []  # each with the text before it
    room = 0
    for gap, word in re.findall(r"(^|[ -](?:and |e |y )?)(\w+)", run.removeprefix("a ")):
        value = NUMBERS[word]
        before, total = numbers.pop() if numbers else ("", -1)
        if word == "hundred" and total > 0 and 0 < total % 1000 < 100:
            numbers.append((before, total + total % 1000 * 99))
        elif value == 1000 and 0 < total < 1000:
            numbers.append((before, total * 1000))
        elif 0 < value < room:
            numbers.append((before, total + value))
        else:
            numbers += [(before, total), (gap, value)] if total >= 0 else [("", value)]
        room = _room(value)
    return "".join(f"{before}{number}" for before, number in numbers)


def _room(value: int) -> int:
    """What may still be added: anything under 10 after "twenty", and nothing after "twelve"."""
    return next((place for place in (1000, 100, 10) if value % place == 0 and value >= 20), 0)


def _ordinal(match: re.Match[str]) -> str:
    tens, word = match.groups()[-2:]
    return f"{match.groupdict().get('month', '')}{NUMBERS.get(tens, 0) + ORDINALS[word]}th"


def _quarter_to(match: re.Match[str]) -> str:
    return f"{int(match[1] or match[2]) - 1 or 12}:45"
