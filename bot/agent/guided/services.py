"""Finding the business's services in what a customer typed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise

import numpy as np
from rapidfuzz.distance import Prefix

from bot.agent.guided.variant_words import services_named
from bot.agent.guided.vocabulary import is_rejected, is_typo, word_list
from bot.agent.turn import Turn
from bot.language.intents import has_cue
from business.settings.schema import Service, Settings
from business.text import WORD, fold, words
from business.text.languages import compiler, lists, read_with
from knowledge.models.embedding import ENCODER, load_embedder
from knowledge.statements.service_names import exclude_each_other
from knowledge.statements.thesaurus import Concepts, concept_list, concepts, kinds, synonyms
from knowledge.topics import SERVICE_TYPES
from knowledge.words import PRICE, common_words, singular, stop_words, terms
from knowledge.words import pattern as joined_by

_ATTACHED = compiler(lists("guided"))(r"(?<=\w{3}[aei]r)<attached>$")
SAME_MEANING = 0.86
"""Unrelated words reach about 0.8."""
LONG_STEM = 7
"""Words that begin with so many of the same letters are one, whatever follows: "calibrar", "calibración"."""


@dataclass
class NamedServices:
    sure: list[Service] = field(default_factory=list)
    """In the order they were named."""
    unsure: list[Service] = field(default_factory=list)
    """One of these."""
    refused: list[Service] = field(default_factory=list)
    """As in "without the beard"."""
    mismatched: bool = False
    """They named a kind that is not offered: a men's cut, where there is only a women's."""
    partly: bool = False
    """The one that is sure was named by only a part of its name."""
    left_over: bool = False
    """Beside those that are sure, they named another too vaguely to be booked."""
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

    unbroken: bool = True
    """No other word that carries meaning stands among those of its name."""

    @property
    def fit(self) -> tuple[int, bool, bool, bool]:
        return len(self.places), self.whole, self.literal, self.unbroken


def named_services(turn: Turn, text: str) -> NamedServices:
    """The services that the text names, matched as loosely as the state of the chat allows."""
    settings, booking = turn.settings, turn.memory.booking
    answering = bool(booking and booking.asking == "service") and len(terms(text)) <= 2 and "?" not in text
    when = turn.read_when(text)
    return find_services(
        settings,
        text,
        timely=frozenset(words(text)) - set(words(when.rest)),
        # In the business's own language a guess does more harm than good: "visual" is near "barba".
        translate=answering or turn.translator.language != settings.languages[0],
        loosely=answering and not when,
    )


def services_with(settings: Settings, keys: list[str]) -> list[Service]:
    """The services with these keys, leaving out any that no longer exist."""
    return [service for key in keys if (service := settings.service(key))]


def find_services(
    settings: Settings,
    text: str,
    *,
    translate: bool = False,
    loosely: bool = False,
    timely: frozenset[str] = frozenset(),
) -> NamedServices:
    """Match services by name, alias or synonym and, with `translate`, by meaning.

    `loosely` is for the answer to "which service?", in which any word of a name counts. The `timely` words
    give a day or a time, so they name a service only letter for letter: "y media" is no "a medida".
    """
    folded = fold(text)
    tokens = list(WORD.finditer(folded))
    typed = [_ATTACHED.sub("", token[0]) for token in tokens]
    ours = {word for one in settings.offered for word in words(" ".join([one.name, *one.aliases]))}
    typed = ["0" if word in timely - ours else word for word in typed]
    common = common_words(text) | stop_words(read_with(settings.languages[0]))
    meant = _hair_as_a_cut(_fix_typos(settings, typed) if loosely else typed, alone_too=loosely)
    matches = [match for service in settings.offered for match in _matches(service, meant, common)]
    specific = [match for match in matches if not match.generic]
    matches = specific or [match for match in matches if match.whole or loosely]
    named = NamedServices()
    wanted: list[_Match] = []
    while matches:
        best = max(matches, key=lambda match: match.fit)
        tied = [match for match in matches if match.places == best.places and match.fit == best.fit]
        rivals = {match.service.key: match.service for match in tied}
        # "The beard" is all of "Beard trim", and only half of "Haircut and beard".
        said = concepts(text) | concept_list("implied")
        if len(plain := [match for match in tied if concepts(match.service.name) <= said]) == 1:
            [best], rivals = plain, {plain[0].service.key: plain[0].service}
            matches = [one for one in matches if one not in tied]
        matches = [one for one in matches if not one.places & best.places and one.service.key not in rivals]
        named.words |= {tokens[place][0] for place in best.places}
        if is_rejected(folded, tokens[min(best.places)].start()):
            named.refused.append(best.service)
        elif len(rivals) > 1:
            named.unsure = named.unsure or list(rivals.values())
        elif best.whole or not wanted:
            wanted.append(best)
        else:
            named.left_over = True
    named.sure = [match.service for match in sorted(wanted, key=lambda match: min(match.places))]
    named.partly = len(wanted) == 1 and not wanted[0].whole
    if len(named.sure) > 1 and (word_list("either") & set(typed) or _qualify_each_other(wanted, typed)):
        named.sure, named.unsure = [], named.sure
    fitting = [one for one in named.sure if not exclude_each_other(concepts(text), concepts_of(one))]
    named.left_over |= bool(fitting and (named.unsure or fitting != named.sure))
    named.sure, named.mismatched = fitting, bool(named.sure) and not fitting
    # Unless they give an age, only the customer knows whether "for my son" means the children's price.
    for_a_child = len(named.sure) == 1 and word_list("child") & set(map(singular, typed))
    if for_a_child and (theirs := _for_children(settings, named.sure[0])):
        is_young = len(theirs) == 1 and has_cue("young", text)
        named.sure, named.unsure = (theirs, []) if is_young else ([], [*theirs, *named.sure])
    if not named.words:
        varied, named.words = services_named(settings, text)
        named.sure, named.unsure = (varied, []) if len(varied) == 1 else ([], varied)
    return _by_meaning(settings, typed) if translate and not named.words else named


def narrowed(services: list[Service], text: str) -> list[Service]:
    """Those that the text tells apart from the others, as "he's a cat" does among boosters. Or else all."""
    said = concepts(text)
    shared = [len(concepts_of(service) & said) for service in services]
    return [service for service, count in zip(services, shared, strict=True) if count == max(shared)]


def first_look(settings: Settings) -> list[Service]:
    """The services for someone who only describes what is wrong, such as a consultation."""
    found = [one for one in settings.offered if word_list("first_look") & set(terms(one.name))]
    found = [one for one in found if not word_list("later_look") & set(terms(one.name))]
    # A plain "Consultation" goes before one for something particular.
    return [one for one in found if len(terms(one.name)) == 1] or found


def is_a_follow_up(service: Service, text: str) -> bool:
    """Whether it is a return visit, and the text does not speak of one."""
    return (
        bool(word_list("later_look") & set(terms(service.name)))
        and SERVICE_TYPES.label_of(text) != "follow_up"
    )


def _qualify_each_other(matches: list[_Match], typed: list[str]) -> bool:
    """Whether two names make one phrase, as in "an infill *of* my acrylics"."""
    first, second, *more = sorted((match.places for match in matches), key=min)
    between = typed[max(first) + 1 : min(second)]
    is_of = between and joined_by("<of>").fullmatch(between[0])
    return not more and bool(is_of) and len(between) <= 2 and _common(typed).issuperset(between)


def _common(typed: Sequence[str]) -> frozenset[str]:
    return common_words(" ".join(typed))


def concepts_of(service: Service) -> Concepts:
    return concepts(", ".join([service.name, *service.aliases]))


def _fix_typos(settings: Settings, typed: list[str]) -> list[str]:
    """Correct even short words that are one typo from a service's name."""
    known = [word for service in settings.offered for word in words(service.name)]
    unknown = set(typed) - set(known) - _common(typed)
    return [next((one for one in known if word in unknown and is_typo(word, one, 5)), word) for word in typed]


