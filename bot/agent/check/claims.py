"""What only code may say, after the fact: "booked", "cancelled", "passing you to a person"."""

import re
from collections.abc import Hashable, Iterator

from bot.agent.check.claim_phrases import About, claims_in
from bot.agent.check.days import days_of_times, find_days
from bot.agent.check.passage import Part, Passage
from bot.agent.check.problem import Case, Problem
from bot.agent.check.vocabulary import HOURS_WORDS
from bot.language.intents import Intent, read_intents
from business.text import fold, words
from tools.host import ANSWERED, DONE

STAFF_ASKED = "Staff have already been asked to look at this chat, and will reply here."
"""With this in the evidence, the reply may say so."""
LAST_CHANGE = "Earlier, the customer confirmed a card, and this was "
"""It goes on "booked", "moved" or "cancelled", and then the appointment."""

_NOBODY_TOLD = "Only hand_off brings in a person, and the system then says so. Call it, or only offer to."
REASONS: dict[About, str] = {
    "change": "Only the system may say that something was booked, moved or cancelled. Call the tool "
    "that makes the change, ask whether they want it, or say which appointments the context lists.",
    "state": "The context lists no such appointment. To book it, call the tool. To describe one that is "
    "listed, give its day and time.",
    "handoff": _NOBODY_TOLD,
    "call": _NOBODY_TOLD,
    "deed": "No tool did this, and you can do nothing after this reply. Call the tool now, or hand_off if it "
    "needs a person.",
}

_FREE_TIMES = re.compile(r"^(?:now|earlier)\b|\b(?:free|available|open|closed|livres?|libres?|disponi\w+)\b")
_OFFERING = re.compile(
    rf"\b(?!fechado[,!.])(?:{HOURS_WORDS}|free|availab\w+|can(?!'t)|could|would|have|has|there|earliest|latest|soonest|nearest|"
    r"next|last|only|or|options?|times|slots|openings?|room|confirm|not|nothing|isn't|if|"
    r"livres?|libres?|disponi\w+|tem|tenho|temos|tengo|tenemos|tiene|hay|ha|posso|pode\w*|pued\w+|consigo|"
    r"vagas?|huecos?|quedan|primeir[oa]|primer[oa]?|proxim[oa]|ultim[oa]|ou|opc\w+|horarios|confirm[ae]r?|nao)\b"
)
_CLOSING_QUESTION = re.compile(
    r"\b(?:(?:anything|something) else|mais alg\w+|algo mais|algo mas|otra cosa)\b"
)
_APPOINTMENT = re.compile(
    r"\b(?:appointment|book(?:ed|ing)|slot|see you|consulta|agend\w+|(?:re|des)?marc\w+|horario|cita|turno)\b"
)
_STANDS = re.compile(
    r"n't\b|\b(?:cannot|still|stays?|kept|keep|continua|segue|mant\w+|sigue|no se|solo|so a)\b"
)
_CHANGES = {Intent.CANCEL, Intent.RESCHEDULE}
_VERBS = {
    "cancelled": "cancel|desmarc|anul",
    "moved": "mov|chang|resched|remarc|reagend|alter|cambi|reprogram",
}
_WAITLIST = re.compile(r"\b(?:wait(?:ing)?[ -]?list|(?:lista|fila) de espera)\b")
_OWN_DEED = re.compile(r"\b(?:i|we|he|hemos|let me|vou|voy)\b|(?:ei|é|í)\b")
_BY_PHONE = re.compile(r"\b(?:call|ring|phone|lig\w+|telefon\w+|llam\w+)\b")
_SOON = re.compile(r"\b(?:shortly|soon|right away|moment\w*|breve|logo|pronto|enseguida|instantes)\b")
_WE_GET_IN_TOUCH = re.compile(
    r"\b(?:(?:we(?:'ll)?|will) (?:always |usually )?(?:call|phone|ring|contact|text|message|email|"
    r"let you know)|"
    r"ligamos|avisamos|entra\w* em contato|llamamos|llamaremos)\b"
)


def claim_problems(case: Case) -> Iterator[Problem]:
    reply = case.reply
    # A name like Will is also a word, which must keep its meaning.
    names = {word for person in case.settings.staff for word in person.name.lower().split()} - {"will"}
    staff = {name: "someone" if reply.language == "en" else "colega" for name in names if name.isalpha()}
    written = {
        one: reply.plain.quote(one.start, min(one.end + 1, len(reply.text))) for one in reply.sentences
    }
    asks = any(
        reply.text[one.end :].lstrip("!").startswith("?") and not _CLOSING_QUESTION.search(reply.words(one))
        for one in reply.sentences
    )
    # Whatever its words, a reply that neither asks, offers nor refuses leaves the matter looking settled.
    is_final = not asks and not _OFFERING.search(reply.prose)
    one_time = len([each for each in reply.mentions if each.kind == "time"]) == 1
    settled = _free_times(case) if is_final and one_time else set()
    for sentence, text in written.items():
        claims = list(claims_in(text, staff, asks=asks))
        if settled & _times(reply, sentence):
            claims.append(("state", ""))
        for about, phrase in claims:
            if not _is_true(case, sentence, about, phrase):
                quote = reply.quote(sentence)
                yield Problem("claim", quote, f'Do not say "{quote}". {REASONS[about]}')
    if is_final and reply.sentences and _leaves_a_change_undone(case):
        quote = reply.quote(reply.sentences[0])
        reason = (
            f'After "{quote}" the customer would think it done, and it is not. Call the tool, or say why not.'
        )
        yield Problem("claim", quote, reason)


