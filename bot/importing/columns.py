"""What each column of a table holds, from its header in English, Portuguese or Spanish."""

import re

from business.text import words
from knowledge.blocks import Table

_CONTACT = "contact|contato|contacto"
_CUSTOMER = f"customer|client|patient|guest|cliente|paciente|{_CONTACT}"
_STAFF = (
    "staff|staff member|team member|employee|provider|professional|practitioner|stylist|therapist|barber"
    "|doctor|dentist|technician|with|profissional|funcionari[oa]|colaborador|atendente|medic[oa]|dentista"
    "|profesional|emplead[oa]|personal|estilista|especialista|terapeuta|barbeiro|barbero|com|con"
)
_VISIT = "appointment|appt|booking|visit|scheduled|agendamento|atendimento|consulta|cita|reserva|turno"
_NAME = "name|nome|nombre"
_DAY = "date|day|data|dia|fecha"
_TIME = "time|hour|hora|horario"
_START = "start|starts|begin|from|inicio|inicial|comeco|comienzo|desde"
_END = "end|ends|finish|until|to|fim|fin|final|termino|ate|hasta"
_FILLER = {"de", "do", "da", "del", "la", "el", "of", "the", "s", "at", "e", "y", "and"}


def _only(needed: str, *allowed: str) -> str:
    """A header with one of the needed words, and no others but the allowed ones."""
    others = "|".join((needed, *allowed))
    return rf"(?:(?:{others}) )*(?:{needed})(?: (?:{others}))*"


# The first that fits is taken, so that "Date of birth" and "Staff phone" are nothing.
_KINDS = {
    "phone": _only(
        "phone|mobile|cell|cellphone|telephone|tel|whatsapp|whats|telefone|fone|celular|cel|telemovel|telefono|movil",
        _CUSTOMER,
        r"number|no|n|nr|numero|home|work|main|primary|fixo|fijo|principal|value|com|con|ddd|\d",
    ),
    "email": _only(
        "email|mail|correo|correio", _CUSTOMER, r"address|electronico|eletronico|endereco|value|\d"
    ),
    "last_name": _only("last|family|surname|lastname|sobrenome|apelido|apellidos?", _NAME, _CUSTOMER),
    "name": _only(
        f"{_NAME}|{_CUSTOMER}|firstname", "first|given|full|completo|primeiro|primer|apellidos?|sobrenome"
    ),
    "person": _only(_STAFF, _NAME),
    "service": _only(
        "services?|treatments?|procedure|servicos?|servicios?|tratamento|tratamiento|procedimento|procedimiento|type|tipo",
        _NAME,
        _VISIT,
    ),
    "status": _only("status|situacao|estado|estatus", _VISIT),
    "length": _only("duration|length|minutes|min|mins|duracao|duracion|minutos", "in|em|en", _VISIT),
    "end": _only(_END, _DAY, _TIME, _VISIT),
    "day": _only(f"{_DAY}|datetime|when|quando|cuando", _START, _TIME, _VISIT),
    "time": _only(f"{_TIME}|{_START}", _VISIT),
    "note": _only("notes?|comments?|remarks|obs|observac\\w+|notas?|comentarios?", _CUSTOMER, _VISIT),
}
# Only a mobile has WhatsApp, "Estado" beside "Status" is a region, and "Type" beside "Service" is anything.
_LIKELIER = {
    "phone": "whats|mob|cel|movil|movel",
    "status": "status|situacao",
    "service": "servi|treat|trat|proced",
    "name": "name|nome|nombre",
}
_SEVERAL = ("phone", "email", "note", "day", "end")


def read_header(table: Table) -> dict[str, list[int]]:
    """The columns of each kind, the likeliest first. Most kinds have only one."""
    columns: dict[str, list[int]] = {}
    for at, title in enumerate(table.header):
        spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z]{3})", " ", re.sub(r"\(.*?\)|\[.*?\]", "", title))
        plain = " ".join(word for word in words(spaced) if word not in _FILLER)
        kind = next((kind for kind, pattern in _KINDS.items() if re.fullmatch(pattern, plain[:80])), "")
        if re.fullmatch(_CONTACT, plain):
            kind = _kind_of_contact([row.cells[at] for row in table.rows[:50]])
        if kind:
            columns.setdefault(kind, []).append(at)
    for kind, better in _LIKELIER.items():
        columns.get(kind, []).sort(key=lambda at: not re.search(better, "".join(words(table.header[at]))))
    return {kind: found if kind in _SEVERAL else found[:1] for kind, found in columns.items()}


def _kind_of_contact(cells: list[str]) -> str:
    """A column called only "Contact" may hold any of these."""
    kinds = [
        "email" if "@" in cell else "phone" if re.search(r"\d{3}", cell) else "name" for cell in cells if cell
    ]
    return max(("name", "phone", "email"), key=kinds.count)
