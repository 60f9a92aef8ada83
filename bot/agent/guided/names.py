"""Finding the business's services and staff in what a customer typed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from rapidfuzz.distance import OSA, Prefix

from bot.agent.guided.vocabulary import synonyms, word_list
from bot.language.intents import booked_for, own_name
from bot.language.intents.people import INTRODUCED
from bot.language.intents.phrasebook import aligned
from business.settings import Service, Settings, Staff
from business.text import fold, words
from knowledge.embedding import load_embedder
from knowledge.words import ALL_COMMON, WORD, singular, terms

_REJECTED = re.compile(
    r"\b(?:not|instead of|rather than|except|(?:anyone|anybody) but|em vez d[aeo]|ao inves d[aeo]|"
    r"do ?n[o']?t (?:need|want)|without|nao quero|nao preciso de|sem(?: ser)?|menos|"
    r"en vez de|en lugar de|no quiero|no necesito|sin|que no sea)"
    r"(?: (?:an?|the|with|for|uma?|o|una?|el|la|com|con|dra?\.?))* $"
)
_EITHER = {"or", "ou"}
_PARTING = {"without", "not", "just", "only", "sem", "nao", "so", "sin", "solo"}
SAME_MEANING = 0.9
"""High, as words that the embedder does not know land near each other."""


@dataclass
class NamedServices:
    sure: list[Service] = field(default_factory=list)
    """In the order they were named."""
    unsure: list[Service] = field(default_factory=list)
    """One of these."""
    words: set[str] = field(default_factory=set)
    """The words that named them, folded."""

    def __bool__(self) -> bool:
        return bool(self.sure or self.unsure)


@dataclass(frozen=True)
class _Match:
    service: Service
    places: frozenset[int]
    whole: bool
    generic: bool
    literal: bool = True
    """By the owner's own words, not by synonyms."""

    @property
    def fit(self) -> tuple[int, bool, bool]:
        return len(self.places), self.whole, self.literal


def find_services(
    settings: Settings, text: str, *, translate: bool = False, loosely: bool = False
) -> NamedServices:
    """With `translate`, also by meaning. `loosely` is for the answer to "which service?": any word counts."""
    folded = fold(text)
    tokens = list(WORD.finditer(folded))
    typed = [token[0] for token in tokens]
    matches = [match for service in settings.services for match in _matches(service, typed)]
    matches = [match for match in matches if not match.generic] or [
        match for match in matches if match.whole or loosely
    ]
    named = NamedServices()
    wanted: list[_Match] = []
    while matches:
        best = max(matches, key=lambda match: match.fit)
        rivals = {
            match.service.key: match.service
            for match in matches
            if match.places == best.places and match.fit == best.fit
        }
        matches = [
            match for match in matches if not match.places & best.places and match.service.key not in rivals
        ]
        named.words |= {typed[place] for place in best.places}
        if _REJECTED.search(folded, 0, tokens[min(best.places)].start()):
            continue
        if len(rivals) > 1:
            named.unsure = named.unsure or list(rivals.values())
        elif best.whole or not wanted:
            wanted.append(best)
    named.sure = [match.service for match in sorted(wanted, key=lambda match: min(match.places))]
    if len(named.sure) > 1 and _EITHER & set(typed):
        named.sure, named.unsure = [], named.sure
    # Only the customer knows whether "for my son" means the children's price.
    for_a_child = len(named.sure) == 1 and word_list("child") & set(map(singular, typed))
    if for_a_child and (theirs := _for_children(settings, named.sure[0])):
        named.sure, named.unsure = [], [*theirs, *named.sure]
    return _translated(settings, typed) if translate and not named.words else named


def as_package(settings: Settings, services: list[Service]) -> list[Service]:
    """The one service that is all of these together, such as "Cut and beard", or else themselves."""
    found = find_services(settings, " ".join(service.name for service in services)).sure
    return found if len(found) == 1 and found[0] not in services else services


