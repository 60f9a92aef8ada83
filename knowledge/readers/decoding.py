"""Bytes to text, whichever program saved them."""

import codecs
import re
import unicodedata
from contextlib import suppress

from knowledge.readers.limits import Refusal, check_length

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]")
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")
_LIGATURE = re.compile("[\ufb00-\ufb06]")
_UTF8_SEQUENCE = re.compile(rb"[\xc2\xc3][\x80-\xbf]|\xe2[\x80-\x84][\x80-\xbf]")
_USUAL = frozenset("áàâãäçéèêíñóôõöúüÁÀÂÃÇÉÊÍÑÓÔÕÚÜ¿¡€£°ºª‘’“”–—•…\u00a0")
_AFTER_LOWER_CASE = re.compile(r"[a-z][ÁÀÂÃÇÉÊÍÑÓÔÕÚ]|[a-z][“”‘–—•][a-z]")
_SAVE_AS_UTF8 = "Open it and save it again as UTF-8."


def decode(data: bytes, declared: str = "") -> str:
    """`declared` is the encoding that the file claims, which is believed unless it is valid UTF-8."""
    text = _decode(data, declared)
    check_length(len(text))
    text = _COLOUR_CODE.sub("", text)
    if text.startswith("{\\rtf"):
        raise Refusal("it is rich text, whatever its name. Save it as plain text, or as .docx.")

    return _INVISIBLE.sub("", re.sub("\r+\n|[\r\x0b\x85\u2028\u2029]", "\n", text))


def tidy(text: str) -> str:
    """One space between words, and nothing invisible. Line breaks stay."""
    text = _INVISIBLE.sub("", text.replace("\r\n", "\n").replace("\r", "\n"))
    text = _LIGATURE.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)
    lines = (" ".join(line.split()) for line in unicodedata.normalize("NFC", text).split("\n"))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()


def _decode(data: bytes, declared: str) -> str:
    if wide := _wide_encoding(data):
        try:
            return data.decode(wide)
        except UnicodeDecodeError:
            raise Refusal(f"it is damaged or cut short. {_SAVE_AS_UTF8}") from None
    if len(re.findall(rb"[\x00-\x08\x0e-\x19]", data[:4096])) > max(2, len(data[:4096]) // 50):
        raise Refusal("it does not hold text. Check that its name ends as it should, or save it again.")
    data = data.removeprefix(codecs.BOM_UTF8)
    with suppress(UnicodeDecodeError):
        return data.decode()
    if declared:
        # Pages that say Latin-1 mean its Windows superset.
        with suppress(UnicodeError, LookupError):
            return data.decode("cp1252" if codecs.lookup(declared).name == "iso8859-1" else declared)
    if len(_UTF8_SEQUENCE.findall(data)) > data.decode(errors="replace").count("\ufffd") / 4:
        # Lines added by another program, in its own encoding.
        return "".join(_line(line) for line in data.splitlines(keepends=True))
    return _legacy(data)


def _wide_encoding(data: bytes) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    even, odd = data[0:2000:2], data[1:2000:2]
    if odd.count(0) > len(odd) / 2 > even.count(0):
        return "utf-16-le"
    return "utf-16-be" if even.count(0) > len(even) / 2 > odd.count(0) else ""


def _line(line: bytes) -> str:
    try:
        return line.decode()
    except UnicodeDecodeError:
        return line.decode("cp1252", errors="replace")


def _legacy(data: bytes) -> str:
    """Windows, Mac or DOS: whichever gives the letters of English, Portuguese and Spanish.

    General detectors take short Portuguese files for Baltic or Central European ones.
    """
    sample = data[:200_000]
    if len(re.findall(rb"[\x80-\xff]{4,}", sample)) > len(sample.split()) / 5:  # another alphabet
        from charset_normalizer import from_bytes

        if guess := from_bytes(data).best():
            return str(guess)
        raise Refusal(f"its encoding cannot be told. {_SAVE_AS_UTF8}")

    def oddities(encoding: str) -> int:
        text = sample.decode(encoding, errors="replace")
        unusual = sum(letter not in _USUAL for letter in re.findall(r"[^\x00-\x7f]", text))
        return unusual + len(_AFTER_LOWER_CASE.findall(text))

    return data.decode(min(("cp1252", "mac_roman", "cp850"), key=oddities), errors="replace")
