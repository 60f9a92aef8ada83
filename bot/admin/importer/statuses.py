"""An appointment's status, as other booking systems write it in English, Portuguese or Spanish."""

import re

from business.calendar.tables import Status
from business.customers import fold_name

RESCHEDULED = re.compile(r"rescheduled|remarcad.|reprogramad.")
_STATUSES: dict[Status, str] = {
    "no_show": r"no ?show|missed|did not \w+|falt\w+|nao (?:compareceu|veio)|ausente"
    r"|no (?:asistio|vino|se presento)",
    "cancelled": r"(?:late )?cancel(?:l?ed|ad[oa]|ou|o|l?ation)?(?: (?:by|por|pel[oa]|late)\b.*)?"
    rf"|desmarcad.|anulad.|declined|deleted|{RESCHEDULED.pattern}",
    "booked": r"|(?:not |un|nao |no |sin |a |por )?confirm\w+|booked|scheduled|new|ok|active|accepted"
    r"|pend\w+|done|paid|complet\w+|arrived|started|attended|checked \w+|aguardando.*|compareceu|asistio|pago"
    r"|(?:agendad|marcad|reservad|programad|realizad|atendid|concluid|finalizad|pagad|ac?tiv)[oa]",
}


def read_status(cell: str) -> Status | None:
    plain = fold_name(cell[:100])
    return next((status for status, pattern in _STATUSES.items() if re.fullmatch(pattern, plain)), None)


def read_cancelled(cell: str) -> Status | None:
    """The status, from a column that says only whether it was cancelled."""
    if fold_name(cell) in ("", "no", "n", "nao", "false", "falso", "0"):
        return "booked"
    is_yes = fold_name(cell) in ("yes", "y", "x", "sim", "si", "s", "true", "verdadeiro", "verdadero", "1")
    return "cancelled" if is_yes or read_status(cell) == "cancelled" else None
