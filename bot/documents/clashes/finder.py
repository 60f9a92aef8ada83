"""Finding where a passage contradicts the settings, and correcting it."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import lru_cache

from bot.documents.clashes.lengths import contradicts, has_unit_of, length_in_words, service_of
from bot.documents.clashes.opening_hours import agrees, weekly_hours
from bot.documents.clashes.priced import Priced, priced_items
from bot.documents.clashes.tables import ClashDecision
from bot.language.translator import Translator
from business.documents import digest_of
from business.settings.schema import Settings
from business.text import guess_language, sentence_spans
from knowledge.lines import DAY, count_words
from knowledge.own_name import without_name
from knowledge.passages import Passage
from knowledge.statements.contacts import Detail, is_same, stated_contacts
from knowledge.statements.hours import stated_hours
from knowledge.statements.lengths import StatedLength, stated_lengths
from knowledge.statements.prices import StatedPrice, stated_prices
from knowledge.statements.service_names import compare
from knowledge.statements.thesaurus import all_kinds, concept_list, concepts, minutes_in
from knowledge.words import bare, pattern, terms

NEAR_PRICE = 2
"""A doubtful name counts only if neither price is more than this many times the other."""
FAR_PRICE = 3
"""In a sentence, an amount this many times off may be a fee, whatever the name."""
OTHER_LENGTH = 1.5
"""A service that takes this many times as long may be another one."""


@dataclass(frozen=True)
class Clash:
    """A place where a passage contradicts the settings."""

    passage: Passage
    spans: tuple[tuple[int, int], ...]
    """Where the passage's text says it."""
    wording: str
    """What the passage calls the service, or what it says of the hours."""
    service: Priced | None = None
    """None if it is about the opening hours or a `detail`."""
    price: Decimal | None = None
    """The passage's, unless it gives a range, or the settings have no one price that it could replace."""
    certain: bool = True
    """False if only the owner can tell whether it is the same service."""
    detail: Detail | None = None
    is_length: bool = False
    """It is about how long the service takes, and not about its price."""

    @property
    def stated(self) -> str:
        return "\n".join(self.passage.text[start:end].strip() for start, end in self.spans)

    @property
    def service_key(self) -> str:
        return self.service.key if self.service else f"#{self.detail}" if self.detail else ""

    @property
    def key(self) -> str:
        """Identifies the clash, and changes if the document's words do."""
        return digest_of(repr((self.passage.file, self.service_key, self.wording, self.stated)).encode())[:24]


@dataclass(frozen=True)
class _Match:
    service: Priced
    wording: str
    certain: bool
    literal: bool = False
    """In the settings' own words, not by synonyms."""


