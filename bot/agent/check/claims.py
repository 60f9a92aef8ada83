"""What only code may say, after the fact: "booked", "cancelled", "passing you to a person"."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

from bot.agent.check.days import days_of_times, find_days
from bot.agent.check.passage import Passage
from bot.agent.check.problem import Case, Problem
from business.text import fold

_EN_ADVERB = (
    r"(?:(?:just|now|already|also|successfully|all|officially|gone ahead and|went ahead and|go ahead and) )*"
)
_EN_DONE = (
    r"(?:booked|rebooked|scheduled|rescheduled|reserved|confirmed|moved|changed|switched|cancell?ed|updated)"
)
_EN_THING = r"(?:appointment|booking|reservation|visit|session|cancellation)"
_EN_SUBJECT = (
    rf"(?:your(?: [\w:'.-]+){{1,9}}?|the(?: [\w:-]+){{0,2}} {_EN_THING}(?: [\w:,]+){{0,7}}?|it|that|this|"
    r"everything)"
)
_EN_PERSON = (
    r"(?:someone|somebody|a (?:real )?(?:person|human|colleague)|(?:a|one|the|our|my) (?:\w+ ){0,3}?"
    r"(?:team|staff|colleagues?|receptionists?|reception|manager|agents?|dentists?|doctor|desk|member|"
    r"technician|stylist|owner))"
)
_EN_WILL = r"(?:(?:i|we)(?:'ll| will|'m going to| am going to)|let me)"
_NOUN = (
    r"(?:consulta|agendamento|hor[áa]rio|reserva|marca[çc][ãa]o|cancelamento|cita|turno|hora|"
    r"cancelaci[óo]n|visita|sess[ãa]o|sesi[óo]n)"
)
_SUBJECT = (
    rf"(?:(?:sua|seu|tua|teu|su|tu)(?: [\w:,/.-]+){{1,10}}?|(?:a|o|la|el) {_NOUN}(?: [\w:,/]+){{0,8}}?|"
    r"tudo|todo|voc[êe])"
)
_DONE = (
    r"(?:(?:re)?agendad|(?:re|des)?marcad|reservad|confirmad|cancelad|alterad|transferid|"
    r"(?:re)?programad|cambiad|movid|anulad|apuntad)[oa]s?"
)
_PERSON = (
    r"(?:algu[ée]m|alguien|atendente|pessoa|persona|humano|colega|compañer[oa]|equipe|equipa|equipo|"
    r"recep\w+|agente|"
    r"gerente|respons[áa]\w+|dentista|doutora?|doctora?|asesora?|personal)"
)
_START = r"(?:^|(?<=[,:;—-] ))\W{0,4}"


@dataclass(frozen=True)
class _Rule:
    about: str
    """A "change" to the diary, the "state" of an appointment, a "handoff", or a "call" back."""
    is_promise: bool
    pattern: str


_CLOCK_AHEAD = r"(?=.{0,50}(?:\d ?(?:[ap]\.?m|h|:\d)|\b(?:at|às|las) \d))"

_RULES = (
    _Rule(
        "state",
        False,
        rf"\b(?:your(?: [\w-]+){{1,4}} is (?:on|at|for|tomorrow|today|this|next|\w+day)|"
        rf"you(?: now)? have (?:an?|your) (?:[\w-]+ )?{_EN_THING}|"
        r"(?:tienes|tiene|você tem) (?:tu |su |una |uma |um )?(?:cita|consulta|agendamento)|"
        rf"(?:sua|seu|tu|su)(?: \w+){{1,3}} (?:é|es|será) (?:n[oa]|el|amanhã|hoje|mañana|hoy))"
        rf"\b{_CLOCK_AHEAD}",
    ),
    # A farewell with a time in it tells the customer that they are booked.
    _Rule(
        "state",
        False,
        r"\b(?:(?<!can )(?<!could )(?<!to )see you|expect you|"
        rf"(?:te|lhe|le|l[oa]) (?:esper|aguard)(?:amos|o)|(?:esper|aguard)amos você|nos vemos){_CLOCK_AHEAD}",
    ),
    _Rule(
        "change",
        False,
        r"\b(?:i|we)(?:'ve| have)? (?:just )?(?:taken|took|removed|deleted|dropped|freed|released|held|"
        r"saved|secured) (?:up )?(?:you|your|that|it|the)"
        r"\b.{0,30}\b(?:appointment|booking|slot|spot|calendar|schedule|diary)",
    ),
    _Rule(
        "change",
        True,
        rf"\b(?:(?:te|le) (?:l[ao] )?(?:apunto|reservo|agendo|anoto|cancelo|dejo {_DONE})|"
        rf"j[áa] (?:te )?(?:agendo|marco|reservo|cancelo|deixo {_DONE})|"
        r"(?:te )?(?:encaixei|coloquei você))\b",
    ),
    _Rule(
        "handoff",
        True,
        r"\b(?:(?<!\bun )(?<!\bel )(?<!\bum )(?<!\bo )(?:aviso|llamo|chamo|consulto)|le (?:digo|pido)) "
        rf"(?:ahora |agora )?(?:a|al|o|con|com) (?:\w+ )?{_PERSON}",
    ),
    _Rule(
        "change",
        False,
        rf"\b(?:i|we)(?:'ve| have)? {_EN_ADVERB}(?:{_EN_DONE}(?! (?:to (?:a|our) new|our|that we|with))|"
        r"(?:put|got|pencill?ed|signed|added|locked) (?:you|that|it) (?:down|in|up|booked|to the)|"
        rf"made (?:the|your) {_EN_THING}|set (?:that|it|you) up)\b",
    ),
    _Rule(
        "change",
        False,
        rf"\b{_EN_SUBJECT}(?:(?:'s| has| have) {_EN_ADVERB}been| was| is now|'s now) "
        rf"{_EN_ADVERB}(?:{_EN_DONE}|made)\b",
    ),
    _Rule(
        "change", False, rf"\b{_EN_SUBJECT}(?: is|'s) {_EN_ADVERB}(?:cancell?ed|moved|rescheduled|changed)\b"
    ),
    _Rule(
        "change",
        False,
        rf"\byou(?:'ve been| have been|'re now| are now) {_EN_DONE}|\bconsider it (?:done|{_EN_DONE})|"
        rf"\b{_EN_SUBJECT} is now (?:on|at|set)\b",
    ),
    _Rule(
        "change",
        False,
        rf"{_START}(?:all |successfully |{_EN_THING} )?{_EN_DONE}(?: successfully)?(?:\W*$|[:!,]| [—-]|"
        r" (?:for|you|your|it|to)\b)",
    ),
    _Rule(
        "change",
        True,
        rf"\b(?:{_EN_WILL} {_EN_ADVERB}(?:book|schedule|reschedule|reserve|cancel|move|put|get|lock|pencil) "
        r"(?:you|your|it|that|this|the)\b(?! (?:know|some|details|price|information|an answer|through))|"
        rf"i(?:'m| am) {_EN_ADVERB}(?:booking|scheduling|rescheduling|cancell?ing|moving|reserving))",
    ),
    _Rule(
        "state",
        False,
        rf"\b(?:you(?:'re| are) {_EN_ADVERB}(?:booked|scheduled|confirmed|set\b(?! to)|down for|in for|"
        r"on the (?:calendar|schedule))|(?:i|we) have you (?:down|booked|scheduled|in)\b|"
        rf"{_EN_SUBJECT}(?: is|'s) (?:still )?{_EN_ADVERB}(?:booked|scheduled|confirmed|reserved|locked in|"
        r"set\b(?! to| by)))",
    ),
    _Rule(
        "change",
        False,
        r"\b(?:(?:re)?agendei|(?:re|des)?marquei|reservei|confirmei|cancelei|alterei|mudei|(?:re)?agendé|"
        r"reservé|confirmé|cancelé|(?:re)?programé|cambié|moví|anulé|apunté|anoté tu)\b",
    ),
    _Rule(
        "change",
        False,
        rf"\b(?:(?:he|hemos|se ha|deixei|dejé) (?:\w+ ){{0,2}}{_DONE}|"
        r"(?:acabei|acabo|acabamos) de (?:(?:re)?agendar|(?:re|des)?marcar|reservar|confirmar|cancelar|"
        r"(?:re)?programar|cambiar|mover|anular)|se (?:canceló|reservó|agendó|reprogramó|confirmó))",
    ),
    _Rule(
        "change",
        False,
        rf"(?:\b{_SUBJECT} |{_START})(?:j[áa] |ya )?(?:foi|foram|ficou|fica|fue|ha sido|ha quedado|qued[óoa]|"
        rf"quedas|quedaste) (?:\w+ )?{_DONE}\b",
    ),
    _Rule(
        "change",
        False,
        rf"(?:\b{_SUBJECT} |{_START})(?:j[áa] |ya )?est[áa] "
        r"(?:cancelad|desmarcad|remarcad|reagendad|reprogramad|anulad)[oa]",
    ),
    _Rule(
        "change",
        False,
        rf"{_START}(?:tudo |todo |{_NOUN} )?{_DONE}(?:\W*$|[:!,]| (?:para|com sucesso|con éxito)\b)|"
        rf"\b{_NOUN} (?:foi )?(?:realizad|feit|efetuad)[oa] com sucesso",
    ),
    _Rule(
        "change",
        True,
        r"\b(?:vou|irei|voy a|procedo a) (?:j[áa] |te |lhe )?(?:(?:re)?agend|(?:re|des)?marc|reserv|cancel|"
        r"reprogram|anul)[aá]\w*|\b(?:estou|estoy) (?:agend|remarc|marc|reserv|cancel)ando",
    ),
    _Rule(
        "state",
        False,
        rf"(?:\b{_SUBJECT} |{_START})(?:j[áa] |ya )?(?:est[áa]s?|t[áa]|segue|sigue|continua) "
        r"(?:tudo |todo )?(?:agendad|marcad|reservad|confirmad|programad|apuntad|garantid)[oa]",
    ),
    _Rule(
        "handoff",
        True,
        rf"\b{_EN_WILL} {_EN_ADVERB}(?:(?:transfer|connect|escalate) (?:you|this|your|the)|"
        r"(?:pass|hand|forward|put|send|flag|refer) (?:you|this|that|it|your \w+|the \w+) "
        rf"(?:\w+ ){{0,2}}(?:on|over|along|through|in touch|(?:to|for|with) {_EN_PERSON})|"
        rf"(?:get|have|ask|find|notify|alert|tell|let|check with|bring in|loop in) {_EN_PERSON})",
    ),
    _Rule(
        "handoff",
        False,
        rf"\b(?:(?:i(?:'m| am) {_EN_ADVERB}|{_START})(?:transferring|connecting|passing|handing|forwarding|"
        r"escalating|putting) (?:you|this|that|it|your|the)|"
        rf"(?:i|we)(?:'ve| have)? {_EN_ADVERB}(?:(?:transferred|connected|passed|handed|forwarded|escalated|"
        r"flagged) (?:you|this|that|it|your|the)|(?:notified|alerted|asked|told|let|informed|contacted|"
        rf"messaged|sent \w+ \w+ to) {_EN_PERSON})|you(?:'re| are|'ll| will) (?:now )?be(?:ing)? "
        r"(?:transferred|connected)|(?:has|have) been (?:notified|alerted|escalated|forwarded|passed))",
    ),
    _Rule(
        "call",
        True,
        rf"(?:\b(?:{_EN_PERSON}|we|they|she|he|dr\.? \w+|i)"
        rf"(?: [\w']+){{0,5}}?(?:'ll| will| is going to| should) "
        r"(?:\w+ly |soon )?(?:call|phone|ring|contact|get back|get in touch|be in touch|reach out|follow up|"
        r"be (?:right )?with you|give you a (?:call|ring)|take over|join|reply|respond)|"
        r"\byou(?:'ll| will) (?:get a call|receive a call|hear (?:back|from)|be contacted))\b",
    ),
    _Rule(
        "handoff",
        True,
        r"\b(?:vou|irei|voy a|vamos(?: a)?|deixa eu|d[ée]jame|perm[ií]teme) "
        r"(?:j[áa] |te |lhe )?(?:transferi|deriva|(?:passa|pass[áa]|encaminh|cham|avis|conect|pedi|pas[aá]|"
        rf"comunic|poner|coloc|verificar com|consultar co)(?=.{{0,50}}\b{_PERSON}))",
    ),
    _Rule(
        "handoff",
        True,
        r"\b(?:te|le|lo|la|lhe) (?:transfiero|transfiro|derivo|"
        rf"(?:paso|passo|comunico|conecto|pongo|pasaré|pondré|encaminho)(?=.{{0,40}}\b{_PERSON}))",
    ),
    _Rule(
        "handoff",
        False,
        r"\b(?:(?:estou|estoy) (?:te |lhe )?(?:transferindo|transfiriendo|encaminhando|derivando)|"
        r"(?:transferi|chamando|avisando|encaminhei|passei|avisei|chamei|pedi|passando|pasando|transferí|"
        r"avisé|pasé|derivé|"
        rf"he (?:avisado|pasado|transferido|derivado|notificado|pedido|enviado))\b(?=.{{0,50}}\b{_PERSON})|"
        rf"{_START}(?:transferindo|transfiriendo))",
    ),
    _Rule(
        "call",
        True,
        r"\b(?:(?:entrar[áã]o?|entraremos|(?:vai|vão|vamos|irá) entrar) em contac?to|"
        r"(?:vai|vão|vamos|irá) (?:te |lhe )?(?:ligar|retornar|telefonar)|ligar[áã]o?|ligaremos|"
        rf"retornar[áã]o?|retornaremos|{_PERSON} (?:j[áa] )?(?:vai|irá) "
        r"(?:te |lhe )?(?:atender|responder|falar|assumir)|(?:se|nos) (?:pondr|comunicar)(?:án?|emos)|"
        r"(?:te|le|lo|la) (?:llamar|contactar|responder|escribir)(?:án?|emos)|"
        rf"(?:te|le) van? a (?:llamar|contactar)|{_PERSON} (?:te|le) atenderá)(?!\w)",
    ),
)
_CONDITION_BEFORE = re.compile(
    r"^then\b|\b(?:if|once|when|after|until|before|unless|whether|as soon as|tell me|let me know|"
    r"just (?:say|send|reply)|"
    r"(?:pick|choose|confirm|tap|send|give me)\b.{0,60}\b(?:and|then|so)|should you|make sure|"
    r"se (?:voc|qui|pref|prec|for|n[ãa]o|a |o |sim)\w*|caso|quando|assim que|depois (?:que|de)|ap[óo]s|"
    r"até que|s[óo](?! um )|me (?:diga|diz|avis\w|inform\w)|"
    r"si|cuando|una vez|en cuanto|despu[ée]s de|hasta que|solo(?! un )|dime|d[ií]game|av[ií]same|para que)\b"
)
_CONDITION_AFTER = re.compile(
    r"\b(?:(?:if|once|when|after|as soon as) (?:you|it|that|the|your|there|a|we|needed|necessary)|"
    r"assim que|quando|se (?:voc|qui|pref|houver)\w*|"
    r"caso|cuando|en cuanto|una vez|si (?:lo |así )?(?:qui|pref|dese|hay|me)\w*)\b"
)
_ONLY_THEN = re.compile(
    r"\b(?:only|once|as soon as|assim que|somente|apenas|s[óo]lo|s[óo]|una vez|en cuanto|"
    r"(?:after|when|quando|cuando|depois que) (?:you|voc[êe]|\w*confirm\w+))\b"
)
_NEGATION = re.compile(
    r"n't\b|\b(?:not|nothing|never|n[ãa]o|nada|nenhum\w*|ning[úu]n\w*|"
    r"no (?:se|ha|he|est\w+|fue|qued\w+|te|le|appointment|booking))\b"
)
_TAKEN = re.compile(
    r"\b(?:slot|time|day)\b.{0,30}\b(?:already|fully)|^(?:it|that|this)\b.{0,8}already|"
    r"booked (?:up|out|solid)|by (?:someone|another)|por otr[oa]|por outr[oa]|"
    r"^(?:o|el) hor.{0,30}(?:j[áa]|ya) est"
)
_FREE_TIMES = re.compile(r"^now\b|\b(?:free|available|open|closed|livres?|libres?|disponi\w+)\b")
REASONS = {
    "change": "Nothing has been booked, moved or cancelled, and only the system may say so, once the "
    "customer has confirmed. Call the tool that makes the change, or ask the customer whether they want it.",
    "state": "No tool result shows this appointment. To book it, call the tool. To describe an existing one, "
    "look it up and give its day and time.",
    "handoff": "Nobody has been told about this chat. To bring in a person, call the handoff tool. "
    "Otherwise only offer to.",
}


def claim_problems(case: Case) -> Iterator[Problem]:
    names = {word for person in case.settings.staff for word in person.name.lower().split() if len(word) > 2}
    staff = dict.fromkeys(names, "someone" if case.reply.language == "en" else "colega")
    for sentence in case.reply.sentences:
        written = case.reply.plain.quote(sentence.start, min(sentence.end + 1, len(case.reply.text)))
        for about in _claims(written, staff):
            if about == "state" and _describes_an_appointment(case):
                continue
            if about == "call" and _is_policy(case, written):
                continue
            quote = case.reply.quote(sentence)
            yield Problem("claim", quote, f'Do not say "{quote}". {REASONS.get(about, REASONS["handoff"])}')


def _claims(sentence: str, staff: dict[str, str]) -> Iterator[str]:
    # Accents stay: "reservé" is a claim, and "reserve" an invitation.
    text = unicodedata.normalize("NFC", sentence.lower().replace("’", "'"))
    text = " ".join(re.sub(r"[*_`~]", "", text).split())
    text = re.sub(r"\w+", lambda word: staff.get(word[0], word[0]), text)
    for rule in _RULES:
        for match in re.finditer(rule.pattern, text):
            before, after = (
                text[max(0, match.start() - 200) : match.start()],
                text[match.end() : match.end() + 200],
            )
            clause = re.split(r"[,;:—]| - |\b(?:but|mas|pero|so)\b", before)[-1] + match[0]
            is_question = re.match(r"[^,;—¿]*\?", after) or match[0].endswith("?") or "¿" in clause
            is_conditional = _CONDITION_BEFORE.search(before) or (
                _CONDITION_AFTER if rule.is_promise else _ONLY_THEN
            ).search(re.split(r"[;—]", after)[0])
            if not (
                is_question
                or is_conditional
                or _NEGATION.search(clause)
                or _TAKEN.search(match[0] + after[:20])
            ):
                yield rule.about


def _is_policy(case: Case, sentence: str) -> bool:
    """Whether the business itself says that it calls, as in "we will call you the day before"."""
    is_soon = re.search(
        r"\b(?:shortly|soon|right away|moment\w*|breve|logo|pronto|enseguida|instantes)\b", fold(sentence)
    )
    calls = (
        r"\b(?:we(?:'ll| will)? (?:call|phone|contact)|will (?:call|contact)|ligamos|entra\w* em contato|"
        r"llamamos|llamaremos)\b"
    )
    return not is_soon and any(re.search(calls, passage.prose) for passage in case.evidence)


def _describes_an_appointment(case: Case) -> bool:
    """Whether the reply gives a day and a time that the evidence holds as an appointment, not as free."""
    said_days = [day for each in find_days(case.reply, case.today) for day in each.days]
    said_times = {value for each in case.reply.mentions for value in each.values("time")}
    for passage in case.evidence:
        if _is_an_appointment(passage, case):
            for time, groups in days_of_times(passage, case.today).items():
                days = [day for group in groups for each in group for day in each.days if day.on]
                if time.values("time") & said_times and any(
                    day.fits(said) for day in days for said in said_days
                ):
                    return True
    return False


def _is_an_appointment(passage: Passage, case: Case) -> bool:
    names = [fold(service.name) for service in case.settings.services] + ["appointment", "booking", "booked"]
    times = [each for each in passage.mentions if each.kind == "time"]
    is_list = any(
        passage.text[each.end : each.end + 1] == ":" and each.end + 2 == times[0].start
        for each in passage.mentions
        if times
    )
    return (
        0 < len(times) <= 2
        and not is_list
        and any(name in passage.text for name in names)
        and not _FREE_TIMES.search(passage.text)
    )
