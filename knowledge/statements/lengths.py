"""How long a passage says that something takes.

Most lengths of time in a document are no service's: they are for drying, notice or travel. So a length
counts only where every word around it is known, as in "A cleaning usually takes about 45 minutes."
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from business.text import aligned, sentence_spans, words
from business.text.languages import compiler, table, word_set
from knowledge.lines import CURRENCY, NO_CENTS, NUMBER, ends_sentence
from knowledge.passages import Passage
from knowledge.statements.prices import Subject, noun_phrases
from knowledge.statements.service_names import compare
from knowledge.statements.thesaurus import NUMBER_WORDS, concept_list, concepts, worded_concepts
from knowledge.words import PRICE, bare, singular

LOOK_BACK = 500
"""Characters before a length that are read for what it belongs to."""

_pattern = compiler(
    table("documents", "length") | table("services", "duration") | table("words", "joining"),
    "(?<![a-z])",
    "(?![a-z])",
)
_PLAIN = word_set("documents", "length.plain") | word_set("documents", "length.visit")

_SPELLED = rf"(?:{'|'.join(NUMBER_WORDS)})(?![a-z])"
_COUNT = rf"(?:\d{{1,3}}(?:[.,]5)?|{_SPELLED}(?:[ -]{_SPELLED})?|<one>)"
_AMOUNT = (
    rf"<half_an_hour>|(?P<hours>{_COUNT})[ -]?<hours>"
    r"(?:(?P<half> <and_a_half>)|(?:(?: <and>)? (?=\d\d ?<minutes>))?(?P<past>[0-5]\d)(?: ?<minutes>)?)?"
    rf"|(?P<minutes>{_COUNT})[ -]?<minutes>"
)
_LOWER = rf"(?:<between> (?P<first>{_COUNT}) (?:<and>|<to>) |(?P<from>{_COUNT})(?:(?<=\d) ?[-–] ?| <to> ))"
_LENGTH = rf"(?<![\w$€£.,:/])(?<![$€£] ){_LOWER}?(?:{_AMOUNT})"
_BARE_CELL = r"(?:<duration>|<minutes>|<label> \(?<minutes>\)?): (\d{2,3})"
_ABOUT = r"(?P<about>(?:<about>\.? |~ ?)+)?"
_BEFORE = rf"(?P<name>.*?)(?:, <which> [^,]+,| <goes_on>(?: \S+){{1,3}} <and>)? ?<takes> {_ABOUT}"
_AFTER = r"(?: <long>)?(?:[.!]?|,? <and> <goes_on>.*)"
_BETWEEN_STATEMENTS = r"(?:[,;]|[,;]? <and>|[,;]? <but>) "
_PRICE = re.compile(rf"{CURRENCY} ?{NUMBER}|{NUMBER}{NO_CENTS} ?{CURRENCY}")


@dataclass(frozen=True)
class StatedLength:
    start: int
    end: int
    low: int
    high: int
    """In minutes. The same as `low`, unless it is a range."""
    name: str
    """What takes that long."""
    context: tuple[str, ...]
    """Labels, questions and headings, the nearest first."""
    statement: tuple[int, int]
    """Where its sentence, line or row is."""
    rough: bool = False
    """After a word such as "about"."""
    listed: bool = False
    """In a row or a line of a list, not in a sentence."""

    def is_of(self, service: str) -> bool:
        """Whether it is plainly about this service, and not about booking it or a special kind of it."""
        own = concepts(service)
        named = worded_concepts(self.name).items()
        wordings = [wording for concept, wording in named if concept not in concept_list("generic") - own]
        known = _PLAIN | set(words(" ".join([service, *wordings])))
        if any(word not in known and len(concepts(word)) < 2 for word in words(self.name)):
            return False
        if bare(service) not in bare(self.name) and len(noun_phrases(self.name)) > 1:
            return False  # "washing your dog" is no dog wash
        special = (concepts(text) & concept_list("conditions") - own for text in self.context)
        narrower = (
            compare(Subject(phrase), (), service) != "same"
            for text in self.context
            for phrase in noun_phrases(text)
            if concepts(phrase) > own
        )
        is_same = compare(Subject(self.name), self.context, service) == "same"
        return is_same and not any(special) and not any(narrower)


def stated_lengths(passage: Passage, business_name: str) -> list[StatedLength]:
    plain = aligned(passage.text)
    if not _pattern(r"<hours>|<minutes>|<label>").search(plain):
        return []
    return [
        length
        for start, end in sentence_spans(passage.text, capitalised=True)
        for length in _in_cell(passage, start, end, business_name)
        or _in_sentence(passage, start, end)
        or _in_list(passage, start, end, business_name)
    ]


def _in_sentence(passage: Passage, start: int, end: int) -> list[StatedLength]:
    """All of the sentence's lengths or none, as "30 minutes, and 20 to dry" may add up to the right one."""
    text, plain = passage.text, aligned(passage.text)
    lengths = list(_pattern(_LENGTH).finditer(plain, start, end))
    if not lengths or not _pattern(_AFTER).fullmatch(plain, lengths[-1].end(), end):
        return []
    found, at = [], start
    for length in lengths:
        if at > start:
            if not (gap := _pattern(_BETWEEN_STATEMENTS + r"(?!<and>|<but>)").match(plain, at)):
                return []
            at = gap.end()
        if before := _pattern(_BEFORE).fullmatch(plain, at, length.start()):
            name = text[slice(*before.span("name"))]
        elif passage.questions and (before := _pattern(_ABOUT).fullmatch(plain, at, length.start())):
            name = ""
        else:
            return []
        if _PLAIN.issuperset(words(name)):
            # Further down, "it" may be a gel that was just mentioned.
            is_the_title = not _above(passage, at) or _pattern("<visit>").search(aligned(name))
            name = _title(passage) if is_the_title else ""
        context = (*_above(passage, start)[-1:], *_headings(passage))
        found.append(_stated(length, name, context, (start, end), rough=bool(before["about"])))
        at = length.end()
    return found