class ClashFinder:
    """Finds and corrects clashes, for one version of a business's settings and documents."""

    def __init__(
        self,
        settings: Settings,
        decisions: Iterable[ClashDecision],
        passages_in: Callable[[str], Iterable[Passage]],
        is_similar: Callable[[str, str], bool],
        *,
        thorough: bool = True,
    ) -> None:
        """`passages_in` gives a file's passages, and `is_similar` a model's opinion of two names.

        Unless it is `thorough`, it skips prices and lengths in passages that share no word with a service.
        """
        self.settings = settings
        self._verdicts = {one.clash: one.verdict for one in decisions}
        self._passages_in = passages_in
        self._is_similar = is_similar
        self._staff = re.compile(
            "|".join(rf"\b{re.escape(person.name)}\b" for person in settings.staff) or "(?!)"
        )
        self._thorough = thorough
        self._items = priced_items(settings)
        labels = (label for one in self._items for label in (one.name, *one.aliases))
        self._service_words = concepts(", ".join(labels))
        self._listings = lru_cache(maxsize=64)(self._read_listings)
        self._listed_lengths = lru_cache(maxsize=64)(self._read_lengths)
        self.correct = lru_cache(maxsize=1024)(self._correct)

    def find(self, passage: Passage) -> list[Clash]:
        return [*self._in_text(passage), *self._in_questions(passage), *self._of_contacts(passage)]

    def unmatched(self, passage: Passage) -> Iterator[tuple[str, str]]:
        """The name and the price of each listed item that is taken for none of the services."""
        for stated in stated_prices(passage):
            if stated.listed and stated.subjects and not (self._matches(stated) or self._similar(stated)):
                name, detail = stated.subjects[0].name, stated.subjects[0].detail
                if concepts(name) <= all_kinds():  # a column such as "Small"
                    name, detail = passage.title, name
                yield _wording(name, detail, []), passage.text[stated.start : stated.end]

    def _settings_wording(self, clash: Clash) -> str:
        """What the settings say, in the passage's language."""
        languages = self.settings.languages
        if clash.is_length:
            languages = [one for one in languages if has_unit_of(one, clash.stated)] or languages
        text = " ".join([*clash.passage.questions, clash.passage.text])
        written = guess_language(text) if count_words(text) > 3 else ""
        language = next((one for one in languages if one == written), languages[0])
        translator = Translator(self.settings, language)
        if clash.service and clash.is_length:
            return length_in_words(translator, clash.service, bare=clash.stated.isdigit())
        if not clash.service or clash.service.price is None:
            return "\n".join(weekly_hours(translator))
        before = clash.passage.text[: clash.spans[0][0]]
        says_from = pattern(r"(?i)\b<price.starts> $").search(before)
        return translator.price(clash.service.price, at_least=clash.service.price_from and not says_from)

    def _correct(self, passage: Passage) -> Passage | None:
        """The passage with what the settings say, and without the prices that are in doubt."""
        if any(self._in_questions(passage)):  # "Is it still $65?" "Yes."
            return None
        if contacts := [
            (*one.spans[0], getattr(self.settings, str(one.detail))) for one in self._of_contacts(passage)
        ]:
            passage = replace(passage, text=_edited(passage.text, contacts))
        if not (clashes := list(self._in_text(passage))):
            return passage
        edits: list[tuple[int, int, str]] = []
        heading = passage.heading
        for clash in clashes:
            right = self._settings_wording(clash) if clash.certain else ""
            if not clash.service:
                return self._with_hours(passage, clash, right)
            start, end = clash.spans[0]
            heading = re.sub(rf"(?<!\d){re.escape(clash.stated)}(?!\d)", right, heading)
            if not clash.certain:
                start, end = next(
                    span for span in sentence_spans(passage.text, capitalised=True) if span[1] >= end
                )
            edits.append((start, end, right))
        corrected = replace(passage, text=_edited(passage.text, edits), heading=heading)
        if all(clash.certain for clash in clashes) or stated_prices(corrected):
            return corrected
        is_prose = not passage.questions and not any(one.listed for one in stated_prices(passage))
        return corrected if is_prose and count_words(corrected.text) > 8 else None

    def _with_hours(self, passage: Passage, clash: Clash, week: str) -> Passage | None:
        """The passage with the settings' week in place of its hours, added last so that it is not parsed."""
        text = _edited(passage.text, [(start, end, "\0") for start, end in clash.spans])
        text = pattern(r"(?:[,;]? (?:<and>|<but>) |[,;] )\0").sub(".", text)
        text = pattern(r"(?m)^[-•* ]*\0[.,; ]*$\n?|\0[.,; ]*(?:(?:<and>|<but>|<so>) )?").sub("", text).strip()
        without = replace(passage, text=text)
        has_more = stated_prices(passage) or stated_lengths(passage, self.settings.name)
        rest = self.correct(without) if has_more else without
        if not rest or (
            count_words(rest.text) <= 4 and "\n" not in rest.text and not rest.text.endswith(".")
        ):
            return replace(passage, text=week)
        return replace(rest, text=f"{rest.text}\n\n{week}")

    def _in_questions(self, passage: Passage) -> Iterator[Clash]:
        for question in passage.questions:
            yield from self._of_prices(replace(passage, text=question, questions=()))

    def _in_text(self, passage: Passage) -> Iterator[Clash]:
        if any(self.settings.hours.values()):
            said = stated_hours(passage, self.settings.name)
            if not all(agrees(hours, self.settings) for one in said for hours in one.hours):
                clash = Clash(passage, tuple((one.start, one.end) for one in said), "")
                clash = replace(clash, wording=clash.stated)
                if self._verdicts.get(clash.key) != "different":
                    yield clash
        prices = list(self._of_prices(passage))
        yield from prices
        yield from self._of_lengths(passage, corrected={one.spans[0] for one in prices if one.certain})

    def _of_lengths(self, passage: Passage, corrected: set[tuple[int, int]]) -> Iterator[Clash]:
        """`corrected` is where the passage gives prices that the settings' replace."""
        for stated, service in self._lengths(passage):
            if not contradicts(stated, service):
                continue
            # At another price, or beside other lengths in a list, it is a longer or a shorter offer.
            prices = [one for one in stated_prices(passage) if one.start in range(*stated.statement)]
            right = (_agrees(one, service) or (one.start, one.end) in corrected for one in prices)
            if prices and (service.price is None or not any(right)):
                continue
            if stated.listed and len(self._listed_lengths(passage.file)[service.key]) > 1:
                continue
            wording = f"{stated.name} ({passage.text[stated.start : stated.end]})"
            clash = Clash(passage, ((stated.start, stated.end),), wording, service, is_length=True)
            if self._verdicts.get(clash.key) != "different":
                yield clash

    def _lengths(self, passage: Passage) -> Iterator[tuple[StatedLength, Priced]]:
        if self._items and (self._thorough or self._names_a_service(passage)):
            for stated in stated_lengths(passage, self.settings.name):
                if service := service_of(stated, self._items):
                    yield stated, service

    def _read_lengths(self, file: str) -> defaultdict[str, set[tuple[int, int]]]:
        """For each service, the lengths that a file lists."""
        found = defaultdict(set)
        for passage in self._passages_in(file):
            for stated, service in self._lengths(passage):
                if stated.listed:
                    found[service.key].add((stated.low, stated.high))
        return found

    def _of_contacts(self, passage: Passage) -> Iterator[Clash]:
        """Clashes of address or phone. A passage that also gives the settings' own lists a second one."""
        settings = self.settings
        known: dict[Detail, str] = {"address": settings.address, "phone": settings.phone}
        said = stated_contacts(passage, settings.name, settings.country) if any(known.values()) else []
        for detail, value in known.items():
            ours = [(one, passage.text[one.start : one.end]) for one in said if one.detail == detail]
            if value and not any(is_same(detail, text, value) for _, text in ours):
                for one, text in ours:
                    clash = Clash(passage, ((one.start, one.end),), text, detail=detail)
                    if self._verdicts.get(clash.key) != "different":
                        yield clash

    def _of_prices(self, passage: Passage) -> Iterator[Clash]:
        if not any(service.price is not None for service in self._items):
            return
        for stated in stated_prices(passage) if self._thorough or self._names_a_service(passage) else []:
            clash = self._of_price(passage, stated)
            if clash and (verdict := self._verdicts.get(clash.key)) != "different":
                yield replace(clash, certain=clash.certain or verdict == "same")

    def _of_price(self, passage: Passage, stated: StatedPrice) -> Clash | None:
        matches = self._matches(stated) or self._similar(stated)
        agreeing = (match for match in matches if _agrees(stated, match.service))
        if not matches or not all(self._omits_condition(passage, stated, match) for match in agreeing):
            return None
        match = min(matches, key=lambda one: _ratio(stated.low, one.service.price))
        service = match.service
        certain = match.certain and all(one.service.price == service.price for one in matches)
        certain = certain and not service.variants  # it may be the price of a variant, under another name
        others = [one for one in self._listings(passage.file)[service.key] if one[1] != stated]
        rivals = [one for section, one in others if _is_rival(stated, passage, one, section)]
        if any(_fits_better(one, stated, service) for one in rivals):
            return None
        if not certain and any(_agrees(one, service) for _, one in others if one.listed):
            return None  # the file lists the service itself, so this is something else
        certain = certain and all(one.low == stated.low for one in rivals)
        price = stated.low if stated.low == stated.high and service.is_adjustable else None
        return Clash(passage, ((stated.start, stated.end),), match.wording, service, price, certain)

    def _omits_condition(self, passage: Passage, stated: StatedPrice, match: _Match) -> bool:
        """Whether it gives the price of some days or people as if it were the only one."""
        usual = match.service.usual_price
        if not match.certain or match.service.variants or usual is None:
            return False
        if stated.low != stated.high or stated.low == usual or stated.low not in match.service.prices:
            return False
        said = " ".join([passage.heading, *passage.questions, passage.text])
        starts = pattern(r"(?i)\b(?:<price.from>|<price.starts>)|\d\+").search(said)
        return not (starts or self._staff.search(said) or DAY.search(bare(said)))

    def _names_a_service(self, passage: Passage) -> bool:
        said = concepts(" ".join([passage.heading, *passage.questions, passage.text]))
        return not (said - concept_list("generic")).isdisjoint(self._service_words)

    def _matches(self, stated: StatedPrice) -> list[_Match]:
        """The services that a price may be for, by words alone. One that is certain excludes the rest."""
        found = []
        for service, label, wording, likeness in self._comparisons(stated):
            literal = set(terms(label)) <= set(terms(wording))
            if likeness == "same" and _is_plain(stated, service, literal):
                found.append(_Match(service, wording, certain=True, literal=literal))
            elif likeness == "same" or (likeness == "likely" and _is_near(stated, service)):
                found.append(_Match(service, wording, certain=False))
        best = [match for match in found if match.certain] or found
        best = [match for match in best if match.literal] or best
        varied = {match.service.service_key for match in best if match.service.variant_key and match.certain}
        best = [match for match in best if match.service.variant_key or match.service.key not in varied]
        return list({match.service.key: match for match in reversed(best)}.values())

    def _similar(self, stated: StatedPrice) -> list[_Match]:
        for service, label, wording, likeness in self._comparisons(stated):
            if likeness == "unknown" and _is_near(stated, service) and self._is_similar(wording, label):
                return [_Match(service, wording, certain=False)]
        return []

    def _comparisons(self, stated: StatedPrice) -> Iterator[tuple[Priced, str, str, str]]:
        context = [self._without_names(text) for text in stated.context]
        conditions = _conditions(stated.clause, context)
        for subject in stated.subjects:
            plain = replace(
                subject, name=self._without_names(subject.name), detail=self._without_names(subject.detail)
            )
            wording = _wording(subject.name, subject.detail, context)
            for service in self._items:
                for label in (service.name, *service.aliases):
                    lengths = {minutes_in(label), stated.minutes} - {None}
                    if conditions <= concepts(label) and len(lengths) < 2:
                        yield service, label, wording, compare(plain, context, label)

    def _without_names(self, text: str) -> str:
        """The text without the business's name and its staff's, which are no part of a service's."""
        text = self._staff.sub("", text)
        named = re.search(re.escape(self.settings.name), text, re.IGNORECASE)
        return without_name(text, self.settings.name) if named else text

    def _read_listings(self, file: str) -> defaultdict[str, list[tuple[str, StatedPrice]]]:
        """For each service, the prices that a file certainly gives it, each with its section."""
        found = defaultdict(list)
        for passage in filter(self._names_a_service, self._passages_in(file)):
            for stated in stated_prices(passage):
                for match in self._matches(stated):
                    if match.certain or _agrees(stated, match.service):
                        found[match.service.key].append((_section(passage), stated))
        return found


