"""What a table's columns are for, by their names in English, Portuguese or Spanish."""

import re
from functools import lru_cache

from knowledge.words import bare

_QUALIFIER = re.compile(
    r"\b(?:faqs?|customers?|clients?|clientes?|frequently asked|frequentes?|frecuentes?"
    r"|common|our|your|the|do|del?|text|texto|en|pt|es|br|us|english|portugues|portuguese|espanol|spanish|ingles|\d+)\b"
)
_ROLES = {
    "question": r"questions?|perguntas?|preguntas?|questao|questoes|duvidas?|dudas?|q|p",
    "answer": r"answers?|respostas?|respuestas?|responses?|reply|replies|a|r",
    "id": r"id|(?:entry|question|answer) id|identifier|identificador",
    "wordings": r"(?:alt|alternative|other|similar) (?:questions?|wordings?)"
    r"|(?:outras|otras) p(?:er|re)guntas|variations|variacoes|variaciones",
    "topic": r"category|categoria|topic|topico|tema|section|secao|seccion|assunto|asunto|subject",
    "link": r"link|url|enlace",
    "name": r"(?:service|product|item|treatment)(?:s| name)?|name|nome|nombre"
    r"|(?:servico|servicio|produto|producto|tratamento|tratamiento|procedimento)s?",
}
_OTHER_NAMES = re.compile(
    r"\b(?:price|preco|precio|valor|cost|fee|duration|duracao|duracion|minute|minuto|description|descricao"
    r"|descripcion|detail|detalhe|detalle|note|day|dia|hour|horario|time|open|close|code|codigo|phone|telefone"
    r"|telefono|email|plan|plano|package|pacote|paquete|date|data|fecha|name|customer|cliente?|staff)s?\b"
)


@lru_cache(maxsize=1024)
def role(name: str) -> str:
    """What a column of this name is for: a key of `_ROLES`, or ""."""
    if len(name) > 40:
        return ""
    core = " ".join(_QUALIFIER.sub("", bare(re.sub(r"\(.*\)", "", name))).split())
    return next((role for role, names in _ROLES.items() if re.fullmatch(names, core)), "")


def is_usual_name(cell: str) -> bool:
    """Whether columns are often called this."""
    return len(cell) < 40 and bool(role(cell) or _OTHER_NAMES.search(bare(cell)))


def names_faq(cells: list[str]) -> bool:
    """Whether the cells are the header of an FAQ."""
    return {"question", "answer"} <= set(map(role, cells))
