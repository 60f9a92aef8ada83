"""Chat spelling made regular, so that rules and weights need to know each word only once."""

import re
from collections.abc import Sequence
from functools import lru_cache

from rapidfuzz import process
from rapidfuzz.distance import OSA

from business.text import fold
from business.text import words as words_in

_SHORTHAND = {
    short: full
    for full, shorts in {
        "you": "u",
        "your": "ur",
        "are": "r",
        "please": "pls plz plse",
        "want to": "wanna wana",
        "let me": "lemme",
        "give me": "gimme",
        "people": "ppl",
        "someone": "sum1 some1 somebody",
        "anyone": "any1 anybody",
        "speak": "spk",
        "through": "thru",
        "cant": "cannot",
        "call": "cal",
        "voce": "vc",
        "voces": "vcs",
        "quero": "qro kero",
        "quiero": "kiero qiero",
        "queria": "qria",
        "falar": "flr",
        "hablar": "ablar",
        "gente": "gnt",
        "verdade": "vdd",
        "humano": "umano",
        "com": "c",
        "con": "cn",
        "que": "q",
        "para": "pra p",
        "por favor": "pfv pfvr porfa xfa porfavor",
    }.items()
    for short in shorts.split()
}

# The words that decide a request or an insult, and so are worth repairing.
_KEY_WORDS = words_in("""
    talk speak chat contact connect transfer someone somebody person human agent operator
    representative manager receptionist supervisor customer assistant falar conversar alguem pessoa
    atendente gerente recepcionista hablar alguien persona humano agente asesor operador useless
    ridiculous unacceptable terrible horrible disgusting pathetic fucking pessimo pesimo absurdo
""")
# Real words that are one slip from a key word.
_NOT_TYPOS = frozenset(
    words_in("""
    steak sneak spear speck peak speaks cat hat that cheat chant chart chats talks stalk contract
    contacts arent gent agents humane humans humana humanos parson persons personal personas manage
    managed manages managers operators customers assistance faltar fala falam falas faler falir
    calar pessoal pessoas gente agentes habla hablan hablas conversa converse conversas operado
    operada operadora asesora terribly horribly pessima pesima absurd absurda tucking ducking
    sucking atendentes transfere transfers recepcionistas
""")
)
_GLUE = frozenset(["a", "an", "to", "with", "me", "real", "live", "com", "con", "um", "un"])


def plain(text: str) -> str:
    """Lower-case words and sentence marks, one space apart, without accents, apostrophes or common slips."""
    text = re.sub(r"#\w+", lambda tag: re.sub(r"(?<=[a-z])(?=[A-Z])", " ", tag[0]), text)  # #NotHappy
    tokens = re.findall(r"[^\W_]+(?:\*+[^\W_]*)*|[.,;:!?\n]", fold(text).replace("'", ""))
    return " ".join("." if token == "\n" else _repair(token) for token in tokens)


def sentences(text: str) -> list[str]:
    parts = re.split(r"(?<=[.!?…])(?<!\b[DMS]r\.)(?<!\b[DS]ra\.)(?<!\bMrs\.)\s+|\n", text)
    return [part.strip() for part in parts if part.strip()]


def is_slip(typed: str, meant: str) -> bool:
    """Whether one word is the other with a slip of the thumb. Short words are too easily other words."""
    if len(meant) <= 4 and len(typed) == len(meant):
        return sorted(typed) == sorted(meant) and OSA.distance(typed, meant) <= 1
    return len(typed) >= 3 and OSA.distance(typed, meant) <= (2 if len(meant) >= 11 else 1)


@lru_cache(maxsize=4096)
def _repair(word: str) -> str:
    word = re.sub(r"([a-z])\1{2,}", r"\1", word)
    if word not in _SHORTHAND and word not in _NOT_TYPOS:
        word = _unglue(word) or _nearest(word, _KEY_WORDS)
    return _SHORTHAND.get(word, word)


def _nearest(word: str, candidates: Sequence[str]) -> str:
    match = process.extractOne(word, candidates, scorer=OSA.distance, score_cutoff=2)
    return match[0] if match and is_slip(word, match[0]) else word


def _unglue(word: str) -> str | None:
    """Put back the space in "talkto" and "anagent"."""
    if word in _KEY_WORDS:
        return word
    for key in _KEY_WORDS:
        if word.startswith(key) and word.removeprefix(key) in _GLUE - {"a"}:
            return f"{key} {word.removeprefix(key)}"
        if word.endswith(key) and word.removesuffix(key) in _GLUE:
            return f"{word.removesuffix(key)} {key}"
    return None
