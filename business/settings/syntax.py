"""Parsing business.toml, also when a word processor has curled its quotes."""

import re
import tomllib
from typing import Any

from business.errors import UserError
from business.text.decoding import NotText, decode_file

FILE = "business.toml"
MAX_BYTES = 1024 * 1024

_SYNTAX_ADVICE = (
    'Write each setting once, like name = "Ana" or mon = ["09:00-18:00"], with text in quotation marks. '
    "Any other line is a [section], or a comment that starts with #."
)
# What follows a closing quote, and not a quote within the text.
_CLOSES = r"""(?=[ \t]*(?:[\]}#=]|,[ \t]*(?:[“”„"‘’'\]#]|[\w.-]+[ \t]*=|$)|$))"""
_QUOTED = re.compile(
    rf"""
    # Comments and valid strings are matched so that they are left alone.
    \#.* | "{{3}}(?s:\\.|.)*?(?:"{{3,5}}|\Z) | '{{3}}(?s:.*?)(?:'{{3,5}}|\Z) | '[^'\n]*'
    | "(?:\\.|[^"\\\n])*"(?=[ \t]*(?:[\]}}\#=,.]|$))
    # One that is never closed is matched to its end, and is left for the parser to report.
    | [“”„]{{3}}(?s:(?P<long>.*?)[“”"]{{3}}|.*)
    | [“”„"](?:(?P<double>.*?)[“”"]{_CLOSES}|.*)
    | [‘’](?:(?P<single>.*?)[‘’]{_CLOSES}|.*)
    """,
    re.VERBOSE | re.MULTILINE,
)


def parse_toml(data: bytes) -> dict[str, Any]:
    if len(data) > MAX_BYTES:
        raise settings_error("it is over the limit of 1 MB. Move long texts into the knowledge folder.")
    try:
        text = _QUOTED.sub(_straightened, with_plain_spaces(decode_file(data)))
        # Numbers stay text, so that a price of 1.250 is not quietly taken for 1.25.
        given = tomllib.loads(f"{text}\n", parse_float=lambda number: number.replace("_", ""))
    except NotText as error:
        raise settings_error(str(error)) from None
    except tomllib.TOMLDecodeError as error:
        raise settings_error(f"{error}. {_SYNTAX_ADVICE}") from None
    except RecursionError:
        raise settings_error("its brackets are nested too deeply. Close the ones left open.") from None
    if not given:
        raise settings_error("it is empty. It needs at least a slug, a name and a timezone.")
    return given


def settings_error(*problems: str) -> UserError:
    if len(problems) == 1:
        return UserError(f"{FILE}: {problems[0]}")
    return UserError("\n- ".join([f"{FILE} has {len(problems)} mistakes:", *problems]))


def with_plain_spaces(text: str) -> str:
    """The text without the no-break and zero-width spaces that copying from a web page brings along."""
    return re.sub("[\u00a0\u2007\u2009\u202f\u3000]", " ", re.sub("[\u200b\ufeff]", "", text))


def _straightened(found: re.Match[str]) -> str:
    if not found.lastgroup:
        return found[0]
    quotes = '"""' if found.lastgroup == "long" else '"'
    return quotes + found[found.lastgroup] + quotes
