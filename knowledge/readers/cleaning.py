"""Cleaning the text that is read from a file."""

import re
import unicodedata

from business.text.decoding import decode_file
from knowledge.readers.limits import check_length

_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]")
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")
_LIGATURE = re.compile("[\ufb00-\ufb06]")


def file_text(data: bytes, declared: str = "") -> str:
    """A file's text, without invisible characters. `declared` is the encoding that a web page claims."""
    text = decode_file(data, declared)
    check_length(len(text))
    return _INVISIBLE.sub("", re.sub("[\x0b\x85\u2028\u2029]", "\n", _COLOUR_CODE.sub("", text)))


def tidy(text: str) -> str:
    """The text with one space between words, and nothing invisible. Line breaks stay."""
    text = _INVISIBLE.sub("", text.replace("\r\n", "\n").replace("\r", "\n"))
    text = _LIGATURE.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)
    lines = (" ".join(line.split()) for line in unicodedata.normalize("NFC", text).split("\n"))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()
