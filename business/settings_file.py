"""Reading and writing business.toml."""

import codecs
import re
import tomllib
from collections.abc import Iterator
from difflib import get_close_matches
from typing import Any, get_args

import tomli_w
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from business.errors import Mistake
from business.hours import WEEKDAYS
from business.sections import Section
from business.settings import Settings

FILE = "business.toml"
MAX_BYTES = 1024 * 1024

_EXAMPLES = {"slug": '"my-shop"', "name": '"Cleaning"', "timezone": '"America/New_York"', "minutes": "30"}
_FIXES = {
    "int": "write a whole number, like 30",
    "float": "write a number, like 1.5",
    "finite": "write a number, like 1.5",
    "decimal": 'write a price, like "90.00"',
    "bool": "write true or false",
    "string": "write one piece of text, in quotation marks",
    "list": 'write a list, like ["one", "two"]',
}
_BOUNDS = {"gt": "more than", "ge": "at least", "lt": "less than", "le": "at most"}
_SYNTAX_FIXES = {
    "Cannot overwrite|Duplicate|Cannot mutate": "this is set twice. Keep one of them",
    "Cannot declare|Cannot redefine": "this section is there twice. Join the two; each service, member of "
    "staff or room starts with double brackets, like [[services]]",
    "Unescaped|Invalid hex": "write each backslash twice, or use / instead",
    "Illegal character|Unterminated|Expected ['\"]{3}": "a quotation mark is not closed. Add it",
    "Unclosed array": 'a list lacks a comma or its "]", here or just above. Write it like ["one", "two"]',
    "Expected '='|Invalid statement": 'write a setting like name = "value", or start a comment with #',
    r"Expected '\]": "a section's name is one word in brackets, like [hours] or [[services]]",
}


def read_settings(data: bytes) -> Settings:
    """Raises a `Mistake` that lists everything that is wrong."""
    given = _parse(_decode(data))
    mistakes: list[str] = []
    known = _known(given, Settings, "", mistakes)
    try:
        settings = Settings.model_validate(known)
    except ValidationError as invalid:
        mistakes += (line for error in invalid.errors() for line in _explain(error, known))
    else:
        if not mistakes:
            return settings
    raise _mistake(list(dict.fromkeys(mistakes)))


def write_settings(settings: Settings) -> str:
    """TOML that reads back equal, without the settings that are at their defaults."""
    values = settings.model_dump(mode="json", exclude_defaults=True)
    for key in ("country", "currency"):  # their defaults follow from the settings before them
        if Settings.model_validate(values | {key: ""}) == settings:
            del values[key]
    sections = {key: value for key, value in values.items() if isinstance(value, dict) or _are_tables(value)}
    parts = [_lines({key: value for key, value in values.items() if key not in sections})]
    for key, value in sections.items():
        if isinstance(value, dict):
            parts.append(f"[{key}]\n{_lines(value)}")
        else:
            parts += (f"[[{key}]]\n{_lines(entry)}" for entry in value)
    return "\n".join(parts)


