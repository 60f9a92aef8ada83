"""Taking out the Markdown that models slip into, which a phone would show as it stands."""

import re

_MARKDOWN = (
    (re.compile(r"\*\*(?=\S)([^*\n]+)(?<=\S)\*\*"), r"\1"),
    (re.compile(r"^#{1,6} +", re.MULTILINE), ""),
    (re.compile(r"\[([^\[\]\n]+)\]\((https?://[^\s)]+)\)"), r"\1 (\2)"),
    (re.compile(r"^\[(?:Buttons added by the system|A member of staff wrote)[^\]\n]*\] ?", re.MULTILINE), ""),
)


def as_plain_text(text: str) -> str:
    for pattern, plain in _MARKDOWN:
        text = pattern.sub(plain, text)
    return text.strip()
