"""A real price or duration must belong to the thing that the reply gives it for. "Free" is a price too."""

import re
from collections.abc import Hashable, Iterator
from dataclasses import dataclass

from bot.agent.check.echoes import is_an_echo
from bot.agent.check.mentions import Mention
from bot.agent.check.passage import Part, Passage
from bot.agent.check.problem import Case, Problem
from bot.agent.check.sums import worked_out
from business.settings.schema import Service, Settings
from business.text import words

STEM = 5  # letters; enough to join "cancel", "cancelamento" and "cancelación"
LONGEST_LABEL = 4  # words; past this, it is prose rather than an item in a price list
NEAR = 200  # characters

# Words that say nothing about what a figure is for.
_FILLER = """
a about actually all also altogether always an and any appointment appointments approximately are around as
at be been both but by can come comes cost costs could currently d do does dr duration each extra fee fees
for from get go great have hello here hi how i if in is it its just last lasts ll long m many me much my
need normally of offer on one only or our per please price priced prices pricing question re regular roughly
run runs s service services session so standard start starting starts sure t take takes thanks that the
their there they this time to total typically us usually ve visit was we what whats which will with would
yes you your charge charged charges pay free minutes min ao aos aproximadamente as atualmente cada cerca
claro cobramos com custa custam custo da das de demora do dos dura duracao duram e ela ele em essa esse esta
fica ficam leva levam mais meu minha na nas no nos nossa nosso o oi ola os ou para partir por pra preco
precos qual quanto que r sai sao se sem servico sessao seu sim so sua taxa tem tempo um uma valor voce voces
apenas al con costo cual cuanto cuesta cuestan del desde duracion duran el en es hola la las le lo los mi
nuestra nuestro precio precios sale servicio sesion si sin solo son su tarda tarifa tiene toma tu un una
unos usted vale y gratis gratuito gratuita gratuitos gratuitas complimentary graca cargo not nao answered done
now agora ahora
"""
FILLER = frozenset(_FILLER.split())

_NO_CHARGE = re.compile(
    r"\b(?:free of charge|for free|complimentary|on the house|"
    r"(?:no|without)(?: an?| any)?(?: extra| additional| \w+ation)? "
    r"(?:charge|cost|fee)s?|costs? nothing|(?:n't|not|never) (?:be )?(?:charged?|cost|pay)|waived|"
    r"gratis|gratuit\w+|de graca|cortesia|por conta da casa|invita la casa|"
    r"(?:sem|sin)(?: nenhum| ningun| qualquer)? (?:custo|costo|coste|cargo|cobranca|taxa|multa)s?|"
    r"(?:nao|no) (?:cobramos|se cobra|e cobrad[oa]|paga|"
    r"(?:tem|ha|tiene|hay) (?:custo|costo|coste|cargo|taxa))|"
    r"(?<![-\w])(?<!feel )(?<!toll )(?P<bare>free)(?! "
    r"(?:to|from|of|times?|slots?|spots?|openings?|appointments?|days?|up)\b))\b"
)
_CANCELLING = re.compile(r"cancel|resched|remarc|desmarc|reprogram|notice|anteced|antelac|anticip")
_INCLUDED = re.compile(r"\b(?:includ|inclu[isy])\w+")
_ABOUT_A_DIARY = re.compile(
    r"\b(?:you|you're|she|he|she's|he's|i|who|nothing|anything|something|times?|slots?|spots?|next|still|"
    r"mornings?|afternoons?|\w+day|tomorrow|dentists?|doctor|dr)\b"
)


@dataclass(frozen=True)
class _Fact:
    values: frozenset[Hashable]
    label: frozenset[str]
    """The words next to the figure."""
    topic: frozenset[str]
    """Those, and the words of its sentence and heading."""
    passage: Passage
    where: Part

    @property
    def is_item(self) -> bool:
        return 0 < len(self.label) <= LONGEST_LABEL


class _Stems:
    """The telling words of a text. All the names of one service become one word."""

    def __init__(self, settings: Settings) -> None:
        self._seen: dict[str, frozenset[str]] = {}
        self._ignored = FILLER | {word for person in settings.people for word in words(person.name)}
        self._names = [
            (name, self._plain(service.name))
            for service in settings.services
            for alias in service.aliases
            if (name := self._plain(alias))
        ]
        self.services = [name for service in settings.services if (name := self._plain(service.name))]

    def __call__(self, text: str) -> frozenset[str]:
        if text not in self._seen:
            self._seen[text] = self._with_services(text)
        return self._seen[text]

    def _with_services(self, text: str) -> frozenset[str]:
        stems = self._plain(text)
        named = [(alias, name) for alias, name in self._names if alias <= stems]
        longest = [(alias, name) for alias, name in named if not any(alias < other for other, _ in named)]
        return stems.difference(*(alias for alias, _ in longest)).union(*(name for _, name in longest))

    def _plain(self, text: str) -> frozenset[str]:
        return frozenset(word.removesuffix("s")[:STEM] for word in words(text) if word not in self._ignored)