def _hair_as_a_cut(typed: list[str], *, alone_too: bool) -> list[str]:
    """Read "hair" as a haircut in "hair and beard". Beside other words, it may as well be a dye."""
    said = set(typed)
    alone = alone_too and said - _common(typed) <= word_list("hair")
    if said & (synonyms("haircut") | {"haircut"}) or not (alone or said & (synonyms("beard") | {"beard"})):
        return typed
    return ["haircut" if word in word_list("hair") else word for word in typed]


def _for_children(settings: Settings, service: Service) -> list[Service]:
    own = concepts(service.name) - kinds()["gender"]
    others = [(other, concepts(other.name)) for other in settings.offered if other != service]
    return [other for other, name in others if "kid" in name - own and name - {"kid"} <= own]


def _matches(service: Service, typed: list[str], common: frozenset[str]) -> Iterator[_Match]:
    said = tuple(typed)
    for label in dict.fromkeys([service.name, service.name.replace("-", ""), *service.aliases]):
        parts = [word for word in words(label) if word not in common] or words(label)
        literal = {part: places for part in parts if (places := _places(part, said))}
        found = {part: places for part in parts if (places := literal.get(part) or _synonym(part, said))}
        if joined := (len(parts) > 1 and _places("".join(parts), said, exactly=True)):
            yield _Match(service, frozenset(joined), whole=True, generic=False)
        elif found:
            generic = all(singular(part) in word_list("generic") or part.isdigit() for part in found)
            used = frozenset(place for places in found.values() for place in places)
            if word_list("parting") & set(typed[min(used) : max(used)]) - set(words(label)):
                continue  # "a cut without the beard" is not "Cut and beard"
            unbroken = all(at in used or typed[at] in common for at in range(min(used), max(used)))
            yield _Match(service, used, len(found) == len(set(parts)), generic, found == literal, unbroken)


