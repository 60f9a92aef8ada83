"""What the writer of a mail has newly said: without the quoted history, and without the signature."""

import re

from business.text import words

_FLAGS = re.IGNORECASE
# "On Monday, Sam <sam@example.com> wrote:", which programs wrap over as many as three lines.
_WROTE = re.compile(
    r"(on|em|el|le|am|il|no dia|\w{1,7}\b.{0,12}\d)\b.*"
    r"\b(wrote|escreveu|escribi[oó]|a écrit|schrieb|ha scritto)\b[^:]{0,120}:",
    _FLAGS,
)
_ATTRIBUTION = re.compile(r".*(<[^<>\s]+@[^<>\s]+>|\b(wrote|escreveu|escribi[oó])) ?:", _FLAGS)
_ORIGINAL = re.compile(r"-{2,} ?(original message|mensagem original|mensaje original) ?-{2,}", _FLAGS)
_FORWARDED = re.compile(
    r"-* ?((begin )?forwarded message|mensagem encaminhada|mensaje reenviado)[ :-]*", _FLAGS
)
_FROM = re.compile(r"\*?(from|de|von) ?:\*? .+", _FLAGS)
_HEADER = re.compile(
    r"\*?(sent|date|to|subject|enviad[oa]( el| em)?|data|fecha|para|assunto|asunto|gesendet|betreff) ?:.*",
    _FLAGS,
)
_RULE = re.compile(r"[-_=]{8,}")
_DEVICE = re.compile(
    r"(sent (from|with)|get|enviad[oa] (d[aeo]|desde)|obte(r|ner|nha)( o)?|baixar o) "
    r"(my |m(eu|inha|i) |o meu )?(\w+ )?"
    r"(iphone|ipad|android|galaxy|samsung|(smart)?phone|outlook|mail|gmail|celular|m[oó]vil)\b.{0,60}",
    _FLAGS,
)
_SIGN_OFF = re.compile(
    r"((best|kind|warm) )?(regards|wishes)|best|(many )?thanks|thank you|cheers|(yours )?sincerely"
    r"|atenciosamente|att|(muito )?obrigad[oa]|(um )?abra[cç]os?|abs|cumprimentos|cordialmente"
    r"|(un )?saludos?( cordiales)?|atentamente|(muchas )?gracias",
    _FLAGS,
)
_SIGNATURE_LINES = 8


def new_words(body: str, sender_name: str = "") -> str:
    lines = _without_history([line.rstrip() for line in body.replace("\xa0", " ").splitlines()])
    kept = "\n".join(_without_signature(lines, sender_name))
    return re.sub(r"\n{3,}", "\n\n", kept).strip()


def has_history(body: str) -> bool:
    lines = body.splitlines()
    return _without_history(lines) != lines


def _without_history(lines: list[str]) -> list[str]:
    kept: list[str] = []
    index = 0
    while index < len(lines):
        line = lines[index].strip()
        if _FORWARDED.fullmatch(line):  # passed on for us to read
            return kept + lines[index:]
        if _ORIGINAL.fullmatch(line) or _starts_headers(lines[index : index + 6]):
            break
        if length := _attribution_length(lines, index):
            index += length
            # Marked quotations may have the answer below or between them. Unmarked ones run to the end.
            if not _quotation_follows(lines, index):
                break
            continue
        if not line.startswith(">"):
            kept.append(lines[index])
        index += 1
    return kept


def _starts_headers(lines: list[str]) -> bool:
    """Outlook's From, Sent, To and Subject. "From: 3pm" and "To: 5pm" are not enough."""
    headers = sum(bool(_HEADER.fullmatch(line.strip())) for line in lines[1:])
    return bool(_FROM.fullmatch(lines[0].strip())) and headers >= (1 if "@" in lines[0] else 3)


def _attribution_length(lines: list[str], index: int) -> int:
    for length in (1, 2, 3):
        span = [line.strip() for line in lines[index : index + length]]
        joined = " ".join(span)
        if not all(span) or joined.startswith(">") or len(joined) > 300:
            return 0
        # "On Friday at 3, please" may stand right above the real attribution.
        if length > 1 and any(_WROTE.fullmatch(" ".join(span[start:])) for start in range(1, length)):
            return 0
        is_quoting = _quotation_follows(lines, index + length)
        is_dated = re.search(r"@|\d:\d\d|\d{4}", joined)
        if _WROTE.fullmatch(joined) and (is_dated or is_quoting):
            return length
        if length == 1 and is_quoting and _ATTRIBUTION.fullmatch(joined):
            return 1
    return 0


def _quotation_follows(lines: list[str], index: int) -> bool:
    return next((line.strip() for line in lines[index : index + 5] if line.strip()), "").startswith(">")


def _without_signature(lines: list[str], sender_name: str) -> list[str]:
    lines = [
        line for line in lines if not _DEVICE.fullmatch(line.strip()) and not _RULE.fullmatch(line.strip())
    ]
    written = [index for index, line in enumerate(lines) if line.strip()]
    for position, index in enumerate(written[1:], 1):
        line, below = (
            lines[index].strip(),
            [lines[each].strip() for each in written[position + 1 : position + 20]],
        )
        if line == "--":
            return lines[:index]
        if len(below) > _SIGNATURE_LINES or any(_is_prose(each) for each in below):
            continue
        is_signed = not below or _is_name(below[0], sender_name)
        if _is_own_name(line, sender_name) and not below and lines[index - 1].strip() == "":
            return lines[:index]
        if _SIGN_OFF.fullmatch(line.strip(",.! ")) and is_signed:
            return lines[:index]
    return lines


def _is_own_name(line: str, sender_name: str) -> bool:
    return bool(words(line)) and set(words(line)) <= set(words(sender_name))


def _is_name(line: str, sender_name: str) -> bool:
    parts = line.split()
    capitalised = all(part[0].isupper() or part in ("da", "de", "do", "dos", "van") for part in parts)
    return _is_own_name(line, sender_name) or (capitalised and len(parts) <= 5 and not re.search(r"\d", line))


def _is_prose(line: str) -> bool:
    """A postscript or a question, rather than a job title or an address."""
    return line.endswith("?") or bool(re.match(r"p\.? ?[sd]\b", line, _FLAGS)) or len(line) > 100