def find_person(settings: Settings, text: str, *, refused: bool = False) -> Staff | None:
    """The member of staff who is asked for or, with `refused`, the one who is not wanted."""
    plain = aligned(text)
    others = set(words(f"{own_name(text) or ''} {booked_for(text) or ''}"))
    scores: dict[str, int] = {}
    for token in WORD.finditer(plain):
        if bool(_REJECTED.search(plain, 0, token.start())) != refused:
            continue
        introduced = bool(INTRODUCED.search(plain, 0, token.start()))
        if not (introduced or refused) and (token[0] in others or _is_just_a_word(text, token)):
            continue
        for person in settings.staff:
            names = set(words(" ".join([person.name, *person.aliases]))) - word_list("titles")
            if any(token[0] == name or (introduced and _is_typo(token[0], name, 4)) for name in names):
                scores[person.key] = scores.get(person.key, 0) + 1
    best = [key for key, score in scores.items() if score == max(scores.values())]
    return settings.person(best[0]) if len(best) == 1 else None


def _is_just_a_word(text: str, token: re.Match[str]) -> bool:
    """An everyday word is a name only alone, or with a capital in the middle of a sentence."""
    if len(words(text)) == 1:
        return False
    capital = text[slice(*token.span())].istitle() and text[: token.start()].rstrip()[-1:].isalpha()
    return token[0] in word_list("also_dates") or (
        token[0] in ALL_COMMON | word_list("also_words") and not capital
    )


def _for_children(settings: Settings, service: Service) -> list[Service]:
    own, childs = set(terms(service.name)), synonyms("kid") | {"kid"}
    others = [(other, set(terms(other.name))) for other in settings.services]
    return [other for other, name in others if own < name and name - own <= childs]


def _matches(service: Service, typed: list[str]) -> Iterator[_Match]:
    for label in dict.fromkeys([service.name, service.name.replace("-", ""), *service.aliases]):
        parts = [word for word in words(label) if word not in ALL_COMMON] or words(label)
        literal = {part: places for part in parts if (places := _places(part, typed))}
        found = {part: places for part in parts if (places := literal.get(part) or _synonym(part, typed))}
        if joined := (len(parts) > 1 and _places("".join(parts), typed, exactly=True)):
            yield _Match(service, frozenset(joined), whole=True, generic=False)
        elif found:
            generic = all(singular(part) in word_list("generic") or part.isdigit() for part in found)
            used = frozenset(place for places in found.values() for place in places)
            if _PARTING & set(typed[min(used) : max(used)]) - set(words(label)):
                continue  # "a cut without the beard" is not "Cut and beard"
            yield _Match(service, used, len(found) == len(set(parts)), generic, found == literal)


def _places(part: str, typed: list[str], *, exactly: bool = False) -> list[int]:
    for place, word in enumerate(typed):
        if singular(word) == singular(part) or (not exactly and _is_variant(word, part)):
            return [place]
        if singular("".join(typed[place : place + 2])) == singular(part):  # "hair cut"
            return [place, place + 1]
    return []


def _synonym(part: str, typed: list[str]) -> list[int]:
    others = synonyms(part)
    return [place for place, word in enumerate(typed) if singular(word) in others][:1]


def _is_variant(word: str, part: str) -> bool:
    """A typo, or another ending: "clening" or "cleaned" for "cleaning"."""
    if word in ALL_COMMON:
        return False
    shared = Prefix.similarity(word, part)
    return _is_typo(word, part, 6) or (shared >= 5 and shared >= max(len(word), len(part)) - 3)


def _is_typo(word: str, name: str, shortest: int) -> bool:
    slips = 2 if len(name) >= 10 else 1
    return max(len(word), len(name)) >= shortest and word[0] == name[0] and OSA.distance(word, name) <= slips


def _translated(settings: Settings, typed: list[str]) -> NamedServices:
    content = [
        word
        for word in typed
        if word not in ALL_COMMON and word not in word_list("generic") and len(word) > 3
    ][:12]
    if not content or not settings.services:
        return NamedServices()
    phrases = [*content, *(" ".join(pair) for pair in pairwise(content))]
    vectors = load_embedder().embed([*phrases, *(service.name.lower() for service in settings.services)])
    likeness = vectors[len(phrases) :] @ vectors[: len(phrases)].T
    best = likeness.max(axis=1)
    close = [index for index, score in enumerate(best) if score >= max(SAME_MEANING, best.max() - 0.05)]
    services = [settings.services[index] for index in close]
    used = {word for index in close for word in phrases[likeness[index].argmax()].split()}
    return NamedServices(services, [], used) if len(services) == 1 else NamedServices([], services, used)
