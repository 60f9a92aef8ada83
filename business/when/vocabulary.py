"""The words for days and times, from each language's dates.toml. The English file explains the keys.

A message is read with the words of the language that knows most of it. People mix languages, so another
language joins in if the message has a word that only it knows.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache

from business.text.languages import LANGUAGES, SOURCE_LANGUAGE, Language, expand, lists, table, word_set

Phrase = tuple[str, ...]

_TOKEN = re.compile(r"[0-9]+|[^\W\d_]+(?:'[^\W\d_]+)?|[^\s-]")
_LOOKAROUND = re.compile(r"\(\?<?[=!](?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)|\\.|<\w+>")
_CHOICE = re.compile(
    r"(?:\(\?:(?P<group>[^()]*)\)|\[(?P<letters>[^\]]*)\]|(?P<letter>[\w'])(?=\?))(?P<optional>\?)?"
)

# The table, the symbol's prefix, the first value and the step.
_SERIES = (
    ("numbers", "N", 1, 1),
    ("tens", "N", 20, 10),
    ("ordinals", "ORD", 1, 1),
    ("weekdays", "WEEKDAY", 0, 1),
    ("months", "MONTH", 1, 1),
)
# Parts of the grammar that belong to no language.
# Runs of D, T and P stand where days, times and parts of the day were already read.
_SHAPES = {
    "number": r"N?\d{1,2}",
    "start": r"(?<![\w:/])(?<!\d[.,])",
    "end": r"(?![\w%]|[:/.,]\d)",
    "day": r"\bD+\b",
    "time": r"\bT+\b",
    "part": r"\bP+\b",
}
# Each set of languages compiles the grammar anew, so only so many lend it their small words.
_MOST_GRAMMARS = 2


class Phrases:
    """Phrases with the symbol of each. Hyphens within a phrase do not count."""

    def __init__(self, symbols: Mapping[Phrase, str]) -> None:
        self.symbols = symbols
        self._longest = {phrase[0]: len(phrase) for phrase in sorted(symbols, key=len)}

    def longest_at(self, words: Sequence[str], place: int) -> tuple[int, Phrase]:
        """The longest phrase that starts here, and how many words it takes. 0 if there is none."""
        for size in range(min(2 * self._longest.get(words[place], 0), len(words) - place), 0, -1):
            run = words[place : place + size]
            phrase = tuple(word for word in run if word != "-")
            if run[-1] != "-" and phrase in self.symbols:
                return size, phrase
        return 0, ()


class Vocabulary:
    """The words of one language, and those of the others in the message that it has no use for itself."""

    def __init__(self, languages: tuple[Language, ...]) -> None:
        self.languages = languages
        self.counts_to_twelve = lists("dates", languages[0])["clock"] == ["12"]
        self._grammars = tuple(sorted(languages[:_MOST_GRAMMARS]))
        self.shorthand: dict[str, str] = {}
        self.holidays: dict[Phrase, str] = {}
        self.ambiguous: dict[str, list[str]] = {}
        self.contexts: dict[str, str] = {}
        symbols: dict[Phrase, str] = {}
        taken: set[str] = set()
        for language in languages:
            own = {
                key: symbol
                for key, symbol in _phrases(language).symbols.items()
                if " ".join(key) not in taken
            }
            symbols = own | symbols
            self.shorthand |= {short: word for short, word in _shorthand(language) if short not in taken}
            self.holidays = _holidays(language) | self.holidays
            for symbol, listed in table("dates", "ambiguous", language).items():
                for word in set(listed) - taken:
                    self.ambiguous.setdefault(word, []).append(symbol)
            contexts = table("dates", "contexts", language)
            self.contexts |= {word: "|".join(rules) for word, rules in contexts.items() if word not in taken}
            taken |= known_words(language)
        self.phrases = Phrases(symbols)

    def listed(self, key: str) -> list[str]:
        return lists("dates", *self._grammars)[key]

    def pattern(self, template: str) -> re.Pattern[str]:
        """Compile a rule of the grammar, with each <cue> spelled out."""
        return _compiled(template, self._grammars)

    def is_cue(self, rule: str, words: str) -> bool:
        return bool(self.pattern(rule).fullmatch(words))


_vocabulary = cache(Vocabulary)


def vocabulary_for(words: Sequence[str], language: str) -> Vocabulary:
    """The vocabulary for these folded words. `language` is what they are thought to be in, and wins a tie."""
    hint = language if language in LANGUAGES else SOURCE_LANGUAGE
    known = {each: _known_places(words, each) for each in dict.fromkeys([hint, *LANGUAGES])}
    telling = {
        each: {
            place
            for place in places
            if len(words[place]) > 1 and words[place] not in word_set("dates", "homographs", each)
        }
        for each, places in known.items()
    }
    anchors = {place for place, word in enumerate(words) if word.isdigit() or word in date_words()}

    def is_shown(each: Language) -> bool:
        """One stray small word shows no language, unless it is at a number or a date, or tips the scale."""
        own = telling[each].difference(known[hint])
        if len(own) > 1 or any(anchors & {place - 1, place, place + 1} for place in own):
            return True
        if own:
            return len(known[each]) > len(known[hint])
        # As in "de 12 a 15", whose words are all homographs.
        return bool(anchors) and len(known[each]) > 1 and all(len(words[place]) == 1 for place in known[hint])

    present = [each for each in known if each == hint or is_shown(each)]
    first, *others = sorted(present, key=lambda each: -sum(known[each].values()))
    chosen, covered = [first], set(known[first])
    for each in others:
        if known[each] if each == hint else telling[each] - covered:
            chosen.append(each)
            covered.update(known[each])
    return _vocabulary(tuple(chosen))


@cache
def local_phrases(country: str) -> Phrases:
    """Those with a meaning of their own in a country: in Canada, "fin de semaine" is the weekend."""
    return Phrases(_by_phrase(table("dates", f"countries.{country}")))


@cache
def date_words() -> frozenset[str]:
    """The single words that have a symbol, in any language."""
    words = (phrase[0] for each in LANGUAGES for phrase in _phrases(each).symbols if len(phrase) == 1)
    return frozenset(words).union(*table("dates", "ambiguous").values())


def phrase_of(folded: str) -> Phrase:
    return tuple(_TOKEN.findall(folded))


def words_in(cues: Iterable[str]) -> set[str]:
    spelled = " ".join(spelling for entry in cues for spelling in _spellings(_LOOKAROUND.sub(" ", entry)))
    return set(re.findall(r"\b(?:[a-z']+|AT)\b", spelled))


@cache
def known_words(language: Language) -> frozenset[str]:
    """Every word that has a use by itself in a language's dates."""
    # The names of seasons are left out, or "Black Friday" would make "Friday" a word of every language.
    named = table("dates", "cues", language).items()
    cues = (entry for name, listed in named if name != "season" for entry in listed)
    return frozenset(
        [
            *words_in(cues),
            *(phrase[0] for phrase in _phrases(language).symbols if len(phrase) == 1),
            *(short for short, _ in _shorthand(language)),
            *(word for listed in table("dates", "ambiguous", language).values() for word in listed),
        ]
    )