def subject_problems(case: Case) -> Iterator[Problem]:
    stems, reply, results = _Stems(case.settings), case.reply, worked_out(case)
    for kind in ("money", "duration"):
        said = [
            (each, each.values(kind)) for each in reply.mentions if each.kind == kind and each.figure != 0
        ]
        if kind == "money":
            said += [(each, {0}) for each in _free(reply, case.settings, generous=False)]
        if not said:
            continue
        facts = [fact for passage in case.evidence for fact in _facts(passage, kind, stems, case.settings)]
        facts = list({(fact.values, fact.label, fact.topic): fact for fact in facts}.values())
        subjects = frozenset[str]().union(*(fact.label for fact in facts), *stems.services)
        labels = _labels(reply, [mention for mention, _ in said], stems)
        distinct = {
            (frozenset(values), labels[each], _about(case, each, labels[each], subjects, stems)): each
            for each, values in said
            if each not in results
        }
        for (values, _, about), mention in distinct.items():
            own = [fact for fact in facts if fact.values & values]
            quote = reply.quote(mention)
            if values == {0} and not _is_free(case, mention, own, about, stems):
                reason = f'No source says that this is free ("{quote}"). Give its price from a source.'
                yield Problem("price", quote, reason)
            elif not own or is_an_echo(case, mention):
                continue
            elif kind == "money" and (service := _outdated_for(case, mention, own, about, stems)):
                reason = f'"{quote}" is not the price that the facts give for {service.name}, and they win.'
                yield Problem("outdated", quote, reason)
            elif _is_anothers(case, about, own, facts, stems):
                source = own[0].passage.quote(own[0].where)
                reason = (
                    f'"{quote}" belongs to something else: "{source}". Give the figure for what you name.'
                )
                yield Problem("wrong_service", quote, reason)


def _free(passage: Passage, settings: Settings, *, generous: bool) -> list[Mention]:
    found = [each for each in passage.mentions if each.kind == "money" and each.figure == 0]
    staff = {word for person in settings.staff for word in words(person.name)}
    for match in _NO_CHARGE.finditer(passage.prose):
        clause = passage.clause_at(match.start())
        before = passage.prose[max(clause.start, match.start() - NEAR) : match.start()]
        after = passage.prose[match.end() : match.end() + 30]
        if re.search(
            r"(?:n't|\bnot|\bnao|\bno es|\bno son|\bwhether|\bif|\bse|\bsi)\b(?: \S+){0,4} $", before
        ):
            continue
        if match["bare"] and not re.match(
            r" (?:wi-?fi|parking|consult|deliver|cancel|estimate|quote)", after
        ):
            near = Part(max(clause.start, match.start() - NEAR), min(clause.end, match.end() + NEAR))
            has_time = any(each.kind in ("time", "date") for each in passage.mentions_in(near))
            subject = _ABOUT_A_DIARY.search(before) and re.search(
                r"\b(?:is|are|be|'re|'s|have|nothing|anything)\b", before[-25:]
            )
            is_priced = re.search(r"\b(?:cancel|reschedul|park|get|includ|offer|give)", before)
            if (has_time and not is_priced) or (
                not generous and not is_priced and (subject or staff & set(words(before)))
            ):
                continue
        found.append(Mention(*match.span(), "money", frozenset({("money", 0)})))
    if generous:
        found += [
            Mention(*each.span(), "money", frozenset({("money", 0)}))
            for each in _INCLUDED.finditer(passage.prose)
        ]
    return found


def _labels(passage: Passage, mentions: list[Mention], stems: _Stems) -> dict[Mention, frozenset[str]]:
    """The words of each figure's clause, and of the clauses before it that have no such figure."""
    clauses = {mention: passage.clause_at(mention.start) for mention in mentions}
    with_figure = set(clauses.values())
    labels = {}
    for sentence in {passage.sentence_at(mention.start) for mention in mentions}:
        waiting = last = frozenset[str]()
        for clause in passage.clauses(sentence):
            waiting |= stems(passage.words(clause))
            if clause in with_figure:
                labels[clause] = last = waiting or last
                waiting = frozenset()
    return {mention: labels.get(clause, frozenset()) for mention, clause in clauses.items()}


