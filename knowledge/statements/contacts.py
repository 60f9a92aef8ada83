"""The street addresses and phone numbers that a passage gives as the business's own."""

import re
from dataclasses import dataclass
from typing import Literal

from phonenumbers import MatchType, PhoneNumberMatcher, is_number_match

from knowledge.lines import sentence_spans
from knowledge.passages import Passage
from knowledge.words import words

Detail = Literal["address", "phone"]

_STREET = re.compile(
    r"\b\d{1,5}[A-Za-z]?,? (?:[A-Z\d][\w'’.-]* ){1,4}(?i:street|st|road|rd|avenue|ave|lane|ln|drive|dr|way"
    r"|boulevard|blvd|place|square|court|terrace|highway|parade|crescent)\b"
    r"|\b(?:Rua|Avenida|Av\.|Alameda|Travessa|Praça|Estrada|Calle|Carrera|Paseo|Plaza)"
    r"(?: [^\W\d][\w'’.-]*){1,5},? (?:n[º°.o]* ?|#)?\d{1,5}\b"
)
_PLACE = re.compile(r"(?:,? (?:[A-ZÀ-Ý][\w'’-]*|\d{4,5}(?:-\d+)?\b))*")
"""The town and the postcode after a street."""
_OURSELVES = frozenset({"we", "us", "our", "nos", "estamos", "ficamos", "nosso", "nuestra", "encuentranos"})
_PLAIN = _OURSELVES | frozenset(
    words(
        """a an the and or at on in to is are re s ll you your can do i how what where just please simply
        find visit come see located based location address directions get here there about contact details
        call ring phone telephone tel number reach give touch
        o e ou na no em de da do para pelo qual onde como voces fica ficam nossa endereco localizacao chegar
        contato fale conosco ligue telefone numero
        y el la en al es su cual donde estan nuestro ubicados ubicacion direccion llegar contacto llame
        llamenos llamanos telefono"""
    )
)
"""Any other word may make it someone else's, or a special one: a car park, a branch, an emergency line."""


@dataclass(frozen=True)
class StatedContact:
    detail: Detail
    start: int
    end: int


def stated_contacts(passage: Passage, business: str, country: str) -> list[StatedContact]:
    """Only those that nothing in their sentence, or in the heading, sets apart from the main one."""
    text, plain = passage.text, _PLAIN | set(words(business))
    titles = " ".join([passage.heading.rpartition(" > ")[2], *passage.questions[:1]])
    if not plain.issuperset(words(titles)):
        return []
    found = [StatedContact("phone", one.start, one.end) for one in PhoneNumberMatcher(text, country or None)]
    for street in _STREET.finditer(text):
        place = _PLACE.match(text, street.end())
        found.append(StatedContact("address", street.start(), place.end() if place else street.end()))
    rest = text
    for one in found:
        rest = rest[: one.start] + "_" * (one.end - one.start) + rest[one.end :]
    sentences, own = sentence_spans(rest), []
    for one in found:
        start, end = next(span for span in sentences if span[1] >= one.end)
        sentence, before = words(rest[start:end].replace("_", " ")), words(rest[:start].replace("_", " "))
        stands_alone = one.detail == "address" and not _OURSELVES.isdisjoint(sentence)
        if plain.issuperset(sentence) and (stands_alone or plain.issuperset(before)):
            own.append(one)
    return own


def is_same(detail: Detail, stated: str, known: str) -> bool:
    """An address is the same if it has the same house number and street name, however it is abbreviated."""
    if detail == "phone":
        numbers = re.findall(r"\+?\(?\d[\d ().-]{5,}\d", known)
        return any(is_number_match(stated, one) >= MatchType.SHORT_NSN_MATCH for one in numbers)
    street = _STREET.match(stated)
    parts = words(street[0]) if street else []
    number, name = (parts[0], parts[-2]) if stated[0].isdigit() else (parts[-1], max(parts[1:], key=len))
    return {number, name} <= set(words(known))