def _known_places(words: Sequence[str], language: Language) -> dict[int, int]:
    """The place of each word that the language knows, and its weight: the length of the phrase it is in."""
    known, phrases = known_words(language), _phrases(language)
    places: dict[int, int] = {}
    for place, word in enumerate(words):
        size = phrases.longest_at(words, place)[0] or int(word in known)
        places |= {
            each: size
            for each in range(place, place + size)
            if words[each][0].isalpha() and each not in places
        }
    return places


def _spellings(entry: str) -> Iterator[str]:
    """Each way to spell a simple regular expression."""
    if not (choice := _CHOICE.search(entry)):
        yield entry
        return
    options = (
        choice["group"].split("|") if choice["group"] else list(choice["letters"] or choice["letter"] or "")
    )
    for option in [*options, ""] if choice["optional"] else options:
        yield from _spellings(entry[: choice.start()] + option + entry[choice.end() :])


@cache
def _phrases(language: Language) -> Phrases:
    symbols = dict.fromkeys(_holidays(language), "HOLIDAY")
    for key, prefix, first, step in _SERIES:
        for place, spellings in enumerate(lists("dates", language)[key]):
            symbols |= dict.fromkeys(map(phrase_of, spellings.split("|")), f"{prefix}{first + place * step}")
    return Phrases(symbols | _by_phrase(table("dates", "symbols", language)))


@cache
def _holidays(language: Language) -> dict[Phrase, str]:
    return _by_phrase(table("dates", "holidays", language))


def _by_phrase(listed: Mapping[str, Iterable[str]]) -> dict[Phrase, str]:
    return {phrase_of(phrase): key for key, phrases in listed.items() for phrase in phrases}


def _shorthand(language: Language) -> Iterator[tuple[str, str]]:
    for spellings in lists("dates", language)["shorthand"]:
        word, *short = spellings.split("|")
        yield from ((each, word) for each in short)


@cache
def _compiled(template: str, languages: tuple[Language, ...]) -> re.Pattern[str]:
    return re.compile(expand(_with_shapes(template), _cues(languages), r"\b", r"(?![\w'])"))


@cache
def _cues(languages: tuple[Language, ...]) -> dict[str, list[str]]:
    return {
        name: list(map(_with_shapes, listed)) for name, listed in table("dates", "cues", *languages).items()
    }


def _with_shapes(template: str) -> str:
    return re.sub(rf"(?<!\?P)<({'|'.join(_SHAPES)})>", lambda name: f"(?:{_SHAPES[name[1]]})", template)