def _conditions(clause: str, context: Sequence[str]) -> frozenset[str]:
    """The words that make an amount a fee or a special price. "Prices and deposits" as a heading does not."""
    listed = concept_list("conditions")
    labels = [
        text for text in context if concepts(text) <= listed and not pattern(" (?:<and>|&) ").search(text)
    ]
    return concepts(" ".join([clause, *labels])) & listed


def _wording(name: str, detail: str, context: Sequence[str]) -> str:
    """The name, with whatever beside it tells it apart from others of that name."""
    told = concepts(name)
    for text in (detail, *context):
        kinds_only = told <= all_kinds() | concept_list("generic")
        if (adds := concepts(text) - told - concept_list("generic")) and (kinds_only or adds & all_kinds()):
            name, told = f"{name} ({text.strip(' ():.,–—-')})", told | adds
    return name


def _section(passage: Passage) -> str:
    return passage.heading.rpartition(" > ")[0]


def _is_rival(stated: StatedPrice, passage: Passage, other: StatedPrice, section: str) -> bool:
    """Whether both prices are in one list, which may price a service by length or by stylist."""
    return stated.listed and other.listed and not passage.questions and section == _section(passage)


def _fits_better(other: StatedPrice, stated: StatedPrice, service: Priced) -> bool:
    return _agrees(other, service) or other.minutes == service.minutes != (stated.minutes or service.minutes)