@lru_cache(maxsize=1024)  # many steps of a turn look for services in the same words
def _places(part: str, typed: tuple[str, ...], *, exactly: bool = False) -> tuple[int, ...]:
    wanted, common = singular(part), _common(typed)
    for place, (word, (alone, with_next)) in enumerate(zip(typed, _singulars(typed), strict=True)):
        if alone == wanted or (not exactly and word not in common and _is_variant(word, part)):
            return (place,)
        if with_next == wanted:  # "hair cut"
            return place, place + 1
    return ()


@lru_cache(maxsize=32)
def _singulars(typed: tuple[str, ...]) -> list[tuple[str, str]]:
    """Of each word, and of it joined to the next."""
    return [(singular(word), singular("".join(typed[at : at + 2]))) for at, word in enumerate(typed)]


def _synonym(part: str, typed: tuple[str, ...]) -> tuple[int, ...]:
    others = synonyms(part)
    return next(((place,) for place, (word, _) in enumerate(_singulars(typed)) if word in others), ())


def _is_variant(word: str, part: str) -> bool:
    """A typo, or another ending: "clening" or "cleaned" for "cleaning"."""
    if word.endswith(tuple(word_list("past_endings"))) and len(word) > 5:
        return False
    if singular(word) in word_list("generic") or singular(word) in PRICE:  # "charges" is no "Charging port"
        return False
    if len(word) >= 6 and len(part) >= len(word) + 4 and (part.startswith(word) or part.endswith(word)):
        return True  # one half of a compound: "Bremsen" in "Bremsenservice"
    if len(part) > 4 and word[1:] == part:  # an elision without its apostrophe: "dhuile"
        return True
    shared = Prefix.similarity(word, part)
    return is_typo(word, part, 6) or shared >= min(LONG_STEM, max(5, len(word) - 3, len(part) - 3))


def _by_meaning(settings: Settings, typed: list[str]) -> NamedServices:
    vague = _common(typed) | word_list("generic")
    content = [word for word in typed if word not in vague and len(word) > 3][:12]
    if not content or not settings.offered:
        return NamedServices()
    phrases, embed = [*content, *map(" ".join, pairwise(content))], load_embedder(ENCODER).embed_one
    likeness = np.inner([embed(one.name.lower()) for one in settings.offered], list(map(embed, phrases)))
    best = likeness.max(axis=1)
    close = [index for index, score in enumerate(best) if score >= max(SAME_MEANING, best.max() - 0.03)]
    services = [settings.offered[index] for index in close]
    used = {word for index in close for word in phrases[likeness[index].argmax()].split()}
    if len(services) == 1:
        return NamedServices(sure=services, words=used)
    return NamedServices(unsure=services, words=used)
