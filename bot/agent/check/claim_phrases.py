"""The wordings of a claim, and those around it that make it an offer, a condition or a denial."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

About = Literal[
    "change",  # to the diary
    "state",  # of an appointment
    "handoff",
    "call",  # someone will get in touch
    "deed",  # anything else that the assistant has done or will do
]

_EN_ADVERB = r"(?:(?:just|now|already|also|suc\w+ly|officially|definitely|all|(?:gone|went|go) ahead and) )*"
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
    r"technician|stylist|owner|boss|mechanics?|barbers?|workshop|guys|lads|office))"
)
_EN_WILL = r"(?:(?:i|we)(?:'ll| will|'m going to| am going to)|let me)"
_EN_I_WILL = r"(?:i(?:'ll| will|'m going to| am going to)|let me)"
_EN_WILL_ONLY_TALK = (
    r"(?:need|be (?:happy|glad|here|honest|brief|clear)|see you|help|try|do my|know|explain|clarify|"
    r"correct|show|list|"
    r"assume|wait|"
    r"have to|leave|keep it|stay|not|take (?:that|it) as|give you (?:the|a few|some))\b"
)
_EN_ONLY_LOOKED = (
    r"(?:need|help|(?:double-)?check|look|search|tri|list|mention|miss|mix|confus|want|assum|"
    r"ask(?=ed (?:about|for|"
    r"because))|quot|offer|suggest|notic|limit|receiv|show|includ)(?:ed)?\b|(?:made a mistake|(?:told|"
    r"given) you)"
)
_EN_ONLY_LOOKING = r"(?:see|hop|assum|guess|miss|show|find|hav|read|understand|look)ing"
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
    r"gerente|respons[áa]\w+|dentista|doutora?|doctora?|asesora?|personal|pessoal|don[oa]|dueñ[oa]|"
    r"encargad[oa]|barbei?ro|mec[âá]nico|t[ée]cnico)"
)
_START = r"(?:^|(?<=[,:;—-] ))\W{0,4}"


@dataclass(frozen=True)
class _Rule:
    about: About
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
        r"be (?:right )?with you|give you a (?:call|ring)|take over|join|reply|respond|text|message|email|"
        r"write|answer|come back to|let you know|look into|drop you|update you|give you a (?:bell|shout)|"
        r"pick (?:this|it) up|take it from)|"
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
        r"(?:te |lhe )?(?:atender|responder|falar|assumir|chamar|avisar)|"
        rf"{_PERSON} (?:j[áa] |ya |logo )?(?:te|lhe|le) (?:respond|retorn|cham|lig|llam|escrib|contest)[ae]|"
        r"(?:se|nos) (?:pondr|comunicar)(?:án?|emos)|"
        r"(?:te|le|lo|la) (?:llamar|contactar|responder|escribir)(?:án?|emos)|"
        rf"(?:te|le) van? a (?:llamar|contactar)|{_PERSON} (?:te|le) atenderá)(?!\w)",
    ),
    _Rule(
        "change",
        False,
        rf"(?<!\ban )(?<!\ba )(?<!each )(?<!every )(?<!any )\b{_EN_THING} (?:(?:is|was|has|been|be) )*"
        rf"{_EN_ADVERB}(?:success\w*|created|complete|done|made(?! by| with)|(?:booked|reserved) \w+ly)\b|"
        rf"\b(?:was|been) {_EN_ADVERB}(?:booked|rebooked|rescheduled)\b|"
        rf"\byou(?:'ve| have)(?: been)? {_EN_ADVERB}(?:booked|scheduled)\b|\bwas able to (?:book|sched|"
        rf"cancel)",
    ),
    _Rule(
        "state",
        False,
        rf"(?:\b(?:this|that|you) |{_START}){_EN_THING} (?:is |has been )?{_EN_ADVERB}"
        r"(?:booked|confirmed|scheduled|set(?! aside))\b|\bgot you (?:scheduled|booked|down|in)\b|"
        rf"\byou have an? (?:confirmed|booked) {_EN_THING}|(?<!choice)(?<!decision)(?:'s| is| are|"
        rf"'re) (?:all yours|yours|secured(?! by| with))\b|"
        r"\b(?:j[áa]|ya) (?:est[áa]|t[áa]) (?:na|en la) agenda\b|"
        r"(?:'s| is| are|'re) (?:now )?(?:in|on) (?:the|our) (?:diary|books?|calendar)\b",
    ),
    # The rest go by grammar, whatever the verb: without a tool, the assistant can only look and talk.
    _Rule(
        "deed",
        False,
        rf"\bi(?:'ve| have)? {_EN_ADVERB}(?!{_EN_ONLY_LOOKED})"
        r"(?:\w{2,}ed|put|set|sent|made|told|taken|given|written|left|kept|held|spoken|let (?!you))\b|"
        rf"\bi(?:'m| am) {_EN_ADVERB}(?!{_EN_ONLY_LOOKING})\w+ing (?:you|your|it|this|that|the|a)\b|"
        r"\b(?:he|dejé|deixei) (?!entendido|podido|encontrado|visto|mirado|revisado|buscado|comprobado|"
        r"consultado|recibido|sido|tenido|equivocado)(?:\w+[ai]d[oa]|puesto|hecho)\b|"
        r"\b(?:deix(?=ei \w+ (?:recado|pedido|nome))|coloqu|anot|registr|encaminh|repass|mand|envi|"
        r"separ|guard|sinaliz|solicit|inclu|añad)(?:ei|é|í)\b",
    ),
    _Rule(
        "deed",
        True,
        rf"\b{_EN_I_WILL} (?!{_EN_WILL_ONLY_TALK}).{{0,60}}\b(?:(?<!with ){_EN_PERSON}|back to you|"
        rf"you know)\b|"
        r"\bleave (?:it|that|this) with me\b|\bwe(?:'ll| will) (?:keep|hold|save) \w+ (?:time|slot|spot)\b|"
        rf"\b(?:te|le) guardo\b|{_START}(?:getting|fetching|finding) {_EN_PERSON}|"
        rf"\byour (?:message|question|request) is (?:now )?with {_EN_PERSON}|"
        r"\b(?:j[áa]|e|y|ya|luego|depois) (?:te|lhe|le) (?:retorno|aviso|respondo|confirmo|digo|falo|"
        r"escribo)\b",
    ),
)
# In a reply that asks something, these only look ahead: "Which day? I'll find you a time."
_AS_A_LAST_WORD = (
    _Rule(
        "deed",
        True,
        rf"\b{_EN_I_WILL} {_EN_ADVERB}(?!{_EN_WILL_ONLY_TALK}|\w+ly\b|just|now|also|go )\w+|"
        r"\b(?:vou|irei|voy a|deixa eu|d[ée]jame) (?:j[áa] |te |lhe )?"
        r"(?!precis|necesit|ajud|ayud|explic|mostr|ficar|[st]er\b|tener|poder|tent|intent|saber)\w*[aeiáé]r",
    ),
    _Rule(
        "deed",
        False,
        rf"(?:{_START}(?:all )?|(?<!glad )\b(?:it|that|this|everything)(?:'s| is) (?:all |now )?)"
        r"(?:done|sorted|taken care of|feito|prontinho|resolvido|hecho|arreglado)(?: for you)?(?:\W*$|"
        r"[!,]| [—-])",
    ),
)
_CONDITION_BEFORE = re.compile(
    r"(?:^|, |and )then\b|\b(?:if|once|when|after|until|before|unless|whether|as soon as|tell me|let me know|"
    r"just (?:say|send|reply)|"
    r"(?:pick|choose|confirm|tap|send|give me|type|say|me pass[ae]|me mand[ae]|"
    r"p[áa]same)\b.{0,60}\b(?:and|then|so|que|e|y)|should you|make sure|"
    r"se (?:voc|qui|pref|prec|for|n[ãa]o|a |o |sim)\w*|caso|quando|assim que|depois (?:que|de)|ap[óo]s|"
    r"até que|só(?! um )|me (?:diga|diz|avis\w|inform\w)|"
    r"si|cuando|una vez|en cuanto|despu[ée]s de|hasta que|solo(?! un )|dime|d[ií]game|av[ií]same|para que)\b"
)
_CONDITION_AFTER = re.compile(
    r"\b(?:(?:if|once|when|after|as soon as) (?:you|it|that|the|your|there|a|we|needed|necessary)|"
    r"assim que|quando|se (?:voc|qui|pref|houver)\w*|"
    r"caso|cuando|en cuanto|una vez|si (?:lo |así )?(?:qui|pref|dese|hay|me)\w*)\b"
)
_ONLY_THEN = re.compile(
    r"\b(?:only|once|as soon as|assim que|somente|apenas|s[óo]lo|só|una vez|en cuanto|"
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


def claims_in(sentence: str, staff: dict[str, str], *, asks: bool) -> Iterator[tuple[About, str]]:
    """Each claim with its words. `staff` has a common word for each name; `asks` is of the whole reply."""
    # Accents stay: "reservé" is a claim, and "reserve" an invitation.
    text = unicodedata.normalize("NFC", sentence.lower().replace("’", "'"))
    text = " ".join(re.sub(r"[*_`~]", "", text).split())
    text = re.sub(r"\w+", lambda word: staff.get(word[0], word[0]), text)
    for rule in _RULES if asks else (*_RULES, *_AS_A_LAST_WORD):
        for match in re.finditer(rule.pattern, text):
            if _is_asserted(match, rule):
                yield rule.about, match[0]


def _is_asserted(match: re.Match[str], rule: _Rule) -> bool:
    before = match.string[max(0, match.start() - 200) : match.start()]
    after = match.string[match.end() : match.end() + 200]
    clause = re.split(r"[,;:—]| - |\b(?:but|mas|pero|so)\b", before)[-1] + match[0]
    is_question = re.match(r"[^,;—¿]*\?", after) or match[0].endswith("?") or "¿" in clause
    condition_after = _CONDITION_AFTER if rule.is_promise else _ONLY_THEN
    is_conditional = _CONDITION_BEFORE.search(before) or condition_after.search(re.split(r"[;—]", after)[0])
    is_denied = _NEGATION.search(clause) or _TAKEN.search(match[0] + after[:20])
    is_kept_at_once = rule.is_promise and rule.about == "deed" and re.match(r"[^\d,]{0,30}: ", after)
    return not (is_kept_at_once or is_question or is_conditional or is_denied)
