"""What each column of a table holds, by its header in English, Portuguese or Spanish."""

import re
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, date
from functools import lru_cache

from bot.admin.importer.dates import has_date, read_day
from bot.admin.importer.problems import ImportQuestion
from bot.admin.importer.statuses import read_status
from business.text import words

MEANINGS = (
    *("name", "last_name", "phone", "email", "note", "customer_note", "date", "time", "end", "zone"),
    *("minutes", "hours", "seconds", "service", "staff", "status", "cancelled", "reference", "ignore"),
)
LENGTHS = ("length", "minutes", "hours", "seconds")
"""A "length" is one whose header gives no unit."""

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
_ID = "id|ref|reference|number|no|code|codigo|numero"
_UNITS = {
    "minutes": "minutes|mins?|minutos|m",
    "hours": "hours|hrs?|horas|h",
    "seconds": "seconds|secs?|segundos",
}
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
    "staff": _only(_STAFF, _NAME),
    "service": _only(
        "services?|treatments?|procedure|servicos?|servicios?|tratamento|tratamiento|procedimento|procedimiento|type|tipo",
        _NAME,
        _VISIT,
    ),
    "status": _only("status|situacao|estado|estatus", _VISIT),
    "cancelled": _only("cancell?ed|cancelad[oa]", "is", _VISIT),
    "reference": rf"(?:(?:{_VISIT}) (?:{_ID})|(?:{_ID}) (?:{_VISIT}))",
    "zone": "time ?zone|tz|fuso(?: horario)?|zona horaria",
    "length": _only(
        "duration|length|duracao|duracion|" + "|".join(_UNITS.values()), "in|em|en|service|time", _VISIT
    ),
    "end": _only(_END, _DAY, _TIME, _VISIT),
    "date": _only(f"{_DAY}|datetime|when|quando|cuando", _START, _TIME, _VISIT),
    "time": _only(f"{_TIME}|{_START}", _VISIT),
    "note": _only("notes?|comments?|remarks|obs|observac\\w+|notas?|comentarios?", _CUSTOMER, _VISIT),
}
# Of two columns for one meaning, the one that alone fits the earliest of these is used.
_OF_THE_VISIT = rf"\b(?:appointment|appt|visit|scheduled|atendimento|consulta|cita|turno|{_START})\b"
_LIKELIER = {
    "status": ("status|situacao",),  # "Estado" beside "Status" is a region
    "service": ("servi|treat|trat|proced",),  # "Type" beside "Service" is anything
    "name": ("full|completo", _NAME),
    "date": (_OF_THE_VISIT,),
    "time": (_OF_THE_VISIT,),
}
_MOBILE = "whats|mob|cel|movil|movel"
_SEVERAL = ("phone", "email", "note", "customer_note", "end")
_ANOTHER_DATE = re.compile(
    r"\b(?:birth\w*|dob|born|nasc\w+|nacim\w+|aniversario|cumple\w*|creat\w+|cria\w+|cread[oa]|cadastr\w+"
    r"|regist\w+|updated|modified|atualiz\w+|actualiz\w+"
    r"|last|ultim[oa]|since|added|joined|booked (?:on|at)|paid|payment)\b"
)
_BRACKETS = re.compile(r"\(.*?\)|\[.*?\]")


@dataclass
class ImportColumn:
    id: str
    at: int
    title: str
    samples: list[str]
    """Its first filled cells."""
    hidden: bool = False
    meaning: str = "ignore"
    chosen: bool = False
    """Whether the owner gave the meaning."""

    @property
    def label(self) -> str:
        return self.title or str(self.at + 1)

    @property
    def qualifier(self) -> str:
        """What the header adds to its name, such as a unit or a time zone."""
        return " ".join([*_BRACKETS.findall(self.title[:200]), _split_title(self.title)[1]]).strip()


def kind_of(title: str) -> str:
    """What a header means, or "" if it is not known."""
    return _split_title(title)[0]


@lru_cache(maxsize=1024)
def _split_title(title: str) -> tuple[str, str]:
    """The header's meaning, and the ending that may name a time zone, as in "Start UTC"."""
    bare = re.sub(r"(?<=[a-z])(?=[A-Z][a-z]{3}|[A-Z]{2,4}$)", " ", _BRACKETS.sub("", title[:200])).strip()
    if kind := _kind(bare):
        return kind, ""
    zoned = re.fullmatch(
        r"(.+?)[ _,-]+(?:in )?((?:utc|gmt).*|[a-z]{1,3}t|z|local|\w+/\w+|eastern|central|mountain|pacific)",
        bare,
        re.IGNORECASE,
    )
    if zoned and (kind := _kind(zoned[1])) in ("date", "time", "end"):
        return kind, zoned[2]
    return "", ""


def _kind(title: str) -> str:
    plain = " ".join(word for word in words(title) if word not in _FILLER)[:80]
    return next((kind for kind, pattern in _KINDS.items() if re.fullmatch(pattern, plain)), "")


