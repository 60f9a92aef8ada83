"""The customer's own figures, where a reply repeats one without vouching for it."""

import re

from bot.agent.check.mentions import Mention
from bot.agent.check.passage import Passage
from bot.agent.check.problem import Case
from bot.agent.check.vocabulary import HOURS_WORDS, OFFER_WORDS

_NOT_ON_OFFER = re.compile(
    r"^[^\0]{0,40}\b(?:(?:isn't|is not|aren't|not|no longer) (?:available|free|open|possible|an option)|"
    r"unavailable|"
    r"taken|booked|full|closed|won't work|(?:nao|no) "
    r"(?:esta|temos|tenho|ha|hay|tengo|tenemos|abrimos|e possivel)|"
    r"indisponivel|ocupad[oa]s?|fechad[oa]s?|cerrad[oa]s?)\b"
)
_DO_NOT_HAVE = re.compile(
    r"(?:\bnot|n't|\bnao|\bno es|\bno son|\bem vez de|\ben lugar de|\brather than|\binstead of) "
    r"(?:e |sao )?$|"
    r"(?:n't (?:have|see|find|offer|do|open|confirm|accept|match)|"
    r"\b(?:no|nothing) (?:\w+ ){0,2}(?:at|on|for)|\bnot open|"
    r"\bclosed|\bfechad[oa]s|\bcerrad[oa]s|\b(?:nao|no) "
    r"(?:temos|tenho|ha|hay|tengo|tenemos|abrimos|encontr\w+|encuentro|"
    r"ofere\w+|ofrec\w+|veo|vejo|consigo confirmar|puedo confirmar))"
    r"\b(?!.*\b(?:until|than|before|after|ate|hasta|antes))"
)
_VOUCHING = re.compile(rf"\b(?:{OFFER_WORDS}|{HOURS_WORDS}|works?|fine|ok|tem|hay)\b")
_YEARS = re.compile(r"years?|yrs?|anos?")
_SOMEBODY = re.compile(
    r"\b(?:i'?m|he|she|he's|she's|son|daughter|kids?|child|boy|girl|old|tenho|tengo|filh[oa]|hij[oa]|ele|ela|"
    r"nin[oa]|menin[oa]|crianca)\b"
)
_LATE_OR_AGO = re.compile(r"\0 (?:late|ago|atras\w*|de (?:atraso|retraso)|tarde)\b|\b(?:atrasar|hace|faz) \0")
_LENGTH_OF_COVER = re.compile(r"warrant|guarant|garant|lasts?\b|dura")


def is_an_echo(case: Case, mention: Mention) -> bool:
    sources = [
        (passage, theirs)
        for passage in (case.question, *case.earlier)
        for theirs in passage.mentions
        if mention.readings & theirs.readings or _is_an_age(mention, theirs)
    ]
    if not sources:
        return False
    if _is_turned_down(case.reply, mention):
        return True
    if mention.kind in ("time", "date"):
        return _is_asked_about(case.reply, mention)
    return any(_is_their_own_detail(case.reply, mention, *source) for source in sources)


def _is_an_age(mention: Mention, theirs: Mention) -> bool:
    """As "a 9-year-old" is of "my daughter is 9"."""
    return (
        bool(_YEARS.fullmatch(mention.unit)) and theirs.kind == "number" and theirs.figure == mention.figure
    )


def _is_turned_down(reply: Passage, mention: Mention) -> bool:
    """As in "4pm is taken"."""
    clause = reply.clause_at(mention.start)
    before = reply.prose[max(clause.start, mention.start - 80) : mention.start]
    after = reply.prose[mention.end : min(clause.end, mention.end + 80)]
    is_when = mention.kind in ("time", "date")
    return bool(_DO_NOT_HAVE.search(before) or (is_when and _NOT_ON_OFFER.search(after.replace("\0", ""))))


def _is_asked_about(reply: Passage, mention: Mention) -> bool:
    """As in "For Saturday at 10, which service is it?"."""
    sentence = reply.sentence_at(mention.start)
    is_question = reply.text[sentence.end : sentence.end + 1] == "?"
    return is_question and not _VOUCHING.search(reply.words(sentence))


def _is_their_own_detail(reply: Passage, mention: Mention, passage: Passage, theirs: Mention) -> bool:
    """An age, a delay, an address or a count. Never a price, and never how long something takes."""
    if mention.kind == "duration":
        if _LATE_OR_AGO.search(reply.words(reply.clause_at(mention.start))):
            return True
        is_age = _YEARS.fullmatch(mention.unit) and _SOMEBODY.search(passage.prose)
        return bool(is_age and not _LENGTH_OF_COVER.search(f"{passage.prose} {reply.prose}"))
    if mention.kind != "number" or theirs.kind != "number":
        return False
    is_a_count = (mention.figure or 0) <= 12 and re.search(
        r"\b(?:for|para|pr[ao]s?|por) (?:the |os |as |los |las )?$",
        reply.text[max(0, mention.start - 12) : mention.start],
    )
    return bool(is_a_count) or _next_word(reply, mention) == _next_word(passage, theirs) != ""


def _next_word(passage: Passage, mention: Mention) -> str:
    found = re.match(r"[ -]?(?!or\b|and\b|ou\b)([a-z]{2,4})", passage.text[mention.end : mention.end + 6])
    return found[1] if found else ""
