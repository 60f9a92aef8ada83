"""What a table's columns are for, by their names in English, Portuguese or Spanish."""

import re
from functools import lru_cache

from knowledge.lines import fold

_QUALIFIER = re.compile(
    r"\b(?:faqs?|customers?|clients?|clientes?|frequently asked|frequentes?|frecuentes?|common|our|your|the|do|del?"
    r"|text|texto|en|pt|es|br|us|english|portugues|portuguese|espanol|spanish|ingles|\d+)\b"
)
_ROLES = {
    "question": r"questions?|perguntas?|preguntas?|questao|questoes|duvidas?|dudas?|q|p",
    "answer": r"answers?|respostas?|respuestas?|responses?|reply|replies|a|r",
    "id": r"id|(?:entry|question|answer) id|identifier|identificador",
    "wordings": r"(?:alt|alternative|other|similar) (?:questions?|wordings?)|(?:outras|otras) p(?:er|re)guntas"
    r"|variations|variacoes|variaciones",
    "topic": r"category|categoria|topic|topico|tema|section|secao|seccion|assunto|asunto|subject",
    "link": r"link|url|enlace",
}


@lru_cache(maxsize=1024)
def role(name: str) -> str:
    """ "question", "answer", "id", "wordings", "topic", "link", or "" for any other column."""
    if len(name) > 40:
        return ""
    bare = " ".join(_QUALIFIER.sub("", fold(re.sub(r"\(.*\)", "", name))).split())
    return next((role for role, names in _ROLES.items() if re.fullmatch(names, bare)), "")


def names_faq(cells: list[str]) -> bool:
    return {"question", "answer"} <= set(map(role, cells))