def _in_cell(passage: Passage, start: int, end: int, business_name: str) -> list[StatedLength]:
    """A row's "Duration: 45 min". In a row without a price, it may be how long an effect lasts."""
    text, plain = passage.text, aligned(passage.text)
    cell = _pattern(rf"[-•* ]*<label>: {_ABOUT}{_LENGTH}\.?").fullmatch(plain, start, end)
    number = _pattern(_BARE_CELL).fullmatch(plain, start, end)
    section = " ".join(passage.heading.split(" > ")[-2:-1])
    if not (cell or number) or not (_PRICE.search(text) or _is_general(section, business_name)):
        return []
    cells = (value for line in text.splitlines() if (value := line.partition(": ")[2]))
    about = _title(passage), (*cells, *_headings(passage)), (0, len(text))
    if number:
        minutes = int(number[1])
        return [StatedLength(number.start(1), number.end(1), minutes, minutes, *about, listed=True)]
    length = _pattern(_LENGTH).search(plain, start, end)
    return [_stated(length, *about, rough=bool(cell["about"]), listed=True)] if cell and length else []


def _in_list(passage: Passage, start: int, end: int, business_name: str) -> list[StatedLength]:
    """A line such as "Cleaning (45 min): $90". Without a price, its list must be one of services."""
    text, plain = passage.text, aligned(passage.text)
    lengths = list(_pattern(_LENGTH).finditer(plain, start, end))
    if len(lengths) != 1 or ends_sentence(text[start:end]):
        return []
    [length] = lengths
    if (price := _PRICE.search(text, start, length.start())) and not length[0][0].isdigit():
        return []  # a rate, such as "$40 an hour"
    about = _pattern(rf"{_ABOUT}$").search(plain, start, length.start())
    assert about
    if price and words(text[price.end() : about.start()]):
        return []  # "$10 for each 15 minutes"
    name, prices = _PRICE.subn("", f"{text[start : about.start()]} {text[length.end() : end]}")
    labels = [line for line in _above(passage, start) if not _pattern(_LENGTH).search(aligned(line))][-1:]
    over = " ".join([*labels, *passage.questions[:1], passage.heading.rpartition(" > ")[2]]).strip()
    if not prices and not (over and _is_general(over, business_name)):
        return []
    name = re.sub(r"\(\W*\)", "", name).strip(" -–—•*:|,.")
    context = (*labels, *_headings(passage))
    return [_stated(length, name, context, (start, end), rough=bool(about["about"]), listed=True)]


def _stated(
    length: re.Match[str], name: str, context: tuple[str, ...], statement: tuple[int, int], **marks: bool
) -> StatedLength:
    if length["hours"]:
        high = _count(length["hours"]) * 60 + (30 if length["half"] else int(length["past"] or 0))
    else:
        high = _count(length["minutes"]) if length["minutes"] else 30
    lower = length["first"] or length["from"]
    low = _count(lower) * (60 if length["hours"] and _count(lower) < 10 else 1) if lower else high
    return StatedLength(*length.span(), round(min(low, high)), round(high), name, context, statement, **marks)


def _count(said: str) -> float:
    if said[0].isdigit():
        return float(said.replace(",", "."))
    return sum(NUMBER_WORDS.get(word, 1) for word in words(said))


def _above(passage: Passage, at: int) -> list[str]:
    """The sentences and lines just before this place, without the line that repeats the heading."""
    text = passage.text[max(0, at - LOOK_BACK) : at]
    above = [text[start:end] for start, end in sentence_spans(text, capitalised=True)]
    repeats = above and not passage.questions and passage.heading and above[0].endswith(passage.title)
    return above[1:] if repeats and ": " not in above[0] else above


def _title(passage: Passage) -> str:
    """The heading or, of "How long does a cleaning take?", the name. Empty for another question."""
    if not passage.questions:
        return passage.heading.rpartition(" > ")[2]
    question = passage.questions[0]
    asked = _pattern(r"\W*<how_long> (?:<takes> )?(.*?)(?: <takes>)?\W*").fullmatch(aligned(question))
    return question[slice(*asked.span(1))] if asked else ""


def _headings(passage: Passage) -> Iterator[str]:
    yield from passage.questions[:1]
    yield from reversed(passage.heading.split(" > "))


def _is_general(title: str, business_name: str) -> bool:
    """Whether a title says no more than "Our services" or "Appointment lengths"."""
    known = _PLAIN | PRICE | set(words(business_name))
    rest = words(_pattern("<label>").sub("", aligned(title)))
    return all(word in known or singular(word) in known for word in rest)