def _leaves_a_change_undone(case: Case) -> bool:
    asked = _has_an_appointment(case) and read_intents(case.question.plain.original) & _CHANGES
    return bool(asked and not _lines(case, DONE) and not _STANDS.search(case.reply.prose))


def _is_true(case: Case, sentence: Part, about: About, phrase: str) -> bool:
    text = case.reply.words(sentence)
    if about == "state" and _describes_an_appointment(case, sentence):
        return True
    if about == "change" and _recalls_the_last_change(case, sentence, phrase):
        return True
    if about in ("call", "handoff", "deed") and _staff_were_asked(case, text, about):
        return True
    if about == "call":
        return _is_policy(case, text)
    if _WAITLIST.search(text):
        return "waitlist" in _lines(case, DONE) and not re.search("book|agend|marc|reserv", phrase)
    if _is_about_the_diary(case, sentence):
        return False
    if _lines(case, DONE):
        return about != "handoff" or not re.search(r"\b(?:transf|connect|conect|deriv|you (?:on|to))", phrase)
    # "Your order has been cancelled" only reports what the business's own system answered.
    return bool(_lines(case, ANSWERED)) and about != "handoff" and not _OWN_DEED.search(phrase)


def _recalls_the_last_change(case: Case, sentence: Part, phrase: str) -> bool:
    """As in "did that go through?", "yes, it's cancelled". Not where the customer wants another change."""
    question = case.question
    wants_more = read_intents(question.plain.original) & _CHANGES or find_days(question, case.today)
    if wants_more or question.mentions or _OWN_DEED.search(phrase):
        return False
    said = next((name for name, verbs in _VERBS.items() if re.search(verbs, phrase)), "booked")
    if not _lines(case, LAST_CHANGE + said):
        return False
    return not _has_an_appointment(case) if said == "cancelled" else _describes_an_appointment(case, sentence)


def _has_an_appointment(case: Case) -> bool:
    return any(each.text.startswith("appointment id") for each in case.evidence)


def _is_policy(case: Case, text: str) -> bool:
    """Whether the business itself says so, as in "we will call you the day before"."""
    said = {word for word in words(text) if len(word) > 3} - {"will", "your"}
    policies = (each.words(sentence) for each in case.evidence for sentence in each.sentences)
    return not _SOON.search(text) and any(
        _WE_GET_IN_TOUCH.search(policy) and said & set(words(policy)) for policy in policies
    )


def _lines(case: Case, kind: str) -> str:
    return "\n".join(each.text for each in case.evidence if each.plain.original.startswith(kind))


def _staff_were_asked(case: Case, text: str, about: About) -> bool:
    is_told = about != "deed" or re.search(r"\b(?:team|staff|equip[eao])\b", text)
    return bool(is_told and _lines(case, STAFF_ASKED) and not _BY_PHONE.search(text))


def _is_about_the_diary(case: Case, sentence: Part) -> bool:
    text = case.reply.words(sentence)
    names = (" ".join(words(service.name)) for service in case.settings.services)
    plain = " ".join(words(text))
    return bool(
        _APPOINTMENT.search(text)
        or any(name in plain for name in names)
        or _times(case.reply, sentence) & _free_times(case)
    )


def _times(passage: Passage, part: Part) -> set[Hashable]:
    return {
        value for each in passage.mentions_in(part) if each.kind == "time" for value in each.values("time")
    }


def _free_times(case: Case) -> set[Hashable]:
    lists = [
        each for each in case.evidence if _is_a_list_of_times(each) or each.text.startswith("a card is open")
    ]
    return {value for one in lists for each in one.mentions if not each.edge for value in each.values("time")}


def _describes_an_appointment(case: Case, sentence: Part) -> bool:
    """Whether the reply gives a day and a time that the evidence holds as an appointment, not as free."""
    said_days = [day for each in find_days(case.reply, case.today) for day in each.days]
    said_times = _times(case.reply, sentence) or _times(case.reply, Part(0, len(case.reply.text)))
    for passage in case.evidence:
        if _is_an_appointment(passage, case):
            for time, groups in days_of_times(passage, case.today).items():
                days = [day for group in groups for each in group for day in each.days if day.on]
                if time.values("time") & said_times and any(
                    day.fits(said) for day in days for said in said_days
                ):
                    return True
    return False


def _is_a_list_of_times(passage: Passage) -> bool:
    """As a tool gives them: "Tuesday 2027-03-02: 09:00, 09:15"."""
    first, second = [*passage.mentions, None, None][:2]
    return bool(first and second and second.kind == "time" and passage.text[first.end : second.start] == ": ")


def _is_an_appointment(passage: Passage, case: Case) -> bool:
    names = [fold(service.name) for service in case.settings.services] + ["appointment", "booking", "booked"]
    times = [each for each in passage.mentions if each.kind == "time"]
    return (
        0 < len(times) <= 2
        and not _is_a_list_of_times(passage)
        and any(name in passage.text for name in names)
        and not _FREE_TIMES.search(passage.text)
    )
