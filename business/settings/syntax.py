"""business.toml as TOML, whatever an editor did to it. A mistake is told with its line."""

import codecs
import re
import tomllib
from typing import Any

from business.errors import UserError

FILE = "business.toml"
MAX_BYTES = 1024 * 1024
_SYNTAX_FIXES = {
    "Cannot overwrite|Duplicate|Cannot mutate": "this is set twice. Keep one of them",
    "Cannot declare|Cannot redefine": "this section is there twice. Join the two; each service, member of "
    "staff or room starts with double brackets, like [[services]]",
    "Unescaped|Invalid hex": "write each backslash twice, or put the text in 'single quotes'",
    "Illegal character|Unterminated|Expected ['\"]{3}": "a quotation mark is not closed. Add it",
    "Unclosed array": 'a list lacks a comma or its "]", here or just above. Write it like ["one", "two"]',
    "Expected '='|Invalid statement": 'write a setting like name = "value", or start a comment with #',
    r"Expected '\]": "a section's name is one word in brackets, like [hours] or [[services]]",
}


def parse_toml(data: bytes) -> dict[str, Any]:
    """Mend only the lines that TOML refuses, so that curly quotes inside a good value stay."""
    text = _decode(data)
    lines = re.sub(r"\A\s*?```\w*$|^```\s*\Z", "", text, flags=re.MULTILINE).split("\n")  # pasted from a chat
    mistakes: list[str] = []
    while True:
        try:
            # As text, so that a price of 1.250 is not quietly taken for 1.25.
            given = tomllib.loads("\n".join(lines), parse_float=lambda number: number.replace("_", ""))
            break
        except RecursionError:
            raise listing(["its brackets are nested too deeply. Close the ones left open."]) from None
        except tomllib.TOMLDecodeError as error:
            place = re.search(r"at line (\d+)", str(error))
            at = int(place[1]) - 1 if place else len("\n".join(lines).rstrip().split("\n")) - 1
            if (straight := _straighten(lines[at])) != lines[at]:
                lines[at] = straight
                continue
            mistakes.append(
                f"line {at + 1}, `{lines[at].strip()[:60]}`: {_syntax_fix(str(error), lines[at])}."
            )
            # Past a broken heading or list, further errors would only be echoes of this one.
            if len(mistakes) == 20 or not re.fullmatch(r"[^\[\]]+=(?:[^\[]*|.*\].*)", lines[at]) or not place:
                raise listing(mistakes) from None
            if "Unclosed" in str(error) and "[" not in lines[at]:
                raise listing(mistakes) from None
            lines[at] = ""
    if mistakes:
        raise listing(mistakes)
    if not given:
        raise listing(["it is empty. It needs at least a slug, a name and a timezone."])
    return given


def listing(mistakes: list[str]) -> UserError:
    if len(mistakes) == 1:
        return UserError(f"{FILE}: {mistakes[0]}")
    return UserError("\n- ".join([f"{FILE} has {len(mistakes)} mistakes:", *mistakes]))


def _decode(data: bytes) -> str:
    if len(data) > MAX_BYTES:
        raise listing(["it is over the limit of 1 MB. Move long texts into the knowledge folder."])
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = data.decode("utf-16", errors="replace")
    elif b"\0" in data[:2]:
        text = data.decode("utf-16-le" if data[0] else "utf-16-be", errors="replace")
    else:
        try:
            text = data.decode()
        except UnicodeDecodeError:
            readings = [data.decode(encoding, errors="replace") for encoding in ("cp1252", "mac_roman")]
            text = max(readings, key=lambda text: len(re.findall("[áàâãçéêíñóôõúü“”€£]", text)))
    if text.startswith("{\\rtf"):
        raise listing(["it was saved as rich text. In TextEdit choose Format > Make Plain Text, and save."])
    return re.sub(r"\r+\n?", "\n", text.lstrip("\ufeff").rstrip("\x1a\0"))


def _straighten(line: str) -> str:
    """Undo what an editor does to typed quotes and spaces."""
    line = re.sub("[\u00a0\u2007\u2009\u202f\u3000]", " ", re.sub("[\u200b\ufeff]", "", line))
    line = re.sub(r"([=\[,]\s*|^\s*)[“”„]{3}|[“”]{3}(?=\s*$)", r'\1"""', line)
    line = re.sub(
        r"([=\[,{]\s*|^\s*)[“”„\"](.*?)[“”\"](?=\s*(?:[\]}#=]|,\s*(?:[“”„\"\]#]|\w+\s*=|$)|$))",
        r'\1"\2"',
        line,
    )
    return re.sub(r"([=\[,]\s*|^\s*)[‘’]([^\"]*?)[‘’](?=\s*(?:[\],#]|$))", r'\1"\2"', line)


def _syntax_fix(error: str, line: str) -> str:
    for cause, fix in _SYNTAX_FIXES.items():
        if re.match(cause, error):
            return fix
    key, _, value = (part.strip() for part in line.partition("="))
    if value and not re.search(r"[\"'\[]", value):
        return f'put the value in quotation marks, like {key} = "{value.partition(" #")[0].strip()}"'
    return 'give it one value, with text in quotation marks, like name = "Ana" or mon = ["09:00-18:00"]'