def _are_tables(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def _lines(values: dict[str, Any], prefix: str = "") -> str:
    keys = sorted(values, key=WEEKDAYS.index) if set(values) <= set(WEEKDAYS) else list(values)
    return "".join(
        _lines(values[key], f"{prefix}{key}.")
        if isinstance(values[key], dict) and values[key]
        else f"{prefix}{key} = {_value(values[key])}\n"
        for key in keys
    )


def _value(value: Any) -> str:
    if isinstance(value, dict):
        return "{}"
    if isinstance(value, list):
        items = [_value(item) for item in value]
        if sum(map(len, items)) > 80:
            return "[\n" + "".join(f"    {item},\n" for item in items) + "]"
        return f"[{', '.join(items)}]"
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return tomli_w.dumps({"v": value}).removeprefix("v = ").removesuffix("\n")


def _mistake(mistakes: list[str]) -> Mistake:
    if len(mistakes) == 1:
        return Mistake(f"{FILE}: {mistakes[0]}")
    return Mistake("\n- ".join([f"{FILE} has {len(mistakes)} mistakes:", *mistakes]))


def _decode(data: bytes) -> str:
    if len(data) > MAX_BYTES:
        raise _mistake(["it is over the limit of 1 MB. Move long texts into the knowledge folder."])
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
        raise _mistake(["it was saved as rich text. In TextEdit choose Format > Make Plain Text, and save."])
    return re.sub(r"\r+\n?", "\n", text.lstrip("\ufeff").rstrip("\x1a\0"))


def _parse(text: str) -> dict[str, Any]:
    """Mend only the lines that TOML refuses, so that curly quotes inside a good value stay."""
    lines = re.sub(r"\A\s*?```\w*$|^```\s*\Z", "", text, flags=re.MULTILINE).split("\n")  # pasted from a chat
    mistakes: list[str] = []
    while True:
        try:
            # As text, so that a price of 1.250 is not quietly taken for 1.25.
            given = tomllib.loads("\n".join(lines), parse_float=lambda number: number.replace("_", ""))
            break
        except RecursionError:
            raise _mistake(["its brackets are nested too deeply. Close the ones left open."]) from None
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
                raise _mistake(mistakes) from None
            if "Unclosed" in str(error) and "[" not in lines[at]:
                raise _mistake(mistakes) from None
            lines[at] = ""
    if mistakes:
        raise _mistake(mistakes)
    if not given:
        raise _mistake(["it is empty. It needs at least a slug, a name and a timezone."])
    return given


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


def _section_of(model: type[BaseModel], key: str) -> type[Section] | None:
    annotation = model.model_fields[key].annotation
    kinds = (annotation, *get_args(annotation))
    return next((kind for kind in kinds if isinstance(kind, type) and issubclass(kind, Section)), None)


def _known(given: Any, model: type[Section], path: str, mistakes: list[str]) -> Any:
    """Note and drop the keys that are no settings, so that the rest can be checked too."""
    if isinstance(given, list):
        return [_known(entry, model, path + _entry(at, entry), mistakes) for at, entry in enumerate(given)]
    if not isinstance(given, dict):
        return given
    known: dict[str, Any] = {}
    for written, value in given.items():
        key = re.sub(r"[ -]", "_", written.strip().lower())
        where = f"{path}.{written}".lstrip(".")
        if key in known:
            mistakes.append(f"{where}: this is set twice. Keep one of them.")
        elif key not in model.model_fields:
            mistakes.append(f"{where}: there is no such setting. {_instead(key, model)}")
        elif section := _section_of(model, key):
            known[key] = _known(value, section, where, mistakes)
        elif isinstance(value, bool) and model.model_fields[key].annotation in (int, float):
            known[key] = str(value).lower()  # or it would count as 1
        else:
            known[key] = value
    return known


def _instead(key: str, model: type[Section]) -> str:
    if close := get_close_matches(key, list(model.model_fields), n=1, cutoff=0.7):
        return f'Did you mean "{close[0]}"?'
    if model is not Settings and key in Settings.model_fields:
        return "Move it to the top of the file, above the first line in brackets."
    for name in Settings.model_fields:
        section = _section_of(Settings, name)
        if section and key in section.model_fields:
            listed = get_args(Settings.model_fields[name].annotation)
            return f"Move it under [[{name}]]." if listed else f"Move it under [{name}]."
    return f"Use one of: {', '.join(model.model_fields)}."


def _entry(at: int, entry: Any) -> str:
    name = entry.get("name") if isinstance(entry, dict) else None
    return f'[{at + 1}] "{name}"' if name and isinstance(name, str) else f"[{at + 1}]"


def _path(location: tuple[int | str, ...], given: Any) -> Iterator[str]:
    for step in location:
        if isinstance(step, int):
            if isinstance(given, list):
                given = given[step]
                yield _entry(step, given)
        elif re.fullmatch(r"\w+", step) and step != "str":  # the others name a branch of a union
            given = given.get(step) if isinstance(given, dict) else None
            yield f".{step}"


def _explain(error: ErrorDetails, given: dict[str, Any]) -> Iterator[str]:
    where = "".join(_path(error["loc"], given)).lstrip(".")
    # A check of the whole file gives one fault a line.
    for problem in [f"{where}: {_problem(error).strip()}"] if where else _problem(error).splitlines():
        yield problem if problem.endswith((".", "?")) else f"{problem}."


def _problem(error: ErrorDetails) -> str:
    kind, context, value = error["type"], error.get("ctx", {}), error["input"]
    key = str(error["loc"][-1]) if error["loc"] else ""
    if kind == "value_error":
        return str(context["error"])
    if kind == "missing":
        example = '"My Shop"' if error["loc"] == ("name",) else _EXAMPLES.get(key, '"..."')
        return f"this is missing. Add a line like {key} = {example}"
    if kind.endswith("too_short"):
        return "this is empty. Fill it in"
    if kind == "list_type" and key in ("services", "staff", "rooms") and len(error["loc"]) == 1:
        return f"start each one with a line in double brackets, [[{key}]]"
    if kind in ("model_type", "dict_type"):
        section = error["loc"][0]
        heading = f"[[{section}]]" if section in ("services", "staff", "rooms") else f"[{section}]"
        return f"this needs settings of its own, one a line, under {heading}"
    if kind == "literal_error":
        fix = "use " + context["expected"].replace("'", '"')
    elif bound := next((bound for bound in _BOUNDS if bound in context), None):
        fix = f"make it {_BOUNDS[bound]} {context[bound]}"
    else:
        fix = _FIXES.get(kind.partition("_")[0], "check it against the starter file")
    shown = "this" if isinstance(value, dict | list) else _value(value)[:60]
    return f"{shown} will not do. {fix[0].upper()}{fix[1:]}"