def _facts(passage: Passage, kind: str, stems: _Stems, settings: Settings) -> Iterator[_Fact]:
    kinds = (
        {kind, "number"}
        if kind == "money" and re.search(r"(?:price|preco|precio|valor)", passage.prose)
        else {kind}
    )
    mentions = [each for each in passage.mentions if each.kind in kinds]
    mentions += _free(passage, settings, generous=True) if kind == "money" else []
    heading = stems(passage.prose.partition("\n")[0]) if "\n" in passage.prose else frozenset()
    labels = _labels(passage, mentions, stems)
    topics: dict[Part, frozenset[str]] = {}
    for mention, label in labels.items():
        sentence = passage.sentence_at(mention.start)
        if not label:  # "It costs $90": the subject came earlier
            label = stems(passage.prose[max(0, mention.start - NEAR) : sentence.end][: 2 * NEAR])
        if sentence not in topics:
            topics[sentence] = stems(passage.words(sentence))
        is_only = (
            len({each.readings for each in mentions[:20] if passage.sentence_at(each.start) == sentence}) == 1
        )
        topic = label | heading | (topics[sentence] if is_only else frozenset())
        yield _Fact(frozenset(mention.values(kind) or {mention.figure}), label, topic, passage, sentence)


def _about(
    case: Case, mention: Mention, label: frozenset[str], subjects: frozenset[str], stems: _Stems
) -> frozenset[str]:
    """The figure's own words. If it has none, those of the nearest text that names something."""
    reply = case.reply
    sentence = reply.sentence_at(mention.start)
    if label & subjects:
        return label
    earlier = [each for each in reply.sentences if each.start < sentence.start][-2:]
    for text in (
        reply.words(sentence),
        *(reply.words(each) for each in reversed(earlier)),
        case.question.prose,
    ):
        if (found := stems(text)) & subjects:
            return label | (found & subjects if label else found)
    return label or stems(case.question.prose)


def _outdated_for(
    case: Case, mention: Mention, own: list[_Fact], about: frozenset[str], stems: _Stems
) -> Service | None:
    """The service, where a document gives this plainly as its price and the settings give another."""
    said = stems(case.reply.prose) | stems(case.question.prose)
    for service in case.settings.services:
        name, price, figure = stems(service.name), service.price, mention.figure or 0
        if price is None or figure == price or (service.price_from and figure > price) or about != name:
            continue
        # With any other word of its source, like "children" or "members", it is another price.
        if any(fact.label == name for fact in own) and all(fact.topic & said <= name for fact in own):
            return service
    return None


def _is_anothers(
    case: Case, about: frozenset[str], own: list[_Fact], facts: list[_Fact], stems: _Stems
) -> bool:
    everything = about | stems(case.question.prose)
    rivals = [(fact.label, fact.topic) for fact in facts if not fact.values & own[0].values]
    rivals += [(name, name) for name in stems.services if not any(name <= fact.topic for fact in own)]
    for label, topic in rivals:
        matched = about & topic
        if not about & label:
            continue
        if all(_loses(fact, about, matched, label, everything, stems) for fact in own):
            return True
    # Something with no price of its own: "implants are $90", where only a cleaning is.
    headings = (stems(each.prose.partition("\n")[0]) for each in case.evidence if "\n" in each.prose)
    unnamed = all(fact.is_item and not fact.topic & (everything | stems(case.reply.prose)) for fact in own)
    return unnamed and bool(about) and any(about <= heading for heading in headings)


def _loses(
    fact: _Fact,
    about: frozenset[str],
    matched: frozenset[str],
    rival: frozenset[str],
    everything: frozenset[str],
    stems: _Stems,
) -> bool:
    """Whether the reply's words fit the rival, which has another figure, clearly better than this fact."""
    mine = about & fact.topic
    if fact.label and fact.label <= about and not rival <= about:
        return False
    if mine == matched:  # "cleaning" fits both "Cleaning" and "Deep cleaning"
        return everything == rival and fact.is_item and rival < fact.label
    is_service = fact.label in stems.services
    # Prose can be put in other words or another language, so it loses only to a plain "X costs Y".
    is_named = len(matched) > 1 or len(rival) <= LONGEST_LABEL  # and not by one stray word of its prose
    return mine < matched and ((is_service and is_named) or about <= matched)


def _is_free(case: Case, mention: Mention, own: list[_Fact], about: frozenset[str], stems: _Stems) -> bool:
    reply = case.reply
    sentence = reply.sentence_at(mention.start)
    words_around = about | stems(reply.words(sentence))
    for fact in own:
        is_explicit = not _INCLUDED.search(fact.passage.words(fact.where)) or _NO_CHARGE.search(
            fact.passage.words(fact.where)
        )
        if fact.topic & (words_around | stems(case.question.prose)) or not words_around:
            return True
        if is_explicit and fact.passage.language != reply.language:
            return True
    # "Free with 24 hours' notice" follows from a fee for less notice.
    notice = {value for each in reply.mentions for value in each.values("duration")}
    return bool(_CANCELLING.search(f"{reply.prose} {case.question.prose}")) and any(
        notice & each.values("duration")
        for passage in case.evidence
        if _CANCELLING.search(passage.prose)
        for each in passage.mentions
    )