def _agrees(stated: StatedPrice, service: Priced) -> bool:
    """Whether the price fits one of the service's. One with no price in the settings fits any."""
    return any(price is None or stated.low <= price <= stated.high for price in service.prices)


def _is_plain(stated: StatedPrice, service: Priced, literal: bool) -> bool:
    same_length = _ratio(stated.minutes or service.minutes, service.minutes) < OTHER_LENGTH
    ratio = _ratio(stated.low, service.price)
    return same_length and (ratio < NEAR_PRICE or (literal and (stated.listed or ratio < FAR_PRICE)))


def _is_near(stated: StatedPrice, service: Priced) -> bool:
    return _ratio(stated.low, service.price) <= NEAR_PRICE


def _ratio(one: Decimal | int, other: Decimal | int | None) -> float:
    low, high = sorted([float(one), float(one if other is None else other)])
    return high / low if low else float("inf") if high else 1


def _edited(text: str, edits: list[tuple[int, int, str]]) -> str:
    """The text with these spans replaced. An edit inside an earlier or longer one is dropped."""
    kept, done = "", 0
    for start, end, words in sorted(edits, key=lambda edit: (edit[0], -edit[1])):
        if start >= done:
            kept, done = kept + text[done:start] + words, end
    return re.sub(r"(?m)^ +| +$|(?<= ) ", "", re.sub(r"\n{3,}", "\n\n", kept + text[done:])).strip()
