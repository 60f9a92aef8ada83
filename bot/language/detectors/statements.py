"""What a message says is happening now: not what it denies, supposes, remembers or asks about in general."""

import re
from collections.abc import Sequence
from itertools import dropwhile

from bot.language.detectors.spelling import sentences
from business.text import fold
from business.text import words as words_in

_NEGATIONS = frozenset(
    words_in("""
    no not never dont doesnt didnt isnt arent havent hasnt without nao sem sin nem ni
""")
)

# A new clause also starts where people begin on themselves without a comma: "any slots i have chest pain".
_CLAUSE_BREAK = re.compile(
    r"[,;:]|\s[-–—]\s|\b(?:but|mas|por[eé]m|pero|because|porque)\b"
    r"|(?<!\bif )(?<!\bse )(?<!\bsi )(?<!\bno )(?<!\bn[aã]o )(?<!\bcase )(?<!\beu )(?<!\bwhen )"
    r"(?=\b(?:i have|i['’]?ve|i['’]?m|i am|i can['’]?t|estou|tenho|tengo|estoy|and now|e agora|y ahora)\b)",
    re.IGNORECASE,
)
_GENERAL = re.compile(
    r"\b(?:(?:do|does|can) (?:you|the \w+)(?: \w+)? "
    r"(?:take|treat|handle|offer|do|have|see|deal|accept|cover|charge)"
    r"|how much|what (?:is|are|counts)|whats|where is|(?:signs?|symptoms?|risks?|side effects?) of"
    r"|(?:can|does|will|could) .* cause"
    r"|(?:what|happens|do|call|go) if|^if|in case|emergency (?:contact|exit|number|fee)"
    r"|voces? (?:\w+ )?(?:atendem?|tratam?|tem|fazem|aceitam?)"
    r"|^(?:atendem|tratam|atienden|tratan|tienen|hacen)"
    r"|quanto|cuanto|(?:em|en) caso de|(?:faco|fazer|acontece|hago|hacer|pasa|^e|^y) s[ei]"
    r"|(?:pode|puede) (?:dar|causar|provocar)|(?:sintomas|sinais|riscos?|riesgos?) de"
    r"|(?:contato|contacto|saida|salida|numero) de emergencia)\b"
)
# Inside a general question, where the customer turns to their own case: "do you see kids my son fainted".
_OWN_CASE = re.compile(r"\b(?=(?:my|he|she|meu|minha|ele|ela|mi|me)\b)", re.IGNORECASE)
_SUPPOSING = re.compile(r"\b(?:if|case|cause|se|si|caso)\b", re.IGNORECASE)
_LONG_AGO = re.compile(
    r"^(?!.*\b(?:since|desde)\b).*\b(?:years? ago|last year|(?:in|em|en) (?:19|20)\d\d"
    r"|history of|used to|as a (?:child|kid)"
    r"|(?:ha|faz|hace) (?:\w+ )?anos|ano pass?ado|histori(?:co|al) de"
    r"|antecedentes|quando crianca|de nin[oa])\b"
)
_FIGURE_OF_SPEECH = re.compile(
    r"\b(?:(?:gave|give|giving) me a heart attack"
    r"|(?:nearly|almost|quase|casi) .* (?:lol|haha\w*|kk+|jaja\w*))\b"
)
# What may stand between a negation and the thing denied. "Can't breathe" and "won't stop" deny nothing.
_BETWEEN = frozenset(
    words_in("""
    a an any the more longer have having had got feel feeling in really much too that severe bad
    heavy want to e esta estou tenho tem sinto com mais um uma nenhuma muito quero me es estoy tengo
    tiene siento hay con un una mas mucho ningun quiero
""")
)
_TROUBLES = frozenset(
    words_in("""
    pain chest trouble difficulty short shortness fever swelling swollen bleeding blood urgent
    emergency suicidal dor doi falta dificuldade febre sangue sangrando urgente emergencia dolor
    duele dificultad fiebre sangre
""")
)
_SMALL_WORDS = frozenset(
    words_in("""
    a an the my his her our i im is am are and of in on to that this it was have has having want
    really very so o os as um uma meu minha eu e esta estou de do da na em com que quero tendo muito
    el la los las un una mi me se es estoy tengo y en con por quiero teniendo muy
""")
)
_AND = ("and", "e", "y", "just", "only", "so", "solo")


def spelled(text: str) -> list[str]:
    return [fold(word).replace("'", "") for word in _as_typed(text)]


def telling(words: list[str]) -> list[str]:
    """Without the words in which two wordings of one phrase differ."""
    return ["cant" if word == "cannot" else word for word in words if word not in _SMALL_WORDS]


def statements(text: str, phrases: Sequence[list[str]]) -> list[str]:
    """The text's sentences, less the clauses that state nothing. `phrases` are the owner's, spelled."""
    stated = []
    for sentence in sentences(text):
        clauses = _clauses(sentence)
        kept = [_without_denials(clause, phrases) for clause in clauses if _is_about_now(clause)]
        stated.append(sentence if kept == clauses else ", ".join(filter(None, kept)))
    return [sentence for sentence in stated if sentence]


def _clauses(sentence: str) -> list[str]:
    clauses = []
    for clause in _CLAUSE_BREAK.split(sentence):
        question, *own_case = _OWN_CASE.split(clause, maxsplit=1)
        turns = _GENERAL.search(" ".join(spelled(question))) and not _SUPPOSING.search(question)
        clauses += [question, *own_case] if turns else [clause]
    return [clause.strip() for clause in clauses if spelled(clause)]


def _is_about_now(clause: str) -> bool:
    words = " ".join(spelled(clause))
    return not any(pattern.search(words) for pattern in (_GENERAL, _LONG_AGO, _FIGURE_OF_SPEECH))


def _without_denials(clause: str, phrases: Sequence[list[str]]) -> str:
    words = spelled(clause)
    kept, denying = [], False
    for index, typed in enumerate(_as_typed(clause)):
        if words[index] in _NEGATIONS:
            continues = denying and (
                words[index] in ("nem", "ni") or words[index - 1] == "dor"
            )  # "dor no peito"
            denying = continues or _starts_with_trouble(words[index + 1 : index + 12], phrases)
        elif words[index] in _AND and words[index - 1] not in _NEGATIONS:  # "não é" folds to "nao e"
            denying = False
        if not denying:
            kept.append(typed)
    return clause if len(kept) == len(words) else " ".join(kept)


def _starts_with_trouble(words: list[str], phrases: Sequence[list[str]]) -> bool:
    """Only a whole phrase counts: "not breathing" does not deny "breathing trouble"."""
    rest = list(dropwhile(_BETWEEN.__contains__, words))
    if not rest or rest[0] in ("i", "im", "my", "eu", "meu", "minha", "mi"):  # "no I have chest pain"
        return False
    named = (phrase for phrase in map(telling, phrases) if phrase)
    return rest[0] in _TROUBLES or any(telling(rest)[: len(phrase)] == phrase for phrase in named)


def _as_typed(text: str) -> list[str]:
    return re.findall(r"[^\W_]+(?:['’´][^\W_]+)?", text)