def guess_meaning(column: ImportColumn) -> str:
    kind, said = kind_of(column.title), words(column.title)
    if re.fullmatch(_CONTACT, " ".join(said)):  # it may hold any of these
        kinds = [
            "email" if "@" in cell else "phone" if re.search(r"\d{3}", cell) else "name"
            for cell in column.samples
        ]
        return max(("name", "phone", "email"), key=kinds.count)
    unit = next((unit for unit, names in _UNITS.items() if any(re.fullmatch(names, one) for one in said)), "")
    if kind == "length":
        return unit or "length"
    return "minutes" if kind == "time" and unit == "minutes" else kind or "ignore"


def choose_among_duplicates(columns: list[ImportColumn]) -> None:
    """Leave one column for each meaning that takes only one. Raises ImportQuestion if it cannot tell."""
    by_meaning = defaultdict(list)
    for column in columns:
        by_meaning["length" if column.meaning in LENGTHS else column.meaning].append(column)
    for meaning, rivals in by_meaning.items():
        if meaning != "ignore" and meaning not in _SEVERAL and rivals[1:]:
            _keep_one(meaning, rivals)
    # A column of times may hold dates too, and they may be other ones.
    starts = [column for column in columns if column.meaning in ("date", "time") and _holds_dates(column)]
    if starts[1:] and not all(one & other for one, other in zip(*map(_days, starts), strict=False)):
        _keep_one("date", starts)


def _keep_one(meaning: str, rivals: list[ImportColumn]) -> None:
    best = [one for one in rivals if one.chosen] or rivals
    if meaning == "date":  # "Day" may hold only the weekday
        best = [one for one in best if not one.samples or _holds_dates(one)] or best
    for pattern in _LIKELIER.get(meaning, ()):
        best = [one for one in best if re.search(pattern, " ".join(words(one.title)))] or best
    best = [one for one in best if one.samples] or best
    if any(one.samples != best[0].samples for one in best):
        raise ImportQuestion("rivals", known=", ".join(f'"{one.label}"' for one in best))
    for column in rivals:
        column.meaning = column.meaning if column is best[0] else "ignore"


def _days(column: ImportColumn) -> list[set[date]]:
    """Each cell's date, read both day first and month first."""
    cells = filter(has_date, column.samples[:20])
    return [{read_day(cell, UTC, day_first, 0)[0] for day_first in (True, False)} for cell in cells]


def check_unused(columns: list[ImportColumn], is_of_appointments: bool) -> None:
    """Raises ImportQuestion about an unknown column that, left out, could put an appointment wrong."""
    meanings = {column.meaning: column for column in columns}
    start = meanings.get("date") or meanings.get("time")
    is_sure = start and (start.chosen or re.search(_OF_THE_VISIT, " ".join(words(start.title))))
    for column in columns:
        if column.meaning != "ignore" or column.chosen or kind_of(column.title):
            continue
        if not is_sure and _holds_dates(column) and not _ANOTHER_DATE.search(" ".join(words(column.title))):
            timed = any(re.search(r"\d:\d\d", cell) for cell in column.samples)
            if is_of_appointments or timed or meanings.keys() & {"service", "time"}:
                raise ImportQuestion("unclear_column", value=column.label)
        if is_of_appointments and not meanings.keys() & {"status", "cancelled"} and _may_cancel(column):
            raise ImportQuestion("unclear_column", value=column.label)


def _may_cancel(column: ImportColumn) -> bool:
    is_named = bool(column.samples) and any(word.startswith("cancel") for word in words(column.title))
    return is_named or any(read_status(cell) in ("cancelled", "no_show") for cell in column.samples)


def check_unit(column: ImportColumn) -> None:
    """Raises ImportQuestion if bare numbers under "Duration" are too small, or too large, to be minutes."""
    bare = [
        float(cell.replace(",", ".")) for cell in column.samples if re.fullmatch(r"\d{1,9}(?:[.,]\d+)?", cell)
    ]
    has_other_unit = re.search(r"day|dia|slot|unit|block", " ".join(words(column.qualifier)))
    if bare and (max(bare) < 10 or min(bare) >= 600 or has_other_unit):
        raise ImportQuestion("unit", value=column.label)


def mobiles_first(columns: list[ImportColumn]) -> list[ImportColumn]:
    """The columns with those of mobile numbers first, as only a mobile has WhatsApp."""
    return sorted(columns, key=lambda column: not re.search(_MOBILE, "".join(words(column.title))))


def _holds_dates(column: ImportColumn) -> bool:
    """Whether most cells are dates. A bare number counts only in a column that is named as a date."""
    cells = column.samples[:20]
    is_named = column.meaning == "date"
    return sum(has_date(cell) and (is_named or not cell.isdigit()) for cell in cells) > len(cells) / 2
